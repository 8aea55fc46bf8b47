"""Compiles GLSL through glslang's C API, since its tool takes 0.14 s to start."""

import ctypes
import functools
import shutil
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path

from ..tools import ToolError

# From glslang_c_shader_types.h.
_GLSL = _VULKAN = _SPIRV = _NO_PROFILE = 1
_COMPUTE = 5
_SPIRV_AND_VULKAN_RULES = 1 << 3 | 1 << 4
_SPIRV_MINOR_BY_VULKAN_MINOR = {1: 3, 2: 5, 3: 6}


class _Input(ctypes.Structure):
    _fields_ = (
        ("language", c_int),
        ("stage", c_int),
        ("client", c_int),
        ("client_version", c_int),
        ("target_language", c_int),
        ("target_language_version", c_int),
        ("code", c_char_p),
        ("default_version", c_int),
        ("default_profile", c_int),
        ("force_default_version_and_profile", c_int),
        ("forward_compatible", c_int),
        ("messages", c_int),
        ("resource", c_void_p),
        ("callbacks", c_void_p * 3),
        ("callbacks_ctx", c_void_p),
    )


@functools.cache
def _load() -> tuple[ctypes.CDLL, int]:
    """The library that belongs to the glslang on PATH, and its default limits."""
    tool = shutil.which("glslang")
    if not tool:
        raise FileNotFoundError("glslang is not on PATH")
    folder = Path(tool).resolve().parent.parent / "lib"
    library = ctypes.CDLL(f"{folder}/libglslang.so")
    limits = ctypes.CDLL(f"{folder}/libglslang-default-resource-limits.so")
    limits.glslang_default_resource.restype = c_void_p
    library.glslang_shader_create.restype = c_void_p
    library.glslang_program_create.restype = c_void_p
    library.glslang_shader_get_info_log.restype = c_char_p
    library.glslang_program_get_info_log.restype = c_char_p
    library.glslang_program_SPIRV_get_size.restype = c_size_t
    library.glslang_program_SPIRV_get_ptr.restype = POINTER(c_uint)
    library.glslang_initialize_process()
    return library, limits.glslang_default_resource()


def compile_glsl(source: str, vulkan_minor: int, file: str = "") -> bytes:
    """The binary of `glslang -V -S comp --target-env vulkan1.N`; with lines, given a `file`."""
    library, limits = _load()
    request = _Input(
        language=_GLSL,
        stage=_COMPUTE,
        client=_VULKAN,
        client_version=1 << 22 | vulkan_minor << 12,
        target_language=_SPIRV,
        target_language_version=1 << 16 | _SPIRV_MINOR_BY_VULKAN_MINOR[vulkan_minor] << 8,
        code=source.encode(),
        default_version=450,
        default_profile=_NO_PROFILE,
        messages=_SPIRV_AND_VULKAN_RULES,
        resource=limits,
    )
    shader = c_void_p(library.glslang_shader_create(ctypes.byref(request)))
    program = c_void_p(library.glslang_program_create())
    try:
        for step in (library.glslang_shader_preprocess, library.glslang_shader_parse):
            if not step(shader, ctypes.byref(request)):
                raise ToolError(library.glslang_shader_get_info_log(shader).decode())
        library.glslang_program_add_shader(program, shader)
        if not library.glslang_program_link(program, _SPIRV_AND_VULKAN_RULES):
            raise ToolError(library.glslang_program_get_info_log(program).decode())
        library.glslang_program_set_source_file(program, _COMPUTE, file.encode())
        # glslang_spv_options_t is switches: for debug information, to strip it, not to optimize...
        options = (ctypes.c_bool * 32)(bool(file), False, True)
        library.glslang_program_SPIRV_generate_with_options(program, _COMPUTE, options)
        size = 4 * library.glslang_program_SPIRV_get_size(program)
        return ctypes.string_at(library.glslang_program_SPIRV_get_ptr(program), size)
    finally:
        library.glslang_program_delete(program)
        library.glslang_shader_delete(shader)
