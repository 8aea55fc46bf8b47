// The one call that a front end needs.

#ifndef SHADERDIALECT_PIPELINE_COMPILEMODULE_H
#define SHADERDIALECT_PIPELINE_COMPILEMODULE_H

#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Reflection/Reflection.h"

namespace mlir::shader {

/// `reflection` is empty if `emit` names a stage before the binary.
struct CompiledModule : CompileResult {
  shaderdialect::reflection::Reflection reflection;
};

/// Verifies `module` and compiles a copy of it. The dialects that this needs
/// are added to the context, and errors go through its diagnostics.
///
/// The caller waits while the work runs on a thread with a large stack, which
/// also calls the diagnostic handlers and any abort strategy. Threads may call
/// this side by side if each has a context of its own.
FailureOr<CompiledModule> compileModule(ModuleOp module,
                                        const CompileOptions &options = {});

} // namespace mlir::shader

#endif // SHADERDIALECT_PIPELINE_COMPILEMODULE_H
