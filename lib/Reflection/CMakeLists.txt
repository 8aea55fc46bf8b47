add_shader_library(ShaderReflection
  Enablers.cpp
  Fold.cpp
  Json.cpp
  Layout.cpp
  Parse.cpp
  Reflection.cpp
  Requirements.cpp
  Usage.cpp
  LINK ShaderReport ShaderVulkanRegistry SPIRV-Headers::SPIRV-Headers $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>
)
# For the names of enumerants.
target_compile_definitions(ShaderReflection PRIVATE SPV_ENABLE_UTILITY_CODE)
