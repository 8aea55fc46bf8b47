#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kBarrier{"barrier",
                             "A barrier that only part of a workgroup reaches",
                             CheckPlace::Results, /*isInAll=*/true, nullptr};
