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
  LINK ShaderIR ShaderTransforms SPIRV-Tools
  MLIR MLIRFuncDialect MLIRSCFDialect
)
