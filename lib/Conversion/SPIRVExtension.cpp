#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/OperandList.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;
using namespace mlir::shader;

template <typename... Ops>
static void addOperations(Dialect &dialect) {
  (RegisteredOperationName::insert<Ops>(dialect), ...);
}

static void extendDialect(MLIRContext *context, spirv::SPIRVDialect *dialect) {
  // Each registry that a context takes in applies its extensions again.
  if (RegisteredOperationName::lookup(TypeID::get<ext::InstrOp>(), context))
    return;
  addOperations<
#define GET_OP_LIST
#include "ShaderDialect/Conversion/SPIRVExtension.cpp.inc"
      >(*dialect);
}

void mlir::shader::registerSPIRVExtension(DialectRegistry &registry) {
  registry.insert<spirv::SPIRVDialect>();
  registry.addExtension(extendDialect);
}

Block *ext::getJumpTarget(Operation *jump) {
  for (Operation *op = jump->getParentOp();
       isa_and_present<spirv::LoopOp, spirv::SelectionOp>(op);
       op = op->getParentOp()) {
    Region &body = op->getRegion(0);
    if (isa<spirv::SelectionOp>(op)) {
      if (isa<BreakSwitchOp>(jump) && !body.front().empty() &&
          isa<spirv::SwitchOp>(body.front().back()))
        return &body.back();
      continue;
    }
    if (isa<BreakSwitchOp>(jump))
      return nullptr;
    return isa<BreakOp>(jump) ? &body.back() : body.back().getPrevNode();
  }
  return nullptr;
}

static LogicalResult verifyJump(Operation *jump) {
  Block *target = ext::getJumpTarget(jump);
  if (!target)
    return jump->emitOpError("has no construct to leave");
  if (!llvm::equal(jump->getOperandTypes(), target->getArgumentTypes()))
    return jump->emitOpError("must give the arguments of its target block");
  return success();
}

LogicalResult ext::BreakOp::verify() { return verifyJump(*this); }
LogicalResult ext::ContinueOp::verify() { return verifyJump(*this); }
LogicalResult ext::BreakSwitchOp::verify() { return verifyJump(*this); }

template <typename Op>
static LogicalResult verifyOperandList(Op op) {
  return verifyInstruction([&] { return op.emitOpError(); }, op.getOpcodeAttr(),
                           op.getLayoutAttr(), op->getNumOperands());
}

LogicalResult ext::InstrOp::verify() { return verifyOperandList(*this); }
LogicalResult ext::TerminateOp::verify() { return verifyOperandList(*this); }
LogicalResult ext::DefineOp::verify() { return verifyOperandList(*this); }

#define GET_OP_CLASSES
#include "ShaderDialect/Conversion/SPIRVExtension.cpp.inc"
