// What a descriptor or a device address can lead to, and for how long. A view
// rests on an image or a buffer, and those on memory. Each ends with its base.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_RESOURCES_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_RESOURCES_H

#include "Vulkan/Addresses.h"

#include <list>
#include <unordered_set>

namespace shaderdialect::layer {

class DescriptorSet;

/// A descriptor that holds a resource.
struct Holder {
  DescriptorSet *set;
  uint32_t slot, element;
};

struct Resource {
  /// Makes it end with `other`, which may be null.
  void restOn(Resource *other, AddressTable &addresses);
  void end(AddressTable &addresses);

  /// A driver may give equal objects one handle.
  uint32_t creations = 0;
  bool hasEnded = false;
  /// The bytes of a buffer or an acceleration structure.
  VkDeviceSize size = 0;
  /// In the table of addresses; 0 if it is not there.
  uint32_t number = 0;
  Resource *base = nullptr;
  std::unordered_set<Resource *> dependents;
  std::list<Holder> holders;
};

/// A handle with its type, since objects of two types may have equal ones.
struct ResourceKey {
  template <typename Handle>
  ResourceKey(VkObjectType type, Handle object) : type(type) {
    std::memcpy(&handle, &object, sizeof(handle));
  }
  bool operator==(ResourceKey other) const {
    return handle == other.handle && type == other.type;
  }
  struct Hash {
    size_t operator()(ResourceKey key) const { return key.handle; }
  };

  VkObjectType type;
  uint64_t handle = 0;
};

struct Resources {
  /// Null for a handle that is not known, such as that of a swapchain's image.
  Resource *find(ResourceKey key) {
    auto found = all.find(key);
    return found == all.end() ? nullptr : &found->second;
  }

  /// Guards all resources, and the descriptor sets that may hold them.
  std::shared_mutex mutex;
  std::unordered_map<ResourceKey, Resource, ResourceKey::Hash> all;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_RESOURCES_H
