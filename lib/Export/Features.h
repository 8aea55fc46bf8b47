// Deduces the capabilities and extensions of a module from what is written
// into it. The grammar gives most; the rest are rules of the specification that
// depend on types.

#ifndef SHADERDIALECT_LIB_EXPORT_FEATURES_H
#define SHADERDIALECT_LIB_EXPORT_FEATURES_H

#include "ShaderDialect/Conversion/Upstream.h"
#include "ShaderDialect/IR/ShaderTypes.h"
#include "llvm/ADT/MapVector.h"

#include <set>

namespace mlir::shader {

/// The narrow numbers that a type holds by value. Each can be stored and
/// converted without the capability for arithmetic on it.
enum NarrowKinds : uint8_t { kInt8 = 1, kInt16 = 2, kFloat16 = 4 };

struct TypeInfo {
  uint32_t id = 0;
  /// In the spelling of the `shader` dialect.
  Type type;
  uint8_t narrow = 0;
  /// How deep structs nest in it.
  uint16_t depth = 0;
  /// Whether it is or holds a device address, which has no null value.
  bool holdsAddress = false;
};

struct ValueInfo {
  uint32_t id = 0;
  TypeInfo type;
  bool isConstant = false;
  bool isNonUniform = false;
};

class Features {
public:
  /// `current` is the location of whatever is being written, and outlives this.
  Features(TargetAttr target, bool imported, const Location &current);

  /// Returns false if the target's version of SPIR-V cannot have the item.
  [[nodiscard]] bool add(const grammar::Requirements &requirements);
  void add(spv::Capability capability);
  void addExtension(StringRef name) { extensions.insert(name.str()); }

  /// What the declaration of a type needs. `pointee` is that of a pointer.
  void addType(const TypeInfo &type, const TypeInfo &pointee);
  void addVariable(PointerType type, const TypeInfo &pointee);
  /// What it takes to hold a value of `type` other than for a load, a store or
  /// a conversion.
  void addArithmetic(const TypeInfo &type);
  /// What it takes to choose or return a value of `type` at run time.
  /// Returns false if no capability allows it.
  [[nodiscard]] bool addChoice(const TypeInfo &type);
  void addInstruction(const GenericForm &form, const ValueInfo &result,
                      ArrayRef<ValueInfo> operands);
  void addScope(uint32_t scope);
  /// For a builtin of an entry point's interface.
  void addBuiltin(StringRef name, spv::ExecutionModel model);

  /// Picks among alternatives, once everything is added. Returns the name of a
  /// capability that the target cannot have, if any, and what first needed it.
  std::optional<std::pair<StringRef, Location>> resolve();

  /// Front ends declare some builtins whether they are used or not, and AMD's
  /// group instructions take their operation without its capability.
  bool isCoveredByImport(StringRef kind, StringRef name) const {
    return isImported && (kind == "GroupOperation" ||
                          (kind == "BuiltIn" &&
                           (name == "ClipDistance" || name == "CullDistance")));
  }
  bool has(spv::Capability capability) const;
  /// Without those that another one implies.
  SmallVector<uint32_t> getCapabilities() const;
  const std::set<std::string> &getExtensions() const { return extensions; }

private:
  void addCapability(uint32_t capability);
  void addUnlessImported(spv::Capability capability);
  void addImage(GenericType image);
  void addImageAccess(const GenericForm &form, Type image);
  void addStorage(spv::StorageClass storage, uint8_t narrow);
  void addAtomic(spv::Op opcode, Type type);
  void addDescriptorAccess(PointerType base, const ValueInfo &index,
                           bool isNonUniform);
  unsigned getRank(uint32_t capability) const;

  const Location &current;
  uint32_t version;
  /// Whether the module keeps the declarations of a binary. Those already say
  /// which optional features of a device it relies on.
  bool isImported;
  std::set<uint32_t> given;
  std::set<uint32_t> needed;
  std::set<uint32_t> implied;
  std::set<std::string> extensions;
  llvm::MapVector<const grammar::Requirements *, Location> choices;
  /// Where each capability was first needed.
  DenseMap<uint32_t, Location> origins;
  uint8_t declaredNarrow = 0;
  uint8_t storedNarrow = 0;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_EXPORT_FEATURES_H
