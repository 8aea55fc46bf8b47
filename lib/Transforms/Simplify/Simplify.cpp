// One forward walk over upstream's folders. Upstream's canonicalization would
// delete loads that are not yet checked and loops that never end, and it may
// not see that a region has been left by a jump.

#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/ScopedHashTable.h"

namespace mlir::shader {
#define GEN_PASS_DEF_SIMPLIFY
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

static bool isArithmetic(Operation *op) {
  return isa_and_present<arith::ArithDialect>(op->getDialect());
}

namespace {
struct SameComputation : DenseMapInfo<Operation *> {
  /// A sum, since operands may commute. Upstream's hash sorts them, at several
  /// times the cost.
  static unsigned getHashValue(const Operation *key) {
    auto *op = const_cast<Operation *>(key);
    uint64_t operands = 0;
    for (Value operand : op->getOperands())
      operands += DenseMapInfo<uint64_t>::getHashValue(
          reinterpret_cast<uintptr_t>(operand.getImpl()));
    // Properties are slow to hash. Between ops of arith with the same operands,
    // they seldom differ.
    size_t properties = isArithmetic(op) ? 0 : size_t{op->hashProperties()};
    return llvm::hash_combine(op->getName().getAsOpaquePointer(),
                              op->getResult(0).getType().getImpl(),
                              properties + operands);
  }
  static bool isEqual(const Operation *a, const Operation *b) {
    auto isMarker = [](const Operation *op) {
      return op == getEmptyKey() || op == getTombstoneKey();
    };
    return a == b ||
           (!isMarker(a) && !isMarker(b) &&
            OperationEquivalence::isEquivalentTo(
                const_cast<Operation *>(a), const_cast<Operation *>(b),
                OperationEquivalence::IgnoreLocations));
  }
};

class Folder {
public:
  Folder(FunctionOpInterface function, const SymbolTable &symbols)
      : body(function.front()), symbols(symbols) {}

  void visit(Block &block) {
    Known::ScopeTy scope(known);
    for (Operation *op = &block.front(); op != &block.back();)
      op = op->getNumRegions() == 0 ? visitPlain(op) : visitRegionOp(op);
  }

private:
  using Known =
      llvm::ScopedHashTable<Operation *, Operation *, SameComputation>;

  /// Constants stand once, at the start of the function.
  Value getConstant(Attribute value, Type type, Location loc) {
    Value &constant = constants[{value, type}];
    if (!constant) {
      auto builder = OpBuilder::atBlockBegin(&body);
      constant = createConstant(builder, loc, type, value);
    }
    return constant;
  }

  /// Like each visit, returns the op to visit next.
  static Operation *replace(Operation *op, ValueRange values) {
    Operation *next = op->getNextNode();
    op->replaceAllUsesWith(values);
    op->erase();
    return next;
  }

  Operation *visitPlain(Operation *op) {
    Attribute value;
    if (op->getNumOperands() == 0 && matchPattern(op, m_Constant(&value)))
      return replace(
          op, getConstant(value, op->getResult(0).getType(), op->getLoc()));
    if (auto check = dyn_cast<AssertOp>(op);
        check && matchPattern(check.getCondition(), m_One()))
      return replace(op, {});
    if (auto check = dyn_cast<ExpectOp>(op);
        check && matchPattern(check.getCondition(), m_One()))
      return replace(op, check.getCondition());
    if (op->getNumResults() == 0 && isJump(op))
      eraseOpsAfter(op);
    if (!isRepeatable(op))
      return op->getNextNode();

    SmallVector<Value> values;
    if (succeeded(fold(op, values)))
      return replace(op, values);
    if (Operation *earlier = known.lookup(op))
      return replace(op, earlier->getResults());
    known.insert(op, op);
    return op->getNextNode();
  }

  /// Whether `op` gives the same results whenever it runs.
  bool isRepeatable(Operation *op) const {
    if (auto load = dyn_cast<LoadOp>(op))
      return isa<IntegerType>(getElementTypeOrSelf(load.getType())) &&
             readsImmutableMemory(load, symbols);
    return op->getNumResults() != 0 &&
           (isArithmetic(op) || isMemoryEffectFree(op));
  }

