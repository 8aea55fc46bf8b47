#include "Bounds.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/IR/Findings.h"
#include "Subjects.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;
using spv::StorageClass;
using Values = Emitter::Values;

/// Each choice between two pointers doubles the checks.
constexpr unsigned kDeepestChoice = 4;

namespace {
/// What an index selects from.
struct Subject {
  std::string text;
  bool isDescriptorArray = false;
  /// Whether the host's robustness defines the access for a bad index.
  bool isRobust = false;
};

/// Makes one op's indices safe.
class Checker {
public:
  Checker(Operation *op, Policy policy, Globals &globals,
          const std::map<Binding, uint32_t> &counts, Findings &findings)
      : op(op), emit(getAccessLocation(op), op), policy(policy),
        symbols(globals.getSymbols()), counts(counts), findings(findings) {
    if (policy.goesOn)
      guard = &ownGuard.emplace(op, emit, findings.taints);
  }

  void run() {
    if (auto subscript = dyn_cast<SubscriptOp>(op))
      return boundSubscript(subscript);
    if (policy.checks || policy.clamps)
      boundOperands();
    if (guard)
      guard->finish();
  }

private:
  void boundSubscript(SubscriptOp subscript) {
    Subject subject{subscript.getSubject().str()};
    subject.isRobust =
        policy.robust.buffers && isBufferLength(subscript.getLength());
    Value index = bound(subscript.getIndex(), subscript.getLength(), subject);
    if (guard) {
      // The taint is this use's alone, so it needs a value of its own.
      index = emit.add(index, emit.like(index, 0));
      guard->taint(index);
    }
    subscript.replaceAllUsesWith(index);
    subscript.erase();
  }

  /// Whether `length` is that of a whole buffer, or of its slowest dimension.
  static bool isBufferLength(Value length) {
    Operation *op = length.getDefiningOp();
    while (isa_and_present<arith::IndexCastUIOp>(op) ||
           (isa_and_present<arith::DivUIOp>(op) &&
            op->getOperand(1).getDefiningOp<arith::MaxUIOp>()))
      op = op->getOperand(0).getDefiningOp();
    return isa_and_present<ArrayLengthOp>(op);
  }

  void boundOperands() {
    if (auto extract = dyn_cast<vector::ExtractOp>(op))
      return boundPosition(extract.getDynamicPositionMutable(),
                           extract.getSource());
    if (auto insert = dyn_cast<vector::InsertOp>(op))
      return boundPosition(insert.getDynamicPositionMutable(),
                           insert.getDest());
    // A pointer is checked where it is followed, since it may never be.
    if (isa<ArrayLengthOp>(op))
      boundOperand(0);
    if (auto call = dyn_cast<func::CallOp>(op))
      boundArguments(call);
    for (MemoryAccess access : getSemantics(op).accesses)
      boundOperand(access.operand);
    if (auto instr = dyn_cast<InstrOp>(op))
      boundInstruction(instr);
    skipIfEmpty();
  }

  void boundOperand(unsigned index) {
    Value pointer = op->getOperand(index);
    if (!isa<PointerType>(pointer.getType()))
      return;
    op->setOperand(index, boundPointer(pointer));
    // Left ahead of the guard, it would take the place of the equal one inside.
    if (pointer.use_empty() && pointer.getDefiningOp<AccessOp>() &&
        findings.taints.erase(pointer))
      pointer.getDefiningOp()->erase();
  }

  void boundArguments(func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    for (auto [index, argument] : llvm::enumerate(call.getOperands())) {
      if (!isa<PointerType>(argument.getType()))
        continue;
      if (!policy.checks ||
          (!callee.isExternal() && surelyFollows(callee, index)))
        boundOperand(index);
      else if (hasUnprovenIndex(argument))
        leave(Gap::Unknown);
    }
  }

  /// Returns the index to use.
  Value bound(Value index, Value length, const Subject &subject) {
    APInt knownIndex;
    APInt knownLength;
    if (matchPattern(index, m_ConstantInt(&knownIndex)) &&
        matchPattern(length, m_ConstantInt(&knownLength)) &&
        knownIndex.isNonNegative() &&
        knownIndex.getZExtValue() < knownLength.getZExtValue())
      return index;
    if (!policy.checks && !policy.clamps)
      return index;
    findings.changed = true;
    // SPIR-V takes an index as signed.
    Type type =
        index.getType().isInteger(64) ? index.getType() : emit.getI32Type();
    Value wide = emit.resize(index, type, /*isSigned=*/true);
    length = emit.resize(length, type);
    StringRef kind = subject.isDescriptorArray ? "descriptor" : "bounds";
    auto expect = [&]() -> Value {
      auto check = ExpectOp::create(emit, emit.below(wide, length),
                                    getIndexMessage(subject.text),
                                    ValueRange{wide, length}, subject.isRobust);
      setFindingKind(check, kind);
      return check;
    };
    if (policy.checks && subject.isRobust) {
      expect();
      return index;
    }
    if (guard)
      return guard->add(index, expect);
    if (policy.checks)
      setFindingKind(CheckIndexOp::create(emit, wide, length, subject.text),
                     kind);
    if (!policy.clamps)
      return index;
    Value one = emit.like(length, 1);
    Value clamped = emit.min(wide, emit.sub(emit.max(length, one), one));
    return emit.resize(clamped, index.getType());
  }

