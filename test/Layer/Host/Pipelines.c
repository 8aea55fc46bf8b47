// The ways to make a compute shader, and to give it its resources.

#include "Host.h"

#include <unistd.h>

static const VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
static const VkShaderStageFlagBits kStage = VK_SHADER_STAGE_COMPUTE_BIT;

static void runOnce(Context *c, VkPipeline pipeline) {
  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, pipeline);
  finish(c, commands);
}

/// The chain is read-only, and has a structure that the layer must change.
static void version(Context *c) {
  static const VkPhysicalDeviceVulkan12Features second = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .vulkanMemoryModel = VK_TRUE};
  static const VkPhysicalDeviceVulkan11Features first = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = (void *)&second};
  uint32_t minor = atoi(argument);
  start(c,
        (Needs){.minor = minor, .chain = minor % 2 || !minor ? NULL : &first});
  runOnce(c, makeReader(c));
}

/// Runs the shader that the argument names.
static void shader(Context *c) {
  start(c, (Needs){.minor = 3});
  VkPipeline pipeline = makeCompute(c, describeCompute(c, argument, c->layout));
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "the pipeline");
  runOnce(c, pipeline);
}

static void inlineModule(Context *c) {
  start(c, (Needs){.minor = 4,
                   .chain = INFO(PhysicalDeviceVulkan14Features,
                                 PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
                                 .maintenance5 = VK_TRUE)});
  VkShaderModuleCreateInfo code = readShader("read");
  VkComputePipelineCreateInfo info = describeCompute(c, "clean", c->layout);
  info.stage.module = VK_NULL_HANDLE;
  info.stage.pNext = &code;
  runOnce(c, makeCompute(c, info));
}

/// One call makes a pipeline and two derivatives, with other constants each.
static void constants(Context *c) {
  start(c, (Needs){.minor = 3,
                   .chain = INFO(PhysicalDeviceVulkan13Features,
                                 PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                 .maintenance4 = VK_TRUE)});
  VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}};
  uint32_t values[3][2] = {{8, 4}, {8, 3}, {8, 1}};
  VkSpecializationInfo constants[3];
  VkComputePipelineCreateInfo infos[3];
  for (int index = 0; index < 3; ++index) {
    constants[index] = (VkSpecializationInfo){2, entries, 8, values[index]};
    infos[index] = describeCompute(c, argument, c->layout);
    infos[index].stage.pSpecializationInfo = &constants[index];
    infos[index].flags = index == 0 ? VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT
                                    : VK_PIPELINE_CREATE_DERIVATIVE_BIT;
    infos[index].basePipelineIndex = index == 0 ? -1 : 0;
  }
  VkPipeline pipelines[3];
  OK(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 3, infos, NULL,
                              pipelines));
  for (int index = 0; index < 3; ++index) {
    OWN(c, Pipeline, pipelines[index]);
    runOnce(c, pipelines[index]);
  }
}

static void entryPoint(Context *c) {
  start(c, (Needs){.minor = 1});
  VkComputePipelineCreateInfo info = describeCompute(c, "linked", c->layout);
  info.stage.pName = argument;
  runOnce(c, makeCompute(c, info));
}

/// With an argument, it keeps a binary in that file as an engine would.
static void shaderObject(Context *c) {
  start(c, (Needs){.minor = 3,
                   .extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
                   .chain = INFO(PhysicalDeviceShaderObjectFeaturesEXT,
                                 PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                 .shaderObject = VK_TRUE)});
  VkShaderCreateInfoEXT info = describeShaderObject(c, "read", kStage);
  VkShaderEXT shader = VK_NULL_HANDLE;
  if (access(argument, R_OK) == 0) {
    VkShaderCreateInfoEXT stored = info;
    stored.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    stored.pCode = readFile(argument, &stored.codeSize);
    CALL(c, CreateShadersEXT)(c->device, 1, &stored, NULL, &shader);
    puts(shader ? "loaded" : "incompatible");
  }
  if (!shader)
    OK(CALL(c, CreateShadersEXT)(c->device, 1, &info, NULL, &shader));
  OWN(c, ShaderEXT, shader);
  setName(c, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader, "the object");
  if (*argument) {
    size_t size = 0;
    OK(CALL(c, GetShaderBinaryDataEXT)(c->device, shader, &size, NULL));
    void *bytes = malloc(size);
    OK(CALL(c, GetShaderBinaryDataEXT)(c->device, shader, &size, bytes));
    writeFile(argument, bytes, size);
    free(bytes);
  }
  VkCommandBuffer commands = begin(c);
  CALL(c, CmdBindShadersEXT)(commands, 1, &kStage, &shader);
  bindSet(c, commands, kCompute, c->layout);
  vkCmdDispatch(commands, 1, 1, 1);
  barrier(commands);
  finish(c, commands);
}

