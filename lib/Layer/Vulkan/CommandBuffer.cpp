// Gives each command that runs instrumented shaders its root.

#include "Vulkan/CommandBuffer.h"

namespace shaderdialect::layer {

// A push of constants costs the host half as much as a draw. So only this many
// draws of a label get a root each, and later ones share a root in runs of
// this length.
constexpr uint32_t kExactDraws = 256;

std::optional<Action> getAction(VkPipelineBindPoint point) {
  switch (point) {
  case VK_PIPELINE_BIND_POINT_GRAPHICS:
    return Action::Draw;
  case VK_PIPELINE_BIND_POINT_COMPUTE:
    return Action::Dispatch;
  case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
    return Action::Trace;
  default:
    return std::nullopt;
  }
}

CommandBuffer &Call::findWithLock(VkCommandBuffer handle) {
  return *getDevice(handle).commandBuffers.find(handle);
}

void Call::bind(Action action, VkShaderStageFlags stage,
                std::shared_ptr<const Program> program) {
  Bound &bound = state.bound[static_cast<size_t>(action)];
  if (stage == 0)
    bound.programs.clear();
  bound.programs.erase(0);
  if (program)
    bound.programs[stage] = std::move(program);
  else
    bound.programs.erase(stage);
  bound.sets = nullptr;
  noteChange(action);
}

void Call::noteChange(Action action) {
  state.repeat = {};
  if (device.hasUnknownActions)
    prepare({action, 0, state.levels.back().scope}, /*isSingle=*/false);
}

void Call::pushRoot(const PushLayout &push, VkDeviceAddress root) {
  if (root == 0)
    noteNoMemory(device);
  device.next.CmdPushConstants(handle, push.handle, push.rootStages,
                               device.getRootOffset(), kRootBytes, &root);
  state.isDisplaced = true;
}

/// Counts a draw that keeps the last root, if there can be one more.
static bool addSharer(RecordingState &state) {
  if (state.repeat.sharers == 0)
    return false;
  --state.repeat.sharers;
  ++state.recording->commands.back().position.sharers;
  state.count(Action::Draw);
  return true;
}

void Call::act(Action action, bool isSingle) {
  if (action == Action::Draw && addSharer(state))
    return;
  state.count(action);
  const RecordingState::Level &level = state.levels.back();
  uint32_t number = level.counts[static_cast<size_t>(action)];
  bool sharesRoot = action == Action::Draw && number > kExactDraws &&
                    !device.instance.settings.exactDraws;
  if (!sharesRoot && state.repeat.push && state.repeat.action == action)
    return pushRoot(*state.repeat.push, state.recording->repeat());
  prepare({action, number, level.scope}, isSingle);
  if (sharesRoot && state.repeat.push)
    state.repeat.sharers = kExactDraws - 1;
}

void Call::prepare(const Position &position, bool isSingle) {
  Bound &bound = state.bound[static_cast<size_t>(position.action)];
  if (!bound.sets) {
    bound.sets = std::make_shared<decltype(bound.sets)::element_type>();
    for (const auto &[stage, program] : bound.programs)
      if (!program->shaders->shaders.empty())
        bound.sets->push_back(program->shaders);
  }
  state.repeat = {};
  HostTables &tables = state.tables;
  tables.clear();
  bool needsStamp = false;
  bool readsAddresses = false;
  bool hasFixedRoots = false;
  // Shader objects that are bound together have the same ranges.
  const PushLayout *push = nullptr;
  for (const auto &[stage, program] : bound.programs) {
    push = program->push;
    addTables(bound, *program, tables);
    needsStamp |= program->tables.count(report::kStampTable) != 0;
    readsAddresses |= program->tables.count(report::kAddressTable) != 0;
    hasFixedRoots |= !program->fixedRoots.empty();
    for (const std::shared_ptr<Recording> &fixed : program->fixedRoots)
      state.recording->use(
          {fixed,
           {position.action, position.number, position.scope, program->shaders},
           tables});
  }
  if (!push)
    return;
  if (!push->hasRoot()) {
    if (std::exchange(state.isDisplaced, false))
      for (const auto &[place, word] : state.displaced)
        device.next.CmdPushConstants(handle, word.layout, place.second,
                                     place.first, 4, &word.value);
    return;
  }
  if (bound.sets->empty())
    return;
  // A command that the layer does not know would find this root again.
  if (needsStamp && isSingle && !device.hasUnknownActions)
    tables[report::kStampTable] = state.recording->takeStamp();
  std::optional<std::vector<VkDeviceAddress>> pointers;
  if (position.action == Action::Dispatch && readsAddresses)
    // An unknown command may follow further pushes.
    pointers = device.hasUnknownActions ? std::vector<VkDeviceAddress>()
                                        : state.pushed.readAddresses(*push);
  VkDeviceAddress root = state.recording->add(
      {position, bound.sets}, tables,
      /*keepsApart=*/!device.instance.suppressions.isEmpty(), pointers);
  pushRoot(*push, root);
  if (root != 0 && position.number != 0 && !needsStamp && !hasFixedRoots &&
      !pointers)
    state.repeat = {push, position.action};
}

VkShaderStageFlags Call::notePush(VkPipelineLayout layout,
                                  VkShaderStageFlags stages, uint32_t offset,
                                  uint32_t size, const void *values) {
  const Layout *known = state.pushedLayout.get(
      layout, [&] { return device.layouts.find(layout); });
  const PushLayout *push = known ? known->push : nullptr;
  // A push for other stages may change the words too, since many drivers keep
  // one copy for all.
  if (stages & VK_SHADER_STAGE_COMPUTE_BIT)
    state.pushed.write(push, offset, size, values);
  else
    state.pushed.forget(offset, size);
  // A push through other ranges leaves the root undefined.
  if (push != state.repeat.push)
    state.repeat = {};
  if (!push)
    return stages;
  if (push->hasRoot())
    return push->ownStages;
  uint32_t root = device.getRootOffset();
  for (uint32_t at : {root, root + 4}) {
    if (at < offset || at >= offset + size)
      continue;
    RecordingState::Word &word = state.displaced[{at, stages}];
    word.layout = push->handle;
    std::memcpy(&word.value, static_cast<const char *>(values) + (at - offset),
                4);
  }
  return stages;
}

template <auto Next, Action Kind, typename... Arguments>
[[gnu::noinline]] static void actInFull(VkCommandBuffer handle,
                                        Arguments... arguments) {
  Call call(handle);
  if constexpr (Kind == Action::Dispatch)
    call.state.proofs.choose(call, nullptr);
  call.act(Kind, /*isSingle=*/Kind == Action::Dispatch);
  (call.device.next.*Next)(handle, arguments...);
}

/// A frame may have many thousands of draws and pushes, of some tens of
/// nanoseconds each. So their usual case is apart, and needs no stack frame.
template <auto Next, Action Kind, typename... Arguments>
static void act(VkCommandBuffer handle, Arguments... arguments) {
  CommandBuffer *state = recordingNow.find(handle);
  if (Kind == Action::Draw && state && addSharer(*state))
    return (state->device->next.*Next)(handle, arguments...);
  actInFull<Next, Kind>(handle, arguments...);
}

static void dispatch(VkCommandBuffer handle, uint32_t x, uint32_t y,
                     uint32_t z) {
  Call call(handle);
  call.state.proofs.choose(call, std::array{x, y, z}.data());
  call.act(Action::Dispatch, /*isSingle=*/true);
  call.device.next.CmdDispatch(handle, x, y, z);
}

static void drawMeshes(VkCommandBuffer handle, uint32_t x, uint32_t y,
                       uint32_t z) {
  Call call(handle);
  call.act(Action::Draw,
           /*isSingle=*/!call.device.abilities.repeatsMeshes);
  call.device.next.CmdDrawMeshTasksEXT(handle, x, y, z);
}

/// The device may choose among all pipelines, which then have fixed roots.
template <auto Next, typename Info>
static void executeGenerated(VkCommandBuffer handle, VkBool32 isPreprocessed,
                             const Info *info) {
  Call call(handle);
  auto use = [&](auto, const Program &program) {
    for (const std::shared_ptr<Recording> &fixed : program.fixedRoots)
      call.state.recording->use(
          {fixed,
           {Action::Generated, 0, call.state.levels.back().scope},
           {},
           /*hasLostTables=*/
           program.tables.lower_bound(report::kFirstSetTable) !=
               program.tables.end()});
  };
  call.device.pipelines.forEach(use);
  call.device.shaderObjects.forEach(use);
  (call.device.next.*Next)(handle, isPreprocessed, info);
}

static void bindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                         VkPipeline pipeline) {
  Call call(handle);
  call.device.next.CmdBindPipeline(handle, point, pipeline);
  std::optional<Action> action = getAction(point);
  if (!action)
    return;
  std::shared_ptr<Program> program = call.device.pipelines.find(pipeline);
  call.bind(*action, 0, program);
  if (action == Action::Dispatch)
    call.state.proofs.bind(call, program ? program->twin : nullptr);
}

