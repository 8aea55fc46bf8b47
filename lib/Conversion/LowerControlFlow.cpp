// Regions and jumps. Each `scf` op becomes one construct with a merge block of
// its own, whose arguments are the op's results.

#include "FunctionLowering.h"
#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::shader;

using llvm::SaveAndRestore;

static ArrayAttr getControl(Operation *op) {
  return getDialect(op).getControlAttrHelper().getAttr(op);
}

static ValueRange getYielded(Region &region) {
  return region.empty() ? ValueRange() : region.front().back().getOperands();
}

//===----------------------------------------------------------------------===//
// Blocks and their arguments
//===----------------------------------------------------------------------===//

Type FunctionLowering::getCarriedType(Type type) {
  Type converted = convert(type);
  return isUpstreamType(converted) ? converted : builder.getNoneType();
}

SmallVector<Value> FunctionLowering::carry(ValueRange values) {
  SmallVector<Value> carried = lookup(values);
  for (Value &value : carried)
    if (!isUpstreamType(value.getType()))
      value = ext::CarryOp::create(builder, value.getLoc(),
                                   builder.getNoneType(), value);
  return carried;
}

void FunctionLowering::mapCarried(ValueRange values, ValueRange carried) {
  for (auto [value, arrived] : llvm::zip_equal(values, carried)) {
    Type type = convert(value.getType());
    mapping[value] =
        type == arrived.getType()
            ? arrived
            : ext::CarryOp::create(builder, value.getLoc(), type, arrived);
  }
}

/// Adds a block straight after the current one, which keeps every block behind
/// its dominators.
Block *FunctionLowering::addBlock() {
  Block *current = builder.getInsertionBlock();
  auto *block = new Block();
  current->getParent()->getBlocks().insertAfter(current->getIterator(), block);
  return block;
}

void FunctionLowering::branch(Location loc, Target &target,
                              ValueRange arguments) {
  target.isReached = true;
  if (target.block->getParent() == builder.getInsertionBlock()->getParent())
    spirv::BranchOp::create(builder, loc, target.block, arguments);
  else if (innermostSwitch && &target == &innermostSwitch->merge)
    ext::BreakSwitchOp::create(builder, loc, arguments);
  else if (&target == &innermostLoop->merge)
    ext::BreakOp::create(builder, loc, arguments);
  else
    ext::ContinueOp::create(builder, loc, arguments);
}

//===----------------------------------------------------------------------===//
// Constructs
//===----------------------------------------------------------------------===//

/// The control of `op` as upstream's enum, if that can hold it.
template <typename Enum>
static std::optional<Enum> getUpstreamControl(Operation *op) {
  ArrayAttr control = getControl(op);
  if (!control || control.empty())
    return Enum::None;
  auto mask = dyn_cast<StringAttr>(control[0]);
  // Upstream prints a mask of several bits, but does not parse one.
  return mask && control.size() == 1 && !mask.getValue().contains('|')
             ? spirv::symbolizeEnum<Enum>(mask.getValue())
             : std::nullopt;
}

/// A construct prints no attributes, so its merge op holds them.
void FunctionLowering::addMerge(Construct &construct) {
  Location loc = construct.source->getLoc();
  Block *block = builder.createBlock(&construct.op->getRegion(0),
                                     construct.op->getRegion(0).end());
  for (Type type : construct.op->getResultTypes())
    block->addArgument(type, loc);
  auto merge = spirv::MergeOp::create(builder, loc, block->getArguments());
  if (DictionaryAttr decorations = getDecorations(construct.owner))
    getDialect(merge).getDecorationsAttrHelper().setAttr(merge, decorations);
  construct.merge.block = block;
}

template <typename Op, typename Enum>
static Op createConstruct(OpBuilder &builder, Operation *source,
                          TypeRange types) {
  return Op::create(builder, source->getLoc(), types,
                    getUpstreamControl<Enum>(source).value_or(Enum::None));
}

template <typename Enum>
static void keepOtherControl(Operation *source, Block *merge) {
  if (!getUpstreamControl<Enum>(source))
    getDialect(source).getControlAttrHelper().setAttr(&merge->back(),
                                                      getControl(source));
}

