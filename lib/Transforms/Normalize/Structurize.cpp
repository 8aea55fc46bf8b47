// Writes a FlowGraph out as scf. Every path through the code of a node ends in
// a jump; simplifyStructure then turns most of those into plain nesting.

#include "FailurePaths.h"
#include "FlowGraph.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

#include <map>

namespace mlir::shader {
#define GEN_PASS_DEF_STRUCTURIZE
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

namespace {
class Writer {
public:
  /// A return breaks to `exit`, or leaves the function if that is null.
  Writer(ImplicitLocOpBuilder &builder, Value exit)
      : builder(builder), exit(exit) {}

  /// Recurses on nesting only: a sequence is this loop.
  void write(FlowNode *node) {
    while (node)
      node = node->followers.empty() ? writeCode(*node) : writeGroup(*node);
  }

private:
  /// The code of a node and of its followers, one after the other. With several
  /// followers a variable says which runs next, so that they do not nest.
  struct Group {
    Value label, next;
  };

  template <typename Body>
  void inside(Block *block, Body body) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(&block->back());
    body();
  }

  template <typename Body>
  void inBlock(Value &label, Body body) {
    auto block = BlockOp::create(builder);
    label = block.getLabel();
    inside(block.getBody(), body);
  }

  Value getNumber(int64_t number) {
    return arith::ConstantIntOp::create(builder, number, 32);
  }

  /// Like the functions below, returns the node to go on with, if any.
  FlowNode *writeGroup(FlowNode &node) {
    Group group;
    if (node.followers.size() > 1)
      group.next = VariableOp::create(
          builder,
          PointerType::get(builder.getI32Type(), spv::StorageClass::Function));
    for (auto [index, follower] : llvm::enumerate(node.followers))
      places[follower] = {&group, index};
    inBlock(group.label, [&] { write(writeCode(node)); });
    for (FlowNode *follower : llvm::drop_end(node.followers)) {
      Value next = LoadOp::create(builder, group.next);
      Value isNext =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                getNumber(places[follower].second));
      inside(scf::IfOp::create(builder, isNext, false).thenBlock(),
             [&] { inBlock(group.label, [&] { write(follower); }); });
    }
    return node.followers.back();
  }

  FlowNode *follow(const FlowEdge &edge) {
    for (auto [value, variable] : edge.stores)
      StoreOp::create(builder, value, variable);
    if (edge.isBack) {
      BreakOp::create(builder, iterations[edge.target], ValueRange());
      return nullptr;
    }
    if (!edge.target->isFollower)
      return edge.target;
    auto [group, index] = places[edge.target];
    if (group->next)
      StoreOp::create(builder, getNumber(index), group->next);
    BreakOp::create(builder, group->label, ValueRange());
    return nullptr;
  }

  FlowNode *writeLoop(FlowNode &node) {
    FlowNode *header = node.edges.front().target;
    builder.setLoc(header->block->back().getLoc());
    Value always = arith::ConstantIntOp::create(builder, 1, 1);
    auto loop = scf::WhileOp::create(
        builder, TypeRange(), ValueRange(),
        [&](OpBuilder &b, Location loc, ValueRange) {
          scf::ConditionOp::create(b, loc, always, ValueRange());
        },
        [](OpBuilder &b, Location loc, ValueRange) {
          scf::YieldOp::create(b, loc);
        });
    inside(loop.getBeforeBody(),
           [&] { inBlock(iterations[&node], [&] { write(header); }); });
    return nullptr;
  }

  FlowNode *writeCode(FlowNode &node) {
    if (!node.block)
      return writeLoop(node);
    Operation *terminator = &node.block->back();
    builder.getBlock()->getOperations().splice(
        builder.getInsertionPoint(), node.block->getOperations(),
        node.block->begin(), terminator->getIterator());
    builder.setLoc(terminator->getLoc());
    if (node.edges.size() == 1)
      return follow(node.edges.front());
    if (!node.edges.empty())
      return writeBranch(terminator, node.edges);
    if (isa<ub::UnreachableOp>(terminator))
      AbortOp::create(builder, "entered unreachable code", ValueRange());
    else if (exit)
      BreakOp::create(builder, exit, terminator->getOperands());
    else
      LeaveOp::create(builder, terminator->getOperands());
    return nullptr;
  }

