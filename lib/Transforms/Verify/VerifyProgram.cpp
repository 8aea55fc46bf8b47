#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/IR/Limits.h"
#include "ShaderDialect/IR/ModuleAttributes.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <set>

namespace mlir::shader {
#define GEN_PASS_DEF_VERIFYPROGRAM
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

static LogicalResult verifyCalls(const shader::CallGraph &graph) {
  if (ArrayRef<func::CallOp> cycle = graph.getCycle(); !cycle.empty()) {
    // A cycle may be very long, and each note quotes a line.
    constexpr size_t mostNotes = 16;
    func::CallOp last = cycle.back();
    InFlightDiagnostic error = emitError(last.getLoc())
                               << "recursion is not possible in a shader: "
                               << getFunctionName(graph.getCallee(last));
    for (func::CallOp call : cycle)
      error << " -> " << getFunctionName(graph.getCallee(call));
    for (func::CallOp call : cycle.drop_back().take_front(mostNotes))
      error.attachNote(call.getLoc())
          << "'" << getFunctionName(graph.getCallee(call))
          << "' is called here";
    return error;
  }
  for (FunctionOpInterface function : graph.getCalleesFirst())
    for (func::CallOp call : graph.getCallsIn(function))
      if (graph.getCallee(call).isExternal())
        return call.emitError() << "'" << call.getCallee()
                                << "' has no body; a shader cannot be linked";
  return success();
}

static bool canCompile(Operation *op) {
  if (isa<func::CallIndirectOp, func::ConstantOp, SymbolOpInterface>(op))
    return false;
  return llvm::is_contained<StringRef>({"shader", "arith", "scf", "func", "cf",
                                        "memref", "math", "vector", "index",
                                        "ub", "affine", "gpu", "spirv"},
                                       op->getName().getDialectNamespace());
}

static LogicalResult verifyBody(Operation *parent, unsigned depth) {
  for (Region &region : parent->getRegions()) {
    for (Operation &op : region.getOps()) {
      if (!canCompile(&op))
        return op.emitOpError("cannot be compiled to SPIR-V");
      // A block is no construct of its own around a loop or a switch.
      unsigned inner = depth + !isa<BlockOp>(op);
      if (op.getNumRegions() != 0 && inner > kMaxNesting)
        return op.emitError()
               << "control flow nests deeper than the structured "
               << "nesting limit of " << kMaxNesting;
      if (failed(verifyBody(&op, inner)))
        return failure();
    }
  }
  return success();
}

static bool hasWorkgroupSize(EntryOp entry) {
  DictionaryAttr modes = entry.getModesAttr();
  if (entry.getWorkgroupSize() ||
      (modes && (modes.contains("LocalSizeId") || modes.contains("LocalSize") ||
                 modes.contains("TileShadingRateQCOM"))))
    return true;
  return llvm::any_of(entry->getBlock()->getOps<DefineOp>(), [](DefineOp op) {
    return op.getDecorations() && op.getDecorationsAttr().contains("BuiltIn");
  });
}

static LogicalResult verifyTopLevel(ModuleOp module) {
  std::set<std::pair<Stage, StringRef>> names;
  for (Operation &op : module.getOps()) {
    if (!isa<EntryOp, func::FuncOp, GlobalOp, DefineOp, TypeDefOp, StringOp,
             memref::GlobalOp>(op))
      return op.emitOpError("cannot stand outside a function of a shader");
    auto entry = dyn_cast<EntryOp>(op);
    if (!entry)
      continue;
    if (entry.hasWorkgroups() && !hasWorkgroupSize(entry))
      return entry.emitError()
             << "a " << stringifyStage(entry.getStage())
             << " shader needs workgroup_size(x, y, z) after its parameters";
    StringRef name = entry.getExportName().value_or(entry.getSymName());
    if (!names.emplace(entry.getStage(), name).second)
      return entry.emitError()
             << "a second " << stringifyStage(entry.getStage())
             << " entry point is named '" << name << "'";
  }
  if (names.empty())
    return emitError(module.getLoc(), "there is no shader.entry to compile");
  return success();
}

/// A module keeps its own version of SPIR-V unless the user names a target.
static LogicalResult setTarget(ModuleOp module, int vulkan) {
  TargetAttr target = TargetAttr::lookup(module);
  if (vulkan > 4)
    return emitError(module.getLoc(), "the newest target is Vulkan 1.4");
  if (vulkan >= 0) {
    uint32_t spirv =
        TargetAttr::forVulkan(module.getContext(), vulkan).getSpirv();
    if (isImported(module) && target.getSpirv() > spirv)
      return emitError(module.getLoc())
             << "the input is SPIR-V 1." << target.getSpirv()
             << ", which Vulkan 1." << vulkan << " does not take";
    target = TargetAttr::get(module.getContext(), vulkan,
                             isImported(module) ? target.getSpirv() : spirv,
                             target.getAddressing(), target.getMemory(),
                             target.getCapabilities(), target.getExtensions());
  }
  getDialect(module).getTargetAttrHelper().setAttr(module, target);
  stateVersion(module);
  return success();
}

namespace {
struct VerifyProgram : shader::impl::VerifyProgramBase<VerifyProgram> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(verifyTopLevel(module)) || failed(setTarget(module, vulkan)))
      return signalPassFailure();
    for (auto function : module.getOps<FunctionOpInterface>())
      if (failed(verifyBody(function, 0)))
        return signalPassFailure();
    if (failed(verifyCalls(shader::CallGraph(module))))
      return signalPassFailure();
    eraseUnreachableFunctions(module);
  }
};
} // namespace
