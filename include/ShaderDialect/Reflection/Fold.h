// The arithmetic of specialization constants.

#ifndef SHADERDIALECT_REFLECTION_FOLD_H
#define SHADERDIALECT_REFLECTION_FOLD_H

#include <spirv/unified1/spirv.hpp11>

#include <cstdint>
#include <optional>
#include <vector>

namespace shaderdialect::reflection {

/// A zero-extended integer or boolean.
struct Number {
  uint64_t bits = 0;
  uint32_t width = 32;
};

/// Evaluates an integer or logical operation of OpSpecConstantOp. The bits past
/// the result's width mean nothing.
std::optional<uint64_t> foldOperation(spv::Op opcode,
                                      const std::vector<Number> &operands);

} // namespace shaderdialect::reflection

#endif // SHADERDIALECT_REFLECTION_FOLD_H
