#include "../Undefined/InsertUndefinedChecks.h"

using namespace mlir;
using namespace mlir::shader;

static std::unique_ptr<Pass> createUninitPass(const CheckOptions &options) {
  return llvm::is_contained(options.kinds, CheckKind::Uninit)
             ? undefined::createPass(options)
             : nullptr;
}

const Check checks::kUninit{"uninit",
                            "The use of a value that was never written",
                            CheckPlace::Variables,
                            /*isInAll=*/true,
                            nullptr,
                            createUninitPass};
