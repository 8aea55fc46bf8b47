#include "ShaderDialect/Analysis/Pointers.h"
#include "Steps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

/// Whether `load` reads the same in each iteration of a loop that writes
/// nothing.
static bool readsQuietMemory(LoadOp load, const SymbolTable &symbols) {
  GlobalOp global = getRootGlobal(load.getPointer(), symbols);
  if (!global || load.isVolatile() || load.getMemory() ||
      global.getType().getStorage() != spv::StorageClass::StorageBuffer)
    return false;
  auto block = dyn_cast<StructType>(global.getType().getPointee());
  return block &&
         llvm::none_of(ArrayRef<StringRef>{"Coherent", "Volatile"},
                       [&](StringRef name) {
                         return global.getDecoration(name) ||
                                llvm::any_of(block.getMemberDecorations(),
                                             [&](DictionaryAttr member) {
                                               return member.contains(name);
                                             });
                       });
}

static void hoistFrom(scf::WhileOp loop, const SymbolTable &symbols) {
  bool hasCheck = false;
  bool writes = false;
  loop.walk([&](Operation *op) {
    hasCheck |= isCheck(op);
    writes |= op->getNumRegions() == 0 && !isCheck(op) && !isJump(op) &&
              !isMemoryEffectFree(op) &&
              !hasSingleEffect<MemoryEffects::Read>(op);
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
  // Only what an index can be made of; the rest is the driver's business.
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

  // What the loop does first, it does at least once.
  for (Operation &op : llvm::make_early_inc_range(*loop.getBeforeBody())) {
    if (isInvariant(&op) && makesIndex(&op) &&
        ((isCheck(&op) && !runsOnce(loop)) || isStill(&op) ||
         isMemoryEffectFree(&op)))
      op.moveBefore(place);
    else if (op.getNumRegions() != 0 ||
             !(isMemoryEffectFree(&op) || isa<LoadOp>(op)))
      break;
  }
  SmallVector<Operation *> ops;
  loop.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    if (isInvariant(op) && makesIndex(op) &&
        (isHarmlessAnywhere(op, symbols) ||
         (isStill(op) && isAlwaysInBounds(op->getOperand(0)))))
      op->moveBefore(place);
}

void mlir::shader::hoistInvariants(FunctionOpInterface function,
                                   const SymbolTable &symbols) {
  SmallVector<scf::WhileOp> loops;
  function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
  for (scf::WhileOp loop : loops)
    hoistFrom(loop, symbols);
}
