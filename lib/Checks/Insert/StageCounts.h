// The arrays whose length only a draw decides: the outputs of a mesh shader,
// and the inputs of the tessellation stages. Each length lies in a private
// variable, where every function can read it.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_STAGECOUNTS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_STAGECOUNTS_H

#include "ShaderDialect/Transforms/Globals.h"

namespace mlir::shader::bounds {

struct StageCounts {
  /// Finds the functions of those stages, and keeps the counts that a mesh
  /// shader sets.
  void record(Globals &globals);

  /// The variable with the number of vertices in the patch, made on first use.
  GlobalOp getPatchSize(Globals &globals);

  DenseSet<Operation *> meshFunctions, patchFunctions;
  GlobalOp vertices, primitives;
  /// Whether some invocation of a mesh shader may not know the counts.
  bool mayBeUnknown = false;

private:
  GlobalOp patchSize;
};

} // namespace mlir::shader::bounds

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_STAGECOUNTS_H
