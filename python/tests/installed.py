"""Uses the installed wheel, from a bare environment. The argument is a scratch folder."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import shaderdialect as sd

root, scratch = Path(__file__).parents[2], Path(sys.argv[1])
package = Path(sd.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()


def require_bare(listing):
    """Any library is the venv's, or one that Python or NumPy would need anyway."""
    paths = set(re.findall(r"/\S+\.so\S*", listing))
    assert paths and "not found" not in listing, listing
    for path in paths:
        assert not re.search("LLVM|MLIR", Path(path).name), path
        is_system = re.match(
            r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so", Path(path).name
        )
        if not Path(path).resolve().is_relative_to(Path(sys.prefix).resolve()):
            assert is_system and path.startswith(("/lib", "/usr/lib")), path


def loaded_for(program, *arguments):
    """What the dynamic loader would load, as ldd finds it."""
    environment = os.environ | {
        "LD_TRACE_LOADED_OBJECTS": "1",
        "LD_PRELOAD": " ".join(map(str, arguments)),
    }
    return subprocess.check_output([program], env=environment, text=True)


tools = sorted((package.parent / "shaderdialect_tools/bin").iterdir())
assert len(tools) == 5
for tool in tools:
    require_bare(loaded_for(tool))
    subprocess.run([tool.name, "--version"], check=True, stdout=subprocess.DEVNULL)
require_bare(
    loaded_for(package.parent / "shaderdialect_tools/lib/shaderdialect/shader-sanitize-worker")
)
require_bare(
    loaded_for(package.parent / "shaderdialect_tools/bin/shader-report", sd._native.__file__)
)

# Lavapipe has an LLVM of its own, so look before the first launch.
example = str(root / "examples/python/matmul.py")
binary = runpy.run_path(example)["matmul"].compile(abort="exit").binary
assert not re.search("libLLVM|libMLIR", Path("/proc/self/maps").read_text())
runpy.run_path(example, run_name="__main__")

(scratch / "in.spv").write_bytes(binary)
subprocess.run(["shader-compile", scratch / "in.spv", "-o", scratch / "out.spv"], check=True)
(scratch / "abort.mlir").write_text(
    'shader.entry compute @main() workgroup_size(1, 1, 1) {\n  shader.abort "as planned"\n  shader.return\n}'
)
done = subprocess.run(["shader-run", scratch / "abort.mlir"], capture_output=True, text=True)
assert done.returncode == 2 and "as planned" in done.stdout + done.stderr, done
print("the installed wheel compiles and runs")
