// A device's extensions, features and properties, by their names.

#ifndef SHADERDIALECT_LIB_RUNNER_FEATURES_H
#define SHADERDIALECT_LIB_RUNNER_FEATURES_H

#include "ShaderDialect/Grammar/Vulkan.h"
#include "Vulkan.h"

namespace shaderdialect::runner {

/// The structures of features, or of properties, linked by their `pNext`.
class Chain {
public:
  /// Links, zeroed, those that the version and extensions of `device` declare.
  Chain(vulkan::List<vulkan::Structure> structures,
        const reflection::Requirements &device);
  Chain(Chain &&) = default;

  template <typename Head>
  Head *head() {
    return reinterpret_cast<Head *>(links.front().storage.data());
  }

  /// Calls `visit` with each member and its value.
  template <typename Visitor>
  void forEach(Visitor visit) const {
    for (const Link &link : links)
      for (const vulkan::Member &member : link.structure->members)
        visit(member, link.read(member));
  }

  /// Turns all other features off, and unlinks the structures that have none.
  void keepOnly(const std::set<std::string> &names);

private:
  struct Link {
    uint32_t read(const vulkan::Member &member) const;

    const vulkan::Structure *structure;
    std::vector<uint64_t> storage;
  };

  void connect();

  std::vector<Link> links;
};

/// What `device` supports within a version and some of its extensions.
Chain queryFeatures(const Device::State &device,
                    const reflection::Requirements &within);

/// The properties of a device that lists the extensions `listed`, with those of
/// its extensions and features that are `needed` or, without that, that a
/// shader could use. Extensions that `version` has built in always count.
reflection::Requirements
findOffers(const Device::State &device, uint32_t version,
           const std::set<std::string> &listed,
           const std::optional<reflection::Requirements> &needed);

/// The extensions of `enabled` that must be named to create a device. Adds the
/// features that naming them obliges it to enable.
std::vector<const char *> chooseExtensions(reflection::Requirements &enabled);

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_LIB_RUNNER_FEATURES_H