static void bindShaders(VkCommandBuffer handle, uint32_t count,
                        const VkShaderStageFlagBits *stages,
                        const VkShaderEXT *shaders) {
  Call call(handle);
  call.device.next.CmdBindShadersEXT(handle, count, stages, shaders);
  for (uint32_t index = 0; index < count; ++index) {
    bool isCompute = stages[index] == VK_SHADER_STAGE_COMPUTE_BIT;
    call.bind(isCompute ? Action::Dispatch : Action::Draw, stages[index],
              shaders ? call.device.shaderObjects.find(shaders[index])
                      : nullptr);
    if (isCompute)
      call.state.proofs.bind(call, nullptr);
  }
}

[[gnu::noinline]] static void pushInFull(VkCommandBuffer handle,
                                         VkPipelineLayout layout,
                                         VkShaderStageFlags stages,
                                         uint32_t offset, uint32_t size,
                                         const void *values) {
  Call call(handle);
  stages = call.notePush(layout, stages, offset, size, values);
  call.device.next.CmdPushConstants(handle, layout, stages, offset, size,
                                    values);
}

/// Between two draws with one layout, a push changes nothing that the layer
/// follows.
static void pushConstants(VkCommandBuffer handle, VkPipelineLayout layout,
                          VkShaderStageFlags stages, uint32_t offset,
                          uint32_t size, const void *values) {
  CommandBuffer *state = recordingNow.find(handle);
  const Layout *known = state ? state->pushedLayout.peek(layout) : nullptr;
  if (known && known->push && known->push == state->repeat.push &&
      !(stages & VK_SHADER_STAGE_COMPUTE_BIT) && !state->pushed.reaches(offset))
    return state->device->next.CmdPushConstants(
        handle, layout, known->push->ownStages, offset, size, values);
  pushInFull(handle, layout, stages, offset, size, values);
}

