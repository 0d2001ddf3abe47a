"""The compiled matcher gives the same matches, derived facts and changes as the naive one."""

from collections import Counter
from contextlib import nullcontext
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.language.values import float_form, untyped_form
from prodsys.matching.context import ONCE
from tests.matching.engine import Engine
from tests.twins.decimal_programs import decimals_program
from tests.twins.eagerness import eager
from tests.twins.matcher import Conflict, World, binds
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded


def both(text):
    note(text)
    program = prodsys.parse(text)
    return Engine(program), World(program)


def rows(matches, names):
    return [tuple(match.bindings[name] for name in names) for match in matches]


def check_matches(engine, twin):
    for rule in twin.program.rules:
        names = sorted(binds(rule.conditions))
        expected = rows(twin.matches(rule.conditions), names)
        assert set(engine.query(rule, names)(ONCE)) == set(expected), rule.name
        found = engine.query(rule, names, every_fact=True)(ONCE)
        assert Counter(map(repr, found)) == Counter(map(repr, expected)), rule.name


def change_some_facts(rng, engine, twin):
    """Retracts some of the initial facts, or asserts them again."""
    facts = list(dict.fromkeys(twin.program.facts))
    chosen = rng.sample(facts, min(len(facts), rng.choice((1, 2, 8))))
    gone, added = [fact for fact in chosen if fact in twin.facts], [fact for fact in chosen if fact not in twin.facts]
    note(f"retract {gone}, assert {added}")
    engine.apply(gone, added)
    twin.apply(gone, added)


@seeded()
def test_matches(rng):
    check_matches(*both(rules_program(rng, strata=rng.randint(0, 1))))


@seeded(0.15)
def test_matches_of_long_bodies(rng):
    check_matches(*both(rules_program(rng, rules=1, strata=0, long=True)))


@seeded(0.3)
def test_matches_with_some_variables_given(rng):
    engine, twin = both(rules_program(rng, strata=0))
    for rule in twin.program.rules:
        names = sorted(binds(rule.conditions))
        given = rng.sample(names, rng.randint(0, len(names)))
        matches = twin.matches(rule.conditions)
        inputs = list(dict.fromkeys(rows(matches, given)))[::2]
        expected = [match for match in matches if rows([match], given)[0] in inputs]
        inputs = [tuple(rng.choice((float_form, untyped_form))(value) for value in row) for row in inputs]
        found = engine.query(rule, names, given)(inputs)
        assert set(map(repr, found)) == set(map(repr, rows(expected, names))), (rule.name, given)


@pytest.mark.parametrize("setting", [nullcontext, eager])
@seeded(0.3)
def test_a_query_sees_later_changes(setting, rng):
    with setting():
        check_later_changes(rng)


def check_later_changes(rng, write=rules_program):
    engine, twin = both(write(rng, rules=2))
    names = {rule.name: sorted(binds(rule.conditions)) for rule in twin.program.rules}
    queries = [(rule, engine.query(rule, names[rule.name])) for rule in twin.program.rules]
    for _ in range(3):
        change_some_facts(rng, engine, twin)
        for rule, query in queries:
            assert set(query(ONCE)) == set(rows(twin.matches(rule.conditions), names[rule.name])), rule.name


@seeded(0.3)
def test_a_decimal_joins_with_every_form_of_its_value(rng):
    engine, twin = both(decimals_program(rng, strata=rng.randint(0, 2)))
    assert sorted(map(repr, engine.facts())) == sorted(map(repr, twin.facts))
    check_matches(engine, twin)


@seeded(0.15)
def test_summaries_of_decimals(rng):
    with eager():
        check_later_changes(rng, decimals_program)


@pytest.mark.parametrize("compile_work", [0, 150], ids=["joins from new rows at once", "whole joins first"])
@seeded(0.3)
def test_derived_facts_follow_changes(compile_work, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prodsys.matching.datalog.semi_naive._PLANNING_WORK", compile_work)
        engine, twin = both(rules_program(rng, rules=0, strata=rng.randint(1, 3)))
        assert engine.facts() == set(twin.facts)
        for _ in range(2):
            change_some_facts(rng, engine, twin)
            assert engine.facts() == set(twin.facts)


@seeded(0.6)
def test_net_effects(rng):
    engine, twin = both(rules_program(rng, strata=rng.randint(0, 1)))
    for rule in twin.program.rules:
        matches = twin.matches(rule.conditions)
        for match in rng.sample(matches, min(len(matches), 2)):
            note(f"{rule.name} with {match.bindings}")
            try:
                expected_gone, expected_added = twin.changes(rule.effects, match.bindings)
            except Conflict:
                with pytest.raises(
                    prodsys.RunError, match=r"two values|twice|both modifies and retracts|one fact of two"
                ):
                    engine.changes(rule, match.bindings)
            else:
                gone, added = engine.changes(rule, match.bindings)
                assert sorted(map(repr, gone)) == sorted(map(repr, expected_gone))
                assert sorted(map(repr, added)) == sorted(map(repr, expected_added))


def test_the_generated_programs_are_not_vacuous():
    worlds = [World(prodsys.parse(rules_program(Random(seed)))) for seed in range(25)]
    matched = [bool(world.matches(rule.conditions)) for world in worlds for rule in world.program.rules]
    derived = [any(fact[0] == name for fact in world.facts) for world in worlds for name in world.derived]
    recursive = [any(stratum.recursive for stratum in world.program.strata) for world in worlds]
    assert 0.45 < sum(matched) / len(matched) < 0.95
    assert sum(derived) / len(derived) > 0.6
    assert sum(recursive) / len(recursive) > 0.5
