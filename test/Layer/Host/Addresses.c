// Buffers that a shader reaches through their device addresses. The shader
// "pointer" reads eight words, and in a planted fault only four are there.

#include "Host.h"

#include <pthread.h>
#include <stdatomic.h>

enum { kArenaBytes = 8 << 20, kMany = 100000, kSpacing = 64 };

/// Word i of the arena holds 10 + i % 16.
static VkDeviceMemory arena;
static VkPipeline pipeline;
/// For the shader "pushed", which takes its pointer from the push constants.
/// Its neighbours there have plenty of room.
static VkDeviceAddress decoy;

static VkDeviceMemory allocate(Context *c, VkDeviceSize bytes) {
  VkDeviceMemory memory;
  OK(vkAllocateMemory(
      c->device,
      INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = bytes,
           .pNext = INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
                         .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)),
      NULL, &memory));
  own(c, "vkFreeMemory", (uint64_t)memory);
  uint32_t *words;
  OK(vkMapMemory(c->device, memory, 0, bytes, 0, (void **)&words));
  for (size_t index = 0; index < bytes / 4; ++index)
    words[index] = 10 + index % 16;
  return memory;
}

static VkBuffer create(Context *c, VkDeviceSize bytes, VkBufferUsageFlags usage,
                       VkBufferCreateFlags flags) {
  VkBuffer buffer;
  OK(vkCreateBuffer(
      c->device,
      INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .flags = flags, .size = bytes,
           .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT),
      NULL, &buffer));
  return buffer;
}

/// The caller destroys it.
static VkBuffer place(Context *c, VkDeviceSize offset, VkDeviceSize bytes) {
  VkBuffer buffer = create(c, bytes, 0, 0);
  OK(vkBindBufferMemory2(c->device, 1,
                         INFO(BindBufferMemoryInfo, BIND_BUFFER_MEMORY_INFO,
                              .buffer = buffer, .memory = arena,
                              .memoryOffset = offset)));
  return buffer;
}

static VkBuffer keep(Context *c, VkBuffer buffer, const char *name) {
  OWN(c, Buffer, buffer);
  setName(c, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
  return buffer;
}

/// A buffer with that name, far from those of other calls.
static VkBuffer makeTarget(Context *c, bool isPlanted) {
  static VkDeviceSize offset = kArenaBytes;
  return keep(c, place(c, offset -= 1024, isPlanted ? 16 : 32), "target");
}

static VkDeviceAddress getAddress(Context *c, VkBuffer buffer) {
  return vkGetBufferDeviceAddress(c->device, INFO(BufferDeviceAddressInfo,
                                                  BUFFER_DEVICE_ADDRESS_INFO,
                                                  .buffer = buffer));
}

static void point(Context *c, uint32_t index, VkDeviceAddress address) {
  ((VkDeviceAddress *)(c->data.words + kResults))[index] = address;
}

static VkCommandBuffer record(Context *c) {
  VkCommandBuffer commands = begin(c);
  VkDeviceAddress pushed[] = {
      decoy, decoy, *(VkDeviceAddress *)(c->data.words + kResults), decoy};
  if (decoy)
    vkCmdPushConstants(commands, c->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       sizeof pushed, pushed);
  dispatch(c, commands, pipeline);
  return commands;
}

static void readAt(Context *c, VkDeviceAddress address) {
  point(c, 0, address);
  finish(c, record(c));
}

static void plain(Context *c, bool isPlanted) {
  readAt(c, getAddress(c, makeTarget(c, isPlanted)));
}

/// The read runs on into a live buffer.
static void neighbour(Context *c, bool isPlanted) {
  VkDeviceSize start = isPlanted ? 1024 : 2048;
  keep(c, place(c, start + kSpacing, 64), "neighbour");
  VkBuffer first = keep(c, place(c, start, kSpacing), "target");
  point(c, 0, getAddress(c, first) + (isPlanted ? 48 : 0));
  finish(c, record(c));
}

static void afterRecording(Context *c, bool isPlanted) {
  VkCommandBuffer commands = record(c);
  point(c, 0, getAddress(c, makeTarget(c, isPlanted)));
  finish(c, commands);
}

static VkSemaphore submitWaiting(Context *c) {
  CREATE(c, Semaphore, go,
         INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO,
              .pNext = INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO,
                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE)));
  VkCommandBuffer commands = record(c);
  OK(vkEndCommandBuffer(commands));
  VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  OK(vkQueueSubmit(c->queue, 1,
                   INFO(SubmitInfo, SUBMIT_INFO,
                        .pNext = INFO(TimelineSemaphoreSubmitInfo,
                                      TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                      .waitSemaphoreValueCount = 1,
                                      .pWaitSemaphoreValues = &(uint64_t){100}),
                        .waitSemaphoreCount = 1, .pWaitSemaphores = &go,
                        .pWaitDstStageMask = &stages, .commandBufferCount = 1,
                        .pCommandBuffers = &commands),
                   VK_NULL_HANDLE));
  return go;
}

