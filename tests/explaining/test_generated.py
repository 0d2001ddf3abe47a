"""On generated programs, explanations never raise, are well founded, and say only what is so."""

from contextlib import suppress
from itertools import product

from prodsys import Engine, RunError, parse
from prodsys.language.values import written_fact
from prodsys.report.explanations import why_data, why_not_data
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded


def after_some_firings(rng):
    engine = Engine(parse(rules_program(rng, strata=rng.randint(1, 2))), strategy=rng.choice(("depth", "breadth")))
    added = set()
    for _ in range(2):
        with suppress(RunError):  # effects may clash, and what went before must still be explained
            engine.run(rng.randint(0, 8))
        for fact in engine.facts(rng.choice("pqe"))[:1]:
            engine.remove(fact)
        added.add(str(engine.add(rng.choice("pq"), rng.randrange(3))))
    return engine, added


def check(why, engine, added, above=(), checked=None):
    checked = set() if checked is None else checked
    assert why not in above
    if why in checked:
        return
    checked.add(why)
    assert why.holds == (why.fact in engine)
    assert why.how in ("given", "added", "fired", "derived")
    if why.how == "given":
        assert (why.fact._relation, why.fact) in engine.program.facts
    if why.how == "added":
        assert str(why.fact) in added
    if why.how == "derived" and not why.holds:
        assert not why.upheld_by
    if why.how == "fired":
        assert all(why.cycle < later.cycle for later in above if later.cycle)
    assert bool(why.premises or why.conditions) == (why.how in ("fired", "derived"))
    for premise in why.premises:
        check(premise, engine, added, (*above, why), checked)


@seeded(0.4)
def test_every_derivation_is_well_founded(rng):
    engine, added = after_some_firings(rng)
    given = set(engine.program.facts)
    facts = [fact for name in engine.program.relations for fact in engine.facts(name) if (name, fact) not in given]
    for fact in rng.sample(facts, min(len(facts), 5)):
        why = engine.why(fact)
        check(why, engine, added)
        assert why_data(why)["text"].startswith(str(fact))


@seeded(0.3)
def test_why_not_agrees_with_the_engine(rng):
    engine, _ = after_some_firings(rng)
    before = engine.copy()
    ready = {match.rule for match in engine.agenda()}
    for rule in engine.program.rules:
        why_not = why_not_data(engine.why_not(rule.name))
        assert (" ready" in why_not["summary"]) == (rule.name in ready)
    for name, relation in rng.sample(list(engine.program.relations.items()), 4):
        kinds = ["abc" if field.type in ("letter", "string") else range(3) for field in relation.fields]
        row = rng.choice(list(product(*kinds)))
        why_not = engine.why_not(written_fact(name, row))
        assert (why_not.summary == "holds") == (row in engine.facts(name))
        assert " 0 matches" not in str(why_not)
    with suppress(RunError):
        assert [engine.step() for _ in range(3)] == [before.step() for _ in range(3)]
