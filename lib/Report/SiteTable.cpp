#include "ShaderDialect/Report/SiteTable.h"

#include "Listing.h"
#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/Message.h"
#include "SiteText.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <deque>
#include <initializer_list>
#include <unordered_map>

namespace shaderdialect::report {
namespace {

/// Indexed by ValueType::Kind.
constexpr std::string_view kKindLetters = "biuf";

char getSiteLetter(const Site &site) {
  if (site.isPrint)
    return 'p';
  if (!site.goesOn)
    return 'a';
  return site.severity == Severity::Warning ? 'w' : 'e';
}

std::string writeTextLine(std::string_view text) {
  std::string line = "t ";
  for (char c : text) {
    if (c >= ' ' && c <= '~' && c != '%') {
      line += c;
      continue;
    }
    std::array<char, 4> escape{};
    std::snprintf(escape.data(), escape.size(), "%%%02X",
                  static_cast<unsigned char>(c));
    line += escape.data();
  }
  return line + '\n';
}

/// Writes each distinct text once, since most frames share a few names.
class TableWriter {
public:
  std::string write(const SiteTable &table) {
    for (const Function &function : table.functions) {
      body += 'f';
      add({function.pathOffset, function.pathBits});
      body += '\n';
      for (const CallEdge &edge : function.callers) {
        body += 'c';
        add({edge.caller});
        endWithFrames(edge.frames);
      }
    }
    for (const Site &site : table.sites) {
      body += getSiteLetter(site);
      add({site.function,
           intern(basicMessages.emplace_back(getBasicMessage(site.message)))});
      addTypes(site.values);
      endWithFrames(site.frames);
    }
    addNotes(table);
    std::string head = "m " + std::to_string(table.set) + ' ' +
                       std::to_string(table.binding) + ' ' +
                       std::to_string(table.pathWords) + '\n';
    if (const std::optional<ReportAddress> &address = table.address)
      head += (address->source == ReportAddress::Source::Push ? "r push "
                                                              : "r spec ") +
              std::to_string(address->number) + '\n';
    return head + texts + body;
  }

private:
  /// Notes are texts that nothing names, so any decoder passes over them.
  void addNotes(const SiteTable &table) {
    if (table.shaderHash)
      body += writeTextLine("shader " + formatShaderHash(*table.shaderHash));
    for (size_t index = 0; index < table.sites.size(); ++index)
      if (const Site &site = table.sites[index];
          !site.kind.empty() || site.instruction != 0)
        body +=
            writeTextLine("site " + std::to_string(index) + ' ' +
                          std::to_string(site.instruction) + ' ' + site.kind);
    for (const Place &place : table.places) {
      std::string note = "place " + std::to_string(intern(place.label));
      body += writeTextLine(note + writeFrames(place.frames));
    }
    for (size_t index = 0; index < table.sites.size(); ++index)
      if (const std::optional<PlaceChoice> &other = table.sites[index].other)
        body += writeTextLine(
            "other " + std::to_string(index) +
            writeNumbers({other->first, other->count, other->valueCount}));
    // A decoder that passes over this note still prints every value.
    for (size_t index = 0; index < table.sites.size(); ++index)
      if (table.sites[index].message != basicMessages[index])
        body += writeTextLine("format " + std::to_string(index) + ' ' +
                              table.sites[index].message);
    for (const std::string &note : writeListing(table.disassembly))
      body += writeTextLine(note);
    for (const auto &[place, text] : table.sourceLines)
      body += writeTextLine("source " + std::to_string(intern(place.first)) +
                            ' ' + std::to_string(place.second) + ' ' + text);
  }

  static std::string writeNumbers(std::initializer_list<uint32_t> numbers) {
    std::string text;
    for (uint32_t number : numbers)
      text += ' ' + std::to_string(number);
    return text;
  }

  void add(std::initializer_list<uint32_t> numbers) {
    body += writeNumbers(numbers);
  }

  void addTypes(const std::vector<ValueType> &types) {
    if (types.empty())
      body += " -";
    for (const ValueType &type : types) {
      body += &type == types.data() ? ' ' : ',';
      body += kKindLetters[static_cast<size_t>(type.kind)];
      body += std::to_string(type.bits);
      if (type.components != 1)
        body += 'x' + std::to_string(type.components);
    }
  }

  std::string writeFrames(const std::vector<Frame> &frames) {
    std::string text;
    for (const Frame &frame : frames)
      text += writeNumbers({intern(frame.function), intern(frame.file),
                            frame.line, frame.column});
    return text;
  }

  void endWithFrames(const std::vector<Frame> &frames) {
    body += writeFrames(frames) + '\n';
  }

  uint32_t intern(std::string_view text) {
    auto [entry, isNew] =
        indices.try_emplace(text, static_cast<uint32_t>(indices.size()));
    if (isNew)
      texts += writeTextLine(text);
    return entry->second;
  }

