// What the named ops do, ours and upstream's.

#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

#include "ShaderDialect/IR/Semantics.cpp.inc"

Opcode mlir::shader::getOpcode(Operation *op) {
  if (!op)
    return Opcode::None;
  return TypeSwitch<Operation *, Opcode>(op)
      .Case<InstrOp, TerminateOp, DefineOp>(
          [](auto generic) { return grammar::findOpcode(generic.getOpcode()); })
      .Default(Opcode::None);
}

Opcode mlir::shader::getOpcode(Type type) {
  auto generic = dyn_cast_if_present<GenericType>(type);
  return generic ? grammar::findOpcode(generic.getOpcode()) : Opcode::None;
}

Coherence mlir::shader::getCoherence(ArrayAttr list) {
  Coherence strongest = Coherence::Plain;
  if (!list)
    return strongest;
  for (Attribute entry : list) {
    auto mask = dyn_cast<StringAttr>(entry);
    if (!mask)
      continue;
    for (StringRef name : llvm::split(mask.getValue(), '|')) {
      name.consume_back("KHR");
      strongest = std::max(
          strongest,
          llvm::StringSwitch<Coherence>(name)
              .Cases({"Volatile", "VolatileTexel"}, Coherence::Volatile)
              .Cases({"MakePointerAvailable", "MakePointerVisible",
                      "NonPrivatePointer", "MakeTexelAvailable",
                      "MakeTexelVisible", "NonPrivateTexel"},
                     Coherence::Coherent)
              .Default(Coherence::Plain));
    }
  }
  return strongest;
}

Semantics Semantics::unknown(Operation *op) {
  Semantics result;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<PointerType>(operand.get().getType()))
      result.accesses.push_back(
          {operand.getOperandNumber(), true, true, Coherence::Volatile});
  result.convergence = Convergence::Unknown;
  result.hasOtherEffects = true;
  return result;
}

static Semantics accessing(MemoryAccess access) {
  Semantics result;
  result.accesses.push_back(access);
  if (result.onlyReads())
    result.mobility = Mobility::Movable;
  return result;
}

Semantics Semantics::among(Convergence scope, bool needsWholeScope) {
  Semantics result;
  result.convergence = scope;
  result.needsWholeScope = needsWholeScope;
  return result;
}

static Semantics computing(Mobility mobility) {
  Semantics result;
  result.mobility = mobility;
  return result;
}

Semantics LoadOp::describe() {
  return accessing({0, true, false, getCoherence(getMemoryAttr())});
}

Semantics StoreOp::describe() {
  return accessing({1, false, true, getCoherence(getMemoryAttr())});
}

Semantics AtomicOp::describe() {
  return accessing({1, true, true, Coherence::Atomic});
}

Semantics AccessOp::describe() { return computing(Mobility::Movable); }
Semantics ArrayLengthOp::describe() { return computing(Mobility::Movable); }

Semantics BarrierOp::describe() {
  Semantics result = Semantics::among(Convergence::Workgroup, true);
  result.fences = true;
  return result;
}

Semantics SetMeshOutputsOp::describe() {
  Semantics result = Semantics::among(Convergence::Workgroup, true);
  result.hasOtherEffects = true;
  return result;
}

Semantics SampleOp::describe() {
  if (!takesDerivative())
    return accessing({0, true, false});
  Semantics result = Semantics::among(Convergence::Quad, true);
  result.accesses.push_back({0, true, false});
  return result;
}

Semantics GatherOp::describe() { return accessing({0, true, false}); }
Semantics FetchOp::describe() { return accessing({0, true, false}); }

Semantics WriteOp::describe() {
  return accessing({getImageMutable().getOperandNumber(), false, true});
}

/// Upstream calls these pure, but in SPIR-V a bad divisor or position is
/// undefined behaviour.
static bool isDelicate(Operation *op) {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return extract.hasDynamicPosition();
  if (auto insert = dyn_cast<vector::InsertOp>(op))
    return insert.hasDynamicPosition();
  return isa<arith::DivUIOp, arith::DivSIOp, arith::RemUIOp, arith::RemSIOp,
             arith::CeilDivUIOp, arith::CeilDivSIOp, arith::FloorDivSIOp>(op);
}

static Semantics describePure(Operation *op, bool canRunAnywhere) {
  if (!isDelicate(op))
    return computing(canRunAnywhere ? Mobility::Speculatable
                                    : Mobility::Movable);
  Semantics result = computing(Mobility::Movable);
  result.delicateOperand = op->getNumOperands() - 1;
  return result;
}

Semantics mlir::shader::getSemantics(Operation *op) {
  // Most ops are arithmetic, and each question below is a search.
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return describePure(op, /*canRunAnywhere=*/true);
  if (auto described = dyn_cast<SemanticsOpInterface>(op))
    return described.describe();
  if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
      isa<VariableOp, RegionBranchTerminatorOpInterface>(op))
    return {};
  // Upstream gives some convergent ops of this dialect no effects.
  if (op->getName().getDialectNamespace() == "spirv")
    return Semantics::unknown(op);
  if (isMemoryEffectFree(op))
    return describePure(op, isSpeculatable(op));
  if (!isJump(op) && !isa<AssertOp, ExpectOp, CheckIndexOp, SubscriptOp,
                          PrintOp, CallOpInterface>(op))
    return Semantics::unknown(op);
  Semantics result;
  result.hasOtherEffects = true;
  return result;
}

bool mlir::shader::takesDerivative(Operation *op) {
  Semantics semantics = getSemantics(op);
  return semantics.convergence == Convergence::Quad &&
         semantics.needsWholeScope;
}
