"""Narrows what a nested pattern reads to the instances for which its context may hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import settle, variables
from prodsys.language.nodes import Expression, Literal
from prodsys.language.printing import BLANK
from prodsys.language.values import Row
from prodsys.matching.compiler.blame import can_raise, condition_can_raise
from prodsys.matching.context import Origin, named
from prodsys.planning.schedules.occurrences import CALL, Occurrence
from prodsys.planning.schedules.possibilities import Possibilities, evaluable

_FACT = nodes.Variable("the fact")


def narrowed(
    possible: Possibilities,
    origin: Origin,
    names: Sequence[str],
    occurrence: Occurrence,
    broad: Callable[[Row], Iterable[Row]],
) -> Callable[[Row], Iterable[Row]]:
    """From a match, which has the values of the names, to the rows of keys. `broad` takes no account of the context."""
    pattern = occurrence.pattern
    terms = [term if possible.is_fixed(term) else None for term in pattern.arguments]
    context = possible.weakened(occurrence.context)
    exact = _Search(possible, origin, names, pattern.replace(arguments=tuple(terms)), context)
    if exact.is_broad:
        return broad
    safe: _Search | None = None

    def rows(match: Row) -> Iterable[Row]:
        nonlocal safe
        try:
            return exact(match)
        except RunError:  # from values that never meet in one state
            if safe is None:
                plain = pattern.replace(arguments=tuple(None if can_raise(term) else term for term in terms))
                safe = _Search(possible, origin, names, plain, [c for c in context if not condition_can_raise(c)])
            return safe(match)

    return rows


class _Search:
    def __init__(
        self,
        possible: Possibilities,
        origin: Origin,
        names: Sequence[str],
        pattern: nodes.Pattern,
        context: Sequence[nodes.Condition],
    ) -> None:
        given = set(names)
        # A variable that nothing else speaks of is a blank, which spares listing its values.
        is_tied = not (variables(pattern).keys() - given).isdisjoint(variables(tuple(context)))
        table = possible.candidates(pattern.relation) if is_tied and not pattern.relation.startswith(CALL) else None
        results: list[Expression]
        if table:
            own = pattern.replace(relation=table, alias=pattern.alias or _FACT)
            plain = own.replace(
                arguments=tuple(term if type(term) is nodes.Variable else None for term in own.arguments)
            )
            *kept, _ = evaluable((*context, plain), given)
            own = own.replace(arguments=_computable(own.arguments, settle((*kept, plain), given)[0]))
            conditions, results = (own, *kept), list(named([(pattern.alias or _FACT).name]))
        else:
            conditions = evaluable(context, given)
            terms = _computable(pattern.arguments, settle(conditions, given)[0])
            results = [Literal(BLANK) if term is None else term for term in terms]
        self.is_broad = not conditions and all(isinstance(term, Literal | nodes.Variable) for term in results)
        inputs = [name for name in variables((conditions, tuple(results))) if name in given]
        self._columns = [names.index(name) for name in inputs]
        self._is_of_facts = bool(table)
        self._is_single = variables(tuple(results)).keys() <= given
        self._query = possible.matcher.query(origin, named(inputs), conditions, results)
        self._known: dict[Row, list[Row]] = {}

    def __call__(self, match: Row) -> list[Row]:
        inputs = tuple([match[column] for column in self._columns])
        if inputs not in self._known:
            found: dict[Row, None] = {}
            for row in self._query((inputs,)):
                found[row[0] if self._is_of_facts else row] = None
                if self._is_single:
                    break
            self._known[inputs] = list(found)
        return self._known[inputs]


def _computable(terms: Iterable[Expression | None], bound: set[str]) -> tuple[Expression | None, ...]:
    return tuple(term if variables(term).keys() <= bound else None for term in terms)
