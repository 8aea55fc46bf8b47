// Lifts a function's blocks to `scf` by their merge instructions.
//
// Each construct becomes a region and keeps all its blocks, those on the way to
// a break or a return too, so invocations reconverge exactly where they did.
// Any branch that is not the natural end of its region is a `shader.break`; the
// `shader.block` that it needs is made on first use, and is wrapped around the
// construct afterwards. Only nesting recurses.

#include "FunctionImporter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::importer;

/// A universal limit of SPIR-V.
constexpr unsigned kMaxNesting = 1023;

namespace {
/// A block of the SPIR-V function.
struct Node {
  /// The value that a phi of `target` takes from this block.
  struct Incoming {
    Node *target;
    const Inst *phi;
    Id value;
  };

  ArrayRef<Inst> instructions;
  const Inst *merge = nullptr;
  const Inst *terminator = nullptr;
  SourcePosition start;
  SourcePosition end;
  /// Each once, in the order of the terminator's operands.
  SmallVector<Node *, 2> successors;
  SmallVector<Incoming, 0> incoming;

  /// The reachable blocks that branch here, other than by a back edge.
  unsigned predecessors = 0;
  bool isReached = false;
  bool isOnPath = false;
  bool isLifted = false;

  /// Whether an open construct will put this block behind itself.
  bool isExit = false;
  /// What a branch to this block breaks out of, once one has needed it.
  BlockOp label;
  /// For a join that no merge instruction declares: the branches to it so far,
  /// and its number among such joins, in the order they were met.
  unsigned arrivals = 0;
  size_t joinNumber = 0;

  bool isLoopHeader() const {
    return merge && merge->op == spv::Op::OpLoopMerge;
  }
  bool needsJump() const { return isExit || predecessors > 1; }
};

/// One target of an OpSwitch.
struct Case {
  SmallVector<uint64_t, 1> literals;
  Node *fallsTo = nullptr;
  bool isFallenInto = false;
};
using Cases = llvm::MapVector<Node *, Case>;

class Lifter {
public:
  explicit Lifter(FunctionImporter &function)
      : function(function), module(function.module), binary(function.binary),
        builder(function.builder), loc(function.loc) {}

  void run(ArrayRef<Inst> instructions, SourcePosition position);

private:
  void splitBlocks(ArrayRef<Inst> instructions, SourcePosition position);
  void linkBlocks();
  void countPredecessors();
  Node *getNode(Id label);
  size_t getLiteralWords(const Inst &terminator) const;
  std::nullptr_t failUnstructured();

  void liftRegion(function_ref<void()> fill, Node *next);
  void liftSequence(Node *node, Node *next);
  void liftEdge(Node &from, Node *to, Node *next);
  Node *liftBlock(Node &node, Node *next);
  Node *liftExitingBranch(Node &node, Node *next);
  void liftUpTo(Node *exit, function_ref<void()> fill);
  Node *continueAt(Node *merge, Node *next);
  void liftIf(Node &node, Node *next);
  void liftLoop(Node &header, Node *merge);
  void liftSwitch(Node &node, Node *merge);
  void findFallthroughs(Cases &cases);
  void liftChain(Node *first, Cases &cases, Value selector, Node *fallback,
                 Node *merge);
  Value buildMatch(Value selector, ArrayRef<uint64_t> literals, Value others);

  Node *follow(Node *target, Node *next);
  void jump(Node &target);
  void storeIncoming(Node &from, Node *to);
  Operation *getLastOp() const;
  void wrap(Node &target, Operation *after);
  void setControl(Operation *op, const Inst &merge, size_t index);
  void checkNesting(unsigned levels);

  FunctionImporter &function;
  ModuleImporter &module;
  const Binary &binary;
  OpBuilder &builder;
  Location &loc;

  std::vector<Node> nodes;
  DenseMap<const Inst *, Node *> labels;
  /// The undeclared joins whose every branch has been lifted.
  SmallVector<Node *> readyJoins;
  size_t joinCount = 0;
  size_t liftedCount = 0;
  size_t reachedCount = 0;
  unsigned depth = 0;
  unsigned deepest = 0;

