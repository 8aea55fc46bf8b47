#include "ShaderDialect/Pipeline/CompileModule.h"
#include "ShaderDialect/IR/Limits.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::shader;

static FailureOr<CompiledModule> compileCopy(ModuleOp module,
                                             const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  module.getContext()->appendDialectRegistry(registry);
  if (failed(verify(module)))
    return failure();
  OwningOpRef<ModuleOp> copy = module.clone();
  FailureOr<CompileResult> result = compile(*copy, options);
  if (failed(result))
    return failure();
  if (options.emit < Emit::SpvAsm)
    return CompiledModule{std::move(*result), {}};
  auto reflection = shaderdialect::reflection::reflect(result->words);
  if (!reflection)
    return emitError(module.getLoc(), reflection.error().message);
  return CompiledModule{std::move(*result), std::move(*reflection)};
}

FailureOr<CompiledModule>
mlir::shader::compileModule(ModuleOp module, const CompileOptions &options) {
  FailureOr<CompiledModule> result = failure();
  llvm::thread(std::optional<unsigned>(kStackBytes), [&] {
    result = compileCopy(module, options);
  }).join();
  return result;
}
