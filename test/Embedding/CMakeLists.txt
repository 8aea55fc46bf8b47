add_shader_tool(test-embed test-embed.cpp LINK ShaderPipeline MLIR MLIRParser)

# `cmake -C` gives the projects that the tests build this one's toolchain.
set(cache)
foreach(name CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_EXE_LINKER_FLAGS CMAKE_PREFIX_PATH MLIR_DIR)
  string(APPEND cache "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
endforeach()
file(CONFIGURE OUTPUT toolchain.cmake CONTENT "${cache}" @ONLY)
