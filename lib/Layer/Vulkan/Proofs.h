// Chooses, for each dispatch of a pipeline with a twin, which of the two runs.

#ifndef SHADERDIALECT_LIB_LAYER_VULKAN_PROOFS_H
#define SHADERDIALECT_LIB_LAYER_VULKAN_PROOFS_H

#include "Vulkan/Twin.h"

namespace shaderdialect::layer {

struct Call;

/// A part of a command buffer's state.
class Proofs {
public:
  /// Follows each change of the compute shader. `chosen` may be null.
  void bind(Call &call, std::shared_ptr<Twin> chosen);

  /// For a secondary command buffer, which leaves no state defined.
  void execute(const Proofs &secondary);

  /// Binds the pipeline for the next dispatch. Without `workgroups`, which are
  /// its three counts, that is the twin.
  void choose(Call &call, const uint32_t *workgroups);

  /// Comes before each submission. A program that has changed a descriptor
  /// since it recorded a proven dispatch is told so, and gets no further proof.
  void review(Device &device) const;

private:
  bool prove(Call &call, const uint32_t *workgroups);

  std::shared_ptr<Twin> twin;
  /// Whichever of its versions the driver has bound.
  VkPipeline bound = VK_NULL_HANDLE;

  /// A descriptor on which a proof rests.
  struct Premise {
    std::shared_ptr<const DescriptorSet> set;
    const proof::Input *input;
    uint32_t state;
  };
  struct Dispatch {
    std::shared_ptr<const Shader> shader;
    std::shared_ptr<const Name> pipeline;
    Position position;
    /// Where its premises end.
    size_t end;
  };
  std::vector<Premise> premises;
  std::vector<Dispatch> dispatches;
  /// Kept to spare each dispatch an allocation.
  std::vector<uint32_t> inputs;
};

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_VULKAN_PROOFS_H
