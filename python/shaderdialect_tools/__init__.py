"""Starts the command-line tools of the wheel. It stands apart so that they need not load NumPy."""

import os
import signal
import sys


def _run(name: str) -> None:
    path = os.path.join(os.path.dirname(__file__), "bin", name)
    os.execv(path, [name, *sys.argv[1:]])


def shader_compile() -> None:
    _run("shader-compile")


def shader_opt() -> None:
    _run("shader-opt")


def shader_report() -> None:
    _run("shader-report")


def shader_run() -> None:
    _run("shader-run")


def shader_sanitize() -> None:
    # Python ignores these, and the program that is checked would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    _run("shader-sanitize")
