#include "ShaderDialect/Support/Scalar.h"
#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

Status checkGroups(Groups groups, const uint32_t *limits) {
  for (size_t i = 0; i < groups.size(); ++i)
    SHADER_TRY(checkLimit(groups[i], limits[i],
                          "the number of workgroups in one dimension"));
  return Success{};
}

Status bindPipeline(const Commands &recording, const Arguments &arguments,
                    VkPipelineBindPoint point, std::string_view pushConstants) {
  Commands::State &commands = *recording.state;
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  const Device::State &vk = *commands.device.state;
  SHADER_TRY(commands.checkRecording());
  if (pipeline.device.state != commands.device.state)
    return Error{"the pipeline belongs to another device"};
  if ((pipeline.stages == VK_SHADER_STAGE_COMPUTE_BIT) !=
      (point == VK_PIPELINE_BIND_POINT_COMPUTE))
    return Error{"a compute pipeline is dispatched, and any other is drawn"};
  SHADER_TRY(recordTables(recording, arguments));
  for (const auto &[slot, descriptor] : pipeline.descriptors) {
    for (uint32_t i = 0; i < descriptor.layout.descriptorCount; ++i) {
      const auto &element = arguments.state->elements[descriptor.first + i];
      if (!element.resource && !element.sampler)
        return Error{"nothing is bound to '" + descriptor.name + "'"};
    }
  }
  if (pushConstants.size() < pipeline.pushRange.size)
    return Error{"the pipeline needs " +
                 std::to_string(pipeline.pushRange.size) +
                 " bytes of push constants"};

  vk.CmdBindPipeline(commands.handle, point, pipeline.handle);
  const std::vector<VkDescriptorSet> &sets = arguments.state->sets;
  if (!sets.empty())
    vk.CmdBindDescriptorSets(commands.handle, point, pipeline.layout, 0,
                             countOf(sets), sets.data(), 0, nullptr);
  if (pipeline.pushRange.size != 0)
    vk.CmdPushConstants(commands.handle, pipeline.layout,
                        pipeline.pushRange.stageFlags, 0,
                        pipeline.pushRange.size, pushConstants.data());
  commands.generations.emplace_back(arguments, arguments.state->generation);
  return Success{};
}

Status checkDraw(const Pipeline::State &pipeline, const Draw &draw) {
  const Device::State &vk = *pipeline.device.state;
  if (draw.extent.pixelCount() == 0)
    return Error{"the image is empty"};
  SHADER_TRY(checkLimit(draw.extent.width, vk.limits.maxFramebufferWidth,
                        "the width"));
  SHADER_TRY(checkLimit(draw.extent.height, vk.limits.maxFramebufferHeight,
                        "the height"));
  if (pipeline.stages & VK_SHADER_STAGE_MESH_BIT_EXT) {
    bool hasTask = (pipeline.stages & VK_SHADER_STAGE_TASK_BIT_EXT) != 0;
    const auto &limits = vk.meshLimits;
    SHADER_TRY(checkGroups(draw.groups, hasTask
                                            ? limits.maxTaskWorkGroupCount
                                            : limits.maxMeshWorkGroupCount));
    return checkLimit(uint64_t{draw.groups[0]} * draw.groups[1] *
                          draw.groups[2],
                      hasTask ? limits.maxTaskWorkGroupTotalCount
                              : limits.maxMeshWorkGroupTotalCount,
                      "the number of workgroups");
  }
  if (draw.indices && draw.indices->size() / 4 < draw.vertexCount)
    return Error{"there are fewer indices than vertices to draw"};
  for (auto [location, format] : pipeline.attributeFormats) {
    auto found = draw.attributes.find(location);
    if (found == draw.attributes.end() ||
        (!draw.indices &&
         found->second.size() / format.pixelBytes() < draw.vertexCount))
      return Error{"the vertex input at location " + std::to_string(location) +
                   " has fewer values than there are vertices to draw"};
  }
  return Success{};
}

