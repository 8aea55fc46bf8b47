// A region of `cf` blocks as a reducible graph, with each node given its place
// in the structured code.
//
// The places form a tree much like the dominator tree. A node with one incoming
// edge is written where that edge is. Any other node *follows* its parent: it
// is written after the code of the parent, which reaches it by leaving that
// code. A loop has a node of its own above its header, and the exit that the
// loop merges at follows that node. Its other exits stay inside it, so an op on
// the way to a break or a return runs with the invocations of its iteration.

#ifndef SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FLOWGRAPH_H
#define SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FLOWGRAPH_H

#include "ShaderDialect/IR/ShaderOps.h"

#include <deque>

namespace mlir::shader {

struct FlowNode;

struct FlowEdge {
  FlowNode *target = nullptr;
  /// Pairs of a value and the variable that it is stored to on the way.
  SmallVector<std::pair<Value, Value>, 0> stores;
  /// Whether it starts the next iteration of the loop that `target` is.
  bool isBack = false;
};

struct FlowNode {
  /// Its terminator has one successor for each edge. Null for a loop, whose one
  /// edge goes to its header.
  Block *block = nullptr;
  SmallVector<FlowEdge, 2> edges;

  FlowNode *parent = nullptr;
  /// In an order in which every jump goes forward.
  SmallVector<FlowNode *, 0> followers;
  bool isFollower = false;
  /// The number of nodes at and below this one.
  size_t weight = 1;

  /// The innermost loop that the node is a part of.
  FlowNode *loop = nullptr;
  /// The place of its block in the region; for a loop, that of its last.
  size_t layout = 0;
  /// The loop whose merge block the node is.
  FlowNode *mergeOf = nullptr;
  SmallVector<FlowNode *, 2> predecessors;
  /// For the search of cycles and of common ancestors.
  SmallVector<FlowNode *, 2> successorsInScope;
  FlowNode *ancestor = nullptr;
  size_t depth = 0;
};

class FlowGraph {
public:
  /// Replaces the arguments of the blocks by variables, which it creates in
  /// `scope`, and gives a cycle with several entries a block that dispatches.
  FlowGraph(Region &region, Block &scope) : region(region), scope(scope) {}

  LogicalResult build();
  FlowNode &getEntry() { return nodes.front(); }
  ArrayRef<Value> getVariables() const { return variables; }

private:
  LogicalResult createNodes();
  LogicalResult findLoops(ArrayRef<FlowNode *> members, FlowNode *outer,
                          unsigned depth);
  FlowNode *createDispatcher(ArrayRef<FlowNode *> entries);
  void sortForward();
  void chooseMerges();
  /// Returns how deep the code will nest.
  size_t place(bool flat);

  Region &region;
  Block &scope;
  std::deque<FlowNode> nodes;
  std::vector<FlowNode *> order;
  SmallVector<Value> variables;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_TRANSFORMS_NORMALIZE_FLOWGRAPH_H
