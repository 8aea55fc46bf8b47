#include "Term.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::shader::numeric {

static SmallVector<Value, 4> getValues(ArrayRef<Term> terms) {
  return llvm::map_to_vector<4>(terms, [](Term t) { return t.getValue(); });
}

Type Term::getIntegerType(unsigned width) const {
  return getShapedLike(getType(), builder->getIntegerType(width));
}

Term Term::constant(Type type, double number) const {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attr;
  if (element.isFloat())
    attr = builder->getFloatAttr(element, number);
  else
    attr = builder->getIntegerAttr(
        element, APInt(64, static_cast<int64_t>(number), /*isSigned=*/true)
                     .trunc(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, ArrayRef<Attribute>(attr));
  return with(arith::ConstantOp::create(*builder, attr));
}

Term Term::apply(StringRef name, Type type, ArrayRef<Term> others) const {
  OperationState state(builder->getLoc(), name);
  state.addOperands(value);
  state.addOperands(getValues(others));
  state.addTypes(type);
  return with(builder->OpBuilder::create(state)->getResult(0));
}

Term Term::instr(Opcode opcode, Type type, ArrayRef<Term> others) const {
  SmallVector<Value, 4> operands = getValues(others);
  operands.insert(operands.begin(), value);
  return with(InstrOp::create(*builder, type, opcode, operands).getResult());
}

Term Term::operator[](int32_t position) const {
  return with(
      spirv::CompositeExtractOp::create(*builder, value, ArrayRef(position)));
}

Term Term::construct(Type type, ArrayRef<Term> elements) {
  return elements.front().to<spirv::CompositeConstructOp>(
      type, elements.drop_front());
}

Term exact(Term term) {
  Builder &builder = term.getBuilder();
  Operation *op = term.getValue().getDefiningOp();
  getDialect(op).getDecorationsAttrHelper().setAttr(
      op, builder.getDictionaryAttr(
              builder.getNamedAttr("NoContraction", builder.getUnitAttr())));
  return term;
}

template <typename FloatOp, typename IntegerOp>
static Term compute(Term a, Term b) {
  return a.isFloat() ? exact(a.apply<FloatOp>(b)) : a.apply<IntegerOp>(b);
}

template <typename BoolOp, typename IntegerOp>
static Term combineBits(Term a, Term b) {
  return a.isBool() ? a.apply<BoolOp>(b) : a.apply<IntegerOp>(b);
}

template <typename FloatOp, typename IntegerOp>
static Term compare(Term a, Term b) {
  return a.isFloat() ? a.test<FloatOp>(b) : a.test<IntegerOp>(b);
}

Term operator+(Term a, Term b) {
  return compute<spirv::FAddOp, spirv::IAddOp>(a, b);
}
Term operator-(Term a, Term b) {
  return compute<spirv::FSubOp, spirv::ISubOp>(a, b);
}
Term operator*(Term a, Term b) {
  return compute<spirv::FMulOp, spirv::IMulOp>(a, b);
}
Term operator/(Term a, Term b) {
  return compute<spirv::FDivOp, spirv::SDivOp>(a, b);
}
Term operator&(Term a, Term b) {
  return combineBits<spirv::LogicalAndOp, spirv::BitwiseAndOp>(a, b);
}
Term operator|(Term a, Term b) {
  return combineBits<spirv::LogicalOrOp, spirv::BitwiseOrOp>(a, b);
}
Term operator^(Term a, Term b) {
  return combineBits<spirv::LogicalNotEqualOp, spirv::BitwiseXorOp>(a, b);
}
Term operator<<(Term a, Term b) {
  return a.apply<spirv::ShiftLeftLogicalOp>(b);
}
Term operator>>(Term a, Term b) {
  return a.apply<spirv::ShiftRightArithmeticOp>(b);
}
Term operator==(Term a, Term b) {
  if (a.isBool())
    return a.apply<spirv::LogicalEqualOp>(b);
  return compare<spirv::FOrdEqualOp, spirv::IEqualOp>(a, b);
}
Term operator!=(Term a, Term b) {
  if (a.isBool())
    return a ^ b;
  return compare<spirv::FUnordNotEqualOp, spirv::INotEqualOp>(a, b);
}
Term operator<(Term a, Term b) {
  return compare<spirv::FOrdLessThanOp, spirv::SLessThanOp>(a, b);
}
Term operator<=(Term a, Term b) {
  return compare<spirv::FOrdLessThanEqualOp, spirv::SLessThanEqualOp>(a, b);
}
Term operator>(Term a, Term b) { return b < a; }
Term operator>=(Term a, Term b) { return b <= a; }
Term operator-(Term a) {
  return a.isFloat() ? a.apply<spirv::FNegateOp>()
                     : a.apply<spirv::SNegateOp>();
}
Term operator!(Term a) { return a.apply<spirv::LogicalNotOp>(); }

Term select(Term condition, Term yes, Term no) {
  return yes.with(arith::SelectOp::create(
      yes.getBuilder(), condition.getValue(), yes.getValue(), no.getValue()));
}

Term abs(Term x) {
  return x.isFloat() ? x.apply<spirv::GLFAbsOp>() : x.apply<spirv::GLSAbsOp>();
}
Term trunc(Term x) { return x.instr(Opcode::GlslTrunc, x.getType()); }
Term roundEven(Term x) { return x.apply<spirv::GLRoundEvenOp>(); }
Term isNan(Term x) { return x.test<spirv::IsNanOp>(); }
Term isInf(Term x) { return x.test<spirv::IsInfOp>(); }

/// Whether `value` comes straight from memory that no optimizer sees into.
static bool isLoaded(Value value) {
  if (auto cast = value.getDefiningOp<CastOp>())
    value = cast->getOperand(0);
  auto load = value.getDefiningOp<LoadOp>();
  return load && isShared(load.getPointer().getType());
}

Term resize(Term x, unsigned width, bool isSigned) {
  if (x.getWidth() == width)
    return x;
  if (x.isFloat()) {
    Builder &builder = x.getBuilder();
    Type element = width == 16   ? builder.getF16Type()
                   : width == 32 ? builder.getF32Type()
                                 : builder.getF64Type();
    return x.to<spirv::FConvertOp>(getShapedLike(x.getType(), element));
  }
  Type type = x.getIntegerType(width);
  if (width == 1)
    return (x & 1) != 0;
  if (x.isBool())
    return select(x, isSigned ? -1 : 1, x.constant(type, 0));
  // spirv-opt folds the OpSConvert of an unsigned type without the sign. Wider
  // types are cast to signed first, but for a byte that would need Int8.
  if (isSigned && x.getWidth() == 8 && !isLoaded(x.getValue()))
    return (x.to<spirv::UConvertOp>(type) ^ 0x80) - 0x80;
  return isSigned ? x.to<spirv::SConvertOp>(type)
                  : x.to<spirv::UConvertOp>(type);
}

Term mapElements(ArrayRef<Term> operands,
                 function_ref<Term(ArrayRef<Term>)> compute) {
  auto vector = dyn_cast<VectorType>(operands.front().getType());
  if (!vector)
    return compute(operands);
  Terms results;
  for (int32_t position = 0; position < vector.getNumElements(); ++position)
    results.push_back(compute(llvm::map_to_vector(
        operands, [&](Term operand) { return operand[position]; })));
  return Term::construct(vector.clone(results.front().getType()), results);
}

Term branch(Term condition, function_ref<Term()> compute, Term otherwise) {
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  auto op = scf::IfOp::create(
      builder, condition.getValue(),
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(builder, compute().getValue());
      },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(builder, otherwise.getValue());
      });
  return otherwise.with(op.getResult(0));
}

Terms loop(ArrayRef<Term> state, function_ref<Term(ArrayRef<Term>)> goesOn,
           function_ref<Terms(ArrayRef<Term>)> step) {
  Term first = state.front();
  ImplicitLocOpBuilder &builder = first.getBuilder();
  auto wrap = [&](ValueRange values) {
    return llvm::map_to_vector<4>(values,
                                  [&](Value v) { return first.with(v); });
  };
  SmallVector<Value, 4> initial = getValues(state);
  auto op = scf::WhileOp::create(
      builder, ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &, Location, ValueRange values) {
        scf::ConditionOp::create(builder, goesOn(wrap(values)).getValue(),
                                 values);
      },
      [&](OpBuilder &, Location, ValueRange values) {
        scf::YieldOp::create(builder, getValues(step(wrap(values))));
      });
  return wrap(op.getResults());
}

} // namespace mlir::shader::numeric
