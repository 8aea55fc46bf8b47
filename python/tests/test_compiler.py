import os
import subprocess
import sys
import threading

import pytest

import shaderdialect as sd

TEXT = """\
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationId),
    %dst: memref<?xi32> storage(0, 0)) workgroup_size(4, 1, 1) {
  %x = vector.extract %id[0] : i32 from vector<3xi32>
  %i = arith.index_castui %x : i32 to index
  memref.store %x, %dst[%i] : memref<?xi32>
  shader.return
}
"""


def test_text_bytes_and_paths_agree(tmp_path):
    path = tmp_path / "ü.mlir"
    path.write_text(TEXT)
    made = sd.compile(TEXT, name=str(path), abort="report")
    assert made.binary[:4] == b"\x03\x02\x23\x07"
    for source in (TEXT.encode(), path, str(path)):
        assert sd.compile(source, name=str(path), abort="report").binary == made.binary
    assert sd.compile(made.binary, bounds="off").reflection["entryPoints"][0]["name"] == "main"


def test_options_reflection_and_stages():
    made = sd.compile(TEXT, abort="report", report_binding=(1, 5), check=["div-zero", "shift"])
    assert made.reflection["report"] == {"set": 1, "binding": 5}
    assert sd.compile(TEXT, abort="report", bounds="clamp").reflection["report"] is None
    marks = {
        "shader": "memref.store",
        "scf": "scf.if",
        "spirv": "spirv.module",
        "spvasm": "OpStore",
    }
    for stage, mark in marks.items():
        assert mark in made.ir(stage)
    with pytest.raises(ValueError, match="report"):
        sd.compile(TEXT, abort="loudly")
    with pytest.raises(TypeError, match="unknown option 'bound'"):
        sd.compile(TEXT, bound="off")


def test_errors_have_locations():
    with pytest.raises(sd.CompileError) as caught:
        sd.compile(TEXT.replace("store %x", "store %y"), name="bad.mlir")
    assert (caught.value.file, caught.value.line, caught.value.column) == ("bad.mlir", 5, 16)
    assert "undeclared" in caught.value.message
    with pytest.raises(sd.ReportError):
        sd.decode_report(b"\xff" * 4096, sd.compile(TEXT, abort="report"))


def test_compiling_releases_the_gil():
    # With this interval, the other thread runs only if this one lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    try:
        other.start()
        gate.release()
        assert any(sd.compile(TEXT) and ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_without_a_driver(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import numpy as np, shaderdialect as sd\n"
        "@sd.compute\n"
        "def fill(out: sd.Buffer[int]):\n"
        "    out[0] = 1\n"
        "print(fill.compile().binary[:4].hex())\n"
        "fill.launch(1, np.zeros(1, np.int32))\n"
    )
    hidden = os.environ | {"VK_DRIVER_FILES": str(tmp_path / "none.json")}
    done = subprocess.run([sys.executable, script], env=hidden, capture_output=True, text=True)
    assert done.stdout == "03022307\n"
    assert "DeviceError: no Vulkan device was found; install" in done.stderr


def test_a_path_may_end_in_capitals(tmp_path):
    path = tmp_path / "UP.MLIR"
    path.write_text(TEXT)
    assert sd.compile(str(path)).binary == sd.compile(path).binary


def test_warnings_can_be_errors():
    text = TEXT.replace("  shader.return", '  shader.print "%d"\n  shader.return')
    assert [each.severity for each in sd.compile(text).diagnostics] == ["warning"]
    with pytest.raises(sd.CompileError, match=r"plain text.*\[-Werror\]"):
        sd.compile(text, warnings_are_errors=True)
    assert sd.compile(TEXT, warnings_are_errors=True).binary == sd.compile(TEXT).binary


def test_source_in_another_language_says_what_to_run(tmp_path):
    path = tmp_path / "sum.comp"
    path.write_text("#version 460\nvoid main() {}\n")
    for source in (path, str(path), path.read_text()):
        with pytest.raises(sd.CompileError, match="GLSL source; compile it first: glslang"):
            sd.compile(source)


def test_specialize():
    text = TEXT.replace("@main(", "@main(%n: i32 spec_constant(3), %on: i1 spec_constant(4), ")

    def open_ids(**options):
        constants = sd.compile(text, **options).reflection["specializationConstants"]
        return [constant["id"] for constant in constants]

    assert open_ids(specialize={3: -7}) == [4]
    assert open_ids(specialize={"on": True}) == [3]
    assert open_ids(specialize="defaults") == []
    with pytest.raises(sd.CompileError, match="takes true or false"):
        open_ids(specialize={4: 1.5})
