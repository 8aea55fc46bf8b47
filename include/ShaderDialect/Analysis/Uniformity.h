// Which values, and which paths through the code, are the same for every
// invocation of a workgroup.

#ifndef SHADERDIALECT_ANALYSIS_UNIFORMITY_H
#define SHADERDIALECT_ANALYSIS_UNIFORMITY_H

#include "ShaderDialect/Analysis/CallGraph.h"

namespace mlir::shader {

/// Takes structured functions. Aborts do not count as divergence: the lowering
/// keeps an aborted invocation in step with the others. A load from a uniform
/// address of shared memory is uniform, as it must be without a data race.
///
/// Each function is analysed once, in terms of its parameters, so a helper that
/// one caller passes a divergent value stays uniform for the others.
class Uniformity {
public:
  /// Without `trustsSharedMemory`, only memory that never changes is uniform.
  Uniformity(const CallGraph &graph, const SymbolTable &symbols,
             bool trustsSharedMemory = true);

  /// Whether `value` is uniform in every call of its function.
  bool isUniform(Value value) const;

  /// For a barrier, a call or an abort: a branch or jump of its function that
  /// may keep some invocations from reaching it. Null if there is none.
  Operation *findDivergentControl(Operation *op) const;

  /// What a value may diverge with: a bit for each parameter, the last of them
  /// shared by any further ones, and kAlways.
  using Causes = uint64_t;
  static constexpr Causes kAlways = Causes{1} << 63;
  using Control = SmallVector<std::pair<Causes, Operation *>, 2>;

private:
  friend class FunctionUniformity;

  struct Summary {
    /// Of the results, and of what the function stores through its parameters.
    Causes results = 0, stores = 0;
    /// The causes that some caller makes true.
    Causes actual = kAlways;
  };

  Causes getActual(Operation *inside) const;

  bool trustsSharedMemory;
  DenseMap<Value, Causes> causes;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<Operation *, Control> controls;
  /// For each call, the causes of its operands and of what they point to.
  DenseMap<Operation *, SmallVector<Causes>> passed;
};

/// Whether every invocation of the workgroup must run `op` together.
bool isCollective(Operation *op);

/// The shader.string of a module whose aborts have been made safe ahead of
/// barriers. That code branches on private state which is uniform by
/// construction, though no analysis can tell.
constexpr llvm::StringLiteral kCheckedBarriers =
    "shaderdialect.checked barriers";

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_UNIFORMITY_H
