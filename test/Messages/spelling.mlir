// Common slips get an error that shows the right spelling.

// RUN: shader-opt %s --split-input-file --verify-diagnostics --shader-expand-ops

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{'return' needs its dialect in an entry point; write `shader.return`}}
  return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{write `func.call`}}
  call @f() : () -> ()
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{'func.return' cannot end an entry point; write `shader.return`}}
  func.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{'gpu.return' cannot end an entry point; write `shader.return`}}
  gpu.return
}

// -----

shader.entry compute @main(%early: i1 spec_constant(0)) workgroup_size(1, 1, 1) {
  scf.if %early {
    // expected-error @below {{'shader.return' cannot leave 'scf.if'; write `shader.leave`}}
    shader.return
  }
  shader.return
}

// -----

// expected-error @below {{has no terminator; end it with `shader.return`}}
shader.entry compute @main() workgroup_size(1, 1, 1) {}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{has no terminator; end it with `shader.return`}}
  shader.barrier
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{end it with `ub.unreachable` or `shader.return`}}
  shader.abort "stop"
}

// -----

// expected-error @below {{unknown builtin "GlobalInvocationID"; write GlobalInvocationId}}
shader.entry compute @main(%id: vector<3xi32> builtin(GlobalInvocationID)) { shader.return }

// -----

// expected-error @below {{; write WorkgroupId}}
shader.entry compute @main(%id: vector<3xi32> builtin(gl_WorkGroupID)) { shader.return }

// -----

// expected-error @below {{; write GlobalInvocationId}}
shader.entry compute @main(%id: vector<3xi32> builtin(SV_DispatchThreadID)) { shader.return }

// -----

// expected-error @below {{; write LocalInvocationIndex}}
shader.entry compute @main(%id: i32 builtin(local_invocaton_index)) { shader.return }

// -----

// expected-error @below {{a vertex shader does not have; write VertexIndex}}
shader.entry vertex @main(%id: i32 builtin(VertexId)) { shader.return }

// -----

// expected-error-re @below {{unknown builtin "Banana"{{$}}}}
shader.entry compute @main(%id: i32 builtin(Banana)) { shader.return }

// -----

// expected-error @below {{; write NumWorkgroups}}
shader.global @count : !shader.ptr<vector<3xi32>, Input> {BuiltIn = "NumWorkGroups"}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{outside a gpu.module; give the entry point the parameter `%id: vector<3xi32> builtin(GlobalInvocationId)`}}
  %id = gpu.global_id x
  shader.return
}

// -----

func.func @size() -> index {
  // expected-error @below {{builtin(WorkgroupSize)}}
  %size = gpu.block_dim y
  return %size : index
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{`%id: i32 builtin(SubgroupId)`}}
  %id = gpu.subgroup_id : index
  shader.return
}

// -----

shader.entry compute @main() workgroup_size(1, 1, 1) {
  // expected-error @below {{write shader.print}}
  gpu.printf "hello"
  shader.return
}

// -----

func.func @f(%x: f32, %n: i32) {
  // expected-error @below {{write {} in place of %f; write {:08x} in place of %08x}}
  shader.print "%f and %08x"(%x, %n : f32, i32)
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{has a float placeholder for a value of type 'i32'; write {}}}
  shader.print "{:.2f}"(%n : i32)
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{past the limit of 999}}
  shader.print "{:1000d}"(%n : i32)
  return
}
