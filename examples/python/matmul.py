"""A matrix product in tiles of workgroup memory, for any sizes."""

import numpy as np

import shaderdialect as sd

TILE = 8


@sd.compute(workgroup_size=(TILE, TILE))
def matmul(a: sd.Buffer2D[sd.f32], b: sd.Buffer2D[sd.f32], c: sd.Buffer2D[sd.f32]) -> None:
    rows, inner = a.shape
    columns = b.shape[1]
    assert inner == b.shape[0], f"cannot multiply {a.shape} by {b.shape}"
    left = sd.workgroup_array(sd.f32, (TILE, TILE))
    right = sd.workgroup_array(sd.f32, (TILE, TILE))
    column, row = sd.global_id().xy
    x, y = sd.local_id().xy

    total = 0.0
    for start in range(0, inner, TILE):
        left[y, x] = a[row, start + x] if row < rows and start + x < inner else 0
        right[y, x] = b[start + y, column] if start + y < inner and column < columns else 0
        sd.barrier()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        sd.barrier()
    if row < rows and column < columns:
        c[row, column] = total


if __name__ == "__main__":
    random = np.random.default_rng(0)
    a = random.random((70, 45), np.float32)
    b = random.random((45, 90), np.float32)
    c = np.empty((70, 90), np.float32)
    matmul.launch((90, 70), a, b, c)
    np.testing.assert_allclose(c, a @ b, rtol=1e-5)
    print(f"the product of {a.shape} and {b.shape} agrees with NumPy")
