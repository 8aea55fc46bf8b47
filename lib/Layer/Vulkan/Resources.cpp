#include "Vulkan/Device.h"

namespace shaderdialect::layer {

void Resource::restOn(Resource *other, AddressTable &addresses) {
  if (!other || base)
    return;
  if (other->hasEnded)
    return end(addresses);
  base = other;
  base->dependents.insert(this);
}

void Resource::end(AddressTable &addresses) {
  hasEnded = true;
  if (number != 0)
    addresses.remove(std::exchange(number, 0));
  if (base)
    std::exchange(base, nullptr)->dependents.erase(this);
  while (!dependents.empty())
    (*dependents.begin())->end(addresses);
  while (!holders.empty())
    holders.front().set->lose(holders.front(), *this);
}

//===----------------------------------------------------------------------===//
// Creation
//===----------------------------------------------------------------------===//

/// The layer asks for every address itself, since a program can reach a buffer
/// from the address of another in the same memory. The lock must be held.
static void askForAddress(Device &device, VkBuffer buffer,
                          const Resource &resource) {
  if (resource.number == 0)
    return;
  VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                 nullptr, buffer};
  device.addresses.place(
      resource.number, device.next.GetBufferDeviceAddress(device.handle, &info),
      resource.size);
}

template <typename Info, typename Handle>
static void setUp(Device &, Resource &, const Info &, Handle) {}

static void setUp(Device &device, Resource &resource,
                  const VkBufferCreateInfo &info, VkBuffer buffer) {
  resource.size = info.size;
  const auto *wide = findInChain<VkBufferUsageFlags2CreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO);
  if (!device.abilities.lack.empty() ||
      !((wide ? wide->usage : info.usage) &
        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT))
    return;
  resource.number = device.addresses.add();
  if (info.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
    askForAddress(device, buffer, resource);
}

static void restOn(Device &device, Resource &resource, ResourceKey base) {
  resource.restOn(device.resources.find(base), device.addresses);
}

static void setUp(Device &device, Resource &resource,
                  const VkBufferViewCreateInfo &info, VkBufferView) {
  restOn(device, resource, {VK_OBJECT_TYPE_BUFFER, info.buffer});
}

static void setUp(Device &device, Resource &resource,
                  const VkImageViewCreateInfo &info, VkImageView) {
  restOn(device, resource, {VK_OBJECT_TYPE_IMAGE, info.image});
}

static void setUp(Device &device, Resource &resource,
                  const VkAccelerationStructureCreateInfoKHR &info,
                  VkAccelerationStructureKHR) {
  resource.size = info.size;
  restOn(device, resource, {VK_OBJECT_TYPE_BUFFER, info.buffer});
}

template <auto Next, VkObjectType Type, typename Info, typename Handle>
static VkResult create(VkDevice handle, const Info *info,
                       const VkAllocationCallbacks *allocator,
                       Handle *created) {
  Device &device = getDevice(handle);
  VkResult result = (device.next.*Next)(handle, info, allocator, created);
  if (result != VK_SUCCESS)
    return result;
  std::unique_lock lock(device.resources.mutex);
  Resource &resource = device.resources.all[{Type, *created}];
  if (resource.creations++ == 0)
    setUp(device, resource, *info, *created);
  return result;
}

