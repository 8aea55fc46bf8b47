add_shader_library(ShaderImport
  Arithmetic.cpp
  Binary.cpp
  ControlFlow.cpp
  Declarations.cpp
  Import.cpp
  Instructions.cpp
  Locations.cpp
  Messages.cpp
  Operands.cpp
  LINK ShaderCoreTransforms SPIRV-Tools
  MLIR MLIRFuncDialect MLIRSCFDialect
)
