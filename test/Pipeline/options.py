# `--check` takes the kinds of the registry, `all` and `no-KIND`.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import re

from support.hosts import glsl, refused, tool

binary = glsl(
    "in.comp",
    "layout(binding = 0) buffer D { int d[]; };\n"
    "void main() { d[0] = (d[1] / d[2] << d[3]) + int(sqrt(d[4])); }",
)


def checked(*flags):
    text = tool("shader-compile", binary, "--emit=spvasm", *flags)
    return set(re.findall(r"shaderdialect.checked ([\w-]+)", text))


assert checked() == {"bounds"}
assert checked("--check=all") >= {"bounds", "div-zero", "shift"}
assert not checked("--check=all") & {"overflow", "nan"}
assert checked("--check=shift,nan", "--check=overflow,no-shift") == {"bounds", "nan", "overflow"}
assert checked("--check=no-bounds,div-zero") == {"div-zero"}
assert checked("--check=no-bounds,bounds") == {"bounds"}
assert "bounds" not in checked("--bounds=off", "--check=all")
assert checked("--check=no-bounds", "--bounds=clamp") == {"bounds"}
refused("shader-compile", binary, "--check=no-such", saying="'no-such' is not one of div-zero")
assert "The kinds are div-zero, " in tool("shader-compile", "--help")
