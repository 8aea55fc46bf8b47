// Each invocation counts the barriers that it has passed: its *epoch*. One
// status word holds the earliest epoch in which any invocation has failed.
// After a barrier, each invocation loads that word, and leaves if the word is
// below its own epoch.
//
// A plain flag would not do. A fast invocation could fail and set the flag
// before a slow invocation has read it, and then only a part of the workgroup
// would leave. That new failure has the current epoch, so it changes no
// invocation's comparison.
//
// The barriers of a poll or vote are ours, and do not advance the epoch. Polls
// use two flags in turn instead. Reductions use three words in turn: while one
// is being filled, slow invocations may still read the previous word, and the
// next word is cleared.

#include "Workgroup.h"
#include "ShaderDialect/Analysis/Uniformity.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
enum Word : uint8_t {
  kFirstFlag,
  kSecondFlag,
  kFirstFailure,
  kAnyAlive,
  kBallot,
  kFirstTotal
};
constexpr int64_t kTotals = 3;
static_assert(kFirstTotal + kTotals <= Room::kWords);

class OwnWorkgroup : public Workgroup {
public:
  OwnWorkgroup(Globals &globals, FailureState &state, Room room)
      : globals(globals), state(state), room(std::move(room)) {}

  void initialize(Emitter &emit, EntryOp entry, BarrierOp barrier) override;
  void raise(Emitter &emit) override;
  void pass(Emitter &emit, BarrierOp barrier) override;
  void stopIfFailed(Emitter &emit) override;
  Value poll(Emitter &emit) override;
  Value vote(Emitter &emit, Value value) override;
  Value reduce(Emitter &emit, Value value, bool greatest) override;

private:
  void declareWords(Builder &builder);
  Value getWord(Emitter &emit, Value index);
  Value read(Emitter &emit, Value pointer);
  func::FuncOp createVote(Location loc);

  Globals &globals;
  FailureState &state;
  Room room;
  GlobalOp words;
  bool usesFlags = false, usesTotals = false;
  func::FuncOp raiseFunction, voteFunction;
};
} // namespace

Workgroup::~Workgroup() = default;

std::unique_ptr<Workgroup> mlir::shader::createWorkgroup(Globals &globals,
                                                         FailureState &state,
                                                         Room room) {
  assert(!room.isBorrowed() && "there is no room for words");
  return std::make_unique<OwnWorkgroup>(globals, state, std::move(room));
}

constexpr uint32_t kOrderingBits = 0x1e;

static BarrierOp createBarrier(Emitter &emit) {
  return BarrierOp::create(emit, static_cast<uint32_t>(spv::Scope::Workgroup),
                           kWorkgroupSemantics);
}

static void orderWorkgroupMemory(BarrierOp barrier) {
  barrier.setSemantics((barrier.getSemantics() & ~kOrderingBits) |
                       kWorkgroupSemantics);
  auto scope = static_cast<spv::Scope>(barrier.getMemoryScope());
  if (scope == spv::Scope::Subgroup || scope == spv::Scope::Invocation)
    barrier.setMemoryScope(static_cast<uint32_t>(spv::Scope::Workgroup));
}

void OwnWorkgroup::declareWords(Builder &builder) {
  bool isBlock = room.kind == Room::Kind::Behind;
  Type type =
      ArrayType::get(builder.getI32Type(), Room::kWords, isBlock ? 4 : 0);
  if (isBlock)
    type =
        StructType::get(builder.getContext(), builder.getStringAttr(""), type,
                        builder.getStringAttr(""),
                        builder.getDictionaryAttr(NamedAttribute(
                            "Offset", builder.getI64IntegerAttr(room.offset))),
                        builder.getDictionaryAttr(
                            NamedAttribute("Block", builder.getUnitAttr())));
  words = globals.create(builder.getUnknownLoc(), "shader_flags", type,
                         spv::StorageClass::Workgroup);
  if (!isBlock)
    return;
  // SPV_KHR_workgroup_memory_explicit_layout asks this of two or more blocks.
  room.variables.push_back(words);
  for (GlobalOp variable : room.variables) {
    NamedAttrList decorations(variable.getDecorationsAttr());
    decorations.erase("Restrict");
    decorations.set("Aliased", builder.getUnitAttr());
    variable.setDecorationsAttr(
        decorations.getDictionary(builder.getContext()));
  }
}

Value OwnWorkgroup::getWord(Emitter &emit, Value index) {
  if (!words)
    declareWords(emit);
  if (room.kind == Room::Kind::Behind)
    return emit.access(emit.addressOf(words),
                       {emit.getI64IntegerAttr(0), index});
  return emit.access(emit.addressOf(words), {index});
}

/// Under the Vulkan memory model a barrier orders no plain load.
Value OwnWorkgroup::read(Emitter &emit, Value pointer) {
  return TargetAttr::lookup(globals.getModule()).usesVulkanMemoryModel()
             ? emit.atomic(Opcode::AtomicLoad, pointer)
             : emit.load(pointer);
}

void OwnWorkgroup::initialize(Emitter &emit, EntryOp entry, BarrierOp barrier) {
  Value index = globals.loadBuiltin(emit, entry, "LocalInvocationIndex",
                                    emit.getI32Type());
  emit.ifThen(emit.equal(index, emit.i32(0)), [&] {
    for (Word word : {kFirstFlag, kSecondFlag, kFirstFailure})
      if (word == kFirstFailure || usesFlags)
        emit.atomic(Opcode::AtomicStore, getWord(emit, emit.i32(word)),
                    emit.i32(word == kFirstFailure ? -1 : 0));
    if (usesTotals)
      emit.atomic(Opcode::AtomicStore, getWord(emit, emit.i32(kFirstTotal)),
                  emit.i32(0));
  });
  orderWorkgroupMemory(barrier ? barrier : createBarrier(emit));
}