  /// The innermost loop, whose back edge may supply its condition.
  struct Loop {
    Node *header = nullptr;
    Node *merge = nullptr;
    scf::ConditionOp condition;
  } loop;
};
} // namespace

//===----------------------------------------------------------------------===//
// The graph
//===----------------------------------------------------------------------===//

static bool isTerminator(spv::Op op) {
  return llvm::is_contained(
      {spv::Op::OpBranch, spv::Op::OpBranchConditional, spv::Op::OpSwitch,
       spv::Op::OpReturn, spv::Op::OpReturnValue, spv::Op::OpUnreachable,
       spv::Op::OpKill, spv::Op::OpTerminateInvocation, spv::Op::OpAbortKHR,
       spv::Op::OpEmitMeshTasksEXT, spv::Op::OpIgnoreIntersectionKHR,
       spv::Op::OpTerminateRayKHR},
      op);
}

std::nullptr_t Lifter::failUnstructured() {
  return module.fail("invalid SPIR-V: the control flow is not structured");
}

Node *Lifter::getNode(Id label) {
  Node *node = labels.lookup(&binary[label]);
  return node ? node : module.failUndefined(label, "label");
}

size_t Lifter::getLiteralWords(const Inst &terminator) const {
  return binary[binary[terminator[0]].type][0] > 32 ? 2 : 1;
}

void Lifter::splitBlocks(ArrayRef<Inst> instructions, SourcePosition position) {
  nodes.reserve(llvm::count_if(instructions, [](const Inst &inst) {
    return inst.op == spv::Op::OpLabel;
  }));
  const Inst *first = nullptr;
  for (const Inst &inst : instructions) {
    // A line ends with its block, but older versions of glslang state it again
    // only when it changes.
    position.advance(inst);
    if (inst.op == spv::Op::OpLabel) {
      labels[&inst] = &nodes.emplace_back();
      nodes.back().start = position;
      first = &inst + 1;
    }
    Node &node = nodes.back();
    if (node.terminator)
      continue;
    if (inst.op == spv::Op::OpLoopMerge || inst.op == spv::Op::OpSelectionMerge)
      node.merge = &inst;
    if (isTerminator(inst.op)) {
      node.terminator = &inst;
      node.end = position;
      node.instructions = ArrayRef(first, node.merge ? node.merge : &inst);
    }
  }
}

void Lifter::linkBlocks() {
  for (Node &node : nodes) {
    if (!node.terminator) {
      module.fail("invalid SPIR-V: a block has no terminator");
      return;
    }
    const Inst &last = *node.terminator;
    llvm::SmallSetVector<Node *, 2> successors;
    if (last.op == spv::Op::OpBranch)
      successors.insert(getNode(last[0]));
    if (last.op == spv::Op::OpBranchConditional) {
      successors.insert(getNode(last[1]));
      successors.insert(getNode(last[2]));
    }
    if (last.op == spv::Op::OpSwitch) {
      size_t step = getLiteralWords(last) + 1;
      for (size_t at = 1; at < last.operands.size() + step - 1 || at == 1;
           at += step)
        successors.insert(getNode(last[at]));
    }
    node.successors.assign(successors.begin(), successors.end());
    for (const Inst &inst : node.instructions)
      if (inst.op == spv::Op::OpPhi)
        for (size_t at = 0; at < inst.operands.size(); at += 2)
          if (Node *from = getNode(inst[at + 1]))
            from->incoming.push_back({&node, &inst, inst[at]});
  }
}

void Lifter::countPredecessors() {
  SmallVector<std::pair<Node *, size_t>> path;
  auto enter = [&](Node *node) {
    node->isReached = node->isOnPath = true;
    ++reachedCount;
    path.emplace_back(node, 0);
  };
  enter(&nodes.front());
  while (!path.empty()) {
    auto &[node, visited] = path.back();
    if (visited == node->successors.size()) {
      node->isOnPath = false;
      path.pop_back();
      continue;
    }
    Node *successor = node->successors[visited++];
    if (!successor->isOnPath)
      ++successor->predecessors;
    if (!successor->isReached)
      enter(successor);
  }
}

