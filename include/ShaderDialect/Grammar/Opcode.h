// SPIR-V's instructions as one enum, generated from the grammar.

#ifndef SHADERDIALECT_GRAMMAR_OPCODE_H
#define SHADERDIALECT_GRAMMAR_OPCODE_H

#include <cstdint>

namespace mlir::shader {

/// A core instruction has its own number, and its name without "Op". One of an
/// extended set has the set's number in its high half, and one of GLSL.std.450
/// has "Glsl" before its name.
enum class Opcode : uint32_t {
#include "ShaderDialect/Grammar/Opcodes.inc"
  None = 0xffffffff,
};

template <typename... Others>
bool isOneOf(Opcode code, Others... others) {
  return ((code == others) || ...);
}

} // namespace mlir::shader

#endif // SHADERDIALECT_GRAMMAR_OPCODE_H
