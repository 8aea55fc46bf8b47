// A shader module reaches the driver unchanged. Each pipeline gets modules of
// its own, since only then are the constants and the layout known.

#include "Threads.h"
#include "Vulkan/Twin.h"

#include <algorithm>
#include <deque>

namespace shaderdialect::layer {

using StageInfo = VkPipelineShaderStageCreateInfo;

static Span<const VkPipeline>
listLibraries(const VkPipelineLibraryCreateInfoKHR *info) {
  return {info ? info->pLibraries : nullptr, info ? info->libraryCount : 0};
}

template <typename Info>
static Span<const VkPipeline> getLibraries(const Info &info) {
  return listLibraries(findInChain<VkPipelineLibraryCreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
}

static Span<const VkPipeline>
getLibraries(const VkRayTracingPipelineCreateInfoKHR &info) {
  return listLibraries(info.pLibraryInfo);
}

template <typename Info>
static Span<const StageInfo> getStages(const Info &info) {
  return {info.pStages, info.stageCount};
}

static Span<const StageInfo>
getStages(const VkComputePipelineCreateInfo &info) {
  return {&info.stage, 1};
}

/// A library without shader state, or a pipeline that only links libraries, may
/// leave anything in pStages.
static Span<const StageInfo>
getStages(const VkGraphicsPipelineCreateInfo &info) {
  const auto *parts = findInChain<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  constexpr VkGraphicsPipelineLibraryFlagsEXT kShaders =
      VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
  bool hasShaders =
      parts
          ? (parts->flags & kShaders) != 0
          : !(getPipelineFlags(info) & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR) &&
                getLibraries(info).count == 0;
  return {info.pStages, hasShaders ? info.stageCount : 0};
}

template <typename Info>
static void setStages(Info &info, const std::vector<StageInfo> &stages) {
  info.pStages = stages.data();
}

static void setStages(VkComputePipelineCreateInfo &info,
                      const std::vector<StageInfo> &stages) {
  info.stage = stages.front();
}

/// A stage's own structure takes the place of its pipeline's.
static Robustness getRobustness(Robustness device, const void *pipelineChain,
                                const void *stageChain) {
  constexpr auto kType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
  using Info = VkPipelineRobustnessCreateInfo;
  const Info *info = findInChain<Info>(stageChain, kType);
  if (!info)
    info = findInChain<Info>(pipelineChain, kType);
  if (!info)
    return device;
  auto isRobust = [&](VkPipelineRobustnessBufferBehavior behavior) {
    return behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
               ? device.buffers
               : behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  };
  return {isRobust(info->storageBuffers) || isRobust(info->uniformBuffers),
          info->images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT
              ? device.images
              : info->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED,
          device.matrices};
}

/// The stage's binary is null if it names none.
static Stage readStage(Device &device, const void *pipelineChain,
                       const StageInfo &info) {
  Stage stage;
  if (auto module = device.modules.find(info.module)) {
    stage.binary = module->binary;
    stage.name = module->name.get();
  } else if (const auto *code = findInChain<VkShaderModuleCreateInfo>(
                 info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    stage.binary = std::make_shared<Binary>(code->pCode, code->codeSize);
  }
  if (const auto *name = findInChain<VkDebugUtilsObjectNameInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
      name && name->pObjectName)
    stage.name = name->pObjectName;
  stage.stage = info.stage;
  stage.entryPoint = info.pName;
  stage.constants = readConstants(info.pSpecializationInfo);
  stage.robustness =
      getRobustness(device.abilities.robustness, pipelineChain, info.pNext);
  return stage;
}

/// Why none of a pipeline's shaders can be replaced; null if they can.
template <typename Info>
static const char *findObstacle(const Info &info) {
  if (const auto *binaries = findInChain<VkPipelineBinaryInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
      binaries && binaries->binaryCount != 0)
    return "its pipeline is made from pipeline binaries";
  if (getPipelineFlags(info) & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR)
    return "the program keeps its pipeline's binaries for later runs";
  if (getPipelineFlags(info) & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT)
    return "its pipeline uses descriptor heaps";
  if (findInChain<VkBaseInStructure>(
          info.pNext,
          VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV))
    return "its pipeline has shader groups";
  return nullptr;
}

/// A module's identifier could find an unchecked shader in the driver's cache.
/// A program that gives one must be ready to hear that it found nothing.
static bool hasOnlyIdentifier(const StageInfo &stage) {
  const auto *identifier = findInChain<
      VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
      stage.pNext,
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
  return identifier && identifier->identifierSize != 0;
}

static Layout findLayout(Device &device, VkPipelineLayout handle) {
  std::shared_ptr<Layout> layout = device.layouts.find(handle);
  return layout ? *layout : Layout();
}

namespace {
/// One pipeline's instrumented stages, and their modules.
class Replacement {
public:
  Replacement(Device &device, const Layout &layout, const void *chain,
              Span<const StageInfo> given, const char *obstacle, bool wantsPlan)
      : builder(device, layout), stages(given.begin(), given.end()),
        device(device) {
    read.reserve(stages.size());
    for (const StageInfo &info : stages)
      read.push_back(readStage(device, chain, info));
    std::vector<std::shared_ptr<const Shader>> shaders(read.size());
    forEachInParallel(read.size(), [&](size_t index) {
      if (!obstacle && read[index].binary)
        shaders[index] = builder.compile(read[index], wantsPlan);
    });
    for (size_t index = 0; index < read.size(); ++index) {
      const Stage &stage = read[index];
      if (obstacle || !stage.binary)
        builder.skip(stage.binary ? stage.binary->hash : kUnknownHash,
                     obstacle ? obstacle : "its code is not known");
      else if (const std::vector<uint32_t> *code =
                   builder.add(stage, shaders[index]))
        replace(stages[index], *code);
    }
    if (obstacle && stages.empty())
      builder.skip(kUnknownHash, obstacle);
    const VkSpecializationInfo *constants = builder.getConstants();
    for (StageInfo *info : replaced)
      info->pSpecializationInfo = constants;
  }

  ~Replacement() {
    for (StageInfo *info : replaced)
      device.next.DestroyShaderModule(device.handle, info->module, nullptr);
  }

  ProgramBuilder builder;
  std::vector<Stage> read;
  std::vector<StageInfo> stages;
  /// The first failure to create a module.
  VkResult result = VK_SUCCESS;

private:
  /// A module takes precedence over code in the stage's chain.
  void replace(StageInfo &stage, const std::vector<uint32_t> &code) {
    if (result == VK_SUCCESS)
      result = createModule(device, code, stage.module);
    if (result == VK_SUCCESS)
      replaced.push_back(&stage);
  }

  Device &device;
  std::vector<StageInfo *> replaced;
};
} // namespace

/// Makes one pipeline. `create` takes a cache, one description and the handle.
template <typename Info, typename Create>
static VkResult createPipeline(Device &device, VkPipelineCache cache,
                               const Info &given, VkPipeline &pipeline,
                               Create create) {
  Span<const StageInfo> stages = getStages(given);
  if (device.abilities.lack.empty() &&
      std::any_of(stages.begin(), stages.end(), hasOnlyIdentifier))
    return VK_PIPELINE_COMPILE_REQUIRED;

  constexpr bool kIsCompute = std::is_same_v<Info, VkComputePipelineCreateInfo>;
  Layout layout = findLayout(device, given.layout);
  bool wantsPlan = false;
  if constexpr (kIsCompute)
    wantsPlan =
        device.instance.settings.proves && Twin::isPossible(given, layout);
  Replacement replacement(device, layout, given.pNext, stages,
                          findObstacle(given), wantsPlan);
  std::vector<std::shared_ptr<Program>> libraries;
  for (VkPipeline handle : getLibraries(given))
    if (std::shared_ptr<Program> library = device.pipelines.find(handle))
      libraries.push_back(std::move(library));
  // The program's cache must never hold an instrumented shader.
  if (std::any_of(libraries.begin(), libraries.end(), [](const auto &library) {
        return !library->shaders->shaders.empty();
      }))
    cache = VK_NULL_HANDLE;

  VkResult result = replacement.result;
  if (replacement.builder.hasReplaced()) {
    Info info = given;
    setStages(info, replacement.stages);
    if (result == VK_SUCCESS)
      result = create(VK_NULL_HANDLE, info, pipeline);
    if (result < 0)
      replacement.builder.revert(result);
  }
  if (!replacement.builder.hasReplaced())
    result = create(cache, given, pipeline);
  if (result < 0 || !pipeline)
    return result;

  std::shared_ptr<Program> program = replacement.builder.finish();
  for (const std::shared_ptr<Program> &library : libraries)
    program->link(*library);
  if constexpr (kIsCompute)
    if (program->planned)
      program->twin = std::make_shared<Twin>(
          device, given, std::move(layout), std::move(replacement.read.front()),
          pipeline, *program);
  device.pipelines.insert(pipeline, std::move(program));
  return result;
}

/// Pipelines are made one by one, so that each can fall back alone.
template <typename Info, typename Create>
static VkResult createEach(Device &device, VkPipelineCache cache,
                           Span<const Info> infos, VkPipeline *pipelines,
                           Create create) {
  std::fill_n(pipelines, infos.count, VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (size_t index = 0; index < infos.count; ++index) {
    Info info = infos.first[index];
    VkPipelineCreateFlags2 flags = getPipelineFlags(info);
    VkResult result = VK_SUCCESS;
    if ((flags & VK_PIPELINE_CREATE_2_DERIVATIVE_BIT) &&
        info.basePipelineIndex >= 0) {
      info.basePipelineHandle = pipelines[info.basePipelineIndex];
      info.basePipelineIndex = -1;
      if (!info.basePipelineHandle)
        result = worst;
    }
    if (result == VK_SUCCESS)
      result = createPipeline(device, cache, info, pipelines[index], create);
    if (result == VK_SUCCESS)
      continue;
    worst = worst < 0 ? worst : result;
    if (flags & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT)
      break;
  }
  return worst;
}

template <auto Next, typename Info>
static VkResult createPipelines(VkDevice handle, VkPipelineCache cache,
                                uint32_t count, const Info *infos,
                                const VkAllocationCallbacks *allocator,
                                VkPipeline *pipelines) {
  Device &device = getDevice(handle);
  return createEach(
      device, cache, Span(infos, count), pipelines,
      [&](VkPipelineCache used, const Info &info, VkPipeline &pipeline) {
        return (device.next.*Next)(handle, used, 1, &info, allocator,
                                   &pipeline);
      });
}

/// A deferred operation would outlive the layer's descriptions and modules, and
/// Vulkan lets any call decline to defer.
static VkResult createRayTracingPipelines(
    VkDevice handle, VkDeferredOperationKHR deferred, VkPipelineCache cache,
    uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
    const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
  Device &device = getDevice(handle);
  VkResult result = createEach(
      device, cache, Span(infos, count), pipelines,
      [&](VkPipelineCache used, const auto &info, VkPipeline &pipeline) {
        return device.next.CreateRayTracingPipelinesKHR(
            handle, VK_NULL_HANDLE, used, 1, &info, allocator, &pipeline);
      });
  return deferred && result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR
                                          : result;
}

static VkResult createAndKeepModule(VkDevice handle,
                                    const VkShaderModuleCreateInfo *info,
                                    const VkAllocationCallbacks *allocator,
                                    VkShaderModule *created) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.CreateShaderModule(handle, info, allocator, created);
  if (result != VK_SUCCESS)
    return result;
  auto module = std::make_shared<Module>();
  module->binary = std::make_shared<Binary>(info->pCode, info->codeSize);
  device.modules.insert(*created, std::move(module));
  return result;
}

static void destroyPipeline(VkDevice handle, VkPipeline pipeline,
                            const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  if (auto program = device.pipelines.erase(pipeline); program && program->twin)
    program->twin->destroy();
  device.next.DestroyPipeline(handle, pipeline, allocator);
}

void addPipelineHooks(Hooks &hooks) {
  using Next = DeviceFunctions;
  SHADER_HOOK(CreateShaderModule, createAndKeepModule);
  SHADER_HOOK(DestroyShaderModule,
              destroyAndForget<&Device::modules, &Next::DestroyShaderModule>);
  SHADER_HOOK(CreateComputePipelines,
              createPipelines<&Next::CreateComputePipelines>);
  SHADER_HOOK(CreateGraphicsPipelines,
              createPipelines<&Next::CreateGraphicsPipelines>);
  SHADER_HOOK(CreateRayTracingPipelinesNV,
              createPipelines<&Next::CreateRayTracingPipelinesNV>);
  SHADER_HOOK(CreateRayTracingPipelinesKHR, createRayTracingPipelines);
  SHADER_HOOK(DestroyPipeline, destroyPipeline);
}

} // namespace shaderdialect::layer
