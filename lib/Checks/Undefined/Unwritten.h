// Proves that variables are written before they are read.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_UNWRITTEN_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_UNWRITTEN_H

#include "Program.h"

namespace mlir::shader::undefined {

/// For each op that reads an object, the folded leaves of its result that may
/// never have been written. An op with none is absent.
using UnwrittenReads = DenseMap<Operation *, BitVector>;

UnwrittenReads findUnwrittenReads(const Program &program);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_UNWRITTEN_H
