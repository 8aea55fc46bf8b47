# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What reflection asks of a device, against the appendix "Vulkan Environment for SPIR-V"."""

import json
from pathlib import Path

from support.hosts import assemble, glsl, tool


def needs(binary):
    found = json.loads(tool("test-reflect", binary))["requirements"]
    found["properties"] = {(each["name"], each["value"]) for each in found.get("properties", [])}
    return found


def declaring(*names, target="spv1.6", **parts):
    lines = [f'OpExtension "{n}"' if n.startswith("SPV_") else f"OpCapability {n}" for n in names]
    return needs(assemble("declares.spv", "\n".join(lines), target=target, **parts))


def enables(*names, **parts):
    found = declaring(*names, **parts)
    return found["vulkanVersion"], found["features"], found["extensions"]


# The names are the registry's, also where they cannot be guessed from those of SPIR-V.
MANY = """FMAKHR CoreBuiltinsARM CooperativeVectorNV ShaderSMBuiltinsNV TileImageColorReadAccessEXT
SPV_KHR_fma SPV_ARM_core_builtins SPV_NV_cooperative_vector SPV_NV_shader_sm_builtins
SPV_EXT_shader_tile_image"""
assert enables(*MANY.split()) == (
    "1.3",
    [
        "cooperativeVector",
        "shaderCoreBuiltins",
        "shaderFmaFloat32",
        "shaderSMBuiltins",
        "shaderTileImageColorReadAccess",
    ],
    [
        "VK_ARM_shader_core_builtins",
        "VK_EXT_shader_tile_image",
        "VK_KHR_shader_fma",
        "VK_NV_cooperative_vector",
        "VK_NV_shader_sm_builtins",
    ],
)
tool("shader-compile", "declares.spv", "-o", "ours.spv", "--reflect", "ours.json")
assert "shaderCoreBuiltins" in json.loads(Path("ours.json").read_text())["requirements"]["features"]

for target, names, version, features, extensions in [
    # An extension is listed until the version that has it built in.
    ("1.3", "Int8", "1.1", "shaderInt8", "KHR_shader_float16_int8"),
    ("1.5", "Int8", "1.2", "shaderInt8", ""),
    ("1.0", "DrawParameters SPV_KHR_shader_draw_parameters", "1.0", "shaderDrawParameters", "KHR_shader_draw_parameters"),
    ("1.3", "DrawParameters", "1.1", "shaderDrawParameters", ""),
    # This capability outlived its extension's promotion, and two features go with it.
    ("1.3", "ShaderViewportIndexLayerEXT SPV_EXT_shader_viewport_index_layer", "1.1", "", "EXT_shader_viewport_index_layer"),
    ("1.5", "ShaderViewportIndexLayerEXT SPV_EXT_shader_viewport_index_layer", "1.2", "shaderOutputLayer shaderOutputViewportIndex", "EXT_shader_viewport_index_layer"),
    # One capability declares another.
    ("1.5", "VariablePointers", "1.2", "variablePointers variablePointersStorageBuffer", ""),
    # An extension brings the extensions and the version that it depends on.
    ("1.5", "TensorAddressingNV SPV_NV_tensor_addressing", "1.2", "cooperativeMatrixTensorAddressing", "KHR_cooperative_matrix NV_cooperative_matrix2"),
    ("1.5", "RayQueryKHR RayTraversalPrimitiveCullingKHR SPV_KHR_ray_query", "1.2", "accelerationStructure rayQuery", "KHR_acceleration_structure KHR_deferred_host_operations KHR_ray_query"),
    ("1.3", "Int8 TileImageDepthReadAccessEXT SPV_EXT_shader_tile_image", "1.3", "shaderInt8 shaderTileImageDepthReadAccess", "EXT_shader_tile_image"),
    ("1.5", "AbortKHR SPV_KHR_abort", "1.2", "shaderAbort", "KHR_device_fault KHR_shader_abort KHR_shader_constant_data"),
    # Two vendors' extensions share a capability.
    ("1.5", "ComputeDerivativeGroupQuadsKHR SPV_NV_compute_shader_derivatives", "1.2", "computeDerivativeGroupQuads", "NV_compute_shader_derivatives"),
    ("1.5", "ComputeDerivativeGroupQuadsKHR SPV_KHR_compute_shader_derivatives", "1.2", "computeDerivativeGroupQuads", "KHR_compute_shader_derivatives"),
    # An extension without a capability.
    ("1.5", "SPV_KHR_maximal_reconvergence", "1.2", "shaderMaximalReconvergence", "KHR_shader_maximal_reconvergence"),
]:  # fmt: skip
    expected = version, features.split(), [f"VK_{name}" for name in extensions.split()]
    found = enables(*names.split(), target=f"spv{target}")
    assert found == expected, (names, found)