/// Leaves the builder in the header.
FunctionLowering::Construct FunctionLowering::beginSelection(Operation *source,
                                                             Operation *owner) {
  auto types = llvm::map_to_vector(
      owner->getResultTypes(), [&](Type type) { return getCarriedType(type); });
  ++nesting;
  Construct construct;
  construct.op = createConstruct<spirv::SelectionOp, spirv::SelectionControl>(
      builder, source, types);
  construct.source = source;
  construct.owner = owner;
  addMerge(construct);
  keepOtherControl<spirv::SelectionControl>(source, construct.merge.block);
  builder.createBlock(construct.merge.block);
  return construct;
}

/// Leaves the builder in the header, whose arguments start as `initial`.
FunctionLowering::Loop FunctionLowering::beginLoop(Operation *source,
                                                   Operation *owner,
                                                   ValueRange initial) {
  auto types = llvm::map_to_vector(
      owner->getResultTypes(), [&](Type type) { return getCarriedType(type); });
  ++nesting;
  Loop loop;
  loop.op = createConstruct<spirv::LoopOp, spirv::LoopControl>(builder, source,
                                                               types);
  loop.source = source;
  loop.owner = owner;
  loop.initial = initial;
  addMerge(loop);
  keepOtherControl<spirv::LoopControl>(source, loop.merge.block);
  loop.next.block = builder.createBlock(loop.merge.block);
  loop.header = builder.createBlock(
      loop.next.block, initial.getTypes(),
      SmallVector<Location>(initial.size(), source->getLoc()));
  builder.createBlock(loop.header);
  spirv::BranchOp::create(builder, source->getLoc(), loop.header, initial);
  builder.setInsertionPointToEnd(loop.header);
  return loop;
}

FunctionLowering::Flow FunctionLowering::endConstruct(Construct &construct) {
  --nesting;
  targets.erase(construct.owner);
  builder.setInsertionPointToEnd(construct.op->getBlock());
  if (!construct.merge.isReached) {
    builder.terminate(construct.op->getLoc(),
                      builder.getForm(Opcode::Unreachable, 0), {});
    return Flow::Ends;
  }
  mapCarried(construct.owner->getResults(), construct.op->getResults());
  return Flow::Continues;
}

FunctionLowering::Flow FunctionLowering::endLoop(Loop &loop) {
  // Even a loop that never repeats needs its back edge.
  if (!loop.next.isReached) {
    builder.setInsertionPointToEnd(loop.next.block);
    spirv::BranchOp::create(builder, loop.op->getLoc(), loop.header,
                            loop.initial);
  }
  return endConstruct(loop);
}

/// The arguments of the merge block when the source op ends with `results`.
SmallVector<Value> FunctionLowering::getExitValues(Construct &construct,
                                                   ValueRange results) {
  if (construct.owner == construct.source)
    return carry(results);
  SmallVector<Value> values(getYielded(construct.owner->getRegion(0)));
  for (Value &value : values)
    if (value.getDefiningOp() == construct.source)
      value = results[cast<OpResult>(value).getResultNumber()];
  return carry(values);
}

//===----------------------------------------------------------------------===//
// Selections
//===----------------------------------------------------------------------===//

LogicalResult FunctionLowering::lowerArm(Region &region, Construct &construct) {
  Flow flow = region.empty() ? Flow::Continues : lowerOps(region.front());
  if (flow == Flow::Continues)
    branch(construct.op->getLoc(), construct.merge,
           getExitValues(construct, getYielded(region)));
  return failure(flow == Flow::Failed);
}

FunctionLowering::Flow FunctionLowering::lowerTwoWay(Operation *op,
                                                     Value condition,
                                                     Region &first,
                                                     Region &second) {
  Construct construct = beginSelection(op, op);
  Block *header = builder.getInsertionBlock();
  std::array<Block *, 2> successors{};
  std::array<SmallVector<Value>, 2> arguments;
  // One empty arm goes straight to the merge block; both cannot.
  for (auto [index, region] : {std::pair(0, &first), std::pair(1, &second)}) {
    if (successors[0] != construct.merge.block &&
        (region->empty() ||
         llvm::all_of(region->front().without_terminator(),
                      [](Operation &inner) { return isLazy(&inner); }))) {
      builder.setInsertionPointToEnd(header);
      successors[index] = construct.merge.block;
      arguments[index] = carry(getYielded(*region));
      construct.merge.isReached = true;
      continue;
    }
    successors[index] = builder.createBlock(construct.merge.block);
    if (failed(lowerArm(*region, construct)))
      return Flow::Failed;
  }
  builder.setInsertionPointToEnd(header);
  spirv::BranchConditionalOp::create(builder, op->getLoc(), condition,
                                     successors[0], arguments[0], successors[1],
                                     arguments[1]);
  return endConstruct(construct);
}

