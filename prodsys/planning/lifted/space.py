"""The lifted state space, which the matcher generates, for a program that is not grounded.

A state is the sorted numbers of the facts in which it differs from the first. The database holds one state at a time,
and a switch flips only the facts in which the two differ. A move is its operator's number, its cost, its arguments, and
the facts that it flips. The space adds its own work to the database's, in the same unit: a row visited.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.containers import BatchedMeter, IntVector
from prodsys.database import words
from prodsys.database.changes import Changes
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds
from prodsys.language.decimals import places_of
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.program import Program
from prodsys.language.values import Row, is_amount, written
from prodsys.matching.compiler.joins import PlanBuilder
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.views import DerivedRelations
from prodsys.matching.forms import key_form
from prodsys.matching.joins import Join
from prodsys.matching.operators import Operators
from prodsys.matching.queries import Matcher
from prodsys.planning.lifted.conditions import tuned
from prodsys.planning.lifted.goal import Goal
from prodsys.planning.lifted.numbering import Facts, Sequences
from prodsys.search.space import Space

if TYPE_CHECKING:
    from prodsys.instance import Instance

_MOVE_WORK = 4
_FLIP_WORK = 3
_PLANNING_WORK = 200  # for each condition
_DERIVING_WORK = 100


class StepJoin(Join):
    """The matches of an operator, with values for the `given` parameters. Results begin with the arguments and cost.

    Where its effects only copy values, the rows of those follow: `copies` has for each its table's number, whether it
    is added, and its place, with the added first. Any other effects are run, into `changes`.
    """

    def __init__(self, matcher: Matcher, number: int, given: tuple[str, ...]) -> None:
        operator, database = matcher.program.operators[number], matcher.database
        origin = Origin(f"operator {operator.name}", operator.position)
        self.operator, self.number, self.arity = operator, number, len(operator.parameters)
        self.copies = Words()
        self.changes: Changes | None = None
        results = [*named(operator.parameters), operator.cost]
        rows = _copied_rows(operator.effects, matcher.program)
        if rows is None:
            self.changes = Changes(matcher.program, database, origin.owner, True)
        for adds, relation, terms in rows or ():
            self.copies.push(database.table(relation).number)
            self.copies.push(adds)
            self.copies.push(len(results))
            results += terms
        # With a variable that is no parameter, a step may have several matches. This has the move of the first.
        self.outcomes: Table | None = None
        if binds(operator.conditions).keys() - set(operator.parameters):
            self.outcomes = Table(origin.owner, database.symbols, self.arity)
        Join.__init__(self, matcher, origin, named(given), tuned(operator.conditions, matcher), results)
        database.spend(_PLANNING_WORK * len(operator.conditions))

    def begin(self, given: Words) -> bool:
        if self.outcomes is not None:
            self.outcomes.clear()
        if self.changes is not None:
            self.changes.clear()
            self._planned()
            self.frame.changes = self.changes
        return self.first(given.data, 0)

    def _end(self, builder: PlanBuilder) -> None:
        Join._end(self, builder)
        if self.changes is not None:
            self._compiler.effects(builder, self.operator.effects, (), False)


def _copied_rows(
    effects: nodes.Effects, program: Program
) -> list[tuple[bool, str, tuple[nodes.Expression, ...]]] | None:
    may_meet_decimals = program.has_decimals or None in [function.body for function in program.functions.values()]
    added, removed = [], []
    for effect in effects:
        if isinstance(effect, nodes.Assert):
            given: tuple[nodes.Expression | None, ...] = effect.arguments
        elif isinstance(effect, nodes.Retract):
            given = effect.pattern.arguments
        else:
            return None
        terms: tuple[nodes.Expression, ...] = tuple(
            [term for term in given if isinstance(term, (nodes.Variable, nodes.Literal, nodes.Constant))]
        )
        if len(terms) < len(given):
            return None
        if isinstance(effect, nodes.Assert):
            added.append((True, effect.relation, terms))
        else:
            for column in range(len(terms) if may_meet_decimals else 0):
                if key_form(program, effect.pattern.relation, column, terms[column]):
                    return None
            removed.append((False, effect.pattern.relation, terms))
    return added + removed


class LiftedSpace(Space):
    """A kernel may go through a state's steps with `begin` and `advance`, and keep only those that it wants."""

    def __init__(self, start: Instance, meter: BatchedMeter) -> None:
        Space.__init__(self)
        self.program, self.database, self._meter = start.program, start.database(), meter
        self.matcher = Matcher(self.program, self.database)
        self._derived, self._has_derived = DerivedRelations(self.matcher), len(fluent_strata(self.program)) > 0
        self._operators = Operators(self.matcher)
        changing = []
        for name in sorted(basic_fluents(self.program)):
            self.database.table(name).fit(len(self.program.relations[name].fields))
            changing.append(self.database.table(name))
        self.facts = Facts(self.database, changing)
        self.flips, self.present, self.built = Words(), Words(), Words()
        self._wanted, self._move, self._scratch, self._none = Words(), Words(), Words(), Words()
        self._states, self._moves = Sequences(), Sequences()
        self._state = self._states.number(self.present)
        self._joins: dict[tuple[int, tuple[str, ...]], StepJoin] = {}
        self._whole: list[StepJoin] = []
        self._changed: set[str] = set()  # kept until the derived relations follow, as that may raise
        self._has_decimals, self.cost_places = self.program.has_decimals, 0
        self._next = 0
        self._marks = IntVector()
        self.goal = Goal(self.matcher)
        self._losses, self._unmet_at_first = IntVector(), 0  # by fact, how many more goals fail once it is flipped
        for (relation, row), holds in self.goal.facts.items():
            self._want(self.fact_number(relation, row), holds)
        self.database.spend(10 * (len(start.facts) + len(self.goal.facts)))

    def _want(self, fact: int, holds: bool) -> None:
        while self._losses.size <= fact:
            self._losses.push(0)
        is_met = holds == (fact < self.facts.initial_count)
        self._losses.data[fact] = 1 if is_met else -1
        self._unmet_at_first += not is_met

    def fact_number(self, relation: str, row: Row) -> int:
        return self.facts.number_of(relation, row)

    def visit(self, state: int) -> None:
        """Make the database that of the state."""
        if state == self._state:
            return
        self._states.load(state, self._wanted)
        _merge(self.present, self._wanted, 0, self._scratch)
        for place in range(self._scratch.size):
            table = self.facts.flip(self._scratch.data[place])
            if self._has_derived:
                self._changed.add(table.name)
        self.present, self._wanted, self._state = self._wanted, self.present, -1
        self.database.spend(_FLIP_WORK * self._scratch.size + (self.present.size >> 3))
        if self._changed:
            self.database.spend(_DERIVING_WORK)
            self._derived.refresh(self._changed)
            self._changed = set()
        self._state = state

    def expand(self, state: int) -> None:
        """The order of a table's rows depends on the way here; that of `moves` does not."""
        before, found = self.database.work, []
        self.begin(state)
        while self.advance():
            move = self.keep_move()
            found.append((self._join.number, _spelling(self.step(move)[1]), move))
            self.database.spend(8 * _MOVE_WORK)
            self._meter.spend(self.database.work - before)
            before = self.database.work
        self._meter.spend(self.database.work - before)
        found.sort()
        self.moves.size = 0
        for entry in found:
            self.moves.push(entry[2])

    def successor(self, state: int, move: int) -> int:
        self._states.load(state, self._wanted)
        self._moves.load(move, self._move)
        _merge(self._wanted, self._move, 3 + self._move.data[2], self.built)
        return self.keep_built()

    def forget_from(self, state: int) -> None:
        self._states.forget_from(state)
        if self._state >= state:
            self._state = -1

    def cost(self, move: int) -> float:
        self._moves.load(move, self._move)
        cost = self.database.symbols.value(self._move.data[1])
        if self._has_decimals:
            self.cost_places = max(self.cost_places, places_of(cost))
        return float(cost)

    def is_goal(self, state: int) -> bool:
        if not self.goal.parts and self.unmet_facts(state):
            return False
        self.visit(state)
        return self.goal.holds()

    def step(self, move: int) -> tuple[int, Row]:
        """The operator's number, and the arguments."""
        self._moves.load(move, self._move)
        return self._move.data[0], self.database.symbols.row(self._move.data, 3, self._move.data[2])

    def unmet_facts(self, state: int) -> int:
        self._states.load(state, self._wanted)
        return self.unmet_in(self._wanted)

    def unmet_in(self, difference: Words) -> int:
        unmet = self._unmet_at_first
        for place in range(difference.size):
            if difference.data[place] >= self._losses.size:
                break
            unmet += self._losses.data[difference.data[place]]
        return unmet

    def moves_like(self, state: int, operator: int, names: tuple[str, ...], values: Row, most: int) -> list[int]:
        """Some of an operator's moves in which some parameters have these values. An error only ends the list."""
        self.visit(state)
        self._join = self._join_of(operator, names)
        given = Words()
        for value in values:
            given.push(self.database.symbols.intern(value))
        found: list[int] = []
        try:
            while len(found) < most and self._find(len(found) == 0, given):
                found.append(self.keep_move())
        except RunError:  # the values may be none that the operator could get
            pass
        return found

    def begin(self, state: int) -> None:
        """The database must then stay as it is for as long as `advance` is called."""
        self.visit(state)
        self._next = 0

    def advance(self) -> bool:
        """Find the next step that applies, and leave the facts that it changes in `flips`."""
        if self._next > 0 and self._find(False, self._none):
            return True
        while self._next < len(self.program.operators):
            if self._next == len(self._whole):
                self._whole.append(self._join_of(self._next, ()))
            self._join = self._whole[self._next]
            self._next += 1
            self.database.spend(_MOVE_WORK)
            if self._find(True, self._none):
                return True
        return False

    def keep_move(self) -> int:
        """The number of the step that was just found."""
        join, move = self._join, self._move
        move.size = 0
        move.push(join.number)
        move.push(join.frame.data[join.results + join.arity])
        move.push(join.arity)
        move.extend(join.frame.data, join.results, join.arity)
        move.extend(self.flips.data, 0, self.flips.size)
        self.database.spend(_MOVE_WORK + (move.size >> 2))
        return self._moves.number(move)

    def build(self) -> None:
        """Put in `built` the state that it leads to."""
        _merge(self.present, self.flips, 0, self.built)
        self.database.spend(self.built.size >> 4)

    def keep_built(self) -> int:
        self.database.spend(_MOVE_WORK + (self.built.size >> 2))
        return self._states.number(self.built)

    def _join_of(self, operator: int, names: tuple[str, ...]) -> StepJoin:
        if (operator, names) not in self._joins:
            self._joins[operator, names] = StepJoin(self.matcher, operator, names)
        return self._joins[operator, names]

    def _find(self, is_first: bool, given: Words) -> bool:
        join = self._join
        while join.begin(given) if is_first else join.next():
            is_first = False
            cost = join.frame.data[join.results + join.arity]
            if (cost < 0 or not words.is_number(cost)) and not is_amount(self.database.symbols.value(cost)):
                self._refuse()
            self.flips.size = 0
            if join.changes is None:
                self._copy_flips()
            else:
                self._settle_flips()
            self.flips.sort()
            if join.outcomes is None or self._is_new_step():
                return True
        return False

    def _copy_flips(self) -> None:
        """An assertion beats a retraction, so each fact is marked once it is dealt with."""
        join, facts, marks, met = self._join, self.facts, self._marks, self._scratch
        met.size = 0
        for at in range(0, join.copies.size, 3):
            adds, start = join.copies.data[at + 1], join.results + join.copies.data[at + 2]
            if adds:
                fact = facts.number(join.copies.data[at], join.frame.data, start)
            else:
                fact = facts.find(join.copies.data[at], join.frame.data, start)
            while marks.size <= fact:
                marks.push(0)
            if fact >= 0 and not marks.data[fact]:
                marks.data[fact] = 1
                met.push(fact)
                if facts.is_true.data[fact] != adds:
                    self.flips.push(fact)
        for place in range(met.size):
            marks.data[met.data[place]] = 0
        self.database.spend(_MOVE_WORK + join.copies.size // 3)

    def _settle_flips(self) -> None:
        changes = self._join.changes
        assert changes is not None
        changes.settle()
        change = changes.head
        for _ in range(changes.count):
            if change.row >= 0 or change.comes:
                self.flips.push(self.facts.number(change.table.number, changes.cells.data, change.start))
            change = changes.after(change)
        self.database.spend(_MOVE_WORK + _FLIP_WORK * changes.count)
        changes.clear()

    def _is_new_step(self) -> bool:
        """A row's age in `outcomes` is its move's number plus one."""
        join, move = self._join, self.keep_move()
        assert join.outcomes is not None
        row = join.outcomes.find(join.frame.data, join.results)
        if row < 0:
            join.outcomes.insert(join.frame.data, join.results, move + 1)
        elif join.outcomes.age(row) != move + 1:
            self._refuse()
        return row < 0

    def _refuse(self) -> None:
        """Raises the simulator's error for a cost that is none, or for a step with two outcomes. Two moves that differ
        only as 2 and 2.0 do are no error."""
        join = self._join
        self._operators.outcomes(join.operator, self.database.symbols.row(join.frame.data, join.results, join.arity))


def _merge(one: Words, other: Words, start: int, target: Words) -> None:
    """The numbers that are in just one of two sorted lists, of which the second begins at `start`."""
    target.size = 0
    target.reserve(one.size + other.size)
    here, size = 0, 0
    for there in range(start, other.size):
        while here < one.size and one.data[here] < other.data[there]:
            target.data[size] = one.data[here]
            here, size = here + 1, size + 1
        if here < one.size and one.data[here] == other.data[there]:
            here += 1
        else:
            target.data[size] = other.data[there]
            size += 1
    target.size = size
    target.extend(one.data, here, one.size - here)


def _spelling(arguments: Row) -> str:
    try:
        return repr(arguments)
    except ValueError:  # Python refuses to write a very long integer
        return " ".join(map(written, arguments))
