"""Timed initial literals, and the values that functions have from some time on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from prodsys.errors import Diagnostic, InputError
from prodsys.language import nodes
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.init_section import constant
from prodsys.language.pddl.reader import SExpression, bracketed, is_number, number, require_length, subform
from prodsys.language.pddl.updates import SIGNS
from prodsys.language.program import TimedEffect

_FORM = "write it as in (at 10 (open shop)), (at 18 (not (open shop))) or (at 12 (= (price) 3))"
_SETTERS = ("=", "assign")


def valued_functions(forms: Iterable[SExpression]) -> set[str]:
    literals = (literal for form in forms for literal in _literals(form))
    return {bracketed(each, 1).head for each in literals if each.head in _SETTERS and len(each) == 3}


def timed_effects(
    forms: Iterable[SExpression], formulas: FormulaTranslator, diagnostics: list[Diagnostic]
) -> tuple[TimedEffect, ...]:
    """One for each time. So where a window opens as another closes, its atom stays true."""
    effects: dict[float, list[nodes.Effect]] = {}
    firsts: dict[float, SExpression] = {}
    values: dict[tuple[object, ...], float] = {}
    for form in forms:
        try:
            time = _time(form)
            for literal in _literals(form):
                effects.setdefault(time, []).extend(_effects(literal, time, formulas, values))
                firsts.setdefault(time, form)
        except InputError as error:
            diagnostics += error.diagnostics
    return tuple(
        TimedEffect(time, tuple(effects[time]), firsts[time].position, span=firsts[time].span)
        for time in sorted(firsts)
    )


def _time(form: SExpression) -> float:
    if len(form) < 3 or not isinstance(form[1], str) or not is_number(form[1]):
        raise InputError("expected the time of a timed initial literal", form.place(1), _FORM)
    if (time := number(form, 1)) < 0:
        raise InputError("this time is before the plan starts", form.place(1), "time starts at 0")
    for index in range(2, len(form)):
        subform(form, index)
    return time


def _literals(form: SExpression) -> Iterator[SExpression]:
    pending = form[:1:-1]
    while pending:
        part = pending.pop()
        if isinstance(part, SExpression) and part.head == "and" and all(type(each) is SExpression for each in part[1:]):
            pending += part[:0:-1]
        elif isinstance(part, SExpression) and part:
            yield part


def _effects(
    literal: SExpression, time: float, formulas: FormulaTranslator, values: dict[tuple[object, ...], float]
) -> nodes.Effects:
    position, span = literal.position, literal.span
    if literal.head in _SETTERS:
        require_length(literal, 3, "(= (function ...) number)")
        term, value = formulas.term(bracketed(literal, 1), {}), constant(literal, 2) + 0.0
        if values.setdefault((time, term.function, *term.words), value) != value:
            raise InputError(f"this {term.function} already has another value at that time", position, "remove one")
        old = nodes.Pattern(term.relation, (*term.arguments, None), position, span=term.form.span)
        new = nodes.Assert(term.relation, (*term.arguments, nodes.Literal(value)), position, span=span)
        return nodes.Retract(old, position, span=span), new
    if literal.head in (*SIGNS, "forall", "when") and not all(isinstance(word, str) for word in literal):
        raise InputError(f"({literal.head} ...) cannot stand in a timed initial literal", position, _FORM)
    if literal.head in SIGNS:
        formulas.atom(literal, {})  # which refuses it, unless it is a predicate
    return formulas.effects(literal, {}).atoms
