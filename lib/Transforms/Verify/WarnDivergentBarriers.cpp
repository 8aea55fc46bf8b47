#include "ShaderDialect/Analysis/Partings.h"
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
    if (llvm::any_of(module.getOps<StringOp>(), [](StringOp string) {
          return string.getText() == kCheckedBarriers;
        }))
      return;
    DenseMap<Operation *, Operation *> partings =
        findPartings(shader::CallGraph(module), SymbolTable(module), isJudged);
    if (partings.empty())
      return;
    // Without debug information every op prints the same place, so one warning
    // serves.
    DenseSet<Attribute> warned;
    module.walk([&](Operation *op) {
      Operation *cause = partings.lookup(op);
      if (!cause ||
          !warned.insert(op->getLoc()->findInstanceOf<FileLineColLoc>()).second)
        return;
      InFlightDiagnostic warning =
          emitWarning(op->getLoc(), "only part of a workgroup may reach ")
          << (isa<func::CallOp>(op) ? "the barrier in this call"
              : isa<BarrierOp>(op)  ? "this barrier"
                                    : "this op")
          << ", which is undefined behaviour";
      warning.attachNote(cause->getLoc())
          << "invocations may go different ways here";
    });
  }
};
} // namespace
