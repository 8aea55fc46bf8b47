"""Writes the mesh, texture and uniforms of a trefoil knot for model.mlir."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]

SEGMENTS, SIDES, RADIUS = 96, 16, 0.5


def normalize(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def curve(t: Floats) -> Floats:
    x, y = np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t)
    return np.stack([x, y, -np.sin(3 * t)], axis=-1)


def make_vertices() -> dict[str, Floats]:
    """A tube around the curve. The seams repeat their vertices, for the texture's sake."""
    along, around = np.meshgrid(
        np.linspace(0, 1, SEGMENTS + 1), np.linspace(0, 1, SIDES + 1), indexing="ij"
    )
    t, angle = 2 * np.pi * along, 2 * np.pi * around[..., None]
    tangent = normalize(curve(t + 1e-4) - curve(t - 1e-4))
    side = normalize(np.cross(tangent, [0, 0, 1]))
    normal = np.cos(angle) * side + np.sin(angle) * np.cross(tangent, side)
    return {
        "position": (curve(t) + RADIUS * normal).reshape(-1, 3),
        "normal": normal.reshape(-1, 3),
        "uv": np.stack([20 * along, 2 * around], axis=-1).reshape(-1, 2),
    }


def make_indices() -> NDArray[np.uint32]:
    row = SIDES + 1
    corners = np.arange(SEGMENTS)[:, None] * row + np.arange(SIDES)
    quad = np.array([0, row, 1, 1, row, row + 1])
    return np.array(corners.reshape(-1, 1) + quad, np.uint32).ravel()


def make_texture() -> NDArray[np.uint8]:
    """Diamonds of two colours with soft edges. It tiles."""
    u, v = np.meshgrid(*[2 * np.pi * (np.arange(64) + 0.5) / 64] * 2)
    blend = np.clip(0.5 + 2 * (np.cos(u) + np.cos(v)), 0, 1)[..., None]
    texels: NDArray[np.uint8] = (blend * [245, 170, 50] + (1 - blend) * [30, 130, 170]).astype(
        np.uint8
    )
    return texels


def make_scene() -> Floats:
    """The scalars of the struct Scene in order, with matrices column by column."""
    cos, sin = np.cos(0.3), np.sin(0.3)
    rotation = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    to_view = np.eye(4)
    to_view[:3, :3], to_view[:3, 3] = rotation, [0, 0.4, -12]
    # Vulkan's y points down, and its depth runs from 0 to 1.
    near, far, zoom = 6, 18, 3.3
    projection = np.diag([zoom, -zoom, far / (near - far), 0])
    projection[2, 3], projection[3, 2] = near * far / (near - far), -1
    light = [*normalize(np.array([-0.5, 0.6, 0.7])), 0.2, 40]
    return np.concatenate([(projection @ to_view).T.ravel(), rotation.T.ravel(), light])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in (make_vertices() | {"scene": make_scene()}).items():
        np.save(folder / f"{name}.npy", values.astype(np.float32))
    np.save(folder / "indices.npy", make_indices())
    Image.fromarray(make_texture()).save(folder / "albedo.png")


if __name__ == "__main__":
    main()
