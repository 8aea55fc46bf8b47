// The pass behind the kinds `uninit` and `lane`.

#ifndef SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSERTUNDEFINEDCHECKS_H
#define SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSERTUNDEFINEDCHECKS_H

#include "ShaderDialect/Checks/Registry.h"

namespace mlir::shader::undefined {

/// For those of the two that `options` has.
std::unique_ptr<Pass> createPass(const CheckOptions &options);

} // namespace mlir::shader::undefined

#endif // SHADERDIALECT_LIB_CHECKS_UNDEFINED_INSERTUNDEFINEDCHECKS_H
