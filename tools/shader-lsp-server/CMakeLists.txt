add_shader_tool(shader-lsp-server shader-lsp-server.cpp
  LINK ShaderPipeline
  MLIR MLIRLspServerLib LLVMSupportLSP
)
target_compile_definitions(shader-lsp-server PRIVATE SHADER_VERSION="${PROJECT_VERSION}")