template <auto Next, VkObjectType Type, typename Handle>
static void destroy(VkDevice handle, Handle object,
                    const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  {
    std::unique_lock lock(device.resources.mutex);
    Resource *resource = device.resources.find({Type, object});
    if (resource && --resource->creations == 0) {
      resource->end(device.addresses);
      device.resources.all.erase({Type, object});
    }
  }
  (device.next.*Next)(handle, object, allocator);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static void noteBound(Device &device, const VkBindBufferMemoryInfo &info) {
  std::unique_lock lock(device.resources.mutex);
  if (Resource *buffer =
          device.resources.find({VK_OBJECT_TYPE_BUFFER, info.buffer})) {
    restOn(device, *buffer, {VK_OBJECT_TYPE_DEVICE_MEMORY, info.memory});
    askForAddress(device, info.buffer, *buffer);
  }
}

static void noteBound(Device &device, const VkBindImageMemoryInfo &info) {
  // A view of one plane may outlive the memory of another.
  if (findInChain<VkBaseInStructure>(
          info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO))
    return;
  std::unique_lock lock(device.resources.mutex);
  if (Resource *image =
          device.resources.find({VK_OBJECT_TYPE_IMAGE, info.image}))
    restOn(device, *image, {VK_OBJECT_TYPE_DEVICE_MEMORY, info.memory});
}

template <auto Next, typename Info, typename Handle>
static VkResult bindOne(VkDevice handle, Handle object, VkDeviceMemory memory,
                        VkDeviceSize offset) {
  Device &device = getDevice(handle);
  VkResult result = (device.next.*Next)(handle, object, memory, offset);
  if (result == VK_SUCCESS)
    noteBound(device, Info{{}, nullptr, object, memory, offset});
  return result;
}

template <auto Next, typename Info>
static VkResult bindSeveral(VkDevice handle, uint32_t count,
                            const Info *infos) {
  Device &device = getDevice(handle);
  VkResult result = (device.next.*Next)(handle, count, infos);
  for (const Info &info : Span(infos, count)) {
    const auto *status = findInChain<VkBindMemoryStatus>(
        info.pNext, VK_STRUCTURE_TYPE_BIND_MEMORY_STATUS);
    if (result == VK_SUCCESS || (status && *status->pResult == VK_SUCCESS))
      noteBound(device, info);
  }
  return result;
}

/// Drivers give the address of a buffer that lacks the usage for one, too.
static VkDeviceAddress noteAddress(Device &device, ResourceKey key,
                                   VkDeviceAddress address) {
  auto find = [&]() -> Resource * {
    Resource *resource = device.resources.find(key);
    if (!resource || resource->hasEnded || resource->number != 0 ||
        (resource->base && resource->base->number != 0))
      return nullptr;
    return resource;
  };
  if (std::shared_lock lock(device.resources.mutex); !find())
    return address;
  std::unique_lock lock(device.resources.mutex);
  if (Resource *resource = find()) {
    resource->number = device.addresses.add();
    device.addresses.place(resource->number, address, resource->size);
  }
  return address;
}

static VkDeviceAddress getBufferAddress(VkDevice handle,
                                        const VkBufferDeviceAddressInfo *info) {
  Device &device = getDevice(handle);
  return noteAddress(device, {VK_OBJECT_TYPE_BUFFER, info->buffer},
                     device.next.GetBufferDeviceAddress(handle, info));
}

static VkDeviceAddress
getStructureAddress(VkDevice handle,
                    const VkAccelerationStructureDeviceAddressInfoKHR *info) {
  Device &device = getDevice(handle);
  return noteAddress(
      device,
      {VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, info->accelerationStructure},
      device.next.GetAccelerationStructureDeviceAddressKHR(handle, info));
}

void addResourceHooks(Hooks &hooks) {
  using Next = DeviceFunctions;
#define SHADER_HOOK_LIFE(maker, ender, type)                                   \
  SHADER_HOOK(maker, create<&Next::maker, VK_OBJECT_TYPE_##type>);             \
  SHADER_HOOK(ender, destroy<&Next::ender, VK_OBJECT_TYPE_##type>)
  SHADER_HOOK_LIFE(AllocateMemory, FreeMemory, DEVICE_MEMORY);
  SHADER_HOOK_LIFE(CreateBuffer, DestroyBuffer, BUFFER);
  SHADER_HOOK_LIFE(CreateBufferView, DestroyBufferView, BUFFER_VIEW);
  SHADER_HOOK_LIFE(CreateImage, DestroyImage, IMAGE);
  SHADER_HOOK_LIFE(CreateImageView, DestroyImageView, IMAGE_VIEW);
  SHADER_HOOK_LIFE(CreateSampler, DestroySampler, SAMPLER);
  SHADER_HOOK_LIFE(CreateAccelerationStructureKHR,
                   DestroyAccelerationStructureKHR, ACCELERATION_STRUCTURE_KHR);
#undef SHADER_HOOK_LIFE
  SHADER_HOOK(BindBufferMemory,
              bindOne<&Next::BindBufferMemory, VkBindBufferMemoryInfo>);
  SHADER_HOOK(BindImageMemory,
              bindOne<&Next::BindImageMemory, VkBindImageMemoryInfo>);
  SHADER_HOOK(BindBufferMemory2, bindSeveral<&Next::BindBufferMemory2>);
  SHADER_HOOK(BindImageMemory2, bindSeveral<&Next::BindImageMemory2>);
  SHADER_HOOK(GetBufferDeviceAddress, getBufferAddress);
  SHADER_HOOK(GetAccelerationStructureDeviceAddressKHR, getStructureAddress);
}

} // namespace shaderdialect::layer
