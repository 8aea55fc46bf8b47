// Follows the descriptor sets that a command buffer binds and pushes, and finds
// the tables of a command's root.
//
// A set stays here until another takes its number, even if an incompatible
// layout disturbs it. A valid program binds it anew before a shader uses it,
// and no shader gets the table of a set whose bindings are not its own.

#include "Vulkan/CommandBuffer.h"

namespace shaderdialect::layer {

static Block findTable(Call &call, BoundSet &bound) {
  if (bound.table)
    return bound.table;
  Device &device = call.device;
  DescriptorSet &set = *bound.set;
  const uint32_t *offsets =
      bound.offsets.empty() ? nullptr : bound.offsets.data();
  {
    std::shared_lock lock(device.resources.mutex);
    bound.table = set.isPushed || (offsets && set.isShortenedBy(offsets))
                      ? set.copyTable(*call.state.recording, offsets)
                      : set.getTable();
  }
  if (!bound.table) {
    std::unique_lock lock(device.resources.mutex);
    bound.table = set.isPushed ? Block() : set.makeTable(device.pool);
  }
  if (!bound.table)
    noteNoMemory(device);
  return bound.table;
}

void Call::addTables(Bound &bound, const Program &program, HostTables &tables) {
  for (const auto &[number, layout] : program.tables) {
    if (number >= tables.size())
      tables.resize(number + 1);
    if (number < report::kStampTable)
      tables[number] = device.getTable(number);
    if (number < report::kFirstSetTable)
      continue;
    size_t index = number - report::kFirstSetTable;
    if (!layout || index >= bound.descriptorSets.size())
      continue;
    BoundSet &set = bound.descriptorSets[index];
    if (set.set && set.set->layout->shape == layout->shape)
      tables[number] = findTable(*this, set);
  }
}

namespace {
/// The bind points that one call concerns.
class Points {
public:
  Points(VkPipelineBindPoint point) {
    if (std::optional<Action> action = getAction(point))
      has[static_cast<size_t>(*action)] = true;
  }

  static Points of(VkShaderStageFlags stages) {
    constexpr VkShaderStageFlags kGraphics = VK_SHADER_STAGE_ALL_GRAPHICS |
                                             VK_SHADER_STAGE_TASK_BIT_EXT |
                                             VK_SHADER_STAGE_MESH_BIT_EXT;
    Points points(VK_PIPELINE_BIND_POINT_MAX_ENUM);
    points.has[static_cast<size_t>(Action::Draw)] = stages & kGraphics;
    points.has[static_cast<size_t>(Action::Dispatch)] =
        stages & VK_SHADER_STAGE_COMPUTE_BIT;
    points.has[static_cast<size_t>(Action::Trace)] = stages & kRayTracingStages;
    return points;
  }

