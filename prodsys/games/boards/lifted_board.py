"""A position of a game that is not ground: one database, which moves change in place and take back.

A move's effects are computed when it is made, and a derived relation when it is read. Every fault of the game is left
to the `ProgramGame` to word.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

from prodsys.database.changes import Changes
from prodsys.database.rows import python_row
from prodsys.games import protocol
from prodsys.games.boards import board
from prodsys.games.boards.board import Board
from prodsys.games.notation import move_order
from prodsys.games.protocol import LARGEST, is_value
from prodsys.language.analysis import binds, reads
from prodsys.language.values import is_amount
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.database.tables import Table
    from prodsys.language.nodes import Conditions, Expression
    from prodsys.language.program import Operator
    from prodsys.language.transform import Tree
    from prodsys.language.values import Fact, Row, Value
    from prodsys.matching.context import Query

_OVER = board.OVER
_CHANCE = board.CHANCE


class _Question:
    """A query, and the strata that it needs. A set of strata is an integer, with a bit for each."""

    query: Query
    strata: int


class _Operator:
    """A match has the parameters, the other variables, and the weight."""

    name: str
    owner: str
    width: int
    matches: _Question
    effects: Any
    numbers: dict[Row, int]  # of its moves, by their arguments


class _Ply:
    """A position on the line: the move's changes that led to it, and what was worked out there."""

    gone: list[Fact]
    added: list[Fact]
    stale: int  # the strata that were out of date before the move
    useful: int  # those that were up to date there, or at some position before
    code: int
    derived: list[tuple[Table, list[Row]]]  # the tables that were computed here, with their rows before that
    matches: dict[int, Row] | None  # by move, in the game's order


def _ply(gone: list[Fact], added: list[Fact], stale: int, useful: int, code: int) -> _Ply:
    ply = _Ply.__new__(_Ply)
    ply.gone, ply.added, ply.stale, ply.useful, ply.code = gone, added, stale, useful, code
    ply.derived, ply.matches = [], None
    return ply


