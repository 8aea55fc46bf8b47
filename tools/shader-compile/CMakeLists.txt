add_shader_tool(shader-compile shader-compile.cpp Heap.cpp Notes.cpp LINK ShaderPipeline MLIR MLIRIR)
target_compile_definitions(shader-compile PRIVATE SHADER_VERSION="${PROJECT_VERSION}")

# Each of MLIR's thousands of vtables names a symbol of the C++ library. With that linked in, the
# loader has none of them to patch.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;LINKER:--exclude-libs,ALL" SHADER_HAS_STATIC_LIBSTDCXX)
# That would also hide ASan's operator new from SPIRV-Tools.
if(SHADER_HAS_STATIC_LIBSTDCXX AND NOT BUILD_SHARED_LIBS AND NOT SHADER_ASAN)
  target_link_options(shader-compile PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
endif()
