#include "SignedAtomics.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
/// Every pointer into a global, and the ops that read or write through one.
struct Uses {
  SmallVector<Value> pointers;
  SmallVector<Operation *> accesses;
};
} // namespace

static bool isSignedAtomic(Operation *op) {
  return isOneOf(getOpcode(op), Opcode::AtomicSMin, Opcode::AtomicSMax);
}

/// Whether casts around `op` keep its meaning when the memory becomes signed.
static bool toleratesSigned(Operation *op, PointerType pointer) {
  if (isa<ArrayLengthOp>(op))
    return true;
  if (!isa<IntegerType, FloatType, VectorType>(pointer.getPointee()))
    return false;
  auto instr = dyn_cast<InstrOp>(op);
  if (!instr)
    return isa<LoadOp, StoreOp>(op);
  const grammar::Instruction &info = grammar::getInstruction(getOpcode(op));
  // A number in the operand list could not be cast.
  size_t values = llvm::count_if(info.operands, [](grammar::Operand operand) {
    return operand.getKind().name == "IdRef";
  });
  return info.category == "Atomic" &&
         !isOneOf(info.code, Opcode::AtomicUMin, Opcode::AtomicUMax) &&
         values == op->getNumOperands();
}

/// Extends `uses` from the addresses that it starts with.
static LogicalResult followPointers(Uses &uses) {
  for (size_t index = 0; index < uses.pointers.size(); ++index) {
    Value pointer = uses.pointers[index];
    for (Operation *user : pointer.getUsers()) {
      if (auto access = dyn_cast<AccessOp>(user))
        uses.pointers.push_back(access);
      else if (!toleratesSigned(user, cast<PointerType>(pointer.getType())))
        return failure();
      else if (!isa<ArrayLengthOp>(user))
        uses.accesses.push_back(user);
    }
  }
  return success();
}

static void makeSigned(GlobalOp global, const Uses &uses) {
  AttrTypeReplacer replacer;
  // Lengths and offsets are numbers with types of their own.
  replacer.addReplacement(
      [](Attribute attr) { return std::pair(attr, WalkResult::skip()); });
  replacer.addReplacement([](IntegerType type) -> Type {
    return type.getWidth() < 32
               ? type
               : IntegerType::get(type.getContext(), type.getWidth(),
                                  IntegerType::Signed);
  });
  global.setType(cast<PointerType>(replacer.replace(global.getType())));
  for (Value pointer : uses.pointers)
    pointer.setType(replacer.replace(pointer.getType()));
  for (Operation *op : uses.accesses) {
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands())
      if (Type type = replacer.replace(operand.get().getType());
          type != operand.get().getType())
        operand.set(CastOp::create(builder, op->getLoc(), type, operand.get()));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      Type type = result.getType();
      result.setType(replacer.replace(type));
      if (type == result.getType())
        continue;
      auto back = CastOp::create(builder, op->getLoc(), type, result);
      result.replaceAllUsesExcept(back, back);
    }
  }
}

void mlir::shader::retypeForSignedAtomics(ModuleOp module) {
  // An imported module keeps the types that its host was written against.
  if (isImported(module))
    return;
  DenseMap<StringAttr, Uses> globals;
  module.walk([&](AddressOfOp address) {
    globals[address.getGlobalAttr().getAttr()].pointers.push_back(address);
  });
  for (auto global : module.getOps<GlobalOp>()) {
    Uses &uses = globals[global.getSymNameAttr()];
    if (!global.getInitializer() && succeeded(followPointers(uses)) &&
        llvm::any_of(uses.accesses, isSignedAtomic))
      makeSigned(global, uses);
  }
}
