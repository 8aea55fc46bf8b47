#include "AddressFastPath.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Transforms/Addresses.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

/// Larger offsets, strides and sizes take the slow path.
constexpr uint64_t kLargest = 1U << 30;
constexpr unsigned kDeepestSum = 16;

Value mlir::shader::getAddressWords(Emitter &emit, Value address) {
  return emit.instr(VectorType::get(2, emit.getI32Type()), Opcode::Bitcast,
                    address);
}

/// The integer or pointer that `value` is a conversion of, or `value` itself.
static Value skipConversions(Value value) {
  while (true) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<CastOp>(op) &&
        !isOneOf(getOpcode(op), Opcode::ConvertUToPtr, Opcode::ConvertPtrToU,
                 Opcode::Bitcast))
      return value;
    if (op->getNumOperands() != 1)
      return value;
    Type type = op->getOperand(0).getType();
    if (!isa<PointerType>(type) && !type.isInteger(64))
      return value;
    value = op->getOperand(0);
  }
}

static bool looksLikeOffset(Value value) {
  return matchPattern(value, m_Constant()) ||
         isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::MulIOp,
                         arith::ShLIOp>(value.getDefiningOp());
}

/// The address that `base` was computed from, by adding integers. A wrong guess
/// only costs time.
static Value findAnchor(Value base) {
  Value anchor = skipConversions(base);
  for (unsigned depth = 0; depth < kDeepestSum; ++depth) {
    Operation *sum = anchor.getDefiningOp();
    if (!isa_and_present<arith::AddIOp, arith::SubIOp>(sum))
      break;
    bool isSwapped =
        isa<arith::AddIOp>(sum) && looksLikeOffset(sum->getOperand(0));
    anchor = skipConversions(sum->getOperand(isSwapped));
  }
  return anchor;
}

/// Whether `low` plus `offset` is a multiple of `alignment`.
static Value isAligned(Emitter &emit, Value low, int64_t offset,
                       uint32_t alignment) {
  return emit.equal(
      emit.bitAnd(emit.add(low, emit.i32(offset)), emit.i32(alignment - 1)),
      emit.i32(0));
}

/// How many places, `stride` bytes apart, have `reach` bytes within `room`.
static Value countPlaces(Emitter &emit, Value room, uint64_t reach,
                         uint64_t stride) {
  Value spare = emit.sub(emit.add(room, emit.i32(stride)), emit.i32(reach));
  Value count = emit.div(spare, emit.i32(stride));
  return emit.select(emit.atMost(emit.i32(reach), room), count, emit.i32(0));
}

Value mlir::shader::writeFastTest(Emitter &emit, const BytePlace &place,
                                  uint32_t alignment) {
  // An index that the type bounds, and that has its own check, counts as the
  // largest that it can be. One index may be free.
  uint64_t reach = place.offset + place.pointee.getExtent();
  const BytePlace::Term *free = nullptr;
  for (const BytePlace::Term &term : place.terms) {
    auto access = dyn_cast<AccessOp>(term.step);
    std::optional<uint32_t> count =
        term.indexed ? getPartCount(term.indexed) : std::nullopt;
    if (term.stride % alignment != 0 || term.stride == 0 ||
        term.stride > kLargest)
      return {};
    // A long array is often a stand-in for one of any length.
    if (count && access && access.getInBounds() && &term != place.terms.begin())
      reach += (*count - 1) * term.stride;
    else if (std::exchange(free, &term))
      return {};
  }
  if (place.offset < 0 || reach > kLargest)
    return {};

  Value base = getAddressWords(emit, place.base);
  WordPair words = WordPair::split(emit, base);
  Value room;
  if (Value anchor = findAnchor(place.base);
      anchor == skipConversions(place.base)) {
    room = RoomAtOp::create(emit, getAddressWords(emit, anchor));
  } else {
    // The buffer of the anchor serves any pointer within its room.
    Value start = getAddressWords(emit, anchor);
    Value all = RoomAtOp::create(emit, start);
    Value distance = words.minus(emit, WordPair::split(emit, start))
                         .saturate(emit, UINT32_MAX);
    room = emit.sub(emit.max(all, distance), distance);
  }
  room = emit.select(isAligned(emit, words.low, place.offset, alignment), room,
                     emit.i32(0));
  if (!free)
    return emit.atMost(emit.i32(reach), room);

  Value count = countPlaces(emit, room, reach, free->stride);
  Value index = emit.signless(free->index);
  // Front ends widen an index to step a pointer. A narrow one is easier to
  // prove, and gives the same answer since the count is below 2^31 + 1.
  if (Operation *wide = index.getDefiningOp();
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(wide) &&
      wide->getOperand(0).getType().isInteger(32))
    index = wide->getOperand(0);
  if (index.getType().isInteger(64))
    return emit.below(index, emit.resize(count, index.getType()));
  return emit.below(emit.resize(index, emit.getI32Type(), /*isSigned=*/true),
                    count);
}
