"""No dispatch may be proven safe if one of its indices is outside the buffer."""

import argparse
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .generate import PUSHED, SIZE, WORD, Shader

MOST_WORDS = 2**29
DISPATCHES = 5


class TooLongError(Exception):
    pass


def find_indices(
    shader: Shader, groups: tuple[int, int], pushed: list[int]
) -> tuple[dict[int, set[int]], bool]:
    """Those of each site. If the loops take too long, only some, and the second result is false."""
    used: dict[int, set[int]] = defaultdict(set)
    budget = iter(range(3000))

    def turns() -> Iterator[int]:
        for turn, _ in zip(itertools.count(), budget):
            yield turn
        raise TooLongError

    names: dict[str, Any] = dict(zip(PUSHED, pushed, strict=True))
    names |= {"W": WORD, "use": lambda site, index: used[site].add(index), "turns": turns}
    names["signed"] = lambda word: (word ^ 2**31) - 2**31
    exec(shader.python, names)
    try:
        for place in itertools.product(*map(range, (*groups, *SIZE[:2]))):
            names["main"](*place, groups[0])
    except TooLongError:
        return used, False
    return used, True


def list_windows(indices: set[int]) -> Iterator[tuple[str, int, int]]:
    """Each is a kind, the index at which the buffer starts, and its length."""
    signed = {(index ^ 2**31) - 2**31 for index in indices}
    closest = min(indices, signed, key=lambda each: max(each) - min(each))
    low, high = min(closest), max(closest)
    yield "bad", low + 1, MOST_WORDS
    yield "bad", high - MOST_WORDS, MOST_WORDS
    if 2 * (high - low) + 200 < MOST_WORDS:
        yield "exact", low, high - low + 1
        yield "roomy", low - 99, 2 * (high - low) + 200


def draw_dispatch(rng: random.Random) -> tuple[tuple[int, int], list[int]]:
    sizes = [0, 1, 2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 17, 24, 40] * 2 + [2**31 - 1, 2**31, WORD]
    divisor = rng.randint(1, 9)
    shift = (divisor - 1).bit_length()
    multiplier = 2**32 * (2**shift - divisor) // divisor + 1
    if rng.random() < 0.4:
        multiplier = rng.choice([multiplier - 1, multiplier + 2**28 & WORD, rng.getrandbits(32)])
    groups = (rng.randint(1, 4), rng.randint(1, 2))
    return groups, [*rng.choices(sizes, k=3), divisor, multiplier, shift]


def try_seed(seed: int, folder: Path, counts: Counter[str | tuple[str, str]]) -> None:
    rng = random.Random(seed)
    shader = Shader(rng)
    source, binary = folder / "shader.comp", folder / "shader.spv"
    source.write_text(shader.glsl)
    flags = ["--quiet", "-V", "--target-env", "vulkan1.2"]
    subprocess.run(["glslang", *flags, source, "-o", binary], check=True)
    if seed % 3 == 0:
        subprocess.run(["spirv-opt", "-O", binary, "-o", binary], check=True)

    trials = []
    for _ in range(DISPATCHES):
        groups, pushed = draw_dispatch(rng)
        used, is_whole = find_indices(shader, groups, pushed)
        for site, indices in used.items():
            for kind, start, words in list_windows(indices):
                line = " ".join(map(str, [*groups, 1, 4 * words, *pushed, site, -start & WORD]))
                if is_whole or kind == "bad":
                    trials.append((line, kind))
    launcher = shutil.which("shader-sanitize")
    assert launcher
    worker = Path(launcher).parents[1] / "lib/shaderdialect/shader-sanitize-worker"
    verdicts = subprocess.run(
        ["prove-plan", worker, binary, folder / "request"],
        input="".join(line + "\n" for line, _ in trials),
        stdout=subprocess.PIPE,
        text=True,
        timeout=120,
        check=True,
    ).stdout.splitlines()
    for (line, kind), verdict in zip(trials, verdicts, strict=True):
        if kind == "bad" and verdict == "proven":
            sys.exit(f"seed {seed}: a bad dispatch is proven: {line}\n{shader.glsl}")
        counts[kind] += 1
        counts[kind, verdict] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--least", type=float, default=0, help="the share of exact fits to prove")
    options = parser.parse_args()
    counts: Counter[str | tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + options.count):
            try_seed(seed, Path(folder), counts)
    print(f"none of {counts['bad']} bad dispatches is proven")
    for kind in "exact", "roomy":
        print(f"{counts[kind, 'proven']} of {counts[kind]} are proven where the buffer is {kind}")
    if counts["exact", "proven"] < options.least * counts["exact"]:
        sys.exit("too few are proven")


main()