  LogicalResult fold(Operation *op, SmallVectorImpl<Value> &values) {
    SmallVector<OpFoldResult> results;
    if ((!op->getRawDictionaryAttrs().empty() &&
         getDialect(op).getDecorationsAttrHelper().isAttrPresent(op)) ||
        !isa<ShaderDialect, arith::ArithDialect>(op->getDialect()))
      return failure();
    // A folder that has put a constant operand last has not looked at it yet.
    if (failed(op->fold(results)) ||
        (results.empty() && (failed(op->fold(results)) || results.empty())))
      return failure();
    for (auto [result, type] : llvm::zip(results, op->getResultTypes())) {
      auto value = dyn_cast<Value>(result);
      values.push_back(
          value ? value
                : getConstant(cast<Attribute>(result), type, op->getLoc()));
    }
    return success();
  }

  /// The block that a branch on a constant runs; null if it has no constant.
  static Block *findTakenBlock(Operation *op) {
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      return op->getNumOperands() == 0 && runsOnce(loop) ? loop.getBeforeBody()
                                                         : nullptr;
    APInt value;
    if (!isa<scf::IfOp, scf::IndexSwitchOp>(op) ||
        !matchPattern(op->getOperand(0), m_ConstantInt(&value)))
      return nullptr;
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return value.isOne() ? branch.thenBlock() : &ensureElse(branch);
    auto choice = cast<scf::IndexSwitchOp>(op);
    for (auto [index, label] : llvm::enumerate(choice.getCases()))
      if (static_cast<uint32_t>(label) ==
          static_cast<uint32_t>(value.getZExtValue()))
        return &choice.getCaseBlock(index);
    return &choice.getDefaultBlock();
  }

  Operation *visitRegionOp(Operation *op) {
    if (Block *taken = findTakenBlock(op)) {
      Operation *next =
          llvm::hasSingleElement(*taken) ? op->getNextNode() : &taken->front();
      replaceWithBlock(op, *taken);
      return next;
    }
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      forwardInvariants(loop);
      visit(*loop.getBeforeBody());
      visit(*loop.getAfterBody());
      return op->getNextNode();
    }
    for (Region &region : op->getRegions())
      if (!region.empty())
        visit(region.front());
    for (OpResult result : op->getResults())
      if (Value same = findSoleSource(op, result))
        result.replaceAllUsesWith(same);
    return op->getNextNode();
  }

  /// The value from outside `op` that `result` always is, if there is one.
  static Value findSoleSource(Operation *op, OpResult result) {
    Value same;
    for (OpOperand *source :
         getResultFlow(op, result.getResultNumber()).sources) {
      Operation *exit = source->getOwner();
      if (!isa<BreakOp>(exit) && neverFallsThrough(*exit->getBlock()))
        continue;
      if (same && same != source->get())
        return {};
      same = source->get();
    }
    return same && !op->isAncestor(same.getParentBlock()->getParentOp())
               ? same
               : Value();
  }

  /// Replaces the values that go round `loop` unchanged.
  static void forwardInvariants(scf::WhileOp loop) {
    ValueRange passed = loop.getConditionOp().getArgs();
    for (auto [argument, first, next] :
         llvm::zip(loop.getBeforeArguments(), loop.getInits(),
                   loop.getYieldOp().getResults())) {
      auto inner = dyn_cast<BlockArgument>(next);
      if (next == first || (inner && inner.getOwner() == loop.getAfterBody() &&
                            passed[inner.getArgNumber()] == argument))
        argument.replaceAllUsesWith(first);
    }
    for (auto [index, value] : llvm::enumerate(passed))
      if (!loop->isAncestor(value.getParentBlock()->getParentOp()))
        for (Value target : getResultFlow(loop, index).targets)
          target.replaceAllUsesWith(value);
  }

  Block &body;
  const SymbolTable &symbols;
  Known known;
  DenseMap<std::pair<Attribute, Type>, Value> constants;
};

struct Simplify : shader::impl::SimplifyBase<Simplify> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    SymbolTable symbols(module);
    for (auto function : module.getOps<FunctionOpInterface>()) {
      foldFunction(function, symbols);
      eraseDeadValues(function);
    }
    eraseUnreachableFunctions(module);
  }
};
} // namespace

void mlir::shader::foldFunction(FunctionOpInterface function,
                                const SymbolTable &symbols) {
  Folder(function, symbols).visit(function.front());
}
