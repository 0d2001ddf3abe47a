"""Puts a PDDL domain and problem together into a `Program`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.analysis import changed_relations
from prodsys.language.nodes import Literal
from prodsys.language.pddl.actions import Action, OperatorWriter, read_action
from prodsys.language.pddl.arithmetic import Quantity, Term, joined, quantity
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.init_section import InitReader
from prodsys.language.pddl.initial_state import InitialState
from prodsys.language.pddl.metric import Metric, StepCosts
from prodsys.language.pddl.namesakes import Namesake
from prodsys.language.pddl.reader import SExpression, made_up, read_comments, read_forms, require_length, subform
from prodsys.language.pddl.updates import Update, changed_functions
from prodsys.language.pddl.vocabulary import TOTAL_COST, Declarations, unsupported
from prodsys.language.program import (
    TOTAL_TIME,
    ConditionStatement,
    Derivation,
    FrozenDict,
    Program,
    Stratum,
    TimedEffect,
)
from prodsys.language.resolve.stratification import stratify
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.language.pddl.durative_actions import Durative
    from prodsys.language.pddl.hierarchy import HierarchyReader

_NOT_PDDL = "a file that starts with ( is read as PDDL; in pddl-lite, write: rule name if conditions then effects"

_METRIC = "write it as in (:metric minimize (total-cost))"

_IGNORED = (":requirements", ":length", ":situation")
_HIERARCHY = (":task", ":method", ":htn")
_UNSUPPORTED = {
    ":constraints": "trajectory constraints",
    ":process": "processes",
    ":event": "events",
    ":axiom": "PDDL 1.2 axioms (use :derived)",
    ":htnti": "networks with task insertion",
    ":sensor": "sensing actions",
    ":sensing-action": "sensing actions",
}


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
        self._initial = InitialState()
        self._formulas = FormulaTranslator(self._vocabulary, self._derived, self._initial, self._diagnostics)
        self._metric: Metric | None = None
        self._init = InitReader(self._vocabulary, self._formulas, self._derived, self._initial, self._diagnostics)
        self._actions: list[Action] = []
        self._durative: list[Durative] = []
        self._changers: list[SExpression] = []  # the actions and the timed literals, as written
        self._timed_functions: set[str] = set()  # those that `:init` gives a value at some time
        self._is_temporal = False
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
        self._survey_changes()
        hierarchical = [section for keyword in _HIERARCHY for section in self._sections.get(keyword, ())]
        if hierarchical and self._is_temporal:
            feature = "durative actions" if ":durative-action" in self._sections else "timed initial literals"
            hint = "in pddl-lite, the operators of a hierarchy may have durations"
            raise InputError(f"HDDL with {feature} is not supported", hierarchical[0].position, hint)
        # The cost needs no declaration and no initial value.
        vocabulary.declare_function(made_up([TOTAL_COST], self._definitions["domain"]))
        readers: dict[str, Callable[[SExpression], None]] = {
            ":domain": self._domain_name,
            ":types": vocabulary.declare_types,
            ":constants": vocabulary.declare_objects,
            ":objects": vocabulary.declare_objects,
            ":predicates": vocabulary.declare_predicates,
            ":functions": vocabulary.declare_functions,
            ":init": self._init.read,
            ":derived": self._derivation,
            ":action": self._action,
            ":durative-action": self._durative_action,
            ":task": lambda section: self._hierarchy.declare_task(section),
            ":method": lambda section: self._hierarchy.read_method(section),
            ":htn": lambda section: self._hierarchy.read_top(section),
            ":goal": self._goal,
            ":metric": self._read_metric,
        }
        for keyword, (section, *_) in self._sections.items():
            if keyword not in (*readers, *_IGNORED, *_UNSUPPORTED):
                hint = suggest(keyword, [*readers, *_IGNORED], "check the brackets before this")
                self._diagnostics.append(Diagnostic(f"there is no section {keyword}", section.position, hint))
        self._stop_on_errors()  # or all that such a section declares would be reported missing
        for keyword, reader in readers.items():
            for section in self._sections.get(keyword, ()):
                try:
                    reader(section)
                except InputError as error:
                    self._diagnostics += error.diagnostics
            if keyword == ":init" and () not in self._initial.values.get(TOTAL_COST, ()):
                self._init.set_value(TOTAL_COST, (), 0)
        timed = self._timed_effects()
        for keyword, (section, *_) in self._sections.items():
            if keyword in _UNSUPPORTED:
                self._diagnostics += unsupported(_UNSUPPORTED[keyword], section).diagnostics
        strata = stratify(self._derivations, {}, self._diagnostics, pddl=True)
        self._stop_on_errors()
        program = self._assembled(strata, timed)
        return self._with_hierarchy(program) if hierarchical else program

    @cached_property
    def _hierarchy(self) -> HierarchyReader:
        from prodsys.language.pddl.hierarchy import HierarchyReader

        reader = HierarchyReader(self._vocabulary, self._formulas, self._diagnostics)
        reader.declare_actions((action.operator for action in self._actions), self._sections.get(":action", ()))
        return reader

    def _with_hierarchy(self, program: Program) -> Program:
        from prodsys.language.pddl.hierarchy import spellings
        from prodsys.language.tasks import unfinishable

        reader = self._hierarchy
        program = program.replace(
            methods=tuple(reader.methods),
            compound_tasks=FrozenDict({name: len(parameters) for name, parameters in reader.compound.items()}),
            tasks=reader.top,
            spellings=FrozenDict(spellings(self._sections)),
        )
        return program.replace(warnings=(*program.warnings, *unfinishable(program)))

    def _assembled(self, strata: tuple[Stratum, ...], timed: tuple[TimedEffect, ...]) -> Program:
        vocabulary, metric = self._vocabulary, self._metric
        if metric and self._is_temporal and metric.is_makespan:
            metric = None
        if "problem" in self._definitions:
            self._warn_of_ignored_costs()
            self._warn_of_missing_values()
        updates = self._updates()
        costs = StepCosts.of(metric, updates, self._initial) if metric and not self._is_temporal else None
        if metric and not costs:
            self._prepare_objective(metric)
        unread = self._unread_totals(updates)
        static = vocabulary.predicates.keys() - self._derived
        static -= {name for action in self._all_actions() for name in changed_relations(action.operator.effects)}
        static -= {name for each in timed for name in changed_relations(each.effects)}
        writer = OperatorWriter(self._initial, costs, unread, static)
        actions = [writer.operator(action) for action in self._actions]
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
                each.replace(name=self._name(each.name, place)) if self._action_counts[each.name] > 1 else each
                for place, each in enumerate(actions)
            ),
            durative_actions=tuple(
                each.finished(self._name(each.start.operator.name, place), writer)
                for place, each in enumerate(self._durative, len(actions))
            ),
            timed_effects=timed,
            goals=tuple(self._goals),
            objective=metric.objective() if metric and not costs else None,
            comments=tuple(comment for source in self._sources for comment in read_comments(source)),
            from_pddl=True,
            warnings=tuple(self._diagnostics),
        )

    def _name(self, name: str, place: int) -> str:
        return Namesake.of(name, place) if self._action_counts[name] > 1 else name

    def _all_actions(self) -> list[Action]:
        return [*self._actions, *(half for each in self._durative for half in (each.start, each.end))]

    def _updates(self) -> list[Update]:
        return [update for action in self._all_actions() for update in action.updates]

    def _unread_totals(self, updates: Sequence[Update]) -> set[str]:
        """A total that only the costs or nothing at all depend on is no part of the state."""
        kept = {update.target.function for update in updates if not update.is_additive}
        if self._is_temporal:  # what an effect reads bears on which happenings may coincide, so that effect stays
            kept |= {u.target.function for u in updates if u.within or any(term.changes for term in u.amount.terms)}
        totals = {*self._vocabulary.changing, TOTAL_COST} - kept - self._timed_functions - self._formulas.read.keys()
        return totals & self._vocabulary.functions.keys()

    def _survey_changes(self) -> None:
        """Which functions change bears on how each is declared, so it is found out before any section is read."""
        sections = self._sections
        timed = [
            form
            for section in sections.get(":init", ())
            for form in section
            if type(form) is SExpression and form and type(form[-1]) is SExpression and form[0] == "at"
        ]
        actions = [*sections.get(":action", ()), *sections.get(":durative-action", ())]
        self._is_temporal = self._vocabulary.has_clock = bool(timed) or ":durative-action" in sections
        self._changers = actions + timed
        if timed:
            from prodsys.language.pddl.timed_literals import valued_functions

            self._timed_functions = valued_functions(timed)
        self._vocabulary.changing = changed_functions(actions) | self._timed_functions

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
        if self._metric or self._is_temporal or TOTAL_COST in self._formulas.read:
            return
        amounts = [[u.amount.expression for u in a.updates if u.target.function == TOTAL_COST] for a in self._actions]
        if any(each not in ([], [Literal(1)]) for each in amounts):
            message = "this problem has no metric, so its actions' costs are ignored and each step costs 1"
            hint = "add (:metric minimize (total-cost))"
            self._diagnostics.append(Diagnostic(message, self._definitions["problem"].position, hint, "warning"))

    def _warn_of_missing_values(self) -> None:
        updates = self._updates()
        assigned = self._assigned()
        for name, term in ({update.target.function: update.target for update in updates} | self._formulas.read).items():
            if not (term.is_total or name in assigned or self._initial.values.get(name)):
                message = f"{name} has no value in :init, so nothing that reads or changes it applies"
                hint = f"add (= ({name}{' ...' if term.arguments else ''}) 0), or another value"
                self._diagnostics.append(Diagnostic(message, term.form.position, hint, "warning"))

    def _assigned(self) -> set[str]:
        return {update.target.function for update in self._updates() if not update.sign} | self._timed_functions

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
            if not self._is_temporal:
                vocabulary.changing.add(TOTAL_TIME)
            elif TOTAL_TIME in vocabulary.predicates:
                raise InputError("total-time is a predicate here", form.position, "rename the predicate")
            vocabulary.declare_function(form)
            if self._is_temporal or () not in self._initial.values.get(TOTAL_TIME, ()):
                self._init.set_value(TOTAL_TIME, (), 0)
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
        if not self._is_temporal and (time := self._formulas.read.get(TOTAL_TIME)):
            for action in self._actions:
                action.updates.append(Update("+", time, Quantity(Literal(1), (), ()), (), section))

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
        self._actions.append(read_action(self._action_name(section), section, self._formulas))

    def _durative_action(self, section: SExpression) -> None:
        from prodsys.language.pddl.durative_actions import DurativeReader

        name = self._action_name(section)
        reader = DurativeReader(self._vocabulary, self._formulas, self._unchanging, self._diagnostics)
        self._durative.append(reader.read(name, section))

    @cached_property
    def _unchanging(self) -> set[str]:
        """The predicates and functions that are sure to stay as they are, before any action has been read."""
        from prodsys.language.pddl.timed_forms import changed_names

        names = {*self._vocabulary.predicates, *self._vocabulary.functions} - self._derived - self._vocabulary.changing
        return names - changed_names(self._changers)

    def _action_name(self, section: SExpression) -> str:
        name = section[1] if section[1:] else None
        if not isinstance(name, str) or name.startswith(":"):
            hint = f"write ({section.head} name :parameters ...)"
            raise InputError("expected the action's name", section.place(1), hint)
        self._action_counts[name] = self._action_counts.get(name, 0) + 1
        if self._action_counts[name] == 2:
            message = f"there is already an action {name}, so a step of that name may be either"
            self._diagnostics.append(Diagnostic(message, section.place(1), "rename one", "warning"))
        return name

    def _timed_effects(self) -> tuple[TimedEffect, ...]:
        if not self._init.timed:
            return ()
        from prodsys.language.pddl.timed_literals import timed_effects

        return timed_effects(self._init.timed, self._formulas, self._diagnostics)

    def _goal(self, section: SExpression) -> None:
        parts = [self._formulas.requirement(subform(section, index), {}) for index in range(1, len(section))]
        self._goals.append(ConditionStatement(joined(*parts), section.position, span=section.span))
