#include "Vulkan/Features.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace shaderdialect::layer {

/// A task or mesh shader's variables share their memory with its payload, which
/// may take all that its own limit allows.
uint32_t Abilities::getWorkgroupMemory(VkShaderStageFlagBits stage) const {
  auto leave = [](uint32_t total, uint32_t taken) {
    return total - std::min(total, taken);
  };
  if (stage == VK_SHADER_STAGE_TASK_BIT_EXT)
    return std::min(
        mesh.maxTaskSharedMemorySize,
        leave(mesh.maxTaskPayloadAndSharedMemorySize, mesh.maxTaskPayloadSize));
  if (stage == VK_SHADER_STAGE_MESH_BIT_EXT)
    return std::min(
        mesh.maxMeshSharedMemorySize,
        leave(mesh.maxMeshPayloadAndSharedMemorySize, mesh.maxTaskPayloadSize));
  return properties.limits.maxComputeSharedMemorySize;
}

DeviceRequest::DeviceRequest(const Instance &instance,
                             VkPhysicalDevice physical,
                             const VkDeviceCreateInfo &given)
    : info(given),
      extensions(given.ppEnabledExtensionNames,
                 given.ppEnabledExtensionNames + given.enabledExtensionCount) {
  instance.next.GetPhysicalDeviceProperties(physical, &abilities.properties);
  abilities.lack = copyChain() ? enableAddresses(instance, physical)
                               : "the process has too many open files";
  if (!abilities.lack.empty()) {
    info = given;
    abilities.widensLayouts = false;
    return;
  }
  // The last three are part of Vulkan 1.1. A stage that cannot store is never
  // compiled.
  abilities.granted = {"bufferDeviceAddress",
                       "fragmentStoresAndAtomics",
                       "vertexPipelineStoresAndAtomics",
                       "vulkanMemoryModelDeviceScope",
                       "VK_KHR_buffer_device_address",
                       "VK_KHR_device_group",
                       "VK_KHR_maintenance3",
                       "VK_KHR_storage_buffer_storage_class"};
  enableCore(instance, physical);
  enableOptional(instance, physical);
  readProperties(instance, physical);
  readRobustness();
  abilities.mapsDescriptors =
      enables(VK_VALVE_DESCRIPTOR_SET_HOST_MAPPING_EXTENSION_NAME);
  // With these, the program describes its push constants, or has the driver
  // rely on them, in places that the layer does not rewrite.
  for (const char *name : {VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME,
                           VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME,
                           VK_NV_PER_STAGE_DESCRIPTOR_SET_EXTENSION_NAME,
                           VK_KHR_PIPELINE_BINARY_EXTENSION_NAME})
    abilities.widensLayouts &= !enables(name);
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
}

bool DeviceRequest::enables(std::string_view extension) const {
  return std::count(extensions.begin(), extensions.end(), extension) != 0;
}

/// The program's chain may be read-only, and may hold structures newer than our
/// headers, whose sizes are unknown. So each is copied with the bytes after it.
/// The kernel does the reading, since it stops at a page that is not mapped,
/// and since AddressSanitizer does not watch it.
bool DeviceRequest::copyChain() {
  constexpr uintptr_t kPageBytes = 4096;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    return false;
  Descriptor reader(ends[0]), writer(ends[1]);
  const auto *given = static_cast<const VkBaseInStructure *>(info.pNext);
  for (; given; given = given->pNext) {
    auto start = reinterpret_cast<uintptr_t>(given);
    size_t inPage = std::min(sizeof(Link), kPageBytes - start % kPageBytes);
    syscall(SYS_write, *writer, start, inPage);
    syscall(SYS_write, *writer, start + inPage, sizeof(Link) - inPage);
    Link &copy = links.emplace_back();
    if (read(*reader, &copy, sizeof(Link)) < static_cast<ssize_t>(inPage))
      return false;
    if (links.size() == 1)
      info.pNext = &copy;
    else
      links[links.size() - 2].header.pNext = &copy.header;
  }
  return true;
}

template <typename Features>
static Features queryFeatures(const Instance &instance,
                              VkPhysicalDevice physical, VkStructureType type) {
  auto features = describe<Features>(type);
  auto all = describe<VkPhysicalDeviceFeatures2>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  all.pNext = &features;
  instance.next.GetPhysicalDeviceFeatures2(physical, &all);
  return features;
}

