#include "ShaderDialect/Report/SiteFile.h"

#include "SiteText.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace shaderdialect::report {
namespace {

constexpr uint32_t kSpirvMagic = 0x07230203;
constexpr uint32_t kSwappedSpirvMagic = 0x03022307;
constexpr size_t kSpirvHeaderWords = 5;
constexpr uint32_t kOpString = 7;

/// The first line of a `--sites` file, which may hold no table at all.
constexpr std::string_view kFileHeader = "ShaderDialect site tables";

struct Parts {
  uint32_t count = 0;
  std::map<uint32_t, std::string_view> texts;
};

Result<SiteTable> joinParts(uint32_t hash, const Parts &parts) {
  if (parts.texts.size() != parts.count)
    return Error{"the site table is cut: it has " +
                 std::to_string(parts.texts.size()) + " of its " +
                 std::to_string(parts.count) + " parts"};
  std::string text;
  for (const auto &part : parts.texts)
    text += part.second;
  SHADER_TRY_LET(
      table, parseTableText(text).about("the site table is cut or corrupt"));
  if (hashText(text) != hash)
    return Error{
        "the site table is cut or corrupt: it does not match its hash"};
  table.hash = hash;
  return std::move(table);
}

/// Characters fill a word from its low end, whatever the file's byte order.
std::string readLiteralString(const uint32_t *words, size_t count) {
  std::string text;
  for (size_t i = 0; i < count * 4; ++i) {
    auto c = static_cast<char>(words[i / 4] >> (i % 4 * 8));
    if (c == 0)
      break;
    text += c;
  }
  return text;
}

Result<std::vector<SiteTable>> parseSitesFile(std::string_view text) {
  // Version control or an editor may have added a BOM and carriage returns.
  // Those within a message are escaped.
  if (text.substr(0, 3) == "\xEF\xBB\xBF")
    text.remove_prefix(3);
  auto takeLine = [&] {
    std::string_view line = takeUntil(text, '\n');
    if (!line.empty() && line.back() == '\r')
      line.remove_suffix(1);
    return line;
  };
  if (takeLine() != kFileHeader)
    return Error{"neither a SPIR-V binary nor a file written by --sites"};
  std::vector<std::string> parts;
  while (!text.empty()) {
    std::string_view line = takeLine();
    if (line.empty())
      continue;
    if (isSiteTableString(line))
      parts.emplace_back();
    if (parts.empty())
      return Error{"the site table is cut or corrupt: it has no header"};
    parts.back().append(line) += '\n';
  }
  return decodeStrings(parts);
}

} // namespace

bool isSiteTableString(std::string_view text) {
  return text.substr(0, kPartPrefix.size()) == kPartPrefix;
}

Result<std::vector<SiteTable>>
decodeStrings(const std::vector<std::string> &strings) {
  std::map<uint32_t, Parts> partsByHash;
  for (std::string_view text : strings) {
    if (!isSiteTableString(text))
      continue;
    std::string_view header = takeUntil(text, '\n').substr(kPartPrefix.size());
    auto field = [&](uint32_t &value, int base) {
      return parseNumber(takeUntil(header, ' '), value, base);
    };
    uint32_t version = 0, hash = 0, index = 0, count = 0;
    bool hasVersion = field(version, 10);
    if (hasVersion && version != kFormatVersion && version != kSecondVersion)
      return Error{"the site table has version " + std::to_string(version) +
                   ", but this decoder reads versions 1 to " +
                   std::to_string(kSecondVersion)};
    if (!hasVersion || !field(hash, 16) || !field(index, 10) ||
        !field(count, 10) || index >= count)
      return Error{"the site table is cut or corrupt: its header is malformed"};
    Parts &parts = partsByHash[hash];
    parts.count = std::max(parts.count, count);
    parts.texts[index] = text;
  }
  std::vector<SiteTable> tables;
  for (const auto &[hash, parts] : partsByHash) {
    SHADER_TRY_LET(table, joinParts(hash, parts));
    tables.push_back(std::move(table));
  }
  return tables;
}

bool isSpirv(std::string_view bytes) {
  uint32_t first = 0;
  if (bytes.size() >= sizeof(first))
    std::memcpy(&first, bytes.data(), sizeof(first));
  return first == kSpirvMagic || first == kSwappedSpirvMagic;
}

Result<std::vector<uint32_t>> readSpirvWords(std::string_view bytes) {
  if (!isSpirv(bytes))
    return Error{"not a SPIR-V binary"};
  if (bytes.size() % 4 != 0 || bytes.size() < kSpirvHeaderWords * 4)
    return Error{"the SPIR-V binary is cut after " +
                 std::to_string(bytes.size()) + " bytes"};
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == kSwappedSpirvMagic)
    for (uint32_t &word : words)
      word =
          word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
  return words;
}

Result<std::vector<SiteTable>>
findSiteTables(const std::vector<uint32_t> &binary) {
  if (binary.size() < kSpirvHeaderWords || binary[0] != kSpirvMagic)
    return Error{"not a SPIR-V binary"};
  std::vector<std::string> strings;
  for (size_t at = kSpirvHeaderWords; at < binary.size();) {
    size_t size = binary[at] >> 16;
    if (size == 0 || size > binary.size() - at)
      return Error{"the SPIR-V binary is cut or corrupt at word " +
                   std::to_string(at)};
    if ((binary[at] & 0xffff) == kOpString && size > 2)
      strings.push_back(readLiteralString(&binary[at + 2], size - 2));
    at += size;
  }
  return decodeStrings(strings);
}

Result<std::vector<SiteTable>> readSiteTables(std::string_view bytes) {
  if (!isSpirv(bytes))
    return parseSitesFile(bytes);
  SHADER_TRY_LET(words, readSpirvWords(bytes));
  return findSiteTables(words);
}

Result<std::string> writeSitesFile(const std::vector<uint32_t> &binary) {
  SHADER_TRY_LET(tables, findSiteTables(binary));
  std::string text = std::string(kFileHeader) + '\n';
  for (const SiteTable &table : tables)
    text += writePartHeader(table, 0, 1) + writeTableText(table);
  return text;
}

} // namespace shaderdialect::report