//===----------------------------------------------------------------------===//
// Jumps
//===----------------------------------------------------------------------===//

Operation *Lifter::getLastOp() const {
  auto point = builder.getInsertionPoint();
  return point == builder.getBlock()->begin() ? nullptr : &*std::prev(point);
}

void Lifter::jump(Node &target) {
  if (!target.label)
    target.label = BlockOp::create(function.prologue, loc);
  BreakOp::create(builder, loc, target.label.getLabel(), ValueRange());
  if (target.isExit)
    return;
  if (target.arrivals++ == 0)
    target.joinNumber = ++joinCount;
  if (target.arrivals == target.predecessors)
    readyJoins.push_back(&target);
}

/// Moves the ops that follow `after` into the label of `target`, if it has one.
void Lifter::wrap(Node &target, Operation *after) {
  BlockOp label = std::exchange(target.label, {});
  if (!label)
    return;
  Block *block = builder.getBlock();
  label.getBody()->getOperations().splice(
      label.getBody()->begin(), block->getOperations(),
      after ? std::next(after->getIterator()) : block->begin(),
      builder.getInsertionPoint());
  label->moveBefore(block, builder.getInsertionPoint());
}

/// Takes a branch to `target` in a region whose end leads to `next`. Returns
/// the block to go on with in this region, if there is one.
Node *Lifter::follow(Node *target, Node *next) {
  if (target == next)
    return nullptr;
  if (!target->needsJump())
    return target;
  jump(*target);
  return nullptr;
}

/// With no `to`, it stores for every successor. That is as good, since a phi's
/// variable is read only on entry to its block.
void Lifter::storeIncoming(Node &from, Node *to) {
  for (const Node::Incoming &incoming : from.incoming)
    if (!to || incoming.target == to)
      function.storeIncoming(*incoming.phi, incoming.value);
}

//===----------------------------------------------------------------------===//
// Sequences
//===----------------------------------------------------------------------===//

void Lifter::checkNesting(unsigned levels) {
  deepest = std::max(deepest, levels);
  if (levels > kMaxNesting)
    module.fail("control flow nests deeper than the limit of " +
                Twine(kMaxNesting));
}

/// Runs `fill`, then places the undeclared joins that only it branches to.
void Lifter::liftRegion(function_ref<void()> fill, Node *next) {
  Operation *before = getLastOp();
  size_t outerJoins = joinCount;
  size_t firstJoin = readyJoins.size();
  unsigned outerDeepest = std::exchange(deepest, depth);
  if (!module.hasFailed())
    fill();
  for (size_t at = firstJoin; at < readyJoins.size() && !module.hasFailed();) {
    Node *join = readyJoins[at];
    if (join->joinNumber <= outerJoins) {
      ++at;
      continue;
    }
    readyJoins.erase(readyJoins.begin() + at);
    if (Operation *last = getLastOp(); next && !(last && isJump(last)))
      jump(*next);
    wrap(*join, before);
    checkNesting(deepest + 1);
    liftSequence(join, next);
  }
  deepest = std::max(deepest, outerDeepest);
}

void Lifter::liftSequence(Node *node, Node *next) {
  while (node && !module.hasFailed()) {
    if (!node->isLoopHeader()) {
      node = liftBlock(*node, next);
    } else if (Node *merge = getNode((*node->merge)[0])) {
      liftLoop(*node, merge);
      node = continueAt(merge, next);
    }
  }
}

/// Fills a region with all that the branch from `from` to `to` leads to.
void Lifter::liftEdge(Node &from, Node *to, Node *next) {
  loc = module.locations.get(from.end);
  storeIncoming(from, to);
  Node *first = follow(to, next);
  liftRegion([&] { liftSequence(first, next); }, next);
}

/// Runs `fill` for code whose end, and whose branches to `exit`, lead there.
void Lifter::liftUpTo(Node *exit, function_ref<void()> fill) {
  llvm::SaveAndRestore isExit(exit->isExit, true);
  llvm::SaveAndRestore label(exit->label, BlockOp());
  Operation *before = getLastOp();
  liftRegion(fill, exit);
  wrap(*exit, before);
}

