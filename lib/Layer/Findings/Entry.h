// What a checked process tells the collector.

#ifndef SHADERDIALECT_LIB_LAYER_FINDINGS_ENTRY_H
#define SHADERDIALECT_LIB_LAYER_FINDINGS_ENTRY_H

#include "ShaderDialect/Report/SiteTable.h"

#include <string>
#include <tuple>
#include <vector>

namespace shaderdialect::report {
template <typename Archive>
void fields(Archive &archive, Frame &frame) {
  archive(frame.function, frame.file, frame.line, frame.column);
}
} // namespace shaderdialect::report

namespace shaderdialect::layer {

/// The second place of a finding; it has none if there is no label.
struct OtherPlace {
  std::string label;
  std::vector<report::Frame> frames;
  /// Empty for a declaration.
  std::vector<uint32_t> invocation;
};

template <typename Archive>
void fields(Archive &archive, OtherPlace &other) {
  archive(other.label, other.frames, other.invocation);
}

struct Entry {
  enum class Type : uint8_t {
    Finding,
    Print,
    /// `message` is about the run, and is printed once.
    Note,
    /// `message` names work that ran without some check, for the summary.
    Shortfall,
    /// `shader` runs with its checks.
    Checked,
    /// `message` names accesses that a checked shader makes without a check.
    Gap,
    /// `shader` runs unchanged, and `message` says why.
    Skipped,
    /// `shader` does not match the setting `only`.
    LeftOut,
    /// Asks for one byte in reply, once all before it is printed.
    Flush,
  };

  Entry() = default;
  explicit Entry(Type type, std::string shader = {}, std::string message = {})
      : type(type), shader(std::move(shader)), message(std::move(message)) {}

  /// Findings with equal keys are printed once, and their counts add up.
  using Key = std::tuple<std::string, std::string, std::string, bool, bool>;
  Key getKey() const { return {kind, shader, place, isError, isSuppressed}; }

  Type type = Type::Note;
  /// The hash, in hexadecimal.
  std::string shader;
  std::string message;

  // The rest is for findings and prints.
  std::string kind;
  bool isError = false;
  bool isSuppressed = false;
  /// Tells the instruction from the shader's others, in every specialization.
  std::string place;
  uint64_t count = 0;
  std::vector<report::Frame> frames;
  std::string stage;
  std::vector<uint32_t> invocation;
  OtherPlace other;
  std::string pipeline;
  std::string command;
  uint64_t submission = 0;
  std::string instruction;
  /// The file that holds the program's own SPIR-V.
  std::string binary;
  /// Whether that file is in a temporary folder. The collector then removes it,
  /// unless its output names it.
  bool isBinaryTemporary = false;
  /// What to print. A process leaves it out when it repeats a key.
  std::string text;
};

template <typename Archive>
void fields(Archive &archive, Entry &entry) {
  archive(entry.type, entry.shader, entry.message, entry.kind, entry.isError,
          entry.isSuppressed, entry.place, entry.count, entry.frames,
          entry.stage, entry.invocation, entry.other, entry.pipeline,
          entry.command, entry.submission, entry.instruction, entry.binary,
          entry.isBinaryTemporary, entry.text);
}

/// The kind of a failure whose record is lost.
constexpr const char *kUnrecordedKind = "unrecorded";

/// The variable in which shader-sanitize names its socket. The name is in
/// Linux's abstract namespace, and each entry follows its size of 64 bits.
constexpr const char *kCollectorVariable =
    "VK_SHADERDIALECT_SANITIZER_COLLECTOR";

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_FINDINGS_ENTRY_H
