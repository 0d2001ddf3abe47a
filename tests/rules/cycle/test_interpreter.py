"""Corners of the cycle, each by one example."""

import pytest

import prodsys


class Fuse:
    """A supplied function that returns its argument, but is interrupted once when it sees a given one."""

    def __init__(self, value=None):
        self.value = value

    def __call__(self, value):
        if value == self.value:
            self.value = None
            raise KeyboardInterrupt
        return value


def engine_of(text, **functions):
    return prodsys.Engine(prodsys.parse(text), functions=functions)


def test_an_interruption_while_a_firing_is_judged_undoes_it():
    text = "function same(?x)\nfacts go\nrule r if go, same(count(p(_))) < 5 then p(count(p(_))), halt"
    engine = engine_of(text, same=Fuse(1))
    with pytest.raises(KeyboardInterrupt):
        engine.run()
    assert engine.facts("p") == []
    assert engine.run().status == "halted"
    assert engine.run().firings == 0
    assert engine.facts("p") == [(0,)]


def test_an_interruption_while_fired_matches_are_judged_undoes_the_change():
    engine = engine_of("function same(?x)\nrelation p(x)\nrule r if same(count(p(_))) < 5 then print(1)", same=Fuse(1))
    engine.run()
    with pytest.raises(KeyboardInterrupt):
        engine.add("p", 1)
    assert engine.facts("p") == []
    assert engine.run().firings == 0


def test_a_suspended_loop_outlives_a_failed_change():
    engine = engine_of("""facts forall (?i in 1..60: job(?i, a)), go
derive share(6 // ?i) if job(?i, _)
rule r if go, job(?i, a) then not job(?i, a), not job(?i - 20, a)""")
    engine.step()
    with pytest.raises(prodsys.RunError):
        engine.add("job", 0, "a")
    assert engine.run().firings == 39
    assert engine.facts("job") == []


@pytest.mark.parametrize("guard", ["exists (p(_))", "p(_)"])
def test_a_suspended_loop_raises_no_error_once_its_guard_fails(guard):
    engine = engine_of(f"""facts p(1), item(1), item(2), go
rule r if go, {guard}, item(?i), ?i / count(p(_)) > 0 then not p(_), print(?i)""")
    assert engine.run()[:3] == ("quiescent", 1, ["2"])


def test_a_value_that_nothing_binds_causes_no_error():
    engine = engine_of("facts p(2), q(0)\nrule r if 6 // ?x > 1, p(?x), not q(?x) then not q(0), print(?x)")
    assert engine.run()[:3] == ("quiescent", 1, ["2"])


def test_an_error_in_a_waiting_match_is_not_lost():
    text = "strategy lex\nfacts item(1), item(2), go\nrule r if go, item(?i), not (p(?x), 1 // ?x > 1) then p(0)"
    engine = engine_of(text)
    with pytest.raises(prodsys.RunError, match="division by zero"):
        engine.run()


def test_a_match_whose_conditions_raised_for_a_while_holds_anew():
    engine = engine_of("relation p(x)\nrule r if not (p(?x), 1 // ?x > 1) then print(1)")
    engine.run()
    engine.remove(engine.add("p", 0))
    assert engine.run().output == ["1"]


def test_the_order_of_a_list_follows_the_facts():
    text = "facts p(7)\nrule r if ?x in [count(p(_)), 0, 2, 3, 1] then print(?x), p(8), p(9)"
    assert engine_of(text).run().output == ["1", "3", "0", "2"]
    text = "facts go\nrule r if go, ?x in [0, 1 + 2 * count(p(_)), 2, 1, 3] then print(?x), p(8)"
    assert engine_of(text).run().output == ["0", "3", "2", "1"]


def test_a_list_may_depend_on_a_later_pattern():
    text = "facts q(1), q(2), p(1)\nrule r if p(?x), ?x in [?y, 1], q(?y) then print(?y)"
    assert engine_of(text).run().output == ["1", "2"]


def test_ties_go_by_what_or_binds_not_by_what_follows_from_it():
    text = "facts p(1), q(2)\nrule r if ?y = -?x, (p(?x) or q(?x)) then print(?x)"
    assert engine_of(text).run().output == ["1", "2"]


def test_a_fact_that_a_nested_pattern_names_is_tested_whole():
    engine = engine_of("""relation item(size, note)\nfacts item(1, a), p(1)
rule r if item(_, _) as ?f, not (item(size=?s) as ?f, not p(?s)) then print(?f.note)""")
    assert engine.run().output == ["a"]
    engine.modify(engine.facts("item")[0], note="b")
    assert engine.run().output == ["b"]
    engine.remove(engine.facts("p")[0])
    assert engine.run().output == []
    engine.add("p", 1)
    assert engine.run().output == ["b"]
