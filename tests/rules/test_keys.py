"""An engine has at most one fact for a key, however the facts come."""

import pickle
from datetime import datetime
from decimal import Decimal
from functools import partial

import pytest

import prodsys
from prodsys import Engine, InputError, RunError
from tests.twins.seeds import seeded

SEATS = """relation seat(number: int, who: string) key number
facts seat(1, ann), seat(2, bo)
operator sit(?n: int, ?w: string) if ?n in 1..3, ?w in [cy] then seat(?n, ?w)
"""
AT_FIRST = [("seat", (1, "ann")), ("seat", (2, "bo"))]


def engine_of(text, **options):
    return Engine(prodsys.parse(text, name="p"), **options)


def message_of(action, kind=RunError):
    with pytest.raises(kind) as caught:
        action()
    return caught.value.message


def test_two_rules_are_named_and_the_second_firing_is_undone():
    engine = engine_of("""relation decision(application: int, verdict: string) key application
rule good priority 1 if true then decision(2, accept)
rule poor if true then decision(2, decline), letter(2)""")
    for _ in range(2):
        assert message_of(engine.run) == (
            "decision has two facts for the key application = 2: decision(2, accept), asserted by rule good at p:2,"
            " and decision(2, decline), asserted by rule poor at p:3"
        )
        assert engine.base_facts() == [("decision", (2, "accept"))]
    engine.change("not decision(2, _)")
    assert engine.run().firings == 1
    assert engine.base_facts() == [("decision", (2, "decline")), ("letter", (2,))]


@pytest.mark.parametrize(
    ("action", "second"),
    [
        (lambda engine: engine.add("seat", 1, "cy"), "seat(1, cy), added now"),
        (lambda engine: engine.add_all("seat", [(3, "di"), (1, "cy")]), "seat(1, cy), added now"),
        (lambda engine: engine.change("seat(3, di), seat(1, cy)"), "seat(1, cy), asserted by the change"),
        (lambda engine: engine.apply(("sit", (1, "cy"))), "seat(1, cy), asserted by operator sit at p:3"),
        (lambda engine: engine.modify(engine.facts("seat")[1], number=1), "seat(1, bo), asserted by this modify"),
    ],
)
def test_a_change_from_python_is_refused_whole(action, second):
    for engine in (engine_of(SEATS), engine_of(SEATS).copy()):
        assert message_of(partial(action, engine)).endswith(f"seat(1, ann), given at p:2, and {second}")
        assert engine.base_facts() == AT_FIRST


def test_a_commit_is_judged_by_its_net_result():
    engine = engine_of(
        SEATS + "rule swap if seat(1, ann) as ?a, seat(2, _) as ?b then modify ?a(number=2), modify ?b(number=1)"
    )
    engine.add("seat", 1, "ann")
    engine.run()
    engine.change("seat(1, cy), not seat(1, bo)")
    assert sorted(engine.base_facts()) == [("seat", (1, "cy")), ("seat", (2, "ann"))]


def test_an_answer():
    engine = engine_of(
        SEATS + 'rule who if true then ask seat(1, _) "Who?", seat(3, di), ask seat(3, _) "And?"', ask=lambda _: "cy"
    )
    assert "asserted by rule who at p:4" in message_of(engine.run)
    assert engine.base_facts() == AT_FIRST


def test_equal_numbers_are_one_key_and_true_is_no_number():
    engine = engine_of("relation r(k: any, v: int) key k\nfacts r(1, 1), r(true, 2)")
    assert "k = 1" in message_of(lambda: engine.add("r", 1.0, 3))


def test_a_key_of_several_fields_or_of_all():
    engine = engine_of("relation r(a: int, v: int, b: int) key b, a\nrelation s(a: int) key a")
    engine.add_all("r", [(1, 0, 1), (1, 0, 2), (2, 0, 1)])
    engine.add_all("s", [(1,), (1,), (2,)])
    assert "the key a = 1, b = 2: r(1, 0, 2), added earlier" in message_of(lambda: engine.add("r", 1, 5, 2))


def test_a_relation_that_is_added_later():
    engine = engine_of(SEATS)
    engine.add_rule("relation count_of(k: int, n: int) key k\nrule r if seat(?n, _) then count_of(0, ?n)")
    assert "count_of has two facts" in message_of(engine.run)


BANDS = """relation band(who: string, name: string) key who
derive band(?w, young) if age(?w, ?a), ?a <= 25
derive band(?w, old) if age(?w, ?a), ?a >= 25
relation age(who: string, years: int)
"""


def test_derived_facts_name_their_statements():
    engine = engine_of(BANDS + "facts age(ann, 20)")
    engine.modify(engine.facts("age")[0], years=30)
    for action in (lambda: engine.add("age", "bo", 25), lambda: engine_of(BANDS + "facts age(bo, 25)")):
        message = message_of(action)
        assert "band(bo, young), derived at p:2" in message
        assert "band(bo, old), derived at p:3" in message
    assert engine.query("band(?w, ?b)") == [{"w": "ann", "b": "old"}]


