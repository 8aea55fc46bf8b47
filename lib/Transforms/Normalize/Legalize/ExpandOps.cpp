#include "Expansions.h"
#include "ShaderDialect/IR/Spelling.h"
#include "ShaderDialect/Report/Message.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "SupportedTypes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::shader {
#define GEN_PASS_DEF_EXPANDOPS
#include "ShaderDialect/Transforms/Legalize.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

void shader::replaceOp(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

/// A nest of no loops runs its body once. Upstream's lowerings assume a loop.
static void runOnce(Operation *op, ValueRange results) {
  Block &body = op->getRegion(0).front();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations(), body.begin(),
                                         std::prev(body.end()));
  replaceOp(op, results);
}

/// Deals with the cases that upstream's lowering gets wrong.
static LogicalResult prepareAffine(Operation *op) {
  if (auto delinearize = dyn_cast<affine::AffineDelinearizeIndexOp>(op)) {
    // It folds the divisions of a constant at 64 bits, but cannot see through
    // these casts, which --shader-narrow-index removes.
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value word = arith::IndexCastOp::create(builder, builder.getI32Type(),
                                            delinearize.getLinearIndex());
    delinearize.getLinearIndexMutable().assign(
        arith::IndexCastOp::create(builder, builder.getIndexType(), word));
  }
  auto parallel = dyn_cast<affine::AffineParallelOp>(op);
  if (!parallel)
    return success();
  for (auto kind :
       parallel.getReductions().getAsRange<arith::AtomicRMWKindAttr>())
    if (kind.getValue() == arith::AtomicRMWKind::assign)
      return emitError(op->getLoc())
             << "'assign' is not a way to reduce values";
  if (parallel.getNumDims() == 0)
    runOnce(op, parallel.getBody()->getTerminator()->getOperands());
  return success();
}

static LogicalResult lowerAffine(ModuleOp module) {
  MLIRContext *context = module.getContext();
  if (!context->getLoadedDialect<affine::AffineDialect>())
    return success();
  if (module.walk([](Operation *op) { return WalkResult(prepareAffine(op)); })
          .wasInterrupted())
    return failure();
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*context);
  target.addIllegalDialect<affine::AffineDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(module, target, std::move(patterns), config);
}

/// Upstream's parallelForToNestedFors refuses reductions.
static void serialize(scf::ParallelOp op) {
  IRRewriter rewriter(op);
  auto reduce = cast<scf::ReduceOp>(op.getBody()->getTerminator());
  auto moveBody = [&](OpBuilder &builder, Location, ValueRange indices,
                      ValueRange partials) {
    Block *body = builder.getInsertionBlock();
    rewriter.mergeBlocks(op.getBody(), body, indices);
    scf::ValueVector combined;
    for (auto [index, region] : llvm::enumerate(reduce.getReductions())) {
      Operation *end = region.front().getTerminator();
      rewriter.mergeBlocks(&region.front(), body,
                           {partials[index], reduce.getOperand(index)});
      combined.push_back(end->getOperand(0));
      end->erase();
    }
    reduce.erase();
    return combined;
  };
  scf::LoopNest nest = scf::buildLoopNest(
      rewriter, op.getLoc(), op.getLowerBound(), op.getUpperBound(),
      op.getStep(), op.getInitVals(), moveBody);
  replaceOp(op, nest.results);
}

static LogicalResult expand(Operation *op) {
  IRRewriter rewriter(op);
  auto forall = dyn_cast<scf::ForallOp>(op);
  if (forall && forall.getRank() > 0)
    return scf::forallToForLoop(rewriter, forall);
  if (isa<vector::VectorDialect>(op->getDialect()))
    return expandVectorOp(op);
  if (forall)
    runOnce(op, {});
  else if (auto parallel = dyn_cast<scf::ParallelOp>(op))
    serialize(parallel);
  else if (auto check = dyn_cast<cf::AssertOp>(op))
    rewriter.replaceOpWithNewOp<AssertOp>(
        op, check.getArg(),
        shaderdialect::report::escapeMessage(check.getMsg()), ValueRange());
  else if (isa<gpu::BarrierOp>(op))
    rewriter.replaceOpWithNewOp<BarrierOp>(op);
  else if (isSubgroupOp(op))
    expandSubgroupOp(op);
  else
    return emitError(op->getLoc())
           << "'" << op->getName() << "' cannot be compiled for Vulkan"
           << suggestForGPUOp(op);
  return success();
}

static bool isExpanded(Operation *op) {
  // A terminator, and the op inside a vector.mask, go with the op around them.
  if (isa_and_present<vector::MaskOp>(op->getParentOp()) ||
      isa<gpu::YieldOp, gpu::TerminatorOp, vector::YieldOp>(op))
    return false;
  return isa_and_present<vector::VectorDialect, gpu::GPUDialect>(
             op->getDialect()) ||
         isa<scf::ForallOp, scf::ParallelOp, cf::AssertOp>(op) ||
         isSubgroupOp(op);
}

bool shader::needsExpansion(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) {
    return WalkResult(
        failure(isExpanded(op) ||
                isa_and_present<affine::AffineDialect>(op->getDialect())));
  });
  return result.wasInterrupted();
}

namespace {
struct ExpandOpsPass : shader::impl::ExpandOpsBase<ExpandOpsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyTypesAreSupported(module)) || failed(lowerAffine(module)))
      return signalPassFailure();
    SmallVector<Operation *> ops;
    module.walk([&](Operation *op) {
      if (isExpanded(op))
        ops.push_back(op);
    });
    for (Operation *op : ops)
      if (failed(expand(op)))
        return signalPassFailure();
  }
};
} // namespace
