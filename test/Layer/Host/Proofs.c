// Dispatches of one pipeline, of which some can be proven safe and some fail.

#include "Host.h"

#include <pthread.h>

static const VkPushConstantRange kRange = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 8};

/// The pipeline outlives its layout and its module, and is named last.
static VkPipeline makeWindow(Context *c) {
  c->layout = makeLayout(c, c->setLayout, 1, &kRange);
  VkComputePipelineCreateInfo info =
      describeCompute(c, "window", makeLayout(c, c->setLayout, 1, &kRange));
  VkPipeline pipeline = makeCompute(c, info);
  destroyNow(c, (uint64_t)info.layout);
  destroyNow(c, (uint64_t)info.stage.module);
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "window");
  return pipeline;
}

static VkCommandBuffer beginWindow(Context *c, VkCommandBufferLevel level) {
  VkPipeline pipeline = makeWindow(c);
  VkCommandBuffer commands = beginAt(c, level, 0);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  return commands;
}

static void push(Context *c, VkCommandBuffer commands, uint32_t word,
                 uint32_t value) {
  vkCmdPushConstants(commands, c->layout, VK_SHADER_STAGE_COMPUTE_BIT, 4 * word,
                     4, &value);
}

static void run(VkCommandBuffer commands, uint32_t workgroups) {
  vkCmdDispatch(commands, workgroups, 1, 1);
  barrier(commands);
}

static void showData(Context *c, VkBuffer buffer, VkDeviceSize bytes) {
  vkUpdateDescriptorSets(
      c->device, 1,
      INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = c->set,
           .descriptorCount = 1,
           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
           .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, bytes}),
      0, NULL);
}

static const Needs kNeeds = {
    .minor = 3,
    .instanceExtensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    .chain = &(VkPhysicalDeviceVulkan13Features){
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .maintenance4 = VK_TRUE}};

/// The argument names what differs in the second of three dispatches, so that
/// one of its invocations reads past the table.
static void window(Context *c) {
  start(c, kNeeds);
  VkDescriptorSet whole = c->set;
  VkCommandBuffer commands = beginWindow(c, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  push(c, commands, 0, 0);
  push(c, commands, 1, 5);
  run(commands, 1);
  if (is("range")) {
    c->set = makeSet(c, c->setLayout, 1);
    showData(c, c->data.buffer, kDataBytes - 4);
    bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  }
  if (is("push"))
    push(c, commands, 0, 1);
  if (is("indirect")) {
    Buffer counts = makeBuffer(c, 12, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
    memcpy(counts.words, (uint32_t[]){2, 1, 1}, 12);
    vkCmdDispatchIndirect(commands, counts.buffer, 0);
    barrier(commands);
  } else {
    run(commands, is("workgroups") ? 2 : 1);
  }
  c->set = whole;
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  push(c, commands, 0, 0);
  run(commands, 1);
  finish(c, commands);
}

/// Destroys the buffer of a dispatch that is recorded but not submitted. Then
/// the same happens once more.
static void late(Context *c) {
  start(c, kNeeds);
  for (int round = 0; round < 2; ++round) {
    Buffer doomed =
        makeBuffer(c, kDataBytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    showData(c, doomed.buffer, VK_WHOLE_SIZE);
    bool isSecondary = is("secondary");
    VkCommandBuffer inner =
        beginWindow(c, isSecondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY
                                   : VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    push(c, inner, 0, 0);
    push(c, inner, 1, 4);
    run(inner, 1);
    OK(vkEndCommandBuffer(inner));
    VkCommandBuffer commands = inner;
    if (isSecondary) {
      commands = begin(c);
      vkCmdExecuteCommands(commands, 1, &inner);
      OK(vkEndCommandBuffer(commands));
    }
    destroyNow(c, (uint64_t)doomed.buffer);
    submit(c, commands, VK_NULL_HANDLE);
    OK(vkQueueWaitIdle(c->queue));
  }
}

/// Copies the whole table if `first` is 0.
static void copyFrom(Context *c, VkCommandBuffer commands, uint32_t first) {
  push(c, commands, 0, first);
  push(c, commands, 1, 4);
  run(commands, 1);
}

/// The second of three dispatches gets a pushed range that is one word short,
/// or a dynamic offset that leaves three words of the buffer.
static void shortened(Context *c) {
  start(c, (Needs){.minor = 3,
                   .instanceExtensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
                   .extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME},
                   .chain = kNeeds.chain});
  VkDescriptorPoolSize size = {is("pushed")
                                   ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                   : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
                               1};
  CREATE(c, DescriptorSetLayout, setLayout,
         INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
              .flags = is("pushed")
                           ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT
                           : 0,
              .bindingCount = 1,
              .pBindings = &(VkDescriptorSetLayoutBinding){
                  0, size.type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}));
  c->setLayout = setLayout;
  VkPipeline pipeline = makeWindow(c);
  Buffer data =
      makeBuffer(c, kDataBytes + 12, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  VkDescriptorBufferInfo range = {data.buffer, 0, kDataBytes};
  VkWriteDescriptorSet *write =
      INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .descriptorCount = 1,
           .descriptorType = size.type, .pBufferInfo = &range);
  if (!is("pushed")) {
    CREATE(c, DescriptorPool, pool,
           INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size));
    OK(vkAllocateDescriptorSets(
        c->device,
        INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
             .descriptorPool = pool, .descriptorSetCount = 1,
             .pSetLayouts = &setLayout),
        &write->dstSet));
    vkUpdateDescriptorSets(c->device, 1, write, 0, NULL);
  }
  VkCommandBuffer commands = begin(c);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  for (uint32_t turn = 0; turn < 3; ++turn) {
    range.range = kDataBytes - turn % 2 * 4;
    if (is("pushed"))
      CALL(c, CmdPushDescriptorSetKHR)(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                       c->layout, 0, 1, write);
    else
      vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                              c->layout, 0, 1, &write->dstSet, 1,
                              &(uint32_t){turn % 2 * kDataBytes});
    copyFrom(c, commands, 0);
  }
  finish(c, commands);
}

