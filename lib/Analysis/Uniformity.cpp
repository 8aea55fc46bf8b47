#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/Analysis/AddressLoads.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/IR/Findings.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;
using Causes = Uniformity::Causes;
using spv::StorageClass;

static Causes getParameterBit(size_t index) {
  return Causes{1} << std::min<size_t>(index, 62);
}

/// Replaces the bits of a callee's parameters in `inCallee` by the causes of
/// the operands that a call passes.
static Causes substitute(Causes inCallee, ArrayRef<Causes> operands) {
  Causes result = inCallee & Uniformity::kAlways;
  for (auto [index, operand] : llvm::enumerate(operands))
    if (inCallee & getParameterBit(index))
      result |= operand;
  return result;
}

bool mlir::shader::isWorkgroupReduction(Operation *op) {
  auto instr = dyn_cast<InstrOp>(op);
  ArrayAttr list = instr ? instr.getLayoutAttr() : ArrayAttr();
  if (!list || list.size() != 3 || !instr.getResult() ||
      !instr.getResult().getType().isSignlessInteger(32))
    return false;
  auto scope = dyn_cast<IntegerAttr>(list[0]);
  auto operation = dyn_cast<StringAttr>(list[1]);
  return scope && operation && operation == "Reduce" &&
         scope.getValue() == static_cast<uint64_t>(spv::Scope::Workgroup) &&
         isOneOf(getOpcode(op), Opcode::GroupNonUniformBitwiseOr,
                 Opcode::GroupNonUniformUMax);
}

bool mlir::shader::endsFunction(Operation *op) {
  return isa<LeaveOp>(op) ||
         (isa<TerminateOp>(op) && getOpcode(op) == Opcode::EmitMeshTasksEXT);
}

bool mlir::shader::isSilentStop(Operation *op) {
  return isa_and_present<AbortOp>(op) && getFindingKind(op) == kSilentStop;
}

bool mlir::shader::isCollective(Operation *op) {
  if (!isa<BarrierOp, InstrOp>(op))
    return false;
  if (isWorkgroupReduction(op))
    return true;
  Semantics semantics = getSemantics(op);
  return semantics.needsWholeScope &&
         semantics.convergence == Convergence::Workgroup;
}

namespace mlir::shader {
/// Walks one function until nothing changes. Causes only ever grow.
class FunctionUniformity {
public:
  FunctionUniformity(Uniformity &result, const CallGraph &graph,
                     const SymbolTable &symbols)
      : result(result), graph(graph), symbols(symbols) {}

  void run(FunctionOpInterface function) {
    for (BlockArgument argument : function.getArguments())
      result.causes[argument] = getParameterBit(argument.getArgNumber());
    do {
      changed = false;
      frames.assign({{0, nullptr}});
      visit(function.front());
      returned |= of(function.front().back().getOperands());
    } while (changed);
    Uniformity::Summary &summary = result.summaries[function];
    summary.results = returned;
    for (BlockArgument argument : function.getArguments())
      summary.stores |= contents.lookup(argument);
  }

private:
  Causes of(ValueRange values) const {
    Causes all = 0;
    for (Value value : values)
      all |= result.causes.lookup(value);
    return all;
  }

  /// What decides whether the current op runs, from frame `first` inwards.
  Causes getControl(size_t first = 0) const {
    Causes all = 0;
    for (const auto &frame : llvm::drop_begin(frames, first))
      all |= frame.first;
    return all;
  }

  void grow(Causes &known, Causes more) {
    changed |= (more & ~known) != 0;
    known |= more;
  }

  void flow(ValueRange from, ValueRange to, Causes control) {
    for (auto [source, target] : llvm::zip(from, to)) {
      Causes more = of(source) | control;
      grow(result.causes[target], more);
    }
  }

  void define(Operation *op, Causes more) {
    for (Value value : op->getResults())
      grow(result.causes[value], more);
  }

