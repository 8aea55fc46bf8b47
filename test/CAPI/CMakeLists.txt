add_shader_tool(test-c-compile test-c-compile.c LINK ShaderCAPI Threads::Threads)
add_shader_tool(test-c-decode test-c-decode.c LINK ShaderDecoder)
target_compile_options(test-c-compile PRIVATE -std=c99 -pedantic)
target_compile_options(test-c-decode PRIVATE -std=c99 -pedantic)
