// A compute pipeline whose shader has a plan reaches the driver unchanged. Its
// *twin* is the instrumented version, which is compiled only once a dispatch
// cannot be proven safe.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_TWIN_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_TWIN_H

#include "Compile/Verdicts.h"
#include "Vulkan/Program.h"

namespace shaderdialect::layer {

/// Any thread may use it.
class Twin {
public:
  /// Whether the layer could make this pipeline once more, at any later time,
  /// and would know its descriptors when a dispatch is recorded.
  static bool isPossible(const VkComputePipelineCreateInfo &info,
                         const Layout &layout);

  /// `program` is that of `original`, which was made from `info`.
  Twin(Device &device, const VkComputePipelineCreateInfo &info, Layout layout,
       Stage stage, VkPipeline original, const Program &program);

  struct Version {
    VkPipeline handle = VK_NULL_HANDLE;
    /// Null for a pipeline that is not instrumented.
    std::shared_ptr<const Program> program = nullptr;
  };
  /// The original, if the shader cannot be instrumented or needs no check.
  const Version &getInstrumented();

  /// Goes with the destruction of the original.
  void destroy();

  const Version original;
  const Layout layout;
  const std::shared_ptr<const Shader> shader;
  const std::shared_ptr<Name> name;
  Verdicts verdicts;

private:
  Version instrument();

  Device &device;
  Stage stage;
  VkComputePipelineCreateInfo info;
  /// Copies of the structures in the chains of `info`.
  VkPipelineCreateFlags2CreateInfo flags{};
  VkPipelineRobustnessCreateInfo robustness{}, stageRobustness{};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroupSize{};

  std::once_flag once;
  Version instrumented;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_TWIN_H
