// One ray that hits a box, one that misses it, and a call.

#include "Host.h"

/// Builds a structure of one primitive, and returns its address.
static VkDeviceAddress
build(Context *c, VkCommandBuffer commands, VkAccelerationStructureTypeKHR type,
      const VkAccelerationStructureGeometryKHR *geometry) {
  VkAccelerationStructureBuildGeometryInfoKHR *info =
      INFO(AccelerationStructureBuildGeometryInfoKHR,
           ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR, .type = type,
           .geometryCount = 1, .pGeometries = geometry);
  VkAccelerationStructureBuildSizesInfoKHR *sizes =
      INFO(AccelerationStructureBuildSizesInfoKHR,
           ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR, .pNext = NULL);
  CALL(c, GetAccelerationStructureBuildSizesKHR)(
      c->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, info,
      &(uint32_t){1}, sizes);
  Buffer storage =
      makeBuffer(c, sizes->accelerationStructureSize,
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
  CREATE(c, AccelerationStructureKHR, structure,
         INFO(AccelerationStructureCreateInfoKHR,
              ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = storage.buffer,
              .size = sizes->accelerationStructureSize, .type = type));
  info->dstAccelerationStructure = structure;
  info->scratchData.deviceAddress =
      makeBuffer(c, sizes->buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
          .address;
  const VkAccelerationStructureBuildRangeInfoKHR *range =
      &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = 1};
  CALL(c, CmdBuildAccelerationStructuresKHR)(commands, 1, info, &range);
  barrier(commands);
  return CALL(c, GetAccelerationStructureDeviceAddressKHR)(
      c->device, INFO(AccelerationStructureDeviceAddressInfoKHR,
                      ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
                      .accelerationStructure = structure));
}

static VkDeviceAddress buildScene(Context *c, VkCommandBuffer commands) {
  VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
  Buffer box = makeBuffer(c, sizeof(VkAabbPositionsKHR), usage);
  *(VkAabbPositionsKHR *)box.words = (VkAabbPositionsKHR){-1, -1, 1, 1, 1, 2};
  VkDeviceAddress bottom =
      build(c, commands, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
            INFO(AccelerationStructureGeometryKHR,
                 ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                 .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
                 .geometry.aabbs =
                     *INFO(AccelerationStructureGeometryAabbsDataKHR,
                           ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                           .data.deviceAddress = box.address,
                           .stride = sizeof(VkAabbPositionsKHR))));
  typedef VkAccelerationStructureInstanceKHR Instance;
  Buffer instance = makeBuffer(c, sizeof(Instance), usage);
  *(Instance *)instance.words =
      (Instance){.transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                 .mask = 0xff,
                 .accelerationStructureReference = bottom};
  return build(c, commands, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR,
               INFO(AccelerationStructureGeometryKHR,
                    ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                    .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
                    .geometry.instances = *INFO(
                        AccelerationStructureGeometryInstancesDataKHR,
                        ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                        .data.deviceAddress = instance.address)));
}

static VkRayTracingShaderGroupCreateInfoKHR makeGroup(uint32_t general) {
  return *INFO(RayTracingShaderGroupCreateInfoKHR,
               RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
               .generalShader = general,
               .closestHitShader = VK_SHADER_UNUSED_KHR,
               .anyHitShader = VK_SHADER_UNUSED_KHR,
               .intersectionShader = VK_SHADER_UNUSED_KHR);
}

/// The hit group comes from a library, and the creation may be deferred.
static VkPipeline makePipeline(Context *c) {
  VkPipelineShaderStageCreateInfo hit[] = {
      makeStage(c, "rchit", VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR),
      makeStage(c, "rahit", VK_SHADER_STAGE_ANY_HIT_BIT_KHR),
      makeStage(c, "rint", VK_SHADER_STAGE_INTERSECTION_BIT_KHR)};
  VkRayTracingShaderGroupCreateInfoKHR group = makeGroup(VK_SHADER_UNUSED_KHR);
  group.type = VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
  group.closestHitShader = 0;
  group.anyHitShader = 1;
  group.intersectionShader = 2;
  VkRayTracingPipelineCreateInfoKHR *info = INFO(
      RayTracingPipelineCreateInfoKHR, RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
      .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .stageCount = 3,
      .pStages = hit, .groupCount = 1, .pGroups = &group,
      .maxPipelineRayRecursionDepth = 1,
      .pLibraryInterface = INFO(RayTracingPipelineInterfaceCreateInfoKHR,
                                RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR,
                                .maxPipelineRayPayloadSize = 4),
      .layout = c->layout);
  VkPipeline library, pipeline;
  OK(CALL(c, CreateRayTracingPipelinesKHR)(
      c->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, info, NULL, &library));
  OWN(c, Pipeline, library);

  VkPipelineShaderStageCreateInfo others[] = {
      makeStage(c, "rgen", VK_SHADER_STAGE_RAYGEN_BIT_KHR),
      makeStage(c, "rmiss", VK_SHADER_STAGE_MISS_BIT_KHR),
      makeStage(c, "rcall", VK_SHADER_STAGE_CALLABLE_BIT_KHR)};
  VkRayTracingShaderGroupCreateInfoKHR groups[] = {makeGroup(0), makeGroup(1),
                                                   makeGroup(2)};
  info->flags = 0;
  info->pStages = others;
  info->groupCount = 3;
  info->pGroups = groups;
  info->pLibraryInfo =
      INFO(PipelineLibraryCreateInfoKHR, PIPELINE_LIBRARY_CREATE_INFO_KHR,
           .libraryCount = 1, .pLibraries = &library);
  VkDeferredOperationKHR deferred;
  OK(CALL(c, CreateDeferredOperationKHR)(c->device, NULL, &deferred));
  OWN(c, DeferredOperationKHR, deferred);
  VkResult result = CALL(c, CreateRayTracingPipelinesKHR)(
      c->device, deferred, VK_NULL_HANDLE, 1, info, NULL, &pipeline);
  REQUIRE(result == VK_SUCCESS || result == VK_OPERATION_NOT_DEFERRED_KHR);
  OWN(c, Pipeline, pipeline);
  return pipeline;
}

static void rays(Context *c) {
  void *features =
      INFO(PhysicalDeviceRayTracingPipelineFeaturesKHR,
           PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
           .rayTracingPipeline = VK_TRUE,
           .pNext = INFO(PhysicalDeviceAccelerationStructureFeaturesKHR,
                         PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
                         .accelerationStructure = VK_TRUE));
  start(c,
        (Needs){.minor = 3,
                .hasAddresses = true,
                .extensions = {VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME,
                               VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                               VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                               VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME},
                .chain =
                    INFO(PhysicalDeviceVulkan12Features,
                         PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = features,
                         .bufferDeviceAddress = VK_TRUE)});
  VkPushConstantRange range = {VK_SHADER_STAGE_RAYGEN_BIT_KHR, 0, 8};
  c->layout = makeLayout(c, c->setLayout, 1, &range);
  VkPipeline pipeline = makePipeline(c);

  // The groups are generation, miss, callable and hit.
  enum { kHandleBytes = 32, kStride = 64 };
  Buffer table = makeBuffer(c, 4 * (VkDeviceSize)kStride,
                            VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
  VkStridedDeviceAddressRegionKHR regions[4];
  for (size_t group = 0; group < 4; ++group) {
    OK(CALL(c, GetRayTracingShaderGroupHandlesKHR)(
        c->device, pipeline, group, 1, kHandleBytes,
        (char *)table.words + group * kStride));
    regions[group] = (VkStridedDeviceAddressRegionKHR){
        table.address + group * kStride, kStride, kStride};
  }

  VkCommandBuffer commands = begin(c);
  VkDeviceAddress scene = buildScene(c, commands);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
  bindSet(c, commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, c->layout);
  vkCmdPushConstants(commands, c->layout, range.stageFlags, 0, 8, &scene);
  CALL(c, CmdTraceRaysKHR)(commands, &regions[0], &regions[1], &regions[3],
                           &regions[2], 1, 1, 1);
  barrier(commands);
  finish(c, commands);
}

const Scenario rayTracingScenarios[] = {{"rays", rays}, {NULL, NULL}};
