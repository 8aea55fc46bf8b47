# A plain C Vulkan program that binds the report buffer and prints a backtrace.

cmake_minimum_required(VERSION 3.24)
project(VulkanHost LANGUAGES C)

find_package(ShaderDialect 0.1 REQUIRED COMPONENTS Host)
find_package(Vulkan REQUIRED)

add_executable(vulkan-host main.c)
target_link_libraries(vulkan-host PRIVATE ShaderDialect::Decoder Vulkan::Vulkan)
shaderdialect_add_shaders(vulkan-host HEADERS
  SOURCES divide.comp
  OPTIONS --abort=report --report-binding=0:1)
