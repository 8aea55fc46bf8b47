// Instruments the stages of one pipeline or shader object.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_PROGRAM_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_PROGRAM_H

#include "Vulkan/Device.h"

namespace shaderdialect::layer {

class Twin;

/// A pipeline or a shader object.
struct Program {
  /// Takes in the stages of a pipeline library.
  void link(const Program &library);

  std::shared_ptr<ShaderSet> shaders = std::make_shared<ShaderSet>();
  const PushLayout *push = nullptr;
  /// The numbers of the tables that the shaders read. That of a set has the
  /// set's layout, unless the layer cannot see its descriptors.
  std::map<uint32_t, std::shared_ptr<const SetLayout>> tables;
  /// Where the push constants have no room, the address of a root is fixed in
  /// specialization constants. All commands then share that root's recording.
  std::vector<std::shared_ptr<Recording>> fixedRoots;
  /// What vkGetShaderBinaryDataEXT gives for a shader object.
  std::string binary;
  /// For a compute pipeline that runs unchanged while its plan is proven.
  std::shared_ptr<const Shader> planned;
  std::shared_ptr<Twin> twin;
};

/// Stands for the hash of a shader whose code the layer never sees.
constexpr const char *kUnknownHash = "0000000000000000";

struct Stage {
  std::shared_ptr<const Binary> binary;
  /// The debug name of its module.
  std::string name;
  VkShaderStageFlagBits stage{};
  std::string entryPoint;
  std::vector<ConstantValue> constants;
  Robustness robustness;
};

std::vector<ConstantValue> readConstants(const VkSpecializationInfo *info);

template <typename Info>
VkPipelineCreateFlags2 getPipelineFlags(const Info &info) {
  const auto *wide = findInChain<VkPipelineCreateFlags2CreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
  return wide ? wide->flags : info.flags;
}

VkResult createModule(Device &device, const std::vector<uint32_t> &code,
                      VkShaderModule &module);

class ProgramBuilder {
public:
  /// A `name` is that of another pipeline, which this one stands in for.
  ProgramBuilder(Device &device, const Layout &layout,
                 std::shared_ptr<Name> name = nullptr);
  ProgramBuilder(const ProgramBuilder &) = delete;

  /// Null for a stage that the settings leave out. Several threads may call it
  /// at once. If the caller `wantsPlan` and the shader has one, it has no code.
  std::shared_ptr<const Shader> compile(const Stage &stage,
                                        bool wantsPlan = false) const;

  /// Takes what `compile` gave. Returns the code that replaces the stage's, or
  /// null if that stays.
  const std::vector<uint32_t> *add(const Stage &stage,
                                   std::shared_ptr<const Shader> shader);

  /// Lists a shader that runs unchanged.
  void skip(const std::string &hash, const std::string &reason);

  /// For the stages whose code is replaced. Call it once all are added.
  const VkSpecializationInfo *getConstants();

  /// Lists the replaced stages as skipped, since the driver refused them.
  void revert(VkResult result);

  bool hasReplaced() const { return !program->shaders->shaders.empty(); }

  /// Tells the session what became of each stage.
  std::shared_ptr<Program> finish();

private:
  void addTables(const Shader &shader);

  Device &device;
  const Layout layout;
  std::shared_ptr<Program> program = std::make_shared<Program>();
  std::vector<Entry> outcomes;
  VkDeviceAddress fixedRoot = 0;
  VkSpecializationInfo constants{};
  bool keepsName;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_PROGRAM_H
