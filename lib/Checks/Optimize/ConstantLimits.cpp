#include "ConstantLimits.h"
#include "CheckOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using Predicate = arith::CmpIPredicate;

/// One question looks at no more values than this.
constexpr size_t kMostValues = 96;
constexpr unsigned kDeepestFormula = 16;
/// How many of the latest comparisons of a value count.
constexpr size_t kMostGuards = 2;
constexpr unsigned kDeepestCondition = 3;
constexpr uint32_t kKnownBits = 16;

ArrayRef<Attribute> mlir::shader::findWorkgroupExtents(EntryOp entry) {
  if (!entry.hasWorkgroups())
    return {};
  // A constant with the WorkgroupSize builtin overrides the entry point's mode.
  SmallVector<ArrayAttr> stated;
  for (auto definition : entry->getBlock()->getOps<DefineOp>())
    if (definition.getDecorations() &&
        definition.getDecorationsAttr().contains("BuiltIn"))
      stated.push_back(definition.getLayout());
  if (stated.empty() && entry.getModes())
    stated.push_back(entry.getModesAttr().getAs<ArrayAttr>("LocalSizeId"));
  if (stated.size() != 1 || !stated.front() || stated.front().size() != 3 ||
      !llvm::all_of(stated.front(),
                    llvm::IsaPred<IntegerAttr, FlatSymbolRefAttr>))
    return {};
  return stated.front().getValue();
}

ConstantLimits::ConstantLimits(const Facts &facts, FunctionOpInterface function,
                               ArrayRef<Attribute> workgroupExtents)
    : facts(facts), emit(function.getLoc(), &function.front().front()) {
  if (facts.workgroupSize.empty())
    extents = workgroupExtents;
  hasSymbols = !extents.empty() ||
               function.walk([](GetOp) { return WalkResult::interrupt(); })
                   .wasInterrupted();
  if (!hasSymbols)
    return;
  truth = emit.boolean(true);
  // The function's own ops may move or go. Formulas go before one that stays.
  emit.setInsertionPoint(emit.i32(0).getDefiningOp());
}

//===----------------------------------------------------------------------===//
// Values that are made of constants
//===----------------------------------------------------------------------===//

bool mlir::shader::isConstantDefinition(GetOp get, const SymbolTable &symbols) {
  return symbols.lookup<DefineOp>(get.getDefinitionAttr().getAttr())
      .getOpcode()
      .contains("Constant");
}

/// Whether `op` gives the same value wherever it runs with the same operands.
static bool isFormula(Operation *op, const SymbolTable &symbols) {
  if (auto get = dyn_cast<GetOp>(op))
    return isConstantDefinition(get, symbols);
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::RemUIOp, arith::RemSIOp>(op))
    return matchConstant(op->getOperand(1)).value_or(0) > 0;
  if (isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op))
    return op->getResult(0).getType().isInteger(32) &&
           llvm::isUInt<5>(matchConstant(op->getOperand(1)).value_or(-1));
  return isa<arith::ConstantOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
             arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::MinUIOp,
             arith::MinSIOp, arith::MaxUIOp, arith::MaxSIOp, arith::CmpIOp,
             arith::SelectOp, CastOp, ExtractOp>(op);
}

Value ConstantLimits::getExact(Value value, unsigned depth) {
  if (auto known = exact.find(value); known != exact.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  if (!hasSymbols || !op || depth == kDeepestFormula ||
      !isFormula(op, facts.symbols))
    return {};
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(getExact(operand, depth + 1)))
      return exact[value] = Value();
  Operation *copy = emit.clone(*op);
  copy->setOperands(operands);
  copy->setLoc(emit.getLoc());
  return exact[value] = copy->getResult(0);
}

Value ConstantLimits::getWorkgroupExtent(int64_t axis) {
  if (extents.empty())
    return {};
  if (auto size = dyn_cast<IntegerAttr>(extents[axis]))
    return number(size.getValue().getZExtValue()).most;
  auto name = cast<FlatSymbolRefAttr>(extents[axis]);
  Type type = facts.symbols.lookup<DefineOp>(name.getAttr()).getType();
  return type.isInteger(32) ? emit.signless(GetOp::create(emit, type, name))
                            : Value();
}

Value ConstantLimits::either(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return make<arith::OrIOp>(a, b);
}

