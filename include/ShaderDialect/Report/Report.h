// Decodes a report buffer that a host has read back, and prints the result.

#ifndef SHADERDIALECT_REPORT_REPORT_H
#define SHADERDIALECT_REPORT_REPORT_H

#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/Result.h"

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

struct Value {
  /// An integer's kind is the one that its placeholder printed it as.
  ValueType type;
  /// Zero-extended bit patterns; Scalar.h converts them.
  std::vector<uint64_t> components;
};

struct Invocation {
  /// SPIR-V's ExecutionModel, which gives `id` its meaning.
  uint32_t executionModel = 0;
  std::array<uint32_t, 3> id{};
};

/// One print, or the first abort at one site through one path of calls.
struct Event {
  uint32_t moduleHash = 0;
  /// The index in SiteTable::sites.
  uint32_t site = 0;
  /// With the values in place of the placeholders.
  std::string message;
  /// Empty, and `?` in the message, if the invocation had failed at too many
  /// other places to keep them.
  std::vector<Value> values;
  /// Innermost first. A print has only those of its own site.
  std::vector<Frame> frames;
  Invocation invocation;
  /// The root's word, if the record was written through an address.
  uint32_t command = 0;
  /// That of the program's own SPIR-V, if the module was compiled from one.
  std::optional<uint64_t> shaderHash = {};
  /// For a site without a line: its instruction, and a few lines of disassembly
  /// that have it among them.
  std::string instruction = {};
  std::vector<std::string> disassembly = {};
  /// The site's line, if the binary held its source.
  std::string sourceLine = {};
};

/// The second place of a finding: a race's other access, or the declaration of
/// a variable that was never written.
struct Other {
  /// Says what happened there.
  std::string label;
  /// Innermost first; there may be none.
  std::vector<Frame> frames;
  std::optional<Invocation> invocation;
  /// Its line, if the binary held its source.
  std::string sourceLine;
};

struct Abort : Event {
  /// The invocations that failed at this site and path, this one included.
  uint32_t count = 1;
  /// Those that failed at this site through paths that have no record. Only
  /// the last abort of a site counts them.
  uint32_t otherPathCount = 0;
  /// "assert", "bounds" and so on; empty if the site table does not say.
  std::string kind = {};
  Severity severity = Severity::Error;
  /// False if the invocations went on.
  bool stopped = true;
  std::optional<Other> other = {};
};

struct Report {
  /// Every invocation with a failure, whether or not it was recorded.
  uint32_t abortCount = 0;
  /// What did not fit. Each failure is counted here or in one of `aborts`.
  uint32_t unrecordedAborts = 0;
  uint32_t unrecordedPrints = 0;
  /// Both are in the order in which they were recorded.
  std::vector<Event> prints;
  std::vector<Abort> aborts;
  /// What the site tables allow to be said of the failures that did not fit.
  Severity unrecordedSeverity = Severity::Error;
  bool unrecordedStopped = true;

  /// Whether there was a failure that is not known to be a warning.
  bool hasErrors() const;
};

/// Decodes `dump`, the bytes of a report buffer, with the tables of all the
/// modules that may have written to it. The dump is not trusted; the tables
/// must come from SiteFile.h, which checks them.
Result<Report> decode(std::string_view dump,
                      const std::vector<SiteTable> &tables);

/// "compute", "fragment" and so on, for one of SPIR-V's execution models.
std::string_view stageName(uint32_t executionModel);

/// How an invocation of a stage is named; each `#` stands for its next word.
std::string_view invocationForm(uint32_t executionModel);

/// "invocation (3, 0, 0)", "pixel (12, 40)" and so on.
std::string formatInvocation(const Invocation &invocation);

/// Returns the text of a source file, or nothing if it cannot be read. The text
/// must stay valid until the next call.
using SourceReader = std::function<std::string_view(const std::string &path)>;

/// A line for each print.
std::string formatPrints(const Report &report);

/// A backtrace, with a line for each frame.
std::string formatFrames(const std::vector<Frame> &frames);

/// An abort with its backtrace, then the lines of `context`, then its
/// disassembly or, given a reader, its line of source. Source that the binary
/// held comes before what the reader has. Its other place follows likewise.
std::string formatAbort(const Abort &abort, const SourceReader &readSource = {},
                        std::string_view context = {});

/// Each abort in that form, and what did not fit.
std::string formatAborts(const Report &report,
                         const SourceReader &readSource = {});

/// The JSON that docs/hosts.md describes.
std::string formatJson(const Report &report);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_REPORT_H