/// Lavapipe stores nothing in a cache, so the layer below tells who gets it.
static void cache(Context *c) {
  start(c, (Needs){.minor = 1});
  CREATE(c, PipelineCache, cache,
         INFO(PipelineCacheCreateInfo, PIPELINE_CACHE_CREATE_INFO, .flags = 0));
  VkComputePipelineCreateInfo info = describeCompute(c, argument, c->layout);
  VkPipeline pipeline;
  OK(vkCreateComputePipelines(c->device, cache, 1, &info, NULL, &pipeline));
  OWN(c, Pipeline, pipeline);
  runOnce(c, pipeline);
}

/// Lavapipe lacks the extension, so the identifier must never reach it.
static void identifier(Context *c) {
  start(c, (Needs){.minor = 3});
  VkComputePipelineCreateInfo whole = describeCompute(c, "read", c->layout);
  VkComputePipelineCreateInfo info = whole;
  info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  info.stage.module = VK_NULL_HANDLE;
  info.stage.pNext =
      INFO(PipelineShaderStageModuleIdentifierCreateInfoEXT,
           PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
           .identifierSize = 4, .pIdentifier = (const uint8_t *)"read");
  VkPipeline pipeline;
  REQUIRE(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 1, &info, NULL,
                                   &pipeline) == VK_PIPELINE_COMPILE_REQUIRED);
  REQUIRE(!pipeline);
  runOnce(c, makeCompute(c, whole));
}

/// Lavapipe lacks this extension too, and ignores its flag.
static void captureBinaries(Context *c) {
  start(c, (Needs){.minor = 4});
  VkComputePipelineCreateInfo info = describeCompute(c, "clean", c->layout);
  info.pNext =
      INFO(PipelineCreateFlags2CreateInfo, PIPELINE_CREATE_FLAGS_2_CREATE_INFO,
           .flags = VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR);
  runOnce(c, makeCompute(c, info));
}

static void robust(Context *c) {
  start(c, (Needs){.minor = 4,
                   .features.robustBufferAccess = !is("pipeline"),
                   .chain = INFO(PhysicalDeviceVulkan14Features,
                                 PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
                                 .pipelineRobustness = VK_TRUE)});
  VkComputePipelineCreateInfo info = describeCompute(c, "read", c->layout);
  VkPipelineRobustnessBufferBehavior behavior =
      is("device") ? VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
      : is("pipeline")
          ? VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS
          : VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  info.pNext =
      INFO(PipelineRobustnessCreateInfo, PIPELINE_ROBUSTNESS_CREATE_INFO,
           .storageBuffers = behavior, .uniformBuffers = behavior);
  runOnce(c, makeCompute(c, info));
}

/// It can store 16 bits, and has no feature to compute with them.
static void narrowStorage(Context *c) {
  start(c, (Needs){.minor = 1,
                   .chain = INFO(PhysicalDevice16BitStorageFeatures,
                                 PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
                                 .storageBuffer16BitAccess = VK_TRUE)});
  runOnce(c, makeCompute(c, describeCompute(c, "narrow", c->layout)));
}

static void runBound(Context *c, VkCommandBuffer commands,
                     VkPipeline pipeline) {
  vkCmdBindPipeline(commands, kCompute, pipeline);
  vkCmdDispatch(commands, 1, 1, 1);
  barrier(commands);
  finish(c, commands);
}

