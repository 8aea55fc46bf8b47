// Divides 60 by each invocation's distance from invocation 5, which has none.
//
// shader-run examples/divide.mlir

func.func private @checked_div(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi ne, %b, %zero : i32
  shader.assert %ok, "attempt to divide {} by zero"(%a : i32)
  %quotient = arith.divsi %a, %b : i32
  return %quotient : i32
}

func.func private @share(%lane: i32) -> i32 {
  %five = arith.constant 5 : i32
  %total = arith.constant 60 : i32
  %offset = arith.subi %lane, %five : i32
  %distance = math.absi %offset : i32
  %share = func.call @checked_div(%total, %distance) : (i32, i32) -> i32
  return %share : i32
}

shader.entry compute @main(
    %lane: i32 builtin(LocalInvocationIndex),
    %shares: memref<8xi32> storage(0, 0))
    workgroup_size(8, 1, 1) {
  %share = func.call @share(%lane) : (i32) -> i32
  %i = arith.index_castui %lane : i32 to index
  memref.store %share, %shares[%i] : memref<8xi32>
  shader.return
}
