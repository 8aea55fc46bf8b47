# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Runs each function of shader.glsl and each kind of shader.matmul, against NumPy."""

import numpy as np

from support.drawing import write
from support.hosts import tool

a, b, c = np.array([[1.25, -2.5, 0.375], [2, 0.5, 1], [1.5, -1, 0.75]])
wide = np.array([[1.0, 2, 3], [4, 5, -6]])
square = np.array([[2.0, 1, 0], [0, 3, -1], [1, 0, 4]])
unit_a, unit_b = a / np.linalg.norm(a), b / np.linalg.norm(b)
words = np.array([0, 40, -40])
four, two = np.array([0.2, 1, -0.2, 0]), np.array([0.2, -1])
eta, cosine = 0.5, unit_a @ unit_b
ramp = np.clip((c - a) / (b - a), 0, 1)


def pack(values, dtype):
    return values.astype(dtype).view(np.int32)[0]


def unpack(dtype):
    return np.array([0x3C00C180], np.uint32).view(dtype).astype(float)


packed = np.int32(0x3C00C180)
CASES = [
    ("fract", [a], a - np.floor(a)),
    ("sign", [a], np.sign(a)),
    ("step", [a, c * [0, 1, 1]], np.array([0.0, 1, 1])),
    ("smoothstep", [a, b, c], ramp**2 * (3 - 2 * ramp)),
    ("mix", [a, b, c], a + (b - a) * c),
    ("modf", [a], *np.modf(a)),
    ("frexp", [a], *np.frexp(a)),
    ("ldexp", [a, words // 10], np.ldexp(a, words // 10)),
    ("radians", [a], np.radians(a)),
    ("degrees", [a], np.degrees(a)),
    ("length", [a], np.linalg.norm(a)),
    ("distance", [a, b], np.linalg.norm(a - b)),
    ("normalize", [a], unit_a),
    ("faceforward", [a, b, c], -a),
    ("reflect", [a, unit_b], a - 2 * (a @ unit_b) * unit_b),
    (
        "refract",
        [unit_a, unit_b, eta],
        eta * unit_a - (eta * cosine + np.sqrt(1 - eta**2 * (1 - cosine**2))) * unit_b,
    ),
    ("dot", [a, b], a @ b),
    ("cross", [a, b], np.cross(a, b)),
    ("transpose", [wide], wide.T),
    ("determinant", [square], np.linalg.det(square)),
    ("inverse", [square], np.linalg.inv(square)),
    ("ssign", [words], np.sign(words)),
    ("find_lsb", [words], np.array([-1, 3, 3])),
    ("find_umsb", [words], np.array([-1, 5, 31])),
    ("find_smsb", [words], np.array([-1, 5, 5])),
    ("pack_unorm4x8", [four], pack(np.round(four.clip(0) * 255), np.uint8)),
    ("pack_snorm4x8", [four], pack(np.round(four * 127), np.int8)),
    ("pack_unorm2x16", [two], pack(np.round(two.clip(0) * 65535), np.uint16)),
    ("pack_snorm2x16", [two], pack(np.round(two * 32767), np.int16)),
    ("pack_half2x16", [a[:2]], pack(a[:2], np.float16)),
    ("unpack_unorm4x8", [packed], unpack(np.uint8) / 255),
    ("unpack_snorm4x8", [packed], (unpack(np.int8) / 127).clip(-1)),
    ("unpack_unorm2x16", [packed], unpack(np.uint16) / 65535),
    ("unpack_snorm2x16", [packed], unpack(np.int16) / 32767),
    ("unpack_half2x16", [packed], unpack(np.float16)),
    ("matmul", [wide, square], wide @ square),
    ("matmul", [wide, a], wide @ a),
    ("matmul", [two, wide], two @ wide),
    ("matmul", [wide, eta], wide * eta),
    ("matmul", [two, a], np.outer(two, a)),
]


def type_of(value):
    scalar = "f32" if np.asarray(value).dtype.kind == "f" else "i32"
    rows, columns = (*np.shape(value), 0, 0)[:2]
    column = f"vector<{rows}x{scalar}>" if rows else scalar
    return f"!shader.matrix<{columns} x {column}>" if columns else column


def to_words(value):
    return np.asarray(value).T.astype("f4" if "f32" in type_of(value) else "i4").ravel().view("i4")


inputs, outputs, lines = [], [], []
for name, operands, *results in CASES:
    uses = ", ".join(f"%in{len(inputs) + i}" for i in range(len(operands)))
    defined = ", ".join(f"%out{len(outputs) + i}" for i in range(len(results)))
    if name == "matmul":
        lines.append(f"{defined} = shader.matmul {uses} : {', '.join(map(type_of, operands))}")
    else:
        lines.append(f"{defined} = shader.glsl {name} {uses} : {type_of(operands[0])}")
    inputs += operands
    outputs += [(name, result) for result in results]

types = [type_of(value) for _, value in outputs]
source = write(
    "functions",
    f"!In = !shader.struct<({', '.join(f'_: {type_of(value)}' for value in inputs)})>\n",
    f"!Out = !shader.struct<({', '.join(f'_: {type}' for type in types)})>\n",
    """shader.entry compute @main(%src: !In uniform(0, 0) scalar,
        %dst: !shader.ptr<!Out, StorageBuffer> storage(0, 1) scalar) workgroup_size(1, 1, 1) {\n""",
    *(f"%in{i} = shader.extract %src[{i}] : !In\n" for i in range(len(inputs))),
    "\n".join(lines),
    f"\n%all = shader.construct {', '.join(f'%out{i}' for i in range(len(types)))}",
    f" : ({', '.join(types)}) -> !Out\n",
    "shader.store %all, %dst : !shader.ptr<!Out, StorageBuffer>\nshader.return }",
)
np.concatenate([to_words(value) for value in inputs]).tofile("src.bin")
tool("shader-run", source, "--buffer=src=src.bin", "--save=dst=dst.bin")
got = np.fromfile("dst.bin", "i4")
for name, expected in outputs:
    actual, got = np.split(got, [np.size(expected)])
    if "f32" in type_of(expected):
        np.testing.assert_allclose(
            actual.view("f4"), np.ravel(expected.T), 1e-5, 1e-6, err_msg=name
        )
    else:
        np.testing.assert_array_equal(actual, np.ravel(expected), name)
