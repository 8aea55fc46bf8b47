// What passes reason about becomes ops of their own, and the rest stays generic.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=shader -o %t.mlir && FileCheck %s < %t.mlir
// RUN: shader-compile %t.spv -o %t.direct.spv && shader-compile %t.mlir -o %t.text.spv
// RUN: cmp %t.direct.spv %t.text.spv

#version 460
#extension GL_EXT_control_flow_attributes : require
// CHECK: #shader.target<vulkan = 2, spirv = 5, addressing = "Logical", memory = "GLSL450"
// CHECK-DAG: shader.global @data : {{.*}} {Binding = 3{{.*}}, DescriptorSet = 1
// CHECK-DAG: shader.define @rounds = "OpSpecConstant" [4 : si32] : si32 {SpecId = 7
layout(local_size_x = 64) in;
layout(set = 1, binding = 3) buffer Data { float real; int words[]; } data;
layout(constant_id = 7) const int rounds = 4;

int scale(int x) { return x * 3 % 5; }

// CHECK: shader.entry compute @main() workgroup_size(64, 1, 1) interface [
void main() {
  // CHECK: scf.while
  // CHECK:   arith.cmpi slt
  // CHECK:   func.call @scale(
  // CHECK:   shader.access %{{.*}}[1, %{{.*}} : i32]
  // CHECK: shader.control = ["Unroll"]
  [[unroll]] for (int i = 0; i < rounds; ++i) data.words[i] = scale(i);
  // CHECK: shader.barrier
  barrier();
  // CHECK: shader.array_length
  // CHECK: shader.instr "OpFAdd"({{.*}} {shader.decorations = {NoContraction}}
  precise float sum = data.real + float(data.words.length());
  data.real = sum;
}

// CHECK: func.func private @scale(
// CHECK: arith.muli {{.*}} {shader.signed} : i32
// CHECK: shader.instr "OpSMod"
