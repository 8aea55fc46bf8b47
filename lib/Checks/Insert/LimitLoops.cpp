#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Analysis/Induction.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Variables.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LIMITLOOPS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// The limit gives a driver a greatest count for a loop that had none, and Mesa
/// would then obey `Unroll` and make that many copies.
static void dropUnrollUnlessCounted(scf::WhileOp loop) {
  SmallVector<StringRef> names = getLoopHints(loop);
  if (names.empty() || matchConstantCounter(loop))
    return;
  llvm::erase(names, "Unroll");
  auto helper = getDialect(loop).getControlAttrHelper();
  SmallVector<Attribute> list(helper.getAttr(loop).getValue());
  list[0] = StringAttr::get(loop.getContext(),
                            names.empty() ? "None" : llvm::join(names, "|"));
  helper.setAttr(loop, ArrayAttr::get(loop.getContext(), list));
}

static void limitLoop(scf::WhileOp loop, uint32_t limit) {
  dropUnrollUnlessCounted(loop);
  Emitter emit(loop);
  Value counter = emit.variable(emit.getI32Type());
  emit.store(emit.i32(0), counter);
  // A loop that tests first has done nothing yet when its last test fails.
  bool testsLast = llvm::hasSingleElement(*loop.getAfterBody());
  emit.setInsertionPointToStart(testsLast ? loop.getBeforeBody()
                                          : loop.getAfterBody());
  Value count = emit.load(counter);
  auto check = AssertOp::create(emit, emit.below(count, emit.i32(limit)),
                                "the loop ran past the limit of " +
                                    std::to_string(limit) + " iterations",
                                ValueRange());
  setFindingKind(check, "loop-limit");
  emit.store(emit.add(count, emit.i32(1)), counter);
}

/// The limit is on the program's loops, not on those that another check adds.
static bool isPartOfCheck(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  return function && isa<UnknownLoc>(function.getLoc()) &&
         function.getName().starts_with("shader_");
}

namespace {
struct LimitLoops : shader::impl::LimitLoopsBase<LimitLoops> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    Globals globals(module);
    SmallVector<scf::WhileOp> loops;
    DenseSet<Operation *> callbacks = shader::CallGraph(module).getCallbacks();
    for (Operation &function : module.getOps())
      if (!callbacks.contains(&function) && !isPartOfCheck(&function))
        function.walk([&](scf::WhileOp loop) { loops.push_back(loop); });
    if (loops.empty() || !globals.addString(getCheckedMark("loop-limit")))
      return;
    for (scf::WhileOp loop : loops)
      limitLoop(loop, limit);
    for (auto function : module.getOps<FunctionOpInterface>())
      promoteVariables(function);
  }
};
} // namespace
