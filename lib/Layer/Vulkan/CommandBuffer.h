// What the layer keeps for a VkCommandBuffer.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H

#include "Vulkan/Proofs.h"
#include "Vulkan/PushedWords.h"

namespace shaderdialect::layer {

struct BoundSet {
  std::shared_ptr<DescriptorSet> set;
  std::vector<uint32_t> offsets = {};
  /// Null until a command needs it.
  Block table = {};
};

/// The shaders and the descriptor sets at one bind point.
struct Bound {
  /// By stage. A pipeline stands at 0, and takes the place of them all.
  std::map<VkShaderStageFlags, std::shared_ptr<const Program>> programs;
  /// Those that have instrumented shaders; null until a command needs it.
  std::shared_ptr<std::vector<std::shared_ptr<const ShaderSet>>> sets;
  std::vector<BoundSet> descriptorSets;
};

/// What vkBeginCommandBuffer starts afresh.
struct RecordingState {
  std::shared_ptr<Recording> recording;
  std::array<Bound, kActionCount> bound;

  /// The open labels, after the command buffer itself.
  struct Level {
    std::shared_ptr<const Scope> scope;
    std::array<uint32_t, kActionCount> counts{};
  };
  std::vector<Level> levels;
  void count(Action action) {
    for (Level &level : levels)
      ++level.counts[static_cast<size_t>(action)];
  }

  /// The words that the program itself pushed where a root goes, by offset and
  /// stages, and whether a root has overwritten them since.
  struct Word {
    VkPipelineLayout layout;
    uint32_t value;
  };
  std::map<std::pair<uint32_t, VkShaderStageFlags>, Word> displaced;
  bool isDisplaced = false;

  /// Those of the last command, kept to spare each one an allocation.
  HostTables tables;

  /// While one more action of the last kind would differ from the last only in
  /// its number, `push` is the layout of that action. Otherwise it is null.
  struct Repeat {
    const PushLayout *push = nullptr;
    Action action = Action::Draw;
    /// How many more draws may keep the root that was pushed last.
    uint32_t sharers = 0;
  };
  Repeat repeat;
  Table<VkPipelineLayout, Layout>::Memo pushedLayout;

  PushedWords pushed;
  Proofs proofs;

  bool hasResumed = false;
  bool isSuspended = false;
};

struct CommandBuffer : RecordingState {
  Device *device = nullptr;
  VkCommandPool pool = VK_NULL_HANDLE;
  bool isPrimary = true;
  const std::shared_ptr<Scope> scope = std::make_shared<Scope>();
};

/// Nothing for a bind point whose shaders the layer does not check.
std::optional<Action> getAction(VkPipelineBindPoint point);

/// Finds the command buffers that are being recorded, without a lock. Each has
/// one slot that it may take; if another has taken that, it is not found here.
/// Vulkan lets only one thread at a time use a command buffer.
class RecordingNow {
public:
  void add(VkCommandBuffer handle, CommandBuffer *state) {
    Slot &slot = getSlot(handle);
    VkCommandBuffer owner = VK_NULL_HANDLE;
    if (slot.handle.compare_exchange_strong(owner, handle) || owner == handle)
      slot.state = state;
  }

  void remove(VkCommandBuffer handle) {
    getSlot(handle).handle.compare_exchange_strong(handle, VK_NULL_HANDLE);
  }

  CommandBuffer *find(VkCommandBuffer handle) {
    Slot &slot = getSlot(handle);
    return slot.handle.load(std::memory_order_relaxed) == handle ? slot.state
                                                                 : nullptr;
  }

private:
  static constexpr unsigned kBits = 10;
  struct Slot {
    std::atomic<VkCommandBuffer> handle = VK_NULL_HANDLE;
    CommandBuffer *state = nullptr;
  };

  Slot &getSlot(VkCommandBuffer handle) {
    return slots[reinterpret_cast<uintptr_t>(handle) *
                     uint64_t{0x9E3779B97F4A7C15} >>
                 (64 - kBits)];
  }

  std::array<Slot, 1 << kBits> slots;
};
[[gnu::visibility("hidden")]] inline RecordingNow recordingNow;

/// The objects behind one call that records.
struct Call {
  explicit Call(VkCommandBuffer handle)
      : handle(handle), state(find(handle)), device(*state.device) {}

  static CommandBuffer &find(VkCommandBuffer handle) {
    CommandBuffer *state = recordingNow.find(handle);
    return state ? *state : findWithLock(handle);
  }
  [[gnu::cold]] static CommandBuffer &findWithLock(VkCommandBuffer handle);

  void bind(Action action, VkShaderStageFlags stage,
            std::shared_ptr<const Program> program);
  /// Must follow each change of what is bound.
  void noteChange(Action action);
  /// Counts a command, and gives it its root. `isSingle` says that it runs each
  /// workgroup once.
  void act(Action action, bool isSingle);
  void prepare(const Position &position, bool isSingle);
  void pushRoot(const PushLayout &push, VkDeviceAddress root);
  /// Fills in the tables that the program reads, but for its stamp.
  void addTables(Bound &bound, const Program &program, HostTables &tables);
  /// Returns the stages that the push must name in the layout as it is now.
  VkShaderStageFlags notePush(VkPipelineLayout layout,
                              VkShaderStageFlags stages, uint32_t offset,
                              uint32_t size, const void *values);

  VkCommandBuffer handle;
  CommandBuffer &state;
  Device &device;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
