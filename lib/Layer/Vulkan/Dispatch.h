// The functions of the next layer down, and the means to stand in for them.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_DISPATCH_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_DISPATCH_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <utility>

// A function that became part of Vulkan has its core name here, and stands for
// its KHR and AMD aliases too.
// clang-format off
#define SHADER_INSTANCE_FUNCTIONS(X) \
  X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) \
  X(GetPhysicalDeviceFeatures) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2)

/// The commands that run the shaders that are bound.
#define SHADER_ACTIONS(X) \
  X(CmdDispatch, Dispatch) X(CmdDispatchBase, Dispatch) \
  X(CmdDispatchIndirect, Dispatch) X(CmdDraw, Draw) X(CmdDrawIndexed, Draw) \
  X(CmdDrawIndexedIndirect, Draw) X(CmdDrawIndexedIndirectCount, Draw) \
  X(CmdDrawIndirect, Draw) X(CmdDrawIndirectByteCountEXT, Draw) \
  X(CmdDrawIndirectCount, Draw) X(CmdDrawMeshTasksEXT, Draw) \
  X(CmdDrawMeshTasksIndirectCountEXT, Draw) \
  X(CmdDrawMeshTasksIndirectCountNV, Draw) X(CmdDrawMeshTasksIndirectEXT, Draw) \
  X(CmdDrawMeshTasksIndirectNV, Draw) X(CmdDrawMeshTasksNV, Draw) \
  X(CmdDrawMultiEXT, Draw) X(CmdDrawMultiIndexedEXT, Draw) \
  X(CmdTraceRaysIndirect2KHR, Trace) X(CmdTraceRaysIndirectKHR, Trace) \
  X(CmdTraceRaysKHR, Trace) X(CmdTraceRaysNV, Trace)

#define SHADER_DEBUG_FUNCTIONS(X) \
  X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
  X(SetDebugUtilsObjectNameEXT)

#define SHADER_DEVICE_FUNCTIONS(X) \
  SHADER_ACTIONS(X) SHADER_DEBUG_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) \
  X(BeginCommandBuffer) X(BindBufferMemory) X(BindBufferMemory2) \
  X(BindImageMemory) X(BindImageMemory2) X(CmdBeginRendering) \
  X(CmdBindDescriptorSets) X(CmdBindDescriptorSets2) X(CmdBindPipeline) \
  X(CmdBindShadersEXT) X(CmdExecuteCommands) X(CmdExecuteGeneratedCommandsEXT) \
  X(CmdExecuteGeneratedCommandsNV) X(CmdPipelineBarrier) X(CmdPushConstants) \
  X(CmdPushConstants2) X(CmdPushDescriptorSet) X(CmdPushDescriptorSet2) \
  X(CmdPushDescriptorSetWithTemplate) X(CmdPushDescriptorSetWithTemplate2) \
  X(CreateAccelerationStructureKHR) X(CreateBuffer) X(CreateBufferView) \
  X(CreateComputePipelines) X(CreateDescriptorPool) \
  X(CreateDescriptorSetLayout) X(CreateDescriptorUpdateTemplate) \
  X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) \
  X(CreatePipelineLayout) X(CreateRayTracingPipelinesKHR) \
  X(CreateRayTracingPipelinesNV) X(CreateSampler) X(CreateSemaphore) \
  X(CreateShaderModule) X(CreateShadersEXT) X(DestroyAccelerationStructureKHR) \
  X(DestroyBuffer) X(DestroyBufferView) X(DestroyCommandPool) \
  X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) \
  X(DestroyDescriptorUpdateTemplate) X(DestroyDevice) X(DestroyFence) \
  X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) \
  X(DestroyPipelineLayout) X(DestroySampler) X(DestroySemaphore) \
  X(DestroyShaderEXT) X(DestroyShaderModule) X(DeviceWaitIdle) \
  X(EndCommandBuffer) X(FreeCommandBuffers) X(FreeDescriptorSets) \
  X(FreeMemory) X(GetAccelerationStructureDeviceAddressKHR) \
  X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) X(GetEventStatus) \
  X(GetFenceStatus) X(GetQueryPoolResults) X(GetSemaphoreCounterValue) \
  X(GetShaderBinaryDataEXT) X(MapMemory) X(QueueBindSparse) X(QueuePresentKHR) \
  X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(ResetDescriptorPool) \
  X(ResetFences) X(SetEvent) X(SignalSemaphore) \
  X(UpdateDescriptorSetWithTemplate) X(UpdateDescriptorSets) X(WaitForFences) \
  X(WaitForPresent2KHR) X(WaitForPresentKHR) X(WaitSemaphores)
// clang-format on

