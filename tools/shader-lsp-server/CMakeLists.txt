add_shader_tool(shader-lsp-server shader-lsp-server.cpp
  LINK ShaderPipeline
  MLIR MLIRLspServerLib LLVMSupportLSP
)
