// The compiler's options, each declared once. The tools' flags, the options of
// --shader-to-spirv, the C API, Python and the table in the docs all follow
// from it.

#ifndef SHADERDIALECT_PIPELINE_OPTIONTABLE_H
#define SHADERDIALECT_PIPELINE_OPTIONTABLE_H

#include "ShaderDialect/Pipeline/Compiler.h"
#include "llvm/Support/Error.h"

namespace mlir::shader {

struct OptionInfo {
  enum class Form : uint8_t {
    /// "true" or "false"; on a command line, the name alone means "true".
    Switch,
    /// One value.
    Single,
    /// It may repeat, and takes several values with commas.
    List,
    /// It may repeat, and a comma is a part of its value.
    Repeated,
  };

  StringLiteral name;
  Form form;
  /// What a value looks like, as in "SET:BINDING".
  StringLiteral value;
  /// For `--help` and the docs.
  StringLiteral help;
  /// Takes one value.
  llvm::Error (*set)(CompileOptions &options, StringRef value);
  /// Whether it concerns the passes, and so is also one of --shader-to-spirv.
  bool isOfPasses = true;
};

ArrayRef<OptionInfo> getOptionTable();

/// Does what `--name=value` does. After an error, a list may be partly added.
llvm::Error setOption(CompileOptions &options, StringRef name, StringRef value);

} // namespace mlir::shader

#endif // SHADERDIALECT_PIPELINE_OPTIONTABLE_H
