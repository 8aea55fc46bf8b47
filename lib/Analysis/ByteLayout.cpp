#include "ShaderDialect/Analysis/ByteLayout.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

static uint64_t getNumber(DictionaryAttr decorations, StringRef name) {
  auto number = decorations.getAs<IntegerAttr>(name);
  return number ? number.getValue().getZExtValue() : 0;
}

uint64_t LaidOutType::getExtent() const {
  if (auto record = dyn_cast<StructType>(type)) {
    uint64_t end = 0;
    for (int64_t member : llvm::seq<int64_t>(record.getMembers().size()))
      end = std::max(end, getOffset(member) + getPart(member).getExtent());
    return end;
  }
  if (isa<ArrayType, MatrixType, VectorType>(type))
    return getOffset(getPartCount(type).value_or(1) - 1) +
           getPart(0).getExtent();
  if (type.isIntOrFloat())
    return llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
  return isa<PointerType>(type) ? sizeof(uint64_t) : 1;
}

uint64_t LaidOutType::getStride() const {
  if (auto array = dyn_cast<ArrayType>(type))
    return array.getStride();
  if (auto matrix = dyn_cast<MatrixType>(type))
    return isRowMajor ? matrix.getColumn().getElementTypeBitWidth() / 8
                      : matrixStride;
  return isRowMajor ? matrixStride : getPart(0).getExtent();
}

LaidOutType LaidOutType::getPart(int64_t index) const {
  LaidOutType part = *this;
  part.type = getPartType(type, index);
  if (auto record = dyn_cast<StructType>(type)) {
    DictionaryAttr decorations = record.getMemberDecorations()[index];
    Type inner = part.type;
    while (auto array = dyn_cast<ArrayType>(inner))
      inner = array.getElement();
    part.matrixStride = getNumber(decorations, "MatrixStride");
    part.isRowMajor =
        isa<MatrixType>(inner) && decorations.contains("RowMajor");
  }
  return part;
}

uint64_t LaidOutType::getOffset(int64_t index) const {
  if (auto record = dyn_cast<StructType>(type))
    return getNumber(record.getMemberDecorations()[index], "Offset");
  return index * getStride();
}

static bool isPointerStep(Operation *op) {
  return isOneOf(getOpcode(op), Opcode::PtrAccessChain,
                 Opcode::InBoundsPtrAccessChain);
}

/// Whether `op` gives a pointer at a known distance from its first operand.
static bool isStep(Operation *op) {
  if (isa_and_present<AccessOp>(op))
    return true;
  return (isOneOf(getOpcode(op), Opcode::CopyObject, Opcode::Bitcast) ||
          isPointerStep(op)) &&
         !cast<InstrOp>(op).getLayout() &&
         isa<PointerType>(op->getOperand(0).getType());
}

static std::optional<int64_t> getKnown(OpFoldResult index) {
  APInt known;
  if (auto number = dyn_cast<Attribute>(index))
    return cast<IntegerAttr>(number).getValue().getSExtValue();
  if (matchPattern(cast<Value>(index), m_ConstantInt(&known)))
    return known.getSExtValue();
  return std::nullopt;
}

static void advance(BytePlace &place, uint64_t bytes) {
  place.offset = static_cast<int64_t>(place.offset + bytes);
}

/// Says whether the index could be followed.
static bool descend(BytePlace &place, OpFoldResult index, Operation *step) {
  Type whole = place.pointee.getType();
  std::optional<int64_t> known = getKnown(index);
  if ((isa<StructType>(whole) && !known) ||
      !getPartType(whole, known.value_or(0)))
    return false;
  auto array = dyn_cast<ArrayType>(whole);
  // An array of descriptors has no stride.
  if (!array || array.getStride() != 0) {
    place.isInOpenArray |= array && array.isRuntime();
    if (known)
      advance(place, place.pointee.getOffset(*known));
    else
      place.terms.push_back(
          {cast<Value>(index), place.pointee.getStride(), whole, step});
  }
  place.pointee = place.pointee.getPart(known.value_or(0));
  return true;
}

static bool follow(BytePlace &place, Operation *step) {
  SmallVector<OpFoldResult> indices;
  if (auto access = dyn_cast<AccessOp>(step)) {
    indices = access.getIndices();
  } else if (isPointerStep(step)) {
    uint64_t stride =
        cast<PointerType>(step->getOperand(0).getType()).getStride();
    if (std::optional<int64_t> known = getKnown(step->getOperand(1)))
      advance(place, *known * stride);
    else
      place.terms.push_back({step->getOperand(1), stride, Type(), step});
    llvm::append_range(indices, step->getOperands().drop_front(2));
  } else if (step->getOperand(0).getType() != step->getResult(0).getType()) {
    // A cast, or a copy that spells out a recursive type.
    place.pointee = LaidOutType(
        cast<PointerType>(step->getResult(0).getType()).getPointee());
  }
  return llvm::all_of(
      indices, [&](OpFoldResult index) { return descend(place, index, step); });
}

BytePlace BytePlace::find(Value pointer) {
  auto startAt = [](Value base) {
    return BytePlace{
        base, LaidOutType(cast<PointerType>(base.getType()).getPointee())};
  };
  SmallVector<Operation *> steps;
  for (; isStep(pointer.getDefiningOp()); pointer = steps.back()->getOperand(0))
    steps.push_back(pointer.getDefiningOp());
  BytePlace place = startAt(pointer);
  for (Operation *step : llvm::reverse(steps))
    if (!follow(place, step))
      place = startAt(step->getResult(0));
  return place;
}
