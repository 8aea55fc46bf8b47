// Images, texel buffers and samplers.

#include "Vulkan.h"

#include <algorithm>
#include <cstring>

namespace shaderdialect::runner {
namespace {

Status describeLevelsAndSamples(const ImageOptions &options,
                                VkImageCreateInfo &image) {
  auto [width, height, depth] = image.extent;
  uint32_t chain = 0;
  for (uint32_t side = std::max({width, height, depth}); side != 0; side /= 2)
    ++chain;
  if (options.levels > chain)
    return Error{"an image of this size has at most " + std::to_string(chain) +
                 (chain == 1 ? " level" : " levels")};
  image.mipLevels = options.levels == 0 ? chain : options.levels;
  if (image.mipLevels != 1 &&
      (options.usage != ImageOptions::Usage::Sampled || options.samples != 1))
    return Error{"only a texture of one sample has several levels"};
  uint32_t samples = options.samples;
  if (samples == 0 || samples > 64 || (samples & (samples - 1)) != 0)
    return Error{"the number of samples is a power of two, up to 64"};
  if (samples != 1 && options.usage == ImageOptions::Usage::Attachment)
    return Error{"an attachment has one sample"};
  image.samples = static_cast<VkSampleCountFlagBits>(samples);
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
  SHADER_TRY(describeLevelsAndSamples(options, image));
  image.usage =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  if (options.usage == ImageOptions::Usage::Sampled)
    image.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  else if (options.usage == ImageOptions::Usage::Storage)
    image.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  else if (options.usage == ImageOptions::Usage::Either)
    image.usage |= VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
  else
    image.usage |= isDepth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                           : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  VkImageAspectFlags aspect =
      isDepth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  view.subresourceRange = {aspect, 0, image.mipLevels, 0, image.arrayLayers};
  return Success{};
}

Status checkSupport(const Device::State &vk, const VkImageCreateInfo &info) {
  VkImageFormatProperties most{};
  if (vk.instance->GetPhysicalDeviceImageFormatProperties(
          vk.physical, info.format, info.imageType, info.tiling, info.usage,
          info.flags, &most) != VK_SUCCESS)
    return Error{"the device does not support an image of this format"};
  if ((most.sampleCounts & info.samples) == 0)
    return Error{"the device does not support " + std::to_string(info.samples) +
                 " samples for an image of this format"};
  SHADER_TRY(checkLimit(info.extent.width, most.maxExtent.width, "the width"));
  SHADER_TRY(
      checkLimit(info.extent.height, most.maxExtent.height, "the height"));
  SHADER_TRY(checkLimit(info.extent.depth, most.maxExtent.depth, "the depth"));
  return checkLimit(info.arrayLayers, most.maxArrayLayers, "the layer count");
}

/// A pixel of the level before, along one axis, and its part of the mean.
struct Share {
  size_t at;
  double weight;
};

/// What pixel `at` of `count` covers of `before` pixels: one or two whole ones,
/// or parts of three if their number is odd.
std::array<Share, 3> findShares(size_t at, size_t count, size_t before) {
  std::array<Share, 3> shares{};
  size_t start = at * before, end = start + before, source = start / count;
  for (Share &share : shares) {
    size_t next = std::min((source + 1) * count, end);
    share = {source++,
             static_cast<double>(next - start) / static_cast<double>(before)};
    start = next;
  }
  return shares;
}

/// The next level: each pixel is the mean of the area or volume that it covers.
Picture halve(const Picture &picture, bool isVolume) {
  auto [width, height, layers] = picture.extent;
  auto half = [](uint32_t side) { return std::max(side / 2, 1U); };
  Extent extent{half(width), half(height), isVolume ? half(layers) : layers};
  auto [newWidth, newHeight, newLayers] = extent;
  Picture result = Picture::filled(picture.format, extent, {});
  for (size_t pixel = 0; pixel < extent.pixelCount(); ++pixel) {
    size_t row = pixel / newWidth;
    auto xs = findShares(pixel % newWidth, newWidth, width);
    auto ys = findShares(row % newHeight, newHeight, height);
    Color mean{};
    for (Share z : findShares(row / newHeight, newLayers, layers))
      for (Share y : ys)
        for (Share x : xs) {
          double weight = x.weight * y.weight * z.weight;
          if (weight == 0)
            continue;
          Color color = picture.get((z.at * height + y.at) * width + x.at);
          for (size_t channel = 0; channel < mean.size(); ++channel)
            mean[channel] += color[channel] * weight;
        }
    result.set(pixel, mean);
  }
  return result;
}

Status copyLevels(const Commands &commands, const Image::State &image,
                  uint32_t levels, const Picture &picture) {
  VkBufferImageCopy region = image.whole;
  bool isVolume = region.imageExtent.depth != 1;
  Picture smaller;
  const Picture *level = &picture;
  for (uint32_t index = 0; index < levels; ++index) {
    if (index != 0) {
      smaller = halve(*level, isVolume);
      level = &smaller;
    }
    auto [width, height, layers] = level->extent;
    region.imageExtent = {width, height, isVolume ? layers : 1};
    region.imageSubresource.mipLevel = index;
    SHADER_TRY_LET(staging,
                   Buffer::create(image.device, level->bytes, Memory::Host));
    commands.state->kept.push_back(staging.state);
    image.device.state->CmdCopyBufferToImage(
        commands.state->handle, staging.state->handle, image.handle,
        VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  }
  return Success{};
}

/// Vulkan copies nothing from a buffer to a multisampled image.
Status clearSamples(const Commands &commands, const Image::State &image,
                    const VkImageSubresourceRange &range,
                    const Picture &picture) {
  Color color = picture.get(0);
  if (picture.format.kind == PixelFormat::Kind::Depth ||
      Picture::filled(picture.format, picture.extent, color).bytes !=
          picture.bytes)
    return Error{"a multisampled image starts in one colour"};
  PixelFormat wide{picture.format.isInteger() ? picture.format.kind
                                              : PixelFormat::Kind::Float,
                   32, 4};
  VkClearColorValue value{};
  std::memcpy(&value, Picture::filled(wide, {}, color).bytes.data(),
              sizeof(value));
  image.device.state->CmdClearColorImage(commands.state->handle, image.handle,
                                         VK_IMAGE_LAYOUT_GENERAL, &value, 1,
                                         &range);
  return Success{};
}

/// Drops the old contents, once all earlier commands have done with them.
Status upload(const Image::State &image, const Picture &picture) {
  const VkImageSubresourceRange &range = image.range;
  const Device::State &vk = *image.device.state;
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
      commands.state->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  SHADER_TRY(image.samples == 1
                 ? copyLevels(commands, image, range.levelCount, picture)
                 : clearSamples(commands, image, range, picture));
  commands.state->barrier();
  return commands.run();
}

Status createTexelBuffer(Image::State &image, const Picture &picture,
                         const ImageOptions &options) {
  Device::State &vk = *image.device.state;
  if (picture.extent.width == 0 ||
      picture.extent.pixelCount() != picture.extent.width ||
      options.levels != 1 || options.samples != 1)
    return Error{"a texel buffer is one row of one level and one sample"};
  SHADER_TRY(checkLimit(picture.extent.width, vk.limits.maxTexelBufferElements,
                        "the number of texels"));
  auto view = describe<VkBufferViewCreateInfo>(
      VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO);
  view.format = toVkFormat(picture.format);
  VkFormatProperties properties{};
  vk.instance->GetPhysicalDeviceFormatProperties(vk.physical, view.format,
                                                 &properties);
  // The buffer has both usages, and a view inherits them.
  VkFormatFeatureFlags needed = VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT |
                                VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
  if ((properties.bufferFeatures & needed) != needed)
    return Error{"the device does not support a texel buffer of this format"};
  SHADER_TRY_LET(texels,
                 Buffer::create(image.device, picture.bytes, Memory::Device));
  image.texels = texels;
  view.buffer = texels.state->handle;
  view.range = texels.size();
  SHADER_CREATE(vk, BufferView, view, image.texelView);
  return Success{};
}

} // namespace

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
  auto image = std::make_shared<State>();
  image->device = device;
  image->format = picture.format;
  image->extent = picture.extent;
  image->samples = options.samples;
  if (options.dim == spv::Dim::Buffer) {
    SHADER_TRY(createTexelBuffer(*image, picture, options));
    return Image{image};
  }
  auto info = describe<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  auto view =
      describe<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  SHADER_TRY(describeImage(picture, options, info, view));
  SHADER_TRY(checkSupport(vk, info));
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
  image->range = view.subresourceRange;
  SHADER_TRY(upload(*image, picture));
  return Image{image};
}

Result<Picture> Image::read() const {
  size_t size = state->extent.pixelCount() * state->format.pixelBytes();
  if (state->samples != 1)
    return Error{"a multisampled image cannot be read back"};
  if (state->texels.state) {
    Picture row{state->format, state->extent, std::string(size, '\0')};
    SHADER_TRY(state->texels.read(0, row.bytes.data(), size));
    return row;
  }
  SHADER_TRY_LET(staging, Buffer::create(state->device, size, Memory::Host));
  SHADER_TRY_LET(commands, Commands::create(state->device));
  state->device.state->CmdCopyImageToBuffer(
      commands.state->handle, state->handle, VK_IMAGE_LAYOUT_GENERAL,
      staging.state->handle, 1, &state->whole);
  commands.state->barrier();
  SHADER_TRY(commands.run());
  return Picture{state->format, state->extent, {staging.data(), size}};
}

Status Image::write(std::string_view bytes) const {
  if (bytes.size() != state->extent.pixelCount() * state->format.pixelBytes())
    return Error{"the image has another size"};
  if (state->texels.state)
    return state->texels.write(0, bytes);
  return upload(*state, {state->format, state->extent, std::string(bytes)});
}

Result<Sampler> Sampler::create(const Device &device,
                                const SamplerOptions &options) {
  auto sampler = std::make_shared<State>();
  sampler->device = device;
  auto info =
      describe<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  info.magFilter = info.minFilter =
      options.linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  info.mipmapMode = options.linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR
                                   : VK_SAMPLER_MIPMAP_MODE_NEAREST;
  info.maxLod = VK_LOD_CLAMP_NONE;
  // SamplerOptions::Address has Vulkan's numbering.
  info.addressModeU = info.addressModeV = info.addressModeW =
      static_cast<VkSamplerAddressMode>(options.address);
  SHADER_CREATE(*device.state, Sampler, info, sampler->handle);
  return Sampler{sampler};
}

} // namespace shaderdialect::runner
