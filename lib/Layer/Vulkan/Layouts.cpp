#include "Vulkan/Device.h"

#include <algorithm>

namespace shaderdialect::layer {

/// A stage may have only one range, and a push must name every stage whose
/// range it overlaps. So the program's ranges become one that runs to the end.
/// The other stages get only the root, and keep the values that other layouts
/// pushed for them.
static PushLayout widen(const Device &device,
                        Span<const VkPushConstantRange> ranges) {
  PushLayout push;
  uint32_t rootOffset = device.getRootOffset();
  uint32_t start = rootOffset, end = 0;
  VkShaderStageFlags own = 0;
  for (const VkPushConstantRange &range : ranges) {
    start = std::min(start, range.offset);
    end = std::max(end, range.offset + range.size);
    own |= range.stageFlags;
  }
  if (end > rootOffset) {
    push.ranges.assign(ranges.begin(), ranges.end());
    return push;
  }
  push.ownStages = own;
  push.rootStages = own | device.abilities.stages;
  if (own != 0)
    push.ranges.push_back({own, start, rootOffset + kRootBytes - start});
  if (push.rootStages != own)
    push.ranges.push_back({push.rootStages & ~own, rootOffset, kRootBytes});
  return push;
}

static const PushLayout *getPushLayout(Device &device,
                                       Span<const VkPushConstantRange> ranges,
                                       VkPipelineLayoutCreateFlags flags) {
  if (!device.abilities.widensLayouts)
    return nullptr;
  PushLayout push = widen(device, ranges);
  // This flag is a part of compatibility too.
  flags &= VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT;
  std::vector<uint32_t> key{flags, push.rootStages};
  for (const VkPushConstantRange &range : push.ranges)
    key.insert(key.end(), {range.stageFlags, range.offset, range.size});

  std::lock_guard lock(device.pushLayoutMutex);
  if (auto found = device.pushLayouts.find(key);
      found != device.pushLayouts.end())
    return &found->second;
  auto info = describe<VkPipelineLayoutCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  info.flags = flags;
  info.pushConstantRangeCount = push.ranges.size();
  info.pPushConstantRanges = push.ranges.data();
  if (device.next.CreatePipelineLayout(device.handle, &info, nullptr,
                                       &push.handle) != VK_SUCCESS)
    return nullptr;
  return &device.pushLayouts.emplace(key, std::move(push)).first->second;
}

Layout::Layout(Device &device, Span<const VkDescriptorSetLayout> setLayouts,
               Span<const VkPushConstantRange> ranges,
               VkPipelineLayoutCreateFlags flags)
    : push(getPushLayout(device, ranges, flags)) {
  for (VkDescriptorSetLayout set : setLayouts)
    sets.push_back(device.setLayouts.find(set));
}

static VkResult createSetLayout(VkDevice handle,
                                const VkDescriptorSetLayoutCreateInfo *info,
                                const VkAllocationCallbacks *allocator,
                                VkDescriptorSetLayout *layout) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.CreateDescriptorSetLayout(handle, info, allocator, layout);
  if (result != VK_SUCCESS)
    return result;
  auto known = std::make_shared<SetLayout>(*info);
  if (device.abilities.mapsDescriptors)
    known->hiddenBy = "may be written through a mapping";
  device.setLayouts.insert(*layout, std::move(known));
  return result;
}

static VkResult createLayout(VkDevice handle,
                             const VkPipelineLayoutCreateInfo *given,
                             const VkAllocationCallbacks *allocator,
                             VkPipelineLayout *created) {
  Device &device = getDevice(handle);
  VkPipelineLayoutCreateInfo info = *given;
  auto layout = std::make_shared<Layout>(
      device, Span(info.pSetLayouts, info.setLayoutCount),
      Span(info.pPushConstantRanges, info.pushConstantRangeCount), info.flags);
  if (layout->push) {
    info.pushConstantRangeCount = layout->push->ranges.size();
    info.pPushConstantRanges = layout->push->ranges.data();
  }
  VkResult result =
      device.next.CreatePipelineLayout(handle, &info, allocator, created);
  if (result != VK_SUCCESS)
    return result;
  if (!allocator)
    layout->kept = std::make_shared<KeptLayout>(device, *created);
  device.layouts.insert(*created, std::move(layout));
  return result;
}

KeptLayout::~KeptLayout() {
  device.next.DestroyPipelineLayout(device.handle, handle, nullptr);
}

static void destroyLayout(VkDevice handle, VkPipelineLayout object,
                          const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  if (auto layout = device.layouts.erase(object); !layout || !layout->kept)
    device.next.DestroyPipelineLayout(handle, object, allocator);
}

void addLayoutHooks(Hooks &hooks) {
  SHADER_HOOK(CreateDescriptorSetLayout, createSetLayout);
  SHADER_HOOK(DestroyDescriptorSetLayout,
              destroyAndForget<&Device::setLayouts,
                               &DeviceFunctions::DestroyDescriptorSetLayout>);
  SHADER_HOOK(CreatePipelineLayout, createLayout);
  SHADER_HOOK(DestroyPipelineLayout, destroyLayout);
}

} // namespace shaderdialect::layer
