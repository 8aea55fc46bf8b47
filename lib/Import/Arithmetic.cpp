// Raises integer and boolean arithmetic to `arith`, on signless types.
//
// Floats stay generic, so that no fold changes a result. So do OpSRem and
// OpSMod: `arith.remsi` defines more than they do, and would cost more.

#include "FunctionImporter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <spirv/unified1/GLSL.std.450.h>

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;
using arith::CmpIPredicate;

namespace {
/// How to build an instruction from the signless values of its operands.
struct Recipe {
  size_t arity = 0;
  Operation *(*build)(ImplicitLocOpBuilder &, Type, ArrayRef<Value>) = nullptr;
  /// Whether a signed result that wraps is an overflow.
  bool mayOverflow = false;
};
} // namespace

template <typename Op>
static Operation *buildPlain(ImplicitLocOpBuilder &builder, Type type,
                             ArrayRef<Value> operands) {
  return Op::create(builder, TypeRange(type), operands);
}

template <CmpIPredicate Predicate>
static Operation *buildCompare(ImplicitLocOpBuilder &builder, Type type,
                               ArrayRef<Value> operands) {
  return arith::CmpIOp::create(builder, type, Predicate, operands[0],
                               operands[1]);
}

template <typename Extension>
static Operation *buildResize(ImplicitLocOpBuilder &builder, Type type,
                              ArrayRef<Value> operands) {
  if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() >
      getElementTypeOrSelf(operands[0]).getIntOrFloatBitWidth())
    return buildPlain<Extension>(builder, type, operands);
  return buildPlain<arith::TruncIOp>(builder, type, operands);
}

/// SPIR-V lets the amount have any width. Every amount with a defined result
/// fits the narrowest.
template <typename Op>
static Operation *buildShift(ImplicitLocOpBuilder &builder, Type type,
                             ArrayRef<Value> operands) {
  Value amount = operands[1];
  if (amount.getType() != type)
    amount = buildResize<arith::ExtUIOp>(builder, type, amount)->getResult(0);
  return buildPlain<Op>(builder, type, {operands[0], amount});
}

template <typename Max, typename Min>
static Operation *buildClamp(ImplicitLocOpBuilder &builder, Type type,
                             ArrayRef<Value> operands) {
  Operation *raised = buildPlain<Max>(builder, type, operands.take_front(2));
  return buildPlain<Min>(builder, type, {raised->getResult(0), operands[2]});
}

static Operation *buildNegate(ImplicitLocOpBuilder &builder, Type type,
                              ArrayRef<Value> operands) {
  Value zero = createZero(builder, builder.getLoc(), type);
  return buildPlain<arith::SubIOp>(builder, type, {zero, operands[0]});
}

