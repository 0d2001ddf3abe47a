"""The failing condition: the one that explains why a list of conditions has no match."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress

from prodsys.errors import Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import counterexample, settle, shared, variables
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.program import Derivation, FrozenDict, Relation
from prodsys.language.values import Value
from prodsys.matching.compiler.blame import condition_can_raise
from prodsys.matching.context import Origin, named
from prodsys.matching.queries import Matcher
from prodsys.tuples import NamedTuple

Bindings = Mapping[str, Value]


class Failure(NamedTuple):
    """A condition that fails, under `bindings` that satisfy those before it. Those are `held`, from `given`."""

    condition: Condition
    bindings: Bindings
    held: Conditions = ()
    given: Bindings = FrozenDict()


def with_named_facts(conditions: Conditions) -> Conditions:
    """Each top-level pattern has a variable for its fact."""
    return tuple(
        each.replace(alias=each.alias or nodes.Variable(f"fact {place}")) if type(each) is nodes.Pattern else each
        for place, each in enumerate(conditions)
    )


def first_match(matcher: Matcher, origin: Origin, conditions: Conditions, given: Bindings) -> Bindings | None:
    names = list(dict.fromkeys(given) | variables(conditions))
    query = matcher.query(origin, named(given), conditions, named(names))
    row = next(query((tuple(given.values()),)), None)
    return None if row is None else dict(zip(names, row, strict=True))


def first_failure(
    matcher: Matcher,
    origin: Origin,
    conditions: Conditions,
    given: Bindings,
    weakened: Callable[[Conditions], Conditions] = lambda conditions: conditions,
) -> Failure | None:
    """The first condition, in written order, that cannot hold along with those before it; None if all can.

    A `forall` is narrowed to one case that fails. `weakened` rewrites conditions before they are matched.
    """
    ordered = _inputs_first(conditions, given)
    if first_match(matcher, origin, weakened(ordered), given) is not None:
        return None
    holding, failing, bindings = 0, len(ordered), given
    while failing - holding > 1:
        middle = (holding + failing) // 2
        match = first_match(matcher, origin, weakened(ordered[:middle]), given)
        if match is None:
            failing = middle
        else:
            holding, bindings = middle, match
    condition = ordered[holding]
    failure = Failure(condition, bindings, ordered[:holding], given)
    if isinstance(condition, nodes.Forall):
        *left, refuted = counterexample(condition)
        assert isinstance(refuted, nodes.Not)
        search = (*left, refuted.replace(conditions=weakened(refuted.conditions)))
        if case := first_match(matcher, origin, search, {name: bindings[name] for name in condition.outer}):
            inner = {name: case[name] for name in refuted.outer}
            return first_failure(matcher, origin, condition.consequences, inner, weakened) or failure
    return failure


def plain_failure_first(matcher: Matcher, origin: Origin, conditions: Conditions, given: Bindings) -> Failure | None:
    """As `first_failure`, for values from outside. A search would never have tried those that a plain look-up
    rules out, so an error with them is not the program's."""
    try:
        return first_failure(matcher, origin, conditions, given)
    except RunError:
        if failure := failing_look_up(matcher, origin, conditions, given):
            return failure
        raise


def failing_look_up(matcher: Matcher, origin: Origin, conditions: Conditions, given: Bindings) -> Failure | None:
    look_ups = (c for c in conditions if isinstance(c, nodes.Pattern | nodes.Member) and not condition_can_raise(c))
    return first_failure(matcher, origin, tuple(c for c in look_ups if not settle((c,), given.keys())[1]), given)


def known_values(matcher: Matcher, origin: Origin, pattern: nodes.Pattern, bindings: Bindings) -> dict[int, Value]:
    """By column, the values of those of a pattern's arguments that the bindings settle, and that have one."""
    values = {}
    for column, term in enumerate(pattern.arguments):
        if isinstance(term, nodes.Literal):
            values[column] = term.value
        elif isinstance(term, nodes.Variable):
            values.update({column: bindings[term.name]} if term.name in bindings else {})
        elif term is not None and variables(term).keys() <= bindings.keys():
            with suppress(RunError):
                (values[column],) = next(
                    matcher.query(origin, named(bindings), (), (term,))((tuple(bindings.values()),))
                )
    return values


def giving(maker: nodes.Effect | Derivation, wanted: Relation, values: Mapping[int, Value]) -> Conditions | None:
    """The conditions under which an effect or a derivation gives a fact with these values; None if it never does."""
    relation, arity = wanted.name, len(wanted.fields)
    if not isinstance(maker, nodes.Assert | nodes.Ask | nodes.Modify | Derivation) or maker.relation != relation:
        return None
    if isinstance(maker, nodes.Modify):
        changes = dict(maker.changes)
        kept = tuple(nodes.Literal(values[i]) if i in values and i not in changes else None for i in range(arity))
        changed = equalities(changes, {i: value for i, value in values.items() if i in changes}, maker.position)
        return None if changed is None else (nodes.Pattern(relation, kept, maker.position, maker.fact), *changed)
    return equalities(dict(enumerate(maker.arguments)), values, maker.position)


def equalities(
    terms: Mapping[int, nodes.Expression | None], values: Mapping[int, Value], position: Position
) -> Conditions | None:
    """Conditions that make terms equal values, column by column; None if a literal differs."""
    found: list[Condition] = []
    for column, value in values.items():
        term = terms[column]
        plain = term.value if isinstance(term, nodes.Coercion) else term
        if isinstance(plain, nodes.Literal):
            if plain.value != value:
                return None
        elif term is not None:
            found.append(equality(term, nodes.Literal(value), position))
    return tuple(found)


def equality(term: nodes.Expression, value: nodes.Expression, position: Position) -> Condition:
    """The condition that a term of an effect or a head gives a value."""
    if isinstance(term, nodes.Coercion):
        term = term.value
    if isinstance(term, nodes.Variable):
        return nodes.Bind(term, value, position)
    return nodes.Test(nodes.OperatorChain(("==",), (term, value)), position)


def _inputs_first(conditions: Conditions, given: Bindings) -> Conditions:
    """Written order, but a condition waits for those that bind its inputs."""
    bound = set(given)
    ordered: list[Condition] = []
    waiting = list(conditions)
    while waiting:
        index = next((i for i, condition in enumerate(waiting) if not settle((condition,), bound)[1]), None)
        if index is None:  # patterns whose arguments need each other's variables hold or fail together
            return (*ordered, nodes.Exists(tuple(waiting), shared(tuple(waiting), bound), waiting[0].position))
        ordered.append(waiting.pop(index))
        bound.update(variables(ordered[-1]))
    return tuple(ordered)
