// A compute or fragment shader that is launched again and again. It keeps its
// pipeline, descriptors, report buffer, copies of host memory and recording,
// so a launch like the last one only submits.

#ifndef SHADERDIALECT_RUNNER_KERNEL_H
#define SHADERDIALECT_RUNNER_KERNEL_H

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Runner/Pipeline.h"

namespace shaderdialect::runner {

struct KernelArgument {
  Slot slot;
  /// If this is null, the host's bytes are copied in, and maybe back.
  const Buffer *buffer = nullptr;
  char *data = nullptr;
  size_t size = 0;
  bool copyBack = false;
};

struct Launch {
  std::vector<KernelArgument> arguments;
  std::string_view pushConstants;
  /// The numbers of workgroups, or a picture's width and height.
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

  /// See Arguments::describeCoverage.
  Result<std::string> describeCoverage() const;

  struct State;
  std::shared_ptr<State> state;
};

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_KERNEL_H
