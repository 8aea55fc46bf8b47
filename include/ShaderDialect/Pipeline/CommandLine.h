// The flags that shader-compile and shader-run share.

#ifndef SHADERDIALECT_PIPELINE_COMMANDLINE_H
#define SHADERDIALECT_PIPELINE_COMMANDLINE_H

#include "ShaderDialect/Pipeline/Compiler.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace mlir::shader {

/// Construct it before llvm::cl::ParseCommandLineOptions.
class CompileFlags {
public:
  CompileFlags(llvm::cl::OptionCategory &category, AbortMode defaultAbort);
  ~CompileFlags();

  /// The parsed flags, or what is wrong with them.
  llvm::Expected<CompileOptions>
  getOptions(ArrayRef<CheckKind> defaultChecks = {}) const;

  /// The files that `--reflect` and `--sites` name; empty if they name none.
  StringRef getReflectPath() const;
  StringRef getSitesPath() const;

  /// Writes those files for a finished binary.
  llvm::Error writeSideFiles(ArrayRef<uint32_t> words) const;

private:
  struct Flags;
  std::unique_ptr<Flags> flags;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_PIPELINE_COMMANDLINE_H
