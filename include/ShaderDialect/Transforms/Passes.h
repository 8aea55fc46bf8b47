// The passes of the Transforms, Checks and Aborts folders together. Link
// ShaderDialect::Transforms.

#ifndef SHADERDIALECT_TRANSFORMS_PASSES_H
#define SHADERDIALECT_TRANSFORMS_PASSES_H

#include "ShaderDialect/Aborts/Passes.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Transforms/CorePasses.h"

namespace mlir::shader {

/// Makes the passes of this header available to textual pipelines.
inline void registerTransforms() {
  registerShaderCorePasses();
  registerShaderCheckPasses();
  registerShaderAbortPasses();
}

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_PASSES_H
