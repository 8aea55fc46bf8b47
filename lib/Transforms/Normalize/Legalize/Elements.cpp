#include "Elements.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

ArrayRef<int64_t> shader::getShapeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

int64_t shader::countElements(Type type) {
  return ShapedType::getNumElements(getShapeOf(type));
}

int64_t shader::flatten(ArrayRef<int64_t> coordinates,
                        ArrayRef<int64_t> shape) {
  return linearize(coordinates, computeStrides(shape));
}

SmallVector<Coordinates> shader::getAllCoordinates(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides = computeStrides(shape);
  return llvm::map_to_vector(
      llvm::seq(ShapedType::getNumElements(shape)),
      [&](int64_t position) { return delinearize(position, strides); });
}

/// The parts of a value do not bear its name.
static Location withoutName(Location loc) {
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getChildLoc() : loc;
}

ElementBuilder::ElementBuilder(Operation *op, Form form)
    : ImplicitLocOpBuilder(withoutName(op->getLoc()), op), form(form) {}

Value ElementBuilder::getElement(Value value, int64_t position) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return value;
  Type element = type.getElementType();
  Operation *source = value.getDefiningOp();
  if (isa_and_present<vector::FromElementsOp, ConstructOp>(source))
    return source->getOperand(position);
  if (isa_and_present<ub::PoisonOp>(source))
    return ub::PoisonOp::create(*this, element);
  if (DenseElementsAttr dense; matchPattern(value, m_Constant(&dense)))
    return createConstant(*this, getLoc(), element,
                          dense.getValues<Attribute>()[position]);
  if (form == Form::Array)
    return ExtractOp::create(*this, element, value, ArrayRef(position));
  return vector::ExtractOp::create(
      *this, value, delinearize(position, computeStrides(type.getShape())));
}

Elements ElementBuilder::unpack(Value value) {
  return llvm::map_to_vector(
      llvm::seq(countElements(value.getType())),
      [&](int64_t position) { return getElement(value, position); });
}

Value ElementBuilder::pack(Type type, ArrayRef<Value> elements) {
  if (!isa<VectorType>(type))
    return elements.front();
  if (form == Form::Array)
    return ConstructOp::create(*this, type, elements);
  return vector::FromElementsOp::create(*this, type, elements);
}

Value ElementBuilder::getNumber(Type type, int64_t number) {
  if (type.isFloat())
    return arith::ConstantOp::create(
        *this, getFloatAttr(type, static_cast<double>(number)));
  return arith::ConstantOp::create(*this, getIntegerAttr(type, number));
}
