// Each step of a stream is a batch of its own. A recording is a list of steps,
// and has a batch of them all for each of its replays that run at one time.

#include "Batch.h"

#include <algorithm>
#include <cassert>
#include <list>

namespace shaderdialect::runner {
namespace {

using Step = std::function<Status(Batch &)>;

/// A stream is full at this load. A step weighs 1, and 1 more for each MiB that
/// it borrows.
constexpr uint64_t kFullLoad = 256;
constexpr uint64_t kReplayLoad = kFullLoad / 4;

/// A launch, with copies of all that it points to.
struct KeptLaunch : Pinned {
  explicit KeptLaunch(Launch given) : launch(std::move(given)) {
    launch.pushConstants = bytes.emplace_back(launch.pushConstants);
    for (KernelArgument &argument : launch.arguments) {
      if (argument.buffer)
        argument.buffer = &buffers.emplace_back(*argument.buffer);
      if (argument.image)
        argument.image = &images.emplace_back(*argument.image);
      if (argument.sampler)
        argument.sampler = &samplers.emplace_back(*argument.sampler);
      if (argument.data)
        argument.data = bytes.emplace_back(argument.data, argument.size).data();
    }
  }

  Launch launch;
  std::list<std::string> bytes;
  std::list<Buffer> buffers;
  std::list<Image> images;
  std::list<Sampler> samplers;
};

struct Run {
  std::unique_ptr<Batch> batch;
  uint64_t load = 0;
  /// For a replay.
  Recording recording = {};
  uint64_t tag = 0;
};

/// The runs of destroyed streams, which keep what the device is using.
struct Abandoned {
  std::mutex mutex;
  std::deque<Run> runs;
};

/// Never destroyed, so that a process can exit without waiting.
Abandoned &getAbandoned() {
  static auto *abandoned = new Abandoned;
  return *abandoned;
}

Error cannotRecord() { return {"a recording cannot write to the host"}; }

Status checkRange(const Device &device, const Buffer &buffer, uint64_t offset,
                  uint64_t size) {
  if (buffer.state->device.state != device.state)
    return Error{"the buffer belongs to another device"};
  if (offset > buffer.size() || size > buffer.size() - offset)
    return Error{"the range lies outside the buffer"};
  return Success{};
}

Status recordWrite(Batch &batch, const Buffer &buffer, uint64_t offset,
                   std::string_view bytes) {
  SHADER_TRY_LET(span, batch.take(Use::Staging, bytes.size()));
  std::copy(bytes.begin(), bytes.end(), span.data());
  return batch.commands.copy(span.memory.host, span.offset, buffer, offset,
                             span.size);
}

} // namespace

struct Recording::State {
  Result<std::unique_ptr<Batch>> takeBatch() {
    uint64_t generation = device.state->addresses.generation;
    for (std::scoped_lock lock(mutex); !idle.empty();) {
      std::unique_ptr<Batch> batch = std::move(idle.back());
      idle.pop_back();
      if (batch->addressGeneration.value_or(generation) == generation)
        return batch;
    }
    // With new blocks, the batch zeroes its reports in each run.
    SHADER_TRY_LET(batch, Batch::create(std::make_shared<Stock>(device)));
    for (const Step &step : steps)
      SHADER_TRY(step(*batch));
    return std::move(batch);
  }

  void giveBack(std::unique_ptr<Batch> batch) {
    std::scoped_lock lock(mutex);
    idle.push_back(std::move(batch));
  }

  Device device;
  std::vector<Step> steps;
  std::mutex mutex;
  std::vector<std::unique_ptr<Batch>> idle;
};

struct Stream::State : Pinned {
  ~State();

  /// Runs or records a step that owns what it uses, or runs any other.
  Status add(Step step);
  Status prepareNext();
  Status start(Run run);
  /// Whether the oldest run has ended, or does so within the timeout.
  Result<bool> finishOldest(uint64_t nanoseconds);
  Status finishEnded();

