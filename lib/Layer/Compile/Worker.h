// Runs the compiler in a process of its own, so that neither its libraries nor
// its crashes reach the program.

#ifndef SHADERDIALECT_LIB_LAYER_COMPILE_WORKER_H
#define SHADERDIALECT_LIB_LAYER_COMPILE_WORKER_H

#include "ShaderDialect/Support/Result.h"

#include <cstdint>
#include <string>

namespace shaderdialect::layer {

class Worker {
public:
  /// Finds shader-sanitize-worker beside the layer's own file. The first call
  /// must come before the program can change its folder.
  static const Worker &get();

  /// Differs between any two builds of the compiler.
  const std::string &getBuild() const { return build; }

  /// Starts a worker for one encoded request, and returns all that it wrote.
  Result<std::string> run(const std::string &request, uint32_t seconds) const;

private:
  Worker();

  std::string path;
  std::string build;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_COMPILE_WORKER_H
