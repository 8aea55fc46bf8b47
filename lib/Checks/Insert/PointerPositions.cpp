#include "PointerPositions.h"
#include "Bounds.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;
using spv::StorageClass;
using Values = Emitter::Values;
using Self = PointerPositions;

bool bounds::isDeclared(Value pointer) {
  return isa_and_present<AddressOfOp, VariableOp>(pointer.getDefiningOp());
}

bool bounds::isParameter(Value pointer) {
  return isa<BlockArgument>(pointer) &&
         isa<FunctionOpInterface>(pointer.getParentBlock()->getParentOp());
}

bool bounds::isStep(Operation *op) {
  return isOneOf(getOpcode(op), Opcode::PtrAccessChain,
                 Opcode::InBoundsPtrAccessChain);
}

bool bounds::isChoice(Operation *op) {
  return isa_and_present<arith::SelectOp>(op) ||
         (getOpcode(op) == Opcode::Select && op->getNumOperands() == 3);
}

/// Only pointers of these classes can be variable.
static bool isTracked(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && (pointer.getStorage() == StorageClass::StorageBuffer ||
                     pointer.getStorage() == StorageClass::Workgroup);
}

static bool isCopy(Operation *op) {
  auto access = dyn_cast<AccessOp>(op);
  return access ? access.getStaticIndices().empty()
                : getOpcode(op) == Opcode::CopyObject;
}

std::optional<SmallVector<OpFoldResult>>
bounds::toAccessIndices(Emitter &emit, Type pointer, ValueRange operands) {
  auto type = dyn_cast<PointerType>(pointer);
  if (!type)
    return std::nullopt;
  SmallVector<OpFoldResult> indices;
  Type part = type.getPointee();
  for (Value index : operands) {
    if (auto cast = index.getDefiningOp<CastOp>())
      index = cast.getSource();
    APInt known;
    bool isKnown = matchPattern(index, m_ConstantInt(&known)) &&
                   known.isNonNegative() && known.isIntN(31);
    part = getPartType(part,
                       isKnown ? known.getSExtValue() : ShapedType::kDynamic);
    if (!part)
      return std::nullopt;
    indices.push_back(isKnown ? emit.getI64IntegerAttr(known.getSExtValue())
                              : OpFoldResult(emit.signless(index)));
  }
  return indices;
}

/// Makes a step with further indices into a plain step and an access.
static void splitStep(Operation *step) {
  Type type = step->getOperand(0).getType();
  Emitter emit(step);
  std::optional<SmallVector<OpFoldResult>> indices =
      toAccessIndices(emit, type, step->getOperands().drop_front(2));
  if (!indices)
    return;
  Value plain =
      emit.instr(type, getOpcode(step), step->getOperands().take_front(2));
  auto access = AccessOp::create(emit, plain, *indices);
  access->setDiscardableAttrs(step->getDiscardableAttrDictionary());
  access.getResult().setType(cast<PointerType>(step->getResult(0).getType()));
  step->replaceAllUsesWith(access);
  step->erase();
}

/// An index as i32. One that does not fit stays out of bounds.
static Value narrow(Emitter &emit, Value index) {
  index = emit.signless(index);
  Value word = emit.resize(index, emit.getI32Type(), /*isSigned=*/true);
  if (!index.getType().isInteger(64))
    return word;
  Value fits =
      emit.equal(emit.resize(word, index.getType(), /*isSigned=*/true), index);
  return emit.select(fits, word, emit.i32(INT32_MAX));
}

static bool endsInRuntimeArray(Type type) {
  auto block = dyn_cast<StructType>(type);
  auto last = block && !block.getMembers().empty()
                  ? dyn_cast<ArrayType>(block.getMembers().back())
                  : nullptr;
  return last && last.isRuntime();
}

namespace mlir::shader::bounds {
class PositionTracker {
public:
  PositionTracker(PointerPositions &result, Globals &globals)
      : result(result), globals(globals), symbols(globals.getSymbols()) {}

  void run() {
    ModuleOp module = globals.getModule();
    normalize(module);
    SmallVector<Operation *> ops;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<func::FuncOp>(op) || connect(op))
        ops.push_back(op);
    });
    for (Node node : computed)
      result.targets.try_emplace(classes.getOrInsertLeaderValue(node));
    if (computed.empty())
      return;
    for (Node node : stepped)
      steppedGroups.insert(classes.getOrInsertLeaderValue(node));
    for (Operation *op : ops)
      write(op);
  }

