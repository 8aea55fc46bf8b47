// Whether an access stays within the bytes of a buffer that the host has bound.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDRANGES_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDRANGES_H

#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Checks/TableSlot.h"
#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// The bytes of one access, counted from the start of its block.
class BlockAccess {
public:
  /// Nothing if the check of an index covers the access, as it does in a
  /// storage buffer's runtime array.
  static std::optional<BlockAccess>
  find(Operation *op, const MemoryAccess &access, GlobalOp global);

  uint32_t getSize() const { return size; }

  struct Test {
    Value fits, firstByte, boundBytes;
  };
  /// `state` is the descriptor's, from the host's table.
  Test write(Emitter &emit, Value state) const;

private:
  explicit BlockAccess(BytePlace place) : place(std::move(place)) {}

  BytePlace place;
  uint32_t size = 0;
};

/// The state of an element of a descriptor array, which must exist.
Value loadElementState(Emitter &emit, TableSlot slot, Value element);

/// The length of the runtime array of `buffer` by the host's table, where
/// `noteSlot` and the table tell it, and else what `otherwise` gives.
Value getBoundLength(Emitter &emit, Value buffer, GlobalOp global,
                     function_ref<Value()> otherwise);

/// A range may end inside an element, as after the last vec3 of an array. That
/// element is not in `length`, the array's own; this adds it if the range holds
/// what `pointer` leads to in it.
Value countLastElement(Emitter &emit, Value length, Value buffer,
                       GlobalOp global, Value pointer);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_BOUNDRANGES_H
