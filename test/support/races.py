"""Runs a GLSL shader under --check=race, and compares the findings with the marks in it."""

import re

from support import findings

ERROR = "nothing orders this"
SAME_VALUE = "write the same value"
NO_FENCE = "has no memory barrier"

PRELUDE = """\
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shared_memory_block : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Out { uint dst[]; };
layout(push_constant) uniform Push { uint zero; };
// Adding `zero` keeps the compiler from proving anything about an index.
#define l (gl_LocalInvocationIndex + zero)
#define g (gl_WorkGroupID.x + zero)
#define i (gl_GlobalInvocationID.x + zero)
#line 1
"""


def check(
    source: str,
    *arguments: str,
    finds: str | None = None,
    flags: tuple[str, ...] = (),
    size: str = "local_size_x = 32",
    head: str = "",
    status: int = 0,
) -> findings.Outcome:
    """The findings name just the lines that end in `//!`, and the worst has the text `finds`."""
    binary = findings.glsl("case.comp", f"{head}layout({size}) in;\n{PRELUDE}{source}")
    outcome = findings.run(
        [binary], *arguments, flags=("--check=race", *flags), status=2 if finds == ERROR else status
    )
    races = [each for each in outcome.report["aborts"] if each["kind"] == "race"]
    marked = {n for n, line in enumerate(source.split("\n"), 1) if re.search(r"//!$", line)}
    named = {side["frames"][0]["line"] for each in races for side in (each, each["other"])}
    assert named == marked, (source, races)
    assert bool(races) == bool(finds), (source, races)
    assert not finds or any(finds in each["message"] for each in races), (source, races)
    for each in races:
        assert each["severity"] == ("error" if ERROR in each["message"] else "warning"), each
    return outcome
