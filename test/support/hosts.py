"""What the tests of the host libraries share: GLSL to build, and tools to run."""

import subprocess
from pathlib import Path


def tool(*command: object, status: int = 0) -> str:
    """Runs a tool, which must exit with `status`; returns all that it printed."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, errors="replace"
    )
    output = done.stdout + done.stderr
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{output}"
    return output


def refused(*command: object, saying: str) -> None:
    output = tool(*command, status=1)
    assert saying in output, f"{command} did not say {saying!r}:\n{output}"


def glsl(name: str, source: str, target: str = "vulkan1.2") -> str:
    """Builds `source` in the current folder, for the stage that `name` ends in."""
    Path(name).write_text("#version 460\n" + source)
    tool("glslang", "-V", "--target-env", target, name, "-o", name + ".spv")
    return name + ".spv"


def assemble(
    name: str,
    declarations: str,
    modes: str = "",
    types: str = "",
    code: str = "",
    target: str = "spv1.5",
    addressing: str = "Logical",
    interface: str = "",
) -> str:
    """Builds a compute shader whose entry point is `%main`, from those parts of its assembly."""
    Path(name + "asm").write_text(f"""
OpCapability Shader
{declarations}
OpMemoryModel {addressing} GLSL450
OpEntryPoint GLCompute %main "main" {interface}
OpExecutionMode %main LocalSize 1 1 1
{modes}
%void = OpTypeVoid
%signature = OpTypeFunction %void
{types}
%main = OpFunction %void None %signature
%entry = OpLabel
{code}
OpReturn
OpFunctionEnd
""")
    tool("spirv-as", "--target-env", target, name + "asm", "-o", name)
    return name
