#include "Features.h"

#include <algorithm>
#include <cctype>
#include <dlfcn.h>
#include <pthread.h>

namespace shaderdialect::runner {
namespace {

using reflection::Requirements;

#ifdef __APPLE__
constexpr const char *kLoaderName = "libvulkan.1.dylib";
#else
constexpr const char *kLoaderName = "libvulkan.so.1";
#endif

std::atomic<bool> hasForked = false;

Error noDriver() {
  return {"no Vulkan device was found; install the Vulkan driver of your GPU, "
          "or lavapipe to run on the CPU (mesa-vulkan-drivers on Debian, "
          "mesa-lavapipe on conda-forge)"};
}

/// Calls one of Vulkan's functions that first count and then list.
template <typename Element, typename Function>
std::vector<Element> enumerate(Function function) {
  uint32_t count = 0;
  function(&count, nullptr);
  std::vector<Element> elements(count);
  function(&count, elements.data());
  elements.resize(count);
  return elements;
}

Result<std::unique_ptr<Instance>> createInstance() {
  SHADER_TRY(checkProcess());
  static std::once_flag once;
  std::call_once(
      once, pthread_atfork, nullptr, nullptr, +[] { hasForked = true; });
  // The loader is never closed: drivers leave threads and exit handlers behind.
  void *loader = dlopen(kLoaderName, RTLD_NOW | RTLD_LOCAL);
  auto getAddress = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      loader ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr);
  if (!getAddress)
    return Error{std::string("cannot load ") + kLoaderName +
                 "; install the Vulkan loader and a driver (libvulkan1 and "
                 "mesa-vulkan-drivers on Debian, libvulkan-loader and "
                 "mesa-lavapipe on conda-forge)"};

