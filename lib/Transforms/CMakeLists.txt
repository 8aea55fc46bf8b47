add_shader_library(ShaderTransforms
  EraseDeadValues.cpp
  FlowGraph.cpp
  Inline.cpp
  LegalizeBreaks.cpp
  PromoteVariables.cpp
  Regions.cpp
  Simplify.cpp
  SimplifyStructure.cpp
  Structurize.cpp
  Variables.cpp
  LINK ShaderAnalysis
  MLIR MLIRControlFlowDialect MLIRMemRefDialect MLIRPass MLIRVectorDialect
)
