// A barrier that some invocations miss may hang the device, so it cannot be
// checked by running it. Instead the whole workgroup walks the same way past
// every barrier. An invocation that would go another way is *away*: it notes
// which end of a block it waits for, and skips all but the way there. Before a
// barrier at which somebody may be away, the workgroup *counts*:
//
//   nobody is present   all go on to the end of the innermost block
//   nobody is away      the barrier runs
//   both                those who are present report, and all stop
//
// So it is no finding that invocations part, only that a barrier is reached
// while they are apart. Each invocation has three values:
//
//   target   the number of the block that it waits for, or zero
//   place    the number of the jump that it took last
//   apart    whether anybody may be away. It is the same for all, and spares
//            the count where it is false.
//
// A count is a reduction over the workgroup, which --shader-lower-aborts
// lowers.

#include "Plan.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/OtherPlaces.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTBARRIERCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::barrier;

/// The bits of a count.
constexpr int64_t kPresent = 1, kAway = 2;
/// For each axis of a local id; no device has more than 1,024 along one.
constexpr int64_t kAxisBits = 10;

static Value reduce(Emitter &emit, Opcode opcode, Value word) {
  Attribute scope =
      emit.getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Workgroup));
  return InstrOp::create(emit, word.getType(), opcode, word,
                         emit.getArrayAttr({scope, emit.getStringAttr("Reduce"),
                                            emit.getUnitAttr()}))
      .getResult();
}

static Value hasBit(Emitter &emit, Value word, int64_t bit) {
  return emit.unequal(emit.both(word, emit.i32(bit)), emit.i32(0));
}

namespace {
/// What the functions of a module share: their numbers, and their findings.
class Findings {
public:
  Findings(Globals &globals, ArrayRef<EntryOp> entries)
      : places(globals.getModule().getContext()) {
    // Reports name a task or mesh shader's workgroup, not its invocation.
    if (llvm::any_of(entries, [](EntryOp entry) {
          return entry.getStage() != Stage::Compute;
        }))
      return;
    Builder builder(globals.getModule());
    auto ids = VectorType::get(3, builder.getI32Type());
    auto create = [&](StringRef name) {
      return globals.create(builder.getUnknownLoc(), name, ids,
                            spv::StorageClass::Private);
    };
    localId = create("shader_local_id");
    globalId = create("shader_global_id");
  }

  void identify(Globals &globals, EntryOp entry) {
    if (!localId)
      return;
    Emitter emit(entry.getLoc(), &entry.front().front());
    Type ids = localId.getType().getPointee();
    emit.store(globals.loadBuiltin(emit, entry, "LocalInvocationId", ids),
               localId);
    emit.store(globals.loadBuiltin(emit, entry, "GlobalInvocationId", ids),
               globalId);
  }

  int64_t numberTarget() { return ++targets; }

  /// The number, from 1, of a place to which invocations go.
  int64_t numberPlace(StringRef label, Operation *op) {
    return places.add(label, op) + 1;
  }

  /// Stops a workgroup of which some are away. Those have their `place`.
  void report(Emitter &emit, Value isPresent, Value place) {
    Value own = emit.select(isPresent, emit.i32(0), place);
    Value named = reduce(emit, Opcode::GroupNonUniformUMax, own);
    Value other = localId ? findFirst(emit, emit.equal(own, named)) : Value();
    Value which = emit.sub(named, emit.i32(1));
    emit.ifThen(isPresent, [&] {
      auto abort = AbortOp::create(
          emit, "only part of the workgroup reached this barrier",
          ValueRange());
      setFindingKind(abort, "barrier");
      pending.push_back({abort, which, other});
    });
    setFindingKind(AbortOp::create(emit, "", ValueRange()), kSilentStop);
  }

  /// Once all places have their numbers.
  void attachPlaces() {
    for (auto [abort, which, invocation] : pending)
      places.attach(abort, which, invocation);
  }

private:
  /// The global id of the first invocation for which `matches`.
  Value findFirst(Emitter &emit, Value matches) {
    Emitter::Values local = emit.split(emit.load(localId));
    Emitter::Values ids = emit.split(emit.load(globalId));
    Value packed = local[0];
    for (int64_t axis : {1, 2})
      packed = emit.either(packed,
                           emit.shl(local[axis], emit.i32(axis * kAxisBits)));
    Value own = emit.select(matches, emit.negate(packed), emit.i32(0));
    Value first = emit.negate(reduce(emit, Opcode::GroupNonUniformUMax, own));
    for (int64_t axis : {0, 1, 2}) {
      Value origin = emit.sub(ids[axis], local[axis]);
      Value shifted = emit.shr(first, emit.i32(axis * kAxisBits));
      ids[axis] =
          emit.add(origin, emit.both(shifted, emit.i32((1 << kAxisBits) - 1)));
    }
    return ConstructOp::create(emit, globalId.getType().getPointee(), ids);
  }