  auto application =
      describe<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "ShaderDialect";
  application.apiVersion = VK_MAKE_API_VERSION(0, 1, kNewestMinorVersion, 0);
  auto info =
      describe<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  auto instance = std::make_unique<Instance>();
  VkResult result = reinterpret_cast<PFN_vkCreateInstance>(getAddress(
      nullptr, "vkCreateInstance"))(&info, nullptr, &instance->handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return noDriver();
  SHADER_TRY(check(result, "start Vulkan"));
#define LOAD(name)                                                             \
  instance->name = reinterpret_cast<PFN_vk##name>(                             \
      getAddress(instance->handle, "vk" #name));
  SHADER_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
  return instance;
}

/// Indexed by VkPhysicalDeviceType.
constexpr std::array kDeviceTypes{"other", "integrated", "discrete", "virtual",
                                  "cpu"};
constexpr std::array kPreferenceOfType{4, 1, 0, 2, 3};

struct Candidate {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  /// The rank of its type, then its index.
  std::pair<int, size_t> preference;
};

Result<std::vector<Candidate>> findCandidates(const Instance &vk) {
  std::vector<Candidate> candidates;
  for (VkPhysicalDevice handle :
       enumerate<VkPhysicalDevice>([&](uint32_t *count, VkPhysicalDevice *to) {
         vk.EnumeratePhysicalDevices(vk.handle, count, to);
       })) {
    VkPhysicalDeviceProperties properties{};
    vk.GetPhysicalDeviceProperties(handle, &properties);
    size_t type = properties.deviceType;
    type = type < kDeviceTypes.size() ? type : 0;
    candidates.push_back(
        {handle,
         {properties.deviceName, kDeviceTypes[type],
          VK_API_VERSION_MINOR(properties.apiVersion),
          properties.limits.maxComputeSharedMemorySize,
          static_cast<uint32_t>(
              properties.limits.minStorageBufferOffsetAlignment)},
         {kPreferenceOfType[type], candidates.size()}});
  }
  if (candidates.empty())
    return noDriver();
  return candidates;
}

std::string toLower(std::string text) {
  for (char &c : text)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// The devices that `selector` names, the best first.
Result<std::vector<Candidate>> select(const std::vector<Candidate> &candidates,
                                      const std::string &selector) {
  bool isIndex = !selector.empty() &&
                 selector.find_first_not_of("0123456789") == std::string::npos;
  std::vector<Candidate> selected;
  std::string names;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const DeviceInfo &info = candidates[i].info;
    names += "\n  " + std::to_string(i) + ": " + info.name;
    if (isIndex
            ? selector == std::to_string(i)
            : toLower(info.name + ' ' + info.type).find(toLower(selector)) !=
                  std::string::npos)
      selected.push_back(candidates[i]);
  }
  if (selected.empty())
    return Error{"no device matches '" + selector + "'; there are:" + names};
  std::sort(selected.begin(), selected.end(),
            [](auto &a, auto &b) { return a.preference < b.preference; });
  return selected;
}

/// Fills in the limits of `device`, and returns what it would enable.
Result<Requirements> queryDevice(Device::State &device,
                                 const std::optional<Requirements> &needed) {
  const Instance &vk = *device.instance;
  if (device.info.vulkanMinorVersion < kOldestMinorVersion)
    return Error{device.info.name + " has only Vulkan 1." +
                 std::to_string(device.info.vulkanMinorVersion) +
                 ", and running a shader needs 1.2"};
  std::set<std::string> listed;
  for (const VkExtensionProperties &extension :
       enumerate<VkExtensionProperties>(
           [&](uint32_t *count, VkExtensionProperties *to) {
             vk.EnumerateDeviceExtensionProperties(device.physical, nullptr,
                                                   count, to);
           }))
    listed.insert(extension.extensionName);

  device.meshLimits = describe<VkPhysicalDeviceMeshShaderPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT);
  auto properties = describe<VkPhysicalDeviceProperties2>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  if (listed.count(VK_EXT_MESH_SHADER_EXTENSION_NAME) != 0)
    properties.pNext = &device.meshLimits;
  vk.GetPhysicalDeviceProperties2(device.physical, &properties);
  device.limits = properties.properties.limits;
  vk.GetPhysicalDeviceMemoryProperties(device.physical, &device.memory);
  return findOffers(
      device, std::min(device.info.vulkanMinorVersion, kNewestMinorVersion),
      listed, needed);
}

/// Takes a queue that computes and, if there is one, also draws.
Status chooseQueue(Device::State &device) {
  auto families = enumerate<VkQueueFamilyProperties>(
      [&](uint32_t *count, VkQueueFamilyProperties *to) {
        device.instance->GetPhysicalDeviceQueueFamilyProperties(device.physical,
                                                                count, to);
      });
  VkQueueFlags compute = VK_QUEUE_COMPUTE_BIT;
  for (VkQueueFlags wanted : {compute | VK_QUEUE_GRAPHICS_BIT, compute}) {
    for (uint32_t i = 0; i < families.size(); ++i) {
      if ((families[i].queueFlags & wanted) != wanted)
        continue;
      device.queueFamily = i;
      device.queueProperties = families[i];
      return Success{};
    }
  }
  return Error{device.info.name + " cannot run compute shaders"};
}

Status createDevice(Device::State &device, Requirements offered) {
  SHADER_TRY(chooseQueue(device));
  device.enabled = std::move(offered);
  std::vector<const char *> extensions = chooseExtensions(device.enabled);
  Chain features = queryFeatures(device, device.enabled);
  features.keepOnly(device.enabled.features);

  float priority = 1;
  auto queue = describe<VkDeviceQueueCreateInfo>(
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = device.queueFamily;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  auto info =
      describe<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = features.head<VkPhysicalDeviceFeatures2>();
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  info.enabledExtensionCount = countOf(extensions);
  info.ppEnabledExtensionNames = extensions.data();
  const Instance &vk = *device.instance;
  SHADER_TRY(
      check(vk.CreateDevice(device.physical, &info, nullptr, &device.handle),
            "open the device"));
#define LOAD(name)                                                             \
  device.name = reinterpret_cast<PFN_vk##name>(                                \
      vk.GetDeviceProcAddr(device.handle, "vk" #name));
  SHADER_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
  device.GetDeviceQueue(device.handle, device.queueFamily, 0, &device.queue);
  return Success{};
}

} // namespace

Status check(VkResult result, const char *action) {
  if (result == VK_SUCCESS)
    return Success{};
  std::string reason = "Vulkan error " + std::to_string(result);
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    reason = "out of memory";
  else if (result == VK_ERROR_DEVICE_LOST)
    reason = "the device was lost";
  else if (result == VK_ERROR_LAYER_NOT_PRESENT)
    reason = "a layer that the environment asks for is not installed";
  return Error{std::string("cannot ") + action + ": " + reason};
}

Status checkLimit(uint64_t value, uint64_t limit, const char *what) {
  if (value <= limit)
    return Success{};
  return Error{std::string(what) + " is " + std::to_string(value) +
               ", past the device's limit of " + std::to_string(limit)};
}

bool isForked() { return hasForked; }

Status checkProcess() {
  if (!hasForked)
    return Success{};
  return Error{"this process is a fork of one that had opened a device, and "
               "Vulkan does not survive a fork; fork earlier, or start a new "
               "process, as Python's multiprocessing does with 'spawn'"};
}

Instance::~Instance() {
  if (DestroyInstance && !isForked())
    DestroyInstance(handle, nullptr);
}

Device::State::~State() {
  if (!DestroyDevice || isForked())
    return;
  waitUntilIdle();
  spareCommands.clear();
  DestroyDevice(handle, nullptr);
}

void Device::State::waitUntilIdle() {
  std::scoped_lock lock(queueMutex);
  QueueWaitIdle(queue);
}

Result<std::vector<DeviceInfo>> listDevices() {
  SHADER_TRY_LET(instance, createInstance());
  SHADER_TRY_LET(candidates, findCandidates(*instance));
  std::vector<DeviceInfo> infos;
  infos.reserve(candidates.size());
  for (const Candidate &candidate : candidates)
    infos.push_back(candidate.info);
  return infos;
}

Result<DeviceInfo> findDevice(const std::string &selector) {
  SHADER_TRY_LET(instance, createInstance());
  SHADER_TRY_LET(candidates, findCandidates(*instance));
  SHADER_TRY_LET(selected, select(candidates, selector));
  return selected.front().info;
}

Result<Device> Device::open(const DeviceOptions &options) {
  SHADER_TRY_LET(instance, createInstance());
  SHADER_TRY_LET(candidates, findCandidates(*instance));
  SHADER_TRY_LET(selected, select(candidates, options.selector));
  auto device = std::make_shared<State>();
  device->instance = std::move(instance);
  std::string reasons;
  for (const Candidate &candidate : selected) {
    device->physical = candidate.handle;
    device->info = candidate.info;
    Result<Requirements> offered = queryDevice(*device, options.requirements);
    Status fits =
        offered
            ? checkRequirements(options.requirements.value_or(Requirements()),
                                *offered, device->info)
            : offered.error();
    if (fits) {
      SHADER_TRY(createDevice(*device, std::move(*offered)));
      return Device{device};
    }
    reasons += (reasons.empty() ? "" : "\n") + fits.error().message;
  }
  return Error{reasons};
}

const DeviceInfo &Device::info() const { return state->info; }

} // namespace shaderdialect::runner
