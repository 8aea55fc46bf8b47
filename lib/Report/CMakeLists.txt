add_shader_library(ShaderReport
  Message.cpp
  SiteFile.cpp
  SiteTable.cpp
)
