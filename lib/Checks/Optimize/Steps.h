// The steps of --shader-optimize-checks.

#ifndef SHADERDIALECT_LIB_CHECKS_OPTIMIZE_STEPS_H
#define SHADERDIALECT_LIB_CHECKS_OPTIMIZE_STEPS_H

#include "CheckOps.h"
#include "ShaderDialect/Analysis/BreakTargets.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Regions.h"
#include "Spans.h"

namespace mlir::shader {

/// Why each check is still there, for --remarks.
using Reasons = DenseMap<Operation *, StringRef>;

/// For each check, what the specialization constants must satisfy for it to go.
using Waivers = DenseMap<Operation *, Waiver>;

/// Gives each clamp of an index a silent check that it is needless.
void addTestsToClamps(ModuleOp module);

bool isClampTest(Operation *check);

/// Erases such a check. Its clamp applies again, unless `isNeedless` is given
/// and holds.
void restoreClamp(Operation *test, Value isNeedless);

/// Gives entry points a copy without the checks that depend only on the host's
/// tables, and one test that picks it. Says whether it did.
bool versionEntries(Globals &globals);

/// Whether `op` is in the other copy, which runs only if that test fails.
bool isInColdEntry(Operation *op);

/// Takes the integers that indices are made of out of vectors and structs.
void exposeScalars(FunctionOpInterface function, const SymbolTable &symbols);

/// Hoists loop-invariant code out of the loops that hold checks.
void hoistInvariants(FunctionOpInterface function, const SymbolTable &symbols);

/// Moves the hoisted arithmetic back to its uses, once the analysis is done. A
/// driver hoists what pays, and values that are kept alive for it cost
/// registers.
void sinkInvariants(FunctionOpInterface function);

struct LoopContext {
  const Facts &facts;
  ConstantLimits &limits;
  Waivers &waivers;
  const CallGraph &graph;
  /// The functions with an op that other invocations take part in.
  const DenseSet<Operation *> &convergent;
  /// Null unless some function is convergent.
  const Uniformity *uniformity;
  BuiltinLoader loadBuiltin;
  /// Whether a failed invocation goes on, and so indices are clamped already.
  bool goesOn;
  Reasons &reasons;
  /// The copies of loops that run only when a check is about to fail.
  DenseSet<Operation *> &coldLoops;
};

/// Wraps the body of an entry point with barriers in a loop that runs once, so
/// that loop versioning can copy it. Folding removes that loop again. A check
/// that may fail ahead of a barrier needs costly code to keep the barrier safe,
/// so there even checks outside loops are worth a copy. Says whether it
/// wrapped.
bool wrapBodyWithBarriers(FunctionOpInterface function);

/// The loop, or if it has `break`s, the shader.block around it that they leave.
inline Operation *getWhole(scf::WhileOp loop) {
  auto wrapper = dyn_cast<BlockOp>(loop->getParentOp());
  return wrapper && getWrappedConstruct(wrapper) ? wrapper.getOperation()
                                                 : loop.getOperation();
}

/// Whether `loop` may index a local array by a value. A driver keeps such an
/// array in registers only if it unrolls every loop that does so.
/// Arrays that are declared in `except` do not count.
bool indexesRegisters(scf::WhileOp loop, Operation *except = nullptr);

/// Moves the reports of checks that go on out of such loops.
void deferReports(FunctionOpInterface function);

/// Whether `loop` is unrolled whole, and after that has no branch for a check.
bool needsNoCopy(scf::WhileOp loop);

/// Asks the driver not to unroll `loop`, which saves it the time.
inline void forbidUnrolling(scf::WhileOp loop) {
  getDialect(loop).getControlAttrHelper().setAttr(
      loop, Builder(loop).getStrArrayAttr({"DontUnroll"}));
}

/// Gives loops a copy without checks, and a test that picks it.
void versionLoops(FunctionOpInterface function, const LoopContext &context);

/// Drops the conditions of those tests that repeat or always hold. It runs
/// after folding.
void shortenTests(FunctionOpInterface function);

/// Turns arithmetic on specialization constants into further constants.
void liftFormulas(Globals &globals);

/// Tests neighbouring checks with one branch, ahead of the loads between them.
void mergeChecks(Block &block, const SymbolTable &symbols,
                 const DenseSet<Operation *> &coldLoops);

} // namespace mlir::shader

#endif // SHADERDIALECT_LIB_CHECKS_OPTIMIZE_STEPS_H
