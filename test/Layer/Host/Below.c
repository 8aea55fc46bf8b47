// A layer that stands below the sanitizer, and gives lavapipe the fault that
// the variable BELOW names. It serves one instance with one device.

#include <vulkan/vk_layer.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static VkInstance instance;
static VkDevice device;
static PFN_vkGetInstanceProcAddr findInInstance;
static PFN_vkGetDeviceProcAddr findInDevice;
static PFN_vkGetPhysicalDeviceFeatures nextGetFeatures;
static PFN_vkGetPhysicalDeviceFeatures2 nextGetFeatures2;

#define NEXT(name) ((PFN_vk##name)findInDevice(device, "vk" #name))

static bool has(const char *fault) {
  return strcmp(getenv("BELOW"), fault) == 0;
}

static VkResult createInstance(const VkInstanceCreateInfo *info,
                               const VkAllocationCallbacks *allocator,
                               VkInstance *created) {
  VkLayerInstanceCreateInfo *link = (void *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO)
    link = (void *)link->pNext;
  findInInstance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkResult result = ((PFN_vkCreateInstance)findInInstance(
      NULL, "vkCreateInstance"))(info, allocator, created);
  instance = *created;
  nextGetFeatures = (PFN_vkGetPhysicalDeviceFeatures)findInInstance(
      instance, "vkGetPhysicalDeviceFeatures");
  nextGetFeatures2 = (PFN_vkGetPhysicalDeviceFeatures2)findInInstance(
      instance, "vkGetPhysicalDeviceFeatures2");
  return result;
}

static VkResult createDevice(VkPhysicalDevice physical,
                             const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator,
                             VkDevice *created) {
  VkLayerDeviceCreateInfo *link = (void *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO)
    link = (void *)link->pNext;
  findInDevice = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkResult result = ((PFN_vkCreateDevice)findInInstance(
      instance, "vkCreateDevice"))(physical, info, allocator, created);
  device = *created;
  return result;
}

static void getFeatures(VkPhysicalDevice physical,
                        VkPhysicalDeviceFeatures *features) {
  nextGetFeatures(physical, features);
  features->fragmentStoresAndAtomics &= !has("no-fragment-stores");
}

static void getFeatures2(VkPhysicalDevice physical,
                         VkPhysicalDeviceFeatures2 *features) {
  nextGetFeatures2(physical, features);
  VkPhysicalDeviceBufferDeviceAddressFeatures *first = features->pNext;
  if (has("no-addresses") && first &&
      first->sType ==
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES)
    first->bufferDeviceAddress = VK_FALSE;
}

static VkResult createPipelines(VkDevice handle, VkPipelineCache cache,
                                uint32_t count,
                                const VkComputePipelineCreateInfo *infos,
                                const VkAllocationCallbacks *allocator,
                                VkPipeline *pipelines) {
  static int calls;
  ++calls;
  if ((has("refuse-first") && calls == 1) ||
      (has("refuse-second") && calls == 2))
    return VK_ERROR_UNKNOWN;
  if (has("tell-caches"))
    puts(cache ? "with a cache" : "without a cache");
  return NEXT(CreateComputePipelines)(handle, cache, count, infos, allocator,
                                      pipelines);
}

/// Only the sanitizer asks for memory with flags.
static VkResult allocate(VkDevice handle, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *allocator,
                         VkDeviceMemory *memory) {
  if (has("no-memory") && info->pNext)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return NEXT(AllocateMemory)(handle, info, allocator, memory);
}

/// Lavapipe has one queue. A second is another handle for it.
static struct {
  void *dispatch;
  VkQueue real;
} second;

static void getQueue(VkDevice handle, uint32_t family, uint32_t index,
                     VkQueue *queue) {
  NEXT(GetDeviceQueue)(handle, family, 0, queue);
  second.real = *queue;
  if (index == 1)
    *queue = (VkQueue)&second;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                       VkFence fence) {
  return NEXT(QueueSubmit)(second.real, count, infos, fence);
}

static VkResult waitForQueue(VkQueue queue) {
  VkResult result = NEXT(QueueWaitIdle)(queue);
  return has("lose") ? VK_ERROR_DEVICE_LOST : result;
}

#define HOOK(name, function)                                                   \
  if (strcmp(wanted, "vk" #name) == 0)                                         \
  return (PFN_vkVoidFunction)(function)

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice handle,
                                            const char *wanted) {
  HOOK(GetDeviceProcAddr, getDeviceProcAddr);
  HOOK(CreateComputePipelines, createPipelines);
  HOOK(AllocateMemory, allocate);
  HOOK(GetDeviceQueue, getQueue);
  HOOK(QueueSubmit, submit);
  HOOK(QueueWaitIdle, waitForQueue);
  return findInDevice(handle, wanted);
}

static PFN_vkVoidFunction getInstanceProcAddr(VkInstance handle,
                                              const char *wanted) {
  HOOK(GetInstanceProcAddr, getInstanceProcAddr);
  HOOK(CreateInstance, createInstance);
  HOOK(CreateDevice, createDevice);
  HOOK(GetPhysicalDeviceFeatures, getFeatures);
  HOOK(GetPhysicalDeviceFeatures2, getFeatures2);
  return findInInstance(handle, wanted);
}

VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
  interface->pfnGetInstanceProcAddr = getInstanceProcAddr;
  interface->pfnGetDeviceProcAddr = getDeviceProcAddr;
  return VK_SUCCESS;
}