  std::unordered_map<std::string_view, uint32_t> indices;
  /// One for each site. They never move, since `indices` points into them.
  std::deque<std::string> basicMessages;
  std::string texts;
  std::string body;
};

class TableParser {
public:
  explicit TableParser(std::string_view text)
      : rest(text), budget((uint64_t{1} << 26) + uint64_t{64} * text.size()) {}

  Result<SiteTable> parse() {
    size_t lineNumber = 0;
    do {
      ++lineNumber;
      line = takeUntil(rest, '\n');
      std::string_view keyword = takeUntil(line, ' ');
      if ((keyword == "m") != (lineNumber == 1) || !parseLine(keyword))
        return Error{"line " + std::to_string(lineNumber) + " is malformed"};
    } while (!rest.empty());
    for (const Function &function : table.functions)
      for (const CallEdge &edge : function.callers)
        if (edge.caller >= table.functions.size())
          return Error{"a call comes from a function that is not listed"};
    return std::move(table);
  }

private:
  bool parseLine(std::string_view keyword) {
    if (keyword == "m")
      return number(table.set) && number(table.binding) &&
             number(table.pathWords) && line.empty() &&
             table.pathWords <= kMaximumRecordWords;
    if (keyword == "r")
      return parseAddress();
    if (keyword == "t")
      return parseText() && (table.sites.empty() || parseNote());
    if (keyword == "f")
      return parseFunction();
    if (keyword == "c")
      return parseCall();
    return keyword.size() == 1 &&
           keyword.find_first_of("aewp") != std::string_view::npos &&
           parseSite(keyword.front());
  }

  bool parseAddress() {
    std::string_view source = takeUntil(line, ' ');
    ReportAddress &address = table.address.emplace();
    if (source == "spec")
      address.source = ReportAddress::Source::Spec;
    return (source == "push" || source == "spec") && number(address.number) &&
           line.empty();
  }

  bool parseNote() {
    line = texts.back();
    std::string_view keyword = takeUntil(line, ' ');
    uint32_t index = 0;
    if (keyword == "shader")
      return parseNumber(line, table.shaderHash.emplace(), 16);
    if (keyword == "site") {
      if (!number(index) || index >= table.sites.size() ||
          !number(table.sites[index].instruction))
        return false;
      table.sites[index].kind = line;
    } else if (keyword == "place") {
      Place &place = table.places.emplace_back();
      return text(place.label) && frames(place.frames);
    } else if (keyword == "other") {
      return number(index) && index < table.sites.size() &&
             parseChoice(table.sites[index]);
    } else if (keyword == "format") {
      if (!number(index) || index >= table.sites.size() ||
          getBasicMessage(line) != table.sites[index].message)
        return false;
      table.sites[index].message = line;
    } else if (keyword == "words") {
      listing.readWords(line);
    } else if (keyword == "listing") {
      return listing.readRun(line, table.disassembly, budget);
    } else if (keyword == "code") {
      return number(index) && table.disassembly.emplace(index, line).second;
    } else if (keyword == "source") {
      std::string file;
      return text(file) && number(index) &&
             table.sourceLines.emplace(std::pair(file, index), line).second;
    }
    return true;
  }

  bool parseChoice(Site &site) {
    PlaceChoice &choice = site.other.emplace();
    return number(choice.first) && number(choice.count) &&
           number(choice.valueCount) && choice.count != 0 &&
           uint64_t{choice.first} + choice.count <= table.places.size() &&
           endsWith(site, choice);
  }

  bool parseText() {
    std::string &text = texts.emplace_back();
    for (size_t i = 0; i < line.size(); ++i) {
      uint32_t byte = static_cast<unsigned char>(line[i]);
      if (byte == '%') {
        if (i + 2 >= line.size() ||
            !parseNumber(line.substr(i + 1, 2), byte, 16))
          return false;
        i += 2;
      }
      text += static_cast<char>(byte);
    }
    return true;
  }

  bool parseFunction() {
    Function &function = table.functions.emplace_back();
    if (!number(function.pathOffset) || !number(function.pathBits) ||
        !line.empty())
      return false;
    return function.pathBits == 0 ||
           (function.pathOffset / 32 < table.pathWords &&
            function.pathBits <= 32 - function.pathOffset % 32);
  }

  bool parseCall() {
    if (table.functions.empty())
      return false;
    // Callers come after their callees, so a walk up the calls ends.
    CallEdge &edge = table.functions.back().callers.emplace_back();
    return number(edge.caller) && edge.caller >= table.functions.size() &&
           frames(edge.frames);
  }

