// What the stages of a pipeline need together, and whether a device has it.

#include "Vulkan.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

using reflection::InterfaceVariable;
using reflection::Requirements;
using spv::ExecutionModel;

/// What a binary needs for one of its stages.
Requirements getStageRequirements(const Stage &stage) {
  Requirements needs = stage.shader->reflection.requirements;
  for (auto at = needs.properties.begin(); at != needs.properties.end();) {
    bool isOtherStage =
        at->second.rfind("VK_SHADER_STAGE_", 0) == 0 &&
        at->second != reflection::stageBitName(stage.entry->stage);
    at = isOtherStage ? needs.properties.erase(at) : std::next(at);
  }
  return needs;
}

/// The stages of a draw, in the order in which they run.
std::vector<Stage> inOrder(const std::vector<Stage> &stages) {
  std::vector<Stage> ordered;
  for (ExecutionModel model :
       {ExecutionModel::Vertex, ExecutionModel::TessellationControl,
        ExecutionModel::TessellationEvaluation, ExecutionModel::Geometry,
        ExecutionModel::MeshEXT, ExecutionModel::Fragment})
    for (const Stage &stage : stages)
      if (stage.entry->stage == model)
        ordered.push_back(stage);
  return ordered;
}

/// VUID-VkGraphicsPipelineCreateInfo-topology-08773, 07723 and 08776.
/// Reflection has the same rule for a mesh shader, since it holds in any
/// pipeline.
bool lacksPointSize(const reflection::EntryPoint &last, Topology topology,
                    const Requirements &needs) {
  if (last.writesPointSize)
    return false;
  if (last.stage == ExecutionModel::Vertex)
    return topology == Topology::Points;
  return last.emitsPoints &&
         needs.features.count("shaderTessellationAndGeometryPointSize") != 0;
}

uint32_t countComponents(const Stage &stage,
                         const InterfaceVariable &variable) {
  const std::vector<reflection::Type> &types = stage.shader->reflection.types;
  const reflection::Type *type = &types[variable.type];
  while (type->kind == reflection::Type::Kind::Array)
    type = &types[type->element];
  return type->kind == reflection::Type::Kind::Vector ? type->count : 1;
}

/// VUID-RuntimeSpirv-maintenance4-06817
bool dropsComponents(const Stage &from, const Stage &to) {
  for (const InterfaceVariable &output : from.entry->outputs)
    for (const InterfaceVariable &input : to.entry->inputs)
      if (!output.builtin && !input.builtin &&
          output.location == input.location &&
          output.component == input.component &&
          countComponents(from, output) > countComponents(to, input))
        return true;
  return false;
}

} // namespace

Requirements getRequirements(const std::vector<Stage> &stages,
                             const PipelineOptions &options) {
  Requirements needs;
  needs.vulkanMinorVersion = kOldestMinorVersion;
  for (const Stage &stage : stages)
    needs.merge(getStageRequirements(stage));
  std::vector<Stage> ordered = inOrder(stages);
  for (size_t i = 1; i < ordered.size(); ++i)
    if (dropsComponents(ordered[i - 1], ordered[i]))
      needs.addFeature("maintenance4");
  if (!ordered.empty() &&
      ordered.back().entry->stage == ExecutionModel::Fragment)
    ordered.pop_back();
  // With this feature, a point is one pixel wide by default.
  if (!ordered.empty() &&
      lacksPointSize(*ordered.back().entry, options.topology, needs))
    needs.addFeature("maintenance5");
  return needs;
}

Status checkRequirements(const Requirements &needed,
                         const Requirements &offered,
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
  for (const auto &property : needed.properties)
    if (offered.properties.count(property) == 0)
      add((property.second == "VK_TRUE" ? "" : property.second + " in ") +
          "the property " + property.first);
  for (const std::string &name : needed.unknownSpirvExtensions)
    add(name + " (which this build's Vulkan registry does not list)");
  if (missing.empty())
    return Success{};
  return Error{"the shader needs what is not available on " + device.name +
               ": " + missing};
}

} // namespace shaderdialect::runner
