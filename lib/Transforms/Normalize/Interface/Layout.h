// Vulkan's rules for where values lie in a buffer.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_LAYOUT_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_LAYOUT_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

/// A type with its offsets and strides, and with signless for unsigned.
struct LaidOut {
  Type type;
  uint64_t size = 0, alignment = 1;
  /// For a matrix or an array of them; the member that holds it states this.
  uint64_t matrixStride = 0;
  /// Whether it is a runtime array, or ends in one.
  bool isOpen = false;
};

/// Lays out a number, vector, matrix, array, struct or memref by the rule of
/// `param`. Offsets and strides that the type states are checked and kept.
FailureOr<LaidOut> layOut(Location loc, Type type, ParamAttr param);

/// Builds a laid-out struct, member by member.
class StructLayout {
public:
  explicit StructLayout(Location loc) : loc(loc) {}

  /// Adds a member at the next offset that suits it, or at `offset`.
  LogicalResult add(Location at, StringRef name, const LaidOut &member,
                    std::optional<uint64_t> offset = std::nullopt,
                    DictionaryAttr given = {});

  LaidOut finish(StringRef label = "", uint64_t leastAlignment = 1) const;

private:
  Location loc;
  LaidOut whole;
  SmallVector<Type> types;
  SmallVector<StringAttr> names;
  SmallVector<DictionaryAttr> decorations;
};

/// `type` as the outermost struct of a buffer.
StructType getBlock(Type type, StringRef decoration = "Block");

/// `type` with signless integers in place of unsigned ones, at any depth. They
/// are one type in SPIR-V.
Type withoutUnsigned(Type type);

/// Removes offsets and strides from the types of values and variables, where
/// SPIR-V forbids them. Types that a declared global needs keep theirs.
void stripLayouts(ModuleOp module);

/// `type` without its own offsets or stride; its parts keep theirs.
Type stripOuterLayout(Type type);

/// For an imported module: gives variables that Vulkan allows no layout
/// (VUID-StandaloneSpirv-None-10684) types without one. Drivers ignore it
/// there, and wgpu leaves it.
void dropForbiddenLayouts(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_INTERFACE_LAYOUT_H
