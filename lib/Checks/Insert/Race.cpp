#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kRace{
    "race",
    "Two invocations access the same byte without an order, and one writes",
    CheckPlace::Results, /*isInAll=*/true, nullptr};
