// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_REPORT_SCALAR_H
#define SHADERDIALECT_REPORT_SCALAR_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Scalar.h"

namespace shaderdialect::report {
using shaderdialect::decodeFloat;
using shaderdialect::encodeFloat;
using shaderdialect::formatScalar;
using shaderdialect::formatType;
using shaderdialect::signExtend;
using shaderdialect::truncateBits;
} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_SCALAR_H
