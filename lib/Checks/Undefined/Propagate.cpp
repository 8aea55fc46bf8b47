#include "Propagate.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;
using Values = Emitter::Values;

static unsigned getWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? 32 : element.getIntOrFloatBitWidth();
}

namespace {
/// The rules for bits compute on *words*: the integers of the plane of known
/// bits, with a narrower value in their low end. A null word is zero.
class Propagator {
public:
  Propagator(ShadowBuilder &emit, Operation *op, const Rule &rule,
             ArrayRef<Shadow> in)
      : emit(emit), leaves(emit.leaves), op(op), rule(rule), in(in),
        type(op->getResult(0).getType()) {}

  SmallVector<Shadow, 1> gather();
  Shadow run();

private:
  Type getType(unsigned operand) { return op->getOperand(operand).getType(); }
  Type getWordType(Type of) { return leaves.getShadowType(of, Plane::Known); }
  bool isBoolean() const { return getElementTypeOrSelf(type).isInteger(1); }
  bool hasKnownBits() const {
    return llvm::any_of(in, [](Shadow one) { return one.known; });
  }

  /// Calls `compute` for each plane that some operand has.
  Shadow forPlanes(function_ref<Value(Plane)> compute);
  Value getPlane(unsigned operand, Plane plane) {
    return emit.orZero(in[operand][plane], getType(operand), plane);
  }
  /// The tags of the operands from `first` on, in the shape of the result.
  Value joinTags(unsigned first = 0);
  /// The op itself on other operands.
  Value repeat(Type result, ValueRange firstOperands);

  Value getOnes(Type word, unsigned width) {
    return emit.constant(
        word, static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(width)));
  }
  Value getWord(unsigned operand) {
    return emit.resize(emit.signless(op->getOperand(operand)),
                       getWordType(getType(operand)));
  }
  Value either(Value a, Value b) {
    return a && b ? emit.bitOr(a, b) : a ? a : b;
  }
  Value getUndefinedBits(Shadow shadow, Type of);
  Value getUndefinedBits(unsigned operand) {
    return getUndefinedBits(in[operand], getType(operand));
  }
  Value extendSign(Value word, unsigned width);
  /// A result of type `of` whose undefined bits are `bits`.
  Shadow fromBits(Value bits, Value tag, Type of);
  Shadow fromBits(Value bits) { return fromBits(bits, joinTags(), type); }
  /// All bits where one of the operands from `first` on is undefined.
  Value spoil(Value bits, unsigned first);
  Bounds getBounds(unsigned operand, bool isSigned);

  Shadow select();
  Shadow accessDynamically();
  Shadow logical();
  Shadow mask();
  Shadow product();
  Shadow shift();
  Shadow resize();
  Shadow bitField();
  Shadow compare();
  Shadow extreme();
  Shadow modulus();
  Shadow scan();
  Shadow pack();
  Shadow unpack();
  Shadow quantify();

  ShadowBuilder &emit;
  Leaves &leaves;
  Operation *op;
  const Rule &rule;
  ArrayRef<Shadow> in;
  Type type;
};
} // namespace

//===----------------------------------------------------------------------===//
// Leaves
//===----------------------------------------------------------------------===//

Shadow Propagator::forPlanes(function_ref<Value(Plane)> compute) {
  Shadow result;
  for (Plane plane : kPlanes)
    if (llvm::any_of(in, [&](Shadow one) { return one[plane]; }))
      result[plane] = compute(plane);
  return result;
}

Value Propagator::joinTags(unsigned first) {
  Value tag;
  for (Shadow one : in.drop_front(first))
    tag = emit.join(tag, one.tag);
  return emit.spread(tag, type);
}

Value Propagator::repeat(Type result, ValueRange firstOperands) {
  Operation *copy = emit.clone(*op);
  copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  copy->setOperands(0, firstOperands.size(), firstOperands);
  copy->getResult(0).setType(result);
  return copy->getResult(0);
}

