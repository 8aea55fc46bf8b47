// Device addresses as pairs of words, so that a shader needs no 64-bit
// integers.

#ifndef SHADERDIALECT_TRANSFORMS_ADDRESSES_H
#define SHADERDIALECT_TRANSFORMS_ADDRESSES_H

#include "ShaderDialect/Transforms/Emitter.h"

namespace mlir::shader {

/// An unsigned number of 64 bits.
struct WordPair {
  Value low, high;

  /// From a vector<2xi32>, and back.
  static WordPair split(Emitter &emit, Value vector);
  Value join(Emitter &emit) const;

  WordPair plus(Emitter &emit, Value word) const;
  WordPair minus(Emitter &emit, WordPair other) const;
  Value isAtMost(Emitter &emit, WordPair other) const;
  Value isZero(Emitter &emit) const;

  /// As one word, or `most` if it is larger.
  Value saturate(Emitter &emit, uint32_t most) const;

  /// This where `condition` holds, and otherwise `other`.
  WordPair orElse(Emitter &emit, Value condition, WordPair other) const;
};

/// Lets `module` cast between device addresses and pairs of words.
void allowAddressPairs(ModuleOp module);

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_ADDRESSES_H
