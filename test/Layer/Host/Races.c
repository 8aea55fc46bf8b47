// Runs of one command that write the same words from different workgroups. They
// do not race, though they would if the layer took them for one run.

#include "Host.h"

static void recordTurn(Context *c, VkCommandBuffer commands) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                    makeCompute(c, describeCompute(c, "turn", c->layout)));
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout);
  vkCmdDispatch(commands, 2, 1, 1);
  barrier(commands);
  dispatch(c, commands, makeCompute(c, describeCompute(c, "pass", c->layout)));
  OK(vkEndCommandBuffer(commands));
}

/// The argument names the way to run a command twice. Then it runs once more,
/// with a race.
static void turns(Context *c) {
  start(c, (Needs){.minor = 1});
  if (is("fixed-root"))
    c->layout =
        makeLayout(c, c->setLayout, 1,
                   &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 256});
  VkCommandBufferUsageFlags usage =
      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
  VkCommandBuffer once = beginAt(c, VK_COMMAND_BUFFER_LEVEL_PRIMARY, usage);
  recordTurn(c, once);
  c->data.words[kResults] = 0;
  if (is("secondary")) {
    VkCommandBuffer inner =
        beginAt(c, VK_COMMAND_BUFFER_LEVEL_SECONDARY, usage);
    recordTurn(c, inner);
    VkCommandBuffer outer = begin(c);
    vkCmdExecuteCommands(outer, 2, (VkCommandBuffer[]){inner, inner});
    OK(vkEndCommandBuffer(outer));
    submit(c, outer, VK_NULL_HANDLE);
  } else if (is("one-batch")) {
    OK(vkQueueSubmit(c->queue, 1,
                     INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 2,
                          .pCommandBuffers = (VkCommandBuffer[]){once, once}),
                     VK_NULL_HANDLE));
  } else {
    submit(c, once, VK_NULL_HANDLE);
    if (!is("in-flight"))
      OK(vkQueueWaitIdle(c->queue));
    submit(c, once, VK_NULL_HANDLE);
  }
  OK(vkQueueWaitIdle(c->queue));
  waited(c);
  c->data.words[kResults] = 2;
  submit(c, once, VK_NULL_HANDLE);
  OK(vkQueueWaitIdle(c->queue));
}

const Scenario raceScenarios[] = {{"turns", turns}, {NULL, NULL}};