Node *Lifter::continueAt(Node *merge, Node *next) {
  if (merge->isExit)
    return follow(merge, next);
  if (merge->isReached)
    return merge;
  if (Operation *last = getLastOp(); !last || !isJump(last))
    TerminateOp::create(builder, loc, Opcode::Unreachable);
  return nullptr;
}

Node *Lifter::liftBlock(Node &node, Node *next) {
  if (std::exchange(node.isLifted, true))
    return failUnstructured();
  ++liftedCount;
  function.importInstructions(node.instructions, node.start);
  if (module.hasFailed())
    return nullptr;
  loc = module.locations.get(node.end);
  const Inst &last = *node.terminator;
  if (node.successors.empty()) {
    function.importExit(last);
    return nullptr;
  }
  if (node.merge && !node.isLoopHeader() && last.op != spv::Op::OpBranch) {
    Node *merge = getNode((*node.merge)[0]);
    llvm::SaveAndRestore nested(depth, depth + 1);
    checkNesting(depth);
    if (module.hasFailed())
      return nullptr;
    liftUpTo(merge, [&] {
      if (node.successors.size() == 1)
        liftEdge(node, node.successors[0], merge);
      else if (last.op == spv::Op::OpSwitch)
        liftSwitch(node, merge);
      else
        liftIf(node, merge);
    });
    return continueAt(merge, next);
  }
  if (node.successors.size() == 1) {
    storeIncoming(node, nullptr);
    return follow(node.successors[0], next);
  }
  if (last.op == spv::Op::OpSwitch)
    return failUnstructured();
  return liftExitingBranch(node, next);
}

/// A two-way branch with no merge of its own. As a rule one way leaves the
/// construct, and the other goes on without nesting.
Node *Lifter::liftExitingBranch(Node &node, Node *next) {
  Node *onTrue = node.successors[0];
  Node *onFalse = node.successors[1];
  if (!onTrue->needsJump() && !onFalse->needsJump()) {
    llvm::SaveAndRestore nested(depth, depth + 1);
    checkNesting(depth);
    liftIf(node, next);
    return nullptr;
  }
  Value condition = function.getSignlessValue((*node.terminator)[0]);
  if (!condition)
    return nullptr;
  auto negate = [&] {
    return arith::XOrIOp::create(
        builder, loc, condition,
        arith::ConstantIntOp::create(builder, loc, 1, 1));
  };
  if (next && next == loop.header &&
      builder.getBlock() == loop.condition->getBlock() &&
      llvm::is_contained(node.successors, loop.header) &&
      llvm::is_contained(node.successors, loop.merge)) {
    storeIncoming(node, nullptr);
    loop.condition.getConditionMutable().set(onTrue == next ? condition
                                                            : negate());
    return nullptr;
  }
  bool trueLeaves =
      onTrue->needsJump() && (onTrue != next || !onFalse->needsJump());
  auto [away, onward] =
      trueLeaves ? std::pair(onTrue, onFalse) : std::pair(onFalse, onTrue);
  auto op = scf::IfOp::create(builder, loc, trueLeaves ? condition : negate(),
                              /*withElseRegion=*/false);
  builder.setInsertionPoint(op.thenYield());
  storeIncoming(node, away);
  jump(*away);
  builder.setInsertionPointAfter(op);
  storeIncoming(node, onward);
  return follow(onward, next);
}

//===----------------------------------------------------------------------===//
// Constructs
//===----------------------------------------------------------------------===//

void Lifter::setControl(Operation *op, const Inst &merge, size_t index) {
  if (ArrayAttr control = module.readMask(merge, index))
    module.dialect.getControlAttrHelper().setAttr(op, control);
}

void Lifter::liftIf(Node &node, Node *next) {
  Value condition = function.getSignlessValue((*node.terminator)[0]);
  if (!condition)
    return;
  auto op = scf::IfOp::create(builder, loc, condition, /*withElseRegion=*/true);
  if (node.merge && !node.isLoopHeader())
    setControl(op, *node.merge, 1);
  for (auto [region, target] : llvm::zip(op->getRegions(), node.successors)) {
    builder.setInsertionPointToStart(&region.front());
    liftEdge(node, target, next);
  }
  if (op.elseBlock()->without_terminator().empty())
    op.elseBlock()->erase();
  builder.setInsertionPointAfter(op);
}

