// RUN: shader-opt %s --convert-shader-to-spirv | shader-opt -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: shader-compile %t.mlir --emit=spvasm -o - | FileCheck %s --check-prefix=ASM

!Pair = !shader.struct<"Pair" (a: i32, b: f32 {RelaxedPrecision})>

// Values cross as block arguments, and an empty arm needs no block.
// CHECK-LABEL: spirv.func @choose
// CHECK-NOT:   spirv.Variable
// CHECK:       spirv.mlir.selection -> i32 {
// CHECK-NEXT:    spirv.BranchConditional %arg0, ^[[THEN:.*]], ^[[MERGE:.*]](%arg1 : i32)
// CHECK:         spirv.Branch ^[[MERGE]](
// ASM-LABEL: %choose = OpFunction
// ASM:       OpSelectionMerge [[MERGE:%[0-9]+]] None
// ASM-NEXT:  OpBranchConditional {{%[0-9]+}} {{%[0-9]+}} [[MERGE]]
// ASM:       [[MERGE]] = OpLabel
// ASM-NEXT:  OpPhi %uint
func.func @choose(%c: i1, %x: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %y = arith.addi %x, %x : i32
    scf.yield %y : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// CHECK-LABEL: spirv.func @both_leave
// CHECK:       spirv.mlir.merge
// CHECK-NEXT:  }
// CHECK-NEXT:  spirv.mlir.terminate "OpUnreachable"
// ASM-LABEL: %both_leave = OpFunction
// ASM:       OpSelectionMerge [[MERGE:%[0-9]+]] Flatten
// ASM:       [[MERGE]] = OpLabel
// ASM-NEXT:  OpUnreachable
func.func @both_leave(%c: i1, %x: i32, %y: i32) -> i32 {
  scf.if %c {
    shader.leave %x : i32
  } else {
    shader.leave %y : i32
  } {shader.control = ["Flatten"]}
  return %x : i32
}

// A lone break or continue is a conditional branch with no selection, even from
// inside another construct.
// CHECK-LABEL: spirv.func @search
// CHECK:       spirv.mlir.loop -> i32 {
// CHECK:       spirv.mlir.selection {
// CHECK-NOT:   spirv.mlir.selection
// CHECK:       spirv.mlir.break %{{.*}} : i32
// CHECK-NOT:   spirv.mlir.selection
// CHECK:       spirv.mlir.continue %{{.*}} : i32
// ASM-LABEL: %search = OpFunction
// ASM:       OpLoopMerge [[MERGE:%[0-9]+]] [[NEXT:%[0-9]+]] MaxIterations 9
// ASM-NEXT:  OpBranchConditional {{%[0-9]+}} {{%[0-9]+}} [[MERGE]]
// ASM-NEXT:  OpLabel
// ASM-NEXT:  OpBranchConditional %[[#]] [[NEXT]]
// ASM-NEXT:  OpLabel
// ASM-NEXT:  OpSelectionMerge
// ASM-NEXT:  OpBranchConditional
// ASM-NEXT:  OpLabel
// ASM-NEXT:  OpIEqual
// ASM-NEXT:  OpBranchConditional %[[#]] [[MERGE]]
// ASM:       [[NEXT]] = OpLabel
// ASM-NEXT:  OpPhi
// ASM-NEXT:  OpIAdd
// ASM-NEXT:  OpBranch
func.func @search(%n: i32, %a: i1, %b: i1) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %r = shader.block %found -> i32 {
    %end = scf.while (%i = %c0) : (i32) -> i32 {
      %more = arith.cmpi ult, %i, %n : i32
      scf.condition(%more) %i : i32
    } do {
    ^bb0(%i: i32):
      %step = shader.block %next -> i32 {
        scf.if %a { shader.break %next(%c2 : i32) }
        scf.if %b {
          %hit = arith.cmpi eq, %i, %c2 : i32
          scf.if %hit { shader.break %found(%i : i32) }
          shader.break %next(%n : i32)
        }
        shader.yield %c1 : i32
      }
      %j = arith.addi %i, %step : i32
      scf.yield %j : i32
    } attributes {shader.control = ["MaxIterations", 9]}
    shader.yield %n : i32
  }
  return %r : i32
}

// The test after a continued block is the back edge.
// ASM-LABEL: %do_while = OpFunction
// ASM:       OpBranch [[HEADER:%[0-9]+]]
// ASM:       OpLoopMerge [[MERGE:%[0-9]+]] [[NEXT:%[0-9]+]] DontUnroll|DependencyInfinite
// ASM:       [[NEXT]] = OpLabel
// ASM:       OpSelectionMerge
// ASM:       OpBranchConditional %[[#]] [[HEADER]] [[MERGE]]
func.func @do_while(%n: i32, %a: i1) -> i32 {
  %r = scf.while (%i = %n) : (i32) -> i32 {
    %j = shader.block %next -> i32 {
      scf.if %a { shader.break %next(%n : i32) }
      %twice = arith.addi %i, %i : i32
      shader.yield %twice : i32
    }
    %more = scf.if %a -> i1 {
      %below = arith.cmpi ult, %j, %n : i32
      scf.yield %below : i1
    } else {
      scf.yield %a : i1
    }
    scf.condition(%more) %j : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  } attributes {shader.control = ["DontUnroll|DependencyInfinite"]}
  return %r : i32
}

