// VK_EXT_shader_object.
//
// The driver's binary of an instrumented shader would crash a later plain run,
// which pushes no root. So the program is given a binary of the layer's own,
// which holds the original code: the layer can check it again, and a driver
// refuses it as incompatible, as it would after an update.

#include "Vulkan/Program.h"

#include <algorithm>
#include <deque>

namespace shaderdialect::layer {

constexpr std::string_view kBinaryMagic = "ShaderDialect shader object 1\n";

namespace {
struct Saved {
  std::vector<uint32_t> code;
  std::string entryPoint;
  std::vector<ConstantValue> constants;
};

template <typename Archive>
void fields(Archive &archive, Saved &saved) {
  archive(saved.code, saved.entryPoint, saved.constants);
}

/// One shader's description in two forms, both with the widened ranges.
class Replacement {
public:
  Replacement(Device &device, const VkShaderCreateInfoEXT &given)
      : layout(usesHeaps(given)
                   ? Layout()
                   : Layout(device, {given.pSetLayouts, given.setLayoutCount},
                            {given.pPushConstantRanges,
                             given.pushConstantRangeCount},
                            0)),
        builder(device, layout), plain(given) {
    if (layout.push) {
      plain.pushConstantRangeCount = layout.push->ranges.size();
      plain.pPushConstantRanges = layout.push->ranges.data();
    }
    bool hasCode = readCode();
    checked = plain;
    auto binary = std::make_shared<Binary>(plain.pCode, plain.codeSize);
    if (!hasCode) {
      builder.skip(binary->hash,
                   "its shader object is made from a binary of the driver's");
    } else if (usesHeaps(given)) {
      builder.skip(binary->hash, "its shader object uses descriptor heaps");
    } else if (Stage stage{binary, "", given.stage, saved.entryPoint,
                           saved.constants, device.abilities.robustness};
               const std::vector<uint32_t> *code =
                   builder.add(stage, builder.compile(stage))) {
      checked.codeSize = 4 * code->size();
      checked.pCode = code->data();
      checked.pSpecializationInfo = builder.getConstants();
    }
  }

  std::shared_ptr<Program> finish() {
    std::shared_ptr<Program> program = builder.finish();
    if (!saved.code.empty())
      program->binary = std::string(kBinaryMagic) + encode(saved);
    return program;
  }

  const Layout layout;
  ProgramBuilder builder;
  VkShaderCreateInfoEXT plain, checked{};

private:
  static bool usesHeaps(const VkShaderCreateInfoEXT &info) {
    return info.flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT;
  }

  /// Fills `saved`, and turns a binary of the layer's back into SPIR-V.
  bool readCode() {
    std::string_view bytes(static_cast<const char *>(plain.pCode),
                           plain.codeSize);
    if (plain.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
      const auto *words = static_cast<const uint32_t *>(plain.pCode);
      saved = {{words, words + bytes.size() / 4},
               plain.pName,
               readConstants(plain.pSpecializationInfo)};
      return true;
    }
    if (bytes.substr(0, kBinaryMagic.size()) != kBinaryMagic)
      return false;
    std::optional<Saved> read =
        decode<Saved>(bytes.substr(kBinaryMagic.size()));
    if (!read)
      return false;
    saved = std::move(*read);
    for (const ConstantValue &constant : saved.constants) {
      entries.push_back({constant.id, static_cast<uint32_t>(values.size()),
                         constant.bytes.size()});
      values += constant.bytes;
    }
    constants = {static_cast<uint32_t>(entries.size()), entries.data(),
                 values.size(), values.data()};
    plain.codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT;
    plain.codeSize = 4 * saved.code.size();
    plain.pCode = saved.code.data();
    plain.pName = saved.entryPoint.c_str();
    plain.pSpecializationInfo = &constants;
    return true;
  }

  Saved saved;
  std::vector<VkSpecializationMapEntry> entries;
  std::string values;
  VkSpecializationInfo constants{};
};
} // namespace

/// Linked shaders must be made in one call, so they also fall back together.
static VkResult createShaders(VkDevice handle, uint32_t count,
                              const VkShaderCreateInfoEXT *given,
                              const VkAllocationCallbacks *allocator,
                              VkShaderEXT *shaders) {
  Device &device = getDevice(handle);
  std::deque<Replacement> replacements;
  std::vector<VkShaderCreateInfoEXT> checked, plain;
  bool hasReplaced = false;
  for (const VkShaderCreateInfoEXT &info : Span(given, count)) {
    Replacement &replacement = replacements.emplace_back(device, info);
    checked.push_back(replacement.checked);
    plain.push_back(replacement.plain);
    hasReplaced |= replacement.builder.hasReplaced();
  }
  std::fill_n(shaders, count, VK_NULL_HANDLE);
  VkResult result = device.next.CreateShadersEXT(handle, count, checked.data(),
                                                 allocator, shaders);
  if (result < 0 && hasReplaced) {
    for (VkShaderEXT &shader : Span(shaders, count))
      device.next.DestroyShaderEXT(
          handle, std::exchange(shader, VK_NULL_HANDLE), allocator);
    for (Replacement &replacement : replacements)
      replacement.builder.revert(result);
    result = device.next.CreateShadersEXT(handle, count, plain.data(),
                                          allocator, shaders);
  }
  for (uint32_t index = 0; index < count; ++index)
    if (shaders[index])
      device.shaderObjects.insert(shaders[index], replacements[index].finish());
  return result;
}

static VkResult getBinary(VkDevice handle, VkShaderEXT shader, size_t *size,
                          void *data) {
  Device &device = getDevice(handle);
  std::shared_ptr<Program> program = device.shaderObjects.find(shader);
  if (!program || program->binary.empty())
    return device.next.GetShaderBinaryDataEXT(handle, shader, size, data);
  const std::string &binary = program->binary;
  if (data && *size < binary.size()) {
    *size = 0;
    return VK_INCOMPLETE;
  }
  *size = binary.size();
  if (data)
    binary.copy(static_cast<char *>(data), binary.size());
  return VK_SUCCESS;
}

void addShaderObjectHooks(Hooks &hooks) {
  SHADER_HOOK(CreateShadersEXT, createShaders);
  SHADER_HOOK(GetShaderBinaryDataEXT, getBinary);
  SHADER_HOOK(DestroyShaderEXT,
              destroyAndForget<&Device::shaderObjects,
                               &DeviceFunctions::DestroyShaderEXT>);
}

} // namespace shaderdialect::layer
