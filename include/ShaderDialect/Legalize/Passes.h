// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_LEGALIZE_PASSES_H
#define SHADERDIALECT_LEGALIZE_PASSES_H

#include "ShaderDialect/Transforms/Legalize.h"

#endif // SHADERDIALECT_LEGALIZE_PASSES_H
