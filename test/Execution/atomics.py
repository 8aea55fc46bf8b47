# Eight invocations apply each kind of atomic to a buffer and to workgroup memory.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import operator
from functools import reduce
from pathlib import Path

import numpy as np

from support.hosts import tool

START, OPERANDS = 5, [3, -7, 2, 1, -1, 6, 4, 9]


def unsigned(value):
    return value % 2**64


INTEGERS = {
    "addi": operator.add,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "maxs": max,
    "mins": min,
    "maxu": lambda a, b: max(a, b, key=unsigned),
    "minu": lambda a, b: min(a, b, key=unsigned),
}
FLOATS = {"addf": operator.add, "mulf": operator.mul}
FLOATS |= {"maximumf": max, "maxnumf": max, "minimumf": min, "minnumf": min}


def check(type_, dtype, kinds, memory):
    kinds = kinds | {"generic": operator.sub, "assign": None}
    memref = f"memref<{len(kinds)}x{type_}>"
    target = "%dst" if memory == "buffer" else "%shared"
    body = ""
    for slot, kind in enumerate(kinds):
        body += f"%i{slot} = arith.constant {slot} : index\n%old{slot} = "
        if kind == "generic":
            subtract = "arith.subf" if type_[0] == "f" else "arith.subi"
            body += f"""memref.generic_atomic_rmw {target}[%i{slot}] : {memref} {{
              ^bb0(%seen: {type_}):
                %next = {subtract} %seen, %x : {type_}
                memref.atomic_yield %next : {type_}
              }}\n"""
        else:
            body += f"memref.atomic_rmw {kind} %x, {target}[%i{slot}]"
            body += f" : ({type_}, {memref}) -> {type_}\n"

    def copy(source, destination):
        if memory == "buffer":
            return ""
        return f"""shader.barrier
          scf.if %first {{ memref.copy {source}, {destination} : {memref} to {memref} }}
          shader.barrier"""

    Path("atomics.mlir").write_text(f"""
      shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
          %src: memref<8x{type_}> storage(0, 0), %dst: {memref} storage(0, 1),
          %shared: {memref} workgroup) workgroup_size(8, 1, 1) {{
        %zero = arith.constant 0 : index
        %first = arith.cmpi eq, %lane, %zero : index
        %x = memref.load %src[%lane] : memref<8x{type_}>
        {copy("%dst", "%shared")}
        {body}
        {copy("%shared", "%dst")}
        memref.store %old{len(kinds) - 1}, %src[%lane] : memref<8x{type_}>
        shader.return
      }}""")
    np.array(OPERANDS, dtype).tofile("src.bin")
    np.full(len(kinds), START, dtype).tofile("dst.bin")
    files = ["0:0=src.bin", "0:1=dst.bin"]
    tool("shader-run", "atomics.mlir", *[f"--{x}={f}" for x in ("buffer", "save") for f in files])
    *results, last = np.fromfile("dst.bin", dtype).tolist()
    for (kind, combine), result in zip(kinds.items(), results, strict=False):
        assert result == reduce(combine, OPERANDS, START), (type_, memory, kind, result)
    # Exchanges, in any order, lose no value.
    assert sorted([*np.fromfile("src.bin", dtype), last]) == sorted([*OPERANDS, START])


for memory in ("buffer", "workgroup"):
    check("i32", "i4", INTEGERS, memory)
    check("i64", "i8", INTEGERS, memory)
    check("f32", "f4", FLOATS, memory)