Value FunctionLowering::selectByBranch(Operation *op, ValueRange operands) {
  Construct construct = beginSelection(op, op);
  Block *chosen = addBlock();
  spirv::BranchConditionalOp::create(builder, op->getLoc(), operands[0], chosen,
                                     ValueRange(), construct.merge.block,
                                     carry(op->getOperand(2)));
  builder.setInsertionPointToEnd(chosen);
  branch(op->getLoc(), construct.merge, carry(op->getOperand(1)));
  endConstruct(construct);
  return lookup(op->getResult(0));
}

FunctionLowering::Flow FunctionLowering::lowerIf(scf::IfOp op) {
  auto getLoneBreak = [](Region &region) {
    auto first = llvm::find_if_not(
        region.getOps(), [](Operation &inner) { return isLazy(&inner); });
    return first == region.op_end() ? BreakOp() : dyn_cast<BreakOp>(*first);
  };
  if (!getControl(op) && !getDecorations(op)) {
    if (BreakOp jump = getLoneBreak(op.getThenRegion()))
      return lowerConditionalBreak(op, jump, /*breaksIfTrue=*/true);
    if (BreakOp jump = getLoneBreak(op.getElseRegion()))
      return lowerConditionalBreak(op, jump, /*breaksIfTrue=*/false);
  }
  return lowerTwoWay(op, lookup(op.getCondition()), op.getThenRegion(),
                     op.getElseRegion());
}

FunctionLowering::Flow FunctionLowering::lowerSwitch(scf::IndexSwitchOp op,
                                                     Operation *owner) {
  Location loc = op.getLoc();
  Value selector = lookup(op.getArg());
  // An index has 32 bits, so the first of the cases that wrap to a value wins.
  SmallVector<int32_t> literals;
  SmallVector<Region *> regions;
  DenseSet<int64_t> seen;
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    if (!seen.insert(static_cast<int32_t>(value)).second)
      continue;
    literals.push_back(static_cast<int32_t>(value));
    regions.push_back(&region);
  }
  if (owner == op && regions.empty())
    return lowerInline(op.getDefaultBlock(), op.getResults());
  if (owner == op && regions.size() == 1) {
    Value isCase = builder.emit(loc, Opcode::IEqual, builder.getI1Type(),
                                {selector, builder.getIndex(literals.front())});
    return lowerTwoWay(op, isCase, *regions.front(), op.getDefaultRegion());
  }
  if (regions.size() < 2) {
    // No switch is made for the breaks to leave, so the block needs a construct
    // of its own. A loop would catch the jumps to the loop around it.
    WalkResult leaves = op.walk([&](BreakOp jump) {
      return targets.contains(jump.getTarget()) ? WalkResult::interrupt()
                                                : WalkResult::advance();
    });
    return lowerOnce(cast<BlockOp>(owner), leaves.wasInterrupted());
  }

  Construct construct = beginSelection(op, owner);
  Block *header = builder.getInsertionBlock();
  SaveAndRestore<Construct *> inSwitch(innermostSwitch, &construct);
  targets[owner] = &construct.merge;
  regions.push_back(&op.getDefaultRegion());
  SmallVector<Block *> blocks;
  for (Region *region : regions) {
    blocks.push_back(builder.createBlock(construct.merge.block));
    if (failed(lowerArm(*region, construct)))
      return Flow::Failed;
  }
  Block *otherwise = blocks.pop_back_val();
  builder.setInsertionPointToEnd(header);
  spirv::SwitchOp::create(builder, loc, selector, otherwise, ValueRange(),
                          ArrayRef(literals), blocks,
                          SmallVector<ValueRange>(blocks.size()));
  return endConstruct(construct);
}

