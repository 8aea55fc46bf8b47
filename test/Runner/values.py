# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The spellings of values and file names that shader-run takes, and the gaps that it refuses."""

from pathlib import Path

import numpy as np

from support.hosts import glsl, refused, tool

KERNEL = glsl(
    "values.comp",
    """layout(constant_id = 0) const int count = 0;
layout(binding = 0) buffer I { int v[]; } i;
layout(binding = 1) buffer F { float v[]; } f;
layout(binding = 2) buffer S { int v[]; } s;
layout(binding = 3) uniform sampler2D picture;
void main() { s.v[0] += count; f.v[0] *= textureLod(picture, vec2(0), 0).x; }""",
)
RUN = ["shader-run", "--no-compile", KERNEL, "--print=i", "--print=f", "--print=s"]

found = tool(
    *RUN,
    "--buffer=i=[(+1, +0X1f,), (True -2)]",
    "--buffer=f=+1.5,+INF,+1e+2,-0.5",
    "--buffer=s=range:+1X+2:+3:+4",
    "--set=count=+10",
    "--groups=+1",
    "--report-size=+64",
    "--save=i=UP.NPY",
    "--save=f=UP.Bin",
    "--save=picture=UP.PNG",
)
assert found == "i = [1, 31, 1, -2]\nf = [1.5, inf, 100, -0.5]\ns = [[13, 7]]\n", found
assert np.load("UP.NPY").tolist() == [1, 31, 1, -2]
assert Path("UP.PNG").read_bytes().startswith(b"\x89PNG")
files = ["--buffer=i=UP.NPY", "--buffer=f=UP.Bin", "--image=picture=UP.PNG"]
assert tool(*RUN, *files, "--buffer=s=0").splitlines()[:2] == found.splitlines()[:2]
refused(*RUN, "--save=i=I.PNG", saying="not as a PNG")

for argument, saying in [
    ("--buffer=i=1,,2", "--buffer i: value 2 is missing"),
    ("--buffer=i=1, ,2", "value 2 is missing"),
    ("--buffer=i=,1", "value 1 is missing"),
    ("--buffer=i=[,1]", "value 1 is missing"),
    ("--buffer=i=1,2,", "value 3 is missing"),
    ("--buffer=i=[1],[],[2]", "value 2 is missing"),
    ("--set=i=1,,2", "value 2 is missing"),
    ("--clear=0,0,,0,1", "--clear: value 3 is missing"),
    ("--buffer=i=range:4::2", "expected zeros:SIZE"),
    ("--buffer=i=fill::4:2", "expected zeros:SIZE"),
    ("--buffer=i=zeros:2xx2", "'2xx2' is not a size"),
    ("--groups=1,,1", "'1,,1' is not a size"),
    ("--sampler=picture=linear,,clamp", "'' is not nearest"),
    ("--buffer=i=+-1", "'+-1' is not an integer"),
    ("--buffer=i=-+1", "'-+1' is not an integer"),
    ("--buffer=f=++1", "'++1' is not a value"),
    ("--buffer=f=+", "'+' is not a value"),
]:
    refused(*RUN, argument, saying=saying)
