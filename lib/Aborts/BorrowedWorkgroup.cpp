// Lets a workgroup with no spare memory agree on one bit at a time. Invocation
// 0 saves a scalar of the program's workgroup memory in a register and clears
// the scalar. The invocations whose bit is set write to it, all read it, and
// invocation 0 restores the saved value. Barriers separate these steps from
// each other and from the program's own accesses.

#include "Workgroup.h"

using namespace mlir;
using namespace mlir::shader;

/// The semantics MakeAvailable and MakeVisible of the Vulkan memory model.
constexpr uint32_t kAvailableAndVisible = 0x6000;

namespace {
class BorrowedWorkgroup : public Workgroup {
public:
  BorrowedWorkgroup(Globals &globals, FailureState &state, EntryOp entry,
                    Room room)
      : globals(globals), state(state), entry(entry), room(std::move(room)) {}

  // Nothing is kept from one poll to the next.
  void initialize(Emitter &, EntryOp, BarrierOp) override {}
  void raise(Emitter &) override {}

  void pass(Emitter &emit, BarrierOp barrier) override {
    if (barrier)
      emit.setInsertionPointAfter(barrier);
  }

  void stopIfFailed(Emitter &emit) override {
    emit.ifThen(poll(emit), [&] { state.stop(emit); });
  }

  Value poll(Emitter &emit) override {
    return any(emit, state.hasFailed(emit));
  }

  Value vote(Emitter &emit, Value value) override {
    if (!voteFunction)
      voteFunction = createVote(emit.getUnknownLoc());
    Value agreed = func::CallOp::create(emit, voteFunction, value).getResult(0);
    state.leaveIfStopped(emit);
    return agreed;
  }

  Value reduce(Emitter &emit, Value value, bool greatest) override {
    return greatest ? findGreatest(emit, value) : unite(emit, value);
  }

private:
  /// The bitwise or of `told` over the workgroup. Each iteration shares one
  /// bit, the lowest first, until no invocation has a higher bit set.
  Value unite(Emitter &emit, Value told) {
    Value heard = emit.variable(told.getType());
    Value next = emit.variable(told.getType());
    emit.store(emit.i32(0), heard);
    emit.store(emit.i32(1), next);
    emit.repeat([&] {
      Value bit = emit.load(next);
      Value isSet =
          any(emit, emit.unequal(emit.bitAnd(told, bit), emit.i32(0)));
      Value more = emit.select(isSet, bit, emit.i32(0));
      emit.store(emit.bitOr(emit.load(heard), more), heard);
      Value higher = emit.shl(bit, emit.i32(1));
      emit.store(higher, next);
      Value left = emit.bitAnd(told, emit.sub(emit.i32(0), higher));
      return any(emit, emit.unequal(left, emit.i32(0)));
    });
    return emit.load(heard);
  }

  /// The maximum of `own` over the workgroup, by binary search from the highest
  /// bit.
  Value findGreatest(Emitter &emit, Value own) {
    Value found = emit.variable(own.getType());
    emit.store(emit.i32(0), found);
    emit.forEach(emit.i32(0), emit.i32(32), emit.i32(1), [&](Value step) {
      Value known = emit.load(found);
      Value guess = emit.bitOr(known, emit.shr(emit.i32(INT32_MIN), step));
      emit.store(emit.select(any(emit, emit.atMost(guess, own)), guess, known),
                 found);
    });
    return emit.load(found);
  }

  /// Whether `bit` holds for any invocation.
  Value any(Emitter &emit, Value bit) {
    if (!anyFunction)
      anyFunction = createAny(emit.getUnknownLoc());
    return func::CallOp::create(emit, anyFunction, bit).getResult(0);
  }

  func::FuncOp createAny(Location loc) {
    Emitter emit(loc, loc.getContext());
    func::FuncOp function = globals.createFunction(
        loc, "shader_any", emit.getI1Type(), emit.getI1Type());
    emit.setInsertionPointToStart(&function.front());
    Value cell = emit.addressOf(room.lender);
    if (!room.path.empty())
      cell =
          emit.access(cell, llvm::map_to_vector(room.path, [&](int64_t index) {
                        return OpFoldResult(emit.getI64IntegerAttr(index));
                      }));
    Type type = cast<PointerType>(cell.getType()).getPointee();

    uint32_t semantics = kWorkgroupSemantics;
    ArrayAttr memory;
    if (TargetAttr::lookup(globals.getModule()).usesVulkanMemoryModel()) {
      semantics |= kAvailableAndVisible;
      memory = emit.getStrArrayAttr({"NonPrivatePointer"});
    }
    auto meet = [&] {
      BarrierOp::create(emit, static_cast<uint32_t>(spv::Scope::Workgroup),
                        semantics);
    };
    auto load = [&] { return LoadOp::create(emit, cell, memory).getResult(); };
    auto store = [&](Value value) {
      StoreOp::create(emit, value, cell, memory);
    };

    Value index = globals.loadBuiltin(emit, entry, "LocalInvocationIndex",
                                      emit.getI32Type());
    Value isFirst = emit.equal(index, emit.i32(0));
    Value kept = emit.variable(type);
    meet();
    emit.ifThen(isFirst, [&] {
      emit.store(load(), kept);
      store(emit.zero(type));
    });
    meet();
    // Several invocations may write, but all the same value. Only a 32-bit
    // integer has atomics on every device.
    emit.ifThen(function.getArgument(0), [&] {
      if (type.isInteger(32))
        emit.atomic(Opcode::AtomicStore, cell, emit.constant(type, 1));
      else if (type.isInteger())
        store(emit.constant(type, 1));
      else
        store(createConstant(emit, loc, type, emit.getFloatAttr(type, 1)));
    });
    meet();
    Value found = emit.signless(load());
    Value zero = emit.zero(found.getType());
    Value isSet = type.isInteger()
                      ? emit.unequal(found, zero)
                      : arith::CmpFOp::create(emit, arith::CmpFPredicate::ONE,
                                              found, zero);
    meet();
    emit.ifThen(isFirst, [&] { store(emit.load(kept)); });
    meet();
    func::ReturnOp::create(emit, isSet);
    return function;
  }

  func::FuncOp createVote(Location loc) {
    Emitter emit(loc, loc.getContext());
    Type word = emit.getI32Type();
    func::FuncOp function =
        globals.createFunction(loc, "shader_vote", word, word);
    emit.setInsertionPointToStart(&function.front());
    Value own = function.getArgument(0);
    emit.ifThen(poll(emit), [&] {
      Value isAlive = state.isAlive(emit);
      emit.ifThen(emit.bitNot(any(emit, isAlive)), [&] { state.stop(emit); });
      Value heard = unite(emit, emit.select(isAlive, own, emit.i32(0)));
      LeaveOp::create(emit, emit.select(isAlive, own, heard));
    });
    func::ReturnOp::create(emit, own);
    return function;
  }

  Globals &globals;
  FailureState &state;
  EntryOp entry;
  Room room;
  func::FuncOp anyFunction, voteFunction;
};
} // namespace

std::unique_ptr<Workgroup>
mlir::shader::createBorrowedWorkgroup(Globals &globals, FailureState &state,
                                      EntryOp entry, Room room) {
  assert(room.lender && "there is nothing to borrow");
  return std::make_unique<BorrowedWorkgroup>(globals, state, entry,
                                             std::move(room));
}
