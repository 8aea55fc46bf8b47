// The lowerings of each family of ops. Each returns what replaces the results
// of `op`, whose operands are `in`, or nothing if it does not know the op.

#ifndef SHADERDIALECT_LIB_CONVERSION_NUMERIC_LOWERINGS_H
#define SHADERDIALECT_LIB_CONVERSION_NUMERIC_LOWERINGS_H

#include "Term.h"

namespace mlir::shader::numeric {

/// Ops from integers to integers.
Terms lowerIntegerOp(Operation *op, ArrayRef<Term> in);

/// Ops that take or give floats.
Terms lowerFloatOp(Operation *op, ArrayRef<Term> in);

/// Ops that move the elements of vectors.
Terms lowerVectorOp(Operation *op, ArrayRef<Term> in);

/// `base` to the unsigned power `exponent`, by repeated squaring.
Term raise(Term base, Term exponent);

} // namespace mlir::shader::numeric

#endif // SHADERDIALECT_LIB_CONVERSION_NUMERIC_LOWERINGS_H
