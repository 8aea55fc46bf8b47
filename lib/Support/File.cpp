#include "ShaderDialect/Support/File.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

namespace shaderdialect {

static Error systemError(const char *action, const std::string &path) {
  std::string reason = std::generic_category().message(errno);
  return {std::string("cannot ") + action + " '" + path + "': " + reason};
}

Result<std::string> readFile(const std::string &path, uint64_t limitInMiB) {
  uint64_t limit = limitInMiB << 20;
  Error tooLong{"'" + path + "' is past the limit of " +
                std::to_string(limitInMiB) + " MiB"};
  std::error_code hasNoSize;
  if (std::filesystem::file_size(path, hasNoSize) > limit && !hasNoSize)
    return tooLong;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::vector<char> block(1 << 16);
  while (file && bytes.size() <= limit) {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    bytes.append(block.data(), static_cast<size_t>(file.gcount()));
  }
  if (bytes.size() > limit)
    return tooLong;
  if (!file.eof())
    return systemError("read", path);
  return bytes;
}

Status writeFile(const std::string &path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file)
    return systemError("write", path);
  return Success{};
}

} // namespace shaderdialect
