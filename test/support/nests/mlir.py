"""Writes a loop nest as MLIR: in `scf`, or in `cf` where something leaves early."""

import itertools

from . import model as m

_BUILTINS = ("LocalInvocationId", "WorkgroupId", "GlobalInvocationId")
_LOGIC = {"both": "andi", "either": "ori"}


class _Writer:
    def __init__(self, program: m.Program, function: m.Function, lines: list[str]) -> None:
        self.program, self.function, self.lines = program, function, lines
        self.types = {name: "memref<?xi32>" for name in m.BUFFERS}
        lengths = {**program.lengths, "parameters": len(m.PARAMETERS)}
        self.types.update({name: f"memref<{length}xi32>" for name, length in lengths.items()})
        self.passed = {name: self.types[name] for name in [*m.BUFFERS, "tile"]}
        self.passed.update(dict.fromkeys(m.IDS, "i32"))
        self.numbers = itertools.count()
        self.targets = [{"return": "^end"}]
        self.regions = 0

    def put(self, text: str) -> None:
        self.lines.append("  " * (self.regions + 1) + text)

    def op(self, text: str) -> str:
        name = f"%{next(self.numbers)}"
        self.put(f"{name} = {text}")
        return name

    def value(self, e: m.Expr) -> str:
        if type(e) is int:
            return self.op(f"arith.constant {m.signed(e & m.MASK)} : i32")
        if type(e) is str:
            is_variable = e in self.function.variables
            return self.op(f"memref.load %{e}[] : memref<i32>") if is_variable else f"%{e}"
        if e[0] == "length":
            length = self.op(f"memref.dim %{e[1]}, %zero : {self.types[e[1]]}")
            return self.op(f"arith.index_castui {length} : index to i32")
        if e[0] in ("wideu", "wides"):
            a, b, c = (self.op(f"arith.ext{e[0][-1]}i {self.value(x)} : i32 to i64") for x in e[1:])
            product = self.op(f"arith.muli {a}, {b} : i64")
            total = self.op(f"arith.addi {product}, {c} : i64")
            return self.op(f"arith.trunci {total} : i64 to i32")
        operands = ", ".join(map(self.value, e[1:]))
        if e[0] == "not":
            return self.op(f"arith.xori {operands}, %true : i1")
        if e[0] in _LOGIC:
            return self.op(f"arith.{_LOGIC[e[0]]} {operands} : i1")
        if e[0][-2:] in ("eq", "ne", "lt", "le", "gt", "ge"):
            return self.op(f"arith.cmpi {e[0]}, {operands} : i32")
        return self.op(f"arith.{e[0]} {operands} : i32")

    def assign(self, variable: str, value: str) -> None:
        self.put(f"memref.store {value}, %{variable}[] : memref<i32>")

    def element(self, s: m.Load | m.Store) -> str:
        index = self.op(f"arith.index_castui {self.value(s.index)} : i32 to index")
        return f"%{s.array}[{index}]"

    def simple(self, s: m.Statement) -> None:
        result = ""
        match s:
            case m.Assign():
                result = self.value(s.value)
            case m.Load():
                result = self.op(f"memref.load {self.element(s)} : {self.types[s.array]}")
            case m.Store() if s.array == "sums":
                operands = f"{self.value(s.value)}, {self.element(s)}"
                self.op(f"memref.atomic_rmw addi {operands} : (i32, memref<?xi32>) -> i32")
            case m.Store():
                self.put(
                    f"memref.store {self.value(s.value)}, {self.element(s)} : {self.types[s.array]}"
                )
            case m.Assert():
                self.put(
                    f'shader.assert {self.value(s.condition)}, "saw {{:u}}"({self.value(s.value)} : i32)'
                )
            case m.Exit():
                stay = f"^stay{next(self.numbers)}"
                self.put(
                    f"cf.cond_br {self.value(s.condition)}, {self.targets[-1][s.kind]}, {stay}"
                )
                self.put(f"{stay}:")
            case m.Call():
                operands = ", ".join(
                    [*(f"%{name}" for name in self.passed), *map(self.value, s.arguments)]
                )
                types = ", ".join([*self.passed.values(), "i32", "i32"])
                result = self.op(f"func.call @{s.callee.name}({operands}) : ({types}) -> i32")
            case m.SubgroupAdd():
                result = self.op(f"shader.subgroup_reduce add {self.value(s.value)} : i32")
            case m.Barrier():
                self.put("shader.barrier")
        s.line = len(self.lines)
        if isinstance(s, m.Assign | m.Load | m.Call | m.SubgroupAdd):
            self.assign(s.variable, result)

    def region(self, start: str, body: list[m.Statement]) -> None:
        self.put(start)
        self.regions += 1
        self.block(body)
        self.regions -= 1

    def structured(self, s: m.Compound) -> None:
        match s:
            case m.If():
                self.region(f"scf.if {self.value(s.condition)} {{", s.body)
                self.region("} else {", s.otherwise)
            case m.Range():
                first, end, step = map(self.value, (s.first, s.end, s.step))
                counter = f"next{next(self.numbers)}"
                start = f"scf.for {'' if s.is_signed else 'unsigned '}%{counter} = {first} to {end} step {step} : i32 {{"
                self.region(start, [m.Assign(s.variable, counter), *s.body])
            case m.Loop():
                body = [*s.body, *s.steps]
                self.region("scf.while : () -> () {", body if s.tests_last else [])
                self.put(f"scf.condition({self.value(s.condition)})")
                self.region("} do {", [] if s.tests_last else body)
                self.put("scf.yield")
        self.put("}")

    def graph(self, s: m.If | m.Loop) -> None:
        number = next(self.numbers)
        test, first, second, after = (
            f"^{name}{number}" for name in ("test", "first", "second", "after")
        )

        def labelled(label: str, body: list[m.Statement], following: str) -> None:
            self.put(f"{label}:")
            self.block(body)
            self.put(f"cf.br {following}")

        if isinstance(s, m.If):
            self.put(f"cf.cond_br {self.value(s.condition)}, {first}, {second}")
            labelled(first, s.body, after)
            labelled(second, s.otherwise, after)
        else:
            self.put(f"cf.br {first if s.tests_last else test}")
            self.put(f"{test}:")
            self.put(f"cf.cond_br {self.value(s.condition)}, {first}, {after}")
            self.targets.append({"return": "^end", "break": after, "continue": second})
            labelled(first, s.body, second)
            self.targets.pop()
            labelled(second, [*s.steps], test)
        self.put(f"{after}:")

    def block(self, body: list[m.Statement]) -> None:
        for s in body:
            if not isinstance(s, m.Compound):
                self.simple(s)
                continue
            exits = any(isinstance(inner, m.Exit) for inner in m.walk([s]))
            if isinstance(s, m.If | m.Loop) and (
                exits or (self.function.prefers_cf and not self.regions)
            ):
                self.graph(s)
            else:
                self.structured(s)

    def start_entry(self) -> None:
        parameters = [
            f"%{name}: {self.types[name]} storage(0, {binding})"
            + (" readonly" if name in ("one", "two", "parameters") else "")
            for binding, name in enumerate(m.BUFFERS)
        ]
        parameters.append(f"%tile: {self.types['tile']} workgroup")
        parameters += [f"%{name}: vector<3xi32> builtin({name})" for name in _BUILTINS]
        size = f"workgroup_size({self.program.group_size}, 1, 1)"
        self.lines.append(f"shader.entry compute @main({', '.join(parameters)}) {size} {{")
        for name, builtin in zip(m.IDS, _BUILTINS, strict=True):
            self.put(f"%{name} = vector.extract %{builtin}[0] : i32 from vector<3xi32>")

    def write(self) -> None:
        is_entry = self.function is self.program.functions[-1]
        if is_entry:
            self.start_entry()
        else:
            parameters = ", ".join(f"%{name}: {type_}" for name, type_ in self.passed.items())
            self.lines.append(
                f"func.func private @{self.function.name}({parameters}, %x: i32, %y: i32) -> i32 {{"
            )
        self.put("%true = arith.constant true")
        self.put("%zero = arith.constant 0 : index")
        self.put(f"%lanes = arith.constant {self.program.group_size} : i32")
        for index, name in enumerate(m.PARAMETERS):
            if name in self.program.constants:
                self.put(f"%{name} = shader.get @{name} : i32")
                continue
            place = self.op(f"arith.constant {index} : index")
            self.put(f"%{name} = memref.load %parameters[{place}] : {self.types['parameters']}")
        self.put(f"%local = memref.alloca() : {self.types['local']}")
        self.block([m.Store("local", index, 0) for index in range(self.program.lengths["local"])])
        for name in self.function.variables:
            self.put(f"%{name} = memref.alloca() : memref<i32>")
            self.assign(name, self.value(0))
        self.block(self.function.body)
        self.put("cf.br ^end")
        self.put("^end:")
        self.put("shader.return" if is_entry else f"return {self.value('total')} : i32")
        self.lines.append("}")


def to_mlir(program: m.Program) -> str:
    lines = [
        f'shader.define @{name} = "OpSpecConstant" [{m.DEFAULT} : i32] : i32 '
        f"{{SpecId = {m.CONSTANTS.index(name)}}}"
        for name in program.constants
    ]
    for function in program.functions:
        _Writer(program, function, lines).write()
    return "\n".join(lines) + "\n"
