#include "Vulkan/Device.h"
#include "Threads.h"
#include "Vulkan/CommandBuffer.h"

#include <vulkan/vk_layer.h>

#include <cassert>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

namespace shaderdialect::layer {

Device::Device(Instance &instance, VkPhysicalDevice physical,
               const DeviceRequest &request, VkDevice handle,
               const DeviceFunctions &functions)
    : instance(instance), handle(handle), next(functions),
      abilities(request.abilities),
      pool(instance, physical, request.info, handle, next),
      addresses(pool, instance.session), tracker(instance, addresses) {}

Device::~Device() {
  for (const auto &[key, push] : pushLayouts)
    next.DestroyPipelineLayout(handle, push.handle, nullptr);
}

uint32_t Device::getRootOffset() const {
  // A driver may copy all the bytes of a range, and some allow thousands.
  constexpr uint32_t kEnough = 256;
  return std::min(abilities.properties.limits.maxPushConstantsSize, kEnough) -
         kRootBytes;
}

Block Device::getTable(uint32_t number) {
  Block table;
  if (number == report::kAddressTable) {
    table = addresses.getTable();
  } else {
    assert(number == report::kShadowTable && "the others are not shared");
    std::lock_guard lock(shadowMutex);
    if (!shadow)
      shadow = pool.take(report::getShadowWords(
          std::min(report::kDefaultShadowBytes, pool.getFastBytes() / 4)));
    table = *shadow;
  }
  if (!table)
    noteNoMemory(*this);
  return table;
}

void Device::describeShadow() {
  std::lock_guard lock(shadowMutex);
  if (!shadow || !*shadow)
    return;
  if (std::string text = report::describeShadow(shadow->words); !text.empty())
    instance.session.fallShort(text);
}

void noteNoMemory(Device &device) {
  if (!device.hasLackedMemory.exchange(true))
    device.instance.session.note(
        "the device has no memory left for reports or tables, so some findings "
        "may be missing");
}

static Table<void *, Device> &getDevices() {
  static auto *devices = new Table<void *, Device>;
  return *devices;
}

Device &getDevice(const void *handle) {
  return *getDevices().find(getDispatchKey(handle));
}

void forgetDevices(const Instance &instance) {
  std::vector<void *> keys;
  getDevices().forEach([&](void *key, Device &device) {
    if (&device.instance == &instance)
      keys.push_back(key);
  });
  // Their work may still run, so nothing of theirs can be freed.
  static auto *leaked = new Table<Device *, Device>;
  for (void *key : keys) {
    std::shared_ptr<Device> device = getDevices().erase(key);
    device->tracker.peek();
    device->describeShadow();
    leaked->insert(device.get(), device);
  }
}

/// Starts the thread that watches reports, and has them read a last time at
/// exit, before the driver's own handlers run.
static void startWatching() {
  static std::mutex mutex;
  static bool hasExited = false;
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() != process)
      return;
    std::lock_guard lock(mutex);
    hasExited = true;
    getDevices().forEach([](void *, Device &device) {
      device.tracker.peek();
      device.describeShadow();
    });
  });
  // A child of fork() must not inherit a lock that the thread holds.
  auto unlock = [] { mutex.unlock(); };
  pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  auto watch = [](void *) -> void * {
    constexpr useconds_t kInterval = 50000;
    while (true) {
      usleep(kInterval);
      std::lock_guard lock(mutex);
      if (hasExited)
        return nullptr;
      getDevices().forEach(
          [](void *, Device &device) { device.tracker.watch(); });
    }
  };
  if (std::optional<pthread_t> thread = startThread(watch, nullptr))
    pthread_detach(*thread);
}

