// A plain Vulkan program that records and draws a frame of many small objects
// with bindless textures, again and again. It prints each frame's times, and a
// hash of the last picture.
//
//   draw-frames VERTEX.spv FRAGMENT.spv DRAWS FRAMES [twice]
//
// With `twice`, a draw pushes its constants twice. That shows what the driver
// takes for the push that a layer adds.

#define _POSIX_C_SOURCE 200809L
#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define OK(call) REQUIRE((call) == VK_SUCCESS)
#define INFO(Type, TYPE, ...)                                                  \
  (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})
#define CREATE(Type, name, info)                                               \
  Vk##Type name;                                                               \
  OK(vkCreate##Type(device, info, NULL, &(name)))
/// Engines call the commands of each draw directly, not through the loader.
#define LOAD(name) ((PFN_vk##name)vkGetDeviceProcAddr(device, "vk" #name))

enum { kSide = 1024, kTextures = 4096, kTextureSide = 16, kMaterials = 1000 };
static const VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
static const VkImageSubresourceRange kWhole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1,
                                               0, 1};
static const float kHexagon[] = {1,  0, 0.5F,  0.9F,  -0.5F, 0.9F,
                                 -1, 0, -0.5F, -0.9F, 0.5F,  -0.9F};
static const uint16_t kIndices[] = {0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5};

typedef struct {
  float centre[2], radius;
  uint32_t material;
} Object;

typedef struct {
  float tint[4];
  uint32_t colour, normal, padding[2];
} Material;

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkFence fence;

_Noreturn static void fail(const char *what) {
  fprintf(stderr, "error: this does not hold: %s\n", what);
  exit(1);
}

static double getMilliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static uint32_t pick(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32) % limit;
}

static float pickFraction(void) { return (float)pick(1 << 16) / (1 << 16); }

/// Takes the first discrete GPU, or else the first device.
static void openDevice(void) {
  VkInstance instance;
  OK(vkCreateInstance(
      INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
           .pApplicationInfo = INFO(ApplicationInfo, APPLICATION_INFO,
                                    .apiVersion = VK_API_VERSION_1_3)),
      NULL, &instance));
  VkPhysicalDevice all[16];
  uint32_t count = 16;
  REQUIRE(vkEnumeratePhysicalDevices(instance, &count, all) >= 0 && count);
  physical = all[0];
  while (count--) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(all[count], &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
      physical = all[count];
  }
  VkQueueFamilyProperties family;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &(uint32_t){1}, &family);
  REQUIRE(family.queueFlags & VK_QUEUE_GRAPHICS_BIT);
  void *features = INFO(
      PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext =
          INFO(PhysicalDeviceVulkan13Features,
               PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = true),
      .shaderSampledImageArrayNonUniformIndexing = true,
      .descriptorBindingSampledImageUpdateAfterBind = true,
      .descriptorBindingPartiallyBound = true, .runtimeDescriptorArray = true);
  OK(vkCreateDevice(physical,
                    INFO(DeviceCreateInfo, DEVICE_CREATE_INFO,
                         .pNext = features, .queueCreateInfoCount = 1,
                         .pQueueCreateInfos = INFO(
                             DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                             .queueCount = 1, .pQueuePriorities = &(float){1})),
                    NULL, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
  OK(vkCreateCommandPool(
      device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0),
      NULL, &pool));
  OK(vkAllocateCommandBuffers(
      device,
      INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
           .commandPool = pool, .commandBufferCount = 1),
      &commands));
  OK(vkCreateFence(device, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0),
                   NULL, &fence));
}

static VkDeviceMemory allocate(VkMemoryRequirements needs,
                               VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties properties;
  vkGetPhysicalDeviceMemoryProperties(physical, &properties);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (properties.memoryTypes[type].propertyFlags & wanted) != wanted)
    REQUIRE(++type < properties.memoryTypeCount);
  VkDeviceMemory memory;
  OK(vkAllocateMemory(device,
                      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                           .allocationSize = needs.size,
                           .memoryTypeIndex = type),
                      NULL, &memory));
  return memory;
}

/// In the device's own memory, unless `mapped` asks for the host's.
static VkBuffer makeBuffer(size_t size, VkBufferUsageFlags usage,
                           void **mapped) {
  CREATE(Buffer, buffer,
         INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
              .usage = usage | VK_BUFFER_USAGE_TRANSFER_DST_BIT));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkDeviceMemory memory =
      allocate(needs, mapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                             : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  OK(vkBindBufferMemory(device, buffer, memory, 0));
  if (mapped)
    OK(vkMapMemory(device, memory, 0, size, 0, mapped));
  return buffer;
}

