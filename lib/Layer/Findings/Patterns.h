// The patterns of suppressions and of the setting `only`.

#ifndef SHADERDIALECT_LIB_LAYER_FINDINGS_PATTERNS_H
#define SHADERDIALECT_LIB_LAYER_FINDINGS_PATTERNS_H

#include "Findings/Entry.h"
#include "ShaderDialect/Support/Result.h"

#include <string_view>

namespace shaderdialect::layer {

/// As in LLVM's sanitizers, a pattern may match any part of a name that is not
/// empty. `*` stands for any text, `^` for the start and `$` for the end.
bool matches(std::string_view pattern, std::string_view name);

class Suppressions {
public:
  /// Reads lines of KIND:PATTERN from each file.
  static Result<Suppressions> read(const std::vector<std::string> &paths);

  bool isEmpty() const { return rules.empty(); }
  bool covers(const Entry &finding) const;

private:
  Status addFile(const std::string &path);

  std::vector<std::pair<std::string, std::string>> rules;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_FINDINGS_PATTERNS_H
