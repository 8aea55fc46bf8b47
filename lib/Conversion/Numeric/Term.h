// Builds SPIR-V instructions from C++ expressions, so that a lowering reads
// like its formula.

#ifndef SHADERDIALECT_LIB_CONVERSION_NUMERIC_TERM_H
#define SHADERDIALECT_LIB_CONVERSION_NUMERIC_TERM_H

#include "ShaderDialect/Grammar/Opcode.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader::numeric {

class Term;
using Terms = SmallVector<Term, 4>;

/// A scalar or vector, with the builder that ops on it go to.
class Term {
public:
  Term(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  Value getValue() const { return value; }
  Type getType() const { return value.getType(); }
  Type getElementType() const { return getElementTypeOrSelf(value); }
  unsigned getWidth() const { return getElementType().getIntOrFloatBitWidth(); }
  bool isFloat() const { return getElementType().isFloat(); }
  bool isBool() const { return getWidth() == 1; }

  /// The type of this shape that holds integers of `width` bits.
  Type getIntegerType(unsigned width) const;

  Term with(Value other) const { return {*builder, other}; }
  /// A constant of this type.
  Term like(double number) const { return constant(getType(), number); }
  Term constant(Type type, double number) const;

  /// The `spirv` op of this name, on this term and `others`.
  Term apply(StringRef name, Type type, ArrayRef<Term> others = {}) const;
  template <typename Op>
  Term to(Type type, ArrayRef<Term> others = {}) const {
    return apply(Op::getOperationName(), type, others);
  }
  template <typename Op>
  Term apply(ArrayRef<Term> others = {}) const {
    return to<Op>(getType(), others);
  }
  template <typename Op>
  Term test(ArrayRef<Term> others = {}) const {
    return to<Op>(getIntegerType(1), others);
  }
  /// The same for an instruction that the `spirv` dialect lacks.
  Term instr(Opcode opcode, Type type, ArrayRef<Term> others = {}) const;

  Term operator[](int32_t position) const;
  /// The vector of `type` that has these elements.
  static Term construct(Type type, ArrayRef<Term> elements);

private:
  ImplicitLocOpBuilder *builder;
  Value value;
};

/// Forbids the driver to fuse or reassociate the op that computes `term`.
Term exact(Term term);

// Float arithmetic is exact, and float comparisons but `!=` are ordered.
// Integers count as signed.
#define SHADER_TERM_OPERATOR(OP)                                               \
  Term operator OP(Term a, Term b);                                            \
  inline Term operator OP(Term a, double b) { return a OP a.like(b); }         \
  inline Term operator OP(double a, Term b) { return b.like(a) OP b; }
SHADER_TERM_OPERATOR(+)
SHADER_TERM_OPERATOR(-)
SHADER_TERM_OPERATOR(*)
SHADER_TERM_OPERATOR(/)
SHADER_TERM_OPERATOR(&)
SHADER_TERM_OPERATOR(|)
SHADER_TERM_OPERATOR(^)
SHADER_TERM_OPERATOR(<<)
SHADER_TERM_OPERATOR(>>)
SHADER_TERM_OPERATOR(==)
SHADER_TERM_OPERATOR(!=)
SHADER_TERM_OPERATOR(<)
SHADER_TERM_OPERATOR(<=)
SHADER_TERM_OPERATOR(>)
SHADER_TERM_OPERATOR(>=)
#undef SHADER_TERM_OPERATOR
Term operator-(Term a);
Term operator!(Term a);

Term select(Term condition, Term yes, Term no);
inline Term select(Term condition, double yes, Term no) {
  return select(condition, no.like(yes), no);
}

Term abs(Term x);
Term trunc(Term x);
Term roundEven(Term x);
Term isNan(Term x);
Term isInf(Term x);

/// An integer extended or truncated to `width` bits, or a float converted.
Term resize(Term x, unsigned width, bool isSigned = false);

/// Applies `compute` to each element of the operands; a scalar is its own only
/// element.
Term mapElements(ArrayRef<Term> operands,
                 function_ref<Term(ArrayRef<Term>)> compute);

/// `compute()` if the condition holds, and without its cost `otherwise` if not.
Term branch(Term condition, function_ref<Term()> compute, Term otherwise);

/// The state after `while (goesOn(state)) state = step(state)`.
Terms loop(ArrayRef<Term> state, function_ref<Term(ArrayRef<Term>)> goesOn,
           function_ref<Terms(ArrayRef<Term>)> step);

} // namespace mlir::shader::numeric

#endif // SHADERDIALECT_LIB_CONVERSION_NUMERIC_TERM_H
