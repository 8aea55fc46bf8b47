// The Vulkan objects behind the runner's handles.

#ifndef SHADERDIALECT_LIB_RUNNER_VULKAN_H
#define SHADERDIALECT_LIB_RUNNER_VULKAN_H

#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Runner/Pipeline.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <deque>
#include <mutex>

// clang-format off
#define SHADER_INSTANCE_FUNCTIONS(X) \
  X(CreateDevice) X(DestroyInstance) X(EnumerateDeviceExtensionProperties) \
  X(EnumeratePhysicalDevices) X(GetDeviceProcAddr) \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFormatProperties) \
  X(GetPhysicalDeviceImageFormatProperties) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)

#define SHADER_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) \
  X(BeginCommandBuffer) X(BindBufferMemory) X(BindImageMemory) \
  X(CmdBeginRenderPass) X(CmdBindDescriptorSets) X(CmdBindIndexBuffer) \
  X(CmdBindPipeline) X(CmdBindVertexBuffers) X(CmdClearColorImage) \
  X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) \
  X(CmdDispatch) X(CmdDraw) X(CmdDrawIndexed) X(CmdDrawMeshTasksEXT) \
  X(CmdEndRenderPass) X(CmdFillBuffer) X(CmdPipelineBarrier) \
  X(CmdPushConstants) X(CmdResetQueryPool) X(CmdSetScissor) X(CmdSetViewport) \
  X(CmdUpdateBuffer) X(CmdWriteTimestamp) X(CreateBuffer) X(CreateBufferView) \
  X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorPool) \
  X(CreateDescriptorSetLayout) X(CreateFence) X(CreateFramebuffer) \
  X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateRenderPass) \
  X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) X(DestroyBufferView) \
  X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) \
  X(DestroyDevice) X(DestroyFence) X(DestroyFramebuffer) X(DestroyImage) \
  X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineLayout) \
  X(DestroyQueryPool) X(DestroyRenderPass) X(DestroySampler) \
  X(DestroyShaderModule) X(EndCommandBuffer) X(FreeMemory) \
  X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) X(GetDeviceQueue) \
  X(GetImageMemoryRequirements) X(GetQueryPoolResults) X(MapMemory) \
  X(QueueSubmit) X(QueueWaitIdle) X(ResetCommandPool) X(ResetFences) \
  X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

#define SHADER_DECLARE_FUNCTION(name) PFN_vk##name name = nullptr;

namespace shaderdialect::runner {

/// The runner itself needs Vulkan 1.2, and knows of nothing past 1.4.
constexpr uint32_t kOldestMinorVersion = 2;
constexpr uint32_t kNewestMinorVersion = 4;

/// `action` completes "cannot ...".
Status check(VkResult result, const char *action);

/// Refuses a `value` past one of the device's limits, naming both.
Status checkLimit(uint64_t value, uint64_t limit, const char *what);

/// A zeroed Vulkan structure of the given type.
template <typename Info>
Info describe(VkStructureType type) {
  Info info{};
  info.sType = type;
  return info;
}

/// The size of a list as Vulkan takes it.
template <typename List>
uint32_t countOf(const List &list) {
  return static_cast<uint32_t>(list.size());
}

/// Whether checkProcess fails. Then nothing may call the driver.
bool isForked();

struct Pinned {
  Pinned() = default;
  Pinned(const Pinned &) = delete;
  Pinned &operator=(const Pinned &) = delete;
};

/// Owns one object of a device, which must outlive it.
template <typename Handle>
class Owned : Pinned {
public:
  using Destroy = void(VKAPI_PTR *)(VkDevice, Handle,
                                    const VkAllocationCallbacks *);

  ~Owned() {
    if (handle && !isForked())
      destroy(device, handle, nullptr);
  }

  /// Where a vkCreate function is to put the handle.
  Handle *receive(VkDevice owner, Destroy destroyFunction) {
    device = owner;
    destroy = destroyFunction;
    return &handle;
  }

