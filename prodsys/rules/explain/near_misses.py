"""Near misses: how near a failing condition comes to holding."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from heapq import nsmallest
from operator import itemgetter
from typing import NamedTuple

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Fact, Row, Value, text_of
from prodsys.matching.context import Origin, named
from prodsys.matching.failing_condition import Bindings, Failure, known_values
from prodsys.matching.queries import Matcher
from prodsys.rules.explain.support import Support, and_more

_SHOWN = 3
_MATCHES_TRIED = 1_000
_ROWS_TRIED = 300_000

# A distance, the words for the miss, and the bindings under which it happens.
Miss = tuple[tuple[int, float], str, Bindings]


class NearMisses(NamedTuple):
    misses: tuple[str, ...]
    bindings: Bindings  # of the first
    omitted: tuple[str, ...]


def nearest(matcher: Matcher, origin: Origin, failure: Failure, is_asked: bool) -> NearMisses:
    """The nearest misses among the matches of the conditions before the failing one.

    `is_asked` says that the condition's values come from the user's question, and are not a statement's literals.
    """
    finder = _NearMissFinder(matcher, origin, failure, is_asked)
    found: dict[str, Miss] = {}
    untried = []
    try:
        cases, more = finder.support.first(failure.held, failure.given, _MATCHES_TRIED)
        if more:
            untried.append(f"{more} of the conditions before it, not tried")
        for bindings, facts in cases:
            found.update((miss[1], miss) for miss in finder.misses(bindings, facts))
    except RunError as error:
        untried.append(f"and any other misses, as looking for them raised an error: {error.message}")
    if finder.rows_skipped:
        untried.append(f"and any misses past the first {_ROWS_TRIED:,} facts that were compared")
    misses = nsmallest(_SHOWN, found.values(), key=itemgetter(0))
    others = len(found) - len(misses) + finder.farther
    omitted = [f"{and_more(others, 'miss', 'misses')}, no nearer"] if others else []
    bindings = misses[0][2] if misses else failure.bindings
    return NearMisses(tuple(text for _, text, _ in misses), bindings, (*omitted, *untried))


class _NearMissFinder:
    def __init__(self, matcher: Matcher, origin: Origin, failure: Failure, is_asked: bool) -> None:
        self._is_asked = is_asked
        self.support = Support(matcher, origin)
        self._matcher = matcher
        self._origin = origin
        self._condition = failure.condition
        self._printer = Printer(matcher.program)
        self._rows_left = _ROWS_TRIED
        self.rows_skipped = False
        self.farther = 0  # facts that were passed over because enough nearer ones had been found

    def misses(self, bindings: Bindings, facts: list[Fact]) -> Iterator[Miss]:
        condition = self._condition
        text = f"`{Printer(self._matcher.program, bindings).condition(condition)}`"
        context = f", for {self._listed(facts)}" if facts else ""
        if isinstance(condition, nodes.Pattern):
            near = list(self._facts_near(condition, bindings, context))
            yield from near or ([((1 << 30, 0), f"{text} does not hold{context}", bindings)] if facts else [])
        elif isinstance(condition, nodes.Not):
            outer = {name: bindings[name] for name in condition.outer}
            cases, more = self.support.first(condition.conditions, outer, 1)
            self.support.omitted.clear()
            blocking = self._listed(self.support.facts_of(condition.conditions, cases))
            on = " ".join(filter(None, (" on", blocking, *self.support.omitted, more))) if blocking else ""
            yield (0, 0), f"{text} fails{on}{context}", bindings
        elif isinstance(condition, nodes.Test) and _is_comparison(condition.expression):
            assert isinstance(condition.expression, nodes.OperatorChain)
            signs, operands = condition.expression.operators, condition.expression.operands
            values = next(self._matcher.query(self._origin, named(bindings), (), operands)((tuple(bindings.values()),)))
            shown = "".join(
                f"{sign} {self._printer.value(value)} " for sign, value in zip(("", *signs), values, strict=True)
            )
            yield (0, min(map(_gap, values, values[1:]))), f"`{shown.strip()}` is false{context}", bindings
        else:
            yield (0, 0), f"{text} is false{context}", bindings

    def _facts_near(self, pattern: nodes.Pattern, bindings: Bindings, context: str) -> Iterator[Miss]:
        wanted = known_values(self._matcher, self._origin, pattern, bindings)
        table = self._matcher.database.table(pattern.relation)
        rows = table.rows(self._rows_left)
        self.rows_skipped |= len(rows) < len(table)
        self._rows_left -= len(rows)
        fields = self._matcher.program.relations[pattern.relation].fields
        value = self._printer.value
        if len(fields) == 1 and wanted:
            near = list(self._values_near(pattern, wanted[0], rows, len(table) == 1))
            if len(near) == _SHOWN:
                self.farther += len(rows) - _SHOWN
            for gap, text in near:
                yield (3, gap), text + context, bindings
            return
        # Facts about other things are no near misses, but facts with another value for a literal are.
        joined = [c for c in wanted if self._is_asked or not isinstance(pattern.arguments[c], nodes.Literal)]
        if self._is_asked and len(table) == 1 and _is_replaced(pattern.relation, self._matcher.program):
            joined = []
        rows = [row for row in rows if any(row[column] == wanted[column] for column in joined)] or rows

        def distance(row: tuple[Value, ...]) -> tuple[int, float]:
            gaps = [_gap(row[column], each) for column, each in wanted.items() if row[column] != each]
            # The first field mostly says what a fact is about, so a difference there counts for a little more.
            return 2 * len(gaps) + (0 in wanted and row[0] != wanted[0]), sum(gaps)

        close = [
            row
            for row in nsmallest(_SHOWN, rows, key=distance)
            if not joined or any(_is_close(row[column], wanted[column]) for column in joined)
        ]
        if len(close) == _SHOWN:
            self.farther += len(rows) - _SHOWN
        for row in close:
            differences = [
                f"{fields[column].name} {value(row[column])}, not {value(each)}".lstrip()
                for column, each in wanted.items()
                if row[column] != each
            ]
            how = f" has {', and '.join(differences)}" if differences else " does not fit"
            yield distance(row), self._printer.fact(pattern.relation, row) + how + context, bindings

    def _values_near(
        self, pattern: nodes.Pattern, wanted: Value, rows: list[Row], is_alone: bool
    ) -> Iterator[tuple[float, str]]:
        """With one field, another fact is about another thing, unless it is a typo or the relation holds a state."""
        program, name = self._matcher.program, pattern.relation
        for row in nsmallest(_SHOWN, rows, key=lambda row: _gap(text_of(row[0]), text_of(wanted))):
            fact, gap = self._printer.fact(name, row), _gap(row[0], wanted)
            if type(row[0]) is not type(wanted) and text_of(row[0]) == text_of(wanted):
                yield 0, f"{fact} has {self._printer.value(row[0])}, not {self._printer.value(wanted)}"
            elif isinstance(wanted, str) and _is_close(row[0], wanted):
                yield gap, f"{fact} is spelt much alike"
            elif is_alone:
                is_tested = not self._is_asked and isinstance(pattern.arguments[0], nodes.Literal)
                if _is_replaced(name, program) or (is_tested and not any(name in s.relations for s in program.strata)):
                    yield gap, f"{fact} is the only {name} fact"

    def _listed(self, facts: list[Fact]) -> str:
        return ", ".join(self._printer.fact(*fact) for fact in dict.fromkeys(facts))


def _is_replaced(relation: str, program: Program) -> bool:
    """Whether a rule or an operator takes facts of the relation away, or asks for one."""
    for effects in (*(rule.effects for rule in program.rules), *(operator.effects for operator in program.operators)):
        for _, effect in simple_effects(effects):
            subject = effect.pattern if isinstance(effect, nodes.Retract) else effect
            if not isinstance(subject, nodes.Assert) and getattr(subject, "relation", None) == relation:
                return True
    return False


def _is_comparison(expression: nodes.Expression) -> bool:
    return isinstance(expression, nodes.OperatorChain) and expression.operators[0] in nodes.COMPARISONS


def _is_close(one: Value, other: Value) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return SequenceMatcher(None, one[:100].casefold(), other[:100].casefold()).ratio() >= 0.7
    return one == other or _gap(one, other) < float("inf")


def _gap(one: Value, other: Value) -> float:
    """Numbers and dates are as far apart as their difference, and strings as the letters that they do not share."""
    if isinstance(one, str) and isinstance(other, str):
        return len(set(one.casefold()) ^ set(other.casefold()))
    try:
        return float(abs(one - other))
    except (TypeError, OverflowError):
        return float("inf")
