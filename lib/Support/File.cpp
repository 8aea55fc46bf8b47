#include "ShaderDialect/Support/File.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

namespace shaderdialect {

namespace fs = std::filesystem;

Error systemError(const std::string &action, int number) {
  return {"cannot " + action + ": " + std::generic_category().message(number)};
}

static Error fileError(const char *action, const std::string &path) {
  int number = errno;
  return systemError(std::string(action) + " '" + path + "'", number);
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
    return fileError("read", path);
  return bytes;
}

/// The regular file, present or not, that `path` leads to through any links.
static std::optional<fs::path> findRegularFile(fs::path path) {
  std::error_code ignored;
  fs::file_type type = fs::status(path, ignored).type();
  if (type != fs::file_type::regular && type != fs::file_type::not_found)
    return std::nullopt;
  // A cycle of links has no type, so this one ends.
  while (fs::is_symlink(path, ignored)) {
    // A link in /proc, such as the one behind /dev/stdout, stands for a file
    // that is open. Whoever holds it would not see a replacement.
    fs::path folder = fs::canonical(path.parent_path() / ".", ignored);
    if (folder.native().rfind("/proc/", 0) == 0)
      return std::nullopt;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

static bool put(std::string_view bytes, std::FILE *file) {
  return bytes.empty() ||
         std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
}

static Status writeAndClose(std::FILE *file, std::string_view bytes,
                            const std::string &path) {
  if (!file)
    return fileError("write", path);
  Status status = Success{};
  if (!put(bytes, file))
    status = fileError("write", path);
  if (std::fclose(file) != 0 && status)
    status = fileError("write", path);
  return status;
}

Status writeFile(const std::string &path, std::string_view bytes) {
  std::optional<fs::path> target = findRegularFile(path);
  // In a folder that takes no new file, an old one can only be overwritten.
  if (!target || access((target->parent_path() / ".").c_str(), W_OK) != 0)
    return writeAndClose(std::fopen(path.c_str(), "wb"), bytes, path);

  static std::atomic<unsigned> count = 0;
  fs::path draft;
  std::FILE *file = nullptr;
  do {
    draft = target->parent_path() / (".shader-" + std::to_string(getpid()) +
                                     '-' + std::to_string(count++));
    file = std::fopen(draft.c_str(), "wbx");
  } while (!file && errno == EEXIST);
  if (struct stat old{}; file && stat(target->c_str(), &old) == 0)
    fchmod(fileno(file), old.st_mode & 0777);
  Status status = writeAndClose(file, bytes, path);
  if (status && std::rename(draft.c_str(), target->c_str()) != 0)
    status = fileError("write", path);
  if (!status)
    std::remove(draft.c_str());
  return status;
}

Status writeStandardOutput(std::string_view bytes) {
  if (put(bytes, stdout) && std::fflush(stdout) == 0)
    return Success{};
  return systemError("write to standard output");
}

Status writeOutput(const std::string &path, std::string_view bytes) {
  return path == "-" ? writeStandardOutput(bytes) : writeFile(path, bytes);
}

} // namespace shaderdialect
