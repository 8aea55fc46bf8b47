#include "Layout.h"
#include "../Views.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

constexpr std::array<StringRef, 4> kLayoutDecorations{"Offset", "MatrixStride",
                                                      "RowMajor", "ColMajor"};

static DictionaryAttr withoutLayout(DictionaryAttr decorations) {
  NamedAttrList kept(decorations);
  for (StringRef name : kLayoutDecorations)
    kept.erase(name);
  kept.erase("Block");
  return kept.getDictionary(decorations.getContext());
}

static std::optional<uint64_t> getNumber(DictionaryAttr decorations,
                                         StringRef name) {
  auto number = decorations ? decorations.getAs<IntegerAttr>(name) : nullptr;
  if (!number)
    return std::nullopt;
  return number.getValue().getLimitedValue(uint64_t{1} << 32);
}

static LogicalResult verifyPlace(Location loc, const Twine &what,
                                 uint64_t given, uint64_t least,
                                 uint64_t alignment) {
  if (given >= least && given % alignment == 0)
    return success();
  return emitError(loc) << what << " must be at least " << least
                        << " and a multiple of " << alignment;
}

static LogicalResult verifySize(Location loc, uint64_t size) {
  if (llvm::isUInt<32>(size))
    return success();
  return emitError(loc, "this is larger than the limit of 4 GiB");
}

LogicalResult StructLayout::add(Location at, StringRef name,
                                const LaidOut &member,
                                std::optional<uint64_t> offset,
                                DictionaryAttr given) {
  if (whole.isOpen || (member.isOpen && !isa<ArrayType>(member.type)))
    return emitError(at, "a runtime array must be the last member of the "
                         "buffer's outermost struct");
  uint64_t start = offset.value_or(llvm::alignTo(whole.size, member.alignment));
  if (failed(verifyPlace(at, "offset " + Twine(start) + " of '" + name + "'",
                         start, whole.size, member.alignment)) ||
      failed(verifySize(at, start + member.size)))
    return failure();
  whole.size = start + member.size;
  whole.alignment = std::max(whole.alignment, member.alignment);
  whole.isOpen = member.isOpen;

  Builder builder(at.getContext());
  NamedAttrList entries(given ? withoutLayout(given) : given);
  auto setNumber = [&](StringRef key, uint64_t value) {
    entries.set(key, builder.getI64IntegerAttr(static_cast<int64_t>(value)));
  };
  setNumber("Offset", start);
  if (member.matrixStride != 0) {
    setNumber("MatrixStride", member.matrixStride);
    entries.set(given && given.contains("RowMajor") ? "RowMajor" : "ColMajor",
                builder.getUnitAttr());
  }
  types.push_back(member.type);
  names.push_back(builder.getStringAttr(name));
  decorations.push_back(entries.getDictionary(at.getContext()));
  return success();
}

LaidOut StructLayout::finish(StringRef label, uint64_t leastAlignment) const {
  MLIRContext *context = loc.getContext();
  LaidOut result = whole;
  result.type =
      StructType::get(context, StringAttr::get(context, label), types, names,
                      decorations, DictionaryAttr::get(context));
  result.alignment = std::max(result.alignment, leastAlignment);
  result.size = llvm::alignTo(result.size, result.alignment);
  return result;
}

namespace {
class Layouter {
public:
  Layouter(Location loc, ParamAttr param)
      : loc(loc), isScalar(param.has(Qualifiers::Scalar)) {
    if (param.has(Qualifiers::Std140) ||
        (param.getKind() == ParamKind::Uniform && !isScalar &&
         !param.has(Qualifiers::Std430)))
      leastAlignment = 16;
  }

  /// `member` has the decorations of the member that holds the type.
  FailureOr<LaidOut> layOut(Type type, DictionaryAttr member = {}) {
    if (auto memref = dyn_cast<MemRefType>(type))
      return layOutMemRef(memref);
    if (auto record = dyn_cast<StructType>(type))
      return layOutStruct(record);
    if (auto matrix = dyn_cast<MatrixType>(type))
      return layOutMatrix(matrix, member);
    auto array = dyn_cast<ArrayType>(type);
    if (!array)
      return layOutNumber(type);
    if (!array.isRuntime() && !array.getStaticLength())
      return emitError(loc, "an array in a buffer cannot have a specialized "
                            "length; use a runtime array");
    FailureOr<LaidOut> element = layOut(array.getElement(), member);
    if (failed(element))
      return failure();
    return repeat(*element, array.getStaticLength(), array.getStride());
  }

private:
  LaidOut layOutNumber(Type type) const {
    Type element = getElementTypeOrSelf(type);
    uint64_t bytes =
        element.isIndex() ? 4 : element.getIntOrFloatBitWidth() / 8;
    auto vector = dyn_cast<VectorType>(type);
    uint64_t count = vector ? vector.getNumElements() : 1;
    // A vector that SPIR-V lacks becomes an array without padding.
    bool isPacked = isScalar || count > 4 || (vector && vector.getRank() != 1);
    return {element.isUnsignedInteger() ? getSignless(type) : type,
            bytes * count, bytes * (isPacked ? 1 : llvm::PowerOf2Ceil(count))};
  }

