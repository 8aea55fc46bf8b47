"""Uses the installed wheel and the unpacked archive, from a bare environment.

The arguments are a scratch folder, which holds test-layer-host and pair-sums.spv, and the archive's.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import shaderdialect as sd

root = Path(__file__).parents[2]
scratch, archive = map(Path, sys.argv[1:])
package = Path(sd.__file__).parent
carried = package.parent / "shaderdialect_tools"
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

C_LIBRARY = r"ld-linux|lib(c|m|dl|rt|pthread)\.so"
ON_EVERY_LINUX = C_LIBRARY + r"|lib(gcc_s|stdc\+\+|z)\.so"


def list_libraries(program, preload=""):
    """What the dynamic loader would load, as ldd finds it."""
    environment = os.environ | {"LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": str(preload)}
    listing = subprocess.check_output([program], env=environment, text=True)
    paths = [Path(path).resolve() for path in re.findall(r"(/.*) \(0x", listing)]
    assert paths and "not found" not in listing, listing
    return paths


def require_bare(libraries, home):
    """Each library is in `home`, or comes with the system."""
    for path in libraries:
        # A driver may load libraries of these names, and must get its own.
        assert not re.search(r"LLVM|MLIR|SPIRV-Tools(-opt)?\.so", path.name), path
        if not path.is_relative_to(home.resolve()):
            assert re.match(ON_EVERY_LINUX, path.name) and str(path).startswith(
                ("/lib", "/usr/lib")
            ), path


def use_tools(prefix, commands):
    """`commands` is the folder that a user puts on PATH."""
    tools = sorted((prefix / "bin").iterdir())
    assert len(tools) == 5
    for tool in tools:
        require_bare(list_libraries(tool), prefix)
        subprocess.run([commands / tool.name, "--version"], check=True, stdout=subprocess.DEVNULL)
    require_bare(list_libraries(prefix / "lib/shaderdialect/shader-sanitize-worker"), prefix)
    assert (prefix / "share/shaderdialect/assert.glsl").exists()

    # The layer brings nothing into the program. LD_PRELOAD cannot spell a path with a space.
    layer = scratch / "layer.so"
    layer.unlink(missing_ok=True)
    layer.symlink_to(prefix / "lib/shaderdialect/libVkLayer_shaderdialect_sanitizer.so")
    libraries = list_libraries("/bin/true", preload=layer)
    libraries.remove(layer.resolve())
    assert all(re.match(C_LIBRARY, path.name) for path in libraries), libraries

    def run(status, message, tool, *arguments):
        done = subprocess.run([commands / tool, *arguments], capture_output=True, text=True)
        assert done.returncode == status and message in done.stdout + done.stderr, done

    run(0, "", "shader-compile", scratch / "in.spv", "-o", scratch / "out.spv")
    run(2, "as planned", "shader-run", scratch / "abort.mlir")
    host = [scratch / "test-layer-host", scratch, "shader", "pair-sums"]
    run(2, "at sumWithNext", "shader-sanitize", "--no-cache", *host)


require_bare(list_libraries("/bin/true", preload=sd._native.__file__), package.parent)

# Lavapipe has an LLVM of its own, so look before the first launch.
example = str(root / "examples/python/matmul.py")
binary = runpy.run_path(example)["matmul"].compile(abort="exit").binary
assert not re.search("libLLVM|libMLIR", Path("/proc/self/maps").read_text())
runpy.run_path(example, run_name="__main__")

(scratch / "in.spv").write_bytes(binary)
(scratch / "abort.mlir").write_text(
    'shader.entry compute @main() workgroup_size(1, 1, 1) {\n  shader.abort "as planned"\n  shader.return\n}'
)
use_tools(carried, Path(sys.prefix, "bin"))
use_tools(archive, archive / "bin")
print("the wheel and the archive compile, run and check a Vulkan program")
