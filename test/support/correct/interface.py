"""Draws a program's constants and memory, and the inputs that fill them."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .model import MASK, MATRIX_SIZE, SUBGROUP_SIZE, Cells, Gate, Inputs, Level, Table, Value

FEATURES = {
    "barriers": 0.5,
    "subgroups": 0.5,
    "matrices": 0.25,
    "waits": 0.35,
    "optional": 0.5,
    "functions": 0.5,
    "atomics": 0.3,
    "stores": 0.8,
    "reconverges": 0.4,
    "vulkan model": 0.5,
}
"""The share of programs that may use each. Lacking some, a program meets more optimizations."""

COUNTERS = ("atomicAdd", "atomicMax", "atomicXor", "atomicOr")
"""Each word of `counters` takes one of these, so their order does not matter."""
READY_WORDS = 4
TILE_ELEMENTS = MATRIX_SIZE * MATRIX_SIZE
OPERAND_ELEMENTS = 3 * TILE_ELEMENTS

_EXTENSIONS = (
    "KHR_memory_scope_semantics",
    "KHR_shader_subgroup_arithmetic",
    "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_clustered",
    "KHR_shader_subgroup_shuffle",
    "KHR_shader_subgroup_vote",
    "KHR_cooperative_matrix",
    "EXT_control_flow_attributes",
    "EXT_shader_explicit_arithmetic_types",
)

Settings = dict[str, int]
"""The values of the push constants, by name."""


@dataclass
class _Buffer:
    fill: Callable[[Settings], list[int]]
    is_bound: Callable[[Settings], bool]


class Interface:
    def __init__(self, random: Random, most_subgroups: int) -> None:
        self.random = random
        self.allowed = {name for name, share in FEATURES.items() if random.random() < share}
        if "matrices" in self.allowed:
            self.allowed.add("vulkan model")
        # Matrices need full subgroups, which SPIR-V 1.6 gives without a flag of the pipeline.
        self.vulkan_minor = 3 if "matrices" in self.allowed else random.randint(1, 3)
        self.size = SUBGROUP_SIZE * min(random.choice([1, 2, 2, 3, 4]), most_subgroups)
        self.groups = random.randint(1, 3)
        self.total = self.size * self.groups
        self.subgroups = self.total // SUBGROUP_SIZE

        self.specialization: dict[int, int] = {}
        self.bindings: list[str] = []
        self.values: list[Value] = []
        self.tables: list[Table] = []
        self.cells: list[Cells] = []
        self.gates: list[Gate] = []
        self.flag_count = 0
        """How many words of `flags` and `mail` each subgroup has."""
        self.tile_count = 0
        """How many matrices each subgroup stores."""
        self._lines: list[str] = []
        self._push: dict[str, tuple[int, int]] = {}
        """The first input's value of each push constant, and the greatest."""
        self._buffers: dict[str, _Buffer] = {}

        self._add_numbers()
        self._add_tables()
        self._add_cells()
        if "optional" in self.allowed:
            for number in range(random.randint(1, 2)):
                self._add_optional(f"extra{number}")
        if "waits" in self.allowed:
            self._add_flags()
        if "matrices" in self.allowed:
            self._add_matrices()

    def _words(self, count: int, top: int = MASK) -> list[int]:
        tops = [min(top, limit) for limit in (3, 40, MASK)]
        return [self.random.randint(0, self.random.choice(tops)) for _ in range(count)]

    def _specialized(self, kind: str, name: str, value: int, default: int) -> Value:
        number = len(self.specialization)
        self.specialization[number] = value
        self._lines.append(
            f"layout(constant_id = {number}) const {kind} {name} = {kind}({default});"
        )
        return Value(name, top=value)

    def _pushed(self, name: str, first: int, top: int) -> Value:
        self._push[name] = first, top
        return Value(name, top=top)

    def _declare(self, buffer: str, block: str, members: str, instance: str = "") -> None:
        binding = len(self.bindings)
        self.bindings.append(buffer)
        self._lines.append(
            f"layout(binding = {binding}) {block} B{binding} {{ {members} }} {instance}".rstrip()
            + ";"
        )

    def _array(
        self,
        name: str,
        qualifiers: str,
        fill: Callable[[Settings], list[int]],
        is_bound: Callable[[Settings], bool] = lambda _: True,
        element: str = "uint",
    ) -> None:
        self._buffers[name] = _Buffer(fill, is_bound)
        self._view(name, name, qualifiers, element)

    def _view(self, name: str, buffer: str, qualifiers: str, element: str = "uint") -> None:
        on_block, on_member = self.random.choice([(qualifiers, ""), ("", qualifiers)])
        block, member = f"{on_block} buffer".split(), f"{on_member} {element} {name}[];".split()
        self._declare(buffer, " ".join(block), " ".join(member))

    def _coherence(self) -> str:
        scoped = ["queuefamilycoherent", "workgroupcoherent"] * ("vulkan model" in self.allowed)
        return self.random.choice(
            ["coherent", "coherent", "volatile", "coherent volatile", *scoped]
        )

    def _any_coherence(self) -> str:
        return self._coherence() if self.random.random() < 0.3 else ""

    def _add_numbers(self) -> None:
        random = self.random
        if random.random() < 0.4:
            self.specialization[0] = self.size
            default = SUBGROUP_SIZE * random.randint(1, 8)
            self._lines.append(f"layout(local_size_x = {default}, local_size_x_id = 0) in;")
        else:
            self._lines.append(f"layout(local_size_x = {self.size}) in;")
        self._lines += [
            f"#define lid {random.choice(['gl_LocalInvocationID.x', 'gl_LocalInvocationIndex'])}",
            "#define gid gl_GlobalInvocationID.x",
        ]
        self.values += [
            Value("lid", Level.INVOCATION, self.size - 1),
            Value("gid", Level.INVOCATION, self.total - 1),
            Value("gl_WorkGroupID.x", top=self.groups - 1),
        ]
        if self.allowed & {"subgroups", "matrices"}:
            self.values += [
                Value("gl_SubgroupID", Level.SUBGROUP, self.size // SUBGROUP_SIZE - 1),
                Value("gl_SubgroupInvocationID", Level.INVOCATION, SUBGROUP_SIZE - 1),
            ]
        for number in range(3):
            top = random.randint(1, 5)
            self.values.append(self._pushed(f"n{number}", top, top))
        for number in range(random.randint(0, 2)):
            value = self._specialized(
                "uint", f"S{number}", random.randint(0, 5), random.randint(0, 9)
            )
            if random.random() < 0.4:
                self._lines.append(f"const uint D{number} = {value} / 2u + 1u;")
                value = Value(f"D{number}", top=value.top // 2 + 1)
            self.values.append(value)

    def _add_table(
        self,
        name: str,
        top: int,
        gate: Gate | None = None,
        is_bound: Callable[[Settings], bool] = lambda _: True,
    ) -> None:
        random = self.random
        least = random.choice([4, 8, 16, 40, 128])
        shape = random.choice(["array", "array", "uniform", "struct"])
        if shape == "array":
            qualifiers = f"{self._any_coherence()} {random.choice(['readonly', 'readonly', ''])}"
            self._array(
                name, qualifiers, lambda _: self._words(least + random.randint(0, 2), top), is_bound
            )
            self.tables.append(Table(name + "[{0}]", least, f"uint({name}.length())", top, gate))
            return
        self._buffers[name] = _Buffer(lambda _: self._words(4 + least, top), is_bound)
        if shape == "uniform":
            self._declare(name, "uniform", f"uint head; uvec4 rows[{least // 4}];", name)
            rows = Table(name + ".rows[{0} / 4u][{0} % 4u]", least, f"{least}u", top, gate)
        else:
            block = f"{self._any_coherence()} readonly buffer".strip()
            self._declare(name, block, f"uint head; uint rest[{least}];", name)
            rows = Table(name + ".rest[{0}]", least, f"{least}u", top, gate)
        self.tables += [rows, Table(f"{name}.head", 1, "1u", top, gate)]

    def _add_tables(self) -> None:
        self._add_table("words", MASK)
        self._add_table("indices", self.random.choice([1, 3, 7]))

    def _add_owned(
        self,
        name: str,
        gate: Gate | None = None,
        is_bound: Callable[[Settings], bool] = lambda _: True,
    ) -> None:
        width, coherence = self.random.randint(1, 6), self._any_coherence()
        stride = self.random.choice(
            ["", f"{self.total}u", "(gl_NumWorkGroups.x * gl_WorkGroupSize.x)"]
        )
        self._array(name, coherence, lambda _: self._words(width * self.total), is_bound)
        self.cells.append(Cells(name, width, "gid", stride, bool(coherence), gate))

    def _add_partial(self) -> None:
        """Only the first invocations have cells here, as at the end of a real dispatch."""
        width = self.random.randint(1, 6)
        limit = self._pushed("limit", self.random.randrange(self.total), self.total)
        self._array("part", "", lambda settings: self._words(max(1, width * settings["limit"])))
        self.gates.append(Gate(Value(f"(gid < {limit})", Level.INVOCATION)))
        self.cells.append(Cells("part", width, "gid", gate=self.gates[-1]))

    def _add_cells(self) -> None:
        random = self.random
        self._array("results", "", lambda _: [0] * self.total)
        if "atomics" in self.allowed:
            self._array("counters", self._any_coherence(), lambda _: [0] * len(COUNTERS))
        if "stores" not in self.allowed:
            return
        self._add_owned("own")

        self._add_partial()
        if "barriers" in self.allowed or random.random() < 0.3:
            width = random.randint(1, 3)
            self._lines.append(f"shared uint tile[gl_WorkGroupSize.x * {width}u];")
            stride = random.choice(["", "gl_WorkGroupSize.x"])
            self.cells.append(Cells("tile", width, "lid", stride, is_exchanged=True))
        if random.random() < 0.3:
            width = random.randint(1, 4)
            # glslang refuses a constant index past the default.
            self._specialized("uint", "WIDTH", width, random.randint(width, 6))
            self._lines.append("uint notes[WIDTH];")
            self.cells.append(Cells("notes", width))

    def _add_optional(self, name: str) -> None:
        random = self.random
        if random.random() < 0.3:
            is_set = random.random() < 0.3
            switch = self._specialized("bool", f"HAS_{name.upper()}", is_set, random.randint(0, 1))
            gate = Gate(Value(switch.text), Value(f"({switch} ? 2u : 0u)", top=2))
            is_bound: Callable[[Settings], bool] = lambda _: is_set  # noqa: E731
        else:
            count = self._pushed(f"has_{name}", 0, 2)
            gate = Gate(Value(f"({count} {random.choice(['!=', '>'])} 0u)"), count)
            is_bound = lambda settings: settings[count.text] != 0  # noqa: E731
        self.gates.append(gate)
        if "stores" in self.allowed and random.random() < 0.3:
            self._add_owned(name, gate, is_bound)
        else:
            self._add_table(name, random.choice([3, MASK]), gate, is_bound)

    def _add_flags(self) -> None:
        def zeros(_: Settings) -> list[int]:
            return [0] * max(1, self.flag_count * self.subgroups)

        def qualifiers() -> str:
            return f"{self._coherence()} {self.random.choice(['readonly', 'readonly', ''])}"

        self._array("ready", qualifiers(), lambda _: [w | 1 for w in self._words(READY_WORDS)])
        self._array("flags", self._coherence(), zeros)
        self._view("seen", "flags", qualifiers())
        self._array("mail", self._coherence(), zeros)

    def _add_matrices(self) -> None:
        operand, result, code = self.random.choice(
            [("float16_t", "float", "e"), ("uint8_t", "uint", "B")]
        )

        def operands(_: Settings) -> list[int]:
            # Small whole numbers, whose sums and products are exact in any order.
            packed = struct.pack(f"{OPERAND_ELEMENTS}{code}", *self._words(OPERAND_ELEMENTS, 3))
            return [word for (word,) in struct.iter_unpack("I", packed)]

        self._array("operands", "readonly", operands, element=operand)
        self._array(
            "products",
            "",
            lambda _: [0] * max(1, self.tile_count * self.subgroups * TILE_ELEMENTS),
            element=result,
        )
        shape = f"gl_ScopeSubgroup, {MATRIX_SIZE}, {MATRIX_SIZE}"
        self._lines += [
            f"#define MatrixA coopmat<{operand}, {shape}, gl_MatrixUseA>",
            f"#define MatrixB coopmat<{operand}, {shape}, gl_MatrixUseB>",
            f"#define MatrixC coopmat<{result}, {shape}, gl_MatrixUseAccumulator>",
        ]

    def declarations(self) -> list[str]:
        extensions = [
            *_EXTENSIONS,
            *["EXT_maximal_reconvergence"] * ("reconverges" in self.allowed),
        ]
        return [
            "#version 450",
            *(f"#extension GL_{name} : require" for name in extensions),
            *["#pragma use_vulkan_memory_model"] * ("vulkan model" in self.allowed),
            f"layout(push_constant) uniform Push {{ uint {', '.join(self._push)}; }};",
            *self._lines,
        ]

    def draw_inputs(self, is_first: bool) -> Inputs:
        """The first input runs each loop to the full, with as little bound as can be."""
        settings = {
            name: first if is_first else self.random.choice([top, self.random.randint(0, top)])
            for name, (first, top) in self._push.items()
        }
        return Inputs(
            list(settings.values()),
            {name: buffer.fill(settings) for name, buffer in self._buffers.items()},
            {name for name, buffer in self._buffers.items() if not buffer.is_bound(settings)},
        )
