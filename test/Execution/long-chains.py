# Long chains of exits stay flat, and a deep call tree stays small.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import re
from pathlib import Path

from support.hosts import tool


def program(functions, callee="f"):
    return f"""{functions}
      shader.entry compute @main(%lane: index builtin(LocalInvocationIndex),
          %data: memref<4xi32> storage(0, 0)) workgroup_size(4, 1, 1) {{
        %x = memref.load %data[%lane] : memref<4xi32>
        %r = func.call @{callee}(%x) : (i32) -> i32
        memref.store %r, %data[%lane] : memref<4xi32>
        shader.return
      }}"""


def tests(count, target):
    return "func.func @f(%x: i32) -> i32 {\n" + "".join(
        f"""%c{i} = arith.constant {i} : i32
        %is{i} = arith.cmpi eq, %x, %c{i} : i32
        cf.cond_br %is{i}, {target(i)}, ^next{i}
        ^next{i}:\n"""
        for i in range(count)
    )


def early_returns(count):
    exits = "".join(
        f"^exit{i}:\n%r{i} = arith.addi %x, %c{i} : i32\nreturn %r{i} : i32\n" for i in range(count)
    )
    return program(tests(count, "^exit{}".format) + f"return %x : i32\n{exits}}}")


def ladder(count):
    """A failure at step i undoes steps i down to 0."""
    rungs = "".join(
        f"""^undo{i}(%s{i}: i32):
        %t{i} = arith.addi %s{i}, %c{i} : i32
        {f"cf.br ^undo{i - 1}(%t{i} : i32)" if i else "return %t0 : i32"}\n"""
        for i in reversed(range(count))
    )
    return program(tests(count, "^undo{}(%c0 : i32)".format) + f"return %x : i32\n{rungs}}}")


for make, count, results in [
    (early_returns, 10000, "[2, 40, 98, 50]"),
    (ladder, 2000, "[1, 210, 1225, 50]"),
]:
    # The exporter refuses nesting past SPIR-V's limit. Drivers are too slow to run this size.
    Path("long.mlir").write_text(make(count))
    tool("shader-compile", "long.mlir", "-o", "long.spv", "--no-validate")
    assert os.path.getsize("long.spv") < 400 * count
    Path("short.mlir").write_text(make(50))
    assert f"data = {results}" in tool("shader-run", "short.mlir", "--buffer=data=1,20,49,50")


def tree(depth):
    """Each level calls the next with x and with x + 1, on lines 4 and 5 of its 7."""
    levels = "".join(
        f"""func.func @level{i}(%x: i32) -> i32 {{
          %one = arith.constant 1 : i32
          %y = arith.addi %x, %one : i32
          %a = func.call @level{i + 1}(%x) : (i32) -> i32
          %b = func.call @level{i + 1}(%y) : (i32) -> i32
          return %b : i32
        }}\n"""
        for i in range(depth)
    )
    leaf = f"""func.func @level{depth}(%x: i32) -> i32 {{
      %three = arith.constant 3 : i32
      %ok = arith.cmpi ne, %x, %three : i32
      shader.assert %ok, "reached {{}}"(%x : i32)
      return %x : i32
    }}"""
    return program(levels + leaf, "level0")


Path("tree.mlir").write_text(tree(30))
for strategy in ("exit", "report", "printf", "native", "assume"):
    tool("shader-compile", "tree.mlir", "-o", "tree.spv", f"--abort={strategy}")
    assert os.path.getsize("tree.spv") < 64 << 10, strategy

# Drivers inline everything, so they get a smaller tree. Its 32 chains are still too many for
# printf to have a message each. From 1, the first to reach 3 takes the second call twice, last.
Path("tree.mlir").write_text(tree(5))
chain = [(f"level{i}", str(7 * i + (5 if i >= 3 else 4))) for i in reversed(range(5))]
run = ["shader-run", "tree.mlir", "--buffer=data=1,9,9,9"]
layer = ["VK_LAYER_PRINTF_ENABLE=1", "VK_LAYER_PRINTF_TO_STDOUT=1", "VK_LAYER_REPORT_FLAGS=error"]
for output in (tool(*run, status=2), tool("env", *layer, *run, "--abort=printf")):
    assert re.findall(r"at (level[0-4]) \(tree.mlir:(\d+)", output) == chain, output
    assert "error: reached 3" in output and "data = [1, 14, 14, 14]" in output, output
