// Writes the steps of a plan, and drops those that no check depends on.

#ifndef SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANWRITER_H
#define SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANWRITER_H

#include "Proof/Plan.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace shaderdialect::layer::proof {

/// 0 stands for a value that is no integer.
using Register = uint32_t;

class PlanWriter {
public:
  uint8_t getBits(Register value) const { return registers[value].bits; }

  Register constant(uint64_t number, uint8_t bits = 32);
  /// Equal inputs share a register.
  Register input(const Input &input);
  /// Puts the steps of `body` before all others, so that its result is the same
  /// for a whole invocation. It may use only constants, inputs and such
  /// results.
  Register atStart(llvm::function_ref<Register()> body);
  /// A value of which the host knows nothing, such as a word of a buffer.
  Register unknown(uint8_t bits);

  /// The result is as wide as the last operand, or is a condition.
  Register apply(Op op, llvm::ArrayRef<Register> operands,
                 bool isSigned = false);
  Register resize(Register value, uint8_t bits, bool isSigned);

  /// Returns the first of `count` new variables.
  uint32_t addVariables(uint32_t count);
  Register get(uint32_t variable, uint8_t bits);
  void set(uint32_t variable, Register value);
  /// For a variable that may change in ways that the plan does not show.
  void distrust(uint32_t variable) { distrusted.insert(variable); }

  using Body = llvm::function_ref<void()>;
  void check(Register condition);
  void branch(Register condition, Body body, Body otherwise);
  void block(llvm::function_ref<void(uint32_t label)> body);
  void loop(Body body);
  void leave(uint32_t label);

  /// The shader gets no plan.
  void giveUp() { hasGivenUp = true; }
  bool isInVain() const { return hasGivenUp; }

  /// It has no steps if the writer gave up, or if there is no check.
  Plan finish();

private:
  struct Known {
    uint8_t bits = 0;
    bool isTrue = false;
    /// Whether it is computed from unknown values, with nothing to bound it.
    bool isWild = false;
  };

  Register add(std::vector<Step> &steps, Step step, bool isWild = false);
  Register applyToConditions(Op op, Register left, Register right);
  std::vector<Step> nest(Body body);

  /// Constants and inputs come before all other steps.
  std::vector<Step> start, current;
  std::vector<Known> registers{Known()};
  std::map<std::pair<uint64_t, uint8_t>, Register> constants;
  std::vector<std::pair<Input, Register>> inputs;
  llvm::DenseSet<uint32_t> distrusted;
  uint32_t variables = 0, labels = 0, depth = 0;
  bool hasGivenUp = false;
};

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_TOOLS_SHADER_SANITIZE_WORKER_PLANWRITER_H
