"""Puts the domain and the problem together."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from math import lcm
from typing import TYPE_CHECKING, NamedTuple

from prodsys.database.rows import python_row
from prodsys.ecosystem.names import Names, marked
from prodsys.ecosystem.pddl import sexpr
from prodsys.ecosystem.pddl.allowance import WorkAllowance
from prodsys.ecosystem.pddl.durative_actions import INVARIANTS, RESOURCE, DurativeActions, with_durations_as_costs
from prodsys.ecosystem.pddl.keys import require_kept_keys
from prodsys.ecosystem.pddl.numbers import Numbers, separated
from prodsys.ecosystem.pddl.sexpr import Form, all_of, comment, numeral
from prodsys.ecosystem.pddl.statements import Action, Statements, finite
from prodsys.ecosystem.pddl.static_tables import inexpressible
from prodsys.ecosystem.pddl.step_errors import refuse_step_errors, untimed
from prodsys.ecosystem.pddl.vocabulary import KEYWORDS
from prodsys.errors import InputError
from prodsys.grounding.normal_form import normalised
from prodsys.grounding.numeric.families import column_of
from prodsys.instance import Functions, Instance
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.fluents import fluent_strata
from prodsys.language.nodes import Aggregate
from prodsys.language.printing import Printer
from prodsys.language.program import SEPARATION, Compiled, ConditionStatement, Program
from prodsys.language.resolve.stratification import is_aggregated
from prodsys.language.transform import walk
from prodsys.language.values import Value, text_of, untyped_form
from prodsys.limits import Budget, OutOfWork
from prodsys.planning.instance import planning_instance, require_no_tasks
from prodsys.planning.objectives.statements import invariants_of, objective_of, parts_of
from prodsys.planning.objectives.step_costs import with_step_costs
from prodsys.simulator import Simulator
from prodsys.steps import Step, TimedStep
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

HEADER = "; prodsys export, format 1"
_MOST_STRIPS_FACTS = 10_000  # that may be added, to do without a requirement
_MOST_STRIPS_CHECKS = 50
_MOST_CLASSICAL_FACTS = 10_000  # that may be made up, to do without numeric fluents
_MOST_CLASSICAL_CHECKS = 200
_LARGEST_SCALE = 10_000
_LARGEST_SCALED_COST = 10_000_000  # planners add costs as 32-bit integers


class Export(NamedTuple):
    """The texts of two files. Their costs are `cost_scale` times the program's."""

    domain: str
    problem: str
    requirements: tuple[str, ...]
    cost_scale: int
    operators: Mapping[str, tuple[str, int]]  # for each action, its operator and how many parameters that has
    objects: Mapping[str, Value]

    def original(self, steps: Iterable[Step]) -> list[Step]:
        """A plan for the exported task, as steps of the program. Those that have times keep them."""
        plan = []
        for step in steps:
            action, arguments = step
            name, width = self.operators[_known(action, self.operators)]
            values = tuple(self.objects[_known(each, self.objects)] for each in arguments)
            plan.append(Step(name, python_row(values[:width])))
            if isinstance(step, TimedStep):
                duration = step.duration if (step.duration or 0) > SEPARATION else 0
                plan[-1] = TimedStep.of(plan[-1], step.start, duration)
        return plan


def _known(word: str, known: Collection[str]) -> str:
    """A stored plan may be for an export that left a keyword unmarked."""
    for name in (word, marked(word, "-")):
        if name in known:
            return name
    raise InputError(f"the export has no {word}", hint=suggest(str(word), known))


def export(
    source: Program | Engine,
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
    numeric: bool | None = None,
) -> Export:
    """PDDL with the same plans, or an `InputError` that names what it cannot express.

    A reachable step that is an error raises the same `RunError` as in `plan`. Numbers that change become fluents if
    `numeric` is true, and objects if it is false. By default they are objects where that takes few facts.
    """
    return exported(planning_instance(source, functions, budget or Budget(), goal, ask), numeric)


