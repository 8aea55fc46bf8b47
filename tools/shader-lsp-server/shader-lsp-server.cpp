// MLIR's language server, with the diagnostics of the whole compiler.

#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::shader;

/// The name of a module that is being compiled already.
constexpr StringLiteral kCopyName = "shader-lsp-server.copy";

static Operation *findFirstAnchor(ModuleOp module) {
  Operation *first = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // One of these ends some block of any entry point.
    if (!isa<gpu::GPUModuleOp>(op) &&
        !(isa<ReturnOp, ub::UnreachableOp, cf::BranchOp, cf::CondBranchOp,
              cf::SwitchOp>(op) &&
          isa<EntryOp>(op->getParentOp())))
      return WalkResult::advance();
    first = op;
    return WalkResult::interrupt();
  });
  return first;
}

namespace {
/// The server reports what parsing and verifying a file emit, and has no other
/// hook. Uses of symbols are verified last, when the module is whole, so the
/// first op that marks it as a program compiles a copy then.
template <typename Op>
struct CompileWhenVerified
    : SymbolUserOpInterface::ExternalModel<CompileWhenVerified<Op>, Op> {
  LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &) const {
    auto module = op->getParentOfType<ModuleOp>();
    if (!module || module.getName() == kCopyName ||
        findFirstAnchor(module) != op)
      return success();
    OwningOpRef<ModuleOp> copy = module.clone();
    copy->setName(kCopyName);
    if (failed(verify(*copy)))
      return failure();
    CompileOptions options;
    options.emit = Emit::Spirv;
    // A file that verifies keeps its hovers and links, even if it is refused.
    (void)compile(*copy, options);
    return success();
  }
};
} // namespace

template <typename Dialect, typename... Ops>
static void addAnchors(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, Dialect *) {
    (Ops::template attachInterface<CompileWhenVerified<Ops>>(*context), ...);
  });
}

int main(int argc, char **argv) {
  llvm::cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "shader-lsp-server " SHADER_VERSION "\n";
  });
  DialectRegistry registry;
  registerDialects(registry);
  addAnchors<ShaderDialect, ReturnOp>(registry);
  addAnchors<ub::UBDialect, ub::UnreachableOp>(registry);
  addAnchors<cf::ControlFlowDialect, cf::BranchOp, cf::CondBranchOp,
             cf::SwitchOp>(registry);
  addAnchors<gpu::GPUDialect, gpu::GPUModuleOp>(registry);
  bool served = false;
  llvm::thread(std::optional<unsigned>(kStackBytes), [&] {
    served = succeeded(MlirLspServerMain(argc, argv, registry));
  }).join();
  return served ? 0 : 1;
}
