// One walk in program order computes each shadow next to its value. Shadows
// cross control flow in variables, which a promotion then turns into results,
// and cross calls as further parameters and results. The analyses know ops and
// values by their addresses, so none is erased before the end.

#include "Instrument.h"
#include "../Insert/Arithmetic.h"
#include "../Insert/Subjects.h"
#include "Lanes.h"
#include "Propagate.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Transforms/OtherPlaces.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;
using Values = Emitter::Values;

static ArrayRef<Plane> getPlanes(const Doubt *doubt) {
  return ArrayRef(kPlanes).take_front(!doubt ? 0 : doubt->hasBits ? 2 : 1);
}

namespace {
class Instrumenter {
public:
  Instrumenter(const Program &program, const Origins &origins,
               const Reach &reach, ShadowVariables &variables,
               WorkgroupShadow &workgroup, bool goesOn)
      : program(program), origins(origins), reach(reach), variables(variables),
        workgroup(workgroup), goesOn(goesOn) {}

  void run();

private:
  ShadowBuilder before(Operation *op) const {
    return {op, program.leaves, program.symbols};
  }
  ShadowBuilder after(Operation *op) const {
    ShadowBuilder emit = before(op);
    emit.setInsertionPointAfter(op);
    return emit;
  }
  void define(Value value, Shadow shadow);
  /// Appends the planes that `doubt` calls for.
  void appendPlanes(ShadowBuilder &emit, Value value, const Doubt *doubt,
                    Values &to);

  void extendSignature(FunctionOpInterface function);
  void visit(Operation *op, FunctionOpInterface function);
  void routeFlow(Operation *op, const Flow &flow);
  void visitCall(func::CallOp call, func::FuncOp callee);
  void visitTouch(Operation *op, const Touch &touch);
  void visitValues(Operation *op);
  Shadow addSource(ShadowBuilder &emit, Operation *op, const Source &source,
                   Shadow shadow);
  void check(Operation *op, const Use &use);
  void excuse(Operation *op);
  std::string describe(const Use &use, Location loc) const;

  const Program &program;
  const Origins &origins;
  const Reach &reach;
  ShadowVariables &variables;
  WorkgroupShadow &workgroup;
  bool goesOn;
  DenseMap<Value, Shadow> shadows;
  /// For an operand that crosses control flow, the variables for its shadow.
  DenseMap<OpOperand *, Shadow> routes;
  SmallVector<std::pair<Operation *, Values>> replacements;
};
} // namespace

void Instrumenter::define(Value value, Shadow shadow) {
  const Doubt *doubt = reach.find(value);
  if (doubt && shadow.tag)
    shadows[value] = {shadow.tag, doubt->hasBits ? shadow.known : Value(),
                      shadow.bounds};
}

void Instrumenter::appendPlanes(ShadowBuilder &emit, Value value,
                                const Doubt *doubt, Values &to) {
  for (Plane plane : getPlanes(doubt))
    to.push_back(
        emit.orZero(shadows.lookup(value)[plane], value.getType(), plane));
}

//===----------------------------------------------------------------------===//
// Control flow and calls
//===----------------------------------------------------------------------===//

void Instrumenter::routeFlow(Operation *op, const Flow &flow) {
  ShadowBuilder emit = before(op);
  Shadow holders;
  for (Value target : flow.targets)
    for (Plane plane : getPlanes(reach.find(target)))
      if (!holders[plane])
        holders[plane] = emit.variable(
            program.leaves.getShadowType(target.getType(), plane));
  if (!holders.tag)
    return;
  for (OpOperand *source : flow.sources)
    routes[source] = holders;
  for (Value target : flow.targets) {
    emit.setInsertionPointAfterValue(target);
    Shadow arrived;
    for (Plane plane : getPlanes(reach.find(target)))
      arrived[plane] = emit.load(holders[plane]);
    define(target, arrived);
  }
}

