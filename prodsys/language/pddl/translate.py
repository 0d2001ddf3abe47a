"""Puts a PDDL domain and problem together into a `Program`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence, Set
from operator import contains
from typing import NamedTuple

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.analysis import changed_relations
from prodsys.language.nodes import Literal
from prodsys.language.pddl.arithmetic import Quantity, Term, joined, quantity
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.initial_state import InitialState, evaluated
from prodsys.language.pddl.metric import Metric, StepCosts
from prodsys.language.pddl.namesakes import Namesake
from prodsys.language.pddl.reader import (
    SExpression,
    bracketed,
    made_up,
    number,
    read_comments,
    read_forms,
    require_length,
    subform,
)
from prodsys.language.pddl.updates import SIGNS, Update, UpdateWriter, changed_functions, distinct_pairs
from prodsys.language.pddl.vocabulary import TOTAL_COST, TOTAL_TIME, Declarations, unsupported
from prodsys.language.program import ConditionStatement, Derivation, FrozenDict, Operator, Program
from prodsys.language.resolve.stratification import stratify
from prodsys.language.syntax.hints import suggest_early
from prodsys.language.values import Row, untyped_form
from prodsys.text import suggest

_NOT_PDDL = "a file that starts with ( is read as PDDL; in pddl-lite, write: rule name if conditions then effects"

_METRIC = "write it as in (:metric minimize (total-cost))"

_IGNORED = (":requirements", ":length", ":situation")
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":constraints": "trajectory constraints",
    ":process": "processes",
    ":event": "events",
    ":axiom": "PDDL 1.2 axioms (use :derived)",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    ":sensor": "sensing actions",
    ":sensing-action": "sensing actions",
}
_ACTION_KEYS = (":parameters", ":precondition", ":effect", ":vars")
_SENSING_KEYS = (":observe", ":observes", ":observation", ":sense")


def translate(sources: Sequence[Source]) -> Program:
    """The program, or an `InputError` with every fault that was found."""
    return _Translation(sources).program()


class _Action(NamedTuple):
    """An operator without its updates, which wait until it is known what the metric and the other actions read."""

    operator: Operator
    scope: Set[str]
    updates: list[Update]


class _Translation:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._diagnostics: list[Diagnostic] = []
        self._sections: dict[str, list[SExpression]] = {}
        self._definitions: dict[str, SExpression] = {}
        self._vocabulary = Declarations(self._diagnostics)
        self._derived: set[str] = set()
        self._initial = InitialState()
        self._formulas = FormulaTranslator(self._vocabulary, self._derived, self._initial, self._diagnostics)
        self._metric: Metric | None = None
        self._actions: list[_Action] = []
        self._action_counts: dict[str, int] = {}
        self._derivations: list[Derivation] = []
        self._goals: list[ConditionStatement] = []

    def program(self) -> Program:
        for source in self._sources:
            try:
                self._read(source)
            except InputError as error:
                self._diagnostics += error.diagnostics
        self._stop_on_errors()
        self._require_domain()
        vocabulary = self._vocabulary
        self._derived.update(
            f[1].head for f in self._sections.get(":derived", ()) if f[1:] and isinstance(f[1], SExpression)
        )
        vocabulary.changing = changed_functions(self._sections.get(":action", ()))
        # The cost needs no declaration and no initial value.
        vocabulary.declare_function(made_up([TOTAL_COST], self._definitions["domain"]))
        readers: dict[str, Callable[[SExpression], None]] = {
            ":domain": self._domain_name,
            ":types": vocabulary.declare_types,
            ":constants": vocabulary.declare_objects,
            ":objects": vocabulary.declare_objects,
            ":predicates": vocabulary.declare_predicates,
            ":functions": vocabulary.declare_functions,
            ":init": self._init,
            ":derived": self._derivation,
            ":action": self._action,
            ":goal": self._goal,
            ":metric": self._read_metric,
        }
        for keyword, (section, *_) in self._sections.items():
            if keyword not in (*readers, *_IGNORED, *_UNSUPPORTED):
                hint = suggest(keyword, [*readers, *_IGNORED], "check the brackets before this")
                self._diagnostics.append(Diagnostic(f"there is no section {keyword}", section.position, hint))
        self._stop_on_errors()  # or all that such a section declares would be reported missing
        for keyword, reader in readers.items():
            for section in self._sections.pop(keyword, ()):
                try:
                    reader(section)
                except InputError as error:
                    self._diagnostics += error.diagnostics
            if keyword == ":init" and () not in self._initial.values.get(TOTAL_COST, ()):
                self._set_value(TOTAL_COST, (), 0)
        for keyword, (section, *_) in self._sections.items():
            if keyword in _UNSUPPORTED:
                self._diagnostics += unsupported(_UNSUPPORTED[keyword], section).diagnostics
        strata = stratify(self._derivations, {}, self._diagnostics, pddl=True)
        self._stop_on_errors()
        if "problem" in self._definitions:
            self._warn_of_ignored_costs()
            self._warn_of_missing_values()
        metric = self._metric
        updates = [update for action in self._actions for update in action.updates]
        costs = StepCosts.of(metric, updates, self._initial) if metric else None
        if metric and not costs:
            self._prepare_objective(metric)
        # A total that only the costs or nothing at all depend on is no part of the state.
        unread = (
            vocabulary.functions.keys()
            - self._formulas.read
            - {u.target.function for u in updates if not u.is_additive}
        )
        unread &= {*vocabulary.changing, TOTAL_COST}
        static = vocabulary.predicates.keys() - self._derived
        static -= {name for action in self._actions for name in changed_relations(action.operator.effects)}
        operators = [self._operator(action, costs, unread, static) for action in self._actions]
        unused = {
            vocabulary.functions[name].name
            for name in unread - {u.target.function for u in updates if not u.target.is_total}
        }
        relations = (*vocabulary.predicates.values(), *vocabulary.functions.values())
        return Program(
            files=tuple(source.path for source in self._sources),
            types=FrozenDict({name: FrozenDict(members) for name, members in vocabulary.types.items()}),
            relations=FrozenDict({relation.name: relation for relation in relations if relation.name not in unused}),
            facts=tuple(fact for fact in self._initial.facts if fact[0] not in unused),
            strata=strata,
            operators=tuple(
                each.replace(name=Namesake.of(each.name, place)) if self._action_counts[each.name] > 1 else each
                for place, each in enumerate(operators)
            ),
            goals=tuple(self._goals),
            objective=metric.objective() if metric and not costs else None,
            comments=tuple(comment for source in self._sources for comment in read_comments(source)),
            from_pddl=True,
            warnings=tuple(self._diagnostics),
        )

    def _stop_on_errors(self) -> None:
        if any(found.severity == "error" for found in self._diagnostics):
            raise InputError.of(self._diagnostics)

    def _read(self, source: Source) -> None:
        top = read_forms(source)
        for index, form in enumerate(top):
            if isinstance(form, SExpression) and form.head == "in-package":
                continue
            if not isinstance(form, SExpression) or form.head != "define":
                hint = "look above for a ) too many" if index else _NOT_PDDL
                raise InputError("expected (define", top.place(index), hint)
            match form[1:2]:
                case [["domain" | "problem" as kind, str()]] if isinstance(kind, str):
                    if self._definitions.setdefault(kind, form) is not form:
                        raise InputError(f"this is a second {kind}", form.position, "give one domain and one problem")
                case _:
                    raise InputError("expected (domain NAME) or (problem NAME)", form.place(1), "add it after define")
            for place in range(2, len(form)):
                section = subform(form, place)
                if section and not (section.head in _UNSUPPORTED and section[1:] in ([], [[]], [["and"]])):
                    self._sections.setdefault(section.head, []).append(section)

    def _require_domain(self) -> None:
        if "domain" not in self._definitions:
            problem = self._definitions.get("problem")
            position = problem.position if problem else Position(self._sources[0], 0)
            raise InputError("a PDDL problem needs its domain", position, "give the domain's file too")

    def _domain_name(self, section: SExpression) -> None:
        defined = subform(self._definitions["domain"], 1)[1]
        if section[1:] != [defined]:
            message = f"this problem names another domain than {defined}"
            self._diagnostics.append(
                Diagnostic(message, section.position, "check that the files belong together", "warning")
            )

    def _warn_of_ignored_costs(self) -> None:
        if self._metric or TOTAL_COST in self._formulas.read:
            return
        amounts = [[u.amount.expression for u in a.updates if u.target.function == TOTAL_COST] for a in self._actions]
        if any(each not in ([], [Literal(1)]) for each in amounts):
            message = "this problem has no metric, so its actions' costs are ignored and each step costs 1"
            hint = "add (:metric minimize (total-cost))"
            self._diagnostics.append(Diagnostic(message, self._definitions["problem"].position, hint, "warning"))

    def _warn_of_missing_values(self) -> None:
        updates = [update for action in self._actions for update in action.updates]
        assigned = self._assigned()
        for name, term in ({update.target.function: update.target for update in updates} | self._formulas.read).items():
            if not (term.is_total or name in assigned or self._initial.values.get(name)):
                message = f"{name} has no value in :init, so nothing that reads or changes it applies"
                hint = f"add (= ({name}{' ...' if term.arguments else ''}) 0), or another value"
                self._diagnostics.append(Diagnostic(message, term.form.position, hint, "warning"))

    def _assigned(self) -> set[str]:
        return {update.target.function for action in self._actions for update in action.updates if not update.sign}

    def _read_metric(self, section: SExpression) -> None:
        if len(section) == 1:
            return
        if self._metric:
            raise InputError("this is a second metric", section.position, "join them in one, with +")
        keyword = section[1]
        if len(section) != 3 or keyword not in ("minimize", "maximize"):
            raise InputError("expected minimize or maximize, and one expression", section.place(1), _METRIC)
        self._metric = Metric(str(keyword), quantity(section, 2, self._metric_term), section)

    def _metric_term(self, form: SExpression) -> Term:
        vocabulary = self._vocabulary
        if form == [TOTAL_TIME] and TOTAL_TIME not in vocabulary.changing:
            vocabulary.changing.add(TOTAL_TIME)
            vocabulary.declare_function(form)
            if () not in self._initial.values.get(TOTAL_TIME, ()):
                self._set_value(TOTAL_TIME, (), 0)
        term = self._formulas.term(form, {})
        if not term.is_total and term.function not in self._assigned():
            hint = f"add (= ({' '.join(map(str, form))}) 0) to :init"
            raise InputError(f"the metric reads {term.function}, which has no value", form.position, hint)
        return term

    def _prepare_objective(self, metric: Metric) -> None:
        """The metric reads the last state, where it must be defined."""
        section = metric.section
        for term in metric.value.terms:
            self._formulas.read.setdefault(term.function, term)
        if metric.value.may_be_undefined and self._goals:
            self._goals.append(ConditionStatement(metric.value.needs, section.position, span=section.span))
        if time := self._formulas.read.get(TOTAL_TIME):
            for action in self._actions:
                action.updates.append(Update("+", time, Quantity(Literal(1), (), ()), (), section))

    def _operator(self, action: _Action, costs: StepCosts | None, unread: Set[str], static: Set[str]) -> Operator:
        operator, scope, updates = action
        kept = [update for update in updates if update.target.function not in unread]
        distinct = distinct_pairs(operator.conditions, static, self._initial) if kept[1:] else set()
        writer = UpdateWriter(kept, scope, distinct)
        needs = []
        for update in [update for update in updates if not update.within]:
            needs.append(update.risks if update.target.function in unread else update.needs)
            if costs and costs.is_charged(update):
                needs.append(update.amount.needs)
        return operator.replace(
            conditions=joined(operator.conditions, *needs, writer.exclusions()),
            effects=(*operator.effects, *writer.effects()),
            cost=costs.cost(updates, scope) if costs else Literal(1),
        )

    def _derivation(self, section: SExpression) -> None:
        require_length(section, 3, "(:derived (predicate ?x) condition)")
        head = subform(section, 1)
        arguments, members, scope = self._formulas.quantified(head, {}, 1)
        self._formulas.atom(made_up([head.head, *(variable.name for variable in arguments)], head), scope)
        conditions = members + self._formulas.requirement(subform(section, 2), scope)
        self._derivations.append(
            Derivation(head.head, tuple(arguments), conditions, section.position, span=section.span)
        )

    def _action(self, section: SExpression) -> None:
        name = section[1] if section[1:] else None
        if not isinstance(name, str) or name.startswith(":"):
            raise InputError("expected the action's name", section.place(1), "write (:action name :parameters ...)")
        self._action_counts[name] = self._action_counts.get(name, 0) + 1
        if self._action_counts[name] == 2:
            message = f"there is already an action {name}, so a step of that name may be either"
            self._diagnostics.append(Diagnostic(message, section.place(1), "rename one", "warning"))
        parts = self._action_parts(section)
        formulas = self._formulas
        parameters, conditions, scope = formulas.quantified(parts[":parameters"], {})
        _, hidden, scope = formulas.quantified(parts[":vars"], scope)
        conditions += hidden + formulas.requirement(parts[":precondition"], scope)
        effects, updates, guards = formulas.effects(parts[":effect"], scope)
        names, one = tuple(parameter.name for parameter in parameters), Literal(1)
        operator = Operator(name, names, (*conditions, *guards), effects, one, one, section.position, span=section.span)
        self._actions.append(_Action(operator, {variable.name for variable in scope.values()}, updates))

    @staticmethod
    def _action_parts(section: SExpression) -> dict[str, SExpression]:
        parts: dict[str, SExpression] = {}
        for index in range(2, len(section)):
            key = section[index]
            if key in _SENSING_KEYS:
                raise unsupported("sensing actions", section)
            if isinstance(key, str) and key in _ACTION_KEYS and key not in parts:
                following = section[index + 1] if index + 1 < len(section) else None
                if isinstance(following, SExpression):
                    parts[key] = following
            elif isinstance(key, str) or section[index - 1] not in _ACTION_KEYS:
                hint = "join several parts with (and ...)"
                if isinstance(key, str):
                    hint = suggest(key, _ACTION_KEYS, "what follows each of them stands in brackets")
                raise InputError(
                    "expected :parameters, :precondition or :effect, once each", section.place(index), hint
                )
        return dict.fromkeys(_ACTION_KEYS, made_up([], section)) | parts

    def _init(self, section: SExpression) -> None:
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
            raise unsupported("timed initial literals", form)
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
        value = self._constant(form)
        term = bracketed(form, 1)
        row, objects = tuple(term[1:]), self._vocabulary.objects
        if term == [TOTAL_TIME] and TOTAL_TIME not in self._vocabulary.functions:
            return
        if term.head and term.head not in self._vocabulary.functions and term.head not in self._vocabulary.predicates:
            self._declare_from_value(term)
        self._formulas.function_relation(term)
        if not all(isinstance(word, str) and word in objects for word in row):
            self._formulas.term(term, {})  # which reports them
        elif self._initial.values.get(term.head, {}).get(row, value) != value:
            raise InputError(f"this {term.head} already has another value", form.position, "remove one")
        else:
            self._set_value(term.head, row, value)

    @staticmethod
    def _constant(form: SExpression) -> float:
        if isinstance(form[2], str):
            return number(form, 2)

        def refuse(term: SExpression) -> Term:
            raise InputError("an initial value cannot read a function", term.position, "write its number")

        try:
            value = float(evaluated(quantity(form, 2, refuse).expression, {}))
        except (ZeroDivisionError, OverflowError):
            value = math.nan
        if not math.isfinite(value):
            raise InputError("this has no value that a float can hold", form.place(2), "write a number")
        return value

    def _declare_from_value(self, term: SExpression) -> None:
        """Only a warning, as published problems give values to functions that their domains have dropped."""
        hint = suggest_early(self._diagnostics, term.head, self._vocabulary.functions, "add it to :functions")
        self._diagnostics.append(Diagnostic(f"the domain has no function {term.head}", term.position, hint, "warning"))
        self._vocabulary.declare_function(made_up([term.head, *["?x"] * (len(term) - 1)], term))

    def _set_value(self, function: str, row: Row, value: float) -> None:
        self._initial.values.setdefault(function, {})[row] = value
        held = value + 0.0 if function in self._vocabulary.changing else untyped_form(value)
        self._initial.facts[self._vocabulary.functions[function].name, (*row, held)] = None

    def _goal(self, section: SExpression) -> None:
        parts = [self._formulas.requirement(subform(section, index), {}) for index in range(1, len(section))]
        self._goals.append(ConditionStatement(joined(*parts), section.position, span=section.span))
