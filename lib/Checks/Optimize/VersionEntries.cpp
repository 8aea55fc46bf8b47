// Whether a descriptor is usable, and whether its range holds a member, is the
// same for a whole dispatch and nearly always true. A branch at each access
// would still keep a driver from batching loads. So an entry point tests all
// such conditions when it starts, and runs a copy without them if they hold.

#include "Steps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::shader;

/// Outside loops, this many tests cost less than the driver's time for a copy.
constexpr size_t kFewTests = 8;
constexpr unsigned kDeepestCondition = 16;
/// The kind of a cold function, and of the branch whose second arm is cold.
constexpr StringLiteral kColdMark = "tables";

/// Whether `value` is made of constants and words of the host's tables alone.
static bool isOfDispatch(Value value, bool &readsTable, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || depth == kDeepestCondition || op->getNumRegions() != 0 ||
      !value.getType().isSignlessInteger())
    return false;
  Semantics semantics = getSemantics(op);
  readsTable |= isa<HostWordOp>(op);
  return semantics.isPure() && semantics.mobility == Mobility::Speculatable &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isOfDispatch(operand, readsTable, depth + 1);
         });
}

static bool isDispatchTest(Operation *op) {
  bool readsTable = false;
  return isa<AssertOp, ExpectOp>(op) && getFindingKind(op) != "assert" &&
         isOfDispatch(op->getOperand(0), readsTable) && readsTable;
}

static Value computeAgain(Emitter &emit, Value value, IRMapping &mapping) {
  if (!mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      computeAgain(emit, operand, mapping);
    emit.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookup(value);
}

/// A branch around a float may change how a driver rounds what is made of it.
static bool guardsFloats(Operation *test) {
  if (isa<func::CallOp>(test))
    return false;
  return llvm::any_of(test->getUsers(), [](Operation *user) {
    if (isa<arith::AndIOp>(user))
      return guardsFloats(user);
    return isa<scf::IfOp>(user) &&
           llvm::any_of(user->getResultTypes(), [](Type type) {
             return type.walk([](FloatType) { return WalkResult::interrupt(); })
                 .wasInterrupted();
           });
  });
}

static bool isWorthCopying(const shader::CallGraph &graph) {
  // Code that prints or looks for races is large, and slow with or without
  // these tests.
  if (!graph.findUsers(llvm::IsaPred<HostAtomicOp, PrintOp>).empty())
    return false;
  DenseSet<Operation *> testing = graph.findUsers(isDispatchTest);
  size_t guards = 0;
  for (FunctionOpInterface function : graph.getCalleesFirst())
    function.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      if (call ? testing.contains(graph.getCallee(call))
               : isa<ExpectOp>(op) && cast<ExpectOp>(op).getSilent() &&
                     isDispatchTest(op))
        guards += op->getParentOfType<scf::WhileOp>() || guardsFloats(op)
                      ? kFewTests + 1
                      : 1;
    });
  return guards > kFewTests;
}

namespace {
class EntryVersioner {
public:
  explicit EntryVersioner(Globals &globals)
      : globals(globals), graph(globals.getModule()),
        testing(graph.findUsers(isDispatchTest)) {}

  bool run() {
    if (!isWorthCopying(graph))
      return false;
    for (FunctionOpInterface function : graph.getCalleesFirst())
      function.walk([&](Operation *op) {
        if (isDispatchTest(op))
          tests[function].push_back(op);
      });
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      if (!testing.contains(function))
        continue;
      if (auto entry = dyn_cast<EntryOp>(*function))
        version(entry);
      else
        copy(function);
    }
    for (FunctionOpInterface function : graph.getCalleesFirst())
      llvm::for_each(tests.lookup(function), eraseCheck);
    return true;
  }

private:
  /// Makes `op` call the copies. No driver need unroll its loops.
  void makeCold(Operation *op) {
    op->walk([&](Operation *inner) {
      if (auto call = dyn_cast<func::CallOp>(inner))
        if (Operation *callee = copies.lookup(graph.getCallee(call)))
          call.setCallee(SymbolTable::getSymbolName(callee));
      if (auto loop = dyn_cast<scf::WhileOp>(inner))
        forbidUnrolling(loop);
    });
  }

  void copy(FunctionOpInterface function) {
    Operation *exact = function->clone();
    // Backtraces take the name from the location.
    if (getNameOf(exact->getLoc()).empty())
      exact->setLoc(NameLoc::get(
          StringAttr::get(exact->getContext(), getFunctionName(function)),
          exact->getLoc()));
    globals.insert(exact);
    makeCold(exact);
    setFindingKind(exact, kColdMark);
    copies[function] = exact;
  }

  void version(EntryOp entry) {
    Block &body = entry.front();
    auto ops =
        llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    Emitter emit(entry.getLoc(), &body.back());
    IRMapping conditions;
    SetVector<Value> all;
    for (FunctionOpInterface function : graph.findReachable(entry))
      for (Operation *test : tests.lookup(function))
        all.insert(computeAgain(emit, test->getOperand(0), conditions));
    Value holds = emit.boolean(true);
    for (Value condition : all)
      holds = emit.bitAnd(holds, condition);

    auto branch = scf::IfOp::create(emit, holds, /*withElseRegion=*/true);
    emit.setInsertionPoint(branch.elseYield());
    IRMapping mapping;
    for (Operation *op : ops) {
      makeCold(emit.clone(*op, mapping));
      op->moveBefore(branch.thenYield());
    }
    setFindingKind(branch, kColdMark);
    getDialect(entry).getVersionedAttrHelper().setAttr(branch,
                                                       emit.getUnitAttr());
  }

  Globals &globals;
  shader::CallGraph graph;
  DenseSet<Operation *> testing;
  DenseMap<Operation *, SmallVector<Operation *>> tests;
  DenseMap<Operation *, Operation *> copies;
};
} // namespace

bool mlir::shader::isInColdEntry(Operation *op) {
  for (Region *region = op->getParentRegion(); region;
       region = region->getParentRegion())
    if (Operation *owner = region->getParentOp();
        owner && getFindingKind(owner) == kColdMark)
      return region == &owner->getRegions().back();
  return false;
}

bool mlir::shader::versionEntries(Globals &globals) {
  return globals.hasString(kCheckedMark) && EntryVersioner(globals).run();
}
