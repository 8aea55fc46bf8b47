// RUN: shader-compile %s --emit=spvasm -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=OpCopyLogical --implicit-check-not=OpCopyMemory
// RUN: FileCheck %s --input-file=%t --check-prefix=PLAIN

// Each rule here has broken a real driver. The payload is one struct of one field, which a
// buffer and a variable hold too, and the source stores it whole.

// PLAIN-NOT: Op{{(Member)?}}Decorate %One_payload
// PLAIN-NOT: {{(OpCompositeConstruct|OpCompositeInsert|OpLoad|OpConstantComposite)}} %One_payload
// PLAIN-NOT: OpStore %sent

// CHECK:      OpEntryPoint TaskEXT %launch "launch" {{.*}}%sent
// CHECK:      OpMemberDecorate %One 0 Offset 0
// CHECK:      %One_payload = OpTypeStruct %float{{$}}
// CHECK-NEXT: %[[POINTER:.*]] = OpTypePointer TaskPayloadWorkgroupEXT %One_payload
// CHECK-NEXT: %sent = OpVariable %[[POINTER]] TaskPayloadWorkgroupEXT
// CHECK-NOT:  OpVariable {{.*}} TaskPayloadWorkgroupEXT
// CHECK:      %[[FIELD:.*]] = OpAccessChain %_ptr_TaskPayloadWorkgroupEXT_float %sent %uint_0
// CHECK-NEXT: OpStore %[[FIELD]]
// CHECK:      OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_1 %sent

!One = !shader.struct<"One" (size: f32)>

shader.entry task @launch(
    %given: !shader.ptr<!One, StorageBuffer> storage(0, 0) readonly,
    %sent: !shader.ptr<!One, TaskPayloadWorkgroupEXT> payload) workgroup_size(1, 1, 1) {
  %value = shader.load %given : !shader.ptr<!One, StorageBuffer>
  shader.store %value, %sent : !shader.ptr<!One, TaskPayloadWorkgroupEXT>
  %one = arith.constant 1 : i32
  shader.emit_mesh_tasks %one, %one, %one
  shader.return
}

// Both stages of one module use one variable: with two, a driver has put them at different offsets.
// RUN: shader-compile %root/examples/mesh.mlir --emit=spvasm | FileCheck %s --check-prefix=SHARED
// SHARED:     OpEntryPoint TaskEXT %launch "launch" %payload{{$}}
// SHARED:     OpEntryPoint MeshEXT %build "build" %payload {{.*}}
// SHARED:     %payload = OpVariable {{.*}} TaskPayloadWorkgroupEXT
// SHARED-NOT: OpVariable {{.*}} TaskPayloadWorkgroupEXT
