"""Interprets a binary under many schedules, with the contract's `src` and `dst` bound."""

import argparse
import sys
from pathlib import Path

from .interpreter import Interpreter, ViolationError
from .program import BUFFER_WORDS, SOURCE
from .spirv import Module


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--groups", type=int, default=1)
    parser.add_argument("--schedules", type=int, default=20)
    parser.add_argument("--report-words", type=int, default=1024, help="the length of buffer 0:2")
    options = parser.parse_args()

    interpreter = Interpreter(Module(options.binary))
    buffers = {(0, 0): SOURCE, (0, 1): [0] * BUFFER_WORDS, (0, 2): [0] * options.report_words}
    outcomes = set()
    for seed in range(options.schedules):
        try:
            final = interpreter.run(buffers, options.groups, seed).buffers
        except ViolationError as error:
            print(f"error: schedule {seed}: {error}")
            return 1
        outcomes.add((final[0, 2][0], *final[0, 1]))
    for aborts, *dst in sorted(outcomes):
        print("dst:", *dst)
        print("reported aborts:", aborts)
    if len(outcomes) > 1:
        print("error: the result depends on the schedule")
    return len(outcomes) > 1


if __name__ == "__main__":
    sys.exit(main())
