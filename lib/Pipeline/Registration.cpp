#include "OptionList.h"
#include "ShaderDialect/Conversion/Passes.h"
#include "ShaderDialect/Conversion/SPIRVExtension.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "ShaderDialect/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

void mlir::shader::registerDialects(DialectRegistry &registry) {
  registry.insert<ShaderDialect, affine::AffineDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, func::FuncDialect, gpu::GPUDialect,
                  index::IndexDialect, math::MathDialect, memref::MemRefDialect,
                  scf::SCFDialect, spirv::SPIRVDialect, ub::UBDialect,
                  vector::VectorDialect>();
  registerSPIRVExtension(registry);
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  shader::OptionList<PassOptions, Option, ListOption> list{
      *this, /*onlyOfPasses=*/true};
};
} // namespace

void mlir::shader::registerPasses() {
  registerTransforms();
  PassPipelineRegistration<PipelineOptions>(
      "shader-to-spirv", "The whole pipeline, as far as the spirv dialect",
      [](OpPassManager &passes, const PipelineOptions &options) {
        CompileOptions chosen;
        options.list.apply(chosen);
        buildPipeline(passes, chosen);
      });
  registerShaderConversionPasses();
  registerShaderLegalizePasses();
}