def test_saved_facts_that_break_a_new_key(tmp_path):
    old = engine_of(SEATS.replace(" key number", ""))
    old.add("seat", 1, "cy")
    old.save(tmp_path / "case.json")
    engine = engine_of(SEATS)
    message = message_of(lambda: engine.load(tmp_path / "case.json"), InputError)
    assert "seat(1, ann)" in message
    assert "seat(1, cy)" in message
    assert engine.base_facts() == AT_FIRST


@seeded(0.3)
def test_against_an_engine_without_keys(rng):
    """The twin takes each change on a copy, and looks at every pair of facts."""
    text = """relation edge(a: int, b: int, w: int){}
relation reach(a: int, b: int, w: int){}
derive reach(?a, ?b, ?w) if edge(?a, ?b, ?w)
derive reach(?a, ?c, ?w) if reach(?a, ?b, ?w), edge(?b, ?c, _)"""
    keys = {"edge": rng.choice([(0,), (0, 1)]), "reach": (0, 1)}
    engine = engine_of(text.format(*(f" key {', '.join('ab'[c] for c in key)}" for key in keys.values())))
    twin = engine_of(text.format("", ""))

    def content(each):
        return {name: sorted(map(tuple, each.facts(name))) for name in keys}

    for _ in range(15):
        effects = [f"not edge{row}" for row in content(twin)["edge"] if rng.random() < 0.3]
        effects += (f"edge{rng.randrange(4), rng.randrange(4), rng.randrange(2)}" for _ in range(rng.randint(1, 2)))
        trial = twin.copy()
        trial.change(", ".join(effects))
        if all(
            len({tuple(row[c] for c in keys[name]) for row in rows}) == len(rows)
            for name, rows in content(trial).items()
        ):
            engine.change(", ".join(effects))
            twin = trial
        else:
            with pytest.raises(RunError, match="two facts"):
                engine.change(", ".join(effects))
        assert content(engine) == content(twin)


def test_an_answer_to_a_proof():
    engine = engine_of(
        """relation lives(who: string, town: string) key who
facts lives(ann, oslo)
askable lives(?who, ?town) f"Does {?who} live in {?town}?"
""",
        ask=lambda _: True,
    )
    assert engine.prove("lives(ann, lima)").asked == []  # the key settles it
    engine.prove("lives(bo, lima)")
    engine.change("not lives(bo, _), lives(bo, rome)")
    message = message_of(lambda: engine.answer("Does bo live in lima?", True))
    assert "lives(bo, rome)" in message and "lives(bo, lima), answered at p:3" in message
    assert engine.facts("lives") == [("ann", "oslo"), ("bo", "rome")]


def test_a_loaded_or_pickled_engine_knows_who_made_a_fact(tmp_path):
    text = SEATS + "rule third then seat(3, di)"
    engine, loaded = engine_of(text), engine_of(text)
    engine.run()
    engine.save(tmp_path / "case.json")
    loaded.load(tmp_path / "case.json")
    for each in (loaded, pickle.loads(pickle.dumps(engine))):
        assert "seat(3, di), asserted by rule third" in message_of(partial(each.add, "seat", 3, "ed"))
        assert "seat(1, ann), given at p:2" in message_of(partial(each.add, "seat", 1, "ed"))


def test_a_value_that_improves_through_min_is_one_fact():
    engine = engine_of("""relation best(town: string, km: int) key town
facts road(a, b, 5), road(b, c, 1), road(c, a, 1), place(a), place(b), place(c)
derive route(a, 0) if true
derive route(?b, ?d + ?km) if best(?a, ?d), road(?a, ?b, ?km)
derive best(?b, ?m) if place(?b), ?m = min(?d for route(?b, ?d))""")
    engine.add("road", "a", "b", 2)
    assert sorted(map(tuple, engine.facts("best"))) == [("a", 0), ("b", 2), ("c", 3)]


def test_equal_decimals_and_moments_are_one_key():
    engine = engine_of("relation r(price: decimal, at: datetime, v: int) key price, at")
    engine.add("r", Decimal("1.50"), datetime.fromisoformat("2024-03-01T10:00+01:00"), 1)
    assert "two facts" in message_of(lambda: engine.add("r", 1.5, datetime.fromisoformat("2024-03-01T09:00Z"), 2))


@pytest.mark.parametrize("statement", ["derive tax(?w, ?r) if {}", "rule r if {} then tax(?w, ?r)"])
def test_two_facts_of_one_statement_have_their_premises(statement):
    text = "relation tax(who: string, r: int) key who\nfacts band(0, 9, 1), band(9, 20, 2), pay(ann, 9)\n"
    text += statement.format("pay(?w, ?p), band(?lo, ?hi, ?r), ?p in ?lo..?hi")
    message = message_of(lambda: engine_of(text).run())
    assert "at p:3 from pay(ann, 9) and band(0, 9, 1)" in message
    assert "at p:3 from pay(ann, 9) and band(9, 20, 2)" in message
