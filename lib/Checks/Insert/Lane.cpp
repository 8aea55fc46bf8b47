#include "../Undefined/InsertUndefinedChecks.h"

using namespace mlir;
using namespace mlir::shader;

/// The pass of `uninit` serves both kinds.
static std::unique_ptr<Pass> createLanePass(const CheckOptions &options) {
  return llvm::is_contained(options.kinds, CheckKind::Lane) &&
                 !llvm::is_contained(options.kinds, CheckKind::Uninit)
             ? undefined::createPass(options)
             : nullptr;
}

const Check checks::kLane{
    "lane",
    "The use of a shuffle or broadcast from an invocation that is not active",
    CheckPlace::Variables,
    /*isInAll=*/true,
    nullptr,
    createLanePass};