/// The layout is destroyed while its pipeline is in use.
static void everySet(Context *c) {
  enum { kSets = 8 };
  start(c, (Needs){.minor = 3,
                   .chain = INFO(PhysicalDeviceVulkan13Features,
                                 PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                 .maintenance4 = VK_TRUE)});
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(c->physical, &properties);
  REQUIRE(properties.limits.maxBoundDescriptorSets == kSets);
  VkDescriptorSetLayout layouts[kSets];
  VkDescriptorSet sets[kSets];
  for (int index = 0; index < kSets; ++index) {
    layouts[index] = c->setLayout;
    sets[index] = c->set;
  }
  VkPipelineLayoutCreateInfo *info =
      INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
           .setLayoutCount = kSets, .pSetLayouts = layouts);
  VkPipelineLayout brief;
  OK(vkCreatePipelineLayout(c->device, info, NULL, &brief));
  VkPipeline pipeline = makeCompute(c, describeCompute(c, "last-set", brief));
  vkDestroyPipelineLayout(c->device, brief, NULL);
  CREATE(c, PipelineLayout, layout, info);
  VkCommandBuffer commands = begin(c);
  vkCmdBindDescriptorSets(commands, kCompute, layout, 0, kSets, sets, 0, NULL);
  runBound(c, commands, pipeline);
}

static void pushDescriptors(Context *c) {
  start(c, (Needs){.minor = 1,
                   .extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}});
  VkPipelineLayout layout = makeLayout(
      c,
      makeSetLayout(c, 1, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT),
      0, NULL);
  VkDescriptorBufferInfo data = {c->data.buffer, 0, kDataBytes};
  VkDescriptorUpdateTemplateEntry entry = {
      .descriptorCount = 1,
      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  CREATE(
      c, DescriptorUpdateTemplate, update,
      INFO(DescriptorUpdateTemplateCreateInfo,
           DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
           .descriptorUpdateEntryCount = 1, .pDescriptorUpdateEntries = &entry,
           .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS,
           .pipelineBindPoint = kCompute, .pipelineLayout = layout));
  VkCommandBuffer commands = begin(c);
  if (is("template"))
    CALL(c, CmdPushDescriptorSetWithTemplateKHR)(commands, update, layout, 0,
                                                 &data);
  else
    CALL(c, CmdPushDescriptorSetKHR)(
        commands, kCompute, layout, 0, 1,
        INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .descriptorCount = 1,
             .descriptorType = entry.descriptorType, .pBufferInfo = &data));
  runBound(c, commands, makeCompute(c, describeCompute(c, "read", layout)));
}

static void descriptorBuffer(Context *c) {
  start(c, (Needs){
               .minor = 3,
               .hasAddresses = true,
               .extensions = {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME},
               .chain = INFO(
                   PhysicalDeviceVulkan12Features,
                   PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                   .bufferDeviceAddress = VK_TRUE,
                   .pNext = INFO(PhysicalDeviceDescriptorBufferFeaturesEXT,
                                 PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
                                 .descriptorBuffer = VK_TRUE))});
  VkPhysicalDeviceDescriptorBufferPropertiesEXT *sizes =
      INFO(PhysicalDeviceDescriptorBufferPropertiesEXT,
           PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT, .pNext = NULL);
  vkGetPhysicalDeviceProperties2(c->physical, INFO(PhysicalDeviceProperties2,
                                                   PHYSICAL_DEVICE_PROPERTIES_2,
                                                   .pNext = sizes));
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  Buffer descriptors = makeBuffer(c, 4096, usage);
  CALL(c, GetDescriptorEXT)(
      c->device,
      INFO(DescriptorGetInfoEXT, DESCRIPTOR_GET_INFO_EXT,
           .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
           .data.pStorageBuffer =
               INFO(DescriptorAddressInfoEXT, DESCRIPTOR_ADDRESS_INFO_EXT,
                    .address = c->data.address, .range = kDataBytes)),
      sizes->storageBufferDescriptorSize, descriptors.words);
  VkPipelineLayout layout = makeLayout(
      c,
      makeSetLayout(c, 1,
                    VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT),
      0, NULL);
  VkComputePipelineCreateInfo info = describeCompute(c, "read", layout);
  info.flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  VkCommandBuffer commands = begin(c);
  CALL(c, CmdBindDescriptorBuffersEXT)(
      commands, 1,
      INFO(DescriptorBufferBindingInfoEXT, DESCRIPTOR_BUFFER_BINDING_INFO_EXT,
           .address = descriptors.address, .usage = usage));
  CALL(c, CmdSetDescriptorBufferOffsetsEXT)(commands, kCompute, layout, 0, 1,
                                            &(uint32_t){0}, &(VkDeviceSize){0});
  runBound(c, commands, makeCompute(c, info));
}

