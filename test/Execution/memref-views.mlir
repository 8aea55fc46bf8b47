// RUN: shader-run %s --buffer src=range:4x6 --buffer tile=range:20 --set tile.offset=1 \
// RUN:   --set tile.stride0=5 --set one=1 --print none | FileCheck %s

// `src` holds 6 * row + column. %one keeps indices from folding.
!Any = memref<?x?xi32, strided<[?, ?], offset: ?>>

memref.global constant @primes : memref<2x3xi32> = dense<[[2, 3, 5], [7, 11, 13]]>
memref.global constant @answer : memref<i32> = dense<42>

func.func @show(%m: !Any) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : !Any
  %columns = memref.dim %m, %c1 : !Any
  %bottom = arith.subi %rows, %c1 : index
  %right = arith.subi %columns, %c1 : index
  %a = memref.load %m[%c0, %c0] : !Any
  %b = memref.load %m[%c0, %right] : !Any
  %c = memref.load %m[%bottom, %c0] : !Any
  %d = memref.load %m[%bottom, %right] : !Any
  shader.print "{}x{} with corners {} {} {} {}"(%rows, %columns, %a, %b, %c, %d : index, index, i32, i32, i32, i32)
  return
}

shader.entry compute @main(
    %src: memref<?x?xi32> storage(0, 0) readonly,
    %tile: memref<?x3xi32, strided<[?, 1], offset: ?>> storage(0, 1) readonly,
    %one: index push_constant) workgroup_size(1, 1, 1) {
  // CHECK: 4x6 with corners 0 5 18 23{{$}}
  %whole = memref.cast %src : memref<?x?xi32> to !Any
  func.call @show(%whole) : (!Any) -> ()

  // CHECK-NEXT: 4x3 with corners 1 3 16 18{{$}}
  %strided = memref.cast %tile : memref<?x3xi32, strided<[?, 1], offset: ?>> to !Any
  func.call @show(%strided) : (!Any) -> ()

  // CHECK-NEXT: 2x3 with corners 7 11 19 23{{$}}
  %two = arith.addi %one, %one : index
  %three = arith.addi %two, %one : index
  %sparse = memref.subview %src[%one, %one] [%two, %three] [%two, %two] : memref<?x?xi32> to !Any
  func.call @show(%sparse) : (!Any) -> ()

  // CHECK-NEXT: 1x2 with corners 21 23 21 23{{$}}
  %nested = memref.subview %sparse[%one, %one] [%one, %two] [%one, %one] : !Any to !Any
  func.call @show(%nested) : (!Any) -> ()

  // CHECK-NEXT: 3x2 with corners 7 19 11 23{{$}}
  %turned = memref.transpose %sparse (i, j) -> (j, i) : !Any to !Any
  func.call @show(%turned) : (!Any) -> ()

  // CHECK-NEXT: 12x2 with corners 0 1 22 23{{$}}
  %flat = memref.collapse_shape %src [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %twelve = arith.constant 12 : index
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [%twelve, 2] : memref<?xi32> into memref<?x2xi32>
  %anyPairs = memref.cast %pairs : memref<?x2xi32> to !Any
  func.call @show(%anyPairs) : (!Any) -> ()

  // CHECK-NEXT: 3x2 with corners 2 5 4 7{{$}}
  %recast = memref.reinterpret_cast %src to offset: [%two], sizes: [%three, %two], strides: [%one, %three]
    : memref<?x?xi32> to !Any
  func.call @show(%recast) : (!Any) -> ()

  // CHECK-NEXT: 2x3 with corners 2 5 7 13{{$}}
  %primes = memref.get_global @primes : memref<2x3xi32>
  %anyPrimes = memref.cast %primes : memref<2x3xi32> to !Any
  func.call @show(%anyPrimes) : (!Any) -> ()

  // CHECK-NEXT: 2x3 with corners 7 11 19 23{{$}}
  %copy = memref.alloca() : memref<2x3xi32>
  memref.copy %sparse, %copy : !Any to memref<2x3xi32>
  %anyCopy = memref.cast %copy : memref<2x3xi32> to !Any
  func.call @show(%anyCopy) : (!Any) -> ()

  // CHECK-NEXT: column 14, scalar 42, size 6, offset 7, strides 12 2{{$}}
  %column = memref.subview %src[0, %two] [4, 1] [1, 1] : memref<?x?xi32> to memref<4xi32, strided<[?], offset: ?>>
  %x = memref.load %column[%two] : memref<4xi32, strided<[?], offset: ?>>
  %answer = memref.get_global @answer : memref<i32>
  %y = memref.load %answer[] : memref<i32>
  %size = memref.dim %src, %one : memref<?x?xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %sparse
    : !Any -> memref<i32>, index, index, index, index, index
  shader.print "column {}, scalar {}, size {}, offset {}, strides {} {}"(
    %x, %y, %size, %offset, %strides#0, %strides#1 : i32, i32, index, index, index, index)
  shader.return
}
