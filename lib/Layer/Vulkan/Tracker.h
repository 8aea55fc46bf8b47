// Decides when reports are read. The layer adds no submission, fence or wait of
// its own: it follows the program's, and reads the mapped report buffers of the
// work that they show to be done.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_TRACKER_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_TRACKER_H

#include "Vulkan/Reader.h"

#include <deque>

namespace shaderdialect::layer {

/// A value of a semaphore.
struct Point {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  uint64_t value = 0;
};

/// One VkSubmitInfo.
struct Batch {
  std::vector<std::shared_ptr<Recording>> recordings;
  std::vector<Point> waits, signals;
};

/// Any thread may use it, and it makes no call to Vulkan.
class Tracker {
public:
  Tracker(Instance &instance, AddressTable &addresses)
      : instance(instance), addresses(addresses), reader(instance, addresses) {}

  void setTimeline(VkSemaphore semaphore, bool isTimeline);

  /// For a fence that is reset or destroyed.
  void forget(VkFence fence);

  /// Must come before the submission itself.
  void submit(VkQueue queue, std::vector<Batch> batches, VkFence fence);

  /// Reports, for the next submission, a descriptor that was destroyed after a
  /// dispatch was proven safe with it.
  void addDestroyed(const Shader &shader, const proof::Input &input,
                    const Position &position, const std::string &pipeline);

  uint64_t getSubmissions() const { return submissions; }

  /// The first submission that reads the table of addresses and is not known to
  /// be done.
  std::optional<uint64_t> findOldestAddressReader();

  /// Tells the work in flight of the rooms that its pushed pointers have now.
  void updateRooms();

  /// Each says that some work is done. A null queue stands for all.
  void retire(VkFence fence);
  void retire(Point point);
  void retire(VkQueue queue);
  void retire(Recording &recording);

  /// Reads what is there now, for a sign that cannot be traced to its work.
  void peek();

  /// Called at intervals, for a program that hangs or never waits. It reads a
  /// report that has stopped changing, or has changed for a long time.
  void watch();

  /// Ends one of the program's own calls: calls its messengers, and halts it if
  /// the settings ask for that.
  void deliver();

private:
  struct Pending {
    uint64_t submission = 0;
    /// Each with its epoch at that time.
    std::vector<std::pair<std::shared_ptr<Recording>, uint64_t>> recordings;
    std::vector<Point> waits, signals;
    VkFence fence = VK_NULL_HANDLE;
  };
  /// Holds the lock, and at its end waits until all is printed.
  class Reading;

  void start(Pending &pending, const Recording::Use &use);
  void finish(Recording &recording, uint64_t submission);
  template <typename Predicate>
  void retireThrough(Predicate isDone);
  void retireSignals(Point point);
  void retireFence(VkFence fence);
  void peekAll();

  Instance &instance;
  AddressTable &addresses;
  std::mutex mutex;
  Reader reader;
  std::map<VkQueue, std::deque<Pending>> queues;
  std::map<Recording *, std::shared_ptr<Recording>> running;
  std::set<VkSemaphore> timelines;
  std::set<VkFence> submittedFences;
  /// Whether `running` may hold work that `queues` no longer does.
  bool hasForgotten = false;
  std::atomic<uint64_t> submissions = 0;
  uint32_t lastStamp = 0;
  /// Stands in for the value of a binary semaphore.
  uint64_t clock = 0;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_TRACKER_H
