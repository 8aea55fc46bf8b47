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
    else if (auto copy = pointer.getDefiningOp<InstrOp>();
             copy && copy.getOpcode() == "OpCopyObject")
      pointer = copy.getValues().front();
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

bool mlir::shader::readsImmutableMemory(LoadOp load,
                                        const SymbolTable &symbols) {
  GlobalOp global = getRootGlobal(load.getPointer(), symbols);
  if (!global || load.isVolatile())
    return false;
  Type pointee = global.getType().getPointee();
  while (auto array = dyn_cast<ArrayType>(pointee))
    pointee = array.getElement();
  auto block = dyn_cast<StructType>(pointee);
  auto onMembers = [&](StringRef name) -> size_t {
    return !block ? 0
                  : llvm::count_if(block.getMemberDecorations(),
                                   [&](DictionaryAttr decorations) {
                                     return decorations.contains(name);
                                   });
  };
  for (StringRef name : {"Volatile", "Coherent", "Aliased"})
    if (global.getDecoration(name) || onMembers(name))
      return false;

  switch (global.getType().getStorage()) {
  case StorageClass::Input:
    // Demoting the invocation or reporting a hit changes these.
    return getBuiltinName(global) != "HelperInvocation" &&
           !getBuiltinName(global).starts_with("RayTmax");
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
         (block && onMembers("NonWritable") == block.getMembers().size());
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

bool mlir::shader::isHarmlessAnywhere(Operation *op,
                                      const SymbolTable &symbols) {
  if (auto load = dyn_cast<LoadOp>(op))
    return isAlwaysInBounds(load.getPointer()) &&
           readsImmutableMemory(load, symbols);
  if (auto length = dyn_cast<ArrayLengthOp>(op))
    return isAlwaysInBounds(length.getBuffer());
  if (auto access = dyn_cast<AccessOp>(op))
    return isAlwaysInBounds(access);
  // Upstream calls a remainder pure, but SPIR-V's by zero is undefined
  // behaviour.
  APInt divisor;
  if (isa<arith::RemUIOp, arith::RemSIOp>(op))
    return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
           divisor.isStrictlyPositive();
  return op->getNumRegions() == 0 && op->getNumResults() != 0 && isPure(op);
}

bool mlir::shader::isShared(PointerType pointer) {
  return !llvm::is_contained({StorageClass::Function, StorageClass::Private},
                             pointer.getStorage());
}
