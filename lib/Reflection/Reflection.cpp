#include "ShaderDialect/Reflection/Reflection.h"

#include "Module.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/SiteFile.h"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace shaderdialect::reflection {
namespace {

using spv::Decoration;
using spv::StorageClass;

bool isArray(const Type &type) {
  return type.kind == Type::Kind::Array ||
         type.kind == Type::Kind::RuntimeArray;
}

DescriptorType classifyImage(const ImageType &image, bool hasSampler) {
  if (image.dim == spv::Dim::SubpassData)
    return DescriptorType::InputAttachment;
  if (image.dim == spv::Dim::Buffer)
    return image.storage ? DescriptorType::StorageTexelBuffer
                         : DescriptorType::UniformTexelBuffer;
  if (hasSampler)
    return DescriptorType::CombinedImageSampler;
  return image.storage ? DescriptorType::StorageImage
                       : DescriptorType::SampledImage;
}

/// Reads `NAME.size1`, `NAME.stride0` or `NAME.offset`.
std::optional<MemrefParameter> parseMemrefParameter(const std::string &name) {
  size_t dot = name.rfind('.');
  if (dot == std::string::npos)
    return std::nullopt;
  std::string_view field = std::string_view(name).substr(dot + 1);
  MemrefParameter parameter{MemrefParameter::Kind::Offset, name.substr(0, dot)};
  if (field == "offset")
    return parameter;
  std::string_view word = field.substr(0, field.find_first_of("0123456789"));
  const char *end = field.data() + field.size();
  auto parsed =
      std::from_chars(field.data() + word.size(), end, parameter.dimension);
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      (word != "size" && word != "stride"))
    return std::nullopt;
  parameter.kind = word == "size" ? MemrefParameter::Kind::Size
                                  : MemrefParameter::Kind::Stride;
  return parameter;
}

class Reflector {
public:
  Reflector(const Module &module, Reflection &reflection)
      : module(module), reflection(reflection) {}

  Status run() {
    std::vector<std::pair<Binding, Id>> bindings;
    for (const auto &[id, variable] : module.variables) {
      if (variable.storageClass == StorageClass::PushConstant)
        addPushConstants(variable);
      else if (module.decoration(id, Decoration::Binding))
        bindings.emplace_back(describeBinding(variable), id);
    }
    std::sort(bindings.begin(), bindings.end(), [](auto &a, auto &b) {
      return std::tie(a.first.set, a.first.binding, a.second) <
             std::tie(b.first.set, b.first.binding, b.second);
    });
    for (auto &[binding, id] : bindings) {
      bindingIndices[id] = static_cast<uint32_t>(reflection.bindings.size());
      reflection.bindings.push_back(std::move(binding));
    }
    for (const Entry &entry : module.entries)
      SHADER_TRY(addEntryPoint(entry));
    reflection.requirements = deduceRequirements(module, reflection, usages);
    return Success{};
  }

private:
  DescriptorType classify(StorageClass storageClass, TypeIndex index) const {
    const Type &type = module.types[index];
    if (storageClass == StorageClass::StorageBuffer ||
        module.decoration(module.typeIds[index], Decoration::BufferBlock))
      return DescriptorType::StorageBuffer;
    if (storageClass == StorageClass::Uniform)
      return DescriptorType::UniformBuffer;
    switch (type.kind) {
    case Type::Kind::Sampler:
      return DescriptorType::Sampler;
    case Type::Kind::Image:
    case Type::Kind::SampledImage:
      return classifyImage(type.image, type.kind == Type::Kind::SampledImage);
    case Type::Kind::AccelerationStructure:
      return DescriptorType::AccelerationStructure;
    default:
      return DescriptorType::Unknown;
    }
  }

