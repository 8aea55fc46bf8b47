add_shader_library(ShaderIR
  AbortOps.cpp
  Bytecode.cpp
  ControlOps.cpp
  EntryOps.cpp
  EntryParams.cpp
  Findings.cpp
  GenericOps.cpp
  GraphicsOps.cpp
  Images.cpp
  InstructionSemantics.cpp
  MemoryOps.cpp
  OperandList.cpp
  Position.cpp
  Printf.cpp
  Semantics.cpp
  ShaderAttrs.cpp
  ShaderDialect.cpp
  ShaderTypes.cpp
  Spelling.cpp
  StageParams.cpp
  SubgroupOps.cpp
  ValueOps.cpp
  LINK ShaderGrammar ShaderReport
  MLIR MLIRArithDialect MLIRFunctionInterfaces MLIRIR MLIRUBDialect MLIRVectorDialect
)
