#include "Options.h"
#include "ShaderDialect/Pipeline/OptionTable.h"

using namespace mlir;
using namespace mlir::shader;

SdOptions *sdOptionsCreate() { return new SdOptions; }
void sdOptionsDestroy(SdOptions *options) { delete options; }

const char *sdOptionsSet(SdOptions *options, const char *name,
                         const char *value) {
  CompileOptions changed = options->options;
  if (llvm::Error error = setOption(changed, name, value)) {
    options->error = StringRef(name).str() + ": " + toString(std::move(error));
    return options->error.c_str();
  }
  options->options = std::move(changed);
  return nullptr;
}
