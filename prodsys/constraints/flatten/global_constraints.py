"""Flattening of `circuit`, `no_overlap` and `cumulative`.

One that must simply hold becomes a term of the model. One whose truth is asked for, as under `not`, or whose numbers
the solver cannot hold, is decomposed into comparisons.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from math import lcm
from typing import NamedTuple

from prodsys.constraints.flatten.algebra import Algebra
from prodsys.constraints.flatten.estimates import Estimated
from prodsys.constraints.flatten.reification import MAX_TABLE, Truth
from prodsys.constraints.flatten.terms import (
    EnumTerm,
    Linear,
    Symbolic,
    Term,
    TooLarge,
    identity,
    is_number,
    is_truth,
    linear,
    weighted,
)
from prodsys.constraints.flatten.time_terms import TimeTerm
from prodsys.constraints.model import LIMIT, Circuit, Cumulative, Maximum, NoOverlap, Relation, TableConstraint
from prodsys.constraints.rounding import exact, plain
from prodsys.constraints.semantics import Places, first_equals, operate
from prodsys.errors import InputError
from prodsys.language.values import Value
from prodsys.matching.global_constraints import TimeAxis, amount, size


class Member(NamedTuple):
    """A match of the generator: whether it takes part, its parts, and the values of the generator's own variables."""

    counts: Truth
    parts: tuple[Term, ...]
    bindings: Mapping[str, Value]


class GlobalConstraint:
    """One use of one. It is given its members, and then asked for its `relations` or its `truth`."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self.members: list[Member] = []

    def parts(self, terms: Sequence[Term]) -> tuple[Term, ...]:
        """A member's, from the terms that are written."""
        raise NotImplementedError

    def relations(self, guard: Truth) -> list[Relation | bool]:
        """What it asks for wherever the guard holds."""
        raise NotImplementedError

    def truth(self) -> Truth:
        raise NotImplementedError

    def _test(self, left: Term, sign: str, right: Term) -> Truth:
        return self._algebra.reified(self._algebra.compare(left, sign, right))

    def _implies(self, premise: Truth, *options: Truth) -> Relation | bool:
        return self._algebra.at_least(1, [self._algebra.negation(premise), *options])

    def _under(self, guard: Truth) -> list[Member]:
        return [each._replace(counts=self._algebra.all_of([guard, each.counts])) for each in self.members]


