// What a binary needs of the device, after the appendix "Vulkan Environment for
// SPIR-V" of the Vulkan specification.

#include "Module.h"

#include <algorithm>

namespace shaderdialect::reflection {
namespace {

using spv::Capability;
using spv::ExecutionModel;

struct CapabilityNeed {
  Capability capability;
  const char *feature;
};

// clang-format off
constexpr CapabilityNeed kCapabilityFeatures[] = {
    {Capability::Geometry, "geometryShader"},
    {Capability::Tessellation, "tessellationShader"},
    {Capability::Float16, "shaderFloat16"},
    {Capability::Float64, "shaderFloat64"},
    {Capability::Int8, "shaderInt8"},
    {Capability::Int16, "shaderInt16"},
    {Capability::Int64, "shaderInt64"},
    {Capability::Int64ImageEXT, "shaderImageInt64Atomics"},
    {Capability::TessellationPointSize, "shaderTessellationAndGeometryPointSize"},
    {Capability::GeometryPointSize, "shaderTessellationAndGeometryPointSize"},
    {Capability::ImageGatherExtended, "shaderImageGatherExtended"},
    {Capability::StorageImageMultisample, "shaderStorageImageMultisample"},
    {Capability::ImageMSArray, "shaderStorageImageMultisample"},
    {Capability::UniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing"},
    {Capability::SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"},
    {Capability::StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"},
    {Capability::StorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing"},
    {Capability::InputAttachmentArrayDynamicIndexing, "shaderInputAttachmentArrayDynamicIndexing"},
    {Capability::UniformTexelBufferArrayDynamicIndexing, "shaderUniformTexelBufferArrayDynamicIndexing"},
    {Capability::StorageTexelBufferArrayDynamicIndexing, "shaderStorageTexelBufferArrayDynamicIndexing"},
    {Capability::UniformBufferArrayNonUniformIndexing, "shaderUniformBufferArrayNonUniformIndexing"},
    {Capability::SampledImageArrayNonUniformIndexing, "shaderSampledImageArrayNonUniformIndexing"},
    {Capability::StorageBufferArrayNonUniformIndexing, "shaderStorageBufferArrayNonUniformIndexing"},
    {Capability::StorageImageArrayNonUniformIndexing, "shaderStorageImageArrayNonUniformIndexing"},
    {Capability::InputAttachmentArrayNonUniformIndexing, "shaderInputAttachmentArrayNonUniformIndexing"},
    {Capability::UniformTexelBufferArrayNonUniformIndexing, "shaderUniformTexelBufferArrayNonUniformIndexing"},
    {Capability::StorageTexelBufferArrayNonUniformIndexing, "shaderStorageTexelBufferArrayNonUniformIndexing"},
    {Capability::RuntimeDescriptorArray, "runtimeDescriptorArray"},
    {Capability::ClipDistance, "shaderClipDistance"},
    {Capability::CullDistance, "shaderCullDistance"},
    {Capability::ImageCubeArray, "imageCubeArray"},
    {Capability::SampledCubeArray, "imageCubeArray"},
    {Capability::SampleRateShading, "sampleRateShading"},
    {Capability::InterpolationFunction, "sampleRateShading"},
    {Capability::SparseResidency, "shaderResourceResidency"},
    {Capability::MinLod, "shaderResourceMinLod"},
    {Capability::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"},
    {Capability::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"},
    {Capability::MultiViewport, "multiViewport"},
    {Capability::DrawParameters, "shaderDrawParameters"},
    {Capability::MultiView, "multiview"},
    {Capability::VariablePointers, "variablePointers"},
    {Capability::VariablePointers, "variablePointersStorageBuffer"},
    {Capability::VariablePointersStorageBuffer, "variablePointersStorageBuffer"},
    {Capability::ShaderViewportIndex, "shaderOutputViewportIndex"},
    {Capability::ShaderLayer, "shaderOutputLayer"},
    {Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {Capability::UniformAndStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {Capability::UniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {Capability::StoragePushConstant16, "storagePushConstant16"},
    {Capability::StorageInputOutput16, "storageInputOutput16"},
    {Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {Capability::UniformAndStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {Capability::UniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {Capability::StoragePushConstant8, "storagePushConstant8"},
    {Capability::VulkanMemoryModel, "vulkanMemoryModel"},
    {Capability::VulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
    {Capability::PhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {Capability::DemoteToHelperInvocation, "shaderDemoteToHelperInvocation"},
    {Capability::DotProduct, "shaderIntegerDotProduct"},
    {Capability::ComputeDerivativeGroupQuadsKHR, "computeDerivativeGroupQuads"},
    {Capability::ComputeDerivativeGroupLinearKHR, "computeDerivativeGroupLinear"},
    {Capability::RayTracingKHR, "rayTracingPipeline"},
    {Capability::RayQueryKHR, "rayQuery"},
    {Capability::RayTraversalPrimitiveCullingKHR, "rayTraversalPrimitiveCulling"},
    {Capability::RayCullMaskKHR, "rayTracingMaintenance1"},
    {Capability::RayTracingPositionFetchKHR, "rayTracingPositionFetch"},
    {Capability::RayQueryPositionFetchKHR, "rayTracingPositionFetch"},
    {Capability::RayTracingMotionBlurNV, "rayTracingMotionBlur"},
    {Capability::TransformFeedback, "transformFeedback"},
    {Capability::GeometryStreams, "geometryStreams"},
    {Capability::FragmentDensityEXT, "fragmentDensityMap"},
    {Capability::FragmentShadingRateKHR, "pipelineFragmentShadingRate"},
    {Capability::FragmentBarycentricKHR, "fragmentShaderBarycentric"},
    {Capability::FragmentShaderSampleInterlockEXT, "fragmentShaderSampleInterlock"},
    {Capability::FragmentShaderPixelInterlockEXT, "fragmentShaderPixelInterlock"},
    {Capability::FragmentShaderShadingRateInterlockEXT, "fragmentShaderShadingRateInterlock"},
    {Capability::WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
    {Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess"},
    {Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess"},
    {Capability::CooperativeMatrixKHR, "cooperativeMatrix"},
    {Capability::CooperativeMatrixNV, "cooperativeMatrix"},
    {Capability::GroupNonUniformRotateKHR, "shaderSubgroupRotate"},
    {Capability::ExpectAssumeKHR, "shaderExpectAssume"},
    {Capability::FloatControls2, "shaderFloatControls2"},
    {Capability::QuadControlKHR, "shaderQuadControl"},
    {Capability::ReplicatedCompositesEXT, "shaderReplicatedComposites"},
    {Capability::BFloat16TypeKHR, "shaderBFloat16Type"},
    {Capability::Float8EXT, "shaderFloat8"},
    {Capability::UntypedPointersKHR, "shaderUntypedPointers"},
    {Capability::DescriptorHeapEXT, "descriptorHeap"},
    {Capability::AbortKHR, "shaderAbort"},
    {Capability::ConstantDataKHR, "shaderConstantData"},
};

constexpr CapabilityNeed kSubgroupOperations[] = {
    {Capability::GroupNonUniform, "basic"},
    {Capability::GroupNonUniformVote, "vote"},
    {Capability::GroupNonUniformArithmetic, "arithmetic"},
    {Capability::GroupNonUniformBallot, "ballot"},
    {Capability::GroupNonUniformShuffle, "shuffle"},
    {Capability::GroupNonUniformShuffleRelative, "shuffle_relative"},
    {Capability::GroupNonUniformClustered, "clustered"},
    {Capability::GroupNonUniformQuad, "quad"},
};

constexpr uint32_t kNever = ~0U;

struct ExtensionNeed {
  /// A SPIR-V extension, or a feature that no SPIR-V extension implies.
  std::string_view cause;
  /// Empty if nothing on the device corresponds to it.
  std::string_view extension;
  /// The x of the Vulkan 1.x that has the extension built in.
  uint32_t promoted = kNever;
  const char *feature = nullptr;
};

/// Any other SPV_name needs VK_name.
constexpr ExtensionNeed kExtensions[] = {
    {"SPV_KHR_16bit_storage", "VK_KHR_16bit_storage", 1},
    {"SPV_KHR_device_group", "VK_KHR_device_group", 1},
    {"SPV_KHR_multiview", "VK_KHR_multiview", 1},
    {"SPV_KHR_shader_draw_parameters", "VK_KHR_shader_draw_parameters", 1},
    {"SPV_KHR_storage_buffer_storage_class", "VK_KHR_storage_buffer_storage_class", 1},
    {"SPV_KHR_variable_pointers", "VK_KHR_variable_pointers", 1},
    {"SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing", 2},
    {"SPV_KHR_8bit_storage", "VK_KHR_8bit_storage", 2},
    {"SPV_KHR_float_controls", "VK_KHR_shader_float_controls", 2},
    {"SPV_KHR_physical_storage_buffer", "VK_KHR_buffer_device_address", 2},
    {"SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model", 2},
    {"SPV_EXT_demote_to_helper_invocation", "VK_EXT_shader_demote_to_helper_invocation", 3},
    {"SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product", 3},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info", 3},
    {"SPV_KHR_terminate_invocation", "VK_KHR_shader_terminate_invocation", 3},
    {"SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume", 4},
    {"SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2", 4},
    {"SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate", 4},
    {"SPV_EXT_float8", "VK_EXT_shader_float8"},
    {"SPV_EXT_fragment_fully_covered", "VK_EXT_conservative_rasterization"},
    {"SPV_EXT_fragment_invocation_density", "VK_EXT_fragment_density_map"},
    {"SPV_EXT_long_vector", "VK_EXT_shader_long_vector", kNever, "longVector"},
    {"SPV_EXT_physical_storage_buffer", "VK_EXT_buffer_device_address"},
    {"SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites"},
    {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"},
    {"SPV_EXT_shader_invocation_reorder", "VK_EXT_ray_tracing_invocation_reorder"},
    {"SPV_KHR_abort", "VK_KHR_shader_abort"},
    {"SPV_KHR_bfloat16", "VK_KHR_shader_bfloat16"},
    {"SPV_KHR_constant_data", "VK_KHR_shader_constant_data"},
    {"SPV_KHR_fma", "VK_KHR_shader_fma"},
    {"SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence", kNever, "shaderMaximalReconvergence"},
    {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
    {"SPV_KHR_quad_control", "VK_KHR_shader_quad_control"},
    {"SPV_KHR_ray_cull_mask", "VK_KHR_ray_tracing_maintenance1"},
    {"SPV_KHR_ray_tracing", "VK_KHR_ray_tracing_pipeline"},
    {"SPV_KHR_relaxed_extended_instruction", "VK_KHR_shader_relaxed_extended_instruction", kNever, "shaderRelaxedExtendedInstruction"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow", kNever, "shaderSubgroupUniformControlFlow"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
    {"SPV_KHR_untyped_pointers", "VK_KHR_shader_untyped_pointers"},
    {"SPV_NV_linear_swept_spheres", "VK_NV_ray_tracing_linear_swept_spheres"},
    {"SPV_NV_shader_atomic_fp16_vector", "VK_NV_shader_atomic_float16_vector", kNever, "shaderFloat16VectorAtomics"},
    {"SPV_NV_shader_invocation_reorder", "VK_NV_ray_tracing_invocation_reorder"},
    {"SPV_NV_shading_rate", "VK_NV_shading_rate_image"},
    {"SPV_NV_tensor_addressing", "VK_NV_cooperative_matrix2"},
    {"SPV_KHR_no_integer_wrap_decoration", ""},
    {"maintenance4", "VK_KHR_maintenance4", 3},
    {"rayQuery", "VK_KHR_acceleration_structure", kNever, "accelerationStructure"},
    {"rayTracingPipeline", "VK_KHR_acceleration_structure", kNever, "accelerationStructure"},
    {"scalarBlockLayout", "VK_EXT_scalar_block_layout", 2},
    {"shaderBufferInt64Atomics", "VK_KHR_shader_atomic_int64", 2},
    {"shaderFloat16", "VK_KHR_shader_float16_int8", 2},
    {"shaderInt8", "VK_KHR_shader_float16_int8", 2},
    {"shaderSharedInt64Atomics", "VK_KHR_shader_atomic_int64", 2},
    {"shaderSubgroupExtendedTypes", "VK_KHR_shader_subgroup_extended_types", 2},
    {"shaderZeroInitializeWorkgroupMemory", "VK_KHR_zero_initialize_workgroup_memory", 3},
    {"uniformBufferStandardLayout", "VK_KHR_uniform_buffer_standard_layout", 2},
};

/// The first of each pair cannot be enabled without the second.
constexpr std::pair<const char *, const char *> kDependencies[] = {
    {"VK_EXT_shader_atomic_float2", "VK_EXT_shader_atomic_float"},
    {"VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"},
    {"VK_KHR_shader_quad_control", "VK_KHR_shader_maximal_reconvergence"},
    {"VK_KHR_shader_abort", "VK_KHR_device_fault"},
    {"VK_KHR_shader_abort", "VK_KHR_shader_constant_data"},
};
// clang-format on

bool addExtension(std::string_view cause, Requirements &needs) {
  for (const ExtensionNeed &entry : kExtensions) {
    if (entry.cause != cause)
      continue;
    if (needs.vulkanMinorVersion < entry.promoted && !entry.extension.empty())
      needs.extensions.emplace(entry.extension);
    if (entry.feature)
      needs.features.insert(entry.feature);
    return true;
  }
  return false;
}

void addLayoutNeeds(const Layout &layout, bool isUniform, Requirements &needs) {
  if (!(layout.validOffsets[Layout::kBase] & 1))
    needs.features.insert("scalarBlockLayout");
  else if (isUniform && !(layout.validOffsets[Layout::kExtended] & 1))
    needs.features.insert("uniformBufferStandardLayout");
  if (layout.isRelaxed && needs.vulkanMinorVersion == 0)
    needs.extensions.insert("VK_KHR_relaxed_block_layout");
}

void addStageNeeds(const EntryPoint &entry, const Reflection &reflection,
                   Requirements &needs) {
  bool stores = std::any_of(
      entry.bindings.begin(), entry.bindings.end(),
      [&](uint32_t index) { return !reflection.bindings[index].readonly; });
  switch (entry.stage) {
  case ExecutionModel::Vertex:
  case ExecutionModel::TessellationControl:
  case ExecutionModel::TessellationEvaluation:
  case ExecutionModel::Geometry:
    if (stores)
      needs.features.insert("vertexPipelineStoresAndAtomics");
    break;
  case ExecutionModel::Fragment:
    if (stores)
      needs.features.insert("fragmentStoresAndAtomics");
    break;
  case ExecutionModel::TaskEXT:
  case ExecutionModel::TaskNV:
    needs.features.insert("taskShader");
    break;
  case ExecutionModel::MeshEXT:
  case ExecutionModel::MeshNV:
    needs.features.insert("meshShader");
    break;
  default:
    break;
  }
}

} // namespace

void Requirements::merge(const Requirements &other) {
  vulkanMinorVersion = std::max(vulkanMinorVersion, other.vulkanMinorVersion);
  features.insert(other.features.begin(), other.features.end());
  extensions.insert(other.extensions.begin(), other.extensions.end());
  subgroupOperations.insert(other.subgroupOperations.begin(),
                            other.subgroupOperations.end());
}

Requirements deduceRequirements(const Module &module,
                                const Reflection &reflection) {
  Requirements needs;
  constexpr std::array<uint32_t, 7> vulkanForSpirv{0, 1, 1, 1, 2, 2, 3};
  needs.vulkanMinorVersion =
      vulkanForSpirv[std::min(reflection.spirvMinorVersion, 6U)];
  needs.features = module.features;
  for (auto [capability, feature] : kCapabilityFeatures)
    if (module.capabilities.count(capability) != 0)
      needs.features.insert(feature);
  for (auto [capability, operation] : kSubgroupOperations)
    if (module.capabilities.count(capability) != 0)
      for (const char *name : {"basic", operation})
        needs.subgroupOperations.insert(name);
  // Vulkan 1.2 replaced this capability with two others.
  if (module.capabilities.count(Capability::ShaderViewportIndexLayerEXT) != 0)
    needs.extensions.insert("VK_EXT_shader_viewport_index_layer");

  for (const EntryPoint &entry : reflection.entryPoints)
    addStageNeeds(entry, reflection, needs);
  for (const Binding &binding : reflection.bindings)
    addLayoutNeeds(module.layouts[binding.type],
                   binding.descriptorType == DescriptorType::UniformBuffer,
                   needs);
  for (const PushConstants &block : reflection.pushConstants)
    addLayoutNeeds(module.layouts[block.type], false, needs);
  for (TypeIndex type : module.addressedTypes)
    addLayoutNeeds(module.layouts[type], false, needs);

  for (const std::string &feature : std::set(needs.features))
    addExtension(feature, needs);
  for (const std::string &name : module.extensions)
    if (!addExtension(name, needs) && name.rfind("SPV_", 0) == 0)
      needs.extensions.insert("VK_" + name.substr(4));
  for (const std::string &feature : module.features)
    if (feature.find("Float") != std::string::npos)
      needs.extensions.insert(feature.find("Float16") != std::string::npos
                                  ? "VK_EXT_shader_atomic_float2"
                                  : "VK_EXT_shader_atomic_float");
  for (auto [extension, dependency] : kDependencies)
    if (needs.extensions.count(extension) != 0)
      needs.extensions.insert(dependency);
  return needs;
}

} // namespace shaderdialect::reflection