//===----------------------------------------------------------------------===//
// Loops and labelled blocks
//===----------------------------------------------------------------------===//

FunctionLowering::Flow FunctionLowering::lowerIteration(scf::WhileOp op,
                                                        Loop &loop) {
  mapCarried(op.getBeforeArguments(), loop.header->getArguments());
  if (Flow flow = lowerOps(*op.getBeforeBody()); flow != Flow::Continues)
    return flow;

  scf::ConditionOp test = op.getConditionOp();
  for (auto [argument, value] :
       llvm::zip(op.getAfterArguments(), test.getArgs())) {
    Value lowered = lookup(value);
    mapping[argument] = lowered;
  }
  if (!matchPattern(test.getCondition(), m_One())) {
    // The test of a continue construct is the back edge itself.
    Block *repeat = loop.isContinued ? loop.header : addBlock();
    SmallVector<Value> arguments;
    if (loop.isContinued)
      arguments = carry(getYielded(op.getAfter()));
    loop.merge.isReached = true;
    spirv::BranchConditionalOp::create(
        builder, test.getLoc(), lookup(test.getCondition()), repeat, arguments,
        loop.merge.block, getExitValues(loop, test.getArgs()));
    if (loop.isContinued)
      return Flow::Ends;
    builder.setInsertionPointToEnd(repeat);
  }

  if (Flow flow = lowerOps(*op.getAfterBody()); flow != Flow::Continues)
    return flow;
  Location loc = op.getYieldOp().getLoc();
  if (!loop.isContinued) {
    branch(loc, loop.next, {});
    builder.setInsertionPointToEnd(loop.next.block);
  }
  spirv::BranchOp::create(builder, loc, loop.header,
                          carry(getYielded(op.getAfter())));
  return Flow::Ends;
}

FunctionLowering::Flow FunctionLowering::lowerWhile(scf::WhileOp op,
                                                    Operation *owner) {
  Loop loop = beginLoop(op, owner, carry(op.getInits()));
  SaveAndRestore<Loop *> inLoop(innermostLoop, &loop);
  SaveAndRestore<Construct *> inSwitch(innermostSwitch, nullptr);
  targets[owner] = &loop.merge;
  if (lowerIteration(op, loop) == Flow::Failed)
    return Flow::Failed;
  return endLoop(loop);
}

/// Makes `block` a loop that runs once, or a switch with only a default.
FunctionLowering::Flow FunctionLowering::lowerOnce(BlockOp block,
                                                   bool asSwitch) {
  if (asSwitch) {
    Construct construct = beginSelection(block, block);
    Block *body = addBlock();
    spirv::SwitchOp::create(builder, block.getLoc(), builder.getIndex(0), body,
                            ValueRange(), DenseIntElementsAttr());
    builder.setInsertionPointToEnd(body);
    SaveAndRestore<Construct *> inSwitch(innermostSwitch, &construct);
    targets[block] = &construct.merge;
    if (failed(lowerArm(block.getRegion(), construct)))
      return Flow::Failed;
    return endConstruct(construct);
  }
  Loop loop = beginLoop(block, block, {});
  SaveAndRestore<Loop *> inLoop(innermostLoop, &loop);
  SaveAndRestore<Construct *> inSwitch(innermostSwitch, nullptr);
  targets[block] = &loop.merge;
  if (failed(lowerArm(block.getRegion(), loop)))
    return Flow::Failed;
  return endLoop(loop);
}

/// Leaves the builder in the continue block, where the rest of the iteration
/// goes.
FunctionLowering::Flow FunctionLowering::lowerContinuedBlock(BlockOp block) {
  Target &next = innermostLoop->next;
  innermostLoop->isContinued = true;
  for (Type type : block.getResultTypes())
    next.block->addArgument(getCarriedType(type), block.getLoc());
  targets[block] = &next;
  Flow flow = lowerOps(*block.getBody());
  targets.erase(block);
  if (flow == Flow::Continues)
    branch(block.getLoc(), next, carry(getYielded(block.getRegion())));
  if (flow == Flow::Failed || !next.isReached)
    return flow;
  builder.setInsertionPointToEnd(next.block);
  mapCarried(block.getResults(), next.block->getArguments());
  return Flow::Continues;
}

