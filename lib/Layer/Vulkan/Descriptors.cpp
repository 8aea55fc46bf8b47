// Follows the program's descriptor sets from their pools through their updates.

#include "Vulkan/Device.h"

namespace shaderdialect::layer {

static VkResult allocateSets(VkDevice handle,
                             const VkDescriptorSetAllocateInfo *info,
                             VkDescriptorSet *sets) {
  Device &device = getDevice(handle);
  VkResult result = device.next.AllocateDescriptorSets(handle, info, sets);
  if (result != VK_SUCCESS)
    return result;
  const auto *counts = findInChain<
      VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info->pNext,
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  std::shared_ptr<DescriptorPool> pool =
      device.descriptorPools.find(info->descriptorPool);
  for (uint32_t index = 0; pool && index < info->descriptorSetCount; ++index) {
    auto layout = device.setLayouts.find(info->pSetLayouts[index]);
    if (!layout)
      continue;
    uint32_t count = counts && index < counts->descriptorSetCount
                         ? counts->pDescriptorCounts[index]
                         : 0;
    device.descriptorSets.insert(
        sets[index], std::make_shared<DescriptorSet>(std::move(layout), count,
                                                     /*isPushed=*/false));
    pool->insert(sets[index]);
  }
  return result;
}

template <typename Range>
static void release(Device &device, const Range &handles) {
  std::unique_lock lock(device.resources.mutex);
  for (VkDescriptorSet handle : handles)
    if (std::shared_ptr<DescriptorSet> set =
            device.descriptorSets.erase(handle))
      set->release(device.pool);
}

static VkResult freeSets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
                         const VkDescriptorSet *sets) {
  Device &device = getDevice(handle);
  release(device, Span(sets, count));
  if (std::shared_ptr<DescriptorPool> known = device.descriptorPools.find(pool))
    for (VkDescriptorSet set : Span(sets, count))
      known->erase(set);
  return device.next.FreeDescriptorSets(handle, pool, count, sets);
}

static VkResult createPool(VkDevice handle,
                           const VkDescriptorPoolCreateInfo *info,
                           const VkAllocationCallbacks *allocator,
                           VkDescriptorPool *pool) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.CreateDescriptorPool(handle, info, allocator, pool);
  if (result == VK_SUCCESS)
    device.descriptorPools.insert(*pool, std::make_shared<DescriptorPool>());
  return result;
}

static VkResult resetPool(VkDevice handle, VkDescriptorPool pool,
                          VkDescriptorPoolResetFlags flags) {
  Device &device = getDevice(handle);
  if (std::shared_ptr<DescriptorPool> known = device.descriptorPools.find(pool))
    release(device, std::exchange(*known, {}));
  return device.next.ResetDescriptorPool(handle, pool, flags);
}

static void destroyPool(VkDevice handle, VkDescriptorPool pool,
                        const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  if (std::shared_ptr<DescriptorPool> known =
          device.descriptorPools.erase(pool))
    release(device, *known);
  device.next.DestroyDescriptorPool(handle, pool, allocator);
}

static void updateSets(VkDevice handle, uint32_t writeCount,
                       const VkWriteDescriptorSet *writes, uint32_t copyCount,
                       const VkCopyDescriptorSet *copies) {
  Device &device = getDevice(handle);
  device.next.UpdateDescriptorSets(handle, writeCount, writes, copyCount,
                                   copies);
  std::unique_lock lock(device.resources.mutex);
  for (const VkWriteDescriptorSet &write : Span(writes, writeCount))
    if (auto set = device.descriptorSets.find(write.dstSet))
      set->write(write, device.resources, device.abilities.allowsNull);
  for (const VkCopyDescriptorSet &copy : Span(copies, copyCount)) {
    auto source = device.descriptorSets.find(copy.srcSet);
    if (auto target = device.descriptorSets.find(copy.dstSet); source && target)
      target->copy(*source, copy);
  }
}

static VkResult createTemplate(VkDevice handle,
                               const VkDescriptorUpdateTemplateCreateInfo *info,
                               const VkAllocationCallbacks *allocator,
                               VkDescriptorUpdateTemplate *created) {
  Device &device = getDevice(handle);
  VkResult result = device.next.CreateDescriptorUpdateTemplate(
      handle, info, allocator, created);
  if (result != VK_SUCCESS)
    return result;
  Span entries(info->pDescriptorUpdateEntries,
               info->descriptorUpdateEntryCount);
  device.templates.insert(
      *created,
      std::make_shared<UpdateTemplate>(UpdateTemplate{
          {entries.begin(), entries.end()}, info->pipelineBindPoint}));
  return result;
}

static void updateWithTemplate(VkDevice handle, VkDescriptorSet target,
                               VkDescriptorUpdateTemplate form,
                               const void *data) {
  Device &device = getDevice(handle);
  device.next.UpdateDescriptorSetWithTemplate(handle, target, form, data);
  std::shared_ptr<DescriptorSet> set = device.descriptorSets.find(target);
  std::shared_ptr<UpdateTemplate> known = device.templates.find(form);
  if (!set || !known)
    return;
  std::unique_lock lock(device.resources.mutex);
  for (const VkDescriptorUpdateTemplateEntry &entry : known->entries)
    set->write({entry, data}, device.resources, device.abilities.allowsNull);
}

void addDescriptorHooks(Hooks &hooks) {
  SHADER_HOOK(CreateDescriptorPool, createPool);
  SHADER_HOOK(ResetDescriptorPool, resetPool);
  SHADER_HOOK(DestroyDescriptorPool, destroyPool);
  SHADER_HOOK(AllocateDescriptorSets, allocateSets);
  SHADER_HOOK(FreeDescriptorSets, freeSets);
  SHADER_HOOK(UpdateDescriptorSets, updateSets);
  SHADER_HOOK(CreateDescriptorUpdateTemplate, createTemplate);
  SHADER_HOOK(
      DestroyDescriptorUpdateTemplate,
      destroyAndForget<&Device::templates,
                       &DeviceFunctions::DestroyDescriptorUpdateTemplate>);
  SHADER_HOOK(UpdateDescriptorSetWithTemplate, updateWithTemplate);
}

} // namespace shaderdialect::layer
