#include "Leaves.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

/// Nested structs can have exponentially many leaves.
constexpr uint64_t kMostFolded = 1 << 10;
constexpr uint64_t kMostInFull = 1 << 17;

Leaves::Counts Leaves::get(Type type) {
  if (auto found = counts.find(type); found != counts.end())
    return found->second;
  Counts computed = compute(type);
  return counts[type] = computed;
}

Leaves::Counts Leaves::compute(Type type) {
  if (type.isIntOrIndexOrFloat() || isa<PointerType>(type) ||
      isOneOf(getOpcode(type), Opcode::TypeCooperativeMatrixKHR,
              Opcode::TypeCooperativeMatrixNV))
    return {1, 1};
  uint64_t folded = 0;
  uint64_t full = 0;
  if (auto structType = dyn_cast<StructType>(type)) {
    for (Type member : structType.getMembers()) {
      Counts part = get(member);
      if (part.folded == 0)
        return {};
      folded += part.folded;
      full += part.full == 0 ? kMostInFull + 1 : part.full;
    }
  } else if (isComposite(type)) {
    auto array = dyn_cast<ArrayType>(type);
    if (array && array.isRuntime())
      return {};
    Counts part = get(getPartType(type, 0));
    uint64_t length = getPartCount(type).value_or(0);
    folded = part.folded * (array ? 1 : length);
    full = part.full * length;
  }
  if (folded > kMostFolded)
    return {};
  return {static_cast<unsigned>(folded),
          full > kMostInFull ? 0 : static_cast<unsigned>(full)};
}

unsigned Leaves::findFolded(Type composite, int64_t index) {
  if (isa<ArrayType>(composite))
    return 0;
  auto structType = dyn_cast<StructType>(composite);
  if (!structType)
    return index * countFolded(getPartType(composite, 0));
  unsigned first = 0;
  for (Type member : structType.getMembers().take_front(index))
    first += countFolded(member);
  return first;
}

unsigned Leaves::findInFull(Type composite, int64_t index) {
  auto structType = dyn_cast<StructType>(composite);
  if (!structType)
    return index * countInFull(getPartType(composite, 0));
  unsigned first = 0;
  for (Type member : structType.getMembers().take_front(index))
    first += countInFull(member);
  return first;
}

SmallVector<Path> Leaves::getPaths(Type type) {
  if (!isComposite(type))
    return {Path()};
  assert(getPartCount(type) && "the leaves cannot be counted in full");
  SmallVector<Path> paths;
  for (int64_t index : llvm::seq<int64_t>(getPartCount(type).value_or(0))) {
    for (Path &inner : getPaths(getPartType(type, index))) {
      inner.insert(inner.begin(), index);
      paths.push_back(std::move(inner));
    }
  }
  return paths;
}

Type Leaves::getShadowType(Type type, Plane plane) {
  MLIRContext *context = type.getContext();
  if (!isComposite(type))
    return IntegerType::get(
        context, plane == Plane::Known && type.isInteger(64) ? 64 : 32);
  DenseMap<Type, Type> &known = shadowTypes[llvm::to_underlying(plane)];
  if (Type found = known.lookup(type))
    return found;
  auto convert = [&](Type part) { return getShadowType(part, plane); };
  Type shadow;
  if (auto structType = dyn_cast<StructType>(type))
    shadow = StructType::get(
        context, llvm::map_to_vector(structType.getMembers(), convert));
  else if (auto array = dyn_cast<ArrayType>(type))
    shadow = ArrayType::get(context, convert(array.getElement()),
                            array.getLength(), 0);
  else if (auto matrix = dyn_cast<MatrixType>(type))
    shadow = ArrayType::get(convert(matrix.getColumn()), matrix.getColumns());
  else
    shadow = getShapedLike(type, convert(getPartType(type, 0)));
  return known[type] = shadow;
}
