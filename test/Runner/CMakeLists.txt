add_shader_tool(test-host test-host.cpp LINK ShaderRunner)
add_shader_tool(test-replay test-replay.cpp LINK ShaderRunner)
