// The ways to write and bind set 1, whose binding 70 gives invocation i the
// number 10 + i. In a planted fault, the last four have no right to it.

#include "Host.h"

enum { kBinding = 70, kSpacing = 256 };

static const VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
static const VkShaderStageFlags kStage = VK_SHADER_STAGE_COMPUTE_BIT;
static const VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
static const VkDescriptorType kUniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
static const VkDescriptorType kCombined =
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;

/// Set 1 has binding 70, and before it binding 5 with two descriptors.
typedef struct {
  const char *shader;
  VkDescriptorType type;
  uint32_t count;
  VkDescriptorBindingFlags flags;
  VkDescriptorSetLayoutCreateFlags layoutFlags;
  const VkSampler *samplers;
  /// Whether the push constants leave the layer no room for a root.
  bool isFull;
} Plan;

typedef struct {
  Plan plan;
  VkDescriptorSetLayout setLayout;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkDescriptorPool pool;
  VkDescriptorSet set;
} Setup;

static VkDescriptorSet allocateSet(Context *c, const Setup *s, uint32_t count) {
  VkDescriptorSet set;
  OK(vkAllocateDescriptorSets(
      c->device,
      INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
           .pNext = INFO(DescriptorSetVariableDescriptorCountAllocateInfo,
                         DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO,
                         .descriptorSetCount = 1, .pDescriptorCounts = &count),
           .descriptorPool = s->pool, .descriptorSetCount = 1,
           .pSetLayouts = &s->setLayout),
      &set));
  return set;
}

static VkDescriptorType getFirstType(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_SAMPLER ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
         : type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ? type
                                                             : kStorage;
}

/// Both bindings are partially bound, so that the validation layer stays quiet.
static Setup setUp(Context *c, Plan plan) {
  Setup s = {.plan = plan};
  VkDescriptorSetLayoutBinding bindings[] = {
      {kBinding, plan.type, plan.count, kStage, plan.samplers},
      {20, plan.type, 0, kStage, NULL},
      {5, getFirstType(plan.type), 2, kStage, NULL}};
  VkDescriptorBindingFlags partial = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
  VkDescriptorBindingFlags flags[] = {plan.flags | partial, 0, partial};
  VkMutableDescriptorTypeListEXT lists[3] = {
      {2, (VkDescriptorType[]){kStorage, kUniform}}};
  bool isMutable = plan.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
  if (isMutable)
    bindings[1].descriptorType = kStorage;
  VkMutableDescriptorTypeCreateInfoEXT *types =
      INFO(MutableDescriptorTypeCreateInfoEXT,
           MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT,
           .mutableDescriptorTypeListCount = 3,
           .pMutableDescriptorTypeLists = lists);
  bool isLate = plan.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
  if (isLate)
    plan.layoutFlags |=
        VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
  CREATE(c, DescriptorSetLayout, setLayout,
         INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
              .pNext = INFO(DescriptorSetLayoutBindingFlagsCreateInfo,
                            DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
                            .pNext = isMutable ? types : NULL,
                            .bindingCount = 3, .pBindingFlags = flags),
              .flags = plan.layoutFlags, .bindingCount = 3,
              .pBindings = bindings));
  s.setLayout = setLayout;
  CREATE(c, PipelineLayout, layout,
         INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
              .setLayoutCount = 2,
              .pSetLayouts = (VkDescriptorSetLayout[]){c->setLayout, setLayout},
              .pushConstantRangeCount = plan.isFull,
              .pPushConstantRanges = &(VkPushConstantRange){kStage, 0, 256}));
  s.layout = layout;
  s.pipeline = makeCompute(c, describeCompute(c, plan.shader, layout));
  if (plan.layoutFlags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT)
    return s;
  VkDescriptorPoolSize sizes[] = {{plan.type, 4 * plan.count},
                                  {bindings[2].descriptorType, 8}};
  CREATE(c, DescriptorPool, pool,
         INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
              .pNext = INFO(DescriptorPoolInlineUniformBlockCreateInfo,
                            DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO,
                            .maxInlineUniformBlockBindings = 4),
              .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT |
                       (isLate ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT
                               : 0),
              .maxSets = 4, .poolSizeCount = 2, .pPoolSizes = sizes));
  s.pool = pool;
  s.set = allocateSet(c, &s, plan.count);
  return s;
}

