#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kUninit{"uninit",
                            "The use of a value that was never written",
                            CheckPlace::Variables, /*isInAll=*/true, nullptr};
