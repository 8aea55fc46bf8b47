add_shader_library(ShaderSupport
  File.cpp
  JsonWriter.cpp
  Scalar.cpp
  SourceLanguage.cpp
)
