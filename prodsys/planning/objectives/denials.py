"""Denials: an invariant as lists of plain literals and static tests, none of which may come to have a match."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice

from prodsys.grounding.normal_form.aggregates import MIRRORED, count_against, extreme_against
from prodsys.grounding.normal_form.expressions import Inliner, is_tame
from prodsys.grounding.normal_form.quantifiers import none
from prodsys.grounding.normal_form.substitution import Names
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import called, reads, variables
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern
from prodsys.language.transform import SomeTree, Tree, rewrite, walk
from prodsys.planning.objectives.registers import register_of
from prodsys.planning.objectives.unification import plain, unifier, visible

MOST_CASES = 64


class NotPlain(Exception):
    """An invariant has no such form of a workable size."""


class Denials:
    """The invariant must hold at the start: what no step can change is left out."""

    def __init__(self, instance: Instance, names: Names) -> None:
        self._program = program = instance.program
        self._names = names
        self._basic = basic_fluents(program)
        self._derived = {name: stratum for stratum in fluent_strata(program) for name in stratum.relations}
        self._register = cache(lambda relation: register_of(relation, instance))

    def of(self, part: Condition) -> list[Conditions]:
        """Raises `NotPlain`."""
        denials = (each for denial in self._against((), self._own((part,))) for each in self._plain(denial))
        found = list(islice(denials, MOST_CASES + 1))
        if len(found) > MOST_CASES or any(map(self._tells_forms_apart, found)):
            raise NotPlain
        return found

    def is_fluent(self, tree: Tree) -> bool:
        return any(name in self._basic or name in self._derived for name in reads(tree, self._program.functions))

    def _own(self, tree: SomeTree) -> SomeTree:
        """With its functions inlined, and with variables that nothing else has."""
        return self._names.copied(Inliner(self._program, self._names).simplified(tree), {})

    def _against(self, case: Conditions, wanted: Conditions) -> Iterator[Conditions]:
        """The ways in which `case` has a match that does not satisfy `wanted`."""
        if not wanted:
            return
        first, rest, bound = wanted[0], wanted[1:], visible(case)
        if isinstance(first, Pattern) and self._only_reads(first, bound):
            if self.is_fluent(case) and (key := self._open_key(first, bound)):
                yield (*case, none((key,), bound, first.position))
            yield from self._against((*case, first), rest)
        elif not variables(first).keys() <= bound:
            yield (*case, none(wanted, bound, first.position))
        elif isinstance(first, nodes.Test) and (quantified := self._quantified(first)):
            yield from self._against(case, quantified + rest)
        elif isinstance(first, nodes.Test) and (read := self._reading(first, bound)):
            test = rewrite(first, lambda node: read.element if node == read else node)
            yield from self._against(case, (*read.conditions, test))
            yield from self._against(case, rest)
        else:
            if isinstance(first, nodes.Forall):
                yield from self._against(case + first.conditions, first.consequences)
            elif isinstance(first, nodes.Exists):
                yield from self._against(case, first.conditions)
            else:
                yield case + _opposite((first,), bound)
            yield from self._against(case, rest)

    def _quantified(self, test: nodes.Test) -> Conditions | None:
        """A comparison with a `count`, `min` or `max`, where it says what `exists` and `not` can."""
        match test.expression:
            case nodes.OperatorChain((sign,), (left, right)) if sign in nodes.COMPARISONS:
                if isinstance(right, nodes.Aggregate):
                    left, sign, right = right, MIRRORED[sign], left
                match left, right:
                    case nodes.Aggregate("count") as count, nodes.Literal(int(bound) | float(bound)):
                        return count_against(count, sign, bound, test.position)
                    case nodes.Aggregate("min" | "max", element) as extreme, _ if is_tame((element, right)):
                        return extreme_against(extreme, sign, right, self._names, test.position)
        return None

    def _only_reads(self, pattern: Pattern, bound: set[str]) -> bool:
        register = self._register(pattern.relation) if pattern.relation in self._basic else None
        return not (register is None or self.is_fluent(pattern.arguments) or register.key_of(pattern, bound) is None)

    def _open_key(self, pattern: Pattern, bound: set[str]) -> Pattern | None:
        """The look-up of a register's key alone, unless that is known to be there."""
        register = self._register(pattern.relation)
        assert register
        key = register.key_of(pattern, bound) or {}
        if any(all(term == nodes.Literal(row[column]) for column, term in key.items()) for row in register.rows):
            return None
        return pattern.replace(arguments=tuple(map(key.get, range(len(pattern.arguments)))), alias=None)

    def _reading(self, test: nodes.Test, bound: set[str]) -> nodes.Aggregate | None:
        """A `the` of a register, that the test always evaluates."""
        pending: list[Expression] = [test.expression]
        for node in pending:  # which grows
            match node:
                case nodes.Aggregate("the", _, (Pattern() as pattern,)) if self._only_reads(pattern, bound):
                    return node
                case nodes.OperatorChain(signs, operands) if signs[0] not in ("and", "or"):
                    pending += operands[:2] if signs[0] in nodes.COMPARISONS else operands
        return None

    def _plain(self, denial: Conditions) -> Iterator[Conditions]:
        """Opens each `or`, `exists` and derived fact. One that no step can affect is left out."""
        place = next((n for n, each in enumerate(denial) if self.is_fluent(each) and not self._is_literal(each)), None)
        if place is None:
            yield from [denial] if self.is_fluent(denial) else ()
            return
        before, condition, after = denial[:place], denial[place], denial[place + 1 :]
        match condition:
            case nodes.Exists(inner):
                yield from self._plain(before + inner + after)
            case nodes.Or(branches):
                for branch in branches:
                    yield from self._plain(before + branch + after)
            case Pattern(relation, arguments, _, None) if relation in self._derived and not self.is_fluent(arguments):
                if self._derived[relation].recursive:
                    raise NotPlain
                for derivation in map(self._own, self._derived[relation].derivations):
                    head = [plain(term, derivation.conditions) for term in derivation.arguments]
                    if self.is_fluent(tuple(head)):
                        raise NotPlain
                    if found := unifier(condition, head, visible(denial), self._names):
                        opened = before + derivation.conditions + found.tests + after
                        yield from self._plain(self._names.substituted(opened, found.terms))
            case _:
                raise NotPlain

    def _is_literal(self, condition: Condition) -> bool:
        match condition:
            case Pattern(relation, terms, _, None) | nodes.Not((Pattern(relation, terms, _, None),)):
                return relation in self._basic and not self.is_fluent(terms)
        return False

    def _tells_forms_apart(self, denial: Conditions) -> bool:
        """An effect's 2 may be held as 2.0, which is the same but as text, or to a supplied function."""
        functions = called(denial, self._program.functions)
        return any(function.body is None for function in functions) or any(
            isinstance(node, nodes.Format) or getattr(node, "function", "") in ("str", "join")
            for node in walk((denial, tuple(function.body for function in functions)))
        )


def _opposite(conditions: Conditions, bound: set[str]) -> Conditions:
    match conditions:
        case (nodes.Not(inner),):
            return inner
        case (nodes.Or(branches),):
            return tuple(each for branch in branches for each in _opposite(branch, bound))
    return (none(conditions, bound, conditions[0].position),)
