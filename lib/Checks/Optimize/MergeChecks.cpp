// A load has no effect, so a check may move above it. With the checks of a run
// of loads at its head and behind one branch, the loads can be issued together.

#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "Steps.h"

using namespace mlir;
using namespace mlir::shader;

/// Bounds on the checks of a group, and on the ops that move with each.
constexpr size_t kLargestGroup = 16;
constexpr size_t kLargestSlice = 32;

namespace {
class Group {
public:
  explicit Group(const SymbolTable &symbols) : symbols(symbols) {}

  void add(Operation *check) {
    SetVector<Operation *> slice;
    if (checks.size() == kLargestGroup ||
        (!checks.empty() && !findSlice(check, slice)))
      close();
    if (!checks.empty()) {
      for (Operation *op : slice) {
        op->moveBefore(checks.front());
        passed.erase(op);
      }
      check->moveAfter(checks.back());
    }
    checks.push_back(check);
  }

  void pass(Operation *op) {
    if (!checks.empty())
      passed.insert(op);
  }

  void close() {
    if (checks.size() > 1) {
      Emitter emit(checks.front());
      Value all;
      for (Operation *check : checks) {
        Value holds = isa<AssertOp>(check) ? check->getOperand(0)
                                           : emit.below(check->getOperand(0),
                                                        check->getOperand(1));
        all = all ? emit.bitAnd(all, holds) : holds;
      }
      emit.ifThen(emit.bitNot(all), [&] {
        for (Operation *check : checks)
          check->moveBefore(&emit.getBlock()->back());
      });
    }
    checks.clear();
    passed.clear();
  }

private:
  /// An assert may be what keeps the program from an unbound descriptor.
  bool canPassChecks(Operation *op) const {
    return llvm::any_of(checks, llvm::IsaPred<AssertOp>)
               ? isHarmlessAnywhere(op, symbols)
               : isHarmlessIfBound(op, symbols);
  }

  /// Finds the ops that must move with `op`, in an order that they can run in.
  bool findSlice(Operation *op, SetVector<Operation *> &slice,
                 size_t depth = 0) const {
    for (Value operand : op->getOperands()) {
      Operation *definition = operand.getDefiningOp();
      if (!passed.contains(definition) || slice.contains(definition))
        continue;
      if (depth + slice.size() >= kLargestSlice || !canPassChecks(definition) ||
          !findSlice(definition, slice, depth + 1))
        return false;
      slice.insert(definition);
    }
    return true;
  }

  const SymbolTable &symbols;
  SmallVector<Operation *> checks;
  /// The ops since the first check.
  DenseSet<Operation *> passed;
};
} // namespace

void mlir::shader::mergeChecks(Block &block, const SymbolTable &symbols,
                               const DenseSet<Operation *> &coldLoops) {
  Group group(symbols);
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isStoppingCheck(&op)) {
      group.add(&op);
    } else if (op.getNumRegions() == 0 && !isa<VariableOp>(op) &&
               getSemantics(&op).onlyReads()) {
      group.pass(&op);
    } else {
      group.close();
      for (Region &region : op.getRegions())
        if (!region.empty() && !coldLoops.contains(&op))
          mergeChecks(region.front(), symbols, coldLoops);
    }
  }
  group.close();
}
