// One type may serve both a buffer, which needs its layout, and a local
// variable, which must not have it. So values and such variables lose theirs,
// and a whole struct or array is converted on its way from or to a buffer.

#include "Layout.h"
#include "ShaderDialect/Transforms/Emitter.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

namespace {
class LayoutDropper {
public:
  explicit LayoutDropper(ModuleOp module)
      : module(module), target(TargetAttr::lookup(module)) {
    // Without this, the replacer would go on into what a device address leads
    // to.
    stripper.addReplacement([](Type type) {
      return std::pair(isa<PointerType>(type) ? type : stripOuterLayout(type),
                       isa<PointerType>(type) ? WalkResult::skip()
                                              : WalkResult::advance());
    });
    if (ArrayAttr capabilities = target.getCapabilities())
      hasWorkgroupLayouts =
          llvm::is_contained(capabilities.getAsValueRange<StringAttr>(),
                             "WorkgroupMemoryExplicitLayoutKHR");
  }

  bool isNeeded() {
    auto offends = [&](Type type) {
      auto pointer = dyn_cast<PointerType>(type);
      // Up to SPIR-V 1.4 an invocation's own memory may have a layout.
      return pointer &&
             (target.getSpirv() > 4 || !isOwn(pointer.getStorage())) &&
             convert(type) != type;
    };
    return module
        .walk([&](Operation *op) {
          auto global = dyn_cast<GlobalOp>(op);
          return WalkResult(
              failure(global ? offends(global.getType())
                             : llvm::any_of(op->getResultTypes(), offends)));
        })
        .wasInterrupted();
  }

  void run() {
    module.walk([&](Operation *op) { retype(op); });
    module.walk([&](Operation *op) { mend(op); });
  }

private:
  static bool isOwn(StorageClass storage) {
    return storage == StorageClass::Function ||
           storage == StorageClass::Private;
  }

  Type convert(Type type) {
    auto pointer = dyn_cast<PointerType>(type);
    if (!pointer)
      return stripper.replace(type);
    StorageClass storage = pointer.getStorage();
    if (isOwn(storage) || storage == StorageClass::UniformConstant ||
        (storage == StorageClass::Workgroup && !hasWorkgroupLayouts))
      return PointerType::get(convert(pointer.getPointee()), storage);
    // An array of descriptors has no stride either.
    auto array = dyn_cast<ArrayType>(pointer.getPointee());
    auto block =
        array ? dyn_cast<StructType>(array.getElement()) : StructType();
    if (block && storage != StorageClass::PhysicalStorageBuffer &&
        (block.getDecorations().contains("Block") ||
         block.getDecorations().contains("BufferBlock")))
      return PointerType::get(stripOuterLayout(array), storage);
    return type;
  }

  void retype(Operation *op) {
    for (Value result : op->getResults())
      result.setType(convert(result.getType()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          argument.setType(convert(argument.getType()));
    auto convertAll = [&](TypeRange types) {
      return llvm::map_to_vector(types,
                                 [&](Type type) { return convert(type); });
    };
    if (auto global = dyn_cast<GlobalOp>(op))
      global.setType(cast<PointerType>(convert(global.getType())));
    else if (auto define = dyn_cast<DefineOp>(op))
      define.setType(convert(define.getType()));
    else if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(FunctionType::get(
          op->getContext(), convertAll(function.getArgumentTypes()),
          convertAll(function.getResultTypes())));
  }

  /// `value` as `type`, which differs in layout alone.
  Value copyAs(Emitter &emit, Value value, Type type) {
    if (value.getType() == type)
      return value;
    std::optional<uint32_t> count = getPartCount(type);
    if (target.getSpirv() >= 4 || !count)
      return emit.instr(type, Opcode::CopyLogical, value);
    Emitter::Values parts;
    for (int64_t index : llvm::seq<int64_t>(*count))
      parts.push_back(copyAs(emit, ExtractOp::create(emit, value, index),
                             getPartType(type, index)));
    return ConstructOp::create(emit, type, parts);
  }

  static Type getPointee(Value pointer) {
    auto type = dyn_cast<PointerType>(pointer.getType());
    return type ? type.getPointee() : Type();
  }

  void mend(Operation *op) {
    Emitter emit(op);
    Opcode code = getOpcode(op);
    if (auto load = dyn_cast<LoadOp>(op);
        load && load.getType() != getPointee(load.getPointer())) {
      auto whole = cast<LoadOp>(emit.clone(*op));
      whole.getResult().setType(getPointee(load.getPointer()));
      load.replaceAllUsesWith(copyAs(emit, whole, load.getType()));
      load.erase();
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      store.getValueMutable().set(
          copyAs(emit, store.getValue(), getPointee(store.getPointer())));
    } else if (code == Opcode::CopyLogical &&
               op->getOperandTypes() == op->getResultTypes()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    } else if (code == Opcode::CopyMemory && op->getNumOperands() == 2) {
      Type to = getPointee(op->getOperand(0));
      Type from = getPointee(op->getOperand(1));
      if (!to || !from || to == from)
        return;
      emit.store(copyAs(emit, emit.load(op->getOperand(1)), to),
                 op->getOperand(0));
      op->erase();
    }
  }

  ModuleOp module;
  TargetAttr target;
  AttrTypeReplacer stripper;
  bool hasWorkgroupLayouts = false;
};
} // namespace

void mlir::shader::dropForbiddenLayouts(ModuleOp module) {
  LayoutDropper dropper(module);
  if (dropper.isNeeded())
    dropper.run();
}
