// The parts of --shader-insert-bounds-checks.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H

#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Options.h"

#include <map>

namespace mlir::shader::bounds {

struct Policy {
  bool checks, clamps;
};

/// What the pass finds out about the module as a whole.
struct Findings {
  bool changed = false;
  SmallVector<Location> unchecked;
  SetVector<GlobalOp> uncounted;
};

/// Makes the indices that `op` uses safe. It may erase `op`.
void checkIndices(Operation *op, Policy policy, Globals &globals,
                  const std::map<Binding, uint32_t> &counts,
                  Findings &findings);

/// Whether an access on the way to `pointer` needs a check.
bool hasUnprovenIndex(Value pointer);

/// Whether `callee` follows its pointer parameter `index` on every path, so
/// that the caller can check it.
bool surelyFollows(func::FuncOp callee, unsigned index);

/// Inlines the calls that pass a pointer which may be bad to a callee that may
/// not follow it. The check then stands at the access.
void inlineWherePointersMayGoUnused(Globals &globals);

/// Makes the counts that a mesh shader sets obey its limits. Returns whether
/// there was anything to check.
bool checkMeshCounts(ModuleOp module, BoundsMode mode);

} // namespace mlir::shader::bounds

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDS_H
