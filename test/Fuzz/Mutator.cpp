// Mutates SPIR-V an instruction at a time. Random bytes almost never get past
// spirv-val; swapping an id for one of the same type often does.

#include "ShaderDialect/Grammar/Grammar.h"

#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <random>
#include <vector>

using namespace mlir::shader;

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace {
/// The first word is the opcode alone.
using Instruction = std::vector<uint32_t>;

class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  bool read(const uint8_t *data, size_t size) {
    std::vector<uint32_t> words(size / 4);
    if (words.size() <= header.size())
      return false;
    std::memcpy(words.data(), data, words.size() * 4);
    std::copy_n(words.begin(), header.size(), header.begin());
    for (size_t at = header.size(); at < words.size();) {
      size_t count = words[at] >> spv::WordCountShift;
      words[at] &= spv::OpCodeMask;
      const auto *info = grammar::findInstruction(words[at]);
      if (!info || count > words.size() - at || count < getFirstOperand(*info))
        return false;
      if (words[at] == static_cast<uint32_t>(spv::Op::OpFunction) && !code)
        code = instructions.size();
      instructions.emplace_back(&words[at], &words[at] + count);
      at += count;
    }
    return true;
  }

  std::vector<uint32_t> write() const {
    std::vector<uint32_t> words(header.begin(), header.end());
    for (const Instruction &instruction : instructions) {
      words.insert(words.end(), instruction.begin(), instruction.end());
      words[words.size() - instruction.size()] |= instruction.size()
                                                  << spv::WordCountShift;
    }
    return words;
  }

  size_t pick(size_t count) { return random() % count; }

  void mutate() {
    size_t first = pick(3) != 0 && code < instructions.size() ? code : 0;
    size_t at = first + pick(instructions.size() - first);
    Instruction &instruction = instructions[at];
    const grammar::Instruction &info = getInfo(instruction);
    size_t operands = instruction.size() - getFirstOperand(info);
    uint32_t &word = operands == 0
                         ? header[2]
                         : instruction[getFirstOperand(info) + pick(operands)];
    switch (pick(12)) {
    case 0:
      header[2] = random();
      return;
    case 1:
      word = pickNumber();
      return;
    case 2:
      if (instruction.size() > 1)
        instruction[1 + pick(instruction.size() - 1)] = pick(header[3] | 1);
      return;
    case 3:
      return changeOpcode(instruction);
    case 4:
      if (instructions.size() > 1)
        instructions.erase(instructions.begin() + at);
      return;
    case 5:
    case 6: {
      Instruction copy = instruction;
      if (info.hasResult)
        copy[getFirstOperand(info) - 1] = header[3]++;
      size_t to = at + pick(std::min<size_t>(instructions.size() - at, 40));
      instructions.insert(instructions.begin() + to + 1, copy);
      return;
    }
    case 7:
      return changeExit(at);
    case 8:
      if (pick(2) != 0)
        instruction.push_back(word);
      else if (operands != 0)
        instruction.pop_back();
      return;
    default:
      word = pickSimilar(word, at);
    }
  }

private:
  static size_t getFirstOperand(const grammar::Instruction &info) {
    return 1 + info.hasType + info.hasResult;
  }
  static const grammar::Instruction &getInfo(const Instruction &instruction) {
    return *grammar::findInstruction(instruction[0]);
  }

  uint32_t pickNumber() {
    uint32_t power = 1U << pick(32);
    return std::array<uint32_t, 4>{static_cast<uint32_t>(pick(8)), power,
                                   power - 1, ~0U}[pick(4)];
  }

  /// An id that is defined before `end` with the type or opcode of `id`.
  uint32_t pickSimilar(uint32_t id, size_t end) {
    std::map<uint64_t, std::vector<uint32_t>> kinds;
    uint64_t wanted = 0;
    for (size_t at = 0; at < instructions.size(); ++at) {
      const Instruction &instruction = instructions[at];
      const grammar::Instruction &info = getInfo(instruction);
      if (!info.hasResult)
        continue;
      uint32_t result = instruction[getFirstOperand(info) - 1];
      uint64_t kind =
          info.hasType ? uint64_t{instruction[1]} << 16 : info.opcode;
      if (result == id)
        wanted = kind;
      if (at < end || info.name == "OpLabel")
        kinds[kind].push_back(result);
    }
    const std::vector<uint32_t> &similar = kinds[wanted];
    return similar.empty() ? pickNumber() : similar[pick(similar.size())];
  }

  /// Neighbouring opcodes mostly take the same operands.
  void changeOpcode(Instruction &instruction) {
    const auto *other = grammar::findInstruction(instruction[0] + pick(13) - 6);
    if (other && other->hasType == getInfo(instruction).hasType &&
        other->hasResult == getInfo(instruction).hasResult)
      instruction[0] = other->opcode;
  }

  /// Makes the next branch a return, a kill or a branch to some merge block.
  void changeExit(size_t at) {
    using spv::Op;
    auto is = [&](size_t index, Op op) {
      return instructions[index][0] == static_cast<uint32_t>(op);
    };
    while (at < instructions.size() && !is(at, Op::OpBranch))
      ++at;
    if (at == instructions.size())
      return;
    std::vector<Instruction> exits;
    for (Op op : {Op::OpReturn, Op::OpUnreachable, Op::OpKill})
      exits.push_back({static_cast<uint32_t>(op)});
    for (size_t index = at; index-- > 0 && !is(index, Op::OpFunction);)
      if (is(index, Op::OpLoopMerge) || is(index, Op::OpSelectionMerge))
        for (size_t word = 1; word + 1 < instructions[index].size(); ++word)
          exits.push_back({instructions[at][0], instructions[index][word]});
    instructions[at] = exits[pick(exits.size())];
  }

  std::minstd_rand random;
  std::array<uint32_t, 5> header{};
  std::vector<Instruction> instructions;
  /// The index of the first function.
  size_t code = 0;
};
} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Mutator mutator(seed);
  if (!mutator.read(data, size) || mutator.pick(16) == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  mutator.mutate();
  std::vector<uint32_t> words = mutator.write();
  size_t bytes = std::min(words.size() * 4, maxSize);
  std::memcpy(data, words.data(), bytes);
  return bytes;
}
