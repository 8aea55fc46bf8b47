// A plain Vulkan program that knows nothing of the layer. It runs one scenario:
//
//   test-layer-host SHADER_FOLDER SCENARIO [ARGUMENT]
//
// Its shaders read a table of 4 words, most of them past its end.

#ifndef SHADERDIALECT_TEST_LAYER_HOST_HOST_H
#define SHADERDIALECT_TEST_LAYER_HOST_HOST_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                     \
  ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define OK(call) REQUIRE((call) == VK_SUCCESS)

/// A pointer to a structure that lives to the end of the block.
#define INFO(Type, TYPE, ...)                                                  \
  (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})

/// An extension's function.
#define CALL(c, name)                                                          \
  ((PFN_vk##name)vkGetDeviceProcAddr((c)->device, "vk" #name))

/// Destroys an object with its context.
#define OWN(c, Type, handle) own(c, "vkDestroy" #Type, (uint64_t)(handle))

/// Declares `name` as a new object of the context's.
#define CREATE(c, Type, name, info)                                            \
  Vk##Type name;                                                               \
  OK(CALL(c, Create##Type)((c)->device, info, NULL, &(name)));                 \
  OWN(c, Type, name)

typedef void (*Destroy)(VkDevice, uint64_t, const VkAllocationCallbacks *);

typedef struct {
  /// The x of Vulkan 1.x.
  uint32_t minor;
  const char *instanceExtensions[6];
  const void *instanceChain;
  const char *extensions[6];
  const void *chain;
  VkPhysicalDeviceFeatures features;
  bool hasAddresses;
} Needs;

typedef struct {
  VkBuffer buffer;
  uint32_t *words;
  VkDeviceAddress address;
} Buffer;

enum {
  kResults = 8,
  kTableWords = 4,
  kDataBytes = 4 * (kResults + kTableWords)
};

typedef struct {
  Needs needs;
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  /// The block `Data` of the shaders, as binding 0 of `set`.
  Buffer data;
  VkDescriptorSetLayout setLayout;
  VkDescriptorSet set;
  VkPipelineLayout layout;
  struct {
    Destroy destroy;
    uint64_t handle;
  } owned[256];
  size_t ownedCount;
} Context;

typedef struct {
  const char *name;
  void (*run)(Context *c);
} Scenario;

/// A planted fault and its correct twin.
typedef struct {
  const char *name;
  void (*run)(Context *c, bool isPlanted);
} Twins;

/// Each list ends in a null name.
extern const Scenario addressScenarios[], descriptorScenarios[],
    commandScenarios[], graphicsScenarios[], pipelineScenarios[],
    proofScenarios[], raceScenarios[], rayTracingScenarios[],
    troubleScenarios[];

/// That of the command line, or an empty string.
extern const char *argument;
bool is(const char *text);

_Noreturn void fail(const char *what, const char *file, int line);
void own(Context *c, const char *destroy, uint64_t handle);
/// Destroys an object that the context owns.
void destroyNow(Context *c, uint64_t handle);

/// Runs the twin that the argument names, and then its fault.
void runTwins(Context *c, const Twins *list);

void start(Context *c, Needs needs);
void stop(Context *c);

Buffer makeBuffer(Context *c, VkDeviceSize bytes, VkBufferUsageFlags2 usage);
VkDescriptorSetLayout makeSetLayout(Context *c, uint32_t count,
                                    VkDescriptorSetLayoutCreateFlags flags);
/// Each of its `count` descriptors is the context's data.
VkDescriptorSet makeSet(Context *c, VkDescriptorSetLayout layout,
                        uint32_t count);
/// Makes the context's set show all of its data.
void bindAllData(Context *c);
VkPipelineLayout makeLayout(Context *c, VkDescriptorSetLayout setLayout,
                            uint32_t rangeCount,
                            const VkPushConstantRange *ranges);

/// Bytes that are never freed.
void *readFile(const char *path, size_t *size);
void writeFile(const char *path, const void *bytes, size_t size);
VkShaderModuleCreateInfo readShader(const char *name);
VkPipelineShaderStageCreateInfo makeStage(Context *c, const char *name,
                                          VkShaderStageFlagBits stage);
VkComputePipelineCreateInfo describeCompute(Context *c, const char *name,
                                            VkPipelineLayout layout);
VkPipeline makeCompute(Context *c, VkComputePipelineCreateInfo info);
/// That of the shader "read", with the context's layout.
VkPipeline makeReader(Context *c);
VkShaderCreateInfoEXT describeShaderObject(Context *c, const char *name,
                                           VkShaderStageFlagBits stage);
void setName(Context *c, VkObjectType type, uint64_t handle, const char *name);

VkCommandBuffer beginAt(Context *c, VkCommandBufferLevel level,
                        VkCommandBufferUsageFlags usage);
VkCommandBuffer begin(Context *c);
void bindSet(Context *c, VkCommandBuffer commands, VkPipelineBindPoint point,
             VkPipelineLayout layout);
/// Orders the next commands, and the host, after the shaders so far.
void barrier(VkCommandBuffer commands);
/// Binds a compute pipeline and the context's set, and runs one workgroup.
void dispatch(Context *c, VkCommandBuffer commands, VkPipeline pipeline);
void submit(Context *c, VkCommandBuffer commands, VkFence fence);
/// Ends, submits and waits, then calls `waited`.
void finish(Context *c, VkCommandBuffer commands);
/// Says "waited" on standard error, and prints the results.
void waited(Context *c);

#endif // SHADERDIALECT_TEST_LAYER_HOST_HOST_H
