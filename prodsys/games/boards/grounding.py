"""Grounds a program's game into the tables of a packed board."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from prodsys.containers import JaggedArray, JaggedArrayBuilder
from prodsys.database.tables import Database
from prodsys.errors import RunError
from prodsys.games.boards.board import CHANCE
from prodsys.games.boards.counter_bounds import growing_counter, with_counter_bounds
from prodsys.games.boards.program_game import ProgramGame
from prodsys.games.boards.propnet_builder import BytecodeCompiler, PropnetBuilder
from prodsys.games.notation import move_order
from prodsys.games.protocol import CHANCE as CHANCE_NAME
from prodsys.games.protocol import LARGEST
from prodsys.grounding.formulas import Bindings
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.normal_form import normalised
from prodsys.grounding.task import FALSE, TRUE, Ungroundable
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.program import Program, ValueStatement
from prodsys.language.values import Fact
from prodsys.limits import Budget, Meter, OutOfWork
from prodsys.matching.context import ONCE, Origin
from prodsys.steps import Step

TURN_BASE = 8  # a `turn` fact weighs this plus its player's number, so a sum shows whether there is just one
_WORK_WITH_A_FREE_COUNTER = 700_000
_WORK_WITH_A_COUNTER = 8_000_000
_PLAIN_TERMS = (nodes.Variable, nodes.Literal, nodes.Constant, type(None))


class GroundGame:
    """Raises `Ungroundable`, or a `RunError` that may belong to a state that is never reached.

    The literals that it keeps are the propnet's. A move is the number of one of the task's operators.
    """

    def __init__(self, game: ProgramGame) -> None:
        program = game.program.replace(utilities=game.endings)
        self._program = program = with_counter_bounds(normalised(program, game.origin.database()))
        self._grounding = grounding = _grounding_of(program, game.origin)
        self._spend = grounding.matcher.database.meter.spend
        self._circuit = grounding.circuit
        self._formulas = grounding.formulas
        self._builder = builder = PropnetBuilder(grounding)
        self._compiler = compiler = BytecodeCompiler(self._formulas, builder)
        task = grounding.task
        if max(task.costs, default=0) > LARGEST:
            raise Ungroundable("a weight may be too large")

        self.facts: list[Fact] = [("", ())] * task.basic_count
        for name in game.fluents:
            for row, literal in grounding.literals[name].items():
                self.facts[literal >> 1] = name, row
        self.moves = [Step(*grounding.step(step)) for step in task.steps]
        self.steps, self.weights, self.switches = task.steps, task.costs, builder.switches

        rules = range(task.axiom_start)
        conditions = [builder.formulas(task.conditions.row(rule)) for rule in rules]
        results = [[literal for literal in task.results.row(rule) if literal > FALSE] for rule in rules]
        effects: list[list[int]] = [[] for _ in self.moves]
        self.when = array("i", [TRUE]) * len(rules)
        for rule in rules[task.operator_count :]:
            effects[task.owner[rule]].append(rule)
            self.when[rule] = builder.literal(self._circuit.all_of(conditions[rule]))
            self._spend(20)
        self.effects = _lists(effects)
        self.results = _lists(sorted(literals, key=lambda literal: ~literal & 1) for literals in results)
        self.irreversible = _irreversible(conditions, results, effects)

        turns = self._turns()
        self.turn = builder.gate([(TURN_BASE + number, formula) for number, formula in turns])
        self.candidates = _lists(self._candidates(turns, conditions))

        endings = [list(self._endings(utility)) for utility in program.utilities]
        self.over = builder.literal(self._circuit.any_of(formula for each in endings for formula, _ in each))
        self.endings = _lists(
            [n for formula, code in each for n in (builder.literal(formula), code)] for each in endings
        )
        measure = program.evaluation or program.utilities[0].replace(value=nodes.Literal(0))
        self.evaluation = compiler.compiled(Bindings((), ONCE, Origin("evaluate", measure.position)), measure.value)
        self.unsettled = self._unsettled()
        self.propnet = builder.build()
        self.evaluator = compiler.evaluator(self.propnet)

    def _turns(self) -> list[tuple[int, int]]:
        """Each possible `turn` fact as its player's number, which is above chance's for a stranger, and its formula."""
        numbers = {CHANCE_NAME: CHANCE} | {player: number for number, player in enumerate(self._program.players)}
        formulas = self._grounding.literals.get("turn")
        if formulas is None:
            formulas = dict.fromkeys(self._grounding.matcher.database.table("turn"), TRUE)
        return [(numbers.get(player, CHANCE + 1), formula) for (player,), formula in formulas.items()]

    def _candidates(self, turns: list[tuple[int, int]], conditions: list[list[int]]) -> Iterator[list[int]]:
        """The turn is left out of the conditions, or each move would have to tell every operator of it."""
        places = {operator.name: place for place, operator in enumerate(self._program.operators)}
        keys = [(places[name], move_order(arguments)) for name, arguments in self.moves]
        operators = sorted(range(len(keys)), key=keys.__getitem__)
        for turn in range(CHANCE + 1):
            own = {formula for number, formula in turns if number == turn}
            others = {formula for number, formula in turns if number != turn} - own
            row: list[int] = []
            for operator in operators if own else ():
                self._spend(20)
                if others.isdisjoint(conditions[operator]):
                    formula = self._circuit.all_of(each for each in conditions[operator] if each not in own)
                    row += (self._builder.literal(formula), operator) if formula != FALSE else ()
            yield row

    def _endings(self, utility: ValueStatement) -> Iterable[tuple[int, int]]:
        """Each formula under which the utility holds, with the code of its value there."""
        start = Bindings((), ONCE, Origin("the utility", utility.position))
        try:
            matches = self._formulas.extended(start, utility.conditions)
            formulas = self._formulas.conjunction(matches, utility.conditions)
        except (Ungroundable, RunError):
            return [(self._necessary(start, utility.conditions), BytecodeCompiler.UNKNOWN)]
        names = tuple(variables(utility.value))
        columns = [matches.variables.index(name) for name in names]
        cases: dict[tuple[object, ...], list[int]] = {}
        for row, formula in zip(matches.rows, formulas, strict=True):
            cases.setdefault(tuple(row[column] for column in columns), []).append(formula)
        if self._grounding.relaxation.is_fluent(utility.value):
            codes = [self._compiler.compiled(start._replace(variables=names, rows=[r]), utility.value) for r in cases]
        else:
            try:
                values = list(self._formulas.values(Bindings(names, list(cases), start.origin), (utility.value,)))
                codes = [self._compiler.compiled(start, nodes.Literal(value)) for (value,) in values]
            except RunError:
                codes = [BytecodeCompiler.UNKNOWN] * len(cases)
        return zip(map(self._circuit.any_of, cases.values()), codes, strict=True)

    def _necessary(self, start: Bindings, conditions: nodes.Conditions) -> int:
        """A formula that holds wherever the conditions do, so that the matcher is asked only there."""
        formulas = []
        for condition in conditions:
            is_plain = isinstance(condition, nodes.Pattern) and all(
                type(t) in _PLAIN_TERMS for t in condition.arguments
            )
            if is_plain or not variables(condition):
                try:
                    formulas += self._formulas.exists(start, (condition,), ())
                except (Ungroundable, RunError):
                    continue
        return self._circuit.all_of(formulas)

    def _unsettled(self) -> int:
        """Its literal, or -1 if the matcher must be asked."""
        formulas = []
        try:
            for statement in self._program.unsettled:
                start = Bindings((), ONCE, Origin("unsettled", statement.position))
                formulas += self._formulas.exists(start, statement.conditions, ())
        except (Ungroundable, RunError):
            return -1
        return self._builder.literal(self._circuit.any_of(formulas))


class _Allowance(Meter):
    """It keeps to its limit whatever cap is set."""

    def __init__(self, budget: Budget, limit: float) -> None:
        super().__init__(budget)
        self.limit = limit

    def refill(self) -> None:
        super().refill()
        if self.spent > self.limit:
            raise OutOfWork


def _grounding_of(program: Program, start: Instance) -> Grounding:
    """Counters multiply the operators long before they have many values. So a game with one gets little work."""
    counter = growing_counter(program)
    limit = inf if counter is None else _WORK_WITH_A_FREE_COUNTER if counter.is_free else _WORK_WITH_A_COUNTER
    meter = _Allowance(start.budget, limit)
    database = Database(meter, start.functions)
    database.add_facts(start.facts)
    try:
        return Grounding(program, database)
    except (OutOfWork, Ungroundable):
        if counter is None or meter.spent <= limit:
            raise
        problem = "has no bound" if counter.is_free else "takes too many values"
        raise Ungroundable(
            f"the number in {counter.relation}, which changes at {counter.position}, {problem}"
        ) from None
    finally:
        meter.limit = inf


def _irreversible(
    conditions: Sequence[list[int]], results: Sequence[list[int]], effects: Sequence[list[int]]
) -> array[int]:
    """Which operators lie on no cycle of play: those that surely change a fact which only such ones change back."""
    makers = Counter[int]()  # for each literal, the operators that could make it true and may lie on a cycle
    made: list[set[int]] = []
    waiting: dict[int, list[int]] = {}  # for each literal, the operators that surely make it false
    for operator, rules in enumerate(effects):
        needed = set(conditions[operator])
        possible = set(results[operator]).union(*(results[rule] for rule in rules))
        made.append(possible - needed)
        makers.update(made[-1])
        for literal in results[operator]:
            if literal ^ 1 in needed and not (literal & 1 and literal ^ 1 in possible):  # an add beats a delete
                waiting.setdefault(literal ^ 1, []).append(operator)
    found = array("b", bytes(len(effects)))
    lost = [literal for literal in waiting if not makers[literal]]
    while lost:
        for operator in waiting.get(lost.pop(), ()):
            if not found[operator]:
                found[operator] = True
                makers.subtract(made[operator])
                lost += (literal for literal in made[operator] if not makers[literal])
    return found


def _lists(rows: Iterable[Iterable[int]]) -> JaggedArray:
    builder = JaggedArrayBuilder()
    for row in rows:
        builder.add_row(row)
    return builder.finish()
