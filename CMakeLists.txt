cmake_minimum_required(VERSION 3.24)
project(ShaderDialect VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_SHARED_LIBS "Link to the shared MLIR and LLVM libraries" OFF)
option(SHADER_WERROR "Treat compiler warnings as errors" OFF)
option(SHADER_FUZZ "Build for libFuzzer, under ASan and UBSan" OFF)
option(SHADER_BUILD_TESTS "Build and register the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "ShaderDialect needs MLIR 22, but found ${LLVM_PACKAGE_VERSION}. Set MLIR_DIR.")
endif()
find_package(SPIRV-Headers REQUIRED CONFIG HINTS $ENV{VULKAN_SDK})
find_package(SPIRV-Tools REQUIRED CONFIG HINTS $ENV{VULKAN_SDK})
find_package(Threads REQUIRED)

if(SHADER_FUZZ)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr
    -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR} ${PROJECT_SOURCE_DIR}/cmake)
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(ShaderTargets)

add_subdirectory(include/ShaderDialect)
add_subdirectory(lib)
add_subdirectory(tools)

if(SHADER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
