#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Support/Scalar.h"
#include "SiteText.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace shaderdialect::report {
namespace {

using Kind = ValueType::Kind;

Error corrupt(const std::string &reason) {
  return {"the dump is corrupt: " + reason};
}

size_t wordsPerComponent(const ValueType &type) {
  return type.bits > 32 ? 2 : 1;
}

std::string formatWithoutValues(std::string_view message) {
  std::string text;
  for (const std::string &piece : parseMessage(message).texts)
    text += piece + '?';
  text.pop_back();
  return text;
}

/// The message of `site` without the text that stands for its other place.
std::string_view getOwnMessage(const Site &site) {
  std::string_view message = site.message;
  if (site.other)
    message.remove_suffix(kOtherEndings[site.other->valueCount].size());
  return message;
}

std::string findSourceLine(const SiteTable &table,
                           const std::vector<Frame> &frames) {
  if (frames.empty())
    return {};
  auto line =
      table.sourceLines.find({frames.front().file, frames.front().line});
  return line == table.sourceLines.end() ? std::string() : line->second;
}

/// Copies what the table says of `site`, and returns about how many bytes.
size_t describeSite(const SiteTable &table, const Site &site, Abort &event) {
  event.kind = site.kind;
  event.severity = site.severity;
  event.stopped = !site.goesOn;
  event.shaderHash = table.shaderHash;
  event.sourceLine = findSourceLine(table, site.frames);
  size_t bytes = event.kind.size() + event.sourceLine.size();
  if (site.instruction == 0)
    return bytes;
  uint64_t last = uint64_t{site.instruction} + kInstructionsAfter;
  for (auto line = table.disassembly.lower_bound(
           site.instruction - std::min(site.instruction, kInstructionsBefore));
       line != table.disassembly.end() && line->first <= last; ++line) {
    if (line->first == site.instruction)
      event.instruction = line->second;
    event.disassembly.push_back(line->second);
    bytes += line->second.size();
  }
  return bytes;
}

class Decoder {
public:
  Decoder(std::string_view dump, const std::vector<SiteTable> &tables)
      : dump(dump), budget((uint64_t{1} << 28) + uint64_t{64} * dump.size()) {
    bool hasErrors = false;
    for (const SiteTable &table : tables) {
      tablesByHash.emplace(table.hash, &table);
      newestVersion = std::max(newestVersion, getVersion(table));
      for (const Site &site : table.sites) {
        hasErrors |= !site.isPrint && site.severity == Severity::Error;
        report.unrecordedStopped &= !site.goesOn;
      }
    }
    if (!hasErrors && !report.unrecordedStopped)
      report.unrecordedSeverity = Severity::Warning;
  }

  Result<Report> decode() {
    if (dump.size() < 4)
      return Error{"the dump is cut: it has " + std::to_string(dump.size()) +
                   " bytes, and a report buffer has at least 4"};
    report.abortCount = report.unrecordedAborts = word(kAbortCount);
    // Nothing was reported, or the buffer had room only for the count.
    if (dump.find_first_not_of('\0', 4) == std::string_view::npos)
      return std::move(report);
    SHADER_TRY(readHeader());
    size_t heapEnd = bufferWords - (newestVersion == kSecondVersion ? 1 : 0);
    for (size_t at = heapStart; at < heapEnd && word(at) != 0;) {
      size_t size = word(at) >> kTagSizeShift & kMaximumRecordWords;
      if (size < kRecordFixedWords || size > bufferWords - at)
        return corrupt("the record at word " + std::to_string(at) +
                       " has an impossible size");
      // A module of the first version may end a record in the last word, to
      // which one of the second adds. Then neither can be trusted.
      if (size > heapEnd - at)
        hasLostCount = true;
      else
        SHADER_TRY(readRecord(at, size));
      at += size;
    }
    if (heapEnd != bufferWords && !hasLostCount)
      report.unrecordedAborts += word(heapEnd);
    SHADER_TRY(countUnrecorded());
    return std::move(report);
  }

private:
  struct SiteTotal {
    /// The failures that the site's aborts stand for.
    uint64_t explained = 0;
    size_t lastAbort = 0;
  };

  uint32_t word(size_t index) const {
    uint32_t value = 0;
    std::memcpy(&value, dump.data() + index * 4, 4);
    return value;
  }

