#include "TestedNans.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::shader;

/// How far the small patterns below look.
constexpr unsigned kDeepest = 8;

bool mlir::shader::computesFloat(Operation *op) {
  if (op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getResult(0).getType()).isFloat())
    return false;
  if (isa<InstrOp>(op)) {
    const grammar::Instruction &info = grammar::getInstruction(getOpcode(op));
    return info.category == "Arithmetic" ||
           (info.set == "GLSL.std.450" &&
            !isOneOf(info.code, Opcode::GlslUnpackSnorm2x16,
                     Opcode::GlslUnpackUnorm2x16, Opcode::GlslUnpackHalf2x16,
                     Opcode::GlslUnpackSnorm4x8, Opcode::GlslUnpackUnorm4x8,
                     Opcode::GlslUnpackDouble2x32));
  }
  return op->getName().getDialectNamespace() == "math" ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::RemFOp, vector::FMAOp, vector::ReductionOp>(op);
}

//===----------------------------------------------------------------------===//
// Tests
//===----------------------------------------------------------------------===//

/// Whether the two are written alike, as the sides of `v[i].x != v[i].x` are.
static bool isSame(Value a, Value b, unsigned depth = 0) {
  if (a == b)
    return true;
  Operation *first = a.getDefiningOp();
  Operation *second = b.getDefiningOp();
  return depth < kDeepest && first && second && first->getNumResults() == 1 &&
         first->getName() == second->getName() && a.getType() == b.getType() &&
         first->getNumRegions() == 0 && !isa<VariableOp, func::CallOp>(first) &&
         first->getAttrDictionary() == second->getAttrDictionary() &&
         llvm::equal(
             first->getOperands(), second->getOperands(),
             [&](Value x, Value y) { return isSame(x, y, depth + 1); });
}

/// Whether `test` belongs to a check that we have inserted.
static bool isOurs(Operation *test) {
  for (unsigned depth = 0; depth < 2 * kDeepest; ++depth) {
    if (isa<AssertOp, ExpectOp>(test))
      return getFindingKind(test) != "assert";
    if (test->use_empty() ||
        !isa<arith::CmpFOp, arith::AndIOp, arith::SelectOp, ExtractOp>(test))
      break;
    test = *test->user_begin();
  }
  return false;
}

/// The float whose bits `bits` are, perhaps masked; null if there is none.
static Value findBitsOf(Value bits) {
  for (unsigned depth = 0; depth < kDeepest; ++depth) {
    Operation *op = bits.getDefiningOp();
    if (!isa_and_present<CastOp, arith::AndIOp, arith::BitcastOp>(op) &&
        getOpcode(op) != Opcode::Bitcast)
      break;
    bits = op->getOperand(matchPattern(op->getOperand(0), m_Constant())
                              ? op->getNumOperands() - 1
                              : 0);
    if (getElementTypeOrSelf(bits.getType()).isFloat())
      return bits;
  }
  return {};
}

/// The floats that `op` tests for NaN.
static SmallVector<Value, 2> getTestedOperands(Operation *op) {
  using Predicate = arith::CmpFPredicate;
  Opcode code = getOpcode(op);
  auto compare = dyn_cast<arith::CmpFOp>(op);
  if (compare && isOurs(op))
    return {};
  if (isa<math::IsNaNOp, math::IsFiniteOp, math::IsNormalOp>(op) ||
      code == Opcode::IsNan ||
      (compare && llvm::is_contained({Predicate::ORD, Predicate::UNO},
                                     compare.getPredicate())))
    return op->getOperands();
  if (op->getNumOperands() != 2)
    return {};
  if ((compare ||
       isOneOf(code, Opcode::FOrdEqual, Opcode::FOrdNotEqual,
               Opcode::FUnordEqual, Opcode::FUnordNotEqual,
               Opcode::FOrdLessThanEqual, Opcode::FOrdGreaterThanEqual)) &&
      isSame(op->getOperand(0), op->getOperand(1)))
    return op->getOperands();
  // A comparison of its bits with those of infinity.
  if (isa<arith::CmpIOp>(op))
    for (unsigned side : {0, 1})
      if (APInt bits; matchPattern(op->getOperand(side), m_ConstantInt(&bits)))
        if (Value x = findBitsOf(op->getOperand(1 - side));
            x && APInt::isSameValue(
                     bits, APFloat::getInf(cast<FloatType>(getElementTypeOrSelf(
                                                               x.getType()))
                                               .getFloatSemantics())
                               .bitcastToAPInt()))
          return {x};
  return {};
}

