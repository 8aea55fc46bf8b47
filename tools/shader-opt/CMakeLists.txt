add_shader_tool(shader-opt shader-opt.cpp LINK ShaderPipeline MLIR MLIROptLib MLIRTransforms)
target_compile_definitions(shader-opt PRIVATE SHADER_VERSION="${PROJECT_VERSION}")