FunctionLowering::Flow FunctionLowering::lowerInline(Block &block,
                                                     ValueRange results) {
  Flow flow = lowerOps(block);
  if (flow == Flow::Continues)
    for (auto [result, value] :
         llvm::zip(results, lookup(block.back().getOperands())))
      mapping[result] = value;
  return flow;
}

FunctionLowering::Flow FunctionLowering::lowerBlock(BlockOp block) {
  if (block.getLabel().use_empty())
    return lowerInline(*block.getBody(), block.getResults());
  if (Operation *wrapped = getWrappedConstruct(block)) {
    if (auto loop = dyn_cast<scf::WhileOp>(wrapped))
      return lowerWhile(loop, block);
    return lowerSwitch(cast<scf::IndexSwitchOp>(wrapped), block);
  }
  if (innermostLoop && !innermostLoop->isContinued && getContinuedLoop(block))
    return lowerContinuedBlock(block);
  return lowerOnce(block, /*asSwitch=*/false);
}

/// naga reads the signedness of an atomic from the type in memory, which no
/// cast can change. So on unsigned memory this is a loop of compare-exchanges.
Value FunctionLowering::lowerSignedAtomic(Operation *op,
                                          const GenericForm &form) {
  SmallVector<Value> operands = lookup(op->getOperands());
  Type type = op->getResult(0).getType();
  auto pointer =
      op->getNumOperands() == 2
          ? dyn_cast<PointerType>(getShaderSpelling(operands[0].getType()))
          : PointerType();
  auto semantics = dyn_cast<IntegerAttr>(form.list[2]);
  if (!type.isInteger() || type.isSignedInteger() || !isUpstreamType(type) ||
      !pointer || pointer.getStorage() == spv::StorageClass::Image ||
      !semantics || !isa<IntegerAttr>(form.list[1]) ||
      !isa<UnitAttr>(form.list[0]))
    return emitFor(op, form, operands);

  Location loc = op->getLoc();
  Attribute unit = builder.getUnitAttr();
  Attribute scope = form.list[1];
  Attribute relaxed = builder.getI32IntegerAttr(0);
  Value first = builder.emit(loc, Opcode::AtomicLoad, type, operands[0],
                             {scope, relaxed});
  Loop loop = beginLoop(op, op, first);
  Value expected = loop.header->getArgument(0);
  Value wanted = builder.emit(loc,
                              form.instruction->code == Opcode::AtomicSMin
                                  ? Opcode::GlslSMin
                                  : Opcode::GlslSMax,
                              type, {expected, operands[1]});
  Value found =
      builder.emit(loc,
                   builder.getForm(Opcode::AtomicCompareExchange, 1,
                                   {scope, semantics, relaxed, unit, unit}),
                   type, {operands[0], wanted, expected});
  Value isDone =
      builder.emit(loc, Opcode::IEqual, builder.getI1Type(), {found, expected});
  spirv::BranchConditionalOp::create(builder, loc, isDone, loop.merge.block,
                                     ValueRange(found), loop.next.block,
                                     ValueRange());
  builder.setInsertionPointToEnd(loop.next.block);
  spirv::BranchOp::create(builder, loc, loop.header, found);
  loop.merge.isReached = true;
  endConstruct(loop);
  return lookup(op->getResult(0));
}

//===----------------------------------------------------------------------===//
// Jumps
//===----------------------------------------------------------------------===//

FunctionLowering::Flow FunctionLowering::lowerBreak(BreakOp op) {
  Target *target = targets.lookup(op.getTarget());
  if ((innermostSwitch && target == &innermostSwitch->merge) ||
      (innermostLoop &&
       (target == &innermostLoop->merge || target == &innermostLoop->next))) {
    branch(op.getLoc(), *target, carry(op.getValues()));
    return Flow::Ends;
  }
  emitError(op.getLoc(), "this break leaves more than SPIR-V allows at once")
          .attachNote()
      << "run --shader-legalize-breaks first";
  return Flow::Failed;
}

