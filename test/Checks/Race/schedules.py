# All read a word and then one of them writes it. The interpreter stands in for a device, since it
# can interleave the check's own steps, and the race must be found in each of its schedules.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support import tools
from support.correct.glslang import compile_glsl
from support.interpreter import Interpreter
from support.judge.__main__ import _make_tables
from support.spirv import Module

SOURCE = """#version 450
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
SCHEDULES = 40
FLAGS = ["--check=race", "--bounds=off", "--abort=report", "--table-binding=0:3"]


def count_reports(word: str, wait: str) -> int:
    path = Path("case.spv")
    source = SOURCE.replace("WORD", word).replace("WAIT", wait)
    path.write_bytes(compile_glsl(source, vulkan_minor=2))
    assert not tools.compile_all([path], Path("checked"), [*FLAGS, tools.REPORT_BINDING])
    module = Module("checked" / path)
    buffers = {(0, 0): [0] * 6, (0, 2): [0] * 4096, (0, 3): _make_tables()}
    runs = (Interpreter(module, is_device=True).run(buffers, 1, seed) for seed in range(SCHEDULES))
    return sum(any(run.buffers[0, 2]) for run in runs)


for word in ("word", "cell"):
    counts = count_reports(word, ""), count_reports(word, "memoryBarrierBuffer(); barrier();")
    assert counts == (SCHEDULES, 0), (word, counts)
