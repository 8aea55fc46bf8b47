# Subgroup barriers and cooperative matrices. lavapipe's subgroups have 8 invocations.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

from support.races import ERROR, SAME_VALUE, check

SWAP = """shared uint lanes[32];
    void main() {
      %s
      lanes[l] = l; %s
      %s
      dst[i] = lanes[l ^ %d]; %s
    }"""
check(SWAP % ("", "", "subgroupBarrier();", 7, ""))
check(SWAP % ("", "//!", "subgroupBarrier();", 8, "//!"), finds=ERROR)
check(SWAP % ("subgroupBarrier();", "//!", "subgroupMemoryBarrier();", 1, "//!"), finds=ERROR)
# Half of each subgroup has passed one barrier more.
check(SWAP % ("if (l % 2 == 0) subgroupBarrier();", "", "subgroupBarrier();", 1, ""))

# The last readers are of the writer's own subgroup, and an earlier one is not.
check(
    """shared uint word;
    void main() {
      if (l == 0) word = 1;
      barrier();
      if (l == 3 || l >= 24) dst[i] = word; //!
      subgroupBarrier();
      if (l == 31) word = 2; //!
    }""",
    finds=ERROR,
)

# More barriers than a record can count.
check(
    """shared uint lanes[32];
    void main() {
      for (uint t = 0; t < 300; t++) {
        lanes[l ^ t % 8] = t;
        subgroupBarrier();
      }
    }"""
)

HEAD = "#extension GL_KHR_cooperative_matrix : require\n"
MATRIX = """#define Matrix coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    shared float16_t tile[256];
    shared uvec2 packed[64];
    void main() {
      Matrix m = Matrix(gl_SubgroupID), same = Matrix(1);
      uint s = gl_SubgroupID;
      %s
    }"""


def check_matrix(body, finds=None):
    check(MATRIX % body, finds=finds, head=HEAD)


# Subgroups store side by side, with their rows interleaved.
check_matrix(
    """coopMatStore(m, tile, 8 * s, 32, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(m, packed, 2 * s, 8, gl_CooperativeMatrixLayoutColumnMajor);
    subgroupBarrier();
    dst[i] = uint(tile[8 * s + l % 8 * 33]) + packed[2 * s + l % 8 * 8 + 1].y;"""
)
check_matrix(
    """coopMatStore(m, tile, 64 * s, 8, gl_CooperativeMatrixLayoutRowMajor); //!
    dst[i] = uint(tile[64 * s + l % 8]); //!""",
    ERROR,
)
check_matrix(
    """if (l == 0) packed[57].y = 1; //!
    subgroupBarrier();
    coopMatLoad(m, packed, 0, 8, gl_CooperativeMatrixLayoutRowMajor); //!
    dst[i] = uint(m[0]);""",
    ERROR,
)
check_matrix("coopMatStore(m, tile, 0, 8, gl_CooperativeMatrixLayoutRowMajor); //!\n", ERROR)
check_matrix(
    "coopMatStore(same, tile, 0, 8, gl_CooperativeMatrixLayoutRowMajor); //!\n", SAME_VALUE
)
