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

namespace {
/// The last error of SPIRV-Tools.
struct Fault {
  explicit Fault(spvtools::SpirvTools &tools) {
    tools.SetMessageConsumer([this](spv_message_level_t level, const char *,
                                    const spv_position_t &position,
                                    const char *text) {
      if (level > SPV_MSG_ERROR)
        return;
      message = StringRef(text).trim();
      instruction = position.index;
    });
  }

  std::string message;
  /// Counts from 1; it is 0 for a fault of the whole module.
  size_t instruction = 0;
};
} // namespace

/// The place of the OpLine that covers an instruction, if one does.
static LocationAttr findLine(MLIRContext *context, ArrayRef<uint32_t> words,
                             size_t instruction) {
  constexpr size_t kHeaderWords = 5;
  DenseMap<uint32_t, std::string> strings;
  LocationAttr line;
  words = words.drop_front(kHeaderWords);
  for (; instruction > 1 && !words.empty(); --instruction) {
    auto opcode = static_cast<spv::Op>(words[0] & spv::OpCodeMask);
    size_t count = words[0] >> spv::WordCountShift;
    if (opcode == spv::Op::OpString)
      for (uint32_t word : words.slice(2, count - 2))
        for (; word != 0; word >>= 8)
          strings[words[1]] += static_cast<char>(word);
    else if (opcode == spv::Op::OpLine)
      line =
          FileLineColLoc::get(context, strings[words[1]], words[2], words[3]);
    else if (opcode == spv::Op::OpNoLine || opcode == spv::Op::OpFunctionEnd)
      line = {};
    words = words.drop_front(count);
  }
  return line;
}

FailureOr<BlockLayout> mlir::shader::validate(ArrayRef<uint32_t> words,
                                              ModuleOp module) {
  module.getContext()->getOrLoadDialect<ShaderDialect>();
  spvtools::SpirvTools tools(getEnvironment(TargetAttr::lookup(module)));
  Fault fault(tools);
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
    if (!StringRef(fault.message).contains("layout rules"))
      break;
  }

  // The same binary with source lines tells where the fault is.
  LocationAttr line;
  options.SetFriendlyNames(true);
  FailureOr<std::vector<uint32_t>> lined =
      exportBinary(module, {/*debugInfo=*/true});
  if (succeeded(lined) &&
      !tools.Validate(lined->data(), lined->size(), options))
    line = findLine(module.getContext(), *lined, fault.instruction);
  InFlightDiagnostic error = emitError(line ? Location(line) : module.getLoc())
                             << "spirv-val refuses the binary: "
                             << fault.message;
  error.attachNote() << "--no-validate --emit=spvasm shows the binary";
  return failure();
}

FailureOr<std::string> mlir::shader::disassemble(ArrayRef<uint32_t> words,
                                                 Location loc) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  Fault fault(tools);
  std::string text;
  if (!tools.Disassemble(words.data(), words.size(), &text,
                         SPV_BINARY_TO_TEXT_OPTION_INDENT |
                             SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
    return emitError(loc) << "cannot disassemble the binary: " << fault.message;
  return text;
}
