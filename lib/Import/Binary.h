// A SPIR-V module as a list of instructions, indexed by id.

#ifndef SHADERDIALECT_LIB_IMPORT_BINARY_H
#define SHADERDIALECT_LIB_IMPORT_BINARY_H

#include "ShaderDialect/Grammar/Grammar.h"
#include "mlir/IR/Diagnostics.h"

#include <spirv/unified1/spirv.hpp11>

#include <optional>
#include <vector>

namespace mlir::shader::importer {

using Id = uint32_t;
using Words = ArrayRef<uint32_t>;

/// The literal string at the start of `words`.
StringRef readString(Words words);

/// What the importer does with an instruction of an extended set.
enum class ExtendedSet : uint8_t { None, Generic, Printf, DebugInfo, Ignored };

/// Reading past the end gives zeros, and zero is no id, so a short instruction
/// fails where its operand is looked up.
struct Inst {
  spv::Op op = spv::Op::OpNop;
  Id type = 0;
  Id result = 0;
  ExtendedSet set = ExtendedSet::None;
  /// For an extended instruction, its number in the set.
  uint32_t number = 0;
  /// For an extended instruction, the set's own entry if the grammar has one.
  const grammar::Instruction *info = nullptr;
  /// What follows the result, and the set and number if there are any.
  Words operands;
  /// The result's OpName.
  StringRef name;
  /// For a variable, its DebugLocalVariable or DebugGlobalVariable.
  Id declaration = 0;

  uint32_t operator[](size_t index) const {
    return index < operands.size() ? operands[index] : 0;
  }
  Words from(size_t index) const {
    return operands.drop_front(std::min(index, operands.size()));
  }
};

/// A decoration with its operands, or the name of a member.
struct Annotation {
  std::optional<uint32_t> member;
  Words words;
  bool isName = false;
};

class Binary {
public:
  /// Splits `bytes`, with a message at `loc` if they are no module.
  LogicalResult read(StringRef bytes, Location loc, bool validate);

  /// The instruction that defines `id`; an OpNop if none does.
  const Inst &operator[](Id id) const {
    return instructions[id < definitions.size() ? definitions[id] : 0];
  }
  ArrayRef<Inst> getInstructions() const {
    return ArrayRef(instructions).drop_front();
  }
  Words getWords() const { return words; }
  ArrayRef<Annotation> getAnnotations(const Inst &target) const;

  /// The operands of a decoration of `target` itself, if it has that one.
  std::optional<Words> findDecoration(const Inst &target,
                                      spv::Decoration decoration) const;

  /// The bits of an integer constant that no specialization can change.
  std::optional<uint64_t> getInteger(Id id) const;

  /// The text of an OpString; empty for any other id.
  StringRef getString(Id id) const;

  /// Minor versions: the module's own, and the Vulkan that accepts it.
  uint32_t spirv = 0;
  uint32_t vulkan = 0;

private:
  LogicalResult runValidator(Location loc);
  LogicalResult split(Location loc);
  LogicalResult resolveExtended(Inst &inst, Location loc) const;
  void collectAnnotations();
  /// Leaves the user's line in force inside the functions of our assert.hlsl.
  void dropOwnLines();
  void offerName(Id id, StringRef name);
  void setDeclaration(Id variable, Id declaration);

  std::vector<uint32_t> words;
  /// The first is the OpNop that stands for every undefined id.
  std::vector<Inst> instructions;
  std::vector<uint32_t> definitions;
  DenseMap<const Inst *, SmallVector<Annotation, 2>> annotations;
};

} // namespace mlir::shader::importer

#endif // SHADERDIALECT_LIB_IMPORT_BINARY_H
