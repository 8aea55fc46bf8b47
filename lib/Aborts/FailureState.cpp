#include "FailureState.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::shader;

GlobalOp FailureState::get(const Twine &name, Type type) {
  std::string text = ("shader_" + name).str();
  GlobalOp &global = variables[text];
  if (!global) {
    global = globals.create(UnknownLoc::get(type.getContext()), text, type,
                            spv::StorageClass::Private);
    global.setInitializerAttr(UnitAttr::get(type.getContext()));
  }
  return global;
}

Value FailureState::loadSite(Emitter &emit) {
  return emit.load(get("site", emit.getI32Type()));
}

SmallVector<StoreOp> FailureState::record(Emitter &emit, AbortOp abort) {
  SmallVector<StoreOp> stores;
  auto store = [&](Value value, const Twine &name) {
    stores.push_back(StoreOp::create(
        emit, value, emit.addressOf(get(name, emit.getI32Type()))));
  };
  int64_t site = 1;
  if (keepsDetails) {
    Emitter::Values words = packWords(emit, abort.getValues());
    for (auto [index, value] : llvm::enumerate(words))
      store(value, "value" + Twine(index));
    site = static_cast<int64_t>(words.size()) << kSiteBits |
           (sites.indexOf.at(abort) + 1);
  }
  store(emit.i32(site), "site");
  return stores;
}

void FailureState::recordStop(Emitter &emit) {
  emit.store(emit.i32(1), get("site", emit.getI32Type()));
  if (keepsDetails)
    emit.store(emit.boolean(true), getSuperseded(emit));
}

bool FailureState::changesPath(func::CallOp call) const {
  return keepsDetails && sites.pathBitsOf.lookup(call).second != 0;
}

void FailureState::recordCall(Emitter &emit, func::CallOp call) {
  if (!changesPath(call))
    return;
  auto [index, bits] = sites.pathBitsOf.at(call);
  GlobalOp word = get("path" + Twine(index), emit.getI32Type());
  emit.store(emit.bitOr(emit.load(word), emit.i32(bits)), word);
}

void FailureState::setStopped(Emitter &emit) {
  emit.store(emit.boolean(true), get("stopped", emit.getI1Type()));
}

void FailureState::stop(Emitter &emit) {
  setStopped(emit);
  leaveFunction(emit);
}

void FailureState::leaveIfStopped(Emitter &emit) {
  emit.ifThen(emit.load(get("stopped", emit.getI1Type())),
              [&] { leaveFunction(emit); });
}

void FailureState::read(Emitter &emit, Event &event) {
  Type word = emit.getI32Type();
  Value site = loadSite(emit);
  event.site = emit.bitAnd(site, emit.i32((1 << kSiteBits) - 1));
  event.wordCount = emit.shr(site, emit.i32(kSiteBits));
  for (uint32_t index : llvm::seq(sites.table.pathWords))
    event.path.push_back(emit.load(get("path" + Twine(index), word)));
  for (size_t index : llvm::seq(sites.abortWords))
    event.words.push_back(emit.load(get("value" + Twine(index), word)));
}

void mlir::shader::leaveFunction(Emitter &emit) {
  auto function =
      emit.getBlock()->getParent()->getParentOfType<FunctionOpInterface>();
  Emitter::Values results;
  for (Type type : function.getResultTypes())
    results.push_back(ub::PoisonOp::create(emit, type));
  LeaveOp::create(emit, results);
}
