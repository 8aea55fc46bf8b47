#include "PlanWriter.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace shaderdialect::layer::proof {

/// The layer follows a plan by recursion, on the program's own threads.
constexpr uint32_t kDeepestNesting = 64;
constexpr size_t kMostRegisters = 200000;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Register PlanWriter::add(std::vector<Step> &steps, Step step, bool isWild) {
  hasGivenUp |= registers.size() > kMostRegisters;
  step.result = registers.size();
  registers.push_back(
      {step.bits, step.op == Op::Constant && step.bits == 1 && step.number != 0,
       isWild});
  return steps.emplace_back(std::move(step)).result;
}

Register PlanWriter::constant(uint64_t number, uint8_t bits) {
  Register &known = constants[{number, bits}];
  if (known == 0)
    known = add(start, {Op::Constant, bits, false, 0, {}, number});
  return known;
}

Register PlanWriter::input(const Input &input) {
  for (auto &[known, value] : inputs) {
    if (known.source != input.source || known.set != input.set ||
        known.index != input.index)
      continue;
    if (known.message.empty())
      known = input;
    return value;
  }
  Register value = add(start, {Op::Input, 32, false, 0, {}, inputs.size()});
  return inputs.emplace_back(input, value).second;
}

Register PlanWriter::atStart(llvm::function_ref<Register()> body) {
  std::vector<Step> outer = std::exchange(current, {});
  Register result = body();
  llvm::move(std::exchange(current, std::move(outer)),
             std::back_inserter(start));
  return result;
}

Register PlanWriter::unknown(uint8_t bits) {
  return bits == 0 ? 0 : add(current, {Op::Unknown, bits}, /*isWild=*/true);
}

/// The prover has only And and Not for conditions.
Register PlanWriter::applyToConditions(Op op, Register left, Register right) {
  if (op == Op::And && (registers[left].isTrue || registers[right].isTrue))
    return registers[left].isTrue ? right : left;
  if (op == Op::And)
    return add(current, {op, 1, false, 0, {left, right}},
               registers[left].isWild || registers[right].isWild);
  if (op == Op::Or)
    return apply(Op::Not,
                 apply(Op::And, {apply(Op::Not, left), apply(Op::Not, right)}));
  if (op == Op::Xor)
    return apply(Op::Select, {right, apply(Op::Not, left), left});
  if (op == Op::Equal)
    return apply(Op::Select, {right, left, apply(Op::Not, left)});
  return unknown(1);
}

Register PlanWriter::apply(Op op, llvm::ArrayRef<Register> operands,
                           bool isSigned) {
  assert(!llvm::is_contained(operands, 0) && "the operands are integers");
  uint8_t bits = getBits(operands.back());
  if (op == Op::Select && registers[operands[0]].isTrue)
    return operands[1];
  if (bits == 1 && operands.size() == 2)
    return applyToConditions(op, operands[0], operands[1]);
  Step step{op, op == Op::Less || op == Op::Equal ? uint8_t{1} : bits,
            isSigned};
  llvm::copy(operands, step.operands.begin());
  auto isWild = [&](Register operand) { return registers[operand].isWild; };
  if (op == Op::Remainder)
    return add(current, step, isWild(operands[1]));
  bool canBound =
      llvm::is_contained({Op::And, Op::Minimum, Op::Maximum, Op::Select}, op);
  return add(current, step,
             op != Op::ShiftRight &&
                 (canBound ? llvm::all_of(operands, isWild)
                           : llvm::any_of(operands, isWild)));
}

Register PlanWriter::resize(Register value, uint8_t bits, bool isSigned) {
  uint8_t from = getBits(value);
  if (from == bits)
    return value;
  if (from == 1)
    return apply(Op::Select, {value, constant(isSigned ? UINT64_MAX : 1, bits),
                              constant(0, bits)});
  if (bits == 1)
    return apply(Op::Less, {constant(0, from),
                            apply(Op::And, {value, constant(1, from)})});
  return add(current, {Op::Resize, bits, isSigned, 0, {value}},
             registers[value].isWild && std::min(from, bits) >= 32);
}

uint32_t PlanWriter::addVariables(uint32_t count) {
  return std::exchange(variables, variables + count) + 1;
}

Register PlanWriter::get(uint32_t variable, uint8_t bits) {
  return bits == 0 ? 0 : add(current, {Op::Get, bits, false, 0, {}, variable});
}

