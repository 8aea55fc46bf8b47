#ifndef SHADERDIALECT_LIB_PIPELINE_HALVES_H
#define SHADERDIALECT_LIB_PIPELINE_HALVES_H

#include "ShaderDialect/Pipeline/Compiler.h"

namespace mlir::shader {

/// `buildPipeline`, with the passes from the check optimizer on in `back`.
void buildHalves(OpPassManager &front, OpPassManager &back,
                 const CompileOptions &options, ModuleOp input);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_PIPELINE_HALVES_H
