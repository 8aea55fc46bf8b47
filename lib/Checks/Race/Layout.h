// Where the scalars of a type lie in memory.
//
// A workgroup variable without an explicit layout overlaps nothing, so any
// layout will do for it. There each scalar counts as one byte, and there is no
// padding.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_LAYOUT_H
#define SHADERDIALECT_LIB_CHECKS_RACE_LAYOUT_H

#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader::race {

/// A type, with what its surroundings say of its layout.
struct Part {
  /// The part at `index`; its type is null if there is none.
  Part enter(uint64_t index) const;

  Type type;
  bool isExplicit = false;
  /// The decorations of the innermost struct member that holds it.
  DictionaryAttr member = {};
  LaidOutType bytes{type};
};

struct Leaf {
  uint64_t offset, bytes;
  SmallVector<int64_t, 3> path;
};

class Layout {
public:
  explicit Layout(const SymbolTable &symbols) : symbols(symbols) {}

  /// Appends the scalars of `part` by offset. Appends none if they are very
  /// many, or if a specialization constant decides how many.
  void findLeaves(const Part &part, SmallVectorImpl<Leaf> &leaves);

  /// At least the bytes that `part` takes.
  Value emitSize(Emitter &emit, const Part &part);

  /// Where the part `index` starts within `holder`.
  Value emitOffset(Emitter &emit, const Part &holder, OpFoldResult index);

  /// The same, unless a specialization constant decides it.
  std::optional<uint64_t> getOffset(const Part &holder, uint64_t index);

  /// An integer, or the symbol of a specialization constant, as an i32.
  Value emitWord(Emitter &emit, OpFoldResult value) const;

private:
  std::optional<uint64_t> countScalars(Type type);
  void addLeaves(const Part &part, Leaf at, SmallVectorImpl<Leaf> &leaves);

  const SymbolTable &symbols;
  DenseMap<Type, std::optional<uint64_t>> counts;
};

/// The real size of a number or a device address.
inline uint32_t getScalarBytes(Type type) {
  return LaidOutType(type).getExtent();
}

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_LAYOUT_H
