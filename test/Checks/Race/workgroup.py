# Races on workgroup memory, and correct programs that look like them.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from pathlib import Path

from support.races import ERROR, SAME_VALUE, check

# Both accesses have their backtrace and invocation, and the element has its indices.
outcome = check(
    """shared uint tile[4][8];
    uint get(uint k) {
      return tile[k / 8][k % 8]; //!
    }
    void main() {
      if (l == 21) tile[2][5] = 1; //!
      if (l == 30 && g == 1) dst[0] = get(21 + zero);
    }""",
    "--groups=2",
    finds=ERROR,
    size="local_size_x = 4, local_size_y = 4, local_size_z = 2",
)
[race] = outcome.report["aborts"]
assert race["message"].startswith("data race on `tile[2][5]`: nothing orders this read"), race
assert [(each["function"], each["line"]) for each in race["frames"]] == [("get", 3), ("main", 7)]
assert (race["invocation"], race["other"]["invocation"]) == ([6, 3, 1], [5, 1, 1]), race
assert race["other"]["label"] == "the other access is this write"

# The writer is also the last reader.
check(
    """shared uint word;
    void main() {
      if (l == 0) word = 1;
      barrier();
      dst[i] = word; //!
      if (l == 31) word = 2; //!
    }""",
    finds=ERROR,
)

# A barrier is missing only between one iteration and the next.
check(
    """shared uint tile[32];
    void main() {
      for (uint t = 0; t < 2 + zero; t++) {
        tile[gl_LocalInvocationIndex] = t; //!
        barrier();
        dst[i] += tile[31 - gl_LocalInvocationIndex]; //!
      }
    }""",
    finds=ERROR,
)

# A reduction is proven safe, unless two of its steps can meet or one overlaps itself.
REDUCTION = """shared uint sums[64];
    void main() {
      uint k = gl_LocalInvocationIndex;
      sums[k] = 1;
      barrier();
      for (uint s = 16; s > 0; s /= 2) {
        if (k %s s) sums[k] += sums[k + s]; %s
        %s barrier();
      }
      dst[gl_GlobalInvocationID.x] = sums[0];
    }"""
assert check(REDUCTION % ("<", "", "")).buffers["Out"][0] == 32
assert b"race on `sums" not in Path("case.comp.spv.out.spv").read_bytes()
check(REDUCTION % ("<=", "//!", ""), finds=ERROR)
assert b"race on `sums" in Path("case.comp.spv.out.spv").read_bytes()
check(REDUCTION % ("<", "//!", "if (s != 4)"), finds=ERROR)

# The arms of a branch run at the same time.
check(
    """shared uint word;
    void main() {
      if (gl_LocalInvocationIndex == 0) word = 1; //!
      else if (gl_LocalInvocationIndex == 9) dst[0] = word; //!
    }""",
    finds=ERROR,
)

# glslang loads both arms of such a choice, though the source reads only one.
CHOICE = """shared uint word;
    void main() {
      if (l == 0) word = 1; %s
      dst[i] = l == %d ? word : 0; %s
    }"""
check(CHOICE % ("", 0, ""))
check(CHOICE % ("//!", 1, "//!"), finds=ERROR)

# The x of a local id does not name one invocation of a square workgroup.
check(
    """shared uint row[8];
    void main() {
      row[gl_LocalInvocationID.x] = l; //!
    }""",
    finds=ERROR,
    size="local_size_x = 8, local_size_y = 4",
)

check(
    """shared bool found;
    void main() {
      if (l % 3 == 0) found = true; //!
      barrier();
      dst[i] = uint(found);
    }""",
    finds=SAME_VALUE,
)

# Components, members, swizzles, atomics and an invocation's own words.
outcome = check(
    """struct Pair { float16_t low; double high; };
    shared uvec4 quads[16];
    shared Pair pairs[16];
    shared uint count, own[32];
    void main() {
      if (l == 0) count = 0;
      if (l < 16) quads[l].xy = uvec2(l);
      barrier();
      if (l < 16) { quads[l].zw = uvec2(1); pairs[l].low = 2.0hf; }
      else { uvec2 seen = quads[l - 16].xy; dst[i] = seen.x + seen.y; pairs[l - 16].high = 3; }
      atomicAdd(count, 1);
      atomicLoad(count, gl_ScopeWorkgroup, 0, 0);
      own[l] = 4;
      own[l] += 1;
      barrier();
      Pair pair = pairs[l / 2];
      dst[i] += count + own[l ^ 1] + uint(pair.low) + uint(pair.high);
    }"""
)
assert outcome.buffers["Out"][:32] == [42] * 16 + [42 + 2 * k for k in range(16)]

# A whole struct against one of its members, with lengths that the host chooses.
check(
    """layout(constant_id = 1) const uint kCount = 5;
    struct Pair { uint low; vec3 high; };
    shared Pair pairs[kCount][kCount];
    void main() {
      if (l < 16) pairs[l / 4][l % 4] = Pair(l, vec3(0));
      barrier();
      if (l == 1) pairs[3][2] = Pair(1, vec3(2)); //!
      if (l == 2) pairs[2][3].high.z = 1;
      if (l == 17) pairs[3][2 + zero].high.z = 5; //!
    }""",
    "--set=kCount=4",
    "--set=0=32",
    finds=ERROR,
    size="local_size_x_id = 0",
)

check(
    """shared uint count;
    void main() {
      if (l == 0) count = 0;
      barrier();
      dst[atomicAdd(count, 1)] = l; //!
      if (l == 0) dst[32] = count; //!
    }""",
    finds=ERROR,
)

# Blocks with an explicit layout overlap, byte by byte.
BLOCKS = """shared Words { uint words[8]; };
    shared Bytes { uint8_t bytes[32]; };
    void main() {
      if (l < 4) words[l] = l; %s
      if (l >= %d) bytes[l] = uint8_t(l); %s
    }"""
check(BLOCKS % ("", 16, ""))
check(BLOCKS % ("//!", 15, "//!"), finds=ERROR)

# A write that a bounds check drops is not recorded.
outcome = check(
    """shared uint tile[32];
    void main() { tile[l < 16 ? l : 32] = l; dst[l < 16 ? l : 1000] = l; }""",
    status=2,
)
assert {each.kind for each in outcome.findings} == {"bounds"}

# The check takes no workgroup memory of its own, and lavapipe has 32 KiB.
check(
    """shared float16_t full[16384];
    void main() {
      full[512 * l] = float16_t(l); //!
      dst[i] = uint(full[512 * (l ^ 1)]); //!
    }""",
    finds=ERROR,
)

# With subgroup barriers, a record has room for a count of 4,096 of the workgroup's.
check(
    """shared uint word;
    void main() {
      subgroupBarrier();
      for (uint t = 0; t <= 4096; t++) {
        if (t % 4096 == 0 && l == t / 256) word = t;
        barrier();
      }
    }"""
)
