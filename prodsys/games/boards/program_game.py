"""The lifted game: a program run as it is written, through the matcher. A state is the set of its fluent facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from math import inf
from typing import TYPE_CHECKING, Any

from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.errors import Position, RunError
from prodsys.games.boards.chance import has_chance
from prodsys.games.notation import move_order
from prodsys.games.protocol import CHANCE, LARGEST, STORED_VERSION, digest, is_value
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads, simple_effects, variables
from prodsys.language.fluents import basic_fluents
from prodsys.language.keys import clashes, keys_at_risk
from prodsys.language.program import ValueStatement
from prodsys.language.values import Fact, Row, Truth, Value, untyped_form, written, written_fact
from prodsys.limits import Meter
from prodsys.matching.context import ONCE, Origin, Query
from prodsys.matching.operators import CostWording
from prodsys.matching.queries import Matcher
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.games.display import Term
    from prodsys.simulator import Simulator

State = frozenset[Fact]

_MOST_REMEMBERED = 2_000_000  # facts, over all the states that are kept
_STATE_WORK = 500
_WEIGHTS = CostWording("weighs", "weights", f"a weight is a number from 0 to {LARGEST:g}")
_UNKNOWN: Any = object()


class _Known:
    """What has been worked out about a state."""

    __slots__ = ("evaluation", "outcomes", "turn", "utility")

    def __init__(self) -> None:
        self.utility: float | None = _UNKNOWN
        self.turn: Value = _UNKNOWN
        self.evaluation: float | None = None
        self.outcomes: dict[Step, tuple[tuple[Fact, ...], float]] | None = None  # the facts flipped, and the weight


def _key_test(clash: nodes.Conditions) -> ValueStatement:
    """A utility that has two values where a key is broken. A board leaves such a fault to the game, which names it."""
    value, at = nodes.Variable("?value"), clash[0].position
    either = nodes.Member(value, nodes.ListOf((nodes.Literal(0), nodes.Literal(1))), at)
    return ValueStatement("utility", value, (*clash, either), at)


class ProgramGame:
    """It has the `Game` protocol. In `program`, an operator's weight stands as its cost."""

    def __init__(self, start: Instance) -> None:
        given = start.program
        operators = tuple(operator.replace(cost=operator.weight) for operator in given.operators)
        self.program = program = given.replace(operators=operators, goals=(), heuristic=None, compiled=None)
        self.origin = start._replace(program=program)
        self.players = program.players
        self._key_tests = tuple(_key_test(clash) for each in keys_at_risk(program) for clash in clashes(each))
        self.endings = (*self._key_tests, *program.utilities)  # the utilities, as the fast boards take them
        self.fluents = basic_fluents(program)
        self.start: State = frozenset(fact for fact in start.facts if fact[0] in self.fluents)
        self._simulator: Simulator | None = None
        self._present = self.start
        self._queries: dict[object, Query] = {}
        self._known: dict[State, _Known] = {}
        self._remembered = 0
        self.code_version = STORED_VERSION  # that of the endgame table in use
        self._codes: dict[int, dict[Fact, int]] = {}
        self.has_chance = has_chance(start)
        if self.has_chance:
            self.weight = self._weight
        if program.unsettled:
            self.unsettled = self._unsettled

    def utility(self, state: State) -> float | None:
        known = self._about(state)
        if known.utility is _UNKNOWN:
            known.utility = self._first_utility(state)
        return known.utility

    def turn(self, state: State) -> Value:
        known = self._about(state)
        if known.turn is _UNKNOWN:
            players = [player for (player,) in self._visit(state).database.table("turn")]
            where = self.program.relations["turn"].position
            if len(players) != 1:
                facts = " and ".join(sorted(written_fact("turn", (player,)) for player in players))
                message = f"{facts} hold at once" if players else "it is nobody's turn, and the game is not over"
                raise self._fault(message, state, where, "keep exactly one turn fact until a utility holds")
            if players[0] not in (*self.players, CHANCE):
                names = ", ".join(map(written, self.players))
                message = f"it is the turn of {written(players[0])}, who is not a player"
                raise self._fault(message, state, where, f"the turn belongs to {names} or chance")
            known.turn = players[0]
        return known.turn

    def moves(self, state: State) -> Iterable[Step]:
        return self._outcomes(state)

    def result(self, state: State, move: Step) -> State:
        after = state.symmetric_difference(self._outcomes(state)[move][0])
        if self._key_tests:
            self._visit(after)
        return after

    def irreversible(self, state: State, move: Step) -> bool:
        flips = self._outcomes(state)[move][0]
        return any(name in self.one_way for name, _ in flips)

    def evaluate(self, state: State) -> float:
        measure = self.program.evaluation
        if measure is None:
            return 0.0
        known = self._about(state)
        if known.evaluation is None:
            ((value,),) = self.ask(state, Origin("the evaluation", measure.position), (), (measure.value,))
            known.evaluation = self._number(value, "evaluation", state, measure.position)
        return known.evaluation

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """Known only if every utility is a fixed number."""
        program, values = self.program, []
        matcher = Matcher(program, Database(Meter(self.origin.budget), self.origin.functions))
        for utility in program.utilities:
            if variables(utility.value) or reads(utility.value, program.functions):
                return -inf, inf
            try:
                values.append(matcher.value(Origin("the utility", utility.position), utility.value))
            except RunError:
                return -inf, inf
        return (min(values), max(values)) if all(map(is_value, values)) else (-inf, inf)

    def show(self, state: State) -> str:
        from prodsys.games.display import position_text

        return position_text(self.program, state, partial(self.ask, state))

    def terms(self, state: State) -> list[Term]:
        from prodsys.games.display import terms_of

        self.evaluate(state)  # for its faults
        return terms_of(self.program, partial(self.ask, state))

    def rules_text(self) -> str:
        from prodsys.games.fingerprint import rules_text

        return rules_text(self.program, list(self.origin.facts), self.fluents, self.has_chance, STORED_VERSION)

    def code(self, facts: Iterable[Fact], version: int | None = None) -> int:
        """The same on every run, and changed by a fact's own code as that comes or goes (Zobrist)."""
        version = version or self.code_version
        total, codes = 0, self._codes.setdefault(version, {})
        for fact in facts:
            code = codes.get(fact)
            if code is None:
                row = tuple(int(v) if version == 1 and type(v) is Truth else untyped_form(v) for v in fact[1])
                code = codes[fact] = digest(written_fact(fact[0], row))
            total ^= code
        return total

    def ask(
        self, state: State, origin: Origin, conditions: nodes.Conditions, results: Sequence[nodes.Expression]
    ) -> list[Row]:
        """The results for each match in a state. The origin tells queries apart."""
        matcher = self._visit(state).matcher
        if origin not in self._queries:
            self._queries[origin] = matcher.query(origin, (), conditions, results)
        return list(self._queries[origin](ONCE))

    def _weight(self, state: State, move: Step) -> float:
        return self._outcomes(state)[move][1]

    def _unsettled(self, state: State) -> bool:
        tests = self.program.unsettled
        return any(self.ask(state, Origin("`unsettled`", test.position), test.conditions, ()) for test in tests)

    @cached_property
    def one_way(self) -> set[str]:
        """The relations that only grow, or only shrink."""
        effects = [effect for operator in self.program.operators for _, effect in simple_effects(operator.effects)]
        growing = changed_relations(tuple(e for e in effects if isinstance(e, nodes.Assert | nodes.Modify)))
        shrinking = changed_relations(tuple(e for e in effects if not isinstance(e, nodes.Assert)))
        return set(growing) ^ set(shrinking)

    def _about(self, state: State) -> _Known:
        known = self._known.get(state)
        if known is None:
            self._remembered += len(state) + 10
            if self._remembered > _MOST_REMEMBERED:
                self._known, self._remembered = {}, 0
            known = self._known[state] = _Known()
        return known

    def _visit(self, state: State) -> Simulator:
        """Make the simulator's database that of the state. One that is left halfway is dropped."""
        simulator, self._simulator = self._simulator, None
        if simulator is None:
            from prodsys.simulator import Simulator

            simulator, self._present, self._queries = Simulator(self.origin, _WEIGHTS), self.start, {}
        if state is not self._present:
            simulator.change(self._present - state, state - self._present)
            self._present = state
        self._simulator = simulator
        simulator.database.meter.spend(_STATE_WORK)
        return simulator

    def _first_utility(self, state: State) -> float | None:
        for utility in self.program.utilities:
            position = utility.position
            rows = self.ask(state, Origin("the utility", position), utility.conditions, (utility.value,))
            values = sorted({self._number(value, "utility", state, position) for (value,) in rows})
            if len(values) > 1:
                message = f"this utility has two values, {values[0]:g} and {values[1]:g}"
                raise self._fault(message, state, position, "make its conditions settle the value")
            if values:
                return values[0]
        return None

    def _outcomes(self, state: State) -> dict[Step, tuple[tuple[Fact, ...], float]]:
        known = self._about(state)
        if known.outcomes is None:
            outcomes = dict(self._steps(state))
            self._remembered += 5 * len(outcomes)
            if not outcomes:
                message = f"{written(self.turn(state))} has no move, and the game is not over"
                hint = "add a utility for this position, or an operator that passes"
                raise self._fault(message, state, self.program.utilities[0].position, hint)
            known.outcomes = outcomes
        return known.outcomes

    def _steps(self, state: State) -> Iterator[tuple[Step, tuple[tuple[Fact, ...], float]]]:
        operators = self._visit(state).operators
        for operator in self.program.operators:
            outcomes = operators.outcomes(operator)
            for arguments in sorted(outcomes, key=move_order):
                gone, added, weight = outcomes[arguments]
                if weight > LARGEST:
                    raise RunError(f"the weight of {operator.name} is above {LARGEST:g}", operator.position)
                yield Step(operator.name, python_row(arguments)), ((*gone, *added), float(weight))

    def _number(self, value: Value, what: str, state: State, position: Position) -> float:
        if not is_value(value):
            hint = f"give a number between -{LARGEST:g} and {LARGEST:g} that a float holds"
            raise self._fault(f"the {what} is {written(value)[:40]}", state, position, hint)
        return float(value)

    def _fault(self, message: str, state: State, position: Position, hint: str) -> RunError:
        facts = sorted(written_fact(*fact) for fact in state)
        shown = ", ".join(facts if len(facts) <= 20 else [*facts[:20], "..."])
        return RunError(f"{message}, in the position: {shown}" if facts else message, position, hint)
