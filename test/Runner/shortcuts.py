# The host and the shader both put a pointer's shortcut where docs/host-tables.md says. If they
# differed, every result would still be right, and only slow.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

import numpy as np

from support.hosts import tool

Path("a.mlir").write_text("""
shader.entry compute @main(%data: memref<?xi32> storage(0, 0)) workgroup_size(1, 1, 1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %low = memref.load %data[%c0] : memref<?xi32>
  %high = memref.load %data[%c1] : memref<?xi32>
  %address = vector.from_elements %low, %high : vector<2xi32>
  %room = shader.room_at %address
  memref.store %room, %data[%c2] : memref<?xi32>
  %end = memref.dim %data, %c0 : memref<?xi32>
  scf.for %i = %c3 to %end step %c1 {
    %place = arith.subi %i, %c3 : index
    %at = arith.index_cast %place : index to i32
    %word = shader.host_word 0[%at]
    memref.store %word, %data[%i] : memref<?xi32>
  }
  shader.return
}
""")


def run(address, *flags):
    """The address, the room that the shader finds there, and the table."""
    data = f"--buffer=data={address}{',0' * 4000}"
    tool("shader-run", "a.mlir", "--bounds=off", data, "--save=data=out.bin", *flags)
    low, high, room, *table = np.fromfile("out.bin", np.uint32).tolist()
    return low, high, room, table


low, high, room, table = run("&m", "--memory=m=1,2,3")
first = table[0]
count, shift = table[first : first + 2]
hashed = (low // 16 + high * 0x85EBCA6B) * 0x9E3779B1 % 2**32
at = first + 2 + 8 * count + 3 * (hashed >> shift)
assert room == 12 and table[at : at + 3] == [low, high, 12], (room, table[at : at + 3])

# A room that only the shortcut has shows that the shader took it.
table[at + 2] = 77
np.array([0, 0, 0, 0, 7, 0, len(table), *table], np.uint32).tofile("tables.bin")
own = ["--table-binding=0:1", "--buffer=0:1=tables.bin"]
assert run(f"{low},{high}", *own)[2] == 77
assert run(f"{low + 4},{high}", *own)[2] == 8
