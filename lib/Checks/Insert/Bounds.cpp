#include "Checker.h"
#include "Copies.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::shader {
#define GEN_PASS_DEF_INSERTBOUNDSCHECKS
#include "ShaderDialect/Checks/Passes.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using namespace mlir::shader::bounds;

namespace {
struct InsertBoundsChecks
    : shader::impl::InsertBoundsChecksBase<InsertBoundsChecks> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // An access that is not yet through a pointer would pass unchecked.
    if (mode != BoundsMode::Off &&
        failed(
            requireSteps(module, {Step::LowerGraphicsOps, Step::LowerMemRefs})))
      return signalPassFailure();
    bool whole = mode != BoundsMode::Off && isOn(CheckKind::Bounds);
    if (whole && failed(requireSteps(module, {Step::Structurize})))
      return signalPassFailure();
    Globals globals(module);
    Lengths lengths{globals};
    for (StringRef text : descriptorCounts) {
      std::optional<DescriptorCount> count = parseDescriptorCount(text);
      if (!count) {
        emitError(module.getLoc()) << "'" << text << "' is not SET:BINDING=N";
        return signalPassFailure();
      }
      lengths.descriptorCounts[count->binding] = count->count;
    }

    std::string mark = getCheckedMark("bounds");
    BoundsMode chosen = globals.hasString(mark) ? BoundsMode::Off : mode;
    // Checks in the code that writes reports would need a second buffer.
    if (chosen != BoundsMode::Off && hasSiteTable(module)) {
      emitWarning(module.getLoc(),
                  "this module reports already, so it takes no bounds checks; "
                  "compile its source instead");
      chosen = BoundsMode::Off;
    }
    bool continues = chosen == BoundsMode::Abort && goesOn;
    if (chosen != BoundsMode::Off)
      inlineWherePointersMayGoUnused(globals, continues);
    DenseSet<Operation *> goOn, callbacks;
    if (chosen == BoundsMode::Abort) {
      shader::CallGraph graph(module);
      callbacks = graph.getCallbacks();
      if (!continues)
        goOn = findFunctionsThatGoOn(graph);
    }
    // A copy from a bad place must write zero, so each half needs a guard.
    if (continues)
      checks::splitCopies(module);
    Findings findings;
    findings.changed = checkMeshCounts(module, chosen, continues);
    whole &= chosen != BoundsMode::Off;
    if (whole) {
      lengths.stages.record(globals);
      lengths.positions.track(globals);
    }
    for (auto function : module.getOps<FunctionOpInterface>()) {
      if (callbacks.contains(function)) {
        function.walk([&](Operation *op) {
          if (auto access = dyn_cast<AccessOp>(op);
              access && !access.getDynamicIndices().empty())
            findings.gaps[Gap::Unknown].push_back(op->getLoc());
          Checker(op, {false, false}, lengths, findings).run();
        });
        continue;
      }
      Policy policy{chosen == BoundsMode::Abort,
                    chosen == BoundsMode::Clamp || goOn.contains(function),
                    continues,
                    {robustBuffers, robustImages, robustMatrices},
                    nameBindings,
                    whole,
                    whole || isOn(CheckKind::Address)};
      function.walk(
          [&](Operation *op) { Checker(op, policy, lengths, findings).run(); });
    }
    lengths.positions.finish();
    // A module that may come to report is marked even if it needed no check.
    auto isSite = [](Operation *op) {
      return WalkResult(failure(isa<AbortOp, AssertOp, ExpectOp, PrintOp>(op)));
    };
    if (findings.changed ||
        (chosen != BoundsMode::Off && module.walk(isSite).wasInterrupted()))
      globals.addString(mark);
    remark(findings);
  }

  bool isOn(CheckKind kind) const { return llvm::is_contained(kinds, kind); }

  /// What to say of `gap`; empty if another kind covers it.
  StringRef explain(Gap gap) const {
    switch (gap) {
    case Gap::Address:
      return isOn(CheckKind::Address)
                 ? ""
                 : ": the length behind a device address is not known without "
                   "--check=address";
    case Gap::UnsizedUniform:
      return isOn(CheckKind::Bounds)
                 ? ""
                 : ": the length of an unsized uniform array is not known "
                   "without --check=bounds";
    case Gap::Computed:
      return isOn(CheckKind::Bounds)
                 ? ": the array behind a computed pointer is not known"
                 : ": the array behind a computed pointer is not known without "
                   "--check=bounds";
    case Gap::Partial:
      return " in full: fetches, levels, samples and the extent of a "
             "cooperative matrix need --check=bounds";
    case Gap::Extent:
      return " in full: the extent of a tensor, of a cooperative vector, or of "
             "a cooperative matrix in an unusual layout is not known";
    case Gap::Image:
      return " in full: Vulkan does not tell the levels of a storage image, "
             "the samples of an input attachment or the size of a tile";
    case Gap::Stage:
      return " in full: an array of a patch or a mesh is taken whole, or the "
             "invocations of a mesh shader may set different counts";
    case Gap::Unknown:
      return ": the length is not known behind an untyped or untracked "
             "pointer, of a cooperative matrix or a long vector, or in a "
             "function that a cooperative-matrix instruction calls";
    }
    llvm_unreachable("not a gap");
  }

  void remark(const Findings &findings) const {
    for (const auto &[gap, places] : findings.gaps)
      if (StringRef reason = explain(gap); !reason.empty())
        emitRemark(places.front())
            << places.size()
            << (places.size() == 1 ? " access is" : " accesses are")
            << " not checked" << reason;
    if (isOn(CheckKind::Descriptor))
      return;
    for (GlobalOp global : findings.uncounted) {
      auto [set, binding] = getBinding(global).value_or(Binding());
      emitRemark(global.getLoc())
          << "indices into the descriptor array '" << global.getDisplayName()
          << "' are not checked; give its length with --descriptor-count="
          << set << ":" << binding << "=N, or use --check=descriptor";
    }
  }
};
} // namespace

static std::unique_ptr<Pass> createBoundsPass(const CheckOptions &options) {
  InsertBoundsChecksOptions own;
  own.mode = options.bounds;
  own.kinds = options.kinds;
  own.goesOn = options.onFailure == OnFailure::Continue;
  own.robustBuffers = options.robust.buffers;
  own.robustImages = options.robust.images;
  own.robustMatrices = options.robust.matrices;
  own.nameBindings = options.namesBindings;
  for (const auto &[binding, count] : options.descriptorCounts)
    own.descriptorCounts.push_back(
        llvm::formatv("{0}:{1}={2}", binding.first, binding.second, count));
  return createInsertBoundsChecks(own);
}

const Check checks::kBounds{
    "bounds",
    "An index outside its own dimension of a memref, array, vector, matrix, "
    "descriptor array or storage image. That much is on by default, and "
    "`--bounds=` says "
    "what it does. Asking for it adds fetches, levels, samples, bound ranges, "
    "the extent of a cooperative matrix, "
    "computed pointers, mesh counts and patches.",
    CheckPlace::Indices,
    /*isInAll=*/true,
    nullptr,
    createBoundsPass};
