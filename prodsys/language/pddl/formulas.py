"""Translates PDDL's conditions and effects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from prodsys.errors import Diagnostic, InputError
from prodsys.language import nodes
from prodsys.language.analysis import shared, variables
from prodsys.language.nodes import Condition, Conditions, Effects, Expression, Literal, Variable
from prodsys.language.pddl.arithmetic import DURATION_VARIABLE, Quantity, Scope, Term, is_nonzero, joined, quantity
from prodsys.language.pddl.initial_state import InitialState
from prodsys.language.pddl.reader import SExpression, bracketed, check_depth, is_number, require_length, subform
from prodsys.language.pddl.updates import SIGNS, Update
from prodsys.language.pddl.vocabulary import Declarations, TypedName, typed_list, unsupported
from prodsys.language.program import DURATION, TOTAL_TIME, Relation
from prodsys.language.syntax.hints import suggest_early
from prodsys.text import counted
from prodsys.tuples import NamedTuple

# Each comparison, and its negation.
_COMPARISONS = {"<": ("<", ">="), "<=": ("<=", ">"), ">": (">", "<="), ">=": (">=", "<"), "=": ("==", "!=")}
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall", "when")
_FEATURES = {
    **dict.fromkeys(("always", "sometime", "within", "at-most-once"), "trajectory constraints"),
    **dict.fromkeys(("sometime-before", "sometime-after", "always-within"), "trajectory constraints"),
    **dict.fromkeys(("oneof", "probabilistic"), "uncertain effects"),
    "preference": "preferences",
}
_IMPLY = "write (imply condition condition)"
_EQUALS = "write (= a b)"
_MEANT = {
    "implies": _IMPLY,
    **dict.fromkeys(("equal", "equals", "eq", "=="), _EQUALS),
    **dict.fromkeys(("!=", "<>", "/="), "write (not (= a b))"),
    "=>": "write (>= a b) or (imply condition condition)",
    "=<": "write (<= a b)",
    **dict.fromkeys(("set", ":="), "write (assign (function ...) value)"),
    **dict.fromkeys(("+=", "increment"), "write (increase (function ...) amount)"),
    **dict.fromkeys(("-=", "decrement"), "write (decrease (function ...) amount)"),
}


class ActionEffects(NamedTuple):
    atoms: Effects
    updates: list[Update]
    guards: list[Condition]  # that no `when` reads an undefined value


def _operands(form: SExpression) -> Iterator[SExpression]:
    """The parts of an `and` or an `or`, with those of the same kind opened up however deep."""
    pending, head = [form], form.head
    while pending:
        part = pending.pop()
        if part and part[0] == head:
            pending += (subform(part, index) for index in range(len(part) - 1, 0, -1))
        else:
            yield part


class FormulaTranslator:
    """Misspelt names are reported and passed over; a malformed formula raises."""

    def __init__(
        self, vocabulary: Declarations, derived: Set[str], initial: InitialState, diagnostics: list[Diagnostic]
    ) -> None:
        self.read: dict[str, Term] = {}  # a use of each function that a condition or an amount reads
        self._vocabulary = vocabulary
        self._initial = initial
        self._has_undefined = False  # whether a comparison since the last `requirement` began may be undefined
        self._derived = derived
        self._diagnostics = diagnostics
        # The types of the variables, as they were last declared.
        self._kinds: dict[str, tuple[str, ...]] = {DURATION: ("object",)}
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

    def requirement(self, form: SExpression, scope: Scope) -> Conditions:
        """Conditions for a whole formula, which is false if reading it from left to right meets an undefined value."""
        self._has_undefined = False
        return self.condition(form, scope) + tuple(self._guards(form, scope, (), is_needed=True, visible=scope))

    def condition(self, form: SExpression, scope: Scope, holds: bool = True, depth: int = 0) -> Conditions:
        """Conditions for the formula, or for its negation, with `not` pushed inwards."""
        head = form.head
        check_depth(form, depth)
        if not form:
            return () if holds else (nodes.Or((), (), form.position, span=form.span),)
        if head == "not":
            require_length(form, 2, "(not condition)")
            match negated := self.condition(subform(form, 1), scope, not holds, depth + 1):
                case (nodes.Not() as literal,) if holds:
                    return (literal.replace(span=form.span),)
            return negated
        if head in ("and", "or", "imply"):
            parts = tuple(self.condition(part, scope, sign, depth + 1) for part, sign in _signed(form, holds))
            if (head == "and") == holds or len(parts) == 1:
                return joined(*parts)
            return (nodes.Or(parts, shared(parts, _visible(scope)), form.position, span=form.span),)
        if head in ("exists", "forall"):
            return (self._quantifier(form, scope, holds, depth + 1),)
        if head == "when" and head not in self._vocabulary.predicates:
            raise InputError("(when ...) is an effect, and cannot stand in a condition", form.position, _IMPLY)
        if self._is_comparison(form):
            sides = self._sides(form, scope)
            test = nodes.OperatorChain(
                (_COMPARISONS[head][not holds],), tuple(side.expression for side in sides), span=form.span
            )
            return joined(*(side.needs for side in sides), [nodes.Test(test, form.position, span=form.span)])
        atom: Condition = self._equality(form, scope) if head == "=" else self.atom(form, scope)
        return (atom if holds else nodes.Not((atom,), shared(atom, _visible(scope)), form.position, span=form.span),)

    def atom(self, form: SExpression, scope: Scope) -> nodes.Pattern:
        return nodes.Pattern(form.head, self._arguments(form, scope), form.position, span=form.span)

    def effects(self, form: SExpression, scope: Scope) -> ActionEffects:
        found = ActionEffects((), [], [])
        return found._replace(atoms=tuple(self._effects(form, scope, (), found, scope, 0)))

    def changeable(self, form: SExpression) -> None:
        if form.head in self._derived:
            message = f"{form.head} is derived, so nothing else may assert or retract it"
            self._diagnostics.append(Diagnostic(message, form.position, "change the facts that it is derived from"))

    def check_types(self, form: SExpression, scope: Scope, signature: Sequence[TypedName] | None = None) -> None:
        """Only a warning, as published domains have such atoms. But most often two arguments are swapped."""
        vocabulary = self._vocabulary
        signature = vocabulary.signatures.get(form.head, ()) if signature is None else signature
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

    def term(self, form: SExpression, scope: Scope) -> Term:
        vocabulary = self._vocabulary
        relation, arguments = self.function_relation(form), self.terms(form, scope)
        ranges = tuple(
            vocabulary.members(self._kinds[scope[word].name]) if word in scope else {word: None}
            for word in map(str, form[1:])
        )
        is_total = self._initial.is_total(form.head, ranges)
        return Term(form.head, relation.name, arguments, ranges, form.head in vocabulary.changing, is_total, form)

    def function_relation(self, form: SExpression) -> Relation:
        functions = self._vocabulary.functions
        if form.head not in functions:
            if not form.head:
                raise InputError("expected a function's name after (", form.position, "write it as in (fuel ?v)")
            if form.head == "is-violated":
                raise unsupported("preferences", form)
            if form.head == TOTAL_TIME:
                raise InputError("only a metric can read total-time", form.position, "count steps with a function")
            hint = suggest_early(self._diagnostics, form.head, functions, "add it to :functions")
            if form.head in self._vocabulary.predicates:
                hint = f"{form.head} is a predicate, which is true or false; a number belongs in :functions"
            raise InputError(f"there is no function {form.head}", form.position, hint)
        relation = functions[form.head]
        if len(form) != len(relation.fields):
            raise InputError.of([_wrong_arity(form, len(relation.fields) - 1, relation)])
        return relation

    def quantity(self, form: SExpression, index: int, scope: Scope) -> Quantity:
        found = quantity(form, index, lambda term: self.term(term, scope), scope.get(DURATION) is DURATION_VARIABLE)
        for term in found.terms:
            self.read.setdefault(term.function, term)
        return found

    def _is_comparison(self, form: SExpression) -> bool:
        if form.head not in _COMPARISONS:
            return False
        functions, objects = self._vocabulary.functions, self._vocabulary.objects
        if form.head != "=" and form.head not in self._vocabulary.predicates:
            return True
        return any(
            isinstance(part, SExpression) or (part not in objects and (part in functions or is_number(part)))
            for part in form[1:]
        )

    def _sides(self, form: SExpression, scope: Scope) -> list[Quantity]:
        require_length(form, 3, f"({form.head} number number)")
        sides = [self.quantity(form, index, scope) for index in (1, 2)]
        self._has_undefined |= any(side.may_be_undefined for side in sides)
        return sides

    def _guards(
        self, form: SExpression, scope: Scope, within: Conditions, is_needed: bool, visible: Scope
    ) -> Iterator[Condition]:
        """Conditions that a formula, which was just translated, meets no undefined value where `within` holds."""
        if self._has_undefined:
            for case in self._undefined(form, scope, True, is_needed):
                yield _never(within + case, visible, form)

    def _undefined(self, form: SExpression, scope: Scope, holds: bool, is_needed: bool) -> Iterator[Conditions]:
        """The cases in which a formula meets an undefined value.

        If it `is_needed` to hold, those are left out in which its own conditions are sure to fail.
        """
        head = form.head
        if head == "not":
            yield from self._undefined(subform(form, 1), scope, not holds, is_needed)
        elif head in ("and", "or", "imply"):
            is_conjunction, parts = (head == "and") == holds, _signed(form, holds)
            before: Conditions = ()
            for index, (part, sign) in enumerate(parts, 1):
                for case in self._undefined(part, scope, sign, is_needed and (is_conjunction or index == len(parts))):
                    yield before + case
                if not (is_needed and is_conjunction):
                    before = joined(before, self.condition(part, scope, sign == is_conjunction))
        elif head in ("exists", "forall"):
            _, members, inner = self.quantified(subform(form, 1), scope)
            for case in self._undefined(subform(form, 2), inner, holds, is_needed and (head == "forall") == holds):
                yield (nodes.Exists(members + case, shared(case, _visible(scope)), form.position),)
        elif not is_needed and self._is_comparison(form):
            for side in self._sides(form, scope):
                if side.may_be_undefined:
                    yield (_never(side.needs, scope, form),)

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
        left, right = sorted(self.terms(form, scope), key=lambda term: not isinstance(term, Variable))
        if isinstance(left, Variable):
            return nodes.Bind(left, right, form.position, span=form.span)
        return nodes.Test(nodes.OperatorChain(("==",), (left, right), span=form.span), form.position, span=form.span)

    def _effects(
        self, form: SExpression, scope: Scope, within: Conditions, found: ActionEffects, action: Scope, depth: int
    ) -> Iterator[nodes.Effect]:
        check_depth(form, depth)
        head = form.head
        if head == "and":
            for part in _operands(form):
                yield from self._effects(part, scope, within, found, action, depth + 1)
        elif head in ("forall", "when"):
            require_length(form, 3, "(forall (?x - type) effect)" if head == "forall" else "(when condition effect)")
            inner = scope
            if head == "forall":
                _, conditions, inner = self.quantified(subform(form, 1), scope)
            else:
                self._has_undefined = False
                conditions = self.condition(subform(form, 1), scope, True, depth + 1)
                found.guards.extend(self._guards(subform(form, 1), scope, within, is_needed=False, visible=action))
            plain = []
            for effect in self._effects(subform(form, 2), inner, joined(within, conditions), found, action, depth + 1):
                if isinstance(effect, nodes.ForEach):  # one join, so that a `when` narrows its `forall`
                    yield _for_each(joined(conditions, effect.conditions), effect.effects, scope, form)
                else:
                    plain.append(effect)
            if plain:
                yield _for_each(conditions, tuple(plain), scope, form)
        elif self._is_update(form):
            found.updates.append(update := self._update(form, scope, within))
            if within and update.risks:
                found.guards.append(_never((*within, _never(update.risks, scope, form)), action, form))
        elif head == "not":
            require_length(form, 2, "(not (predicate ...))")
            self.changeable(subform(form, 1))
            yield nodes.Retract(self.atom(subform(form, 1), scope), form.position, span=form.span)
        elif form:
            self.changeable(form)
            yield nodes.Assert(head, self._arguments(form, scope), form.position, span=form.span)

    def _is_update(self, form: SExpression) -> bool:
        if form.head in self._vocabulary.predicates:
            return form.head in SIGNS and any(isinstance(part, SExpression) for part in form)
        return form.head in SIGNS

    def _update(self, form: SExpression, scope: Scope, within: Conditions) -> Update:
        require_length(form, 3, f"({form.head} (function ...) number)")
        target, amount = self.term(bracketed(form, 1), scope), self.quantity(form, 2, scope)
        if form.head == "scale-down" and not (isinstance(amount.expression, Literal) and amount.expression.value):
            amount = amount._replace(needs=(*amount.needs, is_nonzero(amount.expression, form)))
        return Update(SIGNS[form.head], target, amount, within, form)

    def _arguments(self, form: SExpression, scope: Scope) -> tuple[Expression, ...]:
        relation = self._vocabulary.predicates.get(form.head)
        if form.head in ("at", "over") and isinstance(form[-1], SExpression) and isinstance(form[1], str):
            if form[1] in ("start", "end", "all") or is_number(form[1]):
                hint = "at start, over all and at end stand in a :durative-action, and (at 10 ...) in :init"
                raise InputError(f"({form.head} {form[1]} ...) cannot stand here", form.position, hint)
        if relation is not None:
            if len(form) - 1 != len(relation.fields):
                self._diagnostics.append(_wrong_arity(form, len(relation.fields), relation))
            self.check_types(form, scope)
        elif form.head in _FEATURES:
            raise unsupported(_FEATURES[form.head], form)
        elif form.head in _MEANT:
            raise InputError(f"there is no predicate {form.head}", form.place(0), _MEANT[form.head])
        elif form.head in ("", *_CONNECTIVES, *_COMPARISONS, *SIGNS):
            message = f"({form.head} ...) cannot stand here" if form.head else "expected a predicate's name after ("
            hint = "write one atom here, as in (on a b)"
            if form.head in SIGNS:
                hint = "it is an effect; to test a number, write as in (>= (fuel) 1)"
            elif self._is_comparison(form):
                hint = "it is a condition; to change a number, use assign, increase or decrease"
            raise InputError(message, form.position, hint)
        elif form.head in self._vocabulary.functions:
            hint = f"compare it, as in (> ({form.head} ...) 0), or change it with assign, increase or decrease"
            raise InputError(f"{form.head} is a function, not a predicate", form.place(0), hint)
        elif self._is_new(form.head):
            hint = suggest_early(self._diagnostics, form.head, self._vocabulary.predicates, "add it to :predicates")
            self._diagnostics.append(Diagnostic(f"there is no predicate {form.head}", form.place(0), hint))
        return self.terms(form, scope)

    def _is_new(self, *fault: str) -> bool:
        is_new = fault not in self._reported
        self._reported.add(fault)
        return is_new

    def terms(self, form: SExpression, scope: Scope) -> tuple[Expression, ...]:
        terms: list[Expression] = []
        objects = self._vocabulary.objects
        for index, word in enumerate(form[1:], 1):
            if isinstance(word, SExpression):
                raise InputError("expected an object or a variable", word.position, "check the brackets before this")
            if word in scope:
                if scope[word] is DURATION_VARIABLE:
                    raise InputError("?duration is a number, not an object", form.place(index), "use a function")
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


def _signed(form: SExpression, holds: bool) -> list[tuple[SExpression, bool]]:
    """The parts of an `and`, `or` or `imply`, each with whether it stands as it is."""
    if form.head == "imply":
        require_length(form, 3, "(imply condition condition)")
        return [(subform(form, 1), not holds), (subform(form, 2), holds)]
    return [(part, holds) for part in _operands(form)]


def _never(conditions: Conditions, scope: Scope, form: SExpression) -> nodes.Not:
    return nodes.Not(joined(conditions), shared(conditions, _visible(scope)), form.position, span=form.span)


def _wrong_arity(form: SExpression, arity: int, relation: Relation) -> Diagnostic:
    message = f"{form.head} takes {counted(arity, 'argument')}, not {len(form) - 1}"
    return Diagnostic(message, form.position, f"see {relation.position}")


def _has_locals(negation: nodes.Not) -> bool:
    return any(name not in negation.outer for name in variables(negation.conditions))


def _visible(scope: Scope) -> set[str]:
    return {variable.name for variable in scope.values()}


def _for_each(conditions: Conditions, effects: Effects, scope: Scope, form: SExpression) -> nodes.ForEach:
    return nodes.ForEach(
        conditions, effects, shared((conditions, effects), _visible(scope)), form.position, span=form.span
    )
