"""Random numbers that are a function of a seed and a counter, in a kernel and in plain Python.

The generator is Threefry-2x32 with 20 rounds (Salmon and others, "Parallel random numbers: as easy
as 1, 2, 3"). Its key is the seed, and its counter is `index` and `draw`. One text serves both
sides. It uses only integers and the sums and products of floats, which every device rounds as
NumPy does, so the results agree to the last bit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .frontend.source import function
from .vectors import Tensor, vector


@function
def _round(x: Any, y: Any, rotation: Any) -> Any:
    x = x + y
    return x, (y << rotation | y >> (32 - rotation)) ^ x


@function
def _four_rounds(x: Any, y: Any, rotations: Any, first_key: Any, second_key: Any) -> Any:
    x, y = _round(x, y, rotations[0])
    x, y = _round(x, y, rotations[1])
    x, y = _round(x, y, rotations[2])
    x, y = _round(x, y, rotations[3])
    return x + first_key, y + second_key


@function
def _threefry(a: Any, b: Any, index: Any, draw: Any) -> Any:
    """Two random words. `a` and `b` are the low and high word of the seed."""
    c = a ^ b ^ 0x1BD11BDA
    odd, even = (13, 15, 26, 6), (17, 29, 16, 24)
    x, y = _four_rounds(index + a, draw + b, odd, b, c + 1)
    x, y = _four_rounds(x, y, even, c, a + 2)
    x, y = _four_rounds(x, y, odd, a, b + 3)
    x, y = _four_rounds(x, y, even, b, c + 4)
    return _four_rounds(x, y, odd, c, a + 5)


@function
def _bits(a: Any, b: Any, index: Any, draw: Any) -> Any:
    return _threefry(a, b, index, draw)[0]


@function
def _uniform(a: Any, b: Any, index: Any, draw: Any) -> Any:
    return np.float32(_threefry(a, b, index, draw)[0] >> 8) * 2.0**-24


@function
def _log(x: Any) -> Any:
    """Splits off a power of two, which leaves a factor between the roots of 1/2 and 2."""
    exponent = (x.view(np.int32) - 0x3F3504F3) >> 23
    t = (x.view(np.int32) - (exponent << 23)).view(np.float32) - 1
    # The Chebyshev interpolant of log(1 + t) / t there.
    p = -0.16577993 + t * (0.14977401 + t * (-0.14269258 + t * 0.08533313))
    p = -0.49999996 + t * (0.33334193 + t * (-0.25001352 + t * (0.19955933 + t * p)))
    return t * (0.99999997 + t * p) + np.float32(exponent) * 0.69314718


@function
def _root(x: Any) -> Any:
    """Newton's method for 1 / sqrt(x), from a guess that halves and negates the exponent."""
    y = (0x5F375A86 - (x.view(np.int32) >> 1)).view(np.float32)
    half = 0.5 * x
    y = y * (1.5 - half * y * y)
    y = y * (1.5 - half * y * y)
    return x * y * (1.5 - half * y * y)


@function
def _normal(a: Any, b: Any, index: Any, draw: Any) -> Any:
    """The Box-Muller transform."""
    x, y = _threefry(a, b, index, draw)
    radius = _root(-2 * _log(np.float32(x >> 8 | 1) * 2.0**-24))
    t = np.float32(y >> 8 | 1) * 2.0**-24 - 0.5
    s = t * t
    # The Chebyshev interpolant of sin(pi t) / t, from -1/2 to 1/2.
    p = 3.1415926 + s * (-5.1677101 + s * (2.5500774 + s * (-0.59829041 + s * 0.077655912)))
    return radius * (t * p)


@function
def _high_word(x: Any, y: Any) -> Any:
    """Of the product, which would otherwise need a device with integers of 64 bits."""
    middle = (x >> 16) * (y & 0xFFFF) + ((x & 0xFFFF) * (y & 0xFFFF) >> 16)
    other = (x & 0xFFFF) * (y >> 16) + (middle & 0xFFFF)
    return (x >> 16) * (y >> 16) + (middle >> 16) + (other >> 16)


@function
def _integer(a: Any, b: Any, index: Any, draw: Any, low: Any, high: Any) -> Any:
    """Scales a fraction of 64 bits, so no chance is off by more than a part in 2**32."""
    x, y = _threefry(a, b, index, draw)
    span = high.view(np.uint32) - low.view(np.uint32)
    carried = _high_word(y, span)
    carry = np.uint32(x * span + carried < carried)
    return (low.view(np.uint32) + _high_word(x, span) + carry).view(np.int32)


def _integers(name: str, given: Any) -> Any:
    array = np.asarray(given)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} is an integer of up to 64 bits, or an array of them")
    return array


def _draw(helper: Callable[..., Any], seed: Any, index: Any, draw: Any, *limits: Any) -> Any:
    key = _integers("seed", seed).astype(np.uint64)
    words = key, key >> 32, _integers("index", index), _integers("draw", draw)
    ends = (np.asarray(each, np.int32) for each in limits)
    with np.errstate(over="ignore"):
        result = helper(*(each.astype(np.uint32) for each in words), *ends)
    if result.ndim == 1 and any(isinstance(each, Tensor) for each in (seed, index, draw, *limits)):
        return result.view(vector(len(result), result.dtype))
    return result


def random_bits(seed: Any, index: Any, draw: Any = 0) -> Any:
    """A random u32. Any other `seed`, `index` or `draw` gives one that is independent of it.

    The seed has up to 64 bits. `index`, which is usually an invocation's, and `draw`, which counts
    its numbers, are taken modulo 2**32. Each may be a vector or, outside a kernel, an array.
    """
    return _draw(_bits, seed, index, draw)


def random_uniform(seed: Any, index: Any, draw: Any = 0) -> Any:
    """An f32 that is at least 0 and less than 1, with the arguments of `random_bits`."""
    return _draw(_uniform, seed, index, draw)


def random_normal(seed: Any, index: Any, draw: Any = 0) -> Any:
    """An f32 of mean 0 and deviation 1, within 5.8 of 0, with the arguments of `random_bits`."""
    return _draw(_normal, seed, index, draw)


def random_integer(seed: Any, index: Any, draw: Any = 0, *, low: Any = 0, high: Any) -> Any:
    """An i32 that is at least `low` and less than `high`, with the arguments of `random_bits`."""
    limits = _integers("low", low), _integers("high", high)
    if any(np.any(each != each.astype(np.int32).astype(np.int64)) for each in limits):
        raise OverflowError(f"the limits {low} and {high} must fit in int32")
    if np.any(limits[0] >= limits[1]):
        raise ValueError(f"no integer is at least {low} and less than {high}")
    return _draw(_integer, seed, index, draw, low, high)


#: What a kernel calls, once frontend/seeds.py has prepared the arguments as `_draw` does.
HELPERS: dict[Any, Callable[..., Any]] = {
    random_bits: _bits,
    random_uniform: _uniform,
    random_normal: _normal,
    random_integer: _integer,
}
