// A barrier that some invocations miss may hang the device, so it cannot be
// checked by running it. Instead the whole workgroup walks the same way past
// every barrier. An invocation that would go another way is *away*: it notes
// which end of a block it waits for, and skips all but the way there. Before a
// barrier at which somebody may be away, the workgroup *counts*:
//
//   nobody is present   all go on to the end of the innermost block
//   nobody is away      the barrier runs
//   both                those who are present report, and all stop; or with
//                       IfMissed::Ignore, they part as the program would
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

#include "Rewrite.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::barrier;

/// The bits of a count.
constexpr int64_t kPresent = 1, kAway = 2;

static Value hasBit(Emitter &emit, Value word, int64_t bit) {
  return emit.unequal(emit.bitAnd(word, emit.i32(bit)), emit.i32(0));
}

namespace {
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
    exitIf(emit, emit.bitNot(test.getCondition()), block, test, step.isDoubtful,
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
      return arm == twoWay.thenBlock() ? emit.bitNot(choice) : choice;
    // An index cannot pass through a variable, but what it is cast from can.
    if (auto cast = choice.getDefiningOp<arith::IndexCastUIOp>())
      choice = cast.getIn();
    ArrayRef<int64_t> cases = cast<scf::IndexSwitchOp>(branch).getCases();
    if (unsigned region = arm->getParent()->getRegionNumber())
      return emit.unequal(choice, emit.like(choice, cases[region - 1]));
    Value isListed = emit.boolean(false);
    for (int64_t label : cases)
      isListed =
          emit.bitOr(isListed, emit.equal(choice, emit.like(choice, label)));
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
    emit.ifThen(emit.bitNot(emit.load(apart)), [&] {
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
    assert((end == blocks.front() || plan.steps.at(end).rejoins) &&
           "nobody would come back");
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
      emit.ifThen(emit.bitNot(hasBit(emit, all, kPresent)), [&] {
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
        if (findings.ifMissed == IfMissed::Report)
          return findings.report(emit, present, emit.load(place));
        emit.ifThen(emit.bitNot(present), [&] {
          BreakOp::create(emit, blocks.back().getLabel(), ValueRange());
        });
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

void barrier::carryOut(llvm::MapVector<Operation *, FunctionPlan> &plans,
                       const shader::CallGraph &graph, Findings &findings) {
  for (auto &[function, plan] : plans)
    if (plan.isEnteredApart)
      addParameters(cast<FunctionOpInterface>(function), graph);
  for (auto &[function, plan] : plans)
    Rewriter(cast<FunctionOpInterface>(function), plan, findings).run();
}
