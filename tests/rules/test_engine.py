"""Running, querying, changing the rules, listening, copying and resetting."""

import copy
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import prodsys
from prodsys import Budget, Engine, Firing, InputError, RunError, Update, kernels
from prodsys.limits import measured_memory
from tests.rules.clinic import CLINIC, TEXT, engine_of

OUTPUT = ["urgent: Zoë", "isolate: Omar"]
LOOP = """
facts start
rule begin if start then ping
rule there if ping then not ping, pong
rule back if pong then not pong, ping
"""


@pytest.fixture
def engine():
    return Engine(CLINIC)


def test_run_step_and_agenda(engine, capsys):
    assert [(match.rule, match.bindings["n"]) for match in engine.agenda()] == [("urgent", "Zoë"), ("isolate", "Omar")]
    firing = engine.step()
    assert (firing.cycle, firing.rule, firing.position.line, firing.output) == (1, "urgent", 7, ("urgent: Zoë",))
    assert (firing.bindings["p"].ward, firing.removed[0].ward, firing.added[0].ward) == ("waiting",) * 2 + (
        "emergency",
    )
    assert engine.run()[:3] == ("quiescent", 1, OUTPUT[1:])
    assert (engine.step(), engine.agenda()) == (None, [])
    assert repr(engine) == "<Engine of clinic: 2 rules, 9 facts>"
    assert capsys.readouterr() == ("", "")


def test_a_limit_that_is_just_enough_is_not_giving_up(engine):
    assert [engine.run(limit).status for limit in (0, 1, 1)] == ["gave_up", "gave_up", "quiescent"]


def test_a_limit_names_the_rules_of_the_loop():
    engine = engine_of(LOOP)
    result = engine.run(100)
    assert (result.status, result.firings, result.loop) == ("gave_up", 100, ("there", "back"))
    result = engine.run(budget=Budget(time_limit=0))
    assert result.reason.startswith("the time limit of 0 s was reached")
    assert result.loop == ("there", "back")
    assert engine.run(1000).firings == 1000