/// A condition on constants under which `condition` is never `value`.
Value ConstantLimits::findDenial(Value condition, bool value, unsigned depth) {
  if (Value same = getExact(condition))
    return value ? make<arith::XOrIOp>(same, truth) : same;
  Operation *op = condition.getDefiningOp();
  if (depth == kDeepestCondition ||
      !(value ? isa_and_present<arith::AndIOp>(op)
              : isa_and_present<arith::OrIOp>(op)))
    return {};
  Value left = findDenial(op->getOperand(0), value, depth + 1);
  return either(left, findDenial(op->getOperand(1), value, depth + 1));
}

/// A condition on constants under which a branch never takes `arm`.
Value ConstantLimits::findSkip(Block *arm) {
  Operation *op = arm->getParentOp();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return findDenial(branch.getCondition(), arm == branch.thenBlock());
  auto choice = dyn_cast<scf::IndexSwitchOp>(op);
  auto cast =
      choice ? choice.getArg().getDefiningOp<arith::IndexCastUIOp>() : nullptr;
  Value selector = cast && cast.getIn().getType().isSignlessInteger(32)
                       ? getExact(cast.getIn())
                       : Value();
  if (!selector)
    return {};
  Value isAnyCase;
  for (auto [index, label] : llvm::enumerate(choice.getCases())) {
    Value isCase =
        below(make<arith::XOrIOp>(selector,
                                  number(static_cast<uint32_t>(label)).most),
              number(1).most);
    if (arm == &choice.getCaseBlock(index))
      return make<arith::XOrIOp>(isCase, truth);
    isAnyCase = either(isAnyCase, isCase);
  }
  return isAnyCase;
}

Value ConstantLimits::findExcuse(Operation *check, Value waiver) {
  Value excuse;
  for (Operation *op = check; hasSymbols && !isa<FunctionOpInterface>(op);
       op = op->getParentOp())
    excuse = either(excuse, findSkip(op->getBlock()));
  return either(excuse, waiver);
}

//===----------------------------------------------------------------------===//
// Arithmetic on limits
//===----------------------------------------------------------------------===//

/// Many checks share parts of their formulas, so each op is written once.
template <typename Op>
Value ConstantLimits::make(Value a, Value b) {
  Value &result = made[{TypeID::get<Op>(), a, b}];
  if (!result)
    result = emit.createOrFold<Op>(a, b);
  return result;
}

Value ConstantLimits::below(Value a, Value b) {
  Value &result = made[{TypeID::get<arith::CmpIOp>(), a, b}];
  if (!result)
    result = emit.createOrFold<arith::CmpIOp>(Predicate::ult, a, b);
  return result;
}

ConstantLimits::Limit ConstantLimits::number(uint64_t value) {
  assert(llvm::isUInt<32>(value));
  Value &constant = numbers[value];
  if (!constant)
    constant = emit.i32(static_cast<int32_t>(value));
  return {constant, value};
}

ConstantLimits::Limit ConstantLimits::capped(Limit limit) {
  return smaller(limit, number(kUnknown));
}

ConstantLimits::Limit ConstantLimits::sum(Limit a, Limit b) {
  if (!a || !b)
    return {};
  if (a.ceiling < b.ceiling)
    std::swap(a, b);
  if (a.ceiling + b.ceiling > UINT32_MAX)
    return sum(capped(a), b);
  return {make<arith::AddIOp>(a.most, b.most), a.ceiling + b.ceiling};
}

ConstantLimits::Limit ConstantLimits::product(Limit a, Limit b) {
  if (!a || !b)
    return {};
  if (a.ceiling < b.ceiling)
    std::swap(a, b);
  if (a.ceiling * b.ceiling > UINT32_MAX)
    return product(capped(a), b);
  return {make<arith::MulIOp>(a.most, b.most), a.ceiling * b.ceiling};
}

/// For an integer that keeps both limits.
ConstantLimits::Limit ConstantLimits::smaller(Limit a, Limit b) {
  if (!a || !b)
    return a ? Limit{a.most, a.ceiling} : Limit{b.most, b.ceiling};
  return {make<arith::MinUIOp>(a.most, b.most), std::min(a.ceiling, b.ceiling)};
}

/// For an integer that keeps one of the limits.
ConstantLimits::Limit ConstantLimits::larger(Limit a, Limit b) {
  if (!a || !b)
    return {};
  return {make<arith::MaxUIOp>(a.most, b.most), std::max(a.ceiling, b.ceiling)};
}

