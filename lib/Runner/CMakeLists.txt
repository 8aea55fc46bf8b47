# The loader is opened at run time, so only the headers are needed here.
find_path(SHADER_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED
  DOC "The folder of the Vulkan headers")
find_package(PNG)

add_shader_library(ShaderRunner
  Commands.cpp
  Device.cpp
  Features.cpp
  GraphicsPipeline.cpp
  Kernel.cpp
  Memory.cpp
  Picture.cpp
  Pipeline.cpp
  Shader.cpp
  LINK ShaderReflection
)
target_include_directories(ShaderRunner SYSTEM PRIVATE ${SHADER_VULKAN_INCLUDE_DIR})
target_compile_definitions(ShaderRunner PRIVATE SPV_ENABLE_UTILITY_CODE SHADER_HAS_PNG=$<BOOL:${PNG_FOUND}>)
target_link_libraries(ShaderRunner PRIVATE ${CMAKE_DL_LIBS} Threads::Threads $<TARGET_NAME_IF_EXISTS:PNG::PNG>)
