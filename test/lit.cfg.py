"""The configuration of every lit test. docs/testing.md lists the substitutions."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

source_dir = Path(__file__).parent
build_dir = Path(config.build_dir)

config.name = "ShaderDialect"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test", ".spvasm", ".comp", ".py"]
config.excludes = ["Inputs", "support", "lit.cfg.py"]
config.test_source_root = str(source_dir)
config.test_exec_root = str(build_dir / "test")

tool_dirs = [build_dir / "bin", config.llvm_tools_dir, Path(config.spirv_val).parent]
newest_spirv_val = config.newest_spirv_val or config.spirv_val
config.environment.update(
    PATH=os.pathsep.join([*map(str, tool_dirs), os.environ["PATH"]]),
    PYTHONPATH=os.pathsep.join([str(source_dir), str(source_dir.parent / "benchmarks")]),
    PYTHONUTF8="1",
    SHADER_NEWEST_SPIRV_VAL=newest_spirv_val,
    VK_DRIVER_FILES=config.lavapipe,
    MESA_SHADER_CACHE_DISABLE="true",
    # Every run goes through the validation layer, which traps at its first message.
    VK_LAYER_PATH=config.layer_dir,
    VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
    VK_LAYER_REPORT_FLAGS="error,warn",
    VK_LAYER_DEBUG_ACTION="VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
    VK_LAYER_CHECK_SHADERS_CACHING="0",
)

if keeps_drivers := os.environ.get("VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING"):
    config.environment["VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING"] = keeps_drivers

# The layer warns of each feature that it turns on for DebugPrintf, so only errors count there.
printf_environment = (
    "env VK_LAYER_PRINTF_ENABLE=1 VK_LAYER_PRINTF_TO_STDOUT=1"
    " VK_LAYER_PRINTF_BUFFER_SIZE=1048576 VK_LAYER_REPORT_FLAGS=error"
)
config.substitutions += [
    ("%python", shlex.quote(sys.executable)),
    (
        "%debug-printf-warning",
        f"{printf_environment},warn VK_LAYER_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG"
        # lavapipe takes long to optimize many prints.
        " GALLIVM_PERF=nopt",
    ),
    ("%debug-printf", printf_environment),
    ("%newest-spirv-val", shlex.quote(newest_spirv_val)),
    ("%root", str(source_dir.parent)),
    ("%build", str(build_dir)),
    ("%shlibext", config.shared_library_suffix),
]
