#include "ShaderDialect/Analysis/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
/// The size and alignment of a type in workgroup memory, by Vulkan's "Offset
/// and Stride Assignment".
struct Extent {
  uint64_t bytes = 0, alignment = 1;
  /// False if the host can change it, or the type is not known here.
  bool isFixed = true;
};

class Extents {
public:
  /// `member` has the decorations of the struct member that holds the type.
  Extent of(Type type, DictionaryAttr member = {}) {
    std::pair<Type, Attribute> key(type, member);
    if (auto found = known.find(key); found != known.end())
      return found->second;
    Extent extent = compute(type, member);
    // Saturating here keeps sums and products from wrapping.
    extent.bytes = std::min<uint64_t>(extent.bytes, UINT32_MAX);
    return known[key] = extent;
  }

private:
  static uint64_t getNumber(DictionaryAttr decorations, StringRef name) {
    auto number = decorations ? decorations.getAs<IntegerAttr>(name) : nullptr;
    return number ? number.getValue().getZExtValue() : 0;
  }

  static Extent ofVector(Extent part, uint64_t count) {
    return {part.bytes * count, part.bytes * llvm::PowerOf2Ceil(count),
            part.isFixed};
  }

  static Extent ofArray(Extent part, uint64_t count, uint64_t stride) {
    part.bytes =
        count * (stride ? stride : llvm::alignTo(part.bytes, part.alignment));
    return part;
  }

  Extent compute(Type type, DictionaryAttr member) {
    if (type.isIntOrFloat()) {
      uint64_t bytes = type.isInteger(1)
                           ? 4
                           : llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
      return {bytes, bytes};
    }
    if (isa<PointerType>(type))
      return {8, 8};
    if (auto vector = dyn_cast<VectorType>(type))
      return ofVector(of(vector.getElementType()), vector.getNumElements());
    if (auto matrix = dyn_cast<MatrixType>(type)) {
      uint64_t length = matrix.getColumn().getNumElements();
      uint64_t count = matrix.getColumns();
      if (member && member.contains("RowMajor"))
        std::swap(length, count);
      return ofArray(ofVector(of(matrix.getColumn().getElementType()), length),
                     count, getNumber(member, "MatrixStride"));
    }
    if (auto array = dyn_cast<ArrayType>(type)) {
      std::optional<uint32_t> count = array.getStaticLength();
      Extent extent = ofArray(of(array.getElement(), member), count.value_or(1),
                              array.getStride());
      extent.isFixed &= count.has_value();
      return extent;
    }
    auto structType = dyn_cast<StructType>(type);
    if (!structType)
      return {0, 1, false};
    Extent whole;
    for (auto [inner, decorations] : llvm::zip(
             structType.getMembers(), structType.getMemberDecorations())) {
      Extent part = of(inner, decorations);
      uint64_t offset = decorations.contains("Offset")
                            ? getNumber(decorations, "Offset")
                            : llvm::alignTo(whole.bytes, part.alignment);
      whole = {std::max(whole.bytes, offset + part.bytes),
               std::max(whole.alignment, part.alignment),
               whole.isFixed && part.isFixed};
    }
    return whole;
  }

  DenseMap<std::pair<Type, Attribute>, Extent> known;
};
} // namespace

static bool isBlock(GlobalOp variable) {
  auto block = dyn_cast<StructType>(variable.getType().getPointee());
  return block && block.getDecorations().contains("Block");
}

static void measure(WorkgroupMemory &memory, Extents &extents) {
  memory.isExplicit = llvm::any_of(memory.variables, isBlock);
  for (GlobalOp variable : memory.variables) {
    Extent extent = extents.of(variable.getType().getPointee());
    memory.bytes =
        memory.isExplicit
            ? std::max(memory.bytes, extent.bytes)
            : llvm::alignTo(memory.bytes, extent.alignment) + extent.bytes;
    memory.isFixed &= extent.isFixed;
  }
}

DenseMap<Operation *, WorkgroupMemory>
mlir::shader::findWorkgroupMemory(const CallGraph &graph,
                                  const SymbolTable &symbols) {
  DenseMap<Operation *, SetVector<GlobalOp>> usedBy;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    SetVector<GlobalOp> used;
    auto note = [&](FlatSymbolRefAttr name) {
      auto global = symbols.lookup<GlobalOp>(name.getAttr());
      if (global &&
          global.getType().getStorage() == spv::StorageClass::Workgroup)
        used.insert(global);
    };
    function.walk([&](AddressOfOp address) { note(address.getGlobalAttr()); });
    if (auto entry = dyn_cast<EntryOp>(*function);
        entry && entry.getInterface())
      llvm::for_each(entry.getInterfaceAttr().getAsRange<FlatSymbolRefAttr>(),
                     note);
    if (!used.empty())
      usedBy[function] = std::move(used);
  }

  DenseMap<Operation *, WorkgroupMemory> all;
  Extents extents;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    auto entry = dyn_cast<EntryOp>(*function);
    if (!entry || usedBy.empty())
      continue;
    SetVector<GlobalOp> used;
    for (Operation *reached : graph.findReachable(entry))
      if (auto found = usedBy.find(reached); found != usedBy.end())
        used.insert_range(found->second);
    WorkgroupMemory &memory = all[entry];
    memory.variables.assign(used.begin(), used.end());
    // The padding between them depends on their order.
    llvm::sort(memory.variables,
               [](GlobalOp a, GlobalOp b) { return a->isBeforeInBlock(b); });
    measure(memory, extents);
  }
  return all;
}
