// A compute or fragment shader that is launched again and again. It keeps its
// pipeline and descriptors, and the memory that its last launch needed.

#ifndef SHADERDIALECT_RUNNER_KERNEL_H
#define SHADERDIALECT_RUNNER_KERNEL_H

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Runner/Pipeline.h"

namespace shaderdialect::runner {

struct KernelArgument {
  Slot slot;
  /// Without a buffer or an image, the host's bytes are copied in, and maybe
  /// back.
  const Buffer *buffer = nullptr;
  char *data = nullptr;
  size_t size = 0;
  bool copyBack = false;
  /// The part of `buffer` to bind; by default all of it.
  uint64_t offset = 0;
  std::optional<uint64_t> range = {};
  const Image *image = nullptr;
  const Sampler *sampler = nullptr;
};

struct Launch {
  std::vector<KernelArgument> arguments;
  std::string_view pushConstants;
  /// The numbers of workgroups, or a picture's width and height. Past the
  /// device's limit, the workgroups run in parts and see the ids of the whole.
  Groups size{1, 1, 1};
  /// Receives four floats for each pixel that a fragment shader covers.
  float *pixels = nullptr;
};

/// Threads may share a kernel; their launches take turns.
class Kernel {
public:
  static Result<Kernel> create(const Device &device,
                               std::vector<uint32_t> binary,
                               uint64_t reportBytes);

  /// Waits for the run. There is a report only if it aborted or printed.
  Result<std::optional<report::Report>> launch(const Launch &launch) const;

  /// As Arguments::describeCoverage, for the launches that were waited for.
  Result<std::string> describeCoverage() const;

  struct State;
  std::shared_ptr<State> state;
};

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_KERNEL_H
