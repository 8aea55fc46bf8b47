#include "Arithmetic.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::checks;

/// The name of an op, or of the instruction that it stands for.
static StringRef getOpName(Operation *op) {
  auto instr = dyn_cast<InstrOp>(op);
  return instr ? instr.getOpcode() : op->getName().getStringRef();
}

/// Whether `op` computes a float, as opposed to moving one.
static bool computesFloat(Operation *op) {
  if (op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0).getType()).isFloat())
    return false;
  if (isa<InstrOp>(op)) {
    const grammar::Instruction &info = grammar::getInstruction(getOpcode(op));
    return info.category == "Arithmetic" ||
           (info.set == "GLSL.std.450" &&
            !isOneOf(info.code, Opcode::GlslUnpackSnorm2x16,
                     Opcode::GlslUnpackUnorm2x16, Opcode::GlslUnpackHalf2x16,
                     Opcode::GlslUnpackSnorm4x8, Opcode::GlslUnpackUnorm4x8,
                     Opcode::GlslUnpackDouble2x32));
  }
  return op->getName().getDialectNamespace() == "math" ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::RemFOp, vector::FMAOp, vector::ReductionOp>(op);
}

static bool checkNan(Emitter &emit, Operation *op) {
  if (!computesFloat(op))
    return false;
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
  Value result = op->getResult(0);
  require(
      emit,
      arith::CmpFOp::create(emit, arith::CmpFPredicate::ORD, result, result),
      message + ")", shown);
  return true;
}

const Check checks::kNan{"nan", "Arithmetic on floats whose result is NaN",
                         CheckPlace::Results, /*isInAll=*/false, checkNan};
