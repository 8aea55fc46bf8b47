// Two accesses of one memory are no rivals if both only read, if a barrier
// always lies between them, or if no two invocations give them the same
// indices. A workgroup is small, so the last is decided by computing the
// indices, and the conditions around them, for each of its invocations. The
// stride of a reduction soon settles at zero, and is followed through its loop.

#include "Rivals.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

constexpr uint64_t kMostInvocations = 2048;
constexpr size_t kMostIterations = 34;
constexpr unsigned kDeepestExpression = 64;
/// Past this many comparisons of invocations, the pairs that are left count as
/// rivals.
constexpr int64_t kBudget = 1 << 22;

static bool isCast(Operation *op) {
  return isa_and_present<CastOp, arith::IndexCastOp, arith::IndexCastUIOp>(op);
}

/// The name and the component of the builtin that `value` is; else no name.
static std::pair<StringRef, uint64_t> matchBuiltin(Value value,
                                                   const SymbolTable &symbols) {
  uint64_t component = 0;
  while (isCast(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (auto extract = value.getDefiningOp<ExtractOp>();
      extract && extract.getPosition().size() == 1) {
    component = extract.getPosition().front();
    value = extract.getComposite();
  } else if (auto other = value.getDefiningOp<vector::ExtractOp>();
             other && other.getStaticPosition().size() == 1) {
    component = other.getStaticPosition().front();
    value = other.getSource();
  }
  while (isCast(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto load = value.getDefiningOp<LoadOp>();
  GlobalOp global = load ? getRootGlobal(load.getPointer(), symbols) : nullptr;
  if (!global || getBuiltinName(global).empty())
    return {};
  if (auto access = load.getPointer().getDefiningOp<AccessOp>();
      access && access.getStaticIndices().size() == 1)
    component = access.getStaticIndices().front();
  else if (!load.getPointer().getDefiningOp<AddressOfOp>())
    return {};
  return {getBuiltinName(global), component};
}

static std::optional<uint32_t> compute(Operation *op, uint32_t a, uint32_t b) {
  using Result = std::optional<uint32_t>;
  auto when = [](bool holds, auto make) {
    return holds ? Result(make()) : std::nullopt;
  };
  bool arePositive = b != 0 && (a | b) <= INT32_MAX;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](arith::AndIOp) { return a & b; })
      .Case([&](arith::OrIOp) { return a | b; })
      .Case([&](arith::XOrIOp) { return a ^ b; })
      .Case([&](arith::MinUIOp) { return std::min(a, b); })
      .Case([&](arith::ShLIOp) { return when(b < 32, [&] { return a << b; }); })
      .Case(
          [&](arith::ShRUIOp) { return when(b < 32, [&] { return a >> b; }); })
      .Case([&](arith::ShRSIOp) {
        return when(b < 32 && a <= INT32_MAX, [&] { return a >> b; });
      })
      .Case<arith::DivUIOp, arith::DivSIOp>(
          [&](auto) { return when(arePositive, [&] { return a / b; }); })
      .Case<arith::RemUIOp, arith::RemSIOp>(
          [&](auto) { return when(arePositive, [&] { return a % b; }); })
      .Case([&](arith::CmpIOp compare) {
        return arith::applyCmpPredicate(compare.getPredicate(), APInt(32, a),
                                        APInt(32, b));
      })
      .Default(std::nullopt);
}

namespace {
class Evaluator {
public:
  /// A value in each invocation; empty if it is not known.
  using Column = ArrayRef<uint32_t>;

  Evaluator(const SymbolTable &symbols, ArrayRef<uint32_t> size, uint32_t count)
      : symbols(symbols), size(size), count(count) {}

  void assume(Value value, Column column) {
    columns[OpFoldResult(value).getOpaqueValue()] = column.vec();
  }

  /// The invocations that the branches around `op` may let through.
  const llvm::BitVector &findActive(Operation *op) {
    auto [active, isNew] = actives.try_emplace(op->getBlock(), count, true);
    for (; isNew && !isa<EntryOp>(op); op = op->getParentOp())
      if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
        for (auto [id, holds] :
             llvm::enumerate(evaluate(branch.getCondition())))
          if ((holds != 0) != (op->getBlock() == branch.thenBlock()))
            active->second.reset(id);
    return active->second;
  }

  Column evaluate(OpFoldResult value, unsigned depth = 0) {
    if (auto found = columns.find(value.getOpaqueValue());
        found != columns.end())
      return found->second;
    std::vector<uint32_t> column;
    if (std::optional<uint64_t> number = getNumber(value))
      column.assign(count, *number);
    else if (depth < kDeepestExpression)
      column = evaluateOp(cast<Value>(value), depth + 1);
    return columns[value.getOpaqueValue()] = std::move(column);
  }

private:
  std::vector<uint32_t> evaluateOp(Value value, unsigned depth) {
    if (auto passed = dyn_cast<BlockArgument>(value))
      if (auto loop = dyn_cast<scf::WhileOp>(passed.getOwner()->getParentOp());
          loop && passed.getOwner() == loop.getAfterBody())
        return evaluate(loop.getConditionOp().getArgs()[passed.getArgNumber()],
                        depth)
            .vec();
    Operation *op = value.getDefiningOp();
    Type type = value.getType();
    if (!op || !(type.isIndex() || type.isInteger(32) || type.isInteger(1)))
      return {};
    std::vector<uint32_t> column;
    auto [builtin, component] = matchBuiltin(value, symbols);
    if (builtin == "LocalInvocationIndex")
      return {llvm::seq(count).begin(), llvm::seq(count).end()};
    if (builtin == "LocalInvocationId" && component < 3) {
      uint32_t stride = llvm::product_of(size.take_front(component));
      for (uint32_t id : llvm::seq(count))
        column.push_back(id / stride % size[component]);
      return column;
    }
    if (isCast(op))
      return evaluate(op->getOperand(0), depth).vec();
    if (op->getNumOperands() != 2 || !compute(op, 1, 1))
      return {};
    Column left = evaluate(op->getOperand(0), depth);
    for (auto [a, b] : llvm::zip(left, evaluate(op->getOperand(1), depth))) {
      std::optional<uint32_t> result = compute(op, a, b);
      if (!result)
        return {};
      column.push_back(type.isInteger(1) ? *result & 1 : *result);
    }
    return column;
  }

  const SymbolTable &symbols;
  ArrayRef<uint32_t> size;
  uint32_t count;
  DenseMap<void *, std::vector<uint32_t>> columns;
  DenseMap<Block *, llvm::BitVector> actives;
};

class Prover {
public:
  Prover(EntryOp entry, const SymbolTable &symbols)
      : symbols(symbols), size(getWorkgroupSize(entry)),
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

  const SymbolTable &symbols;
  WorkgroupSize size;
  bool isCompute;
  uint32_t count;
  int64_t budget = kBudget;
  std::map<Operation *, std::deque<Evaluator>> iterations;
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
  for (auto [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    one->rivals |= getBit(other->kind);
    one->isSafeInOneRow &= isSafeInOneRow;
    if (mayFollowByAtomics(*other, *one))
      accesses.gaps[Gap::Atomics].insert(one->op);
  }
}

void race::findRivals(EntryOp entry, const SymbolTable &symbols,
                      const Order &order, Accesses &accesses) {
  Prover prover(entry, symbols);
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