static Setup setUpBuffers(Context *c, VkDescriptorBindingFlags flags) {
  return setUp(c, (Plan){"buffers", kStorage, 8, .flags = flags});
}

static VkCommandBuffer record(Context *c, const Setup *s) {
  VkCommandBuffer commands = begin(c);
  vkCmdBindPipeline(commands, kCompute, s->pipeline);
  bindSet(c, commands, kCompute, s->layout);
  if (s->set)
    vkCmdBindDescriptorSets(commands, kCompute, s->layout, 1, 1, &s->set, 0,
                            NULL);
  return commands;
}

static VkCommandBuffer launch(VkCommandBuffer commands) {
  vkCmdDispatch(commands, 1, 1, 1);
  barrier(commands);
  return commands;
}

static void run(Context *c, const Setup *s) { finish(c, launch(record(c, s))); }

//===----------------------------------------------------------------------===//
// Writes
//===----------------------------------------------------------------------===//

/// Eight descriptors, the first four in one buffer and the rest in another.
typedef struct {
  VkDescriptorBufferInfo infos[8];
} Words;

static Words makeWords(Context *c) {
  Words words;
  for (uint32_t half = 0; half < 8; half += 4) {
    Buffer buffer = makeBuffer(c, (VkDeviceSize)4 * kSpacing,
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
    for (size_t index = 0; index < 4; ++index) {
      buffer.words[index * kSpacing / 4] = 10 + half + index;
      words.infos[half + index] =
          (VkDescriptorBufferInfo){buffer.buffer, index * kSpacing, 4};
    }
  }
  return words;
}

#define WRITE(set, descriptors, count, ...)                                    \
  INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = (set),              \
       .dstBinding = kBinding, .descriptorType = (descriptors),                \
       .descriptorCount = (count), __VA_ARGS__)

static void update(Context *c, const VkWriteDescriptorSet *write) {
  vkUpdateDescriptorSets(c->device, 1, write, 0, NULL);
}

/// Writes the first `count` of eight buffers.
static Words writeWords(Context *c, VkDescriptorSet set, uint32_t count) {
  Words words = makeWords(c);
  update(c, WRITE(set, kStorage, count, .pBufferInfo = words.infos));
  return words;
}

static uint32_t pick(bool isPlanted) { return isPlanted ? 4 : 8; }

static void partial(Context *c, bool isPlanted) {
  Setup s =
      setUp(c, (Plan){"buffers",
                      is("mutable") ? VK_DESCRIPTOR_TYPE_MUTABLE_EXT : kStorage,
                      is("large") ? 100000 : 8, .isFull = is("fixed-root")});
  writeWords(c, s.set, pick(isPlanted));
  run(c, &s);
}

static void variable(Context *c, bool isPlanted) {
  Setup s =
      setUpBuffers(c, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT);
  s.set = allocateSet(c, &s, pick(isPlanted));
  writeWords(c, s.set, pick(isPlanted));
  run(c, &s);
}

/// The shader declares an array of four, or one without a length.
static void declared(Context *c, bool isPlanted) {
  Setup s = setUp(
      c, (Plan){isPlanted ? "fixed" : "buffers", kStorage, 8, .isFull = false});
  writeWords(c, s.set, 8);
  run(c, &s);
}

static void afterBind(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT);
  VkCommandBuffer commands = launch(record(c, &s));
  writeWords(c, s.set, pick(isPlanted));
  finish(c, commands);
}

/// Work that holds the set, but uses none of it, waits during the write.
static void whilePending(Context *c, bool isPlanted) {
  Setup s =
      setUpBuffers(c, VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT);
  CREATE(c, Event, go, INFO(EventCreateInfo, EVENT_CREATE_INFO, .flags = 0));
  VkCommandBuffer waiting = record(c, &s);
  vkCmdDispatch(waiting, 0, 1, 1);
  vkCmdWaitEvents(waiting, 1, &go, VK_PIPELINE_STAGE_HOST_BIT,
                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0,
                  NULL);
  barrier(waiting);
  OK(vkEndCommandBuffer(waiting));
  VkCommandBuffer commands = launch(record(c, &s));
  submit(c, waiting, VK_NULL_HANDLE);
  writeWords(c, s.set, pick(isPlanted));
  OK(vkSetEvent(c->device, go));
  finish(c, commands);
}

