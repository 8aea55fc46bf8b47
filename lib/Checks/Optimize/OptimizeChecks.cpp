#include "AddressGuards.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "Steps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader {
#define GEN_PASS_DEF_OPTIMIZECHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// The most ops of a callee that is inlined, and of all that are in a module
/// beyond its own size.
constexpr size_t kLargestCallee = 300;
constexpr size_t kInlineAllowance = 2000;
/// The most ops of a callee without checks, which may compute an index.
constexpr size_t kLargestHelper = 40;

/// `if (c) abort` is how other languages write an assert.
static void raiseAsserts(ModuleOp module) {
  module.walk([](scf::IfOp branch) {
    for (unsigned arm : {0, 1}) {
      Region &own = branch->getRegion(arm);
      Region &other = branch->getRegion(1 - arm);
      auto abort =
          own.empty() ? AbortOp() : dyn_cast<AbortOp>(own.front().front());
      if (!abort || branch.getNumResults() != 0 ||
          !(other.empty() || llvm::hasSingleElement(other.front())))
        continue;
      Emitter emit(abort.getLoc(), branch);
      AssertOp::create(emit,
                       arm == 0 ? emit.bitNot(branch.getCondition())
                                : branch.getCondition(),
                       abort.getMessage(), abort.getValues());
      return branch.erase();
    }
  });
}

/// A check can leave a loop only if it stands in the loop's own function.
static void inlineIntoLoops(ModuleOp module, const SymbolTable &symbols) {
  shader::CallGraph graph(module);
  DenseSet<Operation *> checking = graph.findUsers(isCheck);
  DenseSet<Operation *> repeated;
  auto isRepeated = [&](func::CallOp call, Operation *caller) {
    return repeated.contains(caller) || call->getParentOfType<scf::WhileOp>();
  };
  for (FunctionOpInterface function : llvm::reverse(graph.getCalleesFirst()))
    for (func::CallOp call : graph.getCallsIn(function))
      if (isRepeated(call, function))
        repeated.insert(graph.getCallee(call));
  if (repeated.empty())
    return;

  size_t budget = countOps(module) + kInlineAllowance;
  DenseMap<Operation *, size_t> sizes;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    bool changed = false;
    for (func::CallOp call : graph.getCallsIn(function)) {
      func::FuncOp callee = graph.getCallee(call);
      bool mayMakeIndex = checking.contains(function) &&
                          sizes[callee] <= kLargestHelper &&
                          llvm::any_of(call.getResultTypes(), [](Type type) {
                            return isa<IntegerType>(getElementTypeOrSelf(type));
                          });
      if (!isRepeated(call, function) ||
          !(checking.contains(callee) || mayMakeIndex) ||
          sizes[callee] > std::min(kLargestCallee, budget) ||
          !llvm::all_of(call.getResultTypes(), isStorable))
        continue;
      budget -= sizes[callee];
      inlineStructuredCall(call, callee);
      changed = true;
    }
    if (changed) {
      simplifyStructure(function);
      promoteVariables(function);
      foldFunction(function, symbols);
      eraseDeadValues(function);
    }
    sizes[function] = countOps(function);
  }
  eraseUnreachableFunctions(module);
}

static std::string getName(Operation *check) {
  if (auto index = dyn_cast<CheckIndexOp>(check)) {
    // A variable that has a name needs no binding after it.
    StringRef subject = index.getSubject();
    return ("the check of " + (subject.starts_with("`")
                                   ? subject.split(" (set ").first
                                   : subject))
        .str();
  }
  if (auto expect = dyn_cast<ExpectOp>(check))
    return ("the check \"" + expect.getMessage() + "\"").str();
  return "this assert";
}

static void remarkOnChecks(ModuleOp module, const Reasons &reasons,
                           StringRef otherwise) {
  // The copies of one check share a remark.
  DenseSet<std::tuple<Location, StringAttr, StringRef>> told;
  module.walk([&](Operation *op) {
    auto test = dyn_cast<ExpectOp>(op);
    StringRef reason =
        isCheck(op) && !(test && test.getSilent()) && !isInColdEntry(op)
            ? reasons.lookup_or(op, otherwise)
            : "";
    if (reason.empty())
      return;
    auto name = StringAttr::get(op->getContext(), getName(op));
    if (!told.insert({op->getLoc(), name, reason}).second)
      return;
    InFlightDiagnostic remark = emitRemark(op->getLoc());
    if (uint32_t number = getInstructionNumber(op->getLoc()))
      remark << "instruction " << number << ": ";
    remark << name.getValue() << " remains: " << reason;
  });
}

