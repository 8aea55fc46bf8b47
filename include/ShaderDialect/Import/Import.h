// Reads a SPIR-V binary into the IR that hand-written programs use.

#ifndef SHADERDIALECT_IMPORT_IMPORT_H
#define SHADERDIALECT_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::shader {

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
bool isSpirv(StringRef bytes);

/// Returns a verified module, or null after an error through the context's
/// diagnostics. `name` is the file of whatever has no source line.
///
/// Without `validate`, spirv-val does not see the input. What cannot be read is
/// still refused, but a module that breaks another rule is carried along.
OwningOpRef<ModuleOp> importBinary(StringRef bytes, StringRef name,
                                   MLIRContext &context, bool validate = true);

} // namespace mlir::shader

#endif // SHADERDIALECT_IMPORT_IMPORT_H