static DeviceFunctions loadFunctions(const Instance &instance, VkDevice device,
                                     PFN_vkGetDeviceProcAddr getProcAddr) {
  // A driver may offer a core function that the program's version rules out,
  // but offers an extension's only if that is enabled.
  auto find = [&](const std::string &name) {
    for (const char *suffix : {"KHR", "AMD"})
      if (PFN_vkVoidFunction alias =
              getProcAddr(device, (name + suffix).c_str()))
        return alias;
    return getProcAddr(device, name.c_str());
  };
  DeviceFunctions next;
  next.getProcAddr = getProcAddr;
#define SHADER_LOAD(name, ...)                                                 \
  next.name = reinterpret_cast<PFN_vk##name>(find("vk" #name));
  SHADER_DEVICE_FUNCTIONS(SHADER_LOAD)
#undef SHADER_LOAD
  // These belong to an extension of the instance.
#define SHADER_LOAD(name)                                                      \
  next.name = reinterpret_cast<PFN_vk##name>(                                  \
      instance.next.getProcAddr(instance.handle, "vk" #name));
  SHADER_DEBUG_FUNCTIONS(SHADER_LOAD)
#undef SHADER_LOAD
  return next;
}

static VkResult createDevice(VkPhysicalDevice physical,
                             const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator,
                             VkDevice *handle) {
  Instance &instance = getInstance(physical);
  auto &link = findLayerLink<VkLayerDeviceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  VkLayerDeviceLink below = *link.u.pLayerInfo;
  link.u.pLayerInfo = below.pNext;

  DeviceRequest request(instance, physical, *info);
  VkResult result = reinterpret_cast<PFN_vkCreateDevice>(
      below.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"))(
      physical, &request.info, allocator, handle);
  if (result != VK_SUCCESS)
    return result;
  const Abilities &abilities = request.abilities;
  if (!abilities.lack.empty())
    instance.session.note(std::string("no shader can be checked on ") +
                          abilities.properties.deviceName + ": " +
                          abilities.lack);
  for (std::string_view name :
       Span(info->ppEnabledExtensionNames, info->enabledExtensionCount))
    if (name == "VK_AMDX_shader_enqueue" || name == "VK_ARM_data_graph")
      instance.session.note("the graphs of " + std::string(name) +
                            " are not checked");
  getDevices().insert(
      getDispatchKey(*handle),
      std::make_shared<Device>(
          instance, physical, request, *handle,
          loadFunctions(instance, *handle, below.pfnNextGetDeviceProcAddr)));
  static std::once_flag once;
  std::call_once(once, startWatching);
  return result;
}

static void destroyDevice(VkDevice handle,
                          const VkAllocationCallbacks *allocator) {
  if (!handle)
    return;
  std::shared_ptr<Device> device = getDevices().erase(getDispatchKey(handle));
  device->tracker.retire(VkQueue());
  device->describeShadow();
  device->tracker.deliver();
  PFN_vkDestroyDevice destroy = device->next.DestroyDevice;
  device.reset();
  destroy(handle, allocator);
}

static VkResult setName(VkDevice handle,
                        const VkDebugUtilsObjectNameInfoEXT *info) {
  Device &device = getDevice(handle);
  auto find = [&](const auto &table, auto object) {
    std::memcpy(&object, &info->objectHandle, sizeof(decltype(object)));
    return table.find(object);
  };
  if (info->objectType == VK_OBJECT_TYPE_PIPELINE) {
    if (auto pipeline = find(device.pipelines, VkPipeline()))
      pipeline->shaders->name->set(info->pObjectName);
  } else if (info->objectType == VK_OBJECT_TYPE_SHADER_EXT) {
    if (auto shader = find(device.shaderObjects, VkShaderEXT()))
      shader->shaders->name->set(info->pObjectName);
  } else if (info->objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    if (auto module = find(device.modules, VkShaderModule()))
      module->name.set(info->pObjectName);
  } else if (info->objectType == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    if (auto commands = find(device.commandBuffers, VkCommandBuffer()))
      commands->scope->name.set(info->pObjectName);
  } else {
    std::shared_lock lock(device.resources.mutex);
    if (const Resource *resource =
            device.resources.find({info->objectType, info->objectHandle});
        resource && resource->number != 0)
      device.addresses.setName(resource->number, info->pObjectName);
  }
  return device.next.SetDebugUtilsObjectNameEXT(handle, info);
}

void addDeviceHooks(Hooks &hooks) {
  SHADER_HOOK(CreateDevice, createDevice);
  SHADER_HOOK(DestroyDevice, destroyDevice);
  SHADER_HOOK(SetDebugUtilsObjectNameEXT, setName);
}

} // namespace shaderdialect::layer
