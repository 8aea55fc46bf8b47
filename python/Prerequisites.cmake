# pip builds without scripts/configure, and from a git URL without .deps/. This
# finds Khronos' packages for it, or else installs them in the build folder.

list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/vulkan)
find_file(spirv_header spirv/unified1/spirv.h HINTS $ENV{VULKAN_SDK}/include NO_CACHE)
if(spirv_header)
  # A distribution's headers may be too old.
  file(STRINGS ${spirv_header} is_recent REGEX OpAbortKHR)
  if(is_recent)
    return()
  endif()
endif()

find_program(conda NAMES micromamba mamba conda NO_CACHE)
if(NOT conda)
  message(FATAL_ERROR "ShaderDialect needs SPIRV-Headers 1.4.350, SPIRV-Tools and the Vulkan "
    "headers. Set CMAKE_PREFIX_PATH or VULKAN_SDK to them, or put micromamba, mamba or conda "
    "on PATH to have them installed from conda-forge.")
endif()
file(STRINGS ${PROJECT_SOURCE_DIR}/scripts/vulkan-packages.txt packages
  REGEX "^(spirv-|libvulkan-|zlib)")
set(prefix ${PROJECT_BINARY_DIR}/khronos)
if(NOT EXISTS ${prefix}/include/spirv)
  execute_process(COMMAND ${conda} create -y -q -p ${prefix}
    --override-channels -c conda-forge ${packages} COMMAND_ERROR_IS_FATAL ANY)
endif()
list(PREPEND CMAKE_PREFIX_PATH ${prefix})
