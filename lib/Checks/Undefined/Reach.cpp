#include "Reach.h"
#include "Rules.h"
#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

/// Each origin that may reach a use costs code there.
constexpr size_t kMostOrigins = 8;

Reach::Reach(const Program &program, const Origins &origins)
    : program(program), origins(origins), leaves(program.leaves) {
  if (origins.isEmpty())
    return;
  reads = findUnwrittenReads(program);
  for (const Object &object : program.getObjects())
    if (Tag tag = origins.getTag(object))
      seed(getNode(&object, kFresh, object.getType()), tag);
  for (FunctionOpInterface function : program.getFunctions())
    function.getFunctionBody().walk(
        [&](Operation *op) { visit(op, function); });
  spreadDoubt();
  spreadNeed();
}

const Doubt *Reach::ifNeeded(const void *key, unsigned index) const {
  auto found = numbers.find({key, index});
  return found != numbers.end() && needed[found->second]
             ? &doubts[found->second]
             : nullptr;
}

//===----------------------------------------------------------------------===//
// The graph
//===----------------------------------------------------------------------===//

Reach::Range Reach::getNode(const void *key, unsigned index, Type type) {
  auto [entry, isNew] = numbers.try_emplace({key, index}, doubts.size());
  unsigned count = leaves.countFolded(type);
  if (isNew)
    doubts.emplace_back().leaves.resize(count);
  return {entry->second, 0, count};
}

SmallVector<Reach::Range> Reach::getNodes(const Part &part, unsigned which) {
  SmallVector<Range> ranges{
      getNode(part.object, which, part.object->getType())};
  ranges.front().count = leaves.countFolded(part.type);
  for (const Part::Step &step : part.steps) {
    if (isa<ArrayType>(step.composite))
      continue;
    SmallVector<Range> inner;
    for (int64_t index :
         llvm::seq<int64_t>(getPartCount(step.composite).value_or(0)))
      if (step.index || index == step.known)
        for (Range range : ranges)
          inner.push_back(
              {range.node,
               range.first + leaves.findFolded(step.composite, index),
               range.count});
    ranges = std::move(inner);
  }
  return ranges;
}

void Reach::link(Range from, Range to, Bits bits) {
  if (from.count != 0 && to.count != 0)
    edges.push_back({from, to, bits, from.count != to.count});
}

void Reach::linkRule(Operation *op) {
  Rule rule = getRule(op, leaves);
  if (rule.kind == RuleKind::Defined)
    return;
  Bits bits = rule.makesBits     ? Bits::Made
              : rule.keepsBits() ? Bits::Kept
                                 : Bits::Dropped;
  Range result = getNode(op->getResult(0));
  // The leaves at the rule's position, and whether they stand for others too.
  auto locate = [&](Value whole) {
    Range range = getNode(whole);
    Type type = whole.getType();
    bool isInArray = false;
    for (int64_t index : rule.position) {
      isInArray |= isa<ArrayType>(type);
      range.first += leaves.findFolded(type, index);
      type = getPartType(type, index);
    }
    range.count = leaves.countFolded(type);
    return std::pair(range, isInArray);
  };

  switch (rule.kind) {
  case RuleKind::Gather:
  case RuleKind::Move: {
    const auto *inputs = rule.inputs.begin();
    for (Value value : op->getResults()) {
      Range whole = getNode(value);
      for (unsigned leaf : llvm::seq(whole.count))
        for (Rule::Input input : *inputs++)
          link({getNode(op->getOperand(input.operand)).node, input.leaf, 1},
               {whole.node, leaf, 1}, bits);
    }
    return;
  }
  case RuleKind::Extract:
    return link(locate(op->getOperand(0)).first, result);
  case RuleKind::Insert: {
    Insertion insertion = getInsertion(op);
    auto [place, isInArray] = locate(op->getResult(0));
    link(getNode(op->getOperand(insertion.part)), place);
    unsigned whole = getNode(op->getOperand(insertion.whole)).node;
    unsigned rest = place.first + (isInArray ? 0 : place.count);
    link({whole, 0, place.first}, {result.node, 0, place.first});
    return link({whole, rest, result.count - rest},
                {result.node, rest, result.count - rest});
  }
  case RuleKind::Construct:
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      Range part = getNode(operand);
      link(part, {result.node,
                  leaves.findFolded(op->getResult(0).getType(),
                                    static_cast<int64_t>(index)),
                  part.count});
    }
    return;
  default:
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      for (Value value : op->getResults())
        link(getNode(operand), getNode(value),
             rule.kind == RuleKind::Select && index != 0 ? Bits::Kept : bits);
  }
}

