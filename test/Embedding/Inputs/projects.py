"""Builds CMake projects that use ShaderDialect."""

import shutil
import subprocess
import sys
from pathlib import Path

root, build_dir, work = map(Path, sys.argv[1:])
shutil.rmtree(work, ignore_errors=True)
work.mkdir(parents=True)

NO_MLIR = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MLIR", "LLVM", "SPIRV-Tools")]


def run(*command, fails=False, cwd=None):
    """Returns standard output and standard error together."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        cwd=cwd,
    )
    assert (done.returncode != 0) == fails, f"{command}\n{done.stdout}"
    return done.stdout


def install():
    """Returns a prefix that is no longer where it was installed."""
    run("cmake", "--install", build_dir, "--prefix", work / "installed")
    return (work / "installed").rename(work / "moved prefix")


def configure(source, binary, *options):
    toolchain = build_dir / "test/Embedding/toolchain.cmake"
    run("cmake", "-S", source, "-B", binary, "-G", "Ninja", "-C", toolchain, *options)
    return binary


def build(binary, *options, fails=False):
    return run("cmake", "--build", binary, *options, fails=fails)
