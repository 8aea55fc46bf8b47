// What the layer keeps for a VkDevice.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_DEVICE_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_DEVICE_H

#include "Vulkan/Features.h"
#include "Vulkan/Layouts.h"
#include "Vulkan/Tracker.h"

namespace shaderdialect::layer {

struct CommandBuffer;
struct Program;

constexpr uint32_t kRootBytes = sizeof(VkDeviceAddress);

struct Module {
  std::shared_ptr<const Binary> binary;
  Name name;
};

struct Device {
  Device(Instance &instance, VkPhysicalDevice physical,
         const DeviceRequest &request, VkDevice handle,
         const DeviceFunctions &functions);
  ~Device();

  /// Where the address of the root lies in the push constants.
  uint32_t getRootOffset() const;

  Instance &instance;
  const VkDevice handle;
  const DeviceFunctions next;
  const Abilities abilities;
  /// Whether the program has asked for a draw or dispatch that is newer than
  /// the layer. Each pipeline then gets a root as soon as it is bound.
  std::atomic<bool> hasUnknownActions = false;

  /// It must outlive the members below, which hold its blocks.
  BlockPool pool;
  Tracker tracker;

  std::mutex pushLayoutMutex;
  std::map<std::vector<uint32_t>, PushLayout> pushLayouts;
  Table<VkDescriptorSetLayout, std::vector<BindingCount>> setLayouts;
  Table<VkPipelineLayout, Layout> layouts;
  Table<VkShaderModule, Module> modules;
  Table<VkPipeline, Program> pipelines;
  Table<VkShaderEXT, Program> shaderObjects;
  Table<VkCommandBuffer, CommandBuffer> commandBuffers;
};

/// Takes a device, a queue or a command buffer.
Device &getDevice(const void *handle);

/// The hook of a function that destroys an object in one of the tables.
template <auto table, auto next, typename Handle>
void destroyAndForget(VkDevice handle, Handle object,
                      const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  (device.*table).erase(object);
  (device.next.*next)(handle, object, allocator);
}

/// Stops reading the devices that the program left in an instance that it
/// destroys.
void forgetDevices(const Instance &instance);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_DEVICE_H
