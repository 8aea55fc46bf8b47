# Each line of the registry names a file.
set(registry ${PROJECT_SOURCE_DIR}/include/ShaderDialect/Checks/Kinds.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
file(STRINGS ${registry} kinds REGEX "^SHADER_CHECK")
list(TRANSFORM kinds REPLACE "SHADER_CHECK\\((.*)\\)" "Insert/\\1.cpp")

add_shader_library(ShaderChecks
  InsertChecks.cpp
  Registry.cpp
  ${kinds}
  Barrier/Findings.cpp
  Barrier/InsertBarrierChecks.cpp
  Barrier/Plan.cpp
  Barrier/Rewrite.cpp
  Insert/AbortEndlessLoops.cpp
  Insert/Checker.cpp
  Insert/Images.cpp
  Insert/Indices.cpp
  Insert/ConfirmLength.cpp
  Insert/Copies.cpp
  Insert/AddressFastPath.cpp
  Insert/BoundRanges.cpp
  Insert/DescriptorUses.cpp
  Insert/Guard.cpp
  Insert/LimitLoops.cpp
  Insert/MatrixExtents.cpp
  Insert/MeshCounts.cpp
  Insert/PassedPointers.cpp
  Insert/TableChecks.cpp
  Insert/PointerPositions.cpp
  Insert/StageCounts.cpp
  Insert/Subjects.cpp
  Insert/TestedNans.cpp
  Optimize/AddressGuards.cpp
  Optimize/Clamps.cpp
  Optimize/ConstantLimits.cpp
  Optimize/DeferReports.cpp
  Optimize/ExposeScalars.cpp
  Optimize/Facts.cpp
  Optimize/HoistInvariants.cpp
  Optimize/LiftFormulas.cpp
  Optimize/LoopTest.cpp
  Optimize/MergeChecks.cpp
  Optimize/OptimizeChecks.cpp
  Optimize/Ranges.cpp
  Optimize/ShortenTests.cpp
  Optimize/Spans.cpp
  Optimize/SureUse.cpp
  Optimize/VersionEntries.cpp
  Optimize/VersionLoops.cpp
  Race/Accesses.cpp
  Race/Evaluator.cpp
  Race/Footprint.cpp
  Race/Instrument.cpp
  Race/Layout.cpp
  Race/Order.cpp
  Race/Rehearsal.cpp
  Race/Rivals.cpp
  Race/Shadow.cpp
  Race/Ticket.cpp
  Undefined/InsertUndefinedChecks.cpp
  Undefined/Instrument.cpp
  Undefined/Lanes.cpp
  Undefined/Leaves.cpp
  Undefined/Origins.cpp
  Undefined/Program.cpp
  Undefined/Propagate.cpp
  Undefined/Reach.cpp
  Undefined/Rules.cpp
  Undefined/ShadowBuilder.cpp
  Undefined/ShadowVariables.cpp
  Undefined/Unwritten.cpp
  Undefined/Uses.cpp
  Undefined/WorkgroupShadow.cpp
  LINK ShaderCoreTransforms
  MLIR MLIRInferIntRangeCommon
)
