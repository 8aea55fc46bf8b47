// The cache on disk. A file appears in one rename and carries a checksum, so
// processes need no lock, and a kill leaves nothing that passes for whole.

#ifndef SHADERDIALECT_LIB_LAYER_COMPILE_CACHE_H
#define SHADERDIALECT_LIB_LAYER_COMPILE_CACHE_H

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shaderdialect::layer {

/// Sixteen hexadecimal digits. It is quick, and resists no attacker.
std::string hashBytes(std::string_view bytes);

/// Puts `bytes` at `path` in one step, and makes the folders above it.
bool replaceFile(const std::string &path, std::string_view bytes);

/// A cache that cannot be read or written is merely empty.
class Cache {
public:
  /// Entries are found only by the `build` that stored them.
  Cache(std::string folder, std::string_view build)
      : folder(std::move(folder)), build(hashBytes(build)) {}

  std::optional<std::string> load(std::string key) const;
  void store(std::string key, const std::string &value);

private:
  std::string getPath(const std::string &key) const;
  void trim() const;

  std::string folder, build;
  std::atomic<int64_t> bytesUntilTrim = 0;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_COMPILE_CACHE_H
