// The layout and stages of any pipeline, and the arguments that fill the
// layout.

#include "ShaderDialect/Report/Report.h"
#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

using reflection::Binding;
using reflection::DescriptorType;
using reflection::EntryPoint;
using reflection::Requirements;
using spv::ExecutionModel;

std::string formatSlot(Slot slot) {
  return std::to_string(slot.first) + ':' + std::to_string(slot.second);
}

Result<VkShaderStageFlagBits> toVkStage(const EntryPoint &entry) {
  // These six are numbered as Vulkan's bits are.
  if (entry.stage <= ExecutionModel::GLCompute)
    return static_cast<VkShaderStageFlagBits>(
        1U << static_cast<uint32_t>(entry.stage));
  if (entry.stage == ExecutionModel::TaskEXT)
    return VK_SHADER_STAGE_TASK_BIT_EXT;
  if (entry.stage == ExecutionModel::MeshEXT)
    return VK_SHADER_STAGE_MESH_BIT_EXT;
  return Error{"cannot run '" + entry.name + "': its stage, " +
               spv::ExecutionModelToString(entry.stage) +
               ", needs a host of your own"};
}

Status checkStages(VkShaderStageFlags stages) {
  constexpr VkShaderStageFlags tessellation =
      VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT |
      VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
  auto is = [&](VkShaderStageFlags needed, VkShaderStageFlags optional) {
    return (stages & ~(optional | VK_SHADER_STAGE_FRAGMENT_BIT)) == needed;
  };
  if (stages == VK_SHADER_STAGE_COMPUTE_BIT ||
      is(VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_GEOMETRY_BIT) ||
      is(VK_SHADER_STAGE_VERTEX_BIT | tessellation,
         VK_SHADER_STAGE_GEOMETRY_BIT) ||
      is(VK_SHADER_STAGE_MESH_BIT_EXT, VK_SHADER_STAGE_TASK_BIT_EXT))
    return Success{};
  return Error{"these stages do not form a pipeline, which is one compute "
               "shader, or starts with a vertex shader or a (task and) mesh "
               "shader and has both tessellation stages or neither"};
}

Status checkWorkgroup(const Device::State &vk, const EntryPoint &entry) {
  const uint32_t *sizes = vk.limits.maxComputeWorkGroupSize;
  uint32_t invocations = vk.limits.maxComputeWorkGroupInvocations;
  uint32_t memory = vk.limits.maxComputeSharedMemorySize;
  if (entry.stage == ExecutionModel::TaskEXT) {
    sizes = vk.meshLimits.maxTaskWorkGroupSize;
    invocations = vk.meshLimits.maxTaskWorkGroupInvocations;
    memory = vk.meshLimits.maxTaskSharedMemorySize;
  } else if (entry.stage == ExecutionModel::MeshEXT) {
    sizes = vk.meshLimits.maxMeshWorkGroupSize;
    invocations = vk.meshLimits.maxMeshWorkGroupInvocations;
    memory = vk.meshLimits.maxMeshSharedMemorySize;
  } else if (entry.stage != ExecutionModel::GLCompute) {
    return Success{};
  }
  uint64_t product = 1;
  for (size_t i = 0; i < 3; ++i) {
    SHADER_TRY(checkLimit(entry.workgroupSize[i], sizes[i],
                          "a dimension of the workgroup size"));
    product *= entry.workgroupSize[i];
  }
  if (product == 0)
    return Error{"the workgroup size is zero"};
  SHADER_TRY(checkLimit(product, invocations, "the size of a workgroup"));
  return checkLimit(entry.workgroupMemoryBytes, memory,
                    "the workgroup memory in bytes");
}

