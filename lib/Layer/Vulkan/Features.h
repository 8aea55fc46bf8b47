// Adds what instrumented shaders need to the program's request for a device.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_FEATURES_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_FEATURES_H

#include "Vulkan/Instance.h"

#include <deque>

namespace shaderdialect::layer {

/// The accesses out of bounds that Vulkan defines.
struct Robustness {
  bool buffers = false;
  bool images = false;
  bool matrices = false;
};

/// What the layer can count on in a device.
struct Abilities {
  /// The bytes of workgroup memory that a shader of that stage may declare.
  uint32_t getWorkgroupMemory(VkShaderStageFlagBits stage) const;

  /// Why no shader can be checked; empty if they can.
  std::string lack;
  /// The stages that can write a report.
  VkShaderStageFlags stages = 0;
  /// Whether the layer may add a push constant to the program's layouts.
  bool widensLayouts = true;
  /// The features, extensions and subgroup operations that checks may use,
  /// whether or not the program's own shader does.
  std::vector<std::string> granted;
  Robustness robustness;
  /// Whether a descriptor may be null.
  bool allowsNull = false;
  /// Whether the program may write descriptors without a call.
  bool mapsDescriptors = false;
  /// Whether one draw may run its task and mesh shaders once for each view.
  bool repeatsMeshes = false;
  /// The sizes that the subgroups of a compute shader may have.
  uint32_t leastLanes = 1, mostLanes = 1;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMeshShaderPropertiesEXT mesh{};
};

class DeviceRequest {
public:
  DeviceRequest(const Instance &instance, VkPhysicalDevice physical,
                const VkDeviceCreateInfo &given);
  DeviceRequest(const DeviceRequest &) = delete;

  /// It points into this object. The program's own structures stay as they are.
  VkDeviceCreateInfo info;
  Abilities abilities;

private:
  bool copyChain();
  bool enables(std::string_view extension) const;
  std::string enableAddresses(const Instance &instance,
                              VkPhysicalDevice physical);
  void enableCore(const Instance &instance, VkPhysicalDevice physical);
  void enableOptional(const Instance &instance, VkPhysicalDevice physical);
  void readProperties(const Instance &instance, VkPhysicalDevice physical);
  void readRobustness();

  template <typename Info>
  Info *find(VkStructureType type) {
    return const_cast<Info *>(findInChain<Info>(info.pNext, type));
  }

  /// A feature of an extension that became a part of Vulkan 1.2.
  template <typename Features>
  struct Promoted {
    const char *name;
    VkBool32 Features::*own;
    VkBool32 VkPhysicalDeviceVulkan12Features::*core;
  };
  template <typename Features>
  void enablePromoted(const Instance &instance, VkPhysicalDevice physical,
                      const char *extension, VkStructureType type,
                      Features &added,
                      std::initializer_list<Promoted<Features>> wanted);

  /// Room for any structure that extends VkDeviceCreateInfo.
  union Link {
    VkBaseOutStructure header;
    std::array<char, 1024> bytes;
  };
  std::deque<Link> links;
  std::vector<const char *> extensions;
  VkPhysicalDeviceFeatures features{};
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses{};
  VkPhysicalDeviceShaderFloat16Int8Features narrowTypes{};
  VkPhysicalDeviceDescriptorIndexingFeatures indexing{};
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_FEATURES_H
