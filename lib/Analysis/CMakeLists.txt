add_shader_library(ShaderAnalysis
  AddressLoads.cpp
  BreakTargets.cpp
  ByteLayout.cpp
  CallGraph.cpp
  Induction.cpp
  Partings/Evaluator.cpp
  Partings/Partings.cpp
  Partings/TrialMemory.cpp
  Pointers.cpp
  Uniformity.cpp
  WorkgroupMemory.cpp
  WorkgroupSize.cpp
  LINK ShaderIR
  MLIR MLIRFuncDialect MLIRSCFDialect
)