SmallVector<Shadow, 1> Propagator::gather() {
  auto paths = llvm::map_to_vector(op->getOperandTypes(), [&](Type operand) {
    return leaves.isFlat(operand) ? Leaves::getPaths(operand)
                                  : SmallVector<Path>();
  });
  // The leaves of a result often have the same inputs.
  DenseMap<std::pair<Value, unsigned>, Value> extracted;
  DenseMap<std::pair<Value, Value>, Value> joined;
  auto combine = [&](ArrayRef<Rule::Input> inputs, Plane plane) {
    Value all;
    for (Rule::Input input : inputs) {
      Value whole = in[input.operand][plane];
      if (!whole || (plane == Plane::Known && rule.kind != RuleKind::Move))
        continue;
      Value &leaf = extracted[{whole, input.leaf}];
      if (!leaf)
        leaf = emit.extract(whole, paths[input.operand][input.leaf]);
      Value &both = joined[{all, leaf}];
      if (!both)
        both = emit.join(all, leaf);
      all = both;
    }
    return all;
  };
  SmallVector<Shadow, 1> results;
  ArrayRef rest(rule.inputs);
  for (Type result : op->getResultTypes()) {
    unsigned count = leaves.countFolded(result);
    results.push_back(forPlanes([&](Plane plane) {
      Values parts;
      for (ArrayRef<Rule::Input> inputs : rest.take_front(count))
        parts.push_back(combine(inputs, plane));
      return emit.assemble(result, plane, parts);
    }));
    rest = rest.drop_front(count);
  }
  return results;
}

/// An undefined condition spoils what differs between the arms.
Shadow Propagator::select() {
  Shadow chosen = forPlanes([&](Plane plane) {
    if (!in[1][plane] && !in[2][plane])
      return Value();
    Value first = getPlane(1, plane);
    return emit.select(op->getOperand(0), first, getPlane(2, plane));
  });
  Value doubt = in[0].tag;
  if (!doubt)
    return chosen;
  Type element = getElementTypeOrSelf(type);
  if (element.isIntOrIndex()) {
    Value first = getWord(1);
    Value differs = emit.bitXor(first, getWord(2));
    differs = either(differs, getUndefinedBits(1));
    differs = either(differs, getUndefinedBits(2));
    differs = emit.onlyIf(emit.isSet(doubt), differs);
    Value bits = either(getUndefinedBits(chosen, type), differs);
    return fromBits(bits, emit.spread(emit.join(chosen.tag, doubt), type),
                    type);
  }
  if (element.isF16() || element.isF32() || element.isF64()) {
    Value differs = arith::CmpFOp::create(emit, arith::CmpFPredicate::UNE,
                                          op->getOperand(1), op->getOperand(2));
    doubt = emit.onlyIf(differs, emit.spread(doubt, type));
    return {emit.join(chosen.tag, doubt), chosen.known};
  }
  if (!emit.hasFewLeaves(type) || isa<VectorType>(doubt.getType()))
    return chosen;
  Values parts;
  for (const Path &path : Leaves::getPaths(type))
    parts.push_back(emit.join(emit.extract(chosen.tag, path), doubt));
  return {emit.assemble(type, Plane::Tag, parts), chosen.known};
}

/// Selects need no check of the index.
Shadow Propagator::accessDynamically() {
  bool inserts = rule.kind == RuleKind::InsertDynamic;
  Insertion insertion = inserts ? getInsertion(op) : Insertion{0, 0};
  Value index = emit.signless(op->getOperands().back());
  Shadow result = forPlanes([&](Plane plane) {
    Values parts = emit.split(getPlane(insertion.whole, plane));
    Value found = emit.zero(parts.front().getType());
    for (auto [position, part] : llvm::enumerate(parts)) {
      Value isHere =
          emit.equal(index, emit.like(index, static_cast<int64_t>(position)));
      if (inserts)
        part = emit.select(isHere, getPlane(insertion.part, plane), part);
      else
        found = emit.select(isHere, part, found);
    }
    return inserts ? emit.assemble(type, plane, parts) : found;
  });
  result.tag = emit.join(result.tag, in.back().tag);
  return result;
}

