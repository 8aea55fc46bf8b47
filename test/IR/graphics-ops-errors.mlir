// RUN: shader-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected 1d, 2d, 3d, cube or buffer}}
func.func private @f(!shader.image<4d, f32>)

// -----

// expected-error @+1 {{channels are f32, si32 or ui32}}
func.func private @f(!shader.image<2d, i32>)

// -----

// expected-error @+1 {{cannot be an array}}
func.func private @f(!shader.image<3d, f32, array>)

// -----

// expected-error @+1 {{only a 2d image can be multisampled}}
func.func private @f(!shader.image<1d, f32, multisampled>)

// -----

// expected-error @+1 {{a depth image is a texture of f32}}
func.func private @f(!shader.image<2d, ui32, depth>)

// -----

// expected-error @+1 {{unknown format}}
func.func private @f(!shader.image<2d, f32, storage Rgb8>)

// -----

// expected-error @+1 {{the channels of R32ui are ui32}}
func.func private @f(!shader.image<2d, f32, storage R32ui>)

// -----

func.func @f(%t: !shader.image<2d, f32, storage R32f>, %s: !shader.sampler) {
  // expected-error @+1 {{cannot have a sampler}}
  %r = shader.with_sampler %t, %s : !shader.image<2d, f32, storage R32f>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<2d, f32>, %uv: vector<2xf32>, %x: f32) {
  // expected-error @+1 {{at most one of bias, lod and grad}}
  %r = shader.sample %t[%uv] bias(%x) lod(%x) : !shader.sampled_image<2d, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<2d, f32>, %uv: vector<2xf32>, %x: f32) {
  // expected-error @+1 {{gives 'f32'}}
  %r = shader.sample %t[%uv] compare(%x) : !shader.sampled_image<2d, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<2d, f32>, %uv: vector<2xf32>, %x: f32) {
  // expected-error @+1 {{the offset must be 2 numbers from -8 to 7}}
  %r = shader.sample %t[%uv] offset [8, 0] : !shader.sampled_image<2d, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<cube, f32>, %c: vector<3xf32>, %n: i32, %x: f32) {
  // expected-error @+1 {{a cube takes no offset}}
  %r = shader.sample %t[%c] offset [0, 0, 0] : !shader.sampled_image<cube, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<3d, f32>, %c: vector<3xf32>, %n: i32, %x: f32) {
  // expected-error @+1 {{'compare' needs a texture of f32 that is not 3d}}
  %r = shader.sample %t[%c] compare(%x) : !shader.sampled_image<3d, f32> -> f32
  return
}

// -----

func.func @f(%t: !shader.sampled_image<3d, f32>, %c: vector<3xf32>, %n: i32, %x: f32) {
  // expected-error @+1 {{needs a 2d or cube texture}}
  %r = shader.gather %t[%c] : !shader.sampled_image<3d, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.sampled_image<cube, f32>, %c: vector<3xi32>, %n: i32, %x: f32) {
  // expected-error @+1 {{a cube texture can only be sampled}}
  %r = shader.fetch %t[%c] : !shader.sampled_image<cube, f32> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.image<2d, f32, multisampled>, %c: vector<2xi32>, %n: i32, %x: f32) {
  // expected-error @+1 {{a multisampled image needs sample}}
  %r = shader.fetch %t[%c] : !shader.image<2d, f32, multisampled> -> vector<4xf32>
  return
}

// -----

func.func @f(%t: !shader.image<2d, f32, storage R32f>, %c: vector<2xi32>, %n: i32, %x: f32) {
  // expected-error @+1 {{has no levels}}
  %r = shader.image_size %t lod(%n) : !shader.image<2d, f32, storage R32f> -> vector<2xi32>
  return
}

// -----

func.func @f(%t: !shader.image<2d, f32, storage R32f>, %c: vector<2xi32>, %n: i32, %x: f32) {
  // expected-error @+1 {{has no levels}}
  %r = shader.image_levels %t : !shader.image<2d, f32, storage R32f>
  return
}

// -----

func.func @f(%t: !shader.image<2d, f32, storage R32f>, %c: vector<2xi32>, %n: i32, %x: f32) {
  // expected-error @+1 {{only a multisampled image has samples}}
  %r = shader.image_samples %t : !shader.image<2d, f32, storage R32f>
  return
}

// -----

func.func @f(%t: !shader.image<2d, f32>, %c: vector<2xi32>, %v: vector<4xf32>) {
  // expected-error @+1 {{only a storage image can be written}}
  shader.write %v, %t[%c] : !shader.image<2d, f32>
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @+1 {{must be 32-bit float}}
  %r = shader.dpdx %x : f64
  return
}

// -----

func.func @f(%m: !shader.matrix<3 x vector<2xf32>>, %v: vector<2xf32>) {
  // expected-error @+1 {{cannot multiply}}
  %r = shader.matmul %m, %v : !shader.matrix<3 x vector<2xf32>>, vector<2xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{has no function 'sine'}}
  %r = shader.glsl sine %x : f32
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error @+1 {{'cross' takes a vector of 3 floats}}
  %r = shader.glsl cross %v, %v : vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // expected-error @+1 {{'pack_unorm4x8' takes 'vector<4xf32>'}}
  %r = shader.glsl pack_unorm4x8 %v : vector<2xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{takes an 'input' of the entry point itself}}
  %r = shader.glsl interpolate_at_centroid %x : f32
  return
}

// -----

func.func @f(%x: i32, %p: !shader.ptr<i32, Workgroup>) {
  // expected-error @+1 {{no atomic 'mul'}}
  %r = shader.atomic mul %x, %p : !shader.ptr<i32, Workgroup>
  return
}

// -----

func.func @f(%x: i32, %p: !shader.ptr<i32, Function>) {
  // expected-error @+1 {{an atomic needs a storage buffer}}
  %r = shader.atomic add %x, %p : !shader.ptr<i32, Function>
  return
}
