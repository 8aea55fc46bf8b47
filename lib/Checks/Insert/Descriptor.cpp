#include "ShaderDialect/Checks/Registry.h"

using namespace mlir;
using namespace mlir::shader;

const Check checks::kDescriptor{
    "descriptor",
    "An index past the real length of a descriptor array, or a descriptor that "
    "was never written or whose resource was destroyed",
    CheckPlace::Descriptors, /*isInAll=*/true, nullptr};
