#include "Split.h"

#include <algorithm>

namespace shaderdialect::runner {
namespace {

using spv::Op;
using Words = std::vector<uint32_t>;

/// The buffer of corrections has a vector for each of these, in 16 bytes.
constexpr std::array kCorrected{spv::BuiltIn::GlobalInvocationId,
                                spv::BuiltIn::WorkgroupId,
                                spv::BuiltIn::NumWorkgroups};
using Corrections = std::array<std::array<uint32_t, 4>, kCorrected.size()>;

/// Enough for 2^32 workgroups in a row, on any device.
constexpr uint64_t kMostParts = uint64_t{1} << 17;
constexpr size_t kVersionWord = 1, kBoundWord = 3, kHeaderWords = 5;

Slot findFreeSlot(const Shader &shader) {
  uint32_t free = 0;
  for (const reflection::Binding &binding : shader.reflection.bindings)
    if (binding.set == 0)
      free = std::max(free, binding.binding + 1);
  return {0, free};
}

template <typename... Operands>
void emit(Words &to, Op op, Operands... operands) {
  to.insert(to.end(), {static_cast<uint32_t>(sizeof...(operands) + 1) << 16 |
                           static_cast<uint32_t>(op),
                       static_cast<uint32_t>(operands)...});
}

class Corrector {
public:
  explicit Corrector(const Shader &shader)
      : binary(shader.binary), slot(findFreeSlot(shader)),
        bound(binary[kBoundWord]) {}

  Result<Words> run() {
    for (size_t at = kHeaderWords; at < binary.size(); at += binary[at] >> 16)
      SHADER_TRY(visit(&binary[at]));
    if (vectorType == 0)
      return binary;
    Words result(binary.begin(), binary.begin() + kHeaderWords);
    result[kBoundWord] = bound;
    for (const Words &section : sections)
      result.insert(result.end(), section.begin(), section.end());
    return result;
  }

private:
  /// The decorations end the first, and the buffer the second.
  enum Section : uint8_t { Preamble, Globals, Functions };

  /// To a built-in of kCorrected, or to the component that `index` gives.
  struct Pointer {
    size_t member = 0;
    uint32_t index = 0;
  };

  Status visit(const uint32_t *words) {
    auto op = static_cast<Op>(words[0] & spv::OpCodeMask);
    uint32_t count = words[0] >> 16;
    if (section == Preamble && op >= Op::OpTypeVoid &&
        op <= Op::OpTypeForwardPointer)
      section = Globals;
    if (section == Globals && op == Op::OpFunction) {
      if (vectorType != 0)
        declareBuffer();
      section = Functions;
    }
    Words &to = sections[section];
    size_t start = to.size();
    to.insert(to.end(), words, words + count);
    auto isCorrected = [&](size_t word) {
      return pointers.count(words[word]) != 0;
    };
    switch (op) {
    case Op::OpEntryPoint:
      entryPoint = start;
      break;
    case Op::OpDecorate:
      if (words[2] == static_cast<uint32_t>(spv::Decoration::BuiltIn))
        for (size_t member = 0; member < kCorrected.size(); ++member)
          if (words[3] == static_cast<uint32_t>(kCorrected[member]))
            pointers[words[1]] = {member};
      break;
    case Op::OpTypeVector:
      elementTypes[words[1]] = words[2];
      break;
    case Op::OpTypePointer:
      elementTypes[words[1]] = words[3];
      break;
    case Op::OpVariable:
      if (isCorrected(2))
        vectorType = elementTypes[words[1]];
      break;
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain:
    case Op::OpCopyObject:
      if (isCorrected(3)) {
        Pointer base = pointers[words[3]];
        pointers[words[2]] = {base.member, count > 4 ? words[4] : base.index};
      }
      break;
    case Op::OpLoad:
      if (isCorrected(3)) {
        uint32_t loaded = to[start + 2] = bound++;
        correct(words[1], words[2], loaded, pointers[words[3]]);
      }
      break;
    case Op::OpCopyMemory:
      if (isCorrected(2))
        return Error{"the launch has more workgroups than the device allows, "
                     "and cannot be split: the shader copies an id's memory"};
      break;
    default:
      break;
    }
    return Success{};
  }

