// Vulkan's registry, vk.xml, as constant tables: what enables each capability
// and extension of SPIR-V, and where a device states its features and
// properties. This part of the grammar needs neither LLVM nor Vulkan's headers.

#ifndef SHADERDIALECT_GRAMMAR_VULKAN_H
#define SHADERDIALECT_GRAMMAR_VULKAN_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shaderdialect::vulkan {

/// A version is the x of Vulkan 1.x. This one stands for none of them.
constexpr uint32_t kNever = ~0U;

/// A view of a constant array.
template <typename T>
class List {
public:
  constexpr List() = default;
  template <size_t N>
  constexpr List(const T (&array)[N]) : first(array), count(N) {}

  const T *begin() const { return first; }
  const T *end() const { return first + count; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  bool contains(const T &item) const {
    return std::find(begin(), end(), item) != end();
  }

private:
  const T *first = nullptr;
  size_t count = 0;
};

using Names = List<std::string_view>;

/// A version together with some device extensions.
struct Dependency {
  uint32_t version;
  Names extensions;
};

/// A device extension.
struct Extension {
  std::string_view name;
  /// The version that has it built in.
  uint32_t promoted;
  /// Any one of these allows it to be enabled.
  List<Dependency> dependencies;
  /// The features that every device with this extension has.
  Names mandatoryFeatures;
  /// The features that took its place when it was promoted. A host that names
  /// both it and their structure must enable them.
  Names successorFeatures;
  /// Whether it enables a capability or an extension of SPIR-V.
  bool enablesSpirv;
  /// Whether it adds commands to a device.
  bool hasCommands;
};

struct Value {
  std::string_view name;
  uint32_t number;
};

/// A feature or property of 32 bits.
struct Member {
  std::string_view name;
  uint32_t offset;
  /// The bits of a mask, among which VK_TRUE counts, or else the enumerants.
  List<Value> values;
  bool isMask;
};

/// One link of the chain of a device's features or properties.
struct Structure {
  /// Its VkStructureType.
  uint32_t type;
  uint32_t size;
  /// That version, or any one of the extensions, declares it.
  uint32_t version;
  Names extensions;
  /// Whether it gathers all that a version added. It then stands in for the
  /// other structures of that version, which must not be chained with it.
  bool isSummary;
  List<Member> members;
};

/// One way to be allowed a part of SPIR-V: the version or else the extension,
/// and with it any feature, or any property that has the value.
struct Enabler {
  uint32_t version;
  std::string_view extension;
  std::string_view feature;
  std::string_view property;
  std::string_view value;
};

struct Capability {
  uint32_t value;
  /// Any one is enough.
  List<Enabler> enablers;
  /// Those that declaring this one declares too.
  List<uint32_t> implied;
};

struct SpirvExtension {
  std::string_view name;
  List<Enabler> enablers;
};

/// Each of these is null for what the registry does not have.
const Extension *findExtension(std::string_view name);
const Capability *findCapability(uint32_t value);
const SpirvExtension *findSpirvExtension(std::string_view name);

List<Extension> getExtensions();
List<Capability> getCapabilities();

/// The first of each list starts the chain. Properties are only those that are
/// booleans, stages, subgroup operations or the independence of float controls.
List<Structure> getFeatureStructures();
List<Structure> getPropertyStructures();

} // namespace shaderdialect::vulkan

#endif // SHADERDIALECT_GRAMMAR_VULKAN_H
