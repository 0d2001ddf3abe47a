"""Reads a problem's `:init`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Set
from operator import contains

from prodsys.errors import Diagnostic, InputError
from prodsys.language.pddl.arithmetic import Term, quantity
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.initial_state import InitialState, evaluated
from prodsys.language.pddl.reader import SExpression, bracketed, made_up, number, require_length, subform
from prodsys.language.pddl.updates import SIGNS
from prodsys.language.pddl.vocabulary import Declarations, unsupported
from prodsys.language.program import TOTAL_TIME
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.values import Row, untyped_form


class InitReader:
    def __init__(
        self,
        vocabulary: Declarations,
        formulas: FormulaTranslator,
        derived: Set[str],
        initial: InitialState,
        diagnostics: list[Diagnostic],
    ) -> None:
        self.timed: list[SExpression] = []  # each `(at 10 ...)`, still to be read
        self._vocabulary = vocabulary
        self._formulas = formulas
        self._derived = derived
        self._initial = initial
        self._diagnostics = diagnostics

    def read(self, section: SExpression) -> None:
        denied: list[SExpression] = []
        facts, atoms, ranges = self._initial.facts, self._initial.atoms, self._ranges()
        for index, form in enumerate(section[1:], 1):
            # Files have many thousands of facts, so one that is plainly right takes a short cut.
            if type(form) is SExpression and (wanted := ranges.get(name := form.head)) is not None:
                row = tuple(form[1:])
                if len(row) == len(wanted) and SExpression not in map(type, row) and all(map(contains, wanted, row)):
                    facts[name, row] = atoms.setdefault(name, {})[row] = None
                    continue
            try:
                self._initial_fact(subform(section, index), denied)
            except InputError as error:
                self._diagnostics += error.diagnostics
        for form in denied:
            if (form.head, tuple(form[1:])) in self._initial.facts:
                raise InputError("this fact is both true and false in :init", form.position, "remove one")

    def _ranges(self) -> dict[str, list[Mapping[str, None]]]:
        """For each predicate that is not derived, the objects that each argument may be."""
        vocabulary = self._vocabulary
        return {
            name: [vocabulary.members(entry.types) for entry in signature]
            for name, signature in vocabulary.signatures.items()
            if name not in self._derived and name not in ("=", "not", "and")
            if len(signature) == len(vocabulary.predicates[name].fields)
        }

    def _initial_fact(self, form: SExpression, denied: list[SExpression]) -> None:
        name, row = form.head, tuple(form[1:])
        if name == "=":
            self._initial_value(form)
        elif name == "not":
            require_length(form, 2, "(not (predicate ...))")
            self._formulas.atom(subform(form, 1), {})
            denied.append(subform(form, 1))
        elif name == "and":
            raise InputError(":init lists its facts without (and ...)", form.position, "remove the and")
        elif name in ("unknown", "oneof", "or") and any(isinstance(part, SExpression) for part in row):
            raise unsupported("uncertain initial states, as for sensing actions,", form)
        elif name == "at" and row and isinstance(row[-1], SExpression):
            self.timed.append(form)
        elif name not in self._vocabulary.predicates and (name in self._vocabulary.functions or name in SIGNS):
            hint = "write it as in (= (fuel van) 10)"
            raise InputError(":init gives a function its value with =", form.position, hint)
        elif form:
            relation, objects = self._vocabulary.predicates.get(name), self._vocabulary.objects
            known = all(isinstance(word, str) and word in objects for word in row)
            if not (known and relation and len(relation.fields) == len(row)):
                self._formulas.atom(form, {})
            else:
                self._formulas.check_types(form, {})
            self._formulas.changeable(form)
            self._initial.facts[name, row] = self._initial.atoms.setdefault(name, {})[row] = None

    def _initial_value(self, form: SExpression) -> None:
        require_length(form, 3, "(= (function ...) number)")
        value = constant(form, 2)
        term = bracketed(form, 1)
        row, objects = tuple(term[1:]), self._vocabulary.objects
        if term == [TOTAL_TIME] and TOTAL_TIME not in self._vocabulary.functions:
            return
        if term.head and term.head not in self._vocabulary.functions and term.head not in self._vocabulary.predicates:
            self._declare_from_value(term)
        self._formulas.function_relation(term)
        if not all(isinstance(word, str) and word in objects for word in row):
            self._formulas.term(term, {})  # which reports them
            return
        if self._initial.values.get(term.head, {}).get(row, value) != value:  # as in some published problems
            message = f"this {term.head} already has another value, which this one replaces"
            self._diagnostics.append(Diagnostic(message, form.position, "remove one", "warning"))
        self.set_value(term.head, row, value)

    def _declare_from_value(self, term: SExpression) -> None:
        """Only a warning, as published problems give values to functions that their domains have dropped."""
        hint = suggest_early(self._diagnostics, term.head, self._vocabulary.functions, "add it to :functions")
        self._diagnostics.append(Diagnostic(f"the domain has no function {term.head}", term.position, hint, "warning"))
        self._vocabulary.declare_function(made_up([term.head, *["?x"] * (len(term) - 1)], term))

    def set_value(self, function: str, row: Row, value: float) -> None:
        relation, values = self._vocabulary.functions[function].name, self._initial.values.setdefault(function, {})
        held = float if function in self._vocabulary.changing else untyped_form
        if row in values:
            del self._initial.facts[relation, (*row, held(values[row]))]
        values[row] = value
        self._initial.facts[relation, (*row, held(value or 0))] = None


def constant(form: SExpression, index: int) -> float:
    """The value of an item that is a number, or arithmetic on numbers."""
    if isinstance(form[index], str):
        return number(form, index)

    def refuse(term: SExpression) -> Term:
        raise InputError("an initial value cannot read a function", term.position, "write its number")

    try:
        value = float(evaluated(quantity(form, index, refuse).expression, {}))
    except (ZeroDivisionError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError("this has no value that a float can hold", form.place(index), "write a number")
    return value
