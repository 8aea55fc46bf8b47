#include "Lanes.h"

using namespace mlir;
using namespace mlir::shader;

/// A ballot has this many bits.
constexpr int64_t kMostLanes = 128;

static Value inSubgroup(Emitter &emit, Type type, Opcode opcode, Value value,
                        StringRef operation = "") {
  SmallVector<Attribute> layout{
      emit.getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Subgroup))};
  if (!operation.empty())
    layout.push_back(emit.getStringAttr(operation));
  layout.push_back(emit.getUnitAttr());
  return InstrOp::create(emit, type, opcode, value, emit.getArrayAttr(layout))
      .getResult();
}

/// The lane that `op` reads, for an `operand` below kMostLanes.
static Value findSource(Emitter &emit, InstrOp op, Value operand) {
  // Counting the bits of a full ballot needs no builtin of the entry point.
  auto countLanes = [&](StringRef operation) {
    return inSubgroup(
        emit, emit.getI32Type(), Opcode::GroupNonUniformBallotBitCount,
        emit.constant(VectorType::get(4, emit.getI32Type()), -1), operation);
  };
  Opcode code = getOpcode(op);
  if (isOneOf(code, Opcode::GroupNonUniformBroadcast,
              Opcode::GroupNonUniformShuffle,
              Opcode::SubgroupReadInvocationKHR))
    return operand;
  Value own = countLanes("ExclusiveScan");
  switch (code) {
  case Opcode::GroupNonUniformShuffleXor:
    return emit.bitXor(own, operand);
  case Opcode::GroupNonUniformShuffleUp:
    return emit.sub(own, operand);
  case Opcode::GroupNonUniformShuffleDown:
    return emit.add(own, operand);
  case Opcode::GroupNonUniformQuadSwap:
    return emit.bitXor(own, emit.add(operand, emit.i32(1)));
  case Opcode::GroupNonUniformQuadBroadcast:
    return emit.add(emit.bitAnd(own, emit.i32(~3)), operand);
  case Opcode::GroupNonUniformRotateKHR: {
    Value size =
        op->getNumOperands() > 2
            ? emit.resize(emit.signless(op->getOperand(2)), emit.getI32Type())
            : countLanes("Reduce");
    Value change = emit.bitXor(own, emit.add(own, operand));
    return emit.bitXor(own, emit.bitAnd(change, emit.sub(size, emit.i32(1))));
  }
  default:
    llvm_unreachable("the op chooses no lane");
  }
}

Value undefined::isSourceActive(Emitter &emit, InstrOp op) {
  Opcode code = getOpcode(op);
  Type word = emit.getI32Type();
  Type ballotType = VectorType::get(4, word);
  Value always = emit.boolean(true);
  Emitter::Values ballot =
      emit.split(code == Opcode::SubgroupReadInvocationKHR
                     ? emit.instr(ballotType, Opcode::SubgroupBallotKHR, always)
                     : inSubgroup(emit, ballotType,
                                  Opcode::GroupNonUniformBallot, always));

  Value operand = emit.signless(op->getOperand(1));
  if (!operand.getType().isInteger(64))
    operand = emit.resize(operand, word);
  Value source = findSource(emit, op, emit.resize(operand, word));
  Value exists = emit.below(source, emit.i32(kMostLanes));
  // A rotation wraps around.
  if (code != Opcode::GroupNonUniformRotateKHR) {
    bool isQuad = code == Opcode::GroupNonUniformQuadBroadcast;
    exists = emit.bitAnd(
        exists,
        emit.below(operand, emit.like(operand, isQuad ? 4 : kMostLanes)));
  }
  Value bits = ballot.front();
  for (int64_t index : {1, 2, 3})
    bits = emit.select(emit.below(source, emit.i32(32 * index)), bits,
                       ballot[index]);
  bits = emit.shr(bits, emit.bitAnd(source, emit.i32(31)));
  return emit.bitAnd(exists,
                     emit.unequal(emit.bitAnd(bits, emit.i32(1)), emit.i32(0)));
}
