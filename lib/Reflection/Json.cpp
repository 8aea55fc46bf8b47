#include "ShaderDialect/Reflection/Reflection.h"
#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Support/JsonWriter.h"
#include "ShaderDialect/Support/Scalar.h"

#include <algorithm>

namespace shaderdialect::reflection {
namespace {

constexpr uint32_t kJsonVersion = 1;

class Writer {
public:
  explicit Writer(const Reflection &reflection) : reflection(reflection) {}

  std::string write() {
    json.object([&] {
      json.key("version").number(kJsonVersion);
      json.key("spirvVersion")
          .string("1." + std::to_string(reflection.spirvMinorVersion));
      json.key("requirements").object([&] { writeRequirements(); });
      writeObjects("entryPoints", reflection.entryPoints, &Writer::writeEntry);
      writeObjects("bindings", reflection.bindings, &Writer::writeBinding);
      writeReport();
      if (!reflection.tables.empty())
        json.key("tables").object([&] { writeTables(); });
      writeObjects("pushConstants", reflection.pushConstants,
                   &Writer::writePushConstants);
      writeObjects("specializationConstants",
                   reflection.specializationConstants, &Writer::writeConstant);
      writeStructs();
    });
    return json.take();
  }

private:
  template <typename T>
  void writeObjects(std::string_view key, const std::vector<T> &objects,
                    void (Writer::*writeMembers)(const T &)) {
    json.key(key).array(objects, [&](const T &object) {
      json.object([&] { (this->*writeMembers)(object); });
    });
  }

  void writeOptional(std::optional<uint32_t> value) {
    if (value)
      json.number(*value);
    else
      json.null();
  }

  void writeRequirements() {
    const Requirements &needs = reflection.requirements;
    auto writeName = [&](const std::string &name) { json.string(name); };
    json.key("vulkanVersion")
        .string("1." + std::to_string(needs.vulkanMinorVersion));
    json.key("features").array(needs.features, writeName);
    json.key("extensions").array(needs.extensions, writeName);
    json.key("subgroupOperations").array(needs.subgroupOperations, writeName);
    if (!needs.properties.empty())
      json.key("properties").array(needs.properties, [&](const auto &property) {
        json.object([&] {
          json.key("name").string(property.first);
          json.key("value").string(property.second);
        });
      });
    if (!needs.unknownSpirvExtensions.empty())
      json.key("unknownSpirvExtensions")
          .array(needs.unknownSpirvExtensions, writeName);
    if (needs.usesDeviceScope)
      json.key("usesDeviceScope").boolean(true);
  }

  void writeEntry(const EntryPoint &entry) {
    auto writeNumber = [&](uint32_t value) { json.number(value); };
    json.key("name").string(entry.name);
    json.key("stage").string(
        report::stageName(static_cast<uint32_t>(entry.stage)));
    if (entry.workgroupSize != std::array<uint32_t, 3>{}) {
      json.key("workgroupSize").array(entry.workgroupSize, writeNumber);
      json.key("workgroupSizeIds").array(entry.workgroupSizeIds, [&](auto id) {
        writeOptional(id);
      });
      json.key("workgroupMemoryBytes").number(entry.workgroupMemoryBytes);
    }
    writeObjects("inputs", entry.inputs, &Writer::writeInterface);
    writeObjects("outputs", entry.outputs, &Writer::writeInterface);
    json.key("bindings").array(entry.bindings, writeNumber);
    json.key("pushConstants");
    writeOptional(entry.pushConstants);
  }

  void writeInterface(const InterfaceVariable &variable) {
    json.key("name").string(variable.name);
    if (variable.builtin) {
      json.key("builtin").string(spv::BuiltInToString(*variable.builtin));
    } else {
      json.key("location").number(variable.location);
      json.key("component").number(variable.component);
      json.key("flat").boolean(variable.flat);
    }
    writeType("type", variable.type);
  }

  void writeBinding(const Binding &binding) {
    json.key("name").string(binding.name);
    json.key("set").number(binding.set);
    json.key("binding").number(binding.binding);
    json.key("descriptorType")
        .string(descriptorTypeName(binding.descriptorType));
    json.key("count");
    writeOptional(binding.count ? std::optional(binding.count) : std::nullopt);
    json.key("readonly").boolean(binding.readonly);
    writeType("type", binding.type);
  }

  void writeReport() {
    auto found =
        std::find_if(reflection.bindings.begin(), reflection.bindings.end(),
                     [](const Binding &binding) { return binding.isReport; });
    json.key("report");
    if (found == reflection.bindings.end()) {
      json.null();
      return;
    }
    json.object([&] {
      json.key("set").number(found->set);
      json.key("binding").number(found->binding);
    });
  }

