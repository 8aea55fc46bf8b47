// What each descriptor of a set holds, and the table that tells shaders so.
//
// A set has one table, which each write and each end of a resource changes in
// place. So it is right for updates after binding too, and a draw copies
// nothing.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_DESCRIPTORSET_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_DESCRIPTORSET_H

#include "Vulkan/Recording.h"
#include "Vulkan/Resources.h"

namespace shaderdialect::layer {

struct SetLayout {
  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo &info);

  struct Binding {
    uint32_t number = 0;
    VkDescriptorType type{};
    /// Bytes, for an inline uniform block.
    uint32_t count = 0;
    VkDescriptorBindingFlags flags = 0;
    bool hasImmutableSamplers = false;
  };
  /// Those that have descriptors, in order. Each one's index is its slot.
  std::vector<Binding> bindings;
  /// A set serves a shader only if their layouts agree in this hash.
  uint64_t shape = 0;
  uint32_t dynamicCount = 0;
  /// What keeps the layer from seeing its descriptors; null if nothing does.
  const char *hiddenBy = nullptr;
};

/// A write, or an entry of a template.
struct Update {
  Update(const VkWriteDescriptorSet &write);
  Update(const VkDescriptorUpdateTemplateEntry &entry, const void *data);

  uint32_t binding = 0, element = 0, count = 0;
  VkDescriptorType type{};
  /// The description of the first descriptor, if its type is a known one.
  const void *data = nullptr;
  size_t stride = 0;
};

/// The sets that were allocated from it. The program synchronizes its use.
using DescriptorPool = std::unordered_set<VkDescriptorSet>;

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint point{};
};

/// The lock of the device's resources guards it. A shared lock is enough for
/// what is const, and for a set that is pushed, which one command buffer owns.
class DescriptorSet {
public:
  DescriptorSet(std::shared_ptr<const SetLayout> layout, uint32_t variableCount,
                bool isPushed);
  DescriptorSet(const DescriptorSet &) = delete;

  void write(const Update &update, Resources &resources, bool allowsNull);
  void copy(const DescriptorSet &source, const VkCopyDescriptorSet &info);

  /// Takes a resource that has ended from one of its holders.
  void lose(Holder holder, const Resource &resource);

  /// Lets go of the resources and the table, for good.
  void release(BlockPool &pool);

  /// Null until `makeTable` has found memory.
  Block getTable() const { return table; }
  Block makeTable(BlockPool &pool);

  /// Whether these dynamic offsets leave any buffer less than its range.
  bool isShortenedBy(const uint32_t *offsets) const;

  /// The state of the first element of `slot`, under the dynamic offsets of the
  /// whole set if there are any.
  uint32_t getBoundState(uint32_t slot,
                         const std::vector<uint32_t> &offsets) const;

  /// A table of the set as it is now, with the offsets if there are any.
  Block copyTable(Recording &recording, const uint32_t *offsets) const;

  const std::shared_ptr<const SetLayout> layout;
  const bool isPushed;

private:
  struct Part {
    Resource *resource = nullptr;
    bool hasEnded = false;
  };
  struct Contents {
    uint32_t state = report::kNeverWritten;
    /// The bytes from a buffer's offset to its end.
    VkDeviceSize available = 0;
    Part main, sampler;
  };
  struct Element : Contents {
    std::list<Holder>::iterator mainHolder, samplerHolder;
  };
  struct Slot {
    /// Its elements, as a range of those of the whole set.
    uint32_t first = 0, count = 0;
    /// The state of every element, where no write can change it.
    std::optional<uint32_t> fixedState;
    uint32_t usableCount = 0;
    /// As in the table.
    uint32_t fallback = 0;
  };

  template <typename Visit>
  void walk(uint32_t binding, uint32_t element, uint32_t count,
            Visit visit) const;
  static Contents read(const Update &update, uint32_t index, bool takesSampler,
                       Resources &resources, bool allowsNull);
  Contents getContents(uint32_t slot, uint32_t element) const;
  uint32_t getState(uint32_t slot, uint32_t element) const;
  uint32_t getState(uint32_t slot, uint32_t element, uint32_t offset) const;
  void store(uint32_t slot, uint32_t element, Contents contents);
  void noteChange(uint32_t slot, uint32_t element, uint32_t before);
  void fill(Block block, const uint32_t *offsets, bool isCopy) const;
  uint32_t countWords(bool isCopy) const;
  bool isLeftOutOfCopies(uint32_t slot) const;

  std::vector<Slot> slots;
  uint32_t elementCount = 0;
  /// Most of a large array is never written, so a page is empty until it is.
  std::vector<std::vector<Element>> pages;
  Block table;
  bool isReleased = false;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_DESCRIPTORSET_H
