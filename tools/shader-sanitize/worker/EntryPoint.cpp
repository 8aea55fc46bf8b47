#include "EntryPoint.h"

#include "spirv/unified1/spirv.hpp11"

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

Result<Words> selectEntryPoint(const Request &request) {
  const Words &code = request.code;
  if (code.size() < kHeaderWords || code[0] != spv::MagicNumber)
    return Error{"it is not SPIR-V"};
  Words kept(code.begin(), code.begin() + kHeaderWords);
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
    kept.insert(kept.end(), words, words + size);
  }
  if (function == 0)
    return Error{"it has no entry point '" + request.entryPoint +
                 "' for its stage"};
  return kept;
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
