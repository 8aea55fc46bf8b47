#ifndef SHADERDIALECT_TRANSFORMS_COREPASSES_TD
#define SHADERDIALECT_TRANSFORMS_COREPASSES_TD

include "ShaderDialect/Transforms/PassBase.td"

def MapPaths : Shader_Pass<"map-paths"> {
  let summary = "Replaces the start of the source paths in locations";
  let description = [{
    This is `--path-prefix-map`. The Nth prefix of `from` becomes the Nth of `to`,
    and the last one that matches wins.
  }];
  let options = [
    ListOption<"from", "from", "std::string", "The prefixes to replace">,
    ListOption<"to", "to", "std::string", "What takes the place of each">
  ];
}

def Specialize : Shader_Pass<"specialize"> {
  let summary = "Makes specialization constants ordinary constants";
  let description = [{
    This is `--specialize`. What is computed from the given constants alone is
    folded, and becomes a number in array lengths, in other types and in the
    workgroup's size too. The other constants stay open.

    ```mlir
    shader.define @n = "OpSpecConstant" [4 : i32] : i32 {SpecId = 0}
    shader.define @m = "OpSpecConstantOp" ["OpIMul", @n, 2 : i32] : i32
    %v = shader.variable : !shader.ptr<!shader.array<@m x f32>, Function>
    // With `values=0=8`, only this is left:
    %v = shader.variable : !shader.ptr<!shader.array<16 x f32>, Function>
    ```
  }];
  let options = [
    ListOption<"values", "values", "std::string",
               "Each is `ID=VALUE`, `NAME=VALUE`, or `defaults` for all the others">
  ];
}

def VerifyProgram : Shader_Pass<"verify-program"> {
  let summary = "Checks the rules that span a whole module";
  let description = [{
    Refuses a module without an entry point, recursion (shown as its cycle of
    calls), a call to a function without a body, ops of dialects that cannot be
    compiled and nesting past SPIR-V's limit. Then erases the functions that no
    entry point reaches.
  }];
  let options = [
    Option<"vulkan", "vulkan", "int", "-1",
           "The minor version of Vulkan to record as the module's target">
  ];
}

def VerifyStages : Shader_Pass<"verify-stages"> {
  let summary = "Checks what each stage may do, and that a pipeline's stages agree";
  let description = [{
    Refuses an op in a stage that lacks it, with the chain of calls that leads
    there; a task shader with a path that does not end in `shader.emit_mesh_tasks`;
    and a mesh shader without limits, or one that sets its outputs twice.

    If the module's graphics entry points form one pipeline, each fragment input
    needs an output of the same type, and payloads, bindings and push constants of
    one name must agree. An imported module is spirv-val's to judge.
  }];
}

def Structurize : Shader_Pass<"structurize"> {
  let summary = "Turns any `cf` graph into `scf`";
  let description = [{
    Afterwards each function is one block, and its only region ops are `scf.if`,
    `scf.index_switch`, `scf.while` and `shader.block`. An early exit is a
    `shader.break` or `shader.leave`, so a chain of them does not nest, and the
    ops on the way to one stay inside their construct. A cycle with several
    entries gets a header that switches on a variable. Values cross the new
    control flow in variables, for `--shader-promote-variables`.

    ```mlir
    cf.cond_br %bad, ^fail, ^go     scf.if %bad {
    ^fail: return %a : i32      =>    shader.leave %a : i32
    ^go:   return %b : i32          }
                                    return %b : i32
    ```

    `ub.unreachable` becomes an abort.
  }];
}

def LowerInterface : Shader_Pass<"lower-interface"> {
  let summary = "Turns the parameters of entry points into globals";
  let description = [{
    Creates the globals with their layouts and decorations. A value is loaded at
    the start of the entry point, and a memref becomes a `shader.view` of its
    global. The first dynamic size of a buffer comes from its length; further
    sizes, strides and the offset are appended to the push constants.

    A pointer parameter is written with a plain type, while its global is laid
    out. Accesses take the global's types, and a whole struct or array is loaded
    and stored part by part. A callee is specialized for the pointers and images
    that it is passed, and receives only their indices.
  }];
}

def LowerGraphicsOps : Shader_Pass<"lower-graphics-ops"> {
  let summary = "Turns image, derivative, matrix and mesh ops into instructions";
  let description = [{
    Runs after `--shader-lower-interface`. The ops become `shader.instr` and
    `shader.terminate`, and image types become `!shader.type`, so later passes see
    what they would in an imported module.

    An index into a descriptor array is marked `NonUniform` unless it is computed
    from constants, uniforms and push constants alone.
  }];
  let options = [
    Option<"mode", "bounds", "::mlir::shader::BoundsMode",
           "::mlir::shader::BoundsMode::Abort",
           "Has no effect: --shader-insert-bounds-checks checks a mesh shader's counts",
           "::mlir::shader::getBoundsModeValues()">
  ];
}

def LowerMemRefs : Shader_Pass<"lower-memrefs"> {
  let summary = "Turns memrefs into pointers";
  let description = [{
    Takes structured functions. A memref becomes the variable that it lies in,
    with an offset, sizes and strides. A callee is specialized for the variables
    that its callers pass, since SPIR-V cannot pass a buffer. Where the variable
    is known only at run time, each access branches on it. Each index passes
    through a `shader.subscript`, which keeps its dimension for the checks.
  }];
}

def PromoteVariables : Shader_Pass<"promote-variables"> {
  let summary = "Turns variables into SSA values";
  let description = [{
    Promotes each `shader.variable` that is only loaded and stored whole, into
    results of region ops and loop-carried values. Upstream's `mem2reg` does not
    look through regions. A private number or vector counts too, if one function
    alone uses it and runs at most once. Where many variables cross many breaks,
    some stay in memory, since their merges would be quadratic.
  }];
}

def Simplify : Shader_Pass<"simplify"> {
  let summary = "Folds constants, merges equal values and erases dead code";
  let description = [{
    It erases unused loads and loops without effects, so it runs only after
    checks are inserted and endless loops are found. It never moves an op to
    where other invocations would run it.
  }];
}

def WarnDivergentBarriers : Shader_Pass<"warn-divergent-barriers"> {
  let summary = "Warns of a barrier that only part of a workgroup may reach";
  let description = [{
    The warning's note points at the branch that depends on the invocation.
  }];
}

def LegalizeBreaks : Shader_Pass<"legalize-breaks"> {
  let summary = "Leaves only the breaks that SPIR-V has";
  let description = [{
    SPIR-V can branch to the merge or continue block of the innermost loop, and
    to the merge block of the innermost switch. Any other `shader.break` sets a
    flag and leaves one construct at a time. So does a break out of a loop from
    inside a switch, which naga would miscompile.
  }];
}

#endif // SHADERDIALECT_TRANSFORMS_COREPASSES_TD
