// A branch on a value that is not known is handled in one of two ways. If it
// lies in a construct or call that is *closed*, with no barrier in it and no
// jump out of it, that is skipped, and what it writes is forgotten. Otherwise
// the invocation *guesses*. Two invocations are compared only for as long as
// they have made the same guesses.

#include "ShaderDialect/Analysis/Partings.h"
#include "Evaluator.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "TrialMemory.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

/// Budgets in ops: for one invocation, and for a trial, which starts no further
/// invocation once its budget is spent.
constexpr int64_t kRunFuel = 2000, kTrialFuel = 4000;
/// A closed loop is skipped if it is longer.
constexpr uint64_t kClosedIterations = 8;
constexpr size_t kDeepestNesting = 200;

namespace {
/// What all runs know of the module.
class Program {
public:
  Program(const shader::CallGraph &graph, const SymbolTable &symbols,
          function_ref<bool(Operation *)> isJudged)
      : graph(graph), symbols(symbols), isJudged(isJudged), evaluator(symbols),
        waiting(graph.findUsers(isJudged)),
        writingPrivate(graph.findUsers([](Operation *op) {
          return llvm::any_of(getWritten(op), [](Value pointer) {
            return cast<PointerType>(pointer.getType()).getStorage() ==
                   spv::StorageClass::Private;
          });
        })) {}

  /// The pointers through which `op` itself, or its callee, may write.
  static SmallVector<Value, 2> getWritten(Operation *op) {
    SmallVector<Value, 2> pointers;
    if (isa<func::CallOp>(op))
      llvm::append_range(pointers, op->getOperands());
    else if (isa<StoreOp, InstrOp>(op))
      for (MemoryAccess access : getSemantics(op).accesses)
        if (access.writes)
          pointers.push_back(op->getOperand(access.operand));
    llvm::erase_if(pointers, [](Value value) {
      return !isa<PointerType>(value.getType());
    });
    return pointers;
  }

  struct Construct {
    bool isClosed = true, writesPrivate = false;
    /// The roots of the pointers through which it may write.
    SetVector<Value> written;
  };

  const Construct &describe(Operation *op) {
    auto [found, isNew] = constructs.try_emplace(op);
    Construct &construct = found->second;
    if (!isNew)
      return construct;
    op->walk([&](Operation *inner) {
      auto jump = dyn_cast<BreakOp>(inner);
      auto call = dyn_cast<func::CallOp>(inner);
      Operation *callee = call ? graph.getCallee(call) : nullptr;
      if (isJudged(inner) || endsFunction(inner) || waiting.contains(callee) ||
          (jump && !op->isAncestor(jump.getTarget())))
        construct.isClosed = false;
      construct.writesPrivate |= writingPrivate.contains(callee);
      for (Value pointer : getWritten(inner))
        construct.written.insert(getRootPointer(pointer));
    });
    return construct;
  }

  const shader::CallGraph &graph;
  const SymbolTable &symbols;
  function_ref<bool(Operation *)> isJudged;
  Evaluator evaluator;
  DenseSet<Operation *> waiting;

private:
  DenseSet<Operation *> writingPrivate;
  DenseMap<Operation *, Construct> constructs;
};

/// A barrier or a guess.
struct Event {
  /// Equal for the same op in the same calls and iterations.
  size_t instance;
  /// The calls that led to the barrier, then the barrier. Empty for a guess.
  SmallVector<Operation *, 2> stack;
};

/// One invocation, from its start.
class Run {
public:
  Run(Program &program, const Trial &trial, EntryOp entry, uint32_t invocation)
      : program(program), trial(trial), invocation(invocation),
        memory(trial, invocation) {
    isComplete = visit(entry.front()) != Exit::Stop;
  }

  SmallVector<Event> events;
  /// By instance, each branch that is not closed, and the region that it chose.
  llvm::MapVector<size_t, std::pair<Operation *, unsigned>> choices;
  /// False if it aborted or ran out of fuel.
  bool isComplete = false;
  int64_t fuel = kRunFuel;

private:
  /// How control leaves an op. `GiveUp` skips the innermost that is closed.
  enum class Exit : uint8_t { Next, Break, Return, End, GiveUp, Stop };
  using Values = SmallVector<Attribute, 4>;

  Values get(ValueRange range) const {
    return llvm::map_to_vector<4>(
        range, [&](Value value) { return values.lookup(value); });
  }

