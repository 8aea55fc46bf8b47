#include "Guard.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::shader;
using Values = Emitter::Values;

/// A device address has none: a null one would only fail again, and worse.
static bool hasZero(Type type) {
  return isStorable(type) &&
         !type.walk([](PointerType) { return WalkResult::interrupt(); })
              .wasInterrupted();
}

/// Whether `value` points to something like a ray query, which later ops expect
/// to have been started.
static bool isOpaqueVariable(Value value) {
  auto pointer = dyn_cast<PointerType>(value.getType());
  return pointer && !isShared(pointer) && !isStorable(pointer.getPointee());
}

static bool canSkip(Operation *op) {
  return isa<LoadOp, StoreOp, InstrOp, ArrayLengthOp, vector::ExtractOp,
             vector::InsertOp>(op) &&
         !takesDerivative(op) && llvm::all_of(op->getResultTypes(), hasZero) &&
         llvm::none_of(op->getOperands(), isOpaqueVariable);
}

/// Whether `op` takes part in finding a place, and not a value of the program.
static bool passesTaint(Operation *op) {
  return isa<SubscriptOp, AccessOp, LoadOp, StoreOp, InstrOp, ArrayLengthOp,
             arith::AddIOp, arith::MulIOp, arith::IndexCastUIOp>(op);
}

Guard::Guard(Operation *op, Emitter &emit, Taints &taints)
    : op(op), emit(emit), taints(taints), skips(canSkip(op)) {
  if (taints.empty() || !passesTaint(op))
    return;
  SetVector<Value> conditions;
  for (Value operand : op->getOperands())
    if (Value condition = taints.lookup(operand))
      conditions.insert(condition);
  for (Value condition : conditions)
    require(condition);
}

void Guard::require(Value condition) {
  if (skips)
    skipUnless(condition);
  else
    passed = passed ? emit.bitAnd(passed, condition) : condition;
}

void Guard::skipUnless(Value condition) {
  emit.setInsertionPointAfter(op);
  emit.runOnlyIf(op, condition, [&]() -> Values {
    if (auto insert = dyn_cast<vector::InsertOp>(op))
      return {insert.getDest()};
    if (getOpcode(op) == Opcode::VectorInsertDynamic)
      return {op->getOperand(0)};
    return llvm::map_to_vector(op->getResultTypes(),
                               [&](Type type) { return emit.zero(type); });
  });
  emit.setInsertionPoint(op);
}

Value Guard::add(Value index, function_ref<Value()> write) {
  if (skips) {
    skipUnless(write());
    return index;
  }
  passed = !passed ? write()
                   : emit.ifElse(
                         passed, [&] { return Values{write()}; },
                         [&] { return Values{emit.boolean(false)}; })[0];
  // What a subscript leads to is always skipped, so it can stay as it is.
  return !op || isa<SubscriptOp>(op)
             ? index
             : emit.select(passed, index, emit.like(index, 0));
}

void Guard::taint(Value value) {
  if (passed)
    taints[value] = passed;
}

void Guard::finish() {
  if (!passed || op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  if (!takesDerivative(op)) {
    if (passesTaint(op) &&
        (!isa<LoadOp, InstrOp>(op) || !isStorable(result.getType())))
      taint(result);
    return;
  }
  emit.setInsertionPointAfter(op);
  Value kept = emit.ifElse(
      passed, [&] { return Values{result}; },
      [&] { return Values{emit.zero(result.getType())}; })[0];
  result.replaceUsesWithIf(kept, [&](OpOperand &use) {
    return use.getOwner()->getParentOp() != kept.getDefiningOp();
  });
}
