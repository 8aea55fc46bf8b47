#include "Vulkan/Program.h"

#include <algorithm>

namespace shaderdialect::layer {

void Program::link(const Program &library) {
  const auto &more = library.shaders->shaders;
  shaders->shaders.insert(shaders->shaders.end(), more.begin(), more.end());
  shaders->prints |= library.shaders->prints;
  tables.insert(library.tables.begin(), library.tables.end());
  fixedRoots.insert(fixedRoots.end(), library.fixedRoots.begin(),
                    library.fixedRoots.end());
  if (!push)
    push = library.push;
}

std::vector<ConstantValue> readConstants(const VkSpecializationInfo *info) {
  std::vector<ConstantValue> constants;
  if (info)
    for (const auto &entry : Span(info->pMapEntries, info->mapEntryCount))
      constants.push_back(
          {entry.constantID,
           {static_cast<const char *>(info->pData) + entry.offset,
            entry.size}});
  return constants;
}

VkResult createModule(Device &device, const std::vector<uint32_t> &code,
                      VkShaderModule &module) {
  VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                nullptr, 0, 4 * code.size(), code.data()};
  return device.next.CreateShaderModule(device.handle, &info, nullptr, &module);
}

ProgramBuilder::ProgramBuilder(Device &device, const Layout &layout,
                               std::shared_ptr<Name> name)
    : device(device), layout(layout), keepsName(name != nullptr) {
  if (name)
    program->shaders->name = std::move(name);
  program->push = layout.push;
}

void ProgramBuilder::skip(const std::string &hash, const std::string &reason) {
  outcomes.emplace_back(Entry::Type::Skipped, hash, reason);
}

static Request makeRequest(const Device &device, const Layout &layout,
                           const Stage &stage) {
  Request request;
  request.entryPoint = stage.entryPoint;
  request.stage = stage.stage;
  request.constants = stage.constants;
  request.granted = device.abilities.granted;
  for (uint32_t set = 0; set < layout.sets.size(); ++set) {
    uint32_t slot = 0;
    if (layout.sets[set])
      for (const SetLayout::Binding &binding : layout.sets[set]->bindings)
        request.bindings.push_back(
            {set, binding.number, binding.count, slot++});
  }
  bool pushesRoot = layout.push && layout.push->hasRoot();
  request.hasPushedRooms =
      pushesRoot && stage.stage == VK_SHADER_STAGE_COMPUTE_BIT;
  // The worker freezes the program's constants, which frees every ID.
  request.flags = {pushesRoot ? "report-address=push:" +
                                    std::to_string(device.getRootOffset())
                              : "report-address=spec:0"};
  request.flags.push_back(
      "workgroup-memory-limit=" +
      std::to_string(device.abilities.getWorkgroupMemory(stage.stage)));
  if (stage.robustness.buffers)
    request.flags.emplace_back("robust=buffer");
  if (stage.robustness.images)
    request.flags.emplace_back("robust=image");
  if (stage.robustness.matrices && stage.robustness.buffers)
    request.flags.emplace_back("robust=matrix");
  return request;
}

/// Why the device cannot run a checked shader of that stage; null if it can.
static const char *findLack(const Abilities &abilities,
                            VkShaderStageFlagBits stage) {
  if (!abilities.lack.empty())
    return "its device cannot be checked";
  if (abilities.stages & stage)
    return nullptr;
  if (stage == VK_SHADER_STAGE_FRAGMENT_BIT)
    return "the device lacks the feature fragmentStoresAndAtomics";
  return stage & VK_SHADER_STAGE_ALL_GRAPHICS
             ? "the device lacks the feature vertexPipelineStoresAndAtomics"
             : "the layer does not know its stage";
}

