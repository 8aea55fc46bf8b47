# The build keeps a fresh reference, which reference.py compares with the
# committed one. `update-reference` copies it there.
set(fresh ${CMAKE_CURRENT_BINARY_DIR}/reference)
set(script ${PROJECT_SOURCE_DIR}/cmake/WriteReference.cmake)
file(GLOB_RECURSE sources ${PROJECT_SOURCE_DIR}/include/*.td)
add_custom_command(OUTPUT ${fresh}/ops.md ${fresh}/types.md ${fresh}/passes.md
  COMMAND ${CMAKE_COMMAND} -DTBLGEN=$<TARGET_FILE:mlir-tblgen> -DOUT=${fresh}
    -DINCLUDE=${PROJECT_SOURCE_DIR}/include "-DMLIR_INCLUDE=${MLIR_INCLUDE_DIRS}" -P ${script}
  DEPENDS ${sources} ${script} VERBATIM)
add_shader_tool(write-tables write-tables.cpp LINK ShaderPipeline MLIR MLIRIR)
file(MAKE_DIRECTORY ${fresh})
add_custom_command(OUTPUT ${fresh}/checks.md ${fresh}/options.md
  COMMAND write-tables ${fresh} DEPENDS write-tables VERBATIM)
add_custom_target(ShaderReference ALL DEPENDS ${fresh}/ops.md ${fresh}/checks.md)
add_custom_target(update-reference
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${fresh} ${PROJECT_SOURCE_DIR}/docs/reference)
add_dependencies(update-reference ShaderReference)
