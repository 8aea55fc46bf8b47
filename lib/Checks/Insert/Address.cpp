#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kAddress{"address",
                             "An access through a device address that is null, "
                             "misaligned or outside its buffer",
                             CheckPlace::Indices, /*isInAll=*/true, nullptr};