/// One write starts at the last descriptor of binding 5.
static void spill(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  struct {
    VkDescriptorBufferInfo first;
    Words words;
  } data = {{c->data.buffer, 0, 4}, makeWords(c)};
  VkWriteDescriptorSet *write =
      WRITE(s.set, kStorage, 1 + pick(isPlanted), .dstArrayElement = 1,
            .pBufferInfo = (VkDescriptorBufferInfo *)&data);
  write->dstBinding = 5;
  update(c, write);
  run(c, &s);
}

/// The copy overwrites descriptors, also with those that were never written.
static void copy(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  VkDescriptorSet source = allocateSet(c, &s, 0);
  Words words = writeWords(c, source, is("copy") ? pick(isPlanted) : 8);
  Words old = writeWords(c, s.set, 8);
  vkUpdateDescriptorSets(
      c->device, 0, NULL, 1,
      INFO(CopyDescriptorSet, COPY_DESCRIPTOR_SET, .srcSet = source,
           .srcBinding = 5, .srcArrayElement = 1, .dstSet = s.set,
           .dstBinding = 5, .dstArrayElement = 1, .descriptorCount = 9));
  OK(vkFreeDescriptorSets(c->device, s.pool, 1, &source));
  destroyNow(c, (uint64_t)(isPlanted ? words : old).infos[4].buffer);
  run(c, &s);
}

static VkDescriptorUpdateTemplate makeTemplate(Context *c, const Setup *s,
                                               uint32_t count) {
  VkDescriptorUpdateTemplateEntry entries[8];
  size_t size = sizeof(VkDescriptorBufferInfo);
  for (size_t index = 0; index < count / 2; ++index)
    entries[index] = (VkDescriptorUpdateTemplateEntry){
        kBinding, 2 * index, 2, kStorage, 2 * index * size, size};
  CREATE(c, DescriptorUpdateTemplate, form,
         INFO(DescriptorUpdateTemplateCreateInfo,
              DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
              .descriptorUpdateEntryCount = count / 2,
              .pDescriptorUpdateEntries = entries,
              .templateType =
                  s->set ? VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET
                         : VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS,
              .descriptorSetLayout = s->setLayout,
              .pipelineBindPoint = kCompute, .pipelineLayout = s->layout,
              .set = 1));
  return form;
}

static void withTemplate(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  Words words = makeWords(c);
  vkUpdateDescriptorSetWithTemplate(
      c->device, s.set, makeTemplate(c, &s, pick(isPlanted)), &words);
  run(c, &s);
}

/// A set that was used gives way to a new one, perhaps with its handle.
static void recycled(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  Words old = writeWords(c, s.set, 8);
  vkCmdDispatch(record(c, &s), 1, 1, 1);
  if (is("reset"))
    OK(vkResetDescriptorPool(c->device, s.pool, 0));
  else
    OK(vkFreeDescriptorSets(c->device, s.pool, 1, &s.set));
  s.set = allocateSet(c, &s, 0);
  writeWords(c, s.set, pick(isPlanted));
  destroyNow(c, (uint64_t)old.infos[0].buffer);
  run(c, &s);
}

//===----------------------------------------------------------------------===//
// Commands
//===----------------------------------------------------------------------===//

static void push(Context *c, bool isPlanted) {
  Setup s =
      setUp(c, (Plan){"buffers", kStorage, 8,
                      .layoutFlags =
                          VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT});
  Words words = makeWords(c);
  uint32_t count = pick(isPlanted);
  VkCommandBuffer commands = record(c, &s);
  VkWriteDescriptorSet *write =
      WRITE(VK_NULL_HANDLE, kStorage, count, .pBufferInfo = words.infos);
  if (is("push-template")) {
    vkCmdPushDescriptorSetWithTemplate(commands, makeTemplate(c, &s, count),
                                       s.layout, 1, &words);
  } else if (is("push-template-2")) {
    vkCmdPushDescriptorSetWithTemplate2(
        commands, INFO(PushDescriptorSetWithTemplateInfo,
                       PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO,
                       .descriptorUpdateTemplate = makeTemplate(c, &s, count),
                       .layout = s.layout, .set = 1, .pData = &words));
  } else if (is("push-2")) {
    vkCmdPushDescriptorSet2(
        commands, INFO(PushDescriptorSetInfo, PUSH_DESCRIPTOR_SET_INFO,
                       .stageFlags = kStage, .layout = s.layout, .set = 1,
                       .descriptorWriteCount = 1, .pDescriptorWrites = write));
  } else {
    // Pushes add up, also across a dispatch.
    write->descriptorCount = 1;
    for (uint32_t index = 0; index < count; ++index) {
      write->dstArrayElement = index;
      write->pBufferInfo = &words.infos[index];
      vkCmdPushDescriptorSet(commands, kCompute, s.layout, 1, 1, write);
      vkCmdDispatch(commands, 0, 1, 1);
      barrier(commands);
    }
  }
  launch(commands);
  // A later push is nothing to that dispatch.
  vkCmdPushDescriptorSet(
      commands, kCompute, s.layout, 1, 1,
      WRITE(VK_NULL_HANDLE, kStorage, 8, .pBufferInfo = words.infos));
  finish(c, commands);
}

