#!/usr/bin/env python3
"""Times a frame of many small draws with bindless textures, by way of program.py.

It gives the GPU's time, and the host's time to record and submit. Other flags go to program.py.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import program
import run_time
from checkers import BenchmarkError

HERE = Path(__file__).resolve().parent


def compile_shaders(folder: Path) -> list[str]:
    names = ["scene.vert", "scene.frag"]
    for name in names:
        run_time.compile_glsl(HERE / "draws" / name, folder / name)
    return [str(folder / name) for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tools", type=Path, default=HERE.parent / "build/bin", help="where draw-frames is")
    add("--shaders", nargs=2, metavar="SPV", help="draws/scene.*, where there is no glslang")
    add("--draws", default="10000")
    add("--frames", default="200", help="in each run; their median counts")
    add("--twice", action="store_true", help="pushes each draw's constants twice")
    options, others = parser.parse_known_args()
    figures = [r"--figure=GPU, ms=GPU (\S+) ms", r"--figure=host, ms=host (\S+) ms"]
    flags = [*figures, "--result=^(picture .*)", "--no-warm", *others]
    counts = [options.draws, options.frames, *(["twice"] if options.twice else [])]
    with tempfile.TemporaryDirectory() as temporary:
        try:
            shaders = options.shaders or compile_shaders(Path(temporary))
        except (BenchmarkError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        return program.main([*flags, "--", str(options.tools / "draw-frames"), *shaders, *counts])


if __name__ == "__main__":
    sys.exit(main())
