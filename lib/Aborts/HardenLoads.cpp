#include "HardenLoads.h"
#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Addresses.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Unrolling.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::shader;

static bool isAddress(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer &&
         pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer;
}

static void hardenWhere(FunctionOpInterface function,
                        function_ref<bool(LoadOp)> mayBeBad) {
  SmallVector<LoadOp> loads;
  function.walk([&](LoadOp load) {
    if (isAddress(load.getPointer().getType()) && mayBeBad(load))
      loads.push_back(load);
  });
  if (loads.empty())
    return;
  for (LoadOp load : loads) {
    Emitter emit(load);
    WordPair address =
        WordPair::split(emit, emit.instr(VectorType::get(2, emit.getI32Type()),
                                         Opcode::Bitcast, load.getPointer()));
    Value loaded = emit.variable(load.getType());
    // After an abort the driver can tell that the guard itself always passes.
    emit.ifThen(emit.bitNot(address.isZero(emit)), [&] {
      emit.repeat([&] {
        emit.store(emit.clone(*load)->getResult(0), loaded);
        // No good access has this address.
        return emit.equal(emit.bitAnd(address.low, address.high), emit.i32(-1));
      });
    });
    load.replaceAllUsesWith(emit.load(loaded));
    load.erase();
  }
  allowAddressPairs(function->getParentOfType<ModuleOp>());
  promoteVariables(function);
}

void mlir::shader::hardenAddressGuards(ModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>())
    hardenWhere(function, [](LoadOp load) {
      Operation *guard = load->getParentOp();
      return isa<scf::IfOp>(guard) && getFindingKind(guard) == "address";
    });
}

/// Whether the pointer of `load` may be merged with poison where a region ends.
/// Lavapipe then keeps it in a variable, which a skipped region leaves unset.
static bool crossesRegions(LoadOp load) {
  auto isMerged = [](Value pointer) {
    Operation *source = pointer.getDefiningOp();
    return !source || source->getNumRegions() != 0 ||
           llvm::any_of(pointer.getUsers(),
                        llvm::IsaPred<BreakOp, YieldOp, scf::YieldOp>);
  };
  Value pointer = load.getPointer();
  while (!isMerged(pointer)) {
    auto access = pointer.getDefiningOp<AccessOp>();
    if (!access)
      return isMerged(BytePlace::find(pointer).base);
    pointer = access.getBase();
  }
  return true;
}

void mlir::shader::hardenMadeUpAddresses(ModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    bool makesUp = false;
    function.walk([&](Operation *op) {
      makesUp |= isa<ub::PoisonOp>(op) && !op->use_empty() &&
                 isAddress(op->getResult(0).getType());
    });
    if (makesUp)
      hardenWhere(function, crossesRegions);
  }
}

/// Whether each run of `loop` that ends by its test has computed an address.
static bool computesAddressFirst(scf::WhileOp loop) {
  for (Operation &op : *loop.getBeforeBody()) {
    auto inner = dyn_cast<scf::WhileOp>(op);
    if (inner ? computesAddressFirst(inner)
              : llvm::any_of(op.getResultTypes(), isAddress))
      return true;
  }
  return false;
}

/// Once its invocations have taken an exit, lavapipe still finishes the
/// iteration of each loop around that exit.
static bool leaksAddress(Operation *op) {
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop || runsOnce(loop) || !computesAddressFirst(loop))
    return false;
  for (; loop; loop = loop->getParentOfType<scf::WhileOp>())
    if (!runsOnce(loop) && !findExits(loop).empty())
      return true;
  return false;
}

/// Visits each op in `op` that lies in an op that `leaks`, or that every way
/// reaches through one. `isLater` says that of `op` itself. Returns it for the
/// op after.
static bool visitAfter(Operation *op, bool isLater,
                       function_ref<bool(Operation *)> leaks,
                       function_ref<void(Operation *)> visit) {
  if (isLater || leaks(op)) {
    op->walk(visit);
    return true;
  }
  bool isBranch = isa<scf::IfOp, scf::IndexSwitchOp>(op);
  for (Region &region : op->getRegions()) {
    for (Operation &inner : region.getOps())
      isLater = visitAfter(&inner, isLater, leaks, visit);
    isLater &= !isBranch;
  }
  return isLater;
}

void mlir::shader::hardenLoadsAfterLoops(ModuleOp module) {
  shader::CallGraph graph(module);
  DenseSet<Operation *> leaking = graph.findUsers(leaksAddress);
  if (leaking.empty())
    return;
  auto leaks = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return call ? leaking.contains(graph.getCallee(call)) : leaksAddress(op);
  };
  DenseSet<Operation *> calledLater;
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst())) {
    DenseSet<Operation *> later;
    visitAfter(function, calledLater.contains(function), leaks,
               [&](Operation *op) {
                 later.insert(op);
                 if (auto call = dyn_cast<func::CallOp>(op))
                   calledLater.insert(graph.getCallee(call));
               });
    hardenWhere(function, [&](LoadOp load) { return later.contains(load); });
  }
}
