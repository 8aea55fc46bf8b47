#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

using reflection::InterfaceVariable;
using reflection::Type;
using report::ValueType;

PixelFormat::Kind channelKind(ValueType scalar) {
  if (scalar.kind == ValueType::Kind::Float)
    return PixelFormat::Kind::Float;
  return scalar.kind == ValueType::Kind::Signed ? PixelFormat::Kind::Signed
                                                : PixelFormat::Kind::Unsigned;
}

Status addAttributes(Pipeline::State &pipeline, const Stage &vertex) {
  const Device::State &vk = *pipeline.device.state;
  for (const InterfaceVariable &input : vertex.entry->inputs) {
    if (input.builtin)
      continue;
    const Type &type = vertex.shader->reflection.types[input.type];
    if ((type.kind != Type::Kind::Scalar && type.kind != Type::Kind::Vector) ||
        type.scalar.bits > 32 || input.component != 0)
      return Error{"cannot feed the vertex input '" + input.name +
                   "': it must be a scalar or vector of at most 32 bits, with "
                   "a location to itself"};
    SHADER_TRY(checkLimit(input.location,
                          std::min(vk.limits.maxVertexInputAttributes,
                                   vk.limits.maxVertexInputBindings) -
                              1,
                          "the location of a vertex input"));
    PixelFormat format{channelKind(type.scalar), type.scalar.bits,
                       std::max(type.count, 1U)};
    VkFormatProperties support{};
    vk.instance->GetPhysicalDeviceFormatProperties(
        vk.physical, toVkFormat(format), &support);
    if (!(support.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
      return Error{"the device cannot read the type of '" + input.name +
                   "' from a vertex buffer"};
    pipeline.attributeFormats[input.location] = format;
  }
  return Success{};
}

Status addColors(Pipeline::State &pipeline, const Stage &fragment) {
  const std::vector<Type> &types = fragment.shader->reflection.types;
  for (const InterfaceVariable &output : fragment.entry->outputs) {
    if (output.builtin)
      continue;
    bool isArray = types[output.type].kind == Type::Kind::Array;
    const Type &type =
        types[isArray ? types[output.type].element : output.type];
    uint32_t count = isArray ? types[output.type].count : 1;
    SHADER_TRY(checkLimit(uint64_t{output.location} + count,
                          pipeline.device.state->limits.maxColorAttachments,
                          "the number of colour attachments"));
    // No device need draw to three channels.
    uint32_t channels = output.component + std::max(type.count, 1U);
    PixelFormat format{channelKind(type.scalar), 32,
                       channels < 3 ? channels : 4};
    for (uint32_t i = 0; i < count; ++i) {
      PixelFormat &shared =
          pipeline.colorFormats.try_emplace(output.location + i, format)
              .first->second;
      shared.channels = std::max(shared.channels, format.channels);
    }
  }
  return Success{};
}

/// Returns the number of colour locations, used or not.
Result<uint32_t> createRenderPass(Pipeline::State &pipeline) {
  std::vector<VkAttachmentDescription> attachments;
  auto attach = [&](PixelFormat format) {
    VkAttachmentDescription &attachment = attachments.emplace_back();
    attachment.format = toVkFormat(format);
    attachment.samples = VK_SAMPLE_COUNT_1_BIT;
    attachment.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    attachment.storeOp = VK_ATTACHMENT_STORE_OP_STORE;
    attachment.initialLayout = attachment.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
    return VkAttachmentReference{countOf(attachments) - 1,
                                 VK_IMAGE_LAYOUT_GENERAL};
  };
  std::vector<VkAttachmentReference> colors;
  for (auto [location, format] : pipeline.colorFormats) {
    colors.resize(location, {VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL});
    colors.push_back(attach(format));
  }
  VkSubpassDescription subpass{};
  subpass.colorAttachmentCount = countOf(colors);
  subpass.pColorAttachments = colors.data();
  VkAttachmentReference depth{};
  if (pipeline.depthTest) {
    depth = attach(kDepthFormat);
    subpass.pDepthStencilAttachment = &depth;
  }
  auto info = describe<VkRenderPassCreateInfo>(
      VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
  info.attachmentCount = countOf(attachments);
  info.pAttachments = attachments.data();
  info.subpassCount = 1;
  info.pSubpasses = &subpass;
  SHADER_CREATE(*pipeline.device.state, RenderPass, info, pipeline.renderPass);
  return countOf(colors);
}

uint32_t verticesOfPrimitive(Topology topology) {
  if (topology == Topology::Points)
    return 1;
  return topology < Topology::Triangles ? 2 : 3;
}

} // namespace

Status createGraphicsPipeline(
    Pipeline::State &pipeline, const std::vector<Stage> &stages,
    const std::vector<VkPipelineShaderStageCreateInfo> &stageInfos,
    const PipelineOptions &options) {
  Device::State &vk = *pipeline.device.state;
  if (!(vk.queueProperties.queueFlags & VK_QUEUE_GRAPHICS_BIT))
    return Error{vk.info.name + " cannot draw"};
  for (const Stage &stage : stages) {
    if (stage.entry->stage == spv::ExecutionModel::Vertex)
      SHADER_TRY(addAttributes(pipeline, stage));
    if (stage.entry->stage == spv::ExecutionModel::Fragment)
      SHADER_TRY(addColors(pipeline, stage));
    for (const InterfaceVariable &output : stage.entry->outputs)
      if (output.builtin == spv::BuiltIn::Layer)
        pipeline.layerCount = 2;
  }
  pipeline.depthTest = options.depthTest;
  SHADER_TRY_LET(colorCount, createRenderPass(pipeline));

  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  for (auto [location, format] : pipeline.attributeFormats) {
    bindings.push_back({location, static_cast<uint32_t>(format.pixelBytes()),
                        VK_VERTEX_INPUT_RATE_VERTEX});
    attributes.push_back({location, location, toVkFormat(format), 0});
  }
  auto input = describe<VkPipelineVertexInputStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
  input.vertexBindingDescriptionCount = countOf(bindings);
  input.pVertexBindingDescriptions = bindings.data();
  input.vertexAttributeDescriptionCount = countOf(attributes);
  input.pVertexAttributeDescriptions = attributes.data();

  auto assembly = describe<VkPipelineInputAssemblyStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
  // Topology has Vulkan's numbering.
  assembly.topology = static_cast<VkPrimitiveTopology>(options.topology);
  auto tessellation = describe<VkPipelineTessellationStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO);
  if (pipeline.stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) {
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    tessellation.patchControlPoints =
        options.patchSize.value_or(verticesOfPrimitive(options.topology));
    if (tessellation.patchControlPoints == 0)
      return Error{"the patch size is zero"};
    SHADER_TRY(checkLimit(tessellation.patchControlPoints,
                          vk.limits.maxTessellationPatchSize,
                          "the patch size"));
  }

  auto viewport = describe<VkPipelineViewportStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
  viewport.viewportCount = viewport.scissorCount = 1;
  constexpr std::array dynamicStates{VK_DYNAMIC_STATE_VIEWPORT,
                                     VK_DYNAMIC_STATE_SCISSOR};
  auto dynamic = describe<VkPipelineDynamicStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO);
  dynamic.dynamicStateCount = countOf(dynamicStates);
  dynamic.pDynamicStates = dynamicStates.data();

  auto raster = describe<VkPipelineRasterizationStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
  raster.lineWidth = 1;
  VkPipelineMultisampleStateCreateInfo multisample{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      nullptr,
      0,
      VK_SAMPLE_COUNT_1_BIT,
      VK_FALSE,
      0,
      nullptr,
      VK_FALSE,
      VK_FALSE};
  auto depth = describe<VkPipelineDepthStencilStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
  depth.depthTestEnable = depth.depthWriteEnable = options.depthTest;
  depth.depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL;

  VkPipelineColorBlendAttachmentState overwrite{};
  overwrite.colorWriteMask =
      VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
      VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT;
  std::vector<VkPipelineColorBlendAttachmentState> blends(colorCount,
                                                          overwrite);
  auto blend = describe<VkPipelineColorBlendStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
  blend.attachmentCount = colorCount;
  blend.pAttachments = blends.data();

  auto info = describe<VkGraphicsPipelineCreateInfo>(
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
  info.stageCount = countOf(stageInfos);
  info.pStages = stageInfos.data();
  info.pVertexInputState = &input;
  info.pInputAssemblyState = &assembly;
  info.pTessellationState = &tessellation;
  info.pViewportState = &viewport;
  info.pRasterizationState = &raster;
  info.pMultisampleState = &multisample;
  info.pDepthStencilState = &depth;
  info.pColorBlendState = &blend;
  info.pDynamicState = &dynamic;
  info.layout = pipeline.layout;
  info.renderPass = pipeline.renderPass;
  return check(vk.CreateGraphicsPipelines(
                   vk.handle, VK_NULL_HANDLE, 1, &info, nullptr,
                   pipeline.handle.receive(vk.handle, vk.DestroyPipeline)),
               "create the pipeline");
}

} // namespace shaderdialect::runner
