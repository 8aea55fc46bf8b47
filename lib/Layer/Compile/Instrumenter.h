// Gives a shader its checks: from memory, from the cache, or from a worker.

#ifndef SHADERDIALECT_LIB_LAYER_COMPILE_INSTRUMENTER_H
#define SHADERDIALECT_LIB_LAYER_COMPILE_INSTRUMENTER_H

#include "Compile/Cache.h"
#include "Compile/Job.h"
#include "Compile/Worker.h"
#include "Settings.h"
#include "ShaderDialect/Report/SiteTable.h"

#include <memory>
#include <mutex>

namespace shaderdialect::layer {

/// SPIR-V as the program gave it.
struct Binary {
  Binary(const void *code, size_t bytes);

  std::vector<uint32_t> words;
  /// In hexadecimal.
  std::string hash;
};

/// One entry point, with one set of constants.
struct Shader : Reply {
  std::shared_ptr<const Binary> original;
  std::vector<report::SiteTable> tables;
  bool prints = false;
};

/// Any thread may use it.
class Instrumenter {
public:
  explicit Instrumenter(const Settings &settings);

  /// Whether the setting `only` lets the shader through. `name` is the one
  /// that the program gave it.
  bool isWanted(const Binary &binary, const std::string &name) const;

  /// Completes `request` with the code and with the flags of the settings.
  std::shared_ptr<const Shader>
  instrument(const std::shared_ptr<const Binary> &binary, Request request);

  /// Null if the settings turn it off.
  Cache *getCache() { return cache ? &*cache : nullptr; }

  struct Copy {
    /// Empty if no file could be written.
    std::string path;
    bool isTemporary = false;
  };
  /// Writes the binary where the user can open it.
  Copy keep(const Binary &binary);

private:
  Reply compile(const std::string &request);

  const Settings &settings;
  const Worker &worker = Worker::get();
  std::optional<Cache> cache;

  std::mutex mutex;
  /// Programs make many pipelines of one shader.
  std::map<std::string, std::shared_ptr<const Shader>> recent;
  size_t recentBytes = 0;
  std::string temporaryFolder;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_COMPILE_INSTRUMENTER_H