# No name is made up for an extension that Vulkan does not have.
found = declaring("SPV_INTEL_subgroups")
assert (found["extensions"], found["unknownSpirvExtensions"]) == ([], ["SPV_INTEL_subgroups"])

# Where any of several features allows a capability, the instruction decides.
DOUBLE = "%f64 = OpTypeFloat 64\n%one = OpConstant %f64 1"
fused = {"types": DOUBLE, "code": "%r = OpFmaKHR %f64 %one %one %one"}
assert enables("Float64", "FMAKHR", "SPV_KHR_fma", **fused)[1] == [
    "shaderFloat64",
    "shaderFmaFloat64",
]
counted = {
    "types": "%u64 = OpTypeInt 64 0\n%one = OpConstant %u64 1",
    "code": "%r = OpBitCount %u64 %one",
}
assert enables("Int64", **counted)[1:] == (["maintenance9", "shaderInt64"], ["VK_KHR_maintenance9"])

# Float controls are properties, one for each width.
INDEPENDENCE = "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_"
for modes, more in [
    (["DenormPreserve 32"], []),
    (["SignedZeroInfNanPreserve 64", "RoundingModeRTZ 16"], []),
    (["DenormPreserve 16", "DenormFlushToZero 32"], [("denormBehaviorIndependence", INDEPENDENCE + "32_BIT_ONLY")]),
    (["RoundingModeRTE 16", "RoundingModeRTZ 64"], [("roundingModeIndependence", INDEPENDENCE + "ALL")]),
]:  # fmt: skip
    lines = "\n".join(f"OpExecutionMode %main {mode}" for mode in modes)
    found = declaring(*(mode.split()[0] for mode in modes), modes=lines)
    each = {("shader" + mode.replace(" ", "Float"), "VK_TRUE") for mode in modes}
    assert found["properties"] == each | set(more), found
for flags, expected in [(7, set()), (3, {("shaderSignedZeroInfNanPreserveFloat64", "VK_TRUE")})]:
    found = declaring(
        *["Float64", "FloatControls2", "SPV_KHR_float_controls2"],
        modes="OpExecutionModeId %main FPFastMathDefault %f64 %flags",
        types=f"{DOUBLE}\n%u32 = OpTypeInt 32 0\n%flags = OpConstant %u32 {flags}",
    )
    assert found["properties"] == expected

# Only compute shaders are sure to have subgroup operations, and fragment shaders quads.
GROUP = """#extension GL_KHR_shader_subgroup_quad : require
layout(binding = 0) readonly buffer B { float x; };
float helper() { return %s; }
void main() { helper(); }"""
VERTEX = ("subgroupSupportedStages", "VK_SHADER_STAGE_VERTEX_BIT")
for stage, value, expected in [
    ("comp", "subgroupQuadSwapDiagonal(x)", set()),
    ("vert", "x", set()),
    ("vert", "subgroupElect() ? x : 0", {VERTEX}),
    ("vert", "subgroupQuadSwapDiagonal(x)", {VERTEX, ("subgroupQuadOperationsInAllStages", "VK_TRUE")}),
    ("frag", "subgroupQuadSwapDiagonal(x)", {("subgroupSupportedStages", "VK_SHADER_STAGE_FRAGMENT_BIT")}),
]:  # fmt: skip
    assert needs(glsl(f"group.{stage}", GROUP % value))["properties"] == expected, (stage, value)

UNSIZED = """#extension GL_EXT_uniform_buffer_unsized_array : require
layout(binding = 0) uniform U { uvec4 table[%s]; };
layout(binding = 1) buffer D { uint index; };
void main() { index = table[index].x; }"""
assert needs(glsl("sized.comp", UNSIZED % 4))["features"] == []
found = needs(glsl("unsized.comp", UNSIZED % ""))
assert "shaderUniformBufferUnsizedArray" in found["features"]
assert found["extensions"] == ["VK_EXT_shader_uniform_buffer_unsized_array"]

POINTS = """#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
void main() { SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].%s; }"""
assert needs(glsl("p.mesh", POINTS % "gl_PointSize = 1"))["features"] == ["meshShader"]
assert needs(glsl("p.mesh", POINTS % "gl_Position.x = 1"))["features"] == [
    "maintenance5",
    "meshShader",
]

ATOMIC = "layout(binding = 0) buffer B { uint word; };\nvoid main() { %s; }"
assert needs(glsl("scope.comp", ATOMIC % "atomicAdd(word, 1)"))["usesDeviceScope"]
assert "usesDeviceScope" not in needs(glsl("scope.comp", ATOMIC % "barrier()"))
