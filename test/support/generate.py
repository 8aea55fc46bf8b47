"""Seeded random programs that always end and have exactly one right result."""

from collections.abc import Callable
from random import Random

from .builder import Label, shapes_of
from .evaluate import Outcome, TooLongError, UnsafeAccessError, evaluate
from .program import Block, Edge, Function, Op, Program, Role, Value, to_mlir
from .statements import BUFFER_TYPE, LOCAL_TYPE, Plan, Statements

FAMILIES = ("flow", "barrier")
MAXIMUM_DEPTH = 4


class _FunctionGenerator(Statements):
    def __init__(self, plan: Plan, uniform: bool, budget: int) -> None:
        super().__init__(plan, uniform)
        self.budget = budget
        """How many more statements the function may have."""
        self.depth = 0
        self.results: list[Value] = []
        self.return_op = "func.return"
        self.cleanups: list[Label] = []
        self.cf_weight = self.random.choice([0, 1, 1, 3])

    def statement(self) -> None:
        choices: dict[Callable[[], None], float] = {
            self.arithmetic: 5,
            self.load: 2,
            self.store: 1,
            self.observe: 3,
            self.assertion: 1.5,
            self.checked_division: 0.3,
            self.guarded_abort: 0.5,
            self.print: 0.5,
            self.call: 1,
        }
        if self.uniform:
            choices |= {self.barrier: 3, self.exchange: 3, self.narrow_to_uniform: 1}
        if self.depth < MAXIMUM_DEPTH and self.budget > 0:
            choices |= {self.scf_if: 2, self.scf_for: 1.5, self.scf_while: 1, self.scf_switch: 0.7}
            if not self.in_region:
                forms = {self.cf_if: 2, self.cf_loop: 3, self.cf_switch: 1, self.graph: 2.5}
                choices |= {form: weight * self.cf_weight for form, weight in forms.items()}
        if not self.in_region and self.cf_weight:
            choices |= {self.jump: 2 * len(self.exits), self.fail: 1.5, self.spin: 0.1}
        self.budget -= 1
        self.random.choices(list(choices), list(choices.values()))[0]()

    def body(self, most: int = 3) -> None:
        self.depth += 1
        for _ in range(self.random.randint(0, most)):
            if self.budget > 0 or self.chance(0.3):
                self.statement()
        self.depth -= 1

    def any_uniformity(self) -> bool:
        return self.uniform and self.chance(0.7)

    def guarded_abort(self) -> None:
        condition, arm = self.rarely(), self.new_block()
        with self.construct(False), self.region(arm):
            self.abort()
            if self.chance(0.3):
                self.observe()
            self.add(Op("scf.yield"))
        self.add(Op("scf.if", [condition], regions=[arm]))

    def scf_arms(self, op: Op, count: int) -> None:
        op.regions = [self.new_block() for _ in range(count)]
        for arm in op.regions:
            with self.region(arm):
                self.body()
                self.add(Op("scf.yield", self.pick_for(op.results)))
        self.add(op)

    def scf_if(self) -> None:
        with self.construct(self.any_uniformity()):
            results = [self.fresh(*shape) for shape in self.pick_shapes(2)]
            op = Op("scf.if", [self.pick("i1", self.uniform)], results)
            self.scf_arms(op, 2 if results else self.random.randint(1, 2))

    def scf_switch(self) -> None:
        with self.construct(self.any_uniformity()):
            results = [self.fresh(*shape) for shape in self.pick_shapes(2)]
            selector = self.to_index(self.apply("andi", self.pick(uniform=self.uniform), 3))
            cases = self.random.sample(range(5), self.random.randint(0, 3))
            self.scf_arms(Op("scf.index_switch", [selector], results, cases), len(cases) + 1)

    def trip_count(self) -> Value:
        if self.chance(0.5):
            return self.constant(self.random.choice([0, 1, 2, 2, 3, 3, 4]))
        return self.apply("remui", self.pick(uniform=self.uniform), 5)

    def scf_for(self) -> None:
        with self.construct(self.any_uniformity()):
            type_ = self.random.choice(["index", "index", "i32"])
            start = self.random.choice([0, 0, 1, 2] if type_ == "index" else [0, 1, -2, 2**30])
            upper = self.apply("addi", self.trip_count(), start - self.chance(0.15))
            if type_ == "index":
                upper = self.emit("arith.index_cast", upper, type_="index")
            step = self.constant(self.random.choice([1, 1, 1, 2]), type_)
            block = self.new_block([(type_, True), *self.pick_shapes()])
            counter, *carried = block.arguments
            operands = [self.constant(start, type_), upper, step, *self.pick_for(carried)]
            with self.region(block):
                if type_ == "index":
                    self.keep(self.emit("arith.index_cast", counter, type_="i32"))
                self.body(4)
                self.add(Op("scf.yield", self.pick_for(carried, carried)))
            results = [self.fresh(*shape) for shape in shapes_of(carried)]
            self.add(Op("scf.for", operands, results, regions=[block]))

    def has_fuel(self, fuel: Value) -> Value:
        some = self.compare("sgt", fuel, 0)
        if self.chance(0.6):
            return some
        return self.emit("arith.andi", some, self.pick("i1", self.uniform))

    def scf_while(self) -> None:
        with self.construct(self.any_uniformity()):
            before = self.new_block([("i32", True), *self.pick_shapes()])
            after = self.new_block([("i32", True), *self.pick_shapes()])
            fuel, *carried = before.arguments
            left, *forwarded = after.arguments
            operands = [self.trip_count(), *self.pick_for(carried)]
            with self.region(before):
                self.body(2)
                passed = self.pick_for(forwarded, carried)
                self.add(Op("scf.condition", [self.has_fuel(fuel), fuel, *passed]))
            with self.region(after):
                self.body()
                passed = self.pick_for(carried, forwarded)
                self.add(Op("scf.yield", [self.apply("subi", left, 1), *passed]))
            results = [self.fresh(*shape) for shape in shapes_of(after.arguments)]
            self.add(Op("scf.while", operands, results, regions=[before, after]))

    def leave(self, target: Label | None) -> None:
        if target:
            return self.branch(self.edge_to(target))
        self.add(Op(self.return_op, self.pick_for(self.results)))

    def leave_if(self, condition: Value, target: Label | None) -> None:
        side, onward = self.label(), self.label()
        if target and self.chance(0.5):
            self.branch_if(condition, self.edge_to(target), self.edge_to(onward))
        else:
            self.branch_if(condition, self.edge_to(side), self.edge_to(onward))
            self.place(side)
            self.body(2)
            self.leave(target)
        self.place(onward)

    def jump(self) -> None:
        """An early return, or a break or continue of any enclosing construct."""
        condition = self.pick("i1", self.uniform)
        if self.chance(0.7):
            condition = self.emit("arith.andi", condition, self.pick("i1", self.uniform))
        self.leave_if(condition, self.random.choice(self.exits))

    def fail(self) -> None:
        """A branch to a block that cleans up and aborts, which other such branches share."""
        condition = self.rarely()
        with self.construct(False):
            if not self.cleanups or self.chance(0.3):
                self.cleanups.append(self.label(self.pick_shapes(2)))
            self.leave_if(condition, self.random.choice(self.cleanups))

    def spin(self) -> None:
        endless, onward = self.label(), self.label()
        self.branch_if(self.rarely(), self.edge_to(endless), self.edge_to(onward))
        self.place(endless)
        self.leave(endless)
        self.place(onward)

    def cf_if(self) -> None:
        with self.construct(self.any_uniformity()):
            merge = self.label(self.pick_shapes())
            arms = [self.label(self.pick_shapes(1)) for _ in range(self.random.randint(1, 2))]
            condition = self.pick("i1", self.uniform)
            self.branch_if(condition, *map(self.edge_to, [*arms, merge][:2]))
            for arm in arms:
                self.place(arm)
                self.body()
                self.leave(merge)
            self.place(merge)

    def switch(self, selector: Value, edges: list[Edge]) -> None:
        cases = self.random.sample([0, 1, 2, 3, -1], len(edges) - 1)
        self.add(Op("cf.switch", [selector], attribute=cases, edges=edges))

    def selector(self) -> Value:
        return self.apply("remsi", self.pick(uniform=self.uniform), 4)

    def cf_switch(self) -> None:
        with self.construct(self.any_uniformity()):
            labels = [self.label(self.pick_shapes(2)) for _ in range(self.random.randint(2, 4))]
            self.exits.append(labels[-1])
            targets = self.random.choices(labels, k=self.random.randint(1, 5))
            self.switch(self.selector(), [self.edge_to(target) for target in targets])
            for index, arm in enumerate(labels[:-1]):
                self.place(arm)
                self.body(2)
                self.leave(labels[index + 1 if self.chance(0.3) else -1])
            self.place(labels[-1])

    def cf_loop(self) -> None:
        with self.construct(self.any_uniformity()):
            # Invocations may part ways behind an iteration's last barrier, up to the latch.
            uniform_latch = self.chance(0.75)
            header = self.new_block([("i32", True), *self.pick_shapes()])
            fuel, *carried = header.arguments
            merge = self.label(self.pick_shapes())
            self.branch(Edge(header, [self.trip_count(), *self.pick_for(carried)]))
            self.enter(header, self.scope)
            latch = self.label([(t, u and uniform_latch) for t, u in self.pick_shapes(2)])
            self.exits.append(merge)
            tests_first = self.chance(0.6)
            if tests_first:
                self.leave_if(self.apply("xori", self.has_fuel(fuel), 1), merge)
            self.exits.append(latch)
            self.body(4)
            with self.construct(uniform_latch):
                self.exits.append(latch)
                self.body(2)
                self.leave(latch)
            self.place(latch)
            back = Edge(header, [self.apply("subi", fuel, 1), *self.pick_for(carried, carried)])
            if tests_first:
                self.branch(back)
            else:
                self.branch_if(self.has_fuel(fuel), back, self.edge_to(merge))
            self.place(merge)

    def graph(self) -> None:
        """Any graph. A node's first successor lies ahead, and is taken once the fuel is gone."""
        with self.construct(self.any_uniformity()):
            count = self.random.randint(2, 6)
            merge = self.label(self.pick_shapes())
            nodes = [self.new_block([("i32", True), *self.pick_shapes()]) for _ in range(count)]
            successors = {-1: [0, *self.random.choices(range(count), k=self.random.randint(0, 2))]}
            for node in range(count):
                ahead = node + 1 if self.chance(0.6) else self.random.randint(node + 1, count)
                others = self.random.choices(
                    range(count + 1), k=self.random.choice([0, 1, 1, 1, 3])
                )
                successors[node] = [ahead, *others]

            self.end_node(-1, successors[-1], nodes, merge)
            scopes = {-1: self.scope}
            for node, dominator in _immediate_dominators(successors):
                self.enter(nodes[node], scopes[dominator])
                self.body(2)
                self.end_node(node, successors[node], nodes, merge)
                scopes[node] = self.scope
            self.place(merge)

    def end_node(self, node: int, targets: list[int], nodes: list[Block], merge: Label) -> None:
        if node < 0:
            fuel, carried = self.constant(self.random.randint(2, 6)), []
        else:
            fuel, *carried = nodes[node].arguments
        loops = min(targets) <= node
        if loops:
            fuel = self.apply("subi", fuel, 1)
        edges = [
            Edge(nodes[target], [fuel, *self.pick_for(nodes[target].arguments[1:], carried)])
            if target < len(nodes)
            else self.edge_to(merge)
            for target in targets
        ]
        if len(edges) == 1:
            self.branch(edges[0])
        elif len(edges) == 2:
            condition = self.has_fuel(fuel) if loops else self.pick("i1", self.uniform)
            self.branch_if(condition, edges[1], edges[0])
        elif loops:
            default = self.constant(9)
            self.switch(
                self.emit("arith.select", self.has_fuel(fuel), self.selector(), default), edges
            )
        else:
            self.switch(self.selector(), edges)

    def finish(self, name: str, must_call: list[Function]) -> Function:
        synchronizes = self.uniform
        while self.budget > 0 or must_call:
            if must_call and self.chance(2 / max(self.budget, 2)):
                self.call(must_call.pop())
            else:
                self.statement()
        if self.uniform and self.return_op == "shader.return" and self.chance(0.5):
            # With no barrier ahead, invocations may return on their own.
            self.uniform = False
            self.body()
        self.observe()
        self.leave(None)

        self.uniform = False
        for index, cleanup in enumerate(self.cleanups):
            self.place(cleanup)
            if self.chance(0.7):
                self.observe()
            if later := self.cleanups[index + 1 :] if self.chance(0.4) else []:
                self.leave(self.random.choice(later))
            else:
                self.abort()
                self.add(Op("ub.unreachable"))
        entry, *rest = self.blocks
        if self.chance(0.2):
            self.random.shuffle(rest)
        return Function(name, [entry, *rest], self.results, synchronizes)


