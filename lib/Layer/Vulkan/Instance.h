// What the layer keeps for a VkInstance.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_INSTANCE_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_INSTANCE_H

#include "Compile/Instrumenter.h"
#include "Findings/Patterns.h"
#include "Findings/Session.h"
#include "Vulkan/Dispatch.h"

namespace shaderdialect::layer {

struct Instance {
  explicit Instance(Settings chosen)
      : settings(std::move(chosen)), session(Session::get(settings)),
        instrumenter(settings) {}

  /// Passes a finding or a print to the program's debug messengers.
  void tellMessengers(const Entry &entry) const;

  VkInstance handle = VK_NULL_HANDLE;
  InstanceFunctions next;
  /// What the layers below were asked for: at least Vulkan 1.1.
  uint32_t apiVersion = 0;
  const Settings settings;
  Session &session;
  Instrumenter instrumenter;
  Suppressions suppressions;
  Table<VkDebugUtilsMessengerEXT, VkDebugUtilsMessengerCreateInfoEXT>
      messengers;
};

/// Takes an instance or a physical device.
Instance &getInstance(const void *handle);

/// The loader's structure that leads to the next layer, which each layer
/// advances in place.
template <typename LayerInfo>
LayerInfo &findLayerLink(const void *chain, VkStructureType type) {
  const auto *info = findInChain<LayerInfo>(chain, type);
  while (info->function != /*VK_LAYER_LINK_INFO*/ 0)
    info = findInChain<LayerInfo>(info->pNext, type);
  return *const_cast<LayerInfo *>(info);
}

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_INSTANCE_H
