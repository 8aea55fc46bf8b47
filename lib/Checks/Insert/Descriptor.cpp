// Checks each use of a descriptor against the host's table of its set.
//
// A report and a guard are separate ops. The guard is there in every mode: an
// invocation that has aborted may still run on for its neighbours' sake, and a
// null descriptor is skipped without a report.

#include "BoundRanges.h"
#include "Bounds.h"
#include "DescriptorUses.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Report/Tables.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "Subjects.h"
#include "TableChecks.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTDESCRIPTORCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace shaderdialect::report;
using Values = Emitter::Values;

constexpr StringLiteral kKind = "descriptor";
constexpr uint32_t kLastTable = 255;
constexpr uint32_t kLastSlot = UINT32_MAX / kSlotSize;

namespace {
using ByBinding = std::map<Binding, uint32_t>;

struct Settings {
  InsertDescriptorChecksOptions options;
  ByBinding counts, slots;
};

/// What has been written earlier in the blocks around an op.
template <typename Key, typename Mapped>
class Dominating {
public:
  Mapped find(Operation *op, Key key) const {
    for (; op->getBlock(); op = op->getParentOp())
      if (Mapped found = entries.lookup({op->getBlock(), key}))
        return found;
    return {};
  }
  void add(Block *block, Key key, Mapped mapped) {
    entries[{block, key}] = mapped;
  }

private:
  DenseMap<std::pair<Block *, Key>, Mapped> entries;
};

/// The checks of one op.
class UseChecker {
public:
  UseChecker(Operation *op, const DescriptorUses &found,
             const Settings &settings, const SymbolTable &symbols,
             Dominating<Operation *, bool> &reported)
      : op(op), found(found), settings(settings), options(settings.options),
        symbols(symbols), reported(reported), emit(getAccessLocation(op), op) {}

  /// Says whether it wrote anything.
  bool run() {
    for (const DescriptorUse &use : found.uses)
      check(use);
    if (!isChecked)
      return false;
    Value passed = isHarmless() || guards.empty() ? Value() : combine(guards);
    Value isRight = substitutes.empty() ? Value() : combine(substitutes);
    if (passed)
      skipUnless(op, passed);
    retraceSteps();
    if (isRight && op->getNumResults() == 1)
      zeroResultUnless(isRight);
    return true;
  }

private:
  /// The length of a buffer comes from its descriptor alone. Left outside a
  /// branch, it can prove the checks of indices.
  bool isHarmless() const {
    return isa<ArrayLengthOp>(op) && !found.uses.front().choice;
  }

  Value combine(ArrayRef<Value> conditions) {
    Value all;
    for (Value condition : conditions) {
      condition = testSilently(emit, condition, kKind);
      all = all ? emit.bitAnd(all, condition) : condition;
    }
    return all;
  }

  void report(Value holds, StringRef kind, const Twine &message,
              ValueRange values, bool isWarning = false) {
    if (isWarning)
      setFindingKind(ExpectOp::create(emit, holds, message.str(), values,
                                      /*warning=*/true),
                     kind);
    else if (!options.clamps)
      classify(AssertOp::create(emit, holds, message.str(), values), kind,
               options.goesOn);
  }

  std::string describe(Value value, StringRef noun) {
    return Place(value, symbols)
        .describe(noun, emit.getLoc(), options.nameBindings);
  }

  void check(const DescriptorUse &use) {
    Binding binding = *getBinding(use.global);
    auto given = settings.slots.find(binding);
    slot = given == settings.slots.end() ? binding.second : given->second;
    if (binding.first > kLastTable - kFirstSetTable || slot > kLastSlot)
      return;
    table = kFirstSetTable + binding.first;
    if (options.ranges)
      noteSlot(use.global, {table, slot});

    SmallVector<std::pair<MemoryAccess, BlockAccess>, 1> accesses;
    if (options.ranges)
      for (MemoryAccess access : getSemantics(op).accesses)
        if (access.operand == use.operand)
          if (auto bytes = BlockAccess::find(op, access, use.global))
            accesses.emplace_back(access, *bytes);
    if (!options.states && accesses.empty())
      return;
    isChecked = true;
    Value state = use.choice ? checkElement(use) : checkSingle(use);
    for (const auto &[access, bytes] : accesses)
      checkRange(access, bytes, state);
  }

  Value loadSlot(SlotWord word) {
    return loadWord(emit.i32(slot * kSlotSize + word));
  }
  Value loadWord(Value index) { return HostWordOp::create(emit, table, index); }

