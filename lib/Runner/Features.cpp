// Asks a device what it offers, and enables some of it, by Vulkan's registry.

#include "Features.h"

#include <cassert>
#include <cstring>

namespace shaderdialect::runner {
namespace {

using reflection::Requirements;
using vulkan::Extension;
using vulkan::Member;
using vulkan::Structure;

/// What reflection and pipelines may ask for that no capability names, besides
/// the features whose names start with "shader".
constexpr std::string_view kOtherShaderFeatures[] = {
    "cooperativeMatrixWorkgroupScope",
    "fragmentStoresAndAtomics",
    "maintenance4",
    "maintenance5",
    "maintenance8",
    "maintenance9",
    "meshShader",
    "scalarBlockLayout",
    "subgroupBroadcastDynamicId",
    "taskShader",
    "uniformBufferStandardLayout",
    "vertexPipelineStoresAndAtomics",
    "workgroupMemoryExplicitLayoutScalarBlockLayout"};

/// The extensions for shaders that `enablesSpirv && !hasCommands` misses.
constexpr std::string_view kOtherShaderExtensions[] = {
    "VK_EXT_mesh_shader",
    "VK_EXT_shader_uniform_buffer_unsized_array",
    "VK_KHR_dynamic_rendering", // VK_KHR_maintenance5 depends on it.
    "VK_KHR_maintenance4",
    "VK_KHR_maintenance5",
    "VK_KHR_maintenance8",
    "VK_KHR_maintenance9",
    "VK_KHR_zero_initialize_workgroup_memory"};

bool has(const std::set<std::string> &names, std::string_view name) {
  return names.count(std::string(name)) != 0;
}

/// Whether a host can enable `extension` without commands that the runner
/// lacks, on a device of that version.
bool servesShaders(const Extension &extension, uint32_t version) {
  if (!(extension.enablesSpirv && !extension.hasCommands) &&
      !vulkan::Names(kOtherShaderExtensions).contains(extension.name))
    return false;
  auto isServed = [&](std::string_view name) {
    const Extension &other = *vulkan::findExtension(name);
    return other.promoted <= version || servesShaders(other, version);
  };
  return std::any_of(extension.dependencies.begin(),
                     extension.dependencies.end(), [&](const auto &dependency) {
                       return dependency.version <= version &&
                              std::all_of(dependency.extensions.begin(),
                                          dependency.extensions.end(),
                                          isServed);
                     });
}

bool isShaderFeature(std::string_view name) {
  if (name.substr(0, 6) == "shader" ||
      vulkan::Names(kOtherShaderFeatures).contains(name))
    return true;
  for (const vulkan::Capability &capability : vulkan::getCapabilities())
    for (const vulkan::Enabler &enabler : capability.enablers)
      if (enabler.feature == name)
        return true;
  return false;
}

/// Of the three degrees of independence, each includes those that are less.
bool includes(const Member &member, uint32_t actual, uint32_t wanted) {
  static_assert(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY == 0 &&
                VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL == 1);
  if (member.isMask)
    return (actual & wanted) != 0;
  return actual == wanted ||
         actual == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
}

} // namespace

Chain::Chain(vulkan::List<Structure> structures, const Requirements &device) {
  for (const Structure &structure : structures) {
    bool isPresent =
        structure.version <= device.vulkanMinorVersion
            ? structure.isSummary
            : std::any_of(
                  structure.extensions.begin(), structure.extensions.end(),
                  [&](auto name) { return has(device.extensions, name); });
    if (isPresent)
      links.push_back(
          {&structure, std::vector<uint64_t>((structure.size + 7) / 8)});
  }
  assert(!links.empty() && links.front().structure == structures.begin());
  connect();
}

void Chain::connect() {
  VkBaseOutStructure *next = nullptr;
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    VkBaseOutStructure header{
        static_cast<VkStructureType>(link->structure->type), next};
    std::memcpy(link->storage.data(), &header, sizeof(header));
    next = reinterpret_cast<VkBaseOutStructure *>(link->storage.data());
  }
}

uint32_t Chain::Link::read(const Member &member) const {
  uint32_t word = 0;
  std::memcpy(&word,
              reinterpret_cast<const char *>(storage.data()) + member.offset,
              sizeof(word));
  return word;
}

void Chain::keepOnly(const std::set<std::string> &names) {
  std::vector<Link> kept;
  for (Link &link : links) {
    bool isUsed = kept.empty();
    for (const Member &member : link.structure->members) {
      if (has(names, member.name))
        isUsed |= link.read(member) != 0;
      else
        std::memset(reinterpret_cast<char *>(link.storage.data()) +
                        member.offset,
                    0, sizeof(VkBool32));
    }
    if (isUsed)
      kept.push_back(std::move(link));
  }
  links = std::move(kept);
  connect();
}

Chain queryFeatures(const Device::State &device, const Requirements &within) {
  Chain features(vulkan::getFeatureStructures(), within);
  device.instance->GetPhysicalDeviceFeatures2(
      device.physical, features.head<VkPhysicalDeviceFeatures2>());
  return features;
}

Requirements findOffers(const Device::State &device, uint32_t version,
                        const std::set<std::string> &listed,
                        const std::optional<Requirements> &needed) {
  Requirements offered;
  offered.vulkanMinorVersion = version;
  for (const Extension &extension : vulkan::getExtensions()) {
    // Where features took its place, an extension may be more than its version.
    bool isBuiltIn =
        extension.promoted <= version && extension.successorFeatures.empty();
    if (isBuiltIn ||
        (!needed && has(listed, extension.name) &&
         (extension.promoted <= version ? extension.enablesSpirv
                                        : servesShaders(extension, version))))
      offered.extensions.emplace(extension.name);
  }
  if (needed)
    for (const std::string &name : needed->extensions)
      if (has(listed, name))
        offered.extensions.insert(name);

  queryFeatures(device, offered)
      .forEach([&](const Member &member, uint32_t isSupported) {
        if (isSupported && (needed ? has(needed->features, member.name)
                                   : isShaderFeature(member.name)))
          offered.features.emplace(member.name);
      });

  Chain properties(vulkan::getPropertyStructures(), offered);
  device.instance->GetPhysicalDeviceProperties2(
      device.physical, properties.head<VkPhysicalDeviceProperties2>());
  properties.forEach([&](const Member &member, uint32_t actual) {
    for (const vulkan::Value &value : member.values) {
      if (!includes(member, actual, value.number))
        continue;
      if (member.name == "subgroupSupportedOperations")
        offered.subgroupOperations.insert(
            reflection::subgroupOperationName(value.name));
      offered.properties.emplace(member.name, value.name);
    }
  });
  return offered;
}

std::vector<const char *> chooseExtensions(Requirements &enabled) {
  std::vector<const char *> names;
  for (const std::string &name : enabled.extensions) {
    const Extension *known = vulkan::findExtension(name);
    bool isPromoted = known && known->promoted <= enabled.vulkanMinorVersion;
    if (isPromoted && known->successorFeatures.empty())
      continue;
    names.push_back(name.c_str());
    // VUID-VkDeviceCreateInfo-ppEnabledExtensions-02835 and its neighbours.
    if (isPromoted)
      for (std::string_view feature : known->successorFeatures)
        enabled.features.emplace(feature);
  }
  return names;
}

} // namespace shaderdialect::runner
