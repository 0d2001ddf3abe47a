"""Relaxed unreachability: explains a goal that not even the delete relaxation reaches, by the conditions in its way."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from prodsys.errors import Position, RunError
from prodsys.grounding.effects import effect_groups
from prodsys.grounding.grounder import Grounding
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, settle, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern
from prodsys.language.printing import Printer, described
from prodsys.language.program import ConditionStatement
from prodsys.language.values import Fact, written
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.failing_condition import Bindings, Failure, equalities, first_failure, first_match, known_values
from prodsys.planning.analysis.blocking_chain import LINKS_SHOWN, Blocker, BlockingChain

_CASES_OF_A_WAY = 8
_MOST_CASES = 400  # in all: the verdict is already known, and should not wait for its explanation


class _Link(NamedTuple):
    failure: Failure
    blocker: Blocker
    is_fixed: bool  # no step could help, so the way that needs it was never in question
    is_misfit: bool = False  # if fixed: the wanted fact is not even of the way's types

    @property
    def kind(self) -> tuple[type, tuple[str, ...]]:
        return type(self.failure.condition), tuple(reads(self.failure.condition, {}))


class _Achiever(NamedTuple):
    """An operator or a derivation that could give a fact."""

    name: str
    shown: tuple[Expression, ...]
    gives: tuple[Expression, ...]
    conditions: Conditions
    position: Position
    description: str


def explain(grounding: Grounding, reachable: Sequence[int], initial: Sequence[Fact]) -> BlockingChain | None:
    """None where no single condition is to blame, as with a count that can never get high enough."""
    if grounding.task.numbers:
        from prodsys.planning.analysis.shortfall import shortfall

        if chain := shortfall(grounding, reachable):
            return chain
    return _UnreachabilityExplainer(grounding, reachable).blocking_chain(initial)


class _UnreachabilityExplainer:
    """Cuts the grounding's database down to the facts that could be true, and notes those that always are."""

    def __init__(self, grounding: Grounding, reachable: Sequence[int]) -> None:
        self._program = grounding.program
        self._matcher = grounding.matcher
        self._relaxation = grounding.relaxation
        self._cases_left = _MOST_CASES
        self._known_causes: dict[str, list[_Link]] = {}
        possible = grounding.circuit.possible(reachable)
        database = self._matcher.database
        for name, literals in grounding.literals.items():
            database.add(_always(name), [row for row, literal in literals.items() if not possible[literal ^ 1]])
            for row in [row for row in database.table(name) if row not in literals or not possible[literals[row]]]:
                database.table(name).remove(row)
        self._growing = {
            change.relation
            for operator in self._program.operators
            for group in effect_groups(operator.effects, self._program)
            for change in group.changes
            if change.adds
        } | (self._relaxation.fluents - self._relaxation.basic_fluents)

    def blocking_chain(self, initial: Sequence[Fact]) -> BlockingChain | None:
        for goal in self._program.goals:
            if failure := self._failure(goal.conditions, goal.position, {}):
                chain = [self._link(failure, "the goal")]
                while not _repeats(chain) and (further := self._further(chain)):
                    chain += further
                blocking_chain = BlockingChain(_blockers(chain), self._ending(chain), self._opening(goal, chain[0]))
                if not _repeats(chain):
                    return blocking_chain
                if missing := self._missing_value(_circle(chain), initial):
                    return blocking_chain._replace(root=missing)
                if branch := self._way_in(chain):
                    return blocking_chain._replace(branch=_blockers(branch), root=self._ending(branch))
                return blocking_chain._replace(root=_cut_off(_circle(chain)))
        return None

    def _missing_value(self, circle: list[_Link], initial: Sequence[Fact]) -> str:
        """A circle may only pass a thing around, which nothing puts there to begin with."""
        rows, relations = [], set()
        for pattern, bindings, *_ in (link.failure for link in circle):
            if not isinstance(pattern, Pattern):
                return ""
            rows.append(list(known_values(self._matcher, _origin(pattern.position), pattern, bindings).values()))
            relations.add(pattern.relation)
        for value in (value for value in rows[0] if all(value in row for row in rows)):
            homes = {name for name, row in initial if value in row}
            if not homes:
                return f"`{written(value)}` is in no initial fact"
            if homes.isdisjoint(relations) and len(relations) > 1 and relations <= self._relaxation.basic_fluents:
                return f"`{written(value)}` is in no initial fact of {_either(sorted(relations))}"
        return ""

    def _way_in(self, chain: list[_Link]) -> list[_Link]:
        """From a link of a chain that ends in a circle, the shortest way to an obstacle that no step can help."""
        seen = {link.blocker.condition for link in chain}
        pending = deque([link] for link in chain[:-1])
        while pending:
            path = pending.popleft()
            causes = self._causes(path[-1])
            if path[1:] and not causes and self._cases_left > 0:
                return path
            for cause in causes:
                if cause.blocker.condition not in seen and not (cause.is_fixed and cause.is_misfit):
                    if cause.is_fixed:
                        return [*path, cause]
                    seen.add(cause.blocker.condition)
                    pending.append([*path, cause])
        return []

    def _opening(self, goal: ConditionStatement, first: _Link) -> str:
        failure, text = first.failure, first.blocker.condition
        free = binds(goal.conditions).keys() & variables(failure.condition).keys() & failure.bindings.keys()
        if not free:
            return f"the goal `{text}` cannot be reached"
        whole = Printer(self._program).conditions(goal.conditions)
        return f"the goal `{whole}` cannot be reached\n  for example, it would need `{text}`"

    def _ending(self, chain: list[_Link]) -> str:
        text = chain[-1].blocker.condition
        if _repeats(chain):
            return f"so `{text}` would have to hold before it could be made to hold this way"
        if not reads(chain[-1].failure.condition, self._program.functions):
            return f"`{text}` never holds"
        if not self._program.operators:
            return f"`{text}` does not hold at the start, and the program has no operators to make steps of"
        return f"`{text}` does not hold at the start, and no step can make it hold"

    def _further(self, chain: list[_Link]) -> list[_Link]:
        """The links to the nearest obstacle of a new kind; else to one that no step can help; else round a circle.

        Most ways to a place start from its neighbours, which are out of reach for the same reason. That
        reason is at the edge of the region, so this searches breadth first.
        """
        kinds = {link.kind for link in chain}
        in_chain = {link.blocker.condition for link in chain}
        seen = set(in_chain)
        ends: list[tuple[tuple[bool, bool], list[_Link]]] = []
        circle: list[_Link] = []
        pending: deque[tuple[_Link, list[_Link]]] = deque([(chain[-1], [])])
        while pending:
            last, path = pending.popleft()
            causes = self._causes(last)
            open_causes = [cause for cause in causes if not cause.is_fixed]
            if not causes:
                ends.append(((self._cases_left <= 0, False), path))
            for cause in causes:
                if cause.is_fixed and not (cause.is_misfit and open_causes):
                    ends.append(((cause.is_misfit, bool(open_causes)), [*path, cause]))
            for cause in open_causes:
                text = cause.blocker.condition
                if cause.kind not in kinds:
                    return [*path, cause]
                if text not in seen:
                    seen.add(text)
                    pending.append((cause, [*path, cause]))
                elif not circle and (text in in_chain or any(text == link.blocker.condition for link in path)):
                    circle = [*path, cause]
        return min(ends, key=lambda end: end[0])[1] if ends else circle

    def _failure(self, conditions: Conditions, position: Position, given: Bindings) -> Failure | None:
        # These facts belong to no one state, so an error here is not the program's.
        with suppress(RunError):
            return first_failure(self._matcher, _origin(position), conditions, given, self._weakened)
        return None

    def _link(self, failure: Failure, needed_by: str) -> _Link:
        with suppress(RunError):
            failure = self._narrowed(failure)
        text = Printer(self._program, failure.bindings).condition(failure.condition)
        return _Link(failure, Blocker(text, needed_by, failure.condition.position), self._is_fixed(failure.condition))

    def _narrowed(self, failure: Failure) -> Failure:
        """`not dirty(_)` fails for one fact that stays; others may well be removed."""
        match failure.condition:
            case nodes.Not((Pattern(relation, arguments) as pattern,), outer, position) if (
                relation in self._relaxation.fluents
            ):
                terms = tuple(nodes.Variable(f"any{i}") if term is None else term for i, term in enumerate(arguments))
                staying = Pattern(_always(relation), terms, position)
                given = {name: failure.bindings[name] for name in outer}
                if case := first_match(self._matcher, _origin(position), (staying,), given):
                    narrow = nodes.Not((pattern.replace(arguments=terms, alias=None),), tuple(case), position)
                    return Failure(narrow, {**failure.bindings, **case})
        return failure

    def _weakened(self, conditions: Conditions) -> Conditions:
        kept: list[Condition] = []
        for condition in conditions:
            match condition:
                case nodes.Not((Pattern(relation) as pattern,)) if relation in self._relaxation.fluents:
                    kept.append(condition.replace(conditions=(pattern.replace(relation=_always(relation)),)))
                case nodes.Forall(left, right) if not self._relaxation.is_fluent(left):
                    kept.append(condition.replace(consequences=self._weakened(right)))
                case nodes.Or(branches):
                    kept.append(condition.replace(branches=tuple(map(self._weakened, branches))))
                case _:
                    kept += self._relaxation.relaxed((condition,))
        return tuple(kept)

    def _causes(self, link: _Link) -> list[_Link]:
        """What blocks each of the ways to a condition."""
        text = link.blocker.condition
        if text not in self._known_causes:
            self._known_causes[text] = []
            with suppress(RunError):
                self._known_causes[text] += self._new_causes(link.failure) if self._cases_left > 0 else ()
        return self._known_causes[text]

    def _new_causes(self, failure: Failure) -> Iterator[_Link]:
        condition, wanted = failure.condition, True
        given = {name: value for name, value in failure.bindings.items() if name in variables(condition)}
        if isinstance(condition, nodes.Or | nodes.Exists) and self._relaxation.is_fluent(condition):
            is_or = isinstance(condition, nodes.Or)
            for branch in condition.branches if isinstance(condition, nodes.Or) else (condition.conditions,):
                self._cases_left -= 1
                if self._cases_left > 0 and (blocked := self._failure(branch, condition.position, given)):
                    yield self._link(blocked, "one of its branches" if is_or else "a match of its conditions")
        if isinstance(condition, nodes.Not) and len(condition.conditions) == 1:
            condition, wanted = condition.conditions[0], False
        if not isinstance(condition, Pattern):
            return
        values = known_values(self._matcher, _origin(condition.position), condition, given)
        for way in self._ways(condition.relation, wanted):
            if (matching := equalities(dict(enumerate(way.gives)), values, way.position)) is not None:
                yield from self._obstacles(way, matching)

    def _obstacles(self, way: _Achiever, matching: Conditions) -> Iterator[_Link]:
        """What blocks each of the first few cases of a way, given the conditions that make it give the fact."""
        types = tuple(filter(_is_type_test, way.conditions))
        others = [c for c in way.conditions if not _is_type_test(c)]
        fixed = _with_types((*matching, *filter(self._is_fixed, others)), types)
        fixed += tuple(test for test in types if test not in fixed)
        conditions = (*fixed, *(c for c in others if not self._is_fixed(c)))
        for case in self._cases(fixed, way.position):
            self._cases_left -= 1
            blocked = self._failure(conditions, way.position, case)
            # Out of their written order, conditions may raise where the program does not.
            blocked = blocked or self._failure(way.conditions + matching, way.position, case)
            if blocked and blocked.condition not in matching:
                name = Printer(self._program, blocked.bindings).condition(Pattern(way.name, way.shown, way.position))
                is_misfit = (
                    _is_like_a_type(blocked.condition) and variables(blocked.condition).keys() <= binds(matching).keys()
                )
                yield self._link(blocked, described(name, way.description))._replace(is_misfit=is_misfit)

    def _cases(self, fixed: Conditions, position: Position) -> list[Bindings]:
        while stuck := [condition for condition, _ in settle(fixed, set())[1]]:
            fixed = tuple(condition for condition in fixed if condition not in stuck)
        names = list(binds(fixed))
        rows = []
        with suppress(RunError):
            rows = list(islice(self._matcher.query(_origin(position), (), fixed, named(names))(ONCE), _CASES_OF_A_WAY))
        return [dict(zip(names, row, strict=True)) for row in rows] or [{}]

    def _is_fixed(self, condition: Condition) -> bool:
        """Conditions that no step can help come first: they say which steps are in question at all."""
        return (
            condition.relation not in self._growing
            if isinstance(condition, Pattern)
            else not self._relaxation.is_fluent(condition)
        )

    def _ways(self, relation: str, adds: bool) -> Iterator[_Achiever]:
        for operator in self._program.operators:
            parameters = tuple(map(nodes.Variable, operator.parameters))
            for group in effect_groups(operator.effects, self._program):
                for change in group.changes:
                    if (change.relation, change.adds) == (relation, adds):
                        conditions = operator.conditions + group.scope
                        yield _Achiever(
                            operator.name,
                            parameters,
                            change.arguments,
                            conditions,
                            change.position,
                            operator.description,
                        )
        for stratum in self._program.strata if adds else ():
            for derivation in stratum.derivations:
                if derivation.relation == relation:
                    name = f"the derivation on line {derivation.position.line}"
                    yield _Achiever(
                        name,
                        (),
                        derivation.arguments,
                        derivation.conditions,
                        derivation.position,
                        derivation.description,
                    )


