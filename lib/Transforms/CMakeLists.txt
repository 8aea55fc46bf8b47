add_shader_library(ShaderTransforms
  AbortEndlessLoops.cpp
  Atomics.cpp
  Emitter.cpp
  EraseDeadValues.cpp
  FlowGraph.cpp
  Globals.cpp
  Inline.cpp
  InsertArithmeticChecks.cpp
  InsertBoundsChecks.cpp
  LegalizeBreaks.cpp
  LimitLoops.cpp
  LowerInterface.cpp
  LowerMemRefs.cpp
  MemRefVariables.cpp
  Options.cpp
  PromoteVariables.cpp
  Regions.cpp
  Simplify.cpp
  SimplifyStructure.cpp
  Structurize.cpp
  Variables.cpp
  VerifyProgram.cpp
  Views.cpp
  LINK ShaderAnalysis
  MLIR MLIRControlFlowDialect MLIRMemRefDialect MLIRPass MLIRVectorDialect
)
