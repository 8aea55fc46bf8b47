// Fuzzes the report decoder. An input is a binary or a `--sites` file, the text
// "\nDUMP\n", and a report buffer.

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/SiteFile.h"
#include "SiteText.h"

#include <cstdlib>

using namespace shaderdialect::report;

constexpr std::string_view kSeparator = "\nDUMP\n";

static void decodeAndPrint(std::string_view dump,
                           const std::vector<SiteTable> &tables,
                           std::string_view source) {
  auto report = decode(dump, tables);
  if (!report)
    return;
  formatPrints(*report);
  formatAborts(*report, [&](const std::string &) { return source; });
  formatJson(*report);

  uint64_t counted = report->unrecordedAborts;
  for (const Abort &abort : report->aborts)
    counted += uint64_t{abort.count} + abort.otherPathCount;
  if (counted != report->abortCount)
    std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view input(reinterpret_cast<const char *>(data), size);
  size_t split = input.rfind(kSeparator);
  if (split == std::string_view::npos)
    return -1;
  // Copies, so that a read past either part is a read past an allocation.
  std::vector<char> sites(input.begin(), input.begin() + split);
  std::vector<char> dump(input.begin() + split + kSeparator.size(),
                         input.end());
  std::string_view text(sites.data(), sites.size());
  std::string_view words(dump.data(), dump.size());
  if (auto tables = readSiteTables(text)) {
    decodeAndPrint(words, *tables, input);
    return 0;
  }
  // No mutation keeps a table's hash right, but a forger could.
  size_t header = text.find(kPartPrefix);
  size_t body = text.find('\n', header);
  if (body == std::string_view::npos)
    return 0;
  if (auto table = parseTableText(text.substr(body + 1))) {
    std::string digits(text.substr(header, body - header));
    digits.erase(0, digits.find(' ', kPartPrefix.size()));
    table->hash = std::strtoul(digits.c_str(), nullptr, 16);
    decodeAndPrint(words, {*table}, input);
  }
  return 0;
}
