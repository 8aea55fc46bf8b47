"""What each example should draw, worked out with NumPy alone.

Checks a PNG that was made anywhere, at any size:

    PYTHONPATH=test python3 -m support.pictures NAME out.png [MODEL_FOLDER]
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Expected = tuple[Array, Array]
"""The colours, and the pixels on which devices may differ."""

BLACK, MAGENTA = [0, 0, 0, 1], [1, 0, 1, 1]
CORNER_COLORS = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]], float)
# Vulkan may snap a vertex to a sixteenth of a pixel.
EDGE = 0.05


def centres(width: int, height: int) -> tuple[Array, ...]:
    """The x and y of each pixel's centre, from 0 to 1."""
    return np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)


def rasterize(
    positions: Array, attributes: Array, triangles: Array, width: int, height: int
) -> tuple[Array, Array, Array]:
    """Draws with a depth test. Returns the attributes with perspective, which pixels are
    covered, and the pixels whose centres lie so near an edge that a device may differ."""
    values = np.zeros((height, width, attributes.shape[1]))
    depth = np.full((height, width), np.inf)
    unsure = np.zeros((height, width), bool)
    screen = (positions[:, :2] / positions[:, 3:] + 1) / 2 * [width, height]
    for corners in triangles:
        points, w = screen[corners], positions[corners, 3]
        low = np.clip(np.floor(points.min(0)).astype(int), 0, None)
        high = np.clip(np.ceil(points.max(0)).astype(int), low, [width, height])
        box = np.s_[low[1] : high[1], low[0] : high[0]]
        y, x = np.mgrid[box][..., None] + 0.5
        start, edge = np.roll(points, -1, 0), np.roll(points, -2, 0) - np.roll(points, -1, 0)
        areas = edge[:, 0] * (y - start[:, 1]) - edge[:, 1] * (x - start[:, 0])
        whole = areas.sum(-1, keepdims=True)
        if not whole.size or abs(whole.flat[0]) < 1e-9:
            continue
        inside = (areas * np.sign(whole) / np.hypot(*edge.T)).min(-1)
        weights = areas / whole
        z = weights @ (positions[corners, 2] / w)
        wins = (inside >= 0) & (z <= depth[box])
        weights = weights / w
        values[box][wins] = (weights / weights.sum(-1, keepdims=True) @ attributes[corners])[wins]
        depth[box][wins] = z[wins]
        unsure[box] |= abs(inside) < EDGE
    return values, np.isfinite(depth), unsure


def sample(texels: Array, u: Array, v: Array) -> Array:
    """Filters linearly, and repeats."""
    height, width = texels.shape[:2]
    x, y = u * width - 0.5, v * height - 0.5
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    return np.asarray(
        sum(
            texels[row % height, column % width]
            * ((1 - abs(x - column)) * (1 - abs(y - row)))[..., None]
            for row in (top, top + 1)
            for column in (left, left + 1)
        )
    )


def colored_triangles(corners: Sequence[Any], width: int, height: int) -> Expected:
    positions = np.array([[x, y, 0, 1] for x, y in corners], float)
    triangles = np.arange(len(corners)).reshape(-1, 3)
    colors = np.tile(CORNER_COLORS, (len(triangles), 1))
    values, covered, unsure = rasterize(positions, colors, triangles, width, height)
    return np.where(covered[..., None], values, BLACK), unsure


def quadrants(width: int, height: int) -> Expected:
    x, y = centres(width, height)
    colors = np.array([[[1, 0, 0, 1], [0, 0, 1, 1]], [[1, 1, 1, 1], [0, 1, 0, 1]]])
    return colors[(y > 0.5).astype(int), (x > 0.5).astype(int)], (x == 0.5) | (y == 0.5)


def triangle(width: int, height: int) -> Expected:
    return colored_triangles([(0, -0.75), (0.75, 0.75), (-0.75, 0.75)], width, height)


def mesh(width: int, height: int) -> Expected:
    shape = 0.375 * np.array([(0, -1), (1, 1), (-1, 1)])
    shift = np.array([0.5, 0])
    return colored_triangles([*(shape - shift), *(shape + shift)], width, height)


def rings(width: int, height: int) -> Array:
    x, y = centres(width, height)
    return np.asarray(8 * np.hypot(x - 0.5, y - 0.5))


def fragment_abort(width: int, height: int, aborted: Sequence[float] = BLACK) -> Expected:
    ring = rings(width, height)
    palette = [[1, 1, 1, 1], [1, 0.8, 0.2, 1], [0.8, 0.4, 0.2, 1], [0.2, 0.4, 0.6, 1], aborted]
    return np.array(palette)[np.minimum(ring.astype(int), 4)], abs(ring - ring.round()) < 1e-4


def model(width: int, height: int, folder: str) -> Expected:
    position, normal, uv, indices, scene = (
        np.load(Path(folder) / f"{name}.npy")
        for name in ("position", "normal", "uv", "indices", "scene")
    )
    # A matrix that is read column by column is its own transpose here.
    clip = np.c_[position, np.ones(len(position))] @ scene[:16].reshape(4, 4)
    attributes = np.c_[normal @ scene[16:25].reshape(3, 3), uv]
    direction, ambient, shininess = scene[25:28], scene[28], scene[29]
    values, covered, unsure = rasterize(clip, attributes, indices.reshape(-1, 3), width, height)

    unit = values[..., :3] / np.maximum(np.linalg.norm(values[..., :3], axis=-1), 1e-9)[..., None]
    halfway = direction + np.array([0, 0, 1])
    diffuse = ambient + (1 - ambient) * np.maximum(unit @ direction, 0)
    specular = 0.5 * np.maximum(unit @ halfway / np.linalg.norm(halfway), 0) ** shininess
    texels = np.asarray(Image.open(Path(folder) / "albedo.png").convert("RGBA")) / 255
    color = sample(texels, values[..., 3], values[..., 4]) * diffuse[..., None]
    color += specular[..., None]
    color[..., 3] = 1
    return np.where(covered[..., None], color, BLACK), unsure


EXAMPLES: dict[str, Callable[..., Expected]] = {
    "quadrants": quadrants,
    "triangle": triangle,
    "mesh": mesh,
    "fragment-abort": fragment_abort,
    "fragment-abort-marked": lambda width, height: fragment_abort(width, height, MAGENTA),
    "model": model,
}


def check(name: str, path: str | Path, *inputs: str) -> str:
    """Returns a summary, or raises if a pixel is off by more than rounding and filtering allow."""
    drawn = np.asarray(Image.open(path).convert("RGBA")).astype(float)
    expected, unsure = EXAMPLES[name](drawn.shape[1], drawn.shape[0], *inputs)
    error = np.where(unsure, 0, abs(drawn - 255 * np.clip(expected, 0, 1)).max(-1))
    y, x = np.unravel_index(error.argmax(), error.shape)
    assert unsure.mean() < 0.2, "the picture is too small to judge"
    assert error[y, x] <= (6 if name == "model" else 1), (
        f"{name}: pixel ({x}, {y}) is {drawn[y, x]}, not {255 * expected[y, x]}"
    )
    return f"{name}: {(~unsure).sum()} pixels match, within {error[y, x]:.1f} of 255"


if __name__ == "__main__":
    print(check(*sys.argv[1:]))
