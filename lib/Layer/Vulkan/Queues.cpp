// Tells the Tracker of the program's submissions, and of each way in which the
// program learns that work is done.

#include "Vulkan/CommandBuffer.h"

namespace shaderdialect::layer {

/// Ends a call that may have read reports.
static VkResult conclude(Device &device, VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) {
    // Mapped memory stays valid, and holds what was written until then.
    device.tracker.peek();
    device.instance.session.note(
        "the device was lost, so the last work's findings may be missing");
  }
  device.tracker.deliver();
  return result;
}

static void addCommands(Device &device, VkCommandBuffer handle, Batch &batch) {
  std::shared_ptr<CommandBuffer> commands = device.commandBuffers.find(handle);
  if (!commands || !commands->recording)
    return;
  batch.recordings.push_back(commands->recording);
  commands->proofs.review(device);
}

static std::vector<Point> zip(Span<const VkSemaphore> semaphores,
                              const uint64_t *values, uint32_t valueCount) {
  std::vector<Point> points;
  for (VkSemaphore semaphore : semaphores)
    points.push_back({semaphore, values && points.size() < valueCount
                                     ? values[points.size()]
                                     : 0});
  return points;
}

static Batch readBatch(Device &device, const VkSubmitInfo &info) {
  VkTimelineSemaphoreSubmitInfo values{};
  if (const auto *given = findInChain<VkTimelineSemaphoreSubmitInfo>(
          info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO))
    values = *given;
  Batch batch;
  batch.waits =
      zip({info.pWaitSemaphores, info.waitSemaphoreCount},
          values.pWaitSemaphoreValues, values.waitSemaphoreValueCount);
  batch.signals =
      zip({info.pSignalSemaphores, info.signalSemaphoreCount},
          values.pSignalSemaphoreValues, values.signalSemaphoreValueCount);
  for (VkCommandBuffer commands :
       Span(info.pCommandBuffers, info.commandBufferCount))
    addCommands(device, commands, batch);
  return batch;
}

static Batch readBatch(Device &device, const VkSubmitInfo2 &info) {
  Batch batch;
  for (const auto &wait :
       Span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    batch.waits.push_back({wait.semaphore, wait.value});
  for (const auto &signal :
       Span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    batch.signals.push_back({signal.semaphore, signal.value});
  for (const auto &commands :
       Span(info.pCommandBufferInfos, info.commandBufferInfoCount))
    addCommands(device, commands.commandBuffer, batch);
  return batch;
}

template <auto Next, typename Info>
static VkResult submit(VkQueue queue, uint32_t count, const Info *infos,
                       VkFence fence) {
  Device &device = getDevice(queue);
  std::vector<Batch> batches;
  for (const Info &info : Span(infos, count))
    batches.push_back(readBatch(device, info));
  device.tracker.submit(queue, std::move(batches), fence);
  device.addresses.publish(device.tracker);
  VkResult result = (device.next.*Next)(queue, count, infos, fence);
  return result == VK_SUCCESS ? result : conclude(device, result);
}

/// Work that waited for this call may use buffers that were made meanwhile.
template <auto Next, typename Handle, typename... Arguments>
static VkResult signal(Handle handle, Arguments... arguments) {
  Device &device = getDevice(handle);
  device.addresses.publish(device.tracker);
  return (device.next.*Next)(handle, arguments...);
}

static VkResult waitForQueue(VkQueue queue) {
  Device &device = getDevice(queue);
  VkResult result = device.next.QueueWaitIdle(queue);
  if (result == VK_SUCCESS)
    device.tracker.retire(queue);
  return conclude(device, result);
}

static VkResult waitForDevice(VkDevice handle) {
  Device &device = getDevice(handle);
  VkResult result = device.next.DeviceWaitIdle(handle);
  if (result == VK_SUCCESS)
    device.tracker.retire(VkQueue());
  return conclude(device, result);
}

static VkResult getFenceStatus(VkDevice handle, VkFence fence) {
  Device &device = getDevice(handle);
  VkResult result = device.next.GetFenceStatus(handle, fence);
  if (result == VK_SUCCESS)
    device.tracker.retire(fence);
  return result == VK_NOT_READY ? result : conclude(device, result);
}

static VkResult waitForFences(VkDevice handle, uint32_t count,
                              const VkFence *fences, VkBool32 waitsForAll,
                              uint64_t timeout) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.WaitForFences(handle, count, fences, waitsForAll, timeout);
  if (result == VK_SUCCESS)
    for (VkFence fence : Span(fences, count))
      if (waitsForAll || count == 1 ||
          device.next.GetFenceStatus(handle, fence) == VK_SUCCESS)
        device.tracker.retire(fence);
  return conclude(device, result);
}

static VkResult getCounter(VkDevice handle, VkSemaphore semaphore,
                           uint64_t *value) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.GetSemaphoreCounterValue(handle, semaphore, value);
  if (result == VK_SUCCESS)
    device.tracker.retire(Point{semaphore, *value});
  return conclude(device, result);
}

