#include "BoundRanges.h"
#include "ShaderDialect/Report/Tables.h"

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

constexpr StringLiteral kSlotAttribute = "shader.slot";

/// Offsets stop here, so that their sums fit in a word. No uniform block is
/// that long, nor the fixed part of any other.
constexpr uint32_t kFurthest = 1U << 30;

/// Front ends load a whole struct to use a few members, and drivers read only
/// those. Gives the first byte and the end of what `op` needs of `whole`.
static std::pair<uint64_t, uint64_t> getUsedBytes(Operation *op,
                                                  const LaidOutType &whole) {
  if (!isa<LoadOp>(op) || op->use_empty() ||
      !llvm::all_of(op->getUsers(), llvm::IsaPred<ExtractOp>))
    return {0, whole.getExtent()};
  uint64_t first = UINT64_MAX;
  uint64_t end = 0;
  for (Operation *user : op->getUsers()) {
    LaidOutType part = whole;
    uint64_t offset = 0;
    for (int64_t index : cast<ExtractOp>(user).getPosition()) {
      offset += part.getOffset(index);
      part = part.getPart(index);
    }
    first = std::min(first, offset);
    end = std::max(end, offset + part.getExtent());
  }
  return {first, end};
}

std::optional<BlockAccess>
BlockAccess::find(Operation *op, const MemoryAccess &access, GlobalOp global) {
  Type pointee = global.getType().getPointee();
  if (auto array = dyn_cast<ArrayType>(pointee))
    pointee = array.getElement();
  auto block = dyn_cast<StructType>(pointee);
  Value pointer = op->getOperand(access.operand);
  if (!block || !isa<PointerType>(pointer.getType()))
    return std::nullopt;
  BlockAccess found(BytePlace::find(pointer));
  BytePlace &place = found.place;
  bool isUniform =
      global.getType().getStorage() == spv::StorageClass::Uniform &&
      block.getDecorations().contains("Block");
  if (!place.base.getDefiningOp<AddressOfOp>() ||
      (place.isInOpenArray && !isUniform))
    return std::nullopt;
  auto [first, end] = getUsedBytes(op, place.pointee);
  if (place.offset < 0 || place.offset + end > kFurthest || end == first)
    return std::nullopt;
  place.offset += static_cast<int64_t>(first);
  found.size = end - first;
  return found;
}

BlockAccess::Test BlockAccess::write(Emitter &emit, Value state) const {
  Value offset = emit.i32(place.offset);
  // Where the access ends if each index is the last of its array.
  uint64_t furthest = place.offset + size;
  for (const BytePlace::Term &term : place.terms) {
    Value index = emit.signless(term.index);
    std::optional<uint32_t> count =
        term.indexed ? getPartCount(term.indexed) : std::nullopt;
    furthest += count ? (*count - 1) * term.stride : kFurthest;
    if (!index.getType().isInteger(64))
      index = emit.resize(index, emit.getI32Type(), /*isSigned=*/true);
    if (place.isInOpenArray && !count)
      index = emit.min(
          index,
          emit.like(index, kFurthest / std::max<uint64_t>(term.stride, 1)));
    offset = emit.add(offset, emit.mul(emit.resize(index, emit.getI32Type()),
                                       emit.i32(term.stride)));
  }

  // A state without a range wraps around to a length that holds any block.
  Value bound = emit.sub(state, emit.i32(kEmptyRange));
  if (place.terms.empty())
    return {emit.atMost(emit.i32(furthest), bound), offset, bound};
  // If the range holds the whole array, a bad index is left to its own check,
  // which says more.
  Value holdsAll =
      emit.atMost(emit.i32(std::min<uint64_t>(furthest, kFurthest)), bound);
  Value limit =
      emit.sub(emit.max(bound, emit.i32(size - 1)), emit.i32(size - 1));
  limit = emit.select(holdsAll, emit.i32(UINT32_MAX), limit);
  return {emit.below(offset, limit), offset, bound};
}

Value mlir::shader::loadElementState(Emitter &emit, TableSlot slot,
                                     Value element) {
  Value first = HostWordOp::create(
      emit, slot.table, emit.i32(slot.slot * kSlotSize + kSlotElements));
  Value isKnown = emit.unequal(first, emit.i32(0));
  return HostWordOp::create(
      emit, slot.table,
      emit.select(isKnown, emit.add(first, element), emit.i32(UINT32_MAX)));
}

