// The pass that lowers aborts.

#ifndef SHADERDIALECT_ABORTS_PASSES_TD
#define SHADERDIALECT_ABORTS_PASSES_TD

include "ShaderDialect/Transforms/PassBase.td"

def LowerAborts : Shader_Pass<"lower-aborts"> {
  let summary = "Turns aborts, checks and prints into plain control flow";
  let description = [{
    An abort notes its site and values in private variables and returns; each
    caller tests the site after the call and returns too. The entry point then
    hands the failure to the strategy, once. A function that cannot abort is
    left as it is, and nothing is inlined.

    Where a barrier lies ahead, the invocation skips everything up to that
    barrier instead, and raises a flag in workgroup memory, which the whole
    workgroup reads after the barrier and leaves together. Before an op on a
    cooperative matrix a subgroup counts its invocations, and stops if one is
    missing. In an entry point with derivatives or an interlock, a failed
    invocation goes on without effects.
  }];
  let dependentDialects = ["::mlir::shader::ShaderDialect",
                           "::mlir::scf::SCFDialect", "::mlir::func::FuncDialect"];
  let options = [
    Option<"mode", "abort", "::mlir::shader::AbortMode",
           "::mlir::shader::AbortMode::Exit", "What an abort does",
           "::mlir::shader::getAbortModeValues()">,
    Option<"reportBinding", "report-binding", "std::string", "",
           "SET:BINDING of the report buffer">,
    Option<"reportAddress", "report-address", "std::string", "",
           "push:OFFSET or spec:ID of the address of the host's root">,
    Option<"pushedRooms", "pushed-rooms", "bool", "false",
           "The host puts the rooms of pushed pointers ahead of the root">,
    Option<"markFragments", "mark-aborts", "bool", "false",
           "Paint an aborted fragment instead of discarding it">,
    Option<"workgroupMemoryLimit", "workgroup-memory-limit", "int64_t", "-1",
           "The bytes of workgroup memory that the device has; -1 if not known">
  ];
}

def LimitNesting : Shader_Pass<"limit-nesting"> {
  let summary = "Keeps long rows of early exits from nesting in the driver";
  let description = [{
    Some drivers put the code after each early exit into a branch, and have a
    limit on the depth of branches. In an entry point that would then nest more
    than 32 deep, calls included, the code is cut into runs of at most 16 exits.
    An exit sets a variable and leaves only its run; later runs test the
    variable. However many exits there are, they add at most 18 levels, and
    one more each time that a tree of calls doubles. Other entry points keep
    their exits.

    A loop with an exit also loses its request to be unrolled if it may count
    more than 32 iterations. A short counting loop that indexes a local array
    keeps the request, and takes its exit only after idling through its
    remaining iterations.
  }];
}

#endif // SHADERDIALECT_ABORTS_PASSES_TD
