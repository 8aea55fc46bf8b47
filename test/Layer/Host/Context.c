#include "Host.h"

#include <stdatomic.h>

static const char *shaderFolder;
const char *argument = "";

bool is(const char *text) { return strcmp(argument, text) == 0; }

void fail(const char *what, const char *file, int line) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  exit(3);
}

void own(Context *c, const char *destroy, uint64_t handle) {
  REQUIRE(c->ownedCount < sizeof(c->owned) / sizeof(c->owned[0]));
  c->owned[c->ownedCount].destroy =
      (Destroy)vkGetDeviceProcAddr(c->device, destroy);
  c->owned[c->ownedCount++].handle = handle;
}

void destroyNow(Context *c, uint64_t handle) {
  size_t index = c->ownedCount;
  do
    REQUIRE(index-- != 0);
  while (c->owned[index].handle != handle);
  c->owned[index].destroy(c->device, handle, NULL);
  c->owned[index].handle = 0;
}

void runTwins(Context *c, const Twins *list) {
  for (; !is(list->name); ++list)
    REQUIRE(list[1].name);
  list->run(c, false);
  memset(c->data.words, 0, sizeof(uint32_t) * kResults);
  list->run(c, true);
}

static uint32_t countNames(const char *const *names) {
  uint32_t count = 0;
  while (names[count])
    ++count;
  return count;
}

void start(Context *c, Needs needs) {
  *c = (Context){.needs = needs};
  uint32_t count = countNames(needs.instanceExtensions);
  needs.instanceExtensions[count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkApplicationInfo *application =
      INFO(ApplicationInfo, APPLICATION_INFO,
           .apiVersion = VK_MAKE_API_VERSION(0, 1, needs.minor, 0));
  OK(vkCreateInstance(
      INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
           .pNext = needs.instanceChain,
           .pApplicationInfo = needs.minor == 0 ? NULL : application,
           .enabledExtensionCount = count,
           .ppEnabledExtensionNames = needs.instanceExtensions),
      NULL, &c->instance));
  count = 1;
  REQUIRE(vkEnumeratePhysicalDevices(c->instance, &count, &c->physical) >= 0);
  OK(vkCreateDevice(c->physical,
                    INFO(DeviceCreateInfo, DEVICE_CREATE_INFO,
                         .pNext = needs.chain, .queueCreateInfoCount = 1,
                         .pQueueCreateInfos = INFO(
                             DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                             .queueCount = 1, .pQueuePriorities = &(float){1}),
                         .enabledExtensionCount = countNames(needs.extensions),
                         .ppEnabledExtensionNames = needs.extensions,
                         .pEnabledFeatures = &needs.features),
                    NULL, &c->device));
  vkGetDeviceQueue(c->device, 0, 0, &c->queue);
  CREATE(c, CommandPool, pool,
         INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
              .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT));
  c->pool = pool;

  // Words that are not zero follow the table, so a read past it would show.
  c->data = makeBuffer(c, 1024, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  for (uint32_t index = kResults; index < 256; ++index)
    c->data.words[index] = 10 + index - kResults;
  c->setLayout = makeSetLayout(c, 1, 0);
  c->set = makeSet(c, c->setLayout, 1);
  c->layout = makeLayout(c, c->setLayout, 0, NULL);
}

void stop(Context *c) {
  OK(vkDeviceWaitIdle(c->device));
  while (c->ownedCount-- != 0)
    c->owned[c->ownedCount].destroy(c->device, c->owned[c->ownedCount].handle,
                                    NULL);
  vkDestroyDevice(c->device, NULL);
  vkDestroyInstance(c->instance, NULL);
  c->device = VK_NULL_HANDLE;
}

