add_shader_tool(shader-opt shader-opt.cpp LINK ShaderPipeline MLIR MLIROptLib MLIRTransforms)
