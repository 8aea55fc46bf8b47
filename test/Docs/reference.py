# The committed reference is what the source gives today, and it describes everything.
# RUN: %python %s %build/test/Docs/reference %root/docs/reference

import re
import sys
from pathlib import Path

fresh, committed = map(Path, sys.argv[1:])
for name in ("checks.md", "options.md"):
    assert (fresh / name).read_text() == (committed / name).read_text(), f"{name} is stale"
for name in ("ops.md", "types.md", "passes.md"):
    page = (fresh / name).read_text()
    assert page == (committed / name).read_text(), f"{name} is stale; build update-reference"
    sections = page.split("\n## ")[1:]
    assert sections, name
    for section in sections:
        title, _, body = section.partition("\n### ")[0].partition("\n")
        body = re.sub(r"^Syntax:(\n\n```.*?^```|[^\n]*)", "", body, flags=re.M | re.S)
        summary, _, description = body.strip().partition("\n")
        assert summary and description.strip(), f"{title} needs a summary and a description"
