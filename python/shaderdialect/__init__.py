"""Write a kernel in Python, run it on Vulkan, and get a failed assert as an exception."""

import numpy as _np

from . import _native
from .compiler import Compilation, Options, compile
from .datatypes import Buffer, Buffer2D, Buffer3D, dtype
from .device import Device, DeviceArray, default_device, set_default_device, to_device, zeros
from .errors import CompileError, DeviceError, Diagnostic, Error, ReportError, ShaderWarning
from .frontend.source import function
from .kernel import ComputeKernel, FragmentKernel, compute, fragment, set_default_checks
from .language import (
    atomic_add,
    atomic_and,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_xor,
    barrier,
    discard,
    frag_coord,
    global_id,
    local_array,
    local_id,
    local_index,
    num_workgroups,
    uv,
    workgroup_array,
    workgroup_id,
)
from .library import clamp, cross, dot, fract, length, mix, normalize, reflect, smoothstep
from .picture import Picture
from .report import Event, Frame, Other, Report, ShaderAbort, decode_report
from .vectors import (
    ivec2,
    ivec3,
    ivec4,
    mat2,
    mat3,
    mat4,
    matrix,
    uvec2,
    uvec3,
    uvec4,
    vec2,
    vec3,
    vec4,
    vector,
)

__version__ = _native.version

i8 = _np.int8
i16 = _np.int16
i32 = _np.int32
i64 = _np.int64
u8 = _np.uint8
u16 = _np.uint16
u32 = _np.uint32
u64 = _np.uint64
f16 = _np.float16
f32 = _np.float32
f64 = _np.float64

__all__ = [
    "Buffer",
    "Buffer2D",
    "Buffer3D",
    "Compilation",
    "CompileError",
    "ComputeKernel",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Event",
    "FragmentKernel",
    "Frame",
    "Options",
    "Other",
    "Picture",
    "Report",
    "ReportError",
    "ShaderAbort",
    "ShaderWarning",
    "atomic_add",
    "atomic_and",
    "atomic_compare_exchange",
    "atomic_exchange",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_xor",
    "barrier",
    "clamp",
    "compile",
    "compute",
    "cross",
    "decode_report",
    "default_device",
    "discard",
    "dot",
    "dtype",
    "f16",
    "f32",
    "f64",
    "fract",
    "frag_coord",
    "fragment",
    "function",
    "global_id",
    "i8",
    "i16",
    "i32",
    "i64",
    "ivec2",
    "ivec3",
    "ivec4",
    "length",
    "local_array",
    "local_id",
    "local_index",
    "mat2",
    "mat3",
    "mat4",
    "matrix",
    "mix",
    "normalize",
    "num_workgroups",
    "reflect",
    "set_default_checks",
    "set_default_device",
    "smoothstep",
    "to_device",
    "u8",
    "u16",
    "u32",
    "u64",
    "uv",
    "uvec2",
    "uvec3",
    "uvec4",
    "vec2",
    "vec3",
    "vec4",
    "vector",
    "workgroup_array",
    "workgroup_id",
    "zeros",
]
