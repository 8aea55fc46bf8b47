// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_TRANSFORMS_PASSES_TD
#define SHADERDIALECT_TRANSFORMS_PASSES_TD

include "ShaderDialect/Transforms/CorePasses.td"
include "ShaderDialect/Checks/Passes.td"
include "ShaderDialect/Aborts/Passes.td"

#endif // SHADERDIALECT_TRANSFORMS_PASSES_TD
