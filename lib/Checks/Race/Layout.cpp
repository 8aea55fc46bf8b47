#include "Layout.h"
#include "Accesses.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

constexpr uint64_t kMostLeaves = 4096;

static bool isScalar(Type type) {
  return type.isIntOrIndexOrFloat() || isa<PointerType>(type);
}

Part Part::enter(uint64_t index) const {
  Part inner = *this;
  auto structType = dyn_cast<StructType>(type);
  auto position = static_cast<int64_t>(structType ? index : 0);
  inner.type = getPartType(type, position);
  if (!inner.type)
    return inner;
  inner.bytes = bytes.getPart(position);
  if (structType)
    inner.member = structType.getMemberDecorations()[index];
  return inner;
}

std::optional<uint64_t> Layout::countScalars(Type type) {
  if (isScalar(type))
    return 1;
  if (auto found = counts.find(type); found != counts.end())
    return found->second;
  std::optional<uint64_t> count = getPartCount(type);
  if (auto structType = dyn_cast<StructType>(type)) {
    count = 0;
    for (Type member : structType.getMembers()) {
      std::optional<uint64_t> own = countScalars(member);
      count = count && own ? std::optional(llvm::SaturatingAdd(*count, *own))
                           : std::nullopt;
    }
  } else if (count) {
    std::optional<uint64_t> each = countScalars(getPartType(type, 0));
    count = each ? std::optional(llvm::SaturatingMultiply(*count, *each))
                 : std::nullopt;
  }
  return counts[type] = count;
}

std::optional<uint64_t> Layout::getOffset(const Part &holder, uint64_t index) {
  auto structType = dyn_cast<StructType>(holder.type);
  if (holder.isExplicit)
    return holder.bytes.getOffset(static_cast<int64_t>(index));
  if (structType)
    return countScalars(StructType::get(
        holder.type.getContext(), structType.getMembers().take_front(index)));
  std::optional<uint64_t> each = countScalars(holder.enter(0).type);
  return each ? std::optional(*each * index) : std::nullopt;
}

void Layout::addLeaves(const Part &part, Leaf at,
                       SmallVectorImpl<Leaf> &leaves) {
  if (isScalar(part.type)) {
    at.bytes = part.isExplicit ? getScalarBytes(part.type) : 1;
    leaves.push_back(std::move(at));
    return;
  }
  if (countScalars(part.type) == 0U)
    return;
  for (uint32_t index : llvm::seq(getPartCount(part.type).value_or(0))) {
    Leaf inner = at;
    inner.offset += getOffset(part, index).value_or(0);
    inner.path.push_back(index);
    addLeaves(part.enter(index), std::move(inner), leaves);
  }
}

void Layout::findLeaves(const Part &part, SmallVectorImpl<Leaf> &leaves) {
  if (countScalars(part.type).value_or(UINT64_MAX) > kMostLeaves)
    return;
  addLeaves(part, {0, 0, {}}, leaves);
  llvm::sort(leaves,
             [](const Leaf &a, const Leaf &b) { return a.offset < b.offset; });
}

Value Layout::emitWord(Emitter &emit, OpFoldResult value) const {
  if (std::optional<uint64_t> number = getNumber(value))
    return emit.i32(static_cast<int64_t>(*number));
  auto word = dyn_cast<Value>(value);
  if (!word) {
    auto name = cast<FlatSymbolRefAttr>(cast<Attribute>(value));
    word = GetOp::create(
        emit, symbols.lookup<DefineOp>(name.getAttr()).getType(), name);
  }
  return emit.resize(emit.signless(word), emit.getI32Type());
}

Value Layout::emitSize(Emitter &emit, const Part &part) {
  std::optional<uint64_t> count = countScalars(part.type);
  if (count && !part.isExplicit)
    return emit.i32(static_cast<int64_t>(*count));
  if (auto structType = dyn_cast<StructType>(part.type)) {
    Value size = emit.i32(0);
    for (size_t index : llvm::seq(structType.getMembers().size())) {
      Value start = size;
      if (part.isExplicit)
        start = emitOffset(emit, part,
                           emit.getI64IntegerAttr(static_cast<int64_t>(index)));
      size = emit.max(size, emit.add(start, emitSize(emit, part.enter(index))));
    }
    return size;
  }
  if (auto array = dyn_cast<ArrayType>(part.type); array && array.getLength())
    return emitOffset(emit, part, emitWord(emit, array.getLength()));
  return emit.i32(part.isExplicit ? static_cast<int64_t>(part.bytes.getExtent())
                                  : 1);
}

Value Layout::emitOffset(Emitter &emit, const Part &holder,
                         OpFoldResult index) {
  std::optional<uint64_t> number = getNumber(index);
  if (std::optional<uint64_t> offset =
          number ? getOffset(holder, *number) : std::nullopt)
    return emit.i32(static_cast<int64_t>(*offset));
  if (auto structType = dyn_cast<StructType>(holder.type))
    return emitSize(emit, {StructType::get(emit.getContext(),
                                           structType.getMembers().take_front(
                                               number.value_or(0)))});
  Value stride = holder.isExplicit
                     ? emit.i32(static_cast<int64_t>(holder.bytes.getStride()))
                     : emitSize(emit, holder.enter(0));
  return emit.mul(emitWord(emit, index), stride);
}
