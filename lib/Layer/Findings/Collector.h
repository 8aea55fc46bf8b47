// Merges findings, prints them, and writes the summary and the JSON. It lives
// in shader-sanitize or, when the layer runs alone, in the program.

#ifndef SHADERDIALECT_LIB_LAYER_FINDINGS_COLLECTOR_H
#define SHADERDIALECT_LIB_LAYER_FINDINGS_COLLECTOR_H

#include "Findings/Entry.h"
#include "Settings.h"

#include <cstdio>
#include <map>
#include <set>

namespace shaderdialect::layer {

class Collector {
public:
  /// Until it is opened, a collector prints to standard error.
  Status open(const Settings &settings);

  void add(Entry entry);

  /// Writes the JSON so far, unless it goes to a stream, which takes only one.
  Status updateJson() const;

  /// Prints the summary and writes the JSON. Fails if that or the log was lost.
  Status finish();

  /// Whether the run counts as one with an error.
  bool hasFailed() const;

private:
  /// Hashes of shaders, by what is said of them.
  using Remarks = std::map<std::string, std::set<std::string>>;

  void print(const std::string &text);
  std::string explainStrict() const;
  std::string summarize() const;
  void removeUnnamedBinaries() const;
  std::string formatJson() const;

  std::FILE *log = stderr;
  std::string logPath, jsonPath;
  /// Why the log gave way to standard error; empty if it did not.
  std::string logFailure;
  bool isStrict = false;

  std::vector<Entry> findings;
  std::map<Entry::Key, size_t> findingIndices;
  std::vector<Entry> prints;
  uint64_t omittedPrints = 0;
  std::set<std::string> notes, shortfalls, checked, leftOut;
  Remarks skipped, gaps;
  /// Whether the output names each temporary binary, by path.
  std::map<std::string, bool> temporaryBinaries;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_FINDINGS_COLLECTOR_H