  /// A jump decides whether everything up to its target runs, and how often the
  /// loops that it leaves go round. Returns what decides the jump.
  Causes jump(Operation *op, size_t target) {
    Causes control = getControl(target);
    if (control & ~frames[target].first)
      frames[target] = {control, op};
    for (Operation *around = op->getParentOp(); around;
         around = around->getParentOp()) {
      if (auto found = frameOf.find(around);
          found != frameOf.end() && found->second <= target)
        break;
      if (isa<scf::WhileOp>(around))
        growLoop(around, control, op);
    }
    return control;
  }

  void growLoop(Operation *loop, Causes more, Operation *cause) {
    auto &[known, blame] = loops[loop];
    if (more & ~known)
      blame = cause;
    grow(known, more);
  }

  void visit(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (isCollective(&op) || isJump(&op) || isa<func::CallOp>(op))
        result.controls[&op] = llvm::filter_to_vector<2>(
            frames, [](const auto &frame) { return frame.first != 0; });
      TypeSwitch<Operation *>(&op)
          .Case<scf::IfOp, scf::IndexSwitchOp>([&](auto) { visitBranch(&op); })
          .Case<scf::WhileOp, BlockOp, BreakOp, LeaveOp, LoadOp, StoreOp,
                func::CallOp, InstrOp>([&](auto known) { visitOp(known); })
          .Case<VariableOp>([](auto) {})
          .Case([&](TerminateOp end) {
            if (endsFunction(end))
              jump(end, 0);
          })
          .Case(
              [&](ExpectOp check) { define(check, of(check.getCondition())); })
          .Default([&](Operation *other) {
            define(other, isMemoryEffectFree(other) ? of(other->getOperands())
                                                    : Uniformity::kAlways);
          });
    }
  }

  void visitBranch(Operation *op) {
    Causes choice = of(op->getOperands());
    frames.emplace_back(choice, op);
    for (Region &region : op->getRegions()) {
      if (region.empty())
        continue;
      visit(region.front());
      flow(region.front().back().getOperands(), op->getResults(), choice);
    }
    frames.pop_back();
  }

  void visitOp(scf::WhileOp loop) {
    scf::ConditionOp condition = loop.getConditionOp();
    frames.push_back(loops.lookup(loop));
    flow(loop.getInits(), loop.getBeforeArguments(), 0);
    visit(*loop.getBeforeBody());
    growLoop(loop, of(condition.getCondition()), loop);
    flow(condition.getArgs(), loop.getAfterArguments(), 0);
    flow(condition.getArgs(), loop.getResults(), loops[loop].first);
    visit(*loop.getAfterBody());
    flow(loop.getYieldOp().getResults(), loop.getBeforeArguments(), 0);
    frames.pop_back();
  }

  void visitOp(BlockOp block) {
    frameOf[block] = frames.size();
    frames.emplace_back(0, nullptr);
    visit(*block.getBody());
    flow(block.getBody()->back().getOperands(), block.getResults(), 0);
    frames.pop_back();
  }

  void visitOp(BreakOp op) {
    flow(op.getValues(), op.getTarget().getResults(),
         jump(op, frameOf[op.getTarget()]));
  }

  void visitOp(LeaveOp op) { returned |= of(op.getValues()) | jump(op, 0); }

  void visitOp(LoadOp load) {
    Value root = getRootPointer(load.getPointer());
    GlobalOp global = getRootGlobal(root, symbols);
    bool isCommon = true;
    switch (load.getPointer().getType().getStorage()) {
    case StorageClass::Input:
      isCommon = global && llvm::is_contained({"WorkgroupId", "NumWorkgroups",
                                               "WorkgroupSize", "NumSubgroups",
                                               "SubgroupSize", "DrawIndex",
                                               "ViewIndex", "PatchVertices"},
                                              getBuiltinName(global));
      break;
    case StorageClass::Private:
    case StorageClass::Output:
      isCommon = global && global.getConstant();
      break;
    case StorageClass::Function:
      break;
    default:
      isCommon = result.trustsSharedMemory ||
                 readsImmutableMemory(load, symbols) ||
                 isReadOnlyAddressLoad(load);
      break;
    }
    define(load, isCommon && !load.isVolatile()
                     ? of(load.getPointer()) | contents.lookup(root)
                     : Uniformity::kAlways);
  }

