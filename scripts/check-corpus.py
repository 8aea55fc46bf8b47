#!/usr/bin/env python3
"""Compiles every valid .spv file in some folders, and checks what comes out.

Each output must pass spirv-val and keep the version, the interface and the instructions that
matter. Both sides are read through spirv-dis, so nothing here relies on the compiler's own view.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

MODES = ["--bounds=off", "--abort=report"]
TIMEOUT_SECONDS = 1800
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\S+|\n', re.DOTALL)

# Opcodes that the compiler may rewrite into others, so that their absence proves nothing.
REWRITTEN = re.compile(
    r"I(Add|Sub|Mul|Equal|NotEqual)|[SU](Div|Convert|Min|Max|Clamp|Less.*|Greater.*)|UMod|SNegate"
    r"|Not|Shift.*|Bitwise.*|Logical.*|Select|Bitcast|Copy(Object|Logical)|Composite.*|Phi|Undef"
    r"|.*AccessChain|Variable|Function.*|Label|Branch.*|Switch|.*Merge|Return.*|Unreachable"
    r"|AbortKHR|Nop|Line|NoLine"
)
# Opcodes with a result that stay even if nothing uses it.
EFFECTS = re.compile(r"Atomic(?!Load).*|FunctionCall|ReportIntersection.*|RayQueryProceed.*")
# Opcodes that only derive a pointer, or a value that may be one, from their first operand.
DERIVED = re.compile(r".*AccessChain|CopyObject")
LOCAL = ("Function", "Private")


class Instruction(NamedTuple):
    opcode: str
    result: str
    operands: list[str]


def disassemble(path: Path) -> Iterator[Instruction]:
    command = ["spirv-dis", "--raw-id", "--no-header", "--no-indent", str(path)]
    tokens: list[str] = []
    for token in TOKEN.findall(subprocess.check_output(command).decode("latin-1") + "\n"):
        if token != "\n":
            tokens.append(token)
        elif tokens:
            result = tokens[0] if tokens[0].startswith("%") else ""
            opcode, *operands = tokens[2:] if result else tokens
            yield Instruction(opcode.removeprefix("Op"), result, operands)
            tokens = []


class Module:
    def __init__(self, path: Path) -> None:
        header = path.read_bytes()[:8]
        self.version = header[5] if header[0] == 3 else header[6]
        self.by_opcode: dict[str, list[Instruction]] = defaultdict(list)
        self.definitions: dict[str, Instruction] = {}
        self.functions: dict[str, list[Instruction]] = {}
        self.decorations: dict[str, list[list[str]]] = defaultdict(list)
        self.descriptions: dict[str, str] = {}
        body = None
        for instruction in disassemble(path):
            opcode, result, operands = instruction
            self.definitions[result] = instruction
            if opcode == "Function":
                body = self.functions[result] = []
            (self.by_opcode[opcode] if body is None else body).append(instruction)
            if opcode.startswith(("Decorate", "MemberDecorate")):
                self.decorations[operands[0]].append(operands[1:])
            elif opcode == "GroupDecorate":
                for target in operands[1:]:
                    self.decorations[target] += self.decorations[operands[0]]
            elif opcode == "GroupMemberDecorate":
                for target, member in zip(operands[1::2], operands[2::2], strict=True):
                    self.decorations[target] += [
                        [member, *d] for d in self.decorations[operands[0]]
                    ]

    def describe(self, token: str, behind_address: bool = False) -> str:
        """A module-level id in words that do not depend on any id."""
        if not token.startswith("%"):
            return token
        key = token + "*" * behind_address
        if key not in self.descriptions:
            opcode, _, operands = self.definitions[token]
            decorations = self.decorations[token]
            if opcode == "TypePointer":
                # A stride matters only to pointer arithmetic, which `summarize` covers.
                decorations = []
                if operands[0] == "PhysicalStorageBuffer":
                    # Such pointers may form cycles.
                    operands = operands[:1] if behind_address else operands
                    behind_address = True
            elif opcode == "Constant":
                operands = operands[1:]
            elif opcode == "ConstantNull" and self.definitions[operands[0]].opcode == "TypeInt":
                opcode, operands = "Constant", ["0"]
            elif opcode == "Variable":
                operands = operands[:2]
            parts = [self.describe(operand, behind_address) for operand in operands]
            notes = {" ".join(self.describe(part) for part in d) for d in decorations}
            self.descriptions[key] = f"{opcode}({', '.join(parts + sorted(notes))})"
        return self.descriptions[key]

    def is_local(self, variable: str) -> bool:
        return any(storage in LOCAL for storage in self.definitions[variable].operands[1:2])

    def interface(self) -> Counter[str]:
        """What the host and the other stages see."""
        facts = [f"SPIR-V 1.{self.version}"]
        facts += [" ".join(i.operands) for i in self.by_opcode["MemoryModel"]]
        for entry in self.by_opcode["EntryPoint"]:
            stage, function, name, *variables = entry.operands
            label = f"{stage} {name}"
            facts.append(label)
            facts += [f"{label}: {self.describe(v)}" for v in {*variables} if not self.is_local(v)]
            modes = self.by_opcode["ExecutionMode"] + self.by_opcode["ExecutionModeId"]
            facts += {
                f"{label}: {' '.join(map(self.describe, mode.operands[1:]))}"
                for mode in modes
                if mode.operands[0] == function
            }
        for opcode, instructions in self.by_opcode.items():
            for instruction in instructions:
                kinds = {d[0] for d in self.decorations.get(instruction.result, [])}
                if opcode != "DecorationGroup" and kinds & {"Binding", "SpecId"}:
                    facts.append(self.describe(instruction.result))
                elif "Constant" in opcode and "BuiltIn" in kinds:
                    facts.append(f"size {self.describe(instruction.result)}")
        return Counter(facts)

    def root(self, pointer: str) -> Instruction:
        while DERIVED.fullmatch((source := self.definitions[pointer]).opcode):
            pointer = source.operands[1]
        return source

    def is_non_semantic(self, instruction: Instruction) -> bool:
        if not instruction.opcode.startswith("ExtInst"):
            return False
        name = self.definitions[instruction.operands[1]].operands[0]
        return "NonSemantic" in name or "DebugInfo" in name

    def live_instructions(self) -> list[Instruction]:
        """Those that an effect or a branch of some entry point depends on."""
        pending = [entry.operands[1] for entry in self.by_opcode["EntryPoint"]]
        stores: dict[str, list[Instruction]] = defaultdict(list)
        live: list[Instruction] = []
        seen: set[str] = set()

        def keep(instruction: Instruction) -> None:
            live.append(instruction)
            pending.extend(operand for operand in instruction.operands if operand[0] == "%")

        while pending:
            if (name := pending.pop()) in seen:
                continue
            seen.add(name)
            for instruction in [*stores.pop(name, []), self.definitions[name]]:
                keep(instruction)
            for instruction in self.functions.get(name, []):
                if instruction.opcode == "Store":
                    target = self.root(instruction.operands[0]).result
                    if target not in seen and self.is_local(target):
                        stores[target].append(instruction)
                        continue
                if not instruction.result:
                    keep(instruction)
                elif EFFECTS.fullmatch(instruction.opcode):
                    pending.append(instruction.result)
        return live

    def summarize(self, instruction: Instruction) -> Iterator[str]:
        opcode, result, operands = instruction
        if opcode == "ExtInst":
            opcode, operands = operands[2], [operands[0], *operands[3:]]
        literals = " ".join(operand for operand in operands if operand[0] not in '%"')
        notes = {d[0] for d in self.decorations.get(result, [])}
        if opcode in ("Load", "Store"):
            pointer = operands[opcode == "Load"]
            source = self.root(pointer)
            kind = self.definitions[self.definitions[pointer].operands[0]].operands[0]
            if kind not in LOCAL:
                target = self.describe(source.result) if source.opcode == "Variable" else kind
                yield f"{opcode} {literals.replace('None', '')} {target}"
            notes &= {"NonUniform"} if kind not in LOCAL else set()
        elif opcode == "PtrAccessChain":
            base = self.definitions[operands[1]].operands[0]
            yield f"{opcode} {self.decorations[base]}"
        elif opcode.endswith("Merge") and literals != "None":
            yield f"{opcode} {literals}"
        elif REWRITTEN.fullmatch(opcode):
            notes &= {"NonUniform"} if opcode.endswith("AccessChain") else set()
        elif opcode.endswith("Barrier"):
            yield f"{opcode} {' '.join(map(self.describe, operands))}"
        else:
            # A signed instruction may move to signed types.
            kind = self.describe(operands[0]) if result else ""
            yield f"{opcode} {literals} " + re.sub(r"(TypeInt\(\d+), \d", r"\1", kind)
        yield from (f"{note} on {opcode.removeprefix('InBounds')}" for note in notes)

    def mix(self) -> set[str]:
        inside = {id(i) for body in self.functions.values() for i in body}
        return {
            fact
            for instruction in self.live_instructions()
            if id(instruction) in inside and not self.is_non_semantic(instruction)
            for fact in self.summarize(instruction)
        }

    def capabilities(self) -> set[str]:
        return {instruction.operands[0] for instruction in self.by_opcode["Capability"]}


def differences(before: Module, after: Module, is_checked: bool) -> Iterator[str]:
    old, new = before.interface(), after.interface()
    yield from (f"the interface lost {fact}" for fact in old - new)
    gained = list(new - old)
    if is_checked:
        # Checks may add the report buffer, builtins and the workgroup's flags.
        gained = [fact for fact in gained if not re.search("BuiltIn|, Workgroup[,)]", fact)]
        bindings = {tuple(re.findall(r"(?:Binding|DescriptorSet) \d+", fact)) for fact in gained}
        if len(bindings) == 1 and bindings != {()}:
            gained = []
    else:
        added = after.capabilities() - before.capabilities()
        yield from (f"it needs the new capability {name}" for name in sorted(added))
    yield from (f"the interface gained {fact}" for fact in gained)
    yield from (f"the code lost {fact}" for fact in sorted(before.mix() - after.mix()))


def run(*command: Any) -> str:
    """Returns why the command failed, or nothing if it did not."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return "it timed out"
    output = (done.stderr + done.stdout).decode(errors="replace").strip()
    return f"exit status {done.returncode}: {output}" if done.returncode else ""


