#include "Vulkan/Memory.h"

#include <cassert>

namespace shaderdialect::layer {

constexpr uint32_t kChunkWords = 1 << 20;
constexpr VkMemoryPropertyFlags kMapped =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
/// Shaders read tables and count with atomics, which are far slower across the
/// bus. So the device's own memory comes first.
constexpr std::array<VkMemoryPropertyFlags, 2> kWantedMemory{
    kMapped | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, kMapped};

Block Block::split(uint32_t count) {
  assert(count <= wordCount && "the block has that many words");
  Block first{words, address, count};
  *this = {words + count, address + VkDeviceSize{4} * count, wordCount - count};
  return first;
}

BlockPool::BlockPool(const Instance &instance, VkPhysicalDevice physical,
                     const VkDeviceCreateInfo &info, VkDevice device,
                     const DeviceFunctions &next)
    : device(device), next(next) {
  instance.next.GetPhysicalDeviceMemoryProperties(physical, &properties);
  std::set<uint32_t> used;
  for (const auto &queues :
       Span(info.pQueueCreateInfos, info.queueCreateInfoCount))
    used.insert(queues.queueFamilyIndex);
  families.assign(used.begin(), used.end());
}

BlockPool::~BlockPool() {
  for (auto [buffer, memory] : chunks) {
    next.DestroyBuffer(device, buffer, nullptr);
    next.FreeMemory(device, memory, nullptr);
  }
}

uint64_t BlockPool::getFastBytes() const {
  for (VkMemoryPropertyFlags wanted : kWantedMemory)
    for (VkMemoryType type :
         Span(properties.memoryTypes, properties.memoryTypeCount))
      if ((type.propertyFlags & wanted) == wanted)
        return properties.memoryHeaps[type.heapIndex].size;
  return 0;
}

Block BlockPool::addChunk(uint32_t wordCount) {
  auto info =
      describe<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = VkDeviceSize{4} * wordCount;
  info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  if (families.size() > 1) {
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = families.size();
    info.pQueueFamilyIndices = families.data();
  }
  VkBuffer buffer = VK_NULL_HANDLE;
  if (next.CreateBuffer(device, &info, nullptr, &buffer) != VK_SUCCESS)
    return {};
  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(device, buffer, &needs);

  VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                  nullptr,
                                  VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  for (VkMemoryPropertyFlags wanted : kWantedMemory) {
    for (uint32_t type = 0; !memory && type < properties.memoryTypeCount;
         ++type) {
      VkMemoryPropertyFlags has = properties.memoryTypes[type].propertyFlags;
      VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                      &flags, needs.size, type};
      if ((needs.memoryTypeBits >> type & 1) && (has & wanted) == wanted &&
          !(has & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD) &&
          next.AllocateMemory(device, &allocation, nullptr, &memory) < 0)
        memory = VK_NULL_HANDLE;
    }
  }
  void *mapped = nullptr;
  if (!memory || next.BindBufferMemory(device, buffer, memory, 0) < 0 ||
      next.MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped) < 0) {
    next.DestroyBuffer(device, buffer, nullptr);
    next.FreeMemory(device, memory, nullptr);
    return {};
  }
  chunks.emplace_back(buffer, memory);
  VkBufferDeviceAddressInfo address{
      VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  return {static_cast<uint32_t *>(mapped),
          next.GetBufferDeviceAddress(device, &address), wordCount};
}

Block BlockPool::takeFrom(Unused &lists, uint32_t wordCount) {
  std::lock_guard lock(mutex);
  if (std::vector<Block> &blocks = lists[wordCount]; !blocks.empty()) {
    Block block = blocks.back();
    blocks.pop_back();
    return block;
  }
  Block block;
  if (wordCount >= kChunkWords) {
    block = addChunk(wordCount);
  } else {
    if (rest.wordCount < wordCount)
      rest = addChunk(kChunkWords);
    if (rest)
      block = rest.split(wordCount);
  }
  if (block && &lists == &zeroed)
    std::memset(block.words, 0, size_t{4} * wordCount);
  return block;
}

Block BlockPool::take(uint32_t wordCount) {
  return takeFrom(zeroed, wordCount);
}

void BlockPool::give(Block block) {
  std::lock_guard lock(mutex);
  if (block)
    zeroed[block.wordCount].push_back(block);
}

Block BlockPool::borrow(uint32_t wordCount) {
  // Sizes are powers of two, so that a block finds another user.
  uint64_t size = 8;
  while (size < wordCount)
    size *= 2;
  return size > UINT32_MAX ? Block() : takeFrom(used, size);
}

void BlockPool::giveBack(Block block) {
  std::lock_guard lock(mutex);
  if (block)
    used[block.wordCount].push_back(block);
}

} // namespace shaderdialect::layer
