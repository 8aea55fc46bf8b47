"""Writes a loop nest as GLSL, a statement to a line."""

from . import model as m

_ANY_SIGN = {
    "addi": "+",
    "subi": "-",
    "muli": "*",
    "andi": "&",
    "ori": "|",
    "xori": "^",
    "shli": "<<",
}
_BY_SIGN = {
    "shr": "({} >> {})",
    "div": "({} / {})",
    "rem": "({} % {})",
    "min": "min({}, {})",
    "max": "max({}, {})",
}
_PREDICATES = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_HEADER = """#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_debug_printf : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
{constants}
layout({size}) in;
layout(binding = 0) readonly buffer One {{ uint one[]; }};
layout(binding = 1) readonly buffer Two {{ uint two[]; }};
layout(binding = 2) buffer Own {{ uint own[]; }};
layout(binding = 3) buffer Sums {{ uint sums[]; }};
layout(binding = 4) buffer Result {{ uint result[]; }};
layout(binding = 5) readonly buffer Parameters {{ uint {parameters}; }};
shared uint tile[{tile}];
#define lanes gl_WorkGroupSize.x
#define lane gl_LocalInvocationID.x
#define group gl_WorkGroupID.x
#define id gl_GlobalInvocationID.x"""


def _type(is_signed: bool) -> str:
    return "int" if is_signed else "uint"


class _Writer:
    def __init__(self, program: m.Program, function: m.Function, lines: list[str]) -> None:
        self.program, self.function, self.lines = program, function, lines

    def is_signed(self, e: m.Expr) -> bool:
        """Whether a person would have written this in `int`."""
        if type(e) is tuple:
            return any(map(self.is_signed, e[1:]))
        return self.function.variables.get(e, False)

    def is_constant(self, e: m.Expr) -> bool:
        if type(e) is tuple:
            return all(map(self.is_constant, e[1:]))
        return type(e) is int or e in (*self.program.constants, *self.program.lengths, "lanes")

    def value(self, e: m.Expr, is_signed: bool = False) -> str:
        if type(e) is int:
            return f"int({e & m.MASK}u)" if is_signed else f"{e & m.MASK}u"
        if type(e) is str:
            text, has_sign = e, self.is_signed(e)
        elif e[0] == "length" and e[1] in self.program.lengths and self.program.constants:
            # For `.length()` glslang would give the line of the array's declaration.
            text, has_sign = e[1].upper(), False
        elif e[0] == "length":
            text, has_sign = f"{e[1]}.length()", True
        elif e[0] == "select":
            arms = " : ".join(self.value(arm, is_signed) for arm in e[2:])
            return f"({self.condition(e[1])} ? {arms})"
        elif e[0] in ("wideu", "wides"):
            has_sign = e[0] == "wides"
            a, b, c = (f"{_type(has_sign)}64_t({self.value(part, has_sign)})" for part in e[1:])
            return f"{_type(is_signed)}({a} * {b} + {c})"
        elif e[0] in _ANY_SIGN:
            return (
                f"({self.value(e[1], is_signed)} {_ANY_SIGN[e[0]]} {self.value(e[2], is_signed)})"
            )
        else:
            has_sign = e[0][3] == "s"
            text = _BY_SIGN[e[0][:3]].format(*(self.value(operand, has_sign) for operand in e[1:]))
        return text if has_sign == is_signed else f"{_type(is_signed)}({text})"

    def condition(self, e: m.Expr) -> str:
        if e[0] == "not":
            return f"!{self.condition(e[1])}"
        if e[0] in ("both", "either"):
            left, right = map(self.condition, e[1:])
            # glslang may branch on constants, and then use the result in an OpSpecConstantOp.
            if self.is_constant(e):
                left = f"all(bvec2({left}))"
            return f"({left} {'&&' if e[0] == 'both' else '||'} {right})"
        is_signed = self.is_signed(e) if e[0] in ("eq", "ne") else e[0][0] == "s"
        left, right = (self.value(operand, is_signed) for operand in e[1:])
        return f"({left} {_PREDICATES[e[0][-2:]]} {right})"

    def assign(self, s: m.Assign) -> str:
        return f"{s.variable} = {self.value(s.value, self.is_signed(s.variable))}"

    def receive(self, variable: str, text: str) -> str:
        return f"{variable} = {_type(self.is_signed(variable))}({text});"

    def element(self, s: m.Load | m.Store) -> str:
        return f"{s.array}[{self.value(s.index, self.is_signed(s.index))}]"

    def simple(self, s: m.Statement) -> str:
        match s:
            case m.Assign():
                return f"{self.assign(s)};"
            case m.Load():
                return self.receive(s.variable, self.element(s))
            case m.Store() if s.array == "sums":
                return f"atomicAdd({self.element(s)}, {self.value(s.value)});"
            case m.Store():
                return f"{self.element(s)} = {self.value(s.value)};"
            case m.Assert():
                message = f'debugPrintfEXT("saw %u", {self.value(s.value)});'
                return f'if (!{self.condition(s.condition)}) {{ {message} debugPrintfEXT("shaderdialect.abort"); }}'
            case m.Exit():
                result = " total" if s.kind == "return" and self.function.name != "main" else ""
                return f"if {'(' + self.condition(s.condition) + ')'} {s.kind}{result};"
            case m.Call():
                arguments = ", ".join(map(self.value, s.arguments))
                return self.receive(s.variable, f"{s.callee.name}({arguments})")
            case m.SubgroupAdd():
                return self.receive(s.variable, f"subgroupAdd({self.value(s.value)})")
        assert isinstance(s, m.Barrier)
        return "barrier();"

    def block(self, body: list[m.Statement], indent: str) -> None:
        for s in body:
            s.line = len(self.lines) + 1
            if isinstance(s, m.If):
                self.lines.append(f"{indent}if ({self.condition(s.condition)}) {{")
                self.block(s.body, indent + "  ")
                if s.otherwise:
                    self.lines.append(indent + "} else {")
                    self.block(s.otherwise, indent + "  ")
                self.lines.append(indent + "}")
            elif isinstance(s, m.Loop):
                steps, test = [*map(self.assign, s.steps)], self.condition(s.condition)
                # lavapipe obeys the hint even for a billion iterations.
                is_short = self.program.constants.get("n", 0) <= m.DEFAULT
                hint = "[[unroll]] " if s.is_unrolled and is_short else ""
                start, end = f"{hint}for (; {test}; {', '.join(steps)}) {{", "}"
                if s.tests_last:
                    start, end = "do {", f"}} while ({', '.join([*steps, test])});"
                self.lines.append(indent + start)
                self.block(s.body, indent + "  ")
                self.lines.append(indent + end)
            else:
                self.lines.append(indent + self.simple(s))


