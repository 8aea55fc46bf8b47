// Whole files, for the host programs that do without LLVM's MemoryBuffer.

#ifndef SHADERDIALECT_SUPPORT_FILE_H
#define SHADERDIALECT_SUPPORT_FILE_H

#include "ShaderDialect/Support/Result.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace shaderdialect {

/// Refuses a file of more than `limitInMiB`. An error names the file.
Result<std::string> readFile(const std::string &path, uint64_t limitInMiB);

Status writeFile(const std::string &path, std::string_view bytes);

} // namespace shaderdialect

#endif // SHADERDIALECT_SUPPORT_FILE_H