  Value isEqual(Value flag, const APInt &value) {
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq, flag,
        arith::ConstantIntOp::create(builder, flag.getType(), value));
  }

  /// An op with one empty arm for each successor of `terminator`, in order.
  SmallVector<Block *> createArms(Operation *terminator) {
    if (auto branch = dyn_cast<cf::CondBranchOp>(terminator)) {
      auto op = scf::IfOp::create(builder, branch.getCondition(), true);
      return {op.thenBlock(), op.elseBlock()};
    }
    auto choice = cast<cf::SwitchOp>(terminator);
    Value flag = choice.getFlag();
    auto values =
        llvm::to_vector(choice.getCaseValuesAttr().getValues<APInt>());
    if (values.size() == 1) {
      auto op = scf::IfOp::create(builder, isEqual(flag, values.front()), true);
      return {op.elseBlock(), op.thenBlock()};
    }

    // An index has 32 bits and no case twice; otherwise number the cases.
    SmallVector<int64_t> cases;
    if (flag.getType().getIntOrFloatBitWidth() <= 32)
      for (const APInt &value : values)
        cases.push_back(static_cast<int64_t>(value.getZExtValue()));
    if (DenseSet<int64_t>(llvm::from_range, cases).size() != values.size()) {
      cases = llvm::to_vector(llvm::seq<int64_t>(values.size()));
      Value number = getNumber(-1);
      for (int64_t index : llvm::reverse(cases)) {
        Value matches = isEqual(flag, values[index]);
        number =
            arith::SelectOp::create(builder, matches, getNumber(index), number);
      }
      flag = number;
    }
    auto op = scf::IndexSwitchOp::create(
        builder, TypeRange(),
        arith::IndexCastUIOp::create(builder, builder.getIndexType(), flag),
        cases, cases.size());
    OpBuilder::InsertionGuard guard(builder);
    SmallVector<Block *> arms;
    for (Region &region : op->getRegions()) {
      arms.push_back(builder.createBlock(&region));
      scf::YieldOp::create(builder);
    }
    return arms;
  }

  /// The largest arm goes on after the branch, so branches nest only as deep as
  /// the logarithm of their number.
  FlowNode *writeBranch(Operation *terminator, ArrayRef<FlowEdge> edges) {
    auto weigh = [](const FlowEdge &edge) -> size_t {
      return edge.isBack               ? 1
             : edge.target->isFollower ? 0
                                       : edge.target->weight;
    };
    const FlowEdge *largest =
        llvm::max_element(edges, [&](const FlowEdge &a, const FlowEdge &b) {
          return weigh(a) < weigh(b);
        });
    if (edges.size() > 2 && weigh(*largest) < kLargeArm)
      largest = nullptr;
    SmallVector<Block *> arms = createArms(terminator);
    for (const FlowEdge &edge : edges)
      if (&edge != largest)
        inside(arms[&edge - edges.begin()], [&] { write(follow(edge)); });
    return largest ? follow(*largest) : nullptr;
  }

  /// A smaller arm of a switch stays inside it, where it costs no break.
  static constexpr size_t kLargeArm = 32;

  ImplicitLocOpBuilder &builder;
  Value exit;
  DenseMap<FlowNode *, std::pair<Group *, int64_t>> places;
  /// For each loop, the label that ends an iteration. Its entries never move.
  std::map<FlowNode *, Value> iterations;
};
} // namespace

/// Writes the blocks of `source` into `target`, which has no terminator yet.
static LogicalResult writeRegion(Region &source, Block &target, Value exit,
                                 Location loc,
                                 SmallVectorImpl<Value> &variables) {
  FlowGraph graph(source, target);
  if (failed(graph.build()))
    return failure();
  auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, &target);
  Writer(builder, exit).write(&graph.getEntry());
  llvm::append_range(variables, graph.getVariables());
  return success();
}

static SmallVector<Value> createPoison(OpBuilder &builder, Location loc,
                                       TypeRange types) {
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    return ub::PoisonOp::create(builder, loc, type);
  });
}

/// scf.execute_region and memref.alloca_scope become a shader.block.
static LogicalResult lowerScope(Operation *op,
                                SmallVectorImpl<Value> &variables) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  auto block = BlockOp::create(builder, loc, op->getResultTypes());
  block.getBody()->clear();
  if (failed(writeRegion(op->getRegion(0), *block.getBody(), block.getLabel(),
                         loc, variables)))
    return failure();
  builder.setInsertionPointToEnd(block.getBody());
  YieldOp::create(builder, loc,
                  createPoison(builder, loc, op->getResultTypes()));
  op->replaceAllUsesWith(block);
  op->erase();
  demoteValues(block, [](Type) { return true; });
  return success();
}

