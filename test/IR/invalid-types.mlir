// RUN: shader-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{unknown storage class 'Heap'}}
func.func private @f(!shader.ptr<i32, Heap>)

// -----

// expected-error @below {{an array's length must be from 1 to 2^32 - 1}}
func.func private @f(!shader.array<0 x i32>)

// -----

// expected-error @below {{an array's length must be from 1 to 2^32 - 1}}
func.func private @f(!shader.array<4294967296 x i32>)

// -----

// expected-error @below {{a matrix has 2 to 4 columns of 2 to 4 floats}}
func.func private @f(!shader.matrix<5 x vector<2xf32>>)

// -----

// expected-error @below {{a matrix has 2 to 4 columns of 2 to 4 floats}}
func.func private @f(!shader.matrix<2 x vector<2xi32>>)

// -----

// expected-error @below {{unknown Decoration 'Shiny'}}
func.func private @f(!shader.struct<(a: i32 {Shiny})>)

// -----

// expected-error @below {{"OpIAdd" does not declare a type}}
func.func private @f(!shader.type<"OpIAdd">)

// -----

// expected-error @below {{missing an operand of kind Dim}}
func.func private @f(!shader.type<"OpTypeImage", [f32]>)

// -----

// expected-error @below {{the newest target is Vulkan 1.4}}
module attributes {shader.target = #shader.target<vulkan = 5, spirv = 6>} {}

// -----

// expected-error @below {{unknown Capability "Magic"}}
module attributes {shader.target = #shader.target<vulkan = 2, spirv = 5, capabilities = ["Magic"]>} {}

// -----

// expected-error @below {{must be a #shader.target}}
module attributes {shader.target = 1} {}

// -----

// expected-error @below {{must be an operand list}}
module attributes {shader.control = 1} {}

// -----

// expected-error @below {{must be a dictionary}}
module attributes {shader.decorations = 1} {}