/// One operand that is defined may settle `&&` and `||`.
Shadow Propagator::logical() {
  Value tag;
  for (unsigned own : {0, 1}) {
    if (!in[own].tag)
      continue;
    Value matters = op->getOperand(1 - own);
    if (rule.kind == RuleKind::Or)
      matters = emit.bitNot(matters);
    if (Value other = in[1 - own].tag)
      matters = emit.bitOr(matters, emit.isSet(other));
    tag = emit.join(tag, emit.onlyIf(matters, in[own].tag));
  }
  return {tag, nullptr};
}

/// The same for `any` and `all`, of components or of invocations.
Shadow Propagator::quantify() {
  bool isAny = rule.kind == RuleKind::Any || rule.kind == RuleKind::VoteAny;
  Value condition = op->getOperand(0);
  Value isUndefined = emit.isSet(in[0].tag);
  Value withoutUndefined =
      isAny ? emit.bitAnd(condition, emit.bitNot(isUndefined))
            : emit.bitOr(condition, isUndefined);
  Value result = repeat(type, withoutUndefined);
  Value isOpen = isAny ? emit.bitNot(result) : result;
  return {emit.onlyIf(isOpen, emit.joinAll(in[0].tag, getType(0))), nullptr};
}

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

Value Propagator::getUndefinedBits(Shadow shadow, Type of) {
  if (!shadow.tag)
    return {};
  Value bits = getOnes(getWordType(of), getWidth(of));
  if (shadow.known)
    bits = emit.bitXor(shadow.known, bits);
  return emit.onlyIf(emit.isSet(shadow.tag), bits);
}

Value Propagator::extendSign(Value word, unsigned width) {
  unsigned spare = getWidth(word.getType()) - width;
  if (spare == 0)
    return word;
  Value amount = emit.like(word, spare);
  return arith::ShRSIOp::create(emit, emit.shl(word, amount), amount);
}

Shadow Propagator::fromBits(Value bits, Value tag, Type of) {
  if (!bits)
    return {};
  Value ones = getOnes(bits.getType(), getWidth(of));
  if (getWidth(of) < getWidth(bits.getType()))
    bits = emit.bitAnd(bits, ones);
  return {emit.onlyIf(emit.isSet(bits), tag), emit.bitXor(bits, ones)};
}

Value Propagator::spoil(Value bits, unsigned first) {
  Value tag = joinTags(first);
  return tag ? either(bits, emit.onlyIf(emit.isSet(tag),
                                        emit.constant(getWordType(type), -1)))
             : bits;
}

Shadow Propagator::mask() {
  std::array undefined{getUndefinedBits(0), getUndefinedBits(1)};
  Value bits;
  for (unsigned own : {0, 1}) {
    if (!undefined[own])
      continue;
    Value passes = getWord(1 - own);
    if (rule.kind == RuleKind::Or)
      passes = emit.bitNot(passes);
    bits = either(
        bits, emit.bitAnd(undefined[own], either(passes, undefined[1 - own])));
  }
  return fromBits(bits);
}

/// A factor shifts the other by its trailing zeros, and zero absorbs it.
Shadow Propagator::product() {
  std::array undefined{getUndefinedBits(0), getUndefinedBits(1)};
  Value bits;
  for (unsigned own : {0, 1}) {
    if (!undefined[own])
      continue;
    Value factor = either(getWord(1 - own), undefined[1 - own]);
    Value lowest = emit.bitAnd(factor, emit.sub(emit.like(factor, 0), factor));
    bits = either(bits, emit.mul(undefined[own], lowest));
  }
  return fromBits(bits);
}

