#ifndef SHADERDIALECT_IR_SHADEROPS_TD
#define SHADERDIALECT_IR_SHADEROPS_TD

include "ShaderDialect/IR/Semantics.td"
include "ShaderDialect/IR/ShaderAttrs.td"
include "ShaderDialect/IR/ShaderTypes.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Orders an op against every load and store, and keeps it alive.
defvar Shader_Ordered = MemoryEffects<[MemRead, MemWrite]>;

include "ShaderDialect/IR/EntryOps.td"
include "ShaderDialect/IR/AbortOps.td"
include "ShaderDialect/IR/ControlOps.td"
include "ShaderDialect/IR/MemoryOps.td"
include "ShaderDialect/IR/ValueOps.td"
include "ShaderDialect/IR/GenericOps.td"
include "ShaderDialect/IR/SubgroupOps.td"
include "ShaderDialect/IR/ImageOps.td"
include "ShaderDialect/IR/GraphicsOps.td"

#endif // SHADERDIALECT_IR_SHADEROPS_TD
