"""Functions that the embedding program supplies."""

import pickle

import pytest

from prodsys import RunError
from tests.rules.clinic import engine_of

TEXT = """\
function score(?x)
function notify(?x)
relation done(x)
facts item(1), item(2)
rule check
  if   item(?x), score(?x) > 0
  then done(?x), notify(?x)
"""


def supplied(score=lambda x: x, notify=lambda x: None):
    return engine_of(TEXT, functions={"score": score, "notify": notify})


def test_in_conditions_and_effects():
    told = []
    engine = supplied(lambda x: x - 1, lambda x: told.append(x) or object())
    assert (engine.run().firings, told, engine.facts("done")) == (1, [2], [(2,)])


@pytest.mark.parametrize(("name", "line"), [("score", 6), ("notify", 7)])
def test_an_exception_reaches_the_caller_and_leaves_the_engine_usable(name, line):
    faults = [OSError("the line is down")]

    def flaky(x):
        if x == 2 and faults:
            raise faults[0]
        return x

    engine = supplied(**{name: flaky})
    for _ in range(2):
        with pytest.raises(
            RunError, match=rf"{name} raised OSError\('the line is down'\), in rule check with \?x = 2"
        ) as caught:
            engine.run()
    error = caught.value
    assert (error.statement, error.position.line, error.bindings) == ("rule check", line, {"x": 2})
    assert pickle.loads(pickle.dumps(error)).bindings == {"x": 2}
    assert error.__cause__ is faults.pop()
    assert engine.facts("done") == []
    assert (engine.run().firings, engine.facts("done")) == (2, [(2,), (1,)])


def test_an_exception_in_a_derive_undoes_the_change():
    text = "function f(?x)\nrelation n(x)\nderive big(?x) if n(?x), f(?x) > 1"
    engine = engine_of(text, functions={"f": lambda x: 4 / x})
    with pytest.raises(RunError, match="in derive big"):
        engine.add_all("n", [(1,), (0,)])
    assert len(engine) == 0
    engine.add("n", 2)
    assert engine.facts("big") == [(2,)]


def test_a_result_must_be_a_value():
    with pytest.raises(RunError, match="a list is not a value, in rule check"):
        supplied(lambda x: [x]).run()


def test_a_function_that_nobody_supplies():
    with pytest.raises(RunError, match="function score has no body"):
        engine_of(TEXT).run()


def test_an_effect_may_read_and_change_facts():
    seen = []

    def notify(x):
        seen.append(engine.facts("done"))
        if x == 2:
            engine.remove(engine.facts("item")[0])
            engine.add("item", 3)

    engine = supplied(notify=notify)
    assert engine.run().firings == 2
    assert (seen, engine.facts("done")) == ([[], [(2,)]], [(2,), (3,)])
    assert [premise.how for premise in engine.why("done(3)").premises] == ["added"]


def test_an_effect_may_remove_the_fact_of_its_own_match():
    engine = supplied(notify=lambda x: engine.remove(engine.facts("item")[-1]))
    assert (engine.run().firings, engine.facts("item"), engine.agenda()) == (2, [], [])


@pytest.mark.parametrize(
    "call",
    [
        lambda e: e.run(),
        lambda e: e.step(),
        lambda e: e.reset(),
        lambda e: e.remove_rule("check"),
        lambda e: e.add_rule("rule other if item(1) then halt"),
    ],
)
def test_an_effect_may_not_restart_the_engine(call):
    calls = [call]
    engine = supplied(notify=lambda x: calls and calls.pop()(engine))
    with pytest.raises(RunError, match="the engine is running"):
        engine.run()
    assert engine.run().firings == 2
    assert len(engine.program.rules) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda e: e.run(),
        lambda e: e.query("item(?x), score(?x) > 0"),
        lambda e: e.agenda(),
        lambda e: e.change("item(score(1))"),
    ],
)
def test_a_condition_may_not_change_facts(call):
    engine = supplied(lambda x: engine.add("item", x + 10) and 1)
    with pytest.raises(RunError, match="must not change the engine's facts"):
        call(engine)


@pytest.mark.parametrize(
    "call",
    [lambda e: e.reset(), lambda e: e.why("good"), lambda e: e.apply(("go", [])), lambda e: e.query("ok(1)")],
)
def test_a_refused_change_is_not_made(call):
    text = "function ok(?x)\nfacts n(1)\nderive good if n(?x), ok(?x)\noperator go if ok(1) then gone"
    engines = []
    engine = engine_of(text, functions={"ok": lambda x: not engines or bool(engines[0].add("n", 5))})
    engines.append(engine)
    with pytest.raises(RunError, match="must not change the engine's facts"):
        call(engine)
    assert engine.facts("n") == [(1,)]
