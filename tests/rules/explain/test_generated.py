"""On generated programs, explanations never raise, are well founded, and say only what is so."""

import re
from contextlib import suppress
from itertools import product

from prodsys import Engine, InputError, RunError, parse
from prodsys.language.values import written_fact
from prodsys.report.explanations import why_data, why_not_data
from prodsys.rules.facts import stored_fact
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
        assert stored_fact(why.fact) in engine.program.facts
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
    facts = [fact for name in engine.program.relations for fact in engine.facts(name) if stored_fact(fact) not in given]
    for fact in rng.sample(facts, min(len(facts), 5)):
        why = engine.why(fact)
        check(why, engine, added)
        assert why_data(why)["text"].startswith(str(fact))


def facts_in(text, engine):
    """The facts that a text names in full, each with whether it holds."""
    present = {str(fact) for name in engine.program.relations for fact in engine.facts(name)}
    return [(fact, fact in present) for fact in re.findall(r"\b\w+\([\w, ]*\)", text)]


def loop_program(rng):
    """Counters that use derived facts to change what those rest on: long chains, shared premises and circles."""
    lines = ["relation c(k: int, v: int)", "facts c(0, 0), c(1, 0)", "derive at(?k, ?v) if c(?k, ?v)"]
    lines += ["derive on(?k) if c(?k, _)", f"derive low(?k) if on(?k), at(?k, ?v), ?v < {rng.randint(2, 12)}"]
    for number in range(3):
        extra = rng.sample(["at(?k, ?v)", "on(?k)", "low(?k)", "on(1 - ?k)", "at(1 - ?k, _)", "seen(_, _)"], 2)
        effect = rng.choice(["modify ?c(v=?v + 1)", "seen(?k, ?v)"] if number else ["modify ?c(v=?v + 1), seen(?k, 0)"])
        conditions = ", ".join(extra if number else [each for each in extra if each != "seen(_, _)"])
        lines.append(f"rule r{number} if c(?k, ?v) as ?c, {conditions} then {effect}")
    return "\n".join(lines)


@seeded(0.5)
def test_nothing_shown_as_holding_has_gone(rng):
    if rng.random() < 0.3:
        engine, _ = after_some_firings(rng)
    else:
        engine = Engine(parse(loop_program(rng)), strategy=rng.choice(("depth", "breadth")))
        engine.run(rng.randint(1, 30))
    facts = [fact for name in engine.program.relations for fact in engine.facts(name)]
    for fact in rng.sample(facts, min(len(facts), 5)):
        why = engine.why(fact)
        for step, data in zip(why.walk(), why_data(why)["steps"], strict=True):
            assert step.holds == data["holds"] == (step.fact in engine)
            assert all(support in engine for support in step.upheld_by)
        holds = {str(step.fact): step.fact in engine for step in why.walk()}
        for line in str(why).splitlines():
            if found := re.match(r" *(\w+(?:\(.*?\))?)(?:, which|, as above| (?:is|was|comes|came|goes) )", line):
                assert holds[found[1]] == ("has gone since" not in line), line
    for rule in engine.program.rules:
        for line in str(engine.why_not(rule.name)).splitlines():
            if "nearest: " in line:  # what is in backquotes is a condition, and not a fact
                assert all(holds for _, holds in facts_in(re.sub("`.*?`", "", line), engine)), line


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
        try:
            why_not = engine.why_not(written_fact(name, row))
        except InputError as error:
            assert "can never be equal" in error.message and row not in engine.facts(name)
            continue
        assert (why_not.summary == "holds") == ((name, row) in map(stored_fact, engine.facts(name)))
        assert " 0 matches" not in str(why_not)
    with suppress(RunError):
        assert [engine.step() for _ in range(3)] == [before.step() for _ in range(3)]
