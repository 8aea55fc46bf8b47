// Finds data races at run time, by Vulkan's order of accesses and not by the
// one that the device happens to take.
//
// An invocation counts the barriers that it passes. At an access it leaves that
// count and its own name in the host's shadow memory, and compares them with
// what other invocations have left for the same bytes. Race/Shadow.h has the
// layout. Most accesses need none of this: Race/Rivals.cpp proves them safe.
//
// Drivers inline every call. Doing so first gives each access one backtrace,
// and lets the proofs see an entry point whole.

#include "../Race/Footprint.h"
#include "../Race/Instrument.h"
#include "../Race/Rivals.h"
#include "Copies.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Cleanup.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "ShaderDialect/Transforms/Variables.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTRACECHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::race;

/// The ops that inlining may add to an entry point.
constexpr uint64_t kMostInlinedOps = 200000;
/// Each stretch of an access takes a copy of the check.
constexpr size_t kMostRuns = 16;

static StringRef explain(Gap gap) {
  switch (gap) {
  case Gap::Coherent:
    return ": coherent and volatile accesses of buffers are not judged";
  case Gap::Atomics:
    return " with those that atomics may order";
  case Gap::Pointer:
    return ": the variable behind a computed pointer is not known";
  case Gap::Shape:
    return ": the value has too many parts, or their places are not known";
  case Gap::Instruction:
    return ": which bytes the instruction touches is not known";
  case Gap::Callback:
    return ": a cooperative matrix calls their function";
  case Gap::TooMany:
    return ": an entry point has room for 4096 that are not proven safe";
  }
  llvm_unreachable("not a gap");
}

static void giveUp(EntryOp entry, Location loc, StringRef reason) {
  emitRemark(loc) << "'" << getFunctionName(entry)
                  << "' is not checked for races: " << reason;
}

/// Inlines each call of one of `relevant`, or else changes nothing.
static LogicalResult inlineCalls(EntryOp entry, const shader::CallGraph &graph,
                                 const DenseSet<Operation *> &relevant) {
  DenseMap<Operation *, uint64_t> added;
  for (FunctionOpInterface function : graph.getCalleesFirst()) {
    if (!relevant.contains(function) ||
        (isa<EntryOp>(function) && function != entry))
      continue;
    uint64_t ops = isa<EntryOp>(function) ? 0 : countOps(function);
    for (func::CallOp call : graph.getCallsIn(function))
      ops += added.lookup(graph.getCallee(call));
    if (!llvm::all_of(function.getResultTypes(), isStorable))
      ops = UINT32_MAX;
    added[function] = std::min(ops, kMostInlinedOps + 1);
  }
  if (added.lookup(entry) > kMostInlinedOps)
    return failure();
  if (added.lookup(entry) == 0)
    return success();
  SmallVector<func::CallOp> calls(graph.getCallsIn(entry));
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = graph.getCallee(call);
    if (!relevant.contains(callee))
      continue;
    Operation *next = call->getNextNode();
    inlineStructuredCall(call, callee);
    next->getPrevNode()->walk(
        [&](func::CallOp inner) { calls.push_back(inner); });
  }
  simplifyStructure(entry);
  promoteVariables(entry);
  return success();
}

static void remarkOn(Gap gap, ArrayRef<Operation *> ops) {
  emitRemark(ops.front()->getLoc())
      << ops.size() << (ops.size() == 1 ? " access is" : " accesses are")
      << " not checked for races" << explain(gap);
}

static void remarkOnCallbacks(ModuleOp module, const shader::CallGraph &graph,
                              const SymbolTable &symbols) {
  SmallVector<Operation *> ops;
  for (Operation &function : module.getOps())
    if (graph.getCallbacks().contains(&function))
      function.walk([&](Operation *op) {
        if (touchesSharedMemory(op, symbols))
          ops.push_back(op);
      });
  if (!ops.empty())
    remarkOn(Gap::Callback, ops);
}