  bool parseSite(char letter) {
    Site &site = table.sites.emplace_back();
    site.isPrint = letter == 'p';
    site.goesOn = letter == 'e' || letter == 'w';
    site.severity = letter == 'w' ? Severity::Warning : Severity::Error;
    if (!number(site.function) || site.function >= table.functions.size() ||
        !text(site.message) || !types(site.values) || !frames(site.frames))
      return false;
    ParsedMessage message = parseMessage(site.message);
    return message.error.empty() &&
           message.placeholders.size() == site.values.size();
  }

  bool number(uint32_t &value) {
    return parseNumber(takeUntil(line, ' '), value);
  }

  bool text(std::string &value) {
    uint32_t index = 0;
    if (!number(index) || index >= texts.size() || texts[index].size() > budget)
      return false;
    budget -= texts[index].size();
    value = texts[index];
    return true;
  }

  bool types(std::vector<ValueType> &values) {
    std::string_view list = takeUntil(line, ' ');
    if (list == "-")
      return true;
    do {
      std::string_view spelling = takeUntil(list, ',');
      size_t kind = spelling.empty() ? std::string_view::npos
                                     : kKindLetters.find(spelling.front());
      if (kind == std::string_view::npos)
        return false;
      spelling.remove_prefix(1);
      ValueType &type = values.emplace_back();
      type.kind = static_cast<ValueType::Kind>(kind);
      if (!parseNumber(takeUntil(spelling, 'x'), type.bits) ||
          (!spelling.empty() && !parseNumber(spelling, type.components)))
        return false;
      if (type.bits == 0 || type.bits > 64 || type.components == 0 ||
          type.components > kMaximumRecordWords)
        return false;
      if (type.kind == ValueType::Kind::Float && type.bits != 16 &&
          type.bits != 32 && type.bits != 64)
        return false;
    } while (!list.empty());
    return true;
  }

  bool frames(std::vector<Frame> &values) {
    while (!line.empty()) {
      Frame &frame = values.emplace_back();
      if (!text(frame.function) || !text(frame.file) || !number(frame.line) ||
          !number(frame.column))
        return false;
    }
    return true;
  }

  std::string_view rest;
  std::string_view line;
  /// Bytes left for copies of texts: a small corrupt table could otherwise
  /// name one long text often enough to exhaust memory.
  uint64_t budget;
  std::vector<std::string> texts;
  ListingReader listing;
  SiteTable table;
};

} // namespace

bool endsWith(const Site &site, const PlaceChoice &choice) {
  if (site.isPrint || choice.valueCount >= kOtherEndings.size() ||
      choice.valueCount > site.values.size())
    return false;
  for (uint32_t index = 0; index < choice.valueCount; ++index) {
    const ValueType &type =
        site.values[site.values.size() - choice.valueCount + index];
    if (type.bits != 32 || type.components != (index == 0 ? 1 : 3))
      return false;
  }
  std::string_view ending = kOtherEndings[choice.valueCount];
  return site.message.size() >= ending.size() &&
         site.message.substr(site.message.size() - ending.size()) == ending;
}

std::string writeTableText(const SiteTable &table) {
  return TableWriter().write(table);
}

Result<SiteTable> parseTableText(std::string_view text) {
  return TableParser(text).parse();
}

std::string formatHash(uint32_t hash) {
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", hash);
  return digits.data();
}

std::string formatShaderHash(uint64_t hash) {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, hash);
  return digits.data();
}

uint64_t hashShader(const uint32_t *words, size_t count) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < count * 4; ++i)
    hash = (hash ^ (words[i / 4] >> i % 4 * 8 & 0xff)) * 0x100000001b3;
  return hash;
}

uint32_t getVersion(const SiteTable &table) {
  bool goesOn = std::any_of(table.sites.begin(), table.sites.end(),
                            [](const Site &site) { return site.goesOn; });
  return goesOn || table.address ? kSecondVersion : kFormatVersion;
}

std::string writePartHeader(const SiteTable &table, size_t index,
                            size_t count) {
  return std::string(kPartPrefix) + std::to_string(getVersion(table)) + ' ' +
         formatHash(table.hash) + ' ' + std::to_string(index) + ' ' +
         std::to_string(count) + '\n';
}

uint32_t hashText(std::string_view text) {
  uint32_t hash = 0x811c9dc5; // FNV-1a
  for (char c : text)
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x01000193;
  return hash;
}

uint32_t computeHash(const SiteTable &table) {
  return hashText(writeTableText(table));
}

std::vector<std::string> encodeAsStrings(const SiteTable &table) {
  // SPIR-V's universal limit on a literal string is 65,535 characters.
  constexpr size_t partSize = 65000;
  std::string text = writeTableText(table);
  size_t count = (text.size() + partSize - 1) / partSize;
  std::vector<std::string> parts;
  parts.reserve(count);
  for (size_t i = 0; i < count; ++i)
    parts.push_back(writePartHeader(table, i, count) +
                    text.substr(i * partSize, partSize));
  return parts;
}

} // namespace shaderdialect::report
