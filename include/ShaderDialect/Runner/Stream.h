// Launches and copies that do not wait.
//
// Each goes to the device at once, and sees the results of all that went there
// before it, from any stream. A stream only says whose business the outcome is.

#ifndef SHADERDIALECT_RUNNER_STREAM_H
#define SHADERDIALECT_RUNNER_STREAM_H

#include "ShaderDialect/Runner/Kernel.h"

#include <chrono>

namespace shaderdialect::runner {

/// What a timestamp, or a launch that aborted or printed, leaves behind.
struct Outcome {
  /// The caller's numbers for that step, and for the replay that ran it or 0.
  uint64_t tag = 0;
  uint64_t replayTag = 0;
  std::optional<report::Report> report = {};
  uint64_t ticks = 0;
};

/// Steps that any stream of their device can replay. It keeps what they use.
class Recording {
public:
  struct State;
  std::shared_ptr<State> state;
};

/// Destroying a stream does not wait. Its work goes on, but no longer writes to
/// the host's memory.
class Stream {
public:
  static Stream create(const Device &device);

  /// The host's bytes are read now. Those that are copied back must stay until
  /// a `wait` has succeeded, and any call before then may write them.
  Status launch(const Kernel &kernel, const Launch &launch, uint64_t tag) const;
  Status write(const Buffer &buffer, uint64_t offset,
               std::string_view bytes) const;
  Status read(const Buffer &buffer, uint64_t offset, char *bytes,
              uint64_t count) const;

  /// The ranges must not overlap.
  Status copy(const Buffer &from, uint64_t fromOffset, const Buffer &to,
              uint64_t toOffset, uint64_t size) const;
  /// Sets whole words. A buffer's last word counts even if it is only begun.
  Status fill(const Buffer &buffer, uint64_t offset, uint64_t size,
              uint32_t word) const;

  /// Notes the time at which the steps before it have finished.
  Status timestamp(uint64_t tag) const;
  double getSeconds(uint64_t startTicks, uint64_t endTicks) const;

  /// Steps between these two are kept and not run. None may write to the host.
  Status beginRecording() const;
  Result<Recording> endRecording() const;
  Status replay(const Recording &recording, uint64_t tag) const;

  /// Whether the unfinished steps hold so much memory that the caller should
  /// wait for room before it adds another.
  bool isFull() const;
  bool hasOutcomes() const;

  enum class Until : uint8_t { Room, End };
  /// False if the time ran out first.
  Result<bool> wait(Until until, std::chrono::nanoseconds timeout =
                                     std::chrono::nanoseconds::max()) const;
  /// Those of the steps that are known to have finished, in their order.
  std::vector<Outcome> takeOutcomes() const;

  struct State;
  std::shared_ptr<State> state;
};

/// Waits for the work of destroyed streams. False if the time ran out first.
bool waitForAbandonedWork(std::chrono::nanoseconds timeout);

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_STREAM_H
