#include "Compile/Cache.h"
#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Support/File.h"
#include "Wire.h"

#include <algorithm>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace shaderdialect::layer {

constexpr uint64_t kCacheMiB = 512;
constexpr int64_t kBytesBetweenTrims = 16 << 20;
constexpr size_t kHashDigits = 16;

namespace {
/// A file is the hash of this, and then this. With the whole key in it, two
/// keys that share a name cannot be confused.
struct Stored {
  std::string key, value;
};

template <typename Archive>
void fields(Archive &archive, Stored &stored) {
  archive(stored.key, stored.value);
}
} // namespace

std::string hashBytes(std::string_view bytes) {
  return report::formatShaderHash(std::hash<std::string_view>()(bytes));
}

bool replaceFile(const std::string &path, std::string_view bytes) {
  std::error_code ignored;
  fs::create_directories(fs::path(path).parent_path(), ignored);
  std::string partial = path + ".XXXXXX";
  Descriptor file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file)
    return false;
  if (write(*file, bytes.data(), bytes.size()) ==
          static_cast<ssize_t>(bytes.size()) &&
      rename(partial.c_str(), path.c_str()) == 0)
    return true;
  unlink(partial.c_str());
  return false;
}

std::string Cache::getPath(const std::string &key) const {
  return folder + '/' + hashBytes(key) + ".checked";
}

std::optional<std::string> Cache::load(std::string key) const {
  key += build;
  std::string path = getPath(key);
  Result<std::string> file = readFile(path, kCacheMiB);
  if (!file || file->size() < kHashDigits)
    return std::nullopt;
  std::string_view body = std::string_view(*file).substr(kHashDigits);
  if (file->compare(0, kHashDigits, hashBytes(body)) != 0)
    return std::nullopt;
  std::optional<Stored> stored = decode<Stored>(body);
  if (!stored || stored->key != key)
    return std::nullopt;
  // The time of the last use decides what `trim` removes.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return std::move(stored->value);
}

void Cache::store(std::string key, const std::string &value) {
  key += build;
  std::string body = encode(Stored{key, value});
  replaceFile(getPath(key), hashBytes(body) + body);
  if ((bytesUntilTrim -= static_cast<int64_t>(body.size())) < 0) {
    bytesUntilTrim = kBytesBetweenTrims;
    trim();
  }
}

void Cache::trim() const {
  // The folder is the user's choice, and may hold other files.
  std::string hash;
  for (size_t digit = 0; digit < kHashDigits; ++digit)
    hash += "[0-9a-f]";
  std::string ours = hash + ".@(checked|original.spv)?(.*)";

  std::vector<std::tuple<time_t, uint64_t, std::string>> files;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    const fs::path &path = at->path();
    struct stat status{};
    if (fnmatch(ours.c_str(), path.filename().c_str(), FNM_EXTMATCH) == 0 &&
        stat(path.c_str(), &status) == 0) {
      files.emplace_back(status.st_mtime, status.st_size, path);
      total += status.st_size;
    }
  }
  std::sort(files.begin(), files.end());
  for (const auto &[time, size, path] : files) {
    if (total + kBytesBetweenTrims <= kCacheMiB << 20)
      break;
    unlink(path.c_str());
    total -= size;
  }
}

} // namespace shaderdialect::layer
