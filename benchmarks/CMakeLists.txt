add_shader_tool(dispatch-driver dispatch-driver.cpp LINK ShaderRunner)
# It makes buffers that share their memory, which the runner's own interface cannot.
target_include_directories(dispatch-driver PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(dispatch-driver SYSTEM PRIVATE ${SHADER_VULKAN_INCLUDE_DIR})

find_package(Vulkan)
if(Vulkan_FOUND)
  add_executable(draw-frames draws/draw-frames.c)
  shader_target_options(draw-frames)
  if(SHADER_ASAN)
    target_sources(draw-frames PRIVATE ${PROJECT_SOURCE_DIR}/cmake/SanitizerOptions.cpp)
  endif()
  target_link_libraries(draw-frames PRIVATE Vulkan::Vulkan)
endif()
