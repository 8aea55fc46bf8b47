#include "Proof/Prover.h"
#include "Proof/Arithmetic.h"

#include <algorithm>
#include <utility>

namespace shaderdialect::layer::proof {

/// A loop that halves or doubles a constant ends within this many iterations.
constexpr unsigned kMostPeeled = 64;
/// A proof by counting covers this many iterations, and counters that move this
/// far. A larger guess would let more of a loop's arithmetic seem to wrap.
constexpr Int kMostIterations = getPowerOfTwo(20);
constexpr Int kLongestWay = getPowerOfTwo(30);

namespace {
/// What is known where an invocation stands.
struct State {
  Facts facts;
  /// Null stands for any value.
  std::vector<const Value *> variables;
};

/// A break that has not yet reached the end of its block.
struct Exit {
  uint64_t label;
  State state;
};

/// The variables that a loop changes. Each has what one iteration adds to it,
/// if that is always the same.
using Strides = std::map<uint64_t, std::optional<Int>>;

class Interpreter {
public:
  Interpreter(const Plan &plan, const std::vector<uint32_t> &inputs,
              int64_t &fuel)
      : inputs(inputs), fuel(fuel), math(fuel), registers(plan.registers + 1) {}

  /// Says whether an invocation may come out at the end of `steps`.
  bool run(const std::vector<Step> &steps, State &state) {
    return std::all_of(steps.begin(), steps.end(), [&](const Step &step) {
      mayFail |= --fuel <= 0;
      return !mayFail && run(step, state);
    });
  }

  bool mayFail = false;

private:
  bool run(const Step &step, State &state);
  bool runIf(const Step &step, State &state);
  bool runBlock(const Step &step, State &state);
  void runLoop(const Step &loop, State state);
  Strides findStrides(const Step &loop, State state);
  bool runCounting(const Step &loop, State state, const Strides &strides,
                   Int most);
  State join(std::vector<State> states, const Value *condition);
  State copy(const State &state) {
    math.solver.chargeFor(state.facts.size() + state.variables.size());
    return state;
  }
  void findWritten(const std::vector<Step> &steps, Strides &strides);

