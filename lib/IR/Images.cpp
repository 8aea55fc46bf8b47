// The types of images, and the ops on them.

#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::shader;
using spv::Dim;

using EmitError = function_ref<InFlightDiagnostic()>;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

constexpr std::array<std::pair<StringRef, Dim>, 5> kShapes{
    {{"1d", Dim::Dim1D},
     {"2d", Dim::Dim2D},
     {"3d", Dim::Dim3D},
     {"cube", Dim::Cube},
     {"buffer", Dim::Buffer}}};

static FailureOr<Dim> parseShape(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  // The lexer takes `2d` for a number and a word.
  unsigned rank = 0;
  OptionalParseResult number = parser.parseOptionalInteger(rank);
  StringRef word;
  (void)parser.parseOptionalKeyword(&word);
  std::string shape =
      (number.has_value() ? std::to_string(rank) : "") + word.str();
  for (auto [name, dim] : kShapes)
    if (name == shape)
      return dim;
  return parser.emitError(loc, "expected 1d, 2d, 3d, cube or buffer");
}

Type ImageType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};
  FailureOr<Dim> dim = parseShape(parser);
  Type channel;
  if (failed(dim) || parser.parseComma() || parser.parseType(channel))
    return {};
  bool arrayed = false;
  bool depth = false;
  bool multisampled = false;
  StringAttr format;
  while (succeeded(parser.parseOptionalComma())) {
    StringRef word;
    if (parser.parseOptionalKeyword(
            &word, {"array", "depth", "multisampled", "storage"})) {
      parser.emitError(parser.getCurrentLocation(),
                       "expected array, depth, multisampled or storage");
      return {};
    }
    arrayed |= word == "array";
    depth |= word == "depth";
    multisampled |= word == "multisampled";
    if (word != "storage")
      continue;
    if (parser.parseKeyword(&word))
      return {};
    format = parser.getBuilder().getStringAttr(word);
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<ImageType>(loc, parser.getContext(), *dim, channel,
                                      arrayed, depth, multisampled, format);
}

void ImageType::print(AsmPrinter &printer) const {
  printer << "<";
  for (auto [name, dim] : kShapes)
    if (dim == getDim())
      printer << name;
  printer << ", " << getChannel() << (getArrayed() ? ", array" : "")
          << (getDepth() ? ", depth" : "")
          << (getMultisampled() ? ", multisampled" : "");
  if (isStorage())
    printer << ", storage " << getFormat().getValue();
  printer << ">";
}

LogicalResult ImageType::verify(EmitError emitError, Dim dim, Type channel,
                                bool arrayed, bool depth, bool multisampled,
                                StringAttr format) {
  if (!llvm::is_contained(llvm::make_second_range(kShapes), dim))
    return emitError() << "an image is 1d, 2d, 3d, cube or buffer";
  if (!channel.isF32() && !channel.isSignedInteger(32) &&
      !channel.isUnsignedInteger(32))
    return emitError() << "an image's channels are f32, si32 or ui32";
  if (arrayed && (dim == Dim::Dim3D || dim == Dim::Buffer))
    return emitError() << "a 3d or buffer image cannot be an array";
  if (multisampled && dim != Dim::Dim2D)
    return emitError() << "only a 2d image can be multisampled";
  if (depth && (format || !channel.isF32()))
    return emitError() << "a depth image is a texture of f32";
  if (!format || format == "Unknown")
    return success();
  StringRef name = format.getValue();
  if (!grammar::findEnumerant("ImageFormat", name) || name.starts_with("R64"))
    return emitError() << "unknown format " << format
                       << "; it is one such as Rgba8, R32f or Rg16ui";
  StringRef expected = name.ends_with("ui")  ? "ui32"
                       : name.ends_with("i") ? "si32"
                                             : "f32";
  StringRef given = channel.isF32()             ? "f32"
                    : channel.isSignedInteger() ? "si32"
                                                : "ui32";
  if (given != expected)
    return emitError() << "the channels of " << name << " are " << expected;
  return success();
}

LogicalResult SampledImageType::verify(EmitError emitError, ImageType image) {
  if (image.isStorage() || image.getDim() == Dim::Buffer)
    return emitError() << "a storage or buffer image cannot have a sampler";
  return success();
}

ImageType mlir::shader::getImageOf(Type type) {
  auto sampled = dyn_cast<SampledImageType>(type);
  return sampled ? sampled.getImage() : cast<ImageType>(type);
}

unsigned ImageType::getRank() const {
  if (getDim() == Dim::Dim1D || getDim() == Dim::Buffer)
    return 1;
  return getDim() == Dim::Dim2D ? 2 : 3;
}

static Type repeat(Type element, unsigned count) {
  return count == 1 ? element : VectorType::get(count, element);
}

Type ImageType::getSampleCoordinateType() const {
  return repeat(Float32Type::get(getContext()), getRank() + getArrayed());
}

