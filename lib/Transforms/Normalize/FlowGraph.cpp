#include "FlowGraph.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::shader;

// LLVM's graph algorithms fix these names.
// NOLINTBEGIN(readability-identifier-naming)
template <>
struct llvm::GraphTraits<FlowNode *> {
  using NodeRef = FlowNode *;
  using ChildIteratorType = FlowNode **;
  static NodeRef getEntryNode(FlowNode *node) { return node; }
  static FlowNode **child_begin(NodeRef n) {
    return n->successorsInScope.begin();
  }
  static FlowNode **child_end(NodeRef n) { return n->successorsInScope.end(); }
};
// NOLINTEND(readability-identifier-naming)

/// Past this depth, merges follow the start of their loop or function instead
/// of their dominator: a ladder of cleanup blocks must not nest.
constexpr size_t kDeepestNaturalNesting = 128;

/// Whether `block` only returns or aborts. Such a block is copied to each edge,
/// which saves leaving several constructs to reach it.
static bool isExitStub(Block &block) {
  return block.getNumSuccessors() == 0 && llvm::hasNItemsOrLess(block, 4) &&
         llvm::all_of(block.without_terminator(), [](Operation &op) {
           return op.hasTrait<OpTrait::ConstantLike>() || isa<AbortOp>(op);
         });
}

static void copyExitStubs(Region &region) {
  for (Block &block : llvm::make_early_inc_range(llvm::drop_begin(region))) {
    if (!isExitStub(block))
      continue;
    while (!block.use_empty() && !block.hasOneUse()) {
      OpBuilder builder(region.getContext());
      IRMapping mapping;
      Block *copy = builder.createBlock(&block);
      for (BlockArgument argument : block.getArguments())
        mapping.map(argument,
                    copy->addArgument(argument.getType(), argument.getLoc()));
      for (Operation &op : block)
        builder.clone(op, mapping);
      block.use_begin()->set(copy);
    }
  }
}

LogicalResult FlowGraph::createNodes() {
  llvm::df_iterator_default_set<Block *> reachable;
  for (Block *block : llvm::depth_first_ext(&region.front(), reachable))
    (void)block;
  SmallVector<Block *> unreachable;
  for (Block &block : region)
    if (!reachable.contains(&block))
      unreachable.push_back(&block);
  llvm::for_each(unreachable, [](Block *block) { block->dropAllReferences(); });
  llvm::for_each(unreachable, [](Block *block) { block->erase(); });
  copyExitStubs(region);

  DenseMap<Block *, FlowNode *> nodeOf;
  DenseMap<Value, Value> variableOf;
  for (Block &block : region) {
    FlowNode &node = nodes.emplace_back();
    node.block = &block;
    node.layout = nodes.size();
    nodeOf[&block] = &node;
    if (block.isEntryBlock())
      continue;
    auto builder = OpBuilder::atBlockBegin(&block);
    for (BlockArgument argument : block.getArguments()) {
      Location loc = argument.getLoc();
      variables.push_back(createVariable(scope, loc, argument.getType()));
      variableOf[argument] = variables.back();
      argument.replaceAllUsesWith(
          LoadOp::create(builder, loc, variables.back()));
    }
  }

  for (FlowNode &node : nodes) {
    Operation *terminator = &node.block->back();
    if (terminator->getNumSuccessors() != 0 &&
        !isa<cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>(terminator))
      return terminator->emitOpError("is a branch that cannot be compiled");
    for (auto [index, successor] :
         llvm::enumerate(terminator->getSuccessors())) {
      FlowEdge &edge = node.edges.emplace_back();
      edge.target = nodeOf[successor];
      edge.target->predecessors.push_back(&node);
      SuccessorOperands operands =
          cast<BranchOpInterface>(terminator).getSuccessorOperands(index);
      for (BlockArgument argument : successor->getArguments())
        edge.stores.emplace_back(operands[argument.getArgNumber()],
                                 variableOf[argument]);
    }
  }
  return success();
}