/// One less than zero wraps, and so is unknown.
ConstantLimits::Limit ConstantLimits::lessOne(Limit limit) {
  if (!limit)
    return {};
  Limit less{make<arith::SubIOp>(limit.most, number(1).most)};
  return limit.isExact ? less : onlyIfKnown(limit, less);
}

ConstantLimits::Limit ConstantLimits::onlyIf(Value condition, Limit limit) {
  if (!limit || matchPattern(condition, m_Zero()))
    return {};
  if (matchPattern(condition, m_One()))
    return {limit.most, limit.ceiling};
  Value unknown = number(kUnknown).most;
  Value &result = made[{TypeID::get<arith::SelectOp>(), condition, limit.most}];
  if (!result)
    result = emit.select(condition, limit.most, unknown);
  return {result, std::max<uint64_t>(limit.ceiling, kUnknown)};
}

ConstantLimits::Limit ConstantLimits::onlyIfKnown(Limit other, Limit limit) {
  if (!other)
    return {};
  return other.ceiling < kUnknown
             ? Limit{limit.most, limit.ceiling}
             : onlyIf(below(other.most, number(kUnknown).most), limit);
}

//===----------------------------------------------------------------------===//
// The limit of a value
//===----------------------------------------------------------------------===//

ConstantLimits::Limit ConstantLimits::find(Value value) {
  if (!value.getType().isSignlessInteger(32))
    return {};
  if (std::optional<int64_t> constant = matchConstant(value)) {
    auto bits = static_cast<uint32_t>(*constant);
    return {number(bits).most, bits, /*isExact=*/true};
  }
  if (Value same = getExact(value))
    return {same, UINT32_MAX, /*isExact=*/true};
  // Comparisons may lead in a circle, so a value is unknown while it is open.
  if (auto [known, isNew] = found.try_emplace(value);
      !isNew || found.size() > kMostValues)
    return known->second;

  Limit form = findByForm(value);
  Limit limit{form.most, form.ceiling};
  ConstantIntRanges range = facts.getRange(value);
  if (uint64_t most = range.umax().getZExtValue();
      most < std::min<uint64_t>(kUnknown, limit.ceiling))
    limit = smaller(limit, number(most));
  for (const Facts::Bound &bound :
       facts.getBounds(value).take_back(kMostGuards)) {
    Limit other = find(bound.value);
    Limit guarded = smaller(limit, bound.isStrict ? lessOne(other) : other);
    // A signed comparison lets negative values pass.
    limit = bound.isSigned && range.smin().isNegative()
                ? onlyIfKnown(limit, guarded)
                : guarded;
  }
  isRough |= limit && !form;
  return found[value] = limit;
}

ConstantLimits::Limit ConstantLimits::findByForm(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return findForCarried(argument);
  Operation *op = value.getDefiningOp();
  auto oneOf = [&](Value a, Value b) {
    Limit first = find(a);
    return first ? larger(first, find(b)) : Limit();
  };
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    return oneOf(branch.thenYield().getOperand(index),
                 branch.elseYield().getOperand(index));
  }
  if (isa<arith::SelectOp>(op))
    return oneOf(op->getOperand(1), op->getOperand(2));
  if (isa<arith::MaxUIOp, arith::MaxSIOp>(op))
    return oneOf(op->getOperand(0), op->getOperand(1));
  if (isa<arith::ArithDialect>(op->getDialect()))
    return op->getNumOperands() == 2 ? findForArithmetic(op) : Limit();
  return findForBuiltin(value);
}

ConstantLimits::Limit ConstantLimits::findForBuiltin(Value value) {
  auto [name, axis] = matchBuiltin(value, facts.symbols);
  if (name != "LocalInvocationId" && name != "LocalInvocationIndex")
    return {};
  if (!facts.workgroupSize.empty())
    return number(facts.getRange(value).umax().getZExtValue());
  Limit count = number(1);
  for (int64_t each : {0, 1, 2}) {
    if (name == "LocalInvocationId" && each != axis)
      continue;
    Value extent = getWorkgroupExtent(each);
    if (!extent)
      return {};
    // No workgroup has 2^32 invocations, so this does not wrap.
    count = {make<arith::MulIOp>(count.most, extent), UINT32_MAX,
             /*isExact=*/true};
  }
  return lessOne(count);
}

