// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_LEGALIZE_PASSES_TD
#define SHADERDIALECT_LEGALIZE_PASSES_TD

include "ShaderDialect/Transforms/Legalize.td"

#endif // SHADERDIALECT_LEGALIZE_PASSES_TD