static void signalValue(Context *c, VkSemaphore semaphore, uint64_t value) {
  OK(vkSignalSemaphore(c->device,
                       INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO,
                            .semaphore = semaphore, .value = value)));
}

static void drain(Context *c) {
  OK(vkQueueWaitIdle(c->queue));
  waited(c);
}

static void beforeSignal(Context *c, bool isPlanted) {
  VkSemaphore go = submitWaiting(c);
  point(c, 0, getAddress(c, makeTarget(c, isPlanted)));
  signalValue(c, go, 100);
  drain(c);
}

static void beforeEvent(Context *c, bool isPlanted) {
  CREATE(c, Event, go, INFO(EventCreateInfo, EVENT_CREATE_INFO, .flags = 0));
  VkCommandBuffer commands = begin(c);
  vkCmdWaitEvents(commands, 1, &go, VK_PIPELINE_STAGE_HOST_BIT,
                  VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 1,
                  INFO(MemoryBarrier, MEMORY_BARRIER,
                       .srcAccessMask = VK_ACCESS_HOST_WRITE_BIT,
                       .dstAccessMask = VK_ACCESS_SHADER_READ_BIT),
                  0, NULL, 0, NULL);
  dispatch(c, commands, pipeline);
  OK(vkEndCommandBuffer(commands));
  submit(c, commands, VK_NULL_HANDLE);
  point(c, 0, getAddress(c, makeTarget(c, isPlanted)));
  OK(vkSetEvent(c->device, go));
  drain(c);
}

static void destroyed(Context *c, bool isPlanted) {
  VkBuffer buffer = makeTarget(c, false);
  VkDeviceAddress address = getAddress(c, buffer);
  if (isPlanted)
    destroyNow(c, (uint64_t)buffer);
  readAt(c, address);
}

/// The buffer goes between two submissions of one command buffer.
static void destroyedBetween(Context *c, bool isPlanted) {
  static VkBuffer buffer;
  static VkCommandBuffer commands;
  if (isPlanted) {
    destroyNow(c, (uint64_t)buffer);
  } else {
    buffer = makeTarget(c, false);
    point(c, 0, getAddress(c, buffer));
    commands = record(c);
    OK(vkEndCommandBuffer(commands));
  }
  submit(c, commands, VK_NULL_HANDLE);
  drain(c);
}

static void destroyedWhileWaiting(Context *c, bool isPlanted) {
  VkBuffer buffer = makeTarget(c, false);
  point(c, 0, getAddress(c, buffer));
  VkSemaphore go = submitWaiting(c);
  if (isPlanted)
    destroyNow(c, (uint64_t)buffer);
  signalValue(c, go, 100);
  drain(c);
}

/// The pointer is recorded before a buffer holds it.
static void madeLater(Context *c, bool isPlanted) {
  VkDeviceSize start = isPlanted ? 1024 : 2048;
  point(c, 0, getAddress(c, keep(c, place(c, start, 16), "first")) + 256);
  VkCommandBuffer commands = record(c);
  keep(c, place(c, start + 256, isPlanted ? 16 : 32), "target");
  finish(c, commands);
}

static void freed(Context *c, bool isPlanted) {
  VkDeviceMemory memory = allocate(c, 1024);
  VkBuffer buffer = keep(c, create(c, 32, 0, 0), "target");
  OK(vkBindBufferMemory(c->device, buffer, memory, 0));
  VkDeviceAddress address = getAddress(c, buffer);
  if (isPlanted)
    destroyNow(c, (uint64_t)memory);
  readAt(c, address);
}

/// The pointer is that of a short buffer, inside a longer one.
static void alias(Context *c, bool isPlanted) {
  VkDeviceSize start = isPlanted ? 1024 : 2048;
  VkBuffer whole = keep(c, place(c, start, 256), "whole");
  VkBuffer part = keep(c, place(c, start + kSpacing, 16), "target");
  if (isPlanted)
    destroyNow(c, (uint64_t)whole);
  readAt(c, getAddress(c, part));
}

