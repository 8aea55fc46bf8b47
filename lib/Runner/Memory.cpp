// Buffers, images and samplers.

#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kQuickToRead =
    kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

/// Returns whether the memory should be mapped.
Result<bool> allocate(Device::State &vk, const VkMemoryRequirements &needs,
                      Memory kind, Owned<VkDeviceMemory> &memory,
                      bool hasAddress = false) {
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

Status checkRange(const Buffer &buffer, uint64_t offset, uint64_t count) {
  if (offset > buffer.size() || count > buffer.size() - offset)
    return Error{"the range lies outside the buffer"};
  return Success{};
}

Status describeImage(const Picture &picture, const ImageOptions &options,
                     VkImageCreateInfo &image, VkImageViewCreateInfo &view) {
  Extent extent = picture.extent;
  image.imageType = VK_IMAGE_TYPE_2D;
  image.extent = {extent.width, extent.height, 1};
  image.arrayLayers = extent.layers;
  bool fits = options.arrayed || extent.layers == 1;
  switch (options.dim) {
  case spv::Dim::Dim1D:
    image.imageType = VK_IMAGE_TYPE_1D;
    view.viewType =
        options.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    fits = fits && extent.height == 1;
    break;
  case spv::Dim::Dim3D:
    image.imageType = VK_IMAGE_TYPE_3D;
    view.viewType = VK_IMAGE_VIEW_TYPE_3D;
    std::swap(image.extent.depth, image.arrayLayers);
    fits = true;
    break;
  case spv::Dim::Cube:
    image.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    view.viewType = options.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY
                                    : VK_IMAGE_VIEW_TYPE_CUBE;
    fits = extent.width == extent.height &&
           (options.arrayed ? extent.layers % 6 == 0 : extent.layers == 6);
    break;
  default:
    view.viewType =
        options.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
  if (!fits || extent.pixelCount() == 0)
    return Error{std::string("a ") + spv::DimToString(options.dim) +
                 " image cannot be " + std::to_string(extent.width) + 'x' +
                 std::to_string(extent.height) + 'x' +
                 std::to_string(extent.layers)};

  bool isDepth = picture.format.kind == PixelFormat::Kind::Depth;
  image.format = view.format = toVkFormat(picture.format);
  image.mipLevels = 1;
  image.samples = VK_SAMPLE_COUNT_1_BIT;
  image.usage =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  if (options.usage == ImageOptions::Usage::Sampled)
    image.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  else if (options.usage == ImageOptions::Usage::Storage)
    image.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  else
    image.usage |= isDepth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                           : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  VkImageAspectFlags aspect =
      isDepth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  view.subresourceRange = {aspect, 0, 1, 0, image.arrayLayers};
  return Success{};
}

Status checkSupport(const Device::State &vk, const VkImageCreateInfo &info) {
  VkImageFormatProperties most{};
  if (vk.instance->GetPhysicalDeviceImageFormatProperties(
          vk.physical, info.format, info.imageType, info.tiling, info.usage,
          info.flags, &most) != VK_SUCCESS)
    return Error{"the device does not support an image of this format"};
  SHADER_TRY(checkLimit(info.extent.width, most.maxExtent.width, "the width"));
  SHADER_TRY(
      checkLimit(info.extent.height, most.maxExtent.height, "the height"));
  SHADER_TRY(checkLimit(info.extent.depth, most.maxExtent.depth, "the depth"));
  return checkLimit(info.arrayLayers, most.maxArrayLayers, "the layer count");
}

Status upload(const Image::State &image, const VkImageSubresourceRange &range,
              const Picture &picture) {
  const Device::State &vk = *image.device.state;
  SHADER_TRY_LET(staging,
                 Buffer::create(image.device, picture.bytes, Memory::Host));
  SHADER_TRY_LET(commands, Commands::create(image.device));
  auto barrier =
      describe<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
  barrier.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
  barrier.newLayout = VK_IMAGE_LAYOUT_GENERAL;
  barrier.srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
  barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
  barrier.image = image.handle;
  barrier.subresourceRange = range;
  vk.CmdPipelineBarrier(
      commands.state->handle, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
      VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  vk.CmdCopyBufferToImage(commands.state->handle, staging.state->handle,
                          image.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                          &image.whole);
  commands.state->barrier();
  return commands.run();
}

} // namespace

Result<Buffer> Buffer::create(const Device &device, uint64_t size,
                              Memory memory) {
  Device::State &vk = *device.state;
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
      VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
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
  if (number != 0)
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

VkFormat toVkFormat(PixelFormat format) {
  if (format.kind == PixelFormat::Kind::Depth)
    return VK_FORMAT_D32_SFLOAT;
  // Formats that differ only in kind are consecutive: UNORM, SNORM, USCALED,
  // SSCALED, UINT, SINT and SFLOAT, of which 32 bits have the last three.
  constexpr std::array<int, 5> fromUint{-4, -3, 0, 1, 2};
  constexpr std::array<std::array<VkFormat, 4>, 3> uintFormats{
      {{VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8_UINT,
        VK_FORMAT_R8G8B8A8_UINT},
       {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16_UINT,
        VK_FORMAT_R16G16B16A16_UINT},
       {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32_UINT,
        VK_FORMAT_R32G32B32A32_UINT}}};
  return static_cast<VkFormat>(
      uintFormats[format.bits / 16][format.channels - 1] +
      fromUint[static_cast<size_t>(format.kind)]);
}

Result<Image> Image::create(const Device &device, const Picture &picture,
                            const ImageOptions &options) {
  Device::State &vk = *device.state;
  auto info = describe<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  auto view =
      describe<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  SHADER_TRY(describeImage(picture, options, info, view));
  SHADER_TRY(checkSupport(vk, info));
  auto image = std::make_shared<State>();
  image->device = device;
  image->format = picture.format;
  image->extent = picture.extent;
  image->whole.imageExtent = info.extent;
  image->whole.imageSubresource = {view.subresourceRange.aspectMask, 0, 0,
                                   info.arrayLayers};
  SHADER_CREATE(vk, Image, info, image->handle);
  VkMemoryRequirements needs{};
  vk.GetImageMemoryRequirements(vk.handle, image->handle, &needs);
  SHADER_TRY(allocate(vk, needs, Memory::Device, image->memory));
  SHADER_TRY(
      check(vk.BindImageMemory(vk.handle, image->handle, image->memory, 0),
            "bind an image's memory"));
  view.image = image->handle;
  SHADER_CREATE(vk, ImageView, view, image->view);
  SHADER_TRY(upload(*image, view.subresourceRange, picture));
  return Image{image};
}

Result<Picture> Image::read() const {
  size_t size = state->extent.pixelCount() * state->format.pixelBytes();
  SHADER_TRY_LET(staging, Buffer::create(state->device, size, Memory::Host));
  SHADER_TRY_LET(commands, Commands::create(state->device));
  state->device.state->CmdCopyImageToBuffer(
      commands.state->handle, state->handle, VK_IMAGE_LAYOUT_GENERAL,
      staging.state->handle, 1, &state->whole);
  commands.state->barrier();
  SHADER_TRY(commands.run());
  return Picture{state->format, state->extent, {staging.data(), size}};
}

Result<Sampler> Sampler::create(const Device &device,
                                const SamplerOptions &options) {
  auto sampler = std::make_shared<State>();
  sampler->device = device;
  auto info =
      describe<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  info.magFilter = info.minFilter =
      options.linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  // SamplerOptions::Address has Vulkan's numbering.
  info.addressModeU = info.addressModeV = info.addressModeW =
      static_cast<VkSamplerAddressMode>(options.address);
  SHADER_CREATE(*device.state, Sampler, info, sampler->handle);
  return Sampler{sampler};
}

} // namespace shaderdialect::runner
