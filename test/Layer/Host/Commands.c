// The ways to record, submit and wait.

#include "Host.h"

#include <pthread.h>
#include <sys/resource.h>

static VkFence makeFence(Context *c) {
  CREATE(c, Fence, fence, INFO(FenceCreateInfo, FENCE_CREATE_INFO, .flags = 0));
  return fence;
}

static void beginLabel(Context *c, VkCommandBuffer commands, const char *name) {
  CALL(c, CmdBeginDebugUtilsLabelEXT)(
      commands,
      INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = name));
}

/// Only the third dispatch under the label, in the second submission, fails.
static void names(Context *c) {
  start(c, (Needs){.minor = 1});
  VkPipeline clean = makeCompute(c, describeCompute(c, "clean", c->layout));
  VkPipeline reader = makeReader(c);
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)reader, "bin \"größe\" %s");
  OK(vkQueueSubmit(c->queue, 0, NULL, VK_NULL_HANDLE));
  VkCommandBuffer commands = begin(c);
  setName(c, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)commands, "frame");
  for (int index = 0; index < 300; ++index)
    dispatch(c, commands, clean);
  beginLabel(c, commands, "simulate");
  dispatch(c, commands, clean);
  dispatch(c, commands, clean);
  dispatch(c, commands, reader);
  CALL(c, CmdEndDebugUtilsLabelEXT)(commands);
  finish(c, commands);
}

/// Dispatches with nothing bound between them, in and out of a label.
static void repeats(Context *c) {
  start(c, (Needs){.minor = 1});
  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, makeCompute(c, describeCompute(c, "print", c->layout)));
  for (int index = 0; index < 300; ++index) {
    if (index == 2)
      beginLabel(c, commands, "inner");
    if (index == 5)
      CALL(c, CmdEndDebugUtilsLabelEXT)(commands);
    vkCmdDispatch(commands, 1, 1, 1);
  }
  finish(c, commands);
}

static void secondary(Context *c) {
  start(c, (Needs){.minor = 1});
  VkCommandBuffer inner = beginAt(c, VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                  VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  setName(c, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)inner, "inner");
  dispatch(c, inner, makeReader(c));
  OK(vkEndCommandBuffer(inner));
  VkCommandBuffer commands = begin(c);
  beginLabel(c, commands, "outer");
  vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){inner, inner});
  CALL(c, CmdEndDebugUtilsLabelEXT)(commands);
  finish(c, commands);
}

