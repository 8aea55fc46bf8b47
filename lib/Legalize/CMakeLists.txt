add_shader_library(ShaderLegalize
  Elements.cpp
  ExpandOps.cpp
  ExpandSubgroupOps.cpp
  ExpandVectorOps.cpp
  NarrowIndex.cpp
  SplitVectors.cpp
  SupportedTypes.cpp
  LINK ShaderIR
  MLIR
    MLIRAffineToStandard MLIRAffineTransforms MLIRControlFlowDialect
    MLIRGPUDialect MLIRIndexDialect MLIRMathDialect MLIRMemRefDialect MLIRPass
    MLIRSCFDialect MLIRSCFTransforms MLIRTransformUtils MLIRVectorDialect
)
