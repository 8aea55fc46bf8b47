// What the layer keeps for a VkCommandBuffer.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H

#include "Vulkan/Program.h"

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

  bool hasResumed = false;
  bool isSuspended = false;
};

struct CommandBuffer : RecordingState {
  VkCommandPool pool = VK_NULL_HANDLE;
  bool isPrimary = true;
  const std::shared_ptr<Scope> scope = std::make_shared<Scope>();
};

/// Nothing for a bind point whose shaders the layer does not check.
std::optional<Action> getAction(VkPipelineBindPoint point);

/// The objects behind one call that records.
struct Call {
  explicit Call(VkCommandBuffer handle)
      : handle(handle), device(getDevice(handle)),
        state(*device.commandBuffers.find(handle)) {}

  void bind(Action action, VkShaderStageFlags stage,
            std::shared_ptr<const Program> program);
  /// Must follow each change of what is bound.
  void noteChange(Action action);
  Position advance(Action action);
  /// `isSingle` says that the command runs each workgroup once.
  void prepare(const Position &position, bool isSingle);
  /// Fills in the tables that the program reads, but for its stamp.
  void addTables(Bound &bound, const Program &program, HostTables &tables);
  VkShaderStageFlags notePush(VkPipelineLayout layout,
                              VkShaderStageFlags stages, uint32_t offset,
                              uint32_t size, const void *values);

  VkCommandBuffer handle;
  Device &device;
  CommandBuffer &state;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
