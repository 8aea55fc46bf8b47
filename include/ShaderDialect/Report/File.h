// Whole files, for the host programs that do without LLVM's MemoryBuffer.

#ifndef SHADERDIALECT_REPORT_FILE_H
#define SHADERDIALECT_REPORT_FILE_H

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/Result.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace shaderdialect {

/// Refuses a file of more than `limitInMiB`. An error names the file.
Result<std::string> readFile(const std::string &path, uint64_t limitInMiB);

Status writeFile(const std::string &path, std::string_view bytes);

/// A reader for `formatAborts` that opens each source file once.
report::SourceReader makeSourceReader();

} // namespace shaderdialect

#endif // SHADERDIALECT_REPORT_FILE_H
