"""A bar of stars winds itself into a spiral. `python particles.py OUT.png` saves its picture."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shaderdialect as sd

SEED = 2
STEPS = 150
TIME_STEP = 0.02
#: The most that a random kick adds to a velocity, each way.
KICK = 0.001
PALETTE = np.array([[0.2, 0.3, 1], [0.4, 0.7, 1], [1, 1, 1], [1, 0.7, 0.3]], np.float32)


@dataclass
class Star:
    position: sd.vec2
    velocity: sd.vec2


@sd.function
def pull(x: Any, y: Any) -> Any:
    """The acceleration towards the centre, over the distance. NumPy calls this too."""
    square = x * x + y * y + 0.02
    return 0.1 / (square * np.sqrt(square))


@sd.compute(workgroup_size=256)
def spawn(stars: sd.Buffer[Star]) -> None:
    i = sd.global_id().x
    if i < len(stars):
        p = sd.random_normal(SEED, i, sd.uvec2(0, 1)) * sd.vec2(0.35, 0.07)
        stars[i] = Star(p, sd.vec2(-p.y, p.x) * np.sqrt(pull(p.x, p.y)))


@sd.compute(workgroup_size=256)
def advance(stars: sd.Buffer[Star], step: sd.u32) -> None:
    i = sd.global_id().x
    if i < len(stars):
        p = stars[i].position
        kick = sd.random_uniform(SEED, i, 2 * step + sd.uvec2(2, 3)) * (2 * KICK) - KICK
        velocity = stars[i].velocity - p * (pull(p.x, p.y) * TIME_STEP) + kick
        stars[i] = Star(p + velocity * TIME_STEP, velocity)


@sd.compute(workgroup_size=256)
def splat(stars: sd.Buffer[Star], counts: sd.Buffer2D[sd.u32], speeds: sd.Buffer2D[sd.f32]) -> None:
    """Notes the number of stars in each pixel, and the speed of the fastest."""
    i, size = sd.global_id().x, len(counts)
    if i < len(stars):
        p = (stars[i].position + 1) * (size / 2)
        if 0 <= p.x < size and 0 <= p.y < size:
            pixel = sd.u32(p.y), sd.u32(p.x)
            sd.atomic_add(counts, pixel, 1)
            sd.atomic_max(speeds, pixel, sd.length(stars[i].velocity))


@sd.compute(workgroup_size=(16, 16))
def shade(
    counts: sd.Buffer2D[sd.u32],
    speeds: sd.Buffer2D[sd.f32],
    palette: sd.Texture1D[sd.vec3],
    picture: sd.Image2D[sd.vec3],
    gain: float,
) -> None:
    x, y = sd.global_id().x, sd.global_id().y
    if y < picture.shape[0] and x < picture.shape[1]:
        light = 1 - np.exp(-gain * sd.f32(counts[y, x]))
        picture[y, x] = palette.sample(4 * speeds[y, x] - 1.25) * light


def simulate(stream: sd.Stream, stars: sd.DeviceArray, picture: sd.DeviceImage) -> None:
    """Queues the whole run. The picture is square."""
    size = picture.shape[:2]
    counts, speeds = sd.zeros(size, sd.u32), sd.zeros(size, sd.f32)
    palette = sd.DeviceImage(PALETTE, ndim=1)
    stream.launch(spawn, len(stars), stars)
    for step in range(STEPS):
        stream.launch(advance, len(stars), stars, step)
    stream.fill(counts, 0)
    stream.fill(speeds, 0)
    stream.launch(splat, len(stars), stars, counts, speeds)
    stream.launch(shade, size, counts, speeds, palette, picture, counts.size / len(stars) / 4)


def simulate_in_numpy(count: int) -> NDArray[Any]:
    """The positions at the end, from the same random numbers."""
    index, draws = np.arange(count)[:, None], np.arange(2)
    p = sd.random_normal(SEED, index, draws) * np.array([0.35, 0.07])
    velocity = p[:, ::-1] * [-1, 1] * np.sqrt(pull(*p.T))[:, None]
    for step in range(STEPS):
        velocity += (sd.random_uniform(SEED, index, 2 * step + 2 + draws) * 2 - 1) * KICK
        velocity -= p * pull(*p.T)[:, None] * TIME_STEP
        p += velocity * TIME_STEP
    return np.asarray(p)


def draw_in_numpy(stars: NDArray[Any], size: int) -> NDArray[Any]:
    p = (stars["position"] + 1) * (size / 2)
    inside = ((p >= 0) & (p < size)).all(axis=1)
    pixels = tuple(p[inside].astype(int).T[::-1])
    counts, speeds = np.zeros((2, size, size))
    np.add.at(counts, pixels, 1)
    np.maximum.at(speeds, pixels, np.linalg.norm(stars["velocity"][inside], axis=1))
    centres = (np.arange(len(PALETTE)) + 0.5) / len(PALETTE)
    colors = np.dstack([np.interp(4 * speeds - 1.25, centres, channel) for channel in PALETTE.T])
    return np.asarray(colors * (1 - np.exp(-counts * counts.size / len(stars) / 4))[..., None])


if __name__ == "__main__":
    stars = sd.zeros(40_000, Star)
    picture = sd.DeviceImage(np.zeros((256, 256, 3), np.uint8))
    with sd.Stream() as stream:
        simulate(stream, stars, picture)
    picture.save(sys.argv[1] if len(sys.argv) > 1 else "particles.png")

    found = stars.numpy()
    np.testing.assert_allclose(found["position"], simulate_in_numpy(len(stars)), atol=1e-4)
    np.testing.assert_allclose(picture.numpy(), draw_in_numpy(found, 256) * 255, atol=2)
    print(f"{len(stars)} stars and their picture agree with NumPy")
