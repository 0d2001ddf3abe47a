"""Reads a durative action: its duration, and an operator each for its start and its end."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from prodsys.errors import Diagnostic, InputError
from prodsys.language.nodes import Conditions, Literal
from prodsys.language.pddl.actions import Action, OperatorWriter, action_parts
from prodsys.language.pddl.arithmetic import DURATION_VARIABLE, Scope, chain
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.reader import Item, SExpression, bracketed, made_up, require_length, subform
from prodsys.language.pddl.timed_forms import (
    EFFECT_KEYS,
    END,
    OVER_ALL,
    START,
    UNTIMED,
    Timed,
    by_time,
    conjunction,
    timed_conditions,
    timed_effects,
    words_in,
)
from prodsys.language.pddl.vocabulary import Declarations, typed_list, unsupported
from prodsys.language.program import CARRIED, DURATION, SEPARATION, DurationBound, DurativeAction, Operator
from prodsys.tuples import NamedTuple

_KEYS = {
    ":parameters": ":parameters",
    ":duration": ":duration",
    **dict.fromkeys((":condition", ":conditions", ":precondition", ":preconditions"), ":condition"),
    **dict.fromkeys(EFFECT_KEYS, ":effect"),
}
_MIRRORED = {"=": "=", "<=": ">=", ">=": "<=", "<": ">", ">": "<"}
_DURATION = "write (= ?duration 5), or (and (>= ?duration 1) (<= ?duration (limit ?x)))"


class Durative(NamedTuple):
    bounds: tuple[DurationBound, ...]
    start: Action
    invariant: Conditions
    end: Action

    def finished(self, name: str, writer: OperatorWriter) -> DurativeAction:
        written = self.start.operator
        asked = (*written.conditions, *self.invariant, *self.end.operator.conditions)
        start, end = (writer.operator(half, asked).replace(name=name) for half in (self.start, self.end))
        parameters = written.parameters[:-1]
        return DurativeAction(
            name, parameters, self.bounds, start, self.invariant, end, written.position, span=written.span
        )


class DurativeReader:
    """Reads one action. `unchanging` has the predicates and functions for which the time makes no difference."""

    def __init__(
        self, vocabulary: Declarations, formulas: FormulaTranslator, unchanging: Set[str], diagnostics: list[Diagnostic]
    ) -> None:
        self._vocabulary = vocabulary
        self._formulas = formulas
        self._unchanging = unchanging
        self._diagnostics = diagnostics
        self._guesses: dict[str, Diagnostic] = {}  # one of each kind, given only if the action is otherwise sound
        self._conditions: dict[str, list[SExpression]] = {START: [], OVER_ALL: [], END: []}
        self._effects: dict[str, list[SExpression]] = {START: [], END: []}

    def read(self, name: str, section: SExpression) -> Durative:
        formulas = self._formulas
        parts = action_parts(_tidied(section), _KEYS, ":parameters, :duration, :condition or :effect")
        listed = parts[":parameters"]
        if DURATION in listed:
            place = listed.place(listed.index(DURATION))
            raise InputError("?duration is the action's duration, and cannot be a parameter", place, "remove it")
        parameters, types, objects = formulas.quantified(listed, {})
        scope = {**objects, DURATION: DURATION_VARIABLE}
        if ":duration" not in section:
            self._guess(f"{name} has no :duration, so it may take any time", section, "add :duration (= ?duration 1)")
        bounds = tuple(self._bounds(parts[":duration"], objects))
        self._sort_conditions(parts[":condition"])
        self._sort_effects(parts[":effect"], [entry.name for entry in typed_list(listed)])
        names = (*(parameter.name for parameter in parameters), DURATION)

        def required(time: str) -> Conditions:
            return formulas.requirement(conjunction(self._conditions[time], parts[":condition"]), scope)

        def half(time: str, first: Conditions, cost: int) -> Action:
            conditions = first + required(time)
            effects, updates, guards = formulas.effects(conjunction(self._effects[time], parts[":effect"]), scope)
            conditions += tuple(guards)
            operator = Operator(
                name, names, conditions, effects, Literal(cost), Literal(1), section.position, span=section.span
            )
            return Action(operator, {variable.name for variable in scope.values()}, updates)

        durative = Durative(bounds, half(START, types, 1), required(OVER_ALL), half(END, (), 0))
        self._diagnostics += self._guesses.values()
        return durative

    def _guess(self, message: str, form: SExpression, hint: str) -> None:
        self._guesses.setdefault(message, Diagnostic(message, form.position, hint, "warning"))

    def _is_unchanging(self, form: SExpression) -> bool:
        predicates, functions = self._vocabulary.predicates, self._vocabulary.functions
        return all(word in self._unchanging for word in words_in(form) if word in predicates or word in functions)

    def _bounds(self, form: SExpression, scope: Scope) -> Iterator[DurationBound]:
        for time, part, _ in timed_conditions(form):
            if time == OVER_ALL:
                raise InputError("a duration is constrained at start or at end, not over all", form.position, _DURATION)
            for bound in (each.form for each in timed_conditions(part)):
                sign, index = _bound(bound)
                if time == END and not self._is_unchanging(bound):
                    self._conditions[END].append(bound)
                    continue
                value, needs, _ = self._formulas.quantity(bound, index, scope)
                if sign in ("<", ">"):
                    value = chain(value, [("-" if sign == "<" else "+", Literal(SEPARATION))])
                yield DurationBound(f"{sign[0]}=", value, needs, bound.position, span=bound.span)

    def _sort_conditions(self, form: SExpression) -> None:
        for time, part, _ in timed_conditions(form):
            if time == UNTIMED and not self._is_unchanging(part):
                hint = "write (at start ...), (over all ...) or (at end ...) around it"
                self._guess("this condition has no time, so it is taken to be at start", part, hint)
            self._conditions[time or START].append(part)

    def _sort_effects(self, form: SExpression, parameters: Sequence[str]) -> None:
        for _, group in groupby(timed_effects(form), lambda effect: (effect.time, *map(id, effect.around))):
            effects = list(group)
            time, first, around = effects[0]
            if time == UNTIMED:
                hint = "write (at start ...) or (at end ...) around it"
                self._guess("this effect has no time, so it is taken to be at end", first, hint)
            self._add_effect(
                Timed(time or END, conjunction([each.form for each in effects], first), around), parameters
            )

    def _add_effect(self, effect: Timed, parameters: Sequence[str]) -> None:
        """A condition at start reaches an effect at end through a fact, which the start adds and the end deletes."""
        time, form, around = effect
        split = [(each, self._when(each, time) if each.head == "when" else {}) for each in around]
        if time == END and any(START in conditions for _, conditions in split):
            quantified = [e.name for each in around if each.head == "forall" for e in typed_list(subform(each, 1))]
            name = f"{CARRIED}{len(self._vocabulary.predicates)}"
            carrier = made_up([name, *dict.fromkeys((*parameters, *quantified))], around[-1])
            self._vocabulary.declare_predicates(made_up([":predicates", carrier], carrier))
            self._effects[START].append(_within(split, START, carrier))
            self._effects[END].append(_within(split, UNTIMED, made_up(["not", carrier], carrier)))
            form = made_up(["when", carrier, form], carrier)
        self._effects[time].append(_within(split, time, form))

    def _when(self, form: SExpression, effect_time: str) -> dict[str, list[SExpression]]:
        """The conditions of a `when`, by the time at which they are to be read."""
        conditions = []
        for time, part, _ in timed_conditions(subform(form, 1)):
            if time == UNTIMED or self._is_unchanging(part):
                time = effect_time
            if time == OVER_ALL:
                raise unsupported("conditional effects with a condition over all", form)
            if (time, effect_time) == (END, START):
                hint = "read the condition at start, or move the effect to the end"
                raise InputError("an effect at start cannot depend on a condition at end", form.position, hint)
            conditions.append(Timed(time, part))
        return by_time(conditions)


def _within(
    around: Sequence[tuple[SExpression, dict[str, list[SExpression]]]], time: str, effect: SExpression
) -> SExpression:
    """The effect in its `forall`s, and under those conditions of its `when`s that have this time."""
    for form, conditions in reversed(around):
        if form.head == "forall":
            effect = made_up([*form[:2], effect], form)
        elif time in conditions:
            effect = made_up(["when", conjunction(conditions[time], form), effect], form)
    return effect


def _bound(form: SExpression) -> tuple[str, int]:
    """The sign with `?duration` on its left, and the index of the other side."""
    if form.head in _MIRRORED:
        require_length(form, 3, f"({form.head} ?duration number)")
        for index, sign in ((2, form.head), (1, _MIRRORED[form.head])):
            is_alone = form[3 - index] in (DURATION, [DURATION])
            if is_alone and DURATION not in words_in(made_up([form[index]], form)):
                return sign, index
    raise InputError("expected ?duration, compared with a number", form.position, _DURATION)


def _tidied(section: SExpression) -> SExpression:
    """With `? duration` as one word, and with `:duration 5` as an equation."""
    pending = [section] if re.search(r"\?[\s;]", section.span.text) else []
    while pending:
        form = pending.pop()
        for index in range(len(form) - 2, -1, -1):
            if form[index] == "?" and form[index + 1] == DURATION[1:]:
                form[index : index + 2] = [DURATION]
        pending += (item for item in form if isinstance(item, SExpression))
    items: list[Item] = list(section)
    for index in range(3, len(section)):
        if section[index - 1] == ":duration" and not (value := bracketed(section, index)).head.startswith(":"):
            is_plain = value.head not in ("", "and", "at", *_MIRRORED) and DURATION not in words_in(value)
            items[index] = made_up(["=", DURATION, value], value) if is_plain else value
    return made_up(items, section)
