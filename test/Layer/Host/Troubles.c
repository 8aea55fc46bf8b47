// Programs that end badly, and one that asks for the layer itself.

#include "Host.h"

#include <unistd.h>

static void submitReader(Context *c) {
  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, makeReader(c));
  OK(vkEndCommandBuffer(commands));
  submit(c, commands, VK_NULL_HANDLE);
}

static void crash(Context *c) {
  start(c, (Needs){.minor = 1});
  submitReader(c);
  OK(vkQueueWaitIdle(c->queue));
  abort();
}

/// It never waits for its work, and stays until it is interrupted.
static void hang(Context *c) {
  start(c, (Needs){.minor = 1});
  submitReader(c);
  pause();
}

static void lose(Context *c) {
  start(c, (Needs){.minor = 1});
  submitReader(c);
  REQUIRE(vkQueueWaitIdle(c->queue) == VK_ERROR_DEVICE_LOST);
  waited(c);
  _exit(7);
}

static VkBool32 hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                     VkDebugUtilsMessageTypeFlagsEXT type,
                     const VkDebugUtilsMessengerCallbackDataEXT *data,
                     void *user) {
  printf("%s %s: %s", (const char *)user, data->pMessageIdName, data->pMessage);
  return VK_FALSE;
}

/// Has a messenger, and sets `on_failure` to the argument.
static void settings(Context *c) {
  VkLayerSettingEXT setting = {"VK_LAYER_SHADERDIALECT_sanitizer", "on_failure",
                               VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &argument};
  start(c, (Needs){.minor = 1,
                   .instanceExtensions = {VK_EXT_LAYER_SETTINGS_EXTENSION_NAME},
                   .instanceChain =
                       INFO(LayerSettingsCreateInfoEXT,
                            LAYER_SETTINGS_CREATE_INFO_EXT, .settingCount = 1,
                            .pSettings = &setting)});
  VkDebugUtilsMessengerEXT messenger;
  OK(((PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
      c->instance, "vkCreateDebugUtilsMessengerEXT"))(
      c->instance,
      INFO(DebugUtilsMessengerCreateInfoEXT,
           DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
           .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
           .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
           .pfnUserCallback = hear, .pUserData = "heard"),
      NULL, &messenger));
  for (uint32_t index = 0; index < kResults; ++index)
    c->data.words[index] = 99;
  submitReader(c);
  OK(vkQueueWaitIdle(c->queue));
  waited(c);
  ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
      c->instance, "vkDestroyDebugUtilsMessengerEXT"))(c->instance, messenger,
                                                       NULL);
}

const Scenario troubleScenarios[] = {
    {"crash", crash},       {"hang", hang}, {"lose", lose},
    {"settings", settings}, {NULL, NULL},
};
