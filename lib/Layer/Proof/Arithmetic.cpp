#include "Proof/Arithmetic.h"

#include <algorithm>
#include <cassert>

namespace shaderdialect::layer::proof {

constexpr unsigned kDeepestCondition = 32;

/// The number nearest to 0 that equals `number` modulo 2^bits.
static Int wrap(Int number, uint8_t bits) {
  Int half = getPowerOfTwo(bits - 1);
  return ((number + half) & (2 * half - 1)) - half;
}

const Value *Arithmetic::make(Form form, uint8_t bits) {
  form.constant = wrap(form.constant, bits);
  for (Form::Term &term : form.terms)
    if (getMagnitude(term.factor) >= getPowerOfTwo(bits))
      term.factor = wrap(term.factor, bits);
  form.terms.erase(
      std::remove_if(form.terms.begin(), form.terms.end(),
                     [](const Form::Term &term) { return term.factor == 0; }),
      form.terms.end());
  return form.isSmall() ? &values.emplace_back(Value{bits, std::move(form)})
                        : makeUnknown(bits);
}

const Value *Arithmetic::makeUnknown(uint8_t bits) {
  Form any = solver.addSymbol({0, getPowerOfTwo(bits) - 1});
  return bits == 1 ? makeCondition(Op::Less, make(0, 8), make(any, 8))
                   : make(any, bits);
}

const Value *Arithmetic::makeCondition(Op op, const Value *left,
                                       const Value *right, bool isSigned) {
  return &values.emplace_back(Value{1, {}, op, isSigned, left, right});
}

std::optional<Form>
Arithmetic::addSymbol(Range range, std::vector<Form> choices, int order) {
  if (!Form(range.low).isSmall() || !Form(range.high).isSmall())
    return std::nullopt;
  return solver.addSymbol(range, std::move(choices), order);
}

/// The number that the shader sees for `form`.
Form Arithmetic::getNumber(Facts &facts, const Form &form, uint8_t bits,
                           bool isSigned) {
  Int count = getPowerOfTwo(bits);
  Int least = isSigned ? -count / 2 : 0;
  if (solver.isAtMost(facts, form, least + count - 1) &&
      solver.isAtLeast(facts, form, least))
    return form;
  std::optional<Solver::Division> wrapped =
      solver.divide(facts, form - least, count);
  return (wrapped ? wrapped->remainder : solver.addSymbol({0, count - 1})) +
         least;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

std::optional<Form> Arithmetic::multiply(Facts &facts, const Value *left,
                                         const Value *right) {
  if (left->form.isConstant())
    std::swap(left, right);
  // The constants of both are below 2^63, so their product fits.
  if (right->form.isConstant())
    return left->form * right->form.constant;
  Range a = solver.getRange(facts, left->form);
  Range b = solver.getRange(facts, right->form);
  for (Int end : {a.low, a.high, b.low, b.high})
    if (getMagnitude(end) > getPowerOfTwo(62))
      return std::nullopt;
  if (a.low == a.high || b.low == b.high)
    return a.low == a.high ? right->form * a.low : left->form * b.low;
  auto [low, high] = std::minmax(
      {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return addSymbol({low, high});
}

/// Rounds toward zero.
std::optional<Form> Arithmetic::divide(Facts &facts, const Form &left,
                                       const Form &right, bool wantsRemainder) {
  Range divisor = solver.getRange(facts, right);
  if (divisor.low <= 0)
    return std::nullopt;
  if (left.isConstant() && divisor.low == divisor.high)
    return wantsRemainder ? left.constant % divisor.low
                          : left.constant / divisor.low;
  if (!solver.isAtLeast(facts, left, 0))
    return std::nullopt;
  if (divisor.low != divisor.high)
    return addSymbol(
        {0, wantsRemainder
                ? divisor.high - 1
                : std::max<Int>(solver.getRange(facts, left).high, 0) /
                      divisor.low});
  std::optional<Solver::Division> division =
      solver.divide(facts, left, divisor.low);
  if (!division)
    return std::nullopt;
  return wantsRemainder ? division->remainder : division->quotient;
}

/// Programs divide `n` by a number that their host knows as
/// `(high(n * m) + n) >> shift`, or the same without the sum.
std::optional<Form> Arithmetic::divideByReciprocal(Facts &facts,
                                                   const Value *product,
                                                   unsigned shift) {
  const Value *added = nullptr;
  if (product->op == Op::Add) {
    bool isLeft = product->left->op == Op::MultiplyHigh;
    added = isLeft ? product->right : product->left;
    product = isLeft ? product->left : product->right;
  }
  if (product->op != Op::MultiplyHigh || product->bits != 32 ||
      !product->right->form.isConstant() ||
      (added && !(added->form == product->left->form)))
    return std::nullopt;
  Form dividend = getNumber(facts, product->left, /*isSigned=*/false);
  Int largest = solver.getRange(facts, dividend).high;
  Int multiplier =
      getNumber(facts, product->right, /*isSigned=*/false).constant +
      (added ? getPowerOfTwo(32) : 0);
  // Below 2^31 the sum cannot wrap.
  if (multiplier == 0 || largest < 0 ||
      largest >= getPowerOfTwo(added ? 31 : 32))
    return std::nullopt;
  Int scale = getPowerOfTwo(32 + shift);
  Int divisor = (scale + multiplier - 1) / multiplier;
  if (largest * (multiplier * divisor - scale) >= scale)
    return std::nullopt;
  return divide(facts, dividend, divisor, /*wantsRemainder=*/false);
}

std::optional<Form> Arithmetic::mask(Facts &facts, Form left, Form right,
                                     uint8_t bits) {
  if (left.isConstant())
    std::swap(left, right);
  if (right.isConstant()) {
    Int ones = right.constant & (getPowerOfTwo(bits) - 1);
    if (left.isConstant() || ones == 0)
      return left.constant & ones;
    // One run of bits is the difference of two remainders.
    Int lowest = ones & -ones;
    Int end = ones + lowest;
    if ((end & (end - 1)) == 0) {
      std::optional<Solver::Division> above =
          solver.divide(facts, left, lowest);
      if (above && end == getPowerOfTwo(bits))
        return above->quotient * lowest;
      if (auto run = above ? solver.divide(facts, above->quotient, end / lowest)
                           : std::nullopt)
        return run->remainder * lowest;
    }
  }
  auto getHigh = [&](const Form &form) {
    return solver
        .getRange(facts, getNumber(facts, form, bits, /*isSigned=*/false))
        .high;
  };
  return addSymbol(
      {0, std::max<Int>(std::min(getHigh(left), getHigh(right)), 0)});
}

/// Or and Xor, of numbers that are not negative.
std::optional<Form> Arithmetic::mergeBits(Facts &facts, Form left, Form right,
                                          Op op) {
  if (left.isConstant() && right.isConstant())
    return op == Op::Or ? left.constant | right.constant
                        : left.constant ^ right.constant;
  Int high = 0;
  for (int turn = 0; turn < 2; ++turn, std::swap(left, right)) {
    Int own = solver.getRange(facts, left).high;
    Int stride = getCommonDivisor(right.getStride(), right.constant);
    if (stride == 0 || own < (stride & -stride))
      return left + right;
    high = std::max(high, own);
  }
  Int ones = 0;
  while (ones < high && Form(ones).isSmall())
    ones = 2 * ones + 1;
  return addSymbol({0, ones});
}

/// The minimum if `order` is 1, and the maximum if it is -1.
std::optional<Form> Arithmetic::pickEnd(Facts &facts, const Form &left,
                                        const Form &right, int order) {
  Form excess = (left - right) * order;
  if (solver.isAtMost(facts, excess, 0))
    return left;
  if (solver.isAtLeast(facts, excess, 0))
    return right;
  Range a = solver.getRange(facts, left), b = solver.getRange(facts, right);
  auto pick = [&](Int x, Int y) { return order * x < order * y ? x : y; };
  return addSymbol({pick(a.low, b.low), pick(a.high, b.high)}, {left, right},
                   order);
}

std::optional<Form> Arithmetic::compute(Facts &facts, const Step &step,
                                        const Value *left, const Value *right) {
  auto number = [&](const Value *value) {
    return getNumber(facts, value, step.isSigned);
  };
  switch (step.op) {
  case Op::Below:
    return addSymbol(
        {0, std::max<Int>(solver.getRange(facts, number(left)).high - 1, 0)});
  case Op::Add:
    return left->form + right->form;
  case Op::Subtract:
    return solver.findRemainder(left->form - right->form);
  case Op::Multiply:
    return multiply(facts, left, right);
  case Op::MultiplyHigh:
    if (step.bits > 32 || !right->form.isConstant())
      return std::nullopt;
    return divide(facts, number(left) * number(right).constant,
                  getPowerOfTwo(step.bits), /*wantsRemainder=*/false);
  case Op::Divide:
  case Op::Remainder: {
    Form dividend = number(left);
    return divide(facts, dividend, number(right), step.op == Op::Remainder);
  }
  case Op::ShiftLeft:
  case Op::ShiftRight: {
    auto [amount, most] = solver.getRange(facts, right->form);
    if (amount < 0 || most >= step.bits)
      return std::nullopt;
    Int scale = getPowerOfTwo(amount);
    if (step.op == Op::ShiftLeft)
      return multiply(
          facts, left,
          make(solver.addSymbol({scale, getPowerOfTwo(most)}), step.bits));
    if (amount != most) {
      Range range = solver.getRange(facts, number(left));
      return addSymbol(
          {std::min<Int>(range.low, 0), std::max<Int>(range.high / scale, 0)});
    }
    if (auto quotient = step.isSigned ? std::nullopt
                                      : divideByReciprocal(facts, left, amount))
      return quotient;
    std::optional<Solver::Division> division =
        solver.divide(facts, number(left), scale);
    return division ? std::optional(division->quotient) : std::nullopt;
  }
  case Op::And:
    return mask(facts, left->form, right->form, step.bits);
  case Op::Or:
  case Op::Xor: {
    Form first = number(left);
    return mergeBits(facts, first, number(right), step.op);
  }
  case Op::Minimum:
  case Op::Maximum: {
    Form first = number(left);
    return pickEnd(facts, first, number(right),
                   step.op == Op::Minimum ? 1 : -1);
  }
  default:
    assert(step.op == Op::Resize);
    return step.bits <= left->bits ? left->form : number(left);
  }
}

const Value *Arithmetic::apply(Facts &facts, const Step &step,
                               const std::array<const Value *, 3> &operands) {
  auto [left, right, third] = operands;
  if (step.op == Op::Select)
    return select(facts, left, right, third);
  if (step.bits == 1)
    return makeCondition(step.op, left, right, step.isSigned);
  std::optional<Form> form = compute(facts, step, left, right);
  const Value *result = form ? make(*form, step.bits) : makeUnknown(step.bits);
  assert(result == &values.back());
  values.back().op = step.op;
  values.back().left = left;
  values.back().right = right;
  return result;
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

bool Arithmetic::assume(Facts &facts, const Value *condition, bool truth,
                        unsigned depth) {
  if (--fuel <= 0 || depth++ == kDeepestCondition)
    return true;
  solver.chargeFor(facts.size());
  const Value *left = condition->left, *right = condition->right;
  switch (condition->op) {
  case Op::Not:
    return assume(facts, left, !truth, depth);
  case Op::And: {
    if (truth)
      return assume(facts, left, true, depth) &&
             assume(facts, right, true, depth);
    Facts first = facts, second = facts;
    bool mayBeFirst = assume(first, left, false, depth);
    bool mayBeSecond = assume(second, left, true, depth) &&
                       assume(second, right, false, depth);
    if (mayBeFirst != mayBeSecond)
      facts = mayBeFirst ? first : second;
    return mayBeFirst || mayBeSecond;
  }
  case Op::Less: {
    Form first = getNumber(facts, left, condition->isSigned);
    Form excess = first - getNumber(facts, right, condition->isSigned);
    return solver.assume(facts, truth ? excess + 1 : excess * -1);
  }
  case Op::Equal: {
    Form excess = left->form - right->form;
    excess.constant = wrap(excess.constant, left->bits);
    Int most = getPowerOfTwo(left->bits) - 1;
    if (!solver.isAtMost(facts, excess, most) ||
        !solver.isAtLeast(facts, excess, -most))
      return true;
    if (truth)
      return solver.assume(facts, excess) && solver.assume(facts, excess * -1);
    if (solver.isAtLeast(facts, excess, 0))
      return solver.assume(facts, 1 - excess);
    return !solver.isAtMost(facts, excess, 0) ||
           solver.assume(facts, excess + 1);
  }
  default:
    assert(condition->op == Op::Constant);
    return (condition->form.constant != 0) == truth;
  }
}

const Value *Arithmetic::select(const Facts &facts, const Value *condition,
                                const Value *first, const Value *second) {
  Facts ifTrue = facts, ifFalse = facts;
  if (!assume(ifFalse, condition, false))
    return first;
  if (!assume(ifTrue, condition, true))
    return second;
  return join({{&ifTrue, first}, {&ifFalse, second}}, condition);
}

const Value *Arithmetic::join(const std::vector<Arrival> &arrivals,
                              const Value *condition) {
  const Value *first = arrivals.front().value;
  if (std::all_of(arrivals.begin(), arrivals.end(), [&](Arrival arrival) {
        return arrival.value == first ||
               (first->bits != 1 && arrival.value->form == first->form);
      }))
    return first;
  if (first->bits == 1) {
    if (!condition)
      return makeUnknown(1);
    const Value *second = arrivals.back().value;
    auto negate = [&](const Value *value) {
      return makeCondition(Op::Not, value);
    };
    // Front ends write `a && b` and `a || b` in these ways.
    if (second == condition)
      return makeCondition(Op::And, condition, first);
    const Value *failsElse =
        makeCondition(Op::And, negate(condition), negate(second));
    if (first == condition)
      return negate(failsElse);
    return makeCondition(
        Op::And, negate(makeCondition(Op::And, condition, negate(first))),
        negate(failsElse));
  }
  Range all = solver.getRange(*arrivals.front().facts, first->form);
  std::vector<Form> choices{first->form};
  for (auto other = std::next(arrivals.begin()); other != arrivals.end();
       ++other) {
    Range range = solver.getRange(*other->facts, other->value->form);
    all = {std::min(all.low, range.low), std::max(all.high, range.high)};
    choices.push_back(other->value->form);
  }
  std::optional<Form> form = addSymbol(all, std::move(choices));
  return form ? make(*form, first->bits) : makeUnknown(first->bits);
}

} // namespace shaderdialect::layer::proof
