"""An engine that is saved and loaded between random calls does just what one does that never stops."""

import json
import pickle
from contextlib import suppress
from operator import methodcaller

import pytest
from hypothesis import note

import prodsys
from prodsys.language.program import STRATEGIES
from tests.rules.lockstep import Lockstep, ages_in
from tests.rules.test_against_twin import random_call
from tests.twins.eagerness import eager
from tests.twins.rule_programs import CrowdWriter, RuleWriter
from tests.twins.seeds import seeded


class Restarted(Lockstep):
    """It is also compared with the naive interpreter, which never stops either."""

    def restart(self, path):
        old = self.engine
        if path is None:
            self._follow(pickle.loads(pickle.dumps(old)))
        else:
            old.save(path)
            new = prodsys.Engine(old.program, functions=old.functions)
            new.load(path)
            self._follow(new)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cases")


def explanations(rng, engine, rules):
    facts = [fact for name in engine.program.relations for fact in engine.facts(name)]
    asked = rng.sample(facts, min(3, len(facts))) if rules else []
    absent = [rng.choice(engine.program.rules).name, *(["p(1)"] if rules and "p" in engine.program.relations else [])]
    whys = [methodcaller("why", fact, all=rng.random() < 0.5) for fact in asked]
    return whys + [methodcaller("why_not", subject) for subject in absent]


def play(rng, writer, strategy, folder, calls=14, has_all_rules=True):
    """A former rule is explained from its outline, so `why` is compared only if it `has_all_rules`."""
    text, seed = writer.whole(), rng.randrange(9)
    note(f"{text}strategy {strategy}")
    steady, restarted = (kind(prodsys.parse(text), strategy, seed) for kind in (Lockstep, Restarted))
    for _ in range(calls):
        name, *arguments = random_call(rng, writer, steady.twin)
        note(f"{name} {arguments}")
        has_all_rules &= name != "remove_rule"
        for each in (steady, restarted):
            getattr(each, name)(*arguments)
        if rng.random() < 0.6:
            way = rng.choice([*["case.json"] * 14, "case.yaml", *[None] * (0 if writer.hazards else 3)])
            note(f"restart by {way}")
            restarted.restart(way and folder / way)
        assert restarted.history == steady.history
        assert ages_in(restarted.engine) == ages_in(steady.engine)
        for ask in explanations(rng, steady.engine, has_all_rules) if rng.random() < 0.2 else ():
            # Of reasons that serve alike, the join order picks. Copies have forgotten the statistics that it rests on.
            assert ask(restarted.engine.copy()).to_dict() == ask(steady.engine.copy()).to_dict()
    restarted.agenda()
    if has_all_rules:
        assert state_of(restarted.engine, folder) == state_of(steady.engine, folder)
    return restarted


def state_of(engine, folder):
    engine.save(folder / "last.json")
    return json.loads((folder / "last.json").read_text())


@pytest.mark.parametrize("strategy", STRATEGIES)
@seeded(0.06)
def test_every_strategy(folder, strategy, rng):
    play(rng, RuleWriter(rng), strategy, folder)


@seeded(0.08)
def test_with_errors_and_summaries(folder, rng):
    with eager():
        play(rng, RuleWriter(rng, hazards=True), rng.choice(STRATEGIES), folder)


@seeded(0.08)
def test_matching_again_finds_just_what_had_fired(folder, rng):
    """As it does for rules whose text has changed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.rules.cases.restoring.has_same_conditions", lambda *_: False)
        play(rng, RuleWriter(rng), rng.choice(STRATEGIES), folder, has_all_rules=False)


@seeded(0.08)
def test_with_a_short_memory(folder, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.rules.cycle.provenance.retention.HISTORY", rng.choice((2, 5)))
        play(rng, RuleWriter(rng), rng.choice(STRATEGIES), folder)


@seeded(0.02)
def test_large_tables(folder, rng):
    play(rng, CrowdWriter(rng), rng.choice(("depth", "breadth", *STRATEGIES)), folder)


def outcome(engine, limit):
    with suppress(prodsys.RunError):  # its effects may clash
        engine.run(limit)
    return engine.stopped().output, engine.base_facts()


@seeded(0.12)
def test_under_any_other_text_a_rule_has_the_matches_of_a_new_one_or_fewer(folder, rng):
    writer, path = RuleWriter(rng), folder / "case.json"
    old = prodsys.Engine(prodsys.parse(text := writer.whole()))
    note(text)
    outcome(old, 12)
    old.save(path)
    new, fresh = prodsys.Engine(old.program), prodsys.Engine(old.program)
    for rule in old.program.rules:
        note(other := writer.rule().split(" ", 2)[2])
        for engine, name in ((new, rule.name), (fresh, f"new_{rule.name}")):
            engine.remove_rule(rule.name)
            engine.add_rule(f"rule {name} {other}")
    for engine in (new, fresh):
        engine.load(path)
    every = [each._replace(rule=each.rule.removeprefix("new_"))[:3] for each in fresh.agenda()]
    ready = [each[:3] for each in new.agenda()]
    assert ready == [each for each in every if each in ready]
    again = pickle.loads(pickle.dumps(new))
    assert outcome(again, 8) == outcome(new, 8)
    for ask in explanations(rng, new, True):
        assert ask(again.copy()).to_dict() == ask(new.copy()).to_dict()


NETWORK = prodsys.parse("""
relation road(a: int, b: int, km: decimal(1))
derive reach(?b) if road(0, ?b, _)
derive reach(?b) if reach(?a), road(?a, ?b, _)
derive route(0, 0) if true
derive route(?b, ?d + ?km) if best(?a, ?d), road(?a, ?b, ?km)
derive best(?b, ?m) if ?b in 0..5, ?m = min(?d for route(?b, ?d))
rule note if reach(?b), best(?b, ?d) then seen(?b), print(?b, ?d)
rule close if best(?b, ?d), ?d > 4, road(?b, _, _) as ?r then retract ?r
""")


@seeded(0.08)
def test_recursion_also_through_aggregates(folder, rng):
    """Which facts a change derives again, and so their ages and the random draws, rests on their ranks."""
    steady, restarted = (prodsys.Engine(NETWORK, strategy="random") for _ in range(2))
    for _ in range(20):
        a, b = rng.randrange(6), rng.randrange(6)
        effects = rng.choice([f"road({a}, {b}, {rng.randint(5, 30) / 10})"] * 3 + [f"not road({a}, _, _)"])
        limit = rng.randrange(3)
        for engine in (steady, restarted):
            engine.change(effects)
        assert restarted.run(limit).output == steady.run(limit).output
        assert state_of(steady, folder) == state_of(restarted, folder)
        restarted = prodsys.Engine(NETWORK)
        restarted.load(folder / "last.json")
    for fact in steady.facts("seen"):
        assert restarted.why(fact).to_dict() == steady.why(fact).to_dict()
