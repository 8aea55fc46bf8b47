#!/usr/bin/env python3
"""Runs the programs of test/Contract on a device of another machine.

After `run_time.py prepare DIR` here, run `contract.py prepare DIR` too; then run
`DIR/contract.py run DIR` there.
"""

import argparse
import json
import re
import shutil
import struct
import sys
from pathlib import Path

from checkers import BenchmarkError
from driver import DriverError
from run_time import HERE, REPORT_BYTES, call, open_driver

WORDS = struct.Struct("256I")
SOURCE = WORDS.pack(*((i * 2654435761 % 2**32) >> 7 & 0xFFFF for i in range(256)))
VARIANTS = {
    "report": ["--abort=report"],
    "report-O0": ["--abort=report", "-O0"],
    "exit": ["--abort=exit"],
}


def prepare(folder: Path, tools: Path) -> None:
    inputs = HERE.parent / "test/Contract/Inputs"
    shutil.copytree(inputs, folder / "contract", dirs_exist_ok=True)
    shutil.copy(__file__, folder)
    for variant, flags in VARIANTS.items():
        output = f"{folder}/contract/{variant}/"
        call(tools / "shader-compile", *sorted(inputs.glob("*.mlir")), "-o", output, *flags)


def run(folder: Path, device: str) -> bool:
    programs = folder / "contract"
    passed = True
    with open_driver(folder, device) as driver:
        print(driver.device_name)
        for name, expected in json.loads((programs / "expected.json").read_text()).items():
            groups = re.search(r"// GROUPS: (\d+)", (programs / f"{name}.mlir").read_text())
            for variant, flags in VARIANTS.items():
                driver.shader("program", (programs / variant / f"{name}.spv").read_bytes())
                driver.buffer("src", WORDS.size, SOURCE)
                driver.buffer("dst", WORDS.size, bytes(WORDS.size))
                driver.buffer("report", REPORT_BYTES, bytes(REPORT_BYTES))
                driver.dispatch(
                    "program", int(groups[1]) if groups else 1, ["src", "dst"], "report"
                )
                driver.submit()
                (aborts,) = struct.unpack_from("I", driver.read("report"))
                is_right = driver.read("dst") == WORDS.pack(*expected["dst"])
                is_right &= aborts == (expected["aborts"] if "--abort=report" in flags else 0)
                print(
                    f"{name}, {variant}: {'right' if is_right else 'WRONG'}, {aborts} reported",
                    flush=True,
                )
                passed &= is_right
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["prepare", "run"])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--tools", type=Path, default=HERE.parent / "build/bin")
    parser.add_argument("--device", default="", help="an index, or a part of a name or type")
    options = parser.parse_args()
    try:
        if options.step == "run":
            return 0 if run(options.folder.resolve(), options.device) else 1
        prepare(options.folder, options.tools)
    except (BenchmarkError, DriverError, OSError) as error:
        sys.exit(f"error: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
