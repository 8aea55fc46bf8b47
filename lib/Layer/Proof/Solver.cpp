#include "Proof/Solver.h"

#include <algorithm>
#include <cassert>
#include <tuple>
#include <utility>

namespace shaderdialect::layer::proof {

// With these limits the value of a form is below 2^122.
constexpr Int kLargestFactor = getPowerOfTwo(50);
constexpr Int kLargestNumber = getPowerOfTwo(66);
constexpr size_t kMostTerms = 32;
/// Below every value, so a search for it tries all that it can.
constexpr Int kLowestGoal = -getPowerOfTwo(124);
constexpr int kStepsPerSearch = 300;
constexpr unsigned kDeepestConsequence = 4;

Int floorDivide(Int dividend, Int divisor) {
  assert(divisor > 0);
  if (divisor == 1)
    return dividend;
  Int quotient = dividend / divisor;
  return quotient * divisor > dividend ? quotient - 1 : quotient;
}

Int getCommonDivisor(Int a, Int b) {
  while (b != 0 && a != 1)
    std::tie(a, b) = std::pair(b, a % b);
  return getMagnitude(a);
}

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

Int Form::getStride() const {
  Int stride = 0;
  for (const Term &term : terms)
    stride = getCommonDivisor(stride, term.factor);
  return stride;
}

bool Form::isSmall() const {
  return terms.size() <= kMostTerms &&
         getMagnitude(constant) <= kLargestNumber &&
         std::all_of(terms.begin(), terms.end(), [](const Term &term) {
           return getMagnitude(term.factor) <= kLargestFactor;
         });
}

Form Form::substitute(uint32_t symbol, const Form &value) const {
  Form rest = *this;
  auto found =
      std::find_if(rest.terms.begin(), rest.terms.end(),
                   [&](const Term &term) { return term.symbol == symbol; });
  if (found == rest.terms.end())
    return rest;
  Int factor = found->factor;
  rest.terms.erase(found);
  return combine(rest, 1, value, factor);
}

Form combine(const Form &a, Int timesA, const Form &b, Int timesB) {
  Form sum(a.constant * timesA + b.constant * timesB);
  sum.terms.reserve(a.terms.size() + b.terms.size());
  auto left = a.terms.begin(), right = b.terms.begin();
  while (left != a.terms.end() || right != b.terms.end()) {
    uint32_t inLeft = left != a.terms.end() ? left->symbol : UINT32_MAX;
    uint32_t inRight = right != b.terms.end() ? right->symbol : UINT32_MAX;
    Form::Term term{std::min(inLeft, inRight), 0};
    if (inLeft == term.symbol)
      term.factor += left++->factor * timesA;
    if (inRight == term.symbol)
      term.factor += right++->factor * timesB;
    if (term.factor != 0)
      sum.terms.push_back(term);
  }
  return sum;
}

bool operator<(const Form &a, const Form &b) {
  if (a.constant != b.constant)
    return a.constant < b.constant;
  return std::lexicographical_compare(
      a.terms.begin(), a.terms.end(), b.terms.begin(), b.terms.end(),
      [](const Form::Term &x, const Form::Term &y) {
        return std::pair(x.symbol, x.factor) < std::pair(y.symbol, y.factor);
      });
}

/// `divisor` divides every factor. The constant is rounded down.
static Form shrink(Form form, Int divisor) {
  for (Form::Term &term : form.terms)
    term.factor = floorDivide(term.factor, divisor);
  form.constant = floorDivide(form.constant, divisor);
  return form;
}

static Form toForm(Form::Term term) {
  Form form;
  form.terms = {term};
  return form;
}

//===----------------------------------------------------------------------===//
// Bounds
//===----------------------------------------------------------------------===//

/// A fact of one symbol has the factor 1 or -1.
Range Solver::getOwnRange(uint32_t symbol) const {
  Range range = symbols[symbol].range;
  for (const Form *fact : *path) {
    if (fact->terms.size() != 1 || fact->terms[0].symbol != symbol)
      continue;
    if (fact->terms[0].factor > 0)
      range.high = std::min(range.high, -fact->constant);
    else
      range.low = std::max(range.low, fact->constant);
  }
  return range;
}

bool Solver::hasRelations(uint32_t symbol) const {
  return !symbols[symbol].choices.empty() ||
         !symbols[symbol].definition.empty() ||
         std::any_of(path->begin(), path->end(), [&](const Form *fact) {
           return fact->terms.size() > 1 && fact->terms.back().symbol == symbol;
         });
}

/// An upper bound of `form`. It looks no further once one is at most `goal`.
Int Solver::search(Form form, Int goal) {
  if (form.isConstant())
    return form.constant;
  --fuel;
  chargeFor(form.terms.size() * path->size());
  Int constant = std::exchange(form.constant, 0);
  Int stride = form.getStride();
  form = shrink(std::move(form), stride);
  goal = floorDivide(std::clamp(goal - constant, kLowestGoal, -kLowestGoal),
                     stride);
  Int best = 0;
  for (const Form::Term &term : form.terms) {
    Range range = getOwnRange(term.symbol);
    best += term.factor * (term.factor > 0 ? range.high : range.low);
  }
  if (best > goal && --stepsLeft > 0 &&
      std::any_of(form.terms.begin(), form.terms.end(),
                  [&](Form::Term term) { return hasRelations(term.symbol); }))
    best = eliminateNewest(form, goal, best);
  // Facts that contradict each other allow any bound.
  return std::max(best, kLowestGoal / stride) * stride + constant;
}

Int Solver::eliminateNewest(const Form &form, Int goal, Int best) {
  auto [newest, factor] = form.terms.back();
  const Symbol &symbol = symbols[newest];
  for (const Facts *facts : {path, &symbol.definition}) {
    for (auto at = facts->rbegin(); at != facts->rend() && best > goal; ++at) {
      const Form &fact = **at;
      Form::Term own = fact.terms.back();
      if (own.symbol != newest || fact.terms.size() == 1 ||
          (own.factor > 0) != (factor > 0))
        continue;
      Int common = getCommonDivisor(factor, own.factor);
      Int scale = getMagnitude(own.factor) / common;
      Form larger = combine(form, scale, fact, -getMagnitude(factor) / common);
      if (!larger.isSmall())
        continue;
      Int scaledGoal = getMagnitude(goal) > kLargestNumber
                           ? kLowestGoal
                           : goal * scale + scale - 1;
      best = std::min(best, floorDivide(search(larger, scaledGoal), scale));
    }
  }
  if (best > goal) {
    Range range = getOwnRange(newest);
    best = std::min(
        best,
        search(form.substitute(newest, factor > 0 ? range.high : range.low),
               goal));
  }
  if (best <= goal || symbol.choices.empty())
    return best;
  Int worst = kLowestGoal;
  for (const Form &choice : symbol.choices) {
    Form chosen = form.substitute(newest, choice);
    worst = std::max(worst, chosen.isSmall() ? search(chosen, goal) : best);
    if (worst >= best)
      return best;
  }
  return worst;
}

Int Solver::startSearch(const Facts &facts, const Form &form, Int goal) {
  if (!form.isSmall())
    return form.isConstant() ? form.constant : -kLowestGoal;
  path = &facts;
  stepsLeft = fuel > 0 ? kStepsPerSearch : 0;
  return search(form, goal);
}

bool Solver::isAtMost(const Facts &facts, const Form &form, Int limit) {
  return startSearch(facts, form, limit) <= limit;
}

Range Solver::getRange(const Facts &facts, const Form &form) {
  Int high = startSearch(facts, form, kLowestGoal);
  Int low = -startSearch(facts, form * -1, kLowestGoal);
  // An empty range is on a path that nothing takes.
  return {std::min(low, high), std::max(low, high)};
}

//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

bool Solver::assume(Facts &facts, Form form, unsigned depth) {
  if (isAtLeast(facts, form, 1))
    return false;
  if (!form.isSmall() || isAtMost(facts, form, 0))
    return true;
  // 4x + 2 <= 0 is x + 1 <= 0.
  Int stride = form.getStride();
  form.constant += stride - 1;
  const Form *fact = keep(shrink(std::move(form), stride));
  facts.push_back(fact);
  return depth == kDeepestConsequence || fuel <= 0 ||
         assumeConsequences(facts, *fact, depth + 1);
}

/// A search uses a fact only for its newest symbol. So what the fact says of
/// older ones is stated apart.
bool Solver::assumeConsequences(Facts &facts, const Form &fact,
                                unsigned depth) {
  bool isAlone = fact.terms.size() == 1;
  for (auto [number, factor] : fact.terms) {
    const Symbol &symbol = symbols[number];
    if (isAlone && symbol.choices.size() == 1 &&
        !assume(facts, fact.substitute(number, symbol.choices[0]), depth))
      return false;
    // What is below a minimum is below both its operands.
    if (!isAlone && symbol.choices.empty())
      continue;
    for (const Form *other : symbol.definition) {
      Int own = other->terms.back().factor;
      if ((own > 0) != (factor > 0) &&
          !assume(
              facts,
              combine(fact, getMagnitude(own), *other, getMagnitude(factor)),
              depth))
        return false;
    }
  }
  if (isAlone)
    return true;
  Form newest = toForm(fact.terms.back());
  Form rest = fact - newest;
  return assume(facts, newest + getRange(facts, rest).low, depth) &&
         assume(facts, rest + getRange(facts, newest).low, depth);
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Form Solver::addSymbol(Range range, std::vector<Form> choices, int order) {
  assert(range.low <= range.high && Form(range.low).isSmall() &&
         Form(range.high).isSmall());
  if (range.low == range.high)
    return range.low;
  Form form = toForm({static_cast<uint32_t>(symbols.size()), 1});
  Facts definition;
  if (order != 0)
    for (const Form &choice : choices)
      definition.push_back(keep((form - choice) * order));
  symbols.push_back({range, std::move(choices), std::move(definition)});
  return form;
}

std::optional<Solver::Division>
Solver::divide(Facts &facts, const Form &dividend, Int divisor) {
  if (!dividend.isSmall())
    return std::nullopt;
  // (d * whole + stride * rest + small) / d is whole + rest / (d / stride).
  Form whole(floorDivide(dividend.constant, divisor));
  for (Form::Term term : dividend.terms)
    if (term.factor % divisor == 0)
      whole.terms.push_back({term.symbol, term.factor / divisor});
  Form part = dividend - whole * divisor;
  Int stride = getCommonDivisor(divisor, part.getStride());
  Int small = part.constant % stride;
  std::optional<Division> inner =
      divideReduced(facts, shrink(part, stride), divisor / stride);
  if (!inner)
    return std::nullopt;
  Division division{whole + inner->quotient, inner->remainder * stride + small};
  if (!division.quotient.isSmall() || !division.remainder.isSmall())
    return std::nullopt;
  return division;
}

std::optional<Solver::Division>
Solver::divideReduced(Facts &facts, const Form &dividend, Int divisor) {
  auto divideRange = [&](const Facts &known) -> Range {
    Range range = getRange(known, dividend);
    return {floorDivide(range.low, divisor), floorDivide(range.high, divisor)};
  };
  Range here = divideRange(facts);
  if (here.low == here.high)
    return Division{here.low, dividend - here.low * divisor};

  // Other paths share the two symbols, so their ranges rest on no fact.
  auto [at, isNew] = divisions.try_emplace({dividend, divisor});
  Division &division = at->second;
  if (isNew) {
    Range range = facts.empty() ? here : divideRange({});
    range = {std::min(range.low, here.low), std::max(range.high, here.high)};
    if (divisor > kLargestFactor || !Form(range.low).isSmall() ||
        !Form(range.high).isSmall()) {
      divisions.erase(at);
      return std::nullopt;
    }
    division.quotient = addSymbol(range);
    Form rest = dividend - division.quotient * divisor;
    symbols.back().definition = {keep(rest * -1), keep(rest - (divisor - 1))};
    division.remainder = addSymbol({0, divisor - 1}, {rest});
  }
  path = &facts;
  Range own = getOwnRange(division.quotient.terms[0].symbol);
  if (here.high < own.high)
    facts.push_back(keep(division.quotient - here.high));
  if (here.low > own.low)
    facts.push_back(keep(here.low - division.quotient));
  return division;
}

Form Solver::findRemainder(const Form &form) const {
  // The symbol of a remainder follows that of its quotient.
  uint32_t next = form.isConstant() ? UINT32_MAX : form.terms.back().symbol + 1;
  if (next >= symbols.size() || symbols[next].choices.size() != 1)
    return form;
  const Form &rest = symbols[next].choices[0];
  Int times = form.terms.back().factor / rest.terms.back().factor;
  Form other = combine(form, 1, rest, -times);
  return other.isConstant() ? other + toForm({next, times}) : form;
}

} // namespace shaderdialect::layer::proof
