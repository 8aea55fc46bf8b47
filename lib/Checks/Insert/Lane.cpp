#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kLane{
    "lane",
    "The use of a shuffle or broadcast from an invocation that is not active",
    CheckPlace::Variables, /*isInAll=*/true, nullptr};
