"""The compiled rule set, with the alpha indexes from a relation's rows to its rules. Engines share it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.nodes import Conditions, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.matching.datalog.delta_rules import StratumRules
from prodsys.matching.datalog.evaluators import EvaluatedStratum
from prodsys.matching.datalog.views import rules_of
from prodsys.rules.cycle.alpha_index import AlphaIndex, Interval
from prodsys.rules.cycle.compiled_rule import CompiledRule

if TYPE_CHECKING:
    from prodsys.matching.backward.settled import GuardStratum

Entry = tuple[object, dict[int, Value], Interval | None]  # of an alpha index


class RuleSet:
    """Where conditions may be open, its `program` is the `written` one with guards."""

    def __init__(
        self,
        program: Program,
        rules: Sequence[CompiledRule],
        strata: Sequence[StratumRules | EvaluatedStratum],
        guards: GuardStratum | None = None,
    ) -> None:
        self.program, self.guards = program, guards
        self.written = guards.guarded.outline.program if guards else program
        self.rules = rules
        self.strata = strata
        self.seeds, self.probes = self._seeds(), self._probes()

    @classmethod
    def of(cls, written: Program) -> RuleSet:
        shared = {} if written.compiled is None else written.compiled
        if "rule_set" not in shared:
            program, guards = written, None
            if written.askables:
                from prodsys.matching.backward.settled import GuardStratum

                guards = GuardStratum(written)
                program = guards.guarded.program
            rules = [CompiledRule(program, rule, number) for number, rule in enumerate(program.rules)]
            strata = [guards if guards and s is guards.stratum else rules_of(program, s) for s in program.strata]
            shared.setdefault("rule_set", cls(program, rules, strata, guards))
        rule_set: RuleSet = shared["rule_set"]
        return rule_set

    def _seeds(self) -> dict[str, AlphaIndex]:
        """For each relation, the (rule, place) of the top-level patterns that a row may match."""
        entries: dict[str, list[Entry]] = {}
        for compiled in self.rules:
            for place, pattern in enumerate(compiled.patterns):
                interval = self._interval(pattern, compiled.rule.conditions)
                entries.setdefault(pattern.relation, []).append(((compiled, place), self._constants(pattern), interval))
        return {relation: AlphaIndex(found) for relation, found in entries.items()}

    def _probes(self) -> dict[str, AlphaIndex]:
        """For each relation, the (rule, number) of the probes that a row may set off."""
        entries: dict[str, list[Entry]] = {}
        for compiled in self.rules:
            for number, probe in enumerate(compiled.probes):
                entry = (compiled, number), self._constants(probe.seed), None
                entries.setdefault(probe.seed.relation, []).append(entry)
        return {relation: AlphaIndex(found) for relation, found in entries.items()}

    @cached_property
    def factless(self) -> list[CompiledRule]:
        return [compiled for compiled in self.rules if not compiled.patterns]

    @cached_property
    def first_relations(self) -> frozenset[str]:
        return frozenset(compiled.patterns[0].relation for compiled in self.rules if compiled.patterns)

    @cached_property
    def groups(self) -> frozenset[str]:
        return frozenset({"main", *(compiled.rule.group for compiled in self.rules)})

    @cached_property
    def goal(self) -> Conditions:
        return joined_goals(self.program)

    @cached_property
    def goal_reads(self) -> frozenset[str]:
        return frozenset(reads(self.program.goals, self.program.functions))

    def _value(self, term: object) -> nodes.Literal | None:
        if isinstance(term, nodes.Constant):
            return nodes.Literal(self.program.constants[term.name])
        return term if isinstance(term, nodes.Literal) else None

    def _constants(self, pattern: Pattern) -> dict[int, Value]:
        return {column: known.value for column, term in enumerate(pattern.arguments) if (known := self._value(term))}

    def _interval(self, pattern: Pattern, conditions: Conditions) -> Interval | None:
        """The bounds that tests put on one of the pattern's variables: on one with both, if there is one."""
        columns = {term.name: i for i, term in enumerate(pattern.arguments) if isinstance(term, Variable)}
        bounds: dict[int, tuple[float, float]] = {}
        for left, sign, right in _comparisons(conditions):
            for variable, other, is_left in ((left, right, True), (right, left, False)):
                known = self._value(other)
                if isinstance(variable, Variable) and variable.name in columns and known:
                    if isinstance(known.value, int | float):
                        low, high = bounds.get(columns[variable.name], (-math.inf, math.inf))
                        if sign == "==" or (sign[0] == ">") == is_left:
                            low = max(low, known.value)
                        if sign == "==" or (sign[0] == "<") == is_left:
                            high = min(high, known.value)
                        bounds[columns[variable.name]] = low, high
        intervals = [(column, low, high) for column, (low, high) in bounds.items()]
        return min(intervals, key=lambda found: (found[1] == -math.inf) + (found[2] == math.inf), default=None)


def joined_goals(program: Program) -> Conditions:
    if len(program.goals) == 1:
        return program.goals[0].conditions
    return tuple(nodes.Exists(goal.conditions, (), goal.position) for goal in program.goals)


def _comparisons(conditions: Conditions) -> Iterator[tuple[object, str, object]]:
    for condition in conditions:
        match condition:
            case nodes.Test(nodes.OperatorChain(signs, operands)) if signs[0] in nodes.COMPARISONS:
                yield from ((operands[i], sign, operands[i + 1]) for i, sign in enumerate(signs) if sign != "!=")
            case nodes.Member(element, nodes.Range(low, high)):
                yield from ((low, "<=", element), (element, "<=", high))
            case nodes.Bind(variable, value):
                yield variable, "==", value
