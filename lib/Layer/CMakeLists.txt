# The Vulkan layer. A build folder, a prefix and a wheel all lay its files out alike, and each file
# finds the next by a relative path: bin/shader-sanitize, the manifest, the layer, its worker.
include(CheckCXXSymbolExists)
include(CheckLinkerFlag)
check_cxx_symbol_exists(posix_spawn_file_actions_addclosefrom_np spawn.h SHADER_HAS_CLOSEFROM)
check_linker_flag(CXX "-static-libstdc++;LINKER:--exclude-libs,ALL" SHADER_HAS_STATIC_LIBSTDCXX)
if(NOT (CMAKE_SYSTEM_NAME STREQUAL "Linux" AND SHADER_HAS_CLOSEFROM AND SHADER_HAS_STATIC_LIBSTDCXX))
  message(WARNING "shader-sanitize is left out: it needs Linux, glibc 2.34 and a static libstdc++")
  return()
endif()
set(SHADER_LAYER_FOLDER lib/shaderdialect CACHE INTERNAL "")
set(SHADER_MANIFEST share/vulkan/explicit_layer.d/VkLayer_shaderdialect_sanitizer.json
  CACHE INTERNAL "")
configure_file(Manifest.json.in ${PROJECT_BINARY_DIR}/${SHADER_MANIFEST} @ONLY)

# What the layer shares with shader-sanitize, its worker and the tests.
add_library(LayerCommon STATIC
  Findings/Collector.cpp
  Findings/Patterns.cpp
  Proof/Arithmetic.cpp
  Proof/Prover.cpp
  Proof/Solver.cpp
  Settings.cpp
  Wire.cpp
)
shader_target_options(LayerCommon)
target_include_directories(LayerCommon PUBLIC .)

add_library(VkLayer_shaderdialect_sanitizer MODULE
  Compile/Cache.cpp
  Compile/Instrumenter.cpp
  Compile/Verdicts.cpp
  Compile/Worker.cpp
  Findings/Session.cpp
  Threads.cpp
  Vulkan/Addresses.cpp
  Vulkan/Bindings.cpp
  Vulkan/CommandBuffer.cpp
  Vulkan/Descriptors.cpp
  Vulkan/DescriptorSet.cpp
  Vulkan/Device.cpp
  Vulkan/Dispatch.cpp
  Vulkan/Features.cpp
  Vulkan/Instance.cpp
  Vulkan/Layouts.cpp
  Vulkan/Memory.cpp
  Vulkan/Pipelines.cpp
  Vulkan/Program.cpp
  Vulkan/Proofs.cpp
  Vulkan/Queues.cpp
  Vulkan/Reader.cpp
  Vulkan/Recording.cpp
  Vulkan/Resources.cpp
  Vulkan/ShaderObjects.cpp
  Vulkan/Tracker.cpp
  Vulkan/Twin.cpp
  # Their objects, since in a shared build the libraries would bring the system's C++ library.
  $<TARGET_OBJECTS:ShaderReport>
  $<TARGET_OBJECTS:ShaderSupport>
)
set(layer VkLayer_shaderdialect_sanitizer)
shader_target_options(${layer})
target_include_directories(${layer} SYSTEM PRIVATE ${SHADER_VULKAN_INCLUDE_DIR})
target_link_libraries(${layer} PRIVATE
  LayerCommon SPIRV-Headers::SPIRV-Headers ${CMAKE_DL_LIBS} Threads::Threads)
# The layer exports one symbol and imports only the C library. It stays loaded until the process
# ends, since its findings outlive any one instance.
target_link_options(${layer} PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map
  LINKER:-z,nodelete LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(${layer} PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SHADER_LAYER_FOLDER}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
