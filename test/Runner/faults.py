# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""With no flag, shader-run reports what only a host can know to be wrong, and never crashes."""

from pathlib import Path

from support.hosts import glsl, refused, tool

HEAD = """
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Push { Words p; uint i; };
layout(binding = 0) buffer Out { uint result; };
"""


def shader(name, declarations, value):
    return glsl(name + ".comp", f"{HEAD}{declarations}\nvoid main() {{ result = {value}; }}")


def gives(binary, *flags, result):
    output = tool("shader-run", binary, "--print=0:0", *flags)
    assert output == f"Out = {result}\n", output


def reports(binary, *flags, saying):
    for mode in ("abort", "continue"):
        output = tool("shader-run", binary, f"--on-failure={mode}", *flags, status=2)
        assert all(part in output for part in saying), output


pointer = shader("pointer", "", "p.at[i]")
WORDS = "--memory=words=5,6,7", "--set=p=&words"
gives(pointer, *WORDS, "--set=i=2", result=7)
reports(pointer, *WORDS, "--set=i=3", saying=['offset 12 of buffer "words"', "12 bytes"])
reports(pointer, saying=["null"])
reports(pointer, "--set=p=4096", saying=["0x1000"])
for unchecked in ("--check=no-address", "--bounds=off", "--abort=assume", "--no-compile"):
    refused("shader-run", pointer, unchecked, saying="the driver crashed")
reports(pointer, "--check=no-bounds", saying=["null"])
reports(pointer, "--bounds=off", "--check=address", saying=["null"])

blocks = shader("blocks", "layout(binding = 1) buffer B { uint x; } b[];", "b[i].x")
gives(blocks, "--buffer=b[2]=9", "--set=i=2", result=9)
gives(blocks, "--buffer=b[2]=9", "--set=i=5", "--bounds=clamp", result=9)
reports(blocks, "--buffer=b[2]=9", "--set=i=3", saying=["index 3", "length 3"])
reports(blocks, "--buffer=b[1]=unwritten", "--set=i=1", saying=["never written"])

textures = shader(
    "textures", "layout(binding = 1) uniform usampler2D t[];", "textureLod(t[i], vec2(0), 0).x"
)
gives(textures, "--image=t[1]=1x1", "--set=i=1", result=0)
reports(textures, "--set=i=1", saying=["index 1", "length 1"])
reports(textures, "--image=t[0]=unwritten", saying=["never written"])

bins = shader("bins", "layout(binding = 1) buffer Bins { uint bins[16]; };", "bins[i]")
Path("short.bin").write_bytes(bytes([1, 0, 0, 0, 2, 0, 0, 0]))
gives(bins, "--buffer=Bins=short.bin", "--set=i=1", result=2)
reports(bins, "--buffer=Bins=short.bin", "--set=i=2", saying=["byte 8", "8 bytes"])
reports(bins, "--range=Bins=16", "--set=i=10", saying=["byte 40", "16 bytes"])
refused("shader-run", bins, "--range=Bins=65", saying="up to the buffer's 64")
refused("shader-run", bins, "--buffer=Bins=short.bin", "--no-compile", saying="needs 64")

# One stage's tables must not take the binding of another's buffer.
vertex = glsl(
    "both.vert",
    """layout(binding = 0) uniform V { float w; };
    void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, w); }""",
)
fragment = glsl(
    "both.frag",
    """layout(binding = 1) uniform F { float red; };
    layout(location = 0) out float color;
    void main() { color = red; }""",
)
for mode in ("report", "exit"):
    flags = f"--abort={mode} --set=w=1 --set=red=0.5 --size=1x1 --print=color".split()
    assert tool("shader-run", vertex, fragment, *flags) == "color = [[0.5]]\n"
