// What one invocation of a trial reads: its builtins, its own variables, and
// made-up inputs. Workgroup memory is not known.

#ifndef SHADERDIALECT_LIB_ANALYSIS_PARTINGS_TRIALMEMORY_H
#define SHADERDIALECT_LIB_ANALYSIS_PARTINGS_TRIALMEMORY_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// The inputs of the first workgroup of a dispatch.
struct Trial {
  static constexpr uint32_t kSubgroupSize = 32;

  std::array<uint32_t, 3> size;
  uint64_t seed;
  /// Every input is one of `count` numbers from `least`.
  uint64_t least, count;
};

/// A pointer is an array: the number of its variable, then its indices.
class TrialMemory {
public:
  static constexpr int64_t kUnknownIndex = -1;

  TrialMemory(const Trial &trial, uint32_t invocation)
      : trial(trial), invocation(invocation) {}

  /// For a shader.global or a shader.variable.
  Attribute getAddress(Operation *variable);
  static Attribute getPart(Attribute pointer, ArrayRef<int64_t> indices);

  /// A struct or an array of inputs stays a pointer until a part is taken.
  Attribute load(Attribute pointer, Type type);
  void store(Attribute pointer, Attribute value);
  /// Of the whole variable.
  void forget(Attribute pointer);
  void forgetPrivate();

  /// An input that is the same for all invocations.
  Attribute makeUp(Type type, ArrayRef<int64_t> key = {}) const;

private:
  Attribute getBuiltin(GlobalOp global) const;

  const Trial &trial;
  uint32_t invocation;
  SmallVector<Operation *> variables;
  DenseMap<Operation *, int64_t> numbers;
  /// Has an entry for each variable that was written, with its known parts.
  DenseMap<int64_t, SmallVector<std::pair<ArrayRef<int64_t>, Attribute>>> parts;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_ANALYSIS_PARTINGS_TRIALMEMORY_H