  Status readHeader() {
    size_t dumpWords = dump.size() / 4;
    if (dumpWords > kVersionWord) {
      uint32_t version = word(kVersionWord) ^ kMagic;
      if (version > 0xffff)
        return Error{"not a report buffer, or one that was not zeroed before "
                     "use: word 1 is 0x" +
                     formatHash(word(kVersionWord))};
      std::string has =
          "the dump has format version " + std::to_string(version);
      if (version != kFormatVersion && version != kSecondVersion)
        return Error{has + ", but this decoder reads versions 1 to " +
                     std::to_string(kSecondVersion)};
      if (version > newestVersion)
        return Error{has + ", which none of the shaders writes; give every "
                           "shader that wrote to the buffer"};
    }
    std::string cut =
        "the dump is cut: it has " + std::to_string(dump.size()) + " bytes";
    if (dumpWords <= kBufferWords)
      return Error{cut};
    bufferWords = word(kBufferWords);
    if (bufferWords > dumpWords)
      return Error{cut + ", but the buffer had " +
                   std::to_string(uint64_t{4} * bufferWords)};
    if (bufferWords < kMinimumWords)
      return corrupt("its length word is " + std::to_string(bufferWords));
    tableWords = (bufferWords >> kSlotShift) * kSlotWords;
    heapStart = kHeaderWords + 2 * tableWords;
    return Success{};
  }

  /// Whether `index` is the count of a used slot in the table at `start`.
  bool isCountWord(size_t index, size_t start) const {
    return index >= start && index < start + tableWords &&
           (index - start) % kSlotWords == 1 && word(index) != 0;
  }

  Status readRecord(size_t at, size_t size) {
    auto bad = [&](const char *reason) {
      return corrupt("the record at word " + std::to_string(at) + ' ' + reason);
    };
    Abort event;
    event.moduleHash = word(at + kModuleHash);
    auto found = tablesByHash.find(event.moduleHash);
    if (found == tablesByHash.end())
      return Error{"the dump does not match the shaders: it has a record of "
                   "module " +
                   formatHash(event.moduleHash) +
                   ", which is not among them; give every shader that wrote "
                   "to the buffer, as it was built for that run"};
    const SiteTable &table = *found->second;
    event.site = word(at + kSiteId) - 1;
    if (event.site >= table.sites.size())
      return bad("names a site that its module does not have");
    const Site &site = table.sites[event.site];

    size_t pathAt = at + kRecordFixedWords + (table.address ? 1 : 0);
    size_t valuesAt = pathAt + (site.isPrint ? 0 : table.pathWords);
    uint64_t end = valuesAt;
    for (const ValueType &type : site.values)
      end += type.components * wordsPerComponent(type);
    uint32_t kind = word(at) & ((1U << kTagSizeShift) - 1);
    bool hasValues = end == at + size;
    if (kind != (site.isPrint ? kPrintRecord : kAbortRecord) ||
        !(hasValues || (site.goesOn && valuesAt == at + size)))
      return bad("does not have the form of its site");

    event.invocation = {word(at) >> kTagModelShift,
                        {word(at + kInvocation), word(at + kInvocation + 1),
                         word(at + kInvocation + 2)}};
    if (table.address)
      event.command = word(at + kRecordCommand);
    if (hasValues)
      readMessage(site, valuesAt, event);
    else
      event.message = formatWithoutValues(getOwnMessage(site));
    if (site.other && (hasValues || site.other->valueCount == 0))
      SHADER_TRY(readOther(table, *site.other, at + size, event));
    SHADER_TRY(spend(event.message.size() + describeSite(table, site, event)));
    SHADER_TRY(addFrames(site.frames, event.frames));
    if (site.isPrint) {
      report.prints.push_back(std::move(static_cast<Event &>(event)));
      return Success{};
    }

    uint32_t siteWord = word(at + kSiteCount);
    uint32_t pathWord = word(at + kPathCount);
    if (!isCountWord(siteWord, kHeaderWords) ||
        (pathWord != 0 && !isCountWord(pathWord, kHeaderWords + tableWords)))
      return bad("refers to a count that does not exist");
    // The first failure at a site and the first on its path may be two
    // invocations, each of which writes a record.
    uint32_t countWord = table.pathWords == 0 ? siteWord : pathWord;
    if (countWord != 0) {
      if (!recordedCounts.insert(countWord).second)
        return Success{};
      event.count = word(countWord);
    }
    SHADER_TRY(addCallers(table, site, pathAt, event));
    SiteTotal &total = siteTotals[siteWord];
    total.explained += event.count;
    total.lastAbort = report.aborts.size();
    report.aborts.push_back(std::move(event));
    return Success{};
  }