def validate(options: argparse.Namespace, validator: str, path: Path) -> str:
    return run(validator, *shlex.split(options.validator_flags), path)


@dataclass
class Verdict:
    problems: dict[str, list[str]] = field(default_factory=dict)
    ratios: dict[str, float] = field(default_factory=dict)
    fails_newest: bool = False


def judge(options: argparse.Namespace, source: Path) -> Verdict:
    verdict = Verdict()
    before = Module(source)
    validators = ["spirv-val"]
    if options.newest_spirv_val:
        verdict.fails_newest = bool(validate(options, options.newest_spirv_val, source))
        validators += [options.newest_spirv_val] * (not verdict.fails_newest)
    for index, mode in enumerate(options.mode):
        output = source.parent / str(index) / source.name
        errors = []
        if not output.exists():
            errors.append(run(options.compiler, source, "-o", output, *shlex.split(mode)))
            errors[0] = errors[0] or "it compiles alone, but did not with the others"
        errors = errors or [e for tool in validators if (e := validate(options, tool, output))]
        if not errors:
            errors += differences(before, Module(output), "--bounds=off" not in mode)
            verdict.ratios[mode] = output.stat().st_size / source.stat().st_size
        verdict.problems[mode] = errors
    return verdict


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, help="files, and folders to search for *.spv")
    add("--compiler", default="shader-compile")
    add("--mode", action="append", help=f"flags to compile with; by default each of {MODES}")
    add("--validator-flags", default="--target-env vulkan1.3", help="what counts as valid")
    add(
        "--newest-spirv-val",
        default=os.environ.get("SHADER_NEWEST_SPIRV_VAL"),
        help="a second validator, which an output must pass if its input does",
    )
    add("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    options.mode = options.mode or MODES
    return options


def main() -> int:
    options = parse_options()
    found = [f for p in options.paths for f in (sorted(p.rglob("*.spv")) if p.is_dir() else [p])]
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor(options.jobs) as pool:
        reasons = pool.map(partial(validate, options, "spirv-val"), found)
        valid = [path for path, reason in zip(found, reasons, strict=True) if not reason]
        if not valid:
            print(f"none of the {len(found)} files is valid")
            return 1
        # Files of different folders may share a name.
        sources = [Path(temporary, f"{index}.spv") for index in range(len(valid))]
        for source, path in zip(sources, valid, strict=True):
            source.symlink_to(path.resolve())
        for index, mode in enumerate(options.mode):
            folder = Path(temporary, str(index))
            folder.mkdir()
            output = folder if len(sources) > 1 else folder / sources[0].name
            run(options.compiler, *sources, "-o", output, *shlex.split(mode))
        verdicts = list(pool.map(partial(judge, options), sources))

    for path, verdict in zip(valid, verdicts, strict=True):
        for mode, problems in verdict.problems.items():
            for problem in problems:
                print(f"{path} ({mode}): {problem}")
    print(f"{len(valid)} of {len(found)} files are valid")
    if stricter := sum(verdict.fails_newest for verdict in verdicts):
        print(f"{stricter} of those already fail the newest spirv-val")
    for mode in options.mode:
        passed = sum(not verdict.problems[mode] for verdict in verdicts)
        ratios = [verdict.ratios[mode] for verdict in verdicts if mode in verdict.ratios] or [0]
        print(
            f"{mode}: {passed} passed, {len(valid) - passed} failed; size over the input's:"
            f" median {statistics.median(ratios):.2f}, largest {max(ratios):.2f}"
        )
    return int(any(problems for verdict in verdicts for problems in verdict.problems.values()))


if __name__ == "__main__":
    sys.exit(main())
