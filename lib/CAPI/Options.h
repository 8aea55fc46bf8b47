#ifndef SHADERDIALECT_LIB_CAPI_OPTIONS_H
#define SHADERDIALECT_LIB_CAPI_OPTIONS_H

#include "ShaderDialect-c/Compiler.h"
#include "ShaderDialect/Pipeline/Compiler.h"

struct SdOptions {
  mlir::shader::CompileOptions options;
  /// What sdOptionsSet last returned.
  std::string error;
};

#endif // SHADERDIALECT_LIB_CAPI_OPTIONS_H
