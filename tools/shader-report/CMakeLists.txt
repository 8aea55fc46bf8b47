add_shader_tool(shader-report shader-report.cpp LINK ShaderReport)
target_compile_definitions(shader-report PRIVATE SHADER_VERSION="${PROJECT_VERSION}")
