// The passes that insert and optimize checks.

#ifndef SHADERDIALECT_CHECKS_PASSES_TD
#define SHADERDIALECT_CHECKS_PASSES_TD

include "ShaderDialect/Transforms/PassBase.td"

def AbortEndlessLoops : Shader_Pass<"abort-endless-loops"> {
  let summary = "Turns a loop that never ends into an abort";
  let description = [{
    Optimizers delete such a loop and run the code that it guarded, or the GPU
    hangs. If a loop's only effects are barriers and prints, and nothing that
    decides its exits can change, the invocation aborts where the second
    iteration would start. Its prints run once. Each such loop gets a warning.
  }];
}

def InsertBarrierChecks : Shader_Pass<"insert-barrier-checks"> {
  let summary = "Stops a workgroup of which only a part reaches a barrier";
  let description = [{
    Afterwards the whole workgroup takes the same way to each barrier. An
    invocation that would go another way notes that it is away, and runs nothing
    until the ways join. Before a barrier at which somebody may be away, a
    reduction tells all whether anybody is, and whether anybody is not. If both,
    the workgroup aborts. A function whose barriers uniformity proves is left as
    it is. `--shader-lower-aborts` lowers the reductions.
  }];
  let options = [
    Option<"remarks", "remarks", "bool", "false",
           "Say which barriers are not proven, and why">,
    Option<"inserts", "insert", "bool", "true",
           "Whether to change anything; without, it only remarks">
  ];
}

def InsertBoundsChecks : Shader_Pass<"insert-bounds-checks"> {
  let summary = "Checks or clamps every index";
  let description = [{
    Covers subscripts of memrefs, each access through a pointer, dynamic
    positions in vectors, descriptor arrays and storage-image coordinates. The
    check is a `shader.check_index` just before the access.

    ```mlir
                                    %n = shader.array_length %src
    %p = shader.access %src[0, %i]  %p = shader.access %src[0, %i]
    %v = shader.load %p         =>  shader.check_index %i, %n, "`src`"
                                    %v = shader.load %p
    ```

    A fragment shader with derivatives gets both the check and the clamp, since
    a failed invocation goes on for the sake of its neighbours.

    With `continue` the check is a `shader.expect`, and the access stands in an
    `scf.if` on its result that otherwise gives zero. A robust access gets a
    `shader.expect warning`, and no guard.

    With `check=bounds` it also covers fetches, levels and samples, the last
    element of a cooperative matrix, mesh outputs and tessellation inputs. A
    pointer that is stepped, stored or passed on takes its index and the length
    of its array along.
  }];
  let options = [
    Option<"mode", "bounds", "::mlir::shader::BoundsMode",
           "::mlir::shader::BoundsMode::Abort",
           "What an index out of bounds does", "::mlir::shader::getBoundsModeValues()">,
    ListOption<"descriptorCounts", "descriptor-count", "std::string",
               "SET:BINDING=N, the length of a runtime descriptor array">,
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">,
    Option<"robustBuffers", "robust-buffers", "bool", "false",
           "An index past the end of a buffer only warns">,
    Option<"robustImages", "robust-images", "bool", "false",
           "A coordinate outside an image only warns">,
    Option<"robustMatrices", "robust-matrices", "bool", "false",
           "A cooperative matrix past the end of a buffer only warns">,
    Option<"nameBindings", "name-bindings", "bool", "false",
           "Give the set and binding even of a variable with a name and a line">,
    ListOption<"kinds", "check", "::mlir::shader::CheckKind",
               "The kinds that are on; no remark names what they cover">
  ];
}

def InsertRaceChecks : Shader_Pass<"insert-race-checks"> {
  let summary = "Reports accesses of two invocations that nothing orders";
  let description = [{
    Inlines the calls that touch shared memory or hold a barrier, and proves
    safe what it can. Each other access of workgroup memory or a buffer is
    recorded in the host's shadow memory, and compared with the records there.
    A remark counts the accesses that are not judged. See [races](../races.md).

    ```mlir
                              %met = func.call @shader_visit(...)
                              scf.if %found {
    %v = shader.load %p  =>     shader.assert %ordered, "data race on ..."
                              }
                              %v = shader.load %p
    ```
  }];
  let dependentDialects = ["::mlir::shader::ShaderDialect", "::mlir::scf::SCFDialect",
                           "::mlir::func::FuncDialect"];
  let options = [
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">,
    Option<"mayOverrun", "may-overrun", "bool", "false",
           "An access past the end of a buffer may run, and is not recorded">,
    Option<"nameBindings", "name-bindings", "bool", "false",
           "Give the set and binding even of a variable with a name and a line">
  ];
}

