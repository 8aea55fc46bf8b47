#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Support/JsonWriter.h"
#include "ShaderDialect/Support/Scalar.h"
#include "SiteText.h"

#include <algorithm>

namespace shaderdialect::report {
namespace {

constexpr uint32_t kJsonVersion = 1;

struct Stage {
  uint32_t executionModel;
  std::string_view name;
  /// Each `#` stands for the next word of the invocation.
  std::string_view invocation;
};

constexpr std::array<Stage, 16> kStages{{
    {0, "vertex", "vertex # of instance #"},
    {1, "tessellation_control", "patch #, invocation #"},
    {2, "tessellation_evaluation", "patch #"},
    {3, "geometry", "primitive #, invocation #"},
    {4, "fragment", "pixel (#, #)"},
    {5, "compute", "invocation (#, #, #)"},
    {5267, "task", "task workgroup (#, #, #)"},
    {5268, "mesh", "mesh workgroup (#, #, #)"},
    {5313, "ray_generation", "launch (#, #, #)"},
    {5314, "intersection", "launch (#, #, #)"},
    {5315, "any_hit", "launch (#, #, #)"},
    {5316, "closest_hit", "launch (#, #, #)"},
    {5317, "miss", "launch (#, #, #)"},
    {5318, "callable", "launch (#, #, #)"},
    {5364, "task", "task workgroup (#, #, #)"},
    {5365, "mesh", "mesh workgroup (#, #, #)"},
}};

Stage findStage(uint32_t executionModel) {
  for (const Stage &stage : kStages)
    if (stage.executionModel == executionModel)
      return stage;
  return {executionModel, "unknown", "invocation (#, #, #)"};
}

std::string plural(uint32_t count, const std::string &noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string formatPlace(const Frame &frame) {
  std::string text = frame.file;
  if (frame.line != 0)
    text += ':' + std::to_string(frame.line);
  if (frame.line != 0 && frame.column != 0)
    text += ':' + std::to_string(frame.column);
  return text;
}

/// A message written for printf often ends its own line.
std::string asLine(const std::string &text) {
  return !text.empty() && text.back() == '\n' ? text : text + '\n';
}

/// Blanks as wide as the UTF-8 `text` is on a terminal.
std::string blanksUnder(std::string_view text) {
  constexpr std::array<std::pair<uint32_t, uint32_t>, 8> wide{
      {{0x1100, 0x115f},
       {0x2e80, 0xa4cf},
       {0xac00, 0xd7a3},
       {0xf900, 0xfaff},
       {0xff00, 0xff60},
       {0x1f300, 0x1f6ff},
       {0x1f900, 0x1faff},
       {0x20000, 0x3fffd}}};
  std::string blanks;
  for (size_t i = 0; i < text.size();) {
    uint32_t code = static_cast<unsigned char>(text[i++]);
    if (code >= 0xc0)
      code &= code >= 0xe0 ? 0x0f : 0x1f;
    while (i < text.size() && (text[i] & 0xc0) == 0x80)
      code = code << 6 | (text[i++] & 0x3f);
    bool isWide = std::any_of(wide.begin(), wide.end(), [&](auto range) {
      return code >= range.first && code <= range.second;
    });
    bool combines = code >= 0x300 && code <= 0x36f;
    if (!combines)
      blanks.append(isWide ? 2 : 1, code == '\t' ? '\t' : ' ');
  }
  return blanks;
}

/// A byte order mark is no part of the first line.
std::string_view findLine(std::string_view source, uint32_t number) {
  if (source.substr(0, 3) == "\xEF\xBB\xBF")
    source.remove_prefix(3);
  for (uint32_t skipped = 1; skipped < number && !source.empty(); ++skipped)
    takeUntil(source, '\n');
  std::string_view line = takeUntil(source, '\n');
  if (!line.empty() && line.back() == '\r')
    line.remove_suffix(1);
  return line;
}

/// Columns count bytes from 1.
std::string formatExcerpt(const Frame &frame, std::string_view line) {
  size_t column =
      frame.column != 0 ? frame.column - 1 : line.find_first_not_of(" \t");
  // The file has changed since it was compiled.
  if (column >= line.size())
    return {};
  std::string number = ' ' + std::to_string(frame.line);
  return number + " | " + std::string(line) + '\n' +
         std::string(number.size(), ' ') + " | " +
         blanksUnder(line.substr(0, column)) + "^\n";
}

/// What stands in for the source where a site has no line.
std::string formatDisassembly(const Event &event) {
  std::string text;
  if (event.shaderHash)
    text += "  in shader " + formatShaderHash(*event.shaderHash) + '\n';
  for (const std::string &line : event.disassembly)
    text += (line == event.instruction ? "  > " : "    ") + line + '\n';
  return text;
}

std::string getName(Severity severity) {
  return severity == Severity::Warning ? "warning" : "error";
}

bool hasLine(const std::vector<Frame> &frames) {
  return !frames.empty() && frames.front().line != 0;
}

/// `held` is the line as the binary held it.
std::string formatSource(const std::vector<Frame> &frames,
                         std::string_view held,
                         const SourceReader &readSource) {
  if (!readSource || !hasLine(frames))
    return {};
  const Frame &frame = frames.front();
  return formatExcerpt(frame, held.empty()
                                  ? findLine(readSource(frame.file), frame.line)
                                  : held);
}

std::string formatOther(const Other &other, const SourceReader &readSource) {
  std::string text =
      "note: " + asLine(other.label) + formatFrames(other.frames);
  if (other.invocation)
    text += "  in " + formatInvocation(*other.invocation) + '\n';
  return text + formatSource(other.frames, other.sourceLine, readSource);
}

void writeFrames(JsonWriter &json, const std::vector<Frame> &frames) {
  json.key("frames").array(frames, [&](const Frame &frame) {
    json.object([&] {
      json.key("function").string(frame.function);
      json.key("file").string(frame.file);
      json.key("line").number(frame.line);
      json.key("column").number(frame.column);
    });
  });
}

void writeInvocation(JsonWriter &json, const Invocation &invocation) {
  json.key("invocation").array(invocation.id, [&](uint32_t word) {
    json.number(word);
  });
}

void writeOther(JsonWriter &json, const Other &other) {
  json.key("other").object([&] {
    json.key("label").string(other.label);
    writeFrames(json, other.frames);
    if (other.invocation)
      writeInvocation(json, *other.invocation);
  });
}

void writeEvent(JsonWriter &json, const Event &event) {
  json.key("message").string(event.message);
  json.key("module").string(formatHash(event.moduleHash));
  json.key("site").number(event.site);
  json.key("command").number(event.command);
  if (event.shaderHash)
    json.key("shader").string(formatShaderHash(*event.shaderHash));
  if (!event.instruction.empty())
    json.key("instruction").string(event.instruction);
  json.key("stage").string(stageName(event.invocation.executionModel));
  writeInvocation(json, event.invocation);
  json.key("values").array(event.values, [&](const Value &value) {
    auto writeScalar = [&](uint64_t bits) { json.scalar(bits, value.type); };
    json.object([&] {
      json.key("type").string(formatType(value.type));
      json.key("value");
      if (value.components.size() == 1)
        writeScalar(value.components.front());
      else
        json.array(value.components, writeScalar);
    });
  });
  writeFrames(json, event.frames);
}

} // namespace

std::string formatFrames(const std::vector<Frame> &frames) {
  std::string text;
  for (const Frame &frame : frames) {
    // A variable of the module is in no function.
    if (frame.function.empty() && !frame.file.empty()) {
      text += "  at " + formatPlace(frame) + '\n';
      continue;
    }
    text += "  at " + (frame.function.empty() ? "?" : frame.function);
    text += frame.file.empty() ? "\n" : " (" + formatPlace(frame) + ")\n";
  }
  return text;
}

std::string_view invocationForm(uint32_t executionModel) {
  return findStage(executionModel).invocation;
}

std::string_view stageName(uint32_t executionModel) {
  return findStage(executionModel).name;
}

std::string formatInvocation(const Invocation &invocation) {
  std::string text;
  size_t next = 0;
  for (char c : findStage(invocation.executionModel).invocation) {
    if (c == '#')
      text += std::to_string(invocation.id[next++]);
    else
      text += c;
  }
  return text;
}

std::string formatPrints(const Report &report) {
  std::string text;
  for (const Event &print : report.prints) {
    if (!print.frames.empty() && !print.frames.front().file.empty())
      text += formatPlace(print.frames.front()) + ": ";
    text += formatInvocation(print.invocation) + ": " + asLine(print.message);
  }
  if (report.unrecordedPrints != 0)
    text += "note: " + plural(report.unrecordedPrints, "print") +
            " did not fit in the report buffer\n";
  return text;
}

std::string formatAbort(const Abort &abort, const SourceReader &readSource,
                        std::string_view context) {
  std::string text = getName(abort.severity) + ": " + asLine(abort.message);
  text += formatFrames(abort.frames);
  text += "  in " + formatInvocation(abort.invocation);
  if (abort.count > 1)
    text += "; " + plural(abort.count - 1, "more invocation") + " failed here";
  if (abort.otherPathCount != 0)
    text += "; " + plural(abort.otherPathCount, "more invocation") +
            " failed here through calls that were not recorded";
  text += '\n';
  text += context;
  text += hasLine(abort.frames)
              ? formatSource(abort.frames, abort.sourceLine, readSource)
              : formatDisassembly(abort);
  return abort.other ? text + formatOther(*abort.other, readSource) : text;
}

std::string formatAborts(const Report &report, const SourceReader &readSource) {
  std::string text;
  for (const Abort &abort : report.aborts)
    text += formatAbort(abort, readSource);
  if (report.unrecordedAborts == 0)
    return text;
  std::string more = report.aborts.empty() ? "" : "more ";
  return text + getName(report.unrecordedSeverity) + ": " +
         (report.unrecordedStopped
              ? plural(report.unrecordedAborts, more + "invocation") +
                    " aborted"
              : plural(report.unrecordedAborts, more + "check") + " failed") +
         ", but the report buffer had no room to say where\n";
}

std::string formatJson(const Report &report) {
  JsonWriter json;
  json.object([&] {
    json.key("version").number(kJsonVersion);
    json.key("abortCount").number(report.abortCount);
    json.key("unrecordedAborts").number(report.unrecordedAborts);
    json.key("unrecordedPrints").number(report.unrecordedPrints);
    json.key("aborts").array(report.aborts, [&](const Abort &abort) {
      json.object([&] {
        writeEvent(json, abort);
        if (!abort.kind.empty())
          json.key("kind").string(abort.kind);
        json.key("severity").string(getName(abort.severity));
        json.key("stopped").boolean(abort.stopped);
        json.key("count").number(abort.count);
        json.key("otherPathCount").number(abort.otherPathCount);
        if (abort.other)
          writeOther(json, *abort.other);
      });
    });
    json.key("prints").array(report.prints, [&](const Event &print) {
      json.object([&] { writeEvent(json, print); });
    });
  });
  return json.take();
}

} // namespace shaderdialect::report
