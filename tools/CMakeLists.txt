add_subdirectory(grammar-gen)
add_subdirectory(shader-opt)
