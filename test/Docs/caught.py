# RUN: %python %s %root/docs/what-is-caught.md %t
"""Runs the bug of each row of the table, and compares our column.

With --gpu-av it runs the correct twins too, and compares the validation layer's column.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from Inputs.bugs import BUGS, Scenario

from support.hosts import tool

page, work = (Path(path).resolve() for path in sys.argv[1:3])
MEASURES = sys.argv[3:] == ["--gpu-av"]
TABLES = Path(__file__).parents[1] / "Layer/Inputs/tables.comp"
EXTENSIONS = """EXT_buffer_reference EXT_debug_printf EXT_nonuniform_qualifier
    EXT_shader_explicit_arithmetic_types KHR_shader_subgroup_shuffle"""
HEAD = """layout(push_constant) uniform Push { int bad; };
#ifndef TESSELLATES
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
#define i gl_LocalInvocationIndex
#endif
#line 1
"""
FRAGMENT = {"frag": "layout(location = 0) out vec4 c; void main() { c = vec4(1); }"}
OTHER_STAGES = {
    "mesh": FRAGMENT,
    "tesc": FRAGMENT
    | {
        "vert": "void main() { gl_Position = vec4(0); }",
        "tese": "layout(triangles) in; void main() { gl_Position = gl_in[0].gl_Position; }",
    },
}
GPU_AV = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_GPUAV_ENABLE": "1",
    "VK_LAYER_GPUAV_SAFE_MODE": "1",
    "VK_LAYER_REPORT_FLAGS": "error,warn",
    "VK_LAYER_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
}


def build(folder, stage, source):
    path = folder / f"bug.{stage}"
    if stage == "spvasm":
        path.write_text(source)
        tool("spirv-as", "--target-env", "spv1.3", path, "-o", f"{path}.spv")
    else:
        path.write_text(f"#version 460\n{source}")
        tool("glslang", "-V", "-g", "--target-env", "vulkan1.3", path, "-o", f"{path}.spv")
    return f"{path}.spv"


def prepare(bug, folder):
    """The program's command, without our checks."""
    if isinstance(bug, Scenario):
        flags = ["-V", "-g", "--target-env", "vulkan1.2", f"-D{bug.shader.upper()}"]
        tool("glslang", *flags, TABLES, "-o", folder / f"{bug.shader}.spv")
        return ["test-layer-host", folder, *bug.name.split()]
    extensions = EXTENSIONS.split() + ["EXT_mesh_shader"] * (bug.stage == "mesh")
    if "coopmat" in bug.source:
        extensions += ["KHR_cooperative_matrix", "KHR_memory_scope_semantics"]
    head = "".join(f"#extension GL_{name} : require\n" for name in extensions)
    head += "#define TESSELLATES\n" * (bug.stage == "tesc") + HEAD
    sources = {bug.stage: bug.source if bug.stage == "spvasm" else head + bug.source}
    sources |= OTHER_STAGES.get(bug.stage, {})
    binaries = [build(folder, stage, source) for stage, source in sources.items()]
    data = ["--buffer=0:0=zeros:8"] * (bug.stage in ("comp", "spvasm"))
    return ["shader-run", *binaries, "--print=none", *data, *bug.flags.split()]


def execute(command, environment=None):
    words = list(map(str, command))
    return subprocess.run(
        words, capture_output=True, text=True, env=os.environ | (environment or {})
    )


def find_ours(bug, command, folder, bad=1):
    """The kinds that we report."""
    found = folder / "found.json"
    if isinstance(bug, Scenario):
        done = execute(["shader-sanitize", "--no-cache", "--json", found, *command])
        findings = json.loads(found.read_text())["findings"]
    else:
        # shader-report, which tells the kinds, needs the compiled binaries.
        binaries = [word for word in command if str(word).endswith(".spv")]
        asked = [word for word in command if str(word).startswith("--check=")]
        flags = ["--check=all", *asked, "--abort=report", "--report-binding=1:0"]
        checked = [f"{binary}.out" for binary in binaries]
        for binary, output in zip(binaries, checked, strict=True):
            tool("shader-compile", binary, "-o", output, *flags)
        rest = [word for word in command[1:] if word not in binaries + asked]
        dump = folder / "dump"
        done = execute(
            [
                "shader-run",
                "--no-compile",
                *checked,
                *rest,
                f"--set=bad={bad}",
                f"--save-report={dump}",
            ]
        )
        assert done.returncode in (0, 2), done
        findings = json.loads(execute(["shader-report", "--json", *checked, dump]).stdout)["aborts"]
        line = bug.source.partition("// HERE")[0].count("\n") + 1 if bug.stage != "spvasm" else 1
        assert all(each["frames"][0]["line"] == line for each in findings), findings
    assert done.returncode == (2 if findings else 0), done
    return {each["kind"] for each in findings}


def find_theirs(bug, command, bad=1):
    """The rules that the validation layer reports, and the exit status."""
    if not isinstance(bug, Scenario):
        command = [word for word in command if not str(word).startswith("--check=")]
        command += ["--no-compile", f"--set=bad={bad}"]
    done = execute(command, GPU_AV)
    rules = re.findall(r"Validation \w+: \[ (.+?) \]", done.stdout + done.stderr)
    rules = {
        rule
        for rule in rules
        if not re.search("WARNING-(Setting|GPU-Assisted)|VALIDATION-SETTINGS", rule)
    }
    return rules, done.returncode


def run_row(number):
    kind, name, ours, theirs = rows[number]
    bug, folder = BUGS[name], work / str(number)
    folder.mkdir(parents=True)
    command = prepare(bug, folder)
    found = find_ours(bug, command, folder)
    wrong = [] if found == ({kind} if ours == "Yes" else set()) else [f"{name}: we find {found}"]
    if MEASURES:
        rules, status = find_theirs(bug, command)
        if not isinstance(bug, Scenario):
            assert not find_ours(bug, command, folder, bad=0), name
            rules -= find_theirs(bug, command, bad=0)[0]
        measured = "Yes" if rules else "No" if status == 0 else "Crashes"
        print(f"{name}: {measured} {sorted(rules)}")
        if measured != theirs:
            wrong.append(f"{name}: GPU-AV's column is {measured}")
    return wrong


rows = re.findall(
    r"^\| `([\w-]+)` \| (.*) \| (Yes|No) \| (Yes|No|Crashes) \|$", page.read_text(), re.M
)
assert [row[1] for row in rows] == list(BUGS), "the table and Inputs/bugs.py differ"
kinds = re.findall(r"^\| `([\w-]+)` \|", (page.parent / "reference/checks.md").read_text(), re.M)
assert {row[0] for row in rows if row[2] == "Yes"} == {"assert", *kinds}
shutil.rmtree(work, ignore_errors=True)
with ThreadPoolExecutor(2) as pool:
    wrong = [text for each in pool.map(run_row, range(len(rows))) for text in each]
assert not wrong, "\n".join(wrong)
