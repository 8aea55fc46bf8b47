#include "Specialize.h"

#include "spirv/unified1/spirv.hpp11"

#include <spirv-tools/optimizer.hpp>

#include <algorithm>
#include <cstring>

namespace shaderdialect::layer {

using Words = std::vector<uint32_t>;
constexpr size_t kHeaderWords = 5;

/// The bit of VkShaderStageFlagBits.
static uint32_t getStage(spv::ExecutionModel model) {
  using Model = spv::ExecutionModel;
  switch (model) {
  case Model::TaskNV:
  case Model::TaskEXT:
    return 0x40;
  case Model::MeshNV:
  case Model::MeshEXT:
    return 0x80;
  case Model::RayGenerationKHR:
    return 0x100;
  case Model::AnyHitKHR:
    return 0x200;
  case Model::ClosestHitKHR:
    return 0x400;
  case Model::MissKHR:
    return 0x800;
  case Model::IntersectionKHR:
    return 0x1000;
  case Model::CallableKHR:
    return 0x2000;
  default:
    return model <= Model::GLCompute ? 1U << static_cast<uint32_t>(model) : 0;
  }
}

namespace {
struct Selection {
  Words words;
  bool hasConstants = false;
};
} // namespace

/// SPIRV-Tools has no pass that drops entry points.
static Result<Selection> selectEntryPoint(const Request &request) {
  const Words &code = request.code;
  if (code.size() < kHeaderWords || code[0] != spv::MagicNumber)
    return Error{"it is not SPIR-V"};
  Selection selection{{code.begin(), code.begin() + kHeaderWords}};
  uint32_t function = 0;
  for (size_t at = kHeaderWords, size = 0; at < code.size(); at += size) {
    size = code[at] >> spv::WordCountShift;
    if (size == 0 || size > code.size() - at)
      return Error{"it is not valid SPIR-V: an instruction is cut"};
    const uint32_t *words = &code[at];
    auto opcode = static_cast<spv::Op>(words[0] & spv::OpCodeMask);
    if (opcode == spv::Op::OpEntryPoint && size > 3) {
      const char *name = reinterpret_cast<const char *>(words + 3);
      if (getStage(spv::ExecutionModel(words[1])) != request.stage ||
          std::string(name, strnlen(name, 4 * (size - 3))) !=
              request.entryPoint)
        continue;
      function = words[2];
    }
    if ((opcode == spv::Op::OpExecutionMode ||
         opcode == spv::Op::OpExecutionModeId) &&
        size > 1 && words[1] != function)
      continue;
    selection.hasConstants |= opcode >= spv::Op::OpSpecConstantTrue &&
                              opcode <= spv::Op::OpSpecConstantOp;
    selection.words.insert(selection.words.end(), words, words + size);
  }
  if (function == 0)
    return Error{"it has no entry point '" + request.entryPoint +
                 "' for its stage"};
  return selection;
}

/// Turns LocalSizeId into LocalSize once its operands are plain numbers, so
/// that the check optimizer knows the size.
static Words inlineLocalSize(Words code) {
  uint32_t *mode = nullptr;
  std::unordered_map<uint32_t, uint32_t> numbers;
  for (size_t at = kHeaderWords, size = 0; at < code.size(); at += size) {
    size = code[at] >> spv::WordCountShift;
    auto opcode = spv::Op(code[at] & spv::OpCodeMask);
    if (opcode == spv::Op::OpConstant && size == 4)
      numbers[code[at + 2]] = code[at + 3];
    else if (opcode == spv::Op::OpExecutionModeId && size == 6 &&
             spv::ExecutionMode(code[at + 2]) ==
                 spv::ExecutionMode::LocalSizeId)
      mode = &code[at];
  }
  if (!mode || !std::all_of(mode + 3, mode + 6, [&](uint32_t id) {
        return numbers.count(id) != 0;
      }))
    return code;
  mode[0] = 6U << spv::WordCountShift |
            static_cast<uint32_t>(spv::Op::OpExecutionMode);
  mode[2] = static_cast<uint32_t>(spv::ExecutionMode::LocalSize);
  std::transform(mode + 3, mode + 6, mode + 3,
                 [&](uint32_t id) { return numbers[id]; });
  return code;
}

Result<Words> specialize(const Request &request) {
  SHADER_TRY_LET(selection, selectEntryPoint(request));
  if (!selection.hasConstants)
    return inlineLocalSize(std::move(selection.words));

  std::unordered_map<uint32_t, Words> values;
  for (const ConstantValue &constant : request.constants) {
    Words &words = values[constant.id] = Words((constant.bytes.size() + 3) / 4);
    constant.bytes.copy(reinterpret_cast<char *>(words.data()),
                        constant.bytes.size());
  }
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  std::string complaint;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char *,
                                   const spv_position_t &,
                                   const char *text) { complaint = text; });
  optimizer
      .RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(values))
      .RegisterPass(spvtools::CreateFreezeSpecConstantValuePass())
      .RegisterPass(spvtools::CreateFoldSpecConstantOpAndCompositePass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  Words frozen;
  if (!optimizer.Run(selection.words.data(), selection.words.size(), &frozen,
                     options))
    return Error{"its specialization constants cannot be folded: " + complaint};
  return inlineLocalSize(std::move(frozen));
}

uint32_t countDeclarations(const Words &code) {
  uint32_t count = 0;
  for (size_t at = kHeaderWords;
       at < code.size() &&
       spv::Op(code[at] & spv::OpCodeMask) != spv::Op::OpFunction;
       at += code[at] >> spv::WordCountShift)
    ++count;
  return count;
}

} // namespace shaderdialect::layer