  OtherPlaces places;
  int64_t targets = 0;
  GlobalOp localId, globalId;
  SmallVector<std::tuple<AbortOp, Value, Value>> pending;
};

class Rewriter {
public:
  Rewriter(FunctionOpInterface function, FunctionPlan &plan, Findings &findings)
      : function(function), plan(plan), findings(findings) {}

  void run() {
    Block &body = function.front();
    split(body);

    Emitter emit(function.getLoc(), &body.front());
    auto wrapper = BlockOp::create(emit);
    auto ops = llvm::make_range(std::next(wrapper->getIterator()),
                                body.back().getIterator());
    moveInto(wrapper, ops, plan.steps.at(&body.back()));
    emit.setInsertionPoint(wrapper);
    SmallVector<Value> start = getReunited(emit);
    if (plan.isEnteredApart)
      start.assign(body.args_end() - start.size(), body.args_end());
    for (auto [variable, value] :
         llvm::zip_equal(std::array{&target, &place, &apart}, start)) {
      *variable = emit.variable(value.getType());
      emit.store(value, *variable);
    }
    blocks.push_back(wrapper);
    rewrite(*wrapper.getBody());
  }

  /// The three values where nobody is away.
  static SmallVector<Value> getReunited(Emitter &emit) {
    return {emit.i32(0), emit.i32(0), emit.boolean(false)};
  }

private:
  //===--------------------------------------------------------------------===//
  // Splitting: afterwards only jumps make invocations part.
  //===--------------------------------------------------------------------===//

  bool isHolder(Operation *op) const { return plan.steps.contains(op); }

  /// `last` is the step of the terminator that followed `ops`.
  void moveInto(BlockOp block, iterator_range<Block::iterator> ops, Step last) {
    Block &body = *block.getBody();
    for (Operation &op : llvm::make_early_inc_range(ops))
      op.moveBefore(&body.back());
    plan.steps[&body.back()] = last;
  }

  Step takeStep(Operation *op) {
    Step step = plan.steps.at(op);
    plan.steps.erase(op);
    return step;
  }

  void split(Block &block) {
    for (Operation &each : llvm::make_early_inc_range(block)) {
      Operation *op = &each;
      if (op->getNumRegions() == 0 || !isHolder(op))
        continue;
      for (Region &region : op->getRegions())
        if (!region.empty())
          split(region.front());
      if (!plan.steps.at(op).isSplit && !plan.steps.at(op).rejoins)
        continue;
      // Values must not pass through a jump that is only noted.
      Step step = takeStep(op);
      op = demoteValues(op, [](Type) { return true; });
      if (!step.isSplit)
        plan.steps[op] = step;
      else if (auto loop = dyn_cast<scf::WhileOp>(op))
        splitLoop(loop, step);
      else
        splitBranch(op, step);
    }
  }

  /// Writes a jump to the end of `block`, into the segment that ends at `next`.
  void exitIf(Emitter &emit, Value condition, BlockOp block, Operation *next,
              bool isDoubtful, int64_t number) {
    emit.ifThen(condition, [&] {
      numbers[BreakOp::create(emit, block.getLabel(), ValueRange())] = number;
    });
    Step &step = plan.steps[next];
    step.defersJumps = step.mayBeAway = true;
    step.mayPart |= isDoubtful;
  }

  void splitLoop(scf::WhileOp loop, const Step &step) {
    Emitter emit(loop);
    auto block = BlockOp::create(emit);
    loop->moveBefore(&block.getBody()->back());
    plan.steps[block] = step;
    plan.steps[loop].countsFirst = step.countsFirst;
    plan.steps[&block.getBody()->back()] = Step();
    scf::ConditionOp test = loop.getConditionOp();
    emit.setInsertionPoint(test);
    exitIf(emit, emit.negate(test.getCondition()), block, test, step.isDoubtful,
           findings.numberPlace("others have left this loop", loop));
    emit.setInsertionPoint(block);
    Value always = emit.boolean(true);
    plan.harmless.insert(always.getDefiningOp());
    test.getConditionMutable().set(always);
  }

