"""Each header of a binary has its own merge block, and no OpSwitch is a two-way branch."""

import re
import sys

from support.hosts import tool

text = tool("spirv-dis", "--raw-id", sys.argv[1])
merges = re.findall(r"Op(?:Loop|Selection)Merge (%\d+)", text)
assert merges and len(merges) == len(set(merges)), text
for switch in re.findall(r"OpSwitch %\d+ (.*)", text):
    assert switch.count("%") > 2, switch
