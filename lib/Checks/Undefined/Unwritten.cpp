// A function is run on what is known when compiling: constants, and in one kind
// of run the invocation's number. The state has a bit for each leaf that is
// surely written. Where a branch is not known, both ways run and their states
// are intersected. A loop is run iteration by iteration while that can prove
// something, and then once with unknown values. That covers all further
// iterations, since the state only grows.
//
// Each function has up to three kinds of run:
//
// 1. One for each invocation of the workgroup. At a barrier, all may count on
//    the workgroup memory that any of them has written.
// 2. One from an empty state, which tells the callers what it writes.
// 3. One from what all its callers have written, which judges its reads.

#include "Unwritten.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Analysis/WorkgroupSize.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

/// The ops after which a run stops to unroll loops, and the same for the runs
/// of all invocations together.
constexpr int64_t kFuel = 1 << 16;
constexpr int64_t kWorkgroupFuel = 1 << 20;
/// The most places that one access with unknown indices is tested at.
constexpr size_t kMostPlaces = 1 << 12;

namespace {
using Number = std::optional<APInt>;
using Numbers = SmallVector<Number, 4>;

/// What holds on every way to a place; nothing is known until one arrives.
struct Arrival {
  void add(const BitVector &state, ArrayRef<Number> values = {}) {
    if (!std::exchange(isReached, true)) {
      written = state;
      numbers.assign(values);
      return;
    }
    written &= state;
    for (auto [known, value] : llvm::zip_equal(numbers, values))
      if (known != value)
        known.reset();
  }

  bool isReached = false;
  BitVector written;
  Numbers numbers;
};

struct Invocation {
  std::array<uint32_t, 3> id;
  uint32_t index;
};

/// A state has the bits of the globals, then those of the function's own
/// parameters and variables. An object whose leaves cannot be counted has one.
struct Analysis {
  explicit Analysis(const Program &program);

  unsigned countBits(const Object &object) const {
    return std::max(program.leaves.countInFull(object.getType()), 1U);
  }
  bool isFull(const BitVector &state, const Object &object) const {
    unsigned first = firstBit[object.number];
    return state.find_first_unset_in(first, first + countBits(object)) < 0;
  }
  BitVector getEmptyState(Operation *function) const {
    BitVector state = initial;
    state.resize(std::max(globalBits, stateBits.lookup(function)));
    return state;
  }
  void proveBarriers(FunctionOpInterface function, const WorkgroupSize &size);

  const Program &program;
  SmallVector<unsigned> firstBit;
  unsigned globalBits = 0;
  BitVector initial;
  DenseMap<Operation *, unsigned> stateBits;
  DenseMap<Value, Part> parts;
  /// For a loop, the objects that it accesses at computed indices.
  DenseMap<Operation *, SmallVector<const Object *>> indexed;
  /// The loops that hold a barrier.
  DenseSet<Operation *> withBarrier;
  /// For a barrier, what the workgroup has written. For a function, its state
  /// at the end.
  DenseMap<Operation *, BitVector> gains;
  /// For a function, its state at the start.
  DenseMap<Operation *, Arrival> starts;
  UnwrittenReads reads;
};

class Run {
public:
  Run(Analysis &analysis, FunctionOpInterface function)
      : analysis(analysis), leaves(analysis.program.leaves), function(function),
        state(analysis.getEmptyState(function)) {}

  BitVector summarize() {
    if (visit(function.front()))
      arrivals[function].add(state);
    Arrival &end = arrivals[function];
    return end.isReached ? end.written : state.set();
  }

  void judge() {
    isJudging = true;
    if (Arrival &start = analysis.starts[function]; start.isReached)
      state = start.written;
    else if (!isa<EntryOp>(function))
      return;
    visit(function.front());
  }

