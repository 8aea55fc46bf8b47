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

  /// For a barrier, a call, a jump or an abort: a branch or jump of its
  /// function that may keep some invocations from reaching it, and lies in
  /// `within` if that is given. Null if there is none.
  Operation *findDivergentControl(Operation *op,
                                  Operation *within = nullptr) const;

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

/// Whether `op` gives the whole workgroup the bitwise or, or the greatest, of
/// one i32 from each. Vulkan has such instructions only for subgroups, so
/// --shader-lower-aborts lowers it. It is collective, but orders nothing, and
/// stops nobody after an abort.
bool isWorkgroupReduction(Operation *op);

/// Whether `op` returns, or ends the invocation as a part of its normal work.
bool endsFunction(Operation *op);

/// The kind of an abort that is not reported. The whole workgroup comes to it
/// together, just after a branch in which some of it report why.
constexpr llvm::StringLiteral kSilentStop = "stop";
bool isSilentStop(Operation *op);

/// The shader.string of a module whose aborts have been made safe ahead of
/// barriers. That code branches on private state which is uniform by
/// construction, though no analysis can tell.
constexpr llvm::StringLiteral kCheckedBarriers =
    "shaderdialect.checked barriers";

} // namespace mlir::shader

#endif // SHADERDIALECT_ANALYSIS_UNIFORMITY_H
