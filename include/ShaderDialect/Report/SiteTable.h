// The table that gives the numbers in a report their meaning. It travels in
// the binary as OpString instructions.

#ifndef SHADERDIALECT_REPORT_SITETABLE_H
#define SHADERDIALECT_REPORT_SITETABLE_H

#include "ShaderDialect/Support/Scalar.h"

#include <cstdint>
#include <string>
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

/// An abort or a print.
struct Site {
  bool isPrint = false;
  /// With the placeholders of `shader.abort`.
  std::string message;
  std::vector<ValueType> values;
  /// The index of the function that holds the site.
  uint32_t function = 0;
  /// Innermost first; there are several where calls were inlined.
  std::vector<Frame> frames;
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
  /// Where the module expects the report buffer.
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t pathWords = 0;
  std::vector<Function> functions;
  std::vector<Site> sites;
};

/// Hashes everything in `table` but its `hash`.
uint32_t computeHash(const SiteTable &table);

/// The table as valid UTF-8 strings without NUL, each short enough for an
/// OpString.
std::vector<std::string> encodeAsStrings(const SiteTable &table);

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_SITETABLE_H
