"""Translated PDDL, run on the compiled matcher, means what its formulas say."""

import pytest
from hypothesis import note

import prodsys
from prodsys.matching.context import ONCE, Origin
from tests.matching.engine import Engine
from tests.twins.pddl import Writer
from tests.twins.seeds import seeded


def atoms(engine):
    return {(name, *row) for name, row in engine.facts() if name != "price"}


def goal_holds(engine):
    (goal,) = engine.program.goals
    return bool(list(engine.matcher.query(Origin("goal", goal.position), (), goal.conditions, ())(ONCE)))


@seeded(2)
def test_a_random_walk(rng):
    writer = Writer(rng)
    task = writer.domain()._replace(goal=writer.formula([], 4))
    note(task.text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "prodsys.matching.datalog.semi_naive._PLANNING_WORK", rng.choice((0, 0, 150))
        )  # 0: join from new rows
        engine, state = Engine(prodsys.parse(task.text())), task.start
    operators = {operator.name: operator for operator in engine.program.operators}
    queries = {name: engine.query(operator, operator.parameters) for name, operator in operators.items()}
    for _ in range(4):
        steps = task.steps(state)
        assert atoms(engine) == state
        assert goal_holds(engine) == task.is_goal(state)
        assert {(name, row) for name, query in queries.items() for row in query(ONCE)} == steps.keys()
        if steps:
            name, arguments = step = rng.choice(list(steps))
            note(step)
            bindings = dict(zip(operators[name].parameters, arguments, strict=True))
            engine.apply(*engine.changes(operators[name], bindings))
            state = steps[step][1]


@pytest.mark.parametrize(
    ("other", "expected"),
    [("(forall (?y) (not (q ?y)))", False), ("(not (exists (?y) (q ?y)))", False), ("(exists (?y) (q ?y))", True)],
)
def test_quantifiers_side_by_side_may_use_one_name(other, expected):
    program = prodsys.parse(f"""
(define (domain d) (:constants a b) (:predicates (p ?x) (q ?x)))
(define (problem p) (:domain d) (:init (p a) (q b))
  (:goal (forall (?x) (or (forall (?y) (not (p ?y))) {other}))))
""")
    assert goal_holds(Engine(program)) == expected