static LogicalResult lowerBody(FunctionOpInterface function,
                               SmallVectorImpl<Value> &variables) {
  Region &body = function.getFunctionBody();
  if (body.hasOneBlock() && !isa<ub::UnreachableOp>(body.front().back()))
    return success();
  Location loc = function.getLoc();
  // The entry block keeps the arguments; an op holds the graph meanwhile.
  Block &target = body.front();
  target.splitBlock(target.begin());
  auto builder = OpBuilder::atBlockEnd(&target);
  auto holder = scf::ExecuteRegionOp::create(builder, loc, TypeRange());
  Region &graph = holder.getRegion();
  graph.getBlocks().splice(graph.end(), body.getBlocks(),
                           std::next(body.begin()), body.end());
  if (failed(writeRegion(graph, target, {}, loc, variables)))
    return failure();
  holder.erase();
  if (isa<EntryOp>(function))
    shader::ReturnOp::create(builder, loc);
  else
    func::ReturnOp::create(
        builder, loc, createPoison(builder, loc, function.getResultTypes()));
  return success();
}

/// Whether adding the step to a value below the bound can wrap around.
static bool mayWrap(scf::ForOp loop) {
  APInt step;
  APInt bound;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)))
    return true;
  if (step.isOne())
    return false;
  if (!matchPattern(loop.getUpperBound(), m_ConstantInt(&bound)))
    return true;
  if (loop.getStep().getType().isIndex()) {
    step = step.trunc(32);
    bound = bound.trunc(32);
  }
  bool wraps = false;
  (void)(loop.getUnsignedCmp() ? bound.uadd_ov(step, wraps)
                               : bound.sadd_ov(step, wraps));
  return wraps;
}

static void lowerFor(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value bound = loop.getUpperBound();
  SmallVector<Value> inits{loop.getLowerBound()};
  llvm::append_range(inits, loop.getInitArgs());
  auto replacement = scf::WhileOp::create(
      builder, ValueRange(inits).getTypes(), inits,
      [&](OpBuilder &b, Location loc, ValueRange values) {
        auto below = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                           : arith::CmpIPredicate::slt;
        Value goesOn = arith::CmpIOp::create(b, loc, below, values[0], bound);
        scf::ConditionOp::create(b, loc, goesOn, values);
      },
      nullptr);

  Operation *yield = &loop.getBody()->back();
  builder.setInsertionPoint(yield);
  Value counter = loop.getInductionVar();
  Value next = arith::AddIOp::create(builder, counter, loop.getStep());
  if (mayWrap(loop)) {
    Value left = arith::SubIOp::create(builder, bound, counter);
    Value fits = arith::CmpIOp::create(builder, arith::CmpIPredicate::ugt, left,
                                       loop.getStep());
    next = arith::SelectOp::create(builder, fits, next, bound);
  }
  yield->insertOperands(0, next);
  replacement.getAfter().takeBody(loop.getRegion());
  loop->replaceAllUsesWith(replacement.getResults().drop_front());
  loop.erase();
}

static LogicalResult structurize(FunctionOpInterface function) {
  SmallVector<Value> variables;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      lowerFor(loop);
    else if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp>(op))
      return lowerScope(op, variables);
    return WalkResult::advance();
  });
  if (result.wasInterrupted() || failed(lowerBody(function, variables)))
    return failure();
  sinkVariables(function, variables);
  repairDominance(function);
  simplifyStructure(function);
  return success();
}

static void copyFailurePathsAheadOfBarriers(ModuleOp module) {
  CallGraph graph(module);
  DenseSet<Operation *> collective = graph.findUsers(isCollective);
  auto synchronizes = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return call ? collective.contains(graph.getCallee(call)) : isCollective(op);
  };
  for (FunctionOpInterface function : graph.getCalleesFirst())
    if (collective.contains(function))
      function->walk([&](Region *region) {
        if (region->hasOneBlock() || region->empty())
          return;
        copyFailurePaths(*region, synchronizes);
      });
}

namespace {
struct Structurize : shader::impl::StructurizeBase<Structurize> {
  void runOnOperation() override {
    copyFailurePathsAheadOfBarriers(getOperation());
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (!function.isExternal() && failed(structurize(function)))
        return signalPassFailure();
  }
};
} // namespace
