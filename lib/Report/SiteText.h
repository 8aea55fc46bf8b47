// The text of a site table, which docs/report-format.md specifies.

#ifndef SHADERDIALECT_LIB_REPORT_SITETEXT_H
#define SHADERDIALECT_LIB_REPORT_SITETEXT_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Result.h"

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

namespace shaderdialect::report {

/// Starts the first line of each part: `PREFIX VERSION HASH INDEX COUNT`.
constexpr std::string_view kPartPrefix = "ShaderDialect.sites ";

std::string writePartHeader(const SiteTable &table, size_t index, size_t count);
std::string writeTableText(const SiteTable &table);
uint32_t hashText(std::string_view text);

/// Checks every index and field too, so the decoder can trust the result.
Result<SiteTable> parseTableText(std::string_view text);

/// Eight hexadecimal digits.
std::string formatHash(uint32_t hash);

/// Removes and returns the start of `text`, up to the next `separator`.
inline std::string_view takeUntil(std::string_view &text, char separator) {
  size_t end = text.find(separator);
  std::string_view taken = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return taken;
}

/// Whether the whole of `text` is a number.
template <typename Number>
bool parseNumber(std::string_view text, Number &number, int base = 10) {
  const char *end = text.data() + text.size();
  auto result = std::from_chars(text.data(), end, number, base);
  return result.ec == std::errc() && result.ptr == end;
}

} // namespace shaderdialect::report

#endif // SHADERDIALECT_LIB_REPORT_SITETEXT_H
