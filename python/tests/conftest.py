import importlib.util
import itertools
import textwrap

import pytest

HEADER = "import dataclasses, math\nimport numpy as np\nimport shaderdialect as sd\n"
numbers = itertools.count()


@pytest.fixture
def load(tmp_path):
    """Imports source text from a file. The text starts at line 4."""

    def load(text, name="kernels"):
        path = tmp_path / f"{name}{next(numbers)}.py"
        path.write_bytes((HEADER + textwrap.dedent(text)).encode())
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load
