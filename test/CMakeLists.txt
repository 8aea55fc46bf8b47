# Each folder here is one ctest test, which runs lit on that folder.
#
#   ctest --test-dir build -R Transforms        one folder
#   lit -v build/test/Transforms/NAME.mlir      one test; -a shows its commands
#
# Nothing below is REQUIRED: building needs none of it, and a test whose tool is
# missing fails.

find_program(SHADER_LIT lit PATHS ${LLVM_TOOLS_BINARY_DIR}
  DOC "lit, whose Python also runs the tests and needs NumPy and Pillow")
find_program(SHADER_SPIRV_VAL spirv-val HINTS $ENV{VULKAN_SDK}/bin
  DOC "spirv-val, in a folder with the other SPIR-V tools and glslang")
set(SHADER_NEWEST_SPIRV_VAL "$ENV{SHADER_NEWEST_SPIRV_VAL}" CACHE FILEPATH
  "A second, newer spirv-val that binaries must also pass")
find_file(SHADER_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
  PATH_SUFFIXES share/vulkan/icd.d DOC "The manifest of the lavapipe driver")
find_path(SHADER_LAYER_DIR VkLayer_khronos_validation.json HINTS $ENV{VULKAN_SDK}
  PATH_SUFFIXES share/vulkan/explicit_layer.d DOC "The folder of the validation layer's manifest")

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(support)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [A-Z]*)
list(REMOVE_ITEM entries Inputs)
foreach(entry IN LISTS entries)
  if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${entry})
    continue()
  endif()
  # A folder whose tests need a program of their own builds it.
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
    add_subdirectory(${entry})
  endif()
  add_test(NAME ${entry} COMMAND ${SHADER_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}/${entry})
  set_tests_properties(${entry} PROPERTIES TIMEOUT 900)
endforeach()
