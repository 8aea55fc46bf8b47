# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""The flags, the output and the exit status of shader-sanitize, and the layer alone."""

import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

from sanitized import (
    HALF,
    LAYER,
    WHOLE,
    build_dir,
    compile_compute,
    execute,
    find_one,
    hash_of,
    host,
    line_of,
    sanitize,
)

run = find_one("shader read", pipeline="the pipeline", command="dispatch 1", submission=1)
frames = [(frame["function"], frame["line"]) for frame in run.findings[0]["frames"]]
assert frames == [("fetch", line_of("FETCH")), ("main", line_of("CALL"))], frames
assert (
    "; 3 more invocations failed here\n" in run.errors and "return data.table[index]" in run.errors
)
assert run.errors.endswith(
    "shader-sanitize: 1 error, 0 warnings\n"
    "  bounds: 1 error, 0 warnings, in 4 invocations\n"
    "  shaders: 1 checked, 0 skipped, 0 suppressed\n"
), run.errors

# Without debug information, a finding has its instruction and the program's own binary.
compile_compute("bare", "-g0")
run = sanitize("shader bare")
(finding,) = run.findings
assert Path(finding["binary"]).read_bytes() == Path("bare.spv").read_bytes()
for part in finding["binary"], finding["instruction"], hash_of("bare"), "set 0, binding 0":
    assert part and part in run.errors, (part, run.errors)

# One instruction behind two calls is one finding. Two on a line are two, until lines are known.
compile_compute("twice", "-g0", "-DTWICE")
assert len(sanitize("shader twice").findings) == 3
compile_compute("twice", "-g", "-DTWICE")
lines = sorted(finding["frames"][0]["line"] for finding in sanitize("shader twice").findings)
assert lines == [line_of("FETCH"), line_of("TWICE")], lines

# Children are merged, whatever they redirect, and prints are not.
compile_compute("print", "-g", "-DPRINT")
children = [shlex.join(host(f"shader {name}")) for name in ("read", "read", "print", "print")]
script = f"cd / && ({' & '.join(children)}; wait) >/dev/null 2>&1"
run = execute(["shader-sanitize", "--json=findings.json", "--", "sh", "-c", script], 2)
assert [finding["count"] for finding in run.findings] == [8] and run.errors.count("error: ") == 1
halves = sorted(2 * [f"half of {number:02} is {number / 2:.1f}" for number in range(8)])
assert sorted(entry["message"] for entry in run.report["prints"]) == halves, run.report
assert sorted(re.findall("half of .*", run.errors)) == halves, run.errors

compile_compute("misfit", "-g", "-DMISFIT")
(note,) = sanitize("shader misfit", status=0).report["notes"]
assert note.startswith(f"in {hash_of('misfit')}: ") and "format" in note, note

run = sanitize("shader read", "--log", "größe.log")
assert run.errors == "waited\n" and Path("größe.log").read_text().startswith("error: "), run
run = sanitize("shader read", "--log=/dev/full")
assert "cannot write '/dev/full'" in run.errors and "error: index" in run.errors, run.errors
assert "0 errors" in execute(["shader-sanitize", "--log=/dev/full", "true"], 1).errors

# Without a cache, a copy of the binary stays only if the output names it.
execute(["shader-sanitize", "--no-cache", *host("shader read")], 2)
assert not list(Path().glob("shader-sanitize-*"))
twice = "; ".join(2 * [shlex.join(host("shader bare"))])
for arguments in ["sh", "-c", twice], ["--json=findings.json", *host("shader read")]:
    run = execute(["shader-sanitize", "--no-cache", *arguments], 2)
    (folder,) = Path().glob("shader-sanitize-*")
    (copy,) = folder.iterdir()
    assert str(copy) in run.errors + str(run.report), run
    shutil.rmtree(folder)

# As with env, a script needs no #!. A binary for another machine is no script.
Path("bin").mkdir()
for name, text in ("bare-script", 'echo "$#:$2"; exit 5\n'), ("foreign", "\x7fELF\0\0\0\n"):
    Path("bin", name).write_text(text)
    Path("bin", name).chmod(0o755)
for name in "bin/bare-script", "bare-script":
    run = execute(["shader-sanitize", name, "a", "b c"], 5, {"PATH": f"{os.environ['PATH']}:bin"})
    assert run.output == "2:b c\n", run
assert "Exec format error" in execute(["shader-sanitize", "bin/foreign"], 1).errors