/// A branch that leaves a construct on one side needs no merge block.
FunctionLowering::Flow
FunctionLowering::lowerConditionalBreak(scf::IfOp op, BreakOp jump,
                                        bool breaksIfTrue) {
  Value condition = lookup(op.getCondition());
  Block *current = builder.getInsertionBlock();
  Block *stay = addBlock();
  Block *leave = addBlock();
  builder.setInsertionPointToEnd(leave);
  if (lowerBreak(jump) == Flow::Failed)
    return Flow::Failed;

  // What the jump's values need goes before the branch, so that the block holds
  // only the jump. Within one region the block is not needed at all.
  current->getOperations().splice(current->end(), leave->getOperations(),
                                  leave->begin(), std::prev(leave->end()));
  SmallVector<Value> arguments;
  if (auto direct = dyn_cast<spirv::BranchOp>(leave->back())) {
    arguments = direct.getTargetOperands();
    Block *target = direct.getTarget();
    std::exchange(leave, target)->erase();
  }
  builder.setInsertionPointToEnd(current);
  if (breaksIfTrue)
    spirv::BranchConditionalOp::create(builder, op.getLoc(), condition, leave,
                                       arguments, stay, ValueRange());
  else
    spirv::BranchConditionalOp::create(builder, op.getLoc(), condition, stay,
                                       ValueRange(), leave, arguments);
  builder.setInsertionPointToEnd(stay);
  Region &other = breaksIfTrue ? op.getElseRegion() : op.getThenRegion();
  return other.empty() ? Flow::Continues
                       : lowerInline(other.front(), op.getResults());
}

FunctionLowering::Flow FunctionLowering::lowerReturn(Operation *op) {
  SmallVector<Value> values = lookup(op->getOperands());
  if (values.size() > 1)
    values = {builder.emit(op->getLoc(), Opcode::CompositeConstruct,
                           function.getResultTypes().front(), values)};
  builder.terminate(
      op->getLoc(),
      builder.getForm(values.empty() ? Opcode::Return : Opcode::ReturnValue,
                      values.size()),
      values);
  return Flow::Ends;
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

FunctionLowering::Flow FunctionLowering::lowerOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, Flow>(op)
      .Case([&](scf::IfOp inner) { return lowerIf(inner); })
      .Case([&](scf::WhileOp inner) { return lowerWhile(inner, op); })
      .Case([&](scf::IndexSwitchOp inner) { return lowerSwitch(inner, op); })
      .Case([&](BlockOp inner) { return lowerBlock(inner); })
      .Case([&](BreakOp inner) { return lowerBreak(inner); })
      .Case<LeaveOp, ReturnOp, func::ReturnOp>(
          [&](Operation *) { return lowerReturn(op); })
      .Case([&](TerminateOp inner) {
        ArrayAttr list = inner.getLayoutAttr();
        builder.terminate(
            op->getLoc(),
            list ? builder.getForm(getOpcode(inner), 0, list.getValue())
                 : builder.getForm(getOpcode(inner), op->getNumOperands()),
            lookup(op->getOperands()));
        return Flow::Ends;
      })
      .Case([&](ub::UnreachableOp) {
        builder.terminate(op->getLoc(), builder.getForm(Opcode::Unreachable, 0),
                          {});
        return Flow::Ends;
      })
      .Default([&](Operation *) {
        return succeeded(lowerValueOp(op)) ? Flow::Continues : Flow::Failed;
      });
}

FunctionLowering::Flow FunctionLowering::lowerOps(Block &block) {
  // The exporter would refuse it too, but only after a walk as deep as the
  // input.
  if (nesting > kMaxNesting) {
    emitError(block.getParentOp()->getLoc())
        << "this exceeds SPIR-V's limit of " << kMaxNesting
        << " levels of nested control flow";
    return Flow::Failed;
  }
  for (Operation &op : block) {
    if (isLazy(&op) || isa<scf::YieldOp, scf::ConditionOp, YieldOp>(op))
      continue;
    if (Flow flow = lowerOp(&op); flow != Flow::Continues)
      return flow;
  }
  return Flow::Continues;
}

LogicalResult FunctionLowering::run(Block &body) {
  for (auto [argument, lowered] :
       llvm::zip(body.getArguments(), function.getArguments())) {
    lowered.setLoc(argument.getLoc());
    mapping[argument] = lowered;
  }
  if (lowerOps(body) == Flow::Failed)
    return failure();
  builder.finish();
  return success();
}
