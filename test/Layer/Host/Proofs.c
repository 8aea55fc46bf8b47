// Dispatches of one pipeline, of which some can be proven safe and some fail.

#include "Host.h"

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

const Scenario proofScenarios[] = {
    {"window", window}, {"late", late}, {NULL, NULL}};