static VkResult waitForSemaphores(VkDevice handle,
                                  const VkSemaphoreWaitInfo *info,
                                  uint64_t timeout) {
  Device &device = getDevice(handle);
  VkResult result = device.next.WaitSemaphores(handle, info, timeout);
  if (result == VK_SUCCESS)
    for (Point point : zip({info->pSemaphores, info->semaphoreCount},
                           info->pValues, info->semaphoreCount))
      if (!(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) ||
          device.next.GetSemaphoreCounterValue(handle, point.semaphore,
                                               &point.value) == VK_SUCCESS)
        device.tracker.retire(point);
  return conclude(device, result);
}

/// An event, a query or a presentation shows that some unknown part of the work
/// is done.
template <auto Next, VkResult Done, typename... Arguments>
static VkResult peekAfter(VkDevice handle, Arguments... arguments) {
  Device &device = getDevice(handle);
  VkResult result = (device.next.*Next)(handle, arguments...);
  if (result == Done)
    device.tracker.peek();
  return conclude(device, result);
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info) {
  Device &device = getDevice(queue);
  return conclude(device, device.next.QueuePresentKHR(queue, info));
}

static VkResult resetFences(VkDevice handle, uint32_t count,
                            const VkFence *fences) {
  Device &device = getDevice(handle);
  for (VkFence fence : Span(fences, count))
    device.tracker.forget(fence);
  return device.next.ResetFences(handle, count, fences);
}

static void destroyFence(VkDevice handle, VkFence fence,
                         const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  device.tracker.forget(fence);
  device.next.DestroyFence(handle, fence, allocator);
}

static VkResult createSemaphore(VkDevice handle,
                                const VkSemaphoreCreateInfo *info,
                                const VkAllocationCallbacks *allocator,
                                VkSemaphore *semaphore) {
  Device &device = getDevice(handle);
  VkResult result =
      device.next.CreateSemaphore(handle, info, allocator, semaphore);
  const auto *type = findInChain<VkSemaphoreTypeCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  if (result == VK_SUCCESS && type &&
      type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
    device.tracker.setTimeline(*semaphore, true);
  return result;
}

static void destroySemaphore(VkDevice handle, VkSemaphore semaphore,
                             const VkAllocationCallbacks *allocator) {
  Device &device = getDevice(handle);
  device.tracker.setTimeline(semaphore, false);
  device.next.DestroySemaphore(handle, semaphore, allocator);
}

void addQueueHooks(Hooks &hooks) {
  using Next = DeviceFunctions;
  SHADER_HOOK(QueueSubmit, submit<&Next::QueueSubmit>);
  SHADER_HOOK(QueueSubmit2, submit<&Next::QueueSubmit2>);
  SHADER_HOOK(QueueBindSparse, signal<&Next::QueueBindSparse>);
  SHADER_HOOK(SignalSemaphore, signal<&Next::SignalSemaphore>);
  SHADER_HOOK(SetEvent, signal<&Next::SetEvent>);
  SHADER_HOOK(QueuePresentKHR, present);
  SHADER_HOOK(QueueWaitIdle, waitForQueue);
  SHADER_HOOK(DeviceWaitIdle, waitForDevice);
  SHADER_HOOK(GetFenceStatus, getFenceStatus);
  SHADER_HOOK(WaitForFences, waitForFences);
  SHADER_HOOK(GetSemaphoreCounterValue, getCounter);
  SHADER_HOOK(WaitSemaphores, waitForSemaphores);
  SHADER_HOOK(GetEventStatus, peekAfter<&Next::GetEventStatus, VK_EVENT_SET>);
  SHADER_HOOK(GetQueryPoolResults,
              peekAfter<&Next::GetQueryPoolResults, VK_SUCCESS>);
  SHADER_HOOK(WaitForPresentKHR,
              peekAfter<&Next::WaitForPresentKHR, VK_SUCCESS>);
  SHADER_HOOK(WaitForPresent2KHR,
              peekAfter<&Next::WaitForPresent2KHR, VK_SUCCESS>);
  SHADER_HOOK(ResetFences, resetFences);
  SHADER_HOOK(DestroyFence, destroyFence);
  SHADER_HOOK(CreateSemaphore, createSemaphore);
  SHADER_HOOK(DestroySemaphore, destroySemaphore);
}

} // namespace shaderdialect::layer
