// Finds site tables in a SPIR-V binary or in the file that `--sites` writes.

#ifndef SHADERDIALECT_REPORT_SITEFILE_H
#define SHADERDIALECT_REPORT_SITEFILE_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Result.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// Whether `text`, the operand of an OpString, is a part of a site table.
bool isSiteTableString(std::string_view text);

/// The inverse of `encodeAsStrings`. The parts may come in any order and from
/// several tables; other strings are ignored.
Result<std::vector<SiteTable>>
decodeStrings(const std::vector<std::string> &strings);

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
bool isSpirv(std::string_view bytes);

/// The words of a SPIR-V file, in the byte order of this machine.
Result<std::vector<uint32_t>> readSpirvWords(std::string_view bytes);

/// The tables in a binary: none if it reports nothing or was stripped, and
/// several if it was linked from several modules.
Result<std::vector<SiteTable>>
findSiteTables(const std::vector<uint32_t> &binary);

/// The tables in a SPIR-V file or a `--sites` file, told apart by content.
Result<std::vector<SiteTable>> readSiteTables(std::string_view bytes);

/// The contents of the `--sites` file for `binary`.
Result<std::string> writeSitesFile(const std::vector<uint32_t> &binary);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_SITEFILE_H
