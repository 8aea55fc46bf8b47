// What a binary needs of the device, after the appendix "Vulkan Environment for
// SPIR-V" of the Vulkan specification. Its tables are in the registry, which
// Enablers.cpp reads. Its rules that exist only as prose are here, for entry
// points and resources, and in Usage.cpp, for instructions. A number in a
// comment is that of a VUID-RuntimeSpirv.

#include "Enablers.h"
#include "Module.h"
#include "Usage.h"

#include <algorithm>

namespace shaderdialect::reflection {
namespace {

using spv::ExecutionMode;
using spv::ExecutionModel;

void addLayoutNeeds(const Layout &layout, bool isUniform, Requirements &needs) {
  if (!(layout.validOffsets[Layout::kBase] & 1))
    needs.features.insert("scalarBlockLayout");
  else if (isUniform && !(layout.validOffsets[Layout::kExtended] & 1))
    needs.features.insert("uniformBufferStandardLayout");
  if (layout.isRelaxed && needs.vulkanMinorVersion == 0)
    needs.extensions.insert("VK_KHR_relaxed_block_layout");
}

void addResourceNeeds(const Module &module, const Reflection &reflection,
                      Requirements &needs) {
  for (const Binding &binding : reflection.bindings) {
    bool isUniform = binding.descriptorType == DescriptorType::UniformBuffer;
    addLayoutNeeds(module.layouts[binding.type], isUniform, needs);
    // 11806
    const std::vector<Member> &members = module.types[binding.type].members;
    if (isUniform && !members.empty() &&
        module.types[members.back().type].kind == Type::Kind::RuntimeArray)
      needs.features.insert("shaderUniformBufferUnsizedArray");
  }
  for (const PushConstants &block : reflection.pushConstants)
    addLayoutNeeds(module.layouts[block.type], false, needs);
  for (TypeIndex type : module.addressedTypes)
    addLayoutNeeds(module.layouts[type], false, needs);
  for (const auto &[id, variable] : module.variables)
    if (variable.storageClass == spv::StorageClass::Workgroup &&
        module.decoration(module.typeIds[variable.type],
                          spv::Decoration::Block) &&
        !(module.layouts[variable.type].validOffsets[Layout::kBase] & 1))
      needs.features.insert("workgroupMemoryExplicitLayoutScalarBlockLayout");
}

bool isTask(ExecutionModel stage) {
  return stage == ExecutionModel::TaskEXT || stage == ExecutionModel::TaskNV;
}

bool isMesh(ExecutionModel stage) {
  return stage == ExecutionModel::MeshEXT || stage == ExecutionModel::MeshNV;
}

void addStageNeeds(const EntryPoint &entry, const Reflection &reflection,
                   Requirements &needs) {
  ExecutionModel stage = entry.stage;
  bool stores = std::any_of(
      entry.bindings.begin(), entry.bindings.end(),
      [&](uint32_t index) { return !reflection.bindings[index].readonly; });
  // 06341 and 06340
  if (stores && stage <= ExecutionModel::Geometry)
    needs.features.insert("vertexPipelineStoresAndAtomics");
  if (stores && stage == ExecutionModel::Fragment)
    needs.features.insert("fragmentStoresAndAtomics");
  if (stage == ExecutionModel::Geometry)
    needs.features.insert("geometryShader");
  if (isTask(stage))
    needs.features.insert("taskShader");
  if (isMesh(stage))
    needs.features.insert("meshShader");
  // 09218
  if (isMesh(stage) && entry.emitsPoints && !entry.writesPointSize)
    needs.features.insert("maintenance5");
}

void addUsageNeeds(ExecutionModel stage, Usage usage, Requirements &needs) {
  // A device that has any of these has it in compute shaders.
  if (stage == ExecutionModel::GLCompute || stageBitName(stage).empty())
    return;
  // 06343, 06342 and 08985
  if (usage[kSubgroupOperation])
    needs.properties.emplace("subgroupSupportedStages", stageBitName(stage));
  if (usage[kQuadOperation] && stage != ExecutionModel::Fragment)
    needs.properties.emplace("subgroupQuadOperationsInAllStages", "VK_TRUE");
  if (usage[kCooperativeMatrix])
    needs.properties.emplace("cooperativeMatrixSupportedStages",
                             stageBitName(stage));
}

/// 06289 to 06292: an entry point gives floats of two widths different modes.
void addIndependence(const char *property,
                     const std::map<uint32_t, ExecutionMode> &byWidth,
                     Requirements &needs) {
  auto differ = [&](uint32_t a, uint32_t b) {
    return byWidth.count(a) != 0 && byWidth.count(b) != 0 &&
           byWidth.at(a) != byWidth.at(b);
  };
  std::string prefix = "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_";
  if (differ(16, 64))
    needs.properties.emplace(property, prefix + "ALL");
  else if (differ(16, 32) || differ(32, 64))
    needs.properties.emplace(property, prefix + "32_BIT_ONLY");
}

void addModeNeeds(const Module &module, const Entry &entry,
                  Requirements &needs) {
  std::map<uint32_t, ExecutionMode> denormals, rounding;
  for (const auto &[kind, operands] : module.modesOf(entry)) {
    switch (kind) {
    case ExecutionMode::LocalSizeId:
      needs.features.insert("maintenance4");
      break;
    case ExecutionMode::DenormPreserve:
    case ExecutionMode::DenormFlushToZero:
      denormals[operands[0]] = kind;
      addFloatControl(kind, operands[0], needs);
      break;
    case ExecutionMode::RoundingModeRTE:
    case ExecutionMode::RoundingModeRTZ:
      rounding[operands[0]] = kind;
      [[fallthrough]];
    case ExecutionMode::SignedZeroInfNanPreserve:
      addFloatControl(kind, operands[0], needs);
      break;
    case ExecutionMode::FPFastMathDefault:
      addFastMath(module.types[module.typeOf(operands[0])],
                  module.constantBits(operands[1]), needs);
      break;
    case ExecutionMode::SubgroupUniformControlFlowKHR:
      // 06379
      addUsageNeeds(entry.stage, Usage().set(kSubgroupOperation), needs);
      break;
    case ExecutionMode::DerivativeGroupLinearKHR:
    case ExecutionMode::DerivativeGroupQuadsKHR:
      // 10153
      if (isTask(entry.stage) || isMesh(entry.stage))
        needs.properties.emplace("meshAndTaskShaderDerivatives", "VK_TRUE");
      break;
    default:
      break;
    }
  }
  addIndependence("denormBehaviorIndependence", denormals, needs);
  addIndependence("roundingModeIndependence", rounding, needs);
}

/// 06265: the feature changes the rules for every shader of a device.
void addDeviceScope(Requirements &needs) {
  if (needs.usesDeviceScope && needs.features.count("vulkanMemoryModel") != 0)
    needs.features.insert("vulkanMemoryModelDeviceScope");
}

} // namespace

std::string_view stageBitName(ExecutionModel stage) {
  switch (stage) {
  case ExecutionModel::Vertex:
    return "VK_SHADER_STAGE_VERTEX_BIT";
  case ExecutionModel::TessellationControl:
    return "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT";
  case ExecutionModel::TessellationEvaluation:
    return "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT";
  case ExecutionModel::Geometry:
    return "VK_SHADER_STAGE_GEOMETRY_BIT";
  case ExecutionModel::Fragment:
    return "VK_SHADER_STAGE_FRAGMENT_BIT";
  case ExecutionModel::GLCompute:
    return "VK_SHADER_STAGE_COMPUTE_BIT";
  case ExecutionModel::TaskEXT:
  case ExecutionModel::TaskNV:
    return "VK_SHADER_STAGE_TASK_BIT_EXT";
  case ExecutionModel::MeshEXT:
  case ExecutionModel::MeshNV:
    return "VK_SHADER_STAGE_MESH_BIT_EXT";
  case ExecutionModel::RayGenerationKHR:
    return "VK_SHADER_STAGE_RAYGEN_BIT_KHR";
  case ExecutionModel::IntersectionKHR:
    return "VK_SHADER_STAGE_INTERSECTION_BIT_KHR";
  case ExecutionModel::AnyHitKHR:
    return "VK_SHADER_STAGE_ANY_HIT_BIT_KHR";
  case ExecutionModel::ClosestHitKHR:
    return "VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR";
  case ExecutionModel::MissKHR:
    return "VK_SHADER_STAGE_MISS_BIT_KHR";
  case ExecutionModel::CallableKHR:
    return "VK_SHADER_STAGE_CALLABLE_BIT_KHR";
  default:
    return {};
  }
}

void Requirements::merge(const Requirements &other) {
  auto unite = [](auto &set, const auto &more) {
    set.insert(more.begin(), more.end());
  };
  vulkanMinorVersion = std::max(vulkanMinorVersion, other.vulkanMinorVersion);
  unite(features, other.features);
  unite(extensions, other.extensions);
  unite(subgroupOperations, other.subgroupOperations);
  unite(properties, other.properties);
  unite(unknownSpirvExtensions, other.unknownSpirvExtensions);
  usesDeviceScope |= other.usesDeviceScope;
  addDeviceScope(*this);
}

Requirements deduceRequirements(const Module &module,
                                const Reflection &reflection,
                                const std::vector<Usage> &usages) {
  Requirements needs = module.needs;
  constexpr std::array<uint32_t, 7> vulkanForSpirv{0, 1, 1, 1, 2, 2, 3};
  needs.vulkanMinorVersion =
      vulkanForSpirv[std::min(reflection.spirvMinorVersion, 6U)];
  for (size_t i = 0; i < module.entries.size(); ++i) {
    addStageNeeds(reflection.entryPoints[i], reflection, needs);
    addUsageNeeds(module.entries[i].stage, usages[i], needs);
    addModeNeeds(module, module.entries[i], needs);
  }
  addResourceNeeds(module, reflection, needs);
  addEnablers(module.capabilities, module.extensions, needs);
  addDeviceScope(needs);
  return needs;
}

} // namespace shaderdialect::reflection