/// The address is worked out from that of another buffer.
static void unasked(Context *c, bool isPlanted) {
  VkDeviceSize start = isPlanted ? 1024 : 2048;
  VkBuffer first = keep(c, place(c, start, 16), "first");
  keep(c, place(c, start + 256, isPlanted ? 16 : 32), "target");
  readAt(c, getAddress(c, first) + 256);
}

/// A sparse buffer has an address without a call that binds it.
static void sparse(Context *c, bool isPlanted) {
  VkBuffer buffer = keep(
      c, create(c, isPlanted ? 16 : 32, 0, VK_BUFFER_CREATE_SPARSE_BINDING_BIT),
      "target");
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(c->device, buffer, &needs);
  VkSparseMemoryBind part = {.size = needs.size,
                             .memory = allocate(c, needs.size)};
  OK(vkQueueBindSparse(
      c->queue, 1,
      INFO(BindSparseInfo, BIND_SPARSE_INFO, .bufferBindCount = 1,
           .pBufferBinds = &(VkSparseBufferMemoryBindInfo){buffer, 1, &part}),
      VK_NULL_HANDLE));
  OK(vkQueueWaitIdle(c->queue));
  readAt(c, getAddress(c, buffer));
}

/// The address is an acceleration structure's, and the structure is gone.
static void structure(Context *c, bool isPlanted) {
  VkBuffer storage =
      keep(c,
           create(c, 1024,
                  VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, 0),
           "target");
  OK(vkBindBufferMemory(c->device, storage, allocate(c, 1024), 0));
  CREATE(c, AccelerationStructureKHR, scene,
         INFO(AccelerationStructureCreateInfoKHR,
              ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = storage,
              .offset = 256, .size = 256));
  VkDeviceAddress address = CALL(c, GetAccelerationStructureDeviceAddressKHR)(
      c->device, INFO(AccelerationStructureDeviceAddressInfoKHR,
                      ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
                      .accelerationStructure = scene));
  destroyNow(c, (uint64_t)scene);
  readAt(c, address + (isPlanted ? 768 - 16 : 0));
}

static void bindingTable(Context *c, bool isPlanted) {
  VkBuffer buffer =
      keep(c,
           create(c, isPlanted ? 16 : 32,
                  VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR, 0),
           "target");
  OK(vkBindBufferMemory(c->device, buffer, allocate(c, 1024), 0));
  readAt(c, getAddress(c, buffer));
}

static VkBuffer crowd[kMany];

static void makeCrowd(Context *c) {
  for (size_t index = 0; index < kMany; ++index)
    crowd[index] = place(c, index * kSpacing, kSpacing);
}

static void destroyCrowd(Context *c) {
  for (size_t index = 0; index < kMany; ++index)
    vkDestroyBuffer(c->device, crowd[index], NULL);
}

static void many(Context *c, bool isPlanted) {
  if (!isPlanted)
    makeCrowd(c);
  VkBuffer buffer = crowd[kMany / 3];
  setName(c, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, "target");
  readAt(c, getAddress(c, buffer) + (isPlanted ? 48 : 0));
  if (isPlanted)
    destroyCrowd(c);
}

/// Work that waits keeps every list alive, until there is no room. Then its
/// fault passes, and the next one is found.
static void noRoom(Context *c, bool isPlanted) {
  if (isPlanted) {
    plain(c, true);
    destroyCrowd(c);
    return;
  }
  makeCrowd(c);
  VkSemaphore go = submitWaiting(c);
  for (uint64_t value = 80; value <= 100; ++value) {
    point(c, 0, getAddress(c, makeTarget(c, true)));
    signalValue(c, go, value);
  }
  drain(c);
}

static atomic_bool isDone;

static void *churn(void *shared) {
  Context *c = shared;
  for (uint32_t round = 0; !isDone; ++round) {
    VkBuffer buffer = place(c, round % 5000 * kSpacing, 32);
    vkDestroyBuffer(c->device, buffer, NULL);
  }
  return NULL;
}

/// Frames overlap, while two threads make and destroy
/// others.
static void threads(Context *c, bool isPlanted) {
  pthread_t all[2];
  isDone = false;
  for (int index = 0; index < 2; ++index)
    REQUIRE(!pthread_create(&all[index], NULL, churn, c));
  point(c, 0, getAddress(c, makeTarget(c, false)));
  for (int frame = 0; frame < 50; ++frame) {
    VkCommandBuffer commands = record(c);
    OK(vkEndCommandBuffer(commands));
    submit(c, commands, VK_NULL_HANDLE);
  }
  OK(vkQueueWaitIdle(c->queue));
  plain(c, isPlanted);
  isDone = true;
  for (int index = 0; index < 2; ++index)
    pthread_join(all[index], NULL);
}