void PlanWriter::set(uint32_t variable, Register value) {
  current.push_back({Op::Set, 0, false, 0, {value}, variable});
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void PlanWriter::check(Register condition) {
  // Hardly any dispatch could be proven, and a plan would only delay the
  // instrumented pipeline.
  hasGivenUp |= registers[condition].isWild;
  if (!registers[condition].isTrue)
    current.push_back({Op::Check, 0, false, 0, {condition}});
}

std::vector<Step> PlanWriter::nest(Body body) {
  std::vector<Step> outer = std::exchange(current, {});
  hasGivenUp |= ++depth > kDeepestNesting;
  if (depth <= kDeepestNesting)
    body();
  --depth;
  return std::exchange(current, std::move(outer));
}

void PlanWriter::branch(Register condition, Body body, Body otherwise) {
  Step step{Op::If, 0, false, 0, {condition}, 0, nest(body), nest(otherwise)};
  current.push_back(std::move(step));
}

void PlanWriter::block(llvm::function_ref<void(uint32_t)> body) {
  uint32_t label = labels++;
  Step step{Op::Block, 0, false, 0, {}, label, nest([&] { body(label); })};
  current.push_back(std::move(step));
}

void PlanWriter::loop(Body body) {
  Step step{Op::Loop, 0, false, 0, {}, 0, nest(body)};
  current.push_back(std::move(step));
}

void PlanWriter::leave(uint32_t label) {
  current.push_back({Op::Break, 0, false, 0, {}, label});
}

//===----------------------------------------------------------------------===//
// Slicing
//===----------------------------------------------------------------------===//

namespace {
class Slicer {
public:
  Slicer(size_t registers, size_t variables, size_t labels,
         const llvm::DenseSet<uint32_t> &distrusted)
      : registers(registers), variables(variables + 1), labels(labels),
        distrusted(distrusted) {}

  /// Leaves what the checks need, with variables and inputs numbered anew.
  void run(Plan &plan, llvm::ArrayRef<std::pair<Input, Register>> inputs) {
    size_t before = 0;
    do {
      before = kept.size();
      mark(plan.steps);
    } while (before != kept.size());
    plan.steps = sweep(plan.steps);
    plan.variables = numbers.size();
    for (Step &step : plan.steps)
      if (step.op == Op::Input)
        plan.inputs.push_back(
            inputs[std::exchange(step.number, plan.inputs.size())].first);
  }

private:
  /// Says whether any of `steps` is needed.
  bool mark(std::vector<Step> &steps) {
    bool hasAny = false;
    for (Step &step : llvm::reverse(steps)) {
      if (step.op == Op::Get && distrusted.contains(step.number))
        step.op = Op::Unknown;
      bool isNeeded = mark(step.body);
      isNeeded |= mark(step.otherwise);
      isNeeded |= step.op == Op::Check ||
                  (step.result != 0 && registers[step.result]) ||
                  (step.op == Op::Set && variables[step.number]) ||
                  (step.op == Op::Break && labels[step.number]);
      if (!isNeeded)
        continue;
      hasAny = true;
      kept.insert(&step);
      for (Register operand : step.operands)
        registers.set(operand);
      if (step.op == Op::Get)
        variables.set(step.number);
      if (step.op == Op::Block)
        labels.set(step.number);
    }
    return hasAny;
  }

  std::vector<Step> sweep(std::vector<Step> &steps) {
    std::vector<Step> left;
    for (Step &step : steps) {
      if (!kept.contains(&step))
        continue;
      step.body = sweep(step.body);
      step.otherwise = sweep(step.otherwise);
      if (step.op == Op::Get || step.op == Op::Set)
        step.number =
            numbers.try_emplace(step.number, numbers.size() + 1).first->second;
      left.push_back(std::move(step));
    }
    return left;
  }

  llvm::BitVector registers, variables, labels;
  const llvm::DenseSet<uint32_t> &distrusted;
  llvm::DenseSet<const Step *> kept;
  std::map<uint64_t, uint64_t> numbers;
};
} // namespace

Plan PlanWriter::finish() {
  Plan plan;
  if (hasGivenUp)
    return plan;
  plan.steps = std::move(start);
  llvm::move(current, std::back_inserter(plan.steps));
  plan.registers = registers.size();
  Slicer(registers.size(), variables, labels, distrusted).run(plan, inputs);
  return plan;
}

} // namespace shaderdialect::layer::proof