  void writeTables() {
    json.key("version").number(report::kTablesVersion);
    json.key("numbers").array(reflection.tables,
                              [&](uint32_t number) { json.number(number); });
    for (const Binding &binding : reflection.bindings) {
      if (!binding.isTables)
        continue;
      json.key("set").number(binding.set);
      json.key("binding").number(binding.binding);
      return;
    }
  }

  void writePushConstants(const PushConstants &block) {
    const Type &type = reflection.types[block.type];
    json.key("name").string(block.name);
    json.key("size").number((type.size + 3) / 4 * 4);
    writeType("type", block.type);
    json.key("memrefParameters")
        .array(block.memrefParameters, [&](const MemrefParameter &parameter) {
          constexpr std::array kinds{"size", "stride", "offset"};
          json.object([&] {
            json.key("buffer").string(parameter.buffer);
            json.key("kind").string(kinds[static_cast<size_t>(parameter.kind)]);
            if (parameter.kind != MemrefParameter::Kind::Offset)
              json.key("dimension").number(parameter.dimension);
            json.key("offset").number(type.members[parameter.member].offset);
          });
        });
  }

  void writeConstant(const SpecializationConstant &constant) {
    json.key("name").string(constant.name);
    json.key("id").number(constant.id);
    json.key("type").string(formatType(constant.type));
    json.key("default").scalar(constant.defaultBits, constant.type);
  }

  void writeMember(const Member &member) {
    json.key("name").string(member.name);
    json.key("offset").number(member.offset);
    if (member.matrix.stride != 0) {
      json.key("matrixStride").number(member.matrix.stride);
      json.key("rowMajor").boolean(member.matrix.rowMajor);
    }
    writeType("type", member.type);
  }

  void writeType(std::string_view key, TypeIndex index) {
    const Type &type = reflection.types[index];
    json.key(key);
    if (type.kind == Type::Kind::Scalar || type.kind == Type::Kind::Vector)
      json.string(formatType(
          {type.scalar.kind, type.scalar.bits, std::max(type.count, 1U)}));
    else
      json.object([&] { writeCompoundType(type, index); });
  }

  void writeCompoundType(const Type &type, TypeIndex index) {
    constexpr std::array kinds{"scalar",  "vector",
                               "matrix",  "array",
                               "array",   "struct",
                               "image",   "sampled_image",
                               "sampler", "acceleration_structure",
                               "opaque"};
    json.key("kind").string(kinds[static_cast<size_t>(type.kind)]);
    switch (type.kind) {
    case Type::Kind::Matrix:
      json.key("columns").number(type.count);
      writeType("column", type.element);
      break;
    case Type::Kind::Array:
    case Type::Kind::RuntimeArray:
      json.key("count");
      writeOptional(type.kind == Type::Kind::Array ? std::optional(type.count)
                                                   : std::nullopt);
      json.key("stride").number(type.stride);
      writeType("element", type.element);
      break;
    case Type::Kind::Struct: {
      auto [entry, isNew] = structNumbers.try_emplace(index, structs.size());
      if (isNew)
        structs.push_back(index);
      json.key("index").number(entry->second);
      break;
    }
    case Type::Kind::Image:
    case Type::Kind::SampledImage:
      json.key("texel").string(formatType(type.scalar));
      json.key("dim").string(spv::DimToString(type.image.dim));
      json.key("format").string(spv::ImageFormatToString(type.image.format));
      json.key("depth").boolean(type.image.depth);
      json.key("arrayed").boolean(type.image.arrayed);
      json.key("multisampled").boolean(type.image.multisampled);
      break;
    default:
      break;
    }
  }

  /// Structs are listed once each: written in place, those that contain one
  /// another twice would take exponential space.
  void writeStructs() {
    json.key("structs").array([&] {
      // Writing a struct may append more.
      for (size_t written = 0; written != structs.size();) {
        const Type &type = reflection.types[structs[written++]];
        json.object([&] {
          json.key("name").string(type.name);
          json.key("size").number(type.size);
          writeObjects("members", type.members, &Writer::writeMember);
        });
      }
    });
  }

  const Reflection &reflection;
  JsonWriter json;
  std::vector<TypeIndex> structs;
  std::map<TypeIndex, size_t> structNumbers;
};

} // namespace

std::string_view descriptorTypeName(DescriptorType type) {
  constexpr std::array names{"sampler",
                             "combined_image_sampler",
                             "sampled_image",
                             "storage_image",
                             "uniform_texel_buffer",
                             "storage_texel_buffer",
                             "uniform_buffer",
                             "storage_buffer",
                             "input_attachment",
                             "acceleration_structure",
                             "unknown"};
  return names[static_cast<size_t>(type)];
}

std::string formatJson(const Reflection &reflection) {
  return Writer(reflection).write();
}

} // namespace shaderdialect::reflection
