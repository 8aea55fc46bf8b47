// Gives the functions their shadows, and each use its check.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSTRUMENT_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSTRUMENT_H

#include "ShadowVariables.h"
#include "WorkgroupShadow.h"

namespace mlir::shader::undefined {

/// With `goesOn`, a failed check does not abort.
void instrument(const Program &program, const Origins &origins,
                const Reach &reach, ShadowVariables &variables,
                WorkgroupShadow &workgroup, bool goesOn);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSTRUMENT_H
