# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""Neither the compiler, the cache, the driver nor the program's own end loses a finding or a run."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

from sanitized import (
    HALF,
    WHOLE,
    below,
    build_dir,
    execute,
    find_one,
    hash_of,
    host,
    sanitize,
    work,
)

# The layer brings no library and no symbol that could meet the program's.
library = build_dir / "lib/shaderdialect/libVkLayer_shaderdialect_sanitizer.so"
exported = execute(["llvm-nm", "-Dj", "--defined-only", library], 0).output.split()
assert exported == ["vkNegotiateLoaderLayerInterfaceVersion"], exported
needed = re.findall(r"NEEDED.*\[(.*)\]", execute(["llvm-readelf", "-d", library], 0).output)
assert needed and all(re.match(r"lib[cm]\.so|ld-linux", name) for name in needed), needed

run = sanitize("crash", status=128 + signal.SIGABRT)
assert len(run.findings) == 1 and "shader-sanitize: 1 error" in run.errors, run
run = sanitize("lose", status=7, environment=below("lose"))
assert (
    run.errors.index("error: ") < run.errors.index("device was lost") < run.errors.index("waited")
)
command = ["shader-sanitize", "--json=hang.json", *host("hang")]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
    assert process.stderr.readline().startswith("error: ")
    process.terminate()
    assert "shader-sanitize: 1 error" in process.stderr.read()
assert process.returncode == 128 + signal.SIGTERM
assert len(json.loads(Path("hang.json").read_text())["findings"]) == 1


def require_skip(reason, *flags, name="clean", **options):
    run = sanitize(f"shader {name}", "--strict", *flags, **options)
    (skipped,) = run.skipped
    assert run.output == WHOLE and run.report["shaders"]["checked"] == 0, run
    assert skipped["hash"] == hash_of(name) and reason in skipped["reason"], skipped
    assert f"skipped {hash_of(name)}: {skipped['reason']}" in run.errors, run.errors
    assert "--strict: a shader was skipped" in run.errors, run.errors
    return run


run = require_skip("device cannot be checked", environment=below("no-addresses"))
assert run.errors.count("bufferDeviceAddress") == 1, run.errors
require_skip("the driver refused it", "--no-proofs", environment=below("refuse-first"))
run = sanitize("shader read", "--strict", environment=below("refuse-second"))
assert "the driver refused it" in run.skipped[0]["reason"] and not run.findings, run
run = sanitize("shader read", status=0, environment=below("no-memory"))
assert run.output == HALF and "no memory left for reports" in run.errors, run

# A corrupt entry of the cache is rebuilt, whether it is the shader's plan or its twin.
find_one("shader read", "--cache", "my cache")
entries = list(Path("my cache").glob("*.checked"))
assert len(entries) == 2, entries
for entry in entries:
    whole = entry.read_bytes()
    for broken in b"", whole[:-100], whole[:-100] + bytes([whole[-100] ^ 1]) + whole[-99:]:
        entry.write_bytes(broken)
        find_one("shader read", "--cache", "my cache")
        assert entry.read_bytes() == whole
inodes = [entry.stat().st_ino for entry in entries]
find_one("shader read", "--cache", "my cache")
assert [entry.stat().st_ino for entry in entries] == inodes
sanitize("shader read", "--cache", "my cache", "--on-failure=abort")
assert len(list(Path("my cache").glob("*.checked"))) == 4
find_one("shader read", "--cache", "/proc/absent")
shutil.rmtree("xdg")
find_one("shader read", "--no-cache")
assert not Path("xdg").exists()

# Past its size, the cache drops its oldest entries, and none of the user's files.
old, other = Path("my cache/0123456789abcdef.checked"), Path("my cache/notes.txt")
for path in old, other:
    execute(["truncate", "-s", "600M", path], 0)
    execute(["touch", "-d", "2000-01-01", path], 0)
sanitize("shader clean", "--cache", "my cache", status=0)
assert not old.exists() and other.exists() and entry.exists()
other.unlink()

# A prefix works after a move.
execute(["cmake", "--install", build_dir, "--prefix", work / "installed"], 0)
prefix = (work / "installed").rename(work / "moved prefix")
tool = prefix / "bin/shader-sanitize"
assert sanitize("shader read", "--no-cache", tool=tool).findings[0]["count"] == 4

# Another compiler never gets this one's entries, and its failures are not kept.
sanitize("shader clean", status=0, tool=tool)
worker = prefix / "lib/shaderdialect/shader-sanitize-worker"
for script, reason in [
    ("kill -SEGV $$", "crashed"),
    ("echo nonsense", "without an answer"),
    ("exec /bin/sleep 100", "took more than 1 s"),
]:
    worker.write_text(f"#!/bin/sh\n{script}\n")
    require_skip(reason, "--compile-timeout=1", tool=tool)
worker.unlink()
require_skip("cannot start", tool=tool)
assert len(list(Path("xdg").rglob("*.checked"))) == 1