class LiftedBoard(Board):
    def __init__(self, game: Any) -> None:
        Board.__init__(self, game)
        program = game.program
        self._database = game.origin.database()
        self._matcher = Matcher(program, self._database)
        self._strata = []
        self._sources: dict[str, int] = {}  # for each derived relation, the strata that it needs
        self._readers: dict[str, int] = {}  # for each relation, the strata that depend on it
        bit: Any = 1
        for stratum in program.strata:
            tables = [self._database.table(name) for name in stratum.relations]
            self._strata.append((bit, tables, fixpoint_of(self._matcher, stratum)))
            needed = bit
            for name in stratum.reads:
                needed |= self._sources.get(name, 0)
            self._sources.update(dict.fromkeys(stratum.relations, needed))
            for name in program.relations:
                if name in stratum.reads or self._readers.get(name, 0) & needed:
                    self._readers[name] = self._readers.get(name, 0) | bit
            bit += bit
        self._stale = -1
        self._now = _ply([], [], 0, 0, 0)
        self._derive(~self._changing())
        self._turn, self._turn_strata = self._database.table("turn"), self._sources.get("turn", 0)
        self._players = {protocol.CHANCE: _CHANCE} | {player: n for n, player in enumerate(program.players)}
        self._utilities = [
            self._question(Origin("the utility", each.position), each.conditions, (each.value,))
            for each in game.endings
        ]
        self._unsettled = [
            self._question(Origin("`unsettled`", each.position), each.conditions, ()) for each in program.unsettled
        ]
        measure = program.evaluation
        self._evaluation = measure and self._question(Origin("the evaluation", measure.position), (), (measure.value,))
        self._operators = [self._compiled(operator) for operator in program.operators]
        self._one_way = game.one_way
        self._steps: list[Step] = []  # these three by move
        self._orders: list[tuple[int, list[tuple[int, Value]]]] = []
        self._owners: list[_Operator] = []
        self._codes: dict[Fact, int] = {}

    def _question(self, origin: Origin, conditions: Conditions, results: tuple[Expression, ...]) -> _Question:
        question = _Question()
        question.query = self._matcher.query(origin, (), conditions, results)
        question.strata = self._needed((conditions, results))
        return question

    def _changing(self) -> int:
        strata = 0
        for name in self.game.fluents:
            strata |= self._readers.get(name, 0)
        return strata

    def _needed(self, tree: Tree) -> int:
        strata = 0
        for name in reads(tree, self.game.program.functions):
            strata |= self._sources.get(name, 0)
        return strata

    def _compiled(self, written: Operator) -> _Operator:
        origin = Origin(f"operator {written.name}", written.position)
        names = (*written.parameters, *[name for name in binds(written.conditions) if name not in written.parameters])
        operator = _Operator()
        operator.name, operator.width, operator.numbers = written.name, len(written.parameters), {}
        operator.owner = origin.owner
        operator.matches = self._question(origin, written.conditions, (*named(names), written.cost))
        operator.matches.strata |= self._needed(written.effects)
        operator.effects = self._matcher.effects(origin, names, written.effects, False)
        return operator

    def turn(self) -> int:
        for question in self._utilities:
            rows = list(self._answers(question))
            if rows:
                if False in [is_value(row[0]) for row in rows] or len(set(rows)) > 1:
                    raise AssertionError(self.game.utility(self.state()))
                self.utility = float(rows[0][0])
                return _OVER
        self._derive(self._turn_strata)
        turn = self._players.get(self._turn.values(self._turn.newest())[0]) if self._turn.size == 1 else None
        if turn is None:
            raise AssertionError(self.game.turn(self.state()))
        return turn

    def estimate(self) -> float:
        if self._evaluation is None:
            return 0.0
        value = next(self._answers(self._evaluation))[0]
        if not is_value(value):
            raise AssertionError(self.game.evaluate(self.state()))
        return float(value)

    def is_unsettled(self) -> bool:
        for question in self._unsettled:
            if next(self._answers(question), None) is not None:
                return True
        return False

    def list_moves(self, turn: int) -> int:
        for move in self._matches():
            self.moves.push(move)
        return 0

    def weight(self, move: int) -> float:
        values = self._matches()[move]
        return float(values[len(values) - 1])

    def identify(self) -> int:
        self.key = self._now.code >> 32
        self.check = self._now.code & 0xFFFF_FFFF
        return 0

    def state(self) -> Hashable:
        return frozenset([(name, row) for name in self.game.fluents for row in self._database.table(name).rows()])

    def move(self, number: int) -> Hashable:
        return self._steps[number]

    def code_of(self, state: Hashable) -> int:
        code: int = self.game.code(state)
        return code

    def _place(self, state: Any) -> None:
        for name in self.game.fluents:
            self._database.table(name).clear()
        self._stale = self._changing()
        self._database.add_facts(sorted(state, key=repr))  # so that the work is the same on every run
        self._changes = Changes(self.game.program, self._database, "a move", is_step=True)
        self._line: list[_Ply] = []
        self._now = _ply([], [], 0, 0, self.code_of(state))

    def _make(self, move: int) -> bool:
        gone, added = self._outcome(move, self._matches()[move])
        code, stale, is_irreversible = self._now.code, self._stale, False
        for fact in gone + added:
            own = self._codes.get(fact)
            if own is None:
                own = self._codes[fact] = self.game.code([fact])
            code ^= own
            self._stale |= self._readers.get(fact[0], 0)
            is_irreversible = is_irreversible or fact[0] in self._one_way
        self._change(gone, added)
        self._line.append(self._now)
        self._now = _ply(gone, added, stale, self._now.useful | ~stale, code)
        return is_irreversible

    def _unmake(self) -> int:
        self._change(self._now.added, self._now.gone)
        for table, rows in self._now.derived:
            table.clear()
            self._database.add(table.name, rows)
        self._stale = self._now.stale
        self._now = self._line.pop()
        return 0

    def _change(self, gone: list[Fact], added: list[Fact]) -> None:
        for fact in gone:
            self._database.table(fact[0]).remove(fact[1])
        for fact in added:
            self._database.table(fact[0]).add(fact[1], self._database.tick())

    def _answers(self, question: _Question) -> Iterator[Row]:
        self._derive(question.strata)
        return question.query(ONCE)

    def _derive(self, wanted: int) -> None:
        """Bring strata up to date. Rows that an earlier position on the line can use are kept for it."""
        if not self._stale & wanted:
            return
        for bit, tables, fixpoint in self._strata:
            if self._stale & wanted & bit:
                for table in tables:
                    if self._now.useful & bit:
                        self._now.derived.append((table, table.rows()))
                    table.clear()
                fixpoint.saturate()
                self._stale &= ~bit

    def _matches(self) -> dict[int, Row]:
        if self._now.matches is None:
            found: dict[int, Row] = {}
            for operator in self._operators:
                for values in self._answers(operator.matches):
                    weight, move = values[len(values) - 1], self._number(operator, values[: operator.width])
                    first = found.setdefault(move, values)
                    if not is_amount(weight) or weight > LARGEST or not self._are_alike(move, first, values):
                        raise AssertionError(self.game.moves(self.state()))
            if not found:
                raise AssertionError(self.game.moves(self.state()))
            self._now.matches = {move: found[move] for move in sorted(found, key=self._orders.__getitem__)}
        return self._now.matches

    def _are_alike(self, move: int, one: Row, other: Row) -> bool:
        if one is other:
            return True
        first, second = [[set(facts) for facts in self._outcome(move, values)] for values in (one, other)]
        return first == second and one[len(one) - 1] == other[len(other) - 1]

    def _number(self, operator: _Operator, arguments: Row) -> int:
        number = operator.numbers.get(arguments)
        if number is None:
            number = operator.numbers[arguments] = len(self._steps)
            self._steps.append(Step(operator.name, python_row(arguments)))
            self._orders.append((self._operators.index(operator), move_order(arguments)))
            self._owners.append(operator)
        return number

    def _outcome(self, move: int, values: Row) -> tuple[list[Fact], list[Fact]]:
        operator = self._owners[move]
        self._derive(operator.matches.strata)
        self._changes.owner = operator.owner
        operator.effects(self._changes, values[: len(values) - 1])
        return self._changes.net()
