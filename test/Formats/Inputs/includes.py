"""Checks that the JSON on standard input has all that a file has. Objects may gain members."""

import json
import sys
from pathlib import Path


def check(old, new, path):
    assert type(old) is type(new), path
    if isinstance(old, dict):
        for key in old:
            check(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            check(*pair, f"{path}[{index}]")
    else:
        assert old == new, f"{path} was {old!r}, and is {new!r}"


check(json.loads(Path(sys.argv[1]).read_text()), json.load(sys.stdin), "")