  void readMessage(const Site &site, size_t at, Event &event) const {
    ParsedMessage parsed = parseMessage(getOwnMessage(site));
    event.message = parsed.texts.front();
    for (size_t i = 0; i < parsed.placeholders.size(); ++i) {
      Placeholder placeholder = parsed.placeholders[i];
      Value &value = event.values.emplace_back();
      ValueType &type = value.type = site.values[i];
      if (placeholder != Placeholder::Default &&
          (type.kind == Kind::Signed || type.kind == Kind::Unsigned))
        type.kind =
            placeholder == Placeholder::Signed ? Kind::Signed : Kind::Unsigned;
      for (uint32_t component = 0; component < type.components; ++component) {
        uint64_t bits = word(at++);
        if (wordsPerComponent(type) == 2)
          bits |= uint64_t{word(at++)} << 32;
        value.components.push_back(truncateBits(bits, type.bits));
      }
      event.message +=
          formatValue(parsed.specifiers[i], type, value.components) +
          parsed.texts[i + 1];
    }
    if (site.kind == "descriptor")
      event.message = explainDescriptorState(event.message);
    if (site.kind == "address" && event.values.size() == 1)
      event.message =
          explainAddressFault(event.message, event.values[0].components);
  }

  /// `end` is that of the record, whose last words make the choice.
  Status readOther(const SiteTable &table, const PlaceChoice &choice,
                   size_t end, Abort &event) {
    Other &other = event.other.emplace();
    if (choice.valueCount == 2) {
      end -= 3;
      other.invocation = {event.invocation.executionModel,
                          {word(end), word(end + 1), word(end + 2)}};
    }
    uint32_t index = choice.valueCount == 0 ? 0 : word(end - 1);
    if (index >= choice.count)
      return corrupt("word " + std::to_string(end - 1) +
                     " names a place that its site does not have");
    const Place &place = table.places[choice.first + index];
    other.label = place.label;
    other.sourceLine = findSourceLine(table, place.frames);
    SHADER_TRY(spend(other.label.size() + other.sourceLine.size()));
    return addFrames(place.frames, other.frames);
  }

  Status addCallers(const SiteTable &table, const Site &site, size_t pathAt,
                    Event &event) {
    const Function *function = &table.functions[site.function];
    while (!function->callers.empty()) {
      uint64_t edge = 0;
      if (function->pathBits != 0)
        edge = truncateBits(word(pathAt + function->pathOffset / 32) >>
                                (function->pathOffset % 32),
                            function->pathBits);
      if (edge >= function->callers.size())
        return corrupt("the path at word " + std::to_string(pathAt) +
                       " names a call that its module does not have");
      SHADER_TRY(addFrames(function->callers[edge].frames, event.frames));
      function = &table.functions[function->callers[edge].caller];
    }
    return Success{};
  }

  Status addFrames(const std::vector<Frame> &frames, std::vector<Frame> &all) {
    uint64_t bytes = sizeof(Frame);
    for (const Frame &frame : frames)
      bytes += sizeof(Frame) + frame.function.size() + frame.file.size();
    SHADER_TRY(spend(bytes));
    all.insert(all.end(), frames.begin(), frames.end());
    return Success{};
  }

  /// Many short records that name a long message or a deep chain of calls
  /// could otherwise exhaust memory and time.
  Status spend(uint64_t bytes) {
    if (bytes > budget)
      return Error{"the decoded report is past the limit of 256 MiB plus 64 "
                   "times the size of the dump"};
    budget -= bytes;
    return Success{};
  }

  Status countUnrecorded() {
    for (const auto &[siteWord, total] : siteTotals) {
      uint32_t failures = word(siteWord);
      if (total.explained > failures ||
          (failures > report.unrecordedAborts && !hasLostCount))
        return corrupt("its counts of aborts disagree");
      report.aborts[total.lastAbort].otherPathCount =
          failures - static_cast<uint32_t>(total.explained);
      report.unrecordedAborts -= std::min(failures, report.unrecordedAborts);
    }
    if (report.prints.size() > word(kPrintCount))
      return corrupt("it has more prints than it counts");
    report.unrecordedPrints =
        word(kPrintCount) - static_cast<uint32_t>(report.prints.size());
    return Success{};
  }

  std::string_view dump;
  uint64_t budget;
  std::unordered_map<uint32_t, const SiteTable *> tablesByHash;
  uint32_t newestVersion = kFormatVersion;
  /// Whether a record has taken the word that counts further failures.
  bool hasLostCount = false;
  size_t bufferWords = 0;
  size_t tableWords = 0;
  size_t heapStart = 0;
  /// Both are keyed by the index of a count word.
  std::map<uint32_t, SiteTotal> siteTotals;
  std::unordered_set<uint32_t> recordedCounts;
  Report report;
};

} // namespace

bool Report::hasErrors() const {
  return (unrecordedAborts != 0 && unrecordedSeverity == Severity::Error) ||
         std::any_of(aborts.begin(), aborts.end(), [](const Abort &abort) {
           return abort.severity == Severity::Error;
         });
}

Result<Report> decode(std::string_view dump,
                      const std::vector<SiteTable> &tables) {
  return Decoder(dump, tables).decode();
}

} // namespace shaderdialect::report
