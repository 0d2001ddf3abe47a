"""Explaining many facts at once gives what asking about each does."""

from random import Random

import pytest

from prodsys import Budget, Engine, parse
from prodsys.rules.engine import Internals
from prodsys.rules.explain.batched_why import BatchedWhy
from tests.rules.explain.test_generated import after_some_firings, loop_program
from tests.twins.seeds import seeded


def compare(rng):
    if rng.random() < 0.5:
        engine, _ = after_some_firings(rng)
    else:
        engine = Engine(parse(loop_program(rng)), strategy=rng.choice(("depth", "breadth")))
        engine.run(rng.randint(1, 20))
    parts, facts = Internals(engine), [fact for name in engine.program.relations for fact in engine.facts(name)]
    batch = BatchedWhy(parts.interpreter, parts.views, 10_000, Budget())
    for fact, why in zip(facts, batch.explain([(fact, parts.database.clock) for fact in facts]), strict=True):
        assert str(why) == str(engine.why(fact))


@seeded(0.1)
def test_a_batch_agrees_with_why(rng):
    compare(rng)


@pytest.mark.parametrize("seed", [208, 215])
def test_it_chooses_the_same_among_past_derivations(seed):
    compare(Random(seed))


def test_many_circles_are_broken_in_one_pass():
    text = """facts forall (?n in 1..300: patient(?n, waiting))
derive ill(?n) if patient(?n, _)
rule admit if patient(?n, waiting) as ?p, ill(?n) then retract ?p, patient(?n, ward)"""
    engine = Engine(parse(text))
    engine.run()
    parts = Internals(engine)
    batch = BatchedWhy(parts.interpreter, parts.views, 10_000, Budget())
    batch._settle_ties = lambda _: None  # as when the budget has ended
    whys = batch.explain([(fact, parts.database.clock) for fact in engine.facts("ill")])
    assert [str(why) for why in whys[::50]] == [str(engine.why(why.fact)) for why in whys[::50]]
    assert {why.premises[0].how for why in whys} == {"given"}