  operator Handle() const { return handle; }

private:
  VkDevice device = VK_NULL_HANDLE;
  Destroy destroy = nullptr;
  Handle handle = VK_NULL_HANDLE;
};

/// Creates `owned` with vkCreateKIND, for vkDestroyKIND to destroy.
#define SHADER_CREATE(vk, KIND, info, owned)                                   \
  SHADER_TRY(check(                                                            \
      (vk).Create##KIND((vk).handle, &(info), nullptr,                         \
                        (owned).receive((vk).handle, (vk).Destroy##KIND)),     \
      "create a Vulkan " #KIND))

struct Instance : Pinned {
  ~Instance();

  VkInstance handle = VK_NULL_HANDLE;
  // NOLINTNEXTLINE(readability-identifier-naming): these are Vulkan's names.
  SHADER_INSTANCE_FUNCTIONS(SHADER_DECLARE_FUNCTION)
};

/// The buffers whose address was taken, by the numbers that reports call them.
class AddressBook {
public:
  uint32_t add(uint64_t address, uint64_t size, std::string name);
  void remove(uint32_t number);
  /// The contents of report::kAddressTable.
  std::vector<uint32_t> makeTable() const;
  std::string getName(uint32_t number) const;
  uint64_t countBytes() const;

  /// Counts changes.
  std::atomic<uint64_t> generation = 0;

private:
  struct Entry {
    report::AddressRange range;
    std::string name;
  };

  mutable std::mutex mutex;
  std::map<uint32_t, Entry> entries;
  std::deque<uint32_t> destroyed;
  uint32_t lastNumber = 0;
};

/// The device keeps these for the next Commands. To destroy one it would have
/// to wait for all its work: the validation layer may look at a submission
/// after its fence has signalled, and crashes if the command buffer is gone.
struct CommandBuffer {
  Owned<VkCommandPool> pool;
  VkCommandBuffer handle = VK_NULL_HANDLE;
  Owned<VkFence> fence;
};

struct Device::State : Pinned {
  ~State();

  void waitUntilIdle();
  bool hasAddresses() const {
    return enabled.features.count("bufferDeviceAddress") != 0;
  }

  std::unique_ptr<Instance> instance;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  reflection::Requirements enabled;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMeshShaderPropertiesEXT meshLimits{};
  VkPhysicalDeviceMemoryProperties memory{};
  uint32_t queueFamily = 0;
  VkQueueFamilyProperties queueProperties{};
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queueMutex;
  std::vector<std::unique_ptr<CommandBuffer>> spareCommands;
  std::mutex spareMutex;
  AddressBook addresses;
  std::atomic<uint64_t> lastStamp = 0;
  // NOLINTNEXTLINE(readability-identifier-naming): these are Vulkan's names.
  SHADER_DEVICE_FUNCTIONS(SHADER_DECLARE_FUNCTION)
};

/// Says which of `needed` is not among `offered`.
Status checkRequirements(const reflection::Requirements &needed,
                         const reflection::Requirements &offered,
                         const DeviceInfo &device);

VkFormat toVkFormat(PixelFormat format);

/// Returns whether the memory should be mapped.
Result<bool> allocate(Device::State &vk, const VkMemoryRequirements &needs,
                      Memory kind, Owned<VkDeviceMemory> &memory,
                      bool hasAddress = false);

struct Buffer::State {
  ~State();

  Device device;
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  uint64_t size = 0;
  char *data = nullptr;
  /// Zeros until the address is taken.
  uint64_t address = 0;
  uint32_t number = 0;
};

/// Device memory, and a way for the host to reach the start of it.
struct Mirror {
  static Result<Mirror> create(const Device &device, uint64_t size,
                               uint64_t visibleSize);

  Status upload(const Commands &commands, uint64_t size) const {
    return buffer.data() ? Success{} : commands.copy(host, 0, buffer, 0, size);
  }
  Status download(const Commands &commands, uint64_t size) const {
    return buffer.data() ? Success{} : commands.copy(buffer, 0, host, 0, size);
  }

  /// These are one buffer where the host shares the device's memory.
  Buffer buffer, host;
};

/// An image is always in the general layout.
struct Image::State {
  Device device;
  Owned<VkDeviceMemory> memory;
  Owned<VkImage> handle;
  Owned<VkImageView> view;
  PixelFormat format;
  Extent extent;
  VkBufferImageCopy whole{};
  VkImageSubresourceRange range{};
  uint32_t samples = 1;
  /// A texel buffer has these in place of an image and its view.
  Buffer texels;
  Owned<VkBufferView> texelView;
};

struct Sampler::State {
  Device device;
  Owned<VkSampler> handle;
};

struct Pipeline::State {
  struct Descriptor {
    VkDescriptorSetLayoutBinding layout{};
    std::string name;
    /// The index of its first element among those of all descriptors.
    size_t first = 0;
    /// Its place in its set's table.
    uint32_t tableSlot = 0;
    bool isReport = false;
  };

  Device device;
  std::map<Slot, Descriptor> descriptors;
  size_t elementCount = 0;
  /// The host's tables that its stages read, and where they find them.
  std::set<uint32_t> tables;
  std::set<Slot> tableSlots;
  std::vector<Owned<VkDescriptorSetLayout>> setLayouts;
  VkPushConstantRange pushRange{};
  Owned<VkPipelineLayout> layout;
  VkShaderStageFlags stages = 0;
  /// For graphics alone.
  std::map<uint32_t, PixelFormat> colorFormats;
  std::map<uint32_t, PixelFormat> attributeFormats;
  bool depthTest = false;
  uint32_t layerCount = 1;
  Owned<VkRenderPass> renderPass;

  Owned<VkPipeline> handle;
};

Status createGraphicsPipeline(
    Pipeline::State &pipeline, const std::vector<Stage> &stages,
    const std::vector<VkPipelineShaderStageCreateInfo> &stageInfos,
    const PipelineOptions &options);

struct Arguments::State {
  struct Element {
    /// A buffer or an image, and a sampler.
    std::shared_ptr<void> resource;
    std::shared_ptr<void> sampler;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool isUnwritten = false;
  };

  struct Tables {
    /// Whether the caller has bound its own.
    bool areGiven = false;
    Mirror memory;
    /// Zeroes the shadow memory, and may still be running.
    Commands zeroing;
    /// What the memory starts with.
    std::vector<uint32_t> words;
    /// The words before the shadow memory.
    size_t capacity = 0;
    size_t shadowWords = 0;
    /// The bytes that were wished for it.
    uint64_t shadowBudget = 0;
    size_t stampWord = 0;
    size_t addressStart = 0;
    uint64_t addressGeneration = 0;
  };

  Pipeline pipeline;
  Tables tables;
  std::vector<Element> elements;
  Owned<VkDescriptorPool> pool;
  std::vector<VkDescriptorSet> sets;
  /// Counts changes, so that a stale recording is refused.
  uint64_t generation = 0;
};

Status bindBuffer(Arguments::State &arguments, Slot slot, uint32_t element,
                  const Buffer &buffer, uint64_t offset,
                  std::optional<uint64_t> size);

/// Makes and binds the host's tables, and records what readies them for one
/// launch.
Status recordTables(const Commands &commands, const Arguments &arguments);

/// For a launch that shares the memory of its tables with others: makes room in
/// `tables`, and returns the words that this launch needs at their start.
Result<std::vector<uint32_t>> layOutTables(const Arguments::State &arguments,
                                           Arguments::State::Tables &tables);

/// A word for report::kStampTable that no run has had.
uint32_t takeStamp(Device::State &device);

/// Brings the list of addresses up to date, before a submission.
Status refreshTables(const Arguments &arguments);

/// Gives each launch of a recording a new stamp, before a submission.
void writeStamps(const Commands::State &commands);

struct Commands::State {
  ~State();

  /// Fails once the recording has ended.
  Status checkRecording() const;
  /// Orders what was recorded before all later commands and the host's reads.
  void barrier();
  /// The same or, if `drawsNoMore`, only before dispatches and transfers.
  void barrierAfterDispatch();
  /// Whether the run has ended, or does so within the timeout.
  Result<bool> waitFor(uint64_t nanoseconds);

  Device device;
  /// What the recording uses.
  std::vector<std::shared_ptr<void>> kept;
  std::vector<std::pair<Arguments, uint64_t>> generations;
  std::vector<Buffer> stamps;
  size_t stampCount = 0;
  std::unique_ptr<CommandBuffer> buffer;
  /// That of `buffer`.
  VkCommandBuffer handle = VK_NULL_HANDLE;
  Owned<VkQueryPool> queries;
  uint32_t queryCapacity = 0;
  uint32_t queryCount = 0;
  bool isRecording = false;
  bool isRunning = false;
  /// A promise that no draw follows a dispatch.
  bool drawsNoMore = false;
  /// Whether the last barrier was the narrow one.
  bool owesBarrier = false;
};

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_LIB_RUNNER_VULKAN_H