Result<VkFramebuffer> createFramebuffer(Commands::State &commands,
                                        const Pipeline::State &pipeline,
                                        const Draw &draw) {
  std::vector<VkImageView> views;
  uint32_t layers = pipeline.layerCount;
  auto attach = [&](const Image *image, PixelFormat format) -> Status {
    if (!image || !(image->state->format == format) ||
        image->state->extent.width < draw.extent.width ||
        image->state->extent.height < draw.extent.height)
      return Error{"an attachment is missing, too small or of another format"};
    views.push_back(image->state->view);
    layers = std::min(layers, image->state->whole.imageSubresource.layerCount);
    commands.kept.push_back(image->state);
    return Success{};
  };
  for (auto [location, format] : pipeline.colorFormats) {
    auto found = draw.colors.find(location);
    SHADER_TRY(
        attach(found == draw.colors.end() ? nullptr : &found->second, format));
  }
  if (pipeline.depthTest)
    SHADER_TRY(attach(draw.depth ? &*draw.depth : nullptr, kDepthFormat));

  auto info = describe<VkFramebufferCreateInfo>(
      VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
  info.renderPass = pipeline.renderPass;
  info.attachmentCount = countOf(views);
  info.pAttachments = views.data();
  info.width = draw.extent.width;
  info.height = draw.extent.height;
  info.layers = layers;
  auto framebuffer = std::make_shared<Owned<VkFramebuffer>>();
  SHADER_CREATE(*commands.device.state, Framebuffer, info, *framebuffer);
  commands.kept.push_back(framebuffer);
  return VkFramebuffer(*framebuffer);
}

void drawVertices(Commands::State &commands, const Pipeline::State &pipeline,
                  const Draw &draw) {
  const Device::State &vk = *commands.device.state;
  for (auto [location, format] : pipeline.attributeFormats) {
    const Buffer &attribute = draw.attributes.at(location);
    VkBuffer buffer = attribute.state->handle;
    VkDeviceSize offset = 0;
    vk.CmdBindVertexBuffers(commands.handle, location, 1, &buffer, &offset);
    commands.kept.push_back(attribute.state);
  }
  if (!draw.indices) {
    vk.CmdDraw(commands.handle, draw.vertexCount, draw.instanceCount, 0, 0);
    return;
  }
  commands.kept.push_back(draw.indices->state);
  vk.CmdBindIndexBuffer(commands.handle, draw.indices->state->handle, 0,
                        VK_INDEX_TYPE_UINT32);
  vk.CmdDrawIndexed(commands.handle, draw.vertexCount, draw.instanceCount, 0, 0,
                    0);
}

Result<std::unique_ptr<CommandBuffer>> takeCommandBuffer(Device::State &vk) {
  if (std::scoped_lock lock(vk.spareMutex); !vk.spareCommands.empty()) {
    std::unique_ptr<CommandBuffer> spare = std::move(vk.spareCommands.back());
    vk.spareCommands.pop_back();
    return spare;
  }
  auto made = std::make_unique<CommandBuffer>();
  auto pool = describe<VkCommandPoolCreateInfo>(
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = vk.queueFamily;
  SHADER_CREATE(vk, CommandPool, pool, made->pool);
  auto buffer = describe<VkCommandBufferAllocateInfo>(
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  buffer.commandPool = made->pool;
  buffer.commandBufferCount = 1;
  SHADER_TRY(check(vk.AllocateCommandBuffers(vk.handle, &buffer, &made->handle),
                   "allocate a command buffer"));
  auto fence = describe<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
  SHADER_CREATE(vk, Fence, fence, made->fence);
  return made;
}

} // namespace

Commands::State::~State() {
  if (!buffer || isForked() || !waitFor(UINT64_MAX))
    return;
  Device::State &vk = *device.state;
  if (vk.ResetCommandPool(vk.handle, buffer->pool,
                          VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT) !=
      VK_SUCCESS)
    return;
  std::scoped_lock lock(vk.spareMutex);
  vk.spareCommands.push_back(std::move(buffer));
}

Result<bool> Commands::State::waitFor(uint64_t nanoseconds) {
  SHADER_TRY(checkProcess());
  if (!isRunning)
    return true;
  const Device::State &vk = *device.state;
  VkFence fence = buffer->fence;
  VkResult result =
      vk.WaitForFences(vk.handle, 1, &fence, VK_TRUE, nanoseconds);
  if (result == VK_TIMEOUT)
    return false;
  isRunning = false;
  SHADER_TRY(check(result, "finish the run"));
  SHADER_TRY(check(vk.ResetFences(vk.handle, 1, &fence), "reset a fence"));
  return true;
}

Status Commands::State::checkRecording() const {
  if (!isRecording)
    return Error{"the commands were submitted; reset them to record others"};
  return Success{};
}

void Commands::State::barrierAfterDispatch() {
  if (!drawsNoMore) {
    barrier();
    return;
  }
  auto memory = describe<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  memory.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
  memory.dstAccessMask =
      VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
      VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT |
      VK_ACCESS_TRANSFER_WRITE_BIT;
  device.state->CmdPipelineBarrier(handle, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT |
                                       VK_PIPELINE_STAGE_TRANSFER_BIT,
                                   0, 1, &memory, 0, nullptr, 0, nullptr);
  owesBarrier = true;
}

void Commands::State::barrier() {
  owesBarrier = false;
  auto all = describe<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  all.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  all.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                      VK_ACCESS_HOST_READ_BIT;
  device.state->CmdPipelineBarrier(handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT |
                                       VK_PIPELINE_STAGE_HOST_BIT,
                                   0, 1, &all, 0, nullptr, 0, nullptr);
}

Result<Commands> Commands::create(const Device &device,
                                  uint32_t timestampCount) {
  Device::State &vk = *device.state;
  Commands commands{std::make_shared<State>()};
  State &state = *commands.state;
  state.device = device;
  SHADER_TRY(checkProcess());
  SHADER_TRY_LET(buffer, takeCommandBuffer(vk));
  state.buffer = std::move(buffer);
  state.handle = state.buffer->handle;
  if (timestampCount != 0) {
    if (vk.queueProperties.timestampValidBits == 0)
      return Error{vk.info.name + " has no timestamps"};
    auto queries = describe<VkQueryPoolCreateInfo>(
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    queries.queryType = VK_QUERY_TYPE_TIMESTAMP;
    queries.queryCount = state.queryCapacity = timestampCount;
    SHADER_CREATE(vk, QueryPool, queries, state.queries);
  }
  SHADER_TRY(commands.reset());
  return commands;
}

Status Commands::reset() const {
  const Device::State &vk = *state->device.state;
  SHADER_TRY(wait());
  SHADER_TRY(check(vk.ResetCommandPool(vk.handle, state->buffer->pool, 0),
                   "reset commands"));
  state->generations.clear();
  state->kept.clear();
  state->queryCount = 0;
  state->stampCount = 0;
  auto info = describe<VkCommandBufferBeginInfo>(
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  SHADER_TRY(
      check(vk.BeginCommandBuffer(state->handle, &info), "record commands"));
  state->isRecording = true;
  if (state->queryCapacity != 0)
    vk.CmdResetQueryPool(state->handle, state->queries, 0,
                         state->queryCapacity);
  return Success{};
}

Status Commands::fill(const Buffer &buffer, uint32_t word) const {
  SHADER_TRY(state->checkRecording());
  state->device.state->CmdFillBuffer(state->handle, buffer.state->handle, 0,
                                     VK_WHOLE_SIZE, word);
  state->kept.push_back(buffer.state);
  state->barrier();
  return Success{};
}

Status Commands::copy(const Buffer &from, uint64_t fromOffset, const Buffer &to,
                      uint64_t toOffset, uint64_t size) const {
  SHADER_TRY(state->checkRecording());
  if (fromOffset > from.size() || toOffset > to.size() ||
      size > std::min(from.size() - fromOffset, to.size() - toOffset))
    return Error{"the range lies outside the buffer"};
  if (size == 0)
    return Success{};
  VkBufferCopy region{fromOffset, toOffset, size};
  state->device.state->CmdCopyBuffer(state->handle, from.state->handle,
                                     to.state->handle, 1, &region);
  state->kept.push_back(from.state);
  state->kept.push_back(to.state);
  state->barrier();
  return Success{};
}

Status Commands::dispatch(const Arguments &arguments, Groups groups,
                          std::string_view pushConstants) const {
  const Device::State &vk = *state->device.state;
  SHADER_TRY(checkGroups(groups, vk.limits.maxComputeWorkGroupCount));
  SHADER_TRY(bindPipeline(*this, arguments, VK_PIPELINE_BIND_POINT_COMPUTE,
                          pushConstants));
  vk.CmdDispatch(state->handle, groups[0], groups[1], groups[2]);
  state->barrierAfterDispatch();
  return Success{};
}

Status Commands::draw(const Arguments &arguments, const Draw &draw,
                      std::string_view pushConstants) const {
  const Device::State &vk = *state->device.state;
  const Pipeline::State &pipeline = *arguments.state->pipeline.state;
  SHADER_TRY(checkDraw(pipeline, draw));
  SHADER_TRY(bindPipeline(*this, arguments, VK_PIPELINE_BIND_POINT_GRAPHICS,
                          pushConstants));
  SHADER_TRY_LET(framebuffer, createFramebuffer(*state, pipeline, draw));
  auto pass =
      describe<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
  pass.renderPass = pipeline.renderPass;
  pass.framebuffer = framebuffer;
  pass.renderArea.extent = {draw.extent.width, draw.extent.height};
  vk.CmdBeginRenderPass(state->handle, &pass, VK_SUBPASS_CONTENTS_INLINE);
  VkViewport viewport{0,
                      0,
                      static_cast<float>(draw.extent.width),
                      static_cast<float>(draw.extent.height),
                      0,
                      1};
  vk.CmdSetViewport(state->handle, 0, 1, &viewport);
  vk.CmdSetScissor(state->handle, 0, 1, &pass.renderArea);
  if (pipeline.stages & VK_SHADER_STAGE_MESH_BIT_EXT)
    vk.CmdDrawMeshTasksEXT(state->handle, draw.groups[0], draw.groups[1],
                           draw.groups[2]);
  else
    drawVertices(*state, pipeline, draw);
  vk.CmdEndRenderPass(state->handle);
  state->barrier();
  return Success{};
}

Status Commands::timestamp() const {
  SHADER_TRY(state->checkRecording());
  if (state->queryCount == state->queryCapacity)
    return Error{"the commands have no room for another timestamp"};
  state->device.state->CmdWriteTimestamp(state->handle,
                                         VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                         state->queries, state->queryCount++);
  return Success{};
}

Status Commands::submit() const {
  Device::State &vk = *state->device.state;
  SHADER_TRY(wait());
  for (const auto &[arguments, generation] : state->generations) {
    if (arguments.state->generation != generation)
      return Error{"the arguments changed after the commands were recorded"};
    SHADER_TRY(refreshTables(arguments));
  }
  writeStamps(*state);
  if (state->owesBarrier)
    state->barrier();
  if (std::exchange(state->isRecording, false))
    SHADER_TRY(check(vk.EndCommandBuffer(state->handle), "record commands"));
  auto info = describe<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &state->handle;
  std::scoped_lock lock(vk.queueMutex);
  SHADER_TRY(check(vk.QueueSubmit(vk.queue, 1, &info, state->buffer->fence),
                   "submit commands"));
  state->isRunning = true;
  return Success{};
}

Status Commands::wait() const {
  SHADER_TRY(state->waitFor(UINT64_MAX));
  return Success{};
}

Status Commands::run() const {
  SHADER_TRY(submit());
  return wait();
}

Result<std::vector<double>> Commands::readTimestamps() const {
  const Device::State &vk = *state->device.state;
  if (state->isRecording)
    return Error{"the commands have not run"};
  SHADER_TRY(wait());
  std::vector<uint64_t> ticks(state->queryCount);
  if (!ticks.empty())
    SHADER_TRY(
        check(vk.GetQueryPoolResults(vk.handle, state->queries, 0,
                                     countOf(ticks), ticks.size() * 8,
                                     ticks.data(), 8, VK_QUERY_RESULT_64_BIT),
              "read timestamps"));
  std::vector<double> times;
  times.reserve(ticks.size());
  for (uint64_t tick : ticks)
    times.push_back(
        vk.limits.timestampPeriod *
        static_cast<double>(truncateBits(
            tick - ticks.front(), vk.queueProperties.timestampValidBits)));
  return times;
}

} // namespace shaderdialect::runner
