"""A kernel means what Python made of its source, or is refused."""

import linecache
import traceback
from pathlib import Path

import numpy as np
import pytest

import shaderdialect as sd


def result(kernel, dtype=np.int32):
    out = np.zeros(1, dtype)
    kernel.launch(1, out)
    return out[0]


def test_a_file_that_is_edited_under_a_running_program(load):
    module = load("""
        def make():
            @sd.compute(workgroup_size=1)
            def kernel(out: sd.Buffer[int]):
                out[0] = 1
            return kernel
    """)
    early, path = module.make(), Path(module.__file__)
    path.write_text(path.read_text().replace("= 1", "= 22"))
    assert result(early) == 1
    with pytest.raises(sd.CompileError, match="has changed since Python loaded 'kernel'"):
        module.make().compile()


def test_a_notebook_cell(monkeypatch):
    cell = "@sd.compute\ndef kernel(out: sd.Buffer[int]):\n    out[0] = 4\n"
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, cell.splitlines(True), "<cell>"))
    scope = {"sd": sd}
    exec(compile(cell, "<cell>", "exec"), scope)
    assert result(scope["kernel"]) == 4


def test_annotations_in_strings_see_the_scope_of_the_definition(load):
    module = load("""
        T = sd.f32
        def make(T):
            @sd.compute(workgroup_size=1)
            def kernel(out: "sd.Buffer[T]"):
                out[0] = 3
            return kernel
    """)
    assert result(module.make(sd.u32), np.uint32) == 3


def test_private_names_in_a_class(load):
    module = load("""
        __x, _Outer__x, _Inner__x = 1, 2, 3
        class Outer:
            class Inner:
                def make(self):
                    self.__y = 10
                    @sd.compute(workgroup_size=1)
                    def kernel(__out: sd.Buffer[int]):
                        __z = __x + self.__y
                        __out[0] = __z
                    return kernel
    """)
    assert result(module.Outer.Inner().make()) == 13


def test_a_generator_is_refused_without_the_translators_frames():
    @sd.compute
    def kernel():
        return
        yield

    with pytest.raises(sd.CompileError, match="`yield`") as caught:
        kernel.compile()
    assert not any("frontend" in f.filename for f in traceback.extract_tb(caught.tb))
