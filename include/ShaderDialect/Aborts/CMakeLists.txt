set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name ShaderAbort)
add_shader_tablegen(ShaderAbortsGenerated)
