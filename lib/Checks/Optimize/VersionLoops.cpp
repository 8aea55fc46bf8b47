// Loop versioning and speculation. The branch of a check keeps a driver from
// unrolling a loop and issuing its loads together. So the loop loses its
// checks, and an exact copy of it, the *cold copy*, runs instead whenever one
// of them might fail. docs/optimizer.md shows each form.

#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Analysis/Pointers.h"

#include "../Insert/Bounds.h"
#include "AddressGuards.h"
#include "Spans.h"
#include "Steps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Values = Emitter::Values;

/// The most ops in a loop that is copied.
constexpr size_t kLargestLoop = 2000;
/// Copies may add this many times a function's size, and kLargestLoop besides.
constexpr size_t kMostGrowth = 2;

constexpr size_t kMostLeftPerTested = 4;

/// The most iterations of a loop that is rehearsed.
constexpr int64_t kLongestRehearsal = 32;

/// Whether `op` could have undefined behaviour if `loop` ran on after a bad
/// index, and so gave it a wrong operand.
static bool needsGoodValues(Operation *op, scf::WhileOp loop) {
  std::optional<unsigned> delicate = getSemantics(op).delicateOperand;
  if (!delicate)
    return false;
  Value value = op->getOperand(*delicate);
  return !isDefinedOutside(value, loop) && !matchPattern(value, m_Constant());
}

/// Whether the result of `load` is only ever stored, and so decides no branch
/// and no address.
static bool onlyFeedsStores(LoadOp load) {
  SetVector<Value> reached;
  reached.insert(load);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (auto store = dyn_cast<StoreOp>(user);
          store && &use == &store.getValueMutable())
        continue;
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp())) {
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
        continue;
      }
      if (user->getNumRegions() != 0 || user->getNumResults() == 0 ||
          isa<AccessOp>(user) || !isMemoryEffectFree(user))
        return false;
      reached.insert_range(user->getResults());
    }
  }
  return true;
}

namespace {
/// An index of a load that a replayed loop keeps below `length`.
struct Clamp {
  OpOperand *index;
  Value length;
};

class LoopVersioner {
public:
  LoopVersioner(scf::WhileOp loop, const LoopContext &context,
                bool mustBeUniform)
      : loop(loop), whole(getWhole(loop)), context(context), emit(whole),
        spans(emit, loop, context.facts, context.limits,
              mustBeUniform ? context.uniformity : nullptr,
              context.loadBuiltin),
        mustBeUniform(mustBeUniform) {}

