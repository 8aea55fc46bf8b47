#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

static LogicalResult verifyCombiner(Operation *op, Combiner kind) {
  if (kind == Combiner::Add || kind == Combiner::Mul)
    return success();
  bool needsFloats =
      llvm::is_contained({Combiner::MinNumF, Combiner::MaxNumF,
                          Combiner::MinimumF, Combiner::MaximumF},
                         kind);
  if (needsFloats == getElementTypeOrSelf(op->getResult(0)).isFloat())
    return success();
  return op->emitOpError() << "can apply '" << stringifyCombiner(kind)
                           << "' only to "
                           << (needsFloats ? "floats" : "integers");
}

LogicalResult SubgroupReduceOp::verify() {
  return verifyCombiner(*this, getKind());
}

LogicalResult SubgroupInclusiveScanOp::verify() {
  return verifyCombiner(*this, getKind());
}

LogicalResult SubgroupExclusiveScanOp::verify() {
  return verifyCombiner(*this, getKind());
}
