"""Runs on the matcher the conditions and expressions that are never open, though values given to them may be."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Condition, Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.transform import walk
from prodsys.language.values import Row, Value
from prodsys.matching.backward.doubts import OPEN, Doubt
from prodsys.matching.context import Context, Origin, Query, named

Bindings: TypeAlias = dict[str, Value]
Case: TypeAlias = tuple[Bindings, Doubt | None]


class Setting(NamedTuple):
    """Where conditions are evaluated."""

    origin: Origin
    raises: bool = False  # elsewhere an error only fails a match, as forward chaining raises those that count
    in_order: bool = False  # whether the order of the matches matters
    is_recursive: bool = False
    is_doubtful: bool = False  # whether the conditions around them are open


class ClosedConditions:
    """What is planned is kept by the identity of its nodes, which it keeps alive."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._plans: dict[tuple[object, ...], tuple[object, tuple[str, ...], tuple[str, ...], Query]] = {}
        self._singles: dict[tuple[object, ...], tuple[Condition, Conditions]] = {}

    def cases(self, conditions: Conditions, case: Case, setting: Setting) -> Iterator[Case]:
        bindings, doubt = case
        may_diverge = setting.is_recursive and (doubt is not None or setting.is_doubtful)
        if not may_diverge and OPEN not in bindings.values():
            return self._matched(conditions, case, setting)
        found = [case]
        for condition in conditions:
            found = [later for each in found for later in self._loosely(condition, each, setting)]
        return iter(found)

    def values(self, terms: Sequence[Expression], bindings: Bindings, origin: Origin) -> Row:
        """`OPEN` for a term that has such a variable."""
        return tuple([self._value(term, bindings, origin) for term in terms])

    def _value(self, term: Expression, bindings: Bindings, origin: Origin) -> Value:
        if type(term) is Variable:
            return bindings[term.name]
        if type(term) is nodes.Literal:
            return term.value
        plan = self._plans.get((id(term),))
        if plan is None:
            names = tuple(variables(term))
            plan = self._plans[id(term),] = (
                term,
                names,
                (),
                self._context.query(origin, _given(term, names), (), (term,)),
            )
        row = tuple([bindings[name] for name in plan[1]])
        return OPEN if OPEN in row else next(plan[3]((row,)))[0]

    def _matched(self, conditions: Conditions, case: Case, setting: Setting) -> Iterator[Case]:
        bindings, doubt = case
        plan = self._plans.get(key := (id(conditions), *bindings))
        if plan is None:
            given = tuple(name for name in variables(conditions) if name in bindings)
            new = tuple(name for name in binds(conditions) if name not in bindings)
            query = self._context.query(
                setting.origin, _given(conditions, given), conditions, named(new), in_order=True
            )
            plan = self._plans[key] = conditions, given, new, query
        _, given, new, query = plan
        try:
            for row in query((tuple([bindings[name] for name in given]),)):
                yield bindings | dict(zip(new, row, strict=True)), doubt
                if not new:
                    return
        except RunError:
            if doubt is not None or setting.is_doubtful:  # an answer may yet keep it from being reached
                yield bindings | dict.fromkeys(new, OPEN), doubt
            elif setting.raises:
                raise

    def _loosely(self, condition: Condition, case: Case, setting: Setting) -> Iterator[Case]:
        """What cannot be told without an open value is taken to hold, and what it binds is open too.

        So is what a recursion computes from open facts, or it might compute for ever.
        """
        bindings, doubt = case
        given = [name for name in variables(condition) if name in bindings]
        blank = tuple([name for name in given if bindings[name] is OPEN])
        new = [name for name in binds((condition,)) if name not in bindings]
        is_doubtful = doubt is not None or setting.is_doubtful
        if not blank and not (
            setting.is_recursive and is_doubtful and given and new and type(condition) is not Pattern
        ):
            yield from self._matched(self._single(condition, ()), case, setting)
        elif type(condition) is not Pattern or any(self._matched(self._single(condition, blank), case, setting)):
            yield bindings | dict.fromkeys(new, OPEN), doubt

    def _single(self, condition: Condition, blank: tuple[str, ...]) -> Conditions:
        """The condition alone; for a pattern, with `_` for the `blank` variables."""
        if (key := (id(condition), *blank)) not in self._singles:
            loose = condition
            if blank and isinstance(condition, Pattern):
                terms = tuple(None if variables(term).keys() & blank else term for term in condition.arguments)
                loose = condition.replace(arguments=terms, alias=None)
            self._singles[key] = condition, (loose,)
        return self._singles[key][1]


def _given(root: Conditions | Expression, names: tuple[str, ...]) -> tuple[Variable, ...]:
    """With the forms that they have there, as a value may come from a caller that has it in another."""
    forms = {node.name: node.form for node in walk(root) if type(node) is Variable}
    forms = {name: form for name, form in forms.items() if form is not NumberForm.DEFINITION}
    return tuple(Variable(name, forms.get(name, NumberForm.COMPUTED)) for name in names)
