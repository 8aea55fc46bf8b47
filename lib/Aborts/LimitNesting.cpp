// A driver without early exits nests the code after each exit in a branch, and
// lavapipe ignores the conditions of branches past a depth of 80. So where an
// entry point has many exits in a row, this pass replaces most of them by a
// variable:
//
//   if (a) return; ...           run { if (a) { goal = 1; break; } ... }
//   if (q) return; ...    =>     if (goal == 0)
//                                  run { if (q) { goal = 1; break; } ... }
//
// The code is cut into *runs* of a few exits each, which follow one another at
// the same depth. An invocation that has taken an exit is *idle*, and skips
// each run, until it comes to its *goal*: the end of the block or function that
// the exit left. An op that holds too many exits for one run is *opened*: an
// idle invocation enters the op, and skips the runs inside. So the depth does
// not add up from run to run, from an op to the ops inside it, or along a chain
// of calls.

#include "ShaderDialect/Aborts/Passes.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Unrolling.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LIMITNESTING
#include "ShaderDialect/Aborts/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// An entry point that nests no deeper than this is left as it is.
constexpr size_t kHarmlessDepth = 32;
/// The levels that the exits of one run may add.
constexpr size_t kDeepestRun = 16;
constexpr unsigned kMostParameters = 255;

namespace {
/// The deepest nest of branches in an op and in what it calls.
struct Depth {
  /// The depth as written, and the depth once a driver has nested the code
  /// after each exit.
  size_t written = 0, nested = 0;
  /// Whether the op is, or holds, an exit to a place outside it.
  bool exits = false;
  /// Roughly how many calls the op makes, at any depth. The number may be
  /// exponential in the size of the module.
  double calls = 0;

  size_t getAdded() const { return nested - written; }
  bool fitsInRun() const { return getAdded() <= kDeepestRun; }
};

class Depths {
public:
  explicit Depths(const shader::CallGraph &graph) : graph(graph) {
    for (FunctionOpInterface function : graph.getCalleesFirst())
      measure(function, 0);
  }

  Depth of(Operation *op) const { return depths.lookup(op); }

private:
  /// Returns the level of the outermost op that an exit in `op` leaves.
  unsigned measure(Operation *op, unsigned level) {
    unsigned outermost = level;
    Depth depth;
    if (auto jump = dyn_cast<BreakOp>(op))
      outermost = levels.at(jump.getTarget());
    else if (isExit(op))
      outermost = 0;
    else if (auto call = dyn_cast<func::CallOp>(op))
      depth = of(graph.getCallee(call));
    else if (isa<BlockOp>(op))
      levels[op] = level;
    else if (op->getNumRegions() == 0)
      return level;

    depth.calls += isa<func::CallOp>(op);

    // A loop's second region follows its first; the arms of a branch do not.
    size_t exits = 0;
    for (Region &region : op->getRegions()) {
      if (!isa<scf::WhileOp>(op))
        exits = 0;
      for (Operation &inner : region.getOps()) {
        outermost = std::min(outermost, measure(&inner, level + 1));
        Depth part = of(&inner);
        depth.written = std::max(depth.written, part.written);
        depth.nested = std::max(depth.nested, exits + part.nested);
        depth.calls += part.calls;
        exits += part.exits;
      }
    }
    depth.exits = outermost < level;
    if (isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
      ++depth.written;
      ++depth.nested;
    }
    // A switch becomes a row of branches, any of which may then end in an exit.
    if (auto choice = dyn_cast<scf::IndexSwitchOp>(op); choice && depth.exits)
      depth.nested += choice.getNumCases();
    depths[op] = depth;
    return outermost;
  }

  const shader::CallGraph &graph;
  DenseMap<Operation *, Depth> depths;
  DenseMap<Operation *, unsigned> levels;
};

/// The work in other functions that follows from opening a function.
struct Requests {
  DenseSet<Operation *> toOpen;
  /// The calls that an idle invocation makes too, each with the i1 that says
  /// whether the invocation is running, that is, not idle.
  DenseMap<Operation *, Value> running;
  DenseMap<Attribute, SmallVector<func::CallOp>> callsTo;
  /// Replaced exits. They are erased last, since Depths looks ops up by
  /// address.
  SmallVector<Operation *> replaced;
};

class FunctionOpener {
public:
  FunctionOpener(FunctionOpInterface function, const shader::CallGraph &graph,
                 const Depths &depths, Requests &requests)
      : function(function), graph(graph), depths(depths), requests(requests) {}

