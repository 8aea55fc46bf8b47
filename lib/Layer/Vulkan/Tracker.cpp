#include "Vulkan/Tracker.h"

#include <algorithm>
#include <csignal>

namespace shaderdialect::layer {

/// A program may learn that work is done in ways that the layer does not see.
constexpr size_t kMaximumPending = 1024;
constexpr uint32_t kMaximumTimesWatched = 40;

class Tracker::Reading {
public:
  explicit Reading(Tracker &tracker) : tracker(tracker), lock(tracker.mutex) {}
  ~Reading() { tracker.instance.session.flush(); }

private:
  Tracker &tracker;
  std::lock_guard<std::mutex> lock;
};

void Tracker::setTimeline(VkSemaphore semaphore, bool isTimeline) {
  std::lock_guard lock(mutex);
  if (isTimeline)
    timelines.insert(semaphore);
  else
    timelines.erase(semaphore);
}

void Tracker::forget(VkFence fence) {
  std::lock_guard lock(mutex);
  submittedFences.erase(fence);
}

void Tracker::start(Pending &pending, const Recording::Use &use) {
  const std::shared_ptr<Recording> &recording = use.recording;
  if (recording->commands.empty())
    return;
  // Vulkan forbids this submission unless the last one is done.
  if (!recording->isSimultaneous && recording->inFlight != 0)
    finish(*recording, recording->lastSubmission);
  // Two runs with one stamp would seem to race with each other.
  bool runsOnce = recording->inFlight == 0 && !use.isRepeated;
  for (uint32_t *stamp : recording->stamps)
    *stamp = runsOnce && lastStamp < report::kLastStamp ? ++lastStamp : 0;
  addresses.writeRooms(recording->pointers);
  if (!recording->setFixedTables(use.tables) || use.hasLostTables)
    instance.session.fallShort(
        "some descriptors were checked only against the counts of their "
        "layouts: their pipeline has one root for all its commands, and those "
        "may bind different sets");
  Position usedAt = use.position;
  const Position &earlier = recording->usedAt;
  if (recording->inFlight++ != 0 &&
      (earlier.scope != usedAt.scope || earlier.number != usedAt.number ||
       earlier.pipeline != usedAt.pipeline))
    usedAt = {usedAt.action, 0, nullptr};
  recording->usedAt = std::move(usedAt);
  recording->lastSubmission = pending.submission;
  running.emplace(recording.get(), recording);
  pending.recordings.emplace_back(recording, recording->epoch);
}

void Tracker::finish(Recording &recording, uint64_t submission) {
  for (ReportBuffer &buffer : recording.reports) {
    // Each read of the device's memory takes a microsecond, and the program is
    // waiting.
    if (readCounts(buffer) == 0)
      continue;
    reader.read(recording, buffer, submission, /*isIdle=*/true);
    buffer.clear();
  }
  recording.inFlight = 0;
  recording.firstForgotten = UINT64_MAX;
  ++recording.epoch;
  running.erase(&recording);
}

/// A signal covers all that came before it on its queue, and so also what that
/// work waited for.
template <typename Predicate>
void Tracker::retireThrough(Predicate isDone) {
  std::vector<Pending> done;
  for (auto &[queue, batches] : queues) {
    auto end = std::find_if(batches.rbegin(), batches.rend(),
                            [&, handle = queue](const Pending &pending) {
                              return isDone(handle, pending);
                            })
                   .base();
    done.insert(done.end(), std::make_move_iterator(batches.begin()),
                std::make_move_iterator(end));
    batches.erase(batches.begin(), end);
  }
  for (const Pending &pending : done) {
    for (Point point : pending.waits)
      retireSignals(point);
    for (const auto &[recording, epoch] : pending.recordings) {
      if (recording->epoch != epoch)
        continue;
      if (--recording->inFlight == 0)
        finish(*recording, pending.submission);
      else
        for (ReportBuffer &buffer : recording->reports)
          reader.read(*recording, buffer, pending.submission, /*isIdle=*/false);
    }
  }
}

void Tracker::retireSignals(Point point) {
  retireThrough([&](VkQueue, const Pending &pending) {
    return std::any_of(pending.signals.begin(), pending.signals.end(),
                       [&](Point signal) {
                         return signal.semaphore == point.semaphore &&
                                signal.value <= point.value;
                       });
  });
}

void Tracker::retireFence(VkFence fence) {
  retireThrough(
      [&](VkQueue, const Pending &pending) { return pending.fence == fence; });
}

void Tracker::submit(VkQueue queue, std::vector<Batch> batches, VkFence fence) {
  Reading reading(*this);
  ++submissions;
  // A fence is submitted only once its last work is done.
  if (fence) {
    retireFence(fence);
    submittedFences.insert(fence);
  }
  if (batches.empty())
    batches.emplace_back();
  std::deque<Pending> &pendings = queues[queue];
  for (Batch &batch : batches) {
    Pending pending{
        submissions, {}, std::move(batch.waits), std::move(batch.signals)};
    for (std::vector<Point> *points : {&pending.waits, &pending.signals})
      for (Point &point : *points)
        if (timelines.count(point.semaphore) == 0)
          point.value = ++clock;
    for (const std::shared_ptr<Recording> &recording : batch.recordings) {
      start(pending, {recording, {}});
      for (const auto &[key, use] : recording->uses)
        start(pending, use);
    }
    pendings.push_back(std::move(pending));
  }
  pendings.back().fence = fence;
  // Their recordings stay in `running`, until they are recorded anew.
  while (pendings.size() > kMaximumPending) {
    for (const auto &[recording, epoch] : pendings.front().recordings)
      if (recording->epoch == epoch)
        recording->firstForgotten =
            std::min(recording->firstForgotten, pendings.front().submission);
    pendings.pop_front();
    hasForgotten = true;
  }
}

void Tracker::addDestroyed(const Shader &shader, const proof::Input &input,
                           const Position &position,
                           const std::string &pipeline) {
  Reading reading(*this);
  reader.addDestroyed(shader, input, position, pipeline, submissions + 1);
}

std::optional<uint64_t> Tracker::findOldestAddressReader() {
  std::lock_guard lock(mutex);
  std::optional<uint64_t> oldest;
  auto consider = [&](const Recording &recording, uint64_t submission) {
    if (recording.readsAddresses && submission != UINT64_MAX)
      oldest = std::min(oldest.value_or(submission), submission);
  };
  for (const auto &[key, recording] : running)
    consider(*recording, recording->firstForgotten);
  for (const auto &[queue, pendings] : queues)
    for (const Pending &pending : pendings)
      for (const auto &[recording, epoch] : pending.recordings)
        if (recording->epoch == epoch)
          consider(*recording, pending.submission);
  return oldest;
}

void Tracker::updateRooms() {
  std::lock_guard lock(mutex);
  for (const auto &[key, recording] : running)
    addresses.writeRooms(recording->pointers);
}

void Tracker::retire(VkFence fence) {
  Reading reading(*this);
  retireFence(fence);
  // Presentation and sparse binding signal fences too.
  if (hasForgotten || submittedFences.count(fence) == 0)
    peekAll();
}

void Tracker::retire(Point point) {
  Reading reading(*this);
  retireSignals(point);
  if (hasForgotten)
    peekAll();
}

void Tracker::retire(VkQueue queue) {
  Reading reading(*this);
  retireThrough(
      [&](VkQueue other, const Pending &) { return !queue || other == queue; });
  if (!hasForgotten)
    return;
  if (queue && queues.size() > 1)
    return peekAll();
  while (!running.empty()) {
    std::shared_ptr<Recording> recording = running.begin()->second;
    finish(*recording, recording->lastSubmission);
  }
  hasForgotten = false;
}

void Tracker::retire(Recording &recording) {
  Reading reading(*this);
  if (recording.inFlight != 0)
    finish(recording, recording.lastSubmission);
}

void Tracker::peekAll() {
  for (auto &[key, recording] : running)
    for (ReportBuffer &buffer : recording->reports)
      if (readCounts(buffer) != buffer.countsRead)
        reader.read(*recording, buffer, recording->lastSubmission,
                    /*isIdle=*/false);
}

void Tracker::peek() {
  Reading reading(*this);
  peekAll();
}

void Tracker::watch() {
  Reading reading(*this);
  for (auto &[key, recording] : running) {
    for (ReportBuffer &buffer : recording->reports) {
      uint64_t counts = readCounts(buffer);
      bool isSteady = std::exchange(buffer.countsWatched, counts) == counts;
      if (counts != buffer.countsRead &&
          (isSteady || ++buffer.timesWatched % kMaximumTimesWatched == 0))
        reader.read(*recording, buffer, recording->lastSubmission,
                    /*isIdle=*/false);
    }
  }
}

void Tracker::deliver() {
  std::vector<Entry> untold;
  {
    std::lock_guard lock(mutex);
    untold.swap(reader.untold);
  }
  const Settings &settings = instance.settings;
  bool hasError = false;
  for (const Entry &entry : untold) {
    instance.tellMessengers(entry);
    hasError |= entry.type == Entry::Type::Finding &&
                (entry.isError || settings.strict);
  }
  static std::atomic<bool> hasHalted = false;
  if (hasError && settings.haltsOnError && !hasHalted.exchange(true))
    std::raise(SIGTRAP);
}

} // namespace shaderdialect::layer