  /// Whether the branch does not go to `arm`.
  static Value passesBy(Emitter &emit, Operation *branch, Block *arm) {
    Value choice = branch->getOperand(0);
    if (auto twoWay = dyn_cast<scf::IfOp>(branch))
      return arm == twoWay.thenBlock() ? emit.negate(choice) : choice;
    // An index cannot pass through a variable, but what it is cast from can.
    if (auto cast = choice.getDefiningOp<arith::IndexCastUIOp>())
      choice = cast.getIn();
    ArrayRef<int64_t> cases = cast<scf::IndexSwitchOp>(branch).getCases();
    if (unsigned region = arm->getParent()->getRegionNumber())
      return emit.unequal(choice, emit.like(choice, cases[region - 1]));
    Value isListed = emit.boolean(false);
    for (int64_t label : cases)
      isListed =
          emit.either(isListed, emit.equal(choice, emit.like(choice, label)));
    return isListed;
  }

  /// The barrier that all who enter `arm` come to first; null if there is none.
  Operation *findSureBarrier(Block &arm) const {
    for (Operation &op : arm.without_terminator()) {
      if (isWorkgroupBarrier(&op))
        return &op;
      if (isHolder(&op) || !findJumpsOutOf(&op).empty())
        break;
    }
    return nullptr;
  }

  void splitBranch(Operation *branch, Step step) {
    SmallVector<Block *> arms =
        orderArms(branch, [&](Operation *op) { return isHolder(op); });
    bool reunites = step.reunites;
    for (Block *arm : arms) {
      bool isLast = arm == arms.back();
      Operation *other = isa<scf::IfOp>(branch) && !isLast
                             ? findSureBarrier(*arms.back())
                             : nullptr;
      int64_t number =
          other ? findings.numberPlace("others go to this barrier", other)
                : findings.numberPlace("others went another way here", branch);
      Emitter emit(branch);
      auto block = BlockOp::create(emit);
      moveInto(block, arm->without_terminator(), takeStep(&arm->back()));
      step.reunites = reunites && isLast;
      plan.steps[block] = step;
      step.isGuarded = step.defersJumps = step.mayPart = false;

      Block &body = *block.getBody();
      Operation &next =
          *llvm::find_if(body, [&](Operation &op) { return isHolder(&op); });
      emit.setInsertionPointToStart(&body);
      exitIf(emit, passesBy(emit, branch, arm), block, &next, step.isDoubtful,
             number);
    }
    branch->erase();
  }

  //===--------------------------------------------------------------------===//
  // Segments
  //===--------------------------------------------------------------------===//

  Value isPresent(Emitter &emit) {
    return emit.equal(emit.load(target), emit.i32(0));
  }

  Value getNumber(Emitter &emit, BlockOp block) {
    auto [found, isNew] = targetNumbers.try_emplace(block);
    if (isNew)
      found->second = findings.numberTarget();
    return emit.i32(found->second);
  }

  void rewrite(Block &block) {
    SmallVector<Operation *> segment;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (!isHolder(op)) {
        segment.push_back(op);
        continue;
      }
      Step step = plan.steps.at(op);
      if (step.isGuarded || step.defersJumps)
        rewriteSegment(segment, op, step);
      segment.clear();
      if (op != &block.back())
        rewriteHolder(op, step);
    }
  }

  void rewriteSegment(ArrayRef<Operation *> ops, Operation *next,
                      const Step &step) {
    if (!step.isGuarded)
      ops = ops.drop_while(
          [](Operation *op) { return findJumpsOutOf(op).empty(); });
    auto skipped = llvm::filter_to_vector(
        ops, [&](Operation *op) { return !plan.harmless.contains(op); });
    if (skipped.empty())
      return;
    Emitter emit(skipped.front()->getLoc(), next);
    BlockOp inner;
    if (step.isGuarded)
      emit.ifThen(isPresent(emit), [&] { inner = BlockOp::create(emit); });
    else
      inner = BlockOp::create(emit);
    for (Operation *op : skipped)
      op->moveBefore(&inner.getBody()->back());

    SetVector<BlockOp> ends;
    for (Operation *jump : findJumpsOutOf(inner))
      ends.insert(defer(jump, inner));
    if (step.mayPart)
      return emit.store(emit.boolean(true), apart);
    if (ends.empty())
      return;
    // All were there and all agree, so they can really jump.
    emit.ifThen(emit.negate(emit.load(apart)), [&] {
      for (BlockOp end : ends) {
        Value noted = emit.load(target);
        emit.ifThen(emit.equal(noted, getNumber(emit, end)), [&] {
          emit.store(emit.i32(0), target);
          BreakOp::create(emit, end.getLabel(), ValueRange());
        });
      }
    });
  }