private:
  /// A pointer, or a *cell* that holds one: a local variable, a global, or a
  /// function, which stands for its result.
  using Node = const void *;
  static Node toNode(Value value) { return value.getAsOpaquePointer(); }

  void normalize(ModuleOp module) {
    module.walk([&](Operation *op) {
      if (isStep(op) && op->getNumOperands() > 2 &&
          isTracked(op->getOperand(0).getType()))
        return splitStep(op);
      if (isa<scf::IfOp, scf::IndexSwitchOp, scf::WhileOp, BlockOp>(op) &&
          (llvm::any_of(op->getResultTypes(), isTracked) ||
           llvm::any_of(op->getOperandTypes(), isTracked))) {
        noteChange(op);
        demoteValues(op, isTracked);
      }
    });
  }

  void noteChange(Operation *op) {
    result.changedFunctions.insert(op->getParentOfType<FunctionOpInterface>());
  }

  /// Null unless `address` is a whole variable.
  Operation *getCell(Value address) {
    if (address.getDefiningOp<AddressOfOp>())
      return getRootGlobal(address, symbols);
    return address.getDefiningOp<VariableOp>();
  }

  func::FuncOp getCallee(func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    return callee.isExternal() ? nullptr : callee;
  }

  static bool returnsOne(Operation *op) {
    return isa<func::ReturnOp, LeaveOp>(op) && op->getNumOperands() == 1;
  }

  //===--------------------------------------------------------------------===//
  // Grouping the pointers that may meet
  //===--------------------------------------------------------------------===//

  /// Returns whether `op` takes or gives a pointer that may be tracked.
  bool connect(Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (auto address = dyn_cast<PointerType>(operand.get().getType());
          address && isTracked(address.getPointee()) &&
          !isa<LoadOp, StoreOp>(op))
        escaped.insert(getCell(operand.get()));
    auto join = [&](Value value, Node other) {
      if (other && isTracked(value.getType()))
        classes.unionSets(toNode(value), other);
    };
    if (auto store = dyn_cast<StoreOp>(op)) {
      join(store.getValue(), getCell(store.getPointer()));
      return isTracked(store.getValue().getType());
    }
    if (returnsOne(op))
      join(op->getOperand(0),
           op->getParentOfType<FunctionOpInterface>().getOperation());
    auto call = dyn_cast<func::CallOp>(op);
    func::FuncOp callee = call ? getCallee(call) : nullptr;
    if (callee) {
      for (auto [index, argument] : llvm::enumerate(call.getOperands())) {
        join(argument, toNode(callee.getArgument(index)));
        if (isTracked(argument.getType()) && hasUnprovenIndex(argument) &&
            !surelyFollows(callee, index))
          computed.push_back(toNode(argument));
      }
    }
    for (Value pointer : op->getResults()) {
      if (!isTracked(pointer.getType()))
        continue;
      if (isCopy(op) || isStep(op))
        join(op->getOperand(0), toNode(pointer));
      else if (isChoice(op))
        for (Value arm : op->getOperands().drop_front())
          join(arm, toNode(pointer));
      else if (auto load = dyn_cast<LoadOp>(op))
        join(pointer, getCell(load.getPointer()));
      else if (callee && op->getNumResults() == 1)
        join(pointer, callee.getOperation());
      if (isStep(op))
        stepped.push_back(toNode(pointer));
      if (!isCopy(op) && !isa<AccessOp, AddressOfOp>(op))
        computed.push_back(toNode(pointer));
    }
    return llvm::any_of(op->getResultTypes(), isTracked) ||
           ((callee || returnsOne(op)) &&
            llvm::any_of(op->getOperandTypes(), isTracked));
  }

  /// Null if the group of `node` needs no positions.
  Self::Targets *findTargets(Node node) {
    auto found = result.targets.find(classes.getOrInsertLeaderValue(node));
    return found == result.targets.end() ? nullptr : &found->second;
  }

  //===--------------------------------------------------------------------===//
  // Writing positions
  //===--------------------------------------------------------------------===//

  static Type getPositionType(Emitter &emit) {
    return VectorType::get(4, emit.getI32Type());
  }

  /// Later checks replace the program's values, but never this one.
  static Value pack(Emitter &emit, ValueRange parts) {
    return ConstructOp::create(emit, getPositionType(emit), parts);
  }

  /// A position that passes any check.
  static Values getHarmless(Emitter &emit) {
    return {emit.i32(0), emit.i32(-1), emit.i32(0), emit.i32(-1)};
  }

  /// The variable for the position of a cell or a parameter.
  Value getShadow(Emitter &emit, Node node) {
    if (Value local = localShadows.lookup(node))
      return local;
    GlobalOp &global = globalShadows[node];
    if (!global) {
      global = globals.create(emit.getLoc(), "position", getPositionType(emit),
                              StorageClass::Private);
      global.setInitializerAttr(emit.getZeroAttr(getPositionType(emit)));
    }
    return emit.addressOf(global);
  }

  Value getCellShadow(Emitter &emit, Operation *cell) {
    if (isa<VariableOp>(cell) && !localShadows.contains(cell)) {
      localShadows[cell] = Emitter(cell).variable(getPositionType(emit));
      noteChange(cell);
    }
    return getShadow(emit, cell);
  }

  void define(Value pointer, Value position) {
    result.positions[pointer] = position;
    result.groups[pointer] = classes.getLeaderValue(toNode(pointer));
  }

  void write(Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      if (function.isExternal())
        return;
      Emitter emit(&function.front().front());
      for (Value parameter : function.getArguments())
        if (isTracked(parameter.getType()) && findTargets(toNode(parameter)))
          define(parameter, emit.load(getShadow(emit, toNode(parameter))));
      return;
    }
    Emitter emit(op);
    if (auto store = dyn_cast<StoreOp>(op)) {
      Operation *cell = getCell(store.getPointer());
      if (Value position = result.get(store.getValue()); position && cell)
        emit.store(position, getCellShadow(emit, cell));
    } else if (returnsOne(op)) {
      if (Value position = result.get(op->getOperand(0)))
        emit.store(
            position,
            getCellShadow(emit, op->getParentOfType<FunctionOpInterface>()));
    } else if (auto call = dyn_cast<func::CallOp>(op);
               call && getCallee(call)) {
      for (auto [argument, parameter] :
           llvm::zip(call.getOperands(), getCallee(call).getArguments()))
        if (Value position = result.get(argument))
          emit.store(position, getShadow(emit, toNode(parameter)));
    }
    emit.setInsertionPointAfter(op);
    for (Value pointer : op->getResults())
      if (isTracked(pointer.getType()))
        if (Self::Targets *targets = findTargets(toNode(pointer)))
          define(pointer, compute(emit, pointer, *targets));
  }

  Value compute(Emitter &emit, Value pointer, Self::Targets &targets) {
    Operation *op = pointer.getDefiningOp();
    if (isCopy(op))
      return result.get(op->getOperand(0));
    if (isa<AccessOp, AddressOfOp>(op))
      return locate(emit, pointer, targets);
    if (isChoice(op))
      return emit.select(op->getOperand(0), result.get(op->getOperand(1)),
                         result.get(op->getOperand(2)));
    if (isStep(op) && op->getNumOperands() == 2) {
      Values parts = emit.split(result.get(op->getOperand(0)));
      Value distance =
          emit.mul(narrow(emit, op->getOperand(1)), parts[Self::kMoves]);
      parts[Self::kIndex] = emit.add(parts[Self::kIndex], distance);
      return pack(emit, parts);
    }
    if (auto load = dyn_cast<LoadOp>(op))
      if (Operation *cell = getCell(load.getPointer());
          cell && !escaped.contains(cell))
        return emit.load(getCellShadow(emit, cell));
    if (auto call = dyn_cast<func::CallOp>(op);
        call && getCallee(call) && op->getNumResults() == 1)
      return emit.load(getCellShadow(emit, getCallee(call)));
    // The only constant pointer is null, which leads into no array.
    if (isa<ConstantOp>(op))
      return emit.zero(getPositionType(emit));
    targets.areKnown &= isa<ub::PoisonOp>(op);
    return pack(emit, getHarmless(emit));
  }

  /// The length of `holder` by its type, or by `tail` if it ends a buffer.
  Value getLength(Emitter &emit, Type holder, Value tail) {
    if (auto array = dyn_cast<ArrayType>(holder); array && array.isRuntime())
      return tail;
    Value length = getDeclaredLength(emit, holder, symbols);
    return length ? narrow(emit, length) : emit.i32(-1);
  }

  /// The position of a pointer that accesses make, from a variable or from a
  /// pointer that has one.
  Value locate(Emitter &emit, Value pointer, Self::Targets &targets) {
    Value root = getRootPointer(pointer);
    SmallVector<AccessOp> accesses;
    for (Value step = pointer; step != root;
         step = step.getDefiningOp()->getOperand(0))
      if (auto access = step.getDefiningOp<AccessOp>())
        accesses.push_back(access);
    SmallVector<OpFoldResult> indices;
    for (AccessOp access : llvm::reverse(accesses))
      llvm::append_range(indices, access.getIndices());
    Value inherited = isDeclared(root) ? Value() : result.get(root);
    Values parts = inherited ? emit.split(inherited) : getHarmless(emit);
    auto isGood = [&] {
      return emit.below(parts[Self::kIndex], parts[Self::kLength]);
    };
    GlobalOp global = getRootGlobal(root, symbols);
    auto rootType = cast<PointerType>(root.getType());
    Type type = rootType.getPointee();
    Place place(root, symbols);
    bool isAtEnd = rootType.getStorage() == StorageClass::StorageBuffer &&
                   (global || endsInRuntimeArray(type));
    bool isAtDescriptors = isAtEnd && isa<ArrayType>(type);
    bool endsBuffer = isAtEnd;
    bool moves = false;
    Place array = place;
    for (size_t count = 0;; ++count) {
      // Nothing may ask a variable pointer for a length, nor a bad descriptor.
      if (!inherited && endsInRuntimeArray(type))
        parts[Self::kTail] = emit.ifElse(
            isGood(),
            [&] {
              ArrayRef<OpFoldResult> path = ArrayRef(indices).take_front(count);
              Value buffer = path.empty() ? root : emit.access(root, path);
              if (!path.empty() && isNonUniform(pointer))
                markNonUniform(buffer.getDefiningOp());
              return Values{ArrayLengthOp::create(emit, buffer)};
            },
            [&] { return Values{emit.i32(0)}; })[0];
      if (count == indices.size())
        break;
      std::optional<int64_t> known = getConstantIntValue(indices[count]);
      parts[Self::kMoves] = emit.i32(0);
      moves = false;
      if (auto block = dyn_cast<StructType>(type)) {
        isAtEnd &=
            *known + 1 == static_cast<int64_t>(block.getMembers().size());
      } else {
        auto value = dyn_cast<Value>(indices[count]);
        Value index = value ? narrow(emit, value) : emit.i32(*known);
        Value length = getLength(emit, type, parts[Self::kTail]);
        Value wasGood = isGood();
        parts[Self::kIndex] = emit.select(wasGood, index, parts[Self::kIndex]);
        parts[Self::kLength] =
            emit.select(wasGood, length, parts[Self::kLength]);
        auto holder = dyn_cast<ArrayType>(type);
        moves = holder && !isAtDescriptors &&
                holder.getStride() ==
                    cast<PointerType>(pointer.getType()).getStride();
        if (moves)
          parts[Self::kMoves] = emit.select(wasGood, emit.i32(1), emit.i32(0));
        array = place;
        endsBuffer = isAtEnd;
        isAtEnd &= std::exchange(isAtDescriptors, false);
      }
      place.enter(type, known.value_or(0));
      type = getPartType(type, known.value_or(0));
    }

    // What is indexed further must itself end the buffer.
    bool isWhole = isa<ArrayType, StructType>(type) && !moves;
    targets.endBuffers &= isWhole ? isAtEnd : endsBuffer;
    if (isWhole)
      array = place;
    targets.areKnown &= moves || !steppedGroups.contains(
                                     classes.getLeaderValue(toNode(pointer)));
    if (targets.places.size() < 3 &&
        llvm::none_of(targets.places, [&](const Place &other) {
          return other.getName() == array.getName() &&
                 other.getGlobal() == array.getGlobal();
        }))
      targets.places.push_back(array);
    return pack(emit, parts);
  }

  PointerPositions &result;
  Globals &globals;
  SymbolTable &symbols;
  llvm::EquivalenceClasses<Node> classes;
  /// The pointers that make their group need positions, and the steps.
  SmallVector<Node> computed, stepped;
  DenseSet<Node> steppedGroups;
  /// The cells that more than loads and stores use.
  DenseSet<Operation *> escaped;
  DenseMap<Node, Value> localShadows;
  DenseMap<Node, GlobalOp> globalShadows;
};
} // namespace mlir::shader::bounds

void PointerPositions::track(Globals &globals) {
  PositionTracker(*this, globals).run();
}

void PointerPositions::finish() {
  positions.clear();
  for (Operation *function : changedFunctions)
    promoteVariables(cast<FunctionOpInterface>(function));
}