  void boundPosition(MutableOperandRange position, Value vector) {
    for (OpOperand &operand : position) {
      Value index = operand.get();
      auto cast = index.getDefiningOp<arith::IndexCastUIOp>();
      Value safe =
          bound(cast ? cast.getIn() : index,
                emit.i32(*getPartCount(vector.getType())), {"a vector"});
      if (policy.clamps)
        operand.set(emit.resize(safe, index.getType()));
    }
  }

  /// The pointer that is being walked, as far as the walk has come.
  struct Walk {
    Value base;
    GlobalOp global;
    Place place;
    /// The struct whose member the walk stands at, if it does.
    std::function<Value()> getStruct;
    /// Whether it stands at an array of descriptors, or at what ends a buffer.
    bool isAtDescriptors = false, isAtEnd = false;
  };

  std::string describe(const Place &place, StringRef noun) const {
    return place.describe(noun, emit.getLoc(), policy.namesBindings);
  }

  void leave(Gap gap) { findings.gaps[gap].push_back(emit.getLoc()); }

  Value cloneWith(Operation *original, ValueRange operands) {
    if (llvm::equal(original->getOperands(), operands))
      return original->getResult(0);
    Operation *copy = emit.clone(*original);
    copy->setOperands(operands);
    return copy->getResult(0);
  }

