#include "MemRefVariables.h"
#include "Atomics.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// Inlining the functions that return memrefs may add this many ops.
constexpr size_t kMostInlinedOps = 1 << 20;

bool mlir::shader::isWritable(GlobalOp global) {
  StorageClass storage = global.getType().getStorage();
  auto block = dyn_cast<StructType>(global.getType().getPointee());
  if (storage == StorageClass::Uniform &&
      !(block && block.getDecorations().contains("BufferBlock")))
    return false;
  return storage != StorageClass::PushConstant &&
         storage != StorageClass::Input && !global.getConstant() &&
         !global.getDecoration("NonWritable");
}

static LogicalResult lowerGlobal(memref::GlobalOp op, Globals &globals) {
  auto values =
      dyn_cast_if_present<DenseElementsAttr>(op.getConstantInitValue());
  if (!values) {
    InFlightDiagnostic error = op.emitError(
        "a memref.global of a shader must be constant, with its values");
    error.attachNote()
        << "for memory that changes, use a parameter of the entry point";
    return error;
  }
  FailureOr<Type> type = getVariableType(op.getLoc(), op.getType());
  if (failed(type))
    return failure();
  Location loc = op.getLoc();
  StringRef name = op.getSymName();
  bool isScalar = op.getType().getRank() == 0;
  globals.getSymbols().erase(op);
  GlobalOp global = globals.create(loc, name, *type, StorageClass::Private);
  global.setConstant(true);
  if (isScalar)
    global.setInitializerAttr(values.getSplatValue<Attribute>());
  else if (!values.empty())
    global.setInitializerAttr(values.reshape(RankedTensorType::get(
        values.getNumElements(), values.getElementType())));
  return success();
}

/// The variable stands at the start of the function, so that it is in reach
/// wherever control flow takes the memref.
static LogicalResult lowerAllocation(Operation *op,
                                     FunctionOpInterface function) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  FailureOr<Type> held = getVariableType(op->getLoc(), type);
  if (failed(held))
    return failure();
  if (type.getMemorySpace())
    return op->emitError(
        "an allocation is private to the invocation and has no "
        "memory space; workgroup memory is a parameter of the entry point, or "
        "an attribution of a gpu.func");
  Emitter emit(op);
  Value variable = createVariable(function.front(), op->getLoc(), *held);
  op->getResult(0).replaceAllUsesWith(createWholeView(emit, variable, type));
  op->erase();
  return success();
}

static LogicalResult prepare(FunctionOpInterface function, Globals &globals) {
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (isa<memref::AllocaOp, memref::AllocOp>(op))
      return lowerAllocation(op, function);
    if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
      Emitter emit(op);
      Value variable =
          emit.addressOf(globals.getSymbols().lookup<GlobalOp>(get.getName()));
      get.replaceAllUsesWith(createWholeView(emit, variable, get.getType()));
      get.erase();
    } else if (isa<scf::IfOp, scf::WhileOp, scf::IndexSwitchOp, BlockOp>(op) &&
               (llvm::any_of(op->getResultTypes(), isMemRef) ||
                llvm::any_of(op->getOperandTypes(), isMemRef))) {
      demoteValues(op, isMemRef);
    }
    return WalkResult::advance();
  });
  // A poison memref stands for one that is never read, so it need not be
  // stored.
  function.walk([](StoreOp store) {
    if (isMemRef(store.getValue().getType()) &&
        store.getValue().getDefiningOp<ub::PoisonOp>())
      store.erase();
  });
  function.walk([](ub::PoisonOp poison) {
    if (poison->use_empty())
      poison.erase();
  });
  return failure(result.wasInterrupted());
}

/// A caller must know which variable a result lies in.
static LogicalResult inlineReturnedMemRefs(const shader::CallGraph &graph) {
  size_t added = 0;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    for (func::CallOp call : graph.getCallsIn(function)) {
      if (llvm::none_of(call.getResultTypes(), isMemRef))
        continue;
      func::FuncOp callee = graph.getCallee(call);
      callee.walk([&](Operation *) { ++added; });
      if (added > kMostInlinedOps)
        return call.emitError()
               << "functions that return a memref are inlined, "
               << "and here that passes the limit of " << kMostInlinedOps
               << " ops";
      inlineStructuredCall(call, callee);
    }
  }
  return success();
}

LogicalResult mlir::shader::createMemRefVariables(Globals &globals) {
  ModuleOp module = globals.getModule();
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!function.getFunctionBody().hasOneBlock())
      return function.emitError("run --shader-structurize first");
  for (auto op : llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
    if (failed(lowerGlobal(op, globals)))
      return failure();
  if (failed(inlineReturnedMemRefs(CallGraph(module))))
    return failure();
  for (auto function : module.getOps<FunctionOpInterface>())
    if (failed(prepare(function, globals)))
      return failure();
  return success();
}

IntegerTwins mlir::shader::createIntegerTwins(Globals &globals) {
  ModuleOp module = globals.getModule();
  DenseSet<Type> floats;
  SetVector<GlobalOp> viewed;
  module.walk([&](Operation *op) {
    if (Type type = getExchangedFloat(op))
      floats.insert(type);
  });
  if (floats.empty())
    return IntegerTwins();
  module.walk([&](ViewOp view) {
    GlobalOp global = getRootGlobal(view.getVariable(), globals.getSymbols());
    if (global && floats.contains(view.getType().getElementType()) &&
        isWritable(global) && isShared(global.getType()))
      viewed.insert(global);
  });

  AttrTypeReplacer toIntegers;
  toIntegers.addReplacement([](FloatType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  IntegerTwins twins;
  for (GlobalOp global : viewed) {
    DictionaryAttr decorations = global.getDecorationsAttr();
    twins[global] = globals.create(
        global.getLoc(), global.getDisplayName(),
        toIntegers.replace(global.getType().getPointee()),
        global.getType().getStorage(),
        decorations ? decorations.getValue() : ArrayRef<NamedAttribute>());
  }
  // Unlisted, the original takes no workgroup memory.
  for (auto entry : module.getOps<EntryOp>()) {
    if (ArrayAttr listed = entry.getInterfaceAttr())
      entry.setInterfaceAttr(
          ArrayAttr::get(module.getContext(),
                         llvm::filter_to_vector(listed, [&](Attribute name) {
                           auto global = globals.getSymbols().lookup<GlobalOp>(
                               cast<FlatSymbolRefAttr>(name).getAttr());
                           return !twins.contains(global) || getBinding(global);
                         })));
  }
  return twins;
}
