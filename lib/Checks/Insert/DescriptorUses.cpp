#include "DescriptorUses.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Globals.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

bool mlir::shader::mayBeDescriptor(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    return llvm::is_contained(
        {StorageClass::Uniform, StorageClass::StorageBuffer,
         StorageClass::UniformConstant, StorageClass::Image},
        pointer.getStorage());
  return isOneOf(getOpcode(type), Opcode::TypeImage, Opcode::TypeSampler,
                 Opcode::TypeSampledImage,
                 Opcode::TypeAccelerationStructureKHR);
}

/// Whether `op` only hands descriptors on.
static bool isStep(Operation *op) {
  return op && op->getNumResults() == 1 &&
         mayBeDescriptor(op->getResult(0).getType()) &&
         (isa<AccessOp, LoadOp>(op) ||
          isOneOf(getOpcode(op), Opcode::CopyObject, Opcode::Image,
                  Opcode::SampledImage, Opcode::ImageTexelPointer,
                  Opcode::PtrAccessChain, Opcode::InBoundsPtrAccessChain));
}

static bool isUser(Operation *op) {
  if (isa<ArrayLengthOp>(op))
    return true;
  return isa<LoadOp, StoreOp, InstrOp>(op) && !isStep(op) &&
         !getSemantics(op).isPure();
}

DescriptorUses DescriptorUses::find(Operation *user,
                                    const SymbolTable &symbols) {
  DescriptorUses found;
  if (!isUser(user))
    return found;
  struct Pending {
    Value value;
    unsigned operand;
    /// The access nearest to `value` that has an index.
    AccessOp choice;
  };
  SmallVector<Pending> pending;
  for (OpOperand &operand : llvm::reverse(user->getOpOperands()))
    if (mayBeDescriptor(operand.get().getType()))
      pending.push_back({operand.get(), operand.getOperandNumber(), {}});

  SmallVector<Operation *> steps;
  while (!pending.empty()) {
    auto [value, operand, choice] = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (isStep(op)) {
      steps.push_back(op);
      if (auto access = dyn_cast<AccessOp>(op);
          access && !access.getStaticIndices().empty())
        choice = access;
      else if (isa<LoadOp>(op))
        choice = {};
      for (Value source : llvm::reverse(op->getOperands()))
        if (mayBeDescriptor(source.getType()))
          pending.push_back({source, operand, choice});
      continue;
    }
    GlobalOp global = isa_and_present<AddressOfOp>(op)
                          ? getRootGlobal(value, symbols)
                          : GlobalOp();
    bool isArray = global && isa<ArrayType>(global.getType().getPointee());
    if (global && getBinding(global) && (choice || !isArray))
      found.uses.push_back({operand, global, isArray ? choice : AccessOp()});
    else if (getOpcode(op) != Opcode::ConvertUToAccelerationStructureKHR)
      found.hasUnknown = true;
  }
  found.steps.insert_range(llvm::reverse(steps));
  return found;
}