  void checkIfChosen(Value isChosen, Value pointer) {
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
  Value boundChoice(Operation *select) {
    llvm::SaveAndRestore deeper(choices, choices + 1);
    Values operands(select->getOperands());
    for (unsigned arm : {1, 2}) {
      if (policy.checks)
        checkIfChosen(arm == 1 ? operands[0] : emit.negate(operands[0]),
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
  Value boundStep(Operation *step) {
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

  /// For a pointer that an instruction computes from others; null if that is
  /// not understood.
  Value boundComputed(Operation *source) {
    Opcode code = getOpcode(source);
    if (code == Opcode::ImageTexelPointer) {
      Values operands(source->getOperands());
      operands[0] = boundPointer(operands[0]);
      operands[1] = boundCoordinate(operands[0], operands[1]);
      return cloneWith(source, operands);
    }
    if (isOneOf(code, Opcode::PtrAccessChain, Opcode::InBoundsPtrAccessChain))
      return boundStep(source);
    bool chooses = isa_and_present<arith::SelectOp>(source) ||
                   (code == Opcode::Select && source->getNumOperands() == 3);
    return chooses && choices < kDeepestChoice ? boundChoice(source) : Value();
  }

  Value boundPointer(Value pointer) {
    SmallVector<Operation *> steps;
    Value root = getRootPointer(pointer);
    for (Value step = pointer; step != root; step = steps.back()->getOperand(0))
      steps.push_back(step.getDefiningOp());
    StorageClass storage = cast<PointerType>(root.getType()).getStorage();
    Value computed = storage == StorageClass::PhysicalStorageBuffer
                         ? Value()
                         : boundComputed(root.getDefiningOp());
    bool isKnown =
        computed || root.getDefiningOp<AddressOfOp>() ||
        root.getDefiningOp<VariableOp>() || storage == StorageClass::Image ||
        (isa<BlockArgument>(root) &&
         isa<FunctionOpInterface>(root.getParentBlock()->getParentOp()));
    if (storage == StorageClass::PhysicalStorageBuffer || !isKnown) {
      if (!isa<func::CallOp>(op))
        leave(storage == StorageClass::PhysicalStorageBuffer ? Gap::Address
                                                             : Gap::Unknown);
      if (storage == StorageClass::PhysicalStorageBuffer)
        return pointer;
    }

    Walk walk{computed ? computed : root, getRootGlobal(root, symbols),
              Place(root, symbols), nullptr};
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

  Value accessLike(AccessOp original, Value base,
                   ArrayRef<OpFoldResult> indices) {
    if (indices.empty())
      return base;
    auto access = AccessOp::create(emit, base, indices, /*inBounds=*/true);
    access->setDiscardableAttrs(original->getDiscardableAttrDictionary());
    return access;
  }

  void boundAccess(AccessOp access, Walk &walk) {
    SmallVector<OpFoldResult> indices = access.getIndices();
    Type type = access.getBase().getType().getPointee();
    bool changed =
        walk.base != access.getBase() || findings.taints.contains(access);
    for (auto [position, known] : llvm::enumerate(access.getStaticIndices())) {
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

  /// Returns whether the access must be made anew: `index` has changed, or has
  /// a check, before which even the address would be undefined behaviour.
  bool boundIndex(OpFoldResult &index, Type type, bool inBounds, Walk &walk) {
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
    Value value = dyn_cast<Value>(index);
    if (!value)
      value = llvm::isInt<32>(*known)
                  ? emit.i32(*known)
                  : emit.constant(emit.getI64Type(), *known);
    length = confirmLength(emit, length, value);
    StringRef noun = array                   ? "an array"
                     : isa<MatrixType>(type) ? "a matrix"
                                             : "a vector";
    Subject subject{describe(walk.place, noun), walk.isAtDescriptors};
    // Robustness knows only the range that is bound. An index that runs into
    // another member or element stays within that.
    subject.isRobust = policy.robust.buffers && policy.checks && array &&
                       walk.isAtEnd && !walk.isAtDescriptors;
    if (isRuntime && policy.clamps && !subject.isRobust)
      mayBeEmpty.push_back(length);
    if (Value safe = bound(value, length, subject);
        safe != value || policy.clamps)
      index = safe;
    return true;
  }

  /// Null if there is no way to know.
  Value getLength(Type type, Walk &walk) {
    if (auto array = dyn_cast<ArrayType>(type); !array || !array.isRuntime())
      return getDeclaredLength(emit, type, symbols);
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
    auto count = counts.find(*binding);
    if (count != counts.end())
      return emit.i32(count->second);
    findings.uncounted.insert(walk.global);
    return {};
  }

  void boundInstruction(InstrOp instr) {
    Opcode opcode = getOpcode(instr);
    if (opcode == Opcode::VectorExtractDynamic ||
        opcode == Opcode::VectorInsertDynamic) {
      OpOperand &index = op->getOpOperands().back();
      std::optional<uint32_t> count = getPartCount(op->getOperand(0).getType());
      if (!count)
        return leave(Gap::Unknown);
      Value safe =
          bound(emit.signless(index.get()), emit.i32(*count), {"a vector"});
      if (policy.clamps)
        index.set(safe);
    } else if (isOneOf(opcode, Opcode::ImageRead, Opcode::ImageWrite,
                       Opcode::ImageSparseRead) &&
               op->getNumOperands() >= 2) {
      op->setOperand(1, boundCoordinate(op->getOperand(0), op->getOperand(1)));
    } else if (Semantics semantics = getSemantics(op);
               isOneOf(opcode, Opcode::ImageFetch, Opcode::ImageSparseFetch) ||
               (!semantics.accesses.empty() && semantics.needsWholeScope &&
                !takesDerivative(op))) {
      leave(Gap::Partial);
    }
  }

  Value copyNonUniform(Value value) {
    Value copy = emit.instr(value.getType(), Opcode::CopyObject, value);
    markNonUniform(copy.getDefiningOp());
    return copy;
  }

  /// The image to ask for its size. One that an index chooses is loaded anew as
  /// NonUniform, whatever the program says of its own access: behind our
  /// branches lavapipe would otherwise take the index of an inactive
  /// invocation.
  Value loadForQuery(Value image, Value pointer) {
    Value source = pointer;
    while (source && getOpcode(source.getDefiningOp()) == Opcode::CopyObject)
      source = source.getDefiningOp()->getOperand(0);
    auto access = source ? source.getDefiningOp<AccessOp>() : AccessOp();
    bool isChosen = access && !access.getDynamicIndices().empty();
    if (!isChosen && image)
      return image;
    if (isChosen) {
      SmallVector<OpFoldResult> indices = access.getIndices();
      for (OpFoldResult &index : indices)
        if (auto value = dyn_cast<Value>(index))
          index = copyNonUniform(value);
      pointer = emit.access(access.getBase(), indices);
      markNonUniform(pointer.getDefiningOp());
    }
    Value loaded = emit.load(pointer);
    if (isNonUniform(pointer))
      markNonUniform(loaded.getDefiningOp());
    return loaded;
  }

  /// Takes an image or a pointer to one, and returns the coordinate to use.
  Value boundCoordinate(Value image, Value coordinate) {
    Value pointer;
    if (isa<PointerType>(image.getType()))
      pointer = std::exchange(image, Value());
    else if (auto load = image.getDefiningOp<LoadOp>())
      pointer = load.getPointer();
    auto type = dyn_cast<GenericType>(
        image ? image.getType()
              : cast<PointerType>(pointer.getType()).getPointee());
    if (getOpcode(type) != Opcode::TypeImage)
      return coordinate;
    // The operands of OpTypeImage: type, dim, depth, arrayed, and so on.
    StringRef dim = cast<StringAttr>(type.getOperands()[1]).getValue();
    bool isArrayed =
        !cast<IntegerAttr>(type.getOperands()[3]).getValue().isZero();
    int64_t rank = llvm::StringSwitch<int64_t>(dim)
                       .Cases({"1D", "Buffer"}, 1)
                       .Cases({"2D", "Cube", "Rect"}, 2)
                       .Case("3D", 3)
                       .Default(0);
    if (rank == 0)
      return coordinate;
    // Nothing may ask for the size of a tile.
    if (pointer && cast<PointerType>(pointer.getType()).getStorage() ==
                       StorageClass::TileAttachmentQCOM) {
      leave(Gap::Unknown);
      return coordinate;
    }
    rank += isArrayed;
    Type sizeType = emit.getI32Type();
    if (rank > 1)
      sizeType = VectorType::get(rank, sizeType);
    Values sizes = emit.split(emit.instr(sizeType, Opcode::ImageQuerySize,
                                         loadForQuery(image, pointer)));
    // The third coordinate of a cube counts faces.
    if (dim == "Cube" && isArrayed)
      sizes.back() = emit.mul(sizes.back(), emit.i32(6));
    else if (dim == "Cube")
      sizes.push_back(emit.i32(6));

    std::string name = describe(
        Place(pointer ? getRootPointer(pointer) : image, symbols), "an image");
    bool isRobust =
        dim == "Buffer" ? policy.robust.buffers : policy.robust.images;
    Value whole = emit.signless(coordinate);
    Values given = emit.split(whole);
    Values parts = given;
    for (size_t axis = 0; axis < std::min(parts.size(), sizes.size()); ++axis)
      parts[axis] = bound(parts[axis], sizes[axis],
                          {llvm::formatv("dimension {0} of {1}", axis, name),
                           /*isDescriptorArray=*/false, isRobust});
    if (parts == given)
      return coordinate;
    Value safe = parts.size() == 1
                     ? parts.front()
                     : ConstructOp::create(emit, whole.getType(), parts);
    return emit.reinterpret(safe, coordinate.getType());
  }

  /// No index is safe in an empty buffer: it reads as zero and drops stores.
  void skipIfEmpty() {
    if (mayBeEmpty.empty() || isa<func::CallOp>(op) ||
        !llvm::all_of(op->getResultTypes(), [](Type type) {
          return isStorable(type) && !isa<PointerType>(type);
        }))
      return;
    Value shortest = mayBeEmpty.pop_back_val();
    for (Value length : mayBeEmpty)
      shortest = emit.min(shortest, length);
    op->replaceAllUsesWith(emit.ifElse(
        emit.unequal(shortest, emit.i32(0)),
        [&] { return Values(emit.clone(*op)->getResults()); },
        [&] {
          return llvm::map_to_vector(
              op->getResultTypes(), [&](Type type) { return emit.zero(type); });
        }));
    op->erase();
  }

  Operation *op;
  Emitter emit;
  Policy policy;
  SymbolTable &symbols;
  const std::map<Binding, uint32_t> &counts;
  Findings &findings;
  std::optional<Guard> ownGuard;
  /// Null unless the invocation goes on.
  Guard *guard = nullptr;
  Values mayBeEmpty;
  unsigned choices = 0;
};

} // namespace

Value bounds::getDeclaredLength(Emitter &emit, Type type,
                                const SymbolTable &symbols) {
  if (std::optional<uint32_t> count = getPartCount(type))
    return emit.i32(*count);
  auto name =
      dyn_cast_if_present<FlatSymbolRefAttr>(cast<ArrayType>(type).getLength());
  auto definition =
      name ? symbols.lookup<DefineOp>(name.getAttr()) : DefineOp();
  return definition && definition.getType().isInteger()
             ? emit.signless(GetOp::create(emit, definition.getType(), name))
             : Value();
}

void bounds::checkIndices(Operation *op, Policy policy, Globals &globals,
                          const std::map<Binding, uint32_t> &counts,
                          Findings &findings) {
  Checker(op, policy, globals, counts, findings).run();
}