static void indirect(Context *c) {
  start(
      c,
      (Needs){
          .minor = 3,
          .hasAddresses = true,
          .extensions = {is("generated")
                             ? VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME
                             : NULL,
                         VK_KHR_MAINTENANCE_5_EXTENSION_NAME},
          .chain = INFO(
              PhysicalDeviceVulkan12Features,
              PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
              .bufferDeviceAddress = VK_TRUE,
              .pNext =
                  !is("generated")
                      ? NULL
                      : INFO(
                            PhysicalDeviceDeviceGeneratedCommandsFeaturesEXT,
                            PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT,
                            .deviceGeneratedCommands = VK_TRUE))});
  Buffer groups = makeBuffer(c, 12, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  groups.words[0] = groups.words[1] = groups.words[2] = 1;
  VkPipeline pipeline = makeReader(c);
  VkCommandBuffer commands = begin(c);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  if (is("generated")) {
    CREATE(c, IndirectCommandsLayoutEXT, layout,
           INFO(IndirectCommandsLayoutCreateInfoEXT,
                INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
                .shaderStages = VK_SHADER_STAGE_COMPUTE_BIT,
                .indirectStride = 12, .tokenCount = 1,
                .pTokens = INFO(
                    IndirectCommandsLayoutTokenEXT,
                    INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT,
                    .type = VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT)));
    Buffer scratch =
        makeBuffer(c, 1 << 16, VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT);
    CALL(c, CmdExecuteGeneratedCommandsEXT)(
        commands, VK_FALSE,
        INFO(GeneratedCommandsInfoEXT, GENERATED_COMMANDS_INFO_EXT,
             .pNext = INFO(GeneratedCommandsPipelineInfoEXT,
                           GENERATED_COMMANDS_PIPELINE_INFO_EXT,
                           .pipeline = pipeline),
             .shaderStages = VK_SHADER_STAGE_COMPUTE_BIT,
             .indirectCommandsLayout = layout,
             .indirectAddress = groups.address, .indirectAddressSize = 12,
             .preprocessAddress = scratch.address, .preprocessSize = 1 << 16,
             .maxSequenceCount = 1));
  } else {
    vkCmdDispatchIndirect(commands, groups.buffer, 0);
  }
  barrier(commands);
  finish(c, commands);
}

static long getPeakKiB(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/// A thousand frames, two of them in flight. Each command buffer is "reused" or
/// "recorded" anew, or one is "simultaneous". Prints the growth of memory.
static void frames(Context *c) {
  start(c, (Needs){.minor = 1});
  VkPipeline pipeline = makeReader(c);
  VkCommandBuffer commands[2];
  VkFence fences[2] = {makeFence(c), makeFence(c)};
  for (int slot = 0; slot < 2; ++slot) {
    commands[slot] = beginAt(
        c, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        is("simultaneous") ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
    dispatch(c, commands[slot], pipeline);
    OK(vkEndCommandBuffer(commands[slot]));
  }
  long early = 0;
  for (int frame = 0; frame < 1000; ++frame) {
    int slot = frame % 2;
    if (frame >= 2) {
      OK(vkWaitForFences(c->device, 1, &fences[slot], VK_TRUE, UINT64_MAX));
      OK(vkResetFences(c->device, 1, &fences[slot]));
    }
    if (is("recorded")) {
      OK(vkBeginCommandBuffer(
          commands[slot],
          INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
      dispatch(c, commands[slot], pipeline);
      OK(vkEndCommandBuffer(commands[slot]));
    }
    submit(c, commands[is("simultaneous") ? 0 : slot], fences[slot]);
    if (frame == 200)
      early = getPeakKiB();
  }
  OK(vkQueueWaitIdle(c->queue));
  waited(c);
  fprintf(stderr, "grew by %ld KiB\n", getPeakKiB() - early);
}

/// The argument names the way in which the program learns that its work is
/// done.
static void waitSomehow(Context *c) {
  start(c,
        (Needs){.minor = 3,
                .chain = INFO(PhysicalDeviceVulkan12Features,
                              PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                              .timelineSemaphore = VK_TRUE,
                              .pNext = INFO(PhysicalDeviceVulkan13Features,
                                            PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .synchronization2 = VK_TRUE))});
  VkSemaphoreCreateInfo *timeline =
      INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO,
           .pNext = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO,
                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE));
  CREATE(c, Semaphore, go, timeline);
  CREATE(c, Semaphore, done, timeline);
  CREATE(c, Event, event, INFO(EventCreateInfo, EVENT_CREATE_INFO, .flags = 0));
  CREATE(c, QueryPool, queries,
         INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
              .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1));
  VkFence fences[2] = {makeFence(c), makeFence(c)};
  VkCommandBuffer commands = begin(c);
  vkCmdResetQueryPool(commands, queries, 0, 1);
  dispatch(c, commands, makeReader(c));
  vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, queries, 0);
  OK(vkEndCommandBuffer(commands));

  // The work waits for the host, so a layer that stalled here would hang.
  OK(vkQueueSubmit2(
      c->queue, 1,
      INFO(SubmitInfo2, SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1,
           .pWaitSemaphoreInfos = INFO(
               SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO, .semaphore = go,
               .value = 1, .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT),
           .commandBufferInfoCount = 1,
           .pCommandBufferInfos =
               INFO(CommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO,
                    .commandBuffer = commands)),
      VK_NULL_HANDLE));
  uint64_t value = 7;
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO,
                        .pNext = INFO(TimelineSemaphoreSubmitInfo,
                                      TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                      .signalSemaphoreValueCount = 1,
                                      .pSignalSemaphoreValues = &value),
                        .signalSemaphoreCount = 1, .pSignalSemaphores = &done),
                   fences[1]));
  // This must not pass for the end of the work.
  OK(vkGetSemaphoreCounterValue(c->device, done, &(uint64_t){0}));
  OK(vkSignalSemaphore(c->device,
                       INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO,
                            .semaphore = go, .value = 1)));

  if (is("any-fence"))
    OK(vkWaitForFences(c->device, 2, fences, VK_FALSE, UINT64_MAX));
  while (is("fence-status") && vkGetFenceStatus(c->device, fences[1]))
    continue;
  if (is("semaphore"))
    OK(vkWaitSemaphores(c->device,
                        INFO(SemaphoreWaitInfo, SEMAPHORE_WAIT_INFO,
                             .semaphoreCount = 1, .pSemaphores = &done,
                             .pValues = &value),
                        UINT64_MAX));
  for (uint64_t now = 0; is("counter") && now < value;)
    OK(vkGetSemaphoreCounterValue(c->device, done, &now));
  if (is("queue"))
    OK(vkQueueWaitIdle(c->queue));
  if (is("device"))
    OK(vkDeviceWaitIdle(c->device));
  while (is("event") && vkGetEventStatus(c->device, event) != VK_EVENT_SET)
    continue;
  while (is("query") &&
         vkGetQueryPoolResults(c->device, queries, 0, 1, 8, &value, 8,
                               VK_QUERY_RESULT_64_BIT))
    continue;
  waited(c);
}