  void write(Value pointer, Causes more) {
    auto type = dyn_cast<PointerType>(pointer.getType());
    if (type && type.getStorage() == StorageClass::Function)
      grow(contents[getRootPointer(pointer)],
           more | of(pointer) | getControl());
  }

  void visitOp(StoreOp store) {
    write(store.getPointer(), of(store.getValue()));
  }

  void visitOp(func::CallOp call) {
    SmallVector<Causes> operands;
    for (Value operand : call.getOperands())
      operands.push_back(of(operand) |
                         contents.lookup(getRootPointer(operand)));
    Uniformity::Summary callee = result.summaries.lookup(graph.getCallee(call));
    define(call, substitute(callee.results, operands));
    for (Value operand : call.getOperands())
      write(operand, substitute(callee.stores, operands));
    result.passed[call] = std::move(operands);
  }

  void visitOp(InstrOp instr) {
    if (isWorkgroupReduction(instr))
      return define(instr, 0);
    Semantics semantics = instr.describe();
    bool readsVariable =
        llvm::any_of(semantics.accesses, [&](MemoryAccess access) {
          return isa<PointerType>(instr->getOperand(access.operand).getType());
        });
    if (semantics.onlyReads() && !readsVariable &&
        (result.trustsSharedMemory ||
         !isOneOf(getOpcode(instr), Opcode::ImageRead,
                  Opcode::ImageSparseRead)))
      return define(instr, of(instr.getValues()));
    define(instr, Uniformity::kAlways);
    for (MemoryAccess access : semantics.accesses)
      if (access.writes)
        write(instr->getOperand(access.operand), Uniformity::kAlways);
  }

  Uniformity &result;
  const CallGraph &graph;
  const SymbolTable &symbols;
  bool changed = false;
  Causes returned = 0;
  /// What decides whether the current op runs: an entry for the function, and
  /// one for each construct around the op.
  Uniformity::Control frames;
  DenseMap<Operation *, size_t> frameOf;
  DenseMap<Operation *, std::pair<Causes, Operation *>> loops;
  DenseMap<Value, Causes> contents;
};
} // namespace mlir::shader

Uniformity::Uniformity(const CallGraph &graph, const SymbolTable &symbols,
                       bool trustsSharedMemory)
    : trustsSharedMemory(trustsSharedMemory) {
  for (FunctionOpInterface function : graph.getCalleesFirst())
    FunctionUniformity(*this, graph, symbols).run(function);
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst())) {
    Causes actual = summaries[function].actual;
    for (func::CallOp call : graph.getCallsIn(function))
      for (auto [index, operand] : llvm::enumerate(passed[call]))
        if (operand & actual)
          summaries[graph.getCallee(call)].actual |= getParameterBit(index);
  }
}

Causes Uniformity::getActual(Operation *inside) const {
  if (!isa<FunctionOpInterface>(inside))
    inside = inside->getParentOfType<FunctionOpInterface>();
  return summaries.lookup(inside).actual;
}

bool Uniformity::isUniform(Value value) const {
  auto found = causes.find(value);
  return found != causes.end() &&
         (found->second & getActual(value.getParentBlock()->getParentOp())) ==
             0;
}

Operation *Uniformity::findDivergentControl(Operation *op,
                                            Operation *within) const {
  Causes actual = getActual(op);
  for (auto [decides, cause] : controls.lookup(op))
    if ((decides & actual) && (!within || within->isAncestor(cause)))
      return cause;
  return nullptr;
}