  bool isReadonly(Id variable, const Binding &binding) const {
    if (binding.descriptorType != DescriptorType::StorageBuffer &&
        binding.descriptorType != DescriptorType::StorageImage &&
        binding.descriptorType != DescriptorType::StorageTexelBuffer)
      return true;
    if (module.decoration(variable, Decoration::NonWritable))
      return true;
    size_t members = module.types[binding.type].members.size();
    for (uint32_t i = 0; i < members; ++i)
      if (!module.decoration(module.typeIds[binding.type],
                             Decoration::NonWritable, i))
        return false;
    return members != 0;
  }

  /// A GLSL block with no instance name goes by the name of its type.
  std::string blockName(Id variable, TypeIndex type) const {
    std::string name = module.name(variable);
    return name.empty() ? module.types[type].name : name;
  }

  Binding describeBinding(const Variable &variable) const {
    Binding binding;
    binding.type = variable.type;
    while (isArray(module.types[binding.type])) {
      binding.count *= module.types[binding.type].count;
      binding.type = module.types[binding.type].element;
    }
    binding.name = blockName(variable.id, binding.type);
    binding.set =
        module.decoration(variable.id, Decoration::DescriptorSet).value_or(0);
    binding.binding =
        module.decoration(variable.id, Decoration::Binding).value_or(0);
    binding.descriptorType = classify(variable.storageClass, binding.type);
    binding.readonly = isReadonly(variable.id, binding);
    for (const report::SiteTable &table : reflection.siteTables)
      binding.isReport |= !table.address && table.set == binding.set &&
                          table.binding == binding.binding;
    binding.isTables =
        !module.tables.empty() && binding.name == "shader_tables";
    return binding;
  }

  void addPushConstants(const Variable &variable) {
    pushConstantIndices[variable.id] =
        static_cast<uint32_t>(reflection.pushConstants.size());
    PushConstants &block = reflection.pushConstants.emplace_back();
    block.name = blockName(variable.id, variable.type);
    block.type = variable.type;
    const std::vector<Member> &members = module.types[variable.type].members;
    for (uint32_t i = 0; i < members.size(); ++i) {
      if (auto parameter = parseMemrefParameter(members[i].name)) {
        parameter->member = i;
        block.memrefParameters.push_back(std::move(*parameter));
      }
    }
  }

  /// Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
  std::set<Id> findVariables(const Entry &entry, Usage &usage) const {
    std::set<Id> variables;
    std::vector<Id> pending = entry.interface;
    pending.push_back(entry.function);
    std::unordered_set<Id> visited;
    while (!pending.empty()) {
      Id id = pending.back();
      pending.pop_back();
      if (!visited.insert(id).second)
        continue;
      if (module.variables.count(id) != 0)
        variables.insert(id);
      if (auto found = module.usages.find(id); found != module.usages.end())
        usage |= found->second;
      if (auto found = module.references.find(id);
          found != module.references.end())
        pending.insert(pending.end(), found->second.begin(),
                       found->second.end());
    }
    return variables;
  }

  Status addEntryPoint(const Entry &entry) {
    EntryPoint &result = reflection.entryPoints.emplace_back();
    result.name = entry.name;
    result.stage = entry.stage;
    Usage &usage = usages.emplace_back();
    for (Id id : findVariables(entry, usage)) {
      const Variable &variable = module.variables.at(id);
      if (bindingIndices.count(id) != 0)
        result.bindings.push_back(bindingIndices[id]);
      else if (variable.storageClass == StorageClass::PushConstant)
        result.pushConstants = pushConstantIndices[id];
      else if (variable.storageClass == StorageClass::Input)
        addInterface(variable, result.inputs);
      else if (variable.storageClass == StorageClass::Output)
        addInterface(variable, result.outputs);
      else if (variable.storageClass == StorageClass::Workgroup)
        addWorkgroupMemory(variable.type, result.workgroupMemoryBytes);
    }
    std::sort(result.bindings.begin(), result.bindings.end());
    result.writesPointSize = usage[kWritesPointSize];
    for (const Mode &mode : module.modesOf(entry))
      result.emitsPoints |= mode.kind == spv::ExecutionMode::OutputPoints ||
                            mode.kind == spv::ExecutionMode::PointMode;
    return setWorkgroupSize(entry, result);
  }

