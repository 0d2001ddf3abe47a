"""Effect normalisation: an operator's effects as adds and deletes under conditions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.nodes import Conditions, Effects, Expression
from prodsys.language.program import Program
from prodsys.tuples import NamedTuple


class GroundEffect(NamedTuple):
    """`modifies` marks the delete that is half of a `modify`."""

    adds: bool
    relation: str
    arguments: tuple[Expression, ...]
    position: Position
    modifies: bool = False


class EffectGroup(NamedTuple):
    """Changes for each match of `scope`. They depend on the state only through the conditions in `when`."""

    scope: Conditions
    when: Conditions
    changes: tuple[GroundEffect, ...]
    assignments: tuple[GroundEffect, ...] = ()  # to numbers, whose families are no relations of the program


def effect_groups(effects: Effects, program: Program, scope: Conditions = ()) -> Iterator[EffectGroup]:
    changes: list[GroundEffect] = []
    assignments: list[GroundEffect] = []
    for effect in effects:
        match effect:
            case nodes.Assert(relation, arguments, position):
                found = changes if relation in program.relations else assignments
                found.append(GroundEffect(True, relation, arguments, position))
            case nodes.Retract(pattern, position):
                terms = tuple(nodes.Variable(f"any{i}") if a is None else a for i, a in enumerate(pattern.arguments))
                delete = GroundEffect(False, pattern.relation, terms, position)
                if None in pattern.arguments:  # deleting a fact that is absent does no harm
                    yield EffectGroup((*scope, pattern.replace(arguments=terms)), scope, (delete,))
                else:
                    changes.append(delete)
            case nodes.RetractFact() | nodes.Modify():
                fact, relation = effect.fact, effect.relation
                old = tuple(nodes.FieldOf(fact, relation, i) for i in range(len(program.relations[relation].fields)))
                changes.append(GroundEffect(False, relation, old, effect.position, isinstance(effect, nodes.Modify)))
                if isinstance(effect, nodes.Modify):
                    new = tuple(dict(effect.changes).get(column, value) for column, value in enumerate(old))
                    changes.append(GroundEffect(True, relation, new, effect.position))
            case nodes.ForEach(conditions, inner):
                yield from effect_groups(inner, program, scope + conditions)
            case nodes.Command() | nodes.Ask():
                raise AssertionError("only a rule has this effect")
            case _:
                assert_never(effect)
    if changes or assignments:
        yield EffectGroup(scope, scope, tuple(changes), tuple(assignments))
