// The push constants that a compute shader would read at this point of a
// command buffer.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_PUSHEDWORDS_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_PUSHEDWORDS_H

#include "Vulkan/Layouts.h"

#include <cstring>
#include <optional>

namespace shaderdialect::layer {

class PushedWords {
public:
  void write(const PushLayout *layout, uint32_t offset, uint32_t size,
             const void *values) {
    words.resize(std::max<size_t>(words.size(), (offset + size) / 4));
    for (size_t index = 0; index < size / 4; ++index) {
      Word &word = words[offset / 4 + index];
      word.layout = layout;
      std::memcpy(&word.value, static_cast<const char *>(values) + 4 * index,
                  4);
    }
  }

  void forget(uint32_t offset, uint32_t size) {
    size_t end = std::min<size_t>(words.size(), (offset + size) / 4);
    for (size_t index = offset / 4; index < end; ++index)
      words[index].layout = nullptr;
    while (!words.empty() && !words.back().layout)
      words.pop_back();
  }

  /// Whether a word at `offset` or past it may be defined.
  bool reaches(uint32_t offset) const { return offset / 4 < words.size(); }

  /// Nothing unless the word is defined for a shader with that layout.
  std::optional<uint32_t> read(const PushLayout &layout, size_t index) const {
    if (index >= words.size() || words[index].layout != &layout)
      return std::nullopt;
    return words[index].value;
  }

  /// Each two words as an address, or as null where they are not defined.
  std::vector<VkDeviceAddress> readAddresses(const PushLayout &layout) const {
    std::vector<VkDeviceAddress> addresses(words.size() / 2);
    for (size_t index = 0; index < addresses.size(); ++index)
      if (auto low = read(layout, 2 * index),
          high = read(layout, 2 * index + 1);
          low && high)
        addresses[index] = VkDeviceAddress{*high} << 32 | *low;
    return addresses;
  }

private:
  struct Word {
    const PushLayout *layout = nullptr;
    uint32_t value = 0;
  };
  std::vector<Word> words;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_PUSHEDWORDS_H
