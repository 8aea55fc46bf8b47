#include "Vulkan/Instance.h"
#include "Vulkan/Device.h"

#include <vulkan/vk_layer.h>

#include <cstdlib>

namespace shaderdialect::layer {

static Table<void *, Instance> &getInstances() {
  static auto *instances = new Table<void *, Instance>;
  return *instances;
}

Instance &getInstance(const void *handle) {
  return *getInstances().find(getDispatchKey(handle));
}

/// The values as the environment would spell them.
static std::string formatSetting(const VkLayerSettingEXT &setting) {
  std::string text;
  char separator = getSeparator(setting.pSettingName);
  for (uint32_t index = 0; index < setting.valueCount; ++index) {
    auto as = [&](auto type) {
      return static_cast<const decltype(type) *>(setting.pValues)[index];
    };
    if (index != 0)
      text += separator != '\0' ? separator : ',';
    switch (setting.type) {
    case VK_LAYER_SETTING_TYPE_STRING_EXT:
      text += as("");
      break;
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
    case VK_LAYER_SETTING_TYPE_UINT32_EXT:
      text += std::to_string(as(uint32_t()));
      break;
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
      text += std::to_string(as(int32_t()));
      break;
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
      text += std::to_string(as(int64_t()));
      break;
    default:
      text += "a float";
    }
  }
  return text;
}

static std::shared_ptr<Instance> configure(const VkInstanceCreateInfo &info) {
  SettingValues values;
  for (const void *chain = info.pNext;
       const auto *list = findInChain<VkLayerSettingsCreateInfoEXT>(
           chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT);
       chain = list->pNext)
    for (const auto &setting : Span(list->pSettings, list->settingCount))
      if (std::string_view(setting.pLayerName) == kLayerName)
        values[setting.pSettingName] = formatSetting(setting);
  addOutsideSettings(values);

  Settings settings;
  std::vector<std::string> problems;
  for (const auto &[key, value] : values)
    if (Status status = settings.set(key, value); !status)
      problems.push_back("the setting " + key +
                         " is ignored: " + status.error().message);
  auto instance = std::make_shared<Instance>(std::move(settings));
  if (auto suppressions = Suppressions::read(instance->settings.suppress))
    instance->suppressions = std::move(*suppressions);
  else
    problems.push_back("nothing is suppressed: " +
                       suppressions.error().message);
  for (const std::string &problem : problems)
    instance->session.note(problem);
  return instance;
}

static VkResult createInstance(const VkInstanceCreateInfo *given,
                               const VkAllocationCallbacks *allocator,
                               VkInstance *handle) {
  auto &link = findLayerLink<VkLayerInstanceCreateInfo>(
      given->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  PFN_vkGetInstanceProcAddr find =
      link.u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link.u.pLayerInfo = link.u.pLayerInfo->pNext;

  // Device addresses need Vulkan 1.1, which runs every program written for 1.0.
  auto application =
      given->pApplicationInfo
          ? *given->pApplicationInfo
          : describe<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = std::max(application.apiVersion, VK_API_VERSION_1_1);
  VkInstanceCreateInfo info = *given;
  info.pApplicationInfo = &application;
  VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      find(nullptr, "vkCreateInstance"))(&info, allocator, handle);
  if (result != VK_SUCCESS)
    return result;

  static std::once_flag once;
  std::call_once(once, [] { std::atexit(Session::finishAll); });
  std::shared_ptr<Instance> instance = configure(*given);
  instance->handle = *handle;
  instance->apiVersion = application.apiVersion;
  instance->next.getProcAddr = find;
#define SHADER_LOAD(name)                                                      \
  instance->next.name =                                                        \
      reinterpret_cast<PFN_vk##name>(find(*handle, "vk" #name));
  SHADER_INSTANCE_FUNCTIONS(SHADER_LOAD)
#undef SHADER_LOAD
  getInstances().insert(getDispatchKey(*handle), std::move(instance));
  return VK_SUCCESS;
}

static void destroyInstance(VkInstance handle,
                            const VkAllocationCallbacks *allocator) {
  if (!handle)
    return;
  std::shared_ptr<Instance> instance =
      getInstances().erase(getDispatchKey(handle));
  forgetDevices(*instance);
  instance->next.DestroyInstance(handle, allocator);
}

/// Under the layer a shader object's binary is not the driver's. Another UUID
/// makes a program discard those of the other kind of run.
static void getProperties(VkPhysicalDevice device,
                          VkPhysicalDeviceProperties2 *properties) {
  getInstance(device).next.GetPhysicalDeviceProperties2(device, properties);
  using Properties = VkPhysicalDeviceShaderObjectPropertiesEXT;
  if (auto *objects = const_cast<Properties *>(findInChain<Properties>(
          properties->pNext,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT)))
    for (uint8_t &byte : objects->shaderBinaryUUID)
      byte ^= 0x5d;
}

static VkResult createMessenger(VkInstance handle,
                                const VkDebugUtilsMessengerCreateInfoEXT *info,
                                const VkAllocationCallbacks *allocator,
                                VkDebugUtilsMessengerEXT *messenger) {
  Instance &instance = getInstance(handle);
  VkResult result = instance.next.CreateDebugUtilsMessengerEXT(
      handle, info, allocator, messenger);
  if (result == VK_SUCCESS)
    instance.messengers.insert(
        *messenger,
        std::make_shared<VkDebugUtilsMessengerCreateInfoEXT>(*info));
  return result;
}

static void destroyMessenger(VkInstance handle,
                             VkDebugUtilsMessengerEXT messenger,
                             const VkAllocationCallbacks *allocator) {
  Instance &instance = getInstance(handle);
  instance.messengers.erase(messenger);
  instance.next.DestroyDebugUtilsMessengerEXT(handle, messenger, allocator);
}

/// vkSubmitDebugUtilsMessageEXT would make the layers below print it again.
void Instance::tellMessengers(const Entry &entry) const {
  bool isPrint = entry.type == Entry::Type::Print;
  auto severity = isPrint ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT
                  : entry.isError
                      ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
                      : VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT;
  std::string name = "shader-sanitize-" + (isPrint ? "print" : entry.kind);
  auto data = describe<VkDebugUtilsMessengerCallbackDataEXT>(
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT);
  data.pMessageIdName = name.c_str();
  data.pMessage = entry.text.c_str();
  messengers.forEach([&](VkDebugUtilsMessengerEXT, const auto &messenger) {
    constexpr auto kType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
    if ((messenger.messageSeverity & severity) &&
        (messenger.messageType & kType))
      messenger.pfnUserCallback(severity, kType, &data, messenger.pUserData);
  });
}

void addInstanceHooks(Hooks &hooks) {
  SHADER_HOOK(CreateInstance, createInstance);
  SHADER_HOOK(DestroyInstance, destroyInstance);
  SHADER_HOOK(GetPhysicalDeviceProperties2, getProperties);
  SHADER_HOOK(CreateDebugUtilsMessengerEXT, createMessenger);
  SHADER_HOOK(DestroyDebugUtilsMessengerEXT, destroyMessenger);
}

} // namespace shaderdialect::layer