void Lifter::liftLoop(Node &header, Node *merge) {
  Node *latch = getNode((*header.merge)[1]);
  llvm::SaveAndRestore nested(depth, depth + 1);
  checkNesting(depth);
  if (module.hasFailed())
    return;
  auto liftBody = [&](Node *next) {
    liftSequence(liftBlock(header, next), next);
  };
  // With no way to its continue target, the loop runs once.
  if (!latch->isReached)
    return liftUpTo(merge, [&] { liftBody(merge); });

  liftUpTo(merge, [&] {
    loc = module.locations.get(header.end);
    auto op = scf::WhileOp::create(builder, loc, TypeRange(), ValueRange());
    setControl(op, *header.merge, 2);
    builder.createBlock(&op.getAfter());
    scf::YieldOp::create(builder, loc);
    builder.createBlock(&op.getBefore());
    Value always = arith::ConstantIntOp::create(function.prologue, loc, 1, 1);
    auto condition =
        scf::ConditionOp::create(builder, loc, always, ValueRange());
    builder.setInsertionPoint(condition);
    llvm::SaveAndRestore inner(loop, Loop{&header, merge, condition});
    liftUpTo(&header, [&] {
      if (latch == &header)
        return liftBody(&header);
      liftUpTo(latch, [&] { liftBody(latch); });
      liftSequence(latch, &header);
    });
    builder.setInsertionPointAfter(op);
  });
}

void Lifter::findFallthroughs(Cases &cases) {
  if (llvm::none_of(cases, [](auto &entry) {
        return !entry.first->isExit && entry.first->predecessors > 1;
      }))
    return;
  DenseSet<Node *> seen;
  for (auto &[target, entry] : cases) {
    SmallVector<Node *> pending;
    if (!target->isExit)
      pending.push_back(target);
    while (!pending.empty()) {
      for (Node *successor : pending.pop_back_val()->successors) {
        if (successor->isExit || successor == target)
          continue;
        auto *other = cases.find(successor);
        if (other == cases.end()) {
          if (seen.insert(successor).second)
            pending.push_back(successor);
        } else if (entry.fallsTo != successor) {
          if (entry.fallsTo || other->second.isFallenInto)
            failUnstructured();
          entry.fallsTo = successor;
          other->second.isFallenInto = true;
        }
      }
    }
  }
}

/// Whether `selector` is one of `literals`, or `others` holds if it is given.
Value Lifter::buildMatch(Value selector, ArrayRef<uint64_t> literals,
                         Value others) {
  for (uint64_t literal : literals) {
    Type type = selector.getType();
    Value constant = arith::ConstantIntOp::create(
        builder, loc, type,
        APInt(64, literal).trunc(type.getIntOrFloatBitWidth()));
    Value equal = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq,
                                        selector, constant);
    others = others ? arith::OrIOp::create(builder, loc, others, equal) : equal;
  }
  return others;
}

/// Cases that fall through share a region, where each but the last is skipped
/// by those who enter further down. Nesting them would be as deep as they are
/// many.
void Lifter::liftChain(Node *first, Cases &cases, Value selector,
                       Node *fallback, Node *merge) {
  if (first->isExit) {
    follow(first, merge);
    return;
  }
  SmallVector<Node *> chain = {first};
  while (Node *next = cases[chain.back()].fallsTo)
    chain.push_back(next);
  // The default has no literals to test, so from there on the test is whether
  // the selector belongs to a later case.
  size_t split = llvm::find(chain, fallback) - chain.begin();
  SmallVector<Value> runs(chain.size() - 1);
  Value match;
  for (size_t at = 0; at < std::min(split, runs.size()); ++at)
    runs[at] = match = buildMatch(selector, cases[chain[at]].literals, match);
  match = {};
  for (size_t at = runs.size(); at > split; --at) {
    match = buildMatch(selector, cases[chain[at]].literals, match);
    runs[at - 1] = arith::XOrIOp::create(
        builder, loc, match, arith::ConstantIntOp::create(builder, loc, 1, 1));
  }
  for (size_t at = 0; at < runs.size(); ++at) {
    auto op =
        scf::IfOp::create(builder, loc, runs[at], /*withElseRegion=*/false);
    builder.setInsertionPoint(op.thenYield());
    liftUpTo(chain[at + 1], [&] { liftSequence(chain[at], chain[at + 1]); });
    builder.setInsertionPointAfter(op);
  }
  liftRegion([&] { liftSequence(chain.back(), merge); }, merge);
}

