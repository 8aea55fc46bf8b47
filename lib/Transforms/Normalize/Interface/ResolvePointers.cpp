// Users write one plain type for a struct wherever it lies, but SPIR-V has a
// type for each layout. Copying part by part converts between them without
// OpCopyLogical, which naga and SPIR-V before 1.4 lack.

#include "Handles.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// An array that would take more accesses than this is copied by a loop.
constexpr uint64_t kMostUnrolled = 16;
/// One load or store may become this many.
constexpr uint64_t kMostAccesses = 1 << 14;

static Type getPointee(Value pointer) {
  return cast<PointerType>(pointer.getType()).getPointee();
}

namespace {
/// Writes the accesses for one load or store.
class Copier {
public:
  Copier(Emitter &emit, ArrayAttr memory) : emit(emit), memory(memory) {}

  LogicalResult verify(Value pointer, Type type) {
    if (isa<StructType, ArrayType>(type) && !isStorable(type))
      return emit.emitError("a runtime array or an array of descriptors cannot "
                            "be loaded or stored whole");
    if (!isWhole(pointer, type) && countAccesses(type) > kMostAccesses)
      return emit.emitError() << "copying this struct passes the limit of "
                              << kMostAccesses << " accesses";
    return success();
  }

  Value load(Value pointer, Type type) {
    if (isWhole(pointer, type))
      return emit.reinterpret(LoadOp::create(emit, pointer, memory), type);
    if (isLooped(type)) {
      Value copy = emit.variable(type);
      forEachElement(type, [&](Value index) {
        Value part = load(emit.access(pointer, {index}), getPartType(type, 0));
        emit.store(part, emit.access(copy, {index}));
      });
      return emit.load(copy);
    }
    SmallVector<Value> parts;
    for (int64_t index : llvm::seq(getPartCount(type).value_or(0)))
      parts.push_back(load(getPart(pointer, index), getPartType(type, index)));
    return ConstructOp::create(emit, type, parts);
  }

  void store(Value value, Value pointer) {
    Type type = value.getType();
    if (isWhole(pointer, type)) {
      StoreOp::create(emit, emit.reinterpret(value, getPointee(pointer)),
                      pointer, memory);
    } else if (isLooped(type)) {
      Value copy = emit.variable(type);
      emit.store(value, copy);
      forEachElement(type, [&](Value index) {
        Value part = emit.load(emit.access(copy, {index}));
        store(part, emit.access(pointer, {index}));
      });
    } else {
      for (int64_t index : llvm::seq(getPartCount(type).value_or(0))) {
        Value part = ExtractOp::create(emit, value, index);
        store(part, getPart(pointer, index));
      }
    }
  }

private:
  /// Drivers have miscompiled a task payload that is written whole.
  static bool isWhole(Value pointer, Type type) {
    return !isa<StructType, ArrayType>(type) ||
           (getPointee(pointer) == type &&
            (!getPartCount(type) ||
             cast<PointerType>(pointer.getType()).getStorage() !=
                 StorageClass::TaskPayloadWorkgroupEXT));
  }

  bool isLooped(Type type) {
    return isa<ArrayType>(type) && getPartCount(type).value_or(0) *
                                           countAccesses(getPartType(type, 0)) >
                                       kMostUnrolled;
  }

  /// Saturates just past the limit.
  uint64_t countAccesses(Type type) {
    if (!isa<StructType, ArrayType>(type))
      return 1;
    if (uint64_t known = counts.lookup(type))
      return known;
    uint64_t count = 1;
    if (isLooped(type))
      count += countAccesses(getPartType(type, 0));
    else
      for (int64_t index : llvm::seq(getPartCount(type).value_or(0)))
        count += countAccesses(getPartType(type, index));
    return counts[type] = std::min(count, kMostAccesses + 1);
  }

  Value getPart(Value pointer, int64_t index) {
    return emit.access(pointer, {emit.getI64IntegerAttr(index)});
  }

  void forEachElement(Type array, function_ref<void(Value)> body) {
    emit.forEach(emit.i32(0), emit.i32(getPartCount(array).value_or(0)),
                 emit.i32(1), body);
  }

  Emitter &emit;
  ArrayAttr memory;
  DenseMap<Type, uint64_t> counts;
};

/// Rewrites all that derives from one stand-in.
class Resolver {
public:
  explicit Resolver(UnrealizedConversionCastOp standIn)
      : standIn(standIn),
        param(standIn->getAttrOfType<ParamAttr>(ParamAttr::kAttrName)) {}

