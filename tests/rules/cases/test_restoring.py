"""What a loaded or unpickled engine has from the case, and what from its own making."""

import pickle
import subprocess
import sys
from itertools import count

import pytest

from prodsys import Budget, Engine, InputError, LimitReached, RunError, kernels
from tests.rules.clinic import CLINIC, after_run, engine_of
from tests.rules.cycle.test_interrupts import interrupted_at

DRAW = "facts forall (?i in 1..12: n(?i))\nrule r if n(?i) then print(?i)"


def test_the_seed_and_a_chosen_strategy_come_with_the_case(path):
    engine = engine_of(DRAW, strategy="random", seed=7)
    engine.run(3)
    engine.save(path)
    plain, chosen = engine_of(DRAW), engine_of(DRAW, strategy="breadth")
    for each in (plain, chosen):
        each.load(path)
    rest = engine.run().output
    assert plain.run().output == rest != sorted(rest, key=int) == chosen.run().output


def test_a_newer_programs_strategy_counts(moved):
    engine = engine_of(DRAW)
    engine.run(9)
    assert moved(engine, DRAW + "\nstrategy breadth").run().output == ["1", "2", "3"]


def test_listeners_stay_and_cycles_go_on(path):
    first, second, heard = Engine(CLINIC), Engine(CLINIC), []
    first.step()
    first.save(path)
    stop = second.listen(heard.append)
    second.load(path)
    second.run()
    stop()
    second.add("symptom", "Kai", "cough")
    assert [(event.cycle, event.rule) for event in heard] == [(2, "isolate")]


def test_a_listener_can_save_every_firing(path):
    engine = engine_of(DRAW)
    engine.listen(lambda _: engine.save(path))
    engine.run(10)
    other = engine_of(DRAW)
    other.load(path)
    assert other.run().output == ["2", "1"]


def test_a_firing_that_saves_has_not_happened_in_its_file(path):
    text = "function keep()\nfacts n(1), n(2)\nrule r if n(?i) then keep(), done(?i)"
    engine = engine_of(text, functions={"keep": lambda: engine.save(path)})
    engine.run()
    other = engine_of(text, functions={"keep": lambda: None})
    other.load(path)
    assert (other.facts("done"), other.run().firings, other.facts("done")) == ([(2,)], 1, [(2,), (1,)])


def test_a_condition_cannot_save_and_a_firing_cannot_load(path):
    engine = engine_of("function f()\nrule r if f() then halt", functions={"f": lambda: engine.save(path)})
    with pytest.raises(RunError, match="must not save"):
        engine.run()
    engine = engine_of("function f()\nrule r then f()", functions={"f": lambda: engine.load(path)})
    engine.save(path)
    with pytest.raises(RunError, match="the engine is running"):
        engine.run()


def test_a_case_can_be_saved_after_its_budget_is_spent(path):
    text = "relation n(i)\nrule r if n(?i), not (done(?j), ?j == ?i * 1) then done(?i)"
    engine, other = engine_of(text, budget=(budget := Budget())), engine_of(text)
    engine.add_all("n", [(i,) for i in range(200)])
    engine.run()
    budget.time_limit = 0
    engine.save(path)
    with pytest.raises(LimitReached):
        engine.query("n(?a), n(?b), ?a + ?b < 0")
    other.load(path)
    assert (len(other), other.run().firings) == (400, 0)


def test_ctrl_c_leaves_the_old_state_or_the_new(path):
    saved = Engine(CLINIC)
    saved.step()
    saved.save(path)
    outcomes = set()
    for moment in count(0, 7 if kernels.compiled() else 397):
        engine, heard = Engine(CLINIC), []
        engine.listen(heard.append)
        with interrupted_at(moment) as landed:
            engine.load(path)
        outcomes.add((*engine.run().output, len(heard)))
        if not landed:
            break
    assert outcomes == {("urgent: Zoë", "isolate: Omar", 2), ("isolate: Omar", 1)}


def test_a_variable_may_hold_a_fact(moved):
    text = "facts n(1), n(2.5)\nrule r if n(_) as ?f, n(_) as ?g, ?f != ?g, not stop then seen(?f)\nrelation stop"
    engine = engine_of(text)
    engine.step()
    assert moved(engine, text).agenda() == engine.agenda() != []


def test_a_case_that_could_not_be_read_again_is_not_written(path, monkeypatch):
    monkeypatch.setattr("prodsys.rules.persistence.MAX_FILE_SIZE", 100)
    with pytest.raises(InputError, match="a file may have at most"):
        Engine(CLINIC).save(path)
    assert not path.exists()


def test_a_pickle_has_the_rules_that_were_added_and_the_functions():
    engine = after_run(
        "function size(?x)\nfacts n(-1), n(-2)\nrule r if n(?i) then a(size(?i))", functions={"size": abs}
    )
    engine.add_rule("rule s if a(?i) then print(?i, size(-9))")
    engine.step()
    engine.listen(lambda _: None)
    script = "import pickle, sys; e = pickle.load(sys.stdin.buffer); print(e.run().output, e.why('a(2)').cycle)"
    assert subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(engine)).strip() == b"['2 9'] 1"
