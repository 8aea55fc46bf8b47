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