def exported(instance: Instance, numeric: bool | None = None) -> Export:
    instance.budget.activity = lambda: "exporting"
    hint = "give the other planner these files as they are" if instance.program.from_pddl else "HDDL is not written"
    require_no_tasks(instance.program, "exporting", hint)
    if timed := instance.program.durative_actions or instance.program.timed_effects:
        message = "PDDL that has durative actions or timed initial literals is not exported again"
        raise InputError(message, timed[0].position, "give the other planner these files as they are")
    for stratum in fluent_strata(instance.program):
        if is_aggregated(stratum, instance.program.functions):
            what = f"{stratum.relations[0]}, which recurses through an aggregate over facts that change"
            raise InputError(f"PDDL cannot express {what}", stratum.derivations[0].position)
    require_kept_keys(instance._replace(program=_with_guards(untimed(instance.program))))
    instance = instance._replace(program=_with_guards(instance.program))
    numbers = None if numeric is False else separated(instance)
    if numbers is None:
        return _classical(instance, is_optional=False)
    if not (numeric or instance.program.from_pddl):
        with suppress(InputError, OutOfWork):
            return _classical(instance, is_optional=True)
    try:
        return _numeric(instance, numbers)
    except InputError as refusal:
        with suppress(InputError):
            if numbers.units and (others := separated(instance, False)) and others.families != numbers.families:
                return _numeric(instance, others)
        with suppress(InputError):
            if instance.program.objective and (priced := separated(_priced(instance))):
                return _numeric(instance, priced)
            if numeric is None:
                return _classical(instance, is_optional=False)
        raise refusal from None


def _with_guards(program: Program) -> Program:
    """An invariant is a condition of each step and of the goal, so it holds in every state of a plan.

    With durations, it is one of each step's end, and takes no locks.
    """
    guards = tuple(part for invariant in invariants_of(program) for part in parts_of(invariant))
    operators = tuple(each.replace(conditions=guards + each.conditions) for each in program.operators)
    return program.replace(
        operators=with_durations_as_costs(program, guards) if program.is_temporal else operators,
        goals=program.goals + tuple(ConditionStatement((guard,), guard.position) for guard in guards),
        constraints=(),
        objective=objective_of(program),
        compiled=Compiled(),
    )


def _priced(instance: Instance) -> Instance:
    """With the objective, if any, as the operators' costs."""
    objective = instance.program.objective
    if objective is None:
        return instance
    if instance.program.is_temporal:
        message = f"PDDL cannot express this `{objective.keyword}` beside durations, unless it is a numeric metric"
        raise InputError(message, objective.position, "keep its value in a fact that the operators add to")
    program = with_step_costs(instance, objective)
    if program is None:
        feature = f"this `{objective.keyword}`, as steps do not just make it worse by fixed amounts"
        raise inexpressible(feature, objective.position, "keep its value in a fact that the operators add to")
    return instance._replace(program=program)


def _numeric(instance: Instance, numbers: Numbers) -> Export:
    statements = Statements(numbers.instance, Simulator(numbers.instance), False, numbers.families, numbers.units)
    statements.fill(instance.budget)
    refuse_step_errors(instance)
    vocabulary, relations = statements.vocabulary, instance.program.relations
    for (family, key), value in numbers.values.items():
        position = relations[column_of(family)[0]].position
        if places := statements.places(family, position):
            value = in_decimal_form(0, value) * 10**places
        value = untyped_form(value) if type(value) is Decimal else value
        statements.amounts[vocabulary.atom(vocabulary.families[family], key)] = finite(value, position)
    return _written(instance, statements, numbers.keys)