  /// Returns how many copies of the loop it made. With `needsAll`, it makes one
  /// only if the test covers every check.
  size_t run(ArrayRef<Operation *> checks, bool needsAll = false) {
    SmallVector<Operation *> tested;
    SmallVector<Operation *> left;
    SmallVector<Operation *> waived;
    for (Operation *check : checks) {
      if (followsAddressTest(check, loop))
        continue;
      auto require = [&] {
        auto [index, length] = matchIndexCheck(check);
        return index ? spans.requireBelow(index, length)
                     : spans.require(check->getOperand(0));
      };
      if (context.waivers.lookup(check).isExact())
        waived.push_back(check);
      else if (spans.requireUnless(findExcuse(check), require))
        tested.push_back(check);
      else
        left.push_back(check);
    }
    if (needsAll && !left.empty())
      return 0;
    // The driver drops a waived check where it stands, but not the code that
    // keeps barriers safe after a failure. A copy without any check has none.
    if (mustBeUniform && left.empty() && llvm::all_of(waived, isStoppingCheck))
      for (Operation *check : std::exchange(waived, {})) {
        spans.add(findExcuse(check));
        tested.push_back(check);
      }
    // A speculated loop must deal with every check that is not tested.
    if (!left.empty())
      left.append(waived);
    StringRef obstacle = left.empty() ? "" : findReplayObstacle(left);
    if (!obstacle.empty() && !runsOnce(loop))
      for (Operation *check : left)
        context.reasons[check] = obstacle;
    bool replays = !left.empty() && obstacle.empty();
    if (!replays && !isWorthCopying(tested.size(), left.size()))
      return 0;

    IRMapping mapping;
    Operation *exact = OpBuilder(whole->getContext()).clone(*whole, mapping);
    context.coldLoops.insert(exact);
    exact->walk([&](scf::WhileOp inner) {
      if (!indexesRegisters(inner, exact))
        forbidUnrolling(inner);
    });
    whole->walk([&](Operation *op) {
      if (Waiver waiver = context.waivers.lookup(op); waiver.holds)
        context.waivers[mapping.lookup(op)] = waiver;
    });
    for (Operation *check : checks)
      context.reasons[mapping.lookup(check)] = "";
    for (Operation *check : tested) {
      context.reasons[mapping.lookup(check)] =
          runsOnce(loop) ? "it is tested once for the whole workgroup, and "
                           "runs only if that test fails"
                         : "it is tested once before its loop, and runs only "
                           "if that test fails";
      erase(check);
    }
    if (replays) {
      for (Operation *check : left)
        context.reasons[mapping.lookup(check)] =
            !stores.empty()
                ? "its loop is rehearsed without its stores, and runs with "
                  "checks only if an index was out of bounds"
                : "its loop runs with clamped indices, and again with checks "
                  "if one was out of bounds";
      replay(exact, left);
    } else {
      choose(exact);
    }
    return replays && !stores.empty() ? 2 : 1;
  }

private:
  /// A nest that keeps most of its checks leaves the rest to its inner loops.
  bool isWorthCopying(size_t tested, size_t left) {
    auto isNotInner = [&](scf::WhileOp inner) {
      return WalkResult(success(inner == loop));
    };
    return tested != 0 && (left <= kMostLeftPerTested * tested ||
                           !loop.walk(isNotInner).wasInterrupted());
  }

  /// A check that the constants switch off must not make the test fail.
  Value findExcuse(Operation *check) {
    return context.limits.findExcuse(check,
                                     context.waivers.lookup(check).holds);
  }

  void erase(Operation *check) {
    context.reasons.erase(check);
    context.waivers.erase(check);
    eraseCheck(check);
  }

  /// Makes the code after the loop use `results`.
  void replaceResults(ValueRange results, Operation *branch) {
    for (auto [from, to] : llvm::zip(whole->getResults(), results))
      from.replaceUsesWithIf(to, [&](OpOperand &use) {
        return !branch->isAncestor(use.getOwner());
      });
  }

  Values place(Operation *op) {
    if (op->getBlock())
      op->remove();
    return emit.insert(op)->getResults();
  }

  void choose(Operation *exact) {
    emit.setInsertionPointAfter(whole);
    Values results = emit.ifElse(
        spans.finish(), [&] { return place(whole); },
        [&] { return place(exact); });
    replaceResults(results, whole->getParentOp());
    getDialect(whole).getVersionedAttrHelper().setAttr(whole->getParentOp(),
                                                       emit.getUnitAttr());
  }

  /// Why the loop cannot be speculated, that is, run with clamped indices and
  /// then again with checks. Empty if it can.
  StringRef findReplayObstacle(ArrayRef<Operation *> checks) {
    if (mustBeUniform)
      return "its loop has a barrier, a subgroup op or a derivative, and no "
             "test for the whole workgroup covers it";
    if ((context.goesOn && !llvm::all_of(checks, isAddressTest)) ||
        !llvm::all_of(checks, [](Operation *check) {
          return matchIndexCheck(check).first && !isClampTest(check);
        }))
      return "no test before its loop covers it";
    StringRef obstacle;
    SmallVector<LoadOp> loads;
    loop.walk([&](Operation *op) {
      auto jump = dyn_cast<BreakOp>(op);
      if (auto load = dyn_cast<LoadOp>(op);
          load &&
          (isPlain(load, context.facts.symbols) || isPlainAddressLoad(load)))
        loads.push_back(load);
      else if (auto store = dyn_cast<StoreOp>(op))
        stores.push_back(store);
      else if (isa<scf::WhileOp>(op) && op != loop)
        obstacle = "its index is not affine, and its loop holds another";
      else if (needsGoodValues(op, loop))
        obstacle = "its index is not affine, and its loop divides or indexes a "
                   "vector by a value that changes";
      else if (op->getNumRegions() == 0 && !isCheck(op) &&
               !isMemoryEffectFree(op) &&
               !(jump && whole->isAncestor(jump.getTarget())))
        obstacle = "its index is not affine, and its loop has atomics, calls "
                   "or other effects";
    });
    if (!obstacle.empty())
      return obstacle;
    if (!stores.empty() && !canRehearse(loads))
      return "its index is not affine, and its loop has stores but is not a "
             "short one whose indices come from read-only memory";
    if (!llvm::all_of(loads, [&](LoadOp load) {
          return makeSafe(load, load.getPointer());
        }))
      return "its index is not affine, and its loop has a load that cannot be "
             "clamped";
    return "";
  }

