"""Puts a PDDL domain and problem together into a `Program`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language import nodes
from prodsys.language.analysis import binds, shared
from prodsys.language.nodes import Conditions, Expression, Literal
from prodsys.language.pddl.formulas import FormulaTranslator, number, require_length, subform
from prodsys.language.pddl.namesakes import Namesake
from prodsys.language.pddl.reader import SExpression, bracketed, read_comments, read_forms
from prodsys.language.pddl.vocabulary import TOTAL_COST, Declarations, unsupported
from prodsys.language.program import ConditionStatement, Derivation, FrozenDict, Operator, Program
from prodsys.language.resolve.stratification import stratify
from prodsys.language.values import Row
from prodsys.text import suggest

_NOT_PDDL = "a file that starts with ( is read as PDDL; in pddl-lite, write: rule name if conditions then effects"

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


class _Translation:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._diagnostics: list[Diagnostic] = []
        self._sections: dict[str, list[SExpression]] = {}
        self._definitions: dict[str, SExpression] = {}
        self._vocabulary = Declarations(self._diagnostics)
        self._derived: set[str] = set()
        self._formulas = FormulaTranslator(self._vocabulary, self._derived, self._diagnostics)
        self._minimizes_cost = False
        self._has_metric = self._has_costs = False
        self._operators: list[Operator] = []
        self._action_counts: dict[str, int] = {}
        self._derivations: list[Derivation] = []
        self._goals: list[ConditionStatement] = []
        self._facts: dict[tuple[str, Row], None] = {}
        self._values: dict[tuple[str, Row], float] = {}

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
        readers: dict[str, Callable[[SExpression], None]] = {
            ":domain": self._domain_name,
            ":types": vocabulary.declare_types,
            ":constants": vocabulary.declare_objects,
            ":objects": vocabulary.declare_objects,
            ":predicates": vocabulary.declare_predicates,
            ":functions": vocabulary.declare_functions,
            ":metric": self._metric,
            ":derived": self._derivation,
            ":action": self._action,
            ":init": self._init,
            ":goal": self._goal,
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
        for keyword, (section, *_) in self._sections.items():
            if keyword in _UNSUPPORTED:
                self._diagnostics += unsupported(_UNSUPPORTED[keyword], section).diagnostics
        self._warn_of_ignored_costs()
        strata = stratify(self._derivations, {}, self._diagnostics, pddl=True)
        self._stop_on_errors()
        relations = (*vocabulary.predicates.values(), *vocabulary.functions.values())
        return Program(
            files=tuple(source.path for source in self._sources),
            types=FrozenDict({name: FrozenDict(members) for name, members in vocabulary.types.items()}),
            relations=FrozenDict({relation.name: relation for relation in relations}),
            facts=tuple(self._facts),
            strata=strata,
            operators=tuple(
                each.replace(name=Namesake.of(each.name, place)) if self._action_counts[each.name] > 1 else each
                for place, each in enumerate(self._operators)
            ),
            goals=tuple(self._goals),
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
        if self._has_costs and not self._has_metric and "problem" in self._definitions:
            message = "this problem has no metric, so its actions' costs are ignored and each step costs 1"
            hint = "add (:metric minimize (total-cost))"
            self._diagnostics.append(Diagnostic(message, self._definitions["problem"].position, hint, "warning"))

    def _metric(self, section: SExpression) -> None:
        self._has_metric = len(section) > 1
        if section[1:] in (["minimize", [TOTAL_COST]], ["minimize", TOTAL_COST]):
            self._minimizes_cost = True
        elif section[1:] not in ([], ["minimize", ["total-time"]], ["minimize", "total-time"]):
            raise unsupported(
                "metrics other than minimize (total-cost), as for numeric fluents or preferences,", section
            )

    def _derivation(self, section: SExpression) -> None:
        require_length(section, 3, "(:derived (predicate ?x) condition)")
        head = subform(section, 1)
        arguments, members, scope = self._formulas.quantified(head, {}, 1)
        untyped = SExpression([head.head, *(variable.name for variable in arguments)])
        untyped.source, untyped.offset, untyped.end = head.source, head.offset, head.end
        self._formulas.atom(untyped, scope)
        conditions = members + self._formulas.condition(subform(section, 2), scope)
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
        conditions += hidden + formulas.condition(parts[":precondition"], scope)
        costs: list[tuple[Conditions, Conditions, Expression]] = []
        effects = formulas.effects(parts[":effect"], scope, costs)
        amounts: list[Expression] = []
        for when, lookup, amount in costs:
            if when:
                outer = shared(when + lookup, binds(conditions))
                amounts.append(nodes.Aggregate("sum", amount, when + lookup, outer))
            else:  # an action whose cost is undefined does not apply
                conditions += lookup
                amounts.append(amount)
        self._has_costs |= bool(amounts) and amounts != [Literal(1)]
        cost = _total(amounts) if self._minimizes_cost else Literal(1)
        names = tuple(parameter.name for parameter in parameters)
        self._operators.append(
            Operator(name, names, conditions, effects, cost, Literal(1), section.position, span=section.span)
        )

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
        empty = SExpression()
        empty.source, empty.offset, empty.end = section.source, section.offset, section.end
        return dict.fromkeys(_ACTION_KEYS, empty) | parts

    def _init(self, section: SExpression) -> None:
        denied: list[SExpression] = []
        for index in range(1, len(section)):
            try:
                self._initial_fact(subform(section, index), denied)
            except InputError as error:
                self._diagnostics += error.diagnostics
        for form in denied:
            if (form.head, tuple(form[1:])) in self._facts:
                raise InputError("this fact is both true and false in :init", form.position, "remove one")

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
        elif form:
            relation, objects = self._vocabulary.predicates.get(name), self._vocabulary.objects
            known = all(isinstance(word, str) and word in objects for word in row)
            if not (known and relation and len(relation.fields) == len(row)):
                self._formulas.atom(form, {})
            else:
                self._formulas.check_types(form, {})
            self._formulas.changeable(form)
            self._facts[name, row] = None

    def _initial_value(self, form: SExpression) -> None:
        require_length(form, 3, "(= (function ...) number)")
        value = number(form, 2)
        if form[1] in ([TOTAL_COST], TOTAL_COST):
            return
        term = bracketed(form, 1)
        row, objects = tuple(term[1:]), self._vocabulary.objects
        if all(isinstance(word, str) and word in objects for word in row):
            relation = self._formulas.function_relation(term)
        else:
            relation, _ = self._formulas.function(term, {})  # which reports them
        if self._values.setdefault((relation.name, row), value) != value:
            raise InputError(f"this {term.head} already has another value", form.position, "remove one")
        self._facts[relation.name, (*row, value)] = None

    def _goal(self, section: SExpression) -> None:
        conditions = (c for i in range(1, len(section)) for c in self._formulas.condition(subform(section, i), {}))
        self._goals.append(ConditionStatement(tuple(conditions), section.position, span=section.span))


def _total(amounts: list[Expression]) -> Expression:
    if len(amounts) > 1:
        return nodes.OperatorChain(("+",) * (len(amounts) - 1), tuple(amounts))
    return amounts[0] if amounts else Literal(0)
