func.func private @half(%x: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %odd = arith.trunci %x : i32 to i1
  scf.if %odd {
    shader.abort "{:u} is odd"(%x : i32)
  }
  %half = arith.shrui %x, %c1 : i32
  return %half : i32
}

shader.entry compute @main(
    %lane: i32 builtin(LocalInvocationIndex),
    %data: memref<?xi32> storage(0, 0),
    %limit: i32 spec_constant(0) = 100,
    %scale: f32 push_constant)
    workgroup_size(2, 1, 1) {
  %i = arith.index_castui %lane : i32 to index
  %x = memref.load %data[%i] : memref<?xi32>
  %small = arith.cmpi ult, %x, %limit : i32
  shader.assert %small, "too large"
  shader.barrier
  %half = func.call @half(%x) : (i32) -> i32
  shader.print "scale {}"(%scale : f32)
  memref.store %half, %data[%i] : memref<?xi32>
  shader.return
}
