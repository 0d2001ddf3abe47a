"""Whatever is done to it, the engine fires the same matches in the same order as the naive interpreter."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.language.program import STRATEGIES
from tests.rules.lockstep import Lockstep
from tests.twins.eagerness import eager
from tests.twins.rule_programs import CrowdWriter, RuleWriter
from tests.twins.seeds import seeded

USUAL = ["add", "add", "modify", "modify", "modify", "remove", "remove", "run", "run", "run", "step", "step", "agenda"]
RARE = ["add_all", "add_all", "add_all", "focus", "focus", "copy", "reset", "add_rule", "remove_rule"]


def random_call(rng, writer, twin):
    relation = rng.choice(list(writer.asserted))
    present = [fact for fact in twin.world.facts if fact[0] in writer.asserted and fact[1]]
    poisons = [fact for fact in twin.world.facts if fact[0] == "poison"]
    if writer.hazards and rng.random() < (0.3 if poisons else 0.06):
        return ("remove", *poisons[0]) if poisons else ("add", "poison", (rng.choice((0, 1, 1)),))
    match rng.choice(USUAL if rng.random() < 0.8 else RARE):
        case "add":
            return "add", relation, writer.row(relation)
        case "add_all":
            return "add_all", relation, [writer.row(relation) for _ in range(rng.choice((0, 2, 4, 8)))]
        case "remove" if present:
            return "remove", *rng.choice(present)
        case "modify" if present:
            wide = [fact for fact in present if len(fact[1]) == 3] or present
            relation, row = rng.choice([wide[-1], rng.choice(wide), rng.choice(present)])
            columns = rng.choices(range(len(row)), k=rng.choice((1, 1, 2)))
            return "modify", relation, row, {i: writer.value(writer.asserted[relation][i]) for i in columns}
        case "focus":
            return "focus", *rng.choices(["main", *(rule.group for rule in twin.rules)], k=rng.randint(1, 2))
        case "add_rule":
            return "add_rule", writer.rule()
        case "remove_rule" if len(twin.rules) > 1:
            return "remove_rule", rng.choice(twin.rules).name
        case "step" | "agenda" | "copy" | "reset" as name:
            return (name,)
    return "run", rng.choice((0, 1, 2, 3, 5, 12, 20))


def play(rng, writer, strategy, calls=25, report=note):
    text = writer.whole()
    report(f"{text}strategy {strategy}")
    both = Lockstep(prodsys.parse(text), strategy, rng.randrange(9))
    for _ in range(calls):
        name, *arguments = random_call(rng, writer, both.twin)
        if writer.hazards and name in (*USUAL, "add_all") and rng.random() < 0.4:
            both.fuse = rng.choice((1, 1, 2, 3, 5, 9))
        report(f"{name} {arguments}, fuse {both.fuse}")
        getattr(both, name)(*arguments)
    both.agenda()
    return both


@pytest.mark.parametrize("strategy", STRATEGIES)
@seeded(0.15)
def test_every_strategy(strategy, rng):
    play(rng, RuleWriter(rng), strategy)


@seeded(0.4)
def test_the_agenda_may_be_compacted_at_any_time(rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.rules.cycle.agenda._FIRST_COMPACTION", -1000)
        play(rng, RuleWriter(rng), rng.choice(("depth", "breadth", *STRATEGIES)))


@seeded(0.6)
def test_errors_and_interruptions_change_nothing(rng):
    play(rng, RuleWriter(rng, hazards=True), rng.choice(("depth", "breadth", *STRATEGIES)))


@seeded(0.5)
def test_with_summaries_and_collections_at_every_turn(rng):
    with eager(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Lockstep, "collects", True)
        writer = CrowdWriter(rng) if rng.random() < 0.1 else RuleWriter(rng, hazards=rng.random() < 0.3)
        play(rng, writer, rng.choice(("depth", "breadth", *STRATEGIES)))


@seeded(0.12)
def test_large_tables(rng):
    play(rng, CrowdWriter(rng), rng.choice(("depth", "depth", "breadth", "breadth", *STRATEGIES)))


def sample(seeds, hazards):
    rngs = map(Random, range(seeds))
    return [play(rng, RuleWriter(rng, hazards), rng.choice(STRATEGIES), report=len) for rng in rngs]


def test_the_generated_runs_are_not_vacuous():
    tally = sum((both.tally for both in sample(16, hazards=True)), Counter())
    assert tally["firings"] > 60
    assert tally["errors"] > 5
    assert tally["interruptions"] > 5


def test_the_order_is_the_same_under_every_hash_seed():
    script = f"from {__name__} import sample; print([both.history for both in sample(12, hazards=False)])"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=Path(__file__).parents[2], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert len(outputs.pop()) > 5000
