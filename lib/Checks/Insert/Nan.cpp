#include "Arithmetic.h"
#include "TestedNans.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;

/// The name of an op, or of the instruction that it stands for.
static StringRef getOpName(Operation *op) {
  auto instr = dyn_cast<InstrOp>(op);
  return instr ? instr.getOpcode() : op->getName().getStringRef();
}

static Value isNumber(Emitter &emit, Value x) {
  return arith::CmpFOp::create(emit, arith::CmpFPredicate::ORD, x, x);
}

static bool checkNan(Emitter &emit, Operation *op, const TestedNans &nans) {
  if (!computesFloat(op) || nans.tested.contains(op->getResult(0)))
    return false;
  SmallVector<Value> expected;
  for (Value operand : op->getOperands())
    if (nans.reached.contains(operand))
      expected.push_back(operand);
  Emitter::Values shown;
  std::string message = "NaN from " + getOpName(op).str() + "(";
  for (Value operand : op->getOperands()) {
    bool canShow = getElementTypeOrSelf(operand.getType()).isIntOrFloat();
    message += message.back() == '(' ? "" : ", ";
    message += canShow ? "{}" : "...";
    if (canShow)
      shown.push_back(operand);
  }
  emit.setInsertionPointAfter(op);
  Value holds = isNumber(emit, op->getResult(0));
  // A NaN that the shader tests for may spread before the test drops it.
  while (!expected.empty()) {
    Value operand = expected.pop_back_val();
    if (auto matrix = dyn_cast<MatrixType>(operand.getType()))
      for (int64_t column : llvm::seq<int64_t>(matrix.getColumns()))
        expected.push_back(ExtractOp::create(emit, operand, column));
    else if (getElementTypeOrSelf(operand.getType()).isFloat())
      for (Value isClean : emit.split(isNumber(emit, operand)))
        holds = emit.select(isClean, holds, emit.like(holds, 1));
  }
  require(emit, holds, message + ")", shown);
  return true;
}

static Check::Instrumenter prepareNan(ModuleOp module) {
  return [nans = TestedNans(module)](Emitter &emit, Operation *op) {
    return checkNan(emit, op, nans);
  };
}

const Check checks::kNan{"nan",
                         "Arithmetic on floats whose result is NaN, unless the "
                         "shader then tests for it",
                         CheckPlace::Results,
                         /*isInAll=*/false,
                         nullptr,
                         nullptr,
                         prepareNan};