/// After the program's own parameters come, for each, its planes and then the
/// pointers to the planes of what it points to. Results are alike.
void Instrumenter::extendSignature(FunctionOpInterface function) {
  auto addArgument = [&](Type type) {
    unsigned index = function.getNumArguments();
    [[maybe_unused]] LogicalResult added = function.insertArgument(
        index, type, nullptr, UnknownLoc::get(function.getContext()));
    assert(succeeded(added) && "a func.func takes any parameter");
    return function.getArgument(index);
  };
  for (Value argument : llvm::to_vector_of<Value>(function.getArguments())) {
    Shadow shadow;
    for (Plane plane : getPlanes(reach.find(argument)))
      shadow[plane] =
          addArgument(program.leaves.getShadowType(argument.getType(), plane));
    define(argument, shadow);
    if (const Object *object = program.resolve(argument).object)
      for (Plane plane : variables.getPlanes(*object))
        variables.setParameter(
            *object, plane,
            addArgument(variables.getPointerType(*object, plane)));
  }
  for (auto [index, type] :
       llvm::enumerate(llvm::to_vector(function.getResultTypes()))) {
    for (Plane plane : getPlanes(reach.findResult(function, index))) {
      [[maybe_unused]] LogicalResult added = function.insertResult(
          function.getNumResults(), program.leaves.getShadowType(type, plane),
          nullptr);
      assert(succeeded(added) && "a func.func takes any result");
    }
  }
}

void Instrumenter::visitCall(func::CallOp call, func::FuncOp callee) {
  if (call.getCalleeType() == callee.getFunctionType())
    return;
  ShadowBuilder emit = before(call);
  Values operands(call.getOperands());
  for (auto [operand, argument] :
       llvm::zip_first(call.getOperands(), callee.getArguments())) {
    appendPlanes(emit, operand, reach.find(argument), operands);
    if (Part part = program.resolve(operand)) {
      Value isInside;
      Shadow pointers = variables.access(emit, part, isInside);
      for (Plane plane : variables.getPlanes(*part.object))
        operands.push_back(pointers[plane]);
    }
  }
  auto extended = func::CallOp::create(emit, callee, operands);
  // Decorations are of a sole result, which is now a part of a struct.
  if (extended.getNumResults() == call.getNumResults())
    extended->setDiscardableAttrs(call->getDiscardableAttrDictionary());
  unsigned next = call.getNumResults();
  replacements.emplace_back(call, extended.getResults().take_front(next));
  for (OpResult result : call.getResults()) {
    Shadow shadow;
    for (Plane plane :
         getPlanes(reach.findResult(callee, result.getResultNumber())))
      shadow[plane] = extended.getResult(next++);
    define(result, shadow);
  }
}

//===----------------------------------------------------------------------===//
// Memory and values
//===----------------------------------------------------------------------===//

/// Whether an atomic leaves its `value`, whatever was there. Null if it is of a
/// kind that never does.
static Value absorbs(Emitter &emit, Operation *op, Value value) {
  std::optional<Extreme> extreme = getExtreme(op);
  auto atomic = dyn_cast<AtomicOp>(op);
  if (getOpcode(op) == Opcode::AtomicOr ||
      (atomic && atomic.getKind() == Combiner::Or))
    extreme = Extreme{/*isMax=*/true, /*isSigned=*/false};
  if (!extreme || !value)
    return {};
  APInt end = APInt::getZero(checks::getWidth(value));
  end.setBitVal(end.getBitWidth() - 1, extreme->isSigned);
  if (extreme->isMax)
    end.flipAllBits();
  value = emit.signless(value);
  return emit.equal(value, emit.like(value, end.getSExtValue()));
}

void Instrumenter::visitTouch(Operation *op, const Touch &touch) {
  Part part = program.resolve(touch.pointer);
  if (!part)
    return;
  bool isShared = part.object->isWorkgroup();
  // Whoever sees what another has written must also see its shadow. So that is
  // written before the access, and read after it.
  if (touch.loaded && reach.find(touch.loaded)) {
    ShadowBuilder emit = touch.overwrites ? before(op) : after(op);
    define(touch.loaded, isShared ? Shadow{workgroup.load(emit, part), nullptr}
                                  : variables.load(emit, part));
  }
  ShadowBuilder emit = before(op);
  Shadow stored = touch.stored ? shadows.lookup(touch.stored) : Shadow();
  auto store = [&] {
    if (isShared)
      workgroup.store(emit, part, stored);
    else
      variables.store(emit, part, stored);
  };
  if (touch.overwrites)
    return store();
  if (Value leavesOwn = absorbs(emit, op, touch.stored))
    emit.ifThen(leavesOwn, store);
  if (stored.tag && !stored.known && reach.findStored(*part.object))
    emit.ifThen(emit.isSet(emit.joinAll(stored.tag, part.type)), store);
}

