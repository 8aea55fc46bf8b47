// Whole files, for the host programs that do without LLVM's MemoryBuffer.

#ifndef SHADERDIALECT_SUPPORT_FILE_H
#define SHADERDIALECT_SUPPORT_FILE_H

#include "ShaderDialect/Support/Result.h"

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderdialect {

/// "cannot ACTION: REASON", with the system's reason for the error `number`.
Error systemError(const std::string &action, int number = errno);

/// Refuses a file of more than `limitInMiB`. An error names the file.
Result<std::string> readFile(const std::string &path, uint64_t limitInMiB);

/// Replaces a regular file in one step, so that it stays whole if this fails.
/// A symbolic link, a pipe or a device is written through, and stays what it
/// is.
Status writeFile(const std::string &path, std::string_view bytes);

/// Flushes too, so that no failure is left for the end of the program.
Status writeStandardOutput(std::string_view bytes);

/// For the value of a flag: "-" is standard output, and anything else a file.
Status writeOutput(const std::string &path, std::string_view bytes);

} // namespace shaderdialect

#endif // SHADERDIALECT_SUPPORT_FILE_H
