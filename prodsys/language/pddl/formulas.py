"""Translates PDDL's conditions and effects."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Set

from prodsys.errors import Diagnostic, InputError
from prodsys.language import nodes
from prodsys.language.analysis import shared, variables
from prodsys.language.nodes import Condition, Conditions, Effects, Expression, Literal, Variable
from prodsys.language.pddl.reader import SExpression, bracketed
from prodsys.language.pddl.vocabulary import TOTAL_COST, Declarations, typed_list, unsupported
from prodsys.language.program import Relation
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.syntax.tree import MAX_NESTING
from prodsys.language.values import parse_integer
from prodsys.text import counted

# A variable as written, to its node. One that hides another gets a prime, so each name has one meaning.
Scope = Mapping[str, Variable]

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_NUMERIC = "numeric fluents beyond action costs"
_FEATURES = {
    **dict.fromkeys(("<", ">", "<=", ">=", "decrease", "assign", "scale-up", "scale-down"), _NUMERIC),
    **dict.fromkeys(("always", "sometime", "within", "at-most-once"), "trajectory constraints"),
    **dict.fromkeys(("sometime-before", "sometime-after", "always-within"), "trajectory constraints"),
    **dict.fromkeys(("oneof", "probabilistic"), "uncertain effects"),
    "preference": "preferences",
}
_IMPLY = "write (imply condition condition)"
_EQUALS = "write (= a b)"
_MEANT = {"implies": _IMPLY, "equal": _EQUALS, "equals": _EQUALS, "eq": _EQUALS, "==": _EQUALS}


def number(form: SExpression, index: int) -> int | float:
    word = form[index]
    if not isinstance(word, str) or not _NUMBER.fullmatch(word):
        raise InputError("expected a number", form.place(index), "write it as in 3 or 2.5")
    try:
        value = parse_integer(word) if word.lstrip("+-").isdigit() else float(word)
    except ValueError as error:
        raise InputError(str(error), form.place(index)) from None
    if abs(value) == math.inf:
        raise InputError("this is too large for a float", form.place(index))
    return value


def subform(form: SExpression, index: int) -> SExpression:
    item = form[index]
    if not isinstance(item, SExpression):
        raise InputError(f"expected ( before {item}", form.place(index), f"write ({item} ...)")
    return item


def require_length(form: SExpression, length: int, shape: str) -> None:
    if len(form) != length:
        message = f"{form.head} takes {counted(length - 1, 'part')}, not {len(form) - 1}"
        raise InputError(message, form.position, f"the form is {shape}; join several with (and ...)")


def _operands(form: SExpression) -> Iterator[SExpression]:
    """The parts of an `and` or an `or`, with those of the same kind opened up however deep."""
    pending, head = [form], form.head
    while pending:
        part = pending.pop()
        if part and part[0] == head:
            pending += (subform(part, index) for index in range(len(part) - 1, 0, -1))
        else:
            yield part


def _check_depth(form: SExpression, depth: int) -> None:
    if depth > MAX_NESTING:
        hint = "name a part of it with a derived predicate"
        raise InputError(f"this is nested more than {MAX_NESTING} levels deep", form.position, hint)


class FormulaTranslator:
    """Misspelt names are reported and passed over; a malformed formula raises."""

    def __init__(self, vocabulary: Declarations, derived: Set[str], diagnostics: list[Diagnostic]) -> None:
        self._vocabulary = vocabulary
        self._derived = derived
        self._diagnostics = diagnostics
        self._kinds: dict[str, tuple[str, ...]] = {}  # the types of the variables, as they were last declared
        self._reported: set[tuple[str, ...]] = set()

    def quantified(self, form: SExpression, scope: Scope, start: int = 0) -> tuple[list[Variable], Conditions, Scope]:
        """A typed list's variables, the conditions that give them their types, and the scope within."""
        inner = dict(scope)
        listed: list[Variable] = []
        members: list[Condition] = []
        for entry in typed_list(form, start):
            if not entry.name.startswith("?"):
                raise InputError(
                    f"{entry.name} is not a variable", form.place(entry.name_index), f"write ?{entry.name}"
                )
            hidden, span = scope.get(entry.name), form.word_span(entry.name_index)
            if inner.get(entry.name) is hidden:
                variable = inner[entry.name] = Variable(f"{hidden.name}'" if hidden else entry.name, span=span)
            else:  # listed twice: both places take one value
                variable = Variable(f"{inner[entry.name].name}({len(listed) + 1})", span=span)
                inner[variable.name] = variable
                members.append(nodes.Bind(variable, inner[entry.name], form.position, span=form.span))
            listed.append(variable)
            self._kinds[variable.name] = entry.types
            kind = nodes.TypeSet(self._vocabulary.type_of(entry, form), span=form.span)
            members.append(nodes.Member(variable, kind, form.position, span=form.span))
        return listed, tuple(members), inner

    def condition(self, form: SExpression, scope: Scope, holds: bool = True, depth: int = 0) -> Conditions:
        """Conditions for the formula, or for its negation, with `not` pushed inwards."""
        head = form.head
        _check_depth(form, depth)
        if not form:
            return () if holds else (nodes.Or((), (), form.position, span=form.span),)
        if head == "not":
            require_length(form, 2, "(not condition)")
            match negated := self.condition(subform(form, 1), scope, not holds, depth + 1):
                case (nodes.Not() as literal,) if holds:
                    return (literal.replace(span=form.span),)
            return negated
        if head in ("and", "or", "imply"):
            if head == "imply":
                require_length(form, 3, "(imply condition condition)")
                signed = [(subform(form, 1), not holds), (subform(form, 2), holds)]
            else:
                signed = [(part, holds) for part in _operands(form)]
            parts = tuple(self.condition(part, scope, sign, depth + 1) for part, sign in signed)
            if (head == "and") == holds or len(parts) == 1:
                return tuple(condition for part in parts for condition in part)
            return (nodes.Or(parts, shared(parts, _visible(scope)), form.position, span=form.span),)
        if head in ("exists", "forall"):
            return (self._quantifier(form, scope, holds, depth + 1),)
        if head == "when" and head not in self._vocabulary.predicates:
            raise InputError("(when ...) is an effect, and cannot stand in a condition", form.position, _IMPLY)
        atom: Condition = self._equality(form, scope) if head == "=" else self.atom(form, scope)
        return (atom if holds else nodes.Not((atom,), shared(atom, _visible(scope)), form.position, span=form.span),)

    def atom(self, form: SExpression, scope: Scope) -> nodes.Pattern:
        return nodes.Pattern(form.head, self._arguments(form, scope), form.position, span=form.span)

    def effects(
        self, form: SExpression, scope: Scope, costs: list[tuple[Conditions, Conditions, Expression]]
    ) -> Effects:
        """Adds to `costs`, for each `increase`: when it applies, what looks its amount up, and the amount."""
        return tuple(self._effects(form, scope, (), costs, 0))

    def changeable(self, form: SExpression) -> None:
        if form.head in self._derived:
            message = f"{form.head} is derived, so nothing else may assert or retract it"
            self._diagnostics.append(Diagnostic(message, form.position, "change the facts that it is derived from"))

    def check_types(self, form: SExpression, scope: Scope) -> None:
        """Only a warning, as published domains have such atoms. But most often two arguments are swapped."""
        vocabulary = self._vocabulary
        signature = vocabulary.signatures.get(form.head, ())
        if len(form) != len(signature) + 1 or vocabulary.has_unknown_types:
            return
        for place, wanted in enumerate(signature, 1):
            word = form[place]
            if not isinstance(word, str):
                return
            if word in scope:
                kinds = self._kinds[scope[word].name]
                fits = kinds == wanted.types or vocabulary.overlap(kinds, wanted.types)
            else:
                fits = word in vocabulary.types[wanted.types[0]] or word not in vocabulary.objects
                fits = fits or any(word in vocabulary.types[kind] for kind in wanted.types)
            if not fits and self._is_new("type", form.head):
                message = f"argument {place} of {form.head} is of type {' or '.join(wanted.types)}, and {word} is not"
                hint = "check the order of the arguments"
                self._diagnostics.append(Diagnostic(message, form.place(place), hint, "warning"))

    def function(self, form: SExpression, scope: Scope) -> tuple[Relation, tuple[Expression, ...]]:
        return self.function_relation(form), self._terms(form, scope)

    def function_relation(self, form: SExpression) -> Relation:
        relation = self._vocabulary.functions.get(form.head)
        if relation is None:
            known = [*self._vocabulary.functions, TOTAL_COST]
            hint = suggest_early(self._diagnostics, form.head, known, "add it to :functions")
            raise InputError(f"there is no function {form.head}", form.position, hint)
        self._check_arity(form, len(relation.fields) - 1, relation)
        return relation

    def _quantifier(self, form: SExpression, scope: Scope, holds: bool, depth: int) -> Condition:
        require_length(form, 3, f"({form.head} (?x - type) condition)")
        _, members, inner = self.quantified(subform(form, 1), scope)
        body = self.condition(subform(form, 2), inner, holds, depth)
        outer = shared(body, _visible(scope))
        if (form.head == "exists") == holds:
            return nodes.Exists(members + body, outer, form.position, span=form.span)
        # What the body excuses by `not p` moves to the left, where p can be joined on.
        # A `not` with variables of its own stays, or they would meet their namesakes in another branch.
        branches = body[0].branches if len(body) == 1 and isinstance(body[0], nodes.Or) else (body,)
        rest = []
        for branch in branches:
            if len(branch) == 1 and isinstance(branch[0], nodes.Not) and not _has_locals(branch[0]):
                members += branch[0].conditions
            else:
                rest.append(branch)
        if not rest:
            return nodes.Not(members, outer, form.position, span=form.span)
        right = (
            rest[0]
            if len(rest) == 1
            else (nodes.Or(tuple(rest), shared(tuple(rest), _visible(inner)), form.position, span=form.span),)
        )
        return nodes.Forall(members, right, outer, form.position, span=form.span)

    def _equality(self, form: SExpression, scope: Scope) -> Condition:
        require_length(form, 3, "(= ?x ?y)")
        functions, objects = self._vocabulary.functions, self._vocabulary.objects
        if any(isinstance(part, SExpression) or (part in functions and part not in objects) for part in form[1:]):
            raise unsupported(_NUMERIC, form)
        left, right = sorted(self._terms(form, scope), key=lambda term: not isinstance(term, Variable))
        if isinstance(left, Variable):
            return nodes.Bind(left, right, form.position, span=form.span)
        return nodes.Test(nodes.OperatorChain(("==",), (left, right), span=form.span), form.position, span=form.span)

    def _effects(
        self,
        form: SExpression,
        scope: Scope,
        within: Conditions,
        costs: list[tuple[Conditions, Conditions, Expression]],
        depth: int,
    ) -> Iterator[nodes.Effect]:
        _check_depth(form, depth)
        head = form.head
        if head == "and":
            for part in _operands(form):
                yield from self._effects(part, scope, within, costs, depth + 1)
        elif head in ("forall", "when"):
            require_length(form, 3, "(forall (?x - type) effect)" if head == "forall" else "(when condition effect)")
            inner = scope
            if head == "forall":
                _, conditions, inner = self.quantified(subform(form, 1), scope)
            else:
                conditions = self.condition(subform(form, 1), scope, True, depth + 1)
            plain = []
            for effect in self._effects(subform(form, 2), inner, within + conditions, costs, depth + 1):
                if isinstance(effect, nodes.ForEach):  # one join, so that a `when` narrows its `forall`
                    yield _for_each(conditions + effect.conditions, effect.effects, scope, form)
                else:
                    plain.append(effect)
            if plain:
                yield _for_each(conditions, tuple(plain), scope, form)
        elif head == "increase":
            # No name that was read has a capital.
            costs.append((within, *self._amount(form, scope, Variable(f"?Cost{len(costs) or ''}"))))
        elif head == "not":
            require_length(form, 2, "(not (predicate ...))")
            self.changeable(subform(form, 1))
            yield nodes.Retract(self.atom(subform(form, 1), scope), form.position, span=form.span)
        elif form:
            self.changeable(form)
            yield nodes.Assert(head, self._arguments(form, scope), form.position, span=form.span)

    def _amount(self, form: SExpression, scope: Scope, value: Variable) -> tuple[Conditions, Expression]:
        require_length(form, 3, "(increase (total-cost) amount)")
        if form[1] not in ([TOTAL_COST], TOTAL_COST):
            raise unsupported(_NUMERIC, form)
        if isinstance(form[2], str) and not form[2][0].isalpha():
            if number(form, 2) < 0:
                raise InputError("a cost cannot be negative", form.place(2), "give 0 or more")
            return (), Literal(number(form, 2), span=form.word_span(2))
        amount = bracketed(form, 2)
        if amount.head in ("+", "-", "*", "/", TOTAL_COST):
            raise unsupported(_NUMERIC, amount)
        relation, arguments = self.function(amount, scope)
        return (nodes.Pattern(relation.name, (*arguments, value), amount.position, span=amount.span),), value

    def _arguments(self, form: SExpression, scope: Scope) -> tuple[Expression, ...]:
        relation = self._vocabulary.predicates.get(form.head)
        if relation is not None:
            self._check_arity(form, len(relation.fields), relation)
            self.check_types(form, scope)
        elif form.head in _FEATURES:
            raise unsupported(_FEATURES[form.head], form)
        elif form.head in _MEANT:
            raise InputError(f"there is no predicate {form.head}", form.place(0), _MEANT[form.head])
        elif form.head in ("", "and", "or", "not", "imply", "exists", "forall", "when", "=", "increase"):
            message = f"({form.head} ...) cannot stand here" if form.head else "expected a predicate's name after ("
            raise InputError(message, form.position, "write one atom here, as in (on a b)")
        elif self._is_new(form.head):
            hint = suggest_early(self._diagnostics, form.head, self._vocabulary.predicates, "add it to :predicates")
            self._diagnostics.append(Diagnostic(f"there is no predicate {form.head}", form.place(0), hint))
        return self._terms(form, scope)

    def _is_new(self, *fault: str) -> bool:
        is_new = fault not in self._reported
        self._reported.add(fault)
        return is_new

    def _check_arity(self, form: SExpression, arity: int, relation: Relation) -> None:
        if len(form) - 1 != arity:
            message = f"{form.head} takes {counted(arity, 'argument')}, not {len(form) - 1}"
            self._diagnostics.append(Diagnostic(message, form.position, f"see {relation.position}"))

    def _terms(self, form: SExpression, scope: Scope) -> tuple[Expression, ...]:
        terms: list[Expression] = []
        objects = self._vocabulary.objects
        for index, word in enumerate(form[1:], 1):
            if isinstance(word, SExpression):
                raise InputError("expected an object or a variable", word.position, "check the brackets before this")
            if word in scope:
                terms.append(Variable(scope[word].name, span=form.word_span(index)))
                continue
            if word.startswith("?"):
                if self._is_new("variable", word, *scope):
                    hint = suggest_early(self._diagnostics, word, scope, "declare it in :parameters, exists or forall")
                    self._diagnostics.append(Diagnostic(f"nothing binds {word}", form.place(index), hint))
            elif word not in objects and self._is_new("object", word):
                hint = suggest_early(self._diagnostics, word, objects, "add it to :objects or :constants")
                self._diagnostics.append(Diagnostic(f"there is no object {word}", form.place(index), hint))
            terms.append(Literal(word, span=form.word_span(index)))
        return tuple(terms)


def _has_locals(negation: nodes.Not) -> bool:
    return any(name not in negation.outer for name in variables(negation.conditions))


def _visible(scope: Scope) -> set[str]:
    return {variable.name for variable in scope.values()}


def _for_each(conditions: Conditions, effects: Effects, scope: Scope, form: SExpression) -> nodes.ForEach:
    return nodes.ForEach(
        conditions, effects, shared((conditions, effects), _visible(scope)), form.position, span=form.span
    )
