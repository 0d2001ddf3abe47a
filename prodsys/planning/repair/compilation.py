"""Plan repair by compilation to a planning task of its own, whose steps are edits.

A fact marks the place in the old plan. Keeping the step there is free, dropping it costs 2, and adding one costs 1.
"""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.database.rows import plain_row
from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.nodes import Pattern
from prodsys.language.program import Compiled, ConditionStatement, Field, FrozenDict, Operator, Relation
from prodsys.language.values import untyped_form
from prodsys.matching.context import named
from prodsys.matching.forms import bound_forms
from prodsys.planning.options import Request
from prodsys.planning.planner import Planner
from prodsys.planning.repair.results import Edit
from prodsys.simulator import Simulator
from prodsys.steps import Step

# No name in a program has a space.
_PLACE, _NEXT, _DROP = "old place", "old next", "drop one"
_HERE, _THERE = "old here", "old there"


def cheapest_edits(instance: Instance, old: Sequence[Step], work: float) -> list[Edit] | None:
    """The cheapest edits that make the plan valid, if this much work finds them."""
    try:
        plan = Planner(_editing(instance, old), Request(optimal=True), work).run().plan
        return None if plan is None else _edits(instance, old, plan)
    except RunError:  # the repair has no need to go where that was raised
        return None


def _editing(instance: Instance, old: Sequence[Step]) -> Instance:
    program, at = instance.program, instance.program.goals[0].position
    here, there = named((_HERE, _THERE))
    place = Pattern(_PLACE, (here,), at)
    advances = (place, Pattern(_NEXT, (here, there), at))
    advance = (nodes.Retract(place, at), nodes.Assert(_PLACE, (there,), at))
    operators = [Operator(_DROP, (), advances, advance, nodes.Literal(2), nodes.Literal(1), at)]
    widths = {_PLACE: 1, _NEXT: 2}
    places: dict[str, list[int]] = {}
    for index, step in enumerate(old):
        places.setdefault(str(step.name), []).append(index)
    facts = [*instance.facts, (_PLACE, (0,)), *((_NEXT, (index, index + 1)) for index in range(len(old)))]
    for number, operator in enumerate(program.operators):
        name = f"keep {number}"  # PDDL's actions may share a name
        widths[name] = 1 + len(operator.parameters)
        forms = bound_forms(operator.conditions)
        parameters = (nodes.Variable(each, _as_read(forms.get(each))) for each in operator.parameters)
        conditions = (*operator.conditions, Pattern(name, (here, *parameters), at), *advances)
        keep = operator.replace(
            name=name, conditions=conditions, effects=operator.effects + advance, cost=nodes.Literal(0)
        )
        operators += operator.replace(cost=nodes.Literal(1)), keep
        for index in places.get(operator.name, ()):
            if old[index].name == operator.name and len(old[index].arguments) == len(operator.parameters):
                facts.append((name, (index, *map(untyped_form, plain_row(old[index].arguments)))))
    relations = {name: Relation(name, (Field(""),) * width, False, at) for name, width in widths.items()}
    editing = program.replace(
        relations=FrozenDict({**program.relations, **relations}),
        operators=tuple(operators),
        goals=(*program.goals, ConditionStatement((Pattern(_PLACE, (nodes.Literal(len(old)),), at),), at)),
        heuristic=None,
        compiled=Compiled(),
    )
    return instance._replace(program=editing, facts=facts)


def _as_read(form: nodes.Form | None) -> nodes.Form:
    """The form of a variable where it is not defined."""
    return nodes.NumberForm.COMPUTED if form is None or form is nodes.NumberForm.DEFINITION else form


def _edits(instance: Instance, old: Sequence[Step], plan: Sequence[Step]) -> list[Edit]:
    simulator, numbered, edits = Simulator(instance), enumerate(old, 1), []
    for move in plan:
        if " " not in move.name:
            edits.append(Edit("added", move))
        else:
            number, step = next(numbered)
            edits.append(Edit("dropped" if move.name == _DROP else "kept", step, number))
        if edits[-1].action != "dropped":
            simulator.take(edits[-1].step)
        elif simulator.operators.outcome(*step):
            edits[-1] = edits[-1]._replace(reason="the plan needs fewer changes without it")
        else:
            edits[-1] = edits[-1]._replace(reason=simulator.operators.why_inapplicable(*step)[0])
    return edits
