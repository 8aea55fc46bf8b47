add_shader_library(ShaderChecks
  Insert/AbortEndlessLoops.cpp
  Insert/InsertArithmeticChecks.cpp
  Insert/InsertBoundsChecks.cpp
  Insert/LimitLoops.cpp
  Optimize/ExposeScalars.cpp
  Optimize/Facts.cpp
  Optimize/HoistInvariants.cpp
  Optimize/MergeChecks.cpp
  Optimize/OptimizeChecks.cpp
  Optimize/Spans.cpp
  Optimize/VersionLoops.cpp
  LINK ShaderCoreTransforms
  MLIR MLIRInferIntRangeCommon
)