ConstantLimits::Limit ConstantLimits::findForArithmetic(Operation *op) {
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  if (isa<arith::SubIOp>(op))
    return findForDifference(x, y);
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::RemUIOp, arith::RemSIOp>(op))
    return findForDivision(op);
  Limit a = find(x);
  Limit b = find(y);
  if (isa<arith::AddIOp>(op)) {
    // A negative constant is subtracted, which must not lead below zero.
    int64_t constant = matchConstant(y).value_or(0);
    if (constant >= 0)
      return sum(a, b);
    return a && facts.getRange(x).umin().uge(-constant)
               ? onlyIfKnown(a, {make<arith::AddIOp>(a.most, b.most)})
               : Limit();
  }
  if (isa<arith::MulIOp>(op))
    return product(a, b);
  auto isNatural = [&](Value value) {
    return facts.getRange(value).smin().isNonNegative();
  };
  if (isa<arith::AndIOp, arith::MinUIOp, arith::MinSIOp>(op)) {
    isRough |= !isa<arith::AndIOp>(op) && (!a || !b);
    Limit least = smaller(a, b);
    if (isa<arith::MinSIOp>(op))
      for (auto [value, limit] : {std::pair(x, a), std::pair(y, b)})
        least = isNatural(value) ? least : onlyIfKnown(limit, least);
    return least;
  }
  if (!a || !b)
    return {};
  if (isa<arith::OrIOp, arith::XOrIOp>(op)) {
    // The result has no bit above the highest bit of either limit.
    Value bits = make<arith::OrIOp>(a.most, b.most);
    for (uint32_t shift = 1; shift < kKnownBits; shift *= 2)
      bits = make<arith::OrIOp>(bits,
                                make<arith::ShRUIOp>(bits, number(shift).most));
    return smaller(sum(a, b), {bits});
  }
  if (!isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op))
    return {};
  // A shift by the width may give anything, and ours must not shift so far.
  Limit amount = smaller(b, number(31));
  Value isDefined = below(b.most, number(32).most);
  if (isa<arith::ShLIOp>(op))
    return onlyIf(isDefined,
                  product(a, {make<arith::ShLIOp>(number(1).most, amount.most),
                              uint64_t{1} << amount.ceiling}));
  Value least = b.isExact
                    ? amount.most
                    : number(facts.getRange(y).umin().getLimitedValue(31)).most;
  return onlyIf(isDefined, onlyIfKnown(a, {make<arith::ShRUIOp>(a.most, least),
                                           a.ceiling}));
}

ConstantLimits::Limit ConstantLimits::findForDifference(Value a, Value b) {
  Limit whole = find(a);
  if (!whole)
    return {};
  Limit part = find(b);
  Value least = part.isExact
                    ? part.most
                    : number(facts.getRange(b).umin().getZExtValue()).most;
  Limit rest = onlyIfKnown(whole, {make<arith::SubIOp>(whole.most, least)});
  if (facts.isBelow(b, a, /*isStrict=*/false))
    return rest;
  // Otherwise the constants must show that the difference is not negative.
  if (!whole.isExact || !part)
    return {};
  return onlyIf(below(part.most, sum(whole, number(1)).most), rest);
}

/// A division by zero may give anything, and ours must not divide by zero.
ConstantLimits::Limit ConstantLimits::findForDivision(Operation *op) {
  Limit a = find(op->getOperand(0));
  Limit b = find(op->getOperand(1));
  if (!b)
    return {};
  Value least =
      b.isExact
          ? b.most
          : number(facts.getRange(op->getOperand(1)).umin().getZExtValue())
                .most;
  Limit result;
  if (isa<arith::RemUIOp, arith::RemSIOp>(op)) {
    result = smaller(a, lessOne(b));
    if (std::optional<int64_t> divisor = matchConstant(b.most);
        b.isExact && divisor > 0)
      result.ceiling = std::min<uint64_t>(a.ceiling, *divisor - 1);
  } else if (a) {
    Value divisor = make<arith::MaxUIOp>(least, number(1).most);
    result = onlyIfKnown(a, {make<arith::DivUIOp>(a.most, divisor), a.ceiling});
  }
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    result = onlyIfKnown(a, onlyIfKnown(b, result));
  return onlyIf(below(number(0).most, least), result);
}