void Lifter::liftSwitch(Node &node, Node *merge) {
  const Inst &inst = *node.terminator;
  Value selector = function.getSignlessValue(inst[0]);
  if (!selector || !isa<IntegerType>(selector.getType()) ||
      selector.getType().isInteger(1)) {
    module.failInvalid(inst, "needs an integer");
    return;
  }
  unsigned width = selector.getType().getIntOrFloatBitWidth();
  Node *fallback = node.successors[0];
  Cases cases;
  for (Node *target : node.successors)
    cases[target];
  size_t size = getLiteralWords(inst);
  for (size_t at = 2; at < inst.operands.size(); at += size + 1)
    cases[getNode(inst[at + size])].literals.push_back(
        llvm::Make_64(inst[at + 1], inst[at]) & llvm::maxUIntN(width));
  findFallthroughs(cases);
  if (module.hasFailed())
    return;
  storeIncoming(node, nullptr);

  // A region of `scf.index_switch` has one value of at most 32 bits. Its other
  // literals are mapped to that one, and wider ones to its number.
  Value key = selector;
  if (width > 32)
    key = arith::ConstantIntOp::create(builder, loc, 0, 32);
  Node *defaultChain = nullptr;
  SmallVector<Node *> chains;
  SmallVector<int64_t> keys;
  for (auto &[first, entry] : cases) {
    if (entry.isFallenInto)
      continue;
    SmallVector<uint64_t> literals;
    for (Node *member = first; member; member = cases[member].fallsTo) {
      llvm::append_range(literals, cases[member].literals);
      if (member == fallback)
        defaultChain = first;
    }
    if (defaultChain == first)
      continue;
    chains.push_back(first);
    uint64_t value = width > 32 ? chains.size() : literals.pop_back_val();
    keys.push_back(static_cast<int64_t>(value));
    if (Value match = buildMatch(selector, literals, {}))
      key = arith::SelectOp::create(
          builder, loc, match,
          arith::ConstantIntOp::create(builder, loc, key.getType(),
                                       APInt(std::min(width, 32U), value)),
          key);
  }
  if (!defaultChain) {
    failUnstructured();
    return;
  }
  if (chains.empty())
    return liftChain(defaultChain, cases, selector, fallback, merge);

  key = arith::IndexCastUIOp::create(builder, loc, builder.getIndexType(), key);
  auto op = scf::IndexSwitchOp::create(builder, loc, TypeRange(), key, keys,
                                       keys.size());
  setControl(op, *node.merge, 1);
  auto fill = [&](Region &region, Node *first) {
    loc = op.getLoc();
    builder.createBlock(&region);
    builder.setInsertionPoint(scf::YieldOp::create(builder, loc));
    liftChain(first, cases, selector, fallback, merge);
  };
  for (auto [region, first] : llvm::zip(op.getCaseRegions(), chains))
    fill(region, first);
  fill(op.getDefaultRegion(), defaultChain);
  builder.setInsertionPointAfter(op);
}

void Lifter::run(ArrayRef<Inst> instructions, SourcePosition position) {
  splitBlocks(instructions, position);
  linkBlocks();
  if (module.hasFailed())
    return;
  countPredecessors();
  liftRegion([&] { liftSequence(&nodes.front(), nullptr); }, nullptr);
  if (liftedCount != reachedCount ||
      llvm::any_of(nodes, [](const Node &node) { return bool(node.label); }))
    failUnstructured();
}

void importer::liftControlFlow(FunctionImporter &function,
                               ArrayRef<Inst> blocks, SourcePosition position) {
  Lifter(function).run(blocks, position);
}
