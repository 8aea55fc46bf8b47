// Which descriptors an op uses.
//
// Loading a descriptor, or making a pointer into its buffer, is not yet a use:
// an optimizer may move that above the test which makes it safe. The use is the
// op that reads, writes, samples or asks for a size.

#ifndef SHADERDIALECT_LIB_CHECKS_INSERT_DESCRIPTORUSES_H
#define SHADERDIALECT_LIB_CHECKS_INSERT_DESCRIPTORUSES_H

#include "ShaderDialect/IR/ShaderOps.h"

namespace mlir::shader {

struct DescriptorUse {
  /// The operand of the user that leads to the descriptor.
  unsigned operand;
  GlobalOp global;
  /// For an array of descriptors, the access whose first index chooses one.
  AccessOp choice;
};

struct DescriptorUses {
  static DescriptorUses find(Operation *user, const SymbolTable &symbols);

  /// An operand that combines an image and a sampler gives two.
  SmallVector<DescriptorUse, 2> uses;
  /// The ops from the variables to the user, each after those that it needs.
  SetVector<Operation *> steps;
  /// Whether the user also takes a descriptor that could not be traced.
  bool hasUnknown = false;
};

/// Whether a value of `type` is a descriptor, or may lead into one's buffer.
bool mayBeDescriptor(Type type);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_INSERT_DESCRIPTORUSES_H
