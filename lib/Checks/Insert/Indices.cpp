// The indices on the way from a variable to the pointer that an op follows.

#include "BoundRanges.h"
#include "Checker.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Report/Message.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;
using spv::StorageClass;

/// Each choice between two pointers doubles the checks.
constexpr unsigned kDeepestChoice = 4;

void Checker::boundOperand(unsigned index) {
  Value pointer = op->getOperand(index);
  if (getOpcode(pointer.getType()) == Opcode::TypeUntypedPointerKHR)
    return leave(Gap::Unknown);
  if (!isa<PointerType>(pointer.getType()))
    return;
  llvm::SaveAndRestore following(followed,
                                 isa<func::CallOp>(op) ? Value() : pointer);
  op->setOperand(index, boundPointer(pointer));
  if (policy.whole)
    boundStageIndex(op->getOperand(index));
  // Left ahead of the guard, it would take the place of the equal one inside.
  if (pointer.use_empty() && pointer.getDefiningOp<AccessOp>() &&
      findings.taints.erase(pointer))
    pointer.getDefiningOp()->erase();
}

void Checker::boundArguments(func::CallOp call) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
  for (auto [index, argument] : llvm::enumerate(call.getOperands())) {
    if (!isa<PointerType>(argument.getType()) ||
        (!callee.isExternal() &&
         lengths.positions.get(callee.getArgument(index))))
      continue;
    if (!policy.checks ||
        (!callee.isExternal() && surelyFollows(callee, index)))
      boundOperand(index);
    else if (hasUnprovenIndex(argument))
      leave(Gap::Computed);
  }
}

Value Checker::cloneWith(Operation *original, ValueRange operands) {
  if (llvm::equal(original->getOperands(), operands))
    return original->getResult(0);
  Operation *copy = emit.clone(*original);
  copy->setOperands(operands);
  return copy->getResult(0);
}

void Checker::checkIfChosen(Value isChosen, Value pointer) {
  llvm::SaveAndRestore onlyChecks(policy.clamps, false);
  if (!guard)
    return emit.ifThen(isChosen, [&] { boundPointer(pointer); });
  auto check = [&] {
    Guard inner(emit, findings.taints);
    llvm::SaveAndRestore nested(guard, &inner);
    boundPointer(pointer);
    return Values{inner.getPassed()};
  };
  guard->require(emit.ifElse(isChosen, check,
                             [&] { return Values{emit.boolean(true)}; })[0]);
}

/// Only the pointer that is chosen must be in bounds.
Value Checker::boundChoice(Operation *select) {
  llvm::SaveAndRestore deeper(choices, choices + 1);
  Values operands(select->getOperands());
  for (unsigned arm : {1, 2}) {
    if (policy.checks)
      checkIfChosen(arm == 1 ? operands[0] : emit.bitNot(operands[0]),
                    operands[arm]);
    if (policy.clamps || (guard && !guard->skipsOp())) {
      llvm::SaveAndRestore<Guard *> unguarded(guard, nullptr);
      llvm::SaveAndRestore onlyClamps(policy, Policy{false, true});
      // The other arm's buffer may be empty without harm.
      llvm::SaveAndRestore ignored(mayBeEmpty);
      operands[arm] = boundPointer(operands[arm]);
    }
  }
  return cloneWith(select, operands);
}

/// A step from an element of an array is an index into that array. Null for
/// any other step.
Value Checker::boundStep(Operation *step) {
  auto from = step->getOperand(0).getDefiningOp<AccessOp>();
  if (!from || step->getNumOperands() != 2 || from.getStaticIndices().empty())
    return {};
  Type holder = from.getBase().getType().getPointee();
  for (int64_t index : from.getStaticIndices().drop_back())
    holder = getPartType(holder, index);
  auto array = dyn_cast<ArrayType>(holder);
  if (!array || array.getStride() != from.getType().getStride())
    return {};
  SmallVector<OpFoldResult> indices = from.getIndices();
  auto last = dyn_cast<Value>(indices.back());
  if (!last)
    last = emit.i32(from.getStaticIndices().back());
  Value amount = emit.signless(step->getOperand(1));
  if (last.getType() != amount.getType())
    return {};
  indices.back() = emit.add(last, amount);
  auto whole = AccessOp::create(emit, from.getBase(), indices);
  whole->setDiscardableAttrs(step->getDiscardableAttrDictionary());
  whole.getResult().setType(cast<PointerType>(step->getResult(0).getType()));
  return boundPointer(whole);
}

