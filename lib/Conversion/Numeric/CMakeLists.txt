add_shader_library(ShaderNumeric
  Elementary.cpp
  FloatOps.cpp
  IntegerOps.cpp
  Numeric.cpp
  Term.cpp
  VectorOps.cpp
  LINK ShaderAnalysis
  MLIR MLIRMathDialect MLIRSCFDialect MLIRSPIRVDialect MLIRVectorDialect
)
