// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_TRANSFORMS_ABORTSTRATEGY_H
#define SHADERDIALECT_TRANSFORMS_ABORTSTRATEGY_H

#include "ShaderDialect/Aborts/AbortStrategy.h"

#endif // SHADERDIALECT_TRANSFORMS_ABORTSTRATEGY_H
