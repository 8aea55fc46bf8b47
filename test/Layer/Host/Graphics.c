// One triangle over 2 by 2 pixels, through each kind of graphics shader.

#include "Host.h"

static const VkPipelineBindPoint kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;
static const VkViewport kViewport = {0, 0, 2, 2, 0, 1};
static const VkRect2D kArea = {{0, 0}, {2, 2}};

/// The program enables neither feature for stores.
static void startGraphics(Context *c, const char *extension, const char *second,
                          void *chain) {
  start(c, (Needs){.minor = 3,
                   .extensions = {extension, second},
                   .features = {.geometryShader = VK_TRUE,
                                .tessellationShader = is("all")},
                   .chain = INFO(PhysicalDeviceVulkan13Features,
                                 PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                 .pNext = chain, .dynamicRendering = VK_TRUE,
                                 .maintenance4 = VK_TRUE)});
}

static VkPipeline makeGraphics(Context *c, uint32_t count,
                               const VkPipelineShaderStageCreateInfo *stages,
                               VkPipelineCreateFlags flags, const void *chain) {
  VkPipeline pipeline;
  OK(vkCreateGraphicsPipelines(
      c->device, VK_NULL_HANDLE, 1,
      INFO(GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
           .pNext = chain, .flags = flags, .stageCount = count,
           .pStages = stages,
           .pVertexInputState =
               INFO(PipelineVertexInputStateCreateInfo,
                    PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .flags = 0),
           .pInputAssemblyState = INFO(
               PipelineInputAssemblyStateCreateInfo,
               PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = is("all") ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                                     : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
           .pTessellationState = INFO(PipelineTessellationStateCreateInfo,
                                      PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                      .patchControlPoints = 3),
           .pViewportState = INFO(PipelineViewportStateCreateInfo,
                                  PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                  .viewportCount = 1, .pViewports = &kViewport,
                                  .scissorCount = 1, .pScissors = &kArea),
           .pRasterizationState =
               INFO(PipelineRasterizationStateCreateInfo,
                    PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
           .pMultisampleState =
               INFO(PipelineMultisampleStateCreateInfo,
                    PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
           .pDepthStencilState =
               INFO(PipelineDepthStencilStateCreateInfo,
                    PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .flags = 0),
           .layout = c->layout),
      NULL, &pipeline));
  OWN(c, Pipeline, pipeline);
  return pipeline;
}

static VkCommandBuffer beginPass(Context *c, VkPipeline pipeline,
                                 VkRenderingFlags flags) {
  VkCommandBuffer commands = begin(c);
  vkCmdBeginRendering(commands,
                      INFO(RenderingInfo, RENDERING_INFO, .flags = flags,
                           .renderArea = kArea, .layerCount = 1));
  if (pipeline)
    vkCmdBindPipeline(commands, kGraphics, pipeline);
  bindSet(c, commands, kGraphics, c->layout);
  return commands;
}

static void drawOnce(Context *c, VkCommandBuffer commands) {
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRendering(commands);
  finish(c, commands);
}

static VkPipeline makeTwoStages(Context *c) {
  VkPipelineShaderStageCreateInfo stages[] = {
      makeStage(c, "vert", VK_SHADER_STAGE_VERTEX_BIT),
      makeStage(c, "frag", VK_SHADER_STAGE_FRAGMENT_BIT)};
  return makeGraphics(c, 2, stages, 0, NULL);
}

static void everyStage(Context *c) {
  argument = "all";
  startGraphics(c, NULL, NULL, NULL);
  VkPipelineShaderStageCreateInfo stages[] = {
      makeStage(c, "vert", VK_SHADER_STAGE_VERTEX_BIT),
      makeStage(c, "tesc", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT),
      makeStage(c, "tese", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT),
      makeStage(c, "geom", VK_SHADER_STAGE_GEOMETRY_BIT),
      makeStage(c, "frag", VK_SHADER_STAGE_FRAGMENT_BIT)};
  drawOnce(c, beginPass(c, makeGraphics(c, 5, stages, 0, NULL), 0));
}

/// Of 700 draws, only the one that the argument names has vertices. The set is
/// bound again before draw 601.
static void manyDraws(Context *c) {
  startGraphics(c, NULL, NULL, NULL);
  VkCommandBuffer commands = beginPass(c, makeTwoStages(c), 0);
  for (unsigned long number = 1; number <= 700; ++number) {
    if (number == 601)
      bindSet(c, commands, kGraphics, c->layout);
    vkCmdDraw(commands, number == strtoul(argument, NULL, 10) ? 3 : 0, 1, 0, 0);
  }
  vkCmdEndRendering(commands);
  finish(c, commands);
}

static void mesh(Context *c) {
  startGraphics(c, VK_EXT_MESH_SHADER_EXTENSION_NAME, NULL,
                INFO(PhysicalDeviceMeshShaderFeaturesEXT,
                     PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                     .taskShader = VK_TRUE, .meshShader = VK_TRUE));
  VkPipelineShaderStageCreateInfo stages[] = {
      makeStage(c, "task", VK_SHADER_STAGE_TASK_BIT_EXT),
      makeStage(c, "mesh", VK_SHADER_STAGE_MESH_BIT_EXT),
      makeStage(c, "frag", VK_SHADER_STAGE_FRAGMENT_BIT)};
  VkCommandBuffer commands =
      beginPass(c, makeGraphics(c, 3, stages, 0, NULL), 0);
  CALL(c, CmdDrawMeshTasksEXT)(commands, 1, 1, 1);
  vkCmdEndRendering(commands);
  finish(c, commands);
}

/// With "full", the push constants leave the layer no room.
static void libraries(Context *c) {
  startGraphics(c, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
                VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                INFO(PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT,
                     PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
                     .graphicsPipelineLibrary = VK_TRUE));
  if (is("full"))
    c->layout = makeLayout(c, c->setLayout, 1,
                           &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 256});
  // In the order of VkGraphicsPipelineLibraryFlagBitsEXT.
  VkPipelineShaderStageCreateInfo stages[4] = {
      [1] = makeStage(c, "vert", VK_SHADER_STAGE_VERTEX_BIT),
      [2] = makeStage(c, "frag", VK_SHADER_STAGE_FRAGMENT_BIT)};
  VkPipeline parts[4];
  for (uint32_t part = 0; part < 4; ++part)
    parts[part] = makeGraphics(c, stages[part].module ? 1 : 0, &stages[part],
                               VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                               INFO(GraphicsPipelineLibraryCreateInfoEXT,
                                    GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                    .flags = 1U << part));
  VkPipeline linked = makeGraphics(
      c, 0, NULL, 0,
      INFO(PipelineLibraryCreateInfoKHR, PIPELINE_LIBRARY_CREATE_INFO_KHR,
           .libraryCount = 4, .pLibraries = parts));
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)linked, "linked");
  drawOnce(c, beginPass(c, linked, 0));
}

