// The significand is a fixed-point number in several words, called limbs, the
// highest first. Each holds kLimbBits bits of the fraction, and the first also
// the whole part. The spare bits of a word take the carry of a product by ten.

#include "Digits.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::text;
using Values = Emitter::Values;
using Predicate = Emitter::Predicate;

constexpr int64_t kLimbBits = 26;
constexpr int64_t kOne = int64_t{1} << kLimbBits;

static void multiply(Emitter &emit, MutableArrayRef<Value> limbs,
                     Value factor) {
  Value carry = emit.i32(0);
  for (Value &limb : llvm::reverse(limbs)) {
    limb = emit.add(emit.mul(limb, factor), carry);
    if (&limb == limbs.data())
      return;
    carry = emit.shr(limb, emit.i32(kLimbBits));
    limb = emit.bitAnd(limb, emit.i32(kOne - 1));
  }
}

static void divide(Emitter &emit, MutableArrayRef<Value> limbs, Value divisor) {
  Value rest = emit.i32(0);
  for (Value &limb : limbs) {
    Value dividend = emit.add(emit.shl(rest, emit.i32(kLimbBits)), limb);
    limb = emit.div(dividend, divisor);
    rest = emit.rem(dividend, divisor);
  }
}

/// Lets `step` change `state` for each index below `count`.
static void iterate(Emitter &emit, Value count, Values &state,
                    function_ref<void(Value)> step) {
  Values variables;
  for (Value value : state)
    variables.push_back(emit.variable(value.getType()));
  auto store = [&] {
    for (auto [value, variable] : llvm::zip(state, variables))
      emit.store(value, variable);
  };
  auto load = [&] {
    for (auto [value, variable] : llvm::zip(state, variables))
      value = emit.load(variable);
  };
  store();
  emit.forEach(emit.i32(0), count, emit.i32(1), [&](Value index) {
    load();
    step(index);
    store();
  });
  load();
}

Digits::Digits(Emitter &emit, ArrayRef<Value> words)
    : emit(emit), type(emit.getIntegerType(32 * words.size())) {
  bool isWide = words.size() == 2;
  int64_t fractionBits = isWide ? 20 : 23;
  Value zero = emit.i32(0);
  Value one = emit.i32(1);
  Value ten = emit.i32(10);
  Value high = emit.bitAnd(words.back(), emit.i32(INT32_MAX));
  Value low = isWide ? words.front() : zero;
  Value biased = emit.shr(high, emit.i32(fractionBits));

  // The last element of `state` is the power of ten. The limbs before it hold
  // twice the capacity in digits, with over 26 bits to spare for rounding.
  Values state(isWide ? 7 : 5, zero);
  Value first = emit.bitAnd(high, emit.i32((int64_t{1} << fractionBits) - 1));
  first = emit.shl(first, emit.i32(kLimbBits - fractionBits));
  first = emit.bitOr(first, emit.shr(low, emit.i32(kLimbBits)));
  Value isNormal = emit.unequal(biased, zero);
  state[0] = emit.bitOr(first, emit.select(isNormal, emit.i32(kOne), zero));
  state[1] = emit.bitAnd(low, emit.i32(kOne - 1));

  // Each iteration multiplies or divides by two, and keeps the significand
  // between 1 and 10 by adjusting the power of ten. A subnormal's significand
  // starts below 1, and is scaled up on the way.
  Value bias = emit.i32(isWide ? 1023 : 127);
  Value isZero = emit.equal(emit.bitOr(high, low), zero);
  Value power = emit.select(isZero, bias, emit.max(biased, one));
  Value grows = emit.below(bias, power);
  Value larger = emit.max(power, bias);
  iterate(emit, emit.sub(larger, emit.min(power, bias)), state, [&](Value) {
    Value isLarge = emit.atMost(emit.i32(5 * kOne), state[0]);
    Value isSmall = emit.below(state[0], emit.i32(2 * kOne));
    Value up = emit.select(isLarge, one, zero);
    Value down = emit.select(isSmall, emit.i32(-1), zero);
    MutableArrayRef<Value> limbs = MutableArrayRef(state).drop_back();
    multiply(emit, limbs,
             emit.select(grows, emit.i32(2), emit.select(isSmall, ten, one)));
    divide(emit, limbs,
           emit.select(grows, emit.select(isLarge, ten, one), emit.i32(2)));
    state.back() = emit.add(state.back(), emit.select(grows, up, down));
  });
  exponent = state.pop_back_val();
  significand = std::move(state);
}

Digits::Rounded Digits::read(Value wholeDigits, uint32_t precision) const {
  assert(precision <= getCapacity(type.getIntOrFloatBitWidth() / 32));
  Value zero = emit.constant(type, 0);
  Value one = emit.constant(type, 1);
  Value count = emit.add(wholeDigits, emit.i32(precision));
  Value isSeen = emit.compare(Predicate::sge, count, emit.i32(0));
  Values state{zero, zero};
  llvm::append_range(state, significand);
  iterate(emit, emit.select(isSeen, count, emit.i32(0)), state,
          [&](Value index) {
            Value digit =
                emit.resize(emit.shr(state[2], emit.i32(kLimbBits)), type);
            Value isWhole = emit.compare(Predicate::slt, index, wholeDigits);
            Value part = emit.select(isWhole, state[0], state[1]);
            part = emit.add(emit.mul(part, emit.constant(type, 10)), digit);
            state[0] = emit.select(isWhole, part, state[0]);
            state[1] = emit.select(isWhole, state[1], part);
            state[2] = emit.bitAnd(state[2], emit.i32(kOne - 1));
            multiply(emit, MutableArrayRef(state).drop_front(2), emit.i32(10));
          });

  // Division has cut the significand short, so a tie may lie just below 5.
  Value isOdd =
      emit.equal(emit.bitAnd(state[precision == 0 ? 0 : 1], one), one);
  Value least =
      emit.select(isOdd, emit.i32(5 * kOne - 1), emit.i32(5 * kOne + 1));
  Value roundsUp = emit.bitAnd(isSeen, emit.atMost(least, state[2]));
  Value fraction = emit.add(state[1], emit.select(roundsUp, one, zero));
  int64_t limit = 1;
  for (uint32_t digit = 0; digit < precision; ++digit)
    limit *= 10;
  Value carries = emit.equal(fraction, emit.constant(type, limit));
  Value whole = emit.add(state[0], emit.select(carries, one, zero));
  return {whole, emit.select(carries, zero, fraction), Value()};
}

Digits::Rounded Digits::toFixed(uint32_t precision) const {
  return read(emit.add(exponent, emit.i32(1)), precision);
}

Digits::Rounded Digits::toScientific(uint32_t precision) const {
  Rounded rounded = read(emit.i32(1), precision);
  Value carries = emit.equal(rounded.whole, emit.constant(type, 10));
  rounded.whole = emit.select(carries, emit.constant(type, 1), rounded.whole);
  rounded.exponent =
      emit.select(carries, emit.add(exponent, emit.i32(1)), exponent);
  return rounded;
}
