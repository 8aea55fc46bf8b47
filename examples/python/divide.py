"""A failed assert in a helper becomes an exception whose traceback points at it."""

import traceback

import numpy as np

import shaderdialect as sd


@sd.function
def checked_div(a: sd.u32, b: sd.u32) -> sd.u32:
    assert b != 0, f"cannot divide {a} by zero"
    return a // b


@sd.compute(workgroup_size=64)
def divide(a: sd.Buffer[sd.u32], b: sd.Buffer[sd.u32], out: sd.Buffer[sd.u32]) -> None:
    i = sd.global_id().x
    if i < len(out):
        out[i] = checked_div(a[i], b[i])


if __name__ == "__main__":
    a = np.arange(100, dtype=np.uint32)
    b = np.full(100, 3, dtype=np.uint32)
    out = np.zeros(100, dtype=np.uint32)
    divide.launch(100, a, b, out)
    np.testing.assert_array_equal(out, a // 3)
    b[7] = 0
    try:
        divide.launch(100, a, b, out)
    except sd.ShaderAbort:
        print(traceback.format_exc())
