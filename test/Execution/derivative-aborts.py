# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""In a compute shader too, the neighbours of a failed invocation keep their derivatives."""

from support.aborting import check_both
from support.hosts import glsl


def shader(name, body, functions=""):
    return glsl(
        f"{name}.comp",
        f"""#extension GL_KHR_compute_shader_derivatives : require
        layout(local_size_x = 4) in;
        layout(derivative_group_linearKHR) in;
        layout(binding = 0) buffer D {{ float d[]; }};
        layout(binding = 1) buffer A {{ float a[]; }};
        #define i gl_LocalInvocationIndex
        {functions}
        void main() {{ {body} }}""",
        "vulkan1.3",
    )


def run(source, table, expected, aborts):
    return check_both(source, {"D": [-1] * 4, "A": table}, {"D": expected}, aborts)


# Invocation 3 goes on with the last element, and stores nothing.
plain = shader("plain", "d[i] = dFdxFine(get() + 10 * i);", "float get() { return a[i]; }")
run(plain, [1, 3, 7, 12], [12, 12, 15, 15], 0)
assert "at get" in run(plain, [1, 3, 7], [12, 12, 10, -1], 1)

# Only invocation 3 would never leave the loop. It still comes to the derivative.
endless = shader(
    "endless", "float x = 0; while (x < 3) x += a[i] * (3 - i); d[i] = dFdxFine(float(i * i));"
)
run(endless, [1, 1, 1], [1, 1, 5, -1], 1)

barrier = shader("barrier", "d[i] = dFdxFine(a[i] + 10 * i); barrier(); d[i] = 0;")
run(barrier, [1, 3, 7, 12], [0] * 4, 0)
run(barrier, [1, 3, 7], [12, 12, 10, -1], 1)

# By its own values the failed invocation would go to the barrier, or skip it, alone.
steered = shader(
    "steered",
    """bool waits = a[i] > 0 != (i == 3);
    d[i] = dFdxFine(float(i * i));
    if (waits) barrier();
    d[i] += dFdxFine(float(10 * i));""",
)
run(steered, [1, 1, 1, 0], [11, 11, 15, 15], 0)
run(steered, [1, 1, 1], [1, 1, 5, -1], 1)
run(steered, [0, 0, 0], [11, 11, 15, -1], 1)

leaves = shader(
    "leaves",
    """for (int k = 0; k < 3; k++) {
      d[i] = dFdxFine(float(k * i));
      if (k == 1 && a[i] > 0 != (i == 3)) break;
      barrier();
    }
    d[i] += dFdxFine(float(10 * i));""",
)
run(leaves, [1, 1, 1], [11, 11, 11, 1], 1)
run(leaves, [0, 0, 0], [1, 1, 1, 1], 1)
