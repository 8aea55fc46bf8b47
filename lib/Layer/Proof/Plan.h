// A *plan* is what remains of a compute shader when only its checks are kept,
// with the integers and the control flow that they depend on. The worker makes
// it, and the layer uses it to prove that one dispatch cannot fail.
//
// A step writes its result to a *register*, which no other step writes. A value
// that crosses control flow or lies in private memory goes through a
// *variable*. Both are numbered from 1.

#ifndef SHADERDIALECT_LIB_LAYER_PROOF_PLAN_H
#define SHADERDIALECT_LIB_LAYER_PROOF_PLAN_H

#include "Findings/Entry.h"

#include <array>

namespace shaderdialect::layer::proof {

enum class Op : uint8_t {
  Constant, ///< `number`
  Input,    ///< The plan's input `number`
  Unknown,  ///< Any value
  Below,    ///< Any value from 0 up to, and without, the operand

  // These wrap, and take `isSigned` where it matters.
  Add,
  Subtract,
  Multiply,
  MultiplyHigh,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
  Minimum,
  Maximum,
  Resize,

  // A condition has one bit. Of the ops above, only And takes conditions.
  Less,
  Equal,
  Not,
  Select,

  Get,   ///< Reads variable `number`
  Set,   ///< Writes variable `number`; without an operand, any value
  Check, ///< The operand must hold
  If,    ///< Runs `body` or `otherwise`
  Block, ///< Runs `body`; `number` is its label
  Loop,  ///< Runs `body` until a Break leaves it
  Break, ///< Goes to the end of the block with the label `number`
};

struct Step {
  Op op = Op::Unknown;
  /// The width of the result.
  uint8_t bits = 0;
  bool isSigned = false;
  uint32_t result = 0;
  /// Registers, with 0 for none.
  std::array<uint32_t, 3> operands{};
  uint64_t number = 0;
  std::vector<Step> body = {}, otherwise = {};
};

/// A word that the host knows when it records a dispatch.
struct Input {
  enum class Source : uint8_t {
    Workgroups,   ///< The count in dimension `index`
    SubgroupSize, ///< One of those that the device may choose
    Pushed,       ///< Word `index` of the push constants
    Descriptor,   ///< The state of slot `index` of `set`
  };
  Source source = Source::Workgroups;
  uint32_t set = 0, index = 0;
  /// For a descriptor: the finding if it is destroyed, at its first use.
  std::string message = {};
  report::Frame frame = {};
};

struct Plan {
  /// Empty if the shader has no plan.
  std::vector<Step> steps;
  std::vector<Input> inputs;
  uint32_t registers = 0, variables = 0;
};

template <typename Archive>
void fields(Archive &archive, Step &step) {
  archive(step.op, step.bits, step.isSigned, step.result, step.operands[0],
          step.operands[1], step.operands[2], step.number, step.body,
          step.otherwise);
}

template <typename Archive>
void fields(Archive &archive, Input &input) {
  archive(input.source, input.set, input.index, input.message, input.frame);
}

template <typename Archive>
void fields(Archive &archive, Plan &plan) {
  archive(plan.steps, plan.inputs, plan.registers, plan.variables);
}

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_LIB_LAYER_PROOF_PLAN_H