  /// Whether `state` is none of those from kNeverWritten to `last`.
  Value isPast(Value state, DescriptorState last) {
    return emit.below(emit.i32(last - kNeverWritten),
                      emit.sub(state, emit.i32(kNeverWritten)));
  }

  /// A null descriptor reads as zero, and its size is zero. Skipping the op
  /// does the same, and spares it the checks of its indices. A ray must still
  /// miss.
  Value mayRun(const DescriptorUse &use, Value state) {
    bool tracesRay = getOpcode(op->getOperand(use.operand).getType()) ==
                     Opcode::TypeAccelerationStructureKHR;
    return isPast(state, tracesRay || takesDerivative(op) ? kDestroyed
                                                          : kNullDescriptor);
  }

  void reportState(Value state, const Twine &subject, ValueRange values) {
    Values all(values);
    all.push_back(state);
    report(isPast(state, kDestroyed), kKind,
           subject + StringRef(kStateLead) + "{:u}", all);
  }

  std::string describeVariable(const DescriptorUse &use, StringRef noun) {
    Value address = emit.addressOf(use.global);
    std::string text = describe(address, noun);
    address.getDefiningOp()->erase();
    return text;
  }

  /// Its state is the same at every use, so only the first is reported.
  Value checkSingle(const DescriptorUse &use) {
    Value state = loadSlot(kSlotState);
    if (!options.states)
      return state;
    if (!reported.find(op, use.global)) {
      reportState(state,
                  "the descriptor of " +
                      escapeMessage(describeVariable(use, "a variable")),
                  {});
      reported.add(op->getBlock(), use.global, true);
    }
    guards.push_back(mayRun(use, state));
    return state;
  }

  /// The smallest of what the table, the type and the user say.
  Value getCount(const DescriptorUse &use) {
    GlobalOp global = use.global;
    auto array = cast<ArrayType>(global.getType().getPointee());
    Value count = emit.sub(loadSlot(kSlotCount), emit.i32(1));
    auto given = settings.counts.find(*getBinding(global));
    if (array.isRuntime() && given != settings.counts.end())
      return emit.min(count, emit.i32(given->second));
    if (Value declared = bounds::getDeclaredLength(emit, array, symbols))
      return emit.min(count, emit.resize(declared, emit.getI32Type()));
    return count;
  }

  Value checkElement(const DescriptorUse &use) {
    AccessOp choice = use.choice;
    OpFoldResult given = choice.getIndices().front();
    std::optional<int64_t> known = getConstantIntValue(given);
    Value index =
        known ? emit.i32(std::clamp<int64_t>(*known, INT32_MIN, INT32_MAX))
              : cast<Value>(given);
    Type type =
        index.getType().isInteger(64) ? index.getType() : emit.getI32Type();
    Value wide = emit.resize(index, type, /*isSigned=*/true);
    Value count = emit.resize(getCount(use), type);
    if (options.clamps)
      wide = emit.min(wide, emit.sub(count, emit.like(count, 1)));
    Value isInside = emit.below(wide, count);

    Value elements = loadSlot(kSlotElements);
    Value element = emit.resize(wide, emit.getI32Type());
    Value state = loadElementState(emit, {table, slot},
                                   emit.select(isInside, element, emit.i32(0)));
    state = emit.select(isInside, state, emit.i32(kUsable));
    if (!options.states)
      return state;

    std::string subject = describeVariable(use, "an array");
    report(isInside, kKind, getIndexMessage(subject), {wide, count});
    reportState(state, "descriptor {:u} of " + escapeMessage(subject), element);
    Values conditions{isInside, mayRun(use, state)};
    // A dynamic index in place of a constant would need a feature.
    if (!options.clamps && (known || isSpecConstant(index))) {
      guards.append(conditions);
      chosen[choice] = given;
      return state;
    }

    // Lavapipe may run a short branch that no invocation takes, so even a
    // guarded op gets an element that exists.
    Value fallback = loadSlot(kSlotFallback);
    Value other = emit.resize(
        emit.sub(emit.max(fallback, emit.i32(1)), emit.i32(1)), type);
    Value safe = emit.resize(
        emit.select(emit.bitAnd(conditions[0], conditions[1]), wide, other),
        index.getType());
    if (isNonUniform(index))
      markNonUniform(safe.getDefiningOp());
    chosen[choice] = safe;
    if (!mustRun()) {
      guards.append(conditions);
      return state;
    }
    substitutes.append(conditions);
    Value isUnknown = emit.equal(elements, emit.i32(0));
    guards.push_back(
        emit.bitOr(isUnknown, emit.unequal(fallback, emit.i32(0))));
    return state;
  }