/// Set 1 is bound among others, which must not be taken for it.
static void bindAmongOthers(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  VkDescriptorSet set = allocateSet(c, &s, 0);
  writeWords(c, set, pick(isPlanted));
  writeWords(c, s.set, pick(!isPlanted));
  VkCommandBuffer commands = record(c, &s);
  vkCmdDispatch(commands, 0, 1, 1);
  barrier(commands);
  if (is("disturbed")) {
    VkPipelineLayout other =
        makeLayout(c, c->setLayout, 1, &(VkPushConstantRange){kStage, 0, 4});
    bindSet(c, commands, kCompute, other);
  }
  vkCmdBindDescriptorSets2(
      commands,
      INFO(BindDescriptorSetsInfo, BIND_DESCRIPTOR_SETS_INFO,
           .stageFlags = kStage, .layout = s.layout, .descriptorSetCount = 2,
           .pDescriptorSets = (VkDescriptorSet[]){c->set, set}));
  // This layout is compatible for set 0, so set 1 is kept.
  if (is("kept"))
    bindSet(c, commands, kCompute, c->layout);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, s.layout,
                          1, 1, &s.set, 0, NULL);
  finish(c, launch(commands));
}

static void secondary(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  VkDescriptorSet sets[] = {c->set, allocateSet(c, &s, 0)};
  writeWords(c, sets[1], pick(isPlanted));
  writeWords(c, s.set, pick(!isPlanted));
  VkCommandBuffer inner = beginAt(c, VK_COMMAND_BUFFER_LEVEL_SECONDARY, 0);
  vkCmdBindPipeline(inner, kCompute, s.pipeline);
  vkCmdBindDescriptorSets(inner, kCompute, s.layout, 0, 2, sets, 0, NULL);
  OK(vkEndCommandBuffer(launch(inner)));
  VkCommandBuffer commands = record(c, &s);
  vkCmdExecuteCommands(commands, 1, &inner);
  finish(c, commands);
}

/// One root serves two sets, and must not judge either by the other's table.
static void sharedRoot(Context *c, bool isPlanted) {
  Setup s = setUp(c, (Plan){"buffers", kStorage, 8, .isFull = true});
  VkDescriptorSet set = allocateSet(c, &s, 0);
  writeWords(c, set, pick(isPlanted));
  writeWords(c, s.set, 1);
  if (isPlanted)
    s.set = set;
  VkCommandBuffer commands = record(c, &s);
  vkCmdDispatch(commands, 0, 1, 1);
  barrier(commands);
  vkCmdBindDescriptorSets(commands, kCompute, s.layout, 1, 1, &set, 0, NULL);
  finish(c, launch(commands));
}

//===----------------------------------------------------------------------===//
// Resources
//===----------------------------------------------------------------------===//

/// What a planted fault destroys: something of each of the last four.
typedef struct {
  uint64_t handles[8];
  size_t count;
} Victims;

static void mark(Victims *victims, uint32_t index, const char *name,
                 uint64_t handle) {
  if (index >= 4 && is(name))
    victims->handles[victims->count++] = handle;
}

static void destroyAndRun(Context *c, const Setup *s, const Victims *victims,
                          bool isPlanted) {
  // The table is made when a command first needs it.
  VkCommandBuffer early = record(c, s);
  vkCmdDispatch(early, 1, 1, 1);
  vkFreeCommandBuffers(c->device, c->pool, 1, &early);
  for (size_t index = 0; isPlanted && index < victims->count; ++index)
    destroyNow(c, victims->handles[index]);
  run(c, s);
}