// A type that upstream's branches refuse still crosses as a phi.
// CHECK-LABEL: spirv.func @once
// CHECK:       spirv.mlir.loop -> none {
// CHECK:       spirv.mlir.carry %{{.*}} : !Pair to none
// CHECK:       spirv.mlir.carry %{{.*}} : none to !Pair
// CHECK-NEXT:  spirv.mlir.terminate "OpReturnValue"
// ASM-LABEL: %once = OpFunction
// ASM:       OpLoopMerge
// ASM:       OpPhi %Pair
func.func @once(%c: i1, %p: !Pair, %q: !Pair) -> !Pair {
  %r = shader.block %out -> !Pair {
    scf.if %c { shader.break %out(%p : !Pair) }
    shader.yield %q : !Pair
  }
  return %r : !Pair
}

// CHECK-LABEL: spirv.func @cases
// CHECK:       spirv.Switch %arg0 : i32
// CHECK:       spirv.mlir.break_switch
// ASM-LABEL: %cases = OpFunction
// ASM:       OpSwitch %[[#]] %[[#]] 1 %[[#]] 4294967295 %[[#]]
func.func @cases(%x: i32, %c: i1) -> i32 {
  %i = arith.index_cast %x : i32 to index
  %c7 = arith.constant 7 : i32
  %r = shader.block %out -> i32 {
    %s = scf.index_switch %i -> i32
    case 1 {
      scf.if %c {
        %y = arith.muli %x, %x : i32
        shader.break %out(%y : i32)
      }
      scf.yield %c7 : i32
    }
    case -1 { scf.yield %x : i32 }
    default { scf.yield %c7 : i32 }
    shader.yield %s : i32
  }
  return %r : i32
}

// ASM-LABEL: %few_cases = OpFunction
// ASM-NOT:   OpSwitch
// ASM:       [[IS:%[0-9]+]] = OpIEqual %bool %[[#]] %uint_3
// ASM-NEXT:  OpSelectionMerge
// ASM-NEXT:  OpBranchConditional [[IS]]
// ASM-NOT:   OpSwitch
// ASM:       OpFunctionEnd
func.func @few_cases(%x: i32, %y: i32, %c: i1) -> i32 {
  %i = arith.index_castui %x : i32 to index
  %r = shader.block %out -> i32 {
    %s = scf.index_switch %i -> i32
    case 3 {
      scf.if %c { shader.break %out(%x : i32) }
      scf.yield %y : i32
    }
    default {
      %t = scf.index_switch %i -> i32 default { scf.yield %x : i32 }
      scf.yield %t : i32
    }
    shader.yield %s : i32
  }
  return %r : i32
}

// With a jump to the loop as well, only a switch can be the block's construct.
// The choice between the two arms is still a conditional branch.
// ASM-LABEL: %one_case_in_loop = OpFunction
// ASM:       OpSwitch %uint_0 %[[#]]{{$}}
// ASM:       OpIEqual
// ASM-NEXT:  OpSelectionMerge
// ASM-NEXT:  OpBranchConditional
func.func @one_case_in_loop(%x: i32, %a: i1, %b: i1) {
  %i = arith.index_castui %x : i32 to index
  shader.block %loop {
    scf.while : () -> () {
      shader.block %out {
        scf.index_switch %i
        case 3 {
          scf.if %a { shader.break %out }
          scf.if %b { shader.break %loop }
          scf.yield
        }
        default { scf.yield }
      }
      scf.condition(%a)
    } do {
      scf.yield
    }
  }
  return
}

// CHECK-LABEL: spirv.func @two_results
// CHECK-SAME:  -> !spirv.struct<(i32, f32)>
func.func @two_results(%x: i32, %y: f32) -> (i32, f32) {
  return %x, %y : i32, f32
}

// CHECK-LABEL: spirv.func @main
// CHECK:       %[[VAR:.*]] = spirv.Variable
// CHECK:       spirv.mlir.selection
// CHECK:       %[[BOTH:.*]] = spirv.FunctionCall @two_results
// CHECK-NEXT:  %[[SECOND:.*]] = spirv.CompositeExtract %[[BOTH]][1 : i32]
// CHECK-NEXT:  spirv.Store "Function" %[[VAR]], %[[SECOND]]
// CHECK-NEXT:  spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
// CHECK:       spirv.EntryPoint "GLCompute" @main
// CHECK-NEXT:  spirv.ExecutionMode @main "LocalSize", 8, 1, 1
shader.entry compute @main() workgroup_size(8, 1, 1) {
  %c = ub.poison : i1
  %x = arith.constant 1 : i32
  %y = arith.constant 2.0 : f32
  scf.if %c {
    %v = shader.variable : !shader.ptr<f32, Function>
    %r:2 = func.call @two_results(%x, %y) : (i32, f32) -> (i32, f32)
    shader.store %r#1, %v : !shader.ptr<f32, Function>
    shader.barrier
  }
  shader.return
}