  void set(ValueRange range, ArrayRef<Attribute> given = {}) {
    for (auto [index, value] : llvm::enumerate(range))
      values[value] = given.empty() ? Attribute() : given[index];
  }

  std::optional<uint64_t> getNumber(Value value) const {
    auto number = dyn_cast_if_present<IntegerAttr>(values.lookup(value));
    return number ? number.getValue().tryZExtValue() : std::nullopt;
  }

  size_t identify(Operation *op) const { return llvm::hash_combine(path, op); }

  /// Leaves the operands of the terminator, or of the jump, in `passed`.
  Exit visit(Block &block) {
    for (Operation &op : block) {
      if (--fuel < 0)
        return Exit::Stop;
      if (&op == &block.back())
        break;
      Exit exit = op.getNumRegions() != 0 || isa<func::CallOp>(op)
                      ? visitConstruct(&op)
                      : visitPlain(&op);
      if (exit != Exit::Next)
        return exit;
    }
    passed = get(block.back().getOperands());
    return Exit::Next;
  }

  Exit visitConstruct(Operation *op) {
    if (depth == kDeepestNesting)
      return Exit::Stop;
    bool isClosed = program.describe(op).isClosed;
    size_t outer = path;
    ++depth;
    closedDepth += isClosed;
    Exit exit = TypeSwitch<Operation *, Exit>(op)
                    .Case<scf::WhileOp, BlockOp, func::CallOp>(
                        [&](auto known) { return visitOp(known); })
                    .Case<scf::IfOp, scf::IndexSwitchOp>(
                        [&](auto) { return visitBranch(op); })
                    .Default(Exit::Stop);
    closedDepth -= isClosed;
    --depth;
    path = outer;
    if (exit == Exit::Next)
      set(op->getResults(), ArrayRef(passed).take_back(op->getNumResults()));
    if (exit != Exit::GiveUp || !isClosed)
      return exit;
    set(op->getResults());
    const Program::Construct &construct = program.describe(op);
    for (Value root : construct.written)
      memory.forget(root.getDefiningOp<AddressOfOp>() ? getAddress(root)
                                                      : values.lookup(root));
    if (construct.writesPrivate)
      memory.forgetPrivate();
    return Exit::Next;
  }

  /// The region to which `op` goes; for a loop, 0 is its body.
  std::optional<unsigned> choose(Operation *op, Value choice) {
    std::optional<uint64_t> number = getNumber(choice);
    unsigned region = 0;
    if (!number) {
      if (closedDepth != 0)
        return std::nullopt;
      // The first trials take one way throughout.
      region = (trial.seed < 2 ? trial.seed : trial.seed + guesses++) % 2 %
               op->getNumRegions();
      events.push_back({identify(op), {}});
    } else if (auto many = dyn_cast<scf::IndexSwitchOp>(op)) {
      for (auto [index, label] : llvm::enumerate(many.getCases()))
        if (static_cast<uint32_t>(label) == static_cast<uint32_t>(*number))
          region = index + 1;
    } else {
      region = *number == 0;
    }
    if (closedDepth == 0)
      choices[identify(op)] = {op, region};
    return region;
  }

  Exit visitBranch(Operation *op) {
    std::optional<unsigned> chosen = choose(op, op->getOperand(0));
    if (!chosen)
      return Exit::GiveUp;
    Region &region = op->getRegion(*chosen);
    return region.empty() ? Exit::Next : visit(region.front());
  }

  Exit visitOp(scf::WhileOp loop) {
    size_t instance = identify(loop);
    passed = get(loop.getInits());
    for (uint64_t iteration = 0;; ++iteration) {
      if (closedDepth != 0 && iteration > kClosedIterations)
        return Exit::GiveUp;
      path = llvm::hash_combine(instance, iteration);
      set(loop.getBeforeArguments(), passed);
      if (Exit exit = visit(*loop.getBeforeBody()); exit != Exit::Next)
        return exit;
      std::optional<unsigned> chosen =
          choose(loop, loop.getConditionOp().getCondition());
      if (chosen != 0U)
        return chosen ? Exit::Next : Exit::GiveUp;
      set(loop.getAfterArguments(), ArrayRef(passed).drop_front());
      if (Exit exit = visit(*loop.getAfterBody()); exit != Exit::Next)
        return exit;
    }
  }

