// RUN: shader-opt %s --split-input-file --verify-diagnostics

func.func @f(%i: i32) {
  // expected-error @below {{has 2 placeholders in its message, but 1 values}}
  shader.abort "{} {}"(%i : i32)
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @below {{starts none of the placeholders}}
  shader.assert %c, "{:s}"(%c : i1)
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{has an integer placeholder for a value of type}}
  shader.print "{:x}"(%x : f32)
  return
}

// -----

func.func @f(%x: i128) {
  // expected-error @below {{cannot show a value of type 'i128'}}
  shader.print "{}"(%x : i128)
  return
}

// -----

func.func @f(%x: vector<2x2xf32>) {
  // expected-error @below {{cannot show a value of type}}
  shader.print "{}"(%x : vector<2x2xf32>)
  return
}

// -----

func.func @f(%i: i32, %n: i64) {
  // expected-error @below {{requires all operands to have the same type}}
  "shader.check_index"(%i, %n) {subject = "a"} : (i32, i64) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{must end in a shader.yield of its result types}}
  %r = shader.block %out -> i32 {
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs its label as the only argument}}
  "shader.block"() ({
    shader.yield
  }) : () -> ()
  return
}

// -----

func.func @f(%c: i1) {
  shader.block %out {
    // expected-error @below {{cannot take a label}}
    %other = arith.select %c, %out, %out : !shader.label
  }
  return
}

// -----

func.func @f(%label: !shader.label) {
  // expected-error @below {{needs the label of an enclosing shader.block}}
  shader.break %label
  return
}

// -----

func.func @f(%i: i32) {
  shader.block %out {
    // expected-error @below {{must give the result types of its block}}
    shader.break %out(%i : i32)
  }
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{must give the result types of its function}}
  shader.leave %i : i32
  return
}

// -----

func.func @f() {
  // expected-error @below {{"OpNop" does not end an invocation}}
  shader.terminate "OpNop"
  return
}

// -----

func.func @f() {
  // expected-error @below {{missing an operand}}
  shader.terminate "OpEmitMeshTasksEXT"
  return
}

// -----

func.func @f() {
  // expected-error @below {{expects parent op 'shader.entry'}}
  shader.return
}

// -----

func.func @f() {
  // expected-error @below {{unknown instruction "OpNothing"}}
  shader.instr "OpNothing"
  return
}

// -----

func.func @f() {
  // expected-error @below {{cannot stand for OpReturn}}
  shader.instr "OpReturn"
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{OpNot has a result}}
  shader.instr "OpNot"(%i : i32)
  return
}

// -----

func.func @f() {
  // expected-error @below {{OpNop has no result}}
  %r = shader.instr "OpNop" -> i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{too many operands}}
  %r = shader.instr "OpNot"(%i, %i : i32, i32) -> i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{unknown GroupOperation "Fold"}}
  %r = shader.instr "OpGroupNonUniformIAdd"(%i : i32) [3 : i32, "Fold", unit] -> i32
  return
}

// -----

// expected-error @below {{"OpNop" defines no value}}
shader.define @d = "OpNop" [] : i32

// -----

// expected-error @below {{unknown Decoration 'Shiny'}}
shader.define @d = "OpSpecConstant" [1 : i32] : i32 {Shiny}

// -----

shader.define @d = "OpSpecConstant" [1 : i32] : i32
func.func @f() {
  // expected-error @below {{needs a shader.define of type 'f32'}}
  %d = shader.get @d : f32
  return
}

// -----

// expected-error @below {{cannot have the storage class Function}}
shader.global @g : !shader.ptr<i32, Function>

// -----

// expected-error @below {{has an initializer of another type}}
shader.global @g : !shader.ptr<i32, Private> init(1.0 : f32)

// -----

// expected-error @below {{Location: missing an operand}}
shader.global @g : !shader.ptr<i32, Input> {Location}

// -----

func.func @f() {
  // expected-error @below {{needs a shader.global of type}}
  %p = shader.address_of @g : !shader.ptr<i32, Private>
  return
}

// -----

func.func @f() {
  // expected-error @below {{must have the storage class Function}}
  %p = shader.variable : !shader.ptr<i32, Private>
  return
}

// -----

func.func @f(%p: !shader.ptr<i32, Function>) {
  // expected-error @below {{has no such part}}
  %q = shader.access %p[0] : !shader.ptr<i32, Function>
  return
}

// -----

!S = !shader.ptr<!shader.struct<(a: i32)>, Function>
func.func @f(%p: !S) {
  // expected-error @below {{has no member b}}
  %q = shader.access %p["b"] : !S
  return
}

// -----

!S = !shader.ptr<!shader.struct<(a: i32)>, Function>
func.func @f(%p: !S, %i: i32) {
  // expected-error @below {{has no such part}}
  %q = shader.access %p[%i : i32] : !S
  return
}

// -----

!V = !shader.ptr<vector<2xf32>, Function>
func.func @f(%p: !V) {
  // expected-error @below {{must point to the part that its indices choose}}
  %q = "shader.access"(%p) {static_indices = array<i64: 0>} : (!V) -> !shader.ptr<i32, Function>
  return
}

// -----

!V = !shader.ptr<vector<2xi32>, Function>
func.func @f(%p: !V, %i: i32) {
  // expected-error @below {{has the wrong number of dynamic indices}}
  %q = "shader.access"(%p, %i) {static_indices = array<i64: 0>} : (!V, i32) -> !shader.ptr<i32, Function>
  return
}

// -----

func.func @f(%p: !shader.ptr<i32, Function>) {
  // expected-error @below {{result is the pointee}}
  %x = "shader.load"(%p) : (!shader.ptr<i32, Function>) -> f32
  return
}

// -----

func.func @f(%p: !shader.ptr<i32, Input>, %i: i32) {
  // expected-error @below {{cannot store to memory that is read-only}}
  shader.store %i, %p : !shader.ptr<i32, Input>
  return
}

// -----

func.func @f(%p: !shader.ptr<i32, Function>) {
  // expected-error @below {{needs a struct that ends in a runtime array}}
  %n = shader.array_length %p : !shader.ptr<i32, Function>
  return
}

// -----

func.func @f(%p: !shader.ptr<i32, Function>, %i: index) {
  // expected-error @below {{needs an offset, and a size and a stride per dimension}}
  %m = shader.view %p[%i] : !shader.ptr<i32, Function> to memref<1xi32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{has a value that is not of type}}
  %c = shader.constant([1 : i32]) : !shader.array<2 x i32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{can change only the signedness of integers}}
  %c = shader.cast %i : i32 to si64
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{needs one value for each part}}
  %c = shader.construct %i : (i32) -> vector<2xi32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{needs 'f32' as part 0, not 'i32'}}
  %c = shader.construct %i, %i : (i32, i32) -> vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xi32>) {
  // expected-error @below {{has no part 2}}
  %c = shader.extract %v[2] : vector<2xi32>
  return
}

// -----

func.func @f(%v: vector<2xi32>, %i: i32) {
  // expected-error @below {{has no part -1}}
  %c = shader.insert %i, %v[-1] : vector<2xi32>
  return
}

// -----

func.func @f(%v: vector<2xi32>) {
  // expected-error @below {{needs the position of a part}}
  %c = shader.extract %v[] : vector<2xi32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{can apply 'xor' only to integers}}
  %r = shader.subgroup_reduce xor %x : f32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @below {{can apply 'minnumf' only to floats}}
  %r = shader.subgroup_inclusive_scan minnumf %i : i32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{can apply 'maxui' only to integers}}
  %r = shader.subgroup_exclusive_scan maxui %x : f32
  return
}