/// Only the layout knows that the array has 4 descriptors.
static void descriptorArray(Context *c) {
  start(c, (Needs){.minor = 2,
                   .chain = INFO(PhysicalDeviceVulkan12Features,
                                 PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                 .runtimeDescriptorArray = VK_TRUE,
                                 .shaderStorageBufferArrayNonUniformIndexing =
                                     VK_TRUE)});
  VkDescriptorSetLayout setLayout = makeSetLayout(c, 4, 0);
  c->set = makeSet(c, setLayout, 4);
  c->layout = makeLayout(c, setLayout, 0, NULL);
  runOnce(c, makeCompute(c, describeCompute(c, "array", c->layout)));
}

/// The shader "push" adds the last word of 256 bytes, which leaves the layer no
/// room. Between its two dispatches runs one that has room.
static void fullPushConstants(Context *c) {
  start(c, (Needs){.minor = 1});
  VkPipelineLayout full =
      makeLayout(c, c->setLayout, 1, &(VkPushConstantRange){kStage, 0, 256});
  VkPipeline pipeline = makeCompute(c, describeCompute(c, "push", full));
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "full");
  VkCommandBuffer commands = begin(c);
  uint32_t words[64] = {[63] = 100};
  vkCmdPushConstants(commands, full, kStage, 0, sizeof(words), words);
  dispatch(c, commands, makeCompute(c, describeCompute(c, "clean", c->layout)));
  bindSet(c, commands, kCompute, full);
  runBound(c, commands, pipeline);
}

/// Two ranges, each pushed for its own stage.
static void splitPushConstants(Context *c) {
  start(c, (Needs){.minor = 1});
  VkPushConstantRange ranges[] = {{VK_SHADER_STAGE_VERTEX_BIT, 0, 16},
                                  {kStage, 16, 4}};

  c->layout = makeLayout(c, c->setLayout, 2, ranges);
  VkCommandBuffer commands = begin(c);
  uint32_t zeros[4] = {0};
  vkCmdPushConstants(commands, c->layout, ranges[0].stageFlags, 0, 16, zeros);
  vkCmdPushConstants(commands, c->layout, kStage, 16, 4, &(uint32_t){100});

  dispatch(c, commands,
           makeCompute(c, describeCompute(c, "push-16", c->layout)));
  finish(c, commands);
}

/// Two pipelines of the argument's shader take turns in one command buffer.
static void twins(Context *c) {
  start(c, (Needs){.minor = 1});
  VkComputePipelineCreateInfo info = describeCompute(c, argument, c->layout);
  VkPipeline alpha = makeCompute(c, info), beta = makeCompute(c, info);
  VkCommandBuffer commands = begin(c);
  dispatch(c, commands, alpha);
  dispatch(c, commands, beta);
  dispatch(c, commands, alpha);
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)alpha, "alpha");
  setName(c, VK_OBJECT_TYPE_PIPELINE, (uint64_t)beta, "beta");
  finish(c, commands);
}

const Scenario pipelineScenarios[] = {
    {"version", version},
    {"shader", shader},
    {"twins", twins},
    {"inline-module", inlineModule},
    {"constants", constants},
    {"entry-point", entryPoint},
    {"shader-object", shaderObject},
    {"cache", cache},
    {"identifier", identifier},
    {"capture-binaries", captureBinaries},
    {"robust", robust},
    {"narrow-storage", narrowStorage},
    {"every-set", everySet},
    {"push-descriptors", pushDescriptors},
    {"descriptor-buffer", descriptorBuffer},
    {"descriptor-array", descriptorArray},
    {"full-push-constants", fullPushConstants},
    {"split-push-constants", splitPushConstants},
    {NULL, NULL},
};
