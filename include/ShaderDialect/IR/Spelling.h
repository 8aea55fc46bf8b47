// Finds common slips in written MLIR, and says how to spell what was meant.

#ifndef SHADERDIALECT_IR_SPELLING_H
#define SHADERDIALECT_IR_SPELLING_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::shader {

/// "; write NAME", with the enumerant of SPIR-V's `kind` that `word` may stand
/// for. A builtin may have its name from GLSL, HLSL, WGSL, Metal or the `gpu`
/// dialect. Empty if none comes near.
std::string suggestEnumerant(StringRef kind, StringRef word);

/// " outside a gpu.module; ...", with what to write there in place of `op`.
/// Empty if nothing stands for it.
std::string suggestForGPUOp(Operation *op);

/// Refuses a block of `function` that has no terminator, and a return of
/// another kind of function. The ops inside need not be verified yet.
LogicalResult verifyReturns(Operation *function);

/// While it lives, the parser's error for an op without a dialect, such as
/// `return`, names the op to write in an entry point.
class BareOpAdvice : ScopedDiagnosticHandler {
public:
  explicit BareOpAdvice(MLIRContext *context);
};

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_SPELLING_H
