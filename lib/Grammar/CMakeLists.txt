get_target_property(header_roots SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(SHADER_GRAMMAR_DIR spirv.core.grammar.json
  HINTS ${header_roots} PATH_SUFFIXES spirv/unified1 REQUIRED)

set(core ${SHADER_GRAMMAR_DIR}/spirv.core.grammar.json)
set(sets
  GLSL.std.450=extinst.glsl.std.450
  NonSemantic.DebugPrintf=extinst.nonsemantic.debugprintf
  NonSemantic.DebugBreak=extinst.nonsemantic.debugbreak
  SPV_AMD_gcn_shader=extinst.spv-amd-gcn-shader
  SPV_AMD_shader_ballot=extinst.spv-amd-shader-ballot
  SPV_AMD_shader_explicit_vertex_parameter=extinst.spv-amd-shader-explicit-vertex-parameter
  SPV_AMD_shader_trinary_minmax=extinst.spv-amd-shader-trinary-minmax)
list(TRANSFORM sets REPLACE "=(.*)" "=${SHADER_GRAMMAR_DIR}/\\1.grammar.json")

set(generated ${PROJECT_BINARY_DIR}/include/ShaderDialect/Grammar)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT GrammarTables.inc ${generated}/Opcodes.inc
  COMMAND grammar-gen GrammarTables.inc ${generated}/Opcodes.inc ${core} ${sets}
  DEPENDS grammar-gen ${core}
  VERBATIM)

add_shader_library(ShaderGrammar
  Grammar.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/GrammarTables.inc
  ${generated}/Opcodes.inc
  MLIR LLVMSupport
)
target_include_directories(ShaderGrammar SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Vulkan's registry is a library of its own, since hosts use it without LLVM. The loader is opened
# at run time, so only the headers are needed.
find_path(SHADER_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED
  DOC "The folder of the Vulkan headers")
find_file(SHADER_VULKAN_REGISTRY vk.xml REQUIRED NO_DEFAULT_PATH
  PATHS ${SHADER_VULKAN_INCLUDE_DIR}/.. PATH_SUFFIXES share/vulkan/registry registry
  DOC "The vk.xml that those headers were made from")
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter)

set(generator ${PROJECT_SOURCE_DIR}/tools/vulkan-gen/vulkan_gen.py)
set(inputs ${core} ${SHADER_VULKAN_REGISTRY} ${PROJECT_SOURCE_DIR}/tools/vulkan-gen/additions.xml)
add_custom_command(OUTPUT VulkanTables.inc
  COMMAND Python::Interpreter ${generator} VulkanTables.inc ${inputs}
  DEPENDS ${generator} ${inputs}
  VERBATIM)

add_shader_library(ShaderVulkanRegistry
  Vulkan.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/VulkanTables.inc
  LINK ShaderSupport
)
target_include_directories(ShaderVulkanRegistry SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${SHADER_VULKAN_INCLUDE_DIR})
