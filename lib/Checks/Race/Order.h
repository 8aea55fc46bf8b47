// What barriers and atomics may order in an entry point.

#ifndef SHADERDIALECT_LIB_CHECKS_RACE_ORDER_H
#define SHADERDIALECT_LIB_CHECKS_RACE_ORDER_H

#include "Accesses.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::shader::race {

/// Whether `op` is a barrier of any kind.
bool synchronizes(Operation *op);

/// Works on a graph of the accesses and barriers, whose edges are the ways in
/// which one invocation may get from one to the next.
class Order {
public:
  /// A control barrier for the whole workgroup.
  struct Barrier {
    Operation *op;
    /// Whether it, or a memory barrier beside it, orders the accesses too.
    BySpace<bool> orders = {};
  };

  /// Also fills in `released`, `acquired` and `loop` of each access.
  Order(EntryOp entry, Accesses &accesses);

  /// Whether two invocations may be at `a` and at `b` with no barrier between
  /// them that orders their memory. None does so between workgroups.
  bool mayMeet(const Access &a, const Access &b) const;

  /// Whether some barrier holds invocations without ordering `space`.
  bool hasWeakBarrier(Space space) const;

  SmallVector<Barrier> barriers;
  SmallVector<Operation *> subgroupBarriers;
  /// A barrier of which it is not known whom it holds; null if there is none.
  Operation *unknownBarrier = nullptr;

private:
  using Node = unsigned;
  using Nodes = llvm::BitVector;
  enum Direction : uint8_t { kForward, kBackward };
  static constexpr Node kStart = 0, kEnd = 1;

  Node addNode(ArrayRef<Node> predecessors);
  void addEdge(Node from, Node to);
  Node addBlock(Block &block, Node node);
  Node addRegions(Operation *op, Node node);
  void addSynchronization(Operation *op);
  Nodes getNodes(ArrayRef<Operation *> ops) const;
  Nodes flood(const Nodes &starts, Direction direction,
              const Nodes &stops) const;
  void findFencedBarriers(Space space, const Accesses &accesses);
  void findIntervals(const Nodes &ordering, Direction direction,
                     const Accesses &accesses);
  void findLoops(const Nodes &ordering, Accesses &accesses) const;
  void findAtomicOrder(Space space, const Nodes &stops,
                       ArrayRef<Operation *> releases, bool Reach::*reach,
                       Accesses &accesses) const;

  std::vector<std::array<SmallVector<Node, 2>, 2>> edges;
  DenseMap<Operation *, Node> nodes;
  DenseMap<Operation *, Node> heads, exits;
  DenseSet<Operation *> events;
  /// The ops that act as a memory barrier, and those among them that may
  /// release a buffer to other workgroups.
  BySpace<SmallVector<Operation *>> fences;
  SmallVector<Operation *> wideFences;
  /// For an access, the barriers that may be the last before it to order
  /// workgroup memory, and those that may be the first after it. The start and
  /// the end of the entry point count too. All invocations have the same two.
  std::array<DenseMap<Operation *, llvm::BitVector>, 2> intervals;
};

} // namespace mlir::shader::race

#endif // SHADERDIALECT_LIB_CHECKS_RACE_ORDER_H