def _immediate_dominators(successors: dict[int, list[int]]) -> list[tuple[int, int]]:
    """Each node with its dominator, dominators first. -1 is the root, and dominates dead nodes."""

    def reachable_without(removed: int | None) -> set[int]:
        seen, pending = set(), [-1]
        while pending:
            if (node := pending.pop()) not in seen and node != removed:
                seen.add(node)
                pending += successors.get(node, [])
        return seen

    nodes = [node for node in successors if node >= 0]
    live = reachable_without(None)
    dominated = {node: live - reachable_without(node) - {node} for node in nodes}
    above = {node: [other for other in nodes if node in dominated[other]] for node in nodes}
    nodes.sort(key=lambda node: len(above[node]))
    return [(node, max(above[node], key=nodes.index, default=-1)) for node in nodes]


def _helper(plan: Plan, with_tiles: bool, budget: int) -> Function:
    generator = _FunctionGenerator(plan, with_tiles and plan.random.random() < 0.6, budget)
    fresh = generator.fresh
    generator.invocation, generator.lane = fresh("i32", False), fresh("i32", False)
    memories = [(BUFFER_TYPE, Role.SOURCE), (BUFFER_TYPE, Role.RESULTS)]
    memories += [(LOCAL_TYPE, role) for role in (Role.LOCAL, Role.TABLE) if generator.chance(0.25)]
    if with_tiles:
        memories.append((f"memref<{plan.group_size}xi32>", Role.TILE))
    generator.block.arguments = generator.scope = [
        generator.invocation,
        generator.lane,
        *(fresh(type_, False, role) for type_, role in memories),
        *(fresh(*shape) for shape in [("i32", True), *generator.pick_shapes(2)]),
    ]
    generator.results = [fresh(*shape) for shape in generator.pick_shapes()]
    return generator.finish(f"f{len(plan.functions)}", [])


