# RUN: env PYTHONPATH=%S/Inputs %python %s %root %build %t
"""shaderdialect_add_shaders rebuilds only what changed, to the same bytes in any folder."""

import re
import shutil
import struct

from projects import NO_MLIR, build, configure, install, root, run, work

prefix = install()
source = work / "one/game"
FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.24)
        project(Game LANGUAGES C)
        find_package(ShaderDialect REQUIRED COMPONENTS Host)
        add_custom_target(game ALL)
        file(CONFIGURE OUTPUT made/first.glsl CONTENT "uint first() { return data[0]; }")
        shaderdialect_add_shaders(game HEADERS REFLECT OPTIONS --abort=report -g
          SOURCES a.mlir fx/a.comp ready.spv INCLUDE_DIRECTORIES ../common ${PROJECT_BINARY_DIR}/made)
    """,
    "a.mlir": (root / "test/Embedding/api.mlir").read_text(),
    "fx/a.comp": """#version 450
        #extension GL_GOOGLE_include_directive : require
        #include "shaderdialect/assert.glsl"
        #include "data.glsl"
        #include "first.glsl"
        void main() { assert(get(1) != first(), "zero"); }
    """,
    "../common/data.glsl": """layout(binding = 0) buffer Data { uint data[]; };
        uint get(uint i) { return data[i]; }
    """,
}
for name, text in FILES.items():
    (source / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).write_text(text)
run("glslang", "-V", root / "examples/bad-index.comp", "-o", source / "ready.spv")


def compiled(binary, *options):
    return sorted(re.findall(r"Compiling shader (\S+)", build(binary, *options)))


def outputs(binary):
    found = [path for end in ("spv", "h", "json") for path in binary.glob(f"shaders/**/*.{end}")]
    return {str(path.relative_to(binary)): path.read_bytes() for path in found}


first = configure(source, source / "build", f"-DShaderDialect_ROOT={prefix}", *NO_MLIR)
assert compiled(first, "-j1") == ["a.mlir", "fx/a.comp", "ready.spv"]
assert compiled(first) == []
expected = outputs(first)
assert len(expected) == 9, expected.keys()

header = expected["shaders/fx/a.comp.spv.h"].decode()
words = [int(word, 16) for word in re.findall(r"0x\w{8}", header)]
assert struct.pack(f"{len(words)}I", *words) == expected["shaders/fx/a.comp.spv"]
assert "static const uint32_t fx_a_comp_spv[] = {" in header

# Another source folder, build folder, prefix and number of jobs.
other = shutil.copytree(work / "one", work / "zwei=ü [2]", ignore=shutil.ignore_patterns("build"))
moved = prefix.rename(work / "elsewhere")
second = configure(other / "game", work / "out of tree", f"-DShaderDialect_ROOT={moved}", *NO_MLIR)
build(second, "-j4")
assert compiled(second) == []
assert outputs(second) == expected

(other / "common/data.glsl").touch()
assert compiled(second) == ["fx/a.comp"]
(other / "game/a.mlir").touch()
assert compiled(second) == ["a.mlir"]
(other / "game/a.mlir").write_text("\nshader.typo\n")
assert "a.mlir:2:1: error" in build(second, fails=True)


def rewrite(*calls):
    """Puts `calls` in place of the second project's own."""
    start = FILES["CMakeLists.txt"].partition("shaderdialect_add_shaders")[0]
    (other / "game/CMakeLists.txt").write_text(start + "\n".join(calls))


# Generator expressions may give several flags, or none.
(other / "game/a.mlir").write_text(FILES["a.mlir"])
rewrite("""
    shaderdialect_add_shaders(game OUTPUT_DIRECTORY $<1:flags>
      OPTIONS "$<1:--abort=report;-g>" $<0:--abort=exit> GLSL_OPTIONS $<0:-DUNUSED>
      SOURCES fx/a.comp INCLUDE_DIRECTORIES ../common ${PROJECT_BINARY_DIR}/made)
""")
build(second)
assert (second / "flags/fx/a.comp.spv").read_bytes() == expected["shaders/fx/a.comp.spv"]

rewrite("shaderdialect_add_shaders(game SOURCES fx/a.comp INCLUDE_DIRECTORIES $<1:../common>)")
assert "INCLUDE_DIRECTORIES takes plain paths" in build(second, fails=True)
rewrite(*["shaderdialect_add_shaders(game SOURCES a.mlir)"] * 2)
assert "a.mlir would overwrite" in build(second, fails=True)

# One shader must not stand in for another whose array has the same name.
shutil.copy(other / "game/ready.spv", other / "game/a-b.spv")
shutil.copy(other / "game/a.mlir", other / "game/a_b.mlir")
(other / "game/both.c").write_text('#include "a-b.spv.h"\n#include "a_b.spv.h"\n')
rewrite(
    "add_library(both both.c)", "shaderdialect_add_shaders(both HEADERS SOURCES a-b.spv a_b.mlir)"
)
assert re.search("redefinition of .a_b_spv", build(second, fails=True))

shutil.rmtree(work)
