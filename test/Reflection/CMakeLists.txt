add_shader_tool(test-reflect test-reflect.cpp LINK ShaderReflection)
