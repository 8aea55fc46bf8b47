// What the passes on the shader dialect have in common.

#ifndef SHADERDIALECT_TRANSFORMS_PASSBASE_TD
#define SHADERDIALECT_TRANSFORMS_PASSBASE_TD

include "mlir/Pass/PassBase.td"

class Shader_Pass<string name> : Pass<"shader-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::shader::ShaderDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // SHADERDIALECT_TRANSFORMS_PASSBASE_TD
