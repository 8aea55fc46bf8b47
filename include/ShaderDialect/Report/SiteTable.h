// The table that gives the numbers in a report their meaning. It travels in
// the binary as OpString instructions.

#ifndef SHADERDIALECT_REPORT_SITETABLE_H
#define SHADERDIALECT_REPORT_SITETABLE_H

#include "ShaderDialect/Report/Format.h"
#include "ShaderDialect/Support/Scalar.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shaderdialect::report {

/// A place in the user's source. Line 0 means that it is not known.
struct Frame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

using shaderdialect::ValueType;

enum class Severity : uint8_t { Error, Warning };

/// A second place that a finding may name.
struct Place {
  std::string label;
  std::vector<Frame> frames;
};

/// The places among which a site picks one, as a range of SiteTable::places.
struct PlaceChoice {
  uint32_t first = 0, count = 0;
  /// The site's last values: none, the index in the range, or that and the
  /// invocation that was there.
  uint32_t valueCount = 0;
};

/// How the message of such a site ends, by `valueCount`. A decoder that knows
/// of places drops this text.
constexpr std::array<std::string_view, 3> kOtherEndings{
    "", " [place {:u}]", " [place {:u}, invocation {:u}]"};

/// An abort, a check that goes on after a failure, or a print.
struct Site {
  bool isPrint = false;
  /// With the placeholders of `shader.abort`.
  std::string message;
  std::vector<ValueType> values;
  /// The index of the function that holds the site.
  uint32_t function = 0;
  /// Innermost first; there are several where calls were inlined.
  std::vector<Frame> frames;
  /// Only a site that goes on can be a warning.
  bool goesOn = false;
  Severity severity = Severity::Error;
  /// "assert", "bounds" and so on; empty if the table does not say.
  std::string kind = {};
  /// For a site without a line, the number of its instruction in the program's
  /// own SPIR-V, from 1; otherwise 0.
  uint32_t instruction = 0;
  std::optional<PlaceChoice> other = {};
};

struct CallEdge {
  /// The index of the calling function, always above that of the callee.
  uint32_t caller = 0;
  std::vector<Frame> frames;
};

/// A function that can abort or print. A field of the record's path, which
/// never straddles two words, holds the index of the edge that called it. An
/// entry point has no callers.
struct Function {
  uint32_t pathOffset = 0;
  uint32_t pathBits = 0;
  std::vector<CallEdge> callers;
};

struct SiteTable {
  /// The value of kModuleHash in this module's records.
  uint32_t hash = 0;
  /// Where the module expects the report buffer, unless it has an `address`.
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t pathWords = 0;
  std::vector<Function> functions;
  std::vector<Site> sites;
  std::optional<ReportAddress> address = {};
  /// That of the program's own SPIR-V; see `hashShader`.
  std::optional<uint64_t> shaderHash = {};
  /// The instructions of sites and those near them, by number.
  std::map<uint32_t, std::string> disassembly = {};
  /// The lines of sites, by file and number, from source that the binary held.
  std::map<std::pair<std::string, uint32_t>, std::string> sourceLines = {};
  std::vector<Place> places = {};
};

/// Whether the message and the values of `site` end as `choice` says.
bool endsWith(const Site &site, const PlaceChoice &choice);

/// A report shows this many instructions before its own, and after it.
constexpr uint32_t kInstructionsBefore = 3;
constexpr uint32_t kInstructionsAfter = 1;

/// The version of the format that the module of `table` writes.
uint32_t getVersion(const SiteTable &table);

/// The 64-bit FNV-1a hash of a binary, with the low byte of each word first.
uint64_t hashShader(const uint32_t *words, size_t count);

/// Sixteen hexadecimal digits.
std::string formatShaderHash(uint64_t hash);

/// Hashes everything in `table` but its `hash`.
uint32_t computeHash(const SiteTable &table);

/// The table as valid UTF-8 strings without NUL, each short enough for an
/// OpString.
std::vector<std::string> encodeAsStrings(const SiteTable &table);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_SITETABLE_H