static void pushConstants2(VkCommandBuffer handle,
                           const VkPushConstantsInfo *given) {
  Call call(handle);
  VkPushConstantsInfo info = *given;
  info.stageFlags = call.notePush(info.layout, info.stageFlags, info.offset,
                                  info.size, info.pValues);
  call.device.next.CmdPushConstants2(handle, &info);
}

static void executeCommands(VkCommandBuffer handle, uint32_t count,
                            const VkCommandBuffer *secondaries) {
  Call call(handle);
  Position here{Action::Draw, 0, call.state.levels.back().scope};
  for (VkCommandBuffer other : Span(secondaries, count)) {
    const CommandBuffer &secondary = *call.device.commandBuffers.find(other);
    if (!secondary.recording)
      continue;
    call.state.proofs.execute(secondary.proofs);
    if (!secondary.recording->commands.empty())
      call.state.recording->use({secondary.recording, here});
    for (const auto &[key, use] : secondary.recording->uses)
      call.state.recording->use(use);
    if (secondary.isSuspended || secondary.hasResumed)
      call.state.isSuspended = secondary.isSuspended;
    call.state.hasResumed |= secondary.hasResumed;
  }
  for (Bound &bound : call.state.bound)
    bound.descriptorSets.clear();
  call.state.pushed = {};
  call.state.repeat = {};
  call.device.next.CmdExecuteCommands(handle, count, secondaries);
}

