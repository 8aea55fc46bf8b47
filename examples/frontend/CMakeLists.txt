# A front end for a tiny Rust-like language, with ShaderDialect as its back end.

cmake_minimum_required(VERSION 3.24)
project(Frontend LANGUAGES C CXX)

find_package(ShaderDialect 0.1 REQUIRED)

add_executable(tinyc tinyc.cpp)
target_link_libraries(tinyc PRIVATE ShaderDialect::Pipeline)

add_custom_command(OUTPUT ratio.spv
  COMMAND tinyc ${PROJECT_SOURCE_DIR}/ratio.tiny ratio.spv
  DEPENDS tinyc ratio.tiny
  VERBATIM)
add_custom_target(shaders ALL DEPENDS ratio.spv)

# Invocation 2 divides by zero, and invocation 3 is past the end of `src`.
add_custom_target(run
  COMMAND ShaderDialect::shader-run --no-compile ratio.spv --buffer src=84,2,9,3,7,0 --buffer dst=zeros:4
  DEPENDS shaders)
