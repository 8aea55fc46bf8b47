#include "Workgroup.h"

using namespace mlir;
using namespace mlir::shader;

namespace {
enum Word : uint8_t {
  kFirstFlag,
  kSecondFlag,
  kFirstFailure,
  kAnyAlive,
  kBallot
};
} // namespace

/// More than are used: drivers may put these ahead of the program's own arrays,
/// which lose their wide loads unless they stay aligned to 16 bytes.
constexpr uint32_t kWordCount = 8;

/// Acquire and release, on workgroup memory.
constexpr uint32_t kWorkgroupSemantics = 0x108;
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

Value Workgroup::getWord(Emitter &emit, Value index) {
  if (!words)
    words = globals.create(emit.getUnknownLoc(), "shader_flags",
                           ArrayType::get(emit.getI32Type(), kWordCount),
                           spv::StorageClass::Workgroup);
  return emit.access(emit.addressOf(words), {index});
}

/// Under the Vulkan memory model a barrier orders no plain load.
Value Workgroup::read(Emitter &emit, Value pointer) {
  return TargetAttr::lookup(globals.getModule()).usesVulkanMemoryModel()
             ? emit.atomic(Opcode::AtomicLoad, pointer)
             : emit.load(pointer);
}

LogicalResult Workgroup::initialize(Emitter &emit, EntryOp entry,
                                    BarrierOp barrier) {
  for (auto global : globals.getModule().getOps<GlobalOp>()) {
    auto block = dyn_cast<StructType>(global.getType().getPointee());
    if (global.getType().getStorage() == spv::StorageClass::Workgroup &&
        block && block.getDecorations().contains("Block"))
      return emitError(
          global.getLoc(),
          "workgroup memory with an explicit layout leaves no room for "
          "the flags that keep an abort safe ahead of a barrier; use "
          "--bounds=clamp, or plain shared variables");
  }
  Value index = globals.loadBuiltin(emit, entry, "LocalInvocationIndex",
                                    emit.getI32Type());
  emit.ifThen(emit.equal(index, emit.i32(0)), [&] {
    for (Word word : {kFirstFlag, kSecondFlag, kFirstFailure})
      if (word == kFirstFailure || usesFlags)
        emit.atomic(Opcode::AtomicStore, getWord(emit, emit.i32(word)),
                    emit.i32(word == kFirstFailure ? -1 : 0));
  });
  orderWorkgroupMemory(barrier ? barrier : createBarrier(emit));
  return success();
}

void Workgroup::raise(Emitter &emit) {
  if (!raiseFunction) {
    raiseFunction =
        globals.createFunction(emit.getUnknownLoc(), "shader_raise", {}, {});
    Emitter inner(emit.getUnknownLoc(), emit.getContext());
    inner.setInsertionPointToStart(&raiseFunction.front());
    Value epoch = inner.load(state.get("epoch", inner.getI32Type()));
    Value first = inner.atomic(Opcode::AtomicUMin,
                               getWord(inner, inner.i32(kFirstFailure)), epoch);
    inner.store(inner.below(first, epoch),
                state.get("superseded", inner.getI1Type()));
    func::ReturnOp::create(inner);
  }
  func::CallOp::create(emit, raiseFunction, ValueRange());
}

Value Workgroup::isSuperseded(Emitter &emit) {
  return emit.load(state.get("superseded", emit.getI1Type()));
}

void Workgroup::pass(Emitter &emit, BarrierOp barrier) {
  if (!barrier)
    barrier = createBarrier(emit);
  orderWorkgroupMemory(barrier);
  emit.setInsertionPointAfter(barrier);
  GlobalOp epoch = state.get("epoch", emit.getI32Type());
  emit.store(emit.add(emit.load(epoch), emit.i32(1)), epoch);
}

void Workgroup::stopIfFailed(Emitter &emit) {
  Value first =
      emit.atomic(Opcode::AtomicLoad, getWord(emit, emit.i32(kFirstFailure)));
  emit.ifThen(
      emit.below(first, emit.load(state.get("epoch", emit.getI32Type()))),
      [&] { state.stop(emit); });
}

Value Workgroup::poll(Emitter &emit) {
  usesFlags = true;
  GlobalOp turn = state.get("turn", emit.getI32Type());
  Value index = emit.load(turn);
  Value flag = getWord(emit, index);
  emit.ifThen(state.hasFailed(emit),
              [&] { emit.atomic(Opcode::AtomicStore, flag, emit.i32(1)); });
  createBarrier(emit);
  emit.store(emit.differ(index, emit.i32(1)), turn);
  return emit.unequal(read(emit, flag), emit.i32(0));
}

func::FuncOp Workgroup::createVote(Location loc) {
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

Value Workgroup::vote(Emitter &emit, Value value) {
  if (!voteFunction)
    voteFunction = createVote(emit.getUnknownLoc());
  Value agreed = func::CallOp::create(emit, voteFunction, value).getResult(0);
  state.leaveIfStopped(emit);
  return agreed;
}