static VkBuffer stage(const void *bytes, size_t size) {
  void *mapped;
  VkBuffer buffer = makeBuffer(size, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, &mapped);
  memcpy(mapped, bytes, size);
  return buffer;
}

static VkBuffer upload(const void *bytes, size_t size,
                       VkBufferUsageFlags usage) {
  VkBuffer buffer = makeBuffer(size, usage, NULL);
  vkCmdCopyBuffer(commands, stage(bytes, size), buffer, 1,
                  &(VkBufferCopy){.size = size});
  return buffer;
}

/// Orders all earlier commands before all later ones, and before the host.
static void barrier(void) {
  vkCmdPipelineBarrier(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
      INFO(MemoryBarrier, MEMORY_BARRIER,
           .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
           .dstAccessMask =
               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
      0, NULL, 0, NULL);
}

/// Square images that share one allocation. They stay in the general layout.
static void makeImages(uint32_t count, uint32_t side, VkImageUsageFlags usage,
                       VkImage *images, VkImageView *views) {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  for (uint32_t i = 0; i < count; ++i) {
    CREATE(Image, image,
           INFO(ImageCreateInfo, IMAGE_CREATE_INFO,
                .imageType = VK_IMAGE_TYPE_2D, .format = kFormat,
                .extent = {side, side, 1}, .mipLevels = 1, .arrayLayers = 1,
                .samples = VK_SAMPLE_COUNT_1_BIT, .usage = usage));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    VkDeviceSize stride = (needs.size + needs.alignment - 1) & -needs.alignment;
    needs.size = stride * count;
    if (!memory)
      memory = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    OK(vkBindImageMemory(device, image, memory, stride * i));
    CREATE(ImageView, view,
           INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
                .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = kFormat,
                .subresourceRange = kWhole));
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0,
                         NULL, 1,
                         INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                              .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                              .image = image, .subresourceRange = kWhole));
    images[i] = image;
    views[i] = view;
  }
}

static VkBufferImageCopy *describeCopy(VkBufferImageCopy *copy, uint32_t side) {
  copy->imageSubresource =
      (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  copy->imageExtent = (VkExtent3D){side, side, 1};
  return copy;
}

static void writeTextures(VkDescriptorSet set) {
  static VkImage images[kTextures];
  static VkImageView views[kTextures];
  static VkDescriptorImageInfo descriptors[kTextures];
  static uint32_t texels[kTextures][kTextureSide * kTextureSide];
  for (size_t i = 0; i < kTextures; ++i)
    for (size_t at = 0; at < sizeof texels[i] / 4; ++at)
      texels[i][at] = pick(UINT32_MAX);
  VkBuffer source = stage(texels, sizeof texels);
  makeImages(kTextures, kTextureSide,
             VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
             images, views);
  CREATE(Sampler, sampler,
         INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO,
              .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR));
  for (size_t i = 0; i < kTextures; ++i) {
    VkBufferImageCopy copy = {.bufferOffset = i * sizeof texels[i]};
    vkCmdCopyBufferToImage(commands, source, images[i], VK_IMAGE_LAYOUT_GENERAL,
                           1, describeCopy(&copy, kTextureSide));
    descriptors[i] =
        (VkDescriptorImageInfo){sampler, views[i], VK_IMAGE_LAYOUT_GENERAL};
  }
  vkUpdateDescriptorSets(
      device, 1,
      INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
           .dstBinding = 2, .descriptorCount = kTextures,
           .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
           .pImageInfo = descriptors),
      0, NULL);
}

static void writeBuffer(VkDescriptorSet set, uint32_t binding,
                        const void *bytes, size_t size) {
  VkDescriptorBufferInfo buffer = {
      upload(bytes, size, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT), 0, size};
  vkUpdateDescriptorSets(
      device, 1,
      INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
           .dstBinding = binding, .descriptorCount = 1,
           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
           .pBufferInfo = &buffer),
      0, NULL);
}