Shadow Instrumenter::addSource(ShadowBuilder &emit, Operation *op,
                               const Source &source, Shadow shadow) {
  Type type = op->getResult(0).getType();
  if (choosesLane(op)) {
    Value isActive = isSourceActive(emit, cast<InstrOp>(op));
    Value theirs = emit.orZero(shadow.tag, type);
    return {emit.select(isActive, theirs, emit.splat(type, source.tag)),
            emit.onlyIf(isActive, shadow.known)};
  }
  // Shadows are computed from values too, and poison would spread to them.
  if (isa<ub::PoisonOp>(op) && !isa<PointerType>(type))
    replacements.emplace_back(op, Values{emit.zero(type)});
  if (source.parts.empty())
    return {emit.splat(type, source.tag), nullptr};
  Values parts;
  for (int64_t index : llvm::seq<int64_t>(source.parts.size())) {
    Type part = getPartType(type, index);
    parts.push_back(source.parts[index]
                        ? emit.splat(part, source.tag)
                        : emit.orZero(emit.extract(shadow.tag, index), part));
  }
  return {ConstructOp::create(
              emit, program.leaves.getShadowType(type, Plane::Tag), parts),
          shadow.known};
}

void Instrumenter::visitValues(Operation *op) {
  if (llvm::none_of(op->getResults(),
                    [&](Value result) { return reach.find(result); }))
    return;
  ShadowBuilder emit = after(op);
  SmallVector<Shadow, 1> results =
      propagate(emit, op, getRule(op, program.leaves),
                llvm::map_to_vector(op->getOperands(), [&](Value value) {
                  return shadows.lookup(value);
                }));
  if (const Source *source = origins.find(op->getResult(0)))
    results.front() = addSource(emit, op, *source, results.front());
  for (auto [value, shadow] : llvm::zip_equal(op->getResults(), results))
    define(value, shadow);
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

std::string Instrumenter::describe(const Use &use, Location loc) const {
  if (use.kind != Use::Kind::Store)
    return use.kind == Use::Kind::Branch ? "decides a branch"
                                         : "decides an address";
  if (!use.target)
    return "decides how much is drawn";
  auto pointer = dyn_cast<PointerType>(use.target.getType());
  spv::StorageClass storage =
      pointer ? pointer.getStorage() : spv::StorageClass::Image;
  StringRef noun = storage == spv::StorageClass::Image    ? "an image"
                   : storage == spv::StorageClass::Output ? "an output"
                                                          : "a buffer";
  Place place(use.target, program.symbols);
  StringRef name = place.getName();
  while (name.consume_back("[]")) {
  }
  return "is stored to " + (name.empty() ? place.describe(noun, loc, false)
                                         : ("`" + name + "`").str());
}

void Instrumenter::check(Operation *op, const Use &use) {
  Value tags = shadows.lookup(use.value).tag;
  if (!tags)
    return;
  const Doubt &doubt = *reach.find(use.value);
  ShadowBuilder emit = before(op);
  emit.setLoc(getAccessLocation(op));
  Type type = use.value.getType();
  Value tag;
  if (program.leaves.isFlat(type)) {
    for (auto [leaf, path] : llvm::enumerate(Leaves::getPaths(type)))
      if (leaf < use.count && doubt.leaves[leaf])
        tag = emit.join(tag, emit.extract(tags, path));
  } else {
    tag = emit.joinAll(tags, type);
  }
  if (!tag)
    return;

  // Origins with one message share a check, which picks their place.
  llvm::MapVector<StringRef, SmallVector<Tag>> groups;
  for (Tag origin : doubt.origins)
    groups[origins.get(origin).subject].push_back(origin);
  for (auto &[subject, group] : groups) {
    OtherPlaces places(op->getContext());
    Value fails;
    Value which;
    for (Tag member : group) {
      const Origin &origin = origins.get(member);
      Value number =
          emit.i32(origin.label.empty()
                       ? places.add("where it starts is not known", nullptr)
                       : places.add(origin.label, origin.loc, origin.function));
      Value matches = emit.isFrom(tag, member, doubt.origins);
      which = fails ? emit.select(matches, number, which) : number;
      fails = fails ? emit.bitOr(fails, matches) : matches;
    }
    auto assertion = AssertOp::create(
        emit, emit.bitNot(fails),
        shaderdialect::report::escapeMessage(subject.str() + " " +
                                             describe(use, emit.getLoc())),
        ValueRange());
    if (llvm::any_of(group, [&](Tag member) {
          return !origins.get(member).label.empty();
        }))
      places.attach(assertion, group.size() > 1 ? which : Value());
    classify(assertion,
             (isLane(group.front()) ? checks::kLane : checks::kUninit).name,
             goesOn);
  }
}

/// Where an undefined divisor or amount is one that the op does not allow, it
/// becomes 1. The result is undefined either way, and is reported at its use.
void Instrumenter::excuse(Operation *op) {
  Value operand = op->getOperand(1);
  Value tag = shadows.lookup(operand).tag;
  if (!tag)
    return;
  ShadowBuilder emit = before(op);
  Value number = emit.signless(operand);
  Value isBad =
      checks::isShift(op)
          ? emit.atMost(emit.like(number, checks::getWidth(op->getOperand(0))),
                        number)
          : emit.equal(number, emit.like(number, 0));
  isBad = emit.bitAnd(isBad, emit.isSet(tag));
  number = emit.select(isBad, emit.like(number, 1), number);
  op->setOperand(1, emit.reinterpret(number, operand.getType()));
}

void Instrumenter::visit(Operation *op, FunctionOpInterface function) {
  SmallVector<Use, 2> uses = getUses(op);
  if (!uses.empty() && uses.front().kind == Use::Kind::Excused) {
    visitValues(op);
    return excuse(op);
  }
  for (const Use &use : uses)
    check(op, use);
  if (op->getNumRegions() != 0) {
    for (unsigned index : llvm::seq(op->getNumResults()))
      routeFlow(op, getResultFlow(op, index));
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      for (unsigned index : llvm::seq(op->getNumOperands()))
        routeFlow(op, getCarriedFlow(loop, index));
  }
  ShadowBuilder emit = before(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Shadow holders = routes.lookup(&operand);
    for (Plane plane : kPlanes)
      if (holders[plane])
        emit.store(emit.orZero(shadows.lookup(operand.get())[plane],
                               operand.get().getType(), plane),
                   holders[plane]);
  }

  if (isa<LeaveOp, func::ReturnOp>(op)) {
    Values planes;
    for (auto [index, value] : llvm::enumerate(op->getOperands()))
      appendPlanes(emit, value, reach.findResult(function, index), planes);
    op->insertOperands(op->getNumOperands(), planes);
  } else if (func::FuncOp callee = program.getCallee(op)) {
    visitCall(cast<func::CallOp>(op), callee);
  } else if (Touch touch = getTouch(op)) {
    visitTouch(op, touch);
  } else if (auto variable = dyn_cast<VariableOp>(op)) {
    if (Part part = program.resolve(variable))
      variables.declare(emit, *part.object);
  } else if (op->getNumRegions() == 0) {
    visitValues(op);
  }
}

void Instrumenter::run() {
  for (FunctionOpInterface function : program.getFunctions()) {
    SmallVector<Operation *> ops;
    function.getFunctionBody().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    if (auto entry = dyn_cast<EntryOp>(*function)) {
      ShadowBuilder emit = before(ops.front());
      emit.setLoc(entry.getLoc());
      workgroup.emitPrologue(emit, entry);
      variables.emitPrologue(emit, entry);
    } else {
      extendSignature(function);
    }
    routes.clear();
    for (Operation *op : ops)
      visit(op, function);
  }
  for (auto &[op, values] : replacements) {
    op->replaceAllUsesWith(values);
    op->erase();
  }
  llvm::for_each(program.getFunctions(), promoteVariables);
}

void undefined::instrument(const Program &program, const Origins &origins,
                           const Reach &reach, ShadowVariables &variables,
                           WorkgroupShadow &workgroup, bool goesOn) {
  Instrumenter(program, origins, reach, variables, workgroup, goesOn).run();
}
