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

  /// The table of addresses or the shadow, which all commands share. It is made
  /// when it is first asked for, and is null if there was no memory.
  Block getTable(uint32_t number);

  /// Has the summary say what the check for races did not cover.
  void describeShadow();

  Instance &instance;
  const VkDevice handle;
  const DeviceFunctions next;
  const Abilities abilities;
  /// Whether the program has asked for a draw or dispatch that is newer than
  /// the layer. Each pipeline then gets a root as soon as it is bound.
  std::atomic<bool> hasUnknownActions = false;
  std::atomic<bool> hasLackedMemory = false;
  /// Whether a descriptor has changed between a proof and its submission.
  std::atomic<bool> changesDescriptorsLate = false;

  /// It must outlive the members below, which hold its blocks.
  BlockPool pool;
  AddressTable addresses;
  Tracker tracker;
  Resources resources;
  std::mutex shadowMutex;
  std::optional<Block> shadow;

  std::mutex pushLayoutMutex;
  std::map<std::vector<uint32_t>, PushLayout> pushLayouts;
  Table<VkDescriptorSetLayout, const SetLayout> setLayouts;
  Table<VkDescriptorPool, DescriptorPool> descriptorPools;
  Table<VkDescriptorSet, DescriptorSet> descriptorSets;
  Table<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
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

/// Notes that the device had no memory for a report or a table.
void noteNoMemory(Device &device);

/// Stops reading the devices that the program left in an instance that it
/// destroys.
void forgetDevices(const Instance &instance);

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_DEVICE_H