class Resource(GlobalConstraint):
    """`cumulative`, which is given one capacity, or `no_overlap`, which is given none."""

    def __init__(self, algebra: Algebra, capacity: Sequence[Term]) -> None:
        super().__init__(algebra)
        self._axis = TimeAxis()
        self._capacity = self._number(partial(amount, "capacity"), capacity[0]) if capacity else None

    def parts(self, terms: Sequence[Term]) -> tuple[Term, ...]:
        start = self._number(self._axis.offset, terms[0])
        return start, *map(self._size, ("length", "demand"), terms[1:])

    def relations(self, guard: Truth) -> list[Relation | bool]:
        members = self._under(guard)
        numbers = [part for each in members for part in each.parts]
        if all(map(is_number, numbers)) and (self._capacity is None or is_number(self._capacity)):
            with suppress(TooLarge):
                return [*self._signs(members, guard), self._native(members)]
        return [*self._signs(members, guard), *self._decomposed(members)]

    def truth(self) -> Truth:
        relations = (*self._signs(self.members, True), *self._decomposed(self.members))
        return self._algebra.all_of(map(self._algebra.reified, relations))

    def _number(self, convert: Callable[[Value], Value], term: Term) -> Term:
        algebra = self._algebra
        if isinstance(term, TimeTerm):
            return weighted([(1, term.offset), (1, algebra.black_box(convert, term.origin))])
        if isinstance(term, Linear | Estimated):
            algebra.black_box(convert, 0)  # a date among such starts is an error
            return algebra.as_number(term)
        return algebra.tabulated(algebra.black_box(lambda value: convert(exact(value)), term))

    def _size(self, role: str, term: Term) -> Term:
        """One that is negative whatever the decisions is a fault in the data."""
        number = self._number(partial(amount, role), term)
        if not isinstance(term, Symbolic) and operate("<", number, 0):
            self._algebra.black_box(partial(size, role), plain(number))
        return number

    def _signs(self, members: Sequence[Member], guard: Truth) -> Iterator[Relation | bool]:
        sizes = [(each.counts, part) for each in members for part in each.parts[1:]]
        for counts, part in sizes if self._capacity is None else [*sizes, (guard, self._capacity)]:
            yield self._implies(counts, self._test(part, ">=", 0))

    def _native(self, members: Sequence[Member]) -> Relation | bool:
        algebra = self._algebra
        if not members:
            return True
        starts, lengths, *demands = zip(*(each.parts for each in members), strict=True)
        times = self._variables([*map(linear, starts), *map(self._at_least_zero, lengths)])
        presences = [algebra.variable(linear(each.counts)) for each in members]
        bindings = tuple([each.bindings for each in members])
        domains, count = algebra.model.domains, len(members)
        horizon = max([max(-domains[v][0], domains[v][-1]) for v in times[:count]])
        horizon += sum([domains[v][-1] for v in times[count:]]) + 1
        relation: Relation = NoOverlap((*times, *presences), count, bindings)
        if self._capacity is not None:
            amounts = self._variables(list(map(self._at_least_zero, (*demands[0], self._capacity))))
            horizon *= 1 + sum([domains[v][-1] for v in amounts])
            relation = Cumulative((*times, *presences, *amounts), count, bindings)
        if horizon >= LIMIT // 4:  # the propagators add up lengths and energies
            algebra.model.has_huge_terms = True
            raise TooLarge
        return relation

    def _at_least_zero(self, term: Term) -> Linear:
        part = linear(term)
        if self._algebra.bounds(part)[0] < 0 and not isinstance(part := self._algebra.extreme(1, [part, 0]), Linear):
            raise TooLarge
        return part

    def _variables(self, terms: Sequence[Linear]) -> list[int]:
        scale = lcm(*[term.scale for term in terms])
        return [self._algebra.variable(term, scale) for term in terms]

    def _decomposed(self, members: Sequence[Member]) -> Iterator[Relation | bool]:
        algebra, test = self._algebra, self._test
        intervals = [
            (algebra.all_of([counts, test(length, ">", 0)]), start, algebra.operate("+", start, length), *demand)
            for counts, (start, length, *demand), _ in members
        ]
        if self._capacity is None:
            for (one, start, end), (other, other_start, other_end) in combinations(intervals, 2):
                apart = test(end, "<=", other_start), test(other_end, "<=", start)
                yield self._implies(algebra.all_of([one, other]), *apart)
            return
        for lasts, time, _, _ in intervals:  # the load rises only where an interval starts
            loads = [
                algebra.choice(algebra.all_of([other, test(start, "<=", time), test(time, "<", end)]), demand, 0)
                for other, start, end, demand in intervals
            ]
            yield self._implies(lasts, test(algebra.total(loads), "<=", self._capacity))


