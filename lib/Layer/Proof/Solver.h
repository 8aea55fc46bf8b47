// Bounds on linear forms over the integers, which never wrap here.
//
// A form is bounded by eliminating its symbols from the newest to the oldest,
// as in Fourier-Motzkin elimination. Each is replaced by an end of its range,
// or through a fact in which it is the newest symbol. Every bound is true; a
// search that runs out of fuel only gives a looser one.

#ifndef SHADERDIALECT_LIB_LAYER_PROOF_SOLVER_H
#define SHADERDIALECT_LIB_LAYER_PROOF_SOLVER_H

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace shaderdialect::layer::proof {

__extension__ using Int = __int128;

constexpr Int getPowerOfTwo(unsigned exponent) { return Int{1} << exponent; }
constexpr Int getMagnitude(Int number) { return number < 0 ? -number : number; }

/// Rounds down. `divisor` is positive.
Int floorDivide(Int dividend, Int divisor);
Int getCommonDivisor(Int a, Int b);

/// `constant`, plus each symbol times its factor.
struct Form {
  struct Term {
    uint32_t symbol;
    Int factor;
  };

  Form(Int constant = 0) : constant(constant) {}

  bool isConstant() const { return terms.empty(); }
  /// The greatest common divisor of the factors; 0 if there are none.
  Int getStride() const;
  /// Whether the solver takes it. No sum or product of such forms overflows.
  bool isSmall() const;
  Form substitute(uint32_t symbol, const Form &value) const;

  Int constant;
  /// From the oldest symbol to the newest. No factor is 0.
  std::vector<Term> terms;
};

/// `a` times `timesA`, plus `b` times `timesB`.
Form combine(const Form &a, Int timesA, const Form &b, Int timesB);
inline Form operator+(const Form &a, const Form &b) {
  return combine(a, 1, b, 1);
}
inline Form operator-(const Form &a, const Form &b) {
  return combine(a, 1, b, -1);
}
inline Form operator*(const Form &a, Int times) {
  return combine(a, times, {}, 0);
}
bool operator<(const Form &a, const Form &b);
inline bool operator==(const Form &a, const Form &b) {
  return !(a < b) && !(b < a);
}

/// Both ends belong to it.
struct Range {
  Int low, high;
};

/// What holds on the way to some step: forms that are at most 0.
using Facts = std::vector<const Form *>;

class Solver {
public:
  /// All work takes from `fuel`, which may fall below zero.
  explicit Solver(int64_t &fuel) : fuel(fuel) {}

  /// Takes the fuel for a quick look at that many things.
  void chargeFor(size_t count) { fuel -= static_cast<int64_t>(count / 32); }

  /// A new symbol. If there are `choices`, it equals one of them, and it is at
  /// most each of them if `order` is 1, and at least each if that is -1.
  Form addSymbol(Range range, std::vector<Form> choices = {}, int order = 0);

  struct Division {
    Form quotient, remainder;
  };
  /// Rounds down. `divisor` is positive. Nothing if a number is too large.
  std::optional<Division> divide(Facts &facts, const Form &dividend,
                                 Int divisor);

  /// `form`, or the equal remainder if it is a dividend less a multiple of the
  /// quotient. A remainder's range is known without a search.
  Form findRemainder(const Form &form) const;

  bool isAtMost(const Facts &facts, const Form &form, Int limit);
  bool isAtLeast(const Facts &facts, const Form &form, Int limit) {
    return isAtMost(facts, form * -1, -limit);
  }
  Range getRange(const Facts &facts, const Form &form);

  /// Adds that `form` is at most 0. Returns false if that cannot be.
  bool assume(Facts &facts, Form form, unsigned depth = 0);

private:
  struct Symbol {
    Range range;
    std::vector<Form> choices;
    /// Facts that hold wherever the symbol exists.
    Facts definition;
  };

  Int startSearch(const Facts &facts, const Form &form, Int goal);
  Int search(Form form, Int goal);
  Int eliminateNewest(const Form &form, Int goal, Int best);
  Range getOwnRange(uint32_t symbol) const;
  bool hasRelations(uint32_t symbol) const;
  bool assumeConsequences(Facts &facts, const Form &fact, unsigned depth);
  std::optional<Division> divideReduced(Facts &facts, const Form &dividend,
                                        Int divisor);
  const Form *keep(Form form) { return &kept.emplace_back(std::move(form)); }

  int64_t &fuel;
  std::deque<Symbol> symbols;
  std::deque<Form> kept;
  std::map<std::pair<Form, Int>, Division> divisions;
  /// Those of the search that is running.
  const Facts *path = nullptr;
  int stepsLeft = 0;
};

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_LIB_LAYER_PROOF_SOLVER_H