static void beginRendering(VkCommandBuffer handle,
                           const VkRenderingInfo *info) {
  Call call(handle);
  call.state.isSuspended = info->flags & VK_RENDERING_SUSPENDING_BIT;
  call.state.hasResumed |= (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
  call.device.next.CmdBeginRendering(handle, info);
}

static void beginLabel(VkCommandBuffer handle,
                       const VkDebugUtilsLabelEXT *label) {
  Call call(handle);
  auto scope = std::make_shared<Scope>();
  scope->name.set(label->pLabelName);
  scope->parent = call.state.levels.back().scope;
  call.state.levels.push_back({std::move(scope), {}});
  call.state.repeat = {};
  call.device.next.CmdBeginDebugUtilsLabelEXT(handle, label);
}

static void endLabel(VkCommandBuffer handle) {
  Call call(handle);
  // A label may have begun in an earlier command buffer.
  if (call.state.levels.size() > 1)
    call.state.levels.pop_back();
  call.state.repeat = {};
  call.device.next.CmdEndDebugUtilsLabelEXT(handle);
}

/// Vulkan lets a command buffer be recorded anew or freed only once its work is
/// done.
static void discard(Device &device, CommandBuffer &state) {
  if (state.recording && !state.recording->commands.empty())
    device.tracker.retire(*state.recording);
  static_cast<RecordingState &>(state) = RecordingState();
}

static VkResult begin(VkCommandBuffer handle,
                      const VkCommandBufferBeginInfo *info) {
  recordingNow.add(handle, &Call::findWithLock(handle));
  Call call(handle);
  discard(call.device, call.state);
  call.state.recording =
      std::make_shared<Recording>(call.device.pool, /*isFixed=*/false);
  call.state.recording->isSimultaneous =
      info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
  call.state.levels.push_back({call.state.scope, {}});
  return call.device.next.BeginCommandBuffer(handle, info);
}

/// The host sees a shader's writes only after a barrier. None may stand in a
/// suspended render pass, so the command buffer that ends the pass has it.
static VkResult end(VkCommandBuffer handle) {
  Call call(handle);
  recordingNow.remove(handle);
  const CommandBuffer &state = call.state;
  bool reports = !state.recording->commands.empty() ||
                 !state.recording->uses.empty() || state.hasResumed;
  if (state.isPrimary && reports && !state.isSuspended) {
    VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                            VK_ACCESS_SHADER_WRITE_BIT,
                            VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT};
    call.device.next.CmdPipelineBarrier(
        handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT,
        0, 1, &barrier, 0, nullptr, 0, nullptr);
  }
  return call.device.next.EndCommandBuffer(handle);
}

static VkResult allocate(VkDevice handle,
                         const VkCommandBufferAllocateInfo *info,
                         VkCommandBuffer *buffers) {
  Device &device = getDevice(handle);
  VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS)
    return result;
  for (VkCommandBuffer buffer : Span(buffers, info->commandBufferCount)) {
    auto state = std::make_shared<CommandBuffer>();
    state->device = &device;
    state->pool = info->commandPool;
    state->isPrimary = info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    device.commandBuffers.insert(buffer, std::move(state));
  }
  return result;
}

static void forget(Device &device, Span<const VkCommandBuffer> buffers) {
  for (VkCommandBuffer buffer : buffers) {
    recordingNow.remove(buffer);
    if (auto state = device.commandBuffers.erase(buffer))
      discard(device, *state);
  }
}

static void freeBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                        const VkCommandBuffer *buffers) {
  Device &device = getDevice(handle);
  forget(device, {buffers, count});
  device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

static void destroyPool(VkDevice handle, VkCommandPool pool,
                        const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  std::vector<VkCommandBuffer> buffers;
  device.commandBuffers.forEach(
      [&](VkCommandBuffer buffer, const CommandBuffer &state) {
        if (state.pool == pool)
          buffers.push_back(buffer);
      });
  forget(device, {buffers.data(), buffers.size()});
  device.next.DestroyCommandPool(handle, pool, allocator);
}

void addCommandHooks(Hooks &hooks) {
  using Next = DeviceFunctions;
#define SHADER_HOOK_ACTION(name, kind)                                         \
  SHADER_HOOK(name, act<&Next::name, Action::kind>);
  SHADER_ACTIONS(SHADER_HOOK_ACTION)
#undef SHADER_HOOK_ACTION
  SHADER_HOOK(CmdDispatch, dispatch);
  SHADER_HOOK(CmdDrawMeshTasksEXT, drawMeshes);
  SHADER_HOOK(CmdExecuteGeneratedCommandsEXT,
              executeGenerated<&Next::CmdExecuteGeneratedCommandsEXT>);
  SHADER_HOOK(CmdExecuteGeneratedCommandsNV,
              executeGenerated<&Next::CmdExecuteGeneratedCommandsNV>);
  SHADER_HOOK(CmdBindPipeline, bindPipeline);
  SHADER_HOOK(CmdBindShadersEXT, bindShaders);
  SHADER_HOOK(CmdPushConstants, pushConstants);
  SHADER_HOOK(CmdPushConstants2, pushConstants2);
  SHADER_HOOK(CmdExecuteCommands, executeCommands);
  SHADER_HOOK(CmdBeginRendering, beginRendering);
  SHADER_HOOK(CmdBeginDebugUtilsLabelEXT, beginLabel);
  SHADER_HOOK(CmdEndDebugUtilsLabelEXT, endLabel);
  SHADER_HOOK(BeginCommandBuffer, begin);
  SHADER_HOOK(EndCommandBuffer, end);
  SHADER_HOOK(AllocateCommandBuffers, allocate);
  SHADER_HOOK(FreeCommandBuffers, freeBuffers);
  SHADER_HOOK(DestroyCommandPool, destroyPool);
}

} // namespace shaderdialect::layer