class Tour(GlobalConstraint):
    """`circuit`. In the model, a node that takes no part is its own successor."""

    def parts(self, terms: Sequence[Term]) -> tuple[Term, ...]:
        if isinstance(terms[0], Symbolic):
            hint = "list the nodes, and let decisions choose their successors: circuit(?c, next[?c] for ?c in city)"
            raise InputError("a node of circuit cannot depend on a decision variable", self._algebra.position, hint)
        return exact(terms[0]), terms[1]

    def relations(self, guard: Truth) -> list[Relation | bool]:
        algebra, nodes = self._algebra, self._by_node(self._under(guard))
        presences = self._presences(nodes)
        relations: list[Relation | bool] = []
        codes, successors = self._as_written(nodes) or (list(range(len(nodes))), self._by_arcs(nodes, relations))
        is_partial = any(each is not True for each in presences)
        if is_partial:
            is_alone = self._test(algebra.total(presences), "==", 1)
            for is_present, successor, code in zip(presences, successors, codes, strict=True):
                relations.append(self._implies(is_present, self._test(successor, "!=", code), is_alone))
        if len(nodes) < 2:
            return [*relations, *map(algebra.compare, successors, ["=="], codes)]
        inputs = tuple([algebra.variable(linear(each)) for each in successors])
        if max(codes) - min(codes) >= len(codes):  # a wide range cannot lose the values between the nodes by itself
            rows: dict[tuple[int, ...], int] = {(code,): 1 for code in codes}
            relations += (TableConstraint((v,), rows) for v in inputs if len(algebra.model.domains[v]) > MAX_TABLE)
        return [*relations, Circuit(inputs, tuple(codes), is_partial, tuple(nodes))]

    def truth(self) -> Truth:
        """From any node that takes part, the successors come back in as many steps as there are such, and no fewer."""
        algebra, nodes = self._algebra, self._by_node(self.members)
        if not nodes:
            return True
        relations: list[Relation | bool] = []
        successors, presences = self._by_arcs(nodes, relations), self._presences(nodes)
        count = algebra.total(presences)
        first = here = algebra.extreme(1, [algebra.choice(each, place, 0) for place, each in enumerate(presences)])
        for steps in range(1, len(nodes) + 1):
            here = algebra.pick(here, successors)
            is_back = self._test(here, "==", first)
            relations.append(self._implies(is_back, self._test(count, "<=", steps)))
            relations.append(self._implies(self._test(count, "==", steps), is_back))
        return algebra.all_of(map(algebra.reified, relations))

    def _by_node(self, members: Sequence[Member]) -> dict[Value, list[tuple[Truth, Term]]]:
        """For each node its successors, each with whether it counts."""
        nodes: dict[Value, dict[object, tuple[Truth, Term]]] = {}
        for node, (counts, (_, successor), _) in zip(first_equals([m.parts[0] for m in members]), members, strict=True):
            nodes.setdefault(node, {})[identity(counts), identity(successor)] = counts, successor
        return {node: list(options.values()) for node, options in nodes.items()}

    def _presences(self, nodes: Mapping[Value, Sequence[tuple[Truth, Term]]]) -> list[Truth]:
        return [self._algebra.any_of([counts for counts, _ in options]) for options in nodes.values()]

    def _as_written(self, nodes: Mapping[Value, Sequence[tuple[Truth, Term]]]) -> tuple[list[int], list[Term]] | None:
        """The nodes' integers and their successors in those, where the successors' own variables will serve."""
        algebra = self._algebra
        if any(len(options) > 1 for options in nodes.values()):
            return None
        terms = [algebra.coded(options[0][1]) for options in nodes.values()]
        if any(map(algebra.is_rounded, (*nodes, *terms))):
            return None
        if all(isinstance(term, EnumTerm) or not isinstance(term, Symbolic) for term in terms):
            codes = list(map(algebra.code, nodes))
            terms = [Linear({t.variable: 1}) if isinstance(t, EnumTerm) else algebra.code(exact(t)) for t in terms]
        elif all(is_number(term) and not is_truth(term) for term in (*nodes, *terms)):
            scale = lcm(*[linear(term).scale for term in (*nodes, *terms)])
            codes = [int(node * scale) for node in nodes]
            if max(map(abs, codes)) >= LIMIT // 4:
                return None
            try:
                terms = [Linear({algebra.variable(linear(term), scale): 1}) for term in terms]
            except TooLarge:
                return None
        else:
            return None
        successors = []
        for ((counts, _),), term, code in zip(nodes.values(), terms, codes, strict=True):
            is_direct = counts is True or identity(counts) == identity(self._test(term, "!=", code))
            successors.append(term if is_direct else algebra.pick(counts, (code, term)))
        return (codes, successors) if all(map(is_number, successors)) else None

    def _by_arcs(
        self, nodes: Mapping[Value, Sequence[tuple[Truth, Term]]], relations: list[Relation | bool]
    ) -> list[Term]:
        """The place of each node's successor. It adds the relations that say that this is a node, and only one."""
        algebra, places, listed = self._algebra, Places(nodes), list(nodes)
        successors = []
        for tail, options in enumerate(nodes.values()):
            arcs: dict[int, list[Truth]] = {}
            for counts, term in options:
                heads = range(len(listed)) if isinstance(term, Symbolic) else places.all_of(term)
                tests = {head: self._test(term, "==", listed[head]) for head in heads}
                relations.append(self._implies(counts, *tests.values()))
                for head, test in tests.items():
                    arcs.setdefault(head, []).append(algebra.all_of([counts, test]))
            taken = {head: arc for head, each in arcs.items() if (arc := algebra.any_of(each)) is not False}
            is_left_out = algebra.negation(algebra.any_of([counts for counts, _ in options]))
            taken[tail] = algebra.any_of([taken.get(tail, False), is_left_out])
            parts = tuple([algebra.variable(weighted([(head, arc)])) for head, arc in taken.items()])
            values = tuple(sorted({0, *taken}))
            successor = Linear({algebra.define(Maximum(parts), values): 1})
            for head in values:
                relations.append(algebra.compare(self._test(successor, "==", head), "==", taken.get(head, False)))
            successors.append(successor)
        return successors
