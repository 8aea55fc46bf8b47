// The one place that orders the passes.

#include "Halves.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Conversion/Passes.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::shader;

static bool assumesNoAbort(const CompileOptions &options) {
  return options.abort.mode == AbortMode::Assume && !options.abort.strategy;
}

static CheckOptions getCheckOptions(const CompileOptions &options) {
  CheckOptions checks{llvm::to_vector(options.checks),
                      options.bounds,
                      llvm::to_vector(options.descriptorCounts),
                      options.onFailure,
                      options.robust,
                      /*namesBindings=*/options.abort.reportAddress.has_value(),
                      llvm::to_vector(options.bindingSlots),
                      options.abort.workgroupMemoryLimit,
                      options.remarks};
  if (assumesNoAbort(options)) {
    checks.kinds.clear();
    if (checks.bounds == BoundsMode::Abort)
      checks.bounds = BoundsMode::Off;
  }
  return checks;
}

/// Afterwards every function is structured, on types that SPIR-V has.
static void addNormalization(OpPassManager &passes,
                             const CompileOptions &options, bool legalizes) {
  passes.addPass(createVerifyProgram(
      {options.vulkan ? static_cast<int>(*options.vulkan) : -1}));
  passes.addPass(legalizes ? createExpandOps() : createVerifyTypes());
  passes.addPass(createVerifyStages());
  passes.addPass(createStructurize());
  passes.addPass(createLowerInterface());
  passes.addPass(createLowerGraphicsOps());
  passes.addPass(createLowerMemRefs());
  passes.addPass(createNarrowIndex());
  passes.addPass(createSplitVectors());
}

/// Nothing is erased before this: an unused load still needs its check, and a
/// loop without effects may be a panic.
static void addCheckedSimplification(OpPassManager &passes,
                                     const CompileOptions &options) {
  bool assumes = assumesNoAbort(options);
  CheckOptions checks = getCheckOptions(options);
  addChecks(passes, CheckPlace::Variables, checks);
  passes.addPass(createPromoteVariables());
  for (CheckPlace place : {CheckPlace::Descriptors, CheckPlace::Indices,
                           CheckPlace::Operands, CheckPlace::Results})
    addChecks(passes, place, checks);
  passes.addPass(createAbortEndlessLoops());
  if (options.loopLimit && !assumes)
    passes.addPass(createLimitLoops({*options.loopLimit}));
  passes.addPass(createSimplify());
  passes.addPass(createWarnDivergentBarriers());
}

static void addLowering(OpPassManager &passes, const CompileOptions &options) {
  if (!assumesNoAbort(options) && (options.optimize || options.remarks))
    passes.addPass(createOptimizeChecks({options.remarks, options.optimize}));
  addChecks(passes, CheckPlace::Last, getCheckOptions(options));
  AbortOptions abort = options.abort;
  // The input's hash depends on the very paths that must leave no trace. Zero
  // stands for none.
  if (!options.pathPrefixMap.empty())
    abort.shaderHash = abort.shaderHash.value_or(0);
  passes.addPass(createLowerAborts(abort));
  passes.addPass(createLimitNesting());
  passes.addPass(createLegalizeBreaks());
  if (options.emit != Emit::Scf)
    passes.addPass(createConvertShaderToSPIRV());
}

void mlir::shader::buildHalves(OpPassManager &front, OpPassManager &back,
                               const CompileOptions &options, ModuleOp input) {
  if (!options.pathPrefixMap.empty())
    front.addPass(
        createMapPaths({llvm::to_vector_of<std::string>(
                            llvm::make_first_range(options.pathPrefixMap)),
                        llvm::to_vector_of<std::string>(
                            llvm::make_second_range(options.pathPrefixMap))}));
  if (!options.specializations.empty())
    front.addPass(createSpecialize({llvm::to_vector(options.specializations)}));
  if (input && !input.getOps<spirv::ModuleOp>().empty())
    return;
  bool legalizes = !input || needsExpansion(input);
  if (legalizes)
    front.addPass(createLowerGPUModules());
  if (options.emit == Emit::Shader)
    return;
  addNormalization(front, options, legalizes);
  addCheckedSimplification(front, options);
  addLowering(back, options);
}

void mlir::shader::buildPipeline(OpPassManager &passes,
                                 const CompileOptions &options,
                                 ModuleOp input) {
  buildHalves(passes, passes, options, input);
}
