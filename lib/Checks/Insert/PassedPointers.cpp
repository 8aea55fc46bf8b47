// A callee knows nothing of the array that its pointer leads into, so the
// caller checks the index. That would be a false report if the callee never
// followed the pointer.

#include "Bounds.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "ShaderDialect/Transforms/Variables.h"

using namespace mlir;
using namespace mlir::shader;

/// The ops that inlining may add beyond the module's own size.
constexpr size_t kAllowance = 20000;

bool bounds::surelyFollows(func::FuncOp callee, unsigned index) {
  for (Operation &op : callee.front()) {
    Semantics semantics = getSemantics(&op);
    for (MemoryAccess access : semantics.accesses)
      if (getRootPointer(op.getOperand(access.operand)) ==
          callee.getArgument(index))
        return true;
    if (op.getNumRegions() != 0 ||
        (semantics.hasOtherEffects && !isa<CheckIndexOp, SubscriptOp>(op)))
      break;
  }
  return false;
}

bool bounds::hasUnprovenIndex(Value pointer) {
  for (Value root = getRootPointer(pointer); pointer != root;
       pointer = pointer.getDefiningOp()->getOperand(0)) {
    auto access = pointer.getDefiningOp<AccessOp>();
    if (!access || access.getInBounds())
      continue;
    Type type = access.getBase().getType().getPointee();
    for (int64_t index : access.getStaticIndices()) {
      if (index < 0 || index >= getPartCount(type).value_or(0))
        return true;
      type = getPartType(type, index);
    }
  }
  // A computed pointer may lead anywhere. A device address has no check here.
  auto root = dyn_cast<PointerType>(pointer.getType());
  return root &&
         root.getStorage() != spv::StorageClass::PhysicalStorageBuffer &&
         !isDeclared(pointer) && !isParameter(pointer);
}

void bounds::inlineCallsWhere(
    Globals &globals,
    function_ref<bool(func::FuncOp, OpOperand &)> needsContext) {
  ModuleOp module = globals.getModule();
  std::optional<size_t> budget;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    SmallVector<func::CallOp> calls;
    auto collect = [&](func::CallOp call) { calls.push_back(call); };
    function.walk(collect);
    bool changed = false;
    while (!calls.empty()) {
      func::CallOp call = calls.pop_back_val();
      auto callee = globals.getSymbols().lookup<func::FuncOp>(
          call.getCalleeAttr().getAttr());
      if (callee.isExternal() ||
          !llvm::all_of(call.getResultTypes(), isStorable) ||
          llvm::none_of(call->getOpOperands(), [&](OpOperand &operand) {
            return needsContext(callee, operand);
          }))
        continue;
      if (!budget)
        budget = findLeftOver(module, Step::Structurize)
                     ? 0
                     : countOps(module) + kAllowance;
      size_t size = countOps(callee);
      if (size > *budget)
        continue;
      *budget -= size;
      Operation *next = call->getNextNode();
      inlineStructuredCall(call, callee);
      next->getPrevNode()->walk(collect);
      changed = true;
    }
    if (changed) {
      simplifyStructure(function);
      promoteVariables(function);
    }
  }
}

void bounds::inlineWherePointersMayGoUnused(Globals &globals, bool goesOn) {
  inlineCallsWhere(globals, [&](func::FuncOp callee, OpOperand &argument) {
    return hasUnprovenIndex(argument.get()) &&
           (goesOn || !surelyFollows(callee, argument.getOperandNumber()));
  });
}
