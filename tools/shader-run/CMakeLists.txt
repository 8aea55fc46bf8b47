add_shader_tool(shader-run shader-run.cpp LINK ShaderPipeline ShaderRun MLIR MLIRIR)
target_compile_definitions(shader-run PRIVATE SHADER_VERSION="${PROJECT_VERSION}")
