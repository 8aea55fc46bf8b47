# A descriptor may be unbound unless the program uses it. The interpreter runs each shader without
# the buffer `extra`, and rejects any load from it or question about its length.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.hosts import glsl, tool
from support.interpreter import Interpreter
from support.spirv import Module

HEAD = """
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer P { uint n, has; };
layout(binding = 1) buffer D { uint data[]; };
layout(binding = 2) readonly buffer E { uint bias, table[]; } extra;
shared uint tile[2];
void main() {
  uint id = gl_LocalInvocationID.x;
"""
LOOP = "for (uint i = id; i < n; i += 2)"
BODIES = [
    LOOP + "{ uint v = data[i]; if (has != 0) v += extra.bias; data[i] = v + 1; }",
    LOOP + "{ uint v = data[i]; if (has != 0) v += extra.table[i]; data[i] = v + 1; }",
    LOOP + "{ data[i] += 1; if (has == 0) continue; data[i] += extra.table[i]; }",
    LOOP + "{ uint v = data[i]; if (v > 99) v += extra.table[data[i]]; data[i] = v + 1; }",
    LOOP
    + "{ uint v = data[i]; for (uint k = 0; k < has; k++) v += extra.table[k]; data[i] = v + 1; }",
    LOOP + "data[i] += 1; uint s = 0; for (uint k = 0; k < has; k++) s += extra.table[data[k]];"
    "data[id] += s;",
    "tile[id] = data[id]; barrier(); data[id] = tile[id] + 1; data[id + 2] += 1;"
    "if (has != 0) data[id] = extra.table[id];",
    "for (uint i = 0; i < n; i += 2) { tile[id] = id < has ? extra.table[i + id] : data[i + id];"
    "barrier(); data[i + id] = tile[id] + 1; barrier(); }",
]
for number, body in enumerate(BODIES):
    tool("shader-compile", glsl(f"{number}.comp", HEAD + body + "}"), "-o", "out.spv")
    interpreter = Interpreter(Module(Path("out.spv")))
    result = interpreter.run({(0, 0): [4, 0], (0, 1): [1, 2, 3, 4]}, 1, 0)
    assert result.buffers[0, 1] == [2, 3, 4, 5], body

# Where the first iteration shows that the buffer is used, the loop still loses its checks.
for number in (1, 2, 7):
    remarks = tool("shader-compile", f"{number}.comp.spv", "--remarks", "-o", "out.spv")
    assert "`extra.table` remains: it is tested once before its loop" in remarks, remarks
values = ("--buffer", "P=4,1", "--buffer", "D=1,2,3,4", "--buffer", "E=10,20,30,40")
assert "[12, 23, 34, 45]" in tool("shader-run", "1.comp.spv", *values, "--print", "D")
