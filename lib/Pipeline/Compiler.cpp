#include "ShaderDialect/Pipeline/Compiler.h"
#include "Halves.h"
#include "ShaderDialect/Export/Export.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/ModuleAttributes.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "Warnings.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::shader;

/// The aborts of our own output are plain control flow by now, so no strategy
/// can be given to them. Without a word, a run of it would look like a pass.
static void warnIfCheckedSilently(ModuleOp module,
                                  const CompileOptions &options) {
  if (options.abort.mode != AbortMode::Report)
    return;
  auto strings = module.getOps<StringOp>();
  if (llvm::any_of(
          strings,
          [](StringOp op) { return op.getText().starts_with(kCheckedMark); }) &&
      !hasSiteTable(module))
    emitWarning(
        module.getLoc(),
        "this module has its checks already, and they report "
        "nothing; for reports, compile the original with --abort=report");
}

static std::string print(ModuleOp module, const CompileOptions &options) {
  // An imported module has its names and lines in nothing but its locations.
  bool wasImported = isImported(module);
  stateVersion(module);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo(
                           options.debugInfo ||
                           (wasImported && options.emit == Emit::Shader)));
  if (!StringRef(text).ends_with("\n"))
    stream << "\n";
  return text;
}

namespace {
/// Looks at the module before and after its aborts are lowered.
class Summarizer : public PassInstrumentation {
public:
  explicit Summarizer(CompileSummary &summary) : summary(summary) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    if (pass->getArgument() != kPass)
      return;
    op->walk([&](Operation *inner) {
      summary.canFail |= isa<AbortOp, AssertOp, CheckIndexOp, ExpectOp>(inner);
    });
    for (auto global : cast<ModuleOp>(op).getOps<GlobalOp>())
      own.insert(global.getSymNameAttr());
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    if (pass->getArgument() != kPass)
      return;
    for (auto global : cast<ModuleOp>(op).getOps<GlobalOp>()) {
      if (own.contains(global.getSymNameAttr()))
        continue;
      if (global.getSymName().starts_with("shader_report"))
        summary.reportBinding = getBinding(global);
      if (global.getSymName().starts_with("shader_tables"))
        summary.tableBinding = getBinding(global);
    }
  }

private:
  static constexpr StringLiteral kPass = "shader-lower-aborts";
  CompileSummary &summary;
  /// The program's own globals.
  DenseSet<StringAttr> own;
};
} // namespace

FailureOr<CompileResult> mlir::shader::compile(ModuleOp module,
                                               const CompileOptions &options) {
  return compileUnless(module, options, [] { return false; });
}

FailureOr<CompileResult>
mlir::shader::compileUnless(ModuleOp module, const CompileOptions &options,
                            function_ref<bool()> isEnough) {
  module.getContext()->loadDialect<ShaderDialect>();
  WarningGuard guard(module.getContext(), options);
  warnIfCheckedSilently(module, options);
  if (!module.getOps<spirv::ModuleOp>().empty() && options.emit < Emit::Spirv)
    return emitError(module.getLoc(),
                     "the input is past the stage that --emit names");
  PassManager front(module.getContext(), ModuleOp::getOperationName());
  PassManager back(module.getContext(), ModuleOp::getOperationName());
#ifdef NDEBUG
  // spirv-val checks the result; a build with assertions checks each step.
  front.enableVerifier(false);
  back.enableVerifier(false);
#endif
  buildHalves(front, back, options, module);
  CompileResult result;
  back.addInstrumentation(std::make_unique<Summarizer>(result.summary));
  if (failed(front.run(module)) || guard.hasFailed())
    return failure();
  if (isEnough())
    return result;
  if (failed(back.run(module)) || guard.hasFailed())
    return failure();

  if (options.emit <= Emit::Spirv) {
    result.text = print(module, options);
    return result;
  }
  FailureOr<std::vector<uint32_t>> words =
      exportBinary(module, {options.debugInfo});
  if (failed(words) || guard.hasFailed() ||
      (options.validate && failed(validate(*words, module))))
    return failure();
  result.words = std::move(*words);
  if (options.emit == Emit::SpvAsm) {
    FailureOr<std::string> text = disassemble(result.words, module.getLoc());
    if (failed(text))
      return failure();
    result.text = std::move(*text);
  }
  return result;
}

std::vector<Binding> mlir::shader::getBindings(ModuleOp module) {
  std::vector<Binding> bindings;
  for (auto global : module.getOps<GlobalOp>())
    if (std::optional<Binding> binding = getBinding(global))
      bindings.push_back(*binding);
  for (auto entry : module.getOps<EntryOp>()) {
    for (unsigned index : llvm::seq(entry.getNumArguments())) {
      ParamAttr param = entry.getParam(index);
      if (llvm::is_contained(
              {ParamKind::Storage, ParamKind::Uniform, ParamKind::Resource},
              param.getKind()))
        bindings.emplace_back(param.getNumbers()[0], param.getNumbers()[1]);
    }
  }
  return bindings;
}
