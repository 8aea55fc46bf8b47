# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""All of a subgroup runs an op on a cooperative matrix, or none. lavapipe's subgroups have 8."""

from support.aborting import build, check_both
from support.hosts import glsl


def shader(name, body, functions=""):
    """Each of two subgroups has a matrix in `c`. `put` fills it with a number."""
    return glsl(
        f"{name}.comp",
        f"""#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_shader_subgroup_basic : require
        #pragma use_vulkan_memory_model
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer C {{ float c[]; }};
        layout(binding = 1) buffer D {{ uint d[]; }};
        layout(binding = 2) readonly buffer A {{ uint a[]; }};
        #define put(x) coopMatStore( \\
          coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(x), \\
          c, gl_SubgroupID * 64, 8, gl_CooperativeMatrixLayoutRowMajor)
        #define i gl_LocalInvocationIndex
        {functions}
        void main() {{ {body} }}""",
        "vulkan1.3",
    )


def run(source, length, matrices, marks, aborts):
    buffers = {"C": [0] * 128, "D": [0] * 16, "A": [1] * length}
    expected = {"C": [matrices[0]] * 64 + [matrices[1]] * 64, "D": marks}
    return check_both(source, buffers, expected, aborts)


# The neighbours of invocation 15 stop at the matrix, and are not reported. The other subgroup
# finishes.
straight = shader("straight", "d[i] = a[i]; put(1); d[i] = 2;")
run(straight, 16, [1, 1], [2] * 16, 0)
assert "in invocation (15, 0, 0)" in run(straight, 15, [1, 0], [2] * 8 + [1] * 7 + [0], 1)
for strategy in ("printf", "native"):
    build(straight, [f"--abort={strategy}"], "vulkan1.3")

called = shader(
    "called",
    "if (i % 2 == 1) mark(); store(); d[i] = 2;",
    "void mark() { d[i] = a[i]; } void store() { put(1); }",
)
run(called, 15, [1, 0], [2] * 8 + [0, 1] * 3 + [0, 0], 1)

# A failure in the last round has no matrix ahead, so the others finish.
loop = shader("loop", "for (uint k = 0; k < 2 + a[0]; k++) { put(k + 1); d[i] += a[i + k]; }")
run(loop, 18, [3, 3], [3] * 16, 0)
run(loop, 17, [3, 3], [3] * 15 + [2], 1)
run(loop, 16, [3, 2], [3] * 8 + [2] * 7 + [1], 1)

# The failed invocation misses the jump that takes the others to the matrix.
jump = shader("jump", "while (true) { d[i] += a[i]; if (d[i] == 2) break; } put(1);")
run(jump, 15, [1, 0], [2] * 15 + [0], 1)

# The stopped subgroup still comes to the barrier, where the other stops.
barrier = shader(
    "barrier", "for (uint k = 0; k < 2 + a[0]; k++) { d[i] += a[i + k]; put(k + 1); barrier(); }"
)
run(barrier, 18, [3, 3], [3] * 16, 0)
run(barrier, 16, [2, 1], [2] * 15 + [1], 1)
