add_shader_library(ShaderLegalize
  Elements.cpp
  ExpandOps.cpp
  ExpandSubgroupOps.cpp
  ExpandVectorOps.cpp
  LowerGPUModules.cpp
  NarrowIndex.cpp
  SplitVectors.cpp
  SupportedTypes.cpp
  LINK ShaderIR
  MLIR
    MLIRAffineToStandard MLIRAffineTransforms MLIRControlFlowDialect
    MLIRFuncDialect MLIRGPUDialect MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRPass
    MLIRSCFDialect MLIRSCFTransforms MLIRSPIRVDialect MLIRTransformUtils MLIRVectorDialect
)
