add_shader_tool(run-binaries run-binaries.cpp LINK ShaderRunner)
add_shader_tool(run-pointers run-pointers.cpp LINK ShaderRunner)
