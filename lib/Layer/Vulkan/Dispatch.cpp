// The layer's one exported symbol, and the look-up of functions by name.

#include "Vulkan/Device.h"

#include <vulkan/vk_layer.h>

namespace shaderdialect::layer {

static PFN_vkVoidFunction getInstanceProcAddr(VkInstance, const char *);
static PFN_vkVoidFunction getDeviceProcAddr(VkDevice, const char *);

static PFN_vkVoidFunction findHook(std::string name) {
  static const Hooks &all = *[] {
    Hooks &hooks = *new Hooks;
    SHADER_HOOK(GetInstanceProcAddr, getInstanceProcAddr);
    SHADER_HOOK(GetDeviceProcAddr, getDeviceProcAddr);
    for (auto add :
         {addInstanceHooks, addDeviceHooks, addResourceHooks, addLayoutHooks,
          addDescriptorHooks, addBindingHooks, addPipelineHooks,
          addShaderObjectHooks, addCommandHooks, addQueueHooks})
      add(hooks);
    return &hooks;
  }();
  auto found = all.find(name);
  if (found == all.end() && name.size() > 3) {
    std::string suffix = name.substr(name.size() - 3);
    name.resize(name.size() - 3);
    if (suffix == "KHR" || suffix == "AMD")
      found = all.find(name);
  }
  return found == all.end() ? nullptr : found->second;
}

static PFN_vkVoidFunction getInstanceProcAddr(VkInstance handle,
                                              const char *name) {
  PFN_vkVoidFunction hook = findHook(name);
  if (!handle || std::string_view(name) == "vkCreateInstance")
    return hook;
  PFN_vkVoidFunction next = getInstance(handle).next.getProcAddr(handle, name);
  return next && hook ? hook : next;
}

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice handle, const char *name) {
  Device &device = getDevice(handle);
  PFN_vkVoidFunction next = device.next.getProcAddr(handle, name);
  if (!next)
    return nullptr;
  if (PFN_vkVoidFunction hook = findHook(name))
    return hook;
  for (std::string_view start : {"vkCmdDraw", "vkCmdDispatch", "vkCmdTrace"})
    if (std::string_view(name).substr(0, start.size()) == start)
      device.hasUnknownActions = true;
  return next;
}

} // namespace shaderdialect::layer

extern "C" VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
  if (interface->loaderLayerInterfaceVersion < 2)
    return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = shaderdialect::layer::getInstanceProcAddr;
  interface->pfnGetDeviceProcAddr = shaderdialect::layer::getDeviceProcAddr;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