def _classical(instance: Instance, is_optional: bool) -> Export:
    """One that `is_optional` raises `OutOfWork` unless it is small."""
    priced = _priced(instance)
    simulator = Simulator(priced)

    def filled(instance: Instance) -> Statements:
        statements = Statements(instance, simulator, False, {})
        statements.fill(WorkAllowance(instance.budget, _MOST_CLASSICAL_CHECKS) if is_optional else instance.budget)
        return statements

    try:
        statements = filled(priced)
    except InputError as refusal:
        if is_optional or not _has_other_spellings(priced.program):
            raise
        priced = priced._replace(program=normalised(priced.program, priced.database()))
        try:
            statements = filled(priced)
        except InputError as other:  # the other spelling may have overcome the first
            raise (refusal if other.position == refusal.position else other) from None
    if is_optional and len(statements.vocabulary.facts) + len(statements.costs) > _MOST_CLASSICAL_FACTS:
        raise OutOfWork
    refuse_step_errors(instance)
    if _requirements(statements) and not instance.program.is_temporal:
        with suppress(InputError, OutOfWork):  # its tables may be out of reach
            statements = _as_strips(priced, simulator, statements)
    return _written(instance, statements, {})


def _has_other_spellings(program: Program) -> bool:
    return bool(program.functions) or any(isinstance(node, Aggregate) for node in walk(program.statements()))


def _as_strips(instance: Instance, simulator: Simulator, statements: Statements) -> Statements:
    """With tables for `!=` and the like, if a few more facts make the task plain STRIPS."""
    plainer = Statements(instance, simulator, True, {})
    if _requirements(plainer) or any(table.test for table in plainer.tables):
        return statements
    plainer.fill(WorkAllowance(instance.budget, _MOST_STRIPS_CHECKS))
    is_small = len(plainer.vocabulary.facts) <= len(statements.vocabulary.facts) + _MOST_STRIPS_FACTS
    return plainer if is_small else statements


def _requirements(statements: Statements) -> set[str]:
    """Those beyond STRIPS, types and costs."""
    conditions = [statements.goal, *(action.precondition for action in statements.actions)]
    conditions += (derivation[2] for derivation in statements.derivations)
    found = {each for condition in conditions for each in sexpr.condition_requirements(condition)}
    found.update(each for action in statements.actions for each in sexpr.effect_requirements(("and", *action.effects)))
    return found | {":derived-predicates"} if statements.derivations else found


def _scale(costs: Iterable[float]) -> int:
    """The least factor that makes every cost whole, as many planners demand; 1 if there is no modest one."""
    fractions = {cost: Fraction(cost).limit_denominator(_LARGEST_SCALE) for cost in costs}
    scale = 1
    for cost, fraction in fractions.items():
        scale = lcm(scale, fraction.denominator)
        # 3 * 0.1 is a hair above 0.3.
        if scale > _LARGEST_SCALE or abs(cost - fraction) > cost * 1e-15:
            return 1
    return scale if max(fractions, default=0) * scale <= _LARGEST_SCALED_COST else 1


def _action(action: Action, number: Callable[[float], str] | None) -> Form:
    effects = list(action.effects)
    if number and action.cost != 0:
        amount = number(action.cost) if isinstance(action.cost, int | float) else action.cost
        effects.append(("increase", ("total-cost",), amount))
    parts = ":parameters", action.parameters, ":precondition", action.precondition
    return ":action", action.name, *parts, ":effect", all_of(effects, bare=False)


