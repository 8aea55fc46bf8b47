#include "Findings/Collector.h"
#include "ShaderDialect/Support/File.h"
#include "ShaderDialect/Support/JsonWriter.h"

#include <algorithm>
#include <filesystem>

namespace shaderdialect::layer {

constexpr uint32_t kJsonVersion = 1;
/// Past these, prints reach only the log, and remarks only the JSON.
constexpr size_t kMaximumJsonPrints = 100000;
constexpr size_t kMaximumSummaryLines = 20;

static std::string plural(uint64_t count, const std::string &noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

Status Collector::open(const Settings &settings) {
  isStrict = settings.strict;
  jsonPath = settings.json;
  if (!settings.log.empty()) {
    std::FILE *file = std::fopen(settings.log.c_str(), "we");
    if (!file)
      return systemError("write '" + settings.log + "'");
    log = file;
    logPath = settings.log;
  }
  // An earlier run's findings must not pass for this one's.
  return updateJson();
}

void Collector::print(const std::string &text) {
  bool isWritten =
      std::fwrite(text.data(), 1, text.size(), log) == text.size() &&
      std::fflush(log) == 0;
  if (isWritten || log == stderr)
    return;
  logFailure = systemError("write '" + logPath + "'").message;
  std::fclose(log);
  log = stderr;
  print("shader-sanitize: " + logFailure + "; the rest follows here\n" + text);
}

void Collector::add(Entry entry) {
  switch (entry.type) {
  case Entry::Type::Finding: {
    auto [at, isNew] = findingIndices.emplace(entry.getKey(), findings.size());
    if (entry.isBinaryTemporary)
      temporaryBinaries[entry.binary] |=
          isNew && (!jsonPath.empty() || !entry.instruction.empty());
    if (!isNew) {
      Entry &known = findings[at->second];
      known.count += entry.count;
      // Another thread's bare count may come before the finding's text.
      if (known.text.empty() && !entry.text.empty()) {
        entry.count = known.count;
        known = std::move(entry);
        if (!known.isSuppressed)
          print(known.text);
      }
      return;
    }
    if (!entry.isSuppressed)
      print(entry.text);
    findings.push_back(std::move(entry));
    return;
  }
  case Entry::Type::Print:
    print(entry.text);
    if (!jsonPath.empty() && prints.size() < kMaximumJsonPrints)
      prints.push_back(std::move(entry));
    else
      ++omittedPrints;
    return;
  case Entry::Type::Note:
    if (notes.insert(entry.message).second)
      print("shader-sanitize: " + entry.message + '\n');
    return;
  case Entry::Type::Shortfall:
    shortfalls.insert(entry.message);
    return;
  case Entry::Type::Checked:
    checked.insert(entry.shader);
    return;
  case Entry::Type::Gap:
    gaps[entry.message].insert(entry.shader);
    return;
  case Entry::Type::Skipped:
    skipped[entry.message].insert(entry.shader);
    return;
  case Entry::Type::LeftOut:
    leftOut.insert(entry.shader);
    return;
  case Entry::Type::Flush:
    return;
  }
}

/// What only `strict` makes an error of; empty if there is nothing.
std::string Collector::explainStrict() const {
  std::string causes;
  auto add = [&](bool holds, const char *cause) {
    if (isStrict && holds)
      causes += (causes.empty() ? "" : "; ") + std::string(cause);
  };
  add(std::any_of(findings.begin(), findings.end(),
                  [](const Entry &entry) {
                    return !entry.isSuppressed && !entry.isError;
                  }),
      "there was a warning");
  add(!skipped.empty(), "a shader was skipped");
  add(checked.empty(), "no shader was checked");
  return causes;
}

bool Collector::hasFailed() const {
  return !explainStrict().empty() ||
         std::any_of(findings.begin(), findings.end(), [](const Entry &entry) {
           return !entry.isSuppressed && entry.isError;
         });
}

static std::string
listRemarks(const std::string &title,
            const std::map<std::string, std::set<std::string>> &remarks) {
  std::string text;
  size_t lines = 0;
  for (const auto &[remark, shaders] : remarks) {
    if (lines++ == kMaximumSummaryLines)
      return text + "  and " +
             std::to_string(remarks.size() - kMaximumSummaryLines) +
             " more, which --json lists\n";
    text += "  " + title + ' ' + *shaders.begin();
    if (shaders.size() > 1)
      text += " and " + plural(shaders.size() - 1, "other");
    text += ": " + remark + '\n';
  }
  return text;
}

std::string Collector::summarize() const {
  struct Tally {
    uint64_t errors = 0, warnings = 0, suppressed = 0, failures = 0;

    std::string format() const {
      return plural(errors, "error") + ", " + plural(warnings, "warning") +
             (suppressed ? ", " + std::to_string(suppressed) + " suppressed"
                         : "");
    }
  };
  Tally total;
  std::map<std::string, Tally> kinds;
  std::set<std::string> suppressedShaders, skippedShaders;
  for (const Entry &finding : findings) {
    for (Tally *tally : {&total, &kinds[finding.kind]}) {
      ++(finding.isSuppressed ? tally->suppressed
         : finding.isError    ? tally->errors
                              : tally->warnings);
      tally->failures += finding.count;
    }
    if (finding.isSuppressed)
      suppressedShaders.insert(finding.shader);
  }
  for (const auto &[reason, shaders] : skipped)
    skippedShaders.insert(shaders.begin(), shaders.end());

  std::string text = "shader-sanitize: " + total.format() + '\n';
  for (const auto &[kind, tally] : kinds)
    text += "  " + kind + ": " + tally.format() + ", in " +
            plural(tally.failures, "invocation") + '\n';
  text += "  shaders: " + std::to_string(checked.size()) + " checked, " +
          std::to_string(skippedShaders.size()) + " skipped, " +
          std::to_string(suppressedShaders.size()) + " suppressed";
  if (!leftOut.empty())
    text += ", " + std::to_string(leftOut.size()) + " left out by --only";
  text += '\n' + listRemarks("skipped", skipped) + listRemarks("in", gaps);
  for (const std::string &shortfall : shortfalls)
    text += "  " + shortfall + '\n';
  if (checked.empty() && skipped.empty() && leftOut.empty())
    text += "  the run met no Vulkan shader\n";
  if (std::string causes = explainStrict(); !causes.empty())
    text += "  the run fails under --strict: " + causes + '\n';
  return text;
}

static void writeFrames(JsonWriter &json,
                        const std::vector<report::Frame> &frames) {
  json.key("frames").array(frames, [&](const report::Frame &frame) {
    json.object([&] {
      json.key("function").string(frame.function);
      json.key("file").string(frame.file);
      json.key("line").number(frame.line);
      json.key("column").number(frame.column);
    });
  });
}

static void writeInvocation(JsonWriter &json,
                            const std::vector<uint32_t> &words) {
  json.key("invocation").array(words, [&](uint32_t word) {
    json.number(word);
  });
}

static void writeEvent(JsonWriter &json, const Entry &entry) {
  json.key("message").string(entry.message);
  writeFrames(json, entry.frames);
  if (const OtherPlace &other = entry.other; !other.label.empty())
    json.key("other").object([&] {
      json.key("label").string(other.label);
      writeFrames(json, other.frames);
      if (!other.invocation.empty())
        writeInvocation(json, other.invocation);
    });
  json.key("stage").string(entry.stage);
  writeInvocation(json, entry.invocation);
  json.key("shader").string(entry.shader);
  json.key("pipeline").string(entry.pipeline);
  json.key("command").string(entry.command);
  json.key("submission").number(entry.submission);
}

std::string Collector::formatJson() const {
  JsonWriter json;
  auto writeRemarks = [&](const char *name, const Remarks &remarks) {
    json.key(name).array([&] {
      for (const auto &remark : remarks)
        for (const std::string &shader : remark.second)
          json.object([&] {
            json.key("hash").string(shader);
            json.key("reason").string(remark.first);
          });
    });
  };
  auto writeFindings = [&](const char *name, bool areSuppressed) {
    json.key(name).array(findings, [&](const Entry &finding) {
      if (finding.isSuppressed != areSuppressed)
        return;
      json.object([&] {
        json.key("kind").string(finding.kind);
        json.key("severity").string(finding.isError ? "error" : "warning");
        json.key("count").number(finding.count);
        writeEvent(json, finding);
        json.key("instruction").string(finding.instruction);
        json.key("binary").string(finding.binary);
      });
    });
  };
  json.object([&] {
    json.key("version").number(kJsonVersion);
    json.key("shaders").object([&] {
      json.key("checked").number(checked.size());
      writeRemarks("skipped", skipped);
      writeRemarks("gaps", gaps);
      json.key("leftOut").number(leftOut.size());
    });
    writeFindings("findings", false);
    writeFindings("suppressed", true);
    json.key("prints").array(prints, [&](const Entry &entry) {
      json.object([&] { writeEvent(json, entry); });
    });
    json.key("omittedPrints").number(omittedPrints);
    for (auto [name, texts] :
         {std::pair("notes", &notes), std::pair("shortfalls", &shortfalls)})
      json.key(name).array(*texts,
                           [&](const std::string &text) { json.string(text); });
  });
  return json.take();
}

Status Collector::updateJson() const {
  std::error_code ignored;
  if (jsonPath.empty() || std::filesystem::is_other(jsonPath, ignored))
    return Success{};
  return writeFile(jsonPath, formatJson());
}

void Collector::removeUnnamedBinaries() const {
  std::error_code ignored;
  for (const auto &[path, isNamed] : temporaryBinaries) {
    if (isNamed)
      continue;
    std::filesystem::remove(path, ignored);
    // The folder goes only with its last file.
    std::filesystem::remove(std::filesystem::path(path).parent_path(), ignored);
  }
}

Status Collector::finish() {
  print(summarize());
  removeUnnamedBinaries();
  if (!jsonPath.empty())
    SHADER_TRY(writeFile(jsonPath, formatJson()));
  if (!logFailure.empty())
    return Error{logFailure};
  return Success{};
}

} // namespace shaderdialect::layer