def InsertDescriptorChecks : Shader_Pass<"insert-descriptor-checks"> {
  let summary = "Checks each use of a descriptor against the host's tables";
  let description = [{
    The op that uses a descriptor is skipped unless the descriptor exists, was
    written and still has its resource. An op that takes derivatives runs with
    another element of the array instead, and gives zero.

    ```mlir
                             %state = shader.host_word 3[%c0]
                             shader.assert %usable, "the descriptor of `src` ..."
    %v = shader.load %p  =>  %ok = shader.expect silent %usable, ""
                             %v = scf.if %ok { shader.load %p } else { zero }
    ```
  }];
  let options = [
    Option<"states", "states", "bool", "true", "Check counts, and the state of each descriptor">,
    Option<"ranges", "ranges", "bool", "true", "Check members against the bytes that are bound">,
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">,
    Option<"clamps", "clamp", "bool", "false", "Clamp an index, and report nothing">,
    Option<"robustBuffers", "robust-buffers", "bool", "false",
           "A member past the bytes that are bound only warns">,
    Option<"nameBindings", "name-bindings", "bool", "false",
           "Give the set and binding even of a variable with a name and a line">,
    ListOption<"descriptorCounts", "descriptor-count", "std::string",
               "SET:BINDING=N, the most elements of a runtime descriptor array">,
    ListOption<"bindingSlots", "binding-slot", "std::string",
               "SET:BINDING=N, the slot of a binding in its set's table">
  ];
}

def InsertAddressChecks : Shader_Pass<"insert-address-checks"> {
  let summary = "Checks each access through a device address";
  let description = [{
    One search of the host's table finds the room behind a pointer, and an index
    that fits there needs nothing more. Any other access is judged in full.

    ```mlir
                                     %room = shader.room_at %base
    %p = shader.access %ptr[0, %i]   %fits = shader.expect silent (%i < %room / 4), ""
    %v = shader.load %p          =>  %ok = scf.if %fits { true } else {
                                       shader.judge_access, shader.assert }
                                     %v = scf.if %ok { shader.load %p } else { zero }
    ```
  }];
  let options = [
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">
  ];
}

class InsertKinds<string name> : Shader_Pass<name> {
  let options = [
    ListOption<"kinds", "check", "::mlir::shader::CheckKind",
               "The kinds of check, with commas">,
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">
  ];
}

def InsertChecks : InsertKinds<"insert-checks"> {
  let summary = "Asserts that each op is defined";
  let description = [{
    Inserts the [kinds of check](checks.md) that look at one op at a time. It
    marks the module, so that a second run adds nothing.

    ```mlir
                                   %ok = arith.cmpi ne, %b, %zero
    %q = arith.divui %a, %b   =>   shader.assert %ok, "attempt to divide {:u} by zero"(%a)
                                   %q = arith.divui %a, %b
    ```
  }];
}

def InsertArithmeticChecks : InsertKinds<"insert-arithmetic-checks"> {
  let summary = "Another name for `--shader-insert-checks`";
  let description = "The first release has only this name.";
}

def InsertUndefinedChecks : Shader_Pass<"insert-undefined-checks"> {
  let summary = "Checks that no undefined value is used";
  let description = [{
    Inserts the kinds [`uninit` and `lane`](../uninit.md). It takes structured
    functions whose variables are still in memory, and promotes them. A value that
    may be undefined and may be used gets a tag beside it, which is zero or says
    where the undefinedness began. Each such use tests the tag.

    ```mlir
    %r = scf.if %c -> i32 {          %r:2 = scf.if %c -> (i32, i32) {
      scf.yield %x : i32               scf.yield %x, %zero : i32, i32
    } else {                    =>   } else {
      scf.yield %unwritten : i32       scf.yield %zero, %tag : i32, i32
    }                                }
                                     %ok = arith.cmpi ne, %r#1, %tag
                                     shader.assert %ok, "..."
    shader.store %r, %dst            shader.store %r#0, %dst
    ```
  }];
  let options = [
    Option<"uninit", "uninit", "bool", "true",
           "Follow variables that were never written, and OpUndef">,
    Option<"lane", "lane", "bool", "true",
           "Follow what is read from an invocation that is not active">,
    Option<"goesOn", "continue", "bool", "false", "Go on after a failed check">,
    Option<"workgroupMemoryLimit", "workgroup-memory-limit", "int64_t", "-1",
           "The bytes of workgroup memory that the device has">
  ];
}

def LimitLoops : Shader_Pass<"limit-loops"> {
  let summary = "Aborts past a number of iterations of one loop";
  let description = [{
    The count starts anew each time the loop is entered.
  }];
  let options = [
    Option<"limit", "limit", "uint32_t", "1000000", "The most iterations">
  ];
}

def OptimizeChecks : Shader_Pass<"optimize-checks"> {
  let summary = "Removes checks that cannot fail, and takes the rest out of loops";
  let description = [{
    Stores and reports stay exactly the same. A check goes if ranges, guards,
    earlier checks or loop bounds prove it. A loop whose indices are affine is
    versioned: one test before it picks a copy without checks. A loop without
    stores runs with clamped indices, and again with checks only if one failed;
    a short one with stores is first rehearsed without them. A
    `shader.expect` proves nothing but for the code that its result guards.
  }];
  let options = [
    Option<"remarks", "remarks", "bool", "false",
           "Say which checks remain, and why">,
    Option<"optimize", "optimize", "bool", "true",
           "Whether to change anything; without, it only remarks">
  ];
}

#endif // SHADERDIALECT_CHECKS_PASSES_TD
