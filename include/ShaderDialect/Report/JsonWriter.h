// A released path, kept for the programs that include it.

#ifndef SHADERDIALECT_REPORT_JSONWRITER_H
#define SHADERDIALECT_REPORT_JSONWRITER_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/JsonWriter.h"

namespace shaderdialect::report {
using shaderdialect::JsonWriter;
} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_JSONWRITER_H
