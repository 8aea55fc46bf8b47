add_shader_library(ShaderRun
  Array.cpp
  Buffers.cpp
  Images.cpp
  Outputs.cpp
  Place.cpp
  Run.cpp
  LINK ShaderRunner
)
target_compile_definitions(ShaderRun PRIVATE SPV_ENABLE_UTILITY_CODE)