static void startAddresses(Context *c, const char *shader) {
  start(c, (Needs){
               .minor = 2,
               .hasAddresses = true,
               .features.sparseBinding = VK_TRUE,
               .extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                              VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                              VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME},
               .chain = INFO(
                   PhysicalDeviceVulkan12Features,
                   PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                   .bufferDeviceAddress = VK_TRUE, .timelineSemaphore = VK_TRUE,
                   .pNext =
                       INFO(PhysicalDeviceAccelerationStructureFeaturesKHR,
                            PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
                            .accelerationStructure = VK_TRUE))});
  bindAllData(c);
  arena = allocate(c, kArenaBytes);
  // Push constants that are full leave the layer no room for a root.
  if (is("fixed-root"))
    c->layout =
        makeLayout(c, c->setLayout, 1,
                   &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 256});
  if (strcmp(shader, "pushed") == 0) {
    c->layout =
        makeLayout(c, c->setLayout, 1,
                   &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 32});
    decoy = getAddress(
        c, keep(c, place(c, kArenaBytes - (1 << 20), 4096), "decoy"));
  }
  pipeline = makeCompute(c, describeCompute(c, shader, c->layout));
}

static void runCase(Context *c, const char *shader) {
  startAddresses(c, shader);
  runTwins(c,
           (const Twins[]){{"plain", plain},
                           {"fixed-root", afterRecording},
                           {"neighbour", neighbour},
                           {"after-recording", afterRecording},
                           {"before-signal", beforeSignal},
                           {"before-event", beforeEvent},
                           {"destroyed", destroyed},
                           {"destroyed-between", destroyedBetween},
                           {"destroyed-while-waiting", destroyedWhileWaiting},
                           {"made-later", madeLater},
                           {"freed", freed},
                           {"alias", alias},
                           {"unasked", unasked},
                           {"sparse", sparse},
                           {"structure", structure},
                           {"binding-table", bindingTable},
                           {"many", many},
                           {"no-room", noRoom},
                           {"threads", threads},
                           {NULL, NULL}});
}

static void addresses(Context *c) { runCase(c, "pointer"); }
static void pushed(Context *c) { runCase(c, "pushed"); }

/// Makes and destroys buffers that overlap at random. After each step, a word
/// must be read exactly if a live buffer holds it. Prints how many were not.
static void probe(Context *c) {
  enum { kBuffers = 24, kPlaces = 40, kSteps = 1500 };
  startAddresses(c, "probe");
  VkDeviceAddress base = getAddress(c, keep(c, place(c, 0, 4), "first"));
  struct {
    VkBuffer buffer;
    uint32_t start, end;
  } all[kBuffers] = {0};
  VkCommandBuffer commands = record(c);
  OK(vkEndCommandBuffer(commands));
  unsigned seed = 1, refused = 0;
  for (int step = 0; step < kSteps; ++step) {
    for (int changes = rand_r(&seed) % 5; changes != 0; --changes) {
      int index = rand_r(&seed) % kBuffers;
      vkDestroyBuffer(c->device, all[index].buffer, NULL);
      uint32_t start = (1 + rand_r(&seed) % kPlaces) * kSpacing;
      uint32_t bytes = (1 + rand_r(&seed) % 8) * 16;
      all[index].buffer = place(c, start, bytes);
      all[index].start = start;
      all[index].end = start + bytes;
    }
    uint32_t offsets[kResults];
    for (int index = 0; index < kResults; ++index) {
      offsets[index] = kSpacing + rand_r(&seed) % (4 * kPlaces) * 16;
      point(c, index, base + offsets[index]);
    }
    submit(c, commands, VK_NULL_HANDLE);
    OK(vkQueueWaitIdle(c->queue));
    for (int index = 0; index < kResults; ++index) {
      uint32_t at = offsets[index];
      bool isHeld = false;
      for (int other = 0; other < kBuffers; ++other)
        isHeld |= all[other].start <= at && at < all[other].end;
      REQUIRE(c->data.words[index] == (isHeld ? 10 + at / 4 % 16 : 0));
      refused += !isHeld;
    }
  }
  for (int index = 0; index < kBuffers; ++index)
    vkDestroyBuffer(c->device, all[index].buffer, NULL);
  printf("%u\n", refused);
}

const Scenario addressScenarios[] = {{"addresses", addresses},
                                     {"pushed-addresses", pushed},
                                     {"probe", probe},
                                     {NULL, NULL}};
