"""Functional dependencies: the columns of a relation that tell its facts apart in every reachable state.

That holds if it does at the start, no `modify` changes those columns, and each assertion has a *partner*: a retraction
or a condition that leaves no other fact with its key. That no step asserts one key twice is checked once it is ground.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions, Effect, Effects, Expression, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Row
from prodsys.tuples import NamedTuple


class Partner(NamedTuple):
    """Either it removes the `known` fact, or it leaves none that matches its arguments, of which None is any value."""

    arguments: tuple[Expression | None, ...]
    known: Pattern | None = None

    def agreeing(self, assertion: nodes.Assert) -> set[int]:
        """The columns in which the assertion has its values."""
        return {
            column
            for column, value in enumerate(assertion.arguments)
            if is_value_of(value, self.known, column) or (not self.known and bare(value) == self.arguments[column])
        }

    def makes_room(self, assertion: nodes.Assert, key: Sequence[int]) -> bool:
        given = {column for column, value in enumerate(self.arguments) if value is not None}
        return self.agreeing(assertion) >= set(key) and (self.known is not None or given <= set(key))

    def clears(self, assertion: nodes.Assert, key: Sequence[int]) -> bool:
        """Whether it leaves no fact with the assertion's key, and perhaps none with other keys either."""
        given = {column for column, value in enumerate(self.arguments) if value is not None}
        return self.makes_room(assertion, key if self.known else sorted(given & set(key)))


class Write(NamedTuple):
    effect: nodes.Assert | nodes.Modify
    partners: list[Partner]
    conditions: Conditions  # all those around it

    def values(self) -> dict[int, Expression]:
        effect = self.effect
        return dict(enumerate(effect.arguments)) if isinstance(effect, nodes.Assert) else dict(effect.changes)


def bare(value: Expression) -> Expression:
    return value.value if isinstance(value, nodes.Coercion) else value


def in_form_of(variable: Variable, value: Expression) -> Expression:
    """To take the variable's place. One of decimals makes a decimal of any number, such as a sum of nothing."""
    if not isinstance(variable.form, nodes.DecimalForm):
        return value
    return nodes.Call(nodes.FORMED, (value, nodes.Literal(variable.form.places)), True)


def is_value_of(value: Expression, pattern: Pattern | None, column: int) -> bool:
    """Whether it is written as that field of the fact that the pattern has matched."""
    if pattern is None:
        return False
    value = bare(value)
    if isinstance(value, nodes.FieldOf) and pattern.alias:
        return value.fact.name == pattern.alias.name and value.column == column
    return value == pattern.arguments[column]


def writes_by_relation(program: Program) -> dict[str, list[Write]]:
    found: dict[str, list[Write]] = {}
    for operator in program.operators:
        for write in _writes(operator.effects, operator.conditions, ()):
            found.setdefault(write.effect.relation, []).append(write)
    return found


def key_of(width: int, writes: Sequence[Write], rows: Sequence[Row]) -> tuple[int, ...] | None:
    """The columns that determine the others, if some do. `rows` are the initial facts."""
    columns = set(range(width))
    for effect, partners, _ in writes:
        if isinstance(effect, nodes.Modify):
            columns -= {column for column, _ in effect.changes}
        else:
            columns &= max((partner.agreeing(effect) for partner in partners), key=len, default=columns)
    # A retraction with more wildcards than that, as `not pos(_, _)` has, serves for a wider key too.
    keys = tuple(sorted(columns)), tuple(sorted(set(range(width)) - computed_columns(writes)))
    return next((key for key in keys if _is_key(key, writes, rows)), None)


def computed_columns(writes: Sequence[Write]) -> set[int]:
    """Those that get a value which is not just a copy."""
    return {column for write in writes for column, value in write.values().items() if _is_computed(bare(value), write)}


def _is_computed(value: Expression, write: Write) -> bool:
    if isinstance(value, Variable):
        return any(type(each) is nodes.Bind and each.variable.name == value.name for each in write.conditions)
    return not isinstance(value, nodes.Literal | nodes.Constant | nodes.FieldOf)


def _is_key(key: tuple[int, ...], writes: Sequence[Write], rows: Sequence[Row]) -> bool:
    for effect, partners, _ in writes:
        if isinstance(effect, nodes.Modify):
            if any(column in key for column, _ in effect.changes):
                return False
        elif not any(partner.clears(effect, key) for partner in partners):
            return False
    return len({tuple([row[column] for column in key]) for row in rows}) == len(set(rows))


def removal(effect: Effect, conditions: Conditions) -> tuple[str, Partner] | None:
    """The relation that an effect retracts from, and how. The `conditions` hold."""
    holding = [each for each in conditions if isinstance(each, Pattern)]
    match effect:
        case nodes.RetractFact(fact, relation):
            known = next((each for each in holding if each.alias and each.alias.name == fact.name), None)
            return known and (relation, Partner(known.arguments, known))
        case nodes.Retract(pattern):
            given = [(column, bare(value)) for column, value in enumerate(pattern.arguments) if value is not None]
            for each in holding if len(given) == len(pattern.arguments) else ():
                if each.relation == pattern.relation and all(is_value_of(value, each, at) for at, value in given):
                    return pattern.relation, Partner(each.arguments, each)
            return pattern.relation, Partner(tuple([each and bare(each) for each in pattern.arguments]))
        case nodes.ForEach((Pattern() as pattern,), (inner,), outer):
            within, arguments = removal(inner, (pattern,)), _with_wildcards(pattern, outer)
            if within and within[1].known and arguments is not None:
                return pattern.relation, Partner(arguments)
    return None


def _with_wildcards(pattern: Pattern, outer: tuple[str, ...]) -> tuple[Expression | None, ...] | None:
    """With None for each local variable, if those put no condition on the fact."""
    local = [each for each in pattern.arguments if isinstance(each, Variable) and each.name not in outer]
    arguments = tuple([None if each in local else each for each in pattern.arguments])
    is_free = len(set(local)) == len(local) and variables(arguments).keys() <= set(outer)
    return arguments if is_free and not (pattern.alias and pattern.alias.name in outer) else None


def _writes(effects: Effects, conditions: Conditions, around: tuple[tuple[str, Partner], ...]) -> Iterator[Write]:
    partners = around + tuple(filter(None, (removal(effect, conditions) for effect in effects)))
    for effect in effects:
        if isinstance(effect, nodes.ForEach):
            yield from _writes(effect.effects, conditions + effect.conditions, partners)
        elif isinstance(effect, nodes.Assert | nodes.Modify):
            own = [partner for relation, partner in partners if relation == effect.relation]
            yield Write(effect, own + list(_absences(effect.relation, conditions)), conditions)


def _absences(relation: str, conditions: Conditions) -> Iterator[Partner]:
    for condition in conditions:
        match condition:
            case nodes.Not((Pattern() as pattern,), outer) if pattern.relation == relation:
                if (arguments := _with_wildcards(pattern, outer)) is not None:
                    yield Partner(arguments)
