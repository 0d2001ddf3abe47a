"""The derivation of a fact that holds outlasts the history, and memory stays flat. The twin forgets nothing."""

import pickle
from contextlib import suppress
from itertools import count
from random import Random

import pytest

from prodsys import Engine, RunError, kernels, parse
from prodsys.rules.cycle.provenance import retention
from prodsys.rules.engine import Internals
from tests.rules.clinic import after_run, engine_of
from tests.rules.cycle.test_interrupts import interrupted_at
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded

SHORT = 40
NOISE = "relation noise(n: int)\n"


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(retention, "HISTORY", SHORT)


def churn(engine, times, relation="noise", *values):
    for number in range(times):
        engine.remove(engine.add(relation, *values, 1000 + number))


def remembered(engine):
    return Internals(engine).interpreter.memory.departures()


def test_a_decision_outlasts_the_real_history():
    engine = after_run(NOISE + "facts form(1)\nrule file if form(?i) as ?f then retract ?f, filed(?i)")
    before = engine.why("filed(1)").to_dict()
    for start in range(0, 24_000, 6_000):
        engine.add_all("noise", [(number,) for number in range(start, start + 6_000)])
        engine.change("not noise(_)")
    engine.add("noise", 0)
    assert remembered(engine) < 24_000
    assert engine.why("filed(1)").to_dict() == before


@pytest.mark.usefixtures("short")
@pytest.mark.parametrize(
    "statements",
    [
        "rule r if go, count(paid(ann, _)) > 2 then out",
        "rule r if who(?w), ?s = sum(?x for paid(?w, ?x)), ?s > 5 then out",
        "derive spent(?w, sum(?x for paid(?w, ?x))) if who(?w)\nrule r if spent(_, ?s), ?s > 5 then out",
        "function most(?v) = max(?x for paid(?v, ?x))\nrule r if who(?w), most(?w) == 3 then out",
        "rule r if who(?w) then forall (paid(?w, 2): out)",
        "derive up(?w, 1) if paid(?w, 1)\nderive up(?w, ?n + 1) if up(?w, ?n), paid(?w, ?n + 1)\n"
        "rule r if up(?w, 3) then out",
        # What is remembered of the past has no payment by bob.
        "derive rate(1 / count(paid(bob, _))) if go\nrule r if exists (paid(ann, 3)) then out",
    ],
)
def test_so_do_the_facts_behind_its_other_conditions(statements):
    engine = engine_of(f"relation paid(who: string, n: int)\nfacts go, who(ann), paid(bob, 0)\n{statements}")
    engine.add_all("paid", [("ann", 1), ("ann", 2), ("ann", 3)])
    engine.run()
    engine.change("not paid(_, _), paid(bob, 1)")
    before = engine.why("out", all=True).to_dict()
    churn(engine, 8 * SHORT, "paid", "cy")
    assert "paid(ann, " in before["text"]
    assert engine.why("out", all=True).to_dict() == engine.copy().why("out", all=True).to_dict() == before
    assert remembered(engine) < 4 * SHORT


@pytest.mark.usefixtures("short")
def test_a_derivation_goes_with_its_fact():
    engine = after_run(NOISE + "facts c(0)\nrule up if c(?n) as ?c, ?n < 40 then retract ?c, c(?n + 1)")
    churn(engine, 5 * SHORT)
    assert [step.how for step in engine.why("c(40)").walk()] == 40 * ["fired"] + ["given"]
    engine.change("not c(_)")
    churn(engine, 5 * SHORT)
    assert remembered(engine) < SHORT + 20


@pytest.mark.usefixtures("short")
@pytest.mark.parametrize(
    "rules",
    [
        "rule up if c(?n) as ?c then modify ?c(n=?n + 1)",
        "rule up if c(?n) then c(?n + 1)\nrule tidy priority 1 if c(?n) as ?c, c(?n + 1) then retract ?c",
        "rule up if ?n = max(?x for c(?x)) then not c(_), c(?n + 1)",
        "derive next(?n + 1) if c(?n)\nrule up if next(?n) then not c(_), c(?n), busy",
    ],
)
def test_an_endless_chain_is_cut_and_says_so(rules):
    engine, sizes = engine_of(f"relation c(n: int)\nfacts c(0)\n{rules}"), []
    for _ in range(20):
        engine.run(SHORT + 1)
        sizes.append(remembered(engine))
    assert max(sizes) < 8 * SHORT
    *_, last = engine.why("c").walk()
    assert last.how == "forgotten" or "beyond the limits" in last.omitted[0]


