add_subdirectory(grammar-gen)
add_subdirectory(shader-opt)
add_subdirectory(shader-report)
add_subdirectory(shader-run)
