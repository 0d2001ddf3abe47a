"""Reads an action's parts, and writes its operator."""

from __future__ import annotations

from collections.abc import Mapping, Set

from prodsys.errors import InputError
from prodsys.language.nodes import Conditions, Literal
from prodsys.language.pddl.arithmetic import joined
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.initial_state import InitialState
from prodsys.language.pddl.metric import StepCosts
from prodsys.language.pddl.reader import SExpression, made_up
from prodsys.language.pddl.updates import Update, UpdateWriter, distinct_pairs
from prodsys.language.pddl.vocabulary import unsupported
from prodsys.language.program import Operator
from prodsys.text import suggest
from prodsys.tuples import NamedTuple

_KEYS = {key: key for key in (":parameters", ":precondition", ":effect", ":vars")}
_SENSING_KEYS = (":observe", ":observes", ":observation", ":sense")


class Action(NamedTuple):
    """An operator without its updates, which wait until it is known what the metric and the other actions read."""

    operator: Operator
    scope: Set[str]
    updates: list[Update]


def read_action(name: str, section: SExpression, formulas: FormulaTranslator) -> Action:
    if ":duration" in section:
        place = section.place(section.index(":duration"))
        raise InputError("only a durative action has a :duration", place, f"write (:durative-action {name} ...)")
    parts = action_parts(section, _KEYS, ":parameters, :precondition or :effect")
    parameters, conditions, scope = formulas.quantified(parts[":parameters"], {})
    _, hidden, scope = formulas.quantified(parts[":vars"], scope)
    conditions += hidden + formulas.requirement(parts[":precondition"], scope)
    effects, updates, guards = formulas.effects(parts[":effect"], scope)
    names, one = tuple(parameter.name for parameter in parameters), Literal(1)
    operator = Operator(name, names, (*conditions, *guards), effects, one, one, section.position, span=section.span)
    return Action(operator, {variable.name for variable in scope.values()}, updates)


def action_parts(section: SExpression, keys: Mapping[str, str], listed: str, start: int = 2) -> dict[str, SExpression]:
    """`keys` has each spelling, with the key that it stands for. A part that is missing is empty."""
    parts: dict[str, SExpression] = {}
    for index in range(start, len(section)):
        key, before = section[index], section[index - 1]
        if key in _SENSING_KEYS:
            raise unsupported("sensing actions", section)
        if isinstance(key, str) and key in keys and keys[key] not in parts:
            following = section[index + 1] if index + 1 < len(section) else None
            if isinstance(following, SExpression):
                parts[keys[key]] = following
        elif isinstance(key, str) or not isinstance(before, str) or before not in keys:
            hint = "join several parts with (and ...)"
            if isinstance(key, str):
                hint = suggest(key, dict.fromkeys(keys.values()), "what follows each of them stands in brackets")
            raise InputError(f"expected {listed}, once each", section.place(index), hint)
    return dict.fromkeys(keys.values(), made_up([], section)) | parts


class OperatorWriter(NamedTuple):
    """`unread` has the totals that are left out of the state, and `static` the predicates that nothing changes."""

    initial: InitialState
    costs: StepCosts | None
    unread: Set[str]
    static: Set[str]

    def operator(self, action: Action, elsewhere: Conditions = ()) -> Operator:
        """`elsewhere` has what the rest of a durative action asks of the same parameters."""
        operator, scope, updates = action
        costs, unread = self.costs, self.unread
        kept = [update for update in updates if update.target.function not in unread]
        distinct = distinct_pairs(operator.conditions + elsewhere, self.static, self.initial) if kept[1:] else set()
        writer = UpdateWriter(kept, scope, distinct)
        needs = []
        for update in [update for update in updates if not update.within]:
            needs.append(update.risks if update.target.function in unread else update.needs)
            if costs and costs.is_charged(update):
                needs.append(update.amount.needs)
        return operator.replace(
            conditions=joined(operator.conditions, *needs, writer.exclusions()),
            effects=(*operator.effects, *writer.effects()),
            cost=costs.cost(updates, scope) if costs else operator.cost,
        )
