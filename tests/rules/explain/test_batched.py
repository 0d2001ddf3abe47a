"""Explaining many facts at once gives what asking about each does."""

from random import Random

import pytest

from prodsys import Budget, Engine, parse
from prodsys.errors import LimitReached
from prodsys.rules.engine import Internals
from prodsys.rules.explain.batched_why import UNSETTLED, BatchedWhy
from prodsys.rules.explain.why import NOT_LOOKED_UP
from tests.rules.explain.test_generated import after_some_firings, loop_program
from tests.twins.seeds import seeded


class Checks(Budget):
    """Ends after so many checks."""

    def __init__(self, left):
        super().__init__()
        self.left = left

    def check(self):
        self.left -= 1
        if self.left < 0:
            raise LimitReached("the checks ran out")


def with_both(rng):
    """A function that explains all facts within a budget, and what asking about each gives."""
    if rng.random() < 0.5:
        engine, _ = after_some_firings(rng)
    else:
        engine = Engine(parse(loop_program(rng)), strategy=rng.choice(("depth", "breadth")))
        engine.run(rng.randint(1, 20))
    parts, facts = Internals(engine), [fact for name in engine.program.relations for fact in engine.facts(name)]
    questions = [(fact, parts.database.clock) for fact in facts]

    def batched(budget):
        return list(map(str, BatchedWhy(parts.interpreter, parts.views, 10_000, budget).explain(questions)))

    return batched, [str(engine.why(fact)) for fact in facts]


def compare(rng):
    batched, alone = with_both(rng)
    assert batched(Budget()) == alone


@seeded(0.1)
def test_a_batch_agrees_with_why(rng):
    compare(rng)


@pytest.mark.parametrize("seed", [208, 215])
def test_it_chooses_the_same_among_past_derivations(seed):
    compare(Random(seed))


@pytest.mark.parametrize("seed", [208, 215])
def test_an_explanation_that_the_budget_changes_says_so(seed):
    (batched, alone), whole = with_both(Random(seed)), Checks(10**6)
    batched(whole)
    admissions = "is not followed further", "were not counted", NOT_LOOKED_UP, UNSETTLED
    differing = [
        text
        for checks in range(0, 10**6 - whole.left, 4)
        for text, expected in zip(batched(Checks(checks)), alone, strict=True)
        if text != expected
    ]
    assert differing and all(any(words in text for words in admissions) for text in differing)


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