  Exit visitOp(BlockOp block) {
    Exit exit = visit(*block.getBody());
    return exit == Exit::Break && label == block.getLabel() ? Exit::Next : exit;
  }

  Exit visitOp(func::CallOp call) {
    func::FuncOp callee = program.graph.getCallee(call);
    if (!callee || callee.isExternal())
      return Exit::Stop;
    path = identify(call);
    set(callee.getArguments(), get(call.getOperands()));
    calls.push_back(call);
    Exit exit = visit(callee.front());
    calls.pop_back();
    return exit == Exit::Return ? Exit::Next : exit;
  }

  Exit visitPlain(Operation *op) {
    if (auto jump = dyn_cast<BreakOp>(op)) {
      label = jump.getLabel();
      passed = get(jump.getValues());
      return Exit::Break;
    }
    if (isa<LeaveOp>(op)) {
      passed = get(op->getOperands());
      return Exit::Return;
    }
    if (isJump(op))
      return endsFunction(op) ? Exit::End : Exit::Stop;
    if (auto check = dyn_cast<AssertOp>(op))
      return getNumber(check.getCondition()) == 0U ? Exit::Stop : Exit::Next;
    if (program.isJudged(op)) {
      events.push_back({identify(op), calls});
      events.back().stack.push_back(op);
    }
    if (auto store = dyn_cast<StoreOp>(op))
      memory.store(values.lookup(store.getPointer()),
                   values.lookup(store.getValue()));
    else
      for (Value pointer : Program::getWritten(op))
        memory.forget(values.lookup(pointer));
    if (op->getNumResults() == 1)
      set(op->getResults(), compute(op));
    return Exit::Next;
  }

  Attribute getAddress(Value address) {
    return memory.getAddress(getRootGlobal(address, program.symbols));
  }

  Attribute compute(Operation *op) {
    Type type = op->getResult(0).getType();
    Attribute first =
        op->getNumOperands() ? values.lookup(op->getOperand(0)) : Attribute();
    if (isa<AddressOfOp>(op))
      return getAddress(op->getResult(0));
    if (isa<VariableOp>(op))
      return memory.getAddress(op);
    if (auto access = dyn_cast<AccessOp>(op)) {
      SmallVector<int64_t> indices(access.getStaticIndices());
      auto dynamic = access.getDynamicIndices().begin();
      for (int64_t &index : indices)
        if (ShapedType::isDynamic(index))
          index = static_cast<int64_t>(
              getNumber(*dynamic++).value_or(TrialMemory::kUnknownIndex));
      return TrialMemory::getPart(first, indices);
    }
    if (auto load = dyn_cast<LoadOp>(op))
      return isShared(load.getPointer().getType()) &&
                     !isPlain(load, program.symbols)
                 ? Attribute()
                 : memory.load(first, type);
    if (auto extract = dyn_cast<ExtractOp>(op);
        extract && isa_and_present<DenseI64ArrayAttr>(first))
      return memory.load(TrialMemory::getPart(first, extract.getPosition()),
                         type);
    if (isa<ExpectOp>(op))
      return BoolAttr::get(op->getContext(), true);
    Opcode opcode = getOpcode(op);
    if (isa<ArrayLengthOp>(op) ||
        isOneOf(opcode, Opcode::ImageQuerySize, Opcode::ImageQuerySizeLod))
      return memory.makeUp(type);
    if (opcode == Opcode::GroupNonUniformElect)
      return BoolAttr::get(op->getContext(),
                           invocation % Trial::kSubgroupSize == 0);
    return program.evaluator.evaluate(
        op, [&](Value value) { return values.lookup(value); });
  }

  Program &program;
  const Trial &trial;
  uint32_t invocation;
  TrialMemory memory;
  /// Without recursion, one table serves all calls.
  DenseMap<Value, Attribute> values;
  Values passed;
  /// Of the block that a break is leaving.
  Value label;
  SmallVector<Operation *, 2> calls;
  /// A hash of the calls and iterations around the current op.
  size_t path = 0;
  size_t depth = 0, closedDepth = 0, guesses = 0;
};
} // namespace

static bool isGuess(const Event &event) { return event.stack.empty(); }

