add_shader_library(ShaderExport
  Declarations.cpp
  Features.cpp
  FunctionWriter.cpp
  ModuleWriter.cpp
  Validate.cpp
  LINK ShaderConversion $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>
  MLIR MLIRSPIRVDialect
)
