# TableGen takes its include path from the directory.
include_directories(${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})

add_custom_target(ShaderGenerated)

# Makes every library wait for the mlir_tablegen calls above it.
macro(add_shader_tablegen name)
  add_custom_target(${name} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(ShaderGenerated ${name})
endmacro()

add_subdirectory(IR)
add_subdirectory(Transforms)
add_subdirectory(Checks)
add_subdirectory(Aborts)
add_subdirectory(Conversion)
