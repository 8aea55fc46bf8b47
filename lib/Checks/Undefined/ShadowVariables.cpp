#include "ShadowVariables.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

ShadowVariables::ShadowVariables(const Program &program, const Origins &origins,
                                 const Reach &reach, Globals &globals)
    : program(program), origins(origins), reach(reach),
      planeCounts(program.getObjects().size()) {
  for (const Object &object : program.getObjects()) {
    const Doubt *stored = reach.findStored(object);
    if (object.isWorkgroup() || (!stored && !reach.findFresh(object)))
      continue;
    uint8_t &count = planeCounts[program.getFamily(object)];
    count = std::max<uint8_t>(count, stored && stored->hasBits ? 2 : 1);
  }
  for (const Object &object : program.getObjects())
    if (object.global)
      for (Plane plane : getPlanes(object))
        privates[&object].push_back(globals.create(
            UnknownLoc::get(object.pointer.getContext()),
            plane == Plane::Tag ? "shader_tags" : "shader_known",
            program.leaves.getShadowType(object.getType(), plane),
            spv::StorageClass::Private));
}

PointerType ShadowVariables::getPointerType(const Object &object,
                                            Plane plane) const {
  return PointerType::get(program.leaves.getShadowType(object.getType(), plane),
                          object.pointer.getStorage());
}

Value ShadowVariables::getRoot(ShadowBuilder &emit, const Object &object,
                               Plane plane) {
  return object.global
             ? emit.addressOf(privates.at(&object)[llvm::to_underlying(plane)])
             : roots.at(&object)[plane];
}

void ShadowVariables::initialize(ShadowBuilder &emit, const Object &object) {
  for (Plane plane : getPlanes(object)) {
    Value root = getRoot(emit, object, plane);
    if (plane == Plane::Tag)
      emit.fill(root, object.getType(),
                reach.findFresh(object) ? origins.getTag(object) : 0);
    else
      emit.store(emit.orZero({}, object.getType(), plane), root);
  }
}

void ShadowVariables::declare(ShadowBuilder &emit, const Object &local) {
  for (Plane plane : getPlanes(local))
    roots[&local][plane] =
        VariableOp::create(emit, getPointerType(local, plane));
  initialize(emit, local);
}

void ShadowVariables::emitPrologue(ShadowBuilder &emit, EntryOp entry) {
  if (privates.empty())
    return;
  DenseSet<Attribute> used;
  for (FunctionOpInterface function : program.graph.findReachable(entry))
    function.walk(
        [&](AddressOfOp op) { used.insert(op.getGlobalAttr().getAttr()); });
  for (const Object &object : program.getObjects())
    if (GlobalOp global = object.global;
        global && used.contains(global.getSymNameAttr()))
      initialize(emit, object);
}

Shadow ShadowVariables::access(ShadowBuilder &emit, const Part &part,
                               Value &isInside) {
  Shadow pointers;
  if (getPlanes(*part.object).empty())
    return pointers;
  SmallVector<OpFoldResult> indices;
  for (const Part::Step &step : part.steps) {
    if (!step.index && step.known < getPartCount(step.composite))
      indices.push_back(emit.getI64IntegerAttr(step.known));
    else
      indices.push_back(emit.clampIndex(step, isInside));
  }
  for (Plane plane : getPlanes(*part.object)) {
    Value root = getRoot(emit, *part.object, plane);
    pointers[plane] = indices.empty() ? root : emit.access(root, indices);
  }
  return pointers;
}

Shadow ShadowVariables::load(ShadowBuilder &emit, const Part &part) {
  Value isInside;
  Shadow shadow = access(emit, part, isInside);
  for (Plane plane : getPlanes(*part.object))
    shadow[plane] = emit.load(shadow[plane]);
  if (isInside)
    shadow.tag = emit.onlyIf(isInside, shadow.tag);
  return shadow;
}

/// A store past the end defines the last element, which can only hide a
/// finding.
void ShadowVariables::store(ShadowBuilder &emit, const Part &part,
                            Shadow shadow) {
  Value isInside;
  Shadow pointers = access(emit, part, isInside);
  if (isInside)
    shadow.tag = emit.onlyIf(isInside, shadow.tag);
  for (Plane plane : getPlanes(*part.object))
    emit.store(emit.orZero(shadow[plane], part.type, plane), pointers[plane]);
}
