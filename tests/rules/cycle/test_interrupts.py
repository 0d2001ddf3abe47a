"""Wherever Ctrl-C lands, each change is whole or undone, and the engine goes on as if nothing had happened."""

import contextlib
import inspect
import itertools
import sys

import pytest

import prodsys
from prodsys import Engine, kernels

PROGRAM = prodsys.parse("""
relation sale(id: int, amount: int, seen: int = 0)
relation link(a, b)
facts forall (?i in 1..50: sale(?i, 10)), link(a, b), link(b, c), link(a, c), link(c, d), link(d, b), source(a)

derive total(?s) if ?s = sum(?v for sale(_, ?v, _))
derive least(?m) if ?m = min(?v for sale(_, ?v, _))
derive fed(?n) if source(?n)
derive fed(?n) if fed(?m), link(?m, ?n)
derive dark(?n) if link(?n, _), not fed(?n)

rule visit if source(a), sale(id=?i) as ?s, ?i > 48 then modify ?s(seen=?s.seen + 1)
rule alarm if dark(?n), not muted(?n) then muted(?n), focus(repairs)
rule cut priority -1 if link(a, ?n) as ?l, total(?t), ?t > 0 then retract ?l, not sale(1, _, _)
rule lit if link(?n, b), fed(?n), not dark(c) then lit(?n)
rule repair group repairs if muted(?n), ?n != b then repaired(?n)
""")
STRIDE = 1 if kernels.compiled() else 97  # between the calls to interrupt, of which the sources make many more
OURS = prodsys.__path__[0]
CALLS = {
    "add": lambda engine: engine.add("sale", 99, 7),
    "remove": lambda engine: engine.remove(engine.facts("source")[0]),
    "modify": lambda engine: engine.modify(engine.facts("sale")[0], amount=3),
    "change": lambda engine: engine.change("not link(a, b), link(d, e)"),
    "reset": lambda engine: engine.reset(),
}


@contextlib.contextmanager
def interrupted_at(*moments):
    """Python looks for signals as a function starts, and as a built-in one returns."""
    clock, landed = itertools.count(), []

    def profile(frame, event, _):
        code = frame.f_code
        is_closing = event == "call" and code.co_flags & inspect.CO_GENERATOR  # perhaps; Python would drop the signal
        if event in ("call", "c_return") and not is_closing and code.co_filename.startswith(OURS):
            if next(clock) in moments:
                landed.append(True)
                sys.settrace(again)  # an exception ends the profiling
                raise KeyboardInterrupt

    def again(*_):
        sys.settrace(None)
        sys.setprofile(profile)

    sys.setprofile(profile)
    try:
        yield landed
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(None)
        sys.setprofile(None)


def facts_of(engine):
    return {name: sorted(engine.facts(name)) for name in PROGRAM.relations}


def future_of(engine):
    """What it holds now and goes on to do, which shows its indexes, sums, ranks and refraction."""
    firings, states = [], [facts_of(engine)]
    engine.listen(lambda event: firings.append((getattr(event, "rule", ""), event.added, event.removed)))
    engine.run()
    engine.change("sale(100, 1), not sale(2, _, _), not link(a, _), source(c)")
    engine.run()
    return [*states, facts_of(engine)], firings


def started(firings):
    engine = Engine(PROGRAM)
    engine.run(firings)
    return engine


def moments(step):
    """Pairs: a second Ctrl-C follows some of the first, while the engine recovers."""
    return ((first, first + 3 + first % 23 if first % 3 == 0 else -1) for first in itertools.count(0, step))


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_whole_or_undone(name):
    done = started(3)
    CALLS[name](done)
    allowed = [future_of(started(3)), future_of(done)]
    template, outcomes = started(3), set()
    for pair in moments(101 if name == "change" else 3 if kernels.compiled() else 17):
        engine = template.copy()
        engine.run(0)
        with interrupted_at(*pair) as landed:
            CALLS[name](engine)
        outcomes.add(allowed.index(future_of(engine)))
        if not landed:
            break
    assert outcomes == {0, 1}


def test_a_run_stops_between_firings():
    total = Engine(PROGRAM).run().firings
    allowed = [future_of(started(firings)) for firings in range(total + 1)]
    outcomes = set()
    for pair in moments(5 if kernels.compiled() else 89):
        engine = Engine(PROGRAM)
        with interrupted_at(*pair) as landed:
            engine.run()
        outcomes.add(allowed.index(future_of(engine)))
        if not landed:
            break
    assert len(outcomes) > total / 2


def test_a_reset_that_meets_a_limit_changes_nothing():
    text = """facts forall (?i in 1..200: e(?i, ?i + 1))
derive p(?a, ?b) if e(?a, ?b)
derive p(?a, ?c) if p(?a, ?b), e(?b, ?c)"""
    engine = Engine(prodsys.parse(text), budget=(budget := prodsys.Budget()))
    engine.remove(engine.facts("e")[0])
    budget.time_limit = 0
    with pytest.raises(prodsys.LimitReached):
        engine.reset()
    assert (len(engine.facts("e")), len(engine.facts("p"))) == (199, 199 * 200 // 2)


def test_a_limit_names_the_rule_that_was_being_matched(monkeypatch):
    checks = itertools.count()
    monkeypatch.setattr(prodsys.Budget, "elapsed", property(lambda _: next(checks) / 200))
    text = """facts forall (?i in 1..300: n(?i))
rule quick priority 1 then started
rule slow if started, n(?a), n(?b), n(?c), n(?d), ?a + ?b + ?c + ?d < 0 then halt"""
    result = Engine(prodsys.parse(text)).run(budget=prodsys.Budget(time_limit=0.3))
    assert (result.status, result.firings, result.loop) == ("gave_up", 1, ("slow",))
    assert "it was matching rule slow (<text>:3)" in result.reason and "quick" not in result.reason


def test_an_endless_loop_is_still_named_as_one():
    text = """facts ping(0), forall (?i in 1..300: n(?i))
rule a if ping(?k) then not ping(?k), pong(?k)
rule b if pong(?k), not (n(?i), ?i + ?k < 0) then not pong(?k), ping(?k + 1)"""
    assert Engine(prodsys.parse(text)).run(budget=prodsys.Budget(time_limit=0.3)).loop == ("a", "b")


def test_an_interruption_while_a_function_is_planned():
    program = prodsys.parse("""facts a(1), a(2), a(3)
function above(?x) = count(a(?y), ?y > ?x) + 1
rule r if a(?x), above(?x) > 1 then b(?x)""")
    for moment in itertools.count():
        engine, calls = Engine(program), itertools.count()

        def interrupt(_, event, __, calls=calls, moment=moment):
            if event == "call" and next(calls) == STRIDE * moment:
                raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            try:
                sys.setprofile(interrupt)
                engine.run()
            finally:
                sys.setprofile(None)
        engine.run()
        assert sorted(engine.facts("b")) == [(1,), (2,)]
        if next(calls) <= STRIDE * moment:
            break