  std::shared_ptr<Stock> stock;
  std::deque<Run> runs;
  uint64_t load = 0;
  /// The next step's batch, and those whose commands have yet to be reset.
  std::unique_ptr<Batch> next;
  std::vector<std::unique_ptr<Batch>> released;
  std::vector<Outcome> outcomes;
  Recording recording;
};

Stream::State::~State() {
  if (runs.empty() || isForked())
    return;
  Abandoned &abandoned = getAbandoned();
  std::scoped_lock lock(abandoned.mutex);
  std::move(runs.begin(), runs.end(), std::back_inserter(abandoned.runs));
}

Status Stream::State::add(Step step) {
  if (recording.state) {
    recording.state->steps.push_back(std::move(step));
    return Success{};
  }
  SHADER_TRY(finishEnded());
  if (!next)
    SHADER_TRY(prepareNext());
  std::unique_ptr<Batch> batch = std::move(next);
  SHADER_TRY(step(*batch));
  uint64_t weight = 1 + (batch->countBytes() >> 20);
  SHADER_TRY(start({std::move(batch), weight}));
  // The device is at work meanwhile. If this fails, the next step will say so.
  (void)prepareNext();
  return Success{};
}

Status Stream::State::prepareNext() {
  if (released.empty()) {
    SHADER_TRY_LET(made, Batch::create(stock));
    next = std::move(made);
    return Success{};
  }
  SHADER_TRY(released.back()->commands.reset());
  next = std::move(released.back());
  released.pop_back();
  return Success{};
}

Status Stream::State::start(Run run) {
  SHADER_TRY(run.batch->submit());
  load += run.load;
  runs.push_back(std::move(run));
  return Success{};
}

Result<bool> Stream::State::finishOldest(uint64_t nanoseconds) {
  SHADER_TRY_LET(hasEnded,
                 runs.front().batch->commands.state->waitFor(nanoseconds));
  if (!hasEnded)
    return false;
  Run run = std::move(runs.front());
  runs.pop_front();
  load -= run.load;
  size_t known = outcomes.size();
  SHADER_TRY(run.batch->finish(outcomes));
  for (size_t i = known; i < outcomes.size(); ++i)
    outcomes[i].replayTag = run.tag;
  if (run.recording.state) {
    run.recording.state->giveBack(std::move(run.batch));
    return true;
  }
  run.batch->release();
  released.push_back(std::move(run.batch));
  return true;
}

Status Stream::State::finishEnded() {
  SHADER_TRY(checkProcess());
  waitForAbandonedWork({});
  while (!runs.empty()) {
    SHADER_TRY_LET(hasEnded, finishOldest(0));
    if (!hasEnded)
      break;
  }
  return Success{};
}

Stream Stream::create(const Device &device) {
  Stream stream{std::make_shared<State>()};
  stream.state->stock = std::make_shared<Stock>(device);
  return stream;
}

Status Stream::launch(const Kernel &kernel, const Launch &launch,
                      uint64_t tag) const {
  if (!state->recording.state)
    return state->add(
        [&](Batch &batch) { return recordLaunch(batch, kernel, launch, tag); });
  if (launch.pixels ||
      std::any_of(launch.arguments.begin(), launch.arguments.end(),
                  [](auto &each) { return !each.buffer && each.copyBack; }))
    return cannotRecord();
  return state->add(
      [kernel, tag, kept = std::make_shared<KeptLaunch>(launch)](Batch &batch) {
        return recordLaunch(batch, kernel, kept->launch, tag);
      });
}

Status Stream::write(const Buffer &buffer, uint64_t offset,
                     std::string_view bytes) const {
  SHADER_TRY(checkRange(state->stock->device, buffer, offset, bytes.size()));
  if (!state->recording.state)
    return state->add([&](Batch &batch) {
      return recordWrite(batch, buffer, offset, bytes);
    });
  return state->add([buffer, offset, kept = std::string(bytes)](Batch &batch) {
    return recordWrite(batch, buffer, offset, kept);
  });
}

Status Stream::read(const Buffer &buffer, uint64_t offset, char *bytes,
                    uint64_t count) const {
  SHADER_TRY(checkRange(state->stock->device, buffer, offset, count));
  if (state->recording.state)
    return cannotRecord();
  return state->add([&](Batch &batch) -> Status {
    SHADER_TRY_LET(span, batch.take(Use::Staging, count));
    batch.endings.emplace_back([span, bytes](std::vector<Outcome> &) -> Status {
      std::copy_n(span.data(), span.size, bytes);
      return Success{};
    });
    return batch.commands.copy(buffer, offset, span.memory.host, span.offset,
                               count);
  });
}

Status Stream::copy(const Buffer &from, uint64_t fromOffset, const Buffer &to,
                    uint64_t toOffset, uint64_t size) const {
  SHADER_TRY(checkRange(state->stock->device, from, fromOffset, size));
  SHADER_TRY(checkRange(state->stock->device, to, toOffset, size));
  if (from.state == to.state && fromOffset < toOffset + size &&
      toOffset < fromOffset + size)
    return Error{"the ranges of a copy overlap"};
  return state->add([=](Batch &batch) {
    return batch.commands.copy(from, fromOffset, to, toOffset, size);
  });
}

Status Stream::fill(const Buffer &buffer, uint64_t offset, uint64_t size,
                    uint32_t word) const {
  SHADER_TRY(checkRange(state->stock->device, buffer, offset, size));
  if (size == 0)
    return Success{};
  if (offset % 4 != 0 || (size % 4 != 0 && offset + size != buffer.size()))
    return Error{"a fill sets whole words"};
  return state->add([=](Batch &batch) -> Status {
    Commands::State &commands = *batch.commands.state;
    commands.device.state->CmdFillBuffer(commands.handle, buffer.state->handle,
                                         offset, (size + 3) / 4 * 4, word);
    commands.kept.push_back(buffer.state);
    commands.barrier();
    return Success{};
  });
}

Status Stream::timestamp(uint64_t tag) const {
  return state->add([tag](Batch &batch) { return batch.recordTimestamp(tag); });
}

double Stream::getSeconds(uint64_t startTicks, uint64_t endTicks) const {
  const Device::State &vk = *state->stock->device.state;
  uint64_t ticks = truncateBits(endTicks - startTicks,
                                vk.queueProperties.timestampValidBits);
  return 1e-9 * vk.limits.timestampPeriod * static_cast<double>(ticks);
}

Status Stream::beginRecording() const {
  if (state->recording.state)
    return Error{"the stream is already recording"};
  state->recording.state = std::make_shared<Recording::State>();
  state->recording.state->device = state->stock->device;
  return Success{};
}

Result<Recording> Stream::endRecording() const {
  Recording recording = std::exchange(state->recording, {});
  if (!recording.state)
    return Error{"the stream is not recording"};
  // A step that is wrong fails here, and the first replay is a quick one.
  SHADER_TRY_LET(batch, recording.state->takeBatch());
  recording.state->giveBack(std::move(batch));
  return recording;
}

Status Stream::replay(const Recording &recording, uint64_t tag) const {
  if (recording.state->device.state != state->stock->device.state)
    return Error{"the recording belongs to another device"};
  if (state->recording.state) {
    std::vector<Step> &steps = state->recording.state->steps;
    steps.insert(steps.end(), recording.state->steps.begin(),
                 recording.state->steps.end());
    return Success{};
  }
  SHADER_TRY(state->finishEnded());
  SHADER_TRY_LET(batch, recording.state->takeBatch());
  return state->start({std::move(batch), kReplayLoad, recording, tag});
}

bool Stream::isFull() const { return state->load >= kFullLoad; }
bool Stream::hasOutcomes() const { return !state->outcomes.empty(); }

Result<bool> Stream::wait(Until until, std::chrono::nanoseconds timeout) const {
  SHADER_TRY(checkProcess());
  auto start = std::chrono::steady_clock::now();
  while (until == Until::Room ? isFull() : !state->runs.empty()) {
    std::chrono::nanoseconds left =
        timeout - (std::chrono::steady_clock::now() - start);
    SHADER_TRY_LET(hasEnded,
                   state->finishOldest(std::max<int64_t>(left.count(), 0)));
    if (!hasEnded)
      return false;
  }
  assert(!state->runs.empty() || state->load == 0);
  return true;
}

std::vector<Outcome> Stream::takeOutcomes() const {
  return std::exchange(state->outcomes, {});
}

bool waitForAbandonedWork(std::chrono::nanoseconds timeout) {
  if (isForked())
    return true;
  Abandoned &abandoned = getAbandoned();
  std::scoped_lock lock(abandoned.mutex);
  for (; !abandoned.runs.empty(); abandoned.runs.pop_front()) {
    Result<bool> hasEnded =
        abandoned.runs.front().batch->commands.state->waitFor(
            std::exchange(timeout, {}).count());
    // A device that was lost uses nothing any more.
    if (hasEnded && !*hasEnded)
      return false;
  }
  return true;
}

} // namespace shaderdialect::runner
