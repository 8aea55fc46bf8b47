add_shader_library(ShaderAborts
  BarrierSafety.cpp
  FailureState.cpp
  GoOn.cpp
  LowerAborts.cpp
  QuietLoops.cpp
  ReportStrategy.cpp
  Sites.cpp
  Skeleton.cpp
  Stages.cpp
  TextStrategies.cpp
  Workgroup.cpp
  LINK ShaderCoreTransforms
  MLIR MLIRIR
)