/// An object is 8 to 24 pixels wide.
static void writeScene(VkDescriptorSet set, uint32_t draws) {
  Object *objects = calloc(draws, sizeof(Object));
  REQUIRE(objects);
  for (uint32_t i = 0; i < draws; ++i) {
    for (size_t axis = 0; axis < 2; ++axis)
      objects[i].centre[axis] = 2 * pickFraction() - 1;
    objects[i].radius = (8 + 16 * pickFraction()) / kSide;
    objects[i].material = pick(kMaterials);
  }
  writeBuffer(set, 0, objects, draws * sizeof(Object));
  free(objects);
  static Material materials[kMaterials];
  for (size_t i = 0; i < kMaterials; ++i) {
    for (size_t channel = 0; channel < 4; ++channel)
      materials[i].tint[channel] = pickFraction();
    materials[i].colour = pick(kTextures);
    materials[i].normal = pick(kTextures);
  }
  writeBuffer(set, 1, materials, sizeof materials);
  writeTextures(set);
}

/// Half of the array of textures stays unwritten.
static VkDescriptorSet makeSet(VkDescriptorSetLayout *layout) {
  const VkDescriptorType buffer = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorType texture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  VkDescriptorSetLayoutBinding bindings[] = {
      {0, buffer, 1, VK_SHADER_STAGE_VERTEX_BIT, NULL},
      {1, buffer, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL},
      {2, texture, 2 * kTextures, VK_SHADER_STAGE_FRAGMENT_BIT, NULL}};
  VkDescriptorBindingFlags flags[] = {
      0, 0,
      VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
          VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
  OK(vkCreateDescriptorSetLayout(
      device,
      INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
           .pNext = INFO(DescriptorSetLayoutBindingFlagsCreateInfo,
                         DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
                         .bindingCount = 3, .pBindingFlags = flags),
           .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
           .bindingCount = 3, .pBindings = bindings),
      NULL, layout));
  VkDescriptorPoolSize sizes[] = {{buffer, 2}, {texture, 2 * kTextures}};
  CREATE(DescriptorPool, sets,
         INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
              .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
              .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = sizes));
  VkDescriptorSet set;
  OK(vkAllocateDescriptorSets(
      device,
      INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
           .descriptorPool = sets, .descriptorSetCount = 1,
           .pSetLayouts = layout),
      &set));
  return set;
}

static VkPipelineShaderStageCreateInfo readStage(const char *path,
                                                 VkShaderStageFlagBits kind) {
  static uint32_t code[1 << 16];
  FILE *file = fopen(path, "rb");
  REQUIRE(file);
  size_t size = fread(code, 1, sizeof code, file);
  fclose(file);
  REQUIRE(size < sizeof code);
  CREATE(ShaderModule, module,
         INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
              .codeSize = size, .pCode = code));
  return *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
               .stage = kind, .module = module, .pName = "main");
}

static VkPipeline makePipeline(char **paths, VkPipelineLayout layout) {
  VkPipelineShaderStageCreateInfo stages[] = {
      readStage(paths[0], VK_SHADER_STAGE_VERTEX_BIT),
      readStage(paths[1], VK_SHADER_STAGE_FRAGMENT_BIT)};
  VkVertexInputBindingDescription corners = {.stride = 2 * sizeof(float)};
  VkVertexInputAttributeDescription corner = {.format =
                                                  VK_FORMAT_R32G32_SFLOAT};
  VkPipelineColorBlendAttachmentState overwrite = {.colorWriteMask = 0xF};
  VkGraphicsPipelineCreateInfo *info = INFO(
      GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
      .pNext =
          INFO(PipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
               .colorAttachmentCount = 1, .pColorAttachmentFormats = &kFormat),
      .stageCount = 2, .pStages = stages,
      .pVertexInputState = INFO(PipelineVertexInputStateCreateInfo,
                                PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                .vertexBindingDescriptionCount = 1,
                                .pVertexBindingDescriptions = &corners,
                                .vertexAttributeDescriptionCount = 1,
                                .pVertexAttributeDescriptions = &corner),
      .pInputAssemblyState =
          INFO(PipelineInputAssemblyStateCreateInfo,
               PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
      .pViewportState = INFO(
          PipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
          .viewportCount = 1,
          .pViewports = &(VkViewport){0, 0, kSide, kSide, 0, 1},
          .scissorCount = 1, .pScissors = &(VkRect2D){{0, 0}, {kSide, kSide}}),
      .pRasterizationState =
          INFO(PipelineRasterizationStateCreateInfo,
               PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
      .pMultisampleState = INFO(PipelineMultisampleStateCreateInfo,
                                PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
      .pColorBlendState =
          INFO(PipelineColorBlendStateCreateInfo,
               PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
               .pAttachments = &overwrite),
      .layout = layout);
  VkPipeline pipeline;
  OK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, NULL,
                               &pipeline));
  return pipeline;
}

static void begin(void) {
  OK(vkResetCommandPool(device, pool, 0));
  OK(vkBeginCommandBuffer(
      commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)));
}