void Reach::linkTouch(Operation *op, const Touch &touch) {
  Part part = program.resolve(touch.pointer);
  if (!part)
    return;
  Bits bits = part.object->isWorkgroup() ? Bits::Dropped : Bits::Kept;
  for (Range range : getNodes(part, kStored)) {
    if (touch.stored)
      link(getNode(touch.stored), range, bits);
    if (touch.loaded)
      link(range, getNode(touch.loaded), bits);
  }
  auto unwritten = reads.find(op);
  if (unwritten == reads.end())
    return;
  for (Range range : getNodes(part, kFresh))
    for (unsigned leaf : unwritten->second.set_bits())
      link({range.node, range.first + leaf, 1},
           {getNode(touch.loaded).node, leaf, 1});
}

void Reach::linkCall(Operation *op, func::FuncOp callee) {
  for (auto [operand, argument] :
       llvm::zip_equal(op->getOperands(), callee.getArguments())) {
    link(getNode(operand), getNode(argument));
    Part passed = program.resolve(operand);
    if (!passed)
      continue;
    Part parameter = program.resolve(argument);
    for (Range range : getNodes(passed, kFresh))
      link(range, getNodes(parameter, kFresh).front());
    for (Range range : getNodes(passed, kStored)) {
      link(range, getNodes(parameter, kStored).front());
      link(getNodes(parameter, kStored).front(), range);
    }
  }
  for (OpResult result : op->getResults())
    link(getNode(callee, result.getResultNumber(), result.getType()),
         getNode(result));
}

/// The operands of a terminator that is never reached are poison.
static bool isDeadEnd(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() &&
         neverFallsThrough(*op->getBlock());
}

void Reach::linkFlows(Operation *op) {
  auto linkFlow = [&](const Flow &flow) {
    for (OpOperand *source : flow.sources)
      if (!isDeadEnd(source->getOwner()))
        for (Value target : flow.targets)
          link(getNode(source->get()), getNode(target));
  };
  auto loop = dyn_cast<scf::WhileOp>(op);
  for (unsigned index : llvm::seq(op->getNumResults())) {
    Flow flow = getResultFlow(op, index);
    if (loop && matchPattern(loop.getConditionOp().getCondition(), m_One()))
      llvm::erase(flow.targets, op->getResult(index));
    linkFlow(flow);
  }
  for (unsigned index : llvm::seq(loop ? op->getNumOperands() : 0))
    linkFlow(getCarriedFlow(loop, index));
}

void Reach::visit(Operation *op, FunctionOpInterface function) {
  if (isDeadEnd(op))
    return;
  for (const Use &use : getUses(op)) {
    used.push_back(getNode(use.value));
    used.back().count = std::min(used.back().count, use.count);
  }
  if (isa<LeaveOp, func::ReturnOp>(op)) {
    for (auto [index, value] : llvm::enumerate(op->getOperands()))
      link(getNode(value), getNode(function, index, value.getType()));
  } else if (op->getNumRegions() != 0) {
    linkFlows(op);
  } else if (func::FuncOp callee = program.getCallee(op)) {
    linkCall(op, callee);
  } else if (Touch touch = getTouch(op)) {
    linkTouch(op, touch);
  } else {
    linkRule(op);
  }

  const Source *source =
      op->getNumResults() == 1 ? origins.find(op->getResult(0)) : nullptr;
  if (!source)
    return;
  Range whole = getNode(op->getResult(0));
  Type type = op->getResult(0).getType();
  if (source->parts.empty())
    seed(whole, source->tag);
  for (unsigned index : source->parts.set_bits())
    seed({whole.node, leaves.findFolded(type, index),
          leaves.countFolded(getPartType(type, index))},
         source->tag);
}