  void run() {
    Block &body = function.front();
    Operation *first = &body.front();
    Emitter emit(function.getLoc(), first);
    for (func::CallOp call : graph.getCallsIn(function))
      if (Depth depth = depths.of(call);
          !depth.fitsInRun() && depth.calls > depths.of(heaviest).calls)
        heaviest = call;
    Value running = addParameter();
    goal = emit.variable(emit.getI32Type());
    emit.store(running ? emit.select(running, emit.i32(kNone),
                                     emit.i32(getNumber(function)))
                       : emit.i32(kNone),
               goal);
    for (Type type : function.getResultTypes())
      results.push_back(emit.variable(type));

    Operation *last = &body.back();
    emit.setInsertionPoint(last);
    for (auto [value, variable] : llvm::zip(last->getOperands(), results))
      emit.store(value, variable);
    open(llvm::make_range(first->getIterator(), last->getIterator()),
         bool(running));
    for (auto [operand, variable] : llvm::zip(last->getOpOperands(), results))
      operand.set(emit.load(variable));
  }

private:
  /// The goal of an invocation that is not idle.
  static constexpr int64_t kNone = 0;

  /// If an idle invocation may call the function, adds a parameter that says
  /// whether the invocation is running, and returns that parameter.
  Value addParameter() {
    SmallVector<func::CallOp> calls =
        requests.callsTo.lookup(function.getNameAttr());
    if (llvm::none_of(calls, [&](Operation *call) {
          return requests.running.contains(call);
        }))
      return {};
    for (func::CallOp call : calls) {
      Value running = requests.running.lookup(call);
      call.getOperandsMutable().append(running ? running
                                               : Emitter(call).boolean(true));
    }
    unsigned index = function.getNumArguments();
    [[maybe_unused]] LogicalResult inserted = function.insertArgument(
        index, IntegerType::get(function.getContext(), 1), {},
        function.getLoc());
    assert(succeeded(inserted) && "a func.func takes any parameters");
    return function.getArgument(index);
  }

  int64_t getNumber(Operation *target) {
    return numbers.try_emplace(target, numbers.size() + 1).first->second;
  }

  Value isRunning(Emitter &emit) {
    return emit.equal(emit.load(goal), emit.i32(kNone));
  }

  /// An idle invocation enters only the function's heaviest call; otherwise it
  /// would walk the whole call tree. Each other call gets a guard, which adds a
  /// level, but leads to at most half of the function's calls. The call's
  /// operands must also be safe for an idle invocation: no loaded descriptor,
  /// and no computed address.
  bool canEnterIdle(func::CallOp call) const {
    return call == heaviest && call.getNumOperands() < kMostParameters &&
           !graph.getCallbacks().contains(graph.getCallee(call)) &&
           llvm::all_of(
               call.getOperands(),
               [](Value value) {
                 return isStorable(value.getType()) ||
                        isa<BlockArgument>(value) ||
                        isa<VariableOp, AddressOfOp>(value.getDefiningOp());
               });
  }