Shadow Propagator::shift() {
  Value bits = getUndefinedBits(0);
  if (bits) {
    Value amount = getWord(1);
    amount = emit.bitAnd(amount, emit.like(amount, getWidth(type) - 1));
    if (rule.kind == RuleKind::ShiftLeft)
      bits = emit.shl(bits, amount);
    else if (rule.kind == RuleKind::ShiftRight)
      bits = emit.shr(bits, amount);
    else
      bits = arith::ShRSIOp::create(emit, extendSign(bits, getWidth(type)),
                                    amount);
  }
  return fromBits(spoil(bits, 1));
}

Shadow Propagator::resize() {
  bool isSigned = rule.kind == RuleKind::ResizeSigned;
  Value bits = getUndefinedBits(0);
  if (isSigned)
    bits = extendSign(bits, getWidth(getType(0)));
  return fromBits(emit.resize(bits, getWordType(type), isSigned));
}

Shadow Propagator::bitField() {
  Type word = getWordType(type);
  if (getWidth(word) != getWidth(type))
    return {};
  unsigned count = getOpcode(op) == Opcode::BitFieldInsert ? 2 : 1;
  Values operands;
  for (unsigned operand : llvm::seq(count))
    operands.push_back(
        emit.orZero(getUndefinedBits(operand), type, Plane::Known));
  return fromBits(spoil(repeat(word, operands), count));
}

Bounds Propagator::getBounds(unsigned operand, bool isSigned) {
  if (Bounds own = in[operand].bounds; own.least && own.isSigned == isSigned)
    return own;
  Value word = getWord(operand);
  uint64_t sign = uint64_t{1} << (getWidth(getType(operand)) - 1);
  if (isSigned)
    word = emit.bitXor(word, emit.like(word, static_cast<int64_t>(sign)));
  Value bits = getUndefinedBits(operand);
  if (!bits)
    return {word, word, isSigned};
  Value most = emit.bitOr(word, bits);
  return {emit.bitXor(most, bits), most, isSigned};
}