//===----------------------------------------------------------------------===//
// The flow of floats
//===----------------------------------------------------------------------===//

static bool mayHoldFloat(Value value) {
  Type type = getElementTypeOrSelf(value.getType());
  return type.isFloat() || isa<StructType, ArrayType, MatrixType>(type);
}

/// Whether a NaN among the operands of `op` need not show in its result.
static bool mayHideNan(Operation *op) {
  return !getSemantics(op).accesses.empty() ||
         isa<arith::MaxNumFOp, arith::MinNumFOp>(op) ||
         isOneOf(getOpcode(op), Opcode::GlslFMin, Opcode::GlslFMax,
                 Opcode::GlslFClamp, Opcode::GlslNMin, Opcode::GlslNMax,
                 Opcode::GlslNClamp, Opcode::GlslStep, Opcode::GlslFSign);
}

namespace {
/// Edges lead from a value to those that take its NaN over. The contents of a
/// variable get a new node at each store, so that a test does not excuse what
/// is stored only after it.
class FlowGraph {
public:
  using Node = unsigned;

  explicit FlowGraph(ModuleOp module) : calls(module), symbols(module) {
    for (auto each : module.getOps<FunctionOpInterface>()) {
      function = each;
      contents.clear();
      sharedStores.clear();
      for (Block &block : function.getFunctionBody())
        addBlock(block);
      for (auto [variable, node] : contents)
        link(node, getExit(variable));
    }
  }

  Node getNode(Value value) {
    return getNode(value.getAsOpaquePointer(), Role::Value, value);
  }

  /// The values that `nodes` lead to or come from. They become `nodes`.
  DenseSet<Value> close(SmallVector<Node> &nodes, bool forwards) const {
    DenseSet<Node> seen(llvm::from_range, nodes);
    DenseSet<Value> values;
    for (size_t next = 0; next < nodes.size(); ++next) {
      const Entry &entry = entries[nodes[next]];
      if (entry.value)
        values.insert(entry.value);
      for (Node other : forwards ? entry.to : entry.from)
        if (seen.insert(other).second)
          nodes.push_back(other);
    }
    return values;
  }

private:
  /// A local variable, a parameter that points to one, or a private global.
  using Variable = const void *;
  enum class Role : uint8_t { Value, AtEntry, AtExit };
  struct Entry {
    Value value;
    SmallVector<Node, 2> from = {}, to = {};
  };

  Node create(Value value = {}) {
    entries.push_back({value});
    return entries.size() - 1;
  }

  Node getNode(const void *key, Role role, Value value = {}) {
    auto [found, isNew] = nodes.try_emplace({key, static_cast<unsigned>(role)});
    if (isNew)
      found->second = create(value);
    return found->second;
  }

  /// Any function may come after any other, so a global has a single node.
  Node getExit(Variable variable) {
    return getNode(variable,
                   globals.contains(variable) ? Role::AtEntry : Role::AtExit);
  }

  void link(Node from, Node to) {
    entries[from].to.push_back(to);
    entries[to].from.push_back(from);
  }

  void link(Value from, Value to) {
    if (!mayHoldFloat(from) || !mayHoldFloat(to))
      return;
    Node source = getNode(from);
    link(source, getNode(to));
  }

  Variable getVariable(Value pointer) {
    if (GlobalOp global = getRootGlobal(pointer, symbols))
      return *globals.insert(global.getOperation()).first;
    return getRootPointer(pointer).getAsOpaquePointer();
  }

  Node read(Variable variable) {
    auto found = contents.find(variable);
    Node node = found != contents.end() ? found->second
                                        : getNode(variable, Role::AtEntry);
    // The next round of a loop sees what this one stores later.
    if (!loopReads)
      return node;
    Node either = create();
    link(node, either);
    loopReads->emplace_back(variable, either);
    return either;
  }

