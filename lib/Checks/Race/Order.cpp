#include "Order.h"
#include "../Optimize/CheckOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;
using spv::Scope;

// Bits of SPIR-V's memory semantics.
constexpr uint64_t kAnyOrder = 0x1e;
constexpr uint64_t kUniformMemory = 0x40;
constexpr uint64_t kWorkgroupMemory = 0x100;

/// With the halves of a split barrier.
static bool isControlBarrier(Operation *op) {
  auto instr = dyn_cast<InstrOp>(op);
  return instr && instr.getOpcode().starts_with("OpControlBarrier");
}

bool race::synchronizes(Operation *op) {
  return isa<BarrierOp>(op) || isControlBarrier(op) ||
         getOpcode(op) == Opcode::MemoryBarrier;
}

static bool isScope(std::optional<uint64_t> number, Scope scope) {
  return number == static_cast<uint64_t>(scope);
}

/// Whether `op` is a branch of ours around one access.
static bool isGuard(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && (isGuardCondition(branch.getCondition()) ||
                    getFindingKind(op) == "address");
}

void Order::addSynchronization(Operation *op) {
  std::optional<uint64_t> scope, semantics = 0;
  if (auto barrier = dyn_cast<BarrierOp>(op)) {
    barriers.push_back({op});
    scope = barrier.getMemoryScope();
    semantics = barrier.getSemantics();
  } else if (auto instr = dyn_cast<InstrOp>(op)) {
    // An atomic has its pointer where a control barrier has its scope.
    size_t first = getOpcode(op) == Opcode::MemoryBarrier ? 0 : 1;
    scope = getNumber(getIdOperand(instr, first));
    semantics = getNumber(getIdOperand(instr, first + 1));
    if (isControlBarrier(op)) {
      std::optional<uint64_t> holds = getNumber(getIdOperand(instr, 0));
      if (isScope(holds, Scope::Workgroup)) {
        barriers.push_back({op});
      } else if (isScope(holds, Scope::Subgroup)) {
        subgroupBarriers.push_back(op);
      } else {
        unknownBarrier = op;
      }
    } else if (first == 1 && semantics) {
      semantics = (*semantics & kAnyOrder) == 0 ? 0 : UINT64_MAX;
    }
  }
  uint64_t bits = semantics.value_or(UINT64_MAX);
  if ((bits & kWorkgroupMemory) != 0)
    fences[Space::Workgroup].push_back(op);
  if ((bits & kUniformMemory) == 0)
    return;
  fences[Space::Buffer].push_back(op);
  if (!isScope(scope, Scope::Workgroup) && !isScope(scope, Scope::Subgroup))
    wideFences.push_back(op);
}

Order::Node Order::addNode(ArrayRef<Node> predecessors) {
  Node node = edges.size();
  edges.emplace_back();
  for (Node from : predecessors)
    addEdge(from, node);
  return node;
}

void Order::addEdge(Node from, Node to) {
  edges[from][kForward].push_back(to);
  edges[to][kBackward].push_back(from);
}

/// Takes the node before `block`, and returns the one after it.
Order::Node Order::addBlock(Block &block, Node node) {
  for (Operation &op : block) {
    if (auto jump = dyn_cast<BreakOp>(op))
      addEdge(node, exits.at(jump.getTarget()));
    else if (isJump(&op))
      addEdge(node, kEnd);
    if (isJump(&op))
      node = addNode({});
    else if (op.getNumRegions() != 0)
      node = addRegions(&op, node);
    else if (synchronizes(&op) || events.contains(&op))
      node = nodes[&op] = addNode(node);
    if (synchronizes(&op) ||
        (events.contains(&op) &&
         getSemantics(&op).accesses.front().coherence == Coherence::Atomic))
      addSynchronization(&op);
  }
  return node;
}

Order::Node Order::addRegions(Operation *op, Node node) {
  Node exit = exits[op] = addNode({});
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    Node head = heads[op] = addNode(node);
    Node test = addBlock(*loop.getBeforeBody(), head);
    addEdge(test, exit);
    addEdge(addBlock(*loop.getAfterBody(), test), head);
    return exit;
  }
  // The program has no way around an access that one of our checks guards.
  for (Region &region :
       op->getRegions().take_front(isGuard(op) ? 1 : op->getNumRegions()))
    addEdge(region.empty() ? node : addBlock(region.front(), node), exit);
  return exit;
}

Order::Nodes Order::getNodes(ArrayRef<Operation *> ops) const {
  Nodes set(edges.size());
  for (Operation *op : ops)
    set.set(nodes.at(op));
  return set;
}

/// `starts` and what they reach. A way ends at the first of `stops` on it.
Order::Nodes Order::flood(const Nodes &starts, Direction direction,
                          const Nodes &stops) const {
  Nodes reached = starts;
  SmallVector<Node> work(starts.set_bits());
  while (!work.empty()) {
    for (Node next : edges[work.pop_back_val()][direction]) {
      if (!reached.test(next) && !stops.test(next))
        work.push_back(next);
      reached.set(next);
    }
  }
  return reached;
}

