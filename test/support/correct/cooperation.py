"""Draws the statements in which invocations work together: exchanges, waits and matrices."""

from dataclasses import replace

from .expressions import under
from .interface import OPERAND_ELEMENTS, READY_WORDS, TILE_ELEMENTS
from .model import MATRIX_SIZE, SUBGROUP_SIZE, Level, Scope, Value
from .statements import DEEPEST, MOST_LOOPS, Form, Lines, Statements, braced, hashed

_STORAGE = "gl_StorageSemanticsBuffer | gl_StorageSemanticsShared"
_SUBGROUP = f"gid / {SUBGROUP_SIZE}u"
"""The number of a subgroup in the dispatch."""


class Cooperation(Statements):
    is_main = False
    """Whether the function that is being written runs only once."""
    has_uneven_barriers = False
    """Whether the subgroups of a workgroup may pass different numbers of subgroup barriers."""
    matrix_ops_left = 4
    """Lavapipe takes as long to compile one as it does for most whole programs."""

    def forms(self, scope: Scope) -> list[Form]:
        allowed = self.interface.allowed
        nests = self.budget > 0 and scope.depth < DEEPEST
        barriers, waits = "barriers" in allowed, "waits" in allowed and nests
        is_whole = scope.control <= Level.SUBGROUP
        matrices = "matrices" in allowed and is_whole and self.matrix_ops_left > 0
        return [
            *super().forms(scope),
            (1 * (barriers and is_whole), lambda: [self._barrier(scope, self._group(scope))]),
            (4 * (barriers and is_whole and nests), lambda: self._exchange(scope)),
            (1.5 * waits, lambda: self._wait_for_host(scope)),
            (1.5 * (waits and is_whole), lambda: self._wait_after_signal(scope)),
            (1.5 * (waits and is_whole), lambda: self._wait_in_rounds(scope)),
            (1.5 * waits, lambda: self._wait_for_earlier_subgroup(scope)),
            (25 * (matrices and nests and not scope.matrices), lambda: self._with_matrices(scope)),
            (4 * (matrices and bool(scope.matrices)), lambda: self._matrix_op(scope)),
        ]

    def _group(self, scope: Scope) -> Level:
        return scope.control if self.chance(0.7) else Level.SUBGROUP

    def _barrier(self, scope: Scope, group: Level) -> str:
        """Orders the group's accesses to shared memory and coherent buffers."""
        assert group <= Level.SUBGROUP
        self.features.add("barriers")
        self.has_uneven_barriers |= scope.control != Level.WORKGROUP
        if "vulkan model" in self.interface.allowed and self.chance(0.7):
            name = "gl_ScopeWorkgroup" if group == Level.WORKGROUP else "gl_ScopeSubgroup"
            return f"controlBarrier({name}, {name}, {_STORAGE}, gl_SemanticsAcquireRelease);"
        if group == Level.SUBGROUP:
            return "subgroupBarrier();"
        fence = self.random.choice(["memoryBarrierBuffer", "groupMemoryBarrier", "memoryBarrier"])
        return f"{fence}(); barrier(); {fence}();"

    def _exchange(self, scope: Scope) -> Lines | None:
        """Between two barriers nobody writes some cells, and so anybody may read them."""
        shared = replace(scope, cells=tuple(cells for cells in scope.cells if cells.is_exchanged))
        if not (cells := self.cells(shared, writes=True)):
            return None
        group = self._group(scope)
        inner = replace(
            scope,
            published=(*scope.published, (cells, group)),
            banned=scope.banned | {cells.name},
            jumps=(),
        )
        return [
            f"{self.own_cell(scope, cells)} = {self.number(scope)};",
            self._barrier(scope, group),
            *braced("", self.block(inner)),
            self._barrier(scope, group),
        ]

    def _new_flag(self, unit: str) -> str:
        """The index of a word of `flags` that serves one wait of each workgroup or subgroup."""
        self.features.add("waits")
        self.interface.flag_count += 1
        return f"{(self.interface.flag_count - 1) * self.interface.subgroups}u + {unit}"

    def _group_flag(self, scope: Scope, group: Level) -> tuple[str, Lines]:
        """A flag, and code in which one invocation of the group adds 1 to it for all to see."""
        is_workgroup = group == Level.WORKGROUP
        size = self.interface.size if is_workgroup else SUBGROUP_SIZE
        index = self._new_flag("gl_WorkGroupID.x" if is_workgroup else _SUBGROUP)
        add = self.random.choice([f"flags[{index}] += 1u;", f"atomicAdd(flags[{index}], 1u);"])
        signal = f"if (lid % {size}u == {self.affine(scope, group, size - 1)}) {add}"
        view = self.random.choice(["flags", "seen", "seen"])
        return f"{view}[{index}]", [
            self._barrier(scope, group),
            signal,
            self._barrier(scope, group),
        ]

    def _spin(self, goes_on: str, body: Lines) -> Lines:
        form = self.random.choice(["while", "while", "do", "break", "variable"])
        if form == "while":
            return braced(f"while ({goes_on})", body)
        if form == "do":
            return braced("do", body, f"while ({goes_on});")
        if form == "break":
            return braced("for (;;)", [f"if (!({goes_on})) break;", *body])
        name = self.name("waiting")
        return [f"bool {name} = true;", *braced(f"while ({name})", [f"{name} = {goes_on};", *body])]

    def _idle(self, scope: Scope) -> Lines:
        if scope.loops < MOST_LOOPS and self.chance(0.3):
            return self.block(replace(scope, jumps=(), loops=scope.loops + 1), 1)
        return self.random.choice([[], ["memoryBarrierBuffer();"], ["acc++;"]])

    def _wait_for_host(self, scope: Scope) -> Lines:
        self.features.add("waits")
        index = self.affine(scope, self.level(scope), READY_WORDS - 1)
        return self._spin(f"ready[{index}] == 0u", self._idle(under(scope, index)))

    def _wait_after_signal(self, scope: Scope) -> Lines:
        group = self._group(scope)
        flag, signal = self._group_flag(scope, group)
        idle = self._idle(replace(scope, control=group))
        return [*signal, *self._spin(f"{flag} == 0u", idle)]

    def _wait_in_rounds(self, scope: Scope) -> Lines | None:
        """Each iteration lets another invocation move the flag, so the loop must load it anew."""
        if scope.loops >= MOST_LOOPS:
            return None
        group, goal = self._group(scope), self.name("goal")
        flag, signal = self._group_flag(replace(scope, control=group), group)
        idle = self._idle(replace(scope, control=group))
        # The count of rounds turns a stale flag into a wrong result, rather than a hang.
        return [
            f"uint {goal} = {flag} + {self.below(scope, group, 4)}, {goal}_rounds = 0u;",
            *self._spin(f"{flag} < {goal} && {goal}_rounds++ < 8u", [*signal, *idle]),
        ]

    def _wait_for_earlier_subgroup(self, scope: Scope) -> Lines | None:
        """Vulkan does not promise that this ends, but lavapipe runs subgroups in order."""
        if not self.is_main or scope.loops or scope.control != Level.WORKGROUP:
            return None
        own = self._new_flag(_SUBGROUP)
        if "vulkan model" in self.interface.allowed:
            order = "gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_Semantics"
            poll, acquire = f"atomicLoad(flags[{own} - 1u], {order}Acquire)", []
            release = [f"atomicStore(flags[{own}], 1u, {order}Release);"]
        else:
            poll, acquire = f"atomicOr(flags[{own} - 1u], 0u)", ["memoryBarrierBuffer();"]
            release = ["memoryBarrierBuffer();", f"atomicExchange(flags[{own}], 1u);"]
        receive = [*self._spin(f"{poll} == 0u", []), *acquire, hashed(f"mail[{own} - 1u]")]
        return [
            *braced(f"if (lid >= {SUBGROUP_SIZE}u)", receive),
            *braced(f"if (lid % {SUBGROUP_SIZE}u == 0u)", [f"mail[{own}] = acc;", *release]),
        ]

    def _layout(self) -> str:
        order = self.random.choice(["Row", "Column"])
        return f"gl_CooperativeMatrixLayout{order}Major"

    def _load_matrix(self, scope: Scope, name: str) -> str:
        tile = self.below(scope, Level.SUBGROUP, OPERAND_ELEMENTS // TILE_ELEMENTS)
        place = f"operands, {tile} * {TILE_ELEMENTS}u, {MATRIX_SIZE}u"
        return f"coopMatLoad({name}, {place}, {self._layout()});"

    def _use_matrix(self, scope: Scope, name: str) -> Lines:
        if self.chance(0.7):
            j = self.name("j")
            return [
                f"for (int {j} = 0; {j} < {name}.length(); {j}++) {hashed(f'uint({name}[{j}])')}"
            ]
        first = self.interface.tile_count * self.interface.subgroups
        self.interface.tile_count += 1
        place = f"products, ({first}u + {_SUBGROUP}) * {TILE_ELEMENTS}u, {MATRIX_SIZE}u"
        self.has_uneven_barriers |= scope.control != Level.WORKGROUP
        # The barrier orders this store before the same one in a later iteration or call.
        return [f"coopMatStore({name}, {place}, {self._layout()});", "subgroupBarrier();"]

    def _with_matrices(self, scope: Scope) -> Lines:
        suffix = self.name("")
        self.matrix_ops_left -= 2
        self.budget += 2
        lines = [f"MatrixC c{suffix} = MatrixC(0);"]
        for letter in "AB":
            name = letter.lower() + suffix
            if self.chance(0.3):
                lines += [f"Matrix{letter} {name};", self._load_matrix(scope, name)]
            else:
                lines.append(f"Matrix{letter} {name} = Matrix{letter}({self._scalar(scope)} + 1u);")
        inner = replace(scope, matrices=suffix, depth=scope.depth - 1)
        lines += self.loop(inner) or braced("", self.block(inner))
        return lines + self._use_matrix(scope, f"c{suffix}")

    def _scalar(self, scope: Scope) -> Value:
        return self.below(scope, Level.SUBGROUP, 4)

    def loop_body(self, scope: Scope, level: Level, *values: Value) -> Lines:
        if not scope.matrices or level > Level.SUBGROUP or self.matrix_ops_left <= 0:
            return super().loop_body(scope, level, *values)
        step = self._matrix_op(replace(scope, control=level, loops=scope.loops + 1))
        body = super().loop_body(scope, level, *values)
        return step + body if self.chance(0.7) else body + step

    def _matrix_op(self, scope: Scope) -> Lines:
        a, b, c = (letter + scope.matrices for letter in "abc")
        self.matrix_ops_left -= 1
        self.features.update(["matrix ops in loops"] * (scope.loops > 0))
        forms: list[Form] = [
            (8, lambda: [f"{c} = coopMatMulAdd({a}, {b}, {c});"]),
            (1, lambda: [self._load_matrix(scope, self.random.choice([a, b]))]),
            (1, lambda: [f"{c} = {c} + MatrixC({self._scalar(scope)});"]),
            (1, lambda: self._use_matrix(scope, c)),
        ]
        return self.pick(forms)