  /// Replaces `jump` by a note and a jump to the end of `segment`. Returns the
  /// block whose end it waits for.
  BlockOp defer(Operation *jump, BlockOp segment) {
    auto toBlock = dyn_cast<BreakOp>(jump);
    BlockOp end = toBlock ? toBlock.getTarget() : blocks.front();
    int64_t number = numbers.lookup(jump);
    numbers.erase(jump);
    if (!number)
      number = findings.numberPlace(toBlock ? "others jumped past it here"
                                            : "others returned here",
                                    jump);
    Emitter emit(jump);
    emit.store(getNumber(emit, end), target);
    emit.store(emit.i32(number), place);
    BreakOp::create(emit, segment.getLabel(), ValueRange());
    if (toBlock) {
      assert(toBlock.getValues().empty() && "its values were not demoted");
      jump->erase();
      return end;
    }
    emit.setInsertionPoint(&function.front().back());
    emit.ifThen(emit.equal(emit.load(place), emit.i32(number)),
                [&] { jump->moveBefore(&emit.getBlock()->back()); });
    return end;
  }

  //===--------------------------------------------------------------------===//
  // Holders
  //===--------------------------------------------------------------------===//

  /// `ifBoth` runs where some are present and some are away.
  void count(Emitter &emit, function_ref<void()> ifBoth = nullptr) {
    emit.ifThen(emit.load(apart), [&] {
      Value all = reduce(
          emit, Opcode::GroupNonUniformBitwiseOr,
          emit.select(isPresent(emit), emit.i32(kPresent), emit.i32(kAway)));
      emit.ifThen(emit.negate(hasBit(emit, all, kPresent)), [&] {
        BreakOp::create(emit, blocks.back().getLabel(), ValueRange());
      });
      Value anyAway = hasBit(emit, all, kAway);
      if (ifBoth)
        emit.ifThen(anyAway, ifBoth);
      else
        emit.store(anyAway, apart);
    });
  }

  void rewriteHolder(Operation *op, const Step &step) {
    Emitter emit(op);
    if (auto call = dyn_cast<func::CallOp>(op)) {
      if (!step.mayBeAway)
        return;
      count(emit);
      size_t first = call.getNumOperands() - 3;
      for (auto [index, variable] :
           llvm::enumerate(std::array{target, place, apart}))
        call.setOperand(first + index, emit.load(variable));
    } else if (op->getNumRegions() == 0) {
      if (!step.mayBeAway)
        return;
      count(emit, [&] {
        Value present = isPresent(emit);
        findings.report(emit, present, emit.load(place));
      });
      emit.store(emit.boolean(false), apart);
    } else if (auto block = dyn_cast<BlockOp>(op)) {
      blocks.push_back(block);
      rewrite(*block.getBody());
      blocks.pop_back();
      emit.setInsertionPointAfter(block);
      if (step.rejoins)
        rejoin(emit, block, step.reunites);
    } else {
      for (Region &region : op->getRegions())
        if (!region.empty())
          rewrite(region.front());
      if (step.countsFirst) {
        emit.setInsertionPointToStart(cast<scf::WhileOp>(op).getBeforeBody());
        count(emit);
      }
    }
  }

  void rejoin(Emitter &emit, BlockOp block, bool areAllBack) {
    Value left = emit.i32(0);
    if (areAllBack) {
      emit.store(emit.boolean(false), apart);
    } else {
      Value noted = emit.load(target);
      left =
          emit.select(emit.equal(noted, getNumber(emit, block)), left, noted);
    }
    emit.store(left, target);
  }

  FunctionOpInterface function;
  FunctionPlan &plan;
  Findings &findings;
  /// Variables for the three values.
  Value target, place, apart;
  /// Those around the current op; the first is the whole function.
  SmallVector<BlockOp> blocks;
  DenseMap<Operation *, int64_t> targetNumbers;
  /// The places of the jumps that splitting has made.
  DenseMap<Operation *, int64_t> numbers;
};
} // namespace

/// Gives `function` the three values as its last parameters. Until a caller is
/// rewritten, it says that nobody is away.
static void addParameters(FunctionOpInterface function,
                          const shader::CallGraph &graph) {
  for (func::CallOp call : graph.getCallsTo(function)) {
    Emitter emit(call);
    call.getOperandsMutable().append(Rewriter::getReunited(emit));
  }
  func::CallOp any = graph.getCallsTo(function).front();
  for (Value value : any.getOperands().take_back(3))
    (void)function.insertArgument(function.getNumArguments(), value.getType(),
                                  {}, UnknownLoc::get(function.getContext()));
}

