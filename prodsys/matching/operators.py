"""Operators run as they are written: which steps apply to a database, and what each does."""

from __future__ import annotations

from prodsys.database.changes import Changes
from prodsys.database.rows import plain_row
from prodsys.errors import InputError, Position, RunError
from prodsys.language.analysis import binds
from prodsys.language.askables import is_guard
from prodsys.language.nodes import Pattern
from prodsys.language.printing import Printer, described
from prodsys.language.program import Operator
from prodsys.language.values import Fact, Row, Value, is_amount, written
from prodsys.matching.context import ONCE, Origin, Query, named
from prodsys.matching.failing_condition import failing_look_up, plain_failure_first
from prodsys.matching.queries import CompiledEffects, Matcher
from prodsys.text import counted, suggest
from prodsys.tuples import NamedTuple


class Outcome(NamedTuple):
    """What a step does in one state."""

    gone: list[Fact]
    added: list[Fact]
    cost: float


class CostWording(NamedTuple):
    """How errors speak of an operator's cost, which in a game is its weight."""

    verb: str
    plural: str
    hint: str


COSTS = CostWording("costs", "costs", "a cost is a number from 0 to 1e300")


class _Compiled(NamedTuple):
    variables: tuple[str, ...]
    matches: Query  # rows of the variables' values and then the cost
    effects: CompiledEffects


class Operators:
    """The arguments of a step that is asked about by name may be of Python's types."""

    def __init__(self, matcher: Matcher, in_order: bool = False, wording: CostWording = COSTS) -> None:
        self._matcher = matcher
        self._program = matcher.program
        self._in_order = in_order
        self._wording = wording
        self._by_name: dict[str, list[Operator]] = {}  # PDDL's actions may share a name
        for operator in self._program.operators:
            self._by_name.setdefault(str(operator.name), []).append(operator)
        self._compiled: dict[tuple[str, Position, bool], _Compiled] = {}

    def named(self, name: str, arguments: Row) -> list[Operator]:
        """The operators that a step may be of."""
        namesakes = self._by_name.get(name, ())
        return [each for each in namesakes if each.name == name and len(each.parameters) == len(arguments)]

    def outcome(self, name: str, arguments: Row) -> Outcome | None:
        """Of the first operator of that name that applies; None if the step does not apply."""
        for operator in self.named(name, arguments):
            if outcome := self._outcome(operator, plain_row(arguments)):
                return outcome
        return None

    def _outcome(self, operator: Operator, arguments: Row) -> Outcome | None:
        try:
            return next(iter(self.outcomes(operator, arguments).values()), None)
        except RunError:  # an argument that the operator could never get is the step's fault, not the program's
            given = dict(zip(operator.parameters, arguments, strict=True))
            if failing_look_up(self._matcher, _origin(operator), operator.conditions, given):
                return None
            raise

    def outcomes(self, operator: Operator, arguments: Row | None = None) -> dict[Row, Outcome]:
        """The operator's steps that apply, by their arguments; or only the step with the given ones."""
        names, matches, effects = self._code(operator, arguments is not None)
        changes = Changes(self._program, self._matcher.database, f"operator {operator.name}", is_step=True)
        found: dict[Row, Outcome] = {}
        first_matches: dict[Row, list[Value]] = {}
        for *values, cost in matches(ONCE if arguments is None else (arguments,)):
            step = tuple(values[: len(operator.parameters)])
            if not is_amount(cost):
                message = f"{self._text(operator, step)} {self._wording.verb} {written(cost)}"
                raise RunError(message, operator.position, self._wording.hint)
            effects(changes, values)
            outcome = Outcome(*changes.net(), cost)
            first, first_values = found.setdefault(step, outcome), first_matches.setdefault(step, values)
            if first is not outcome and not _alike(first, outcome):
                name = next(n for n, a, b in zip(names, first_values, values, strict=True) if a != b)
                what = "outcomes" if first.cost == cost else self._wording.plural
                message = f"the step {self._text(operator, step)} has two {what}, which differ by {name}"
                raise RunError(message, operator.position, f"make {name} a parameter of {operator.name}")
        return found

    def changes(self, name: str, arguments: Row) -> Changes:
        """What a step asks for, with each `modify` still known as one. Raises if it does not apply."""
        arguments = plain_row(arguments)
        operator = next((each for each in self.named(name, arguments) if self._outcome(each, arguments)), None)
        if operator is None:
            why, position = self.why_inapplicable(name, arguments)
            raise InputError(f"the step {name} does not apply: {why}", position)
        _, matches, effects = self._code(operator, True)
        changes = Changes(self._program, self._matcher.database, f"operator {name}", is_step=True)
        effects(changes, next(matches((arguments,)))[:-1])
        return changes

    def why_inapplicable(self, name: str, arguments: Row) -> tuple[str, Position | None]:
        if name not in self._by_name:
            return f"there is no operator {name}; {suggest(name, self._by_name)}".rstrip("; "), None
        operators = self.named(name, arguments)
        if not operators:
            widths = sorted({len(each.parameters) for each in self._by_name[name]})
            takes = " or ".join([*map(str, widths[:-1]), counted(widths[-1], "argument")])
            return f"{name} takes {takes}", self._by_name[name][0].position
        failures = [self._failure(operator, plain_row(arguments)) for operator in operators]
        return f"; for another {name}, ".join(dict.fromkeys(why for why, _ in failures)), failures[0][1]

    def _failure(self, operator: Operator, arguments: Row) -> tuple[str, Position]:
        given = dict(zip(operator.parameters, arguments, strict=True))
        failure = plain_failure_first(self._matcher, _origin(operator), operator.conditions, given)
        assert failure
        text = Printer(self._program, failure.bindings).condition(failure.condition)
        where = f", in {described(_origin(operator).owner, operator.description)}" if operator.description else ""
        if is_guard(failure.condition):
            span = failure.condition.span
            return f"{f'`{span.text}`' if span else 'a value'} is open{where}", failure.condition.position
        return f"`{text}` does not hold{where}", failure.condition.position

    def _text(self, operator: Operator, arguments: Row) -> str:
        return Printer(self._program).fact(operator.name, arguments)

    def _code(self, operator: Operator, given: bool) -> _Compiled:
        key = operator.name, operator.position, given
        if key not in self._compiled:
            self._compiled[key] = self._compile(operator, given)
        return self._compiled[key]

    def _compile(self, operator: Operator, given: bool) -> _Compiled:
        if not given:
            require_own_values(operator)
        origin = _origin(operator)
        hidden = [variable for variable in binds(operator.conditions) if variable not in operator.parameters]
        # Values before facts, as a value makes the better parameter to suggest.
        aliases = {c.alias.name for c in operator.conditions if isinstance(c, Pattern) and c.alias}
        names = (*operator.parameters, *sorted(hidden, key=aliases.__contains__))
        inputs = named(operator.parameters if given else ())
        matches = self._matcher.query(origin, inputs, operator.conditions, (*named(names), operator.cost))
        return _Compiled(names, matches, self._matcher.effects(origin, names, operator.effects, self._in_order))


def require_own_values(operator: Operator) -> None:
    """For whatever lists an operator's steps."""
    for name in operator.given[:1]:
        message = f"only a task gives {name} its value, so the steps of {operator.name} cannot be listed"
        raise InputError(message, operator.position, "give it a declared type, or use it in a pattern")


def _origin(operator: Operator) -> Origin:
    return Origin(f"operator {operator.name}", operator.position)


def _alike(one: Outcome, other: Outcome) -> bool:
    return one.cost == other.cost and set(one.gone) == set(other.gone) and set(one.added) == set(other.added)
