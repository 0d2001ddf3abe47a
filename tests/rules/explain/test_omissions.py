"""Whatever an explanation leaves out, it says so: in Python, in JSON and in text."""

import pytest

from prodsys.report.explanations import why_data, why_not_data
from prodsys.rules.cycle.provenance.retention import HISTORY
from prodsys.rules.explain import near_misses, support
from tests.rules.clinic import after_run, engine_of

NUMBERS = "facts go, forall (?i in 1..14: n(?i))\n"
SUM = "and 4 more matches of sum(?x for n(?x))"


def omitted(why):
    assert why_data(why)["steps"][0]["omitted"] == why.omitted
    assert all(f"  {omission}" in str(why).splitlines() for omission in why.omitted)
    return why.omitted


def omitted_below(why_not):
    def gathered(data):
        for attempt in data["attempts"]:
            yield from attempt["omitted"]
            yield from gathered(attempt["because"]) if attempt["because"] else ()
        yield from data["omitted"]

    found = list(gathered(why_not_data(why_not)))
    assert found == [line.strip() for line in str(why_not).splitlines() if line.strip().startswith("and ")]
    return found


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("rule r if ?s = sum(?x for n(?x)) then out(?s)", [SUM]),
        ("rule r if go then out(sum(?x for n(?x)))", [SUM]),
        ("derive out(sum(?x for n(?x))) if go", [SUM]),
        ("function f() = sum(?x for n(?x))\nderive out(1) if f() > 0, f() < 999", [SUM]),
        ("derive out(1) if forall (go, sum(?x for n(?x)) > 0: go)", [SUM]),
        ("derive out(sum(sum(?x for n(?x)) for go)) if go", [SUM]),
        ("derive out(1) if forall (n(?x): ?x > 0)", ["and 4 more matches of forall (n(?x): ?x > 0)"]),
        ("derive out(sum(?x for n(?x), ?x < 12)) if go", ["and 1 more match of sum(?x for n(?x), ?x < 12)"]),
        ("derive out(sum(?x for n(?x), ?x < 11)) if go", []),
        ("derive out(1) if exists (n(_))", []),
        ("derive out(?x) if n(?x)", ["and 13 more matches of out, not explained"]),
    ],
)
def test_why(statements, expected):
    assert omitted(after_run(NUMBERS + statements).why("out")) == expected


def test_counting_has_a_limit(monkeypatch):
    monkeypatch.setattr(support, "_MOST_COUNTED", 200)
    why = after_run("facts forall (?i in 1..500: n(?i))\nderive out if sum(?x for n(?x)) > 0").why("out")
    assert omitted(why) == ["and at least 201 more matches of sum(?x for n(?x))"]


def test_what_went_before_the_history():
    loop = f"relation c(v)\nfacts c(0)\nrule step if c(?v) as ?c, ?v < {HISTORY * 11 // 10} then modify ?c(v=?v + 1)\n"
    engine = after_run(loop + "rule first priority 1 if exists (c(0)) then out")
    assert (omitted(engine.why("out")), engine.why("out").premises[0].how) == ([], "given")
    assert "before the last 20,000" in engine.why_not("c(1)").omitted[0]


def test_a_shortened_chain_counts_its_other_premises():
    why = after_run(NUMBERS + "facts c(1)\nrule r if c(?v), n(?v) then c(?v + 1)").why("c(15)")
    assert "c(13) goes back, by 12 more steps like these and 12 other premises, to:" in str(why)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ("n(?x), ?x > 99", ["and 11 more misses, no nearer"]),
        ("n(?x), ?x < 4, ?x > 99", []),
        ("pair(a, 99)", ["and 11 more misses, no nearer"]),
        ("forall (n(?x): ?x < 5)", ["and any other cases of the `forall` that fail"]),
        (
            "n(?x), ?y in 1..100, 100 * ?x + ?y < 0",
            ["and 997 more misses, no nearer", "and 400 more matches of the conditions before it, not tried"],
        ),
    ],
)
def test_misses(conditions, expected):
    engine = engine_of(f"{NUMBERS}facts forall (?i in 1..14: pair(a, ?i))\nrule r if {conditions} then halt")
    assert omitted_below(engine.why_not("r")) == expected


def test_facts_that_were_not_compared(monkeypatch):
    monkeypatch.setattr(near_misses, "_ROWS_TRIED", 1)
    why_not = engine_of("facts s(on), s(off)\nrule r if s(idle) then halt").why_not("r")
    assert omitted_below(why_not) == ["and any misses past the first 1 facts that were compared"]
    assert "the only" not in str(why_not)


def test_the_facts_that_block_a_negation():
    (attempt,) = engine_of(NUMBERS + "rule r if not n(_) then halt").why_not("r").attempts
    assert attempt.misses[0].endswith(") and 13 more matches")


def test_the_depth_of_why_not():
    engine = engine_of("relation f9()\n" + "".join(f"rule r{n} if f{n + 1} then f{n}\n" for n in range(9)))
    assert omitted_below(engine.why_not("f0")) == ["and 1 way to it, not followed"]
    assert omitted_below(engine.why_not("f6")) == []


def test_every_ready_match_is_counted():
    engine = engine_of("facts forall (?i in 1..10050: n(?i))\nrule r if n(?x) then out")
    assert engine.why_not("out").attempts[0].outcome == "has 10,050 matches ready, still to fire"
