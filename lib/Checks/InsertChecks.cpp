#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTCHECKS
#define GEN_PASS_DEF_INSERTARITHMETICCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// The ops that may get a check. An op on `index` is the compiler's own, and a
/// callback cannot abort.
static SmallVector<Operation *> findCandidates(Globals &globals) {
  DenseSet<Operation *> callbacks =
      shader::CallGraph(globals.getModule()).getCallbacks();
  SmallVector<Operation *> ops;
  for (auto function : globals.getModule().getOps<FunctionOpInterface>()) {
    if (callbacks.contains(function))
      continue;
    function.getFunctionBody().walk([&](Operation *op) {
      if (llvm::none_of(op->getResultTypes(), [](Type type) {
            return getElementTypeOrSelf(type).isIndex();
          }))
        ops.push_back(op);
    });
  }
  return ops;
}

namespace {
struct NewAsserts : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (auto assertion = dyn_cast<AssertOp>(op))
      all.push_back(assertion);
  }
  SmallVector<AssertOp> all;
};
} // namespace

static LogicalResult insertChecks(ModuleOp module, ArrayRef<CheckKind> chosen,
                                  bool goesOn) {
  SmallVector<const Check *> checks;
  for (CheckKind kind : getCheckKinds())
    if (llvm::is_contained(chosen, kind))
      checks.push_back(&getCheck(kind));
  llvm::sort(checks, [](const Check *a, const Check *b) {
    return std::tie(a->place, a->name) < std::tie(b->place, b->name);
  });

  Globals globals(module);
  SmallVector<Operation *> ops = findCandidates(globals);
  for (const Check *check : checks) {
    if (!check->instrument && !check->prepare)
      return emitError(module.getLoc())
             << "the check '" << check->name << "' has a pass of its own";
    std::string mark = getCheckedMark(check->name);
    if (globals.hasString(mark))
      continue;
    Check::Instrumenter instrument =
        check->prepare ? check->prepare(module) : check->instrument;
    bool changed = false;
    NewAsserts asserts;
    for (Operation *op : ops) {
      Emitter emit(op);
      emit.setListener(&asserts);
      changed |= instrument(emit, op);
    }
    for (AssertOp assertion : asserts.all)
      classify(assertion, check->name, goesOn);
    if (changed)
      globals.addString(mark);
  }
  return success();
}

namespace {
struct InsertChecks : shader::impl::InsertChecksBase<InsertChecks> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(insertChecks(getOperation(), kinds, goesOn)))
      signalPassFailure();
  }
};

struct InsertArithmeticChecks
    : shader::impl::InsertArithmeticChecksBase<InsertArithmeticChecks> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(insertChecks(getOperation(), kinds, goesOn)))
      signalPassFailure();
  }
};
} // namespace