/// Whether only accesses and a few choices lead from variables to `pointer`.
static bool canClamp(Value pointer, unsigned depth) {
  Value root = getRootPointer(pointer);
  Operation *select = root.getDefiningOp();
  return isDeclared(root) || (isChoice(select) && depth < kDeepestChoice &&
                              canClamp(select->getOperand(1), depth + 1) &&
                              canClamp(select->getOperand(2), depth + 1));
}

/// For a pointer that an instruction computes from others; null if that is not
/// understood.
Value Checker::boundComputed(Value root) {
  Operation *source = root.getDefiningOp();
  Opcode code = getOpcode(source);
  if (code == Opcode::ImageTexelPointer)
    return boundTexelPointer(source);
  if (isOneOf(code, Opcode::AccessChain, Opcode::InBoundsAccessChain))
    return policy.whole ? boundMatrixElement(source) : Value();
  if (isStep(source))
    return boundStep(source);
  // A check for each arm names the array, but has no way to skip the op.
  if (lengths.positions.get(root) &&
      (movesMatrix || (policy.clamps && !canClamp(root, choices))))
    return {};
  return isChoice(source) && choices < kDeepestChoice ? boundChoice(source)
                                                      : Value();
}

/// Checks a pointer by the position that has travelled with it.
void Checker::boundTracked(Value root) {
  const PointerPositions::Targets &targets = lengths.positions.getTargets(root);
  Values parts = emit.split(lengths.positions.get(root));
  Value index = parts[PointerPositions::kIndex];
  Value length = parts[PointerPositions::kLength];
  Subject array{targets.places.empty() || targets.places.size() > 2
                    ? "an array"
                    : describe(targets.places.front(), "an array")};
  if (targets.places.size() == 2)
    array.text += " or " + describe(targets.places.back(), "another array");
  array.isRobust = policy.robust.buffers && targets.endBuffers;
  require(emit.below(index, length), getIndexMessage(array.text),
          {index, length}, array.isRobust);
  if (!targets.areKnown)
    leave(Gap::Unknown);
  else if (movesMatrix)
    start = {index, length, cast<PointerType>(root.getType()).getStride(),
             array};
}

Value Checker::boundPointer(Value pointer) {
  SmallVector<Operation *> steps;
  Value root = getRootPointer(pointer);
  for (Value step = pointer; step != root; step = steps.back()->getOperand(0))
    steps.push_back(step.getDefiningOp());
  StorageClass storage = cast<PointerType>(root.getType()).getStorage();
  bool isAddress = storage == StorageClass::PhysicalStorageBuffer;
  if (isAddress && !isa<func::CallOp>(op))
    leave(Gap::Address);
  if (isAddress && !policy.followsAddresses)
    return pointer;
  Value position = isDeclared(root) ? Value() : lengths.positions.get(root);
  Value computed = isAddress ? Value() : boundComputed(root);
  if (!computed && position && policy.whole)
    boundTracked(root);
  else if (!computed && !position && !isDeclared(root) && !isParameter(root) &&
           !isAddress && storage != StorageClass::Image &&
           !isa<func::CallOp>(op))
    leave(Gap::Computed);

  Walk walk{computed ? computed : root, getRootGlobal(root, symbols),
            Place(root, symbols)};
  if (position) {
    walk.position = position;
    const PointerPositions::Targets &targets =
        lengths.positions.getTargets(root);
    walk.isAtEnd = targets.endBuffers &&
                   cast<PointerType>(root.getType()).getStride() == 0;
    if (targets.places.size() == 1 && walk.place.getName().empty())
      walk.place = targets.places.front();
  }
  if (walk.global && getBinding(walk.global)) {
    walk.isAtDescriptors = isa<ArrayType>(walk.global.getType().getPointee());
    walk.isAtEnd = storage != StorageClass::UniformConstant;
  }
  for (Operation *step : llvm::reverse(steps)) {
    if (auto access = dyn_cast<AccessOp>(step)) {
      boundAccess(access, walk);
    } else if (walk.base == step->getOperand(0)) {
      walk.base = step->getResult(0);
    } else {
      Operation *copy = emit.clone(*step);
      copy->setOperand(0, walk.base);
      walk.base = copy->getResult(0);
    }
  }
  return walk.base;
}