  /// Adds to `barriers` what this invocation has written ahead of each.
  void contribute(Invocation who, int64_t share,
                  DenseMap<Operation *, BitVector> &barriers) {
    invocation = who;
    fuel = share;
    visit(function.front());
    for (auto &[op, arrival] : arrivals)
      if (isa<BarrierOp>(op))
        barriers[op] |= arrival.written;
  }

private:
  Number get(Value value) const {
    auto found = numbers.find(value);
    return found == numbers.end() ? Number() : found->second;
  }
  Numbers getAll(ValueRange values) const {
    return llvm::map_to_vector<4>(values, [&](Value v) { return get(v); });
  }
  void set(ValueRange values, ArrayRef<Number> known) {
    for (auto [value, number] : llvm::zip_equal(values, known)) {
      if (number)
        numbers[value] = *number;
      else
        numbers.erase(value);
    }
  }

  Number readBuiltin(Value pointer, std::optional<int64_t> component) const;
  Number evaluate(Operation *op) const;

  /// Where `part` may start in the state. Empty if that is not known, or if it
  /// is not `sure` and may be several places.
  SmallVector<unsigned> locate(const Part &part, bool sure);
  void write(const Part &part);
  void read(Operation *op, const Part &part);
  void call(Operation *op, func::FuncOp callee);

  /// These return whether control goes on behind the block or op.
  bool visit(Block &block);
  bool visit(Operation *op);
  bool visitChoice(Operation *op);
  bool visitLoop(scf::WhileOp loop);
  bool resume(Operation *op, Arrival arrival);

  Analysis &analysis;
  Leaves &leaves;
  FunctionOpInterface function;
  BitVector state;
  DenseMap<Value, APInt> numbers;
  /// At the ends of blocks and of the function, and at barriers.
  DenseMap<Operation *, Arrival> arrivals;
  /// The blocks that have been left by a break, in order.
  SmallVector<Operation *> left;
  std::optional<Invocation> invocation;
  int64_t fuel = kFuel;
  bool isJudging = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

Number Run::readBuiltin(Value pointer, std::optional<int64_t> component) const {
  if (auto access = pointer.getDefiningOp<AccessOp>();
      access && !component && access.getStaticIndices().size() == 1)
    return readBuiltin(access.getBase(), access.getStaticIndices().front());
  GlobalOp global = pointer.getDefiningOp<AddressOfOp>()
                        ? getRootGlobal(pointer, analysis.program.symbols)
                        : GlobalOp();
  if (!global || !invocation)
    return {};
  StringRef name = getBuiltinName(global);
  if (name == "LocalInvocationIndex" && !component)
    return APInt(32, invocation->index);
  if (name == "LocalInvocationId" && component && *component >= 0 &&
      *component < 3)
    return APInt(32, invocation->id[*component]);
  return {};
}

static Number combine(Operation *op, const APInt &a, const APInt &b) {
  bool shifts = b.ult(a.getBitWidth());
  bool divides = !b.isZero();
  return llvm::TypeSwitch<Operation *, Number>(op)
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](arith::AndIOp) { return a & b; })
      .Case([&](arith::OrIOp) { return a | b; })
      .Case([&](arith::XOrIOp) { return a ^ b; })
      .Case([&](arith::MinUIOp) { return llvm::APIntOps::umin(a, b); })
      .Case([&](arith::MinSIOp) { return llvm::APIntOps::smin(a, b); })
      .Case([&](arith::ShLIOp) { return shifts ? a.shl(b) : Number(); })
      .Case([&](arith::ShRUIOp) { return shifts ? a.lshr(b) : Number(); })
      .Case([&](arith::ShRSIOp) { return shifts ? a.ashr(b) : Number(); })
      .Case([&](arith::DivUIOp) { return divides ? a.udiv(b) : Number(); })
      .Case([&](arith::DivSIOp) { return divides ? a.sdiv(b) : Number(); })
      .Case([&](arith::RemUIOp) { return divides ? a.urem(b) : Number(); })
      .Case([&](arith::RemSIOp) { return divides ? a.srem(b) : Number(); })
      .Case([&](arith::CmpIOp compare) {
        return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), a, b));
      })
      .Default(Number());
}

