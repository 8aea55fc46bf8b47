add_shader_library(ShaderNumeric
  Elementary.cpp
  FloatOps.cpp
  IntegerOps.cpp
  Numeric.cpp
  Term.cpp
  VectorOps.cpp
  LINK ShaderIR
  MLIR MLIRMathDialect MLIRSCFDialect MLIRSPIRVDialect MLIRVectorDialect
)
