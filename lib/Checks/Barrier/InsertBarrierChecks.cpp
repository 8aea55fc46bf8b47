// Plan.h finds where invocations may be apart, and Rewrite.cpp explains the
// code that they then run.

#include "Rewrite.h"
#include "ShaderDialect/Checks/KeepTogether.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Variables.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTBARRIERCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::barrier;
using Plans = llvm::MapVector<Operation *, FunctionPlan>;

/// The functions with barriers that can be checked, callers first. A count
/// takes workgroup memory, which a tessellation control shader lacks.
static SmallVector<FunctionOpInterface>
findCheckable(const shader::CallGraph &graph, IfMissed ifMissed) {
  DenseSet<Operation *> waiting = graph.findUsers(isWorkgroupBarrier);
  auto functions = llvm::filter_to_vector(
      llvm::reverse(graph.getCalleesFirst()),
      [&](Operation *function) { return waiting.contains(function); });
  // Who calls such a function, or is called by it, is left out with it.
  SetVector<Operation *> leftOut;
  for (Operation *function : functions)
    if (auto entry = dyn_cast<EntryOp>(function);
        entry && !entry.hasWorkgroups())
      leftOut.insert(entry);
  for (size_t next = 0; next != leftOut.size(); ++next) {
    Operation *function = leftOut[next];
    for (func::CallOp call : graph.getCallsIn(function))
      if (waiting.contains(graph.getCallee(call)))
        leftOut.insert(graph.getCallee(call));
    for (func::CallOp call : graph.getCallsTo(function))
      leftOut.insert(call->getParentOfType<FunctionOpInterface>());
    if (isa<EntryOp>(function) && ifMissed == IfMissed::Report)
      emitRemark(function->getLoc())
          << "the barriers of '"
          << getFunctionName(cast<FunctionOpInterface>(function))
          << "' are not checked, since a stage without workgroup memory runs "
             "them";
  }
  llvm::erase_if(functions,
                 [&](Operation *op) { return leftOut.contains(op); });
  return functions;
}

static void remarkOnUnproven(ArrayRef<FunctionOpInterface> functions,
                             const shader::CallGraph &graph,
                             const Uniformity &uniformity, bool areChecked) {
  DenseSet<Operation *> waiting(llvm::from_range, functions);
  DenseSet<Location> seen;
  for (FunctionOpInterface function : functions) {
    function.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      bool waits = call ? waiting.contains(graph.getCallee(call))
                        : isWorkgroupBarrier(op);
      Operation *cause = waits ? uniformity.findDivergentControl(op) : nullptr;
      if (!cause || !seen.insert(op->getLoc()).second)
        return;
      InFlightDiagnostic remark =
          emitRemark(op->getLoc(),
                     "nothing proves that the whole workgroup reaches ")
          << (call ? "the barrier in this call" : "this barrier")
          << (areChecked ? ", so it is checked at run time"
                         : "; --check=barrier checks it at run time");
      remark.attachNote(cause->getLoc())
          << "invocations are not known to go the same way here";
    });
  }
}

static bool isChecked(ModuleOp module) {
  std::string mark = getCheckedMark("barrier");
  return llvm::any_of(module.getOps<StringOp>(),
                      [&](StringOp text) { return text.getText() == mark; });
}

static void rewrite(Plans &plans, ArrayRef<FunctionOpInterface> functions,
                    const shader::CallGraph &graph, Globals &globals,
                    IfMissed ifMissed) {
  SmallVector<EntryOp> entries;
  for (Operation *function : functions)
    if (auto entry = dyn_cast<EntryOp>(function))
      entries.push_back(entry);
  Findings findings(globals, entries, ifMissed);
  carryOut(plans, graph, findings);
  findings.finish();
  for (FunctionOpInterface function : functions) {
    repairDominance(function);
    simplifyStructure(function);
    promoteVariables(function);
    foldFunction(function, globals.getSymbols());
    eraseDeadValues(function);
  }
}

void mlir::shader::keepWorkgroupsTogether(
    Globals &globals,
    function_ref<SmallVector<Operation *>(const CallGraph &)> findMeetings) {
  CallGraph graph(globals.getModule());
  SmallVector<FunctionOpInterface> functions =
      findCheckable(graph, IfMissed::Ignore);
  if (functions.empty() || isChecked(globals.getModule()))
    return;
  Uniformity uniformity(graph, globals.getSymbols());
  Plans plans = makePlans(functions, graph, globals.getSymbols(), uniformity);
  auto mayBeApartAt = [&](Operation *op) {
    auto *found = plans.find(op->getParentOfType<FunctionOpInterface>());
    return found != plans.end() && found->second.mayBeApartAt(op);
  };
  if (!plans.empty() && llvm::any_of(findMeetings(graph), mayBeApartAt))
    rewrite(plans, functions, graph, globals, IfMissed::Ignore);
}

namespace {
struct InsertBarrierChecks
    : shader::impl::InsertBarrierChecksBase<InsertBarrierChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    if (isChecked(module))
      return;
    if (inserts)
      eraseUnreachableFunctions(module);
    shader::CallGraph graph(module);
    SmallVector<FunctionOpInterface> functions =
        findCheckable(graph, IfMissed::Report);
    if (functions.empty())
      return;
    Globals globals(module);
    // A race may give each invocation another value from the same word.
    Uniformity uniformity(graph, globals.getSymbols(),
                          /*trustsSharedMemory=*/false);
    if (remarks)
      remarkOnUnproven(functions, graph, uniformity, inserts);
    if (!inserts)
      return;
    Plans plans = makePlans(functions, graph, globals.getSymbols(), uniformity);
    if (plans.empty())
      return;
    rewrite(plans, functions, graph, globals, IfMissed::Report);
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    StringOp::create(builder, module.getLoc(), getCheckedMark("barrier"));
  }
};
} // namespace
