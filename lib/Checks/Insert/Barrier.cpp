#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

static std::unique_ptr<Pass> createPass(const CheckOptions &options) {
  bool isChosen = llvm::is_contained(options.kinds, CheckKind::Barrier);
  return isChosen || options.remarks
             ? createInsertBarrierChecks({options.remarks, isChosen})
             : nullptr;
}

// It goes in last, so that no other check takes its barriers for the program's.
const Check checks::kBarrier{
    "barrier",        "A barrier that only part of a workgroup reaches",
    CheckPlace::Last, /*isInAll=*/true,
    nullptr,          ::createPass};
