#include "Vulkan/Twin.h"

#include <algorithm>

namespace shaderdialect::layer {

// The structures that a twin copies.
constexpr auto kFlags = VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO;
constexpr auto kRobustness = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
constexpr auto kSubgroupSize =
    VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;

/// Each link is one that `Twin` copies, or one that only matters at first.
static bool canCopy(const void *chain) {
  for (const auto *link = static_cast<const VkBaseInStructure *>(chain); link;
       link = link->pNext) {
    switch (link->sType) {
    case kFlags:
    case kRobustness:
    case kSubgroupSize:
    case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
    case VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
    case VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT:
      continue;
    default:
      return false;
    }
  }
  return true;
}

/// The other flags of a binding let its descriptors change or be bad while a
/// command buffer stays valid.
static bool isSettledByRecording(const std::shared_ptr<const SetLayout> &set) {
  return !set || (!set->hiddenBy &&
                  std::none_of(set->bindings.begin(), set->bindings.end(),
                               [](const SetLayout::Binding &binding) {
                                 return binding.flags != 0;
                               }));
}

bool Twin::isPossible(const VkComputePipelineCreateInfo &info,
                      const Layout &layout) {
  constexpr VkPipelineCreateFlags2 kHarmless =
      VK_PIPELINE_CREATE_2_DISABLE_OPTIMIZATION_BIT |
      VK_PIPELINE_CREATE_2_ALLOW_DERIVATIVES_BIT |
      VK_PIPELINE_CREATE_2_DISPATCH_BASE_BIT |
      VK_PIPELINE_CREATE_2_CAPTURE_STATISTICS_BIT_KHR |
      VK_PIPELINE_CREATE_2_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
  return layout.kept && layout.push && layout.push->hasRoot() &&
         (getPipelineFlags(info) & ~kHarmless) == 0 && canCopy(info.pNext) &&
         canCopy(info.stage.pNext) &&
         std::all_of(layout.sets.begin(), layout.sets.end(),
                     isSettledByRecording);
}

/// If `from` has a link of that type, puts `copy` of it at the head of `chain`.
template <typename Link>
static void copyLink(const void *from, VkStructureType type, Link &copy,
                     const void *&chain) {
  if (const auto *link = findInChain<Link>(from, type)) {
    copy = *link;
    copy.pNext = const_cast<void *>(std::exchange(chain, &copy));
  }
}

/// The subgroup size that `stage` requires, if any.
static uint32_t getLanesOr(const VkPipelineShaderStageCreateInfo &stage,
                           uint32_t otherwise) {
  const auto *size =
      findInChain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          stage.pNext, kSubgroupSize);
  return size ? size->requiredSubgroupSize : otherwise;
}

Twin::Twin(Device &device, const VkComputePipelineCreateInfo &given,
           Layout layout, Stage stage, VkPipeline original,
           const Program &program)
    : original{original}, layout(std::move(layout)), shader(program.planned),
      name(program.shaders->name),
      verdicts(shader->plan,
               getLanesOr(given.stage, device.abilities.leastLanes),
               getLanesOr(given.stage, device.abilities.mostLanes),
               device.instance.instrumenter.getCache()),
      device(device), stage(std::move(stage)), info(given) {
  info.pNext = info.stage.pNext = nullptr;
  info.stage.pName = this->stage.entryPoint.c_str();
  info.stage.pSpecializationInfo = nullptr;
  info.basePipelineHandle = VK_NULL_HANDLE;

  copyLink(given.pNext, kFlags, flags, info.pNext);
  copyLink(given.pNext, kRobustness, robustness, info.pNext);
  copyLink(given.stage.pNext, kRobustness, stageRobustness, info.stage.pNext);
  copyLink(given.stage.pNext, kSubgroupSize, subgroupSize, info.stage.pNext);
}

Twin::Version Twin::instrument() {
  ProgramBuilder builder(device, layout, name);
  Version version = original;
  if (const std::vector<uint32_t> *code =
          builder.add(stage, builder.compile(stage))) {
    VkResult result = createModule(device, *code, info.stage.module);
    if (result == VK_SUCCESS) {
      result = device.next.CreateComputePipelines(
          device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &version.handle);
      device.next.DestroyShaderModule(device.handle, info.stage.module,
                                      nullptr);
    }
    if (result != VK_SUCCESS)
      builder.revert(result);
  }
  bool isInstrumented = builder.hasReplaced();
  version.program = builder.finish();
  return isInstrumented ? version : original;
}

const Twin::Version &Twin::getInstrumented() {
  std::call_once(once, [&] { instrumented = instrument(); });
  return instrumented;
}

void Twin::destroy() {
  if (instrumented.program)
    device.next.DestroyPipeline(device.handle, instrumented.handle, nullptr);
}

} // namespace shaderdialect::layer
