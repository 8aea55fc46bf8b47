"""GLSL's common functions, written in the kernel language. They also run as plain Python."""

from typing import Any

import numpy as np

from .frontend.source import function


@function
def dot(a: Any, b: Any) -> Any:
    return a @ b


@function
def cross(a: Any, b: Any) -> Any:
    return a.yzx * b.zxy - a.zxy * b.yzx


@function
def length(v: Any) -> Any:
    return np.sqrt(v @ v)


@function
def normalize(v: Any) -> Any:
    return v / np.sqrt(v @ v)


@function
def reflect(direction: Any, normal: Any) -> Any:
    return direction - 2 * (normal @ direction) * normal


@function
def clamp(x: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(x, low), high)


@function
def mix(a: Any, b: Any, t: Any) -> Any:
    return a * (1 - t) + b * t


@function
def fract(x: Any) -> Any:
    return x - np.floor(x)


@function
def smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)