/// The functions with barriers that can be checked, callers first. A count
/// takes workgroup memory, which a tessellation control shader lacks.
static SmallVector<FunctionOpInterface>
findCheckable(const shader::CallGraph &graph) {
  DenseSet<Operation *> waiting = graph.findUsers(isWorkgroupBarrier);
  auto functions = llvm::filter_to_vector(
      llvm::reverse(graph.getCalleesFirst()),
      [&](Operation *function) { return waiting.contains(function); });
  // Who calls such a function, or is called by it, is left out with it.
  SetVector<Operation *> leftOut;
  for (Operation *function : functions)
    if (auto entry = dyn_cast<EntryOp>(function);
        entry && !entry.hasWorkgroups())
      leftOut.insert(entry);
  for (size_t next = 0; next != leftOut.size(); ++next) {
    Operation *function = leftOut[next];
    for (func::CallOp call : graph.getCallsIn(function))
      if (waiting.contains(graph.getCallee(call)))
        leftOut.insert(graph.getCallee(call));
    for (func::CallOp call : graph.getCallsTo(function))
      leftOut.insert(call->getParentOfType<FunctionOpInterface>());
    if (isa<EntryOp>(function))
      emitRemark(function->getLoc())
          << "the barriers of '"
          << getFunctionName(cast<FunctionOpInterface>(function))
          << "' are not checked, since a stage without workgroup memory runs "
             "them";
  }
  llvm::erase_if(functions,
                 [&](Operation *op) { return leftOut.contains(op); });
  return functions;
}

static void remarkOnUnproven(ArrayRef<FunctionOpInterface> functions,
                             const shader::CallGraph &graph,
                             const Uniformity &uniformity, bool areChecked) {
  DenseSet<Operation *> waiting(llvm::from_range, functions);
  DenseSet<Location> seen;
  for (FunctionOpInterface function : functions) {
    function.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      bool waits = call ? waiting.contains(graph.getCallee(call))
                        : isWorkgroupBarrier(op);
      Operation *cause = waits ? uniformity.findDivergentControl(op) : nullptr;
      if (!cause || !seen.insert(op->getLoc()).second)
        return;
      InFlightDiagnostic remark =
          emitRemark(op->getLoc(),
                     "nothing proves that the whole workgroup reaches ")
          << (call ? "the barrier in this call" : "this barrier")
          << (areChecked ? ", so it is checked at run time"
                         : "; --check=barrier checks it at run time");
      remark.attachNote(cause->getLoc())
          << "invocations are not known to go the same way here";
    });
  }
}

namespace {
struct InsertBarrierChecks
    : shader::impl::InsertBarrierChecksBase<InsertBarrierChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    std::string mark = getCheckedMark("barrier");
    if (llvm::any_of(module.getOps<StringOp>(),
                     [&](StringOp text) { return text.getText() == mark; }))
      return;
    if (inserts)
      eraseUnreachableFunctions(module);
    shader::CallGraph graph(module);
    SmallVector<FunctionOpInterface> functions = findCheckable(graph);
    if (functions.empty())
      return;
    Globals globals(module);
    // A race may give each invocation another value from the same word.
    Uniformity uniformity(graph, globals.getSymbols(),
                          /*trustsSharedMemory=*/false);
    if (remarks)
      remarkOnUnproven(functions, graph, uniformity, inserts);
    if (!inserts)
      return;
    llvm::MapVector<Operation *, FunctionPlan> plans =
        makePlans(functions, graph, globals.getSymbols(), uniformity);
    if (plans.empty())
      return;

    SmallVector<EntryOp> entries;
    for (Operation *function : functions)
      if (auto entry = dyn_cast<EntryOp>(function))
        entries.push_back(entry);
    Findings findings(globals, entries);
    for (auto &[function, plan] : plans)
      if (plan.isEnteredApart)
        addParameters(cast<FunctionOpInterface>(function), graph);
    for (auto &[function, plan] : plans)
      Rewriter(cast<FunctionOpInterface>(function), plan, findings).run();
    findings.attachPlaces();
    for (EntryOp entry : entries)
      findings.identify(globals, entry);
    for (FunctionOpInterface function : functions) {
      repairDominance(function);
      simplifyStructure(function);
      promoteVariables(function);
      foldFunction(function, globals.getSymbols());
      eraseDeadValues(function);
    }
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    StringOp::create(builder, module.getLoc(), mark);
  }
};
} // namespace
