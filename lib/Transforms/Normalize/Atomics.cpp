#include "Atomics.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::shader;
using Kind = arith::AtomicRMWKind;

/// The instruction that does `op` in one step; Opcode::None if there is none.
static Opcode findInstruction(Operation *op) {
  auto simple = dyn_cast<memref::AtomicRMWOp>(op);
  if (!simple)
    return Opcode::None;
  switch (simple.getKind()) {
  case Kind::addf:
    return Opcode::AtomicFAddEXT;
  case Kind::addi:
    return Opcode::AtomicIAdd;
  case Kind::andi:
    return Opcode::AtomicAnd;
  case Kind::ori:
    return Opcode::AtomicOr;
  case Kind::xori:
    return Opcode::AtomicXor;
  case Kind::maxs:
    return Opcode::AtomicSMax;
  case Kind::maxu:
    return Opcode::AtomicUMax;
  case Kind::mins:
    return Opcode::AtomicSMin;
  case Kind::minu:
    return Opcode::AtomicUMin;
  case Kind::assign:
    return Opcode::AtomicExchange;
  default:
    return Opcode::None;
  }
}

Type mlir::shader::getExchangedFloat(Operation *op) {
  if (!isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op) ||
      findInstruction(op) != Opcode::None)
    return {};
  return dyn_cast<FloatType>(op->getResult(0).getType());
}

static Value computeNext(Emitter &emit, Operation *op, Value old) {
  if (auto simple = dyn_cast<memref::AtomicRMWOp>(op))
    return simple.getKind() == Kind::assign
               ? simple.getValue()
               : arith::getReductionOp(simple.getKind(), emit, emit.getLoc(),
                                       old, simple.getValue());
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArgument(0), old);
  for (Operation &inner : body.without_terminator())
    emit.clone(inner, mapping);
  return mapping.lookupOrDefault(body.back().getOperand(0));
}

Value mlir::shader::emitAtomic(Emitter &emit, Operation *op, Value pointer) {
  auto pointerType = cast<PointerType>(pointer.getType());
  Type type = op->getResult(0).getType();
  if (!isShared(pointerType)) {
    Value old = emit.load(pointer);
    emit.store(computeNext(emit, op, old), pointer);
    return old;
  }
  Type stored = pointerType.getPointee();
  if (Opcode opcode = findInstruction(op);
      opcode != Opcode::None && stored == type)
    return emit.atomic(opcode, pointer,
                       cast<memref::AtomicRMWOp>(op).getValue());

  Value seen = emit.variable(stored);
  emit.store(emit.atomic(Opcode::AtomicLoad, pointer), seen);
  emit.repeat([&] {
    Value expected = emit.load(seen);
    Value next = computeNext(emit, op, emit.reinterpret(expected, type));
    Value found = emit.atomic(Opcode::AtomicCompareExchange, pointer,
                              {emit.reinterpret(next, stored), expected});
    emit.store(found, seen);
    Value bits = emit.signless(found);
    return emit.unequal(bits, emit.signless(expected));
  });
  return emit.reinterpret(emit.load(seen), type);
}
