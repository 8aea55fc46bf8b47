#include "Program.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;
using spv::StorageClass;

Touch undefined::getTouch(Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op))
    return {load.getPointer(), load.getResult(), nullptr, false};
  if (auto store = dyn_cast<StoreOp>(op))
    return {store.getPointer(), nullptr, store.getValue(), true};
  // Bytes are written into a word with an `and` and an `or`, so the `and` must
  // count as a write.
  if (auto atomic = dyn_cast<AtomicOp>(op))
    return {atomic.getPointer(), atomic.getResult(), atomic.getValue(),
            atomic.getKind() == Combiner::And};
  auto instr = dyn_cast<InstrOp>(op);
  Opcode code = getOpcode(op);
  if (!instr || code == Opcode::None)
    return {};
  if (isOneOf(code, Opcode::GlslModf, Opcode::GlslFrexp) &&
      op->getNumOperands() == 2)
    return {op->getOperand(1), nullptr, nullptr, true};
  if (grammar::getInstruction(code).category != "Atomic" ||
      instr.describe().accesses.empty())
    return {};
  Touch touch{op->getOperand(0), instr.getResult(), nullptr,
              isOneOf(code, Opcode::AtomicStore, Opcode::AtomicExchange,
                      Opcode::AtomicAnd)};
  if (op->getNumOperands() > 1 &&
      !isOneOf(code, Opcode::AtomicLoad, Opcode::AtomicIIncrement,
               Opcode::AtomicIDecrement, Opcode::AtomicCompareExchange))
    touch.stored = op->getOperands().back();
  return touch;
}

Program::Program(const shader::CallGraph &graph, const SymbolTable &symbols,
                 Leaves &leaves)
    : graph(graph), symbols(symbols), leaves(leaves) {
  for (auto global : cast<ModuleOp>(symbols.getOp()).getOps<GlobalOp>())
    add(nullptr, global, global.getType());
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    if (graph.getCallbacks().contains(function) || function.isExternal())
      continue;
    functions.push_back(function);
    for (BlockArgument argument : function.getArguments())
      add(argument, nullptr, argument.getType());
    function.walk([&](VariableOp variable) {
      add(variable, nullptr, variable.getType());
    });
  }
  findFamilies();
}

void Program::add(Value root, GlobalOp global, Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  if (!pointer ||
      !llvm::is_contained({StorageClass::Function, StorageClass::Private,
                           StorageClass::Workgroup},
                          pointer.getStorage()) ||
      !isStorable(pointer.getPointee()) ||
      leaves.countFolded(pointer.getPointee()) == 0)
    return;
  auto number = static_cast<unsigned>(objects.size());
  objects.push_back({root, global, pointer, number});
  if (global)
    bySymbol[global.getSymNameAttr()] = &objects.back();
  else
    byRoot[root] = &objects.back();
}

func::FuncOp Program::getCallee(Operation *op) const {
  auto call = dyn_cast<func::CallOp>(op);
  func::FuncOp callee = call ? graph.getCallee(call) : func::FuncOp();
  return callee && !callee.isExternal() &&
                 !graph.getCallbacks().contains(callee)
             ? callee
             : func::FuncOp();
}

const Object *Program::findObject(Value pointer) const {
  if (!isa<PointerType>(pointer.getType()))
    return nullptr;
  Value root = getRootPointer(pointer);
  if (auto address = root.getDefiningOp<AddressOfOp>())
    return bySymbol.lookup(address.getGlobalAttr().getAttr());
  return byRoot.lookup(root);
}

bool Program::isUnderstood(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (isa<AccessOp>(op) || getOpcode(op) == Opcode::CopyObject)
    return true;
  if (Touch touch = getTouch(op))
    return touch.pointer == use.get() && touch.stored != use.get();
  Semantics semantics = getSemantics(op);
  return !semantics.writes() &&
         llvm::any_of(semantics.accesses, [&](MemoryAccess access) {
           return access.operand == use.getOperandNumber();
         });
}

void Program::findFamilies() {
  families.grow(objects.size());
  SmallVector<const Object *> escaped;
  auto visit = [&](Operation *op, bool isChecked) {
    // An operand list may name a variable by its symbol.
    if (auto instr = dyn_cast<InstrOp>(op); instr && instr.getLayout())
      for (Attribute entry : instr.getLayoutAttr())
        if (auto name = dyn_cast<FlatSymbolRefAttr>(entry))
          escaped.push_back(bySymbol.lookup(name.getAttr()));
    func::FuncOp callee = isChecked ? getCallee(op) : func::FuncOp();
    for (OpOperand &use : op->getOpOperands()) {
      const Object *object = findObject(use.get());
      const Object *parameter =
          callee ? byRoot.lookup(callee.getArgument(use.getOperandNumber()))
                 : nullptr;
      // The shadow of workgroup memory has no pointers to pass along.
      if (object && parameter && !object->isWorkgroup())
        families.join(object->number, parameter->number);
      else if (callee || (object && (!isChecked || !isUnderstood(use))))
        escaped.append({object, parameter});
    }
  };
  DenseSet<Operation *> checked(llvm::from_range, functions);
  for (auto function :
       cast<ModuleOp>(symbols.getOp()).getOps<FunctionOpInterface>()) {
    bool isChecked = checked.contains(function);
    function.walk([&](Operation *op) { visit(op, isChecked); });
  }
  // Blocks of workgroup memory lie over each other.
  for (const Object &object : objects)
    if (auto block = dyn_cast<StructType>(object.getType());
        object.isWorkgroup() && block &&
        block.getDecorations().contains("Block"))
      escaped.push_back(&object);
  families.compress();
  lost.resize(objects.size());
  for (const Object *object : escaped)
    if (object)
      lost.set(getFamily(*object));
}

Part Program::resolve(Value pointer) const {
  Part part;
  const Object *object = findObject(pointer);
  if (!object || !isFollowed(*object))
    return part;
  SmallVector<AccessOp, 2> accesses;
  for (Value root = getRootPointer(pointer); pointer != root;
       pointer = pointer.getDefiningOp()->getOperand(0))
    if (auto access = pointer.getDefiningOp<AccessOp>())
      accesses.push_back(access);
  part.object = object;
  part.type = object->getType();
  for (AccessOp access : llvm::reverse(accesses)) {
    auto dynamic = access.getDynamicIndices().begin();
    for (int64_t index : access.getStaticIndices()) {
      part.steps.push_back({part.type,
                            ShapedType::isDynamic(index) ? *dynamic++ : Value(),
                            index});
      part.type = getPartType(part.type, index);
    }
  }
  return part;
}
