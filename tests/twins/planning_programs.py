"""Writes random planning programs."""

from tests.twins.programs import FIELDS, Scope, Writer, fact, listed


class PlanningWriter(Writer):
    """`level` always has one fact, and `item` at most one for each name, so they can settle hidden variables."""

    def __init__(self, rng):
        super().__init__(rng, rng.choice((2, 3, 3)), {name: kinds for name, kinds in FIELDS.items() if name != "t"})
        self.depth = self.pick(0, 1, 1, 2)
        self.changing = ["p", *rng.sample(["flag", "q", "tag", self.pick("e", "owns")], self.pick(1, 2))]
        self.asserted["level"] = self.readable["level"] = "n"

    def domain(self):
        """Everything but the goal."""
        lines = self.vocabulary(self.pick(0, 0, 1), self.pick(0, 1, 1), min(self.depth, 1))
        costs = self.pick([""], ["", 0, 2, 3], ["", 2, 5], [0, 0.5, 1.25, 0.1, 2], ["", 0, 2, "computed", "computed"])
        lines += [self.operator(f"o{number}", self.pick(*costs)) for number in self.some(3, 5)]
        facts = self.random_facts([name for name in self.asserted if name not in ("item", "level")])
        facts += ["level(0)", *(fact("item", (name, self.pick(*self.values["n"]))) for name in self.values["s"][:2])]
        return self.program(lines, facts)

    def operator(self, name, cost):
        scope, parameters, conditions, effects = Scope(self.depth), [], [], []
        for _ in range(self.pick(0, 1, 1, 1, 2)):
            variable = scope.new(self.pick("n", "n", "s"))
            if self.chance(0.5):
                parameters.append(f"{variable}: {'number' if scope.kinds[variable] == 'n' else 'letter'}")
            else:
                parameters.append(variable)
                conditions.append(self.binder(scope, variable))
        for settle in self.rng.sample(
            [self._level, self._level, self._item, self._computed, self._move], self.pick(1, 1, 2)
        ):
            settle(scope, conditions, effects)
        if cost == "computed":
            cost = self.pick(self.term("n", scope), f"{self.atom('n', scope)} / 2 + 1", "count(p(_))")
        effects += [self.effect(scope, self.changing) for _ in self.some(0 if effects else 1, 2)]
        # What these bind is not settled, so no effect may use it.
        conditions += [
            self.pick(self.filter, self.filter, self.pattern)(scope.inner(label="c")) for _ in self.some(0, 1)
        ]
        self.rng.shuffle(conditions)
        self.rng.shuffle(effects)
        head = f"operator {fact(name, parameters)}" + (f" cost {cost}" if cost != "" else "")
        return head + (f"\n  if {listed(conditions)}" if conditions else "") + f"\n  then {listed(effects)}"

    def _level(self, scope, conditions, effects):
        level = scope.new("n")
        conditions.append(f"level({level})")
        if not any("not level(" in effect for effect in effects):
            guard, value = self.pick(
                (f"{level} < top", f"{level} + 1"),
                (f"{level} < top", f"{level} + 1"),
                (f"{level} > 0", f"{level} - 1"),
                ("true", f"({level} + 1) % {self.size}"),
                ("true", self.term("n", scope)),
            )
            conditions += [guard] * (guard != "true")
            effects += [f"level({value})", f"not level({self.pick(level, '_')})"]

    def _item(self, scope, conditions, effects):
        name = self.atom("s", scope)
        size, item = scope.new("n"), scope.new("f")
        conditions.append(f"item({name}, size={size}) as {item}")
        changes = f"size=({size} + 1) % {self.size}", f"size={self.term('n', scope)}", f"kind={self.term('s', scope)}"
        effects.append(f"retract {item}" if self.chance(0.2) else f"modify {item}({self.pick(*changes)})")

    def _computed(self, scope, conditions, effects):
        source, value = self.atom("n", scope), self.term("n", scope, True)
        variable = scope.new("n")
        conditions.append(self.pick(f"next({source}, {variable})", f"{variable} = {value}"))

    def _move(self, scope, conditions, effects):
        """Uses up one fact to make another."""
        old, new = (self.pick(*self.changing) for _ in range(2))
        old, new = (fact(name, [self.atom(kind, scope) for kind in self.asserted[name]]) for name in (old, new))
        conditions.append(old)
        effects += [f"not {old}", new]

    def goal(self, start, target):
        """Mostly, how the facts of a target differ from those at the start, so that it takes steps to get there."""
        literals = [fact(*each) for each in sorted(target - start)]
        literals += [f"not {fact(*each)}" for each in sorted(start - target)]
        conditions = self.rng.sample(literals, min(len(literals), self.pick(2, 5, 12, 12)))
        if conditions and self.chance(0.2):
            conditions[0] = f"({conditions[0]} or {self.filter(self.branch(Scope(1)))})"
        if self.chance(0.2):
            name = self.pick(*self.changing)
            size = sum(relation == name for relation, _ in target)
            conditions.append(
                f"count({fact(name, '_' * len(self.asserted[name]))}) {self.pick('==', '>=', '<=')} {size}"
            )
        if self.chance(0.1):
            conditions.append(f"sum(?n for p(?n)) == {sum(row[0] for relation, row in target if relation == 'p')}")
        if not conditions or self.chance(0.3):
            conditions += self.conditions(Scope(self.depth), 2)
        return f"goal {listed(conditions)}\n"
