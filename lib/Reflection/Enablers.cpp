// The registry offers several ways to most things: a version, an extension, one
// of a few features. Requirements name one, and take the one that asks least
// beyond what is needed anyway. Nothing here names a Vulkan extension.

#include "Enablers.h"
#include "ShaderDialect/Grammar/Vulkan.h"

#include <cassert>
#include <tuple>

namespace shaderdialect::reflection {
namespace {

using spv::Capability;
using vulkan::Enabler;
using vulkan::Extension;
using vulkan::kNever;
using vulkan::Structure;

bool has(const std::set<std::string> &names, std::string_view name) {
  return names.count(std::string(name)) != 0;
}

const Extension &getExtension(std::string_view name) {
  const Extension *extension = vulkan::findExtension(name);
  assert(extension && "the tables name only extensions that they describe");
  return *extension;
}

bool isBuiltIn(std::string_view extension, const Requirements &needs) {
  return getExtension(extension).promoted <= needs.vulkanMinorVersion;
}

void raiseVersion(uint32_t version, Requirements &needs) {
  assert(version != kNever);
  needs.vulkanMinorVersion = std::max(needs.vulkanMinorVersion, version);
}

void addExtension(std::string_view name, Requirements &needs) {
  if (!needs.extensions.emplace(name).second)
    return;
  const Extension &extension = getExtension(name);
  auto cost = [&](const vulkan::Dependency &dependency) {
    return std::pair(std::max(dependency.version, needs.vulkanMinorVersion),
                     dependency.extensions.size());
  };
  const vulkan::Dependency &cheapest = *std::min_element(
      extension.dependencies.begin(), extension.dependencies.end(),
      [&](const auto &a, const auto &b) { return cost(a) < cost(b); });
  raiseVersion(cheapest.version, needs);
  for (std::string_view other : cheapest.extensions)
    if (!isBuiltIn(other, needs))
      addExtension(other, needs);
  // VUID-VkDeviceCreateInfo-ppEnabledExtensions-02835 and its neighbours.
  if (isBuiltIn(name, needs))
    for (std::string_view feature : extension.successorFeatures)
      needs.features.emplace(feature);
}

/// Adds the extension or version that declares a feature or property.
void addDeclaration(vulkan::List<Structure> structures, std::string_view name,
                    Requirements &needs) {
  uint32_t version = kNever;
  std::string_view chosen;
  for (const Structure &structure : structures) {
    if (std::none_of(structure.members.begin(), structure.members.end(),
                     [&](const auto &member) { return member.name == name; }))
      continue;
    version = std::min(version, structure.version);
    for (std::string_view extension : structure.extensions) {
      if (has(needs.extensions, extension))
        return;
      // A vendor's extension often has a successor with the same members.
      if (chosen.empty() || extension.substr(0, 7) == "VK_KHR_")
        chosen = extension;
    }
  }
  if (version <= needs.vulkanMinorVersion)
    return;
  if (!chosen.empty())
    addExtension(chosen, needs);
  else if (version != kNever)
    raiseVersion(version, needs);
}

/// Whether the version or the extension of `enabler` is needed already.
bool isReached(const Enabler &enabler, const Requirements &needs) {
  if (enabler.version <= needs.vulkanMinorVersion ||
      has(needs.extensions, enabler.extension))
    return true;
  // A version takes over an extension's features and properties. It allows the
  // extension's SPIR-V only where the registry names that version too.
  return !enabler.extension.empty() && isBuiltIn(enabler.extension, needs) &&
         !(enabler.feature.empty() && enabler.property.empty());
}

/// Lower is better.
auto rank(const Enabler &enabler, const Requirements &needs) {
  bool isAskedFor = has(needs.features, enabler.feature) ||
                    needs.properties.count({std::string(enabler.property),
                                            std::string(enabler.value)}) != 0;
  bool isListed = has(needs.extensions, enabler.extension);
  bool isMandatory =
      isListed && getExtension(enabler.extension)
                      .mandatoryFeatures.contains(enabler.feature);
  return std::tuple(!isReached(enabler, needs), !isAskedFor, !isListed,
                    !isMandatory,
                    !isReached(enabler, needs) && enabler.extension.empty());
}

const Enabler &addBest(vulkan::List<Enabler> enablers, Requirements &needs) {
  assert(!enablers.empty());
  const Enabler &best = *std::min_element(
      enablers.begin(), enablers.end(), [&](const auto &a, const auto &b) {
        return rank(a, needs) < rank(b, needs);
      });
  if (!isReached(best, needs)) {
    if (best.extension.empty())
      raiseVersion(best.version, needs);
    else
      addExtension(best.extension, needs);
  }
  if (!best.feature.empty())
    needs.features.emplace(best.feature);
  if (best.property == "subgroupSupportedOperations")
    needs.subgroupOperations.insert(subgroupOperationName(best.value));
  else if (!best.property.empty())
    needs.properties.emplace(best.property, best.value);
  return best;
}

/// SPIR-V lets these be declared by others, which Vulkan allows without them:
/// a vertex shader that writes its layer needs no geometry shaders.
bool isOnlyNominallyImplied(Capability capability) {
  return capability == Capability::Geometry ||
         capability == Capability::MultiViewport ||
         capability == Capability::RayQueryKHR ||
         capability == Capability::RayTracingKHR;
}

void addCapabilities(const std::set<Capability> &declared,
                     Requirements &needs) {
  std::vector<const vulkan::Capability *> all;
  auto add = [&](uint32_t value) {
    const vulkan::Capability *found = vulkan::findCapability(value);
    if (found && !found->enablers.empty())
      all.push_back(found);
  };
  for (Capability capability : declared)
    add(static_cast<uint32_t>(capability));
  for (size_t next = 0; next != all.size();)
    for (uint32_t implied : all[next++]->implied)
      if (!isOnlyNominallyImplied(Capability{implied}))
        add(implied);
  // What leaves no choice may settle the choices of the rest.
  std::sort(all.begin(), all.end(), [](const auto *a, const auto *b) {
    return std::pair(a->enablers.size(), a->value) <
           std::pair(b->enablers.size(), b->value);
  });
  for (const vulkan::Capability *capability : all) {
    const Enabler &best = addBest(capability->enablers, needs);
    // A host on a newer version enables the feature in place of the extension.
    std::string_view feature = capability->enablers.begin()->feature;
    if (!best.extension.empty() &&
        getExtension(best.extension).successorFeatures.contains(feature))
      needs.features.emplace(feature);
  }
}

/// Some extensions of SPIR-V add no capability that a feature guards. What they
/// add then takes the feature that is the reason for Vulkan's extension.
void addMainFeature(const Extension &extension, Requirements &needs) {
  if (extension.promoted != kNever || extension.mandatoryFeatures.empty())
    return;
  for (const Structure &structure : vulkan::getFeatureStructures())
    if (structure.extensions.contains(extension.name))
      for (const vulkan::Member &member : structure.members)
        if (has(needs.features, member.name))
          return;
  needs.features.emplace(*extension.mandatoryFeatures.begin());
}

} // namespace

std::string subgroupOperationName(std::string_view bit) {
  bit.remove_prefix(std::string_view("VK_SUBGROUP_FEATURE_").size());
  std::string name(bit.substr(0, bit.find("_BIT")));
  for (char &c : name)
    c = c == '_' ? c : static_cast<char>(c - 'A' + 'a');
  return name;
}

void Requirements::addFeature(const std::string &name) {
  features.insert(name);
  addDeclaration(vulkan::getFeatureStructures(), name, *this);
}

void addEnablers(const std::set<Capability> &capabilities,
                 const std::vector<std::string> &spirvExtensions,
                 Requirements &needs) {
  Requirements given = needs;
  std::vector<std::string_view> named;
  for (const std::string &name : spirvExtensions) {
    const vulkan::SpirvExtension *known = vulkan::findSpirvExtension(name);
    if (known && !known->enablers.empty())
      named.push_back(addBest(known->enablers, needs).extension);
    else
      needs.unknownSpirvExtensions.insert(name);
  }
  addCapabilities(capabilities, needs);
  for (const std::string &feature : given.features)
    needs.addFeature(feature);
  for (const auto &[property, value] : given.properties)
    addDeclaration(vulkan::getPropertyStructures(), property, needs);
  for (std::string_view extension : named)
    if (!extension.empty())
      addMainFeature(getExtension(extension), needs);
  // Rays are traced through these.
  if (has(needs.features, "rayQuery") ||
      has(needs.features, "rayTracingPipeline"))
    needs.addFeature("accelerationStructure");

  // A higher version has some of the extensions built in that were chosen.
  if (needs.vulkanMinorVersion != given.vulkanMinorVersion) {
    given.vulkanMinorVersion = needs.vulkanMinorVersion;
    needs = std::move(given);
    addEnablers(capabilities, spirvExtensions, needs);
  }
}

} // namespace shaderdialect::reflection
