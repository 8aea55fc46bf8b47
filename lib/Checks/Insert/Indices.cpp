#include "Bounds.h"
#include "ShaderDialect/Analysis/Pointers.h"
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
/// Makes one op's indices safe.
class Checker {
public:
  Checker(Operation *op, Policy policy, Globals &globals,
          const std::map<Binding, uint32_t> &counts, Findings &findings)
      : op(op), emit(op), policy(policy), symbols(globals.getSymbols()),
        counts(counts), findings(findings) {}

  void run() {
    if (auto subscript = dyn_cast<SubscriptOp>(op)) {
      subscript.replaceAllUsesWith(bound(
          subscript.getIndex(), subscript.getLength(), subscript.getSubject()));
      return subscript.erase();
    }
    if (!policy.checks && !policy.clamps)
      return;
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

private:
  void boundOperand(unsigned index) {
    if (isa<PointerType>(op->getOperand(index).getType()))
      op->setOperand(index, boundPointer(op->getOperand(index)));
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
        findings.unchecked.push_back(op->getLoc());
    }
  }

  /// Returns the index to use.
  Value bound(Value index, Value length, const Twine &subject) {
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
    if (policy.checks)
      CheckIndexOp::create(emit, wide, length, subject.str());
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
      Value safe = bound(cast ? cast.getIn() : index,
                         emit.i32(*getPartCount(vector.getType())), "a vector");
      if (policy.clamps)
        operand.set(emit.resize(safe, index.getType()));
    }
  }

  /// The pointer that is being walked, as far as the walk has come.
  struct Walk {
    Value base;
    GlobalOp global;
    std::string name;
    /// The struct whose member the walk stands at, if it does.
    std::function<Value()> getStruct;
  };

  Value cloneWith(Operation *original, ValueRange operands) {
    if (llvm::equal(original->getOperands(), operands))
      return original->getResult(0);
    Operation *copy = emit.clone(*original);
    copy->setOperands(operands);
    return copy->getResult(0);
  }

  /// Only the pointer that is chosen must be in bounds.
  Value boundChoice(Operation *select) {
    llvm::SaveAndRestore deeper(choices, choices + 1);
    Values operands(select->getOperands());
    for (unsigned arm : {1, 2}) {
      if (policy.checks) {
        llvm::SaveAndRestore onlyChecks(policy, Policy{true, false});
        emit.ifThen(arm == 1 ? operands[0] : emit.negate(operands[0]),
                    [&] { boundPointer(operands[arm]); });
      }
      if (policy.clamps) {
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
        findings.unchecked.push_back(op->getLoc());
      if (storage == StorageClass::PhysicalStorageBuffer)
        return pointer;
    }

    Walk walk{computed ? computed : root, getRootGlobal(root, symbols), "",
              nullptr};
    walk.name =
        walk.global ? walk.global.getDisplayName() : getNameOf(root.getLoc());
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
    bool changed = walk.base != access.getBase();
    for (auto [position, known] : llvm::enumerate(access.getStaticIndices())) {
      if (auto structType = dyn_cast<StructType>(type)) {
        StringRef member = structType.getMemberNames()[known].getValue();
        if (!member.empty())
          walk.name += ((walk.name.empty() ? "" : ".") + member).str();
        walk.getStruct = [this, access, base = walk.base,
                          prefix = SmallVector<OpFoldResult>(
                              ArrayRef(indices).take_front(position))] {
          return accessLike(access, base, prefix);
        };
      } else {
        changed |=
            boundIndex(indices[position], type, access.getInBounds(), walk);
        walk.name += walk.name.empty() ? "" : "[]";
        walk.getStruct = nullptr;
      }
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
    if (isRuntime && policy.clamps)
      mayBeEmpty.push_back(length);
    Value value = dyn_cast<Value>(index);
    if (!value)
      value = llvm::isInt<32>(*known)
                  ? emit.i32(*known)
                  : emit.constant(emit.getI64Type(), *known);
    std::string subject = "`" + walk.name + "`";
    if (walk.name.empty())
      subject = array                   ? "an array"
                : isa<MatrixType>(type) ? "a matrix"
                                        : "a vector";
    Value safe = bound(value, length, subject);
    if (policy.clamps)
      index = safe;
    return true;
  }

  /// Null if there is no way to know.
  Value getLength(Type type, Walk &walk) {
    if (std::optional<uint32_t> count = getPartCount(type))
      return emit.i32(*count);
    if (auto name = dyn_cast_if_present<FlatSymbolRefAttr>(
            cast<ArrayType>(type).getLength())) {
      auto definition = symbols.lookup<DefineOp>(name.getAttr());
      return definition && definition.getType().isInteger()
                 ? emit.signless(
                       GetOp::create(emit, definition.getType(), name))
                 : Value();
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
      findings.unchecked.push_back(op->getLoc());
      return {};
    }
    std::optional<Binding> binding =
        walk.global ? getBinding(walk.global) : std::nullopt;
    if (!binding) {
      findings.unchecked.push_back(op->getLoc());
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
        return findings.unchecked.push_back(op->getLoc());
      Value safe =
          bound(emit.signless(index.get()), emit.i32(*count), "a vector");
      if (policy.clamps)
        index.set(safe);
    } else if (isOneOf(opcode, Opcode::ImageRead, Opcode::ImageWrite,
                       Opcode::ImageSparseRead) &&
               op->getNumOperands() >= 2) {
      op->setOperand(1, boundCoordinate(op->getOperand(0), op->getOperand(1)));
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
      findings.unchecked.push_back(op->getLoc());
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

    GlobalOp global = pointer ? getRootGlobal(pointer, symbols) : GlobalOp();
    std::string name = global && !global.getDisplayName().empty()
                           ? ("`" + global.getDisplayName() + "`").str()
                           : "an image";
    Value whole = emit.signless(coordinate);
    Values parts = emit.split(whole);
    for (size_t axis = 0; axis < std::min(parts.size(), sizes.size()); ++axis)
      parts[axis] = bound(parts[axis], sizes[axis],
                          llvm::formatv("dimension {0} of {1}", axis, name));
    if (!policy.clamps)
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
  Values mayBeEmpty;
  unsigned choices = 0;
};

} // namespace

void bounds::checkIndices(Operation *op, Policy policy, Globals &globals,
                          const std::map<Binding, uint32_t> &counts,
                          Findings &findings) {
  Checker(op, policy, globals, counts, findings).run();
}
