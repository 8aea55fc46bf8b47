find_package(Vulkan)
if(NOT Vulkan_FOUND OR NOT TARGET shader-sanitize)
  return()
endif()

add_executable(test-layer-host
  Host/Addresses.c Host/Commands.c Host/Context.c Host/Descriptors.c Host/Graphics.c
  Host/Pipelines.c Host/Proofs.c Host/Races.c Host/RayTracing.c Host/Troubles.c)
shader_target_options(test-layer-host)
if(SHADER_ASAN)
  target_sources(test-layer-host PRIVATE ${PROJECT_SOURCE_DIR}/cmake/SanitizerOptions.cpp)
endif()
target_link_libraries(test-layer-host PRIVATE Vulkan::Vulkan Threads::Threads)

add_library(test-layer-below MODULE Host/Below.c)
shader_target_options(test-layer-below)
target_link_libraries(test-layer-below PRIVATE Vulkan::Headers)
set_target_properties(test-layer-below PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