  /// A stride of zero is the least that the rule allows.
  FailureOr<LaidOut> repeat(const LaidOut &element,
                            std::optional<uint32_t> count, uint64_t stride) {
    if (element.isOpen)
      return emitError(loc, "an element of an array cannot hold a runtime "
                            "array; an array of buffers is 'descriptors'");
    uint64_t alignment = std::max(element.alignment, leastAlignment);
    if (stride == 0)
      stride = llvm::alignTo(element.size, alignment);
    if (failed(verifyPlace(loc, "stride " + Twine(stride), stride, element.size,
                           alignment)) ||
        failed(verifySize(loc, count.value_or(1) * stride)))
      return failure();
    return LaidOut{ArrayType::get(element.type, count, stride),
                   count.value_or(0) * stride, alignment, element.matrixStride,
                   !count};
  }

  FailureOr<LaidOut> layOutMemRef(MemRefType type) {
    LaidOut element = layOutNumber(type.getElementType());
    if (!type.hasStaticShape() || !type.getLayout().isIdentity())
      return repeat(element, std::nullopt, 0);
    if (type.getRank() == 0)
      return element;
    FailureOr<uint32_t> count = countElements(loc, type);
    if (failed(count))
      return failure();
    return repeat(element, *count, 0);
  }

  /// A matrix lies like an array of its columns, or of its rows.
  FailureOr<LaidOut> layOutMatrix(MatrixType type, DictionaryAttr member) {
    int64_t lines = type.getColumns();
    int64_t length = type.getColumn().getNumElements();
    if (member && member.contains("RowMajor"))
      std::swap(lines, length);
    FailureOr<LaidOut> array =
        repeat(layOutNumber(
                   VectorType::get(length, type.getColumn().getElementType())),
               lines, getNumber(member, "MatrixStride").value_or(0));
    if (failed(array))
      return failure();
    return LaidOut{type, array->size, array->alignment,
                   cast<ArrayType>(array->type).getStride()};
  }

  FailureOr<LaidOut> layOutStruct(StructType type) {
    if (auto known = structs.find(type); known != structs.end())
      return known->second;
    if (type.getMembers().empty())
      return emitError(loc, "a struct in a buffer needs a member");
    StructLayout layout(loc);
    for (auto [part, name, given] :
         llvm::zip(type.getMembers(), type.getMemberNames(),
                   type.getMemberDecorations())) {
      FailureOr<LaidOut> member = layOut(part, given);
      if (failed(member) ||
          failed(layout.add(loc, name, *member, getNumber(given, "Offset"),
                            given)))
        return failure();
    }
    return structs[type] = layout.finish(type.getLabel(), leastAlignment);
  }

  Location loc;
  bool isScalar;
  /// Of arrays, matrices and structs.
  uint64_t leastAlignment = 1;
  DenseMap<Type, LaidOut> structs;
};
} // namespace

FailureOr<LaidOut> mlir::shader::layOut(Location loc, Type type,
                                        ParamAttr param) {
  FailureOr<LaidOut> result = Layouter(loc, param).layOut(type);
  if (succeeded(result) && result->isOpen &&
      param.getKind() != ParamKind::Storage)
    return emitError(loc, "only a storage buffer can hold a runtime array");
  return result;
}

StructType mlir::shader::getBlock(Type type, StringRef decoration) {
  auto record = cast<StructType>(type);
  Builder builder(type.getContext());
  return StructType::get(
      type.getContext(), record.getLabel(), record.getMembers(),
      record.getMemberNames(), record.getMemberDecorations(),
      builder.getDictionaryAttr({{decoration, builder.getUnitAttr()}}));
}

Type mlir::shader::withoutUnsigned(Type type) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType integer) -> Type {
    return integer.isUnsigned() ? getSignless(integer) : integer;
  });
  return replacer.replace(type);
}

Type mlir::shader::stripOuterLayout(Type type) {
  if (auto array = dyn_cast<ArrayType>(type))
    return ArrayType::get(type.getContext(), array.getElement(),
                          array.getLength(), 0);
  auto record = dyn_cast<StructType>(type);
  if (!record)
    return type;
  return StructType::get(
      type.getContext(), record.getLabel(), record.getMembers(),
      record.getMemberNames(),
      llvm::map_to_vector(record.getMemberDecorations(), withoutLayout),
      withoutLayout(record.getDecorations()));
}

void mlir::shader::stripLayouts(ModuleOp module) {
  DenseSet<Type> kept;
  AttrTypeWalker keeper;
  keeper.addWalk([&](Type type) { kept.insert(type); });
  bool hasLayouts = false;
  AttrTypeWalker finder;
  finder.addWalk([&](Type type) {
    hasLayouts |= stripOuterLayout(type) != type;
    if (auto pointer = dyn_cast<PointerType>(type);
        pointer &&
        pointer.getStorage() == spv::StorageClass::PhysicalStorageBuffer)
      keeper.walk(type);
  });
  module.walk([&](Operation *op) {
    if (isa<GlobalOp, TypeDefOp>(op))
      keeper.walk(op->getAttrDictionary());
    else if (auto function = dyn_cast<FunctionOpInterface>(op))
      finder.walk(function.getFunctionType());
    for (Type type : op->getResultTypes())
      finder.walk(type);
  });
  if (!hasLayouts)
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) {
    return kept.contains(type) ? type : stripOuterLayout(type);
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}