  void write(Variable variable, Node value) {
    Node before = read(variable);
    Node after = create();
    link(before, after);
    link(value, after);
    contents[variable] = after;
  }

  void addBlock(Block &block) {
    for (Operation &op : block) {
      SmallVector<std::pair<Variable, Node>> reads;
      bool isOutermostLoop = !loopReads && isa<scf::WhileOp>(op);
      if (isOutermostLoop)
        loopReads = &reads;
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          addBlock(inner);
      if (isOutermostLoop)
        loopReads = nullptr;
      for (auto [variable, node] : reads)
        link(read(variable), node);
      add(&op);
    }
  }

  void addFlow(const Flow &flow) {
    for (OpOperand *source : flow.sources)
      for (Value target : flow.targets)
        link(source->get(), target);
  }

  void addCall(func::CallOp call) {
    func::FuncOp callee = calls.getCallee(call);
    if (!callee || callee.isExternal())
      return;
    for (auto [argument, parameter] :
         llvm::zip(call.getOperands(), callee.getArguments())) {
      link(argument, parameter);
      if (auto pointer = dyn_cast<PointerType>(argument.getType());
          pointer && !isShared(pointer)) {
        Node given = read(getVariable(argument));
        link(given, getNode(parameter.getAsOpaquePointer(), Role::AtEntry));
        write(getVariable(argument), getExit(parameter.getAsOpaquePointer()));
      }
    }
    Node returned = getNode(callee.getOperation(), Role::AtExit);
    for (Value result : call.getResults())
      link(returned, getNode(result));
  }

  /// Others write shared memory too, so only a recent store to the very same
  /// place counts.
  void addLoad(LoadOp load) {
    if (!mayHoldFloat(load))
      return;
    if (!isShared(load.getPointer().getType())) {
      Node held = read(getVariable(load.getPointer()));
      return link(held, getNode(load));
    }
    for (StoreOp store : ArrayRef(sharedStores).take_back(kDeepest))
      if (isSame(store.getPointer(), load.getPointer()))
        link(store.getValue(), load);
  }

  void add(Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      return addLoad(load);
    if (auto call = dyn_cast<func::CallOp>(op))
      return addCall(call);
    if (auto store = dyn_cast<StoreOp>(op);
        store && mayHoldFloat(store.getValue())) {
      if (isShared(store.getPointer().getType()))
        return sharedStores.push_back(store);
      return write(getVariable(store.getPointer()), getNode(store.getValue()));
    }
    if (isa<func::ReturnOp, LeaveOp>(op)) {
      Node returned = getNode(function.getOperation(), Role::AtExit);
      for (Value value : op->getOperands())
        if (mayHoldFloat(value))
          link(getNode(value), returned);
    } else if (isa<scf::IfOp, scf::IndexSwitchOp, scf::WhileOp, BlockOp>(op)) {
      for (unsigned index : llvm::seq(op->getNumResults()))
        addFlow(getResultFlow(op, index));
      if (auto loop = dyn_cast<scf::WhileOp>(op))
        for (unsigned index : llvm::seq(op->getNumOperands()))
          addFlow(getCarriedFlow(loop, index));
    } else if (op->getNumResults() == 1 && !mayHideNan(op)) {
      for (Value operand : op->getOperands())
        link(operand, op->getResult(0));
    }
  }

  shader::CallGraph calls;
  SymbolTable symbols;
  std::vector<Entry> entries;
  DenseMap<std::pair<const void *, unsigned>, Node> nodes;
  DenseSet<Variable> globals;

  // Of the function that is being added.
  FunctionOpInterface function;
  DenseMap<Variable, Node> contents;
  SmallVector<StoreOp> sharedStores;
  SmallVector<std::pair<Variable, Node>> *loopReads = nullptr;
};
} // namespace

TestedNans::TestedNans(ModuleOp module) {
  SmallVector<Value> operands;
  module.walk([&](Operation *op) {
    llvm::append_range(operands, getTestedOperands(op));
  });
  if (operands.empty())
    return;
  FlowGraph graph(module);
  SmallVector<FlowGraph::Node> nodes;
  for (Value operand : operands)
    nodes.push_back(graph.getNode(operand));
  tested = graph.close(nodes, /*forwards=*/false);
  reached = graph.close(nodes, /*forwards=*/true);
}
