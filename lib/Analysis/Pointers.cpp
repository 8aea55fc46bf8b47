#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

Value mlir::shader::getRootPointer(Value pointer) {
  while (true) {
    if (auto access = pointer.getDefiningOp<AccessOp>())
      pointer = access.getBase();
    else if (Operation *copy = pointer.getDefiningOp();
             getOpcode(copy) == Opcode::CopyObject)
      pointer = copy->getOperand(0);
    else
      return pointer;
  }
}

GlobalOp mlir::shader::getRootGlobal(Value pointer,
                                     const SymbolTable &symbols) {
  auto address = getRootPointer(pointer).getDefiningOp<AddressOfOp>();
  return address ? symbols.lookup<GlobalOp>(address.getGlobalAttr().getAttr())
                 : GlobalOp();
}

StringRef mlir::shader::getBuiltinName(GlobalOp global) {
  auto name = dyn_cast_if_present<StringAttr>(global.getDecoration("BuiltIn"));
  return name ? name.getValue() : StringRef();
}

/// The struct of a buffer, or of each buffer of an array of them.
static StructType getBlock(GlobalOp global) {
  Type pointee = global.getType().getPointee();
  while (auto array = dyn_cast<ArrayType>(pointee))
    pointee = array.getElement();
  return dyn_cast<StructType>(pointee);
}

static size_t countMembersWith(StructType block, StringRef decoration) {
  return !block ? 0
                : llvm::count_if(block.getMemberDecorations(),
                                 [&](DictionaryAttr decorations) {
                                   return decorations.contains(decoration);
                                 });
}

/// Whether `global` or any of its members has `decoration`.
static bool mayBe(GlobalOp global, StringRef decoration) {
  return global.getDecoration(decoration) ||
         countMembersWith(getBlock(global), decoration) != 0;
}

Coherence mlir::shader::getCoherence(Operation *op, const MemoryAccess &access,
                                     const SymbolTable &symbols) {
  Value pointer = op->getOperand(access.operand);
  if (auto image = pointer.getDefiningOp<LoadOp>();
      image && !isa<PointerType>(pointer.getType()))
    pointer = image.getPointer();
  Coherence declared = Coherence::Plain;
  if (GlobalOp global = getRootGlobal(pointer, symbols)) {
    if (mayBe(global, "Volatile"))
      declared = Coherence::Volatile;
    else if (mayBe(global, "Coherent"))
      declared = Coherence::Coherent;
  } else if (auto type = dyn_cast<PointerType>(pointer.getType());
             !type || isShared(type)) {
    // A pointer of unknown origin may lead into a variable with either
    // decoration.
    declared = Coherence::Volatile;
  }
  return std::max(declared, access.coherence);
}

bool mlir::shader::isPlain(LoadOp load, const SymbolTable &symbols) {
  return getCoherence(load, load.describe().accesses.front(), symbols) ==
         Coherence::Plain;
}

bool mlir::shader::readsImmutableMemory(LoadOp load,
                                        const SymbolTable &symbols) {
  GlobalOp global = getRootGlobal(load.getPointer(), symbols);
  if (!global || !isPlain(load, symbols) || mayBe(global, "Aliased") ||
      getDialect(global).getAliasedAttrHelper().isAttrPresent(global))
    return false;

  // Demoting the invocation or reporting a hit changes these.
  return isDeclaredReadOnly(global) &&
         getBuiltinName(global) != "HelperInvocation" &&
         !getBuiltinName(global).starts_with("RayTmax");
}

bool mlir::shader::isDeclaredReadOnly(GlobalOp global) {
  StructType block = getBlock(global);
  switch (global.getType().getStorage()) {
  case StorageClass::Input:
  case StorageClass::PushConstant:
  case StorageClass::UniformConstant:
    return true;
  case StorageClass::Uniform:
    if (block && block.getDecorations().contains("Block"))
      return true;
    break;
  default:
    break;
  }
  return global.getConstant() || global.getDecoration("NonWritable") ||
         (block &&
          countMembersWith(block, "NonWritable") == block.getMembers().size());
}

bool mlir::shader::isAlwaysInBounds(Value pointer) {
  while (auto access = pointer.getDefiningOp<AccessOp>()) {
    Type type = access.getBase().getType().getPointee();
    for (int64_t index : access.getStaticIndices()) {
      if (index < 0 || index >= getPartCount(type).value_or(0))
        return false;
      type = getPartType(type, index);
    }
    pointer = access.getBase();
  }
  return isa_and_present<AddressOfOp, VariableOp>(pointer.getDefiningOp());
}

GlobalOp mlir::shader::getUsedDescriptor(Operation *op,
                                         const SymbolTable &symbols) {
  Value pointer;
  if (auto length = dyn_cast<ArrayLengthOp>(op))
    pointer = length.getBuffer();
  else if (Semantics semantics = getSemantics(op);
           !semantics.accesses.empty() && !semantics.hasOtherEffects)
    pointer = op->getOperand(semantics.accesses.front().operand);
  GlobalOp global = pointer ? getRootGlobal(pointer, symbols) : GlobalOp();
  return global && global.getDecoration("Binding") ? global : GlobalOp();
}

bool mlir::shader::isHarmlessAnywhere(Operation *op,
                                      const SymbolTable &symbols) {
  return isHarmlessIfBound(op, symbols) && !getUsedDescriptor(op, symbols);
}

bool mlir::shader::isHarmlessIfBound(Operation *op,
                                     const SymbolTable &symbols) {
  if (auto load = dyn_cast<LoadOp>(op))
    return isAlwaysInBounds(load.getPointer()) &&
           readsImmutableMemory(load, symbols);
  if (auto length = dyn_cast<ArrayLengthOp>(op))
    return isAlwaysInBounds(length.getBuffer());
  if (auto access = dyn_cast<AccessOp>(op))
    return isAlwaysInBounds(access);
  if (op->getNumRegions() != 0 || op->getNumResults() == 0)
    return false;
  Semantics semantics = getSemantics(op);
  if (semantics.mobility == Mobility::Speculatable)
    return true;
  // A division by a positive constant is always defined.
  APInt divisor;
  return semantics.delicateOperand && semantics.isPure() &&
         isa<arith::ArithDialect>(op->getDialect()) &&
         matchPattern(op->getOperand(*semantics.delicateOperand),
                      m_ConstantInt(&divisor)) &&
         divisor.isStrictlyPositive();
}

bool mlir::shader::isShared(PointerType pointer) {
  return !llvm::is_contained({StorageClass::Function, StorageClass::Private},
                             pointer.getStorage());
}

void mlir::shader::markNonUniform(Operation *op) {
  auto helper = getDialect(op).getDecorationsAttrHelper();
  NamedAttrList decorations(helper.getAttr(op));
  decorations.set("NonUniform", UnitAttr::get(op->getContext()));
  helper.setAttr(op, decorations.getDictionary(op->getContext()));
}

bool mlir::shader::isNonUniform(Value value) {
  Operation *op = value.getDefiningOp();
  DictionaryAttr decorations =
      op ? getDialect(op).getDecorationsAttrHelper().getAttr(op) : nullptr;
  if (decorations && decorations.contains("NonUniform"))
    return true;
  // The importer casts a signed index, and for an atomic glslang marks no more.
  return isa_and_present<CastOp>(op) && isNonUniform(op->getOperand(0));
}
