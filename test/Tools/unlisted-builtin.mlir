// RUN: shader-compile %s --abort=report --emit=spvasm | FileCheck %s

// The report needs a builtin that the shader declares itself, without listing it.
// CHECK:     BuiltIn GlobalInvocationId
// CHECK-NOT: BuiltIn GlobalInvocationId
shader.global @id : !shader.ptr<vector<3xi32>, Input> {BuiltIn = "GlobalInvocationId"}

shader.entry compute @main() workgroup_size(1, 1, 1) {
  %pointer = shader.address_of @id : !shader.ptr<vector<3xi32>, Input>
  %id = shader.load %pointer : !shader.ptr<vector<3xi32>, Input>
  shader.abort "at {}"(%id : vector<3xi32>)
  shader.return
}
