#include "Layout.h"
#include "Accesses.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

constexpr uint64_t kMostLeaves = 4096;

static bool isScalar(Type type) {
  return type.isIntOrIndexOrFloat() || isa<PointerType>(type);
}

static uint32_t getDecoration(DictionaryAttr decorations, StringRef name) {
  return decorations ? getNumber(decorations.get(name)).value_or(0) : 0;
}

static bool isRowMajor(const Part &matrix) {
  return matrix.isExplicit && matrix.member &&
         matrix.member.contains("RowMajor");
}

uint32_t race::getScalarBytes(Type type) {
  if (isa<PointerType>(type))
    return 8;
  return type.isIndex() ? 4 : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
}

Part Part::enter(uint64_t index) const {
  Part inner = *this;
  auto structType = dyn_cast<StructType>(type);
  inner.type = getPartType(type, structType ? static_cast<int64_t>(index) : 0);
  if (structType && inner.type)
    inner.member = structType.getMemberDecorations()[index];
  if (isa<MatrixType>(type) && isRowMajor(*this))
    inner.componentStride = getDecoration(member, "MatrixStride");
  return inner;
}

/// Of an array, a matrix or a vector with an explicit layout.
static uint32_t getStride(const Part &holder) {
  if (auto array = dyn_cast<ArrayType>(holder.type))
    return array.getStride();
  if (auto matrix = dyn_cast<MatrixType>(holder.type))
    return isRowMajor(holder)
               ? getScalarBytes(matrix.getColumn().getElementType())
               : getDecoration(holder.member, "MatrixStride");
  return holder.componentStride != 0
             ? holder.componentStride
             : getScalarBytes(cast<VectorType>(holder.type).getElementType());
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
    return structType ? getDecoration(holder.enter(index).member, "Offset")
                      : index * getStride(holder);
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

bool Layout::findLeaves(const Part &part, SmallVectorImpl<Leaf> &leaves) {
  if (countScalars(part.type).value_or(UINT64_MAX) > kMostLeaves)
    return false;
  addLeaves(part, {0, 0, {}}, leaves);
  llvm::sort(
      leaves, [](const Leaf &a, const Leaf &b) { return a.offset < b.offset; });
  return true;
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
        start = emit.i32(getDecoration(part.enter(index).member, "Offset"));
      size = emit.max(size, emit.add(start, emitSize(emit, part.enter(index))));
    }
    return size;
  }
  if (auto array = dyn_cast<ArrayType>(part.type); array && array.getLength())
    return emitOffset(emit, part, emitWord(emit, array.getLength()));
  // No matrix has more than four rows or columns.
  if (isa<MatrixType>(part.type))
    return emit.i32(int64_t{4} * getDecoration(part.member, "MatrixStride"));
  if (auto vector = dyn_cast<VectorType>(part.type))
    return emit.i32(vector.getNumElements() * getStride(part));
  return emit.i32(isScalar(part.type) ? getScalarBytes(part.type) : 1);
}

Value Layout::emitOffset(Emitter &emit, const Part &holder,
                         OpFoldResult index) {
  std::optional<uint64_t> number = getNumber(index);
  if (std::optional<uint64_t> offset =
          number ? getOffset(holder, *number) : std::nullopt)
    return emit.i32(static_cast<int64_t>(*offset));
  if (auto structType = dyn_cast<StructType>(holder.type))
    return emitSize(
        emit, {StructType::get(emit.getContext(),
                               structType.getMembers().take_front(
                                   number.value_or(0)))});
  Value stride = holder.isExplicit ? emit.i32(getStride(holder))
                                   : emitSize(emit, holder.enter(0));
  return emit.mul(emitWord(emit, index), stride);
}
