#include "Subjects.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Options.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// A longer chain of steps, as through a linked list, gives no useful name.
constexpr unsigned kLongestChain = 32;

/// The value that `value` is a part of, a copy of, or loaded from; else null.
static Value getSource(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<AccessOp, LoadOp>(op) ||
      isOneOf(getOpcode(op), Opcode::CopyObject, Opcode::Image,
              Opcode::SampledImage, Opcode::ImageTexelPointer,
              Opcode::PtrAccessChain, Opcode::InBoundsPtrAccessChain))
    return op->getOperand(0);
  return {};
}

Place::Place(Value value, const SymbolTable &symbols) {
  SmallVector<Operation *> steps;
  Value root = value;
  for (; getSource(root) && steps.size() < kLongestChain;
       root = getSource(root))
    steps.push_back(root.getDefiningOp());
  global = root.getDefiningOp<AddressOfOp>() ? getRootGlobal(root, symbols)
                                             : GlobalOp();
  name = global ? global.getDisplayName() : getNameOf(root.getLoc());
  if (auto pointer = dyn_cast<PointerType>(root.getType()))
    storage = pointer.getStorage();
  for (Operation *step : llvm::reverse(steps)) {
    if (auto access = dyn_cast<AccessOp>(step)) {
      Type type = access.getBase().getType().getPointee();
      for (int64_t index : access.getStaticIndices()) {
        enter(type, index);
        type = getPartType(type, index);
      }
    } else if (auto pointer =
                   dyn_cast<PointerType>(step->getResult(0).getType());
               pointer && isa<LoadOp>(step)) {
      // What a pointer leads to does not lie where the pointer does.
      global = {};
      storage = pointer.getStorage();
    }
  }
}

void Place::enter(Type holder, int64_t index) {
  auto structType = dyn_cast<StructType>(holder);
  if (!structType) {
    name += name.empty() ? "" : "[]";
    return;
  }
  StringRef member = structType.getMemberNames()[index].getValue();
  if (!member.empty())
    name += ((name.empty() ? "" : ".") + member).str();
}

std::string Place::describe(StringRef noun, Location at,
                            bool namesBindings) const {
  std::string text = name.empty() ? noun.str() : "`" + name + "`";
  if (!namesBindings && getInstructionNumber(at) == 0)
    return text;
  if (std::optional<Binding> binding =
          global ? getBinding(global) : std::nullopt)
    return llvm::formatv("{0} (set {1}, binding {2})", text, binding->first,
                         binding->second);
  if (!name.empty())
    return text;
  return llvm::formatv(
      "{0} (storage class {1})", text,
      grammar::findEnumerant("StorageClass", static_cast<uint32_t>(storage))
          ->name);
}

Location mlir::shader::getAccessLocation(Operation *op) {
  if (getInstructionNumber(op->getLoc()) == 0)
    return op->getLoc();
  for (MemoryAccess access : getSemantics(op).accesses) {
    Value value = op->getOperand(access.operand);
    for (unsigned step = 0; step < kLongestChain && getSource(value);
         ++step, value = getSource(value))
      if (getInstructionNumber(value.getLoc()) == 0)
        return value.getLoc();
  }
  return op->getLoc();
}
