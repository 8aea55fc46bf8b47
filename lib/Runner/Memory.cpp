// Device memory and buffers.

#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kQuickToRead =
    kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

Status checkRange(const Buffer &buffer, uint64_t offset, uint64_t count) {
  if (offset > buffer.size() || count > buffer.size() - offset)
    return Error{"the range lies outside the buffer"};
  return Success{};
}

} // namespace

Result<bool> allocate(Device::State &vk, const VkMemoryRequirements &needs,
                      Memory kind, Owned<VkDeviceMemory> &memory,
                      bool hasAddress) {
  // Vulkan guarantees a type with the second of each pair.
  for (VkMemoryPropertyFlags wanted :
       kind == Memory::Host ? std::array{kQuickToRead, kMappable}
                            : std::array{kLocal | kQuickToRead, kLocal}) {
    for (uint32_t i = 0; i < vk.memory.memoryTypeCount; ++i) {
      const VkMemoryType &type = vk.memory.memoryTypes[i];
      if (!(needs.memoryTypeBits >> i & 1) ||
          (type.propertyFlags & wanted) != wanted)
        continue;
      SHADER_TRY(checkLimit(needs.size,
                            vk.memory.memoryHeaps[type.heapIndex].size,
                            "the size in bytes of an allocation"));
      auto info = describe<VkMemoryAllocateInfo>(
          VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
      info.allocationSize = needs.size;
      info.memoryTypeIndex = i;
      auto flags = describe<VkMemoryAllocateFlagsInfo>(
          VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
      flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
      info.pNext = hasAddress ? &flags : nullptr;
      SHADER_TRY(
          check(vk.AllocateMemory(vk.handle, &info, nullptr,
                                  memory.receive(vk.handle, vk.FreeMemory)),
                "allocate device memory"));
      return (wanted & kMappable) != 0;
    }
  }
  return Error{"the device has no suitable kind of memory"};
}

Result<Buffer> Buffer::create(const Device &device, uint64_t size,
                              Memory memory) {
  Device::State &vk = *device.state;
  SHADER_TRY(checkProcess());
  SHADER_TRY(checkLimit(size, vk.limits.maxStorageBufferRange,
                        "the size in bytes of a buffer"));
  auto buffer = std::make_shared<State>();
  buffer->device = device;
  buffer->size = size;
  auto info =
      describe<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  // Vulkan has no empty buffer, and fills whole words.
  info.size = std::max<uint64_t>((size + 3) / 4 * 4, 4);
  info.usage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
      VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
      VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
      VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  if (vk.hasAddresses())
    info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  SHADER_CREATE(vk, Buffer, info, buffer->handle);
  VkMemoryRequirements needs{};
  vk.GetBufferMemoryRequirements(vk.handle, buffer->handle, &needs);
  SHADER_TRY_LET(
      isMapped, allocate(vk, needs, memory, buffer->memory, vk.hasAddresses()));
  SHADER_TRY(
      check(vk.BindBufferMemory(vk.handle, buffer->handle, buffer->memory, 0),
            "bind a buffer's memory"));
  void *data = nullptr;
  if (isMapped)
    SHADER_TRY(check(
        vk.MapMemory(vk.handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, &data),
        "map a buffer"));
  buffer->data = static_cast<char *>(data);
  return Buffer{buffer};
}

Result<Buffer> Buffer::create(const Device &device, std::string_view bytes,
                              Memory memory) {
  SHADER_TRY_LET(buffer, create(device, bytes.size(), memory));
  SHADER_TRY(buffer.write(0, bytes));
  return buffer;
}

uint64_t Buffer::size() const { return state->size; }
char *Buffer::data() const { return state->data; }

Result<uint64_t> Buffer::address(std::string name) const {
  Device::State &vk = *state->device.state;
  if (!vk.hasAddresses())
    return Error{"a buffer has an address only on a device that was opened "
                 "with the feature bufferDeviceAddress"};
  if (state->number == 0) {
    auto info = describe<VkBufferDeviceAddressInfo>(
        VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
    info.buffer = state->handle;
    state->address = vk.GetBufferDeviceAddress(vk.handle, &info);
    state->number = vk.addresses.add(state->address, size(), std::move(name));
  }
  return state->address;
}

Buffer::State::~State() {
  if (number != 0 && !isForked())
    device.state->addresses.remove(number);
}

Result<Mirror> Mirror::create(const Device &device, uint64_t size,
                              uint64_t visibleSize) {
  SHADER_TRY_LET(buffer, Buffer::create(device, size, Memory::Device));
  if (buffer.data())
    return Mirror{buffer, buffer};
  SHADER_TRY_LET(host, Buffer::create(device, visibleSize, Memory::Host));
  return Mirror{buffer, host};
}

Status Buffer::write(uint64_t offset, std::string_view bytes) const {
  SHADER_TRY(checkRange(*this, offset, bytes.size()));
  if (data()) {
    std::copy(bytes.begin(), bytes.end(), data() + offset);
    return Success{};
  }
  SHADER_TRY_LET(staging, create(state->device, bytes, Memory::Host));
  SHADER_TRY_LET(commands, Commands::create(state->device));
  SHADER_TRY(commands.copy(staging, 0, *this, offset, bytes.size()));
  return commands.run();
}

Status Buffer::read(uint64_t offset, char *bytes, uint64_t count) const {
  SHADER_TRY(checkRange(*this, offset, count));
  if (data()) {
    std::copy_n(data() + offset, count, bytes);
    return Success{};
  }
  SHADER_TRY_LET(staging, create(state->device, count, Memory::Host));
  SHADER_TRY_LET(commands, Commands::create(state->device));
  SHADER_TRY(commands.copy(*this, offset, staging, 0, count));
  SHADER_TRY(commands.run());
  std::copy_n(staging.data(), count, bytes);
  return Success{};
}

} // namespace shaderdialect::runner
