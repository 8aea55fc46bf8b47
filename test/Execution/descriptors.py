# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Descriptors that were never written, and ranges that are short, in each way of using them."""

import os
import re

import numpy as np

from support.hosts import glsl, tool

os.environ["GALLIVM_PERF"] = "nopt"


def check(shader, flags, errors=(), says=(), status=None):
    status = (2 if errors else 0) if status is None else status
    output = tool("shader-run", shader, "--on-failure=continue", *flags, status=status)
    assert re.findall("^(?:error|warning): (.*)", output, re.M) == list(errors), output
    for text in says:
        assert text in output, output


# A texture that is passed to a function is a fault only if the function samples it.
passed = glsl(
    "passed.comp",
    """layout(binding = 0) buffer Out { float result; };
layout(binding = 1) uniform texture2D layers[2];
layout(binding = 2) uniform sampler near;
layout(push_constant) uniform Push { uint which, wanted; };
float get(texture2D layer) { return wanted != 0 ? textureLod(sampler2D(layer, near), vec2(0), 0).x : 5; }
void main() { result = 1 + get(layers[which]); }""",
)
HOLE = "--image=layers[1]=unwritten"
check(passed, [HOLE, "--set=wanted=1"], says=["Out = 2"])
check(passed, [HOLE, "--set=which=1"], says=["Out = 6"])
check(passed, [HOLE, "--set=which=7"], says=["Out = 6"])
check(
    passed,
    [HOLE, "--set=which=1", "--set=wanted=1"],
    ["descriptor 1 of `layers` (set 0, binding 1) was never written"],
    ["Out = 1"],
)

# A sample with derivatives runs in every fragment, and gives zero where its descriptor is bad. That
# holds even if element 0 is the bad one, or if all are.
drawn = glsl(
    "drawn.frag",
    """#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D layers[2];
layout(location = 0) out vec4 colour;
void main() { colour = 2 + texture(layers[nonuniformEXT(int(gl_FragCoord.x))], gl_FragCoord.xy); }""",
)
for unwritten, row in [([0], [2, 3]), ([1], [3, 2]), ([0, 1], [2, 2])]:
    holes = [f"--image=layers[{index}]=unwritten" for index in unwritten]
    output = tool(
        "shader-run",
        drawn,
        "--on-failure=continue",
        "--size=2x2",
        "--save=0=c.npy",
        *holes,
        status=2,
    )
    assert "was never written" in output, output
    assert np.load("c.npy")[..., 0].tolist() == [row, row]

# A single descriptor is reported once, though each use is skipped.
single = glsl(
    "single.comp",
    """layout(binding = 0) buffer Out { uint result; };
layout(binding = 1) buffer Maybe { uint at[]; } maybe;
layout(push_constant) uniform Push { uint wanted; };
void main() { result = 7; if (wanted != 0) { maybe.at[0] = 4; result += maybe.at[0] + maybe.at[1]; } }""",
)
check(single, ["--buffer=maybe=unwritten"], says=["Out = 7"])
check(
    single,
    ["--buffer=maybe=unwritten", "--set=wanted=1"],
    ["the descriptor of `maybe` (set 0, binding 1) was never written"],
    ["Out = 7"],
)

ranges = glsl(
    "ranges.comp",
    """struct Light { uint power; uint rest[3]; };
layout(binding = 0) buffer Out { uint result; };
layout(binding = 1) buffer Scene { uint count; Light lights[4]; } scene;
layout(push_constant) uniform Push { uint which; };
void main() { Light light = scene.lights[which]; result = 1 + light.power; }""",
)
SCENE = ["--buffer=scene=0, 10,0,0,0, 20,0,0,0, 30,0,0,0, 40,0,0,0"]
SHORT = (
    "the read of 16 bytes at byte 36, in `scene.lights[]` (set 0, binding 1), is out of bounds: "
    "only 36 bytes are bound"
)
check(ranges, [*SCENE, "--range=scene=36", "--set=which=1"], says=["Out = 21"])
check(ranges, [*SCENE, "--range=scene=36", "--set=which=2"], [SHORT], ["Out = 1"])
check(ranges, [*SCENE, "--range=scene=36", "--set=which=2", "--robust=buffer"], [SHORT], status=0)
# With the whole array bound, a bad index is reported as one.
check(
    ranges,
    [*SCENE, "--set=which=4"],
    ["index 4 is out of bounds for `scene.lights` (set 0, binding 1) of length 4"],
)

# Lavapipe lacks the feature to run this.
unsized = glsl(
    "unsized.comp",
    """#extension GL_EXT_uniform_buffer_unsized_array : require
layout(binding = 0) buffer Out { uint result; };
layout(binding = 1) uniform Table { uvec4 rows[]; } table;
layout(push_constant) uniform Push { uint which; };
void main() { result = 1 + table.rows[which].y; }""",
)
output = tool("shader-compile", unsized, "--check=bounds", "--abort=report", "--emit=spvasm")
assert "remark" not in output and "only {:u} bytes are bound" in output, output

# Each invocation has the length of its own buffer, though lavapipe gives all the first one's.
uneven = glsl(
    "uneven.comp",
    """#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Row { uint head; uint tail[]; } rows[2];
void main() { rows[nonuniformEXT(gl_LocalInvocationIndex)].tail[2] = 7; }""",
)
for short in [0, 1]:
    check(
        uneven,
        [f"--buffer=rows[{short}]=zeros:2", f"--buffer=rows[{1 - short}]=zeros:3"],
        ["index 2 is out of bounds for `rows[].tail` (set 0, binding 0) of length 2"],
        [f"in invocation ({short}, 0, 0)\n", "tail: [0, 0, 7]"],
    )

# The copy that a bad descriptor picks has the same frames, and still does the rest of the work.
looping = glsl(
    "looping.comp",
    """layout(binding = 0) buffer Out { uint result; };
layout(binding = 1) buffer Maybe { uint at[]; } maybe;
uint sum() { uint all = 0; for (int k = 0; k < 3; ++k) all += 10 + maybe.at[k]; return all; }
void main() { result = sum(); }""",
)
check(looping, ["--buffer=maybe=1,2,3"], says=["Out = 36"])
check(
    looping,
    ["--buffer=maybe=unwritten"],
    ["the descriptor of `maybe` (set 0, binding 1) was never written"],
    ["Out = 30", "at sum (", "at main ("],
)

# The padding of the last element need not be bound, nor the members that are not read.
padded = glsl(
    "padded.comp",
    """struct Point { uvec3 place; uint weight; };
layout(binding = 0) buffer Out { uint result; };
layout(binding = 1) buffer Points { Point at[]; } points;
layout(push_constant) uniform Push { uint which; };
void main() { result = points.at[which].place.z; }""",
)
POINTS = ["--buffer=points=range:2", "--set=which=1"]
check(padded, [*POINTS, "--range=points=28"], says=["Out = 6"])
check(
    padded,
    [*POINTS, "--range=points=24"],
    ["index 1 is out of bounds for `points.at` (set 0, binding 1) of length 1"],
)
