add_shader_library(ShaderDecoder
  Report.cpp
  Tables.cpp
  LINK ShaderReport
)

if(SHADER_DECODER_ONLY)
  return()
endif()

add_shader_library(ShaderCAPI
  Compiler.cpp
  Options.cpp
  LINK ShaderDecoder ShaderPipeline
  MLIR MLIRIR
)
set_property(SOURCE Compiler.cpp PROPERTY COMPILE_DEFINITIONS SHADER_VERSION="${PROJECT_VERSION}")

add_shader_library(ShaderLauncher
  Run.cpp
  LINK ShaderDecoder ShaderRunner
)
