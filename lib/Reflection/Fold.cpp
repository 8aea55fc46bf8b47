#include "ShaderDialect/Reflection/Fold.h"
#include "ShaderDialect/Support/Scalar.h"

namespace shaderdialect::reflection {

std::optional<uint64_t> foldOperation(spv::Op opcode,
                                      const std::vector<Number> &operands) {
  using spv::Op;
  if (operands.empty())
    return std::nullopt;
  const Number &first = operands.front();
  const Number &last = operands.back();
  uint64_t a = first.bits;
  uint64_t b = last.bits;
  int64_t signedA = signExtend(a, first.width);
  int64_t signedB = signExtend(b, last.width);
  // SPIR-V leaves a division by zero undefined, so any result will do. Dividing
  // by -1 can trap, and is a negation with no remainder.
  bool divides = signedB != 0 && signedB != -1;
  int64_t remainder = divides ? signedA % signedB : 0;
  switch (opcode) {
    // clang-format off
  case Op::OpUConvert: return a;
  case Op::OpSConvert: return signedA;
  case Op::OpSNegate: return 0 - a;
  case Op::OpNot: case Op::OpLogicalNot: return ~a;
  case Op::OpIAdd: return a + b;
  case Op::OpISub: return a - b;
  case Op::OpIMul: return a * b;
  case Op::OpUDiv: return b == 0 ? 0 : a / b;
  case Op::OpUMod: return b == 0 ? 0 : a % b;
  case Op::OpSDiv: return divides ? signedA / signedB : 0 - a;
  case Op::OpSRem: return remainder;
  case Op::OpSMod:
    return remainder != 0 && (remainder < 0) != (signedB < 0) ? remainder + signedB : remainder;
  case Op::OpShiftLeftLogical: return a << (b % 64);
  case Op::OpShiftRightLogical: return a >> (b % 64);
  case Op::OpShiftRightArithmetic: return signedA >> (b % 64);
  case Op::OpBitwiseAnd: case Op::OpLogicalAnd: return a & b;
  case Op::OpBitwiseOr: case Op::OpLogicalOr: return a | b;
  case Op::OpBitwiseXor: return a ^ b;
  case Op::OpIEqual: case Op::OpLogicalEqual: return a == b;
  case Op::OpINotEqual: case Op::OpLogicalNotEqual: return a != b;
  case Op::OpULessThan: return a < b;
  case Op::OpULessThanEqual: return a <= b;
  case Op::OpUGreaterThan: return a > b;
  case Op::OpUGreaterThanEqual: return a >= b;
  case Op::OpSLessThan: return signedA < signedB;
  case Op::OpSLessThanEqual: return signedA <= signedB;
  case Op::OpSGreaterThan: return signedA > signedB;
  case Op::OpSGreaterThanEqual: return signedA >= signedB;
  case Op::OpSelect: return a ? operands[operands.size() / 2].bits : b;
  default: return std::nullopt;
    // clang-format on
  }
}

} // namespace shaderdialect::reflection
