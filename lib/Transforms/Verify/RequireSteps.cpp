#include "ShaderDialect/Transforms/RequireSteps.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::shader;

static bool isStructured(Operation *op) {
  if (op->getNumRegions() == 0)
    return true;
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return isa<EntryOp, func::FuncOp>(op) &&
           function.getFunctionBody().hasOneBlock();
  return isa<scf::IfOp, scf::WhileOp, scf::IndexSwitchOp, BlockOp>(op);
}

static bool isLeftOver(Operation *op, Step step) {
  switch (step) {
  case Step::ExpandOps: {
    StringRef dialect = op->getName().getDialectNamespace();
    return isa<cf::AssertOp>(op) || dialect == "gpu" || dialect == "affine";
  }
  case Step::Structurize:
    return !isStructured(op);
  case Step::LowerInterface:
    return isa<EntryOp>(op) && cast<EntryOp>(op).getNumArguments() != 0;
  case Step::LowerGraphicsOps:
    return isa<SampleOp, GatherOp, FetchOp, WriteOp, DPdxOp, DPdyOp, FwidthOp,
               DiscardOp, SetMeshOutputsOp, EmitMeshTasksOp>(op);
  case Step::LowerMemRefs:
    return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
  }
  llvm_unreachable("every step has its case");
}

Operation *mlir::shader::findLeftOver(ModuleOp module, Step step) {
  Operation *found = nullptr;
  module.getBody()->walk([&](Operation *op) {
    found = isLeftOver(op, step) ? op : nullptr;
    return WalkResult(failure(found != nullptr));
  });
  return found;
}

LogicalResult mlir::shader::requireSteps(ModuleOp module,
                                         ArrayRef<Step> steps) {
  constexpr std::array kPasses{"expand-ops", "structurize", "lower-interface",
                               "lower-graphics-ops", "lower-memrefs"};
  for (Step step : steps) {
    Operation *op = findLeftOver(module, step);
    if (!op)
      continue;
    // Structurizing leaves the ops with regions that it does not know.
    if (step == Step::Structurize && !isa<FunctionOpInterface>(op) &&
        !isa<scf::SCFDialect>(op->getDialect()))
      return op->emitOpError("cannot be compiled to SPIR-V");
    return emitError(op->getLoc())
           << "this pass cannot take '" << op->getName()
           << "' as it stands; run --shader-"
           << kPasses[llvm::to_underlying(step)] << " first";
  }
  return success();
}

LogicalResult mlir::shader::requireStructured(ModuleOp module) {
  return requireSteps(module, Step::Structurize);
}