Type ImageType::getGradientType() const {
  return repeat(Float32Type::get(getContext()), getRank());
}

Type ImageType::getTexelCoordinateType() const {
  // The third coordinate of a cube counts the faces of all its layers.
  return repeat(IntegerType::get(getContext(), 32),
                std::min(getRank() + getArrayed(), 3U));
}

Type ImageType::getSizeType() const {
  return repeat(IntegerType::get(getContext(), 32),
                (getDim() == Dim::Cube ? 2 : getRank()) + getArrayed());
}

Type ImageType::getTexelType() const {
  return repeat(getSignless(getChannel()), 4);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

ParseResult WithSamplerOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  ImageType image;
  if (parser.parseOperandList(operands, 2) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(image))
    return failure();
  MLIRContext *context = parser.getContext();
  Type result = parser.getChecked<SampledImageType>(loc, context, image);
  if (!result)
    return failure();
  state.addTypes(result);
  return parser.resolveOperands(
      operands, ArrayRef<Type>{image, SamplerType::get(context)}, loc,
      state.operands);
}

void WithSamplerOp::print(OpAsmPrinter &printer) {
  printer << " " << getOperands();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getImage().getType());
}

static LogicalResult verifyResult(Operation *op, Type expected) {
  if (Type type = op->getResult(0).getType(); type != expected)
    return op->emitOpError() << "gives " << expected << ", not " << type;
  return success();
}

static LogicalResult verifyFiltering(Operation *op, ImageType image,
                                     Value reference, ArrayAttr offset) {
  if (image.getMultisampled())
    return op->emitError("a multisampled image can only be fetched from");
  if (reference &&
      (!image.getChannel().isF32() || image.getDim() == Dim::Dim3D))
    return op->emitError("'compare' needs a texture of f32 that is not 3d");
  if (!offset)
    return success();
  if (image.getDim() == Dim::Cube)
    return op->emitError("a cube takes no offset");
  // The range that every device has.
  if (offset.size() != image.getRank() ||
      llvm::any_of(offset.getAsValueRange<IntegerAttr>(),
                   [](const APInt &n) { return !n.isSignedIntN(4); }))
    return op->emitError() << "the offset must be " << image.getRank()
                           << " numbers from -8 to 7";
  return success();
}

LogicalResult SampleOp::verify() {
  ImageType image = getImage().getType().getImage();
  if (bool(getBias()) + bool(getLod()) + bool(getDx()) > 1)
    return emitOpError("takes at most one of bias, lod and grad");
  if (bool(getDx()) != bool(getDy()))
    return emitOpError("needs both gradients");
  if (failed(verifyFiltering(*this, image, getReference(), getOffsetAttr())))
    return failure();
  return verifyResult(*this, getReference() ? image.getChannel()
                                            : image.getTexelType());
}

LogicalResult GatherOp::verify() {
  ImageType image = getImage().getType().getImage();
  if (image.getDim() != Dim::Dim2D && image.getDim() != Dim::Cube)
    return emitOpError("needs a 2d or cube texture");
  if (getReference() && getComponent())
    return emitOpError("takes at most one of compare and component");
  if (failed(verifyFiltering(*this, image, getReference(), getOffsetAttr())))
    return failure();
  return verifyResult(*this, image.getTexelType());
}

static LogicalResult verifyLevel(Operation *op, ImageType image, bool isUsed) {
  if (isUsed && !image.hasLevels())
    return op->emitError(
        "a storage, buffer or multisampled image has no levels");
  return success();
}

static LogicalResult verifySample(Operation *op, ImageType image, bool isUsed) {
  if (isUsed == image.getMultisampled())
    return success();
  return op->emitError(isUsed ? "only a multisampled image has samples"
                              : "a multisampled image needs sample(...)");
}

LogicalResult FetchOp::verify() {
  ImageType image = getImageOf(getImage().getType());
  if (image.getDim() == Dim::Cube && !image.isStorage())
    return emitError("a cube texture can only be sampled");
  return failure(failed(verifyLevel(*this, image, bool(getLod()))) ||
                 failed(verifySample(*this, image, bool(getSample()))) ||
                 failed(verifyResult(*this, image.getTexelType())));
}

LogicalResult WriteOp::verify() {
  if (!getImage().getType().isStorage())
    return emitError("only a storage image can be written");
  return verifySample(*this, getImage().getType(), bool(getSample()));
}

LogicalResult ImageSizeOp::verify() {
  ImageType image = getImageOf(getImage().getType());
  return failure(failed(verifyLevel(*this, image, bool(getLod()))) ||
                 failed(verifyResult(*this, image.getSizeType())));
}

LogicalResult ImageLevelsOp::verify() {
  return verifyLevel(*this, getImageOf(getImage().getType()), true);
}

LogicalResult ImageSamplesOp::verify() {
  return verifySample(*this, getImageOf(getImage().getType()), true);
}
