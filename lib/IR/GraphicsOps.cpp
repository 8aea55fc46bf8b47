// The ops whose operands give the types of their results.

#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

using EmitError = function_ref<InFlightDiagnostic()>;

/// The number of components of a scalar or of one of SPIR-V's vectors; 0 for
/// any other type.
static int64_t countComponents(Type type) {
  if (type.isIntOrFloat())
    return 1;
  int64_t count = isa<VectorType>(type) ? getPartCount(type).value_or(0) : 0;
  return count >= 2 && count <= 4 ? count : 0;
}

static bool isFloats(Type type) {
  return countComponents(type) != 0 && getElementTypeOrSelf(type).isFloat();
}

static Type getScalar(Type type) {
  auto matrix = dyn_cast<MatrixType>(type);
  return getElementTypeOrSelf(matrix ? matrix.getColumn() : type);
}

static VectorType getRow(MatrixType matrix) {
  return VectorType::get(matrix.getColumns(), getScalar(matrix));
}

//===----------------------------------------------------------------------===//
// MatMulOp
//===----------------------------------------------------------------------===//

static FailureOr<Type> getProductType(EmitError emitError, Type lhs, Type rhs) {
  MLIRContext *context = lhs.getContext();
  auto left = dyn_cast<MatrixType>(lhs);
  auto right = dyn_cast<MatrixType>(rhs);
  if (left && right && getRow(left) == right.getColumn())
    return Type(MatrixType::get(context, right.getColumns(), left.getColumn()));
  if (left && rhs == getRow(left))
    return Type(left.getColumn());
  if (left && rhs == getScalar(left))
    return lhs;
  if (right && lhs == right.getColumn())
    return Type(getRow(right));
  if (isFloats(lhs) && countComponents(lhs) > 1 && countComponents(rhs) > 1 &&
      getScalar(lhs) == getScalar(rhs))
    return Type(
        MatrixType::get(context, countComponents(rhs), cast<VectorType>(lhs)));
  return emitError() << "cannot multiply " << lhs << " by " << rhs;
}

ParseResult MatMulOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  if (parser.parseOperandList(operands, 2) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(types) ||
      parser.resolveOperands(operands, types, loc, state.operands))
    return failure();
  FailureOr<Type> product =
      getProductType([&] { return parser.emitError(loc); }, types[0], types[1]);
  if (failed(product))
    return failure();
  state.addTypes(*product);
  return success();
}

void MatMulOp::print(OpAsmPrinter &printer) {
  printer << " " << getOperands();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getOperands().getTypes();
}

LogicalResult MatMulOp::verify() {
  FailureOr<Type> product = getProductType(
      [&] { return emitError(); }, getLhs().getType(), getRhs().getType());
  if (succeeded(product) && *product != getType())
    return emitOpError() << "gives " << *product;
  return product;
}

//===----------------------------------------------------------------------===//
// GlslOp
//===----------------------------------------------------------------------===//

namespace {
/// The types that a function's first operand may have.
struct Domain {
  StringLiteral text;
  bool (*contains)(Type);
};

/// A letter stands for a type: T for that of the first operand, s for its
/// scalar, t for its transpose, i for as many i32, w for one i32, and a digit
/// for that many f32.
struct Function {
  StringLiteral name, instruction, operands, results;
  const Domain &domain;
};
} // namespace

static bool isWords(Type type) {
  return countComponents(type) != 0 && getScalar(type).isSignlessInteger(32);
}

constexpr Domain kFloats{"a float or a vector of 2 to 4", isFloats};
constexpr Domain kAngles{"f16 or f32, or a vector of 2 to 4", [](Type type) {
                           return isFloats(type) && !getScalar(type).isF64();
                         }};
constexpr Domain kSingles{"f32 or a vector of 2 to 4", [](Type type) {
                            return isFloats(type) && getScalar(type).isF32();
                          }};
constexpr Domain kVectors{"a vector of 2 to 4 floats", [](Type type) {
                            return isFloats(type) && countComponents(type) > 1;
                          }};
constexpr Domain kTriples{"a vector of 3 floats", [](Type type) {
                            return isFloats(type) && countComponents(type) == 3;
                          }};
constexpr Domain kMatrices{"a matrix",
                           [](Type type) { return isa<MatrixType>(type); }};
constexpr Domain kSquares{"a square matrix", [](Type type) {
                            auto matrix = dyn_cast<MatrixType>(type);
                            return matrix &&
                                   getRow(matrix) == matrix.getColumn();
                          }};
constexpr Domain kWords{"i32 or a vector of 2 to 4", isWords};

