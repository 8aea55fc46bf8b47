#include "ShadowBuilder.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

Value ShadowBuilder::spread(Value value, Type shape) {
  auto vector = dyn_cast<VectorType>(shape);
  if (!value || !vector || isa<VectorType>(value.getType()))
    return value;
  return ConstructOp::create(*this, vector.clone(value.getType()),
                             Values(vector.getNumElements(), value));
}

Value ShadowBuilder::join(Value a, Value b) {
  if (!a || !b || a == b)
    return a ? a : b;
  a = spread(a, b.getType());
  return max(a, spread(b, a.getType()));
}

Value ShadowBuilder::extract(Value value, ArrayRef<int64_t> path) {
  return value && !path.empty() ? ExtractOp::create(*this, value, path) : value;
}

Value ShadowBuilder::assemble(Type type, Plane plane, ArrayRef<Value> parts) {
  assert(parts.size() == leaves.countInFull(type) && "one for each leaf");
  if (!isComposite(type) || llvm::all_of(parts, std::logical_not<>()))
    return parts.front();
  Values members;
  for (int64_t index : llvm::seq<int64_t>(getPartCount(type).value_or(0))) {
    Type member = getPartType(type, index);
    unsigned count = leaves.countInFull(member);
    members.push_back(orZero(assemble(member, plane, parts.take_front(count)),
                             member, plane));
    parts = parts.drop_front(count);
  }
  return ConstructOp::create(*this, leaves.getShadowType(type, plane), members);
}

static Attribute getSplat(Builder &builder, Type shadow, Tag tag) {
  Attribute number = builder.getI32IntegerAttr(static_cast<int32_t>(tag));
  if (auto vector = dyn_cast<VectorType>(shadow))
    return DenseElementsAttr::get(vector, number);
  if (!isComposite(shadow))
    return number;
  SmallVector<Attribute> parts;
  for (int64_t index : llvm::seq<int64_t>(getPartCount(shadow).value_or(0)))
    parts.push_back(getSplat(builder, getPartType(shadow, index), tag));
  return builder.getArrayAttr(parts);
}

Value ShadowBuilder::splat(Type type, Tag tag) {
  Type shadow = leaves.getShadowType(type, Plane::Tag);
  if (hasFewLeaves(type))
    return createConstant(*this, getLoc(), shadow,
                          getSplat(*this, shadow, tag));
  Value pointer = variable(shadow);
  fill(pointer, type, tag);
  return load(pointer);
}

void ShadowBuilder::forEachSmallPart(Value pointer, Type type,
                                     function_ref<void(Value, Type)> body) {
  if (hasFewLeaves(type))
    return body(pointer, type);
  if (auto array = dyn_cast<ArrayType>(type))
    return forEach(i32(0), resize(getLength(type), getI32Type()), i32(1),
                   [&](Value index) {
                     forEachSmallPart(access(pointer, {index}),
                                      array.getElement(), body);
                   });
  for (int64_t index : llvm::seq<int64_t>(getPartCount(type).value_or(0)))
    forEachSmallPart(access(pointer, {getI64IntegerAttr(index)}),
                     getPartType(type, index), body);
}

void ShadowBuilder::fill(Value pointer, Type type, Tag tag) {
  if (tag == 0)
    return store(orZero({}, type), pointer);
  forEachSmallPart(pointer, type, [&](Value place, Type part) {
    store(splat(part, tag), place);
  });
}

Value ShadowBuilder::joinAll(Value tags, Type type) {
  Value all;
  if (hasFewLeaves(type)) {
    for (const Path &path : Leaves::getPaths(type))
      all = join(all, extract(tags, path));
    return all;
  }
  Value copy = variable(tags.getType());
  all = variable(getI32Type());
  store(tags, copy);
  store(i32(0), all);
  forEachSmallPart(copy, type, [&](Value place, Type part) {
    Value own = joinAll(load(place), part);
    store(join(load(all), own), all);
  });
  return load(all);
}

Value ShadowBuilder::isFrom(Value tag, Tag origin, ArrayRef<Tag> listed) {
  if (origin != kOtherUninit && origin != kOtherLane)
    return equal(tag, i32(origin));
  Value holds = isSet(tag);
  holds = bitAnd(holds, equal(bitAnd(tag, i32(1)), i32(isLane(origin))));
  for (Tag other : listed)
    if (other != origin && isLane(other) == isLane(origin))
      holds = bitAnd(holds, unequal(tag, i32(other)));
  return holds;
}

Value ShadowBuilder::getLength(Type composite) {
  if (std::optional<uint32_t> count = getPartCount(composite))
    return i32(*count);
  auto name = cast<FlatSymbolRefAttr>(cast<ArrayType>(composite).getLength());
  return signless(GetOp::create(
      *this, symbols.lookup<DefineOp>(name.getAttr()).getType(), name));
}

Value ShadowBuilder::clampIndex(const Part::Step &step, Value &isInside) {
  Value index = step.index;
  if (!index)
    index = i32(std::min<int64_t>(step.known, INT32_MAX));
  // SPIR-V takes an index as signed.
  if (!index.getType().isInteger(64))
    index = resize(index, getI32Type(), /*isSigned=*/true);
  Value length = resize(getLength(step.composite), index.getType());
  Value fits = below(index, length);
  isInside = isInside ? bitAnd(isInside, fits) : fits;
  return resize(min(index, sub(length, like(length, 1))), getI32Type());
}