Value Checker::accessLike(AccessOp original, Value base,
                          ArrayRef<OpFoldResult> indices) {
  if (indices.empty())
    return base;
  auto access = AccessOp::create(emit, base, indices, /*inBounds=*/true);
  access->setDiscardableAttrs(original->getDiscardableAttrDictionary());
  return access;
}

void Checker::boundAccess(AccessOp access, Walk &walk) {
  SmallVector<OpFoldResult> indices = access.getIndices();
  Type type = access.getBase().getType().getPointee();
  bool changed =
      walk.base != access.getBase() || findings.taints.contains(access);
  for (auto [position, known] : llvm::enumerate(access.getStaticIndices())) {
    start.reset();
    if (auto structType = dyn_cast<StructType>(type)) {
      walk.isAtEnd &=
          known + 1 == static_cast<int64_t>(structType.getMembers().size());
      walk.getStruct = [this, access, base = walk.base,
                        prefix = SmallVector<OpFoldResult>(
                            ArrayRef(indices).take_front(position))] {
        return accessLike(access, base, prefix);
      };
    } else {
      changed |=
          boundIndex(indices[position], type, access.getInBounds(), walk);
      if (auto array = dyn_cast<ArrayType>(type);
          array && movesMatrix && policy.whole &&
          !isa<ArrayType, StructType>(array.getElement()))
        if (Value length = getLength(type, walk))
          start = {materialize(indices[position]), length, array.getStride(),
                   getSubject(type, walk)};
      walk.getStruct = nullptr;
      walk.isAtEnd &= std::exchange(walk.isAtDescriptors, false);
    }
    walk.place.enter(type, known);
    type = getPartType(type, known);
  }
  walk.base =
      changed ? accessLike(access, walk.base, indices) : access.getResult();
  // Pointer arithmetic needs the stride that the original had.
  if (!indices.empty())
    walk.base.setType(access.getType());
}

Value Checker::materialize(OpFoldResult index) {
  if (auto value = dyn_cast<Value>(index))
    return value;
  int64_t known = *getConstantIntValue(index);
  return emit.constant(emit.getIntegerType(llvm::isInt<32>(known) ? 32 : 64),
                       known);
}

/// For an index into `type`, at which `walk` stands.
Subject Checker::getSubject(Type type, const Walk &walk) {
  bool isArray = isa<ArrayType>(type);
  StringRef noun = isArray                 ? "an array"
                   : isa<MatrixType>(type) ? "a matrix"
                                           : "a vector";
  // Robustness knows only the range that is bound. An index that runs into
  // another member or element stays within that.
  return {describe(walk.place, noun), walk.isAtDescriptors,
          policy.robust.buffers && policy.checks && isArray && walk.isAtEnd &&
              !walk.isAtDescriptors};
}

/// The user of a byte-address buffer gave bytes, and knows nothing of `index`.
void Checker::countInBytes(Subject &subject, Value index, Value length,
                           Type type, const Walk &walk) {
  auto array = dyn_cast<ArrayType>(type);
  if (!policy.checks || !array || !array.isRuntime() || !walk.global ||
      walk.isAtDescriptors || !index.getType().isInteger(32))
    return;
  Addressing addressing = getAddressing(walk.global, index);
  if (addressing == Addressing::Elements)
    return;
  Value stride = emit.i32(array.getStride());
  Value byte = emit.mul(index, stride);
  Value size = emit.mul(length, stride);
  std::string name = shaderdialect::report::escapeMessage(subject.text);
  if (addressing == Addressing::Bytes) {
    subject.message =
        "byte {:u} is out of bounds for " + name + " of {:u} bytes";
    subject.shown = {byte, size};
  } else {
    subject.message =
        getIndexMessage(subject.text) + " (byte {:u} of {:u} bytes)";
    subject.shown = {index, length, byte, size};
  }
}

