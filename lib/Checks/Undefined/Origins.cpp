#include "Origins.h"
#include "Rules.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/IR/Undefined.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::undefined;

constexpr StringLiteral kLaneSubject =
    "a value from an invocation that is not active";

static StringRef getFunctionNameAt(Operation *op) {
  return getFunctionName(op->getParentOfType<FunctionOpInterface>());
}

Origins::Origins(ModuleOp module) {
  Location nowhere = UnknownLoc::get(module.getContext());
  [[maybe_unused]] Tag uninit =
      add({"a value that was never written", "", nowhere, ""});
  [[maybe_unused]] Tag lane = add({kLaneSubject.str(), "", nowhere, ""}, true);
  assert(uninit == kOtherUninit && lane == kOtherLane);
}

Tag Origins::add(Origin origin, bool isOfLane) {
  auto [entry, isNew] =
      known.try_emplace({origin.subject, origin.loc.getAsOpaquePointer()},
                        2 * (all.size() + 1) + isOfLane);
  if (isNew)
    all.push_back(std::move(origin));
  return entry->second;
}

constexpr StringLiteral kWorkgroupNoun = "a workgroup variable";

/// Null if `loc` has no line.
static FileLineColRange getLine(Location loc) {
  auto line = loc->findInstanceOf<FileLineColRange>();
  return line && line.getStartLine() != 0 ? line : nullptr;
}

Tag Origins::addVariable(StringRef name, StringRef noun, Location loc,
                         FunctionOpInterface function) {
  while (auto named = dyn_cast<NameLoc>(loc))
    loc = named.getChildLoc();
  std::string quoted = name.empty() ? "the variable" : ("`" + name + "`").str();
  // Another invocation may write it too late, for want of a barrier.
  std::string unwritten = noun == kWorkgroupNoun
                              ? "no invocation had written yet"
                              : "was never written";
  std::string subject = name.empty() ? noun.str() + " that " + unwritten
                                     : quoted + ", which " + unwritten + ",";
  // With lines alone, a local has that of its function, and a global has none.
  std::string label = quoted + " is declared here";
  if (function && getLine(loc) == getLine(function.getLoc()))
    label = quoted + " is declared in this function";
  else if (!function && !getLine(loc))
    label = name.empty() ? "" : quoted + " is declared outside any function";
  return add({"a value from " + subject, label, loc,
              function ? getFunctionName(function) : ""});
}

/// Front ends pass an `out` parameter through a variable of their own making.
Tag Origins::addLocal(VariableOp variable, const shader::CallGraph *graph) {
  StringRef name = getNameOf(variable.getLoc());
  if (graph &&
      (name.empty() || name == "param" || name.starts_with("param."))) {
    for (OpOperand &use : variable->getUses()) {
      auto call = dyn_cast<func::CallOp>(use.getOwner());
      func::FuncOp callee = call ? graph->getCallee(call) : func::FuncOp();
      if (!callee || callee.isExternal())
        continue;
      Location loc = callee.getArgument(use.getOperandNumber()).getLoc();
      if (!getNameOf(loc).empty())
        return addVariable(getNameOf(loc), "", loc, callee);
    }
  }
  return addVariable(name, "a local variable", variable.getLoc(),
                     variable->getParentOfType<FunctionOpInterface>());
}

void Origins::promote(FunctionOpInterface function) {
  Numbering numbering(function);
  SmallVector<VariableOp> variables;
  function.walk([&](VariableOp variable) {
    if (!variable->use_empty() && isStorable(variable.getType().getPointee()) &&
        llvm::all_of(variable->getUsers(), llvm::IsaPred<LoadOp, StoreOp>) &&
        !isa<StoreOp>(numbering.findFirstUserInScope(variable)))
      variables.push_back(variable);
  });
  for (VariableOp variable : variables) {
    Emitter emit(variable);
    emit.setInsertionPointAfter(variable);
    Type type = variable.getType().getPointee();
    Value nothing = isa<PointerType>(type) ? ub::PoisonOp::create(emit, type)
                                           : emit.zero(type);
    emit.store(nothing, variable.getResult());
    sources[nothing].tag = addLocal(variable, nullptr);
  }
  promoteVariables(function);
}

void Origins::addUnwritten(const Program &program) {
  for (const Object &object : program.getObjects()) {
    if (object.isParameter() || !program.isFollowed(object))
      continue;
    GlobalOp global = object.global;
    if (!global)
      objects[&object] =
          addLocal(object.root.getDefiningOp<VariableOp>(), &program.graph);
    else if (!global.getInitializer())
      objects[&object] =
          addVariable(global.getDisplayName(),
                      object.isWorkgroup() ? StringRef(kWorkgroupNoun)
                                           : "a private variable",
                      global.getLoc(), nullptr);
  }
  auto visit = [&](Operation *op) {
    if (op->getNumResults() != 1 || sources.contains(op->getResult(0)))
      return;
    Type type = op->getResult(0).getType();
    BitVector parts = getUndefinedComponents(op);
    std::optional<ArrayRef<bool>> marked = getUndefinedParts(op->getLoc());
    if (marked && op->hasTrait<OpTrait::ConstantLike>()) {
      if (!marked->empty() && getPartCount(type) != marked->size())
        return;
      for (bool isUndefined : *marked)
        parts.push_back(isUndefined);
    } else if (!isa<ub::PoisonOp>(op) && parts.none()) {
      return;
    }
    if (!isStorable(type) || program.leaves.countFolded(type) == 0)
      return;
    // An optimizer leaves these where a variable was never written.
    Tag tag = add({"an undefined value",
                   getLine(op->getLoc()) ? "it starts here" : "", op->getLoc(),
                   getFunctionNameAt(op)});
    sources[op->getResult(0)] = {tag, std::move(parts)};
  };
  for (FunctionOpInterface function : program.getFunctions())
    function.getFunctionBody().walk(visit);
}

SmallVector<Operation *> Origins::addLanes(const Program &program) {
  DenseSet<Operation *> inFragments;
  for (FunctionOpInterface function : program.getFunctions())
    if (auto entry = dyn_cast<EntryOp>(*function);
        entry && entry.getStage() == Stage::Fragment)
      inFragments.insert_range(program.graph.findReachable(entry));
  SmallVector<Operation *> unjudged;
  for (FunctionOpInterface function : program.getFunctions()) {
    function.walk([&](InstrOp op) {
      if (!choosesLane(op))
        return;
      // Helper invocations take part in a quad, but a ballot may omit them.
      bool mayReadHelper = inFragments.contains(function) &&
                           getSemantics(op).convergence == Convergence::Quad;
      if (mayReadHelper || op->getNumOperands() < 2 ||
          getRule(op, program.leaves).kind != RuleKind::Exchange)
        return unjudged.push_back(op);
      sources[op.getResult()].tag = add({kLaneSubject.str(), "it was read here",
                                         op.getLoc(), getFunctionNameAt(op)},
                                        /*isOfLane=*/true);
    });
  }
  return unjudged;
}

const Source *Origins::find(Value value) const {
  auto found = sources.find(value);
  return found == sources.end() ? nullptr : &found->second;
}