  const std::vector<uint32_t> &inputs;
  int64_t &fuel;
  Arithmetic math;
  std::vector<const Value *> registers;
  std::vector<Exit> exits;
  /// Off while the strides of a loop are being found.
  bool judgesChecks = true;
};
} // namespace

bool Interpreter::run(const Step &step, State &state) {
  std::array<const Value *, 3> operands{registers[step.operands[0]],
                                        registers[step.operands[1]],
                                        registers[step.operands[2]]};
  const Value *&result = registers[step.result];
  switch (step.op) {
  case Op::Constant:
    result = math.make(step.number, step.bits);
    return true;
  case Op::Input:
    result = math.make(inputs[step.number], step.bits);
    return true;
  case Op::Unknown:
    result = math.makeUnknown(step.bits);
    return true;
  case Op::Get: {
    const Value *variable = state.variables[step.number];
    result = variable ? variable : math.makeUnknown(step.bits);
    return true;
  }
  case Op::Set:
    state.variables[step.number] = operands[0];
    return true;
  case Op::Check:
    if (judgesChecks) {
      Facts facts = state.facts;
      mayFail = math.assume(facts, operands[0], false);
    }
    return true;
  case Op::If:
    return runIf(step, state);
  case Op::Block:
    return runBlock(step, state);
  case Op::Loop:
    runLoop(step, std::move(state));
    return false;
  case Op::Break:
    exits.push_back({step.number, std::move(state)});
    return false;
  default:
    result = math.apply(state.facts, step, operands);
    return true;
  }
}

State Interpreter::join(std::vector<State> states, const Value *condition) {
  if (states.size() == 1)
    return std::move(states.front());
  State joined = copy(states.front());
  math.solver.chargeFor(states.size() * joined.variables.size());
  for (const State &state : states)
    joined.facts.erase(std::mismatch(joined.facts.begin(), joined.facts.end(),
                                     state.facts.begin(), state.facts.end())
                           .first,
                       joined.facts.end());
  std::vector<Arithmetic::Arrival> arrivals;
  for (size_t index = 0; index < joined.variables.size(); ++index) {
    arrivals.clear();
    for (const State &state : states)
      if (const Value *value = state.variables[index])
        arrivals.push_back({&state.facts, value});
    joined.variables[index] = arrivals.size() == states.size()
                                  ? math.join(arrivals, condition)
                                  : nullptr;
  }
  return joined;
}

bool Interpreter::runIf(const Step &step, State &state) {
  const Value *condition = registers[step.operands[0]];
  std::vector<State> ends;
  for (bool truth : {true, false}) {
    State arm = copy(state);
    if (math.assume(arm.facts, condition, truth) &&
        run(truth ? step.body : step.otherwise, arm))
      ends.push_back(std::move(arm));
  }
  if (ends.empty())
    return false;
  state = join(std::move(ends), condition);
  return true;
}

bool Interpreter::runBlock(const Step &step, State &state) {
  auto earlier = static_cast<ptrdiff_t>(exits.size());
  std::vector<State> ends;
  if (run(step.body, state))
    ends.push_back(std::move(state));
  auto own = std::partition(
      exits.begin() + earlier, exits.end(),
      [&](const Exit &exit) { return exit.label != step.number; });
  for (auto exit = own; exit != exits.end(); ++exit)
    ends.push_back(std::move(exit->state));
  exits.erase(own, exits.end());
  if (ends.empty())
    return false;
  state = join(std::move(ends), nullptr);
  return true;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

void Interpreter::findWritten(const std::vector<Step> &steps,
                              Strides &strides) {
  math.solver.chargeFor(steps.size());
  for (const Step &step : steps) {
    if (step.op == Op::Set)
      strides[step.number] = std::nullopt;
    findWritten(step.body, strides);
    findWritten(step.otherwise, strides);
  }
}

/// Runs the body once from any values of its variables.
Strides Interpreter::findStrides(const Step &loop, State state) {
  Strides strides;
  findWritten(loop.body, strides);
  for (const auto &[number, stride] : strides)
    if (const Value *&variable = state.variables[number])
      variable = math.makeUnknown(variable->bits);
  std::vector<const Value *> before = state.variables;
  size_t earlier = exits.size();
  bool judged = std::exchange(judgesChecks, false);
  bool repeats = run(loop.body, state);
  judgesChecks = judged;
  exits.resize(earlier);
  for (auto &[number, stride] : strides) {
    const Value *first = before[number];
    const Value *next = repeats ? state.variables[number] : nullptr;
    // Two nulls may stand for different values.
    if (!repeats || (first && first == next))
      stride = 0;
    else if (first && next && first->bits != 1)
      if (Form change = next->form - first->form; change.isConstant())
        stride = change.constant;
  }
  return strides;
}

/// Runs the body for all iterations at once: each variable with a stride is its
/// first value plus that many strides. The count is taken to be at most `most`,
/// which holds by induction if no iteration with that count repeats. Says
/// whether none does.
bool Interpreter::runCounting(const Step &loop, State state,
                              const Strides &strides, Int most) {
  Form count = math.solver.addSymbol({0, most});
  for (const auto &[number, stride] : strides)
    if (const Value *&variable = state.variables[number];
        variable && stride != 0)
      variable =
          stride ? math.make(variable->form + count * *stride, variable->bits)
                 : math.makeUnknown(variable->bits);
  size_t earlier = exits.size();
  Int last = run(loop.body, state)
                 ? math.solver.getRange(state.facts, count).high + 1
                 : 0;
  if (last > most) {
    exits.resize(earlier);
    return false;
  }
  for (size_t index = earlier; index < exits.size(); ++index) {
    State &exit = exits[index].state;
    math.solver.assume(exit.facts, count - last);
    // An exact count gives an outer loop its strides.
    if (count.isConstant() || !math.solver.isAtLeast(exit.facts, count, last))
      continue;
    for (const auto &[number, stride] : strides)
      if (const Value *&variable = exit.variables[number];
          variable && variable->bits != 1)
        variable =
            math.make(variable->form.substitute(count.terms[0].symbol, last),
                      variable->bits);
  }
  return true;
}

void Interpreter::runLoop(const Step &loop, State state) {
  Strides strides = findStrides(loop, copy(state));
  auto hasIrregularConstant = [&] {
    return std::any_of(strides.begin(), strides.end(), [&](const auto &entry) {
      const Value *variable = state.variables[entry.first];
      return !entry.second && variable && variable->bits != 1 &&
             variable->form.isConstant();
    });
  };
  for (unsigned peeled = 0; peeled < kMostPeeled && hasIrregularConstant();
       ++peeled)
    if (!run(loop.body, state))
      return;

  // A counter that falls to 0 would wrap if the guess were any larger.
  Int most = kMostIterations, untilZero = 0;
  bool counts = false;
  for (const auto &[number, stride] : strides) {
    const Value *variable = state.variables[number];
    if (!variable || stride.value_or(0) == 0)
      continue;
    counts = true;
    most = std::min(most, kLongestWay / getMagnitude(*stride));
    if (*stride < 0)
      untilZero =
          math.solver.getRange(state.facts, variable->form).low / -*stride;
  }
  for (Int guess : {std::min(untilZero, most), most})
    if (counts && guess > 0 && runCounting(loop, copy(state), strides, guess))
      return;
  for (const auto &[number, stride] : strides)
    if (const Value *&variable = state.variables[number];
        variable && stride != 0)
      variable = math.makeUnknown(variable->bits);
  run(loop.body, state);
}

bool prove(const Plan &plan, const std::vector<uint32_t> &inputs,
           int64_t &fuel) {
  Interpreter interpreter(plan, inputs, fuel);
  State state{{}, std::vector<const Value *>(plan.variables + 1)};
  interpreter.run(plan.steps, state);
  return !interpreter.mayFail && fuel > 0;
}

} // namespace shaderdialect::layer::proof
