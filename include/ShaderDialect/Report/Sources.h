// Reads the source files that reports quote.

#ifndef SHADERDIALECT_REPORT_SOURCES_H
#define SHADERDIALECT_REPORT_SOURCES_H

#include "ShaderDialect/Report/Report.h"

namespace shaderdialect {

/// A reader for `formatAborts` that opens each source file once.
report::SourceReader makeSourceReader();

} // namespace shaderdialect

#endif // SHADERDIALECT_REPORT_SOURCES_H
