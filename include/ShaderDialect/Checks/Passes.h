// The passes that insert and optimize checks.

#ifndef SHADERDIALECT_CHECKS_PASSES_H
#define SHADERDIALECT_CHECKS_PASSES_H

#include "ShaderDialect/Transforms/CorePasses.h"

/// MLIR reads the elements of a pass's list option with a second parser, which
/// never sees the option's cl::values. So this one knows the spellings itself.
template <>
class llvm::cl::parser<mlir::shader::CheckKind>
    : public basic_parser<mlir::shader::CheckKind> {
public:
  using basic_parser::basic_parser;
  bool parse(Option &option, StringRef name, StringRef text,
             mlir::shader::CheckKind &kind);
  static void print(raw_ostream &stream, mlir::shader::CheckKind kind);
};

namespace mlir::shader {

llvm::cl::ValuesClass getCheckKindValues();

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ShaderDialect/Checks/Passes.h.inc"

} // namespace mlir::shader

#endif // SHADERDIALECT_CHECKS_PASSES_H
