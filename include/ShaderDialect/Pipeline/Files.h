// Compiles files, for the tools: this layer owns the contexts and the threads,
// and turns diagnostics into text.

#ifndef SHADERDIALECT_PIPELINE_FILES_H
#define SHADERDIALECT_PIPELINE_FILES_H

#include "ShaderDialect/Pipeline/Compiler.h"

namespace mlir::shader {

struct CompiledFile {
  FailureOr<CompileResult> result = failure();
  /// Errors, warnings and remarks, each with its source line.
  std::string diagnostics;
};

/// Compiles `paths` on up to `threads` threads, with one report binding for
/// them all. The results do not depend on the number of threads. `finish` gets
/// each with the index of its path, on any of the threads. A caller that is
/// about to exit can spare the time that it takes to free the contexts.
void compileFiles(ArrayRef<std::string> paths, CompileOptions options,
                  unsigned threads,
                  function_ref<void(size_t, CompiledFile &)> finish,
                  bool freesContexts = true);

} // namespace mlir::shader

#endif // SHADERDIALECT_PIPELINE_FILES_H
