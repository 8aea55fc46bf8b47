// A shader's integers and conditions, in the solver's terms.
//
// An integer is a form that equals it modulo 2^bits, so sums and multiples are
// exact however they wrap. Only an op that needs the number itself, such as a
// comparison, asks whether the form has wrapped.

#ifndef SHADERDIALECT_LIB_LAYER_PROOF_ARITHMETIC_H
#define SHADERDIALECT_LIB_LAYER_PROOF_ARITHMETIC_H

#include "Proof/Plan.h"
#include "Proof/Solver.h"

#include <optional>

namespace shaderdialect::layer::proof {

struct Value {
  uint8_t bits = 0;
  /// For a condition, only if it is a constant.
  Form form = {};
  /// How it was made. A condition is a Constant, Less, Equal, And or Not, and
  /// is decided where it is used.
  Op op = Op::Constant;
  bool isSigned = false;
  const Value *left = nullptr, *right = nullptr;
};

class Arithmetic {
public:
  explicit Arithmetic(int64_t &fuel) : solver(fuel), fuel(fuel) {}

  const Value *make(Form form, uint8_t bits);
  const Value *makeUnknown(uint8_t bits);

  /// The result of a step that has operands and no body.
  const Value *apply(Facts &facts, const Step &step,
                     const std::array<const Value *, 3> &operands);

  /// Adds that `condition` is `truth`. Returns false if that cannot be.
  bool assume(Facts &facts, const Value *condition, bool truth,
              unsigned depth = 0);

  struct Arrival {
    const Facts *facts;
    const Value *value;
  };
  /// The value that is one of `arrivals`. If there are two, `condition` may say
  /// when it is the first.
  const Value *join(const std::vector<Arrival> &arrivals,
                    const Value *condition = nullptr);

  Solver solver;

private:
  Form getNumber(Facts &facts, const Form &form, uint8_t bits, bool isSigned);
  Form getNumber(Facts &facts, const Value *value, bool isSigned) {
    return getNumber(facts, value->form, value->bits, isSigned);
  }
  std::optional<Form> addSymbol(Range range, std::vector<Form> choices = {},
                                int order = 0);
  std::optional<Form> compute(Facts &facts, const Step &step, const Value *left,
                              const Value *right);
  std::optional<Form> multiply(Facts &facts, const Value *left,
                               const Value *right);
  std::optional<Form> divide(Facts &facts, const Form &left, const Form &right,
                             bool wantsRemainder);
  std::optional<Form> divideByReciprocal(Facts &facts, const Value *product,
                                         unsigned shift);
  std::optional<Form> mask(Facts &facts, Form left, Form right, uint8_t bits);
  std::optional<Form> mergeBits(Facts &facts, Form left, Form right, Op op);
  std::optional<Form> pickEnd(Facts &facts, const Form &left, const Form &right,
                              int order);
  const Value *select(const Facts &facts, const Value *condition,
                      const Value *first, const Value *second);
  const Value *makeCondition(Op op, const Value *left,
                             const Value *right = nullptr,
                             bool isSigned = false);

  int64_t &fuel;
  std::deque<Value> values;
};

} // namespace shaderdialect::layer::proof

#endif // SHADERDIALECT_LIB_LAYER_PROOF_ARITHMETIC_H
