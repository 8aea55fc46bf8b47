add_shader_library(ShaderReport
  Message.cpp
)
