// The one place that orders the passes.

#include "ShaderDialect/Conversion/Passes.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;

static bool assumesNoAbort(const CompileOptions &options) {
  return options.abort.mode == AbortMode::Assume && !options.abort.strategy;
}

static BoundsMode getBoundsMode(const CompileOptions &options) {
  return assumesNoAbort(options) && options.bounds == BoundsMode::Abort
             ? BoundsMode::Off
             : options.bounds;
}

/// Afterwards every function is structured SSA on types that SPIR-V has.
static void addNormalization(OpPassManager &passes,
                             const CompileOptions &options, bool legalizes) {
  passes.addPass(createVerifyProgram(
      {options.vulkan ? static_cast<int>(*options.vulkan) : -1}));
  if (legalizes)
    passes.addPass(createExpandOps());
  passes.addPass(createVerifyStages());
  passes.addPass(createStructurize());
  passes.addPass(createLowerInterface());
  passes.addPass(createLowerGraphicsOps({getBoundsMode(options)}));
  passes.addPass(createLowerMemRefs());
  passes.addPass(createNarrowIndex());
  passes.addPass(createSplitVectors());
  passes.addPass(createPromoteVariables());
}

/// Nothing is erased before this: an unused load still needs its check, and a
/// loop without effects may be a panic.
static void addChecks(OpPassManager &passes, const CompileOptions &options) {
  bool assumes = assumesNoAbort(options);
  InsertBoundsChecksOptions bounds;
  bounds.mode = getBoundsMode(options);
  for (const auto &[binding, count] : options.descriptorCounts)
    bounds.descriptorCounts.push_back(
        llvm::formatv("{0}:{1}={2}", binding.first, binding.second, count));
  passes.addPass(createInsertBoundsChecks(bounds));
  if (!options.checks.empty() && !assumes)
    passes.addPass(
        createInsertArithmeticChecks({llvm::to_vector(options.checks)}));
  passes.addPass(createAbortEndlessLoops());
  if (options.loopLimit && !assumes)
    passes.addPass(createLimitLoops({*options.loopLimit}));
  passes.addPass(createSimplify());
  passes.addPass(createWarnDivergentBarriers());
  if (!assumes && (options.optimize || options.remarks))
    passes.addPass(createOptimizeChecks({options.remarks, options.optimize}));
}

void mlir::shader::buildPipeline(OpPassManager &passes,
                                 const CompileOptions &options,
                                 ModuleOp input) {
  if (!options.pathPrefixMap.empty())
    passes.addPass(
        createMapPaths({llvm::to_vector_of<std::string>(
                            llvm::make_first_range(options.pathPrefixMap)),
                        llvm::to_vector_of<std::string>(
                            llvm::make_second_range(options.pathPrefixMap))}));
  if (input && !input.getOps<spirv::ModuleOp>().empty())
    return;
  bool legalizes = !input || needsExpansion(input);
  if (legalizes)
    passes.addPass(createLowerGPUModules());
  if (options.emit == Emit::Shader)
    return;
  addNormalization(passes, options, legalizes);
  addChecks(passes, options);
  passes.addPass(createLowerAborts(options.abort));
  passes.addPass(createLegalizeBreaks());
  if (options.emit != Emit::Scf)
    passes.addPass(createConvertShaderToSPIRV());
}
