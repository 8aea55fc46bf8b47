#include "Position.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Value mlir::shader::createConstant(OpBuilder &builder, Location loc, Type type,
                                   Attribute value) {
  if (auto poison = dyn_cast<ub::PoisonAttr>(value))
    return ub::PoisonOp::create(builder, loc, type, poison);
  if (isa<UnitAttr>(value) &&
      getElementTypeOrSelf(type).isIntOrIndexOrFloat() &&
      !isa<MemRefType>(type))
    value = builder.getZeroAttr(type);
  if (arith::ConstantOp::isBuildableWith(value, type) &&
      getSignless(type) == type)
    return arith::ConstantOp::create(builder, loc, cast<TypedAttr>(value));
  return ConstantOp::create(builder, loc, type, value);
}

Value mlir::shader::createZero(OpBuilder &builder, Location loc, Type type) {
  return createConstant(builder, loc, type, builder.getUnitAttr());
}

Attribute mlir::shader::getConstantPart(Attribute value, Type type,
                                        int64_t index) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    value = parts[index];
  else if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.getValues<Attribute>()[index];
  // Upstream folders expect a number, never our shorthand for zero.
  Type part = getPartType(type, index);
  if (isa<UnitAttr>(value) && getElementTypeOrSelf(part).isIntOrIndexOrFloat())
    return Builder(type.getContext()).getZeroAttr(part);
  return value;
}

bool mlir::shader::isConstantOf(Attribute value, Type type) {
  if (isa<UnitAttr>(value))
    return !isa<ShapedType, LabelType>(type) || isa<VectorType>(type);
  std::optional<uint32_t> count = getPartCount(type);
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return !isa<VectorType>(type) && count == parts.size() &&
           llvm::all_of(llvm::enumerate(parts), [&](auto part) {
             return isConstantOf(part.value(), getPartType(type, part.index()));
           });
  auto dense = dyn_cast<DenseElementsAttr>(value);
  if (auto array = dyn_cast<ArrayType>(type); array && dense)
    return count == dense.getNumElements() &&
           array.getElement() == dense.getElementType();
  return isa<IntegerAttr, FloatAttr, DenseElementsAttr>(value) &&
         cast<TypedAttr>(value).getType() == type;
}

OpFoldResult ConstantOp::fold(FoldAdaptor) {
  if (isa<UnitAttr>(getValue()) &&
      getElementTypeOrSelf(getType()).isIntOrIndexOrFloat())
    return Builder(getContext()).getZeroAttr(getType());
  return getValue();
}

LogicalResult ConstantOp::verify() {
  if (!isConstantOf(getValue(), getType()))
    return emitOpError() << "has a value that is not of type " << getType();
  return success();
}

//===----------------------------------------------------------------------===//
// CastOp and ConstructOp
//===----------------------------------------------------------------------===//

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType())
    return getSource();
  if (auto inner = getSource().getDefiningOp<CastOp>();
      inner && inner.getSource().getType() == getType() &&
      inner->getDiscardableAttrs().empty())
    return inner.getSource();
  if (auto value = dyn_cast_if_present<IntegerAttr>(adaptor.getSource()))
    return IntegerAttr::get(getType(), value.getValue());
  if (auto value = dyn_cast_if_present<DenseElementsAttr>(adaptor.getSource()))
    return value.bitcast(getElementTypeOrSelf(getType()));
  return {};
}

LogicalResult CastOp::verify() {
  if (!isa<IntegerType>(getElementTypeOrSelf(getType())) ||
      getSignless(getSource().getType()) != getSignless(getType()))
    return emitOpError("can change only the signedness of integers");
  return success();
}

LogicalResult ConstructOp::verify() {
  if (getPartCount(getType()) != getParts().size())
    return emitOpError() << "needs one value for each part of " << getType();
  for (auto [index, type] : llvm::enumerate(getParts().getTypes()))
    if (Type part = getPartType(getType(), index); part != type)
      return emitOpError() << "needs " << part << " as part " << index
                           << ", not " << type;
  return success();
}

//===----------------------------------------------------------------------===//
// ExtractOp and InsertOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyPosition(Operation *op, Type type,
                                    ArrayRef<int64_t> position, Type part) {
  for (int64_t index : position) {
    std::optional<uint32_t> count = getPartCount(type);
    if (index < 0 || !getPartType(type, index) || (count && index >= *count))
      return op->emitOpError() << type << " has no part " << index;
    type = getPartType(type, index);
  }
  if (position.empty() || type != part)
    return op->emitOpError("needs the position of a part of its type");
  return success();
}

/// Parses `%composite[position] : type` and returns the types of both.
template <typename Op>
static FailureOr<std::pair<Value, Type>> parsePart(OpAsmParser &parser,
                                                   OperationState &state) {
  OpAsmParser::UnresolvedOperand composite;
  ParsedPosition position;
  SmallVector<Value, 1> resolved;
  Type type;
  if (parser.parseOperand(composite) || position.parse(parser, nullptr) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(composite, type, resolved))
    return failure();
  FailureOr<Type> part = position.resolve(parser, type);
  if (failed(part))
    return failure();
  state.getOrAddProperties<typename Op::Properties>().position =
      parser.getBuilder().getDenseI64ArrayAttr(position.getIndices());
  return std::pair(resolved.front(), *part);
}

template <typename Op>
static void printPart(OpAsmPrinter &printer, Op op) {
  printer << " " << op.getComposite();
  printPosition(printer, op.getPosition());
  printer.printOptionalAttrDict(op->getAttrs(), op.getAttributeNames());
  printer << " : " << op.getComposite().getType();
}

void ExtractOp::build(OpBuilder &builder, OperationState &state,
                      Value composite, ArrayRef<int64_t> position) {
  build(builder, state, getTypeAt(composite.getType(), position), composite,
        position);
}

ParseResult ExtractOp::parse(OpAsmParser &parser, OperationState &state) {
  auto parsed = parsePart<ExtractOp>(parser, state);
  if (failed(parsed))
    return failure();
  state.addOperands(parsed->first);
  state.addTypes(parsed->second);
  return success();
}

void ExtractOp::print(OpAsmPrinter &printer) { printPart(printer, *this); }

LogicalResult ExtractOp::verify() {
  return verifyPosition(*this, getComposite().getType(), getPosition(),
                        getType());
}

OpFoldResult ExtractOp::fold(FoldAdaptor adaptor) {
  if (Attribute value = adaptor.getComposite()) {
    Type type = getComposite().getType();
    for (int64_t index : getPosition()) {
      value = getConstantPart(value, type, index);
      type = getPartType(type, index);
    }
    return value;
  }
  Value value = getComposite();
  for (int64_t index : getPosition()) {
    auto construct = value.getDefiningOp<ConstructOp>();
    if (!construct)
      return {};
    value = construct.getParts()[index];
  }
  return value;
}

ParseResult InsertOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand part;
  if (parser.parseOperand(part) || parser.parseComma())
    return failure();
  auto parsed = parsePart<InsertOp>(parser, state);
  if (failed(parsed) ||
      parser.resolveOperand(part, parsed->second, state.operands))
    return failure();
  state.addOperands(parsed->first);
  state.addTypes(parsed->first.getType());
  return success();
}

void InsertOp::print(OpAsmPrinter &printer) {
  printer << " " << getPart() << ",";
  printPart(printer, *this);
}

LogicalResult InsertOp::verify() {
  return verifyPosition(*this, getType(), getPosition(), getPart().getType());
}
