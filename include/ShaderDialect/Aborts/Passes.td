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
    Option<"markFragments", "mark-aborts", "bool", "false",
           "Paint an aborted fragment instead of discarding it">,
    Option<"workgroupMemoryLimit", "workgroup-memory-limit", "int64_t", "-1",
           "The bytes of workgroup memory that the device has; -1 if not known">
  ];
}

#endif // SHADERDIALECT_ABORTS_PASSES_TD
