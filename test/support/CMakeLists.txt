add_shader_tool(run-binaries run-binaries.cpp LINK ShaderRunner)