static Operation *buildNot(ImplicitLocOpBuilder &builder, Type type,
                           ArrayRef<Value> operands) {
  Type element = getElementTypeOrSelf(type);
  Attribute ones = IntegerAttr::get(
      element, APInt::getAllOnes(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    ones = DenseElementsAttr::get(vector, ones);
  Value mask = createConstant(builder, builder.getLoc(), type, ones);
  return buildPlain<arith::XOrIOp>(builder, type, {operands[0], mask});
}

static Recipe findExtendedRecipe(const Inst &inst) {
  if (inst.info->set != "GLSL.std.450")
    return {};
  switch (inst.number) {
  case GLSLstd450UMin:
    return {2, buildPlain<arith::MinUIOp>};
  case GLSLstd450UMax:
    return {2, buildPlain<arith::MaxUIOp>};
  case GLSLstd450SMin:
    return {2, buildPlain<arith::MinSIOp>};
  case GLSLstd450SMax:
    return {2, buildPlain<arith::MaxSIOp>};
  case GLSLstd450UClamp:
    return {3, buildClamp<arith::MaxUIOp, arith::MinUIOp>};
  case GLSLstd450SClamp:
    return {3, buildClamp<arith::MaxSIOp, arith::MinSIOp>};
  default:
    return {};
  }
}

static Recipe findRecipe(const Inst &inst) {
  switch (inst.op) {
  case spv::Op::OpIAdd:
    return {2, buildPlain<arith::AddIOp>, true};
  case spv::Op::OpISub:
    return {2, buildPlain<arith::SubIOp>, true};
  case spv::Op::OpIMul:
    return {2, buildPlain<arith::MulIOp>, true};
  case spv::Op::OpSNegate:
    return {1, buildNegate, true};
  case spv::Op::OpUDiv:
    return {2, buildPlain<arith::DivUIOp>};
  case spv::Op::OpSDiv:
    return {2, buildPlain<arith::DivSIOp>};
  case spv::Op::OpUMod:
    return {2, buildPlain<arith::RemUIOp>};
  case spv::Op::OpBitwiseAnd:
  case spv::Op::OpLogicalAnd:
    return {2, buildPlain<arith::AndIOp>};
  case spv::Op::OpBitwiseOr:
  case spv::Op::OpLogicalOr:
    return {2, buildPlain<arith::OrIOp>};
  case spv::Op::OpBitwiseXor:
  case spv::Op::OpLogicalNotEqual:
    return {2, buildPlain<arith::XOrIOp>};
  case spv::Op::OpNot:
  case spv::Op::OpLogicalNot:
    return {1, buildNot};
  case spv::Op::OpShiftLeftLogical:
    return {2, buildShift<arith::ShLIOp>};
  case spv::Op::OpShiftRightLogical:
    return {2, buildShift<arith::ShRUIOp>};
  case spv::Op::OpShiftRightArithmetic:
    return {2, buildShift<arith::ShRSIOp>};
  case spv::Op::OpUConvert:
    return {1, buildResize<arith::ExtUIOp>};
  case spv::Op::OpSConvert:
    return {1, buildResize<arith::ExtSIOp>};
  case spv::Op::OpIEqual:
  case spv::Op::OpLogicalEqual:
    return {2, buildCompare<CmpIPredicate::eq>};
  case spv::Op::OpINotEqual:
    return {2, buildCompare<CmpIPredicate::ne>};
  case spv::Op::OpULessThan:
    return {2, buildCompare<CmpIPredicate::ult>};
  case spv::Op::OpULessThanEqual:
    return {2, buildCompare<CmpIPredicate::ule>};
  case spv::Op::OpUGreaterThan:
    return {2, buildCompare<CmpIPredicate::ugt>};
  case spv::Op::OpUGreaterThanEqual:
    return {2, buildCompare<CmpIPredicate::uge>};
  case spv::Op::OpSLessThan:
    return {2, buildCompare<CmpIPredicate::slt>};
  case spv::Op::OpSLessThanEqual:
    return {2, buildCompare<CmpIPredicate::sle>};
  case spv::Op::OpSGreaterThan:
    return {2, buildCompare<CmpIPredicate::sgt>};
  case spv::Op::OpSGreaterThanEqual:
    return {2, buildCompare<CmpIPredicate::sge>};
  case spv::Op::OpSelect:
    return {3, buildPlain<arith::SelectOp>};
  case spv::Op::OpExtInst:
    return findExtendedRecipe(inst);
  default:
    return {};
  }
}

bool FunctionImporter::canCompute(Type type) const {
  // The storage capabilities alone allow no more than loads, stores and
  // conversions, so not even a change of signedness.
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer &&
         (integer.getWidth() != 8 || module.declares(spv::Capability::Int8)) &&
         (integer.getWidth() != 16 || module.declares(spv::Capability::Int16));
}

bool FunctionImporter::raiseArithmetic(const Inst &inst, Type type) {
  Recipe recipe = findRecipe(inst);
  if (!recipe.build || recipe.arity != inst.operands.size())
    return false;
  auto fits = [&](Type candidate) {
    return candidate && (canCompute(candidate) ||
                         (inst.op == spv::Op::OpSelect &&
                          getElementTypeOrSelf(candidate).isFloat()));
  };
  if (!fits(type) || !llvm::all_of(inst.operands, [&](Id id) {
        return fits(module.getType(binary[id].type));
      }))
    return false;
  SmallVector<Value, 3> operands;
  for (Id id : inst.operands)
    operands.push_back(getSignlessValue(id));
  if (module.hasFailed())
    return true;
  ImplicitLocOpBuilder located(loc, builder);
  Operation *op = recipe.build(located, getSignless(type), operands);
  if (recipe.mayOverflow && getSignless(type) != type)
    module.dialect.getSignedAttrHelper().setAttr(op, builder.getUnitAttr());
  decorate(inst, op);
  return true;
}