/// Sends every edge into `entries` through one new node, which switches on a
/// variable that the edge sets.
FlowNode *FlowGraph::createDispatcher(ArrayRef<FlowNode *> entries) {
  ImplicitLocOpBuilder builder(entries.front()->block->back().getLoc(),
                               region.getContext());
  Value choice = createVariable(scope, builder.getLoc(), builder.getI32Type());
  variables.push_back(choice);
  FlowNode &dispatcher = nodes.emplace_back();
  dispatcher.layout = entries.front()->layout;

  DenseMap<FlowNode *, Value> numberOf;
  SetVector<FlowNode *> sources;
  SmallVector<Block *> blocks;
  builder.setInsertionPointToStart(&scope);
  for (auto [index, entry] : llvm::enumerate(entries)) {
    numberOf[entry] =
        arith::ConstantIntOp::create(builder, static_cast<int64_t>(index), 32);
    sources.insert_range(entry->predecessors);
    entry->predecessors.assign({&dispatcher});
    dispatcher.edges.emplace_back().target = entry;
    blocks.push_back(entry->block);
  }
  for (FlowNode *source : sources) {
    for (FlowEdge &edge : source->edges) {
      if (Value number = numberOf.lookup(edge.target)) {
        edge.stores.emplace_back(number, choice);
        edge.target = &dispatcher;
        dispatcher.predecessors.push_back(source);
      }
    }
  }

  dispatcher.block = builder.createBlock(&region, region.end());
  auto cases = llvm::to_vector(llvm::seq<int32_t>(1, blocks.size()));
  cf::SwitchOp::create(builder, LoadOp::create(builder, choice), blocks.front(),
                       ValueRange(), cases, ArrayRef(blocks).drop_front(),
                       SmallVector<ValueRange>(cases.size()));
  return &dispatcher;
}

/// Each strongly connected part of `members` is a loop. Without the edges to
/// its header, its own such parts are the loops inside it.
LogicalResult FlowGraph::findLoops(ArrayRef<FlowNode *> members,
                                   FlowNode *outer, unsigned depth) {
  for (FlowNode *node : members)
    node->loop = outer;
  for (FlowNode *node : members) {
    node->successorsInScope.clear();
    for (FlowEdge &edge : node->edges)
      if (!edge.isBack && edge.target->loop == outer)
        node->successorsInScope.push_back(edge.target);
  }
  SmallVector<std::vector<FlowNode *>> cycles;
  for (auto part = llvm::scc_begin(members.front()); !part.isAtEnd(); ++part)
    if (part.hasCycle())
      cycles.push_back(*part);

  for (std::vector<FlowNode *> &cycle : cycles) {
    llvm::sort(cycle,
               [](FlowNode *a, FlowNode *b) { return a->layout < b->layout; });
    if (depth >= kMaxNesting)
      return cycle.front()->block->back().emitError()
             << "loops nest deeper than the structured nesting limit of "
             << kMaxNesting;
    FlowNode &loop = nodes.emplace_back();
    loop.loop = outer;
    loop.layout = cycle.back()->layout;
    DenseSet<FlowNode *> inside(llvm::from_range, cycle);
    auto isOutside = [&](FlowNode *node) { return !inside.contains(node); };
    auto entries = llvm::filter_to_vector(cycle, [&](FlowNode *node) {
      return llvm::any_of(node->predecessors, isOutside);
    });

    FlowNode *header = entries.front();
    if (entries.size() > 1) {
      header = createDispatcher(entries);
      inside.insert(header);
      cycle.push_back(header);
    }
    std::swap(cycle.front(), *llvm::find(cycle, header));
    for (FlowNode *source :
         SetVector<FlowNode *>(llvm::from_range, header->predecessors)) {
      for (FlowEdge &edge : source->edges) {
        if (edge.target != header)
          continue;
        edge.target = &loop;
        edge.isBack = inside.contains(source);
        if (!edge.isBack)
          loop.predecessors.push_back(source);
      }
    }
    header->predecessors.assign({&loop});
    loop.edges.emplace_back().target = header;
    if (failed(findLoops(cycle, &loop, depth + 1)))
      return failure();
  }
  return success();
}

void FlowGraph::sortForward() {
  for (FlowNode &node : nodes) {
    node.successorsInScope.clear();
    for (FlowEdge &edge : llvm::reverse(node.edges))
      if (!edge.isBack)
        node.successorsInScope.push_back(edge.target);
  }
  llvm::append_range(order,
                     llvm::ReversePostOrderTraversal<FlowNode *>(&getEntry()));
}

/// Whether it makes no difference which invocations run `node` together.
static bool endsQuietly(FlowNode *node) {
  return node->edges.empty() && llvm::none_of(*node->block, [](Operation &op) {
           return op.getNumRegions() != 0 ||
                  isa<CallOpInterface, BarrierOp, InstrOp>(op);
         });
}