  /// Calls `change` with what each has as set `number`.
  template <typename Change>
  void change(Call &call, uint32_t number, Change change) const {
    for (size_t index = 0; index < has.size(); ++index) {
      if (!has[index])
        continue;
      std::vector<BoundSet> &sets = call.state.bound[index].descriptorSets;
      if (number >= sets.size())
        sets.resize(number + 1);
      change(sets[number]);
      sets[number].table = {};
      call.noteChange(static_cast<Action>(index));
    }
  }

private:
  std::array<bool, kActionCount> has{};
};
} // namespace

static void bind(Call &call, Points points, uint32_t number,
                 Span<const VkDescriptorSet> handles,
                 Span<const uint32_t> offsets) {
  const uint32_t *next = offsets.begin();
  for (VkDescriptorSet handle : handles) {
    std::shared_ptr<DescriptorSet> set =
        call.device.descriptorSets.find(handle);
    uint32_t count = set ? set->layout->dynamicCount : 0;
    if (count > offsets.end() - next)
      count = 0;
    points.change(call, number++, [&](BoundSet &bound) {
      bound.set = set;
      bound.offsets.assign(next, next + count);
    });
    next += count;
  }
}

static void bindSets(VkCommandBuffer handle, VkPipelineBindPoint point,
                     VkPipelineLayout layout, uint32_t first, uint32_t count,
                     const VkDescriptorSet *sets, uint32_t offsetCount,
                     const uint32_t *offsets) {
  Call call(handle);
  call.device.next.CmdBindDescriptorSets(handle, point, layout, first, count,
                                         sets, offsetCount, offsets);
  bind(call, point, first, {sets, count}, {offsets, offsetCount});
}

static void bindSets2(VkCommandBuffer handle,
                      const VkBindDescriptorSetsInfo *info) {
  Call call(handle);
  call.device.next.CmdBindDescriptorSets2(handle, info);
  bind(call, Points::of(info->stageFlags), info->firstSet,
       {info->pDescriptorSets, info->descriptorSetCount},
       {info->pDynamicOffsets, info->dynamicOffsetCount});
}

/// A call may describe its pipeline layout in its chain, in place of a handle.
static std::shared_ptr<const SetLayout> findSetLayout(Device &device,
                                                      VkPipelineLayout handle,
                                                      const void *chain,
                                                      uint32_t number) {
  if (std::shared_ptr<Layout> layout = device.layouts.find(handle))
    return number < layout->sets.size() ? layout->sets[number] : nullptr;
  const auto *info = findInChain<VkPipelineLayoutCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  return info && number < info->setLayoutCount
             ? device.setLayouts.find(info->pSetLayouts[number])
             : nullptr;
}

/// A push adds to the earlier ones with the same layout. `describe` makes an
/// Update of each of `parts`.
template <typename Parts, typename Describe>
static void push(Call &call, Points points, VkPipelineLayout handle,
                 const void *chain, uint32_t number, const Parts &parts,
                 Describe describe) {
  Device &device = call.device;
  auto layout = findSetLayout(device, handle, chain, number);
  points.change(call, number, [&](BoundSet &bound) {
    if (!layout) {
      bound = {};
      return;
    }
    if (!bound.set || !bound.set->isPushed ||
        bound.set->layout->shape != layout->shape)
      bound = {std::make_shared<DescriptorSet>(layout, 0, /*isPushed=*/true)};
    std::shared_lock lock(device.resources.mutex);
    for (const auto &part : parts)
      bound.set->write(describe(part), device.resources,
                       device.abilities.allowsNull);
  });
}

static void pushWrites(Call &call, Points points, VkPipelineLayout layout,
                       const void *chain, uint32_t number,
                       Span<const VkWriteDescriptorSet> writes) {
  push(call, points, layout, chain, number, writes,
       [](const VkWriteDescriptorSet &write) { return Update(write); });
}

static void pushData(Call &call, VkDescriptorUpdateTemplate form,
                     VkPipelineLayout layout, const void *chain,
                     uint32_t number, const void *data) {
  if (std::shared_ptr<UpdateTemplate> known = call.device.templates.find(form))
    push(call, known->point, layout, chain, number, known->entries,
         [&](const VkDescriptorUpdateTemplateEntry &entry) {
           return Update(entry, data);
         });
}

static void pushSet(VkCommandBuffer handle, VkPipelineBindPoint point,
                    VkPipelineLayout layout, uint32_t number, uint32_t count,
                    const VkWriteDescriptorSet *writes) {
  Call call(handle);
  call.device.next.CmdPushDescriptorSet(handle, point, layout, number, count,
                                        writes);
  pushWrites(call, point, layout, nullptr, number, {writes, count});
}

static void pushSet2(VkCommandBuffer handle,
                     const VkPushDescriptorSetInfo *info) {
  Call call(handle);
  call.device.next.CmdPushDescriptorSet2(handle, info);
  pushWrites(call, Points::of(info->stageFlags), info->layout, info->pNext,
             info->set, {info->pDescriptorWrites, info->descriptorWriteCount});
}

static void pushWithTemplate(VkCommandBuffer handle,
                             VkDescriptorUpdateTemplate form,
                             VkPipelineLayout layout, uint32_t number,
                             const void *data) {
  Call call(handle);
  call.device.next.CmdPushDescriptorSetWithTemplate(handle, form, layout,
                                                    number, data);
  pushData(call, form, layout, nullptr, number, data);
}

static void pushWithTemplate2(VkCommandBuffer handle,
                              const VkPushDescriptorSetWithTemplateInfo *info) {
  Call call(handle);
  // The validation layer writes its own handles into `info`.
  pushData(call, info->descriptorUpdateTemplate, info->layout, info->pNext,
           info->set, info->pData);
  call.device.next.CmdPushDescriptorSetWithTemplate2(handle, info);
}

void addBindingHooks(Hooks &hooks) {
  SHADER_HOOK(CmdBindDescriptorSets, bindSets);
  SHADER_HOOK(CmdBindDescriptorSets2, bindSets2);
  SHADER_HOOK(CmdPushDescriptorSet, pushSet);
  SHADER_HOOK(CmdPushDescriptorSet2, pushSet2);
  SHADER_HOOK(CmdPushDescriptorSetWithTemplate, pushWithTemplate);
  SHADER_HOOK(CmdPushDescriptorSetWithTemplate2, pushWithTemplate2);
}

} // namespace shaderdialect::layer