Status addDescriptor(Pipeline::State &pipeline, const Binding &binding,
                     VkShaderStageFlags stage, const PipelineOptions &options) {
  DescriptorType type = binding.descriptorType;
  if (type > DescriptorType::StorageBuffer)
    return Error{"cannot bind '" + binding.name + "': its type, " +
                 std::string(descriptorTypeName(type)) +
                 ", needs a host of your own"};
  // DescriptorType has Vulkan's numbering that far.
  auto vkType = static_cast<VkDescriptorType>(type);
  Slot slot{binding.set, binding.binding};
  uint32_t count = binding.count;
  if (count == 0) {
    auto given = options.descriptorCounts.find(slot);
    count = given == options.descriptorCounts.end() ? 1 : given->second;
  }

  auto [entry, isNew] = pipeline.descriptors.try_emplace(slot);
  VkDescriptorSetLayoutBinding &layout = entry->second.layout;
  if (!isNew && binding.isTables != (pipeline.tableSlots.count(slot) != 0))
    return Error{"'" + entry->second.name + "' and '" + binding.name +
                 "' are both at " + formatSlot(slot) +
                 "; move the tables with --table-binding"};
  if (isNew) {
    entry->second.name = binding.name;
    layout.descriptorType = vkType;
  } else if (layout.descriptorType != vkType) {
    // An image and a sampler may share a binding, as HLSL's often do.
    if (std::max(layout.descriptorType, vkType) >
        VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE)
      return Error{"'" + entry->second.name + "' and '" + binding.name +
                   "' need different descriptors at " + formatSlot(slot)};
    layout.descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  layout.binding = binding.binding;
  layout.descriptorCount = std::max(layout.descriptorCount, count);
  layout.stageFlags |= stage;
  auto moved = options.bindingSlots.find(slot);
  entry->second.tableSlot =
      moved == options.bindingSlots.end() ? binding.binding : moved->second;
  entry->second.isReport |= binding.isReport;
  if (binding.isTables)
    pipeline.tableSlots.insert(slot);
  return Success{};
}

Status checkDescriptorCounts(const Pipeline::State &pipeline) {
  const VkPhysicalDeviceLimits &limits = pipeline.device.state->limits;
  for (VkShaderStageFlags stage = 1; stage <= pipeline.stages; stage <<= 1) {
    std::map<VkDescriptorType, uint64_t> counts;
    for (const auto &[slot, descriptor] : pipeline.descriptors)
      if (descriptor.layout.stageFlags & stage)
        counts[descriptor.layout.descriptorType] +=
            descriptor.layout.descriptorCount;
    uint64_t combined = counts[VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER];
    SHADER_TRY(checkLimit(counts[VK_DESCRIPTOR_TYPE_SAMPLER] + combined,
                          limits.maxPerStageDescriptorSamplers,
                          "the number of samplers"));
    SHADER_TRY(checkLimit(counts[VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE] +
                              counts[VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER] +
                              combined,
                          limits.maxPerStageDescriptorSampledImages,
                          "the number of sampled images"));
    SHADER_TRY(checkLimit(counts[VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] +
                              counts[VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER],
                          limits.maxPerStageDescriptorStorageImages,
                          "the number of storage images"));
    SHADER_TRY(checkLimit(counts[VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER],
                          limits.maxPerStageDescriptorUniformBuffers,
                          "the number of uniform buffers"));
    SHADER_TRY(checkLimit(counts[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER],
                          limits.maxPerStageDescriptorStorageBuffers,
                          "the number of storage buffers"));
  }
  return Success{};
}

Status createLayout(Pipeline::State &pipeline) {
  Device::State &vk = *pipeline.device.state;
  SHADER_TRY(checkDescriptorCounts(pipeline));
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  for (auto &[slot, descriptor] : pipeline.descriptors) {
    SHADER_TRY(checkLimit(slot.first, vk.limits.maxBoundDescriptorSets - 1,
                          "the number of a descriptor set"));
    // Drivers index an array by it.
    SHADER_TRY(checkLimit(slot.second, 65535, "the number of a binding"));
    SHADER_TRY(
        checkLimit(descriptor.tableSlot, 65535, "the slot of a binding"));
    sets.resize(slot.first + 1);
    sets.back().push_back(descriptor.layout);
    descriptor.first = pipeline.elementCount;
    pipeline.elementCount += descriptor.layout.descriptorCount;
  }
  pipeline.setLayouts = std::vector<Owned<VkDescriptorSetLayout>>(sets.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    auto info = describe<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    info.bindingCount = countOf(sets[i]);
    info.pBindings = sets[i].data();
    SHADER_CREATE(vk, DescriptorSetLayout, info, pipeline.setLayouts[i]);
  }
  std::vector<VkDescriptorSetLayout> handles(pipeline.setLayouts.begin(),
                                             pipeline.setLayouts.end());
  auto info = describe<VkPipelineLayoutCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  info.setLayoutCount = countOf(handles);
  info.pSetLayouts = handles.data();
  info.pushConstantRangeCount = pipeline.pushRange.size != 0;
  info.pPushConstantRanges = &pipeline.pushRange;
  SHADER_CREATE(vk, PipelineLayout, info, pipeline.layout);
  return Success{};
}

Status addStage(Pipeline::State &pipeline, const Stage &stage,
                const PipelineOptions &options) {
  const Device::State &vk = *pipeline.device.state;
  const reflection::Reflection &reflected = stage.shader->reflection;
  const EntryPoint &entry = *stage.entry;
  SHADER_TRY_LET(bit, toVkStage(entry));
  if (pipeline.stages & bit)
    return Error{
        "a pipeline cannot have two " +
        std::string(report::stageName(static_cast<uint32_t>(entry.stage))) +
        " stages"};
  pipeline.stages |= bit;
  pipeline.tables.insert(reflected.tables.begin(), reflected.tables.end());
  SHADER_TRY(
      checkWorkgroup(vk, entry).about("cannot run '" + entry.name + "'"));
  for (uint32_t index : entry.bindings)
    SHADER_TRY(
        addDescriptor(pipeline, reflected.bindings[index], bit, options));
  if (entry.pushConstants) {
    uint64_t size =
        reflected.types[reflected.pushConstants[*entry.pushConstants].type]
            .size;
    SHADER_TRY(checkLimit(size, vk.limits.maxPushConstantsSize,
                          "the size in bytes of the push constants"));
    pipeline.pushRange.stageFlags |= bit;
    pipeline.pushRange.size = std::max(pipeline.pushRange.size,
                                       static_cast<uint32_t>(size + 3) / 4 * 4);
  }
  return Success{};
}

/// What a VkPipelineShaderStageCreateInfo points to.
struct StageData {
  Owned<VkShaderModule> module;
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint64_t> values;
  VkSpecializationInfo specialization{};
};

Result<VkPipelineShaderStageCreateInfo>
describeStage(Device::State &vk, const Stage &stage, StageData &data) {
  const Shader &shader = *stage.shader;
  auto module = describe<VkShaderModuleCreateInfo>(
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  module.codeSize = shader.binary.size() * 4;
  module.pCode = shader.binary.data();
  SHADER_CREATE(vk, ShaderModule, module, data.module);

  reflection::Specialization pending = shader.specialization;
  for (const auto &constant : shader.reflection.specializationConstants) {
    auto given = pending.extract(constant.id);
    if (!given)
      continue;
    bool isBool = constant.type.kind == report::ValueType::Kind::Bool;
    data.entries.push_back(
        {constant.id, countOf(data.values) * 8,
         isBool ? sizeof(VkBool32) : constant.type.bits / 8});
    data.values.push_back(given.mapped());
  }
  data.specialization = {countOf(data.entries), data.entries.data(),
                         data.values.size() * 8, data.values.data()};

  SHADER_TRY_LET(bit, toVkStage(*stage.entry));
  auto info = describe<VkPipelineShaderStageCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
  info.stage = bit;
  info.module = data.module;
  info.pName = stage.entry->name.c_str();
  info.pSpecializationInfo = &data.specialization;
  return info;
}

Result<const Pipeline::State::Descriptor *>
findDescriptor(const Pipeline &pipeline, Slot slot, uint32_t element) {
  auto found = pipeline.state->descriptors.find(slot);
  if (found == pipeline.state->descriptors.end() ||
      element >= found->second.layout.descriptorCount)
    return Error{"the pipeline has no descriptor " + std::to_string(element) +
                 " at " + formatSlot(slot)};
  return &found->second;
}

/// Writes a descriptor unless it already is `value`.
void update(Arguments::State &arguments, uint32_t set,
            const Pipeline::State::Descriptor &descriptor, uint32_t element,
            Arguments::State::Element value,
            const VkDescriptorBufferInfo *buffer,
            const VkDescriptorImageInfo *image,
            VkBufferView texels = VK_NULL_HANDLE) {
  Arguments::State::Element &bound =
      arguments.elements[descriptor.first + element];
  if (bound.resource == value.resource && bound.sampler == value.sampler &&
      bound.offset == value.offset && bound.size == value.size &&
      !bound.isUnwritten)
    return;
  auto write =
      describe<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
  write.dstSet = arguments.sets[set];
  write.dstBinding = descriptor.layout.binding;
  write.dstArrayElement = element;
  write.descriptorCount = 1;
  write.descriptorType = descriptor.layout.descriptorType;
  write.pBufferInfo = buffer;
  write.pImageInfo = image;
  write.pTexelBufferView = &texels;
  const Device::State &vk = *arguments.pipeline.state->device.state;
  vk.UpdateDescriptorSets(vk.handle, 1, &write, 0, nullptr);
  bound = std::move(value);
  ++arguments.generation;
}

} // namespace

Result<Pipeline> Pipeline::create(const Device &device,
                                  const std::vector<Stage> &stages,
                                  const PipelineOptions &options) {
  Device::State &vk = *device.state;
  SHADER_TRY(checkProcess());
  auto pipeline = std::make_shared<State>();
  pipeline->device = device;
  Requirements needs = getRequirements(stages, options);
  // Whichever shader the device enabled the memory model for, it binds these.
  if (needs.usesDeviceScope && vk.enabled.features.count("vulkanMemoryModel"))
    needs.features.insert("vulkanMemoryModelDeviceScope");
  SHADER_TRY(checkRequirements(needs, vk.enabled, vk.info));
  for (const Stage &stage : stages)
    SHADER_TRY(addStage(*pipeline, stage, options));
  SHADER_TRY(checkStages(pipeline->stages));
  SHADER_TRY(createLayout(*pipeline));

  std::vector<StageData> data(stages.size());
  std::vector<VkPipelineShaderStageCreateInfo> infos;
  for (size_t i = 0; i < stages.size(); ++i) {
    SHADER_TRY_LET(info, describeStage(vk, stages[i], data[i]));
    infos.push_back(info);
  }
  if (pipeline->stages != VK_SHADER_STAGE_COMPUTE_BIT) {
    SHADER_TRY(createGraphicsPipeline(*pipeline, stages, infos, options));
    return Pipeline{pipeline};
  }
  auto info = describe<VkComputePipelineCreateInfo>(
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.stage = infos.front();
  info.layout = pipeline->layout;
  SHADER_TRY(check(vk.CreateComputePipelines(
                       vk.handle, VK_NULL_HANDLE, 1, &info, nullptr,
                       pipeline->handle.receive(vk.handle, vk.DestroyPipeline)),
                   "create the pipeline"));
  return Pipeline{pipeline};
}

const std::map<uint32_t, PixelFormat> &Pipeline::colorFormats() const {
  return state->colorFormats;
}

uint32_t Pipeline::layerCount() const { return state->layerCount; }

Result<Arguments> Arguments::create(const Pipeline &pipeline) {
  const Pipeline::State &layout = *pipeline.state;
  Device::State &vk = *layout.device.state;
  auto arguments = std::make_shared<State>();
  arguments->pipeline = pipeline;
  arguments->elements.resize(layout.elementCount);
  if (layout.setLayouts.empty())
    return Arguments{arguments};

  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto &[slot, descriptor] : layout.descriptors)
    if (descriptor.layout.descriptorCount != 0)
      sizes.push_back({descriptor.layout.descriptorType,
                       descriptor.layout.descriptorCount});
  auto pool = describe<VkDescriptorPoolCreateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = countOf(layout.setLayouts);
  pool.poolSizeCount = countOf(sizes);
  pool.pPoolSizes = sizes.data();
  SHADER_CREATE(vk, DescriptorPool, pool, arguments->pool);

  std::vector<VkDescriptorSetLayout> handles(layout.setLayouts.begin(),
                                             layout.setLayouts.end());
  auto info = describe<VkDescriptorSetAllocateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  info.descriptorPool = arguments->pool;
  info.descriptorSetCount = countOf(handles);
  info.pSetLayouts = handles.data();
  arguments->sets.resize(handles.size());
  SHADER_TRY(
      check(vk.AllocateDescriptorSets(vk.handle, &info, arguments->sets.data()),
            "allocate descriptor sets"));
  return Arguments{arguments};
}

Status bindBuffer(Arguments::State &arguments, Slot slot, uint32_t element,
                  const Buffer &buffer, uint64_t offset,
                  std::optional<uint64_t> size) {
  SHADER_TRY_LET(descriptor, findDescriptor(arguments.pipeline, slot, element));
  const Device &device = arguments.pipeline.state->device;
  const VkPhysicalDeviceLimits &limits = device.state->limits;
  VkDescriptorType type = descriptor->layout.descriptorType;
  bool isUniform = type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (!isUniform && type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
    return Error{"'" + descriptor->name + "' is not a buffer"};
  if (buffer.state->device.state != device.state)
    return Error{"the buffer belongs to another device"};
  uint64_t range = size.value_or(buffer.size() - offset);
  if (offset > buffer.size() || range > buffer.size() - offset)
    return Error{"the range lies outside the buffer"};
  if (range == 0)
    offset = 0;
  uint64_t alignment = isUniform ? limits.minUniformBufferOffsetAlignment
                                 : limits.minStorageBufferOffsetAlignment;
  if (offset % alignment != 0)
    return Error{"the device needs a buffer's offset to be a multiple of " +
                 std::to_string(alignment)};
  if (isUniform)
    SHADER_TRY(checkLimit(range, limits.maxUniformBufferRange,
                          "the size in bytes of a uniform buffer"));
  VkDescriptorBufferInfo info{buffer.state->handle, offset,
                              std::max<uint64_t>(range, 1)};
  update(arguments, slot.first, *descriptor, element,
         {buffer.state, nullptr, offset, range}, &info, nullptr);
  return Success{};
}

Status Arguments::bind(Slot slot, uint32_t element, const Buffer &buffer,
                       uint64_t offset, std::optional<uint64_t> size) const {
  SHADER_TRY(bindBuffer(*state, slot, element, buffer, offset, size));
  if (state->pipeline.state->tableSlots.count(slot) != 0) {
    state->tables = {};
    state->tables.areGiven = true;
  }
  return Success{};
}

Status Arguments::markUnwritten(Slot slot, uint32_t element) const {
  SHADER_TRY_LET(descriptor, findDescriptor(state->pipeline, slot, element));
  state->elements[descriptor->first + element].isUnwritten = true;
  ++state->generation;
  return Success{};
}

Status Arguments::bind(Slot slot, uint32_t element, const Image *image,
                       const Sampler *sampler) const {
  SHADER_TRY_LET(descriptor, findDescriptor(state->pipeline, slot, element));
  VkDescriptorType type = descriptor->layout.descriptorType;
  VkBufferView texels = image ? image->state->texelView : VkBufferView();
  if (type > VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
      (texels != VK_NULL_HANDLE) != (type > VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) ||
      (image != nullptr) != (type != VK_DESCRIPTOR_TYPE_SAMPLER) ||
      (sampler != nullptr) !=
          (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER))
    return Error{"'" + descriptor->name + "' is another kind of descriptor"};
  State::Element value;
  VkDescriptorImageInfo info{VK_NULL_HANDLE, VK_NULL_HANDLE,
                             VK_IMAGE_LAYOUT_GENERAL};
  if (image) {
    value.resource = image->state;
    info.imageView = image->state->view;
  }
  if (sampler) {
    value.sampler = sampler->state;
    info.sampler = sampler->state->handle;
  }
  update(*state, slot.first, *descriptor, element, std::move(value), nullptr,
         &info, texels);
  return Success{};
}

} // namespace shaderdialect::runner
