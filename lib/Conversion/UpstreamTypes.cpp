#include "ShaderDialect/Conversion/Upstream.h"
#include "ShaderDialect/IR/Semantics.h"
#include "ShaderDialect/IR/ShaderTypes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::shader;

bool mlir::shader::isUpstreamType(Type type) {
  return isa<spirv::SPIRVType>(type);
}

/// Whether upstream's composite types can have `type` as a part.
static bool isUpstreamPart(Type type) {
  auto shaped = dyn_cast<VectorType>(type);
  return isUpstreamType(type) &&
         !(shaped ? shaped.getElementType() : type).isBF16();
}

//===----------------------------------------------------------------------===//
// To upstream's types
//===----------------------------------------------------------------------===//

static uint32_t getNumber(Attribute entry) {
  return cast<IntegerAttr>(entry).getValue().zextOrTrunc(32).getZExtValue();
}

static Type convertImage(ArrayAttr operands) {
  if (operands.size() != 7 || !isa<TypeAttr>(operands[0]) ||
      !llvm::all_of(operands.getValue().slice(2, 4),
                    llvm::IsaPred<IntegerAttr>))
    return {};
  auto valueOf = [&](StringRef kind, Attribute name) {
    return grammar::findEnumerant(kind, cast<StringAttr>(name).getValue())
        ->value;
  };
  Type sampled = cast<TypeAttr>(operands[0]).getValue();
  auto dim = spirv::symbolizeDim(valueOf("Dim", operands[1]));
  auto depth = spirv::symbolizeImageDepthInfo(getNumber(operands[2]));
  auto arrayed = spirv::symbolizeImageArrayedInfo(getNumber(operands[3]));
  auto samples = spirv::symbolizeImageSamplingInfo(getNumber(operands[4]));
  auto use = spirv::symbolizeImageSamplerUseInfo(getNumber(operands[5]));
  auto format =
      spirv::symbolizeImageFormat(valueOf("ImageFormat", operands[6]));
  if (!isUpstreamPart(sampled) || !dim || !depth || !arrayed || !samples ||
      !use || !format)
    return {};
  return spirv::ImageType::get(sampled, *dim, *depth, *arrayed, *samples, *use,
                               *format);
}

static bool holdsStruct(Type type) {
  while (auto array = dyn_cast<ArrayType>(type))
    type = array.getElement();
  return isa<StructType, PointerType>(type);
}

/// An identifier is global to the context, so it must follow from all that the
/// type says.
static std::string getIdentifier(StructType type) {
  std::string text;
  llvm::raw_string_ostream(text) << Type(type);
  std::string identifier;
  llvm::copy_if(type.getLabel().getValue(), std::back_inserter(identifier),
                llvm::isAlpha);
  return identifier + "_" + llvm::utohexstr(llvm::xxh3_64bits(text));
}

/// Nested structs stay ours, since upstream's print in exponential size.
Type UpstreamTypes::convertStruct(StructType type) {
  DictionaryAttr decorations = type.getDecorations();
  bool isBlock = decorations.contains("Block");
  if (type.getMembers().empty() || decorations.size() != size_t(isBlock))
    return {};
  SmallVector<Type> members;
  SmallVector<uint32_t> offsets;
  for (auto [member, entries] :
       llvm::zip(type.getMembers(), type.getMemberDecorations())) {
    auto offset = entries.getAs<IntegerAttr>("Offset");
    if (entries.size() != (offset ? 1U : 0U) || holdsStruct(member) ||
        !isUpstreamPart(members.emplace_back(convert(member))))
      return {};
    if (offset)
      offsets.push_back(getNumber(offset));
  }
  if (!offsets.empty() && offsets.size() != members.size())
    return {};
  SmallVector<spirv::StructType::StructDecorationInfo, 1> block;
  if (isBlock)
    block.emplace_back(spirv::Decoration::Block,
                       UnitAttr::get(type.getContext()));
  SmallVector<Attribute> names{type.getLabel()};
  llvm::append_range(names, type.getMemberNames());
  if (llvm::all_of(
          names, [](Attribute name) { return cast<StringAttr>(name).empty(); }))
    return spirv::StructType::get(members, offsets, {}, block);
  auto named =
      spirv::StructType::getIdentified(type.getContext(), getIdentifier(type));
  if (failed(named.trySetBody(members, offsets, {}, block)))
    return {};
  structNames.emplace_back(named.getIdentifier(),
                           ArrayAttr::get(type.getContext(), names));
  return named;
}

Type UpstreamTypes::convertUncached(Type type) {
  return llvm::TypeSwitch<Type, Type>(type)
      .Case([&](IndexType) { return IntegerType::get(type.getContext(), 32); })
      .Case([&](PointerType pointer) -> Type {
        // Upstream puts rules of its own on device addresses.
        auto storage = spirv::symbolizeStorageClass(
            static_cast<uint32_t>(pointer.getStorage()));
        if (!storage || pointer.getStride() != 0 ||
            storage == spirv::StorageClass::PhysicalStorageBuffer)
          return {};
        Type pointee = convert(pointer.getPointee());
        return isUpstreamPart(pointee)
                   ? spirv::PointerType::get(pointee, *storage)
                   : Type();
      })
      .Case([&](ArrayType array) -> Type {
        Type element = convert(array.getElement());
        if (!isUpstreamPart(element))
          return {};
        if (array.isRuntime())
          return spirv::RuntimeArrayType::get(element, array.getStride());
        std::optional<uint32_t> length = array.getStaticLength();
        return length
                   ? spirv::ArrayType::get(element, *length, array.getStride())
                   : Type();
      })
      .Case([](MatrixType matrix) -> Type {
        if (!isUpstreamPart(matrix.getColumn()))
          return {};
        return spirv::MatrixType::get(matrix.getColumn(), matrix.getColumns());
      })
      .Case([&](StructType record) { return convertStruct(record); })
      .Case([&](GenericType generic) -> Type {
        if (getOpcode(generic) == Opcode::TypeImage)
          return convertImage(generic.getOperands());
        if (getOpcode(generic) != Opcode::TypeSampledImage)
          return {};
        auto operand = dyn_cast<TypeAttr>(generic.getOperands()[0]);
        auto image =
            operand ? dyn_cast<spirv::ImageType>(convert(operand.getValue()))
                    : spirv::ImageType();
        if (!image || image.getDim() == spirv::Dim::Buffer ||
            image.getDim() == spirv::Dim::SubpassData)
          return {};
        return spirv::SampledImageType::get(image);
      })
      .Default(Type());
}

