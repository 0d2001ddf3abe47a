"""Compiles methods to stages, as a search comes to them.

In HDDL a variable that has only a type stays free until a subtask binds it, so a task is compiled once for each choice
of its free arguments. What later subtasks need, and earlier ones cannot give, is pulled up to bind or rule out values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from math import inf
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import Method, Subtask
from prodsys.language.tasks import owner, simple_subtasks
from prodsys.language.values import Row
from prodsys.matching.context import Order, Origin, named
from prodsys.matching.joins import Join
from prodsys.planning.hierarchical.agenda import Agenda
from prodsys.planning.hierarchical.hopes import Hopes
from prodsys.planning.hierarchical.listing import lister
from prodsys.planning.hierarchical.reach import Need, Reach
from prodsys.planning.hierarchical.stage import CALL, LIST, MATCH, RETURN, STEP, TAIL_CALL, Head, Link, Stage
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.lifted.conditions import tuned
from prodsys.planning.lifted.space import StepJoin

_LOOKAHEAD = 8  # subtasks whose needs are pulled up
_LONG = 32  # a method with more subtasks is compiled for each list of their values
_LISTING_WORK = 10  # for each subtask, in rows visited


class _Point(NamedTuple):
    """A place in a method. `done` has a bit for each subtask, and `bound` names the values that a search has there."""

    method: Method
    agenda: Agenda
    head: Head
    done: int
    bound: tuple[str, ...]
    pending: Conditions  # static ones that wait for their variables
    checked: frozenset[Need] = frozenset()

    @property
    def outputs(self) -> list[Expression]:
        return [term for term, is_given in zip(self.method.arguments, self.head.given, strict=True) if not is_given]


class Compiler:
    """Unless it `prunes`, a search fails only at what is written. `is_reordered` tells whether any has met a method
    that is only partly ordered."""

    def __init__(self, space: TrailSpace, reach: Reach, hopes: Hopes, prunes: bool) -> None:
        self._space, self._program, self._reach, self._prunes = space, space.program, reach, prunes
        self._hopes = hopes
        self._steps: dict[Head, tuple[tuple[StepJoin, ...], bool]] = {}
        self._entries: dict[Head, Stage | None] = {}
        self._points: dict[tuple[object, ...], Stage | None] = {}
        self._lists: dict[tuple[tuple[str, Row], ...], Stage] = {}
        self.stages: list[Stage] = []
        self.is_reordered = False
        assert self._program.tasks
        self.top = self._first_of(self._beginnings(self._program.tasks, Head("", ())))

    def _stage(self, kind: int, task: object = None) -> Stage:
        self.stages.append(Stage(len(self.stages), kind, task))
        return self.stages[-1]

    def _entry(self, head: Head) -> Stage | None:
        if head not in self._entries:
            methods = self._reach.methods.get(head.name, ())
            self._entries[head] = self._first_of(each for method in methods for each in self._beginnings(method, head))
        return self._entries[head]

    def _first_of(self, makers: Iterator[Callable[[], Stage]]) -> Stage | None:
        """Each is an alternative to the one before."""
        make = next(makers, None)
        stage = make() if make else None
        if stage:
            stage.otherwise = Link(make=partial(self._first_of, makers))
        return stage

    def _beginnings(self, method: Method, head: Head) -> Iterator[Callable[[], Stage]]:
        plain = (each.name for each in method.subtasks if isinstance(each, Subtask))
        if self._prunes and head.name and not self._reach.fewest_steps.keys() >= set(plain):
            return
        given = tuple(term for term, is_given in zip(method.arguments, head.given, strict=True) if is_given)
        now, pending = self._sorted(method) if self._program.from_pddl else (method.conditions, ())
        point = _Point(method, Agenda(method, self._reach, self._hopes), head, 0, tuple(variables(given)), pending)
        for choice in self._choices(point):
            yield partial(self._beginning, point, choice, given, now)

    def _beginning(self, point: _Point, choice: int | None, given: Sequence[Expression], now: Conditions) -> Stage:
        stage = self._match(point, choice, given, now, is_needed=True)
        stage.method, stage.task = point.method, point.head
        if name := point.head.name:  # its alternatives may cost less
            stage.least_cost = self._reach.least_costs.get(name, inf)
            stage.fewest_steps = self._reach.fewest_steps.get(name, inf)
        return stage

    def _sorted(self, method: Method) -> tuple[Conditions, Conditions]:
        """The conditions that must be matched as it begins, and those that can wait."""
        reach, now, pending = self._reach, list[Condition](), list[Condition]()
        ranges, typed = reach.ranges(method), set()
        used = set(variables((method.arguments, method.subtasks)))
        used |= variables(tuple(each for each in method.conditions if not isinstance(each, nodes.Member))).keys()
        for each in method.conditions:
            if isinstance(each, nodes.Member) and isinstance(each.element, Variable) and each.element.name in ranges:
                name, collection = each.element.name, each.collection
                if name in typed or (name not in used and ranges[name]):
                    continue
                if isinstance(collection, nodes.TypeSet) and reach.members(collection.name) == ranges[name]:
                    typed.add(name)
                (now if len(ranges[name]) == 1 else pending).append(each)  # one member is as good as a constant
            elif isinstance(each, Pattern) or not all(map(reach.is_static, reads(each, {}))):
                now.append(each)
            else:
                pending.append(each)
        return tuple(now), tuple(pending)

    def _choices(self, point: _Point) -> Iterator[int | None]:
        self.is_reordered |= point.method.orderings is not None
        return point.agenda.choices(point.done)

    def _after(self, point: _Point) -> Stage | None:
        key = point.method.position, point.head, point.done, point.bound, *map(id, point.pending)
        if key not in self._points:
            given, has_others = named(point.bound), point.method.orderings is not None
            makers = (partial(self._match, point, each, given, (), has_others) for each in self._choices(point))
            self._points[key] = self._first_of(makers) if has_others else next(makers)()
        return self._points[key]

    def _match(
        self, point: _Point, choice: int | None, given: Sequence[Expression], now: Conditions, is_needed: bool
    ) -> Stage:
        """Unless it `is_needed`, it is left out where it has nothing to test."""
        method = point.method
        bound = {*point.bound, *variables(now)} if self._program.from_pddl else {*point.bound, *binds(now)}
        pulled, checked = self._pulled(point, choice, bound)
        bound.update(variables(pulled))
        if choice is None:
            bound.update(variables(point.pending))
        ready = [each for each in point.pending if bound >= variables(each).keys()]
        pending = tuple(each for each in point.pending if not bound >= variables(each).keys())
        if not (is_needed or now or pulled or ready):
            return self._subtask(point._replace(checked=checked), choice)
        stage, computed = self._stage(MATCH), dict[str, Expression]()
        if not (self._program.from_pddl or point.done) and not self._is_listed(point, pending):
            method, computed = _with_plain_arguments(method)
        agenda = Agenda(method, self._reach, self._hopes) if computed else point.agenda
        point = point._replace(method=method, agenda=agenda, pending=pending, checked=checked)
        point = point._replace(bound=self._live(point, {*bound, *computed}))
        results = [computed.get(name) or Variable(name) for name in point.bound]
        conditions = tuned((*now, *ready, *pulled), self._space.matcher)
        order: Order = "any" if self._program.from_pddl else "written"
        stage.join = Join(self._space.matcher, origin_of(method), given, conditions, results, order)
        stage.reads_derived = self._space.reads_derived((conditions, tuple(results)))
        stage.width, stage.following = len(results), Link(make=partial(self._subtask, point, choice))
        return self._measured(stage, point)

    def _pulled(self, point: _Point, choice: int | None, bound: set[str]) -> tuple[Conditions, frozenset[Need]]:
        """A need may bind free variables of the subtask that comes next. Any other variable matches anything."""
        if choice is None or point.method.orderings is not None or not self._prunes:
            return (), point.checked
        found: list[Condition] = []
        checked, position = set(point.checked), point.method.subtasks[choice].position
        for (relation, holds, slots), known in self._needs(point, choice, bound):
            names = {slot for slot in slots if isinstance(slot, str)}
            need = Need(relation, holds, tuple(None if slot in names - known else slot for slot in slots))
            if need not in checked and (holds or names <= bound) and (names & known or not names):
                checked.add(need)
                pattern = need.pattern(self._program, position)
                # Beside the method's own conditions, a pattern would give a number its field's form.
                if not holds or not self._program.from_pddl or (None in need.terms and names & known <= bound):
                    kind = nodes.Exists if holds else nodes.Not
                    found.append(kind((pattern,), tuple(variables(pattern)), position))
                else:
                    found.append(pattern)
        return tuple(found), frozenset(checked)

    def _needs(self, point: _Point, choice: int, bound: set[str]) -> Iterator[tuple[Need, set[str]]]:
        """Each with the variables that it may speak of. The next subtask's own needs join a match that is made anyway,
        and bind only what something else tests: it would bind the rest better itself."""
        if self._is_listed(point, point.pending):
            return
        method, subtask = point.method, point.method.subtasks[choice]
        assert isinstance(subtask, Subtask)
        free = variables(subtask.arguments).keys() - bound
        later = list(self._reach.pulled_up(method, choice, range(choice + 1, choice + _LOOKAHEAD)))
        tested = set(variables(tuple(each for each in point.pending if not isinstance(each, nodes.Member))))
        if subtask.name in self._reach.numbers:
            tested.update(slot for need in later if need.holds for slot in need.terms if isinstance(slot, str))
        if free & tested or not point.done:
            yield from ((need, bound | free & tested) for need in self._reach.own_needs(method, choice))
        yield from ((need, bound | free) for need in later)

    def _is_listed(self, point: _Point, pending: Conditions) -> bool:
        is_long = len(point.method.subtasks) > _LONG
        is_settled = point.method.orderings is None and not point.outputs and not point.done
        return not point.agenda.is_plain or (is_long and is_settled and not (pending or self._is_lazy(point.method)))

    def _is_lazy(self, method: Method) -> bool:
        return self._program.from_pddl and bool(self._reach.ranges(method))

    def _live(self, point: _Point, bound: set[str]) -> tuple[str, ...]:
        waiting = variables((point.pending, *point.outputs))
        return tuple(sorted(name for name in bound if name in waiting or point.agenda.uses(point.done, name)))

    def _subtask(self, point: _Point, choice: int | None) -> Stage:
        if self._is_listed(point, point.pending):
            stage, subtasks = self._stage(LIST), point.method.subtasks
            expand = lister(self._space.matcher, origin_of(point.method), point.bound, subtasks)
            stage.reads_derived = self._space.reads_derived(subtasks)
            stage.lister = lambda values: self._listed(tuple(expand(values)))
            return self._measured(stage, point)
        if choice is None:
            return self._measured(self._passing(self._stage(RETURN), point, point.outputs, ()), point)
        subtask = point.method.subtasks[choice]
        assert isinstance(subtask, Subtask)
        free = [isinstance(term, Variable) and term.name not in point.bound for term in subtask.arguments]
        after = point._replace(done=point.done | 1 << choice, pending=self._untested(point, subtask))
        after = after._replace(bound=self._live(after, {*point.bound, *variables(subtask.arguments)}))
        is_last = after.done.bit_count() == len(point.method.subtasks)
        stage = self._task(subtask.name, free, is_last and not (after.pending or point.outputs or any(free)))
        stage.following = Link(make=partial(self._after, after))
        if stage.kind == CALL and point.method.orderings is None:
            stage.claims = tuple(self._claims(point, choice))
        return self._measured(self._passing(stage, point, subtask.arguments, after.bound), point)

    def _claims(self, point: _Point, choice: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        for place in range(choice + 1, min(choice + _LOOKAHEAD, len(point.method.subtasks))):
            for relation, _, slots in self._reach.used_up(point.method.subtasks[place]):
                if all(slot in point.bound for slot in slots):
                    yield self._space.database.table(relation).number, tuple(map(point.bound.index, slots))

    def _untested(self, point: _Point, subtask: Subtask) -> Conditions:
        """An operator gives only values of its own parameters' types."""
        operator = self._reach.only_operator(subtask.name)
        if operator is None or not point.pending:
            return point.pending
        own, theirs = self._reach.ranges(point.method), self._reach.ranges(operator)
        typed = {
            term.name
            for term, name in zip(subtask.arguments, operator.parameters, strict=True)
            if isinstance(term, Variable) and name in theirs and theirs[name] <= own.get(term.name, frozenset())
        }
        return tuple(
            each for each in point.pending if not (isinstance(each, nodes.Member) and variables(each).keys() <= typed)
        )

    def _task(self, name: str, free: Sequence[bool], is_last: bool) -> Stage:
        head = Head(name, tuple([not is_free for is_free in free]))
        if name in self._reach.numbers:
            stage = self._stage(STEP, head)
            if head not in self._steps:
                self._steps[head] = self._joins(head)
            stage.operators, stage.reads_derived = self._steps[head]
        else:
            stage = self._stage(TAIL_CALL if is_last else CALL, head)
            stage.callee = Link(make=partial(self._entry, head))
        return stage

    def _joins(self, head: Head) -> tuple[tuple[StepJoin, ...], bool]:
        """Of the operators that a step may be of, and whether any reads a derived relation."""
        named_so = {number: self._program.operators[number] for number in self._reach.numbers[head.name]}
        fitting = {number: each for number, each in named_so.items() if len(each.parameters) == len(head.given)}
        joins = (self._space.join_of(n, tuple(compress(each.parameters, head.given))) for n, each in fitting.items())
        return tuple(joins), self._space.reads_derived(tuple(fitting.values()))

    def _passing(self, stage: Stage, point: _Point, arguments: Sequence[Expression], kept: Sequence[str]) -> Stage:
        places = {name: place for place, name in enumerate(point.bound)}
        value = partial(self._space.matcher.value, origin_of(point.method))
        constants = [value(term) for term in arguments if not isinstance(term, Variable)]
        given, alike, free = list[int](), list[int](), list[int]()
        next_constant = iter(range(len(places), len(places) + len(constants)))
        for column, term in enumerate(arguments):
            if not isinstance(term, Variable):
                given.append(next(next_constant))
            elif term.name in point.bound:
                given.append(places[term.name])
            else:
                place = len(point.bound) + len(constants) + len(free)
                alike += [places[term.name], place] if places.setdefault(term.name, place) != place else []
                free.append(column)
        stage.pass_on(given, [places[name] for name in kept], alike, free)
        stage.keep_constants(constants, self._space.database.symbols)
        return stage

    def _measured(self, stage: Stage, point: _Point) -> Stage:
        stage.least_cost, stage.fewest_steps, stage.hopes = point.agenda.outlook(point.done)
        return stage

    def _listed(self, subtasks: tuple[tuple[str, Row], ...]) -> Stage:
        """Stages for subtasks whose values are all known. They are made from the last to the first."""
        if subtasks not in self._lists:
            following = self._stage(RETURN)
            following.hopes = 0 if self._hopes else -1
            for name, row in reversed(subtasks):
                stage = self._task(name, [False] * len(row), following.kind == RETURN)
                self._space.database.spend(_LISTING_WORK)
                stage.pass_on(range(len(row)), (), (), ())
                stage.keep_constants(row, self._space.database.symbols)
                stage.least_cost = following.least_cost + self._reach.least_costs.get(name, inf)
                stage.fewest_steps = following.fewest_steps + self._reach.fewest_steps.get(name, inf)
                if self._hopes:
                    values = [frozenset([value]) if isinstance(value, str) else None for value in row]
                    stage.hopes = following.hopes | self._hopes.of(name, values)
                stage.following, following = Link(following), stage
            self._lists[subtasks] = following
        return self._lists[subtasks]


def origin_of(method: Method) -> Origin:
    return Origin(owner(method), method.position)


def _with_plain_arguments(method: Method) -> tuple[Method, dict[str, Expression]]:
    """Each computed argument becomes a variable, as it takes its value in the state where the method applies."""
    computed: dict[str, Expression] = {}

    def plain(term: Expression) -> Expression:
        if isinstance(term, Variable | Literal | nodes.Constant):
            return term
        computed[name := f"value {len(computed)}"] = term
        return Variable(name)

    subtasks = tuple(
        each.replace(arguments=tuple(map(plain, each.arguments))) for each in simple_subtasks(method.subtasks)
    )
    return (method.replace(subtasks=subtasks), computed) if computed else (method, computed)
