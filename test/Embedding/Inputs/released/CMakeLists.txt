cmake_minimum_required(VERSION 3.24)
project(Released LANGUAGES C CXX)

find_package(ShaderDialect 0.1 REQUIRED)

add_executable(released released.cpp)
target_link_libraries(released PRIVATE
  ShaderDialect::Transforms ShaderDialect::Legalize ShaderDialect::Run ShaderDialect::Report)
