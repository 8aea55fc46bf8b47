add_shader_library(ShaderReport
  Decode.cpp
  Listing.cpp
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
