#include "Copies.h"

using namespace mlir;
using namespace mlir::shader;

static bool canSplit(InstrOp copy) {
  if (getOpcode(copy) != Opcode::CopyMemory || copy->getNumOperands() != 2)
    return false;
  auto to = dyn_cast<PointerType>(copy->getOperand(0).getType());
  auto from = dyn_cast<PointerType>(copy->getOperand(1).getType());
  return to && from && getCoherence(copy.getLayoutAttr()) == Coherence::Plain;
}

void checks::splitCopies(Operation *root, function_ref<bool(InstrOp)> matters) {
  root->walk([&](InstrOp copy) {
    if (!canSplit(copy) || (matters && !matters(copy)))
      return;
    Emitter emit(copy);
    // The target's mask comes first. Without a second, it is the source's too.
    ArrayRef<Attribute> masks;
    if (ArrayAttr list = copy.getLayoutAttr())
      masks = list.getValue().drop_while(llvm::IsaPred<UnitAttr>);
    ArrayAttr ofTarget, ofSource;
    if (!masks.empty()) {
      ArrayRef<Attribute> second =
          masks.drop_front().drop_until(llvm::IsaPred<StringAttr>);
      ofTarget = emit.getArrayAttr(masks.drop_back(second.size()));
      ofSource = second.empty() ? ofTarget : emit.getArrayAttr(second);
    }
    Value value = LoadOp::create(emit, copy->getOperand(1), ofSource);
    StoreOp::create(emit, value, copy->getOperand(0), ofTarget);
    copy.erase();
  });
}
