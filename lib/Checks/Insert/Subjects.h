// How a report names the memory of an access, and where it places the access.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_SUBJECTS_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_SUBJECTS_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// The user's name for a place in memory, such as `grid.cells[].count`.
class Place {
public:
  /// Where `value` leads, or for an image, where it was loaded from. A device
  /// address goes by the name of the place that it was loaded from, and so does
  /// a compiler's copy. The names that compilers make up are left out.
  Place(Value value, const SymbolTable &symbols);

  /// Steps to the part `index` of `holder`, which is the type of this place.
  void enter(Type holder, int64_t index);

  /// Without quotes; empty if the program gives none.
  StringRef getName() const { return name; }

  /// The variable that the place lies in; null if that is not known.
  GlobalOp getGlobal() const { return global; }

  /// The name in quotes, or else `noun`, such as "an array". Set and binding
  /// follow if `namesBindings`, or if `at` has no line of source to tell them.
  std::string describe(StringRef noun, Location at, bool namesBindings) const;

private:
  void start(Value root, const SymbolTable &symbols);

  std::string name;
  GlobalOp global;
  spv::StorageClass storage = spv::StorageClass::UniformConstant;
  /// Whether it is a compiler's copy of a constant.
  bool isConstant = false;
};

/// How the user counts in the runtime array of a buffer.
enum class Addressing : uint8_t { Elements, Bytes, PerhapsBytes };

/// For `index` into the array that ends `buffer`. DXC marks a byte-address
/// buffer. Slang and glslang do not, but divide each address by the stride.
Addressing getAddressing(GlobalOp buffer, Value index);

/// Where to report a failure of `op`: at its own line, or if it has none, at
/// that of the nearest op which computes its pointer or image.
Location getAccessLocation(Operation *op);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_SUBJECTS_H