def test_an_interruption_names_the_loop_and_the_run_can_go_on():
    def interrupt(firing):
        if firing.cycle == 50:
            raise KeyboardInterrupt

    engine = engine_of(LOOP)
    engine.listen(interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        engine.run()
    assert caught.value.__notes__ == ["interrupted; the last rules to fire were there, back"]
    assert engine.stopped().firings == 50
    assert engine.step().cycle == 51


def test_focus():
    engine = engine_of("facts go\nrule a group one if go then print(1)\nrule b group two if go then print(2)")
    assert engine.run().output == []
    engine.focus("two", "one")
    assert engine.run().output == ["2", "1"]


def test_query(engine):
    assert engine.query("fever(?n), patient(name=?n, age=?a)") == [{"n": "Zoë", "a": 81}, {"n": "Omar", "a": 34}]
    assert engine.query("patient(name=?n, age=?a)", n="Kai") == [{"n": "Kai", "a": 1}]
    assert engine.query("patient(ward=?w)") == [{"w": "waiting"}]
    assert engine.query("patient(age=1) as ?p")[0]["p"].name == "Kai"
    assert (engine.query("open"), engine.query("not open")) == ([{}], [])
    assert engine.query("?n = count(fever(_))") == [{"n": 2}]
    engine.add("patient", "Ada", 3, 40.0)
    assert engine.query("?n = count(fever(_))") == [{"n": 3}]
    with pytest.raises(RunError, match="division by zero, in the query"):
        engine.query("patient(age=?a), ?x = 1 / (?a - 1)")


def test_rules_come_and_go_on_a_live_engine(engine):
    engine.run()
    engine.add_rule("""
        relation note(name: string)
        rule record
          if patient(name=?n, ward=emergency) then note(?n)
        rule tell if note(?n) then print("noted", ?n)
    """)
    assert engine.run().output == ["noted Zoë"]
    engine.remove_rule("urgent")
    engine.reset()
    assert engine.run().output == OUTPUT[1:]
    assert [rule.name for rule in engine.program.rules] == ["isolate", "record", "tell"]
    assert Engine(CLINIC).run().output == OUTPUT


def test_what_has_fired_stays_fired_unless_its_rule_is_replaced():
    engine = engine_of("facts go\nrule a if go then print(1)\nrule b if go then print(2)")
    engine.run()
    engine.remove_rule("a")
    engine.add_rule("rule a if go then print(3)")
    assert engine.run().output == ["3"]


def test_a_faulty_text_adds_no_rule(engine):
    with pytest.raises(InputError, match="did you mean fever") as caught:
        engine.add_rule("rule fine if open then print(1)\nrule bad if fevr(?n) then print(?n)")
    assert str(caught.value.position) == "<rule>:2:13"
    assert engine.run().output == OUTPUT


def test_a_listener_sees_firings_and_changes(engine):
    events = []
    stop = engine.listen(events.append)
    ada = engine.add("patient", "Ada", 50, 39.0)
    engine.add("patient", "Ada", 50, 39.0)
    engine.run()
    stop()
    engine.remove(ada)
    assert [type(event) for event in events] == [Update, Firing, Firing]
    assert events[0] == ((ada, ("Ada",)), ())
    assert [(firing.output, firing.beat) for firing in events[1:]] == [((line,), ()) for line in OUTPUT]


def test_a_tracing_listener_learns_what_was_beaten(engine):
    events = []
    engine.listen(events.append, trace=True)
    engine.run()
    ((match, reason),) = events[0].beat
    assert (match.rule, reason, events[0].ready) == ("isolate", "its priority is higher (10 to 0)", 2)


def test_listeners_hear_in_order_of_what_a_listener_changes(engine):
    heard = []
    engine.listen(lambda event: isinstance(event, Firing) and engine.add("symptom", event.rule, "noted"))
    engine.listen(lambda event: heard.append(type(event)))
    engine.run()
    assert heard == [Firing, Update, Firing, Update]


def test_a_listeners_exception_is_its_own_and_the_firing_stands(engine):
    stop = engine.listen(lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        engine.run()
    stop()
    assert engine.run().output == OUTPUT[1:]


@pytest.mark.parametrize("copied", [Engine.copy, copy.copy, copy.deepcopy])
def test_a_copy_goes_on_as_the_original_would(engine, copied):
    engine.step()
    other = copied(engine)
    other.add("patient", "Ada", 90, 39.0)
    assert engine.run().output == OUTPUT[1:]
    assert other.run().output == ["urgent: Ada", "isolate: Omar"]
    assert other.why('patient(name="Zoë")').cycle == 1
    assert engine.facts("patient", name="Ada") == []


def test_a_copy_keeps_the_budget():
    assert "time limit" in engine_of(LOOP, budget=Budget(time_limit=0)).copy().run(10**5).reason


def test_memory_stays_flat_over_resets(engine):
    """Values that have gone are freed in batches, by weight. These are heavy, so that a batch is small."""

    def blocks_after(rounds):
        for number in rounds:
            engine.reset()
            engine.add("patient", f"p{number}".ljust(32_000), 90, 39.0)
            assert engine.run().firings == 3
        gc.collect()
        return sys.getallocatedblocks()

    measured_memory()  # the budget may first import what it needs for that at any time
    before = blocks_after(range(200))
    assert blocks_after(range(200, 2200)) - before < 400


def test_engines_of_one_program_work_in_separate_threads():
    program = prodsys.parse(TEXT)  # a new one, so that the threads also race to compile it

    def work(number):
        engine = Engine(program, strategy=("depth", "breadth")[number % 2])
        for _ in range(50):
            engine.reset()
            engine.add("patient", f"p{number}", 90, 39.0)
            output = engine.run().output
        return sorted(output), engine.why(f"fever(p{number})").how

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [(sorted([*OUTPUT, f"urgent: p{number}"]), "derived") for number in range(4)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: Engine("clinic.pddl-lite"), "expected a Program, not a str"),
        (lambda _: Engine(CLINIC, functions=[len]), "expected a mapping from names to functions"),
        (lambda _: Engine(CLINIC, functions={"f": len}), "does not ask for a function f"),
        (lambda _: Engine(CLINIC, ask="answers.yaml"), "expected a function, a mapping or prodsys.PAUSE as ask"),
        (lambda _: Engine(CLINIC, on_print=[]), "expected a function as on_print"),
        (lambda _: Engine(CLINIC, budget=10), "expected a Budget, not an int"),
        (lambda _: Engine(CLINIC, strategy="dept"), "did you mean depth"),
        (lambda e: e.add("patiant"), "did you mean patient"),
        (lambda e: e.add(["open"]), "expected a relation's name, not a list"),
        (lambda e: e.add(e.facts("symptom")[0]), "expected a relation's name"),
        (lambda e: e.add("fever", "Kai"), "fever is derived"),
        (lambda e: e.add_all([], []), "expected a relation's name"),
        (lambda e: e.facts({}), "expected a relation's name"),
        (lambda e: e.facts("patient", ward="home"), "home is not of type ward"),
        (lambda e: e.remove(("Omar", "cough")), "expected a fact, not a tuple"),
        (lambda e: e.run("3"), "expected a whole number of firings"),
        (lambda e: e.run(1.5), "expected a whole number of firings"),
        (lambda e: e.run(-1), "negative"),
        (lambda e: e.run(budget=3), "expected a Budget"),
        (lambda e: e.focus(["main"]), "expected a group's name"),
        (lambda e: e.focus("mian"), "did you mean main"),
        (lambda e: e.listen([]), "expected a function as the listener"),
        (lambda e: e.query(None), "expected conditions as text"),
        (lambda e: e.query(""), "unexpected end"),
        (lambda e: e.query("fever(?name)", nmae="Kai"), r"did you mean \?name"),
        (lambda e: e.query("fever(?n)", n=[]), "a list is not a value"),
        (lambda e: e.add_rule(None), "expected rules as text"),
        (lambda e: e.add_rule("# nothing"), "there is no rule in this text"),
        (lambda e: e.add_rule("facts x"), "cannot be added to a live engine"),
        (lambda e: e.add_rule("rule urgent if open then halt"), "there is already a rule urgent"),
        (lambda e: e.add_rule("rule r if open then fever(Kai)"), "fever is derived"),
        (lambda e: e.remove_rule("urgnet"), "did you mean urgent"),
        (lambda e: e.remove_rule(1), "expected a rule's name"),
        (lambda e: e.apply("go"), "expected a step"),
        (lambda e: e.apply(("go", 1)), "expected a step"),
        (lambda e: e.apply(("go", [[]])), "a list is not a value"),
        (lambda e: e.save(3), "expected a path"),
        (lambda e: e.save("a\0.json"), "is not the name of a file"),
        (lambda e: e.save("facts.txt"), "cannot tell the format"),
        (lambda e: e.why(("Omar",)), "expected a fact or its text"),
        (lambda e: e.why("urgent"), "urgent is a rule, not a fact"),
        (lambda e: e.why("open, fever(Omar)"), "is not one fact"),
        (lambda e: e.why(engine_of("facts fever(1, 2)").facts("fever")[0]), "a fact of another program"),
        (lambda e: e.why_not("urgnet"), "did you mean urgent"),
        (lambda e: prodsys.plan("clinic.pddl-lite"), "expected a Program or an Engine"),
        (lambda e: prodsys.plan(e, goal=["open"]), "expected the goal as text"),
    ],
)
def test_a_slip_is_named_and_does_no_harm(engine, call, message):
    with pytest.raises(InputError, match=message):
        call(engine)
    assert engine.run().output == OUTPUT


@pytest.mark.skipif(not kernels.compiled(), reason="only C can overflow its stack")
def test_very_many_requests_are_freed_without_recursion():
    engine = Engine(prodsys.parse("relation p(x)\nrelation q(x)"))
    engine.add_all("p", zip(range(400_000)))
    engine.change("forall (p(?x): q(?x % 10))")
    assert len(engine.facts("q")) == 10