  /// Whether a rehearsal, a run without the stores, takes the same path and
  /// uses the same indices as the real run. It pays only in a loop so short
  /// that a driver unrolls both runs and shares their loads.
  bool canRehearse(ArrayRef<LoadOp> loads) {
    return spans.endsWithin(kLongestRehearsal) &&
           llvm::all_of(loads,
                        [&](LoadOp load) {
                          return readsImmutableMemory(load,
                                                      context.facts.symbols) ||
                                 onlyFeedsStores(load);
                        }) &&
           llvm::all_of(stores, [&](StoreOp store) {
             return makeSafe(store, store.getPointer());
           });
  }

  /// After a bad index the speculated loop may take any branch. So each access
  /// is made safe by itself, without relying on any check.
  bool makeSafe(Operation *user, Value pointer) {
    if (isAddressGuard(user->getParentOp()))
      return limitAddress(user, pointer);
    return spans.requireBound(user) && findClamps(user, pointer);
  }

  bool limitAddress(Operation *user, Value pointer) {
    std::optional<AddressLimit> limit = AddressLimit::find(user, pointer);
    if (!limit || !limit->index) {
      Value holds = limit ? spans.getFixed(limit->holds) : Value();
      if (holds)
        spans.add(holds);
      return static_cast<bool>(holds);
    }
    Value index = limit->index->get();
    if (isAffine(index) && spans.requireBelow(index, limit->count))
      return true;
    Value count = spans.getFixed(limit->count);
    if (!count || !loop->isAncestor(limit->index->getOwner()))
      return false;
    spans.add(emit.unequal(count, emit.i32(0)));
    clamps.push_back({limit->index, count});
    return true;
  }

  bool findClamps(Operation *user, Value pointer) {
    if (isAlwaysInBounds(pointer) || !visited.insert(pointer).second)
      return true;
    auto access = pointer.getDefiningOp<AccessOp>();
    if (!access || !findClamps(user, access.getBase()))
      return false;
    Type type = access.getBase().getType().getPointee();
    OpOperand *dynamic = access.getDynamicIndicesMutable().begin();
    for (auto [position, known] : llvm::enumerate(access.getStaticIndices())) {
      OpOperand *operand = ShapedType::isDynamic(known) ? dynamic++ : nullptr;
      std::optional<uint32_t> count = getPartCount(type);
      auto array = dyn_cast<ArrayType>(type);
      Type holder = std::exchange(type, getPartType(type, known));
      if (!operand && count && known >= 0 && known < *count)
        continue;
      Value length;
      if (count || (array && !array.isRuntime()))
        length = bounds::getDeclaredLength(emit, holder, context.facts.symbols);
      else if (array && position == 1 && isAlwaysInBounds(access.getBase()) &&
               isa<StructType>(access.getBase().getType().getPointee()))
        if (Value buffer = spans.getFixed(access.getBase()))
          length = spans.getLength(buffer, user);
      Value index = operand ? operand->get() : emit.i32(known);
      if (!length || !index.getType().isInteger(32) ||
          (!operand && !llvm::isUInt<31>(known)))
        return false;
      if (isAffine(index) && spans.requireBelow(index, length))
        continue;
      if (!operand || isDefinedOutside(access, loop))
        return false;
      spans.add(emit.unequal(length, emit.i32(0)));
      clamps.push_back({operand, length});
    }
    return true;
  }

