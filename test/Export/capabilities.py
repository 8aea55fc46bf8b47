"""Each module declares exactly the capabilities and extensions that it needs."""

# RUN: %python %s

import re
import subprocess

SPIRV_OF_VULKAN = [0, 3, 5, 6, 6]


def compile_module(vulkan, stage, declarations, body):
    size = "workgroup_size(1, 1, 1)" if stage == "compute" else ""
    target = f"#shader.target<vulkan = {vulkan}, spirv = {SPIRV_OF_VULKAN[vulkan]}>"
    source = f"""module attributes {{shader.target = {target}}} {{
        {declarations}
        shader.entry {stage} @main() {size} {{
          {body}
          shader.return
        }}
    }}"""
    for command in (
        ["shader-opt", "--convert-shader-to-spirv"],
        ["shader-compile", "-", "--emit=spvasm", "-o", "-"],
    ):
        source = subprocess.run(
            command, input=source, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    return source


def check(expected, declarations="", body="", vulkan=2, stage="compute"):
    text = compile_module(vulkan, stage, declarations, body)
    found = set(re.findall(r'Op(?:Capability|Extension) "?(\w+)', text))
    assert found == {"Shader", *expected.split()}, (expected, found, text)
    return text


def variable(pointee, storage, decorations="{DescriptorSet = 0, Binding = 0}"):
    """The declaration of a global, the op that gives its address as %g, and that type."""
    pointer = f"!shader.ptr<{pointee}, {storage}>"
    return (
        f"shader.global @g : {pointer} {decorations}",
        f"%g = shader.address_of @g : {pointer}\n",
        pointer,
    )


def buffer(element, body, storage="StorageBuffer"):
    """A buffer of one `element`, with its address as %p and its value as %x."""
    block = f"!shader.struct<(_: {element} {{Offset = 0}}) {{Block}}>"
    binding = "" if storage == "PushConstant" else "{DescriptorSet = 0, Binding = 0}"
    declaration, address, pointer = variable(block, storage, binding)
    part = f"!shader.ptr<{element}, {storage}>"
    start = f"%p = shader.access %g[0] : {pointer}\n%x = shader.load %p : {part}\n"
    return declaration, address + start + body.replace("PART", part)


def image(operands):
    return f'!shader.type<"OpTypeImage", [f32, {operands}]>'


def atomic(name, element):
    operands = "[unit, 1 : i32, 0 : i32, unit]"
    return buffer(
        element, f'%r = shader.instr "{name}"(%p, %x : PART, {element}) {operands} -> {element}'
    )


def group(*operations):
    return buffer(
        "i32",
        "\n".join(
            f'%r{i} = shader.instr "OpGroupNonUniformIAdd"(%x : i32) [3 : i32, {rest}] -> i32'
            for i, rest in enumerate(operations)
        ),
    )


def descriptors(element, storage, length="4", decorations=""):
    declaration, address, pointer = variable(f"!shader.array<{length} x {element}>", storage)
    access = f"%i = ub.poison : i32\n%e = shader.access %g[%i : i32] {decorations} : {pointer}"
    return declaration, address + access


check("")
check("", body="%unused = arith.constant 1 : i64")
check("Int64", *buffer("i64", ""))
check("Float64", *buffer("f64", ""))

# Loads, stores and conversions of narrow numbers need only the storage capability.
WIDEN = "%w = arith.extui %x : {0} to i32\n%n = arith.trunci %w : i32 to {0}\n"
STORE = "shader.store %n, %p : PART"
check("StorageBuffer8BitAccess", *buffer("i8", WIDEN.format("i8") + STORE))
check("StorageBuffer8BitAccess", *buffer("i8", "%w = arith.extsi %x : i8 to i32"))
check("StorageBuffer16BitAccess", *buffer("i16", WIDEN.format("i16") + STORE))
check("StorageBuffer16BitAccess Int16", *buffer("i16", "%s = arith.addi %x, %x : i16"))
check("StorageBuffer16BitAccess Float16", *buffer("f16", "%s = arith.addf %x, %x : f16"))
check("UniformAndStorageBuffer16BitAccess", *buffer("f16", "", "Uniform"))
check("StoragePushConstant8", *buffer("i8", "", "PushConstant"))
check("Int8", *variable("i8", "Workgroup", "")[:2])
check("StorageInputOutput16", *variable("f16", "Output", "{Location = 0}")[:2], stage="fragment")

# What a later version made core is an extension before it.
check("StorageBuffer8BitAccess SPV_KHR_8bit_storage", *buffer("i8", ""), vulkan=1)
old = check("SPV_KHR_storage_buffer_storage_class", *buffer("i32", ""), vulkan=0)
assert re.search(r'"main"$', old, re.MULTILINE), "before 1.4 an interface lists no buffer"
assert re.search(r'"main" %g$', check("", *buffer("i32", "")), re.MULTILINE)
PRINT = 'shader.instr "NonSemantic.DebugPrintf.DebugPrintf" ["text"]'
check("SPV_KHR_non_semantic_info", body=PRINT)
check("", body=PRINT, vulkan=3)
DEMOTE = 'shader.instr "OpDemoteToHelperInvocation"'
check("DemoteToHelperInvocation SPV_EXT_demote_to_helper_invocation", body=DEMOTE, stage="fragment")
check("DemoteToHelperInvocation", body=DEMOTE, stage="fragment", vulkan=3)
check(
    "AbortKHR SPV_KHR_abort",
    *buffer("i32", 'shader.terminate "OpAbortKHR"(%x : i32) [i32, unit]'),
)

check("Int64Atomics", *atomic("OpAtomicIAdd", "i64"))
check("AtomicFloat32AddEXT SPV_EXT_shader_atomic_float_add", *atomic("OpAtomicFAddEXT", "f32"))
check(
    "Float64 AtomicFloat64MinMaxEXT SPV_EXT_shader_atomic_float_min_max",
    *atomic("OpAtomicFMaxEXT", "f64"),
)

REDUCE, CLUSTERED = '"Reduce", unit', '"ClusteredReduce", unit, 2 : i32'
check("GroupNonUniformArithmetic", *group(REDUCE))
check("GroupNonUniformClustered", *group(CLUSTERED))
check("GroupNonUniformArithmetic GroupNonUniformClustered", *group(CLUSTERED, REDUCE))
check("GroupNonUniform", *variable("i32", "Input", '{BuiltIn = "SubgroupSize"}')[:2])
declared, address, pointer = variable("i32", "Output", '{BuiltIn = "Layer"}')
check("ShaderLayer", declared, f"{address} %x = shader.load %g : {pointer}", stage="vertex")

PACKED = (
    '%d = shader.instr "OpSDot"(%x, %x : i32, i32) [unit, unit, "PackedVectorFormat4x8Bit"] -> i32'
)
check("DotProduct DotProductInput4x8BitPacked SPV_KHR_integer_dot_product", *buffer("i32", PACKED))
check(
    "DotProduct DotProductInputAll",
    *buffer(
        "vector<2xi32>", '%d = shader.instr "OpUDot"(%x, %x : vector<2xi32>, vector<2xi32>) -> i32'
    ),
    vulkan=3,
)

SAMPLED = image('"2D", 0, 0, 0, 1, "Unknown"')
for needed, operands in [
    ("Sampled1D", '"1D", 0, 0, 0, 1, "Unknown"'),
    ("Image1D", '"1D", 0, 0, 0, 2, "Rgba8"'),
    ("SampledCubeArray", '"Cube", 0, 1, 0, 1, "Unknown"'),
    ("ImageBuffer", '"Buffer", 0, 0, 0, 2, "R32f"'),
    ("StorageImageExtendedFormats", '"2D", 0, 0, 0, 2, "Rg16f"'),
    ("StorageImageMultisample ImageMSArray", '"2D", 0, 1, 1, 2, "Rgba8"'),
]:
    check(needed, variable(image(operands), "UniformConstant")[0])
UNFORMATTED = image('"2D", 0, 0, 0, 2, "Unknown"')
declared, address, pointer = variable(UNFORMATTED, "UniformConstant")
check(
    "StorageImageReadWithoutFormat",
    declared,
    f"""{address} %i = shader.load %g : {pointer}
    %at = arith.constant dense<0> : vector<2xi32>
    %t = shader.instr "OpImageRead"(%i, %at : {UNFORMATTED}, vector<2xi32>) -> vector<4xf32>""",
)

BLOCK = "!shader.struct<(_: i32 {Offset = 0}) {Block}>"
check("SampledImageArrayDynamicIndexing", *descriptors(SAMPLED, "UniformConstant"))
check("UniformBufferArrayDynamicIndexing", *descriptors(BLOCK, "Uniform"))
check(
    "RuntimeDescriptorArray StorageBufferArrayNonUniformIndexing",
    *descriptors(BLOCK, "StorageBuffer", "?", "{shader.decorations = {NonUniform}}"),
)