/// Makes up for what a record cannot say, always towards fewer reports.
static void weaken(EntryOp entry, Access &access) {
  // Whether an exchange has written is known only after it, too late for a
  // record that must precede a release.
  if (getOpcode(access.op) == Opcode::AtomicCompareExchange &&
      (access.released.near || access.released.far))
    access.kind = Kind::AtomicRead;
  // The mesh workgroups of different tasks have the same ids.
  if (entry.getStage() == Stage::Mesh) {
    access.released.near |= access.released.far;
    access.acquired.near |= access.acquired.far;
  }
}

namespace {
struct InsertRaceChecks : shader::impl::InsertRaceChecksBase<InsertRaceChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(
            requireSteps(module, {Step::ExpandOps, Step::Structurize,
                                  Step::LowerInterface, Step::LowerMemRefs})))
      return signalPassFailure();
    Globals globals(module);
    std::string mark = getCheckedMark(checks::kRace.name);
    if (globals.hasString(mark))
      return;
    const SymbolTable &symbols = globals.getSymbols();
    shader::CallGraph graph(module);
    DenseSet<Operation *> writing = graph.findUsers([&](Operation *op) {
      return touchesSharedMemory(op, symbols, /*onlyWrites=*/true);
    });
    DenseSet<Operation *> relevant = graph.findUsers([&](Operation *op) {
      return synchronizes(op) || touchesSharedMemory(op, symbols) ||
             llvm::any_of(getSemantics(op).accesses, [](MemoryAccess access) {
               return access.coherence == Coherence::Atomic;
             });
    });
    Shadow shadow(globals);
    bool changed = false;
    for (EntryOp entry : llvm::to_vector(module.getOps<EntryOp>())) {
      if (!writing.contains(entry))
        continue;
      if (!entry.hasWorkgroups())
        giveUp(entry, entry.getLoc(),
               "only compute, task and mesh shaders are");
      else if (hasSiteTable(module))
        giveUp(entry, entry.getLoc(), "the module reports already");
      else if (failed(inlineCalls(entry, graph, relevant)))
        giveUp(entry, entry.getLoc(), "its calls cannot all be inlined");
      else
        changed |= check(entry, globals, shadow);
    }
    if (changed)
      globals.addString(mark);
    remarkOnCallbacks(module, graph, symbols);
    eraseUnreachableFunctions(module);
  }

  bool check(EntryOp entry, Globals &globals, Shadow &shadow) const {
    const SymbolTable &symbols = globals.getSymbols();
    checks::splitCopies(entry, [&](InstrOp copy) {
      return touchesSharedMemory(copy, symbols);
    });
    Layout layout(symbols);
    Accesses accesses(entry, symbols, layout);
    Order order(entry, accesses);
    if (order.unknownBarrier) {
      giveUp(entry, order.unknownBarrier->getLoc(),
             "the scope of this barrier is not known");
      return false;
    }
    for (Access &access : accesses.all)
      weaken(entry, access);
    findRivals(entry, symbols, layout, order, accesses);
    size_t kept = 0;
    llvm::erase_if(accesses.all, [&](const Access &access) {
      size_t runs = access.matrix ? 1 : findRuns(access).size();
      bool hasShape = runs != 0 && runs <= kMostRuns;
      if (hasShape && ++kept <= kMostPlaces)
        return false;
      accesses.gaps[hasShape ? Gap::TooMany : Gap::Shape].insert(access.op);
      return true;
    });
    for (const auto &[gap, ops] : accesses.gaps)
      remarkOn(gap, ops.getArrayRef());
    if (accesses.all.empty())
      return false;
    instrument(entry, globals, layout, shadow, order, accesses,
               {goesOn, mayOverrun, nameBindings});
    return true;
  }
};
} // namespace

static std::unique_ptr<Pass> createRacePass(const CheckOptions &options) {
  if (!llvm::is_contained(options.kinds, CheckKind::Race))
    return nullptr;
  InsertRaceChecksOptions own;
  own.goesOn = options.onFailure == OnFailure::Continue;
  own.mayOverrun = options.robust.buffers || options.bounds == BoundsMode::Off;
  own.nameBindings = options.namesBindings;
  return createInsertRaceChecks(own);
}

const Check checks::kRace{
    "race",
    "Two invocations access the same byte without an order, and one writes",
    CheckPlace::Results,
    /*isInAll=*/true,
    nullptr,
    createRacePass};
