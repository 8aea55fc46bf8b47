// RUN: shader-opt %s | shader-opt | FileCheck %s --check-prefix=PRINT
// RUN: shader-opt %s --shader-lower-interface --shader-lower-graphics-ops | FileCheck %s
// RUN: shader-opt %s --shader-lower-interface --shader-lower-graphics-ops --shader-lower-memrefs \
// RUN:   --shader-insert-bounds-checks | FileCheck %s --check-prefix=COUNT
// RUN: shader-compile %s -o %t.spv
// RUN: %newest-spirv-val --target-env vulkan1.2 %t.spv

!v2 = vector<2xf32>
!v3 = vector<3xf32>
!v4 = vector<4xf32>
!tex = !shader.sampled_image<2d, f32>
!shadow = !shader.sampled_image<cube, f32, array, depth>
!ms = !shader.image<2d, si32, multisampled>
!canvas = !shader.image<3d, ui32, storage R32ui>
!all = !shader.ptr<!shader.array<4 x !tex>, UniformConstant>

// CHECK-DAG: @tex : !shader.ptr<!shader.type<"OpTypeSampledImage", [!shader.type<"OpTypeImage", [f32, "2D", 0, 0, 0, 1, "Unknown"]>]>, UniformConstant>
// CHECK-DAG: @canvas : !shader.ptr<!shader.type<"OpTypeImage", [i32, "3D", 0, 0, 0, 2, "R32ui"]>, UniformConstant> {Binding = 3 : i64, DescriptorSet = 0 : i64, NonReadable}

// PRINT-LABEL: @images(
// PRINT: %shadow: !shader.sampled_image<cube, f32, array, depth> resource(0, 1)
// PRINT: %canvas: !shader.image<3d, ui32, storage R32ui> resource(0, 3) writeonly
// PRINT: early_fragment_tests {
// PRINT: shader.sample %tex[%uv] grad(%uv, %uv) offset [1, -2]
// PRINT: shader.dpdx fine %uv : vector<2xf32>
// CHECK-LABEL: @images(
shader.entry fragment @images(%uv: !v2 input(0), %ray: !v4 input(1), %x: f32 input(2),
    %tex: !tex resource(0, 0), %shadow: !shadow resource(0, 1), %ms: !ms resource(0, 2),
    %canvas: !canvas resource(0, 3) writeonly, %buffer: !shader.image<buffer, f32> resource(0, 4),
    %n: i32 builtin(SampleId)) early_fragment_tests {
  %xy = arith.constant dense<1> : vector<2xi32>
  %xyz = arith.constant dense<1> : vector<3xi32>
  // CHECK: "OpImageSampleImplicitLod"{{.*}} [unit, unit, "Bias", unit]
  %biased = shader.sample %tex[%uv] bias(%x) : !tex -> !v4
  // CHECK: shader.constant(dense<[1, -2]> : vector<2xsi32>)
  // CHECK: "OpImageSampleExplicitLod"{{.*}} [unit, unit, "Grad|ConstOffset", unit, unit, unit]
  %sloped = shader.sample %tex[%uv] offset [1, -2] grad(%uv, %uv) : !tex -> !v4
  // CHECK: "OpImageSampleDrefImplicitLod"{{.*}} -> f32
  %lit = shader.sample %shadow[%ray] compare(%x) : !shadow -> f32
  // CHECK: "OpImageSampleDrefExplicitLod"{{.*}} [unit, unit, unit, "Lod", unit] -> f32
  %near = shader.sample %shadow[%ray] compare(%x) lod(%x) : !shadow -> f32
  // CHECK: "OpImageDrefGather"
  %four = shader.gather %shadow[%ray] compare(%x) : !shadow -> !v4
  // CHECK: "OpImageFetch"{{.*}} [unit, unit, "Sample", unit] -> vector<4xsi32>
  // CHECK-NEXT: shader.cast
  %texel = shader.fetch %ms[%xy] sample(%n) : !ms -> vector<4xi32>
  // CHECK: "OpImageFetch"({{.*}}, i32) -> vector<4xf32>
  %element = shader.fetch %buffer[%n] : !shader.image<buffer, f32> -> !v4
  // CHECK: "OpImageQuerySamples"
  %samples = shader.image_samples %ms : !ms
  // CHECK: "OpImage"
  // CHECK-NEXT: "OpImageQuerySizeLod"{{.*}} -> vector<3xi32>
  %size = shader.image_size %shadow lod(%samples) : !shadow -> vector<3xi32>
  // CHECK: "OpImageWrite"
  shader.write %texel, %canvas[%size] : !canvas
  // CHECK: "OpDPdxFine"
  %slope = shader.dpdx fine %uv : !v2
  // CHECK: "GLSL.std.450.InterpolateAtSample"({{.*}} : !shader.ptr<f32, Input>, i32)
  %at = shader.glsl interpolate_at_sample %x, %n : f32
  // CHECK: "GLSL.std.450.InterpolateAtCentroid"
  %centroid = shader.glsl interpolate_at_centroid %x : f32
  %floats = vector.from_elements %lit, %near, %at, %centroid : !v4
  %0 = math.fma %biased, %sloped, %four : !v4
  %1 = math.fma %0, %element, %floats : !v4
  %2 = arith.fptoui %1 : !v4 to vector<4xi32>
  shader.write %2, %canvas[%xyz] : !canvas
  // CHECK: shader.terminate "OpKill"
  shader.discard
  shader.return
}

// Only an index that may differ between invocations is marked.
// CHECK-LABEL: @descriptors(
shader.entry fragment @descriptors(%uv: !v2 input(0), %varying: i32 builtin(SampleId),
    %pushed: i32 push_constant, %all: !all resource(0, 0)) {
  // CHECK: arith.muli
  // CHECK-NOT: NonUniform
  // CHECK: "OpImageSampleImplicitLod"
  %square = arith.muli %pushed, %pushed : i32
  %p = shader.access %all[%square : i32] : !all
  %t = shader.load %p : !shader.ptr<!tex, UniformConstant>
  %c = shader.sample %t[%uv] : !tex -> !v4
  // CHECK: shader.access {{.*}}NonUniform
  // CHECK: shader.load {{.*}}NonUniform
  // CHECK: "OpImage"{{.*}}NonUniform
  %q = shader.access %all[%varying : i32] : !all
  %u = shader.load %q : !shader.ptr<!tex, UniformConstant>
  %levels = shader.image_levels %u : !tex
  shader.return
}

// PRINT: workgroup_size(1, 1, 1) lines(vertices = 4, primitives = 2) {
// CHECK-LABEL: @counts(
shader.entry mesh @counts(%n: i32 push_constant)
    workgroup_size(1, 1, 1) lines(vertices = 4, primitives = 2) {
  // COUNT: shader.assert {{.*}} "{:u} primitives are more than the shader's limit of 2"
  // COUNT-NEXT: shader.instr "OpSetMeshOutputsEXT"
  // CHECK: shader.instr "OpSetMeshOutputsEXT"
  %four = arith.constant 4 : i32
  shader.set_mesh_outputs %four, %n
  shader.return
}