/// It waits only for a second queue, which the layer below provides.
static void twoQueues(Context *c) {
  start(c, (Needs){.minor = 1});
  VkQueue second;
  vkGetDeviceQueue(c->device, 0, 1, &second);
  CREATE(c, Semaphore, done,
         INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, .flags = 0));
  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, makeReader(c));
  OK(vkEndCommandBuffer(commands));
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
                        .pCommandBuffers = &commands, .signalSemaphoreCount = 1,
                        .pSignalSemaphores = &done),
                   VK_NULL_HANDLE));
  VkFence fence = makeFence(c);
  VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  OK(vkQueueSubmit(second, 1,
                   INFO(SubmitInfo, SUBMIT_INFO, .waitSemaphoreCount = 1,
                        .pWaitSemaphores = &done, .pWaitDstStageMask = &stages),
                   fence));
  OK(vkWaitForFences(c->device, 1, &fence, VK_TRUE, UINT64_MAX));
  waited(c);
}

static pthread_mutex_t queueMutex = PTHREAD_MUTEX_INITIALIZER;

/// Shares the device and its one queue.
static void *runOnShared(void *shared) {
  Context c = *(Context *)shared;
  c.ownedCount = 0;
  CREATE(&c, CommandPool, pool,
         INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0));
  c.pool = pool;
  VkPipeline pipeline = makeReader(&c);
  VkFence fence = makeFence(&c);
  for (int round = 0; round < 25; ++round) {
    VkCommandBuffer commands = begin(&c);
    dispatch(&c, commands, pipeline);
    OK(vkEndCommandBuffer(commands));
    pthread_mutex_lock(&queueMutex);
    submit(&c, commands, fence);
    pthread_mutex_unlock(&queueMutex);
    OK(vkWaitForFences(c.device, 1, &fence, VK_TRUE, UINT64_MAX));
    OK(vkResetFences(c.device, 1, &fence));
    vkFreeCommandBuffers(c.device, pool, 1, &commands);
  }
  while (c.ownedCount-- != 0)
    c.owned[c.ownedCount].destroy(c.device, c.owned[c.ownedCount].handle, NULL);
  return NULL;
}

/// Two instances with a device each, and two threads on each device.
static void threads(Context *c) {
  Context other;
  start(c, (Needs){.minor = 0});
  start(&other, (Needs){.minor = 3});
  pthread_t all[4];
  for (int index = 0; index < 4; ++index)
    REQUIRE(!pthread_create(&all[index], NULL, runOnShared,
                            index % 2 ? c : &other));
  for (int index = 0; index < 4; ++index)
    pthread_join(all[index], NULL);
  stop(&other);
  waited(c);
}

const Scenario commandScenarios[] = {
    {"names", names},          {"secondary", secondary}, {"indirect", indirect},
    {"frames", frames},        {"wait", waitSomehow},    {"threads", threads},
    {"two-queues", twoQueues}, {"repeats", repeats},     {NULL, NULL},
};
