// Programs keep sizes behind a device address, and front ends load one anew at
// each use. A loop can be tested ahead only once those loads are one value.

#include "AddressGuards.h"
#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "Steps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// The most loads that are remembered at one place.
constexpr size_t kMostAvailable = 64;
constexpr unsigned kMostRounds = 3;

bool mlir::shader::followsAddressTest(Operation *check, Operation *loop) {
  auto branch = dyn_cast<scf::IfOp>(check->getParentOp());
  if (!branch || check->getParentRegion() != &branch.getElseRegion() ||
      getFindingKind(check) != "address")
    return false;
  Operation *test = getTestOfJudgement(branch);
  return test ? loop->isAncestor(test)
              : matchPattern(branch.getCondition(), m_One());
}

std::optional<AddressLimit> AddressLimit::find(Operation *access,
                                               Value pointer) {
  Operation *guard = access->getParentOp();
  Operation *test =
      isAddressGuard(guard)
          ? getTestOfJudgement(guard->getOperand(0).getDefiningOp())
          : nullptr;
  BytePlace place = BytePlace::find(pointer);
  if (!test || place.terms.size() > 1)
    return std::nullopt;
  if (place.terms.empty())
    return AddressLimit{test->getOperand(0)};
  auto [index, count] = matchIndexCheck(test);
  if (index != place.terms.front().index || !index.getType().isInteger(32))
    return std::nullopt;
  MutableArrayRef<OpOperand> operands =
      place.terms.front().step->getOpOperands();
  OpOperand *operand =
      llvm::find_if(operands, [index = index](OpOperand &operand) {
        return operand.get() == index;
      });
  assert(operand != operands.end() && "a term's step has its index");
  return AddressLimit{test->getOperand(0), operand, count};
}

namespace {
/// Which buffers may hold other values after an op, mildest first.
enum class Change : uint8_t {
  None,
  /// Programs count on a barrier even if it does not order buffers.
  Writable,
  /// A read-only pointer may alias one that is written.
  All,
};

/// A load of a fixed place, and the value that it gives to the program.
struct Available {
  static std::optional<Available> find(Operation *op);

  bool isSame(const Available &other) const {
    return base == other.base && offset == other.offset &&
           memory == other.memory && value.getType() == other.value.getType();
  }

  Value value, base;
  int64_t offset;
  ArrayAttr memory;
  /// The worst that it outlasts.
  Change outlasts;
};

class LoadSharer {
public:
  explicit LoadSharer(FunctionOpInterface function);

  void share(Block &block, SmallVector<Available> available);
  void hoistFromCondition(scf::WhileOp loop);

  bool hasChanged = false;

private:
  /// Of each op with all that it holds.
  DenseMap<Operation *, Change> changes;
};
} // namespace

/// The load that `guard` gives, unless it holds more, such as a check for
/// races.
static LoadOp getOnlyLoad(scf::IfOp guard) {
  auto load = guard.thenYield().getOperand(0).getDefiningOp<LoadOp>();
  bool isAlone = load && load->getParentOp() == guard &&
                 llvm::all_of(*guard.thenBlock(), [&](Operation &op) {
                   return &op == load || isMemoryEffectFree(&op);
                 });
  return isAlone ? load : LoadOp();
}

std::optional<Available> Available::find(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  Change outlasts = Change::All;
  if (isAddressGuard(op) && op->getNumResults() == 1) {
    load = getOnlyLoad(cast<scf::IfOp>(op));
    if (!load || !isPlainAddressLoad(load))
      return std::nullopt;
    outlasts = isReadOnlyAddressLoad(load) ? Change::Writable : Change::None;
  } else if (!load || load.getPointer().getType().getStorage() !=
                          StorageClass::PushConstant) {
    return std::nullopt;
  }
  BytePlace place = BytePlace::find(load.getPointer());
  // A matrix's layout is not in its type.
  if (!place.terms.empty() || place.pointee.isInRows() ||
      !isa<IntegerType, VectorType, PointerType>(load.getType()))
    return std::nullopt;
  return Available{op->getResult(0), place.base, place.offset,
                   load.getMemoryAttr(), outlasts};
}