/// Ends, submits and waits. Returns the time at which the wait began.
static double finish(void) {
  barrier();
  OK(vkEndCommandBuffer(commands));
  OK(vkQueueSubmit(queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
                        .pCommandBuffers = &commands),
                   fence));
  double submitted = getMilliseconds();
  OK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
  OK(vkResetFences(device, 1, &fence));
  return submitted;
}

static void recordDraws(VkImageView target, VkPipelineLayout layout,
                        uint32_t draws, bool pushesTwice) {
  vkCmdBeginRendering(
      commands,
      INFO(RenderingInfo, RENDERING_INFO, .renderArea.extent = {kSide, kSide},
           .layerCount = 1, .colorAttachmentCount = 1,
           .pColorAttachments =
               INFO(RenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
                    .imageView = target, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                    .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR)));
  PFN_vkCmdPushConstants push = LOAD(CmdPushConstants);
  PFN_vkCmdDrawIndexed draw = LOAD(CmdDrawIndexed);
  for (uint32_t object = 0; object < draws; ++object) {
    for (int i = 0; i <= pushesTwice; ++i)
      push(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, 4, &object);
    draw(commands, sizeof kIndices / sizeof *kIndices, 1, 0, 0, 0);
  }
  vkCmdEndRendering(commands);
}

static double readGpuMilliseconds(VkQueryPool stamps) {
  uint64_t ticks[2];
  OK(vkGetQueryPoolResults(device, stamps, 0, 2, sizeof ticks, ticks,
                           sizeof *ticks, VK_QUERY_RESULT_64_BIT));
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  return 1e-6 * (double)(ticks[1] - ticks[0]) *
         properties.limits.timestampPeriod;
}

static void printPicture(VkImage image) {
  const size_t count = (size_t)kSide * kSide;
  void *mapped;
  VkBuffer buffer = makeBuffer(4 * count, 0, &mapped);
  begin();
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1,
                         describeCopy(&(VkBufferImageCopy){0}, kSide));
  finish();
  uint32_t hash = 0;
  uint32_t lit = 0;
  for (size_t i = 0; i < count; ++i) {
    uint32_t pixel = ((const uint32_t *)mapped)[i];
    hash = (hash ^ pixel) * 16777619U;
    lit += pixel != 0;
  }
  REQUIRE(lit != 0);
  printf("picture %08x, %u pixels lit\n", hash, lit);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 5 || (argc == 6 && strcmp(argv[5], "twice") == 0));
  uint32_t draws = (uint32_t)strtoul(argv[3], NULL, 10);
  unsigned long frames = strtoul(argv[4], NULL, 10);
  REQUIRE(draws > 0 && frames > 0);
  openDevice();
  VkDescriptorSetLayout setLayout;
  VkDescriptorSet set = makeSet(&setLayout);
  VkPushConstantRange range = {VK_SHADER_STAGE_VERTEX_BIT, 0, 4};
  CREATE(PipelineLayout, layout,
         INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
              .setLayoutCount = 1, .pSetLayouts = &setLayout,
              .pushConstantRangeCount = 1, .pPushConstantRanges = &range));
  VkPipeline pipeline = makePipeline(argv + 1, layout);
  CREATE(QueryPool, stamps,
         INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
              .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2));

  begin();
  writeScene(set, draws);
  VkBuffer corners =
      upload(kHexagon, sizeof kHexagon, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  VkBuffer indices =
      upload(kIndices, sizeof kIndices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
  VkImage picture;
  VkImageView target;
  makeImages(1, kSide,
             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                 VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
             &picture, &target);
  finish();

  while (frames--) {
    double start = getMilliseconds();
    begin();
    vkCmdResetQueryPool(commands, stamps, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, stamps, 0);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout,
                            0, 1, &set, 0, NULL);
    vkCmdBindVertexBuffers(commands, 0, 1, &corners, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(commands, indices, 0, VK_INDEX_TYPE_UINT16);
    recordDraws(target, layout, draws, argc == 6);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps,
                        1);
    double host = finish() - start;
    printf("host %f ms, GPU %f ms\n", host, readGpuMilliseconds(stamps));
  }
  printPicture(picture);
  return 0;
}
