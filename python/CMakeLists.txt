# The extension module. build/python is an importable copy of the package, and
# the component Python is what a wheel holds beside the package's sources.
# PythonLibraries adds the shared libraries that it links.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG HINTS ${nanobind_dir})

set(package ${CMAKE_CURRENT_BINARY_DIR}/shaderdialect)
set(native Native.cpp NativeImages.cpp NativeRun.cpp)
if(SKBUILD_SABI_VERSION)
  # Linked in, nanobind has the stable ABI only from Python 3.12.
  nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS NOMINSIZE ${native})
else()
  nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE ${native})
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
shader_target_options(_native)
target_link_libraries(_native PRIVATE ShaderCAPI ShaderLauncher)
# A Vulkan driver may bring an LLVM of its own, which must not meet ours.
target_link_options(_native PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shaderdialect
  shaderdialect/*.py)
foreach(source IN LISTS sources ITEMS frontend)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shaderdialect/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SHADER_BUILD_TESTS)
  add_test(NAME Python
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set(validator ${SHADER_NEWEST_SPIRV_VAL} ${SHADER_SPIRV_VAL})
  list(GET validator 0 validator)
  cmake_path(GET SHADER_SPIRV_VAL PARENT_PATH khronos_tools)
  set(environment PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} SHADER_NEWEST_SPIRV_VAL=${validator}
    VK_DRIVER_FILES=${SHADER_LAVAPIPE} MESA_SHADER_CACHE_DISABLE=true
    # As in the lit tests, the validation layer traps at its first message.
    VK_LAYER_PATH=${SHADER_LAYER_DIR} VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_REPORT_FLAGS=error VK_LAYER_CHECK_SHADERS_CACHING=0
    VK_LAYER_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK)
  set_tests_properties(Python PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${khronos_tools})
endif()

if(NOT SKBUILD)
  return()
endif()
set(tools shader-compile shader-opt shader-report shader-run shader-sanitize)
set_target_properties(${tools} PROPERTIES
  INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH OFF)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/../shaderdialect_tools/lib)
install(TARGETS _native ${tools} RUNTIME_DEPENDENCY_SET carried
  LIBRARY DESTINATION shaderdialect COMPONENT Python
  RUNTIME DESTINATION shaderdialect_tools/bin COMPONENT Python)
set_target_properties(shader-sanitize-worker PROPERTIES
  INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH OFF)
install(TARGETS VkLayer_shaderdialect_sanitizer shader-sanitize-worker
  RUNTIME_DEPENDENCY_SET carried
  DESTINATION shaderdialect_tools/${SHADER_LAYER_FOLDER} COMPONENT Python)
cmake_path(GET SHADER_MANIFEST PARENT_PATH manifest_folder)
install(FILES ${PROJECT_BINARY_DIR}/${SHADER_MANIFEST}
  DESTINATION shaderdialect_tools/${manifest_folder} COMPONENT Python)
# Every machine that runs NumPy has the libraries left out here.
install(RUNTIME_DEPENDENCY_SET carried
  DESTINATION shaderdialect_tools/lib COMPONENT PythonLibraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/share DESTINATION shaderdialect_tools COMPONENT Python)

# With the loader in the wheel, a driver is all that a launch needs.
find_library(loader libvulkan.so.1 HINTS ${SHADER_VULKAN_INCLUDE_DIR}/../lib NO_CACHE)
if(loader)
  file(REAL_PATH ${loader} loader)
  install(FILES ${loader} DESTINATION shaderdialect_tools/lib RENAME libvulkan.so.1 COMPONENT Python)
endif()
