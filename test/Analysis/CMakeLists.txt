add_shader_tool(test-describe test-describe.cpp LINK ShaderPipeline MLIR MLIRIR)
