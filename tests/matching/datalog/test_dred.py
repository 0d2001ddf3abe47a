"""Derived relations that follow each change equal those that are computed afresh."""

import pytest
from hypothesis import note

import prodsys
from tests.rules.lockstep import Lockstep, ages_in
from tests.twins import pddl
from tests.twins.rule_programs import RuleWriter
from tests.twins.seeds import seeded

GRAPHS = {
    "closure": "derive r(?x, ?y) if e(?x, ?y)\nderive r(?x, ?z) if r(?x, ?y), e(?y, ?z)",
    "squaring": "derive r(?x, ?z) if (e(?x, ?z) or (r(?x, ?y), r(?y, ?z)))",
    "exists": "derive r(?y) if ?y in 0..4, (p(?y) or exists (e(?x, ?y), r(?x)))",
    "mutual": """derive a(?x) if p(?x)\nderive b(?y) if a(?x), e(?x, ?y)
derive a(?y) if b(?x), e(?x, ?y), not p(?x)""",
    "negation": """derive r(0) if true\nderive r(?y) if r(?x), e(?x, ?y), not p(?y)
derive lost(?x) if ?x in 0..4, not r(?x)\nderive r2(?y) if (lost(?y) or (r2(?x), e(?x, ?y)))""",
    "aggregates": """derive r(?x, ?z) if (e(?x, ?z) or (r(?x, ?y), e(?y, ?z)))
derive size(?x, count(r(?x, _))) if p(?x)\nderive widest(?n) if ?n = max(?s for size(_, ?s))""",
    "distances": "derive d(?x, 0) if p(?x)\nderive d(?y, ?n + 1) if d(?x, ?n), e(?x, ?y), ?n < 3",
}


def shake(rng, both, random_fact, changeable, times):
    for _ in range(times):
        present = [fact for fact in both.twin.world.facts if fact[0] in changeable]
        relation, row = random_fact()
        name, *arguments = ("add", relation, row)
        if rng.random() < 0.1:
            name, *arguments = ("add_all", relation, [r for n, r in (random_fact() for _ in range(6)) if n == relation])
        elif present and rng.random() < 0.6:
            name, *arguments = ("remove", *rng.choice(present))
            if row and arguments[0] == relation and not both.twin.program.from_pddl:
                name, *arguments = ("modify", *arguments, dict(enumerate(row)))
        both.fuse = rng.choice((0, 0, 0, 1, 2, 4, 8))
        note(f"{name} {arguments}, fuse {both.fuse}")
        getattr(both, name)(*arguments)
        if rng.random() < 0.05:
            both.copy()


@seeded(0.25)
def test_generated_strata(rng):
    writer = RuleWriter(rng, hazards=rng.random() < 0.3)
    lines = writer.vocabulary(rng.randint(0, 1), rng.randint(1, 2), rng.choice((1, 1, 2)))
    text = writer.program([*lines, "function same(?x)"], writer.random_facts())
    note(text)

    def random_fact():
        relation = rng.choice(list(writer.asserted))
        return relation, writer.row(relation)

    shake(rng, Lockstep(prodsys.parse(text)), random_fact, writer.asserted, 12)


@pytest.mark.parametrize("name", GRAPHS)
@seeded(0.04)
def test_graphs_with_cycles(name, rng):
    def random_fact():
        return ("p", (rng.randrange(5),)) if rng.random() < 0.2 else ("e", (rng.randrange(5), rng.randrange(5)))

    text = GRAPHS[name].replace("e(?x, ?y)", "e(?x, ?y), same(?y) >= 0")
    program = prodsys.parse(f"function same(?x)\nrelation p(x)\nrelation e(x, y)\n{text}")
    shake(rng, Lockstep(program), random_fact, ("p", "e"), 40)


@seeded(0.1)
def test_recursion_through_a_pddl_forall(rng):
    program = prodsys.parse("""
(define (domain d) (:constants a b c d) (:predicates (needs ?x ?y) (given ?x) (safe ?x))
  (:derived (safe ?x) (or (given ?x) (forall (?y) (imply (needs ?x ?y) (safe ?y))))))
(define (problem p) (:domain d) (:init (needs a b) (needs b a) (given c)) (:goal (safe a)))
""")
    engine = prodsys.Engine(program)
    for _ in range(40):
        before = ages_in(engine)
        if rng.random() < 0.5 and (present := engine.facts("needs") + engine.facts("given")):
            engine.remove(rng.choice(present))
        else:
            engine.add(*rng.choice([("given", rng.choice("abcd")), *[("needs", *rng.choices("abcd", k=2))] * 5]))
        safe = {x for (x,) in engine.facts("given")}
        for _ in range(4):
            safe |= {x for x in "abcd" if all(y in safe for z, y in engine.facts("needs") if z == x)}
        assert {x for (x,) in engine.facts("safe")} == safe
        assert all(before.get(fact, age) == age for fact, age in ages_in(engine).items())


@seeded(0.5)
def test_a_walk_through_a_pddl_task(rng):
    writer = pddl.Writer(rng)
    task = writer.domain()._replace(goal=writer.formula([], 1))
    note(task.text())
    engine, state = prodsys.Engine(prodsys.parse(task.text())), task.start
    for _ in range(8):
        assert {(name, *row) for name, row in ages_in(engine) if name != "price"} == state
        if steps := task.steps(state):
            step = rng.choice(list(steps))
            note(step)
            engine.apply(step)
            state = steps[step][1]


def test_a_cycle_does_not_support_itself():
    engine = prodsys.Engine(prodsys.parse(f"facts p(0), e(0, 1), e(1, 2), e(2, 1)\n{GRAPHS['exists']}"))
    engine.remove(engine.facts("e")[0])
    assert engine.facts("r") == [(0,)]


@pytest.mark.parametrize(
    "statements",
    [
        "derive d(?x) if 6 // ?x > 1, p(?x), not q(?x)",
        "derive d(?x) if 6 // ?x > 1, p(?x)\nderive d(?x) if q(?x)",
        "derive d(?x) if 6 // ?x > 1, p(?x)\nderive d(?x) if q(?x)\nderive d(?x) if d(?y), p(?x), ?x < ?y",
    ],
)
def test_a_value_that_nothing_binds_causes_no_error(statements):
    engine = prodsys.Engine(prodsys.parse(f"facts p(2), q(0)\n{statements}"))
    age = ages_in(engine)["d", (2,)]
    engine.remove(engine.facts("q")[0])
    assert engine.facts("d") == [(2,)]
    assert ages_in(engine)["d", (2,)] == age


def test_a_derive_that_raises_changes_nothing():
    engine = prodsys.Engine(prodsys.parse("facts p(1), p(2)\nderive a(?x) if p(?x)\nderive b(6 // ?x) if a(?x)"))
    before = ages_in(engine)
    with pytest.raises(prodsys.RunError, match="division by zero"):
        engine.add_all("p", [(3,), (0,)])
    assert ages_in(engine) == before
    engine.add("p", 3)
    assert engine.facts("b") == [(6,), (3,), (2,)]
