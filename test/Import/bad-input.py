"""Versions and byte orders that must work, and files that must be refused with a reason."""

# RUN: rm -rf %t && %python %s %t

import array
import random
import subprocess
import sys
from pathlib import Path

from support import tools

folder = Path(sys.argv[1])
folder.mkdir()
source = Path(__file__).parent / "Inputs/run/loop-exits.comp"


def compile_bytes(data, *flags):
    (folder / "in.spv").write_bytes(data)
    command = ["shader-compile", folder / "in.spv", "-o", "-", *flags]
    return subprocess.run(command, capture_output=True, timeout=120)


def refuses(data, reason, *flags):
    done = compile_bytes(data, *flags)
    assert done.returncode == 1 and reason in done.stderr.decode(), done.stderr


def assemble(declarations, code):
    (folder / "in.spvasm").write_text(
        'OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"'
        " OpExecutionMode %main LocalSize 1 1 1 %void = OpTypeVoid %fn = OpTypeFunction %void"
        f" %bool = OpTypeBool %yes = OpSpecConstantTrue %bool %uint = OpTypeInt 32 0 {declarations}"
        f" %main = OpFunction %void None %fn %entry = OpLabel {code} OpFunctionEnd"
    )
    tools.execute("spirv-as", folder / "in.spvasm", "-o", folder / "in.spv")
    return (folder / "in.spv").read_bytes()


for minor in range(7):
    binary = folder / "good.spv"
    tools.execute("glslang", "-V", "--target-env", f"spirv1.{minor}", source, "-o", binary)
    good = binary.read_bytes()
    output = compile_bytes(good).stdout
    assert output[4:8] == bytes([0, minor, 1, 0]), (minor, output[:8])

swapped = array.array("I", good)
swapped.byteswap()
assert compile_bytes(swapped.tobytes()).stdout == output

refuses(good[:-2], "cut short")
refuses(good[:8], "cut short")
refuses(good[:-4], "Missing OpFunctionEnd")
refuses(good[:5] + b"\7" + good[6:], "version 1.7")
refuses(assemble("", "%x = OpIAdd %uint %yes %yes OpReturn"), "Expected int scalar or vector type")

# Without spirv-val, the importer's own checks stand alone.
refuses(assemble("", "%x = OpIAdd %uint %y %y OpReturn"), "is no type", "--no-validate")
irreducible = "OpBranchConditional %yes %a %b %a = OpLabel OpBranch %b %b = OpLabel OpBranch %a"
refuses(assemble("", irreducible), "not structured", "--no-validate")
builtin = "%p = OpTypePointer Input %uint %v = OpVariable %p Input OpDecorate %v BuiltIn FragCoord"
refuses(assemble(builtin, "OpReturn"), "wrong type for its builtin", "--no-validate")
unended = "%outer = OpFunction %void None %fn %first = OpLabel OpReturn"
refuses(assemble(unended, "OpReturn"), "names no function", "--no-validate")
cycle = "%S = OpTypeStruct %S %p = OpTypePointer Private %S %v = OpVariable %p Private"
refuses(assemble(cycle, "OpReturn"), "nests deeper than the limit", "--no-validate")
nest = "OpSelectionMerge %m{0} None OpBranchConditional %yes %t{0} %m{0} %t{0} = OpLabel "
code = "".join(nest.format(i) for i in range(1024))
code += "".join(f"OpBranch %m{i} %m{i} = OpLabel " for i in reversed(range(1024)))
refuses(assemble("", code + "OpReturn"), "limit of 1023", "--no-validate")

# Cut and corrupt files, through the whole pipeline in one process.
generator = random.Random(1)
paths = []
for index in range(300):
    words = array.array("I", good)
    words[generator.randrange(2, len(words))] = generator.choice(
        [generator.randrange(words[3]), generator.getrandbits(32), 0]
    )
    if index % 5 == 0:
        del words[generator.randrange(len(words)) :]
    paths.append(folder / f"corrupt{index}.spv")
    paths[-1].write_bytes(words.tobytes())
tools.execute("fuzz-import", *paths)
