# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Every file that a tool writes: through a link or a pipe, and whole after a failure."""

import os
import resource
import subprocess
from pathlib import Path

from support.hosts import glsl, refused, tool

SOURCE = "layout(binding = 0) buffer B { uint w[]; } b; void main() { b.w[b.w[0]] = 7; }"
KERNEL = glsl("kernel.comp", SOURCE)
PICTURE = glsl("red.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }")
tool("shader-compile", KERNEL, "--emit=shader", "-o", "kernel.mlir")
COMPILE = ["shader-compile", KERNEL, "--abort=report"]
RUN = ["shader-run", KERNEL, "--print=none", "--report-size=64"]
WRITERS = [
    [*COMPILE, "-o={}"],
    [*COMPILE, "-o=other.spv", "--reflect={}"],
    [*COMPILE, "-o=other.spv", "--sites={}"],
    ["shader-opt", "kernel.mlir", "-o={}"],
    [*RUN, "--save=b={}"],
    [*RUN, "--save-report={}"],
    ["shader-run", PICTURE, "--size=2x2", "-o={}"],
]


def without_room(command, **options):
    """No file can grow past 16 bytes, which fails a write as a full disk does."""
    done = subprocess.run(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)),
        **options,
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1, (command, done)
    return done.stderr


for number, writer in enumerate(WRITERS):
    folder = Path(f"case{number}")
    folder.mkdir()
    plain, link, chain, target, pipe = (
        folder / name for name in ("plain", "link", "chain", "target", "pipe")
    )

    def to(path, writer=writer):
        return [word.format(path) for word in writer]

    tool(*to(plain))
    expected = plain.read_bytes()
    assert len(expected) > 16

    # The file at the end of the links does not exist yet.
    link.symlink_to("chain")
    chain.symlink_to("target")
    tool(*to(link))
    assert link.is_symlink() and chain.is_symlink() and target.read_bytes() == expected, writer

    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    tool(*to(pipe))
    assert pipe.is_fifo() and os.read(reader, 1 << 16) == expected, writer
    os.close(reader)

    # A run needs files for the device's memory, so only the compilers go without room.
    if writer[0] != "shader-run":
        target.write_text("earlier")
        for path in (target, link):
            assert f"error: cannot write '{path}': File too large" in without_room(to(path))
            assert target.read_text() == "earlier" and link.is_symlink()
    assert len(list(folder.iterdir())) == 5, "a draft was left behind"

# A file keeps its permissions, and its contents when the input is refused.
kept = Path("kept")
kept.write_text("earlier")
kept.chmod(0o600)
Path("bad.mlir").write_text("not MLIR")
for name in ("shader-compile", "shader-opt"):
    refused(name, "bad.mlir", "-o", kept, saying="bad.mlir:1:")
    assert kept.read_text() == "earlier"
tool(*COMPILE, "-o", kept)
assert kept.read_bytes() == Path("case0/plain").read_bytes()
assert kept.stat().st_mode & 0o777 == 0o600

# A name for a file that is open reaches that very file.
with open("held", "w+b") as held:
    subprocess.run(
        [*COMPILE, "-o", f"/dev/fd/{held.fileno()}"], pass_fds=[held.fileno()], check=True
    )
    assert held.read() == kept.read_bytes()

Path("cycle").symlink_to("cycle")
refused(*COMPILE, "-o", "cycle", saying="cannot write 'cycle': Too many levels of symbolic links")
refused(*RUN, "--save=b=case0", saying="cannot write 'case0': Is a directory")

for command in [
    [*COMPILE, "-o", "-"],
    [*COMPILE, "--emit=spvasm"],
    [*COMPILE, "-o=other.spv", "--reflect=-"],
    ["shader-opt", "kernel.mlir"],
    ["shader-run", KERNEL, "--emit=scf"],
    ["shader-run", "--list-devices"],
]:
    with open("stdout", "wb") as stdout:
        assert "error: cannot write to standard output" in without_room(command, stdout=stdout)
