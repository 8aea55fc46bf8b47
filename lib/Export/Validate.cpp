// The two uses of SPIRV-Tools: its validator and its disassembler.

#include "ShaderDialect/Export/Export.h"
#include "ShaderDialect/IR/ShaderTypes.h"

#include <spirv-tools/libspirv.hpp>

using namespace mlir;
using namespace mlir::shader;

static spv_target_env getEnvironment(TargetAttr target) {
  if (target.getVulkan() == 1 && target.getSpirv() == 4)
    return SPV_ENV_VULKAN_1_1_SPIRV_1_4;
  constexpr std::array kEnvironments{SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1,
                                     SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_3,
                                     SPV_ENV_VULKAN_1_4};
  return kEnvironments[target.getVulkan()];
}

static void keepErrors(spvtools::SpirvTools &tools, std::string &message) {
  tools.SetMessageConsumer([&message](spv_message_level_t level, const char *,
                                      const spv_position_t &,
                                      const char *text) {
    if (level <= SPV_MSG_ERROR)
      message = text;
  });
}

FailureOr<BlockLayout> mlir::shader::validate(ArrayRef<uint32_t> words,
                                              ModuleOp module) {
  module.getContext()->getOrLoadDialect<ShaderDialect>();
  spvtools::SpirvTools tools(getEnvironment(TargetAttr::lookup(module)));
  std::string message;
  keepErrors(tools, message);
  spvtools::ValidatorOptions options;
  // Names for the messages would cost every valid module a pass of its own.
  options.SetFriendlyNames(false);
  // A device feature before Vulkan 1.3, which the binary shows that it needs.
  options.SetAllowLocalSizeId(true);
  // The validator is the authority on layouts, so it is asked again with looser
  // rules when, and only when, it refuses one.
  for (BlockLayout layout :
       {BlockLayout::Default, BlockLayout::UniformBufferStandard,
        BlockLayout::Scalar}) {
    options.SetUniformBufferStandardLayout(layout != BlockLayout::Default);
    options.SetScalarBlockLayout(layout == BlockLayout::Scalar);
    options.SetWorkgroupScalarBlockLayout(layout == BlockLayout::Scalar);
    if (tools.Validate(words.data(), words.size(), options))
      return layout;
    if (!StringRef(message).contains("layout rules"))
      break;
  }
  InFlightDiagnostic error = emitError(module.getLoc())
                             << "spirv-val refuses the binary: "
                             << StringRef(message).trim();
  error.attachNote() << "--no-validate --emit=spvasm shows the binary";
  return failure();
}

FailureOr<std::string> mlir::shader::disassemble(ArrayRef<uint32_t> words,
                                                 Location loc) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  std::string message;
  keepErrors(tools, message);
  std::string text;
  if (!tools.Disassemble(words.data(), words.size(), &text,
                         SPV_BINARY_TO_TEXT_OPTION_INDENT |
                             SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
    return emitError(loc) << "cannot disassemble the binary: " << message;
  return text;
}
