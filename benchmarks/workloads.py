"""The data of each kernel in kernels/: large for a GPU such as the H100, small for a CPU."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LANES = 256
# A longer input repeats this many words, so that making and sending it takes little time.
PERIOD = 2**22


class Buffer(NamedTuple):
    words: int
    # Repeated to fill the buffer. Without it, the kernel must write every word.
    pattern: NDArray[Any] | None = None
    # How far a float result may differ between forms, 0 for integers, None for an input.
    tolerance: float | None = None


class Workload(NamedTuple):
    groups: int
    buffers: list[Buffer]
    # Pushed, and also bound as a buffer after the others.
    parameters: tuple[int | float, ...]

    def packed_parameters(self) -> bytes:
        return b"".join(struct.pack("f" if type(p) is float else "I", p) for p in self.parameters)


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed)


def _floats(words: int, seed: int) -> Buffer:
    return Buffer(words, _random(seed).random(min(words, PERIOD), np.float32))


def _integers(words: int, limit: int, seed: int) -> Buffer:
    return Buffer(words, _random(seed).integers(0, limit, min(words, PERIOD), np.uint32))


def _exactly(array: NDArray[Any]) -> Buffer:
    return Buffer(array.nbytes // 4, array)


def _float_output(words: int, tolerance: float = 1e-4) -> Buffer:
    return Buffer(words, tolerance=tolerance)


def _integer_output(words: int) -> Buffer:
    return Buffer(words, tolerance=0)


def saxpy(large: bool) -> Workload:
    n = 2**27 if large else 2**19
    return Workload(n // LANES, [_floats(n, 1), _floats(n, 2)._replace(tolerance=1e-6)], (n, 2.0))


def matmul(large: bool) -> Workload:
    n = 2048 if large else 128
    buffers = [_floats(n * n, 1), _floats(n * n, 2), _float_output(n * n)]
    return Workload(n * n // LANES, buffers, (n,))


def convolve(large: bool) -> Workload:
    n = 8192 if large else 192
    buffers = [_floats((n + 6) ** 2, 1), _floats(49, 2), _float_output(n * n)]
    return Workload(n * n // LANES, buffers, (n,))


def nbody(large: bool) -> Workload:
    n = 2**16 if large else 2**10
    bodies = _random(1).random((n, 4), np.float32)
    bodies[:, 3] /= n
    return Workload(n // LANES, [_exactly(bodies), _float_output(4 * n, 1e-3)], (n,))


def search(large: bool) -> Workload:
    n = 2**24 if large else 2**16
    keys = np.cumsum(_random(1).integers(0, 3, n, np.uint8), dtype=np.uint32)
    return Workload(n // LANES, [_exactly(keys), _integer_output(n)], (n,))


def spmv(large: bool) -> Workload:
    rows = 2**21 if large else 2**14
    starts = np.zeros(rows + 1, np.uint32)
    starts[1:] = np.cumsum(_random(1).integers(16, 49, rows))
    entries = int(starts[-1])
    matrix = [_exactly(starts), _integers(entries, rows, 2), _floats(entries, 3)]
    return Workload(rows // LANES, [*matrix, _floats(rows, 4), _float_output(rows)], (rows,))


def scan(large: bool) -> Workload:
    n = 2**27 if large else 2**16
    blocks = n // (2 * LANES)
    buffers = [_integers(n, 1000, 1), _integer_output(n), _integer_output(blocks)]
    return Workload(blocks, buffers, (n,))


def histogram(large: bool) -> Workload:
    n, groups, bins = (3 * 2**27, 8192, 200) if large else (2**18, 16, 200)
    counts = Buffer(bins, np.zeros(bins, np.uint32), tolerance=0)
    return Workload(groups, [_integers(n, 2**32, 1), counts], (n, bins))


def radix(large: bool) -> Workload:
    runs, length, shift, digits = 2**19 if large else 2**13, 32, 8, 16
    keys = _random(1).integers(0, 2**30, (runs, length), np.uint32)
    places = np.arange(runs, dtype=np.uint32)[:, None] * digits + (keys >> shift) % digits
    counts = np.bincount(places.ravel(), minlength=runs * digits).reshape(runs, digits).T.ravel()
    offsets = (np.cumsum(counts) - counts).astype(np.uint32)
    buffers = [_exactly(keys), _exactly(offsets), _integer_output(keys.size)]
    return Workload(runs // LANES, buffers, (runs, length, shift))


def stencil(large: bool) -> Workload:
    n = 512 if large else 64
    return Workload(n * n // LANES, [_floats(n**3, 1), _float_output(n**3)], (n, 0.1))


def tree_walk(large: bool) -> Workload:
    n, leaves = (2**22, 2**16) if large else (2**14, 2**10)
    # A complete tree over the unit interval; node i has the children 2i + 1 and 2i + 2.
    index = np.arange(2 * leaves - 1)
    in_level = 2 ** np.floor(np.log2(index + 1))
    nodes = np.zeros(len(index), [("low", "f4"), ("high", "f4"), ("left", "i4"), ("right", "i4")])
    nodes["low"] = (index + 1 - in_level) / in_level
    nodes["high"] = (index + 2 - in_level) / in_level
    nodes["left"] = np.where(in_level < leaves, 2 * index + 1, -1)
    nodes["right"] = np.where(in_level < leaves, 2 * index + 2, -1)
    buffers = [_exactly(nodes), _floats(n, 1), _integer_output(n)]
    return Workload(n // LANES, buffers, (n, 4 / leaves))


def gather(large: bool) -> Workload:
    n = 2**23 if large else 2**16
    buffers = [_floats(8 * n, 1), _integers(n, 8 * n, 2), _float_output(n)]
    return Workload(n // 16 // LANES, buffers, (n // 16,))


def bitonic(large: bool) -> Workload:
    n = 2**26 if large else 2**14
    return Workload(n // LANES, [_floats(n, 1), _float_output(n)], (n,))


def neighbours(large: bool) -> Workload:
    side = 2048 if large else 64
    counts = _random(1).poisson(4, side * side)
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
    n = int(starts[-1]) // LANES * LANES
    cells = np.repeat(np.arange(side * side), counts)
    corners = np.stack([cells % side, cells // side], axis=1).astype(np.float32)
    places = corners + _random(2).random(corners.shape, np.float32) * np.float32(0.99)
    return Workload(n // LANES, [_exactly(starts), _exactly(places), _float_output(n)], (n, side))


def fft(large: bool) -> Workload:
    n, points = 2**26 if large else 2**14, 2 * LANES
    twiddles = np.exp(-2j * np.pi * np.arange(points // 2) / points).astype(np.complex64)
    buffers = [_floats(2 * n, 1), _exactly(twiddles), _float_output(2 * n, 1e-2)]
    return Workload(n // points, buffers, (n,))


def wrapped_filter(large: bool) -> Workload:
    n = 8192 if large else 192
    return Workload(
        n * n // LANES, [_floats(n * n, 1), _floats(25, 2), _float_output(n * n)], (n, n)
    )


def hash_probe(large: bool) -> Workload:
    rows, columns = 16, 2**22 if large else 2**12
    buffers = [_integers(rows * columns, 64, 1), _integers(2**20, 64, 2), _integer_output(columns)]
    return Workload(columns // LANES, buffers, (rows, columns))


def reduce(large: bool) -> Workload:
    n = 2**27 if large else 2**17
    return Workload(n // LANES, [_floats(n, 1), _float_output(n // LANES)], (n,))


Workloads = dict[str, Callable[[bool], Workload]]

BOUNDS: Workloads = {
    "saxpy": saxpy,
    "matmul": matmul,
    "matmul-tiled": matmul,
    "convolve": convolve,
    "nbody": nbody,
    "search": search,
    "spmv": spmv,
    "scan": scan,
    "histogram": histogram,
    "radix": radix,
    "stencil": stencil,
    "gather": gather,
    "bitonic": bitonic,
    "tree-walk": tree_walk,
    "neighbours": neighbours,
    "fft": fft,
    "wrapped-filter": wrapped_filter,
    "hash-probe": hash_probe,
}
BARRIERS: Workloads = {"matmul-assert": matmul, "reduce-assert": reduce}
