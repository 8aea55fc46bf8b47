#include "Findings.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/IR/Findings.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::barrier;

/// For each axis of a local id; no device has more than 1,024 along one.
constexpr int64_t kAxisBits = 10;

Value barrier::reduce(Emitter &emit, Opcode opcode, Value word) {
  Attribute scope =
      emit.getI32IntegerAttr(static_cast<int32_t>(spv::Scope::Workgroup));
  return InstrOp::create(emit, word.getType(), opcode, word,
                         emit.getArrayAttr({scope, emit.getStringAttr("Reduce"),
                                            emit.getUnitAttr()}))
      .getResult();
}

Findings::Findings(Globals &globals, ArrayRef<EntryOp> entries,
                   IfMissed ifMissed)
    : ifMissed(ifMissed), globals(globals), entries(entries),
      places(globals.getModule().getContext()) {
  // Reports name a task or mesh shader's workgroup, not its invocation.
  if (ifMissed == IfMissed::Ignore || llvm::any_of(entries, [](EntryOp entry) {
        return entry.getStage() != Stage::Compute;
      }))
    return;
  Builder builder(globals.getModule());
  auto ids = VectorType::get(3, builder.getI32Type());
  auto create = [&](StringRef name) {
    return globals.create(builder.getUnknownLoc(), name, ids,
                          spv::StorageClass::Private);
  };
  localId = create("shader_local_id");
  globalId = create("shader_global_id");
}

/// The global id of the first invocation for which `matches`.
Value Findings::findFirst(Emitter &emit, Value matches) {
  Emitter::Values local = emit.split(emit.load(localId));
  Emitter::Values ids = emit.split(emit.load(globalId));
  Value packed = local[0];
  for (int64_t axis : {1, 2})
    packed =
        emit.bitOr(packed, emit.shl(local[axis], emit.i32(axis * kAxisBits)));
  Value own = emit.select(matches, emit.bitNot(packed), emit.i32(0));
  Value first = emit.bitNot(reduce(emit, Opcode::GroupNonUniformUMax, own));
  for (int64_t axis : {0, 1, 2}) {
    Value origin = emit.sub(ids[axis], local[axis]);
    Value shifted = emit.shr(first, emit.i32(axis * kAxisBits));
    ids[axis] =
        emit.add(origin, emit.bitAnd(shifted, emit.i32((1 << kAxisBits) - 1)));
  }
  return ConstructOp::create(emit, globalId.getType().getPointee(), ids);
}

void Findings::report(Emitter &emit, Value isPresent, Value place) {
  Value own = emit.select(isPresent, emit.i32(0), place);
  Value named = reduce(emit, Opcode::GroupNonUniformUMax, own);
  Value other = localId ? findFirst(emit, emit.equal(own, named)) : Value();
  Value which = emit.sub(named, emit.i32(1));
  emit.ifThen(isPresent, [&] {
    auto abort = AbortOp::create(
        emit, "only part of the workgroup reached this barrier", ValueRange());
    setFindingKind(abort, "barrier");
    pending.push_back({abort, which, other});
  });
  setFindingKind(AbortOp::create(emit, "", ValueRange()), kSilentStop);
}

void Findings::finish() {
  for (auto [abort, which, invocation] : pending)
    places.attach(abort, which, invocation);
  if (!localId)
    return;
  Type ids = localId.getType().getPointee();
  for (EntryOp entry : entries) {
    Emitter emit(entry.getLoc(), &entry.front().front());
    emit.store(globals.loadBuiltin(emit, entry, "LocalInvocationId", ids),
               localId);
    emit.store(globals.loadBuiltin(emit, entry, "GlobalInvocationId", ids),
               globalId);
  }
}
