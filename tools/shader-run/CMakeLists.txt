# What the tool does with its flags and files. It needs no MLIR.
add_shader_library(ShaderRun
  Addresses.cpp
  Array.cpp
  Buffers.cpp
  Images.cpp
  Outputs.cpp
  Place.cpp
  Run.cpp
  LINK ShaderRunner
)
target_compile_definitions(ShaderRun PRIVATE SPV_ENABLE_UTILITY_CODE)

add_shader_tool(shader-run shader-run.cpp LINK ShaderPipeline ShaderRun MLIR MLIRIR)
target_compile_definitions(shader-run PRIVATE SHADER_VERSION="${PROJECT_VERSION}")
