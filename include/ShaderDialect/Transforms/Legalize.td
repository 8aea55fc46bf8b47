#ifndef SHADERDIALECT_TRANSFORMS_LEGALIZE_TD
#define SHADERDIALECT_TRANSFORMS_LEGALIZE_TD

include "mlir/Pass/PassBase.td"

def LowerGPUModules : Pass<"shader-lower-gpu-modules", "::mlir::ModuleOp"> {
  let summary = "Turns the kernels of each `gpu.module` into entry points";
  let description = [{
    Leaves a module without a `gpu.module` alone. Otherwise whatever stands
    outside one is host code, and is dropped.

    - The Nth memref argument becomes the storage buffer `0:N`, unless it has a
      `spirv.interface_var_abi`. Other arguments become push constants, in order.
    - The workgroup size is `known_block_size`, that of `spirv.entry_point_abi`,
      or the constants that every `gpu.launch_func` of the kernel agrees on.
    - Ids and dimensions become builtins, which functions get from their callers.
    - Attributions become workgroup parameters and allocations, and `gpu.printf`
      becomes `shader.print`.
    - Kernels that share a name are each called `MODULE.KERNEL`.

    ```mlir
    gpu.func @fill(%dst: memref<?xf32>, %value: f32) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>}
    ```
    becomes
    ```mlir
    shader.entry compute @fill(%dst: memref<?xf32> storage(0, 0),
        %value: f32 push_constant) workgroup_size(64, 1, 1)
    ```
  }];
  let dependentDialects = [
    "::mlir::memref::MemRefDialect", "::mlir::shader::ShaderDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def VerifyTypes : Pass<"shader-verify-types", "::mlir::ModuleOp"> {
  let summary = "Refuses the types that a shader cannot use";
  let description = [{
    `--shader-expand-ops` does this first. A program with nothing to expand
    takes this pass in its place, which loads no further dialect.
  }];
}

def ExpandOps : Pass<"shader-expand-ops", "::mlir::ModuleOp"> {
  let summary = "Spells out high-level upstream ops in simpler ones";
  let description = [{
    Takes any program, and refuses the types that no pass can lower.

    - `affine` becomes `scf`, `memref` and `arith`, and `scf.parallel` and
      `scf.forall` become serial loops.
    - A `vector` op that touches memory, combines elements or takes an `index`
      becomes scalar ops. Each element is then an access of its own, with its own
      bounds check, and a masked one is not accessed.
    - Subgroup ops become `shader.instr`.
    - `cf.assert`, `vector.print` and `gpu.barrier` become their `shader` ops.

    Nothing is folded, since upstream takes `index` for 64 bits, and no unused
    load is deleted, since it has yet to be checked.

    ```mlir
    %v = vector.load %m[%i] : memref<?xf32>, vector<2xf32>
    ```
    becomes
    ```mlir
    %a = memref.load %m[%i] : memref<?xf32>
    %j = arith.addi %i, %c1 : index
    %b = memref.load %m[%j] : memref<?xf32>
    %v = vector.from_elements %a, %b : vector<2xf32>
    ```
  }];
  let dependentDialects = [
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::shader::ShaderDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def NarrowIndex : Pass<"shader-narrow-index", "::mlir::ModuleOp"> {
  let summary = "Makes `index` a 32-bit integer";
  let description = [{
    Takes a program without memrefs. Afterwards `index` is `i32` everywhere,
    constants have wrapped, the `index` dialect is `arith`, and each cast is an
    extension, a truncation or nothing. Upstream's folders and analyses are then
    right about the program.

    `scf.index_switch` and the dynamic position of a vector need an `index`, so
    each gets an `arith.index_castui` from `i32`. Cases count modulo 2^32.

    ```mlir
    %wide = index.castu %i : index to i64
    ```
    becomes
    ```mlir
    %wide = arith.extui %i : i32 to i64
    ```
  }];
  let dependentDialects = ["::mlir::shader::ShaderDialect"];
}

def SplitVectors : Pass<"shader-split-vectors", "::mlir::ModuleOp"> {
  let summary = "Leaves only vectors of two to four elements";
  let description = [{
    Takes a program after `--shader-expand-ops` and `--shader-narrow-index`.
    Every other vector becomes an array of its elements in row-major order, so
    signatures, variables and control flow keep their shape. Ops on it become
    scalar ops, and a dynamic position in it becomes a `shader.subscript`.

    The only `vector` ops left are those that SPIR-V has: `extract`, `insert`,
    `broadcast`, `shuffle`, `bitcast`, `from_elements` and `to_elements`.

    ```mlir
    %r = arith.negf %v : vector<1xf32>
    ```
    becomes
    ```mlir
    %e = shader.extract %v[0] : !shader.array<1 x f32>
    %n = arith.negf %e : f32
    %r = shader.construct %n : (f32) -> !shader.array<1 x f32>
    ```
  }];
  let dependentDialects = ["::mlir::shader::ShaderDialect"];
}

#endif // SHADERDIALECT_TRANSFORMS_LEGALIZE_TD
