find_package(PNG)

add_shader_library(ShaderRunner
  Batch.cpp
  Commands.cpp
  Device.cpp
  Features.cpp
  GraphicsPipeline.cpp
  Images.cpp
  Kernel.cpp
  Memory.cpp
  Picture.cpp
  Pipeline.cpp
  Requirements.cpp
  Shader.cpp
  Split.cpp
  Stream.cpp
  Tables.cpp
  LINK ShaderReflection
)
target_include_directories(ShaderRunner SYSTEM PRIVATE ${SHADER_VULKAN_INCLUDE_DIR})
target_compile_definitions(ShaderRunner PRIVATE SPV_ENABLE_UTILITY_CODE SHADER_HAS_PNG=$<BOOL:${PNG_FOUND}>)
target_link_libraries(ShaderRunner PRIVATE ${CMAKE_DL_LIBS} Threads::Threads $<TARGET_NAME_IF_EXISTS:PNG::PNG>)