Type UpstreamTypes::convert(Type type) {
  if (isa<IntegerType, FloatType, VectorType>(type))
    return type;
  if (Type known = converted.lookup(type))
    return known;
  // Leaving a type as it is never loses anything, and spares the stack.
  constexpr unsigned kMaxDepth = 64;
  if (depth == kMaxDepth)
    return type;
  ++depth;
  Type result = convertUncached(type);
  --depth;
  return converted[type] = result ? result : type;
}

//===----------------------------------------------------------------------===//
// From upstream's types
//===----------------------------------------------------------------------===//

template <typename Enum>
static StringRef getEnumerantName(StringRef kind, Enum value) {
  const auto *found =
      grammar::findEnumerant(kind, static_cast<uint32_t>(value));
  return found ? StringRef(found->name) : spirv::stringifyEnum(value);
}

static Type spellStruct(spirv::StructType type) {
  Builder builder(type.getContext());
  unsigned count = type.getNumElements();
  SmallVector<NamedAttrList> members(count);
  if (type.hasOffset())
    for (auto [index, entries] : llvm::enumerate(members))
      entries.set("Offset", builder.getI64IntegerAttr(static_cast<int64_t>(
                                type.getMemberOffset(index))));
  SmallVector<spirv::StructType::MemberDecorationInfo> memberInfos;
  type.getMemberDecorations(memberInfos);
  for (const auto &info : memberInfos)
    members[info.memberIndex].set(
        getEnumerantName("Decoration", info.decoration), info.decorationValue);
  NamedAttrList decorations;
  SmallVector<spirv::StructType::StructDecorationInfo> infos;
  type.getStructDecorations(infos);
  for (const auto &info : infos)
    decorations.set(getEnumerantName("Decoration", info.decoration),
                    info.decorationValue);
  return StructType::get(
      builder.getContext(), builder.getStringAttr(type.getIdentifier()),
      llvm::to_vector(type.getElementTypes()),
      SmallVector<StringAttr>(count, builder.getStringAttr("")),
      llvm::map_to_vector(members,
                          [&](NamedAttrList &entries) {
                            return entries.getDictionary(builder.getContext());
                          }),
      decorations.getDictionary(builder.getContext()));
}

static Type spellImage(spirv::ImageType image) {
  Builder builder(image.getContext());
  auto number = [&](auto value) {
    return builder.getI64IntegerAttr(static_cast<int64_t>(value));
  };
  return GenericType::get(
      image.getContext(), "OpTypeImage",
      ArrayRef<Attribute>{
          TypeAttr::get(image.getElementType()),
          builder.getStringAttr(getEnumerantName("Dim", image.getDim())),
          number(image.getDepthInfo()), number(image.getArrayedInfo()),
          number(image.getSamplingInfo()), number(image.getSamplerUseInfo()),
          builder.getStringAttr(
              getEnumerantName("ImageFormat", image.getImageFormat()))});
}

Type mlir::shader::getShaderSpelling(Type type) {
  return llvm::TypeSwitch<Type, Type>(type)
      .Case([](spirv::PointerType pointer) {
        return PointerType::get(
            pointer.getPointeeType(),
            static_cast<spv::StorageClass>(pointer.getStorageClass()));
      })
      .Case([](spirv::ArrayType array) {
        return ArrayType::get(array.getElementType(), array.getNumElements(),
                              array.getArrayStride());
      })
      .Case([](spirv::RuntimeArrayType array) {
        return ArrayType::get(array.getElementType(), std::nullopt,
                              array.getArrayStride());
      })
      .Case([](spirv::MatrixType matrix) {
        return MatrixType::get(matrix.getContext(), matrix.getNumColumns(),
                               cast<VectorType>(matrix.getColumnType()));
      })
      .Case<spirv::StructType>(spellStruct)
      .Case<spirv::ImageType>(spellImage)
      .Case([](spirv::SampledImageType image) {
        return GenericType::get(
            image.getContext(), "OpTypeSampledImage",
            ArrayRef<Attribute>{TypeAttr::get(image.getImageType())});
      })
      .Default(type);
}

Type mlir::shader::getShaderSpelling(Type type, DictionaryAttr structNames) {
  auto record = dyn_cast<spirv::StructType>(type);
  ArrayAttr names = record && structNames
                        ? structNames.getAs<ArrayAttr>(record.getIdentifier())
                        : ArrayAttr();
  if (!names || names.size() != record.getNumElements() + 1 ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return getShaderSpelling(type);
  auto plain = cast<StructType>(spellStruct(record));
  auto strings = llvm::to_vector(names.getAsRange<StringAttr>());
  return StructType::get(type.getContext(), strings.front(), plain.getMembers(),
                         ArrayRef(strings).drop_front(),
                         plain.getMemberDecorations(), plain.getDecorations());
}
