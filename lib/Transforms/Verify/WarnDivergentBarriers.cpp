#include "ShaderDialect/Analysis/Uniformity.h"
#include "ShaderDialect/Transforms/CorePasses.h"

namespace mlir::shader {
#define GEN_PASS_DEF_WARNDIVERGENTBARRIERS
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

/// Ops on cooperative matrices are left out. They often stand under a branch on
/// an element of a reduced matrix, which the analysis cannot show to be
/// uniform.
static bool isJudged(Operation *op) {
  return isCollective(op) && (getSemantics(op).fences ||
                              getOpcode(op) == Opcode::SetMeshOutputsEXT);
}

namespace {
struct WarnDivergentBarriers
    : shader::impl::WarnDivergentBarriersBase<WarnDivergentBarriers> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    ModuleOp module = getOperation();
    if (failed(requireStructured(module)))
      return signalPassFailure();
    shader::CallGraph graph(module);
    DenseSet<Operation *> collective = graph.findUsers(isJudged);
    if (collective.empty() ||
        llvm::any_of(module.getOps<StringOp>(), [](StringOp string) {
          return string.getText() == kCheckedBarriers;
        }))
      return;
    Uniformity uniformity(graph, SymbolTable(module));
    // Without debug information every op prints the same place, so one warning
    // serves.
    DenseSet<Attribute> warned;
    module.walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      if (!isJudged(op) &&
          !(call && collective.contains(graph.getCallee(call))))
        return;
      Operation *cause = uniformity.findDivergentControl(op);
      if (!cause ||
          !warned.insert(op->getLoc()->findInstanceOf<FileLineColLoc>()).second)
        return;
      InFlightDiagnostic warning =
          emitWarning(op->getLoc(), "only part of a workgroup may reach ")
          << (call                 ? "the barrier in this call"
              : isa<BarrierOp>(op) ? "this barrier"
                                   : "this op")
          << ", which is undefined behaviour";
      warning.attachNote(cause->getLoc())
          << "invocations may go different ways here";
    });
  }
};
} // namespace