Number Run::evaluate(Operation *op) const {
  Type type = op->getResult(0).getType();
  unsigned width = type.isIndex() ? 32 : type.getIntOrFloatBitWidth();
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return constant.sextOrTrunc(width);
  if (auto load = dyn_cast<LoadOp>(op))
    return invocation ? readBuiltin(load.getPointer(), {}) : Number();
  if (isa<ExtractOp, vector::ExtractOp>(op)) {
    auto extract = dyn_cast<ExtractOp>(op);
    ArrayRef<int64_t> position =
        extract ? extract.getPosition()
                : cast<vector::ExtractOp>(op).getStaticPosition();
    Operation *source = op->getOperand(0).getDefiningOp();
    while (isa_and_present<CastOp, arith::IndexCastUIOp>(source))
      source = source->getOperand(0).getDefiningOp();
    return isa_and_present<LoadOp>(source) && position.size() == 1
               ? readBuiltin(source->getOperand(0), position.front())
               : Number();
  }
  Number first = op->getNumOperands() == 0 ? Number() : get(op->getOperand(0));
  if (!first)
    return {};
  if (isa<CastOp, SubscriptOp, arith::TruncIOp, arith::ExtUIOp,
          arith::IndexCastUIOp>(op))
    return first->zextOrTrunc(width);
  if (isa<arith::ExtSIOp, arith::IndexCastOp>(op))
    return first->sextOrTrunc(width);
  if (isa<arith::SelectOp>(op))
    return get(op->getOperand(first->isOne() ? 1 : 2));
  Number second = op->getNumOperands() == 2 ? get(op->getOperand(1)) : Number();
  return second ? combine(op, *first, *second) : Number();
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

SmallVector<unsigned> Run::locate(const Part &part, bool sure) {
  if (leaves.countInFull(part.object->getType()) == 0)
    return {};
  SmallVector<unsigned> places{analysis.firstBit[part.object->number]};
  for (const Part::Step &step : part.steps) {
    uint32_t length = getPartCount(step.composite).value_or(0);
    Number index = step.index ? get(step.index) : APInt(64, step.known);
    if (index ? index->uge(length)
              : sure || places.size() * length > kMostPlaces)
      return {};
    int64_t first = index ? static_cast<int64_t>(index->getZExtValue()) : 0;
    SmallVector<unsigned> inner;
    for (int64_t chosen : llvm::seq<int64_t>(first, index ? first + 1 : length))
      for (unsigned place : places)
        inner.push_back(place + leaves.findInFull(step.composite, chosen));
    places = std::move(inner);
  }
  fuel -= static_cast<int64_t>(places.size() / 8);
  return places;
}

void Run::write(const Part &part) {
  unsigned first = analysis.firstBit[part.object->number];
  if (part.steps.empty())
    state.set(first, first + analysis.countBits(*part.object));
  else
    for (unsigned place : locate(part, /*sure=*/true))
      state.set(place, place + leaves.countInFull(part.type));
}

void Run::read(Operation *op, const Part &part) {
  if (analysis.isFull(state, *part.object))
    return;
  SmallVector<unsigned> places = locate(part, /*sure=*/false);
  BitVector missing(leaves.countFolded(part.type), places.empty());
  unsigned count = leaves.countInFull(part.type);
  for (unsigned place : places) {
    if (leaves.isFlat(part.type)) {
      for (unsigned leaf : llvm::seq(count))
        if (!state[place + leaf])
          missing.set(leaf);
    } else if (state.find_first_unset_in(place, place + count) >= 0) {
      missing.set();
    }
  }
  if (missing.any())
    analysis.reads[op] |= missing;
}

void Run::call(Operation *op, func::FuncOp callee) {
  BitVector start = state;
  start.resize(analysis.globalBits);
  start |= analysis.getEmptyState(callee);
  const BitVector &end = analysis.gains.at(callee);
  BitVector gained = end;
  gained.resize(analysis.globalBits);
  gained.resize(state.size());
  for (auto [operand, argument] :
       llvm::zip_equal(op->getOperands(), callee.getArguments())) {
    auto passed = analysis.parts.find(operand);
    if (passed == analysis.parts.end())
      continue;
    const Part &part = passed->second;
    const Object &parameter = *analysis.parts.at(argument).object;
    unsigned first = analysis.firstBit[parameter.number];
    unsigned count = analysis.countBits(parameter);
    if (analysis.isFull(state, *part.object)) {
      start.set(first, first + count);
      continue;
    }
    for (unsigned place : locate(part, /*sure=*/true)) {
      for (unsigned leaf : llvm::seq(count)) {
        start[first + leaf] = state[place + leaf];
        if (end[first + leaf])
          gained.set(place + leaf);
      }
    }
  }
  if (isJudging)
    analysis.starts[callee].add(start);
  state |= gained;
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

bool Run::visit(Block &block) {
  return llvm::all_of(block.without_terminator(),
                      [&](Operation &op) { return visit(&op); });
}

bool Run::resume(Operation *op, Arrival arrival) {
  if (!arrival.isReached)
    return false;
  state = std::move(arrival.written);
  set(op->getResults(), arrival.numbers);
  return true;
}

bool Run::visitChoice(Operation *op) {
  Region *taken = nullptr;
  if (Number selector = get(op->getOperand(0)); selector && isa<scf::IfOp>(op))
    taken = &op->getRegion(selector->isOne() ? 0 : 1);
  BitVector before = state;
  Arrival end;
  for (Region &region : op->getRegions()) {
    if (taken && &region != taken)
      continue;
    state = before;
    if (region.empty())
      end.add(state);
    else if (visit(region.front()))
      end.add(state, getAll(region.front().back().getOperands()));
  }
  return resume(op, std::move(end));
}

bool Run::visitLoop(scf::WhileOp loop) {
  SmallVector<const Object *> indexed = analysis.indexed.lookup(loop);
  auto isOpen = [&](const Object *object) {
    return object->isWorkgroup() == invocation.has_value() &&
           !analysis.isFull(state, *object);
  };
  Numbers carried = getAll(loop.getInits());
  Arrival end;
  // Whether a barrier is passed at all may be plain from the first values.
  bool peels = analysis.withBarrier.contains(loop);
  for (bool unrolls = true; unrolls; peels = false) {
    // Once the loop may have ended, what it writes later proves nothing.
    unrolls =
        !end.isReached && fuel > 0 && (peels || llvm::any_of(indexed, isOpen));
    if (!unrolls)
      carried.assign(carried.size(), Number());
    size_t breaks = left.size();
    set(loop.getBeforeArguments(), carried);
    if (!visit(*loop.getBeforeBody()))
      break;
    Number goesOn = get(loop.getConditionOp().getCondition());
    Numbers passed = getAll(loop.getConditionOp().getArgs());
    if (!goesOn || goesOn->isZero())
      end.add(state, passed);
    set(loop.getAfterArguments(), passed);
    if ((goesOn && goesOn->isZero()) || !visit(*loop.getAfterBody()))
      break;
    Numbers next = getAll(loop.getYieldOp().getResults());
    if (next == carried ||
        llvm::any_of(ArrayRef(left).drop_front(breaks), [&](Operation *block) {
          return block->isProperAncestor(loop);
        }))
      indexed.clear();
    carried = std::move(next);
  }
  return resume(loop, std::move(end));
}

bool Run::visit(Operation *op) {
  --fuel;
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return visitChoice(op);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visitLoop(loop);
  if (auto block = dyn_cast<BlockOp>(op)) {
    if (visit(*block.getBody()))
      arrivals[op].add(state, getAll(block.getBody()->back().getOperands()));
    return resume(op, std::exchange(arrivals[op], {}));
  }
  if (auto jump = dyn_cast<BreakOp>(op)) {
    left.push_back(jump.getTarget());
    arrivals[left.back()].add(state, getAll(jump.getValues()));
  } else if (isa<LeaveOp>(op)) {
    arrivals[function].add(state);
  }
  if (isJump(op))
    return false;

  if (op->getNumResults() == 1 && op->getResult(0).getType().isIntOrIndex())
    set(op->getResults(), evaluate(op));
  if (isa<BarrierOp>(op)) {
    if (invocation)
      arrivals[op].add(state);
    else if (auto found = analysis.gains.find(op);
             found != analysis.gains.end())
      state |= found->second;
  } else if (func::FuncOp callee = analysis.program.getCallee(op)) {
    call(op, callee);
  } else if (Touch touch = getTouch(op)) {
    auto found = analysis.parts.find(touch.pointer);
    if (found == analysis.parts.end())
      return true;
    if (touch.loaded && isJudging)
      read(op, found->second);
    if (touch.overwrites)
      write(found->second);
  }
  return true;
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

Analysis::Analysis(const Program &program) : program(program) {
  for (const Object &object : program.getObjects()) {
    unsigned count = program.isFollowed(object) ? countBits(object) : 0;
    if (GlobalOp global = object.global) {
      firstBit.push_back(globalBits);
      globalBits += count;
      initial.resize(globalBits, global.getInitializer().has_value());
      continue;
    }
    Value root = object.root;
    unsigned &bits =
        stateBits
            .try_emplace(
                root.getParentRegion()->getParentOfType<FunctionOpInterface>(),
                globalBits)
            .first->second;
    firstBit.push_back(bits);
    bits += count;
  }

  auto note = [&](Value pointer) {
    if (Part part = program.resolve(pointer))
      parts[pointer] = std::move(part);
  };
  for (FunctionOpInterface function : program.getFunctions()) {
    llvm::for_each(function.getArguments(), note);
    function.walk([&](Operation *op) {
      llvm::for_each(op->getResults(), note);
      if (isa<BarrierOp>(op))
        for (auto loop = op->getParentOfType<scf::WhileOp>();
             loop && withBarrier.insert(loop).second;)
          loop = loop->getParentOfType<scf::WhileOp>();
      auto access = dyn_cast<AccessOp>(op);
      const Object *object = access && !access.getDynamicIndices().empty()
                                 ? parts.lookup(access).object
                                 : nullptr;
      // Reading workgroup memory in a loop is common, and proves nothing.
      if (!object || (object->isWorkgroup() &&
                      llvm::all_of(op->getUsers(), llvm::IsaPred<LoadOp>)))
        return;
      for (auto loop = op->getParentOfType<scf::WhileOp>();
           loop && !llvm::is_contained(indexed[loop], object);
           loop = loop->getParentOfType<scf::WhileOp>())
        indexed[loop].push_back(object);
    });
  }
}

void Analysis::proveBarriers(FunctionOpInterface function,
                             const WorkgroupSize &size) {
  if (size.empty())
    return;
  int64_t ops = 0;
  bool hasBarrier = false;
  function.walk([&](Operation *op) {
    ++ops;
    hasBarrier |= isa<BarrierOp>(op);
  });
  int64_t share = kWorkgroupFuel / size[0] / size[1] / size[2];
  if (!hasBarrier || ops > share)
    return;
  BitVector shared(globalBits);
  for (const Object &object : program.getObjects())
    if (object.global && object.isWorkgroup() && program.isFollowed(object))
      shared.set(firstBit[object.number],
                 firstBit[object.number] + countBits(object));
  if (shared.none())
    return;
  DenseMap<Operation *, BitVector> barriers;
  uint32_t index = 0;
  for (uint32_t z : llvm::seq(size[2]))
    for (uint32_t y : llvm::seq(size[1]))
      for (uint32_t x : llvm::seq(size[0]))
        Run(*this, function).contribute({{x, y, z}, index++}, share, barriers);
  for (auto &[barrier, written] : barriers)
    gains[barrier] = written &= shared;
}

UnwrittenReads undefined::findUnwrittenReads(const Program &program) {
  Analysis analysis(program);
  if (analysis.parts.empty())
    return UnwrittenReads();
  DenseMap<Operation *, WorkgroupSize> sizes =
      findWorkgroupSizes(program.graph);
  for (FunctionOpInterface function : program.getFunctions()) {
    analysis.proveBarriers(function, sizes.lookup(function));
    if (isa<EntryOp>(function))
      continue;
    BitVector end = Run(analysis, function).summarize();
    analysis.gains[function] = std::move(end);
  }
  for (FunctionOpInterface function : llvm::reverse(program.getFunctions()))
    Run(analysis, function).judge();
  return std::move(analysis.reads);
}
