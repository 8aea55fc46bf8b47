// Two accesses of one memory are no rivals if both only read, if a barrier
// always lies between them, or if no two invocations give them the same
// indices. A workgroup is small, so the last is decided by computing the
// indices, and the conditions around them, for each of its invocations. The
// stride of a reduction soon settles at zero, and is followed through its loop.
// The pairs that are left in workgroup memory get a rehearsal of the whole
// entry point, which takes longer, and needs to know its loops' bounds.

#include "Rivals.h"
#include "Rehearsal.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

constexpr uint64_t kMostInvocations = 2048;
constexpr size_t kMostIterations = 34;
/// Past this many comparisons of invocations, the pairs that are left count as
/// rivals.
constexpr int64_t kBudget = 1 << 22;

namespace {
class Prover {
public:
  Prover(EntryOp entry, const SymbolTable &symbols, Layout &layout,
         const Order &order, const Accesses &accesses)
      : entry(entry), symbols(symbols), layout(layout), order(order),
        accesses(accesses), size(getWorkgroupSize(entry)),
        isCompute(entry.getStage() == Stage::Compute) {
    uint64_t product = size.empty() ? 0 : 1;
    for (uint64_t length : size)
      product = llvm::SaturatingMultiply(product, length);
    count = product <= kMostInvocations ? product : 0;
  }

  /// Whether a constant index, such as a struct's member, keeps them apart.
  static bool areDisjoint(const Access &a, const Access &b) {
    return llvm::any_of(llvm::zip(a.steps, b.steps), [](auto steps) {
      std::optional<uint64_t> first = getNumber(std::get<0>(steps).index);
      std::optional<uint64_t> second = getNumber(std::get<1>(steps).index);
      return first && second && first != second;
    });
  }

  /// Whether both take the invocation's global x as the same index, and the
  /// workgroup is one row.
  bool areOwnedInOneRow(const Access &a, const Access &b) const {
    auto isGlobalX = [&](const Descent &step) {
      auto index = dyn_cast<Value>(step.index);
      return index &&
             matchBuiltin(index, symbols) ==
                 std::pair<StringRef, uint64_t>("GlobalInvocationId", 0);
    };
    return isCompute && !size.empty() && size[1] == 1 && size[2] == 1 &&
           llvm::any_of(llvm::zip(a.steps, b.steps), [&](auto steps) {
             return isGlobalX(std::get<0>(steps)) &&
                    isGlobalX(std::get<1>(steps));
           });
  }

  /// Whether no two invocations of a workgroup give them the same indices.
  bool areOwned(const Access &a, const Access &b) {
    return count != 0 &&
           llvm::all_of(getIterations(a.loop == b.loop ? a.loop : nullptr),
                        [&](Evaluator &one) { return areOwned(a, b, one); });
  }

  /// Whether a rehearsal has shown that they never race.
  bool areApart(const Access &a, const Access &b) {
    if (count != 0 && !std::exchange(isRehearsed, true))
      collisions =
          rehearse(entry, {symbols, size, count}, layout, order, accesses);
    return collisions && !collisions->contains({&a, &b});
  }

private:
  /// One for each value that a counter of `loop` takes, or else one that knows
  /// no counter.
  std::deque<Evaluator> &getIterations(Operation *op) {
    std::deque<Evaluator> &all = iterations[op];
    if (!all.empty())
      return all;
    if (auto loop = cast_if_present<scf::WhileOp>(op)) {
      for (auto [first, counter, next] :
           llvm::zip_equal(loop.getInits(), loop.getBeforeArguments(),
                           loop.getYieldOp().getResults())) {
        Evaluator::Column column =
            getIterations(nullptr).front().evaluate(first);
        while (!column.empty() && all.size() < kMostIterations) {
          all.emplace_back(symbols, size, count).assume(counter, column);
          Evaluator::Column following = all.back().evaluate(next);
          if (following == column)
            return all;
          column = following;
        }
        all.clear();
      }
    }
    all.emplace_back(symbols, size, count);
    return all;
  }

  bool areOwned(const Access &a, const Access &b, Evaluator &known) {
    if ((budget -= count) < 0)
      return false;
    std::vector<uint64_t> first(count), second(count);
    for (auto [ours, theirs] : llvm::zip(a.steps, b.steps)) {
      Evaluator::Column left = known.evaluate(ours.index);
      Evaluator::Column right = known.evaluate(theirs.index);
      if (left.empty() || right.empty())
        continue;
      // Keys that collide only keep a rival.
      for (uint32_t id : llvm::seq(count)) {
        first[id] = (first[id] * 65599 + left[id]) & INT64_MAX;
        second[id] = (second[id] * 65599 + right[id]) & INT64_MAX;
      }
    }
    // The invocation that has each key, or `count` for several.
    DenseMap<uint64_t, uint32_t> owners;
    for (uint32_t id : known.findActive(a.op).set_bits())
      if (auto [owner, isNew] = owners.try_emplace(first[id], id); !isNew)
        owner->second = count;
    return llvm::all_of(known.findActive(b.op).set_bits(), [&](uint32_t id) {
      return owners.lookup_or(second[id], id) == id;
    });
  }

  EntryOp entry;
  const SymbolTable &symbols;
  Layout &layout;
  const Order &order;
  const Accesses &accesses;
  WorkgroupSize size;
  bool isCompute;
  uint32_t count;
  int64_t budget = kBudget;
  std::map<Operation *, std::deque<Evaluator>> iterations;
  bool isRehearsed = false;
  std::optional<Collisions> collisions;
};
} // namespace

static bool mayFollowByAtomics(const Access &first, const Access &second) {
  return (first.released.near && second.acquired.near) ||
         (first.released.far && second.acquired.far);
}

static void compare(Access &a, Access &b, const Order &order, Prover &prover,
                    Accesses &accesses) {
  if (!conflict(a.kind, b.kind) || !order.mayMeet(a, b))
    return;
  bool isSafeInOneRow = false;
  bool areRivalsAlready =
      (a.rivals & getBit(b.kind)) != 0 && (b.rivals & getBit(a.kind)) != 0;
  // The indices of a cooperative matrix tell only where it starts.
  if (a.global && a.global == b.global && !a.matrix && !b.matrix) {
    if (Prover::areDisjoint(a, b))
      return;
    if (a.memory->space == Space::Buffer)
      isSafeInOneRow = prover.areOwnedInOneRow(a, b);
    else if (!areRivalsAlready && prover.areOwned(a, b))
      return;
  }
  if (a.memory->space == Space::Workgroup && prover.areApart(a, b))
    return;
  for (auto [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    one->rivals |= getBit(other->kind);
    one->isSafeInOneRow &= isSafeInOneRow;
    if (mayFollowByAtomics(*other, *one))
      accesses.gaps[Gap::Atomics].insert(one->op);
  }
}

void race::findRivals(EntryOp entry, const SymbolTable &symbols, Layout &layout,
                      const Order &order, Accesses &accesses) {
  Prover prover(entry, symbols, layout, order, accesses);
  std::vector<SmallVector<Access *>> byMemory(accesses.memories.size());
  for (Access &access : accesses.all) {
    SmallVector<Access *> &earlier = byMemory[access.memory->number];
    earlier.push_back(&access);
    for (Access *other : earlier)
      compare(*other, access, order, prover, accesses);
  }
  llvm::erase_if(accesses.all,
                 [](const Access &access) { return access.rivals == 0; });
}
