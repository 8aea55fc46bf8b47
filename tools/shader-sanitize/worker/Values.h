// The registers of a shader's values, and the ops that only compute. A value is
// taken apart into its *leaves*: its scalars, in order.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_VALUES_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_VALUES_H

#include "PlanWriter.h"
#include "ShaderDialect/IR/ShaderOps.h"

namespace shaderdialect::layer::proof {

using Leaves = llvm::SmallVector<Register, 4>;

class Values {
public:
  explicit Values(PlanWriter &writer) : writer(writer) {}

  /// The width of each leaf of `type`, with 0 for one that is no integer. A
  /// large type is a single such leaf.
  llvm::SmallVector<uint8_t> getWidths(mlir::Type type);

  /// The first leaf of the part at `position`; nothing if an index is not a
  /// constant within the type, or the type is large.
  std::optional<size_t> findLeaf(mlir::Type type,
                                 llvm::ArrayRef<int64_t> position);

  Leaves get(mlir::Value value) const { return leaves.at(value); }
  Register getScalar(mlir::Value value) const {
    return leaves.at(value).front();
  }
  void set(mlir::Value value, Leaves given);
  Leaves makeUnknown(mlir::Type type);

  /// Gives the results of `op` their leaves, which are unknown unless it is
  /// integer arithmetic, or makes or takes apart a composite.
  void compute(mlir::Operation *op);

private:
  std::optional<Leaves> computeComposite(mlir::Operation *op);
  std::optional<Leaves> computeInstruction(mlir::shader::InstrOp op);
  Register computeLeaf(mlir::OpResult result, size_t leaf, uint8_t bits);
  Register compare(mlir::Operation *op, Register left, Register right);

  PlanWriter &writer;
  llvm::DenseMap<mlir::Type, llvm::SmallVector<uint8_t>> widths;
  llvm::DenseMap<mlir::Value, Leaves> leaves;
  llvm::DenseMap<mlir::Attribute, Register> matrixLengths;
};

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_VALUES_H