/// Returns whether the access must be made anew: `index` has changed, or has
/// a check, before which even the address would be undefined behaviour.
bool Checker::boundIndex(OpFoldResult &index, Type type, bool inBounds,
                         Walk &walk) {
  // A clamped subscript is still outside a buffer that is empty.
  auto array = dyn_cast<ArrayType>(type);
  bool isRuntime = array && array.isRuntime();
  if (inBounds && !(policy.clamps && isRuntime))
    return false;
  std::optional<int64_t> known = getConstantIntValue(index);
  if (known && *known >= 0 && *known < getPartCount(type).value_or(0))
    return false;
  Value length = getLength(type, walk);
  if (!length)
    return false;
  Value value = materialize(index);
  auto query = length.getDefiningOp<ArrayLengthOp>();
  length = confirmLength(emit, length, value, walk.global);
  if (query && followed && !policy.clamps && !getSemantics(op).needsWholeScope)
    length = countLastElement(emit, length, query.getBuffer(), walk.global,
                              followed);
  Subject subject = getSubject(type, walk);
  countInBytes(subject, value, length, type, walk);
  if (isRuntime && policy.clamps && !subject.isRobust)
    mayBeEmpty.push_back(length);
  if (Value safe = bound(value, length, subject);
      safe != value || policy.clamps)
    index = safe;
  return true;
}

/// Null if there is no way to know.
Value Checker::getLength(Type type, Walk &walk) {
  if (auto array = dyn_cast<ArrayType>(type); !array || !array.isRuntime()) {
    Value length = getDeclaredLength(emit, type, symbols);
    if (!length)
      leave(Gap::Unknown);
    return length;
  }
  // The check of addresses knows where their buffers end.
  if (cast<PointerType>(walk.base.getType()).getStorage() ==
      StorageClass::PhysicalStorageBuffer)
    return {};
  if (walk.position)
    return ExtractOp::create(emit, walk.position, PointerPositions::kTail);
  // Nothing may ask a variable pointer for a length.
  if (Value root = getRootPointer(walk.base);
      !isDeclared(root) && !isParameter(root)) {
    leave(Gap::Computed);
    return {};
  }
  if (walk.getStruct) {
    Value buffer = walk.getStruct();
    auto pointer = cast<PointerType>(buffer.getType());
    // Vulkan does not tell the length of a uniform buffer.
    if (pointer.getStorage() != StorageClass::Uniform ||
        cast<StructType>(pointer.getPointee())
            .getDecorations()
            .contains("BufferBlock"))
      return ArrayLengthOp::create(emit, buffer);
    leave(Gap::UnsizedUniform);
    return {};
  }
  std::optional<Binding> binding =
      walk.global ? getBinding(walk.global) : std::nullopt;
  if (!binding) {
    leave(Gap::Unknown);
    return {};
  }
  auto count = lengths.descriptorCounts.find(*binding);
  if (count != lengths.descriptorCounts.end())
    return emit.i32(count->second);
  findings.uncounted.insert(walk.global);
  return {};
}

Value bounds::getDeclaredLength(Emitter &emit, Type type,
                                const SymbolTable &symbols) {
  if (std::optional<uint32_t> count = getPartCount(type))
    return emit.i32(*count);
  auto array = dyn_cast<ArrayType>(type);
  auto name = array ? dyn_cast_if_present<FlatSymbolRefAttr>(array.getLength())
                    : nullptr;
  auto definition =
      name ? symbols.lookup<DefineOp>(name.getAttr()) : DefineOp();
  return definition && definition.getType().isInteger()
             ? emit.signless(GetOp::create(emit, definition.getType(), name))
             : Value();
}
