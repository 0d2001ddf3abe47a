"""Operators that never apply in a problem, as a fact that they need could not come even if none were ever retracted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, quote, span_of, title
from prodsys.authoring.lint.invariants import Invariants
from prodsys.authoring.lint.subject import Subject, effects_of
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads, simple_effects, variables
from prodsys.language.node_base import Node
from prodsys.language.program import DurativeAction, Operator
from prodsys.language.resolve.draft import Load
from prodsys.language.transform import walk
from prodsys.language.values import Value

_Arrival = tuple[str] | tuple[str, int, Value]  # a relation's first fact, or a value in one of its columns


class _Producer(NamedTuple):
    needs: list[nodes.Pattern]
    effect: nodes.Assert | nodes.Ask | nodes.Modify


def _patterns(conditions: nodes.Conditions) -> list[nodes.Pattern]:
    return [each for each in conditions if isinstance(each, nodes.Pattern)]


class Reachability:
    """For each field, it keeps which of the values that some pattern asks for may come."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._asked: frozenset[Value] = frozenset()
        self._columns: dict[str, list[set[Value]]] = {}

    def findings(self) -> Iterator[Finding]:
        program = self._subject.program
        steps: list[Operator | DurativeAction] = [*program.operators, *program.durative_actions]
        is_whole_problem = program.goals or program.players or program.is_hierarchical
        if not (steps and program.facts and is_whole_problem):
            return
        inputs = self._inputs()
        self._saturate(name for name, readers in inputs.items() if readers > 1 and not program.from_pddl)
        if program.from_pddl:  # a domain serves many problems, and one that can do without an input may
            is_input_meant = all(self._may_hold(goal.conditions) for goal in program.goals)
        else:
            is_input_meant = not any(self._may_hold(_all_conditions(step)) for step in steps)
        if inputs and is_input_meant:
            self._saturate(inputs)
        invariants = Invariants(self._subject, self._sources(), set(self._open_relations()))
        for step in steps:
            conditions = _all_conditions(step)
            missing = [each for each in _patterns(conditions) if self._lack(each)]
            if id(step) in self._subject.dead or self._lacks_objects(conditions):
                continue
            if missing:
                message = (
                    f"{title(step)} can never apply: no fact that matches {quote(missing[0])} is given or can come"
                )
                hint = "give such a fact, or have an operator that can apply assert one"
                yield Finding("never-applies", message, span_of(missing[0]), hint)
            elif isinstance(step, Operator):
                yield from islice(invariants.broken_by(step), 1)

    def _lacks_objects(self, conditions: nodes.Conditions) -> bool:
        """A problem may leave out a whole kind of thing."""
        kinds = (each.collection for each in conditions if isinstance(each, nodes.Member))
        return any(isinstance(kind, nodes.TypeSet) and not self._subject.program.types[kind.name] for kind in kinds)

    def _inputs(self) -> Counter[str]:
        """The declared relations that nothing gives or changes, with how many statements read each.

        Their facts may be meant to come from outside. That is believed if several read one, or nothing applies without.
        """
        program = self._subject.program
        written = {*self._subject.rows, *program.derived()}
        for _, effects in self._sources():
            written |= changed_relations(effects)
        declared = {name for name, each in program.relations.items() if each.declared or program.from_pddl}
        unwritten = declared - written
        statements = program.statements() if unwritten else ()
        return Counter(name for each in statements for name in reads(each, {}) if name in unwritten)

    def _may_hold(self, conditions: nodes.Conditions) -> bool:
        return not any(map(self._lack, _patterns(conditions)))

    def _saturate(self, inputs: Iterable[str]) -> None:
        program, fixed = self._subject.program, self._subject.fixed
        patterns = (node for node in walk(program.statements()) if isinstance(node, nodes.Pattern))
        values = (fixed.value(each) for pattern in patterns for each in pattern.arguments if each is not None)
        self._asked = frozenset(each.value for each in values if each)
        for relation, rows in self._subject.rows.items():
            self._columns[relation] = [set(self._asked.intersection(column)) for column in zip(*rows, strict=True)]
        for relation in (*inputs, *self._open_relations()):
            self._columns[relation] = [set(self._asked) for _ in program.relations[relation].fields]
        producers = list(self._producers())
        blocked: dict[_Arrival, list[int]] = {}  # each under the first thing that it lacks
        copying: dict[str, dict[int, None]] = {}  # those that apply, and pass on the values of a relation
        due = dict.fromkeys(range(len(producers)))
        while due:
            self._subject.budget.check()
            turn, due = due, {}
            for number in turn:
                needs, effect = producers[number]
                if lack := next(filter(None, map(self._lack, needs)), None):
                    blocked.setdefault(lack, []).append(number)
                    continue
                for pattern in needs if variables(effect) else ():
                    copying.setdefault(pattern.relation, {})[number] = None
                arrivals = self._produce(needs, effect)
                due.update((woken, None) for each in arrivals for woken in blocked.pop(each, ()))
                due.update(copying.get(effect.relation, {}) if arrivals else {})

    def _open_relations(self) -> Iterator[str]:
        """Those whose initial facts depend on data or on constants."""
        for _, node in self._subject.program.definitions:
            if isinstance(node, Load):
                yield node.relation
            elif isinstance(node, nodes.Assert | nodes.ForEach):
                yield from changed_relations((node,))

    def _sources(self) -> list[tuple[nodes.Conditions, nodes.Effects]]:
        program = self._subject.program
        halves = [half for action in program.durative_actions for half in (action.start, action.end)]
        return [
            *((each.conditions, each.effects) for each in (*program.operators, *halves)),
            *((each.statement.conditions, effects_of(each.statement)) for each in self._subject.clauses),
            *(((), each.effects) for each in program.timed_effects),
            *(((), (each.question,)) for each in program.askables),
        ]

    def _producers(self) -> Iterator[_Producer]:
        for conditions, effects in self._sources():
            needs = _patterns(conditions)
            for more, effect in simple_effects(effects):
                if isinstance(effect, nodes.Assert | nodes.Ask | nodes.Modify):
                    yield _Producer(needs + _patterns(more), effect)

    def _lack(self, pattern: nodes.Pattern) -> _Arrival | None:
        if (columns := self._columns.get(pattern.relation)) is None:
            return (pattern.relation,)
        for column, argument in enumerate(pattern.arguments):
            if argument and (wanted := self._subject.fixed.value(argument)) and wanted.value not in columns[column]:
                return pattern.relation, column, wanted.value
        return None

    def _produce(self, needs: list[nodes.Pattern], effect: nodes.Assert | nodes.Ask | nodes.Modify) -> list[_Arrival]:
        name = effect.relation
        arrivals: list[_Arrival] = [] if name in self._columns else [(name,)]
        columns = self._columns.setdefault(name, [set() for _ in self._subject.program.relations[name].fields])
        for column, value in effect.changes if isinstance(effect, nodes.Modify) else enumerate(effect.arguments):
            fresh = self._values(value, needs) - columns[column]
            columns[column] |= fresh
            arrivals += ((name, column, each) for each in fresh)
        return arrivals

    def _values(self, value: Node | None, needs: list[nodes.Pattern]) -> frozenset[Value]:
        value = value.value if isinstance(value, nodes.Coercion) else value
        if isinstance(value, nodes.Literal):
            return frozenset((value.value,))
        values = self._asked
        for pattern in needs if isinstance(value, nodes.Variable) else ():
            for argument, column in zip(pattern.arguments, self._columns[pattern.relation], strict=True):
                if argument == value:
                    values &= column
        return values


def _all_conditions(action: Operator | DurativeAction) -> nodes.Conditions:
    if isinstance(action, Operator):
        return action.conditions
    return *action.start.conditions, *action.invariant, *action.end.conditions