  static bool isSpecConstant(Value index) {
    auto cast = index.getDefiningOp<CastOp>();
    return (cast ? cast->getOperand(0) : index).getDefiningOp<GetOp>();
  }

  /// Neighbours need an op that takes derivatives, and later ops need a ray
  /// query to have been started.
  bool mustRun() const {
    return takesDerivative(op) ||
           getOpcode(op) == Opcode::RayQueryInitializeKHR;
  }

  void checkRange(const MemoryAccess &access, const BlockAccess &bytes,
                  Value state) {
    BlockAccess::Test test = bytes.write(emit, state);
    std::string subject = describe(op->getOperand(access.operand), "a buffer");
    report(test.fits, "bounds",
           "the " + describeAccess(access, bytes.getSize()) +
               " at byte {:u}, in " + escapeMessage(subject) +
               ", is out of bounds: only {:u} bytes are bound",
           {test.firstByte, test.boundBytes},
           options.robustBuffers && !options.clamps);
    if (!options.robustBuffers)
      guards.push_back(test.fits);
  }

  /// Makes the op's descriptors anew just before it, from the chosen elements.
  /// Those need no further check, and nor do the steps that become unused.
  void retraceSteps() {
    if (chosen.empty())
      return;
    IRMapping mapping;
    for (Operation *step : found.steps) {
      Emitter inner(step->getLoc(), op);
      auto element = chosen.find(step);
      if (element == chosen.end()) {
        inner.clone(*step, mapping);
        continue;
      }
      auto choice = cast<AccessOp>(step);
      SmallVector<OpFoldResult> rest = choice.getIndices();
      rest.erase(rest.begin());
      auto access =
          AccessOp::create(inner, mapping.lookupOrDefault(choice.getBase()),
                           element->second, /*inBounds=*/true);
      access->setDiscardableAttrs(step->getDiscardableAttrDictionary());

      if (!rest.empty()) {
        access = AccessOp::create(inner, access, rest, choice.getInBounds());
        access->setDiscardableAttrs(step->getDiscardableAttrDictionary());
      }
      access.getResult().setType(choice.getType());
      mapping.map(choice.getResult(), access.getResult());
    }
    for (OpOperand &operand : op->getOpOperands())
      operand.set(mapping.lookupOrDefault(operand.get()));
    for (Operation *step : llvm::reverse(found.steps))
      if (step->use_empty())
        step->erase();
  }

  void zeroResultUnless(Value isRight) {
    Value result = op->getResult(0);
    emit.setInsertionPointAfter(op);
    Value kept = emit.ifElse(
        isRight, [&] { return Values{result}; },
        [&] { return Values{emit.zero(result.getType())}; })[0];
    result.replaceUsesWithIf(kept, [&](OpOperand &use) {
      return use.getOwner()->getParentOp() != kept.getDefiningOp();
    });
  }