static void linkedObjects(Context *c) {
  startGraphics(c, VK_EXT_SHADER_OBJECT_EXTENSION_NAME, NULL,
                INFO(PhysicalDeviceShaderObjectFeaturesEXT,
                     PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                     .shaderObject = VK_TRUE));
  VkShaderStageFlagBits stages[] = {VK_SHADER_STAGE_VERTEX_BIT,
                                    VK_SHADER_STAGE_FRAGMENT_BIT,
                                    VK_SHADER_STAGE_GEOMETRY_BIT};
  VkShaderCreateInfoEXT infos[] = {describeShaderObject(c, "vert", stages[0]),
                                   describeShaderObject(c, "frag", stages[1])};
  infos[0].flags = infos[1].flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
  infos[0].nextStage = stages[1];
  VkShaderEXT shaders[3] = {VK_NULL_HANDLE};
  OK(CALL(c, CreateShadersEXT)(c->device, 2, infos, NULL, shaders));
  for (int index = 0; index < 2; ++index) {
    OWN(c, ShaderEXT, shaders[index]);
    setName(c, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[index],
            index ? "second" : "first");
  }
  VkCommandBuffer commands = beginPass(c, VK_NULL_HANDLE, 0);
  CALL(c, CmdBindShadersEXT)(commands, 3, stages, shaders);
  vkCmdSetViewportWithCount(commands, 1, &kViewport);
  vkCmdSetScissorWithCount(commands, 1, &kArea);
  vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
  vkCmdSetPrimitiveRestartEnable(commands, VK_FALSE);
  vkCmdSetRasterizerDiscardEnable(commands, VK_FALSE);
  vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
  vkCmdSetFrontFace(commands, VK_FRONT_FACE_CLOCKWISE);
  vkCmdSetDepthTestEnable(commands, VK_FALSE);
  vkCmdSetDepthWriteEnable(commands, VK_FALSE);
  vkCmdSetDepthBiasEnable(commands, VK_FALSE);
  vkCmdSetStencilTestEnable(commands, VK_FALSE);
  CALL(c, CmdSetVertexInputEXT)(commands, 0, NULL, 0, NULL);
  CALL(c, CmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
  CALL(c, CmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
  CALL(c, CmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_1_BIT,
                               &(VkSampleMask){1});
  CALL(c, CmdSetAlphaToCoverageEnableEXT)(commands, VK_FALSE);
  drawOnce(c, commands);
}

/// No barrier may stand between the two halves of the pass.
static void suspended(Context *c) {
  startGraphics(c, NULL, NULL, NULL);
  VkCommandBuffer halves[] = {
      beginPass(c, makeTwoStages(c), VK_RENDERING_SUSPENDING_BIT),
      beginPass(c, VK_NULL_HANDLE, VK_RENDERING_RESUMING_BIT)};
  vkCmdDraw(halves[0], 3, 1, 0, 0);
  for (int half = 0; half < 2; ++half) {
    vkCmdEndRendering(halves[half]);
    OK(vkEndCommandBuffer(halves[half]));
  }
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 2,
                        .pCommandBuffers = halves),
                   VK_NULL_HANDLE));
  OK(vkQueueWaitIdle(c->queue));
  waited(c);
}