static Change getChange(Operation *op) {
  if (op->getNumRegions() != 0 || isCheck(op) || isJump(op))
    return Change::None;
  if (auto barrier = dyn_cast<BarrierOp>(op))
    return barrier.getSemantics() & static_cast<uint32_t>(
                                        spv::MemorySemanticsMask::UniformMemory)
               ? Change::All
               : Change::Writable;
  Semantics semantics = getSemantics(op);
  auto isHarmless = [&](MemoryAccess access) {
    auto pointer =
        dyn_cast<PointerType>(op->getOperand(access.operand).getType());
    if (access.coherence != Coherence::Plain)
      return false;
    return !access.writes ||
           (pointer && (!isShared(pointer) ||
                        pointer.getStorage() == StorageClass::Workgroup));
  };
  return isa<func::CallOp>(op) || semantics.fences ||
                 semantics.hasOtherEffects ||
                 !llvm::all_of(semantics.accesses, isHarmless)
             ? Change::All
             : Change::None;
}

LoadSharer::LoadSharer(FunctionOpInterface function) {
  function.walk([&](Operation *op) {
    Change own = changes[op] = std::max(changes.lookup(op), getChange(op));
    Change &outer = changes[op->getParentOp()];
    outer = std::max(outer, own);
  });
}

void LoadSharer::share(Block &block, SmallVector<Available> available) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (std::optional<Available> load = Available::find(&op)) {
      const auto *earlier = llvm::find_if(
          available, [&](const Available &one) { return one.isSame(*load); });
      if (earlier != available.end()) {
        load->value.replaceAllUsesWith(earlier->value);
        op.erase();
        hasChanged = true;
      } else if (available.size() < kMostAvailable) {
        available.push_back(*load);
      }
      continue;
    }
    llvm::erase_if(available, [&](const Available &one) {
      return one.outlasts < changes.lookup(&op);
    });
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        share(inner, available);
  }
}

/// What a loop does first, it does at least once.
void LoadSharer::hoistFromCondition(scf::WhileOp loop) {
  Operation *whole = getWhole(loop);
  SetVector<Operation *> invariant;
  auto isInvariant = [&](Operation *op) {
    auto usesFixedValues = [&](Operation *inner) {
      return WalkResult(
          success(llvm::all_of(inner->getOperands(), [&](Value value) {
            return isDefinedOutside(value, whole) ||
                   !isDefinedOutside(value, op) ||
                   invariant.contains(value.getDefiningOp());
          })));
    };
    return !op->walk(usesFixedValues).wasInterrupted();
  };
  for (Operation &op :
       llvm::make_early_inc_range(loop.getBeforeBody()->without_terminator())) {
    std::optional<Available> load = Available::find(&op);
    bool isPure = op.getNumRegions() == 0 && isMemoryEffectFree(&op);
    bool mayMove =
        load ? load->outlasts >= changes.lookup(loop)
             : isPure || isAddressTest(&op) || getTestOfJudgement(&op);
    if (mayMove && isInvariant(&op))
      invariant.insert(&op);
    else if (!isPure)
      return;
    if (!isAddressGuard(&op))
      continue;
    for (Operation *moved : invariant.takeVector())
      moved->moveBefore(whole);
    hasChanged = true;
  }
}

void mlir::shader::shareAddressLoads(FunctionOpInterface function,
                                     const SymbolTable &symbols) {
  if (!function
           .walk([](scf::IfOp branch) {
             return WalkResult(success(!isAddressGuard(branch)));
           })
           .wasInterrupted())
    return;
  // Folding merges the casts of equal pointers, which lets more loads be
  // shared.
  for (unsigned round = 0; round < kMostRounds; ++round) {
    LoadSharer sharer(function);
    SmallVector<scf::WhileOp> loops;
    function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
    for (scf::WhileOp loop : loops)
      sharer.hoistFromCondition(loop);
    sharer.share(function.front(), {});
    if (!sharer.hasChanged)
      break;
    foldFunction(function, symbols);
  }
}