/// A memory barrier counts with the next control barrier if an access may
/// precede it, and with the last one if no access lies between them.
void Order::findFencedBarriers(Space space, const Accesses &accesses) {
  Nodes stops(edges.size());
  for (const Barrier &barrier : barriers)
    stops.set(nodes.at(barrier.op));
  Nodes own = getNodes(fences[space]);
  Nodes loose = own;
  loose.reset(stops).reset(getNodes(subgroupBarriers));
  Nodes touching(edges.size());
  for (const Access &access : accesses.all)
    if (access.memory->space == space)
      touching.set(nodes.at(access.op));
  Nodes releasing = flood(touching, kForward, Nodes(edges.size()));
  own |= flood(releasing &= loose, kForward, stops);
  stops |= touching;
  own |= flood(loose, kBackward, stops);
  for (Barrier &barrier : barriers)
    barrier.orders[space] = own.test(nodes.at(barrier.op));
}

void Order::findIntervals(const Nodes &ordering, Direction direction,
                          const Accesses &accesses) {
  SmallVector<Node> limits{direction == kForward ? kStart : kEnd};
  llvm::append_range(limits, ordering.set_bits());
  for (auto [index, limit] : llvm::enumerate(limits)) {
    Nodes reached = flood(Nodes(edges.size()).set(limit), direction, ordering);
    for (const Access &access : accesses.all)
      intervals[direction]
          .try_emplace(access.op, limits.size())
          .first->second[index] = reached.test(nodes.at(access.op));
  }
}

/// Each iteration must pass a barrier, and the access come before the first.
void Order::findLoops(const Nodes &ordering, Accesses &accesses) const {
  DenseMap<Operation *, Nodes> late;
  for (Access &access : accesses.all) {
    auto loop = access.op->getParentOfType<scf::WhileOp>();
    if (!loop || access.memory->space != Space::Workgroup)
      continue;
    auto [own, isNew] = late.try_emplace(loop, edges.size(), true);
    if (isNew) {
      Node head = heads.at(loop);
      Nodes early = flood(Nodes(edges.size()).set(head), kForward, ordering);
      early.reset(ordering);
      if (llvm::none_of(edges[head][kBackward],
                        [&](Node last) { return early.test(last); }))
        own->second = flood(ordering, kForward, Nodes(ordering).set(head));
    }
    if (!own->second.test(nodes.at(access.op)))
      access.loop = loop;
  }
}

/// One access may be ordered before another if a memory barrier and a signal
/// follow the first, and the second follows an observer. Programs often leave
/// out the barrier on that side.
void Order::findAtomicOrder(Space space, const Nodes &stops,
                            ArrayRef<Operation *> releases, bool Reach::*reach,
                            Accesses &accesses) const {
  Nodes signals = getNodes(accesses.signals);
  Nodes useful = getNodes(releases);
  useful.reset(stops) &= flood(signals, kBackward, stops);
  Nodes released = flood(useful, kBackward, stops);
  signals &= flood(useful, kForward, stops);
  released |= signals;
  Nodes acquired = flood(getNodes(accesses.observers), kForward, stops);
  for (Access &access : accesses.all) {
    if (access.memory->space != space)
      continue;
    access.released.*reach = released.test(nodes.at(access.op));
    access.acquired.*reach = acquired.test(nodes.at(access.op));
  }
}

Order::Order(EntryOp entry, Accesses &accesses) {
  for (const Access &access : accesses.all)
    events.insert(access.op);
  events.insert_range(accesses.signals);
  events.insert_range(accesses.observers);
  edges.resize(kEnd + 1);
  addEdge(addBlock(entry.front(), kStart), kEnd);
  for (Space space : kSpaces) {
    findFencedBarriers(space, accesses);
    Nodes ordering(edges.size());
    for (const Barrier &barrier : barriers)
      ordering[nodes.at(barrier.op)] = barrier.orders[space];
    if (space == Space::Workgroup) {
      findIntervals(ordering, kForward, accesses);
      findIntervals(ordering, kBackward, accesses);
      findLoops(ordering, accesses);
    }
    findAtomicOrder(space, ordering, fences[space], &Reach::near, accesses);
  }
  findAtomicOrder(Space::Buffer, Nodes(edges.size()), wideFences, &Reach::far,
                  accesses);
}

bool Order::mayMeet(const Access &a, const Access &b) const {
  return a.memory->space == Space::Buffer ||
         llvm::all_of(intervals, [&](const auto &limits) {
           return limits.at(a.op).anyCommon(limits.at(b.op));
         });
}

bool Order::hasWeakBarrier(Space space) const {
  return llvm::any_of(
      barriers, [&](const Barrier &barrier) { return !barrier.orders[space]; });
}