compile_compute("divide", "-g", "-DDIVIDE")
sanitize("shader divide", status=0)
for kinds in "div-zero", "all":
    assert [f["kind"] for f in sanitize("shader divide", f"--check={kinds}").findings] == [
        "div-zero"
    ]
sanitize("shader divide", "--check=all,no-div-zero", "--check=no-race", status=0)
sanitize("shader read", "--check=no-bounds", status=0)
compile_compute("loop", "-g", "-DLOOP")
assert [f["count"] for f in sanitize("shader loop", "--loop-limit=45").findings] == [3]
run = sanitize("shader read", "--halt-on-error", status=128 + signal.SIGTRAP)
assert "waited" not in run.errors and len(run.findings) == 1, run

for pattern in "^fetch$", "^main", "comp*.comp$", "the pipe", hash_of("read"):
    Path("known").write_bytes(f"\ufeff# Known faults\r\n\r\nbounds:{pattern}\r\n".encode())
    run = sanitize("shader read", "--suppress", "known", "--strict", status=0)
    assert not run.findings and "error: " not in run.errors and "1 suppressed" in run.errors, run
Path("known").write_text("race:fetch\nbounds:^etch\nbounds:fetc$\nbounds:f*z\n")
find_one("shader read", "--suppress=known")
for pattern in "^fetch$", "compute.comp", hash_of("read"):
    find_one("shader read", "--only", pattern)
run = sanitize("shader clean", "--only", hash_of("read"), status=0)
assert run.output == WHOLE and "0 checked" in run.errors and "1 left out" in run.errors, run

assert "met no Vulkan shader" in execute(["shader-sanitize", "true"], 0).errors
assert (
    "--strict: no shader was checked" in execute(["shader-sanitize", "--strict", "true"], 2).errors
)
execute(["shader-sanitize", "sh", "-c", f"{children[0]}; exit 9"], 9)
Path("known").write_text("\nbonds:main\n")
for arguments, message in [
    ([], "name a program"),
    (["./absent"], "cannot start './absent'"),
    (["--frob", "true"], "there is no flag --frob"),
    (["--log"], "--log needs a value"),
    (["--check=bonds", "true"], "'bonds' is not one of assert, "),
    (["--on-failure=stop", "true"], "not continue or abort"),
    (["--loop-limit=-1", "true"], "not a number"),
    (["--json=absent/x", "true"], "cannot write"),
    (["--suppress=absent", "true"], "cannot read"),
    (["--suppress=known", "true"], "known:2: 'bonds' is not a kind"),
]:
    assert message in execute(["shader-sanitize", *arguments], 1).errors, arguments

# Alone, the layer takes the program's settings, then those of the file, then the environment's.
manifest = build_dir / "share/vulkan/explicit_layer.d/VkLayer_shaderdialect_sanitizer.json"
alone = {
    "VK_LAYER_PATH": f"{manifest}:{os.environ['VK_LAYER_PATH']}",
    "VK_INSTANCE_LAYERS": f"{LAYER}:{os.environ['VK_INSTANCE_LAYERS']}",
    "VK_SHADERDIALECT_SANITIZER_JSON": "findings.json",
}
STOPPED = "10 11 12 13 99 99 99 99\n"
run = execute(host("settings abort"), 0, alone)
assert run.output.startswith("heard shader-sanitize-bounds: error: ") and run.output.endswith(
    STOPPED
)
assert run.findings[0]["count"] == 4 and "shader-sanitize: 1 error" in run.errors, run
run = execute(host("settings sideways"), 0, alone)
assert "the setting on_failure is ignored" in run.errors and run.output.endswith(HALF), run
Path("vk_layer_settings.txt").write_text("shaderdialect_sanitizer.on_failure = continue\n")
assert execute(host("settings abort"), 0, alone).output.endswith(HALF)
run = execute(host("settings continue"), 0, alone | {"VK_SANITIZER_ON_FAILURE": "abort"})
assert run.output.endswith(STOPPED), run
assert sanitize("settings continue", "--on-failure=abort").output.endswith(STOPPED)

settings = json.loads(manifest.read_text())["layer"]["features"]["settings"]
flags = re.findall(
    r"^  --([a-z-]+)", execute(["shader-sanitize", "--help"], 0).output, re.MULTILINE
)
assert [setting["key"].replace("_", "-") for setting in settings] == flags, flags