void OwnWorkgroup::raise(Emitter &emit) {
  if (!raiseFunction) {
    raiseFunction =
        globals.createFunction(emit.getUnknownLoc(), "shader_raise", {}, {});
    Emitter inner(emit.getUnknownLoc(), emit.getContext());
    inner.setInsertionPointToStart(&raiseFunction.front());
    Value epoch = inner.load(state.get("epoch", inner.getI32Type()));
    Value first = inner.atomic(Opcode::AtomicUMin,
                               getWord(inner, inner.i32(kFirstFailure)), epoch);
    inner.store(inner.below(first, epoch), state.getSuperseded(inner));
    func::ReturnOp::create(inner);
  }
  func::CallOp::create(emit, raiseFunction, ValueRange());
}

void OwnWorkgroup::pass(Emitter &emit, BarrierOp barrier) {
  if (!barrier)
    barrier = createBarrier(emit);
  orderWorkgroupMemory(barrier);
  emit.setInsertionPointAfter(barrier);
  GlobalOp epoch = state.get("epoch", emit.getI32Type());
  emit.store(emit.add(emit.load(epoch), emit.i32(1)), epoch);
}

void OwnWorkgroup::stopIfFailed(Emitter &emit) {
  Value first =
      emit.atomic(Opcode::AtomicLoad, getWord(emit, emit.i32(kFirstFailure)));
  emit.ifThen(
      emit.below(first, emit.load(state.get("epoch", emit.getI32Type()))),
      [&] { state.stop(emit); });
}

Value OwnWorkgroup::poll(Emitter &emit) {
  usesFlags = true;
  GlobalOp turn = state.get("turn", emit.getI32Type());
  Value index = emit.load(turn);
  Value flag = getWord(emit, index);
  emit.ifThen(state.hasFailed(emit),
              [&] { emit.atomic(Opcode::AtomicStore, flag, emit.i32(1)); });
  createBarrier(emit);
  emit.store(emit.bitXor(index, emit.i32(1)), turn);
  return emit.unequal(read(emit, flag), emit.i32(0));
}

func::FuncOp OwnWorkgroup::createVote(Location loc) {
  Type word = IntegerType::get(loc.getContext(), 32);
  func::FuncOp function =
      globals.createFunction(loc, "shader_vote", word, word);
  Emitter emit(loc, loc.getContext());
  emit.setInsertionPointToStart(&function.front());
  Value own = function.getArgument(0);
  auto write = [&](Word index, Value value) {
    emit.atomic(Opcode::AtomicStore, getWord(emit, emit.i32(index)), value);
  };
  emit.ifThen(poll(emit), [&] {
    write(kAnyAlive, emit.i32(0));
    createBarrier(emit);
    emit.ifThen(state.isAlive(emit), [&] {
      write(kAnyAlive, emit.i32(1));
      write(kBallot, own);
    });
    createBarrier(emit);
    Value anyAlive = read(emit, getWord(emit, emit.i32(kAnyAlive)));
    emit.ifThen(emit.equal(anyAlive, emit.i32(0)), [&] { state.stop(emit); });
    emit.ifThen(state.hasFailed(emit), [&] {
      LeaveOp::create(emit, read(emit, getWord(emit, emit.i32(kBallot))));
    });
  });
  func::ReturnOp::create(emit, own);
  return function;
}

Value OwnWorkgroup::vote(Emitter &emit, Value value) {
  if (!voteFunction)
    voteFunction = createVote(emit.getUnknownLoc());
  Value agreed = func::CallOp::create(emit, voteFunction, value).getResult(0);
  state.leaveIfStopped(emit);
  return agreed;
}

Value OwnWorkgroup::reduce(Emitter &emit, Value value, bool greatest) {
  usesTotals = true;
  GlobalOp round = state.get("round", emit.getI32Type());
  Value index = emit.load(round);
  Value isLast = emit.equal(index, emit.i32(kTotals - 1));
  Value next = emit.select(isLast, emit.i32(0), emit.add(index, emit.i32(1)));
  emit.store(next, round);
  Value total = getWord(emit, emit.add(index, emit.i32(kFirstTotal)));
  emit.atomic(Opcode::AtomicStore,
              getWord(emit, emit.add(next, emit.i32(kFirstTotal))),
              emit.i32(0));
  emit.atomic(greatest ? Opcode::AtomicUMax : Opcode::AtomicOr, total, value);
  createBarrier(emit);
  return read(emit, total);
}

LogicalResult mlir::shader::lowerReductions(Operation *function,
                                            Workgroup *workgroup,
                                            FailureState *state) {
  if (!workgroup)
    return emitError(
        function->getLoc(),
        "a reduction over the workgroup needs a stage with workgroup memory");
  function->walk([&](InstrOp op) {
    if (!isWorkgroupReduction(op))
      return;
    Emitter emit(op);
    Value own = op->getOperand(0);
    if (state)
      own = emit.select(state->isAlive(emit), own, emit.i32(0));
    op.getResult().replaceAllUsesWith(workgroup->reduce(
        emit, own, getOpcode(op) == Opcode::GroupNonUniformUMax));
    op.erase();
  });
  return success();
}
