add_subdirectory(Numeric)

add_shader_library(ShaderConversion
  ConvertShaderToSPIRV.cpp
  InstructionBuilder.cpp
  LowerControlFlow.cpp
  LowerValues.cpp
  SignedAtomics.cpp
  SPIRVExtension.cpp
  UpstreamOps.cpp
  UpstreamTypes.cpp
  LINK ShaderAnalysis ShaderIR ShaderNumeric
  MLIR MLIRFuncDialect MLIRPass MLIRSCFDialect MLIRSPIRVDialect
)
