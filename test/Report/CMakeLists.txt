add_shader_tool(test-address-host test-address-host.cpp LINK ShaderRunner)
target_include_directories(test-address-host PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runner)