/// The barriers that `one` came to and `other` is sure to miss.
static SmallVector<const Event *> findMissed(const Run &one, const Run &other) {
  auto isSame = [](const Event &a, const Event &b) {
    return a.instance == b.instance;
  };
  SmallVector<const Event *> missed;
  if (other.isComplete &&
      llvm::equal(llvm::make_filter_range(one.events, isGuess),
                  llvm::make_filter_range(other.events, isGuess), isSame)) {
    DenseSet<size_t> seen;
    for (const Event &event : other.events)
      seen.insert(event.instance);
    for (const Event &event : one.events)
      if (!seen.contains(event.instance))
        missed.push_back(&event);
    return missed;
  }
  auto [own, theirs] =
      std::mismatch(one.events.begin(), one.events.end(), other.events.begin(),
                    other.events.end(), isSame);
  if (own == one.events.end() || isGuess(*own))
    return missed;
  const Event *first = own;
  // The other may have a barrier of its own first, and still come to this one.
  bool comesLater =
      std::any_of(theirs, other.events.end(),
                  [&](const Event &later) { return isSame(later, *first); });
  if (theirs == other.events.end() ? other.isComplete
                                   : !isGuess(*theirs) && !comesLater)
    missed.push_back(first);
  return missed;
}

/// Blames the innermost frame in which a branch that the two took differently
/// decides whether the barrier or call runs.
static void compare(const Run &one, const Run &other,
                    const Uniformity &uniformity,
                    DenseMap<Operation *, Operation *> &partings) {
  SmallVector<const Event *> missed = findMissed(one, other);
  if (missed.empty())
    return;
  SetVector<Operation *> branches;
  for (auto [instance, choice] : one.choices)
    if (auto theirs = other.choices.find(instance);
        theirs != other.choices.end() && theirs->second != choice)
      branches.insert(choice.first);
  auto blame = [&](Operation *op, Operation *branch) {
    Operation *cause = uniformity.findDivergentControl(op, branch);
    if (cause)
      partings.try_emplace(op, cause);
    return cause != nullptr;
  };
  for (const Event *event : missed) {
    auto frames = llvm::reverse(event->stack);
    if (llvm::none_of(frames, [&](Operation *op) {
          return llvm::any_of(
              branches, [&](Operation *branch) { return blame(op, branch); });
        }))
      (void)llvm::any_of(frames,
                         [&](Operation *op) { return blame(op, nullptr); });
  }
}

DenseMap<Operation *, Operation *>
mlir::shader::findPartings(const CallGraph &graph, const SymbolTable &symbols,
                           function_ref<bool(Operation *)> isJudged) {
  DenseMap<Operation *, Operation *> partings;
  Program program(graph, symbols, isJudged);
  if (program.waiting.empty())
    return partings;
  Uniformity uniformity(graph, symbols);
  DenseSet<Operation *> doubtful = graph.findUsers([&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return (call ? program.waiting.contains(graph.getCallee(call))
                 : isJudged(op)) &&
           uniformity.findDivergentControl(op);
  });
  for (Operation *function : graph.getCalleesFirst()) {
    auto entry = dyn_cast<EntryOp>(function);
    auto size = entry && doubtful.contains(entry)
                    ? program.evaluator.getDefaultSize(entry)
                    : std::nullopt;
    uint32_t total = size ? (*size)[0] * (*size)[1] * (*size)[2] : 1;
    if (total == 1)
      continue;
    std::array<std::pair<uint64_t, uint64_t>, 8> ranges{{{1, 1},
                                                         {1, 4},
                                                         {total / 2, 1},
                                                         {0, 2},
                                                         {1, total},
                                                         {total + 1, 2 * total},
                                                         {0, 1 << 16},
                                                         {0, 1ULL << 32}}};
    for (auto [seed, range] : llvm::enumerate(ranges)) {
      Trial trial{*size, seed, range.first, range.second};
      Run first(program, trial, entry, 0);
      int64_t fuel = kTrialFuel - (kRunFuel - first.fuel);
      // The last is the likeliest to differ, then the first's neighbours.
      for (uint32_t next = 0; next != total - 1 && fuel > 0; ++next) {
        Run other(program, trial, entry, next == 0 ? total - 1 : next);
        fuel -= kRunFuel - other.fuel;
        compare(first, other, uniformity, partings);
        compare(other, first, uniformity, partings);
      }
    }
  }
  return partings;
}