def _written(instance: Instance, statements: Statements, keys: Mapping[str, tuple[int, ...]]) -> Export:
    program, vocabulary = instance.program, statements.vocabulary
    durative = DurativeActions(instance, statements, keys) if program.is_temporal else None
    has_costs = not durative and any(action.cost != 1 for action in statements.actions)
    fixed_costs = (action.cost for action in statements.actions if isinstance(action.cost, int | float))
    scale = 1 if vocabulary.families or durative else _scale([*statements.costs.values(), *fixed_costs])

    def number(cost: float) -> str:
        return numeral(cost if scale == 1 else round(cost * scale))

    actions = (_action(action, number if has_costs else None) for action in statements.actions)
    rules = [*statements.derivations, *(durative.forms if durative else actions)]
    # VAL wants a domain to have an action and a predicate.
    if not rules:
        rules.append(_action(Action(vocabulary.names.fresh("idle"), (), ("and", vocabulary.truth(False)), (), 1), None))
    if not vocabulary.predicates:
        vocabulary.truth(False)
    facts = list(statements.facts())
    mentioned = set(sexpr.words_in(tuple(rules)))
    kinds = {name: vocabulary.kind(value) for value, name in vocabulary.objects.items()}

    def declared(are_constants: bool) -> tuple[str, ...]:
        names = sorted(
            (n for n in kinds if (n in mentioned) == are_constants), key=lambda n: (kinds[n] == "object", kinds[n])
        )
        return vocabulary.typed({name: kinds[name] for name in names})

    optional = {":typing": bool(vocabulary.parents), ":action-costs": has_costs and not vocabulary.families}
    optional[":numeric-fluents"] = bool(vocabulary.families or (durative and vocabulary.functions))
    optional |= dict.fromkeys(durative.requirements if durative else (), True)
    requirements = (":strips", *sorted(_requirements(statements).union(filter(optional.get, optional))))
    functions = [vocabulary.signature(*each) for each in vocabulary.functions.items()]
    if has_costs:
        functions.insert(0, ("total-cost",))
    names = Names("-", ("domain", "problem"), KEYWORDS.union(vocabulary.functions))
    stems = [os.path.splitext(os.path.basename(path))[0] for path in program.files]
    title = names.fresh(stems[0])
    domain: list[Form] = [
        (":requirements", *requirements),
        (":types", *(f"{kind} - {parent}" for kind, parent in vocabulary.parents.items())),
        (":constants", *declared(True)),
        (":predicates", *(vocabulary.signature(*each) for each in vocabulary.predicates.items())),
        (":functions", *(f"{sexpr.text(each)} - number" for each in functions)),
        *rules,
    ]
    costs = {("total-cost",): 0, **statements.costs} if has_costs else {}
    problem: list[Form] = [
        (":domain", title),
        (":objects", *declared(False)),
        (":init", *facts, *(("=", term, number(cost)) for term, cost in (costs | statements.amounts).items())),
        (":goal", statements.goal),
    ]
    if statements.metric or has_costs or durative:
        problem.append(statements.metric or (":metric", "minimize", ("total-time" if durative else "total-cost",)))
    printer = Printer(program)
    notes = [f"Costs are {scale} times the program's."] if scale > 1 else []
    if program.objective and not statements.metric:
        notes.append("A step costs what it makes the objective worse by.")
    notes += (f"{name} counts units of {Decimal(1, places, places)}." for name, places in statements.counted.items())
    notes += (table.meaning for table in statements.tables)
    notes += (f"{vocabulary.actions[each.name]}: {each.description}" for each in program.operators if each.description)
    notes += (
        f"{vocabulary.relations.get(each.relation, each.relation)}: {each.description}"
        for stratum in program.strata
        for each in stratum.derivations
        if each.description
    )
    legend = [
        f"{name} is {printer.value(value)}"
        for value, name in vocabulary.objects.items()
        if name not in (text_of(value).lower(), f"n{text_of(value)}")
    ]
    return Export(
        _file(("domain", title), notes, domain, instance.budget),
        _file(("problem", f"{title}-problem"), legend, problem, instance.budget),
        requirements,
        scale,
        {
            vocabulary.actions[each.name]: (each.name, sum(not name.startswith(RESOURCE) for name in each.parameters))
            for each in program.operators
            if each.name != INVARIANTS
        },
        {name: value for value, name in vocabulary.objects.items()},
    )


def _file(title: Form, notes: Iterable[str], sections: Iterable[Form], budget: Budget) -> str:
    lines = [HEADER, *map(comment, notes), f"(define {sexpr.text(title)}"]
    for section in sections:
        budget.check()
        if len(section) > 1 or section[0] in (":predicates", ":init"):
            lines.append(f"  {sexpr.text(section, 2)}")
    return "\n".join(lines) + ")\n"