/// The argument names what comes between a proven dispatch and one that fails.
static void interrupted(Context *c) {
  start(c, (Needs){.minor = 3,
                   .instanceExtensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
                   .extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
                   .chain = INFO(PhysicalDeviceShaderObjectFeaturesEXT,
                                 PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                 .pNext = (void *)kNeeds.chain,
                                 .shaderObject = VK_TRUE)});
  VkCommandBuffer commands = beginWindow(c, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  copyFrom(c, commands, 0);
  if (is("vertex")) {
    // Lavapipe, like many drivers, has one copy of the bytes for all stages.
    VkPushConstantRange range = {VK_SHADER_STAGE_VERTEX_BIT, 0, 4};
    vkCmdPushConstants(commands, makeLayout(c, c->setLayout, 1, &range),
                       range.stageFlags, 0, 4, &(uint32_t){1});
    push(c, commands, 1, 4);
    run(commands, 1);
  } else if (is("object")) {
    VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkShaderCreateInfoEXT info = describeShaderObject(c, "window", stage);
    info.pushConstantRangeCount = 1;
    info.pPushConstantRanges = &kRange;
    VkShaderEXT shader;
    OK(CALL(c, CreateShadersEXT)(c->device, 1, &info, NULL, &shader));
    OWN(c, ShaderEXT, shader);
    CALL(c, CmdBindShadersEXT)(commands, 1, &stage, &shader);
    copyFrom(c, commands, 1);
  } else {
    VkCommandBuffer inner = beginWindow(c, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    copyFrom(c, inner, 0);
    copyFrom(c, inner, 1);
    OK(vkEndCommandBuffer(inner));
    vkCmdExecuteCommands(commands, 1, &inner);
  }
  finish(c, commands);
}

typedef struct {
  Context *context;
  VkPipeline pipeline;
  VkCommandBuffer commands;
  pthread_t thread;
} Recorder;

static void *recordBoth(void *given) {
  Recorder *own = given;
  Context *c = own->context;
  vkCmdBindPipeline(own->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                    own->pipeline);
  bindSet(c, own->commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  copyFrom(c, own->commands, 0);
  copyFrom(c, own->commands, 1);
  return NULL;
}

/// One call makes a pipeline and its derivative. Three threads then need the
/// twin of the first at once.
static void crowd(Context *c) {
  start(c, kNeeds);
  c->layout = makeLayout(c, c->setLayout, 1, &kRange);
  VkComputePipelineCreateInfo infos[2];
  infos[0] = infos[1] = describeCompute(c, "window", c->layout);
  infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
  infos[1].flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
  infos[1].basePipelineIndex = 0;
  VkPipeline pipelines[2];
  OK(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 2, infos, NULL,
                              pipelines));
  OWN(c, Pipeline, pipelines[0]);
  OWN(c, Pipeline, pipelines[1]);
  Recorder all[4];
  for (int index = 0; index < 4; ++index) {
    CREATE(c, CommandPool, pool,
           INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0));
    c->pool = pool;
    all[index] = (Recorder){c, pipelines[index / 3], .commands = begin(c)};
    REQUIRE(!pthread_create(&all[index].thread, NULL, recordBoth, &all[index]));
  }
  for (int index = 0; index < 4; ++index) {
    REQUIRE(!pthread_join(all[index].thread, NULL));
    finish(c, all[index].commands);
  }
}

const Scenario proofScenarios[] = {
    {"window", window},           {"late", late},   {"shortened", shortened},
    {"interrupted", interrupted}, {"crowd", crowd}, {NULL, NULL}};
