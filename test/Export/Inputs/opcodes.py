"""Prints the constants, undefined values and functions of a binary, in the order of its words."""

import struct
import sys
from pathlib import Path

NAMES = {
    1: "OpUndef",
    41: "OpConstantTrue",
    42: "OpConstantFalse",
    43: "OpConstant",
    44: "OpConstantComposite",
    46: "OpConstantNull",
    54: "OpFunction",
}

words = [word for (word,) in struct.iter_unpack("<I", Path(sys.argv[1]).read_bytes())]
position = 5
while position < len(words):
    count, opcode = divmod(words[position], 1 << 16)
    if opcode in NAMES:
        print(NAMES[opcode])
    position += count
