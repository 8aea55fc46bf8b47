// The address of a command's root travels in the last 8 bytes of the push
// constants, so every layout that leaves them free is widened to hold them. The
// new ranges depend only on the old ones, so compatible layouts stay so.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_LAYOUTS_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_LAYOUTS_H

#include "Vulkan/DescriptorSet.h"

namespace shaderdialect::layer {

struct Device;

/// One list of push constant ranges. It lives as long as its device.
struct PushLayout {
  /// What the driver is given in their place.
  std::vector<VkPushConstantRange> ranges;
  /// The layer's own layout with those ranges, since the program may destroy
  /// its own as soon as it has made a pipeline.
  VkPipelineLayout handle = VK_NULL_HANDLE;
  /// The stages of a push to the program's bytes, and to the root's. Both are
  /// zero unless the ranges are widened.
  VkShaderStageFlags ownStages = 0, rootStages = 0;

  bool hasRoot() const { return rootStages != 0; }
};

/// Destroys a pipeline layout once neither the program nor a twin needs it.
struct KeptLayout {
  KeptLayout(Device &device, VkPipelineLayout handle)
      : device(device), handle(handle) {}
  KeptLayout(const KeptLayout &) = delete;
  ~KeptLayout();

  Device &device;
  VkPipelineLayout handle;
};

/// A pipeline layout, or its like in a shader object.
struct Layout {
  Layout() = default;
  Layout(Device &device, Span<const VkDescriptorSetLayout> setLayouts,
         Span<const VkPushConstantRange> ranges,
         VkPipelineLayoutCreateFlags flags);

  /// Null where the layer pushes nothing.
  const PushLayout *push = nullptr;
  /// A pipeline library may leave some null.
  std::vector<std::shared_ptr<const SetLayout>> sets;
  /// Null if the program gave an allocator, which it may expect no late call
  /// of.
  std::shared_ptr<KeptLayout> kept;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_LAYOUTS_H
