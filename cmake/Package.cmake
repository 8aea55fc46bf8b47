# What other projects see: the same names and functions whether they add this
# folder or find an installed prefix.

# The libraries and tools in `folder` and below it.
function(shader_find_targets result folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    shader_find_targets(more ${child})
    list(APPEND targets ${more})
  endforeach()
  list(FILTER targets INCLUDE REGEX "^(Shader|shader-)")
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|OBJECT")
      list(REMOVE_ITEM targets ${target})
    endif()
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

shader_find_targets(targets ${PROJECT_SOURCE_DIR})
list(REMOVE_ITEM targets shader-sanitize-worker)
foreach(target IN LISTS targets)
  string(REGEX REPLACE "^Shader" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(target MATCHES "^shader-")
    add_executable(ShaderDialect::${name} ALIAS ${target})
  else()
    add_library(ShaderDialect::${name} ALIAS ${target})
  endif()
endforeach()
# Every other library with C++ headers links this one.
target_compile_features(ShaderSupport INTERFACE cxx_std_17)

set_property(GLOBAL PROPERTY SHADERDIALECT_SHADER_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/share)
include(${CMAKE_CURRENT_LIST_DIR}/AddShaders.cmake)

if(NOT SHADER_INSTALL)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ShaderDialect)

# Our own libraries move with the prefix; those of others stay where they are.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(origin $ORIGIN)
if(APPLE)
  set(origin @loader_path)
endif()
set(rpath ${origin} ${origin}/${bin_to_lib})
if(TARGET SPIRV-Tools)
  list(APPEND rpath $<TARGET_FILE_DIR:SPIRV-Tools>)
endif()
set_property(TARGET ${targets} APPEND PROPERTY INSTALL_RPATH ${rpath})
set_property(TARGET ${targets} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)

# A host needs neither MLIR nor SPIRV-Tools' package to use these.
set(host_pattern "^(ShaderSupport|ShaderReport|ShaderDecoder|shader-.*)$")
foreach(target IN LISTS targets)
  set(part Compiler)
  if(target MATCHES "${host_pattern}")
    set(part Host)
  endif()
  install(TARGETS ${target} EXPORT ShaderDialect${part}
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
install(EXPORT ShaderDialectHost NAMESPACE ShaderDialect:: DESTINATION ${package_dir})

if(TARGET shader-sanitize)
  file(RELATIVE_PATH layer_to_lib ${CMAKE_INSTALL_PREFIX}/${SHADER_LAYER_FOLDER}
    ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(shader-sanitize-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
    INSTALL_RPATH "${origin}/${layer_to_lib};$<TARGET_FILE_DIR:SPIRV-Tools>")
  install(TARGETS VkLayer_shaderdialect_sanitizer shader-sanitize-worker
    DESTINATION ${SHADER_LAYER_FOLDER})
  cmake_path(GET SHADER_MANIFEST PARENT_PATH manifest_folder)
  install(FILES ${PROJECT_BINARY_DIR}/${SHADER_MANIFEST} DESTINATION ${manifest_folder})
endif()

if(SHADER_DECODER_ONLY)
  install(DIRECTORY include/ShaderDialect/Report include/ShaderDialect/Support
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ShaderDialect)
  install(FILES include/ShaderDialect-c/Report.h include/ShaderDialect-c/Support.h
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ShaderDialect-c)
else()
  install(EXPORT ShaderDialectCompiler NAMESPACE ShaderDialect:: DESTINATION ${package_dir})
  install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE
    FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.def PATTERN *.h.inc PATTERN Opcodes.inc
    PATTERN CMakeFiles EXCLUDE)
  install(DIRECTORY share/ TYPE DATA)
  get_directory_property(has_png DIRECTORY lib/Runner DEFINITION PNG_FOUND)
endif()

configure_package_config_file(cmake/ShaderDialectConfig.cmake.in
  ${PROJECT_BINARY_DIR}/package/ShaderDialectConfig.cmake
  INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/ShaderDialectConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/AddShaders.cmake cmake/UnescapeDepfile.cmake cmake/WriteHeader.cmake
  DESTINATION ${package_dir})