static void buffers(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  Words words = writeWords(c, s.set, 8);
  Victims victims = {0};
  mark(&victims, 4, "buffer", (uint64_t)words.infos[4].buffer);
  mark(&victims, 4, "buffer-memory", c->owned[c->ownedCount - 1].handle);
  destroyAndRun(c, &s, &victims, isPlanted);
}

static void texels(Context *c, bool isPlanted) {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  Setup s = setUp(c, (Plan){"texels", type, 8, .isFull = false});
  Words words = makeWords(c);
  Victims victims = {0};
  mark(&victims, 4, "viewed-buffer", (uint64_t)words.infos[4].buffer);
  for (uint32_t index = 0; index < 8; ++index) {
    CREATE(c, BufferView, view,
           INFO(BufferViewCreateInfo, BUFFER_VIEW_CREATE_INFO,
                .buffer = words.infos[index].buffer,
                .format = VK_FORMAT_R32_UINT,
                .offset = words.infos[index].offset, .range = 4));
    update(c, WRITE(s.set, type, 1, .dstArrayElement = index,
                    .pTexelBufferView = &view));
    mark(&victims, index, "buffer-view", (uint64_t)view);
  }
  destroyAndRun(c, &s, &victims, isPlanted);
}

static VkSampler makeSampler(Context *c) {
  CREATE(c, Sampler, sampler,
         INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO, .flags = 0));
  return sampler;
}

/// One texel of 10 + `index`.
static VkImageView makeTexture(Context *c, uint32_t index, Victims *victims) {
  CREATE(c, Image, image,
         INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
              .format = VK_FORMAT_R32_UINT, .extent = {1, 1, 1}, .mipLevels = 1,
              .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
              .usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                       VK_IMAGE_USAGE_TRANSFER_DST_BIT));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(c->device, image, &needs);
  VkDeviceMemory memory;
  OK(vkAllocateMemory(c->device,
                      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                           .allocationSize = needs.size),
                      NULL, &memory));
  own(c, "vkFreeMemory", (uint64_t)memory);
  OK(vkBindImageMemory(c->device, image, memory, 0));
  VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  VkCommandBuffer commands = begin(c);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                       VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                       INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
                            .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                            .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                            .image = image, .subresourceRange = all));
  vkCmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_GENERAL,
                       &(VkClearColorValue){.uint32 = {10 + index}}, 1, &all);
  barrier(commands);
  OK(vkEndCommandBuffer(commands));
  submit(c, commands, VK_NULL_HANDLE);
  OK(vkQueueWaitIdle(c->queue));
  CREATE(c, ImageView, view,
         INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
              .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = VK_FORMAT_R32_UINT,
              .subresourceRange = all));
  mark(victims, index, "image", (uint64_t)image);
  mark(victims, index, "image-memory", (uint64_t)memory);
  mark(victims, index, "image-view", (uint64_t)view);
  return view;
}

/// An immutable sampler makes the one in the write void, but not the image.
static void textures(Context *c, bool isPlanted) {
  bool isImmutable = is("immutable-combined");
  VkSampler samplers[8];
  for (uint32_t index = 0; index < 8; ++index)
    samplers[index] = makeSampler(c);
  Setup s = setUp(c, (Plan){"textures", kCombined, 8,
                            .samplers = isImmutable ? samplers : NULL});
  Victims victims = {0};
  for (uint32_t index = 0; index < pick(isImmutable && isPlanted); ++index) {
    VkDescriptorImageInfo info = {
        isImmutable ? makeSampler(c) : samplers[index],
        makeTexture(c, index, &victims), VK_IMAGE_LAYOUT_GENERAL};
    update(c, WRITE(s.set, kCombined, 1, .dstArrayElement = index,
                    .pImageInfo = &info));
    mark(&victims, index, "combined-sampler", (uint64_t)info.sampler);
    if (isImmutable)
      destroyNow(c, (uint64_t)info.sampler);
  }
  destroyAndRun(c, &s, &victims, isPlanted);
}

