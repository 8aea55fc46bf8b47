// SPIRV-Headers' grammar as constant tables. Whatever the compiler knows of an
// instruction that it has no op for comes from here, so a new extension costs a
// header update.

#ifndef SHADERDIALECT_GRAMMAR_GRAMMAR_H
#define SHADERDIALECT_GRAMMAR_GRAMMAR_H

#include "ShaderDialect/Grammar/Opcode.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace mlir::shader::grammar {

/// The version of something that only an extension provides.
constexpr uint32_t kNoVersion = 0xffffffff;

/// Any one of the capabilities enables the item. Before `version` it also takes
/// any one of the extensions. Versions are in the form of a module's header.
struct Requirements {
  llvm::ArrayRef<uint32_t> capabilities;
  llvm::ArrayRef<llvm::StringLiteral> extensions;
  uint32_t version;
  uint32_t lastVersion;
};

struct OperandKind;

struct Operand {
  enum class Quantifier : uint8_t { One, Optional, Many };
  uint16_t kindIndex;
  Quantifier quantifier;

  const OperandKind &getKind() const;
};

struct Enumerant {
  llvm::StringLiteral name;
  uint32_t value;
  llvm::ArrayRef<Operand> parameters;
  Requirements requirements;
};

struct OperandKind {
  enum class Category : uint8_t { Id, Literal, ValueEnum, BitEnum, Composite };
  llvm::StringLiteral name;
  Category category;
  /// Sorted by value; an alias follows the name that it stands for.
  llvm::ArrayRef<Enumerant> enumerants;
  /// The parts of a composite.
  llvm::ArrayRef<Operand> bases;

  const Enumerant *find(llvm::StringRef enumerant) const;
  const Enumerant *find(uint32_t value) const;
};

struct Instruction {
  /// "OpIAdd", or the set and the name: "GLSL.std.450.Sqrt".
  llvm::StringLiteral name;
  /// The extended instruction set; empty for a core instruction.
  llvm::StringLiteral set;
  /// The grammar's class, such as "Arithmetic"; empty in an extended set.
  llvm::StringLiteral category;
  uint32_t opcode;
  bool hasType;
  bool hasResult;
  /// Without the result and its type.
  llvm::ArrayRef<Operand> operands;
  Requirements requirements;
  Opcode code;

  bool declaresType() const { return name.starts_with("OpType"); }
};

/// `code` must not be Opcode::None.
const Instruction &getInstruction(Opcode code);

/// Opcode::None for a name that the grammar does not have.
Opcode findOpcode(llvm::StringRef name);

/// Each of these returns null for what the grammar does not have.
const Instruction *findInstruction(llvm::StringRef name);
const Instruction *findInstruction(uint32_t opcode, llvm::StringRef set = "");
const OperandKind *findKind(llvm::StringRef name);
const Enumerant *findEnumerant(llvm::StringRef kind, llvm::StringRef name);
const Enumerant *findEnumerant(llvm::StringRef kind, uint32_t value);

} // namespace mlir::shader::grammar

#endif // SHADERDIALECT_GRAMMAR_GRAMMAR_H