static bool isInColdLoop(Operation *op,
                         const DenseSet<Operation *> &coldLoops) {
  while (op && !coldLoops.contains(op))
    op = op->getParentOp();
  return op != nullptr;
}

/// Lets the driver drop the checks and clamps that the constants make needless.
static void applyWaivers(FunctionOpInterface function, const Waivers &waivers,
                         const DenseSet<Operation *> &coldLoops,
                         Reasons &reasons) {
  function.walk([&](Operation *op) {
    Value holds = waivers.lookup(op).holds;
    if (isClampTest(op)) {
      reasons.erase(op);
      restoreClamp(op, holds);
    } else if (holds && matchPattern(holds, m_One())) {
      reasons.erase(op);
      eraseCheck(op);
    } else if (holds) {
      if (!isInColdLoop(op, coldLoops))
        reasons[op] = "the driver drops it if the specialization constants "
                      "keep its index in bounds";
      waive(op, holds);
    }
  });
}

namespace {
struct OptimizeChecks : shader::impl::OptimizeChecksBase<OptimizeChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    if (!optimize)
      return remarks ? remarkOnChecks(module, Reasons(), "optimization is off")
                     : void();
    raiseAsserts(module);
    addTestsToClamps(module);
    if (!module
             .walk([](Operation *op) {
               return WalkResult(success(!isCheck(op)));
             })
             .wasInterrupted())
      return;
    inlineIntoLoops(module, SymbolTable(module));

    Globals globals(module);
    if (versionEntries(globals))
      for (auto function : module.getOps<FunctionOpInterface>())
        if (!function.isExternal())
          foldFunction(function, globals.getSymbols());
    const SymbolTable &symbols = globals.getSymbols();
    shader::CallGraph graph(module);
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      shareAddressLoads(function, symbols);
      exposeScalars(function, symbols);
      hoistInvariants(function, symbols);
      foldFunction(function, symbols);
      if (wrapBodyWithBarriers(function))
        hoistInvariants(function, symbols);
    }
    optimizeFunctions(module, globals);
  }

  void optimizeFunctions(ModuleOp module, Globals &globals) {
    const SymbolTable &symbols = globals.getSymbols();
    shader::CallGraph graph(module);
    DenseSet<Operation *> convergent = graph.findUsers(isConvergent);
    DenseSet<Operation *> goOn = findFunctionsThatGoOn(graph);
    DenseMap<Operation *, WorkgroupSize> sizes = findWorkgroupSizes(graph);
    std::optional<Uniformity> uniformity;
    if (!convergent.empty())
      uniformity.emplace(graph, symbols, /*trustsSharedMemory=*/false);

    Reasons reasons;
    DenseSet<Operation *> coldLoops;
    auto entries = llvm::to_vector(module.getOps<EntryOp>());
    DenseMap<Operation *, ArrayRef<Attribute>> extents;
    for (EntryOp entry : entries)
      extents[entry] = findWorkgroupExtents(entry);
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      Facts facts(symbols, sizes[function]);
      // Builtins and the workgroup's size belong to an entry point, so it must
      // be clear to which.
      auto entry =
          entries.size() == 1 ? entries.front() : dyn_cast<EntryOp>(*function);
      ConstantLimits limits(facts, function, extents.lookup(entry));
      Waivers waivers;
      facts.removeProvenChecks(function, [&](Operation *check) {
        if (Waiver waiver = limits.findWaiver(check); waiver.holds)
          waivers[check] = waiver;
      });
      auto loadBuiltin = [&](Emitter &emit, StringRef name,
                             Type type) -> Value {
        return entry ? globals.loadBuiltin(emit, entry, name, type) : Value();
      };
      versionLoops(function, {facts, limits, waivers, graph, convergent,
                              uniformity ? &*uniformity : nullptr, loadBuiltin,
                              goOn.contains(function), reasons, coldLoops});
      applyWaivers(function, waivers, coldLoops, reasons);
    }
    if (remarks)
      remarkOnChecks(module, reasons,
                     "no range, guard or earlier check proves it");
    for (FunctionOpInterface function : graph.getCalleesFirst())
      mergeChecks(function.front(), symbols, coldLoops);
    for (FunctionOpInterface function : graph.getCalleesFirst()) {
      deferReports(function);
      promoteVariables(function);
      foldFunction(function, symbols);
      shortenTests(function);
      eraseDeadValues(function);
      sinkInvariants(function);
    }
    liftFormulas(globals);
  }
};
} // namespace
