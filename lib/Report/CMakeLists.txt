add_shader_library(ShaderReport
  Decode.cpp
  Message.cpp
  MessageValues.cpp
  Print.cpp
  SiteFile.cpp
  SiteTable.cpp
  Sources.cpp
  Tables.cpp
  TableWriter.cpp
  LINK ShaderSupport
)
