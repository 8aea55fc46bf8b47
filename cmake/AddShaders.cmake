# shaderdialect_add_shaders(TARGET SOURCES files...
#   [OPTIONS flags of shader-compile...] [GLSL_OPTIONS flags of glslang...]
#   [INCLUDE_DIRECTORIES folders...] [BASE_DIRECTORY folder]
#   [OUTPUT_DIRECTORY folder] [HEADERS] [REFLECT])
#
# docs/embedding.md describes it.

cmake_policy(PUSH)
cmake_policy(VERSION 3.24)

function(shaderdialect_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HEADERS;REFLECT" "BASE_DIRECTORY;OUTPUT_DIRECTORY"
    "SOURCES;OPTIONS;GLSL_OPTIONS;INCLUDE_DIRECTORIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT TARGET ${target})
    message(FATAL_ERROR "usage: shaderdialect_add_shaders(TARGET SOURCES files... [options])")
  endif()
  if(NOT TARGET ShaderDialect::shader-compile)
    message(FATAL_ERROR "This ShaderDialect was built with SHADER_DECODER_ONLY, so it cannot compile")
  endif()
  # Names and path maps are worked out now, before such an expression has a value.
  foreach(keyword SOURCES INCLUDE_DIRECTORIES BASE_DIRECTORY)
    if(arg_${keyword} MATCHES "\\$<")
      message(FATAL_ERROR "${keyword} takes plain paths, not generator expressions")
    endif()
  endforeach()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY shaders)
  endif()
  get_filename_component(base "${CMAKE_CURRENT_SOURCE_DIR}" ABSOLUTE)
  get_filename_component(base "${arg_BASE_DIRECTORY}" ABSOLUTE BASE_DIR "${base}")
  get_filename_component(out "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_property(share GLOBAL PROPERTY SHADERDIALECT_SHADER_INCLUDE_DIR)

  set(glsl_options -V -g --quiet --target-env vulkan1.2)
  if(arg_OPTIONS MATCHES "--target-env[=;]([^;]+)")
    set(glsl_options -V -g --quiet --target-env ${CMAKE_MATCH_1})
  endif()
  set(includes)
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES share)
    get_filename_component(folder "${folder}" ABSOLUTE)
    list(APPEND includes "${folder}")
    list(APPEND glsl_options "-I${folder}")
  endforeach()
  list(APPEND glsl_options ${arg_GLSL_OPTIONS})

  # No folder of this machine reaches the output. The last map that matches
  # wins, so the innermost folders come last, and include folders inside the
  # base or the build folder keep their place there.
  set(roots "${base}" "${CMAKE_CURRENT_BINARY_DIR}" "${out}" "${share}")
  foreach(folder IN LISTS includes)
    cmake_path(IS_PREFIX base "${folder}" is_source)
    cmake_path(IS_PREFIX CMAKE_CURRENT_BINARY_DIR "${folder}" is_built)
    if(NOT is_source AND NOT is_built)
      list(APPEND roots "${folder}")
    endif()
  endforeach()
  list(SORT roots)
  list(TRANSFORM roots REPLACE "(.+)" "--path-prefix-map=\\1/=" OUTPUT_VARIABLE maps)

  set(outputs)
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    set(name)
    foreach(root IN LISTS roots)
      cmake_path(IS_PREFIX root "${source}" is_inside)
      if(is_inside)
        file(RELATIVE_PATH name "${root}" "${source}")
      endif()
    endforeach()
    if(NOT name)
      message(FATAL_ERROR "${source} is outside ${base}; give a BASE_DIRECTORY that holds it")
    endif()
    string(REGEX REPLACE "\\.(mlir|mlirbc|spv|glsl)$" "" stem "${name}")
    set(binary "${out}/${stem}.spv")
    # Any call in any folder may have claimed the file, and Make would run either rule.
    get_property(is_taken GLOBAL PROPERTY "SHADERDIALECT_WRITES ${binary}" SET)
    if(is_taken OR binary STREQUAL source)
      message(FATAL_ERROR "${name} would overwrite ${binary}; rename it, or set OUTPUT_DIRECTORY")
    endif()
    set_property(GLOBAL PROPERTY "SHADERDIALECT_WRITES ${binary}" TRUE)
    get_filename_component(folder "${binary}" DIRECTORY)
    set(make_folder COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}")

    set(input "${source}")
    if(NOT name MATCHES "\\.(mlir|mlirbc|spv)$")
      find_program(SHADERDIALECT_GLSLANG NAMES glslang glslangValidator
        HINTS $ENV{VULKAN_SDK}/bin REQUIRED DOC "glslang, for shaders in GLSL")
      set(input "${out}/${stem}.unchecked")
      add_custom_command(OUTPUT "${input}" ${make_folder}
        COMMAND "${SHADERDIALECT_GLSLANG}" "${glsl_options}"
          --depfile "${input}.d" -o "${input}" "${source}"
        COMMAND "${CMAKE_COMMAND}" "-DDEPFILE=${input}.d"
          -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/UnescapeDepfile.cmake"
        DEPENDS "${source}" "${SHADERDIALECT_GLSLANG}"
        DEPFILE "${input}.d"
        COMMENT "Translating GLSL ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)
    endif()

    set(results "${binary}")
    set(options ${maps} ${arg_OPTIONS})
    if(arg_REFLECT)
      list(APPEND results "${out}/${stem}.json")
      list(APPEND options --reflect "${out}/${stem}.json")
    endif()
    add_custom_command(OUTPUT ${results} ${make_folder}
      COMMAND ShaderDialect::shader-compile "${input}" -o "${binary}" "${options}"
      DEPENDS "${input}" $<TARGET_FILE:ShaderDialect::shader-compile>
      COMMENT "Compiling shader ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND outputs ${results})

    if(arg_HEADERS)
      set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteHeader.cmake")
      add_custom_command(OUTPUT "${binary}.h"
        COMMAND "${CMAKE_COMMAND}" "-DBINARY=${binary}" "-DNAME=${stem}.spv" -P "${script}"
        DEPENDS "${binary}" "${script}"
        COMMENT "Writing ${stem}.spv.h"
        VERBATIM)
      list(APPEND outputs "${binary}.h")
    endif()
  endforeach()

  # A target of their own lets the function serve a target from any folder, and
  # more than once.
  set(step ${target}-shaders)
  while(TARGET ${step})
    string(APPEND step +)
  endwhile()
  add_custom_target(${step} DEPENDS ${outputs})
  add_dependencies(${target} ${step})
  get_target_property(type ${target} TYPE)
  if(arg_HEADERS AND type STREQUAL "INTERFACE_LIBRARY")
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${out}>")
  elseif(arg_HEADERS AND NOT type STREQUAL "UTILITY")
    target_include_directories(${target} PRIVATE "${out}")
  endif()
endfunction()

cmake_policy(POP)
