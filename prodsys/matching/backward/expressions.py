"""Values that read what may be open. Such a value is `OPEN` until all that it turns on is settled."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import Protocol, TypeAlias, TypeVar

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.node_base import Node
from prodsys.language.nodes import Aggregate, Condition, Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.transform import map_children
from prodsys.language.values import FALSE, TRUE, Value
from prodsys.matching import runtime
from prodsys.matching.backward.closed import Bindings, Case, ClosedConditions, Setting
from prodsys.matching.backward.doubts import OPEN, Answers, Doubt, both, either, every, some
from prodsys.matching.backward.steps import Outline, beside_patterns
from prodsys.matching.backward.tabling import Work
from prodsys.matching.runtime_errors import run_error

Result = TypeVar("Result")
Outcome: TypeAlias = tuple[Value, Doubt | None] | None  # None if it has no value, as the least of nothing has not
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class ConditionEvaluator(Protocol):
    outline: Outline
    closed: ClosedConditions

    def prepared(self, node: object, purpose: object, make: Callable[[], Result]) -> Result: ...

    def each(
        self, conditions: Conditions, case: Case, setting: Setting, take: Callable[[Case], object]
    ) -> Work[None]: ...

    def doubts(self, conditions: Conditions, bindings: Bindings, setting: Setting) -> Work[list[Doubt] | None]: ...


def defined(name: str, value: Expression, position: Position) -> nodes.Bind:
    return nodes.Bind(Variable(name, NumberForm.DEFINITION), value, position)


class OpenExpressions:
    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self._evaluator, self._outline = evaluator, evaluator.outline

    def condition(self, condition: Condition, case: Case, setting: Setting) -> Work[Iterator[Case]]:
        """Of a test, an `=` or an `in`: the parts that may be open are evaluated here, and the rest by the matcher."""
        bindings, doubt = case
        if tally := self._evaluator.prepared(condition, "tally", lambda: self._tally_in(condition)):
            if (decided := (yield from self._compared(*tally, case, setting))) is not None:
                return iter(decided)
        rest, parts = self._evaluator.prepared(condition, "split", lambda: self._split(condition))
        for name, part in parts.items():
            outcome = yield from self._part(part, bindings, setting)
            if outcome is None:
                return iter(())
            bindings, doubt = bindings | {name: outcome[0]}, both(doubt, outcome[1])
        found = self._evaluator.closed.cases(rest, (bindings, doubt), setting)
        return (({name: each[name] for name in each if name not in parts}, own) for each, own in found)

    def _split(self, condition: Condition) -> tuple[Conditions, dict[str, Expression]]:
        parts: dict[str, Expression] = {}

        def visit(node: Node) -> Node:
            if not self._outline.may_be_open(node):
                return node
            match node:
                case nodes.Call(name, _, False) if not self._outline.may_be_open(self._body(name)):
                    pass
                case nodes.OperatorChain(signs) if signs[0] not in ("and", "or"):
                    pass
                case (
                    Aggregate() | nodes.Exists() | nodes.Conditional() | nodes.OperatorChain() | nodes.Call(_, _, False)
                ):
                    parts[name := f"part {len(parts)}"] = node
                    return Variable(name, NumberForm.COMPUTED)
            return map_children(node, visit)

        return (map_children(condition, visit),), parts

    def _body(self, function: str) -> Expression | None:
        return self._outline.program.functions[function].body

    def _value(self, expression: Expression, bindings: Bindings, setting: Setting) -> Work[Outcome]:
        position, found = setting.origin.position, list[Case]()
        conditions = self._evaluator.prepared(expression, "value", lambda: (defined("value", expression, position),))
        yield from self._evaluator.each(conditions, (bindings, None), setting, found.append)
        return (found[0][0]["value"], found[0][1]) if found else None

    def _part(self, part: Expression, bindings: Bindings, setting: Setting) -> Work[Outcome]:
        if isinstance(part, Aggregate):
            return (yield from self._aggregate(part, bindings, setting))
        if isinstance(part, nodes.Exists):
            shared = {name: bindings[name] for name in part.outer}
            doubts = yield from self._evaluator.doubts(part.conditions, shared, setting)
            if doubts:
                return OPEN, some([either(doubts)])
            return OPEN if OPEN in shared.values() else TRUE if doubts is None else FALSE, None
        if isinstance(part, nodes.Conditional):
            test = yield from self._part(part.test, bindings, setting)
            if test is None or test[0] is OPEN:
                return test
            return (yield from self._value(part.chosen if test[0] else part.otherwise, bindings, setting))
        if isinstance(part, nodes.OperatorChain):
            for operand in part.operands:
                outcome = yield from self._value(operand, bindings, setting)
                if outcome is None or outcome[0] is OPEN or bool(outcome[0]) == (part.operators[0] == "or"):
                    break
            return outcome
        assert isinstance(part, nodes.Call)
        function, arguments, doubt = self._outline.program.functions[part.function], {}, None
        for name, argument in zip(function.parameters, part.arguments, strict=True):
            if (outcome := (yield from self._value(argument, bindings, setting))) is None:
                return None
            arguments[name], doubt = outcome[0], both(doubt, outcome[1])
        assert function.body is not None
        outcome = yield from self._value(
            function.body, arguments, setting._replace(is_doubtful=True) if doubt else setting
        )
        return outcome and (outcome[0], both(doubt, outcome[1]))

    def _elements(
        self, node: Aggregate, bindings: Bindings, setting: Setting
    ) -> Work[list[tuple[Value, Doubt | None]]]:
        """One for each match. If any value of the match is open, it may stand for several, and so is its element."""
        conditions = self._evaluator.prepared(node, "matches", lambda: _told_apart(node, setting.origin.position))
        matches = Answers(in_place=True)

        def take(case: Case) -> None:
            matches.add((case[0]["element"], *case[0].values()), case[1])

        yield from self._evaluator.each(
            conditions, ({name: bindings[name] for name in node.outer}, None), setting, take
        )
        return [(OPEN if OPEN in row else row[0], doubt) for row, doubt in matches.entries]

    def _aggregate(self, node: Aggregate, bindings: Bindings, setting: Setting) -> Work[Outcome]:
        if any(bindings[name] is OPEN for name in node.outer):
            return OPEN, None
        elements = yield from self._elements(node, bindings, setting)
        if node.function == "certainty" and self._evaluator.prepared(node, "plain", lambda: self._is_plain(node)):
            # As in MYCIN, evidence that nobody can give counts neither for nor against.
            elements = [(value, doubt) for value, doubt in elements if not (doubt and doubt.is_stuck)]
        if doubts := [doubt for _, doubt in elements if doubt]:
            return OPEN, every(doubts)
        arguments = [[value for value, _ in elements]]
        if node.separator is not None:
            separator = yield from self._value(node.separator, bindings, setting)
            if separator is None or separator[0] is OPEN:
                return separator
            arguments.append(separator[0])
        if OPEN in arguments[0]:
            return OPEN, None
        try:
            return runtime.checked(runtime.AGGREGATES[node.function](*arguments)), None
        except runtime.NoValue:
            return None
        except (ArithmeticError, TypeError, ValueError) as error:
            if setting.raises and not setting.is_doubtful:
                raise run_error(error, setting.origin.owner, setting.origin.position, {}) from None
            return (OPEN, None) if setting.is_doubtful else None

    def _is_plain(self, node: Aggregate) -> bool:
        """Whether its matches among the facts that hold are just the true ones."""
        return not self._outline.may_be_open((node.element, beside_patterns(node.conditions)))

    def _tally_in(self, condition: Condition) -> tuple[Aggregate, str, Expression] | None:
        """If it compares a count or a sum with something closed: those two, and the sign between them."""
        match condition:
            case nodes.Test(nodes.OperatorChain((sign,), (left, right))) if sign in _MIRRORED:
                for tally, way, other in ((left, sign, right), (right, _MIRRORED[sign], left)):
                    if isinstance(tally, Aggregate) and tally.function in ("count", "sum"):
                        if not self._outline.may_be_open(other):
                            return tally, way, other
        return None

    def _compared(
        self, tally: Aggregate, sign: str, other: Expression, case: Case, setting: Setting
    ) -> Work[list[Case] | None]:
        """Two symptoms of five may be enough, so the least and the most that a tally can come to may settle its test.

        None if those are not known, or are the same.
        """
        bindings, doubt = case
        limit = yield from self._value(other, bindings, setting)
        if limit is None or type(limit[0]) not in (int, float) or any(bindings[n] is OPEN for n in tally.outer):
            return None
        elements = yield from self._elements(tally, bindings, setting)
        sure, doubts = [value for value, own in elements if not own], [own for _, own in elements if own]
        unsure = [math.inf if v is OPEN and tally.function == "count" else v for v, own in elements if own]
        if not doubts or any(type(value) is not int for value in sure + [v for v in unsure if v != math.inf]):
            return None
        low, high = (sum(sure) + sum(end(value, 0) for value in unsure) for end in (min, max))
        if sign in _ORDERS:
            verdicts = {_ORDERS[sign](end, limit[0]) for end in (low, high)}
        else:
            verdicts = {True, False} if low <= limit[0] <= high else {sign == "!="}
        return [(bindings, both(doubt, some(doubts)))] if len(verdicts) > 1 else [case] if True in verdicts else []


def _told_apart(node: Aggregate, position: Position) -> Conditions:
    """Its conditions, with a variable for each fact of a match, and one for the element."""
    named = (
        each.replace(alias=Variable(f"fact {place}")) if type(each) is Pattern and not each.alias else each
        for place, each in enumerate(node.conditions)
    )
    return (*named, defined("element", node.element, position))
