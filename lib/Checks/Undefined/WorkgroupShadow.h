// The shadow of workgroup memory.
//
// It is one array of words, with a field of 1, 2 or 4 bits for each leaf:
//
//   0      never written
//   1      defined
//   2 + n  a copy of an undefined value from the nth origin that can be stored
//
// Neighbouring leaves share a word, so every access is a relaxed atomic, which
// the program's own barriers order as they do the leaves. The entry point
// clears the array and passes a barrier before anything else.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_WORKGROUPSHADOW_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_WORKGROUPSHADOW_H

#include "Reach.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShadowBuilder.h"

namespace mlir::shader::undefined {

class WorkgroupShadow {
public:
  /// `limit` is the device's, in bytes.
  WorkgroupShadow(const Program &program, const Origins &origins,
                  const Reach &reach, Globals &globals,
                  std::optional<uint64_t> limit);

  /// The objects that need a shadow, and for which there is no room.
  ArrayRef<const Object *> getLeftOut() const { return leftOut; }

  /// These do nothing for an object without a shadow.
  Value load(ShadowBuilder &emit, const Part &part);
  void store(ShadowBuilder &emit, const Part &part, Shadow shadow);
  void emitPrologue(ShadowBuilder &emit, EntryOp entry);

private:
  struct Slot {
    unsigned firstWord, width;
    Tag fresh;
    SmallVector<Tag, 2> stored;
  };
  /// Leaves that lie in one word, from bit `shift` on.
  struct Run {
    Value word, shift;
    unsigned first, count;
  };

  SmallVector<Run> locate(ShadowBuilder &emit, const Part &part,
                          const Slot &slot, Value &isInside);
  void storeMany(ShadowBuilder &emit, const Part &part);
  static Value encode(ShadowBuilder &emit, const Slot &slot, Value tag);
  static Value decode(ShadowBuilder &emit, const Slot &slot, Value code);

  Globals &globals;
  DenseMap<const Object *, Slot> slots;
  SmallVector<const Object *> leftOut;
  DenseSet<Operation *> entries;
  GlobalOp array;
  unsigned words = 0;
};

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_WORKGROUPSHADOW_H
