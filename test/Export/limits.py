"""SPIR-V's limits are refused by name and at a line, even without spirv-val."""

# RUN: %python %s

import re
import subprocess


def compile_module(declarations, body, *flags, target="vulkan = 2, spirv = 5"):
    source = f"""module attributes {{shader.target = #shader.target<{target}>}} {{
        {declarations}
        shader.entry compute @main() workgroup_size(1, 1, 1) {{
          %c = ub.poison : i1
          %x = ub.poison : i32
          {body}
          shader.return
        }}
    }}"""
    # Bytecode keeps the locations, and is not indented once for each level.
    result = subprocess.run(
        ["shader-opt", "--convert-shader-to-spirv", "--emit-bytecode"],
        input=source.encode(),
        capture_output=True,
        check=False,
    )
    if result.returncode != 0:
        return result
    command = ["shader-compile", "-", "--emit=spvasm", "-o", "-", *flags]
    return subprocess.run(command, input=result.stdout, capture_output=True, check=False)


def refuse(
    message, declarations="", body="", flags=("--no-validate",), place=r":\d+:\d+", **options
):
    result = compile_module(declarations, body, *flags, **options)
    errors = result.stderr.decode(errors="replace")
    assert result.returncode == 1, (message, result.returncode, errors[:500])
    assert re.search(rf"{place}: error: .*{re.escape(message)}", errors), errors[:500]
    return errors


def accept(declarations="", body="", flags=("--no-validate",)):
    result = compile_module(declarations, body, *flags)
    assert result.returncode == 0, result.stderr[:500]
    return result.stdout.decode()


def nest(depth):
    return "scf.if %c {\n" * depth + "shader.barrier\n" + "}\n" * depth


def private(pointee, rest=""):
    return f"shader.global @g : !shader.ptr<{pointee}, Private> {rest}"


def function(count):
    return f"func.func @f({', '.join(f'%a{i}: i32' for i in range(count))}) {{ return }}"


def nested_struct(depth):
    return "!shader.struct<(_: " * depth + "i32" + ")>" * depth


def table(length):
    return private(f"!shader.array<{length} x i32>", f"init(dense<1> : tensor<{length}xi32>)")


accept(body=nest(1023))
refuse("limit of 1023 levels of nested control flow", body=nest(1024))
accept(function(255))
refuse("limit of 255 parameters of a function", function(256))
accept(private(nested_struct(255)))
refuse("limit of 255 levels of nested structs", private(nested_struct(256)))
accept(table(65532))
refuse("limit of 65535 words in an instruction", table(65533))
refuse("limit of 65535 words in an instruction", table(1 << 30))
refuse(
    "limit of 16383 members in a struct",
    private(f"!shader.struct<({', '.join(['_: i32'] * 16384)})>"),
)
refuse("limit of 65535 characters in a string", f'shader.string "{"a" * 65536}"')
refuse(
    "limit of 16383 cases in a switch",
    body="%i = arith.index_cast %x : i32 to index\nscf.index_switch %i\n"
    + "".join(f"case {i} {{ scf.yield }}\n" for i in range(16384))
    + "default { scf.yield }",
)

refuse("cannot hold a zero byte", r'shader.string "a\00b"')
refuse("has no type 'i7'", private("i7"))
refuse(
    "@a is defined in terms of itself", 'shader.define @a = "OpSpecConstantOp" ["OpNot", @a] : i32'
)
LOCAL = "!shader.ptr<i32, Function>"
refuse(
    "cannot choose between values of type",
    body=f"%p = shader.variable : {LOCAL}\n%q = shader.variable : {LOCAL}\n"
    f"%r = arith.select %c, %p, %q : {LOCAL}",
)
refuse("@n is not defined", private("!shader.array<@n x i32>"))
refuse(
    "OpCopyLogical is not available in SPIR-V 1.3",
    body='%y = shader.instr "OpCopyLogical"(%x : i32) -> i32',
    target="vulkan = 1, spirv = 3",
)
refuse(
    "needs the capability GroupNonUniform",
    place="vote.comp:7:1",
    body='%e = shader.instr "OpGroupNonUniformElect" [3 : i32] -> i1 loc("vote.comp":7:1)',
    target="vulkan = 0, spirv = 0",
)

# What only spirv-val knows comes as a diagnostic too. It allows a looser layout
# to a module that needs it, but no overlap.
WRONG = '%y = shader.instr "OpFNegate"(%x : i32) -> i32 loc("wrong.glsl":7:3)\nshader.barrier'
assert refuse("spirv-val refuses", body=WRONG, flags=()).startswith("wrong.glsl:7:3: error")
BUFFER = """shader.global @g : !shader.ptr<!shader.struct<(_: f32 {{Offset = 0}},
    _: vector<4xf32> {{Offset = {}}}) {{Block}}>, Uniform> {{DescriptorSet = 0, Binding = 0}}"""
accept(BUFFER.format(4), flags=())
refuse("overlaps previous member", BUFFER.format(0), flags=())

# Early returns in a row stand side by side, so the limit on nesting does not apply.
assert accept(body="scf.if %c { shader.leave }\n" * 2000).count("OpSelectionMerge") == 2000