/// Lavapipe's first type of memory is mapped and coherent.
Buffer makeBuffer(Context *c, VkDeviceSize bytes, VkBufferUsageFlags2 usage) {
  bool hasAddress = c->needs.hasAddresses;
  if (hasAddress)
    usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBufferUsageFlags2CreateInfo *wide =
      INFO(BufferUsageFlags2CreateInfo, BUFFER_USAGE_FLAGS_2_CREATE_INFO,
           .usage = usage);
  CREATE(c, Buffer, buffer,
         INFO(BufferCreateInfo, BUFFER_CREATE_INFO,
              .pNext = usage >> 31 ? wide : NULL, .size = bytes,
              .usage = usage));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(c->device, buffer, &needs);
  VkMemoryAllocateFlagsInfo *flags =
      INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
  VkDeviceMemory memory;
  OK(vkAllocateMemory(c->device,
                      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                           .pNext = hasAddress ? flags : NULL,
                           .allocationSize = needs.size),
                      NULL, &memory));
  own(c, "vkFreeMemory", (uint64_t)memory);
  OK(vkBindBufferMemory(c->device, buffer, memory, 0));
  Buffer result = {.buffer = buffer};
  OK(vkMapMemory(c->device, memory, 0, bytes, 0, (void **)&result.words));
  memset(result.words, 0, bytes);
  if (hasAddress)
    result.address = vkGetBufferDeviceAddress(
        c->device, INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO,
                        .buffer = buffer));
  return result;
}

VkDescriptorSetLayout makeSetLayout(Context *c, uint32_t count,
                                    VkDescriptorSetLayoutCreateFlags flags) {
  VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                          count, VK_SHADER_STAGE_ALL, NULL};
  CREATE(c, DescriptorSetLayout, layout,
         INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
              .flags = flags, .bindingCount = 1, .pBindings = &binding));
  return layout;
}

VkDescriptorSet makeSet(Context *c, VkDescriptorSetLayout layout,
                        uint32_t count) {
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
  CREATE(c, DescriptorPool, pool,
         INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
              .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size));
  VkDescriptorSet set;
  OK(vkAllocateDescriptorSets(
      c->device,
      INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
           .descriptorPool = pool, .descriptorSetCount = 1,
           .pSetLayouts = &layout),
      &set));
  VkDescriptorBufferInfo data = {c->data.buffer, 0, kDataBytes};
  for (uint32_t index = 0; index < count; ++index)
    vkUpdateDescriptorSets(
        c->device, 1,
        INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
             .dstArrayElement = index, .descriptorCount = 1,
             .descriptorType = size.type, .pBufferInfo = &data),
        0, NULL);
  return set;
}

void bindAllData(Context *c) {
  vkUpdateDescriptorSets(
      c->device, 1,
      INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = c->set,
           .descriptorCount = 1,
           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
           .pBufferInfo =
               &(VkDescriptorBufferInfo){c->data.buffer, 0, VK_WHOLE_SIZE}),
      0, NULL);
}

VkPipelineLayout makeLayout(Context *c, VkDescriptorSetLayout setLayout,
                            uint32_t rangeCount,
                            const VkPushConstantRange *ranges) {
  CREATE(c, PipelineLayout, layout,
         INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
              .setLayoutCount = 1, .pSetLayouts = &setLayout,
              .pushConstantRangeCount = rangeCount,
              .pPushConstantRanges = ranges));
  return layout;
}

/// The bytes stay until the program ends, on a list that shows them to be no
/// leak.
void *readFile(const char *path, size_t *size) {
  enum { kEnough = 1 << 20 };
  static void *_Atomic last;
  FILE *file = fopen(path, "rb");
  void *bytes = aligned_alloc(16, kEnough);
  REQUIRE(file && bytes);
  *(void **)((char *)bytes + kEnough - 16) = atomic_exchange(&last, bytes);
  *size = fread(bytes, 1, kEnough - 16, file);
  fclose(file);
  return bytes;
}

void writeFile(const char *path, const void *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

VkShaderModuleCreateInfo readShader(const char *name) {
  char path[4096];
  snprintf(path, sizeof(path), "%s/%s.spv", shaderFolder, name);
  VkShaderModuleCreateInfo info =
      *INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .flags = 0);
  info.pCode = readFile(path, &info.codeSize);
  return info;
}

VkPipelineShaderStageCreateInfo makeStage(Context *c, const char *name,
                                          VkShaderStageFlagBits stage) {
  VkShaderModuleCreateInfo code = readShader(name);
  CREATE(c, ShaderModule, module, &code);
  return *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
               .stage = stage, .module = module, .pName = "main");
}

VkComputePipelineCreateInfo describeCompute(Context *c, const char *name,
                                            VkPipelineLayout layout) {
  return *INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
               .stage = makeStage(c, name, VK_SHADER_STAGE_COMPUTE_BIT),
               .layout = layout, .basePipelineIndex = -1);
}

