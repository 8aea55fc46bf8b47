add_shader_library(ShaderAborts
  BarrierSafety.cpp
  BorrowedWorkgroup.cpp
  Channel/AddressChannel.cpp
  Channel/AddressLookup.cpp
  Channel/DescriptorChannel.cpp
  Channel/HostChannel.cpp
  Channel/PushConstants.cpp
  Channel/TableAtomics.cpp
  Channel/TableReads.cpp
  DescribeOriginal.cpp
  FailureLog.cpp
  FailureState.cpp
  GoOn.cpp
  LimitNesting.cpp
  LowerAborts.cpp
  QuietLoops.cpp
  ReportStrategy.cpp
  Room.cpp
  Sites.cpp
  Skeleton.cpp
  Stages.cpp
  Subgroups.cpp
  TextStrategies.cpp
  Workgroup.cpp
  LINK ShaderCoreTransforms SPIRV-Tools
  MLIR MLIRIR
)