  void addWorkgroupMemory(TypeIndex type, uint64_t &bytes) const {
    const Layout &layout = module.layouts[type];
    uint64_t alignment = layout.alignment[Layout::kBase];
    // Blocks with an explicit layout all start at the same address.
    if (module.decoration(module.typeIds[type], Decoration::Block))
      bytes = std::max(bytes, layout.size);
    else
      bytes =
          (bytes + alignment - 1) / alignment * alignment + layout.naturalSize;
  }

  void addInterface(const Variable &variable,
                    std::vector<InterfaceVariable> &list) const {
    auto add = [&](Id id, uint32_t member, TypeIndex type) {
      auto get = [&](Decoration kind) {
        return module.decoration(id, kind, member);
      };
      if (!get(Decoration::BuiltIn) && !get(Decoration::Location))
        return false;
      InterfaceVariable &result = list.emplace_back();
      result.name = module.name(id, member);
      result.type = type;
      if (auto builtin = get(Decoration::BuiltIn))
        result.builtin = spv::BuiltIn{*builtin};
      result.location = get(Decoration::Location).value_or(0);
      result.component = get(Decoration::Component).value_or(0);
      result.flat = get(Decoration::Flat).has_value();
      return true;
    };
    if (add(variable.id, kWhole, variable.type))
      return;
    TypeIndex block = variable.type;
    while (isArray(module.types[block]))
      block = module.types[block].element;
    const std::vector<Member> &members = module.types[block].members;
    for (uint32_t i = 0; i < members.size(); ++i)
      add(module.typeIds[block], i, members[i].type);
  }

  Status setWorkgroupSize(const Entry &entry, EntryPoint &result) const {
    std::string_view stage =
        report::stageName(static_cast<uint32_t>(entry.stage));
    if (stage != "compute" && stage != "task" && stage != "mesh")
      return Success{};
    WorkgroupSize size;
    if (auto found = module.workgroupSizes.find(entry.function);
        found != module.workgroupSizes.end())
      size = found->second;
    if (module.workgroupSizeBuiltin != 0) {
      std::vector<Id> ids =
          module.constants.at(module.workgroupSizeBuiltin).parts;
      ids.resize(3);
      size = {{ids[0], ids[1], ids[2]}, true};
    }
    result.workgroupSize = size.operands;
    for (size_t i = 0; i < 3 && size.areIds; ++i) {
      auto found = module.constants.find(size.operands[i]);
      if (found == module.constants.end())
        return Error{"the workgroup size of '" + entry.name +
                     "' is not a constant that can be evaluated"};
      result.workgroupSize[i] = static_cast<uint32_t>(found->second.bits);
      result.workgroupSizeIds[i] = found->second.specializationId;
    }
    return Success{};
  }

  const Module &module;
  Reflection &reflection;
  std::vector<Usage> usages;
  std::unordered_map<Id, uint32_t> bindingIndices;
  std::unordered_map<Id, uint32_t> pushConstantIndices;
};

} // namespace

Result<Reflection> reflect(const std::vector<uint32_t> &binary,
                           const Specialization &specialization) {
  SHADER_TRY_LET(tables, report::findSiteTables(binary));
  SHADER_TRY_LET(module, parseModule(binary, specialization));
  Reflection reflection;
  reflection.spirvMinorVersion = binary[1] >> 8 & 0xff;
  reflection.siteTables = std::move(tables);
  SHADER_TRY(Reflector(module, reflection).run());
  reflection.tables = std::move(module.tables);
  reflection.types = std::move(module.types);
  reflection.specializationConstants =
      std::move(module.specializationConstants);
  return reflection;
}

} // namespace shaderdialect::reflection