VkPipeline makeCompute(Context *c, VkComputePipelineCreateInfo info) {
  VkPipeline pipeline;
  OK(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 1, &info, NULL,
                              &pipeline));
  OWN(c, Pipeline, pipeline);
  return pipeline;
}

VkPipeline makeReader(Context *c) {
  return makeCompute(c, describeCompute(c, "read", c->layout));
}

VkShaderCreateInfoEXT describeShaderObject(Context *c, const char *name,
                                           VkShaderStageFlagBits stage) {
  VkShaderModuleCreateInfo code = readShader(name);
  return *INFO(ShaderCreateInfoEXT, SHADER_CREATE_INFO_EXT, .stage = stage,
               .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
               .codeSize = code.codeSize, .pCode = code.pCode, .pName = "main",
               .setLayoutCount = 1, .pSetLayouts = &c->setLayout);
}

void setName(Context *c, VkObjectType type, uint64_t handle, const char *name) {
  OK(CALL(c, SetDebugUtilsObjectNameEXT)(
      c->device,
      INFO(DebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
           .objectType = type, .objectHandle = handle, .pObjectName = name)));
}

VkCommandBuffer beginAt(Context *c, VkCommandBufferLevel level,
                        VkCommandBufferUsageFlags usage) {
  VkCommandBuffer commands;
  OK(vkAllocateCommandBuffers(
      c->device,
      INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
           .commandPool = c->pool, .level = level, .commandBufferCount = 1),
      &commands));
  OK(vkBeginCommandBuffer(
      commands,
      INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = usage,
           .pInheritanceInfo =
               INFO(CommandBufferInheritanceInfo,
                    COMMAND_BUFFER_INHERITANCE_INFO, .subpass = 0))));
  return commands;
}

VkCommandBuffer begin(Context *c) {
  return beginAt(c, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 0);
}

void bindSet(Context *c, VkCommandBuffer commands, VkPipelineBindPoint point,
             VkPipelineLayout layout) {
  vkCmdBindDescriptorSets(commands, point, layout, 0, 1, &c->set, 0, NULL);
}

void barrier(VkCommandBuffer commands) {
  vkCmdPipelineBarrier(
      commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
      INFO(MemoryBarrier, MEMORY_BARRIER,
           .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
           .dstAccessMask =
               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
      0, NULL, 0, NULL);
}

void dispatch(Context *c, VkCommandBuffer commands, VkPipeline pipeline) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  vkCmdDispatch(commands, 1, 1, 1);
  barrier(commands);
}

void submit(Context *c, VkCommandBuffer commands, VkFence fence) {
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
                        .pCommandBuffers = &commands),
                   fence));
}

void finish(Context *c, VkCommandBuffer commands) {
  OK(vkEndCommandBuffer(commands));
  CREATE(c, Fence, fence, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0));
  submit(c, commands, fence);
  OK(vkWaitForFences(c->device, 1, &fence, VK_TRUE, UINT64_MAX));
  waited(c);
}

void waited(Context *c) {
  fputs("waited\n", stderr);
  flockfile(stdout);
  for (uint32_t index = 0; index < kResults; ++index)
    printf("%u%c", c->data.words[index], index + 1 < kResults ? ' ' : '\n');
  fflush(stdout);
  funlockfile(stdout);
}

int main(int argc, char **argv) {
  REQUIRE(argc >= 3);
  shaderFolder = argv[1];
  if (argc > 3)
    argument = argv[3];
  const Scenario *lists[] = {addressScenarios,  descriptorScenarios,
                             commandScenarios,  graphicsScenarios,
                             pipelineScenarios, proofScenarios,
                             raceScenarios,     rayTracingScenarios,
                             troubleScenarios,  NULL};
  for (const Scenario **list = lists; *list; ++list) {
    for (const Scenario *scenario = *list; scenario->name; ++scenario) {
      if (strcmp(scenario->name, argv[2]) != 0)
        continue;
      Context context = {0};
      scenario->run(&context);
      if (context.device)
        stop(&context);
      return 0;
    }
  }
  REQUIRE(!"there is such a scenario");
}
