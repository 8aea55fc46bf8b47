#include "ShaderDialect/Grammar/Grammar.h"

#include "llvm/ADT/STLExtras.h"

#include <cassert>

using llvm::StringRef;

namespace mlir::shader::grammar {
namespace {
// Defines kKinds, kInstructions (sorted by name), kOpcodeOrder (indices into
// it, sorted by Opcode) and kSets (by their numbers in Opcode).
#include "GrammarTables.inc"
} // namespace

const OperandKind &Operand::getKind() const { return kKinds[kindIndex]; }

const Enumerant *OperandKind::find(StringRef enumerant) const {
  const auto *found = llvm::find_if(
      enumerants, [&](const Enumerant &e) { return e.name == enumerant; });
  return found == enumerants.end() ? nullptr : found;
}

const Enumerant *OperandKind::find(uint32_t value) const {
  const auto *found = llvm::partition_point(
      enumerants, [&](const Enumerant &e) { return e.value < value; });
  return found != enumerants.end() && found->value == value ? found : nullptr;
}

const Instruction *findInstruction(StringRef name) {
  const auto *found = llvm::partition_point(
      kInstructions, [&](const Instruction &i) { return i.name < name; });
  return found != std::end(kInstructions) && found->name == name ? found
                                                                 : nullptr;
}

static const Instruction *findInstruction(Opcode code) {
  const auto *found = llvm::partition_point(kOpcodeOrder, [&](uint16_t index) {
    return kInstructions[index].code < code;
  });
  if (found == std::end(kOpcodeOrder) || kInstructions[*found].code != code)
    return nullptr;
  return &kInstructions[*found];
}

const Instruction *findInstruction(uint32_t opcode, StringRef set) {
  const auto *known = llvm::find(kSets, set);
  if (known == std::end(kSets) || opcode > 0xffff)
    return nullptr;
  return findInstruction(
      static_cast<Opcode>((known - std::begin(kSets)) << 16 | opcode));
}

const Instruction &getInstruction(Opcode code) {
  const Instruction *found = findInstruction(code);
  assert(found && "every Opcode but None comes from the grammar");
  return *found;
}

Opcode findOpcode(StringRef name) {
  const Instruction *found = findInstruction(name);
  return found ? found->code : Opcode::None;
}

const OperandKind *findKind(StringRef name) {
  const auto *found = llvm::find_if(
      kKinds, [&](const OperandKind &kind) { return kind.name == name; });
  return found == std::end(kKinds) ? nullptr : found;
}

const Enumerant *findEnumerant(StringRef kind, StringRef name) {
  const OperandKind *found = findKind(kind);
  return found ? found->find(name) : nullptr;
}

const Enumerant *findEnumerant(StringRef kind, uint32_t value) {
  const OperandKind *found = findKind(kind);
  return found ? found->find(value) : nullptr;
}

} // namespace mlir::shader::grammar
