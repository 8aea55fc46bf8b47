#include "ShaderDialect/Grammar/Grammar.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

using llvm::StringRef;

namespace mlir::shader::grammar {
namespace {
// Defines kKinds, kInstructions (sorted by name) and kOpcodeOrder (indices into
// it, sorted by set and opcode).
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

const Instruction *findInstruction(uint32_t opcode, StringRef set) {
  auto keyOf = [](uint16_t index) {
    return std::pair<StringRef, uint32_t>(kInstructions[index].set,
                                          kInstructions[index].opcode);
  };
  std::pair key(set, opcode);
  const auto *found = llvm::partition_point(
      kOpcodeOrder, [&](uint16_t index) { return keyOf(index) < key; });
  if (found == std::end(kOpcodeOrder) || keyOf(*found) != key)
    return nullptr;
  return &kInstructions[*found];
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
