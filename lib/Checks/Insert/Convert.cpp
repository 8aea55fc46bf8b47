#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kConvert{
    "convert", "A float that does not fit the integer that it is converted to",
    CheckPlace::Operands, /*isInAll=*/true, nullptr};
