add_shader_tool(dispatch-driver dispatch-driver.cpp LINK ShaderRunner)
