"""Compiles invariants away, into conditions of the operators and the goal.

Where it can be regressed, an invariant becomes conditions of just those operators that could break it. The searches
then never enter a state that breaks it, and their heuristics know what is barred. Any other *guards* every operator,
every method and the goal, so that such a state is a dead end.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prodsys.grounding.normal_form.substitution import Names
from prodsys.instance import Instance
from prodsys.language.analysis import reads
from prodsys.language.nodes import Condition, Conditions, Pattern
from prodsys.language.program import (
    Compiled,
    ConditionStatement,
    Derivation,
    FrozenDict,
    Operator,
    Program,
    Relation,
    Stratum,
)
from prodsys.planning.objectives.denials import Denials, NotPlain
from prodsys.planning.objectives.regression import Regression
from prodsys.planning.objectives.statements import parts_of

HOLDS = "the constraints hold"  # no name in a program has a space


class Regressed(NamedTuple):
    """The operators of `program` keep all the invariants' parts but the `guards`."""

    program: Program
    guards: Conditions


def regressed(instance: Instance, invariants: Sequence[ConditionStatement]) -> Regressed:
    """The invariants must hold at the start."""
    program = instance.program
    if not invariants:
        return Regressed(program, ())
    names = Names(program.operators)
    denials = Denials(instance, names)
    regressions = [Regression(operator, program, names) for operator in program.operators]
    added: list[list[Conditions | None]] = [[] for _ in regressions]
    guards: list[Condition] = []
    for invariant in invariants:
        parts = parts_of(invariant)
        for place, part in enumerate(parts):
            instance.budget.check()
            try:
                plain = denials.of(part)
                found = [list(map(regression.conditions, plain)) for regression in regressions]
            except NotPlain:
                guards += parts[place:]  # it may be what keeps the later ones from raising
                break
            for own, conditions in zip(added, found, strict=True):
                own += conditions
    operators: list[Operator] = []
    for operator, own in zip(program.operators, added, strict=True):
        if None not in own:
            new = dict.fromkeys(condition for each in own for condition in each or ())
            operators.append(operator.replace(conditions=(*operator.conditions, *new)))
    return Regressed(program.replace(operators=tuple(operators), constraints=(), compiled=Compiled()), tuple(guards))


def guarded(program: Program, guards: Conditions) -> Program:
    """The guard comes first, so that no error counts in a state that breaks it."""
    if not guards:
        return program
    at = guards[0].position
    holds = Pattern(HOLDS, (), at)
    # As a recursive stratum it is ground to one atom, and not copied into each operator.
    stratum = Stratum(
        (HOLDS,), (Derivation(HOLDS, (), guards, at),), frozenset(reads(guards, program.functions)), recursive=True
    )
    return program.replace(
        relations=FrozenDict({**program.relations, HOLDS: Relation(HOLDS, (), False, at)}),
        strata=(*program.strata, stratum),
        operators=tuple(each.replace(conditions=(holds, *each.conditions)) for each in program.operators),
        methods=tuple(each.replace(conditions=(holds, *each.conditions)) for each in program.methods),
        tasks=program.tasks and program.tasks.replace(conditions=(holds, *program.tasks.conditions)),
        goals=(ConditionStatement((holds,), at), *program.goals),
        compiled=Compiled(),
    )
