// How far a load or a store of a cooperative matrix reaches from its pointer.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_MATRIXEXTENTS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_MATRIXEXTENTS_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// Whether `op` moves a cooperative matrix with a stride. One with a tensor
/// layout does not count.
bool loadsOrStoresMatrix(Operation *op);

/// The matrix lies in lines, which are its rows or its columns. The values are
/// of type i32, and count in elements of the type that the pointer leads to.
/// The last element is `(lines - 1) * stride + width - 1` past the pointer.
struct MatrixExtent {
  Value lines, stride, width;
  uint32_t elementBytes;
};

/// For an op that `loadsOrStoresMatrix`; nothing if its layout is neither by
/// rows nor by columns.
std::optional<MatrixExtent> measureMatrix(Emitter &emit, Operation *op,
                                          const SymbolTable &symbols);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_MATRIXEXTENTS_H
