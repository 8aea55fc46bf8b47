#include "ShaderDialect/Analysis/Pointers.h"
#include "Steps.h"
#include "SureUse.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

/// The most copies that are made of one op when it moves back to its uses.
constexpr size_t kMostCopies = 8;

namespace {
/// Marks a hoisted op through its location, which also holds the number of
/// loops that the op has left. A location survives folding and cloning, and
/// hinders neither.
struct Hoisted {};
} // namespace

static OpaqueLoc getHoistMark(Operation *op) {
  auto mark = dyn_cast<OpaqueLoc>(op->getLoc());
  return mark && mark.getUnderlyingTypeID() == TypeID::get<Hoisted>() ? mark
                                                                      : nullptr;
}

static void hoist(Operation *op, scf::WhileOp loop, Operation *place) {
  op->moveBefore(place);
  if (!isMemoryEffectFree(op) || isa<ArrayLengthOp, RoomAtOp, HostWordOp>(op))
    return;
  OpaqueLoc mark = getHoistMark(op);
  op->setLoc(OpaqueLoc::get((mark ? mark.getUnderlyingLocation() : 0) +
                                !runsOnce(loop),
                            TypeID::get<Hoisted>(),
                            mark ? mark.getFallbackLocation() : op->getLoc()));
}

/// Whether `load` reads the same in each iteration of a loop that writes
/// nothing.
static bool readsQuietMemory(LoadOp load, const SymbolTable &symbols) {
  GlobalOp global = getRootGlobal(load.getPointer(), symbols);
  return global &&
         global.getType().getStorage() == spv::StorageClass::StorageBuffer &&
         isPlain(load, symbols);
}

static void hoistFrom(scf::WhileOp loop, const SymbolTable &symbols) {
  bool hasCheck = false;
  bool writes = false;
  loop.walk([&](Operation *op) {
    hasCheck |= isCheck(op);
    writes |= !isCheck(op) && !isJump(op) && !getSemantics(op).onlyReads();
  });
  if (!hasCheck)
    return;
  Operation *place = loop;
  if (isa<BlockOp>(loop->getParentOp()) && !loop->getPrevNode())
    place = loop->getParentOp();
  auto isInvariant = [&](Operation *op) {
    return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
           llvm::all_of(op->getOperands(),
                        [&](Value v) { return isDefinedOutside(v, place); });
  };
  // Only integers and pointers matter to the analysis. The driver hoists the
  // rest.
  auto makesIndex = [](Operation *op) {
    return llvm::all_of(op->getResultTypes(), [](Type type) {
      return isa<IntegerType, PointerType>(getElementTypeOrSelf(type));
    });
  };
  auto isStill = [&](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return load && (readsImmutableMemory(load, symbols) ||
                    (!writes && readsQuietMemory(load, symbols)));
  };

  auto isInvariantGuard = [&](Operation *op) {
    auto guard = dyn_cast<scf::IfOp>(op);
    if (!guard || !isGuardCondition(guard.getCondition()) || !makesIndex(op))
      return false;
    auto mayMove = [&](Operation *inner) {
      bool isFixed = llvm::all_of(inner->getOperands(), [&](Value value) {
        return isDefinedOutside(value, place) || !isDefinedOutside(value, op);
      });
      return WalkResult(success(isFixed && (inner == op || isStill(inner) ||
                                            isMemoryEffectFree(inner))));
    };
    return !op->walk(mayMove).wasInterrupted();
  };

  // The ops at the start of the loop's test run at least once, so they may move
  // out even if they can fail.
  for (Operation &op : llvm::make_early_inc_range(*loop.getBeforeBody())) {
    if (isInvariant(&op) && makesIndex(&op) &&
        ((isCheck(&op) && !runsOnce(loop)) || isStill(&op) ||
         isMemoryEffectFree(&op)))
      hoist(&op, loop, place);
    else if (isInvariantGuard(&op))
      op.moveBefore(place);
    else if (op.getNumRegions() != 0 ||
             !(isMemoryEffectFree(&op) || isa<LoadOp>(op)))
      break;
  }
  SureUse sure(place, symbols);
  SmallVector<Operation *> ops;
  loop.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    if (!isInvariant(op) || !makesIndex(op) ||
        !(isHarmlessIfBound(op, symbols) ||
          (isStill(op) && isAlwaysInBounds(op->getOperand(0)))) ||
        !sure.isBoundFor(op).is(true))
      continue;
    auto guard = dyn_cast<scf::IfOp>(op->getParentOp());
    // The descriptor of a load that has a guard may be bad.
    if (!isa<LoadOp>(op) || !getUsedDescriptor(op, symbols) || !guard ||
        !isGuardCondition(guard.getCondition()))
      hoist(op, loop, place);
  }
}

void mlir::shader::hoistInvariants(FunctionOpInterface function,
                                   const SymbolTable &symbols) {
  SmallVector<scf::WhileOp> loops;
  function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
  for (scf::WhileOp loop : loops)
    hoistFrom(loop, symbols);
}

/// Moves copies of `op` as close as possible to `uses`, which lie in `block`.
/// It makes at most `copies` of them, and enters at most `loops` loops.
static void sink(Operation *op, Block &block, ArrayRef<OpOperand *> uses,
                 size_t loops, size_t copies) {
  llvm::MapVector<Block *, SmallVector<OpOperand *>> groups;
  bool stops = false;
  for (OpOperand *use : uses) {
    Block *inner = use->getOwner()->getBlock();
    while (inner != &block && inner->getParentOp()->getBlock() != &block)
      inner = inner->getParentOp()->getBlock();
    stops |= inner == &block ||
             (loops == 0 && isa<scf::WhileOp>(inner->getParentOp()));
    groups[inner].push_back(use);
  }
  if (!stops && groups.size() <= copies) {
    for (auto &[inner, own] : groups)
      sink(op, *inner, own, loops - isa<scf::WhileOp>(inner->getParentOp()),
           copies / groups.size());
  } else if (&block != op->getBlock()) {
    Operation *copy = OpBuilder::atBlockBegin(&block).clone(*op);
    for (OpOperand *use : uses)
      use->set(copy->getResult(0));
  }
}

void mlir::shader::sinkInvariants(FunctionOpInterface function) {
  SmallVector<std::pair<Operation *, size_t>> hoisted;
  function.walk([&](Operation *op) {
    if (OpaqueLoc mark = getHoistMark(op)) {
      op->setLoc(mark.getFallbackLocation());
      if (op->getNumResults() == 1 && op->getNumOperands() != 0 &&
          isMemoryEffectFree(op))
        hoisted.emplace_back(op, mark.getUnderlyingLocation());
    }
  });
  for (auto [op, loops] : llvm::reverse(hoisted)) {
    sink(op, *op->getBlock(),
         llvm::to_vector(llvm::make_pointer_range(op->getUses())), loops,
         kMostCopies);
    if (op->use_empty())
      op->erase();
  }
}