@pytest.mark.usefixtures("short")
def test_a_long_chain_does_not_take_its_neighbours_with_it():
    engine = after_run(
        NOISE + "relation clock(t: int)\nfacts clock(0), form\n"
        "rule tick if clock(?t) as ?c, ?t < 400 then modify ?c(t=?t + 1)\n"
        "rule read priority 1 if clock(200), form as ?f then retract ?f, draft\n"
        "rule file priority 1 if draft as ?d then retract ?d, filed"
    )
    steps = {str(step.fact): step.how for step in engine.why("filed").walk()}
    assert steps == dict.fromkeys(["filed", "draft", "clock(200)"], "fired") | {
        "clock(199)": "forgotten",
        "form": "given",
    }


@pytest.mark.usefixtures("short")
@pytest.mark.parametrize(
    "rule",
    [
        "rule add if event(?n) as ?e, total(?n % 30, ?t) as ?s then retract ?e, modify ?s(n=?t + 1)",
        "rule sum if event(?n), ?n % 20 == 0, count(event(_)) > 0 then seen(?n % 300), not seen((?n + 20) % 300), "
        "not event(_)",
    ],
)
def test_many_derivations_have_a_ceiling(monkeypatch, rule):
    monkeypatch.setattr(retention, "CEILING", 100)
    monkeypatch.setattr(retention, "CEILING_PER_FACT", 0)
    engine = after_run(
        "relation total(k: int, n: int)\nrelation event(n: int)\nfacts form, forall (?k in 0..29: total(?k, 0))\n"
        f"rule file if form as ?f then retract ?f, filed\n{rule}"
    )
    for number in range(600):
        engine.add("event", number)
        engine.run()
        assert remembered(engine) < 300
    assert engine.why("filed").premises[0].how == "given"


def test_a_suspended_loop_does_not_follow_a_kept_row(monkeypatch):
    """The loop over the jobs rests on one that is kept, while its neighbour's place goes to another fact."""

    def firings(history):
        monkeypatch.setattr(retention, "HISTORY", history)
        engine = engine_of(
            "relation job(k, n)\nrelation go(k)\nrule take if go(?k), job(?k, ?n) as ?j then retract ?j, took(?n)"
        )
        engine.add_all("job", [("a", number) for number in range(6)])
        engine.add("go", "a")
        engine.step()
        engine.step()
        engine.change("not job(a, 2), not job(a, 3)")
        churn(engine, 5 * SHORT, "job", "b")
        engine.add_all("job", [("b", number) for number in range(100, 300)])
        engine.run()
        return engine.facts("took")

    assert firings(SHORT) == firings(10**9)


@pytest.mark.usefixtures("short")
def test_ctrl_c_in_a_collection_loses_no_derivation():
    ready = after_run(NOISE + "facts n(1), n(2)\nrule r if n(?i) as ?n, count(n(_)) > 0 then retract ?n, out")
    expected = ready.why("out", all=True).to_dict()
    churn(ready, SHORT + 1)
    for moment in count(0, 1 if kernels.compiled() else 29):
        engine = ready.copy()
        with interrupted_at(moment) as landed:
            engine.remove(engine.add("noise", 0))
        churn(engine, SHORT)
        assert engine.why("out", all=True).to_dict() == expected
        if not landed:
            break
    assert remembered(engine) < 2 * SHORT


def story(rng, history, restarts=False):
    """The firings of a generated program under changes from outside, and then the explanations."""
    usual, retention.HISTORY = retention.HISTORY, history
    try:
        program = parse(NOISE + rules_program(rng, strata=rng.randint(1, 2)))
        engine, firings = Engine(program, strategy=rng.choice(("depth", "breadth"))), []
        engine.listen(lambda event: firings.append(event.to_dict()))
        for _ in range(8):
            with suppress(RunError):
                engine.run(rng.randint(0, 3))
            for fact in engine.facts(rng.choice("pqe"))[:2]:
                engine.remove(fact)
            engine.add(rng.choice("pq"), rng.randrange(3))
            churn(engine, rng.choice((0, 0, SHORT)))
            engine = pickle.loads(pickle.dumps(engine)) if restarts else engine
        facts = [fact for name in program.relations for fact in engine.facts(name)]
        whys = [engine.why(fact, all=True) for fact in rng.sample(facts, min(len(facts), 4))]
        return firings, [why.to_dict() for why in whys]
    finally:
        retention.HISTORY = usual


@seeded(0.15)
def test_forgetting_changes_no_firing_and_no_explanation(rng):
    seed = rng.random()
    (firings, whys), (all_firings, whole_whys) = story(Random(seed), SHORT), story(Random(seed), 10**9)
    assert firings == all_firings
    for why, whole in zip(whys, whole_whys, strict=True):
        if any(step["upheld_by"] for step in whole["steps"]):  # how it first held is not among what is kept
            assert "too long ago" not in why["text"] and "beyond the limits" not in why["text"]
        else:
            assert why == whole


@seeded(0.05)
def test_a_restart_forgets_no_more_and_no_less(rng):
    seed = rng.random()
    assert story(Random(seed), SHORT, restarts=True)[1] == story(Random(seed), SHORT)[1]
