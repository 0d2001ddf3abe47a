"""The order in which backward chaining takes conditions: as written, but each waits for the values that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import binds, needs, variables, within_branches
from prodsys.language.askables import open_reads, open_relations
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Askable, Derivation, Program
from prodsys.language.transform import Tree
from prodsys.matching.compiler.scopes import with_plain_arguments


class Step(NamedTuple):
    """Conditions that the matcher takes together, as they are `closed`: never open. Or else one that is not."""

    conditions: Conditions
    is_closed: bool


class Outline:
    """What backward chaining needs to know of a program."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.open = open_relations(program)
        self.askables: dict[str, list[Askable]] = {}
        for askable in program.askables:
            self.askables.setdefault(askable.question.relation, []).append(askable)
        self.strata = program.derived()
        self.derivations: dict[str, list[Derivation]] = {}
        self.ordered: set[str] = set()  # those whose facts come in another order backward than they came forward
        for stratum in program.strata:
            for derivation in stratum.derivations:
                self.derivations.setdefault(derivation.relation, []).append(derivation)
            if not stratum.recursive and (len(stratum.derivations) > 1 or stratum.reads & self.ordered):
                self.ordered.update(stratum.relations)
        self._inputs = self._input_columns()

    def may_be_open(self, root: Tree) -> bool:
        return any(open_reads(root, self.program, self.open))

    def steps(self, conditions: Conditions, given: Iterable[str], in_order: bool, tests_first: bool) -> list[Step]:
        """`in_order` leaves to backward chaining the patterns that choose among the `ordered` facts.

        `tests_first` takes a closed condition as soon as it only tests, so that it can end a recursion.
        """
        bound, waiting, found = set(given), list(with_plain_arguments(conditions)), list[Step]()
        is_open = {id(each): self.may_be_open(each) for each in waiting}
        while waiting:
            tests = (c for c in waiting if tests_first and not is_open[id(c)] and variables(c).keys() <= bound)
            condition = next(tests, None) or self.next_ready(waiting, bound)
            waiting = [each for each in waiting if each is not condition]
            is_closed = not (is_open[id(condition)] or (in_order and self._chooses(condition, bound)))
            if is_closed and found and found[-1].is_closed:
                found[-1] = Step((*found[-1].conditions, condition), True)
            else:
                found.append(Step((condition,), is_closed))
            bound.update(binds((condition,)))
        return found

    def next_ready(self, waiting: list[Condition], bound: Set[str]) -> Condition:
        """One that would have to ask about an unbound variable waits, if another can go."""
        first = None
        for condition in waiting:
            if not needs(condition, bound):
                if self._asked_about(condition) <= bound:
                    return condition
                first = first or condition
        return first or waiting[0]

    def _chooses(self, condition: Condition, bound: Set[str]) -> bool:
        patterns = (each for each in within_branches((condition,)) if type(each) is Pattern)
        return any(each.relation in self.ordered and not binds((each,)).keys() <= bound for each in patterns)

    def _asked_about(self, condition: Condition, inputs: Mapping[str, set[int]] | None = None) -> set[str]:
        inputs = self._inputs if inputs is None else inputs
        return {
            term.name
            for pattern in within_branches((condition,))
            if type(pattern) is Pattern
            for column in inputs.get(pattern.relation, ())
            if type(term := pattern.arguments[column]) is Variable
        } & variables(condition).keys()

    def _input_columns(self) -> dict[str, set[int]]:
        """For each open relation, the fields whose values must be known before its questions can be put."""
        inputs: dict[str, set[int]] = {name: set() for name in self.open}
        for name, askables in self.askables.items():
            fields = self.program.relations[name].fields
            for askable in askables:
                for column, term in enumerate(askable.question.arguments):
                    if variables(term) and not (fields[column].has_members or fields[column].type == "bool"):
                        inputs[name].add(column)
        for stratum in self.program.strata:
            is_growing = stratum.relations[0] in inputs
            while is_growing:
                is_growing = False
                for derivation in stratum.derivations:
                    bound = {
                        n for c in derivation.conditions for n in binds((c,)).keys() - self._asked_about(c, inputs)
                    }
                    head = enumerate(map(plain, derivation.arguments))
                    unbound = {column for column, term in head if type(term) is Variable and term.name not in bound}
                    is_growing |= stratum.recursive and not unbound <= inputs[derivation.relation]
                    inputs[derivation.relation] |= unbound
        return inputs


def beside_patterns(conditions: Conditions) -> tuple[Tree, ...]:
    """The parts that could stop holding when facts are added: all but the plain patterns, also in `or` and `exists`."""
    found: list[Tree] = []
    for condition in conditions:
        if isinstance(condition, nodes.Or | nodes.Exists):
            found += map(
                beside_patterns, condition.branches if isinstance(condition, nodes.Or) else [condition.conditions]
            )
        else:
            found.append(condition.arguments if isinstance(condition, Pattern) else condition)
    return tuple(found)


def plain(term: Expression | None) -> Expression | None:
    """A value on its way into a field, without that field's check."""
    return term.value if type(term) is nodes.Coercion else term