def _entry(plan: Plan, with_tiles: bool, budget: int) -> Function:
    generator = _FunctionGenerator(plan, with_tiles, budget)
    generator.return_op = "shader.return"
    position, group = Value("%id", "vector<3xi32>"), Value("%group", "vector<3xi32>", True)
    generator.lane = Value("%lane", "i32")
    source = Value("%src", BUFFER_TYPE, role=Role.SOURCE)
    tiles = [
        Value(name, f"memref<{plan.group_size}xi32>", role=Role.TILE)
        for name in (["%tile", "%spare"] if with_tiles else [])
    ]
    results = Value("%dst", BUFFER_TYPE, role=Role.RESULTS)
    generator.scope = [position, group, generator.lane, source, results, *tiles]
    generator.block.arguments = generator.scope

    generator.invocation = generator.emit("vector.extract", position, type_="i32", attribute=0)
    first = generator.emit("vector.extract", group, type_="i32", attribute=0)
    for start in (generator.invocation, first) if with_tiles else (generator.invocation,):
        index = generator.to_index(generator.apply("addi", start, plan.random.randrange(200)))
        word = generator.read(source, index, start.uniform)
        generator.keep(generator.apply("muli", word, plan.random.getrandbits(31) | 1))
    for tile in tiles:
        if generator.chance(0.8):
            index = generator.to_index(generator.lane)
            generator.add(Op("memref.store", [generator.pick(), tile, index]))
    return generator.finish("main", plan.functions[:])


