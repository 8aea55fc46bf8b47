# Source this from bash to use the built tools, the SPIR-V tools, lit, lavapipe and the Python
# package by name.
shader_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$shader_root/build/bin:$shader_root/.deps/python/bin:$shader_root/.deps/vulkan/bin:$PATH
VK_ADD_DRIVER_FILES=$shader_root/.deps/vulkan/share/vulkan/icd.d/lvp_icd.$(uname -m).json
export VK_ADD_DRIVER_FILES
export VK_ADD_LAYER_PATH=$shader_root/.deps/vulkan/share/vulkan/explicit_layer.d
export PYTHONPATH=$shader_root/build/python${PYTHONPATH:+:$PYTHONPATH}
unset shader_root