#define SHADER_DECLARE_FUNCTION(name, ...) PFN_vk##name name = nullptr;

/// Makes a function stand in for vk`name`, in `hooks`.
#define SHADER_HOOK(name, ...)                                                 \
  hooks["vk" #name] = reinterpret_cast<PFN_vkVoidFunction>(                    \
      static_cast<PFN_vk##name>(__VA_ARGS__))

namespace shaderdialect::layer {

// NOLINTBEGIN(readability-identifier-naming): the names are Vulkan's.
struct InstanceFunctions {
  PFN_vkGetInstanceProcAddr getProcAddr = nullptr;
  SHADER_INSTANCE_FUNCTIONS(SHADER_DECLARE_FUNCTION)
};

struct DeviceFunctions {
  PFN_vkGetDeviceProcAddr getProcAddr = nullptr;
  SHADER_DEVICE_FUNCTIONS(SHADER_DECLARE_FUNCTION)
};
// NOLINTEND(readability-identifier-naming)

/// Each file adds the functions that it stands in for.
using Hooks = std::map<std::string, PFN_vkVoidFunction>;
void addInstanceHooks(Hooks &hooks);
void addDeviceHooks(Hooks &hooks);
void addResourceHooks(Hooks &hooks);
void addLayoutHooks(Hooks &hooks);
void addDescriptorHooks(Hooks &hooks);
void addPipelineHooks(Hooks &hooks);
void addShaderObjectHooks(Hooks &hooks);
void addCommandHooks(Hooks &hooks);
void addBindingHooks(Hooks &hooks);
void addQueueHooks(Hooks &hooks);

constexpr VkShaderStageFlags kRayTracingStages =
    VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
    VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
    VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;

/// A zeroed Vulkan structure of the given type.
template <typename Info>
Info describe(VkStructureType type) {
  Info info{};
  info.sType = type;
  return info;
}

/// The first structure of that type in a chain, or null.
template <typename Info>
const Info *findInChain(const void *chain, VkStructureType type) {
  const auto *link = static_cast<const VkBaseInStructure *>(chain);
  while (link && link->sType != type)
    link = link->pNext;
  return reinterpret_cast<const Info *>(link);
}

/// The elements behind one of Vulkan's pairs of a pointer and a count.
template <typename T>
struct Span {
  Span(T *first, size_t count) : first(first), count(count) {}
  T *begin() const { return first; }
  T *end() const { return first + count; }

  T *first;
  size_t count;
};

/// The loader gives an instance and its physical devices one dispatch table,
/// and a device, its queues and its command buffers another.
inline void *getDispatchKey(const void *handle) {
  return *static_cast<void *const *>(handle);
}

/// What the layer knows of one type of object. Any thread may use it. Erase an
/// object before it is destroyed, since its handle may be reused at once.
template <typename Handle, typename T>
class Table {
public:
  void insert(Handle handle, std::shared_ptr<T> object) {
    std::unique_lock lock(mutex);
    ++changes;
    objects[handle] = std::move(object);
  }

  std::shared_ptr<T> erase(Handle handle) {
    std::unique_lock lock(mutex);
    ++changes;
    auto node = objects.extract(handle);
    return node ? std::move(node.mapped()) : nullptr;
  }

  /// Null for a handle that is not known.
  std::shared_ptr<T> find(Handle handle) const {
    std::shared_lock lock(mutex);
    auto found = objects.find(handle);
    return found == objects.end() ? nullptr : found->second;
  }

  /// The last answer that one caller got, which it can use again without a
  /// lock. Vulkan keeps the object from being destroyed during such a call.
  class Memo {
  public:
    /// `find` looks `wanted` up in a table, if that is needed.
    template <typename Find>
    T *get(Handle wanted, Find find) {
      uint64_t now = changes.load(std::memory_order_relaxed);
      if (wanted != handle || now != asOf) {
        handle = wanted;
        asOf = now;
        object = find().get();
      }
      return object;
    }

    /// Null unless `get` would need no look-up.
    T *peek(Handle wanted) const {
      return wanted == handle && changes.load(std::memory_order_relaxed) == asOf
                 ? object
                 : nullptr;
    }

  private:
    Handle handle{};
    uint64_t asOf = 0;
    T *object = nullptr;
  };

  /// No object is erased while `visit` runs.
  template <typename Visit>
  void forEach(Visit visit) const {
    std::shared_lock lock(mutex);
    for (const auto &[handle, object] : objects)
      visit(handle, *object);
  }

private:
  /// Those of all tables of this type, since a handle may move between devices.
  static inline std::atomic<uint64_t> changes = 0;

  mutable std::shared_mutex mutex;
  std::unordered_map<Handle, std::shared_ptr<T>> objects;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_DISPATCH_H
