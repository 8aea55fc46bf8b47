# A constant that is folded in gives what the driver gives when the host sets it.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.hosts import glsl, refused, tool

SOURCE = """
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(binding = 0) buffer Dst { int dst[]; };
layout(constant_id = 1) const int count = 5;
layout(constant_id = 2) const bool flip = true;
layout(constant_id = 3) const float scale = 2.5;
layout(constant_id = 4) const uint mask = 6;
const ivec2 pair = ivec2(count * 2, flip ? -count : count >> 1) + ivec2(int(mask & 12u));
shared int tile[gl_WorkGroupSize.x + count];
void main() {
  int id = int(gl_LocalInvocationID.x), local[count];
  for (int i = 0; i < count; ++i) local[i] = id * i;
  tile[id + count] = local[count - 1];
  barrier();
  dst[id] = tile[tile.length() - 1 - id] + pair.yx[id & 1] + int(scale * float(id));
}"""
VALUES = ["0=6", "count=3", "flip=false", "3=-4e0", "mask=0xfc"]
EXPECTED = [(5 - id) * 2 + (13, 18)[id % 2] - 4 * id for id in range(6)]

for target in ("vulkan1.0", "vulkan1.3"):
    binary = glsl("in.comp", SOURCE, target)
    # Any of the constants may be left to the host.
    for split in range(len(VALUES) + 1):
        flags = [f"--specialize={value}" for value in VALUES[:split]]
        flags += [f"--set={value}" for value in VALUES[split:]]
        assert tool("shader-run", binary, "--buffer=Dst=zeros:6", *flags) == f"Dst = {EXPECTED}\n"
    text = tool("shader-compile", binary, "--emit=spvasm", "--specialize=defaults,count=3")
    assert "Spec" not in text
    # The workgroup's array and the local one need no checks now.
    assert "`tile`" in tool("shader-compile", binary, "--emit=spvasm", "--abort=report")
    text = tool("shader-compile", binary, "--emit=scf", "--abort=report", "--specialize=defaults")
    assert "`tile`" not in text and "`local`" not in text

for value, saying in [
    ("9=1", "no specialization constant '9'; the shader has 0, 1 (count), 2 (flip), 3 (scale), 4"),
    ("count", "'count' is not ID=VALUE"),
    ("1=2.5", "1 (count) takes an integer from -2147483648 to 2147483647, not '2.5'"),
    ("mask=-1", "takes an integer from 0 to 4294967295, not '-1'"),
    ("mask=0x100000000", "takes at most 32 bits"),
    ("flip=2", "takes true or false"),
    ("scale=1e40", "takes a float that fits 32 bits"),
    ("scale=much", "takes a float that fits 32 bits"),
    ("count=0", "an array has the length 0"),
    ("count=-1", "an array has the length -1"),
    ("0=0", "a side of the workgroup is 0"),
]:
    refused("shader-compile", binary, "-o", "out.spv", f"--specialize={value}", saying=saying)

# Of several inputs, one must have the constant.
plain = glsl("plain.comp", "void main() {}")
tool("shader-compile", binary, plain, "-o", "both", "--specialize=count=3")
assert b"count" not in Path("both", binary).read_bytes()
refused("shader-compile", binary, plain, "-o", "both", "--specialize=9=3", saying="has none")

# A number of a type that MLIR lacks is given by its bits.
small = glsl(
    "small.comp",
    """#extension GL_EXT_bfloat16 : require
layout(constant_id = 0) const bfloat16_t bias = bfloat16_t(2.0);
layout(binding = 0) buffer Data { bfloat16_t x; };
void main() { x = bias; }""",
    "vulkan1.3",
)
text = tool("shader-compile", small, "--emit=spvasm", "--specialize=0=0x4040")
assert "0x1.8p+1" in text and "Spec" not in text, text
refused("shader-compile", small, "-o", "out.spv", "--specialize=0=3", saying="in hexadecimal")
