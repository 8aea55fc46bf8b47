if(NOT TARGET VkLayer_shaderdialect_sanitizer)
  return()
endif()

add_shader_tool(shader-sanitize-worker worker/EntryPoint.cpp worker/Memory.cpp
  worker/Planner.cpp worker/PlanWriter.cpp worker/Values.cpp worker/shader-sanitize-worker.cpp
  LINK ShaderPipeline ShaderChecks ShaderAnalysis ShaderReport LayerCommon MLIR MLIRIR)
# The build ID is a part of each key in the cache.
target_link_options(shader-sanitize-worker PRIVATE LINKER:--build-id)
if(SHADER_HAS_STATIC_LIBSTDCXX AND NOT BUILD_SHARED_LIBS AND NOT SHADER_ASAN)
  target_link_options(shader-sanitize-worker PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
endif()
set_target_properties(shader-sanitize-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SHADER_LAYER_FOLDER})

add_shader_tool(shader-sanitize Supervisor.cpp shader-sanitize.cpp)
target_link_libraries(shader-sanitize PRIVATE LayerCommon ShaderSupport)
target_compile_definitions(shader-sanitize PRIVATE
  SHADER_VERSION="${PROJECT_VERSION}" SHADER_MANIFEST="${SHADER_MANIFEST}")
add_dependencies(shader-sanitize VkLayer_shaderdialect_sanitizer shader-sanitize-worker)
