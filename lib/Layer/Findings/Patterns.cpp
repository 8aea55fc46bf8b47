#include "Findings/Patterns.h"
#include "Settings.h"
#include "ShaderDialect/Support/File.h"

#include <algorithm>

namespace shaderdialect::layer {

bool matches(std::string_view pattern, std::string_view name) {
  if (name.empty())
    return false;
  bool atStart = !pattern.empty() && pattern.front() == '^';
  pattern.remove_prefix(atStart);
  bool atEnd = !pattern.empty() && pattern.back() == '$';
  pattern.remove_suffix(atEnd);
  while (true) {
    size_t star = pattern.find('*');
    std::string_view part = pattern.substr(0, star);
    bool isLast = star == std::string_view::npos;
    size_t at = isLast && atEnd ? name.rfind(part) : name.find(part);
    if (at == std::string_view::npos || (atStart && at != 0))
      return false;
    name.remove_prefix(at + part.size());
    if (isLast)
      return !atEnd || name.empty();
    pattern.remove_prefix(star + 1);
    atStart = false;
  }
}

Result<Suppressions> Suppressions::read(const std::vector<std::string> &paths) {
  Suppressions suppressions;
  for (const std::string &path : paths)
    SHADER_TRY(suppressions.addFile(path));
  return suppressions;
}

Status Suppressions::addFile(const std::string &path) {
  SHADER_TRY_LET(text, readFile(path, 16));
  if (text.find('\0') != std::string::npos)
    return Error{"'" + path + "' is not UTF-8 text"};
  size_t number = 0;
  for (const std::string &line : splitList(text, '\n')) {
    std::string place = path + ':' + std::to_string(++number) + ": ";
    if (line.empty() || line.front() == '#')
      continue;
    size_t colon = line.find(':');
    std::string kind = trim(line.substr(0, colon));
    if (colon == std::string::npos || colon + 1 == line.size())
      return Error{place + "a suppression has the form KIND:PATTERN"};
    if (kind != "*" && !isFindingKind(kind))
      return Error{place + "'" + kind + "' is not a kind of finding"};
    rules.emplace_back(kind, trim(line.substr(colon + 1)));
  }
  return Success{};
}

bool Suppressions::covers(const Entry &finding) const {
  return std::any_of(rules.begin(), rules.end(), [&](const auto &rule) {
    const std::string &pattern = rule.second;
    auto matchesFrame = [&](const report::Frame &frame) {
      return matches(pattern, frame.function) || matches(pattern, frame.file);
    };
    return (rule.first == "*" || rule.first == finding.kind) &&
           (matches(pattern, finding.shader) ||
            matches(pattern, finding.pipeline) ||
            std::any_of(finding.frames.begin(), finding.frames.end(),
                        matchesFrame));
  });
}

} // namespace shaderdialect::layer