  /// Each `open` takes whether the invocation may be idle at the start, and
  /// returns whether it may be at the end.
  bool open(llvm::iterator_range<Block::iterator> ops, bool mayBeIdle) {
    SmallVector<Operation *> run;
    size_t exits = 0;
    auto close = [&] {
      if (!run.empty() && (mayBeIdle || exits != 0))
        enclose(run, mayBeIdle);
      mayBeIdle |= exits != 0;
      run.clear();
      exits = 0;
    };
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(ops))) {
      Depth depth = depths.of(op);
      auto call = dyn_cast<func::CallOp>(op);
      if (exits + depth.getAdded() > kDeepestRun ||
          (exits == kDeepestRun && depth.exits))
        close();
      if (call && !depth.fitsInRun())
        requests.toOpen.insert(graph.getCallee(call));
      if (depth.fitsInRun() || (call && !canEnterIdle(call))) {
        run.push_back(op);
        exits += depth.exits;
        continue;
      }
      open(op, mayBeIdle);
      mayBeIdle |= depth.exits;
    }
    close();
    return mayBeIdle;
  }

  bool open(Region &region, bool mayBeIdle) {
    return region.empty()
               ? mayBeIdle
               : open(region.front().without_terminator(), mayBeIdle);
  }

  /// Makes the condition of `chooser` zero for an idle invocation, which has
  /// skipped the ops that compute the condition.
  void steerIdle(Operation *chooser) {
    Emitter emit(chooser);
    Value choice = chooser->getOperand(0);
    Type type = choice.getType();
    // An index cannot pass through a variable, but what it is cast from can.
    if (auto cast = choice.getDefiningOp<arith::IndexCastUIOp>())
      choice = cast.getIn();
    chooser->setOperand(0, emit.resize(emit.select(isRunning(emit), choice,
                                                   emit.like(choice, 0)),
                                       type));
  }

  void open(Operation *op, bool mayBeIdle) {
    Emitter emit(op);
    if (isa<func::CallOp>(op)) {
      if (mayBeIdle)
        requests.running[op] = isRunning(emit);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      mayBeIdle |= open(loop.getAfter(), false);
      if (open(loop.getBefore(), mayBeIdle))
        steerIdle(loop.getConditionOp());
    } else if (auto block = dyn_cast<BlockOp>(op)) {
      open(block.getRegion(), mayBeIdle);
      if (!numbers.contains(op))
        return;
      emit.setInsertionPointAfter(op);
      Value current = emit.load(goal);
      emit.store(emit.select(emit.equal(current, emit.i32(getNumber(op))),
                             emit.i32(kNone), current),
                 goal);
    } else {
      if (mayBeIdle)
        steerIdle(op);
      for (Region &region : op->getRegions())
        open(region, mayBeIdle && !(isa<scf::IfOp>(op) &&
                                    region.getRegionNumber() == 0));
    }
  }

  /// Makes a run of `ops`. Each exit among them now stores its goal, and breaks
  /// to the end of the run.
  void enclose(ArrayRef<Operation *> ops, bool mayBeIdle) {
    Emitter emit(ops.front());
    BlockOp block;
    if (mayBeIdle)
      emit.ifThen(isRunning(emit), [&] { block = BlockOp::create(emit); });
    else
      block = BlockOp::create(emit);
    for (Operation *op : ops)
      op->moveBefore(&block.getBody()->back());
    SmallVector<Operation *> exits;
    block.walk([&](Operation *op) {
      auto jump = dyn_cast<BreakOp>(op);
      if (jump ? !block->isAncestor(jump.getTarget()) : isExit(op))
        exits.push_back(op);
    });
    for (Operation *exit : exits) {
      Emitter inner(exit);
      Operation *target = function;
      if (auto jump = dyn_cast<BreakOp>(exit)) {
        assert(jump.getValues().empty() && "block results are in variables");
        target = jump.getTarget();
      } else {
        for (auto [value, variable] : llvm::zip(exit->getOperands(), results))
          if (!value.getDefiningOp<ub::PoisonOp>())
            inner.store(value, variable);
      }
      inner.store(inner.i32(getNumber(target)), goal);
      BreakOp::create(inner, block.getLabel(), ValueRange());
    }
    llvm::append_range(requests.replaced, exits);
  }

  FunctionOpInterface function;
  const shader::CallGraph &graph;
  const Depths &depths;
  Requests &requests;
  func::CallOp heaviest;
  /// The variables that hold the number of the invocation's goal, and the
  /// function's results.
  Value goal;
  SmallVector<Value> results;
  DenseMap<Operation *, int64_t> numbers;
};
} // namespace

/// Passes the results of the blocks that may be opened through variables.
/// Returns the functions that this has changed.
static DenseSet<Operation *> demoteBlockResults(const shader::CallGraph &graph,
                                                const Depths &depths) {
  SmallVector<BlockOp> blocks;
  DenseSet<Operation *> changed;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    function.walk([&](BlockOp block) {
      if (block.getNumResults() == 0 || depths.of(block).fitsInRun())
        return;
      blocks.push_back(block);
      changed.insert(function);
    });
  }
  for (BlockOp block : blocks)
    demoteValues(block, [](Type) { return true; });
  return changed;
}

namespace {
struct LimitNesting : shader::impl::LimitNestingBase<LimitNesting> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    shader::CallGraph graph(module);
    bool hasChecks = Globals(module).hasString(kCheckedMark);
    for (FunctionOpInterface function : graph.getCalleesFirst())
      limitUnrolling(function, hasChecks);
    Depths before(graph);
    Requests requests;
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      Depth depth = before.of(function);
      if (isa<EntryOp>(function) && depth.nested > kHarmlessDepth &&
          !depth.fitsInRun())
        requests.toOpen.insert(function);
    }
    if (requests.toOpen.empty())
      return;

    DenseSet<Operation *> changed = demoteBlockResults(graph, before);
    Depths depths(graph);
    SymbolTable symbols(module);
    module.walk([&](func::CallOp call) {
      requests.callsTo[call.getCalleeAttr().getAttr()].push_back(call);
    });
    for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst()))
      if (requests.toOpen.contains(function))
        FunctionOpener(function, graph, depths, requests).run();

    for (Operation *exit : requests.replaced)
      exit->erase();
    changed.insert_range(requests.toOpen);
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      if (!changed.contains(function))
        continue;
      repairDominance(function);
      simplifyStructure(function);
      promoteVariables(function);
      foldFunction(function, symbols);
    }
  }
};
} // namespace