static bool offers(const Instance &instance, VkPhysicalDevice physical,
                   std::string_view name) {
  uint32_t count = 0;
  auto enumerate = instance.next.EnumerateDeviceExtensionProperties;
  enumerate(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  enumerate(physical, nullptr, &count, all.data());
  return std::any_of(all.begin(), all.end(), [&](const auto &extension) {
    return extension.extensionName == name;
  });
}

/// Returns what stands in the way, if anything does.
std::string DeviceRequest::enableAddresses(const Instance &instance,
                                           VkPhysicalDevice physical) {
  constexpr auto kAddresses =
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES;
  constexpr auto kMemoryModel =
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES;
  using Addresses = VkPhysicalDeviceBufferDeviceAddressFeatures;
  using MemoryModel = VkPhysicalDeviceVulkanMemoryModelFeatures;
  const char *extension = VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME;

  uint32_t version =
      std::min(instance.apiVersion, abilities.properties.apiVersion);
  bool isCore = version >= VK_API_VERSION_1_2;
  if (version < VK_API_VERSION_1_1)
    return "it lacks Vulkan 1.1";
  if (!(isCore || offers(instance, physical, extension)) ||
      !queryFeatures<Addresses>(instance, physical, kAddresses)
           .bufferDeviceAddress)
    return "it lacks the feature bufferDeviceAddress";
  if (enables(VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME))
    return "the program enables VK_EXT_buffer_device_address, which rules out "
           "VK_KHR_buffer_device_address";
  if (auto *group = find<VkDeviceGroupDeviceCreateInfo>(
          VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
      group && group->physicalDeviceCount > 1)
    return "it is a group of several devices";
  for (const auto &queues :
       Span(info.pQueueCreateInfos, info.queueCreateInfoCount))
    if (queues.flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
      return "it has protected queues, whose shaders cannot write a report";

  auto *core = find<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  if (core) {
    core->bufferDeviceAddress = VK_TRUE;
  } else if (auto *own = find<Addresses>(kAddresses)) {
    own->bufferDeviceAddress = VK_TRUE;
  } else {
    addresses = {kAddresses, const_cast<void *>(info.pNext), VK_TRUE, VK_FALSE,
                 VK_FALSE};
    info.pNext = &addresses;
  }
  if (!isCore && !enables(extension))
    extensions.push_back(extension);

  // Reports are written with atomics of device scope.
  auto enableScope = [&](auto *model) {
    if (!model || !model->vulkanMemoryModel)
      return true;
    model->vulkanMemoryModelDeviceScope =
        queryFeatures<MemoryModel>(instance, physical, kMemoryModel)
            .vulkanMemoryModelDeviceScope;
    return model->vulkanMemoryModelDeviceScope == VK_TRUE;
  };
  if (!enableScope(core) || !enableScope(find<MemoryModel>(kMemoryModel)))
    return "it lacks the feature vulkanMemoryModelDeviceScope";
  return {};
}

void DeviceRequest::enableCore(const Instance &instance,
                               VkPhysicalDevice physical) {
  VkPhysicalDeviceFeatures *enabled = &features;
  if (auto *all = find<VkPhysicalDeviceFeatures2>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
    enabled = &all->features;
  } else {
    if (info.pEnabledFeatures)
      features = *info.pEnabledFeatures;
    info.pEnabledFeatures = &features;
  }
  abilities.robustness.buffers = enabled->robustBufferAccess;

  VkPhysicalDeviceFeatures offered{};
  instance.next.GetPhysicalDeviceFeatures(physical, &offered);
  enabled->vertexPipelineStoresAndAtomics |=
      offered.vertexPipelineStoresAndAtomics;
  enabled->fragmentStoresAndAtomics |= offered.fragmentStoresAndAtomics;
  using Core = VkPhysicalDeviceFeatures;
  for (auto [name, member] : {std::pair("shaderInt16", &Core::shaderInt16),
                              std::pair("shaderInt64", &Core::shaderInt64)}) {
    enabled->*member |= offered.*member;
    if (offered.*member)
      abilities.granted.emplace_back(name);
  }
  VkShaderStageFlags &stages = abilities.stages = VK_SHADER_STAGE_COMPUTE_BIT;
  if (offered.vertexPipelineStoresAndAtomics)
    stages |= VK_SHADER_STAGE_ALL_GRAPHICS & ~VK_SHADER_STAGE_FRAGMENT_BIT;
  if (offered.fragmentStoresAndAtomics)
    stages |= VK_SHADER_STAGE_FRAGMENT_BIT;
  if (enables(VK_EXT_MESH_SHADER_EXTENSION_NAME) ||
      enables(VK_NV_MESH_SHADER_EXTENSION_NAME))
    stages |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  if (enables(VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME) ||
      enables(VK_NV_RAY_TRACING_EXTENSION_NAME))
    stages |= kRayTracingStages;
}

/// Enables those of `wanted` that the device has. `added` joins the chain if
/// the program has no structure for them.
template <typename Features>
void DeviceRequest::enablePromoted(
    const Instance &instance, VkPhysicalDevice physical, const char *extension,
    VkStructureType type, Features &added,
    std::initializer_list<Promoted<Features>> wanted) {
  if (std::min(instance.apiVersion, abilities.properties.apiVersion) <
          VK_API_VERSION_1_2 &&
      !enables(extension)) {
    if (!offers(instance, physical, extension))
      return;
    extensions.push_back(extension);
  }
  abilities.granted.emplace_back(extension);
  auto *core = find<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  auto *own = find<Features>(type);
  if (!core && !own) {
    own = &added;
    added.sType = type;
    added.pNext = const_cast<void *>(std::exchange(info.pNext, &added));
  }
  auto offered = queryFeatures<Features>(instance, physical, type);
  for (const Promoted<Features> &feature : wanted) {
    if (!(offered.*feature.own))
      continue;
    (core ? core->*feature.core : own->*feature.own) = VK_TRUE;
    abilities.granted.emplace_back(feature.name);
  }
}

void DeviceRequest::enableOptional(const Instance &instance,
                                   VkPhysicalDevice physical) {
#define SHADER_FEATURE(own, name)                                              \
  {#name, &decltype(own)::name, &VkPhysicalDeviceVulkan12Features::name}
  // A shader may only load and store 8 or 16 bits, without the features to
  // compute with them. The zero that stands in for a bad read needs those.
  enablePromoted(instance, physical, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME,
                 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
                 narrowTypes,
                 {SHADER_FEATURE(narrowTypes, shaderFloat16),
                  SHADER_FEATURE(narrowTypes, shaderInt8)});
  // Behind a check, an index that was uniform may no longer be.
  enablePromoted(
      instance, physical, VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES, indexing,
      {SHADER_FEATURE(indexing, shaderUniformBufferArrayNonUniformIndexing),
       SHADER_FEATURE(indexing, shaderSampledImageArrayNonUniformIndexing),
       SHADER_FEATURE(indexing, shaderStorageBufferArrayNonUniformIndexing),
       SHADER_FEATURE(indexing, shaderStorageImageArrayNonUniformIndexing),
       SHADER_FEATURE(indexing, shaderInputAttachmentArrayNonUniformIndexing),
       SHADER_FEATURE(indexing,
                      shaderUniformTexelBufferArrayNonUniformIndexing),
       SHADER_FEATURE(indexing,
                      shaderStorageTexelBufferArrayNonUniformIndexing)});
#undef SHADER_FEATURE
}

void DeviceRequest::readProperties(const Instance &instance,
                                   VkPhysicalDevice physical) {
  auto subgroups = describe<VkPhysicalDeviceSubgroupProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  if (enables(VK_EXT_MESH_SHADER_EXTENSION_NAME)) {
    abilities.mesh.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT;
    subgroups.pNext = &abilities.mesh;
  }
  auto sizes = describe<VkPhysicalDeviceSubgroupSizeControlProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  if (abilities.properties.apiVersion >= VK_API_VERSION_1_3 ||
      enables(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
    sizes.pNext = std::exchange(subgroups.pNext, &sizes);
  VkPhysicalDeviceProperties2 all{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups, {}};
  instance.next.GetPhysicalDeviceProperties2(physical, &all);
  abilities.mostLanes =
      std::max({sizes.maxSubgroupSize, subgroups.subgroupSize, 1U});
  abilities.leastLanes =
      sizes.minSubgroupSize != 0 ? sizes.minSubgroupSize : abilities.mostLanes;
  // These are in the order of VkSubgroupFeatureFlagBits.
  VkSubgroupFeatureFlags bit = 1;
  for (const char *name : {"basic", "vote", "arithmetic", "ballot", "shuffle",
                           "shuffle_relative", "clustered", "quad"})
    if (subgroups.supportedOperations & std::exchange(bit, bit << 1))
      abilities.granted.emplace_back(name);
  if (auto *mesh = find<VkPhysicalDeviceMeshShaderFeaturesEXT>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT))
    abilities.repeatsMeshes = mesh->multiviewMeshShader;
}

void DeviceRequest::readRobustness() {
  bool &images = abilities.robustness.images;
  if (auto *core = find<VkPhysicalDeviceVulkan13Features>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES))
    images |= core->robustImageAccess;
  if (auto *first = find<VkPhysicalDeviceImageRobustnessFeatures>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES))
    images |= first->robustImageAccess;
  bool &matrices = abilities.robustness.matrices;
  if (auto *common = find<VkPhysicalDeviceCooperativeMatrixFeaturesKHR>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR))
    matrices |= common->cooperativeMatrixRobustBufferAccess;
  if (auto *nvidia = find<VkPhysicalDeviceCooperativeMatrixFeaturesNV>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV))
    matrices |= nvidia->cooperativeMatrixRobustBufferAccess;
  // robustBufferAccess2 requires robustBufferAccess.
  if (auto *second = find<VkPhysicalDeviceRobustness2FeaturesEXT>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT)) {
    images |= second->robustImageAccess2;
    abilities.allowsNull = second->nullDescriptor;
  }
}

} // namespace shaderdialect::layer
