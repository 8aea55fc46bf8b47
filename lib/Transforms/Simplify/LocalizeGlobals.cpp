// GLSL makes a private variable of everything that is declared outside a
// function, and no analysis follows a value through one.

#include "LocalizeGlobals.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

static bool isLoadedOrStored(OpOperand &use) {
  auto store = dyn_cast<StoreOp>(use.getOwner());
  return store ? &use == &store.getPointerMutable()
               : isa<LoadOp>(use.getOwner());
}

static bool isPlainUse(OpOperand &use) {
  auto access = dyn_cast<AccessOp>(use.getOwner());
  // A report of a bad index names the global.
  return access ? access->getNumOperands() == 1 && isAlwaysInBounds(access) &&
                      llvm::all_of(access->getUses(), isLoadedOrStored)
                : isLoadedOrStored(use);
}

static DenseSet<Operation *> findFunctionsThatRunOnce(ModuleOp module) {
  shader::CallGraph graph(module);
  DenseSet<Operation *> once;
  for (Operation *function : llvm::reverse(graph.getCalleesFirst())) {
    ArrayRef<func::CallOp> calls = graph.getCallsTo(function);
    if (isa<EntryOp>(function) ||
        (calls.size() == 1 && !graph.getCallbacks().contains(function) &&
         once.contains(calls[0]->getParentOfType<FunctionOpInterface>()) &&
         !calls[0]->getParentOfType<scf::WhileOp>()))
      once.insert(function);
  }
  return once;
}

static void localize(GlobalOp global, ArrayRef<AddressOfOp> addresses,
                     FunctionOpInterface function) {
  Type declared = global.getType().getPointee();
  // Once promoted, a signless counter is in plain sight of loop analyses.
  Type held = isa<VectorType>(declared) ? declared : getSignless(declared);
  Emitter emit(&function.front().front());
  emit.setLoc(global.getLoc());
  Value variable =
      VariableOp::create(emit, PointerType::get(held, StorageClass::Function));
  auto store = [&](Value value) {
    emit.store(emit.reinterpret(value, held), variable);
  };
  if (auto symbol =
          dyn_cast_if_present<FlatSymbolRefAttr>(global.getInitializerAttr()))
    store(GetOp::create(emit, declared, symbol));
  else if (Attribute initial = global.getInitializerAttr())
    store(createConstant(emit, global.getLoc(), declared, initial));

  for (AddressOfOp address : addresses) {
    for (Operation *user : llvm::to_vector(address->getUsers())) {
      emit.setInsertionPoint(user);
      emit.setLoc(user->getLoc());
      if (auto access = dyn_cast<AccessOp>(user)) {
        access.getResult().setType(PointerType::get(
            access.getType().getPointee(), StorageClass::Function));
      } else if (held != declared) {
        if (auto write = dyn_cast<StoreOp>(user))
          store(write.getValue());
        else
          user->getResult(0).replaceAllUsesWith(
              emit.reinterpret(emit.load(variable), declared));
        user->erase();
      }
    }
    address.replaceAllUsesWith(variable);
    address.erase();
  }
}

void mlir::shader::localizeGlobals(ModuleOp module) {
  llvm::MapVector<StringAttr, std::pair<GlobalOp, SmallVector<AddressOfOp, 1>>>
      candidates;
  for (auto global : module.getOps<GlobalOp>())
    if (global.getType().getStorage() == StorageClass::Private &&
        getElementTypeOrSelf(global.getType().getPointee()).isIntOrFloat())
      candidates[global.getSymNameAttr()].first = global;
  if (candidates.empty())
    return;
  module.walk([&](AddressOfOp address) {
    if (auto *found = candidates.find(address.getGlobalAttr().getAttr());
        found != candidates.end())
      found->second.second.push_back(address);
  });
  DenseSet<Operation *> once = findFunctionsThatRunOnce(module);
  for (auto &[global, addresses] : llvm::make_second_range(candidates)) {
    if (addresses.empty())
      continue;
    auto function = addresses.front()->getParentOfType<FunctionOpInterface>();
    if (once.contains(function) &&
        llvm::all_of(addresses, [&](AddressOfOp address) {
          return function->isAncestor(address) &&
                 llvm::all_of(address->getUses(), isPlainUse);
        }))
      localize(global, addresses, function);
  }
}
