// All invocations go through the entry point together, and note the bytes that
// they touch. At a barrier the notes are compared, and thrown away.
//
// What is not known always counts towards a race. An invocation takes such a
// branch both ways, and such an index may be any. A loop with such an end runs
// once more with unknown counters, which stands for all further iterations. A
// barrier orders nothing unless every invocation is sure to reach it.

#include "Rehearsal.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

/// Each op counts once for each invocation, and so does each byte.
constexpr int64_t kBudget = 1 << 23;
/// An op takes some time however few invocations there are.
constexpr uint32_t kLeastCost = 64;
constexpr uint32_t kSeveral = UINT32_MAX;

namespace {
/// The invocations that may come to a place, and the values that they bring.
struct Arrival {
  llvm::BitVector invocations;
  SmallVector<std::vector<uint32_t>, 0> values;
};

/// What one access has touched since the last barrier.
struct Trace {
  /// For a byte, the invocation, or `kSeveral`.
  DenseMap<uint64_t, uint32_t> owners;
  bool isAnywhere = false;
};

class Rehearsal {
public:
  Rehearsal(Evaluator &known, Layout &layout, const Order &order,
            const Accesses &accesses)
      : known(known), layout(layout), active(known.getCount(), true) {
    for (const Order::Barrier &barrier : order.barriers)
      if (barrier.orders[Space::Workgroup])
        barriers.insert(barrier.op);
    for (const Access &access : accesses.all)
      if (access.memory->space == Space::Workgroup)
        accessesOf[access.op].push_back(&access);
  }

  std::optional<Collisions> run(EntryOp entry) {
    visit(entry.front());
    compareTraces();
    if (budget < 0)
      return std::nullopt;
    return std::move(collisions);
  }

private:
  bool spend(uint64_t cost) {
    budget -= static_cast<int64_t>(cost);
    return budget >= 0;
  }

  /// Adds the active invocations to `arrival`.
  void arrive(Arrival &arrival, ValueRange values) {
    if (active.none() || !spend(values.size() * active.size()))
      return;
    if (arrival.invocations.empty()) {
      for (Value value : values)
        arrival.values.push_back(known.evaluate(value).vec());
      arrival.invocations = active;
      return;
    }
    for (auto [kept, value] : llvm::zip_equal(arrival.values, values)) {
      Evaluator::Column column = known.evaluate(value);
      for (uint32_t id : active.set_bits()) {
        if (kept.empty() || column.empty() ||
            (arrival.invocations.test(id) && kept[id] != column[id])) {
          kept.clear();
          break;
        }
        kept[id] = column[id];
      }
    }
    arrival.invocations |= active;
  }

  /// Goes on with the invocations of `arrival`, whose values become `values`.
  void resume(const Arrival &arrival, ValueRange values) {
    active.reset() |= arrival.invocations;
    for (auto [value, column] : llvm::zip(values, arrival.values))
      known.assume(value, column);
  }

  /// Keeps the invocations for which `condition` may be `wanted`.
  void narrow(Evaluator::Column condition, bool wanted) {
    for (auto [id, holds] : llvm::enumerate(condition))
      if ((holds != 0) != wanted)
        active.reset(id);
  }

  void visit(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (active.none() || !spend(std::max(known.getCount(), kLeastCost))) {
        active.reset();
        return;
      }
      visit(&op);
    }
  }

  void visit(Operation *op) {
    for (Value result : op->getResults())
      known.forget(result);
    if (isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
      visitChoice(op);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      visitLoop(loop);
    } else if (auto block = dyn_cast<BlockOp>(op)) {
      visit(*block.getBody());
      arrive(ends[op], block.getBody()->back().getOperands());
      resume(std::exchange(ends[op], {}), op->getResults());
      maybeLeft.erase(op);
    } else if (op->getNumRegions() != 0) {
      budget = -1;
    } else if (auto jump = dyn_cast<BreakOp>(op)) {
      arrive(ends[jump.getTarget()], jump.getValues());
      if (!isSure())
        maybeLeft.insert(jump.getTarget());
    } else if (barriers.contains(op) && isSure() && active.all()) {
      compareTraces();
    }
    for (const Access *access : accessesOf.lookup(op)) {
      Trace &trace = traces[access];
      trace.isAnywhere = trace.isAnywhere || !note(*access, trace);
    }
    if (isJump(op))
      active.reset();
  }

  void visitChoice(Operation *op) {
    Evaluator::Column condition;
    if (auto branch = dyn_cast<scf::IfOp>(op))
      condition = known.evaluate(branch.getCondition());
    guesses += condition.empty() ? 1 : 0;
    llvm::BitVector before = active;
    Arrival end;
    for (Region &region : op->getRegions()) {
      active = before;
      narrow(condition, region.getRegionNumber() == 0);
      if (!region.empty())
        visit(region.front());
      arrive(end, region.empty() ? ValueRange()
                                 : region.front().back().getOperands());
    }
    guesses -= condition.empty() ? 1 : 0;
    resume(end, op->getResults());
  }

