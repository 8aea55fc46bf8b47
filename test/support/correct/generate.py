"""Writes the program of a seed."""

import re
from dataclasses import replace
from random import Random

from .cooperation import Cooperation
from .interface import Interface
from .model import SUBGROUP_SIZE, Function, Level, Program, Scope, Value, constant
from .statements import Lines, braced

_FINISH = "results[gid] = acc;"


def _scope(interface: Interface, control: Level, leave: str) -> Scope:
    return Scope(
        control, tuple(interface.values), cells=tuple(interface.cells), jumps=((leave, control),)
    )


def _write_function(writer: Cooperation, size: int) -> Lines:
    random, interface = writer.random, writer.interface
    name, returns = writer.name("f"), writer.chance(0.5)
    control = random.choices(list(Level), [2, 1, 3])[0]
    parameters = tuple(
        Value(writer.name("p"), random.choice(list(Level)), random.choice([2, 7, 100]))
        for _ in range(random.randint(1, 2))
    )
    gates = frozenset(gate for gate in interface.gates if writer.chance(0.2))
    scope = _scope(interface, control, "return acc;" if returns else "return;")
    scope = replace(scope, values=scope.values + parameters, gates=gates, depth=1)
    writer.budget, writer.reads_left, writer.effects = size, size, set()
    body = writer.block(scope)
    writer.functions.append(
        Function(name, parameters, returns, control, gates, frozenset(writer.effects))
    )
    declared = ", ".join(f"uint {parameter}" for parameter in parameters)
    if returns:
        return braced(f"uint {name}({declared})", ["uint acc = 1u;", *body, "return acc;"])
    return braced(f"void {name}(inout uint acc, {declared})", body)


def _write_main(writer: Cooperation, size: int) -> Lines:
    interface = writer.interface
    body = ["uint acc = gid;"]
    for cells in interface.cells:
        if cells.name not in interface.bindings:
            index = cells.index(Value("k"))
            body.append(
                f"for (uint k = 0u; k < {constant(cells.width)}; k++) {cells.name}[{index}] = gid + k;"
            )
    writer.budget, writer.reads_left, writer.is_main = size, size - 1, True
    control = Level.WORKGROUP
    while writer.budget > 0:
        body += braced("", writer.block(_scope(interface, control, f"{_FINISH} return;")))
        # From here on, invocations may return alone.
        if writer.chance(0.15):
            control = Level.INVOCATION
    attribute = " [[maximally_reconverges]]" * ("reconverges" in interface.allowed)
    return braced(f"void main(){attribute}", [*body, _FINISH])


def generate(seed: int, size: int, input_count: int, most_subgroups: int = 4) -> Program:
    interface = Interface(Random(seed), most_subgroups)
    writer = Cooperation(interface)
    code: Lines = []
    if "functions" in interface.allowed:
        for _ in range(writer.random.randint(1, 2)):
            code += _write_function(writer, size // 4)
    code += _write_main(writer, size)
    if writer.has_uneven_barriers and interface.size > SUBGROUP_SIZE:
        # Lavapipe ends a workgroup early if its first subgroup passes fewer barriers than another.
        return generate(seed, size, input_count, most_subgroups=1)
    inputs = [interface.draw_inputs(is_first=number == 0) for number in range(input_count)]
    features = writer.features | interface.allowed & {"vulkan model"}
    if inputs[0].unbound & set(re.findall(r"\w+", "\n".join(code))):
        features.add("unbound descriptors")
    if interface.specialization:
        features.add("specialization")
    command = f"// glslang -V -g --target-env vulkan1.{interface.vulkan_minor}"
    values = f"// {interface.groups} workgroups; specialization by ID: {interface.specialization}"
    return Program(
        "\n".join([command, values, *interface.declarations(), *code, ""]),
        interface.vulkan_minor,
        interface.groups,
        interface.specialization,
        interface.bindings,
        inputs,
        features,
    )
