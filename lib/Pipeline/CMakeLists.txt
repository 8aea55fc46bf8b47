add_shader_library(ShaderPipeline
  CommandLine.cpp
  CompileModule.cpp
  Compiler.cpp
  Files.cpp
  OptionTable.cpp
  ParseInput.cpp
  Pipeline.cpp
  Registration.cpp
  LINK
    ShaderAborts ShaderChecks ShaderConversion ShaderExport ShaderImport ShaderReflection
  MLIR
    MLIRAffineDialect MLIRControlFlowDialect MLIRFuncDialect MLIRGPUDialect
    MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRParser MLIRPass
    MLIRSCFDialect MLIRSPIRVDialect MLIRVectorDialect
)