  Operation *op;
  const DescriptorUses &found;
  const Settings &settings;
  const InsertDescriptorChecksOptions &options;
  const SymbolTable &symbols;
  Dominating<Operation *, bool> &reported;
  Emitter emit;
  /// Of the use that is being checked.
  uint32_t table = 0, slot = 0;
  bool isChecked = false;
  /// Unless all of these hold, the op is skipped; and its result is dropped.
  Values guards, substitutes;
  /// The element to use, for each access that chooses one.
  DenseMap<Operation *, OpFoldResult> chosen;
};

struct InsertDescriptorChecks
    : shader::impl::InsertDescriptorChecksBase<InsertDescriptorChecks> {
  using Base::Base;

  LogicalResult parse(ArrayRef<std::string> texts, ByBinding &numbers) {
    for (StringRef text : texts) {
      std::optional<DescriptorCount> number = parseDescriptorCount(text);
      if (!number)
        return emitError(getOperation().getLoc())
               << "'" << text << "' is not SET:BINDING=N";
      numbers[number->binding] = number->count;
    }
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Globals globals(module);
    Settings settings{{states && lacksChecks(globals, kKind),
                       ranges && lacksChecks(globals, "ranges"),
                       goesOn,
                       clamps,
                       robustBuffers,
                       nameBindings,
                       {},
                       {}},
                      {},
                      {}};
    if (failed(requireSteps(module, {Step::Structurize, Step::LowerGraphicsOps,
                                     Step::LowerMemRefs})) ||
        failed(parse(descriptorCounts, settings.counts)) ||
        failed(parse(bindingSlots, settings.slots)))
      return signalPassFailure();
    if (!settings.options.states && !settings.options.ranges)
      return;
    bounds::inlineCallsWhere(globals, [](func::FuncOp, OpOperand &argument) {
      return mayBeDescriptor(argument.get().getType());
    });
    eraseUnreachableFunctions(module);

    Globals remaining(module);
    DenseSet<Operation *> callbacks = shader::CallGraph(module).getCallbacks();
    SmallVector<Location> gaps;
    bool changed = false;
    for (auto function : module.getOps<FunctionOpInterface>())
      changed |= checkFunction(function, settings, remaining.getSymbols(),
                               callbacks.contains(function), gaps);
    if (changed && settings.options.states)
      remaining.addString(getCheckedMark(kKind));
    if (changed && settings.options.ranges)
      remaining.addString(getCheckedMark("ranges"));
    remarkOnGaps(gaps, "against the host's descriptors: the pointer or the "
                       "descriptor is chosen at run time, or passed to a "
                       "callback or to a function too large to inline");
  }

  static bool checkFunction(FunctionOpInterface function,
                            const Settings &settings,
                            const SymbolTable &symbols, bool isCallback,
                            SmallVectorImpl<Location> &gaps) {
    std::vector<std::pair<Operation *, DescriptorUses>> users;
    function.walk([&](Operation *op) {
      DescriptorUses found = DescriptorUses::find(op, symbols);
      bool canCheck = !isCallback && hasZeroResults(op);
      if (found.hasUnknown || (!found.uses.empty() && !canCheck))
        gaps.push_back(op->getLoc());
      if (!found.uses.empty() && canCheck)
        users.emplace_back(op, std::move(found));
    });

    Dominating<Operation *, bool> reported;
    // Guards would keep equal loads of a constant from being merged later.
    Dominating<std::tuple<Operation *, int64_t, Type>, Value> constants;
    bool changed = false;
    for (auto &[op, found] : users) {
      Block *block = op->getBlock();
      auto load = dyn_cast<LoadOp>(op);
      bool isConstant = load && !found.uses[0].choice &&
                        isAlwaysInBounds(load.getPointer()) &&
                        readsImmutableMemory(load, symbols) &&
                        load.getType().isIntOrFloat();
      std::tuple<Operation *, int64_t, Type> key;
      if (isConstant) {
        key = {found.uses[0].global, BytePlace::find(load.getPointer()).offset,
               load.getType()};
        if (Value earlier = constants.find(op, key)) {
          load.replaceAllUsesWith(earlier);
          load.erase();
          continue;
        }
      }
      changed |= UseChecker(op, found, settings, symbols, reported).run();
      if (isConstant)
        constants.add(block, key,
                      block->findAncestorOpInBlock(*op)->getResult(0));
    }
    return changed;
  }
};
} // namespace

static SmallVector<std::string> spell(ArrayRef<DescriptorCount> numbers) {
  return llvm::map_to_vector(numbers, [](const DescriptorCount &number) {
    return llvm::formatv("{0}:{1}={2}", number.binding.first,
                         number.binding.second, number.count)
        .str();
  });
}

static std::unique_ptr<Pass> createDescriptorPass(const CheckOptions &options) {
  InsertDescriptorChecksOptions own;
  own.states = llvm::is_contained(options.kinds, CheckKind::Descriptor);
  own.ranges = llvm::is_contained(options.kinds, CheckKind::Bounds) &&
               options.bounds != BoundsMode::Off;
  if (!own.states && !own.ranges)
    return nullptr;
  own.goesOn = options.onFailure == OnFailure::Continue;
  own.clamps = options.bounds == BoundsMode::Clamp;
  own.robustBuffers = options.robust.buffers;
  own.nameBindings = options.namesBindings;
  own.descriptorCounts = spell(options.descriptorCounts);
  own.bindingSlots = spell(options.bindingSlots);
  return createInsertDescriptorChecks(own);
}

const Check checks::kDescriptor{
    "descriptor",
    "An index past the real length of a descriptor array, or the use of a "
    "descriptor that was never written or whose resource was destroyed. It "
    "reads [the host's tables](../host-tables.md).",
    CheckPlace::Descriptors,
    /*isInAll=*/true,
    nullptr,
    createDescriptorPass};
