"""Tasks that are given as Python values."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import prodsys
from prodsys import Step

SAY = "const limit = 3\nmethod aloud for tell(?x) then say(?x)\noperator say(?x) then said(?x)"
HDDL = """(define (domain d) (:task go-to :parameters (?x)) (:predicates (at ?x))
  (:method m :parameters (?x) :task (go-to ?x) :subtasks (walk ?x)) (:action walk :parameters (?x) :effect (at ?x)))
(define (problem p) (:domain d) (:objects Old-Mill farm) (:htn :subtasks (go-to farm)))"""


@pytest.mark.parametrize(
    "value",
    [
        *("limit", 'a"), say("b', "two\nlines \\ {x}", "e\u0301", "", "a\u2028b\x85", -3, 2**70, 1e-7, True, None),
        *(-float("inf"), Decimal("19.99"), date(2024, 3, 1), datetime(2024, 3, 1, 9, 30, 0, 5, UTC)),
    ],
)
def test_a_value_stays_as_it_is(value):
    engine, tasks = prodsys.Engine(prodsys.parse(SAY)), [("tell", value)]
    result = prodsys.plan(engine, tasks=tasks)
    ((name, (said,)),) = result.plan
    assert (name, said, type(said)) == ("say", value, type(value))
    assert prodsys.validate(engine, result.plan, decomposition=result.decomposition, tasks=tasks).status == "valid"


def test_the_tasks_of_a_tree_can_be_planned_again():
    program = prodsys.parse(SAY)
    first = prodsys.plan(program, tasks="tell(a), say(b)")
    tasks = [each.task for each in first.decomposition]
    assert prodsys.plan(program, tasks=tasks).decomposition == first.decomposition
    assert prodsys.plan(program, tasks=tasks[1]).plan == (Step("say", ("b",)),)
    assert prodsys.plan(program, tasks=[]).plan == ()


@pytest.mark.parametrize("tasks", ['bill(decimal("0.1"))', "forall (price(?p): bill(?p))"])
def test_a_decimal_in_given_tasks_stays_exact_as_in_written_ones(tasks):
    text = (
        """facts total(0.2)
method adding for bill(?x) then add(?x), read
method reading for read if total(?t) then show(?t)
operator add(?x) if total(?t) then not total(?t), total(?t + ?x)
operator show(?t) then shown(?t)
"""
        + "relation price(p: decimal)\nfacts price(0.1)\n" * ("price" in tasks)
    )
    engine = prodsys.Engine(prodsys.parse(text))
    result = prodsys.plan(engine, tasks=tasks)
    assert result.plan == prodsys.plan(prodsys.parse(f"{text}tasks {tasks}")).plan
    assert repr(result.plan[-1].arguments) == "(Decimal('0.3'),)"
    for step in result.plan:
        engine.apply(step)
    assert engine.facts("total") == [(Decimal("0.3"),)]


def test_in_hddl():
    result = prodsys.plan(prodsys.parse(HDDL), tasks=[("go-to", "Old-Mill"), ("walk", "farm")])
    assert [step.arguments for step in result.plan] == [("old-mill",), ("farm",)]


@pytest.mark.parametrize(
    ("text", "tasks", "message"),
    [
        (SAY, [("tel", 1)], "did you mean tell"),
        (SAY, [("tell",)], "takes 1 argument"),
        (SAY, [("say(1), tell", 1)], "not the name of a task"),
        (SAY, ("tell", "a"), "expected a task, not 'tell'"),
        (SAY, [("tell", object())], "expected a task"),
        (SAY, 3, "expected a sequence of tasks"),
        (HDDL, [("walk", "farm) (walk farm")], "not the name of a task or an object"),
        (HDDL, [("walk", "town")], "there is no object town"),
    ],
)
def test_faults(text, tasks, message):
    with pytest.raises(prodsys.InputError, match=message):
        prodsys.plan(prodsys.parse(text), tasks=tasks)


def test_a_slip_for_the_keyword_is_named():
    with pytest.raises(prodsys.InputError, match=r"did you mean tasks\?"):
        prodsys.plan(prodsys.parse(SAY), task="tell(a)")


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        ("cost ?x then done(?x)", r"pay\(-1\) costs -1"),
        ("if account(?a) then paid(?a, ?x)", r"the step pay\(-1\) has two outcomes, which differ by \?a"),
    ],
)
def test_a_faulty_step_is_named_though_only_its_task_gives_its_value(operator, message):
    with pytest.raises(prodsys.RunError, match=message):
        prodsys.plan(prodsys.parse(f"facts account(a), account(b)\ntasks pay(-1)\noperator pay(?x) {operator}"))