  LogicalResult run() {
    pending.emplace_back(standIn.getResult(0), standIn.getOperand(0));
    SmallVector<Operation *> replaced;
    while (!pending.empty()) {
      auto [written, real] = pending.pop_back_val();
      replaced.push_back(written.getDefiningOp());
      for (OpOperand &use : llvm::make_early_inc_range(written.getUses()))
        if (failed(resolve(use, real)))
          return failure();
    }
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
    return success();
  }

private:
  LogicalResult verifyAccess(Operation *op, bool writes) {
    bool isDenied = param.has(Qualifiers::WriteOnly);
    if (writes)
      isDenied = param.has(Qualifiers::ReadOnly) ||
                 param.getKind() == ParamKind::Uniform;
    // The qualifiers of an image are about its texels.
    if (!isDenied || param.getKind() == ParamKind::Resource)
      return success();
    return refuseAccess(op, writes, param.getLabel(), standIn.getLoc());
  }

  LogicalResult resolve(OpOperand &use, Value real) {
    Operation *op = use.getOwner();
    Emitter emit(op);
    if (auto access = dyn_cast<AccessOp>(op)) {
      Value part = AccessOp::create(emit, real, access.getIndices(),
                                    access.getInBounds());
      part.getDefiningOp()->setDiscardableAttrs(
          op->getDiscardableAttrDictionary());
      pending.emplace_back(access, part);
      return success();
    }
    if (auto load = dyn_cast<LoadOp>(op)) {
      FailureOr<Value> value =
          loadAs(emit, real, load.getType(), load.getMemoryAttr());
      if (failed(value) || failed(verifyAccess(op, false)))
        return failure();
      load.replaceAllUsesWith(*value);
      load.erase();
      return success();
    }
    if (auto store = dyn_cast<StoreOp>(op);
        store && &use == &store.getPointerMutable()) {
      Copier copier(emit, store.getMemoryAttr());
      if (failed(verifyAccess(op, true)) ||
          failed(copier.verify(real, store.getValue().getType())))
        return failure();
      copier.store(store.getValue(), real);
      store.erase();
      return success();
    }
    if (isa<ArrayLengthOp>(op)) {
      use.set(real);
      return success();
    }
    if (!isa<AtomicOp, InstrOp, TerminateOp>(op) ||
        llvm::any_of(op->getResultTypes(), [](Type type) {
          auto pointer = dyn_cast<PointerType>(type);
          return pointer && pointer.getStorage() != StorageClass::Image;
        })) {
      InFlightDiagnostic error =
          emitError(op->getLoc())
          << "a pointer into '" << param.getLabel().getValue()
          << "' cannot be stored, returned or chosen at run time";
      error.attachNote() << "choose an index instead, and access with that";
      return error;
    }
    use.set(real);
    for (MemoryAccess access : getSemantics(op).accesses)
      if (access.operand == use.getOperandNumber() &&
          access.coherence == Coherence::Atomic)
        return verifyAccess(op, access.writes);
    return success();
  }

  UnrealizedConversionCastOp standIn;
  ParamAttr param;
  SmallVector<std::pair<Value, Value>> pending;
};
} // namespace

Value mlir::shader::createStandIn(Emitter &emit, Value real, Type type,
                                  ParamAttr param) {
  auto standIn = UnrealizedConversionCastOp::create(emit, type, real);
  standIn->setAttr(ParamAttr::kAttrName, param);
  return standIn.getResult(0);
}

FailureOr<Value> mlir::shader::loadAs(Emitter &emit, Value pointer, Type type,
                                      ArrayAttr memory) {
  Copier copier(emit, memory);
  if (failed(copier.verify(pointer, type)))
    return failure();
  return copier.load(pointer, type);
}

LogicalResult mlir::shader::refuseAccess(Operation *op, bool writes,
                                         StringRef name, Location declared) {
  InFlightDiagnostic error = emitError(op->getLoc())
                             << "cannot " << (writes ? "store to" : "load from")
                             << " '" << name << "', which is "
                             << (writes ? "readonly" : "writeonly");
  error.attachNote(declared) << "declared here";
  return error;
}

/// SPIR-V asks for the length of the struct that ends in the array.
static LogicalResult askEnclosingStruct(ArrayLengthOp op) {
  if (isa<StructType>(getPointee(op.getBuffer())))
    return success();
  auto access = op.getBuffer().getDefiningOp<AccessOp>();
  while (access && access.getStaticIndices().empty())
    access = access.getBase().getDefiningOp<AccessOp>();
  if (!access)
    return op.emitError("the length of this array is not known to the shader");
  Emitter emit(op);
  SmallVector<OpFoldResult> path = access.getIndices();
  path.pop_back();
  op.getBufferMutable().set(
      path.empty() ? access.getBase()
                   : AccessOp::create(emit, access.getBase(), path));
  return success();
}

LogicalResult mlir::shader::resolvePointers(ModuleOp module) {
  SmallVector<UnrealizedConversionCastOp> standIns;
  module.walk([&](UnrealizedConversionCastOp op) {
    if (op->hasAttr(ParamAttr::kAttrName))
      standIns.push_back(op);
  });
  for (UnrealizedConversionCastOp standIn : standIns)
    if (failed(Resolver(standIn).run()))
      return failure();
  WalkResult result = module.walk(
      [](ArrayLengthOp op) { return WalkResult(askEnclosingStruct(op)); });
  return failure(result.wasInterrupted());
}