def _defuse(op: Op) -> None:
    """Makes an access harmless. No static rule could allow as many orders of accesses."""
    op.name, op.operands, op.attribute = "arith.constant", [], 5
    op.results = op.results or [Value(f"%removed{op.line}", "i32")]


def generate(family: str, seed: int, size: int, may_abort: bool) -> tuple[Program, Outcome]:
    """A program of about `size` statements, with its result. Only `barrier` has barriers."""
    random = Random(f"{family} {seed}")
    with_tiles = family == "barrier"
    while True:
        groups, group_size = random.choice([(3, 4), (3, 4), (2, 10)] if with_tiles else [(1, 16)])
        rate = random.choice([0.004, 0.015, 0.04] if with_tiles else [0.01, 0.04, 0.1])
        plan = Plan(random, groups, group_size, rate if may_abort else 0.001)
        helpers = random.randint(0, min(3, size // 4))
        for _ in range(helpers):
            plan.functions.append(_helper(plan, with_tiles, size // (2 * helpers)))
        entry = _entry(plan, with_tiles, size // 2 if helpers else size)
        program = Program([*plan.functions, entry], groups, group_size)
        to_mlir(program)
        while True:
            try:
                outcome = evaluate(program)
            except UnsafeAccessError as error:
                _defuse(error.op)
            except TooLongError:
                break
            else:
                if may_abort or not outcome.aborts:
                    return program, outcome
                break
