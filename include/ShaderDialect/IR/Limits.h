// The limits that docs/limits.md states.

#ifndef SHADERDIALECT_IR_LIMITS_H
#define SHADERDIALECT_IR_LIMITS_H

#include <cstddef>

namespace mlir::shader {

constexpr size_t kMaxInputBytes = size_t{256} << 20;

/// SPIR-V's universal limit on structured control flow.
constexpr unsigned kMaxNesting = 1023;

/// Brackets in MLIR text. The parser recurses on each.
constexpr unsigned kMaxBracketDepth = 4096;

/// The stack that the deepest input within these limits needs, with room.
constexpr unsigned kStackBytes = 256U << 20;

} // namespace mlir::shader

#endif // SHADERDIALECT_IR_LIMITS_H
