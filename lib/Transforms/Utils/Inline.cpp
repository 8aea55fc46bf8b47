#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::shader;

/// Gives the outermost frame of `loc` the name of its function, which it can no
/// longer take from the function that holds it.
static Location nameOutermostFrame(Location loc, StringAttr name) {
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return CallSiteLoc::get(call.getCallee(),
                            nameOutermostFrame(call.getCaller(), name));
  return NameLoc::get(name, loc);
}

void mlir::shader::inlineStructuredCall(Operation *call,
                                        FunctionOpInterface callee) {
  OpBuilder builder(call);
  auto block = BlockOp::create(builder, call->getLoc(), call->getResultTypes());
  block.getBody()->clear();
  builder.setInsertionPointToStart(block.getBody());
  IRMapping mapping;
  mapping.map(callee.getArguments(), call->getOperands());
  for (Operation &op : callee.front())
    builder.clone(op, mapping);
  Operation &last = block.getBody()->back();
  YieldOp::create(builder, last.getLoc(), last.getOperands());
  last.erase();

  StringAttr name = builder.getStringAttr(getFunctionName(callee));
  block.getRegion().walk([&](Operation *op) {
    // A variable's location holds its name.
    if (!isa<VariableOp>(op) && !hasEffect<MemoryEffects::Allocate>(op))
      op->setLoc(CallSiteLoc::get(nameOutermostFrame(op->getLoc(), name),
                                  call->getLoc()));
    if (auto leave = dyn_cast<LeaveOp>(op)) {
      builder.setInsertionPoint(leave);
      BreakOp::create(builder, leave.getLoc(), block.getLabel(),
                      leave.getValues());
      leave.erase();
    }
  });
  call->replaceAllUsesWith(block);
  call->erase();
}
