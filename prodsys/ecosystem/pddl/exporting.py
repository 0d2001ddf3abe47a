"""Puts the domain and the problem together."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import TYPE_CHECKING, NamedTuple

from prodsys.database.rows import python_row
from prodsys.ecosystem.names import Names, marked
from prodsys.ecosystem.pddl import sexpr
from prodsys.ecosystem.pddl.allowance import WorkAllowance
from prodsys.ecosystem.pddl.sexpr import Form, all_of, comment
from prodsys.ecosystem.pddl.statements import Action, Statements
from prodsys.ecosystem.pddl.step_errors import refuse_step_errors
from prodsys.ecosystem.pddl.vocabulary import KEYWORDS
from prodsys.errors import InputError
from prodsys.instance import Functions, Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Value, text_of
from prodsys.limits import Budget, OutOfWork
from prodsys.planning.instance import planning_instance
from prodsys.simulator import Simulator
from prodsys.steps import Step
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

HEADER = "; prodsys export, format 1"
_MOST_STRIPS_FACTS = 10_000  # that may be added, to do without a requirement
_MOST_STRIPS_CHECKS = 50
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
        """A plan for the exported task, as steps of the program."""
        plan = []
        for action, arguments in steps:
            name, width = self.operators[_known(action, self.operators)]
            values = tuple(self.objects[_known(each, self.objects)] for each in arguments)
            plan.append(Step(name, python_row(values[:width])))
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
) -> Export:
    """PDDL with the same plans, or an `InputError` that names what it cannot express.

    A reachable step that is an error raises the same `RunError` as in `plan`.
    """
    return exported(planning_instance(source, functions, budget or Budget(), goal, ask))


def exported(instance: Instance) -> Export:
    instance.budget.activity = lambda: "exporting"
    simulator = Simulator(instance)
    statements = Statements(instance, simulator, strips=False)
    statements.fill(instance.budget)
    refuse_step_errors(instance)
    if _requirements(statements):
        with suppress(InputError, OutOfWork):  # its tables may be out of reach
            statements = _as_strips(instance, simulator, statements)
    return _written(instance, statements)


def _as_strips(instance: Instance, simulator: Simulator, statements: Statements) -> Statements:
    """With tables for `!=` and the like, if a few more facts make the task plain STRIPS."""
    plainer = Statements(instance, simulator, strips=True)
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


def _written(instance: Instance, statements: Statements) -> Export:
    program, vocabulary = instance.program, statements.vocabulary
    has_costs = any(action.cost != 1 for action in statements.actions)
    fixed_costs = (action.cost for action in statements.actions if isinstance(action.cost, int | float))
    scale = _scale([*statements.costs.values(), *fixed_costs])

    def number(cost: float) -> str:
        if scale == 1 and cost != int(cost):
            return format(Decimal(repr(cost)), "f")
        whole = round(cost * scale)
        return str(whole) if whole < 2**31 else f"{whole}.0"  # VAL would wrap an integer around

    rules = [
        *statements.derivations,
        *(_action(action, number if has_costs else None) for action in statements.actions),
    ]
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

    optional = {":typing": bool(vocabulary.parents), ":action-costs": has_costs}
    requirements = (":strips", *sorted(_requirements(statements).union(filter(optional.get, optional))))
    arities = {table.name: len(table.columns) - 1 for table in statements.tables if table.kind == "cost"}
    functions = [vocabulary.signature(*each) for each in arities.items()]
    names = Names("-", ("domain", "problem"), KEYWORDS.union(arities))
    stems = [os.path.splitext(os.path.basename(path))[0] for path in program.files]
    title = names.fresh(stems[0])
    domain: list[Form] = [
        (":requirements", *requirements),
        (":types", *(f"{kind} - {parent}" for kind, parent in vocabulary.parents.items())),
        (":constants", *declared(True)),
        (":predicates", *(vocabulary.signature(*each) for each in vocabulary.predicates.items())),
        (":functions", *(f"{sexpr.text(each)} - number" for each in [("total-cost",), *functions] if has_costs)),
        *rules,
    ]
    costs = {("total-cost",): 0, **statements.costs} if has_costs else {}
    problem: list[Form] = [
        (":domain", title),
        (":objects", *declared(False)),
        (":init", *facts, *(("=", term, number(cost)) for term, cost in costs.items())),
        (":goal", statements.goal),
    ]
    if has_costs:
        problem.append((":metric", "minimize", ("total-cost",)))
    printer = Printer(program)
    notes = [f"Costs are {scale} times the program's."] if scale > 1 else []
    notes += (table.meaning for table in statements.tables)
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
        {vocabulary.actions[each.name]: (each.name, len(each.parameters)) for each in program.operators},
        {name: value for value, name in vocabulary.objects.items()},
    )


def _file(title: Form, notes: Iterable[str], sections: Iterable[Form], budget: Budget) -> str:
    lines = [HEADER, *map(comment, notes), f"(define {sexpr.text(title)}"]
    for section in sections:
        budget.check()
        if len(section) > 1 or section[0] in (":predicates", ":init"):
            lines.append(f"  {sexpr.text(section, 2)}")
    return "\n".join(lines) + ")\n"
