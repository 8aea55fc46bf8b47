add_shader_tool(test-host test-host.cpp LINK ShaderRunner)