/// The program's only wait is for the fence of its presentation.
static void present(Context *c) {
  start(c,
        (Needs){.minor = 1,
                .instanceExtensions =
                    {VK_KHR_SURFACE_EXTENSION_NAME,
                     VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME,
                     VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME,
                     VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME},
                .extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME,
                               VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME},
                .chain =
                    INFO(PhysicalDeviceSwapchainMaintenance1FeaturesEXT,
                         PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT,
                         .swapchainMaintenance1 = VK_TRUE)});
  VkSurfaceKHR surface;
  OK(vkCreateHeadlessSurfaceEXT(c->instance,
                                INFO(HeadlessSurfaceCreateInfoEXT,
                                     HEADLESS_SURFACE_CREATE_INFO_EXT,
                                     .flags = 0),
                                NULL, &surface));
  VkSurfaceCapabilitiesKHR offered;
  OK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(c->physical, surface, &offered));
  VkSwapchainKHR swapchain;
  OK(vkCreateSwapchainKHR(
      c->device,
      INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR,
           .surface = surface, .minImageCount = offered.minImageCount,
           .imageFormat = VK_FORMAT_B8G8R8A8_UNORM, .imageExtent = kArea.extent,
           .imageArrayLayers = 1,
           .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
           .presentMode = VK_PRESENT_MODE_FIFO_KHR),
      NULL, &swapchain));
  VkImage images[8];
  OK(vkGetSwapchainImagesKHR(c->device, swapchain, &(uint32_t){8}, images));
  CREATE(c, Fence, fence, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0));
  CREATE(c, Semaphore, drawn,
         INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, .flags = 0));
  uint32_t index;
  OK(vkAcquireNextImageKHR(c->device, swapchain, UINT64_MAX, VK_NULL_HANDLE,
                           fence, &index));
  OK(vkWaitForFences(c->device, 1, &fence, VK_TRUE, UINT64_MAX));
  OK(vkResetFences(c->device, 1, &fence));

  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, makeReader(c));
  vkCmdPipelineBarrier(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
      INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
           .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, .image = images[index],
           .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}));
  OK(vkEndCommandBuffer(commands));
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
                        .pCommandBuffers = &commands, .signalSemaphoreCount = 1,
                        .pSignalSemaphores = &drawn),
                   VK_NULL_HANDLE));
  OK(vkQueuePresentKHR(
      c->queue, INFO(PresentInfoKHR, PRESENT_INFO_KHR,
                     .pNext = INFO(SwapchainPresentFenceInfoEXT,
                                   SWAPCHAIN_PRESENT_FENCE_INFO_EXT,
                                   .swapchainCount = 1, .pFences = &fence),
                     .waitSemaphoreCount = 1, .pWaitSemaphores = &drawn,
                     .swapchainCount = 1, .pSwapchains = &swapchain,
                     .pImageIndices = &index)));
  OK(vkWaitForFences(c->device, 1, &fence, VK_TRUE, UINT64_MAX));
  waited(c);
  OK(vkDeviceWaitIdle(c->device));
  vkDestroySwapchainKHR(c->device, swapchain, NULL);
  vkDestroySurfaceKHR(c->instance, surface, NULL);
}

const Scenario graphicsScenarios[] = {
    {"every-stage", everyStage},
    {"many-draws", manyDraws},
    {"mesh", mesh},
    {"libraries", libraries},
    {"linked-objects", linkedObjects},
    {"suspended", suspended},
    {"present", present},
    {NULL, NULL},
};