  void pass(ValueRange values, ValueRange arguments) {
    Arrival arrival;
    arrive(arrival, values);
    resume(arrival, arguments);
  }

  /// Returns whether it is known which invocations have stayed in the loop.
  bool visitIteration(scf::WhileOp loop, Arrival &end) {
    size_t leftBefore = maybeLeft.size();
    visit(*loop.getBeforeBody());
    if (active.none())
      return true;
    scf::ConditionOp test = loop.getConditionOp();
    Evaluator::Column goesOn = known.evaluate(test.getCondition());
    llvm::BitVector before = active;
    narrow(goesOn, false);
    arrive(end, test.getArgs());
    active = before;
    narrow(goesOn, true);
    guesses += goesOn.empty() ? 1 : 0;
    pass(test.getArgs(), loop.getAfterArguments());
    visit(*loop.getAfterBody());
    guesses -= goesOn.empty() ? 1 : 0;
    return !goesOn.empty() && maybeLeft.size() == leftBefore;
  }

  void visitLoop(scf::WhileOp loop) {
    Arrival end;
    pass(loop.getInits(), loop.getBeforeArguments());
    while (active.any() && spend(kLeastCost) && visitIteration(loop, end))
      pass(loop.getYieldOp().getResults(), loop.getBeforeArguments());
    for (Value counter : loop.getBeforeArguments())
      known.assume(counter, {});
    ++guesses;
    visitIteration(loop, end);
    --guesses;
    resume(end, loop.getResults());
  }

  /// Whether each active invocation is here, unless it has ended.
  bool isSure() const { return guesses == 0 && maybeLeft.empty(); }

  /// Returns whether it is known which bytes `access` touches.
  bool note(const Access &access, Trace &trace) {
    if (access.leaves.empty())
      return false;
    std::vector<uint64_t> starts(active.size());
    for (const Descent &step : access.steps) {
      Evaluator::Column indices = known.evaluate(step.index);
      uint64_t length = getPartCount(step.holder.type).value_or(0);
      if (indices.empty() || !spend(active.size()))
        return false;
      for (uint32_t id : active.set_bits()) {
        std::optional<uint64_t> offset;
        if (indices[id] < length)
          offset = layout.getOffset(step.holder, indices[id]);
        if (!offset)
          return false;
        starts[id] += *offset;
      }
    }
    for (const Leaf &leaf : access.leaves) {
      if (!spend(leaf.bytes * active.size()))
        return false;
      for (uint32_t id : active.set_bits())
        for (uint64_t byte : llvm::seq(leaf.offset, leaf.offset + leaf.bytes))
          if (uint32_t &owner =
                  trace.owners.try_emplace(starts[id] + byte, id).first->second;
              owner != id)
            owner = kSeveral;
    }
    return true;
  }

  bool overlap(const Trace &a, const Trace &b) {
    if (a.isAnywhere || b.isAnywhere || !spend(a.owners.size()))
      return true;
    return llvm::any_of(a.owners, [&](const auto &own) {
      auto other = b.owners.find(own.first);
      return other != b.owners.end() &&
             (own.second == kSeveral || own.second != other->second);
    });
  }

  void compareTraces() {
    if (!spend(traces.size() * traces.size()))
      return;
    for (const auto &[a, first] : traces)
      for (const auto &[b, second] : traces)
        if (a <= b && a->memory == b->memory && conflict(a->kind, b->kind) &&
            !collisions.contains({a, b}) && overlap(first, second)) {
          collisions.insert({a, b});
          collisions.insert({b, a});
        }
    traces.clear();
  }

  Evaluator &known;
  Layout &layout;
  DenseSet<Operation *> barriers;
  DenseMap<Operation *, SmallVector<const Access *, 1>> accessesOf;

  /// The invocations that may be at the current op.
  llvm::BitVector active;
  /// How many branches and loops around that op have an unknown condition.
  unsigned guesses = 0;
  /// The blocks around it that active invocations may have left.
  DenseSet<Operation *> maybeLeft;
  DenseMap<Operation *, Arrival> ends;
  llvm::MapVector<const Access *, Trace> traces;
  Collisions collisions;
  int64_t budget = kBudget;
};
} // namespace

std::optional<Collisions> race::rehearse(EntryOp entry, Evaluator evaluator,
                                         Layout &layout, const Order &order,
                                         const Accesses &accesses) {
  return Rehearsal(evaluator, layout, order, accesses).run(entry);
}
