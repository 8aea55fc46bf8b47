# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""The reflection of binaries that glslang built, against what their source says."""

import json
import random
import subprocess
from pathlib import Path

from support.hosts import glsl, refused, tool


def reflect(name, source, target="vulkan1.2"):
    return json.loads(tool("test-reflect", glsl(name, source, target)))


def features(source, name="needs.comp"):
    return reflect(name, source)["requirements"]["features"]


KERNEL = """
layout(local_size_x_id = 3, local_size_y = 2) in;
layout(constant_id = 0) const int count = 5;
layout(constant_id = 1) const float gain = 0.1;
struct Light { vec3 color; float range; };
layout(set = 1, binding = 2) uniform Scene { layout(row_major) mat2x3 turn; Light lights[2]; } scene;
layout(binding = 1) readonly buffer Input { uint size; float values[]; };
layout(binding = 5) buffer Unused { uint word; } unused;
layout(binding = 3, r32ui) uniform uimage2DArray images[4];
layout(push_constant) uniform Push { vec3 bias; float scale; } push;
shared vec3 tile[count * 2 + 1];
shared bool flag;
float helper() { return values[0] + scene.lights[1].range + gain; }
void main() {
  tile[0].x = helper() + push.scale + gl_WorkGroupSize.x;
  flag = true;
  imageStore(images[1], ivec3(gl_LocalInvocationID), uvec4(0));
}
"""

# The versions differ in how they spell buffers, interfaces and workgroup sizes.
for target, needed in [("vulkan1.0", []), ("vulkan1.2", []), ("vulkan1.3", ["maintenance4"])]:
    found = reflect("kernel.comp", KERNEL, target)
    assert found["version"] == 1 and found["report"] is None
    assert found["requirements"] == {
        "vulkanVersion": target[6:],
        "features": needed,
        "extensions": [],
        "subgroupOperations": [],
    }
    bindings = found["bindings"]
    keys = ["name", "set", "binding", "descriptorType", "count", "readonly"]
    assert [[binding[key] for key in keys] for binding in bindings] == [
        ["Input", 0, 1, "storage_buffer", 1, True],
        ["images", 0, 3, "storage_image", 4, False],
        ["unused", 0, 5, "storage_buffer", 1, False],
        ["scene", 1, 2, "uniform_buffer", 1, True],
    ]
    (entry,) = found["entryPoints"]
    assert (entry["name"], entry["stage"], entry["pushConstants"]) == ("main", "compute", 0)
    assert entry["bindings"] == ([0, 1, 3] if target == "vulkan1.0" else [0, 1, 2, 3])
    assert (entry["workgroupSize"], entry["workgroupSizeIds"]) == ([1, 2, 1], [3, None, None])
    assert entry["workgroupMemoryBytes"] == 11 * 16 + 4
    assert [variable["builtin"] for variable in entry["inputs"]] == ["LocalInvocationId"]
    assert found["pushConstants"][0]["size"] == 16
    constants = {
        c["id"]: (c["name"], c["type"], c["default"]) for c in found["specializationConstants"]
    }
    assert (constants[0], constants[1]) == (("count", "i32", 5), ("gain", "f32", 0.1))

    structs = found["structs"]
    assert structs[bindings[0]["type"]["index"]]["members"][1] == {
        "name": "values",
        "offset": 4,
        "type": {"kind": "array", "count": None, "stride": 4, "element": "f32"},
    }
    turn, lights = structs[bindings[3]["type"]["index"]]["members"]
    assert (turn["matrixStride"], turn["rowMajor"], turn["type"]["column"]) == (16, True, "f32x3")
    assert (lights["offset"], lights["type"]["count"]) == (48, 2)
    assert structs[lights["type"]["element"]["index"]]["members"][1]["offset"] == 12
    image = bindings[1]["type"]
    assert (image["texel"], image["format"], image["arrayed"]) == ("u32", "R32ui", True)

found = reflect(
    "stage.frag",
    """
layout(location = 1, component = 2) flat in ivec2 cell;
layout(location = 0) out vec4 color;
layout(binding = 0) buffer Log { uint count; } shader_report;
void main() { color = vec4(cell, 0, atomicAdd(shader_report.count, 1)); }
""",
)
assert found["entryPoints"][0]["inputs"] == [
    {"name": "cell", "location": 1, "component": 2, "flat": True, "type": "i32x2"}
]
assert found["requirements"]["features"] == ["fragmentStoresAndAtomics"]
# Only a site table says which buffer is the report.
assert found["report"] is None

BLOCK = "#extension GL_EXT_scalar_block_layout : require\nlayout(binding = 0, %s };\nvoid main() {}"
for block, needed in [
    ("std140) uniform B { float a[2]; mat2 m; vec3 v; float f;", []),
    ("std430) uniform B { float a[2];", ["uniformBufferStandardLayout"]),
    ("std430) uniform B { mat2 m;", ["uniformBufferStandardLayout"]),
    ("scalar) buffer B { float f; vec3 v; float a[];", []),
    ("scalar) buffer B { vec2 f; vec3 v;", ["scalarBlockLayout"]),
    ("scalar) buffer B { vec3 v[];", ["scalarBlockLayout"]),
    ("scalar) buffer B { mat3 m;", ["scalarBlockLayout"]),
]:
    assert features(BLOCK % block) == needed, block

STORE = "layout(binding = 0) %s buffer B { uint word; };\nvoid main() { gl_Position.x = word; }"
assert features(STORE % "readonly", "needs.vert") == []
assert features(STORE % "", "needs.vert") == ["vertexPipelineStoresAndAtomics"]

WIDE = """
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
layout(binding = 0) buffer B { float sum; uint8_t byte_; };
shared uint64_t total;
void main() { atomicAdd(total, subgroupAdd(uint64_t(byte_))); atomicAdd(sum, 1.0); }
"""
needs = reflect("wide.comp", WIDE)["requirements"]
assert set(needs["features"]) - {"shaderInt8"} == {
    "shaderBufferFloat32AtomicAdd",
    "shaderInt64",
    "shaderSharedInt64Atomics",
    "shaderSubgroupExtendedTypes",
    "storageBuffer8BitAccess",
}
assert needs["extensions"] == ["VK_EXT_shader_atomic_float"]
assert needs["subgroupOperations"] == ["arithmetic", "basic"]
assert "VK_KHR_8bit_storage" in reflect("old.comp", WIDE, "vulkan1.1")["requirements"]["extensions"]
# The validation layer objects unless what was listed is enough.
tool("shader-run", "--no-compile", "wide.comp.spv")
tool("shader-run", "--no-compile", "old.comp.spv")

binary = Path("kernel.comp.spv").read_bytes()
words = [binary[i : i + 4] for i in range(0, len(binary), 4)]
Path("swapped.spv").write_bytes(b"".join(word[::-1] for word in words))
assert tool("test-reflect", "swapped.spv") == tool("test-reflect", "kernel.comp.spv")
Path("cut.spv").write_bytes(binary[:24])
refused("test-reflect", "cut.spv", saying="cut or corrupt")
generator = random.Random(1)
for _ in range(100):
    changed = list(words)
    for _ in range(3):
        changed[generator.randrange(5, len(words))] = bytes([generator.randrange(64), 0, 0, 0])
    Path("corrupt.spv").write_bytes(b"".join(changed))
    assert subprocess.run(["test-reflect", "corrupt.spv"], capture_output=True).returncode in (0, 1)
