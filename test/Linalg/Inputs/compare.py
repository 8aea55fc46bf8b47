"""Runs a program with shader-run, and compares its buffer `out` with NumPy's result."""

import subprocess
import sys
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape, dtype=np.float32)


def check(expected, groups=1, **buffers):
    program = Path(sys.argv[1])
    saved = program.with_name("saved.npy")
    command = ["shader-run", program, f"--groups={groups}", "--print=none", f"--save=out={saved}"]
    for name, array in buffers.items():
        path = program.with_name(f"{name}.npy")
        np.save(path, array)
        command.append(f"--buffer={name}={path}")
    subprocess.run(command, check=True)
    np.testing.assert_allclose(np.load(saved), expected, rtol=1e-5, atol=1e-5, strict=True)
