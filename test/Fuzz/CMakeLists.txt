# With SHADER_FUZZ these are libFuzzer's programs. Without it they only run the
# files that they are given, which is what the tests here do.

if(SHADER_FUZZ)
  set(driver "")
else()
  set(driver Replay.cpp)
endif()

add_shader_tool(fuzz-report fuzz-report.cpp ${driver} LINK ShaderReport)
target_include_directories(fuzz-report PRIVATE ${PROJECT_SOURCE_DIR}/lib/Report)
add_shader_tool(fuzz-import fuzz-import.cpp ${driver} LINK ShaderPipeline MLIR MLIRIR)

if(SHADER_FUZZ)
  target_sources(fuzz-import PRIVATE Mutator.cpp)
  target_link_options(fuzz-import PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz-report PRIVATE -fsanitize=fuzzer)
endif()
