# What is proven safe when compiling, and races that are one step away from it.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.races import ERROR, check


def shader(body: str) -> str:
    return f"""shared uint tile[64];
    void main() {{
      uint k = gl_LocalInvocationIndex;
      tile[k] = 31 - k; tile[k + 32] = 1;
      barrier();
      {body}
      barrier();
      dst[gl_GlobalInvocationID.x] = tile[k];
    }}"""


def is_shadowed() -> bool:
    return b"race on `tile" in Path("case.comp.spv.out.spv").read_bytes()


def proven(body: str) -> list[int]:
    outcome = check(shader(body))
    assert not is_shadowed(), body
    return outcome.buffers["Out"][:32]


def races(body: str, *arguments: str) -> None:
    """All of `body` is one line, on which both accesses lie."""
    check(shader(" ".join(body.split()) + " //!"), *arguments, finds=ERROR)
    assert is_shadowed(), body


# Two nested counters, and a branch on data.
SORT = """
    for (uint run = 2; run <= 32; run *= 2)
      for (uint gap = run / 2; gap > 0; gap /= 2) {
        uint other = k ^ gap;
        if (other > k) {
          uint a = tile[k], b = tile[other];
          if (((k & run) == 0) == (a > b)) { tile[k] = b; tile[other] = a; }
        }
        %s barrier();
      }"""
assert proven(SORT % "") == list(range(32))
races(SORT % "if (run != 32 || gap != 2)")
races(SORT % "if (zero != 0)")

# Two counters in one loop, with the barrier at its top.
SWEEP = """
    uint stride = 1;
    for (uint working = 32; ; working /= 2, stride *= 2) {
      if (working == 0) break;
      barrier();
      if (k >= working) continue;
      uint last = stride * (2 * k + 2) - 1;
      tile[last] += tile[last - stride];
    }
    if (k == %d) tile[0] = tile[63];"""
assert proven(SWEEP % 0)[0] == sum(range(32)) + 32
races(SWEEP % 1)

# Each invocation leaves the loop in another iteration, with another value.
COUNT = "uint n = 0; while (n < k) n++; tile[n %s] = k;"
assert proven(COUNT % "^ 1") == [k ^ 1 for k in range(32)]
races(COUNT % "/ 2")

# Data decides a branch, an index, the end of a loop, or a jump.
races("uint n = k; if (zero == 0) n = k / 2; tile[n] = k;")
races("uint n = k / 2; if (zero != 0) n = k; tile[n] = k;")
races("if (k < 2) tile[k * zero] = k;")
races("for (uint n = 0; n < 9 + zero; n++) tile[n == 8 ? k / 2 : k] = k;")
races("uint n = 0; while (n < 3 + zero) n++; tile[n == 3 ? k / 2 : k] = k;")
races("tile[k] = 1; for (uint n = 0; n < zero; n++) barrier(); dst[i] = tile[k ^ 1];")
races("tile[k] = 1; do { if (zero == 0) break; barrier(); } while (false); dst[i] = tile[k ^ 1];")
races("tile[k] = 1; switch (zero) { case 1: barrier(); } dst[i] = tile[k ^ 1];")

# Only the second workgroup races, and only a subgroup waits.
races("tile[k >> gl_WorkGroupID.x] = k;", "--groups=2")
races("tile[k] = 1; subgroupBarrier(); dst[i] = tile[31 - k];")

# The race comes after more work than a proof may take.
races("for (uint n = 0; n <= 60000; n++) if (n == 60000) tile[k / 2] = k;")
