// The rules of "Offset and Stride Assignment" in the Vulkan specification.

#include "Module.h"

#include <algorithm>

namespace shaderdialect::reflection {
namespace {

/// Sizes saturate here, so that sums and products of them cannot wrap.
constexpr uint64_t kHugeSize = 0xffffffff;

uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

uint32_t multiplesOf(uint32_t alignment) {
  uint32_t offsets = 0;
  for (uint32_t offset = 0; offset < 32; offset += alignment)
    offsets |= 1U << offset;
  return offsets;
}

/// Where a whole may lie, given where its part at `offset` may.
uint32_t shifted(uint32_t validOffsets, uint64_t offset) {
  uint64_t twice = uint64_t{validOffsets} << 32 | validOffsets;
  return static_cast<uint32_t>(twice >> (offset % 32));
}

Layout layOutVector(uint32_t bytes, uint32_t count) {
  Layout layout;
  layout.size = layout.naturalSize = uint64_t{bytes} * count;
  layout.alignment.fill(bytes * (count > 2 ? 4 : std::max(count, 1U)));
  uint32_t valid = 0;
  for (uint32_t offset = 0; offset < 32; offset += bytes)
    if (offset % 16 == 0 || offset % 16 + layout.size <= 16)
      valid |= 1U << offset;
  layout.validOffsets.fill(valid);
  return layout;
}

Layout layOutArray(const Layout &element, uint32_t count, uint32_t stride) {
  Layout layout = element;
  layout.alignment[Layout::kExtended] =
      std::max(element.alignment[Layout::kExtended], 16U);
  for (auto rules : {Layout::kBase, Layout::kExtended}) {
    uint32_t alignment = layout.alignment[rules];
    uint32_t &valid = layout.validOffsets[rules];
    valid = stride % alignment == 0 ? multiplesOf(alignment) : 0;
    for (uint64_t i = 0; i < (count == 0 ? 32 : std::min(count, 32U)); ++i)
      valid &= shifted(element.validOffsets[rules], i * stride);
  }
  layout.size = count == 0 ? 0 : uint64_t{count - 1} * stride + element.size;
  layout.naturalSize =
      count * alignUp(element.naturalSize, element.alignment[Layout::kBase]);
  return layout;
}

Layout layOutMember(const Member &member, const std::vector<Type> &types,
                    const std::vector<Layout> &layouts) {
  return member.matrix.stride == 0
             ? layouts[member.type]
             : computeLayout(types[member.type], member.matrix, types, layouts);
}

Layout layOutStruct(const Type &type, const std::vector<Type> &types,
                    const std::vector<Layout> &layouts) {
  Layout layout;
  layout.alignment[Layout::kExtended] = 16;
  std::vector<const Member *> byOffset;
  for (const Member &member : type.members) {
    const Layout &part = layouts[member.type];
    layout.naturalSize =
        alignUp(layout.naturalSize, part.alignment[Layout::kBase]) +
        part.naturalSize;
    byOffset.push_back(&member);
  }
  std::sort(byOffset.begin(), byOffset.end(),
            [](auto *a, auto *b) { return a->offset < b->offset; });

  std::array<uint64_t, 2> firstFree{};
  for (const Member *member : byOffset) {
    Layout part = layOutMember(*member, types, layouts);
    Type::Kind kind = types[member->type].kind;
    bool isPadded = kind != Type::Kind::Scalar && kind != Type::Kind::Vector;
    uint64_t end = member->offset + part.size;
    for (auto rules : {Layout::kBase, Layout::kExtended}) {
      uint32_t alignment = part.alignment[rules];
      layout.alignment[rules] = std::max(layout.alignment[rules], alignment);
      layout.validOffsets[rules] &=
          member->offset < firstFree[rules]
              ? 0
              : shifted(part.validOffsets[rules], member->offset);
      firstFree[rules] = isPadded ? alignUp(end, alignment) : end;
    }
    layout.isRelaxed |=
        part.isRelaxed || member->offset % part.alignment[Layout::kBase] != 0;
    layout.size = std::max(layout.size, end);
  }
  for (auto rules : {Layout::kBase, Layout::kExtended})
    layout.validOffsets[rules] &= multiplesOf(layout.alignment[rules]);
  return layout;
}

} // namespace

Layout computeLayout(const Type &type, MatrixLayout matrix,
                     const std::vector<Type> &types,
                     const std::vector<Layout> &layouts) {
  uint32_t bytes = type.scalar.kind == report::ValueType::Kind::Bool
                       ? 4
                       : type.scalar.bits / 8;
  Layout layout;
  switch (type.kind) {
  case Type::Kind::Scalar:
    layout = layOutVector(bytes, 1);
    break;
  case Type::Kind::Vector:
    layout = layOutVector(bytes, type.count);
    break;
  case Type::Kind::Matrix: {
    uint32_t length = types[type.element].count;
    uint32_t vectors = type.count;
    if (matrix.rowMajor)
      std::swap(length, vectors);
    layout = layOutArray(layOutVector(bytes, length), vectors, matrix.stride);
    break;
  }
  case Type::Kind::Array:
  case Type::Kind::RuntimeArray:
    layout =
        layOutArray(layOutMember({{}, type.element, 0, matrix}, types, layouts),
                    type.count, type.stride);
    break;
  case Type::Kind::Struct:
    // A matrix layout says nothing about a struct, so its own is known.
    layout = matrix.stride == 0 ? layOutStruct(type, types, layouts)
                                : layouts[&type - types.data()];
    break;
  default:
    break;
  }
  layout.size = std::min(layout.size, kHugeSize);
  layout.naturalSize = std::min(layout.naturalSize, kHugeSize);
  return layout;
}

} // namespace shaderdialect::reflection
