# Races on buffers, within a workgroup and between workgroups.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from support.races import ERROR, NO_FENCE, SAME_VALUE, check

EXCHANGE = """layout(binding = 1) buffer Scratch { uint scratch[]; };
    void main() {
      scratch[i] = i; {mark}
      {between}
      dst[i] = scratch[i ^ {distance}]; {mark}
    }"""


def exchange(between, distance=31, finds=None):
    source = EXCHANGE.replace("{mark}", "//!" if finds else "")
    source = source.replace("{between}", between).replace("{distance}", str(distance))
    return check(source, "--groups=2", finds=finds)


assert exchange("memoryBarrierBuffer(); barrier();").buffers["Out"][:64] == [
    k ^ 31 for k in range(64)
]
exchange("barrier(); groupMemoryBarrier();")
exchange("memoryBarrierShared(); barrier();", finds=NO_FENCE)
exchange("memoryBarrierBuffer();", finds=ERROR)
for race in exchange("memoryBarrier(); barrier();", 32, ERROR).report["aborts"]:
    assert race["other"]["invocation"] == [race["invocation"][0] ^ 32, 0, 0], race

# The global x is an invocation's own only in a dispatch of one row.
OWN = "void main() {\ndst[gl_GlobalInvocationID.x] = gl_WorkGroupID.y; %s\n}"
check(OWN % "", "--groups=3")
[race] = check(OWN % "//!", "--groups=3,2", finds=ERROR).report["aborts"]
x, y, z = race["invocation"]
assert race["other"]["invocation"] == [x, 1 - y, z], race

check("void main() {\nif (l == 0) dst[0] = 7; //!\n}", "--groups=2", finds=SAME_VALUE)

# Workgroups g and g + PAIRS write one word. Each waits a little for the other, so on two cores they
# often write its record in the same instant. Just one of each pair finds the race.
PAIRS = 2000
[race] = check(
    f"""layout(binding = 1) volatile buffer Progress {{ uint reached[2]; }};
    void main() {{
      uint side = g / {PAIRS}, pair = g % {PAIRS};
      reached[side] = pair;
      for (uint k = 0; k < 1000 && reached[1 - side] < pair; k++) {{}}
      dst[pair] = side; //!
    }}""",
    f"--groups={2 * PAIRS}",
    f"--buffer=Out=zeros:{PAIRS}",
    size="local_size_x = 1",
    finds=ERROR,
).findings
assert race.invocations == PAIRS, race

# Two declarations of one binding are one memory, and the elements of an array are not.
ALIASED = """layout(binding = 1) readonly buffer Halves { uint16_t halves[]; } narrow[2];
    layout(binding = 1) buffer Bytes { uint8_t bytes[]; } wide[2];
    void main() {
      wide[0].bytes[l] = uint8_t(l); %s
      dst[i] = uint(narrow[zero + %d].halves[l / 2]); %s
    }"""
check(ALIASED % ("", 1, ""))
check(ALIASED % ("//!", 0, "//!"), finds=ERROR)

# The columns of a row-major matrix are interleaved, and a float follows a vec3 closely.
MATRIX = """layout(binding = 1) buffer Data { layout(row_major) mat3 m; vec3 v; float f; };
    void main() {
      if (l < 3) m[l] = vec3(l); %s
      if (l == 3) v = vec3(1);
      if (l == 4) f = 2;
      %s
    }"""
check(MATRIX % ("", ""))
check(MATRIX % ("//!", "if (l == 5) m[1][2] = 9; //!"), finds=ERROR)

# Addresses race by their bytes, whatever pointers lead there.
ADDRESSES = """layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
    layout(binding = 1) readonly buffer Roots { Words a, b; };
    void main() {
      a.at[i] = i; %s
      dst[i] = b.at[i]; %s
    }"""
MEMORY = ("--groups=2", "--memory=m:u32=zeros:256", "--set=a=&m")
check(ADDRESSES % ("", ""), *MEMORY, "--set=b=&m")
check(ADDRESSES % ("", ""), *MEMORY, "--set=b=&m+256")
check(ADDRESSES % ("//!", "//!"), *MEMORY, "--set=b=&m+252", finds=ERROR)

# The last workgroup to finish reads what all have written.
LAST = """layout(binding = 1) buffer Parts { uint done; uint parts[]; };
    shared bool isLast;
    void main() {
      parts[i] = i; %s
      %s
      barrier();
      if (l == 0) isLast = atomicAdd(done, 1) == 3;
      barrier();
      if (!isLast) return;
      %s
      dst[l] = parts[l + 32 * (g ^ 1)]; %s
    }"""
FENCE = "memoryBarrierBuffer();"
check(LAST % ("", FENCE, FENCE + "if (l == 0) done = 0;", ""), "--groups=4")
check(LAST % ("//!", "", "", "//!"), "--groups=4", finds=ERROR)

# A flag in workgroup memory orders a word; an exchange that fails only reads.
check(
    """shared uint flag, word, steady;
    void main() {
      if (l == 0) { flag = 0; steady = 1; }
      barrier();
      dst[i] = steady + atomicCompSwap(steady, 0, 2);
      barrier();
      if (l == 0) {
        word = 5;
        atomicStore(flag, 1u, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
      }
      if (atomicLoad(flag, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire) == 1)
        dst[i] = word;
    }"""
)

# Robustness discards writes past the end, so they meet nowhere.
outcome = check("void main() { dst[l < 8 ? l : 256] = l; }", flags=("--robust=buffer",))
assert [(each.kind, each.severity) for each in outcome.findings] == [("bounds", "warning")]

# A memory barrier does not serve the control barrier before an access, nor a write after it.
MISPLACED = """layout(binding = 1) buffer Scratch { uint scratch[]; };
    void main() {
      %s scratch[i] = i; //!
      barrier();
      uint x = scratch[i ^ 31]; //!
      %s dst[i] = x;
    }"""
check(MISPLACED % ("", "memoryBarrierBuffer(); barrier();"), finds=NO_FENCE)
check(MISPLACED % ("memoryBarrierBuffer();", ""), finds=NO_FENCE)
