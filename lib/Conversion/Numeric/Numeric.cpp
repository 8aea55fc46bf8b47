// Upstream's patterns are not used here. Those that agree with MLIR's semantics
// on Vulkan only rename an op, and setting up a dialect conversion costs more
// than compiling a small shader.

#include "ShaderDialect/Conversion/Numeric.h"
#include "Lowerings.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::numeric;

static bool isNumberType(Type type) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable() ||
        vector.getNumElements() < 2 || vector.getNumElements() > 4)
      return false;
    type = vector.getElementType();
  }
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth());
  return isa<Float16Type, Float32Type, Float64Type>(type);
}

static bool needsLowering(Operation *op) {
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return !op->getResult(0).getType().isIndex();
  return isa_and_present<arith::ArithDialect, math::MathDialect,
                         vector::VectorDialect>(op->getDialect()) &&
         !isa<arith::ConstantOp, arith::SelectOp>(op);
}

/// The integer that a position in a vector was cast from.
static Value getPosition(ImplicitLocOpBuilder &builder, Value index) {
  if (auto cast = index.getDefiningOp<arith::IndexCastUIOp>())
    return cast.getIn();
  if (auto constant = index.getDefiningOp<arith::ConstantIndexOp>())
    return arith::ConstantOp::create(
        builder,
        builder.getI32IntegerAttr(static_cast<int32_t>(constant.value())));
  return index;
}

/// Gives `replacement` the name and the decorations of `op`.
static void inherit(Operation *replacement, Operation *op) {
  replacement->setLoc(op->getLoc());
  auto helper = getDialect(op).getDecorationsAttrHelper();
  DictionaryAttr inherited = helper.getAttr(op);
  if (!inherited)
    return;
  NamedAttrList decorations(helper.getAttr(replacement));
  for (NamedAttribute decoration : inherited)
    decorations.set(decoration.getName(), decoration.getValue());
  helper.setAttr(replacement, decorations.getDictionary(op->getContext()));
}

static LogicalResult lower(Operation *op) {
  // Only the last step of a lowering bears the value's name.
  Location loc = op->getLoc();
  if (auto named = dyn_cast<NameLoc>(loc))
    loc = named.getChildLoc();
  ImplicitLocOpBuilder builder(loc, op);

  Terms in;
  SmallVector<Operation *, 1> positions;
  SmallVector<Type, 4> types(op->getResultTypes());
  for (Value operand : op->getOperands()) {
    if (operand.getType().isIndex() &&
        isa<vector::ExtractOp, vector::InsertOp>(op)) {
      positions.push_back(operand.getDefiningOp());
      operand = getPosition(builder, operand);
    }
    in.emplace_back(builder, operand);
    types.push_back(operand.getType());
  }
  for (Type type : types)
    if (!isNumberType(type))
      return op->emitOpError() << "cannot be compiled for type " << type;

  Terms out;
  if (isa<vector::VectorDialect>(op->getDialect()))
    out = lowerVectorOp(op, in);
  else if (llvm::any_of(
               types, [](Type t) { return getElementTypeOrSelf(t).isFloat(); }))
    out = lowerFloatOp(op, in);
  else
    out = lowerIntegerOp(op, in);
  if (out.empty())
    return op->emitOpError("cannot be compiled for Vulkan");

  for (auto [result, term] : llvm::zip_equal(op->getResults(), out)) {
    Value value = term.getValue();
    if (!llvm::is_contained(op->getOperands(), value) &&
        !value.getDefiningOp<arith::ConstantOp>())
      inherit(value.getDefiningOp(), op);
    result.replaceAllUsesWith(value);
  }
  op->erase();
  for (Operation *position : positions)
    if (position->use_empty())
      position->erase();
  return success();
}

/// naga refuses a module with an infinite or NaN literal, but takes its bits.
static void disguiseNonFinite(arith::ConstantOp op) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return;
  OpBuilder builder(op);
  Type word = builder.getI32Type();
  TypedAttr bits;
  if (auto number = dyn_cast<FloatAttr>(op.getValue());
      number && !number.getValue().isFinite())
    bits = builder.getIntegerAttr(word, number.getValue().bitcastToAPInt());
  if (auto numbers = dyn_cast<DenseFPElementsAttr>(op.getValue());
      numbers &&
      !llvm::all_of(numbers, [](const APFloat &x) { return x.isFinite(); }))
    bits = numbers.bitcast(word);
  if (!bits)
    return;
  op.replaceAllUsesWith(
      spirv::BitcastOp::create(
          builder, op.getLoc(), op.getType(),
          arith::ConstantOp::create(builder, op.getLoc(), bits))
          .getResult());
  op.erase();
}

static bool isSameNumber(Value a, Value b) {
  Attribute first;
  Attribute second;
  return a == b || (matchPattern(a, m_Constant(&first)) &&
                    matchPattern(b, m_Constant(&second)) && first == second);
}

/// Drivers turn `a < b ? a : b` into a minimum, in which a NaN loses. That
/// differs where the arm that a NaN chooses is the NaN itself.
static void keepNan(arith::SelectOp op) {
  using namespace spirv;
  Operation *test = op.getCondition().getDefiningOp();
  Value yes = op.getTrueValue();
  Value no = op.getFalseValue();
  bool isOrdered =
      isa_and_present<FOrdLessThanOp, FOrdLessThanEqualOp, FOrdGreaterThanOp,
                      FOrdGreaterThanEqualOp>(test);
  if (!isOrdered &&
      !isa_and_present<FUnordLessThanOp, FUnordLessThanEqualOp,
                       FUnordGreaterThanOp, FUnordGreaterThanEqualOp>(test))
    return;
  auto compares = [&](Value a, Value b) {
    return isSameNumber(test->getOperand(0), a) &&
           isSameNumber(test->getOperand(1), b);
  };
  Value chosen = isOrdered ? no : yes;
  if (!(compares(yes, no) || compares(no, yes)) ||
      matchPattern(chosen, m_Constant()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  builder.setInsertionPointAfter(op);
  Term number(builder, chosen);
  Value guarded = select(isNan(number), number, number.with(op)).getValue();
  op.getResult().replaceAllUsesExcept(guarded, guarded.getDefiningOp());
}

LogicalResult mlir::shader::convertNumericOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (needsLowering(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (failed(lower(op)))
      return failure();
  module.walk(keepNan);
  module.walk(disguiseNonFinite);
  return success();
}