def to_glsl(program: m.Program) -> str:
    names = [f"unused_{name}" if name in program.constants else name for name in m.PARAMETERS]
    declared = {name: name for name in program.constants}
    size, tile = f"local_size_x = {program.group_size}", str(program.lengths["tile"])
    local = f"uint local[] = {{{', '.join(['0u'] * program.lengths['local'])}}};"
    if program.constants:
        declared |= {"local": "LOCAL", "tile": "TILE"}
        size, tile = f"local_size_x_id = {m.CONSTANTS.index('lanes')}", "TILE"
        local = "uint local[LOCAL]; for (uint k = 0; k < LOCAL; k++) local[k] = 0;"
    constants = "\n".join(
        f"layout(constant_id = {m.CONSTANTS.index(name)}) const uint {text} = {m.DEFAULT};"
        for name, text in declared.items()
    )
    header = _HEADER.format(constants=constants, size=size, parameters=", ".join(names), tile=tile)
    lines = header.splitlines()
    for function in program.functions:
        is_entry = function is program.functions[-1]
        lines.append("void main() {" if is_entry else f"uint {function.name}(uint x, uint y) {{")
        lines.append(f"  {local}")
        lines.append(
            "  " + " ".join(f"{_type(s)} {name} = 0;" for name, s in function.variables.items())
        )
        _Writer(program, function, lines).block(function.body, "  ")
        lines.append("}" if is_entry else "  return total; }")
    return "\n".join(lines) + "\n"
