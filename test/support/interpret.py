"""Interprets a binary under many schedules, with the contract's `src` and `dst` bound."""

import argparse
import sys
from pathlib import Path

from .interpreter import Interpreter, ViolationError
from .spirv import Module
from .tools import interpret


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--groups", type=int, default=1)
    parser.add_argument("--schedules", type=int, default=20)
    parser.add_argument("--report-words", type=int, default=1024, help="the length of buffer 0:2")
    options = parser.parse_args()

    interpreter = Interpreter(Module(options.binary))
    outcomes = set()
    for seed in range(options.schedules):
        try:
            run = interpret(interpreter, options.groups, seed, options.report_words)
        except ViolationError as error:
            print(f"error: schedule {seed}: {error}")
            return 1
        outcomes.add((run.word0, *run.dst))
    for aborts, *dst in sorted(outcomes):
        print("dst:", *dst)
        print("reported aborts:", aborts)
    if len(outcomes) > 1:
        print("error: the result depends on the schedule")
    return len(outcomes) > 1


if __name__ == "__main__":
    sys.exit(main())
