add_shader_library(ShaderPipeline
  Registration.cpp
  LINK
    ShaderConversion ShaderExport ShaderIR ShaderLegalize
  MLIR
    MLIRAffineDialect MLIRControlFlowDialect MLIRFuncDialect MLIRGPUDialect
    MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRParser MLIRPass
    MLIRSCFDialect MLIRSPIRVDialect MLIRVectorDialect
)