//===----------------------------------------------------------------------===//
// Solving
//===----------------------------------------------------------------------===//

static bool addOrigin(Doubt &doubt, Tag tag) {
  if (doubt.origins.size() >= kMostOrigins &&
      !llvm::is_contained(doubt.origins, tag))
    tag = isLane(tag) ? kOtherLane : kOtherUninit;
  if (llvm::is_contained(doubt.origins, tag))
    return false;
  doubt.origins.push_back(tag);
  return true;
}

void Reach::seed(Range range, Tag tag) {
  doubts[range.node].leaves.set(range.first, range.first + range.count);
  addOrigin(doubts[range.node], tag);
}

static bool hasAny(const Doubt &doubt, unsigned first, unsigned count) {
  return llvm::any_of(llvm::seq(first, first + count),
                      [&](unsigned leaf) { return doubt.leaves[leaf]; });
}

bool Reach::carries(const Edge &edge) const {
  return hasAny(doubts[edge.from.node], edge.from.first, edge.from.count);
}

/// Returns whether the edge's end has changed.
bool Reach::transfer(const Edge &edge) {
  if (!carries(edge))
    return false;
  const Doubt &from = doubts[edge.from.node];
  Doubt &to = doubts[edge.to.node];
  bool changed = false;
  for (unsigned leaf : llvm::seq(edge.to.count)) {
    if (to.leaves[edge.to.first + leaf] ||
        !(edge.spreads || from.leaves[edge.from.first + leaf]))
      continue;
    to.leaves.set(edge.to.first + leaf);
    changed = true;
  }
  for (Tag tag : from.origins)
    changed |= addOrigin(to, tag);
  if (edge.bits == Bits::Made || (edge.bits == Bits::Kept && from.hasBits))
    changed |= !std::exchange(to.hasBits, true);
  return changed;
}

void Reach::spreadDoubt() {
  std::vector<SmallVector<const Edge *, 2>> outgoing(doubts.size());
  for (const Edge &edge : edges)
    outgoing[edge.from.node].push_back(&edge);
  std::deque<unsigned> pending;
  BitVector isPending(doubts.size());
  auto schedule = [&](unsigned node) {
    if (!isPending[node])
      pending.push_back(node);
    isPending.set(node);
  };
  for (auto [node, doubt] : llvm::enumerate(doubts))
    if (doubt.leaves.any())
      schedule(node);
  for (; !pending.empty(); pending.pop_front()) {
    isPending.reset(pending.front());
    for (const Edge *edge : outgoing[pending.front()])
      if (transfer(*edge))
        schedule(edge->to.node);
  }
}

/// Leaf by leaf, so that the unused member of a record costs nothing.
void Reach::spreadNeed() {
  std::vector<SmallVector<const Edge *, 2>> incoming(doubts.size());
  for (const Edge &edge : edges)
    if (carries(edge))
      incoming[edge.to.node].push_back(&edge);
  needed.resize(doubts.size());
  DenseSet<std::pair<unsigned, unsigned>> seen;
  SmallVector<std::pair<unsigned, unsigned>> pending;
  auto need = [&](Range range) {
    for (unsigned leaf : llvm::seq(range.first, range.first + range.count))
      if (doubts[range.node].leaves[leaf] &&
          seen.insert({range.node, leaf}).second)
        pending.emplace_back(range.node, leaf);
  };
  llvm::for_each(used, need);
  while (!pending.empty()) {
    auto [node, leaf] = pending.pop_back_val();
    needed.set(node);
    for (const Edge *edge : incoming[node])
      if (unsigned offset = leaf - edge->to.first; offset < edge->to.count)
        need(edge->spreads
                 ? edge->from
                 : Range{edge->from.node, edge->from.first + offset, 1});
  }
}
