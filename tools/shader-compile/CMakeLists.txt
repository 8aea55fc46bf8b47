add_shader_tool(shader-compile shader-compile.cpp LINK ShaderPipeline MLIR MLIRIR)
