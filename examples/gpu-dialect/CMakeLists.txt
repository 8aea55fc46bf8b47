# A linalg matmul, taken by the stock mlir-opt to a gpu.module and from there by
# ShaderDialect to a checked binary.

cmake_minimum_required(VERSION 3.24)
project(GpuDialect LANGUAGES NONE)

find_package(ShaderDialect 0.1 REQUIRED COMPONENTS Host)
find_program(MLIR_OPT NAMES mlir-opt-22 mlir-opt REQUIRED)

# The locations go along, so that reports point into matmul.mlir.
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/kernel.mlir
  COMMAND ${MLIR_OPT} matmul.mlir -o ${PROJECT_BINARY_DIR}/kernel.mlir --mlir-print-debuginfo
    --convert-linalg-to-parallel-loops
    --scf-parallel-loop-tiling=parallel-loop-tile-sizes=2,4
    --gpu-map-parallel-loops
    --convert-parallel-loops-to-gpu
    --canonicalize
    --gpu-launch-sink-index-computations
    --gpu-kernel-outlining
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS matmul.mlir
  VERBATIM)

add_custom_target(kernel ALL)
shaderdialect_add_shaders(kernel REFLECT
  SOURCES ${PROJECT_BINARY_DIR}/kernel.mlir
  OPTIONS --abort=report)

# A workgroup computes a tile of 2 by 4. The kernel's arguments are a, b and c.
add_custom_target(run
  COMMAND ShaderDialect::shader-run --no-compile shaders/kernel.spv --groups 3,2
    --buffer 0:0=range:6x5 --buffer 0:1=range:5x8 --print 0:2
  DEPENDS kernel)