def _repeats(chain: list[_Link]) -> bool:
    return any(link.blocker.condition == chain[-1].blocker.condition for link in chain[:-1])


def _blockers(chain: list[_Link]) -> tuple[Blocker, ...]:
    return tuple(link.blocker for link in chain)


def _circle(chain: list[_Link]) -> list[_Link]:
    texts = [link.blocker.condition for link in chain]
    return chain[texts.index(texts[-1]) : -1]


def _cut_off(circle: list[_Link]) -> str:
    """Links of one kind are places that lead only to each other."""
    if len(circle) == 1 or len({link.kind for link in circle}) > 1:
        return ""
    places = _either([link.blocker.condition for link in circle[:LINKS_SHOWN]])
    return f"nothing that can be reached leads to {places}"


def _either(texts: Sequence[str]) -> str:
    return " or ".join(f"`{text}`" for text in texts)


def _is_type_test(condition: Condition) -> bool:
    return isinstance(condition, nodes.Member) and isinstance(condition.collection, nodes.TypeSet)


def _is_like_a_type(condition: Condition) -> bool:
    """A program without types says `truck(?x)` for one."""
    return _is_type_test(condition) or (isinstance(condition, Pattern) and len(condition.arguments) == 1)


def _with_types(conditions: Conditions, types: Conditions) -> Conditions:
    """Each type test follows what binds its variable: any earlier, it would pick a member at random."""
    ordered: list[Condition] = []
    for condition in conditions:
        if condition not in ordered:
            bound = binds([*ordered, condition]).keys()
            ordered.append(condition)
            ordered += [test for test in types if test not in ordered and variables(test).keys() <= bound]
    return tuple(ordered)


def _origin(position: Position) -> Origin:
    return Origin("the explanation", position)


def _always(relation: str) -> str:
    return f"always {relation}"
