// Memory that both shaders and the layer reach: the first by a device address,
// the second through a coherent mapping.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_MEMORY_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_MEMORY_H

#include "Vulkan/Instance.h"

namespace shaderdialect::layer {

struct Block {
  explicit operator bool() const { return words; }

  /// Removes that many words from the start, and returns them.
  Block split(uint32_t count);

  uint32_t *words = nullptr;
  VkDeviceAddress address = 0;
  uint32_t wordCount = 0;
};

/// Hands out blocks of a few fixed sizes. Any thread may use it.
class BlockPool {
public:
  BlockPool(const Instance &instance, VkPhysicalDevice physical,
            const VkDeviceCreateInfo &info, VkDevice device,
            const DeviceFunctions &next);
  ~BlockPool();

  /// A zeroed block, or a null one if the device has no memory left.
  Block take(uint32_t wordCount);

  /// The block must be null or zeroed.
  void give(Block block);

  /// A block of at least that size with any contents, or a null one.
  Block borrow(uint32_t wordCount);
  void giveBack(Block block);

  /// The size of the heap that blocks come from while it has room.
  uint64_t getFastBytes() const;

private:
  using Unused = std::map<uint32_t, std::vector<Block>>;
  Block takeFrom(Unused &lists, uint32_t wordCount);
  Block addChunk(uint32_t wordCount);

  VkDevice device;
  const DeviceFunctions &next;
  VkPhysicalDeviceMemoryProperties properties{};
  std::vector<uint32_t> families;

  std::mutex mutex;
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> chunks;
  /// What was never taken of the last chunk.
  Block rest;
  Unused zeroed, used;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_MEMORY_H
