#include "Vulkan.h"

#include <algorithm>
#include <functional>

namespace shaderdialect::runner {

template <typename Structure>
Structure &Features::link(VkStructureType type) {
  auto structure = std::make_shared<Structure>(describe<Structure>(type));
  structure->pNext = core.pNext;
  core.pNext = structure.get();
  structures.emplace_back(structure, sizeof(Structure));
  return *structure;
}

Features::Features(const std::set<std::string> &extensions) {
  core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;

// Each of these declares `s`, the structure whose members F then lists.
#define CORE(Name, TYPE)                                                       \
  auto *s =                                                                    \
      &link<VkPhysicalDevice##Name>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE);
#define EXTENSION(extension, Name, TYPE, members)                              \
  if (extensions.count("VK_" #extension) != 0) {                               \
    CORE(Name, TYPE) members                                                   \
  }
#define F(name) flags[#name] = &s->name;
  // clang-format off
  {
    VkPhysicalDeviceFeatures *s = &core.features;
    F(geometryShader) F(tessellationShader) F(sampleRateShading)
    F(imageCubeArray) F(multiViewport) F(vertexPipelineStoresAndAtomics)
    F(fragmentStoresAndAtomics) F(shaderTessellationAndGeometryPointSize)
    F(shaderImageGatherExtended) F(shaderStorageImageMultisample)
    F(shaderStorageImageReadWithoutFormat)
    F(shaderStorageImageWriteWithoutFormat)
    F(shaderUniformBufferArrayDynamicIndexing)
    F(shaderSampledImageArrayDynamicIndexing)
    F(shaderStorageBufferArrayDynamicIndexing)
    F(shaderStorageImageArrayDynamicIndexing) F(shaderClipDistance)
    F(shaderCullDistance) F(shaderFloat64) F(shaderInt64) F(shaderInt16)
    F(shaderResourceResidency) F(shaderResourceMinLod)
  }
  {
    CORE(Vulkan11Features, VULKAN_1_1_FEATURES)
    F(storageBuffer16BitAccess) F(uniformAndStorageBuffer16BitAccess)
    F(storagePushConstant16) F(storageInputOutput16) F(multiview)
    F(variablePointersStorageBuffer) F(variablePointers) F(shaderDrawParameters)
  }
  {
    CORE(Vulkan12Features, VULKAN_1_2_FEATURES)
    F(storageBuffer8BitAccess) F(uniformAndStorageBuffer8BitAccess)
    F(storagePushConstant8) F(shaderBufferInt64Atomics)
    F(shaderSharedInt64Atomics) F(shaderFloat16) F(shaderInt8)
    F(shaderInputAttachmentArrayDynamicIndexing)
    F(shaderUniformTexelBufferArrayDynamicIndexing)
    F(shaderStorageTexelBufferArrayDynamicIndexing)
    F(shaderUniformBufferArrayNonUniformIndexing)
    F(shaderSampledImageArrayNonUniformIndexing)
    F(shaderStorageBufferArrayNonUniformIndexing)
    F(shaderStorageImageArrayNonUniformIndexing)
    F(shaderInputAttachmentArrayNonUniformIndexing)
    F(shaderUniformTexelBufferArrayNonUniformIndexing)
    F(shaderStorageTexelBufferArrayNonUniformIndexing) F(runtimeDescriptorArray)
    F(scalarBlockLayout) F(uniformBufferStandardLayout)
    F(shaderSubgroupExtendedTypes) F(bufferDeviceAddress) F(vulkanMemoryModel)
    F(vulkanMemoryModelDeviceScope) F(shaderOutputViewportIndex)
    F(shaderOutputLayer) F(subgroupBroadcastDynamicId)
  }
  EXTENSION(KHR_maintenance4, Maintenance4Features, MAINTENANCE_4_FEATURES,
    F(maintenance4))
  EXTENSION(EXT_shader_demote_to_helper_invocation, ShaderDemoteToHelperInvocationFeatures, SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
    F(shaderDemoteToHelperInvocation))
  EXTENSION(KHR_shader_terminate_invocation, ShaderTerminateInvocationFeatures, SHADER_TERMINATE_INVOCATION_FEATURES,
    F(shaderTerminateInvocation))
  EXTENSION(KHR_shader_integer_dot_product, ShaderIntegerDotProductFeatures, SHADER_INTEGER_DOT_PRODUCT_FEATURES,
    F(shaderIntegerDotProduct))
  EXTENSION(KHR_zero_initialize_workgroup_memory, ZeroInitializeWorkgroupMemoryFeatures, ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
    F(shaderZeroInitializeWorkgroupMemory))
  EXTENSION(KHR_shader_subgroup_rotate, ShaderSubgroupRotateFeatures, SHADER_SUBGROUP_ROTATE_FEATURES,
    F(shaderSubgroupRotate) F(shaderSubgroupRotateClustered))
  EXTENSION(KHR_shader_expect_assume, ShaderExpectAssumeFeatures, SHADER_EXPECT_ASSUME_FEATURES,
    F(shaderExpectAssume))
  EXTENSION(KHR_shader_float_controls2, ShaderFloatControls2Features, SHADER_FLOAT_CONTROLS_2_FEATURES,
    F(shaderFloatControls2))
  EXTENSION(EXT_mesh_shader, MeshShaderFeaturesEXT, MESH_SHADER_FEATURES_EXT,
    F(taskShader) F(meshShader))
  EXTENSION(EXT_shader_atomic_float, ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT,
    F(shaderBufferFloat32Atomics) F(shaderBufferFloat32AtomicAdd)
    F(shaderBufferFloat64Atomics) F(shaderBufferFloat64AtomicAdd)
    F(shaderSharedFloat32Atomics) F(shaderSharedFloat32AtomicAdd)
    F(shaderSharedFloat64Atomics) F(shaderSharedFloat64AtomicAdd)
    F(shaderImageFloat32Atomics) F(shaderImageFloat32AtomicAdd))
  EXTENSION(EXT_shader_atomic_float2, ShaderAtomicFloat2FeaturesEXT, SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
    F(shaderBufferFloat16Atomics) F(shaderBufferFloat16AtomicAdd)
    F(shaderBufferFloat16AtomicMinMax) F(shaderBufferFloat32AtomicMinMax)
    F(shaderBufferFloat64AtomicMinMax) F(shaderSharedFloat16Atomics)
    F(shaderSharedFloat16AtomicAdd) F(shaderSharedFloat16AtomicMinMax)
    F(shaderSharedFloat32AtomicMinMax) F(shaderSharedFloat64AtomicMinMax)
    F(shaderImageFloat32AtomicMinMax))
  EXTENSION(EXT_shader_image_atomic_int64, ShaderImageAtomicInt64FeaturesEXT, SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT,
    F(shaderImageInt64Atomics))
  EXTENSION(KHR_shader_clock, ShaderClockFeaturesKHR, SHADER_CLOCK_FEATURES_KHR,
    F(shaderSubgroupClock) F(shaderDeviceClock))
  EXTENSION(KHR_shader_maximal_reconvergence, ShaderMaximalReconvergenceFeaturesKHR, SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
    F(shaderMaximalReconvergence))
  EXTENSION(KHR_shader_quad_control, ShaderQuadControlFeaturesKHR, SHADER_QUAD_CONTROL_FEATURES_KHR,
    F(shaderQuadControl))
  EXTENSION(KHR_shader_subgroup_uniform_control_flow, ShaderSubgroupUniformControlFlowFeaturesKHR, SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
    F(shaderSubgroupUniformControlFlow))
  EXTENSION(KHR_shader_relaxed_extended_instruction, ShaderRelaxedExtendedInstructionFeaturesKHR, SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR,
    F(shaderRelaxedExtendedInstruction))
  EXTENSION(EXT_shader_replicated_composites, ShaderReplicatedCompositesFeaturesEXT, SHADER_REPLICATED_COMPOSITES_FEATURES_EXT,
    F(shaderReplicatedComposites))
  EXTENSION(KHR_workgroup_memory_explicit_layout, WorkgroupMemoryExplicitLayoutFeaturesKHR, WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
    F(workgroupMemoryExplicitLayout) F(workgroupMemoryExplicitLayout8BitAccess)
    F(workgroupMemoryExplicitLayout16BitAccess))
  EXTENSION(KHR_compute_shader_derivatives, ComputeShaderDerivativesFeaturesKHR, COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR,
    F(computeDerivativeGroupQuads) F(computeDerivativeGroupLinear))
  EXTENSION(KHR_cooperative_matrix, CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR,
    F(cooperativeMatrix))
  EXTENSION(KHR_fragment_shader_barycentric, FragmentShaderBarycentricFeaturesKHR, FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR,
    F(fragmentShaderBarycentric))
  EXTENSION(EXT_fragment_shader_interlock, FragmentShaderInterlockFeaturesEXT, FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT,
    F(fragmentShaderSampleInterlock) F(fragmentShaderPixelInterlock))
  // clang-format on
#undef F
#undef EXTENSION
#undef CORE
}

void Features::dropUnused() {
  core.pNext = nullptr;
  for (const auto &[structure, size] : structures) {
    const auto *bytes = static_cast<const char *>(structure.get());
    const char *end = bytes + size;
    bool isUsed =
        std::any_of(flags.begin(), flags.end(), [&](const auto &flag) {
          const void *at = flag.second;
          return *flag.second && !std::less<>()(at, bytes) &&
                 std::less<>()(at, end);
        });
    if (!isUsed)
      continue;
    auto *header = static_cast<VkBaseOutStructure *>(structure.get());
    header->pNext = static_cast<VkBaseOutStructure *>(core.pNext);
    core.pNext = header;
  }
}

bool isShaderExtension(const std::string &name) {
  // Enabling one of these needs no extension that is not among them.
  constexpr std::array names{"VK_EXT_fragment_shader_interlock",
                             "VK_EXT_mesh_shader",
                             "VK_EXT_shader_atomic_float",
                             "VK_EXT_shader_atomic_float2",
                             "VK_EXT_shader_demote_to_helper_invocation",
                             "VK_EXT_shader_image_atomic_int64",
                             "VK_EXT_shader_replicated_composites",
                             "VK_KHR_compute_shader_derivatives",
                             "VK_KHR_cooperative_matrix",
                             "VK_KHR_fragment_shader_barycentric",
                             "VK_KHR_maintenance4",
                             "VK_KHR_shader_clock",
                             "VK_KHR_shader_expect_assume",
                             "VK_KHR_shader_float_controls2",
                             "VK_KHR_shader_integer_dot_product",
                             "VK_KHR_shader_maximal_reconvergence",
                             "VK_KHR_shader_non_semantic_info",
                             "VK_KHR_shader_quad_control",
                             "VK_KHR_shader_relaxed_extended_instruction",
                             "VK_KHR_shader_subgroup_rotate",
                             "VK_KHR_shader_subgroup_uniform_control_flow",
                             "VK_KHR_shader_terminate_invocation",
                             "VK_KHR_workgroup_memory_explicit_layout",
                             "VK_KHR_zero_initialize_workgroup_memory"};
  return std::find(names.begin(), names.end(), name) != names.end();
}

Status checkRequirements(const reflection::Requirements &needed,
                         const reflection::Requirements &offered,
                         const DeviceInfo &device) {
  std::string missing;
  auto add = [&](const std::string &what) {
    missing += (missing.empty() ? "" : ", ") + what;
  };
  auto compare = [&](const char *kind, const auto &names, const auto &among) {
    for (const std::string &name : names)
      if (among.count(name) == 0)
        add(kind + name);
  };
  if (needed.vulkanMinorVersion > offered.vulkanMinorVersion)
    add("Vulkan 1." + std::to_string(needed.vulkanMinorVersion));
  compare("the extension ", needed.extensions, offered.extensions);
  compare("the feature ", needed.features, offered.features);
  compare("the subgroup operation ", needed.subgroupOperations,
          offered.subgroupOperations);
  if (missing.empty())
    return Success{};
  return Error{"the shader needs what is not available on " + device.name +
               ": " + missing};
}

} // namespace shaderdialect::runner