/// A `cf` graph does not say where a loop's invocations meet again. Take the
/// exit that a front end would have meant: not one that aborts or was written
/// inside the loop, and rather that of the loop's own test than any other.
void FlowGraph::chooseMerges() {
  DenseSet<FlowNode *> doomed;
  for (FlowNode *node : llvm::reverse(order))
    if (node->edges.empty() ? isa<ub::UnreachableOp>(node->block->back())
                            : llvm::all_of(node->edges, [&](FlowEdge &edge) {
                                return doomed.contains(edge.target);
                              }))
      doomed.insert(node);

  using Score = std::tuple<bool, bool, bool, bool, size_t>;
  llvm::MapVector<FlowNode *, std::pair<Score, FlowNode *>> best;
  for (FlowNode *node : order) {
    for (FlowEdge &edge : node->edges) {
      FlowNode *exit = edge.target;
      if (edge.isBack || !node->block || exit->loop == node->loop)
        continue;
      FlowNode *loop = node->loop;
      while (loop->loop != exit->loop)
        loop = loop->loop;
      auto isWrittenInside = [&](FlowNode *candidate) {
        return candidate->block && candidate->predecessors.size() == 1 &&
               candidate->layout < loop->layout &&
               candidate->layout > loop->edges.front().target->layout;
      };
      while (isWrittenInside(exit) && exit->edges.size() == 1 &&
             !exit->edges.front().isBack &&
             exit->edges.front().target->loop == loop->loop)
        exit = exit->edges.front().target;
      bool isOwnTest = node == loop->edges.front().target ||
                       llvm::any_of(node->edges, [&](FlowEdge &other) {
                         return other.isBack && other.target == loop;
                       });
      Score score(!doomed.contains(exit), !isWrittenInside(exit),
                  !endsQuietly(exit), isOwnTest, exit->layout);
      if (auto &entry = best[loop]; !entry.second || score > entry.first)
        entry = {score, exit};
    }
  }
  for (auto &[loop, choice] : best)
    choice.second->mergeOf = loop;
}

/// Hangs `node` below `parent`. The skew-binary ancestor links make the search
/// for a common ancestor logarithmic.
static void attach(FlowNode *node, FlowNode *parent) {
  node->parent = parent;
  node->depth = parent->depth + 1;
  FlowNode *far = parent->ancestor;
  bool isEven = parent->depth - far->depth == far->depth - far->ancestor->depth;
  node->ancestor = isEven ? far->ancestor : parent;
}

static FlowNode *findCommonAncestor(FlowNode *a, FlowNode *b) {
  if (a->depth < b->depth)
    std::swap(a, b);
  while (a->depth > b->depth)
    a = a->ancestor->depth >= b->depth ? a->ancestor : a->parent;
  while (a != b) {
    bool canSkip = a->ancestor != b->ancestor;
    a = canSkip ? a->ancestor : a->parent;
    b = canSkip ? b->ancestor : b->parent;
  }
  return a;
}

size_t FlowGraph::place(bool flat) {
  FlowNode *entry = &getEntry();
  entry->ancestor = entry;
  for (FlowNode *node : order)
    node->followers.clear();
  for (FlowNode *node : llvm::drop_begin(order)) {
    FlowNode *parent =
        node->mergeOf ? node->mergeOf : node->predecessors.front();
    for (FlowNode *predecessor : node->predecessors)
      parent = findCommonAncestor(parent, predecessor);
    node->isFollower = node->mergeOf || node->predecessors.size() > 1;
    if (flat && node->isFollower)
      parent = node->loop ? node->loop->edges.front().target : entry;
    attach(node, parent);
    if (node->isFollower)
      parent->followers.push_back(node);
  }

  size_t deepest = 0;
  DenseMap<FlowNode *, size_t> nesting;
  for (FlowNode *node : llvm::drop_begin(order)) {
    ArrayRef<FlowNode *> siblings = node->parent->followers;
    size_t depth = nesting.lookup(node->parent) +
                   (!siblings.empty() && siblings.back() != node);
    nesting[node] = depth;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

LogicalResult FlowGraph::build() {
  if (failed(createNodes()) ||
      failed(findLoops(llvm::to_vector(llvm::make_pointer_range(nodes)),
                       nullptr, 0)))
    return failure();
  sortForward();
  chooseMerges();
  if (place(/*flat=*/false) > kDeepestNaturalNesting)
    place(/*flat=*/true);
  for (FlowNode *node : llvm::reverse(order))
    if (node->parent)
      node->parent->weight += node->weight;
  return success();
}