/// Under "immutable" no sampler is written, and only the twin's are immutable.
static void samplers(Context *c, bool isPlanted) {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
  bool isImmutable = is("immutable") && !isPlanted;
  VkSampler all[8];
  Victims victims = {0};
  for (uint32_t index = 0; index < 8; ++index) {
    all[index] = makeSampler(c);
    mark(&victims, index, "sampler", (uint64_t)all[index]);
  }
  Setup s = setUp(
      c, (Plan){"samplers", type, 8, .samplers = isImmutable ? all : NULL});
  VkDescriptorImageInfo info = {VK_NULL_HANDLE, makeTexture(c, 0, &victims),
                                VK_IMAGE_LAYOUT_GENERAL};
  VkWriteDescriptorSet *write =
      WRITE(s.set, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, .pImageInfo = &info);
  write->dstBinding = 5;
  update(c, write);
  for (uint32_t index = 0; !isImmutable && index < pick(is("immutable"));
       ++index)
    update(c, WRITE(s.set, type, 1, .dstArrayElement = index,
                    .pImageInfo =
                        &(VkDescriptorImageInfo){.sampler = all[index]}));
  destroyAndRun(c, &s, &victims, isPlanted);
}

static void scenes(Context *c, bool isPlanted) {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
  Setup s = setUp(c, (Plan){"scenes", type, 8, .isFull = false});
  Victims victims = {0};
  for (uint32_t index = 0; index < 8; ++index) {
    Buffer storage = makeBuffer(
        c, 4096, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
    CREATE(c, AccelerationStructureKHR, scene,
           INFO(AccelerationStructureCreateInfoKHR,
                ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                .buffer = storage.buffer, .size = 4096));
    update(c,
           WRITE(s.set, type, 1, .dstArrayElement = index,
                 .pNext = INFO(WriteDescriptorSetAccelerationStructureKHR,
                               WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR,
                               .accelerationStructureCount = 1,
                               .pAccelerationStructures = &scene)));
    mark(&victims, index, "structure", (uint64_t)scene);
  }
  destroyAndRun(c, &s, &victims, isPlanted);
}

/// The twin's last four are null, and the fault's are never written.
static void null(Context *c, bool isPlanted) {
  Setup s = setUpBuffers(c, 0);
  Words words = makeWords(c);
  for (uint32_t index = 4; index < 8; ++index)
    words.infos[index] = (VkDescriptorBufferInfo){.range = VK_WHOLE_SIZE};
  update(c,
         WRITE(s.set, kStorage, pick(isPlanted), .pBufferInfo = words.infos));
  run(c, &s);
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

/// A buffer that ends after `count` of the numbers, which start at kSpacing.
static VkBuffer makeRows(Context *c, uint32_t count) {
  Buffer buffer = makeBuffer(c, kSpacing + 4 * count,
                             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
  for (uint32_t index = 0; index < count; ++index)
    buffer.words[kSpacing / 4 + index] = 10 + index;
  return buffer.buffer;
}

static void range(Context *c, bool isPlanted) {
  bool isStorage = is("storage-range");
  Setup s =
      setUp(c, (Plan){isStorage ? "storage" : "uniform",
                      isStorage ? kStorage : kUniform, 1, .isFull = false});
  VkDescriptorBufferInfo info = {makeRows(c, 8), kSpacing,
                                 (VkDeviceSize)4 * pick(isPlanted)};
  if (is("whole-size"))
    info = (VkDescriptorBufferInfo){makeRows(c, pick(isPlanted)), kSpacing,
                                    VK_WHOLE_SIZE};
  update(c, WRITE(s.set, s.plan.type, 1, .pBufferInfo = &info));
  run(c, &s);
}

/// The third offset is that of binding 70. The fault's leaves half its range.
static void dynamic(Context *c, bool isPlanted) {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
  Setup s = setUp(c, (Plan){"uniform", type, 1, .isFull = false});
  VkDescriptorBufferInfo info = {makeRows(c, pick(isPlanted)), 0, 32};
  VkWriteDescriptorSet *write =
      WRITE(s.set, type, 3,
            .pBufferInfo = (VkDescriptorBufferInfo[]){info, info, info});
  write->dstBinding = 5;
  update(c, write);
  VkDescriptorSet sets[] = {c->set, s.set};
  s.set = VK_NULL_HANDLE;
  VkCommandBuffer commands = record(c, &s);
  vkCmdBindDescriptorSets(commands, kCompute, s.layout, 0, 2, sets, 3,
                          (uint32_t[]){0, 0, kSpacing});
  launch(commands);
  vkCmdBindDescriptorSets(commands, kCompute, s.layout, 0, 2, sets, 3,
                          (uint32_t[]){0, 0, 0});
  finish(c, commands);
}

static void inlineBlock(Context *c, bool isPlanted) {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  Setup s = setUp(
      c, (Plan){"uniform", type, 32,
                .flags = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT});
  uint32_t bytes = 4 * pick(isPlanted);
  s.set = allocateSet(c, &s, bytes);
  update(c,
         WRITE(s.set, type, bytes,
               .pNext = INFO(
                   WriteDescriptorSetInlineUniformBlock,
                   WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, .dataSize = bytes,
                   .pData = (uint32_t[]){10, 11, 12, 13, 14, 15, 16, 17})));
  run(c, &s);
}

static void descriptors(Context *c) {
  void *chain = INFO(PhysicalDeviceRobustness2FeaturesEXT,
                     PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                     .nullDescriptor = is("null"));
  chain = INFO(PhysicalDeviceMutableDescriptorTypeFeaturesEXT,
               PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT,
               .pNext = chain, .mutableDescriptorType = VK_TRUE);
  chain = INFO(PhysicalDeviceAccelerationStructureFeaturesKHR,
               PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
               .pNext = chain, .accelerationStructure = VK_TRUE);
  chain = INFO(PhysicalDeviceRayQueryFeaturesKHR,
               PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, .pNext = chain,
               .rayQuery = VK_TRUE);
  chain =
      INFO(PhysicalDeviceVulkan14Features, PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
           .pNext = chain, .maintenance6 = VK_TRUE, .pushDescriptor = VK_TRUE);
  chain =
      INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
           .pNext = chain, .inlineUniformBlock = VK_TRUE);
  chain =
      INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
           .pNext = chain, .bufferDeviceAddress = VK_TRUE,
           .runtimeDescriptorArray = VK_TRUE,
           .descriptorBindingPartiallyBound = VK_TRUE,
           .descriptorBindingVariableDescriptorCount = VK_TRUE,
           .descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE,
           .descriptorBindingUpdateUnusedWhilePending = VK_TRUE,
           .shaderSampledImageArrayNonUniformIndexing = VK_TRUE,
           .shaderStorageBufferArrayNonUniformIndexing = VK_TRUE,
           .shaderUniformTexelBufferArrayNonUniformIndexing = VK_TRUE);
  start(c,
        (Needs){.minor = 4,
                .hasAddresses = true,
                .extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                               VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                               VK_KHR_RAY_QUERY_EXTENSION_NAME,
                               VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME,
                               VK_EXT_ROBUSTNESS_2_EXTENSION_NAME},
                .chain = chain});
  runTwins(c, (const Twins[]){{"partial", partial},
                              {"large", partial},
                              {"mutable", partial},
                              {"fixed-root", partial},
                              {"shared-root", sharedRoot},
                              {"variable", variable},
                              {"declared", declared},
                              {"after-bind", afterBind},
                              {"while-pending", whilePending},
                              {"spill", spill},
                              {"copy", copy},
                              {"copy-destroyed", copy},
                              {"template", withTemplate},
                              {"reset", recycled},
                              {"free", recycled},
                              {"push", push},
                              {"push-2", push},
                              {"push-template", push},
                              {"push-template-2", push},
                              {"kept", bindAmongOthers},
                              {"disturbed", bindAmongOthers},
                              {"secondary", secondary},
                              {"buffer", buffers},
                              {"buffer-memory", buffers},
                              {"buffer-view", texels},
                              {"viewed-buffer", texels},
                              {"image", textures},
                              {"image-memory", textures},
                              {"image-view", textures},
                              {"combined-sampler", textures},
                              {"immutable-combined", textures},
                              {"sampler", samplers},
                              {"immutable", samplers},
                              {"structure", scenes},
                              {"null", null},
                              {"uniform-range", range},
                              {"storage-range", range},
                              {"whole-size", range},
                              {"dynamic", dynamic},
                              {"inline", inlineBlock},
                              {NULL, NULL}});
}

const Scenario descriptorScenarios[] = {{"descriptors", descriptors},
                                        {NULL, NULL}};
