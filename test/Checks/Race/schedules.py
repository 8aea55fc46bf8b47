# The interpreter stands in for a device, since it can interleave the check's own steps. A race
# must be found in each of its schedules.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support import tools
from support.correct.glslang import compile_glsl
from support.interpreter import Interpreter
from support.judge.__main__ import _make_tables
from support.spirv import Module

# All read a word, and then one of them writes it.
READERS = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint zero, cell, seen[4]; };
shared uint word;
void main() {
  uint k = gl_LocalInvocationIndex + zero, sum = 0;
  if (k == 0) WORD = 1;
  memoryBarrierBuffer(); barrier();
  sum += WORD;
  memoryBarrierBuffer(); barrier();
  sum += WORD;
  WAIT
  if (k == 0) WORD = sum;
  seen[k] = sum;
}"""
# Each of eight pairs writes a word. A read that never runs gives the words further slots.
WRITERS = """#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint zero, cell[8]; };
shared uint word[8];
void main() {
  uint k = gl_LocalInvocationIndex + zero;
  WORD[k / 2] = READ k;
}"""
SCHEDULES = 40
FLAGS = ["--check=race", "--bounds=off", "--abort=report", "--table-binding=0:3"]


def count_failures(source: str, *flags: str) -> list[int]:
    """The invocations that fail in each schedule."""
    path = Path("case.spv")
    path.write_bytes(compile_glsl(source, vulkan_minor=2))
    assert not tools.compile_all([path], Path("checked"), [*FLAGS, *flags, tools.REPORT_BINDING])
    device = Interpreter(Module("checked" / path), is_device=True)
    buffers = {(0, 0): [0] * 9, (0, 2): [0] * 4096, (0, 3): _make_tables()}
    return [device.run(buffers, 1, seed).buffers[0, 2][0] for seed in range(SCHEDULES)]


for word in ("word", "cell"):
    readers = READERS.replace("WORD", word)
    assert all(count_failures(readers.replace("WAIT", ""))), word
    assert not any(count_failures(readers.replace("WAIT", "memoryBarrierBuffer(); barrier();")))
    for read in ("", "k > 99 ? WORD[0] :"):
        writers = WRITERS.replace("READ", read).replace("WORD", word)
        counts = count_failures(writers, "--on-failure=continue")
        assert counts == [8] * SCHEDULES, (word, read, counts)
