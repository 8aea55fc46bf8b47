// What the layer keeps for a VkCommandBuffer.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H

#include "Vulkan/Program.h"

namespace shaderdialect::layer {

/// The shaders at one bind point.
struct Bound {
  /// By stage. A pipeline stands at 0, and takes the place of them all.
  std::map<VkShaderStageFlags, std::shared_ptr<const Program>> programs;
  /// Those that have instrumented shaders; null until a command needs it.
  std::shared_ptr<std::vector<std::shared_ptr<const ShaderSet>>> sets;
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

  bool hasResumed = false;
  bool isSuspended = false;
};

struct CommandBuffer : RecordingState {
  VkCommandPool pool = VK_NULL_HANDLE;
  bool isPrimary = true;
  const std::shared_ptr<Scope> scope = std::make_shared<Scope>();
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_COMMANDBUFFER_H