  /// Whether `index` is affine in the counters, with no loaded value in it. The
  /// span of a loaded value may rest on an earlier check, which in a speculated
  /// loop no longer stops anything.
  bool isAffine(Value index, unsigned depth = 0) {
    if (isDefinedOutside(index, loop) || matchRecurrence(index))
      return spans.hasSpan(index);
    Operation *op = index.getDefiningOp();
    if (isa_and_present<arith::MulIOp, arith::ShLIOp>(op) &&
        !matchConstant(op->getOperand(1)) &&
        (isa<arith::ShLIOp>(op) ||
         (!isDefinedOutside(op->getOperand(0), loop) &&
          !isDefinedOutside(op->getOperand(1), loop))))
      return false;
    return op && depth < 8 &&
           isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(
               op) &&
           llvm::all_of(
               op->getOperands(),
               [&](Value operand) { return isAffine(operand, depth + 1); });
  }

  void replay(Operation *exact, ArrayRef<Operation *> checks) {
    // With wrong values a loop could run for very long. A loop with a counter
    // is tested for that beforehand, so that it can still be unrolled. Any
    // other loop stops at its first bad index.
    bool isBounded = spans.requireFewIterations();
    Value mayRun = spans.finish();
    Value passed = emit.variable(emit.getI1Type());
    emit.store(mayRun, passed);
    for (auto [index, length] : clamps) {
      Value last = emit.sub(length, emit.i32(1));
      Emitter inner(index->getOwner());
      index->set(inner.min(index->get(), last));
    }
    // After a rehearsal, a copy with the stores and without checks does the
    // work. It keeps the clamps, in case the host has bound read-only memory
    // for writing too.
    Operation *real = nullptr;
    if (!stores.empty()) {
      real = whole->clone();
      real->walk([](Operation *op) {
        if (isCheck(op))
          eraseCheck(op);
      });
      for (StoreOp store : stores)
        store.erase();
    }

    for (Operation *op : checks) {
      Emitter inner(op);
      auto [index, length] = matchIndexCheck(op);
      Value fits = inner.below(index, length);
      inner.store(inner.bitAnd(inner.load(passed), fits), passed);
      erase(op);
    }
    if (!isBounded) {
      scf::ConditionOp condition = loop.getConditionOp();
      Emitter inner(condition);
      condition.getConditionMutable().set(
          inner.bitAnd(condition.getCondition(), inner.load(passed)));
    }

    emit.setInsertionPointAfter(whole);
    Values fast = emit.ifElse(
        mayRun, [&] { return place(whole); },
        [&] {
          return llvm::map_to_vector(whole->getResultTypes(), [&](Type type) {
            return emit.zero(type);
          });
        });
    Operation *first = whole->getParentOp();
    Values results = emit.ifElse(
        emit.load(passed), [&] { return real ? place(real) : fast; },
        [&] { return place(exact); });
    replaceResults(results, first);
  }

  scf::WhileOp loop;
  Operation *whole;
  const LoopContext &context;
  Emitter emit;
  Spans spans;
  bool mustBeUniform;
  SmallVector<StoreOp> stores;
  SmallVector<Clamp> clamps;
  DenseSet<Value> visited;
};
} // namespace

/// The checks of an entry point's body that lie in none of its loops. Empty
/// unless one of them has a barrier after it.
static SmallVector<Operation *> findChecksAheadOfBarriers(Operation *body) {
  SmallVector<Operation *> checks;
  bool isWorthIt = false;
  body->walk([&](Operation *op) {
    isWorthIt |= isa<BarrierOp>(op) && !checks.empty();
    Operation *loop = op->getParentOfType<scf::WhileOp>();
    if (isStoppingCheck(op) && (!loop || loop == body))
      checks.push_back(op);
  });
  return isWorthIt ? checks : SmallVector<Operation *>();
}

