#include "ShaderDialect/Grammar/Vulkan.h"

#define VK_ENABLE_BETA_EXTENSIONS
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

namespace shaderdialect::vulkan {
namespace {

#include "VulkanTables.inc"

/// Searches a table that is sorted by `field`.
template <typename Row, size_t N, typename Key>
const Row *find(const Row (&table)[N], Key Row::*field, Key key) {
  const Row *row = std::partition_point(
      table, table + N, [&](const Row &other) { return other.*field < key; });
  return row != table + N && row->*field == key ? row : nullptr;
}

} // namespace

const Extension *findExtension(std::string_view name) {
  return find(kExtensions, &Extension::name, name);
}

const Capability *findCapability(uint32_t value) {
  return find(kCapabilities, &Capability::value, value);
}

const SpirvExtension *findSpirvExtension(std::string_view name) {
  return find(kSpirvExtensions, &SpirvExtension::name, name);
}

List<Extension> getExtensions() { return kExtensions; }
List<Capability> getCapabilities() { return kCapabilities; }
List<Structure> getFeatureStructures() { return kFeatureStructures; }
List<Structure> getPropertyStructures() { return kPropertyStructures; }

} // namespace shaderdialect::vulkan
