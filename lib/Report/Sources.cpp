#include "ShaderDialect/Report/Sources.h"
#include "ShaderDialect/Support/File.h"

#include <filesystem>
#include <map>

namespace shaderdialect {

report::SourceReader makeSourceReader() {
  return [texts = std::map<std::string, std::string>()](
             const std::string &path) mutable -> std::string_view {
    auto [entry, isNew] = texts.try_emplace(path);
    // The path comes from a binary; opening a pipe or a terminal would hang.
    std::error_code ignored;
    if (isNew && std::filesystem::is_regular_file(path, ignored))
      if (Result<std::string> text = readFile(path, 256))
        entry->second = std::move(*text);
    return entry->second;
  };
}

} // namespace shaderdialect
