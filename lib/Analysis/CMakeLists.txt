add_shader_library(ShaderAnalysis
  BreakTargets.cpp
  CallGraph.cpp
  Pointers.cpp
  Uniformity.cpp
  LINK ShaderIR
  MLIR MLIRFuncDialect MLIRSCFDialect
)
