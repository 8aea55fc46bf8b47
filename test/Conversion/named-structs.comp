// A struct with names is upstream's all the same, so its accesses are spirv.AccessChain. The names
// reach the binary, also by way of the text, and two structs of one layout stay apart.

// RUN: glslang --quiet -V --target-env vulkan1.2 %s -o %t.spv
// RUN: shader-compile %t.spv --emit=spirv -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=OpAccessChain < %t.mlir
// CHECK: shader.struct_names = {{.*}}["Source", "scale", "values"]
// CHECK: spirv.AccessChain
// RUN: shader-compile %t.mlir --emit=spvasm | FileCheck %s --check-prefix=NAMES
// NAMES-DAG: OpMemberName %Source 1 "values"
// NAMES-DAG: OpMemberName %Target 1 "results"
// RUN: shader-run %t.mlir --set scale=3 --buffer Source=5 --buffer Target=0 --print Target | FileCheck %s --check-prefix=VALUES
// VALUES: results: [15]

#version 460
layout(binding = 0) buffer Source { uint scale, values[]; } source;
layout(binding = 1) buffer Target { uint at, results[]; } target;

void main() { target.results[target.at] = source.scale * source.values[0]; }