  void declareBuffer() {
    using spv::Decoration;
    // Before SPIR-V 1.3, a storage buffer is a kind of uniform.
    bool isOld = binary[kVersionWord] < 0x10300;
    auto storage =
        isOld ? spv::StorageClass::Uniform : spv::StorageClass::StorageBuffer;
    Words &preamble = sections[Preamble], &globals = sections[Globals];
    uint32_t block = bound++, blockPointer = bound++;
    memberPointer = bound++;
    buffer = bound++;
    emit(globals, Op::OpTypeStruct, block, vectorType, vectorType, vectorType);
    emit(globals, Op::OpTypePointer, blockPointer, storage, block);
    emit(globals, Op::OpTypePointer, memberPointer, storage, vectorType);
    emit(globals, Op::OpVariable, blockPointer, buffer, storage);
    emit(preamble, Op::OpDecorate, block,
         isOld ? Decoration::BufferBlock : Decoration::Block);
    emit(preamble, Op::OpDecorate, buffer, Decoration::DescriptorSet,
         slot.first);
    emit(preamble, Op::OpDecorate, buffer, Decoration::Binding, slot.second);
    for (size_t i = 0; i < members.size(); ++i) {
      members[i] = bound++;
      emit(globals, Op::OpConstant, elementTypes[vectorType], members[i], i);
      emit(preamble, Op::OpMemberDecorate, block, i, Decoration::Offset,
           i * sizeof(Corrections::value_type));
      emit(preamble, Op::OpMemberDecorate, block, i, Decoration::NonWritable);
    }
    // From SPIR-V 1.4 on, an entry point lists all its variables.
    if (binary[kVersionWord] >= 0x10400) {
      preamble.insert(
          preamble.begin() + entryPoint + (preamble[entryPoint] >> 16), buffer);
      preamble[entryPoint] += 1U << 16;
    }
  }

  void correct(uint32_t type, uint32_t result, uint32_t loaded,
               Pointer pointer) {
    Words &to = sections[Functions];
    uint32_t address = bound++, correction = bound++;
    emit(to, Op::OpAccessChain, memberPointer, address, buffer,
         members[pointer.member]);
    emit(to, Op::OpLoad, vectorType, correction, address);
    if (pointer.index != 0) {
      uint32_t whole = std::exchange(correction, bound++);
      emit(to, Op::OpVectorExtractDynamic, elementTypes[vectorType], correction,
           whole, pointer.index);
    }
    emit(to, Op::OpIAdd, type, result, loaded, correction);
  }

  const Words &binary;
  Slot slot;
  uint32_t bound;
  std::array<Words, 3> sections;
  Section section = Preamble;
  /// Its place in the preamble. A kernel has one.
  uint32_t entryPoint = 0;
  /// Of vectors and pointers.
  std::map<uint32_t, uint32_t> elementTypes;
  std::map<uint32_t, Pointer> pointers;
  uint32_t vectorType = 0, memberPointer = 0, buffer = 0;
  std::array<uint32_t, kCorrected.size()> members{};
};

} // namespace

bool needsSplit(const Device &device, Groups groups) {
  return !std::equal(groups.begin(), groups.end(),
                     device.state->limits.maxComputeWorkGroupCount,
                     std::less_equal<>());
}

Result<Shader> addCorrections(const Shader &shader) {
  SHADER_TRY_LET(binary, Corrector(shader).run());
  return Shader::create(std::move(binary));
}

Status recordParts(Batch &batch, const Shader &original,
                   const Arguments &arguments, const Launch &launch) {
  const Device::State &vk = *batch.getDevice().state;
  const uint32_t *limits = vk.limits.maxComputeWorkGroupCount;
  const auto &size = original.reflection.entryPoints.front().workgroupSize;
  std::array<uint64_t, 3> parts{};
  for (size_t i = 0; i < parts.size(); ++i) {
    if (uint64_t{launch.size[i]} * size[i] > uint64_t{1} << 32)
      return Error{
          "the launch has more than 2^32 invocations in one dimension"};
    parts[i] = (uint64_t{launch.size[i]} + limits[i] - 1) / limits[i];
  }
  // Each limit is at least 65,535, so this does not overflow.
  uint64_t count = parts[0] * parts[1] * parts[2];
  if (count > kMostParts)
    return Error{"the launch would take " + std::to_string(count) +
                 " dispatches on this device, past the limit of " +
                 std::to_string(kMostParts)};

  SHADER_TRY_LET(span, batch.take(Use::Argument, sizeof(Corrections)));
  Slot slot = findFreeSlot(original);
  if (arguments.state->pipeline.state->descriptors.count(slot) != 0)
    SHADER_TRY(
        arguments.bind(slot, 0, span.memory.buffer, span.offset, span.size));
  for (uint64_t part = 0; part < count; ++part) {
    Corrections corrections{};
    Groups groups{};
    uint64_t rest = part;
    for (size_t i = 0; i < groups.size(); rest /= parts[i++]) {
      uint32_t first = rest % parts[i] * limits[i];
      groups[i] = std::min(limits[i], launch.size[i] - first);
      corrections[0][i] = first * size[i];
      corrections[1][i] = first;
      corrections[2][i] = launch.size[i] - groups[i];
    }
    vk.CmdUpdateBuffer(batch.commands.state->handle,
                       span.memory.buffer.state->handle, span.offset, span.size,
                       corrections.data());
    batch.commands.state->barrier();
    SHADER_TRY(
        batch.commands.dispatch(arguments, groups, launch.pushConstants));
  }
  return Success{};
}

} // namespace shaderdialect::runner
