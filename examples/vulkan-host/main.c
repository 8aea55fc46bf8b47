// Runs divide.comp on four numbers, one of them zero. All that aborts ask of a
// host is one more zeroed buffer, and printReport.

#include "ShaderDialect-c/Report.h"
#include "divide.comp.spv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { kReportBytes = 4096 };

#define CHECK(call) require((call) >= VK_SUCCESS, #call)

static void require(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void printReport(const uint32_t *words) {
  // Word 0 counts the invocations that aborted, and word 5 the prints.
  if (words[0] == 0 && words[5] == 0)
    return;
  SdDecoder *decoder = sdDecoderCreate();
  const char *error =
      sdDecoderAddShader(decoder, divide_comp_spv, sizeof divide_comp_spv);
  require(!error, error);
  SdReport *report = sdDecode(decoder, words, kReportBytes);
  require(!sdReportGetError(report), sdReportGetError(report));
  fputs(sdReportFormat(report, SdFormatText).data, stdout);
  sdReportDestroy(report);
  sdDecoderDestroy(decoder);
}

typedef struct Gpu {
  VkInstance instance;
  VkPhysicalDevice physical;
  uint32_t family;
  VkDevice device;
} Gpu;

typedef struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  uint32_t *words;
} Buffer;

static Gpu openGpu(void) {
  Gpu gpu = {0};
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
  CHECK(vkCreateInstance(&instance, NULL, &gpu.instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical));
  require(count == 1, "finding a device");

  VkQueueFamilyProperties families[16];
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
  while (gpu.family < count &&
         !(families[gpu.family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++gpu.family;
  require(gpu.family < count, "finding a compute queue");

  float priority = 1;
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = gpu.family,
                                   .queueCount = 1,
                                   .pQueuePriorities = &priority};
  VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
  CHECK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
  return gpu;
}

/// A storage buffer of zeros that the host can read and write.
static Buffer createBuffer(const Gpu *gpu, size_t size) {
  Buffer buffer = {0};
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);

  // Vulkan promises such a type for every buffer.
  VkMemoryPropertyFlags flags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (memory.memoryTypes[type].propertyFlags & flags) != flags)
    ++type;
  VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size,
                                     .memoryTypeIndex = type};
  CHECK(vkAllocateMemory(gpu->device, &allocation, NULL, &buffer.memory));
  CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
  void *mapped = NULL;
  CHECK(vkMapMemory(gpu->device, buffer.memory, 0, size, 0, &mapped));
  buffer.words = memset(mapped, 0, size);
  return buffer;
}

static VkPipeline createPipeline(VkDevice device, VkPipelineLayout layout) {
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = sizeof divide_comp_spv,
                                   .pCode = divide_comp_spv};
  VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
      .layout = layout};
  CHECK(vkCreateShaderModule(device, &code, NULL, &info.stage.module));
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL,
                                 &pipeline));
  vkDestroyShaderModule(device, info.stage.module, NULL);
  return pipeline;
}

/// Runs one workgroup, and waits until the host can see what it wrote.
static void dispatch(const Gpu *gpu, VkPipeline pipeline,
                     VkPipelineLayout layout, VkDescriptorSet set) {
  VkCommandPoolCreateInfo poolInfo = {
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = gpu->family};
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(gpu->device, &poolInfo, NULL, &pool));
  VkCommandBufferAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
      .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));

  VkCommandBufferBeginInfo begin = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                          1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                             .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0,
                       NULL);
  CHECK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(gpu->device, gpu->family, 0, &queue);
  VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
  vkDestroyCommandPool(gpu->device, pool, NULL);
}

/// Runs the shader with `buffers` at bindings 0 and 1.
static void run(const Gpu *gpu, const Buffer buffers[2]) {
  VkDevice device = gpu->device;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorSetLayoutBinding bindings[] = {
      {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
      {1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
  VkDescriptorSetLayoutCreateInfo setInfo = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2,
      .pBindings = bindings};
  VkDescriptorSetLayout setLayout;
  CHECK(vkCreateDescriptorSetLayout(device, &setInfo, NULL, &setLayout));
  VkPipelineLayoutCreateInfo layoutInfo = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
      .pSetLayouts = &setLayout};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layoutInfo, NULL, &layout));

  VkDescriptorPoolSize size = {type, 2};
  VkDescriptorPoolCreateInfo poolInfo = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
      .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorPool pool;
  CHECK(vkCreateDescriptorPool(device, &poolInfo, NULL, &pool));
  VkDescriptorSetAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
      .descriptorSetCount = 1, .pSetLayouts = &setLayout};
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
  for (uint32_t i = 0; i < 2; ++i) {
    VkDescriptorBufferInfo range = {buffers[i].handle, 0, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .dstBinding = i,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  }

  VkPipeline pipeline = createPipeline(device, layout);
  dispatch(gpu, pipeline, layout, set);
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyDescriptorPool(device, pool, NULL);
  vkDestroyPipelineLayout(device, layout, NULL);
  vkDestroyDescriptorSetLayout(device, setLayout, NULL);
}

int main(void) {
  const uint32_t divisors[] = {2, 3, 0, 5};
  Gpu gpu = openGpu();
  Buffer buffers[] = {createBuffer(&gpu, sizeof divisors),
                      createBuffer(&gpu, kReportBytes)};
  uint32_t *data = memcpy(buffers[0].words, divisors, sizeof divisors);

  run(&gpu, buffers);
  printf("data = %u %u %u %u\n", data[0], data[1], data[2], data[3]);
  printReport(buffers[1].words);

  for (int i = 0; i < 2; ++i) {
    vkDestroyBuffer(gpu.device, buffers[i].handle, NULL);
    vkFreeMemory(gpu.device, buffers[i].memory, NULL);
  }
  vkDestroyDevice(gpu.device, NULL);
  vkDestroyInstance(gpu.instance, NULL);
  return 0;
}