ConstantLimits::Limit ConstantLimits::findForCarried(BlockArgument argument) {
  auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  if (!loop)
    return {};
  bool isInBody = argument.getOwner() == loop.getAfterBody();
  if (BlockArgument carried = getCarried(argument)) {
    if (isHalved(carried))
      return find(loop.getInits()[carried.getArgNumber()]);
    std::optional<Counter> counter = matchCounter(loop);
    if (counter && counter->recurrence.current == carried)
      return findForCounter(*counter, isInBody);
  }
  // Any other value is limited if the loop's own test has let it in.
  std::optional<Comparison> test =
      matchComparison(loop.getConditionOp().getCondition());
  if (!isInBody || !test)
    return {};
  Value passed = loop.getConditionOp().getArgs()[argument.getArgNumber()];
  if (test->right == passed)
    test = test->swapped();
  if (test->left == passed && test->predicate == Predicate::ult)
    return lessOne(find(test->right));
  if (test->left == passed && test->predicate == Predicate::ule)
    return find(test->right);
  return find(passed);
}

ConstantLimits::Limit ConstantLimits::findForCounter(const Counter &counter,
                                                     bool isInBody) {
  // Before its test, a counter also takes the value that fails it.
  if (!isInBody && !counter.testsNext)
    return {};
  const Recurrence &recurrence = counter.recurrence;
  Predicate predicate = counter.test.predicate;
  bool isSigned = counter.test.isSigned();
  bool isStrict = llvm::is_contained(
      {Predicate::ult, Predicate::slt, Predicate::ugt, Predicate::sgt},
      predicate);
  Limit first = find(recurrence.first);

  if (llvm::is_contained(
          {Predicate::ugt, Predicate::uge, Predicate::sgt, Predicate::sge},
          predicate)) {
    // It falls from its first value, and its test stops it before it wraps.
    int64_t step = -recurrence.getConstantStep().value_or(0);
    ConstantIntRanges end = facts.getRange(counter.test.right);
    bool isStopped =
        isSigned ? end.smin().getSExtValue() + isStrict >= 0
                 : end.umin().getZExtValue() + isStrict >= uint64_t(step);
    return step > 0 && step < kUnknown && isStopped && !counter.testsNext
               ? first
               : Limit();
  }
  if (predicate == Predicate::eq || predicate == Predicate::ne)
    return {};

  Limit end = find(counter.test.right);
  Limit last = isStrict ? lessOne(end) : end;
  Limit step = recurrence.subtracts ? Limit() : find(recurrence.step);
  if (last && first.isExact && step.isExact && !counter.testsNext &&
      !recurrence.saturation && !matchPattern(step.most, m_One())) {
    // It reaches only every step-th value, as long as it does not wrap.
    Value way = make<arith::SubIOp>(last.most, first.most);
    Value spare = make<arith::RemUIOp>(
        way, make<arith::MaxUIOp>(step.most, number(1).most));
    last = onlyIfKnown(
        step, onlyIfKnown(last, {make<arith::SubIOp>(last.most, spare)}));
  }
  // A signed counter must neither start below zero nor wrap.
  if (isSigned)
    last = onlyIfKnown(first, onlyIfKnown(step, last));
  // A do-while runs once with its first value, whatever that is.
  return counter.testsNext ? larger(first, last) : last;
}

//===----------------------------------------------------------------------===//
// Questions
//===----------------------------------------------------------------------===//

Value ConstantLimits::findLimit(Value value) {
  found.clear();
  return hasSymbols ? find(value).most : Value();
}

Waiver ConstantLimits::findWaiver(Operation *check) {
  auto [index, length] = matchIndexCheck(check);
  Value end = index && index.getType().isSignlessInteger(32) ? getExact(length)
                                                             : Value();
  isRough = false;
  Value most = end ? findLimit(index) : Value();
  if (!most)
    return {};
  Value holds = below(most, capped({end}).most);
  return {matchPattern(holds, m_Zero()) ? Value() : holds, isRough};
}

void mlir::shader::waive(Operation *check, Value holds) {
  // The waiver of an index also shows that the length is not zero.
  Emitter emit(check);
  Value tested = check->getOperand(0);
  check->setOperand(0, isa<CheckIndexOp>(check)
                           ? emit.select(holds, emit.i32(0), tested)
                           : emit.bitOr(holds, tested));
}