void mlir::shader::noteSlot(GlobalOp global, TableSlot slot) {
  global->setDiscardableAttr(
      kSlotAttribute,
      Builder(global).getDenseI64ArrayAttr({slot.table, slot.slot}));
}

std::optional<TableSlot> mlir::shader::findSlot(GlobalOp global) {
  auto noted = global ? global->getAttrOfType<DenseI64ArrayAttr>(kSlotAttribute)
                      : nullptr;
  if (!noted || noted.size() != 2)
    return std::nullopt;
  return TableSlot{static_cast<uint32_t>(noted[0]),
                   static_cast<uint32_t>(noted[1])};
}

/// The state of the descriptor of `buffer`; null if no table tells it.
static Value loadState(Emitter &emit, Value buffer, GlobalOp global) {
  std::optional<TableSlot> noted = findSlot(global);
  if (!noted)
    return {};
  TableSlot slot = *noted;
  if (buffer.getDefiningOp<AddressOfOp>())
    return HostWordOp::create(emit, slot.table,
                              emit.i32(slot.slot * kSlotSize + kSlotState));
  auto choice = buffer.getDefiningOp<AccessOp>();
  if (!choice || choice.getStaticIndices().size() != 1)
    return {};
  auto index = dyn_cast<Value>(choice.getIndices().front());
  return loadElementState(emit, slot,
                          index ? emit.resize(index, emit.getI32Type())
                                : emit.i32(choice.getStaticIndices().front()));
}

namespace {
/// The runtime array that ends a buffer.
struct OpenArray {
  explicit OpenArray(Value buffer) {
    LaidOutType block(cast<PointerType>(buffer.getType()).getPointee());
    auto last =
        static_cast<int64_t>(getPartCount(block.getType()).value_or(0)) - 1;
    start = static_cast<int64_t>(block.getOffset(last));
    stride = static_cast<int64_t>(
        std::max<uint64_t>(block.getPart(last).getStride(), 1));
  }

  /// The bytes of it that are bound; 0 if `state` has no range.
  Value getBytes(Emitter &emit, Value state) const {
    Value least = emit.i32(start + kEmptyRange);
    return emit.sub(emit.max(state, least), least);
  }

  int64_t start, stride;
};
} // namespace

Value mlir::shader::getBoundLength(Emitter &emit, Value buffer, GlobalOp global,
                                   function_ref<Value()> otherwise) {
  Value state = loadState(emit, buffer, global);
  if (!state)
    return otherwise();
  OpenArray array(buffer);
  return emit.ifElse(
      emit.below(state, emit.i32(kEmptyRange)),
      [&] { return Values{otherwise()}; },
      [&] {
        return Values{
            emit.div(array.getBytes(emit, state), emit.i32(array.stride))};
      })[0];
}

Value mlir::shader::countLastElement(Emitter &emit, Value length, Value buffer,
                                     GlobalOp global, Value pointer) {
  OpenArray array(buffer);
  BytePlace place = BytePlace::find(pointer);
  if (!place.isInOpenArray || place.offset < array.start ||
      !place.base.getDefiningOp<AddressOfOp>())
    return length;
  uint64_t end =
      (place.offset - array.start) % array.stride + place.pointee.getExtent();
  for (const BytePlace::Term &term : place.terms) {
    auto indexed = dyn_cast_if_present<ArrayType>(term.indexed);
    if (indexed && indexed.isRuntime())
      continue;
    std::optional<uint32_t> count =
        term.indexed ? getPartCount(term.indexed) : std::nullopt;
    if (!count)
      return length;
    end += (*count - 1) * term.stride;
  }
  Value state = end < static_cast<uint64_t>(array.stride)
                    ? loadState(emit, buffer, global)
                    : Value();
  if (!state)
    return length;
  Value rest = emit.rem(array.getBytes(emit, state), emit.i32(array.stride));
  return emit.add(
      length,
      emit.resize(emit.atMost(emit.i32(static_cast<int64_t>(end)), rest),
                  length.getType()));
}