std::shared_ptr<const Shader> ProgramBuilder::compile(const Stage &stage,
                                                      bool wantsPlan) const {
  Instrumenter &instrumenter = device.instance.instrumenter;
  if (!instrumenter.isWanted(*stage.binary, stage.name))
    return nullptr;
  if (const char *lack = findLack(device.abilities, stage.stage)) {
    auto refused = std::make_shared<Shader>();
    refused->refusal = lack;
    return refused;
  }
  Request request = makeRequest(device, layout, stage);
  request.wantsPlan = wantsPlan;
  return instrumenter.instrument(stage.binary, std::move(request));
}

const std::vector<uint32_t> *
ProgramBuilder::add(const Stage &stage, std::shared_ptr<const Shader> shader) {
  const std::string &hash = stage.binary->hash;
  if (!shader) {
    outcomes.emplace_back(Entry::Type::LeftOut, hash);
    return nullptr;
  }
  if (!shader->refusal.empty()) {
    skip(hash, shader->refusal);
    return nullptr;
  }
  for (const std::string &gap : shader->gaps)
    outcomes.emplace_back(Entry::Type::Gap, hash, gap);
  std::string lead = "in " + hash + ": ";
  for (const std::string &warning : shader->warnings)
    outcomes.emplace_back(Entry::Type::Note, hash, lead + warning);
  ShaderSet &set = *program->shaders;
  if (!shader->plan.steps.empty())
    program->planned = shader;
  if (!stage.name.empty() && !keepsName &&
      (program->planned || !shader->code.empty()))
    set.name->set(stage.name.c_str());
  if (shader->code.empty()) {
    outcomes.emplace_back(Entry::Type::Checked, hash);
    return nullptr;
  }
  set.prints |= shader->prints;
  addTables(*shader);
  return &set.shaders.emplace_back(std::move(shader))->code;
}

void ProgramBuilder::addTables(const Shader &shader) {
  for (uint32_t number : shader.hostTables) {
    std::shared_ptr<const SetLayout> &used = program->tables[number];
    uint32_t set = number - report::kFirstSetTable;
    if (number < report::kFirstSetTable || set >= layout.sets.size() ||
        !layout.sets[set])
      continue;
    if (const char *reason = layout.sets[set]->hiddenBy)
      outcomes.emplace_back(
          Entry::Type::Gap, shader.original->hash,
          "set " + std::to_string(set) + ' ' + reason +
              ", so its descriptors are checked only against the counts of its "
              "layout, and not for their states or the ranges of uniform "
              "buffers");
    else
      used = layout.sets[set];
  }
}

const VkSpecializationInfo *ProgramBuilder::getConstants() {
  if (!hasReplaced() || (layout.push && layout.push->hasRoot()))
    return nullptr;
  auto recording = std::make_shared<Recording>(device.pool, /*isFixed=*/true);
  using Sets = std::vector<std::shared_ptr<const ShaderSet>>;
  HostTables tables;
  for (const auto &[number, set] : program->tables) {
    tables.resize(number + 1);
    if (number < report::kStampTable)
      tables[number] = device.getTable(number);
  }
  fixedRoot =
      recording->add({{}, std::make_shared<Sets>(1, program->shaders)}, tables);
  if (fixedRoot == 0)
    noteNoMemory(device);
  program->fixedRoots.push_back(std::move(recording));
  static constexpr std::array<VkSpecializationMapEntry, 2> kHalves{
      {{0, 0, 4}, {1, 4, 4}}};
  constants = {kHalves.size(), kHalves.data(), sizeof(fixedRoot), &fixedRoot};
  return &constants;
}

void ProgramBuilder::revert(VkResult result) {
  for (const auto &shader : program->shaders->shaders)
    skip(shader->original->hash,
         "the driver refused it with its checks, with VkResult " +
             std::to_string(result));
  program->shaders = std::make_shared<ShaderSet>();
  program->tables.clear();
  program->fixedRoots.clear();
}

std::shared_ptr<Program> ProgramBuilder::finish() {
  for (const auto &shader : program->shaders->shaders)
    outcomes.emplace_back(Entry::Type::Checked, shader->original->hash);
  for (const Entry &outcome : outcomes)
    device.instance.session.send(outcome);
  return program;
}

} // namespace shaderdialect::layer