/// The result is defined if the undefined bits cannot change it.
Shadow Propagator::compare() {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  Value isOpen;
  if (predicate == Predicate::eq || predicate == Predicate::ne) {
    if (!hasKnownBits())
      return {joinTags(), nullptr};
    Value undefined = getUndefinedBits(0);
    undefined = either(undefined, getUndefinedBits(1));
    Value first = emit.bitOr(getWord(0), undefined);
    isOpen = emit.equal(first, emit.bitOr(getWord(1), undefined));
  } else {
    bool isSigned = llvm::is_contained(
        {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
        predicate);
    // `a <= b` is the opposite of `b < a`, and is open when that is.
    bool isLeft = llvm::is_contained(
        {Predicate::ult, Predicate::slt, Predicate::uge, Predicate::sge},
        predicate);
    Bounds a = getBounds(isLeft ? 0 : 1, isSigned);
    Bounds b = getBounds(isLeft ? 1 : 0, isSigned);
    Value canHold = emit.below(a.least, b.most);
    isOpen = emit.bitAnd(canHold, emit.atMost(b.least, a.most));
  }
  return {emit.onlyIf(isOpen, joinTags()), nullptr};
}

/// The result grows with each operand, so their bounds give its own. It has no
/// known bits, with which it would pass for defined in workgroup memory.
Shadow Propagator::extreme() {
  std::optional<Extreme> extreme = getExtreme(op);
  assert(extreme && "the rule is for no other op");
  Bounds all = getBounds(0, extreme->isSigned);
  for (unsigned operand : llvm::seq(1U, op->getNumOperands())) {
    Bounds next = getBounds(operand, extreme->isSigned);
    for (Value Bounds::*end : {&Bounds::least, &Bounds::most})
      all.*end = extreme->isMax && operand == 1 ? emit.max(all.*end, next.*end)
                                                : emit.min(all.*end, next.*end);
  }
  Value isOpen = emit.unequal(all.least, all.most);
  return {emit.onlyIf(isOpen, joinTags()), nullptr, all};
}

Shadow Propagator::modulus() {
  Value divisor = getWord(1);
  Value matters = emit.unequal(divisor, emit.like(divisor, 1));
  return {emit.join(emit.onlyIf(matters, in[0].tag), in[1].tag), nullptr};
}

Shadow Propagator::scan() {
  if (!in[0].tag)
    return {};
  auto combine = [&](Value word, bool isMax) {
    Values operands(op->getOperands());
    operands.front() = word;
    return InstrOp::create(emit, word.getType(),
                           isMax ? Opcode::GroupNonUniformUMax
                                 : Opcode::GroupNonUniformUMin,
                           operands, cast<InstrOp>(op).getLayoutAttr())
        .getResult();
  };
  Value tag = combine(in[0].tag, /*isMax=*/true);
  if (std::optional<Extreme> extreme = getExtreme(op)) {
    Bounds own = getBounds(0, extreme->isSigned);
    Value least = combine(own.least, extreme->isMax);
    Value most = combine(own.most, extreme->isMax);
    tag = emit.onlyIf(emit.unequal(least, most), tag);
  }
  return {tag, nullptr};
}

Shadow Propagator::pack() {
  Type narrow = getElementTypeOrSelf(getType(0));
  Type wide = getElementTypeOrSelf(type);
  unsigned ratio = leaves.countFolded(getType(0)) / leaves.countFolded(type);
  unsigned field = getWidth(wide) / ratio;
  Values tags = emit.split(in[0].tag);
  // A field that is converted, not copied, is undefined as a whole.
  Values bits =
      emit.split(getWidth(narrow) == field
                     ? getUndefinedBits(0)
                     : emit.onlyIf(emit.isSet(in[0].tag),
                                   getOnes(in[0].tag.getType(), field)));
  std::array<Values, 2> parts;
  for (unsigned leaf : llvm::seq(leaves.countFolded(type))) {
    Value all;
    Value tag;
    for (unsigned index : llvm::seq(ratio)) {
      Value word = emit.resize(bits[leaf * ratio + index], getWordType(wide));
      all =
          either(all, emit.shl(word, emit.like(word, int64_t{index} * field)));
      tag = emit.join(tag, tags[leaf * ratio + index]);
    }
    Shadow part = fromBits(all, tag, wide);
    parts[0].push_back(part.tag);
    parts[1].push_back(part.known);
  }
  return {emit.assemble(type, Plane::Tag, parts[0]),
          emit.assemble(type, Plane::Known, parts[1])};
}

Shadow Propagator::unpack() {
  Type narrow = getElementTypeOrSelf(type);
  unsigned ratio = leaves.countFolded(type) / leaves.countFolded(getType(0));
  unsigned field = getWidth(getType(0)) / ratio;
  Values tags = emit.split(in[0].tag);
  Values bits = in[0].known ? emit.split(getUndefinedBits(0)) : Values();
  std::array<Values, 2> parts;
  for (unsigned leaf : llvm::seq(leaves.countFolded(type))) {
    Shadow part{tags[leaf / ratio], nullptr};
    if (!bits.empty()) {
      Value word = bits[leaf / ratio];
      word = emit.shr(word, emit.like(word, int64_t{leaf % ratio} * field));
      part = fromBits(emit.resize(word, getWordType(narrow)), part.tag,
                      emit.getIntegerType(field));
    }
    parts[0].push_back(part.tag);
    parts[1].push_back(getWidth(narrow) == field ? part.known : Value());
  }
  return {emit.assemble(type, Plane::Tag, parts[0]),
          emit.assemble(type, Plane::Known, parts[1])};
}

//===----------------------------------------------------------------------===//
// The rules
//===----------------------------------------------------------------------===//

Shadow Propagator::run() {
  bool isWhole = !rule.makesBits && !hasKnownBits();
  auto orWhole = [&](Shadow (Propagator::*onBits)()) {
    return isWhole ? Shadow{joinTags(), nullptr} : (this->*onBits)();
  };
  switch (rule.kind) {
  case RuleKind::Defined:
    return {};
  case RuleKind::Gather:
  case RuleKind::Move:
    llvm_unreachable("these have a table");
  case RuleKind::Lanewise:
    return {joinTags(), nullptr};
  case RuleKind::Extreme:
    return extreme();
  case RuleKind::Modulus:
    return modulus();
  case RuleKind::Copy:
    return in[0];
  case RuleKind::Extract:
    return forPlanes(
        [&](Plane plane) { return emit.extract(in[0][plane], rule.position); });
  case RuleKind::Insert:
    return forPlanes([&](Plane plane) -> Value {
      Value whole = getPlane(getInsertion(op).whole, plane);
      return InsertOp::create(emit, whole.getType(),
                              getPlane(getInsertion(op).part, plane), whole,
                              rule.position);
    });
  case RuleKind::Construct:
    return forPlanes([&](Plane plane) -> Value {
      Values parts;
      for (unsigned operand : llvm::seq(op->getNumOperands()))
        parts.push_back(getPlane(operand, plane));
      return ConstructOp::create(emit, leaves.getShadowType(type, plane),
                                 parts);
    });
  case RuleKind::Select:
    return select();
  case RuleKind::ExtractDynamic:
  case RuleKind::InsertDynamic:
    return accessDynamically();
  case RuleKind::And:
  case RuleKind::Or:
    return isBoolean() ? logical() : mask();
  case RuleKind::Sum: {
    if (isWhole)
      return {joinTags(), nullptr};
    Value first = getUndefinedBits(0);
    return fromBits(either(first, getUndefinedBits(1)));
  }
  case RuleKind::Product:
    return isBoolean() ? logical() : product();
  case RuleKind::ShiftLeft:
  case RuleKind::ShiftRight:
  case RuleKind::ShiftRightSigned:
    return orWhole(&Propagator::shift);
  case RuleKind::Quotient:
  case RuleKind::Remainder: {
    Value bits = getUndefinedBits(0);
    if (!bits)
      return {};
    Value divisor = getWord(1);
    return fromBits(rule.kind == RuleKind::Quotient ? emit.div(bits, divisor)
                                                    : emit.rem(bits, divisor));
  }
  case RuleKind::Resize:
  case RuleKind::ResizeSigned:
    return orWhole(&Propagator::resize);
  case RuleKind::BitField:
    return orWhole(&Propagator::bitField);
  case RuleKind::Compare:
    return compare();
  case RuleKind::Repack:
    return rule.makesBits ? pack() : unpack();
  case RuleKind::Any:
  case RuleKind::All:
  case RuleKind::VoteAny:
  case RuleKind::VoteAll:
    return quantify();
  case RuleKind::Exchange: {
    Shadow theirs = forPlanes([&](Plane plane) {
      Value own = in[0][plane];
      return own ? repeat(own.getType(), own) : own;
    });
    theirs.tag = emit.join(theirs.tag, joinTags(1));
    return theirs;
  }
  case RuleKind::Scan:
    return scan();
  }
  llvm_unreachable("not a rule");
}

SmallVector<Shadow, 1> undefined::propagate(ShadowBuilder &emit, Operation *op,
                                            const Rule &rule,
                                            ArrayRef<Shadow> operands) {
  if (llvm::none_of(operands, [](Shadow one) { return one.tag; }))
    return SmallVector<Shadow, 1>(op->getNumResults());
  Propagator propagator(emit, op, rule, operands);
  if (rule.kind == RuleKind::Gather || rule.kind == RuleKind::Move)
    return propagator.gather();
  return SmallVector<Shadow, 1>(op->getNumResults(), propagator.run());
}