static bool hasBarrier(Operation &op) {
  return op.walk([](BarrierOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// The checks of a body, in loops or not, after which it may come to a barrier.
static SmallVector<Operation *> findAllChecksAheadOfBarriers(Block &body) {
  SmallVector<Operation *> checks;
  size_t ahead = 0;
  for (Operation &op : body) {
    op.walk([&](Operation *inner) {
      if (isStoppingCheck(inner))
        checks.push_back(inner);
    });
    if (hasBarrier(op))
      ahead = checks.size();
  }
  checks.truncate(ahead);
  return checks;
}

/// One test for the whole body is better than one for each loop, if it leaves
/// no check at all ahead of a barrier. Otherwise even a check that the driver
/// drops would leave behind the code that keeps the later barriers safe.
static size_t versionWholeBody(scf::WhileOp body, const LoopContext &context) {
  SmallVector<Operation *> checks =
      findAllChecksAheadOfBarriers(*body.getBeforeBody());
  auto isWaived = [&](Operation *check) {
    return context.waivers.lookup(check).isExact();
  };
  // A loop without a barrier is better tested by each invocation for itself.
  auto isShared = [&](Operation *check) {
    Operation *outermost = body;
    for (auto loop = check->getParentOfType<scf::WhileOp>(); loop != body;
         loop = loop->getParentOfType<scf::WhileOp>())
      outermost = loop;
    return isWaived(check) || hasBarrier(*outermost);
  };
  if (llvm::none_of(checks, isWaived) || !llvm::all_of(checks, isShared))
    return 0;
  return LoopVersioner(body, context, /*mustBeUniform=*/true)
      .run(checks, /*needsAll=*/true);
}

bool mlir::shader::wrapBodyWithBarriers(FunctionOpInterface function) {
  if (!isa<EntryOp>(function))
    return false;
  bool hasSymbols = function.walk([](GetOp) { return WalkResult::interrupt(); })
                        .wasInterrupted();
  if (findChecksAheadOfBarriers(function).empty() &&
      (!hasSymbols || findAllChecksAheadOfBarriers(function.front()).empty()))
    return false;
  Block &body = function.front();
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Emitter emit(&body.back());
  emit.repeat([&] {
    for (Operation *op : ops)
      op->moveBefore(&emit.getBlock()->back());
    return emit.boolean(false);
  });
  return true;
}

void mlir::shader::versionLoops(FunctionOpInterface function,
                                const LoopContext &context) {
  // Outer loops come first, since a test there serves the whole nest.
  SmallVector<scf::WhileOp> loops;
  function.walk<WalkOrder::PreOrder>([&](scf::WhileOp loop) {
    if (isInColdEntry(loop) || needsNoCopy(loop))
      return WalkResult::skip();
    loops.push_back(loop);
    return WalkResult::advance();
  });
  size_t budget =
      loops.empty() ? 0 : kMostGrowth * countOps(function) + kLargestLoop;
  for (scf::WhileOp loop : loops) {
    SmallVector<Operation *> checks;
    size_t size = 0;
    bool mustBeUniform = false;
    loop.walk([&](Operation *op) {
      ++size;
      auto call = dyn_cast<func::CallOp>(op);
      mustBeUniform |=
          isConvergent(op) ||
          (call && context.convergent.contains(context.graph.getCallee(call)));
      if (isCheck(op))
        checks.push_back(op);
    });
    if (runsOnce(loop))
      checks = findChecksAheadOfBarriers(loop);
    Operation *around =
        isa<BlockOp>(loop->getParentOp()) ? loop->getParentOp() : loop;
    bool canMerge = llvm::all_of(
        llvm::concat<Type>(loop->getResultTypes(), around->getResultTypes()),
        [](Type type) { return isStorable(type) && !isa<PointerType>(type); });
    if (size > std::min(budget, kLargestLoop) || !canMerge) {
      for (Operation *check : checks)
        context.reasons[check] = canMerge ? "its loop is too large to copy"
                                          : "its loop carries a pointer";
      continue;
    }
    size_t copies =
        runsOnce(loop) && mustBeUniform ? versionWholeBody(loop, context) : 0;
    if (copies == 0 && !checks.empty())
      copies = LoopVersioner(loop, context, mustBeUniform).run(checks);
    budget -= std::min(budget, size * copies);
  }
}