#define GLSL(name) "GLSL.std.450." #name
constexpr std::initializer_list<Function> kFunctions{
    {"fract", GLSL(Fract), "T", "T", kFloats},
    {"sign", GLSL(FSign), "T", "T", kFloats},
    {"step", GLSL(Step), "TT", "T", kFloats},
    {"smoothstep", GLSL(SmoothStep), "TTT", "T", kFloats},
    {"mix", GLSL(FMix), "TTT", "T", kFloats},
    {"modf", GLSL(ModfStruct), "T", "TT", kFloats},
    {"frexp", GLSL(FrexpStruct), "T", "Ti", kFloats},
    {"ldexp", GLSL(Ldexp), "Ti", "T", kFloats},
    {"radians", GLSL(Radians), "T", "T", kAngles},
    {"degrees", GLSL(Degrees), "T", "T", kAngles},
    {"length", GLSL(Length), "T", "s", kFloats},
    {"distance", GLSL(Distance), "TT", "s", kFloats},
    {"normalize", GLSL(Normalize), "T", "T", kFloats},
    {"faceforward", GLSL(FaceForward), "TTT", "T", kFloats},
    {"reflect", GLSL(Reflect), "TT", "T", kFloats},
    {"refract", GLSL(Refract), "TTs", "T", kFloats},
    {"dot", "OpDot", "TT", "s", kVectors},
    {"cross", GLSL(Cross), "TT", "T", kTriples},
    {"transpose", "OpTranspose", "T", "t", kMatrices},
    {"determinant", GLSL(Determinant), "T", "s", kSquares},
    {"inverse", GLSL(MatrixInverse), "T", "T", kSquares},
    {"ssign", GLSL(SSign), "T", "T", kWords},
    {"find_lsb", GLSL(FindILsb), "T", "T", kWords},
    {"find_umsb", GLSL(FindUMsb), "T", "T", kWords},
    {"find_smsb", GLSL(FindSMsb), "T", "T", kWords},
    {"pack_unorm4x8", GLSL(PackUnorm4x8), "4", "w", kSingles},
    {"pack_snorm4x8", GLSL(PackSnorm4x8), "4", "w", kSingles},
    {"pack_unorm2x16", GLSL(PackUnorm2x16), "2", "w", kSingles},
    {"pack_snorm2x16", GLSL(PackSnorm2x16), "2", "w", kSingles},
    {"pack_half2x16", GLSL(PackHalf2x16), "2", "w", kSingles},
    {"unpack_unorm4x8", GLSL(UnpackUnorm4x8), "w", "4", kWords},
    {"unpack_snorm4x8", GLSL(UnpackSnorm4x8), "w", "4", kWords},
    {"unpack_unorm2x16", GLSL(UnpackUnorm2x16), "w", "2", kWords},
    {"unpack_snorm2x16", GLSL(UnpackSnorm2x16), "w", "2", kWords},
    {"unpack_half2x16", GLSL(UnpackHalf2x16), "w", "2", kWords},
    {"interpolate_at_centroid", GLSL(InterpolateAtCentroid), "T", "T",
     kSingles},
    {"interpolate_at_sample", GLSL(InterpolateAtSample), "Tw", "T", kSingles},
    {"interpolate_at_offset", GLSL(InterpolateAtOffset), "T2", "T", kSingles}};
#undef GLSL

static const Function *findFunction(StringRef name) {
  const Function *found = llvm::find_if(
      kFunctions, [&](const Function &entry) { return entry.name == name; });
  return found == kFunctions.end() ? nullptr : found;
}

static Type getTypeFor(char letter, Type first) {
  Builder builder(first.getContext());
  switch (letter) {
  case 'T':
    return first;
  case 's':
    return getScalar(first);
  case 't':
    return MatrixType::get(first.getContext(),
                           cast<MatrixType>(first).getColumn().getNumElements(),
                           getRow(cast<MatrixType>(first)));
  case 'i':
    return getShapedLike(first, builder.getI32Type());
  case 'w':
    return builder.getI32Type();
  default:
    return VectorType::get(letter - '0', builder.getF32Type());
  }
}

static FailureOr<FunctionType> getSignature(EmitError emitError, StringRef name,
                                            Type first) {
  const Function *function = findFunction(name);
  if (!function)
    return emitError() << "shader.glsl has no function '" << name << "'";
  auto spell = [&](StringRef letters) {
    return llvm::map_to_vector(
        letters, [&](char letter) { return getTypeFor(letter, first); });
  };
  if (Type fixed = getTypeFor(function->operands.front(), first);
      fixed != first)
    return emitError() << "'" << name << "' takes " << fixed << ", not "
                       << first;
  if (!function->domain.contains(first))
    return emitError() << "'" << name << "' takes " << function->domain.text
                       << ", not " << first;
  return FunctionType::get(first.getContext(), spell(function->operands),
                           spell(function->results));
}

StringRef GlslOp::getInstruction() {
  return findFunction(getFunction())->instruction;
}

ParseResult GlslOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  Type first;
  if (parser.parseKeyword(&name) || parser.parseOperandList(operands) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(first))
    return failure();
  FailureOr<FunctionType> signature =
      getSignature([&] { return parser.emitError(loc); }, name, first);
  if (failed(signature))
    return failure();
  state.getOrAddProperties<Properties>().function =
      parser.getBuilder().getStringAttr(name);
  state.addTypes(signature->getResults());
  return parser.resolveOperands(operands, signature->getInputs(), loc,
                                state.operands);
}

void GlslOp::print(OpAsmPrinter &printer) {
  printer << " " << getFunction() << " " << getValues();
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
  printer << " : " << getValues().front().getType();
}

/// Whether `value` is an input as the entry point receives it.
static bool isInput(Value value) {
  if (auto load = value.getDefiningOp<LoadOp>())
    return load.getPointer().getType().getStorage() == spv::StorageClass::Input;
  auto argument = dyn_cast<BlockArgument>(value);
  auto entry = dyn_cast<EntryOp>(value.getParentBlock()->getParentOp());
  return argument && entry && argument.getOwner()->isEntryBlock() &&
         entry.getParam(argument.getArgNumber()).getKind() == ParamKind::Input;
}

LogicalResult GlslOp::verify() {
  if (getValues().empty())
    return emitOpError("needs an operand");
  FailureOr<FunctionType> signature =
      getSignature([&] { return emitError(); }, getFunction(),
                   getValues().front().getType());
  if (failed(signature))
    return failure();
  if (*signature !=
      FunctionType::get(getContext(), getOperandTypes(), getResultTypes()))
    return emitOpError() << "must have the type " << *signature;
  if (interpolates() && !isInput(getValues().front()))
    return emitError() << "'" << getFunction()
                       << "' takes an 'input' of the entry point itself";
  return success();
}
