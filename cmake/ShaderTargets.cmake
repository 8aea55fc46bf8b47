# The functions that declare this project's libraries and tools.

# A distribution's MLIR targets name the shared libLLVM even when they are
# static, and loading it costs a tool about 30 ms. A static build names the
# one component that they use instead, unless an enclosing project may need more.
if(PROJECT_IS_TOP_LEVEL AND NOT BUILD_SHARED_LIBS)
  foreach(library IN LISTS MLIR_ALL_LIBS MLIR_EXPORTED_TARGETS)
    if(TARGET ${library})
      get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
      if(links)
        list(TRANSFORM links REPLACE "^LLVM$" "LLVMSupport")
        set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
      endif()
    endif()
  endforeach()
  # This one uses a second component, which GNU ld must find after it.
  if(TARGET MLIRRemarkStreamer)
    set_property(TARGET MLIRRemarkStreamer APPEND PROPERTY INTERFACE_LINK_LIBRARIES LLVMRemarks)
  endif()
endif()

# Two copies of LLVM in one program would each register its options. Wherever
# MLIR's targets name libLLVM, it must therefore stand in for LLVM's components.
function(shader_link_mlir target)
  set(links ${ARGN})
  if(BUILD_SHARED_LIBS)
    set(links MLIR LLVM)
  elseif(LLVM_LINK_LLVM_DYLIB AND PROJECT_IS_TOP_LEVEL)
    list(TRANSFORM links REPLACE "^LLVM.+" "$<BUILD_INTERFACE:\\0>;$<INSTALL_INTERFACE:LLVM>")
  elseif(LLVM_LINK_LLVM_DYLIB)
    list(TRANSFORM links REPLACE "^LLVM.+" LLVM)
  endif()
  target_link_libraries(${target} PUBLIC ${links})
endfunction()

function(shader_target_options target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -ffunction-sections -fdata-sections
    $<$<BOOL:${SHADER_WERROR}>:-Werror>)
endfunction()

function(shader_use_mlir target)
  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS};${PROJECT_BINARY_DIR}/include>")
  target_compile_options(${target} PRIVATE
    -fno-exceptions $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
  target_link_libraries(${target} PUBLIC SPIRV-Headers::SPIRV-Headers)
endfunction()

function(shader_add_precompiled name)
  add_library(${name} OBJECT ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
  shader_target_options(${name})
  shader_use_mlir(${name})
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
endfunction()

if(NOT SHADER_DECODER_ONLY)
  # Parsing MLIR's headers is most of the cost of a source file, so every target
  # that uses MLIR shares one precompiled copy of them.
  shader_add_precompiled(ShaderPrecompiled)

  # clang-tidy walks all of that copy for each source file. So scripts/lint gives
  # it a smaller one, without the bodies of upstream's functions.
  shader_add_precompiled(ShaderPrecompiledForLint EXCLUDE_FROM_ALL)
  target_compile_options(ShaderPrecompiledForLint PRIVATE "SHELL:-Xclang -skip-function-bodies")
  set_target_properties(ShaderPrecompiledForLint PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

function(shader_configure target)
  cmake_parse_arguments(arg "" "" "LINK;MLIR" ${ARGN})
  shader_target_options(${target})
  target_link_libraries(${target} PUBLIC ${arg_LINK})
  # Without NAME_EXPORTS, static and shared builds compile with the same flags.
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL "")
  if(NOT arg_MLIR)
    return()
  endif()
  shader_use_mlir(${target})
  add_dependencies(${target} ShaderGenerated)
  shader_link_mlir(${target} ${arg_MLIR})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    # A precompiled header serves only code built with its own flags.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
  target_precompile_headers(${target} REUSE_FROM ShaderPrecompiled)
endfunction()

# add_shader_library(NAME sources... [LINK targets...] [MLIR upstream libraries...])
# A library without the MLIR list sees nothing of MLIR or LLVM.
function(add_shader_library name)
  cmake_parse_arguments(arg "" "" "LINK;MLIR" ${ARGN})
  add_library(${name} ${arg_UNPARSED_ARGUMENTS})
  shader_configure(${name} LINK ${arg_LINK} MLIR ${arg_MLIR})
endfunction()

# add_shader_tool takes the same arguments.
function(add_shader_tool name)
  cmake_parse_arguments(arg "" "" "LINK;MLIR" ${ARGN})
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  if(SHADER_ASAN OR SHADER_FUZZ)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/SanitizerOptions.cpp)
  endif()
  shader_configure(${name} LINK ${arg_LINK} MLIR ${arg_MLIR})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Start-up is most of the time that a small shader takes to compile.
    target_link_options(${name} PRIVATE -no-pie LINKER:--gc-sections LINKER:--as-needed)
  endif()
endfunction()
