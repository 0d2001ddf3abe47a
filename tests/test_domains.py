"""Every shipped domain is free of warnings and gives its right answer."""

from itertools import pairwise
from pathlib import Path

import pytest
import yaml

import prodsys
from prodsys.files import shipped_folder

DOMAINS = {path.stem: path for path in sorted(Path(shipped_folder("domains")).iterdir())}
CHEAPEST = {
    "air_cargo": 6,
    "blocks": 4,
    "briefcase": 5,
    "delivery": 15,
    "doubling": 8,
    "eight_puzzle": 31,
    "greenhouse": 13,
    "jugs": 6,
    "locked_out": None,
    "maze": 10,
    "monkey": 4,
    "plateau": 7,
    "ridge": 6,
    "route": 7,
    "shopping": 6,
    "spare_tyre": 3,
    "sussman": 6,
    "three_places": 7,
}


def files_of(name):
    path = DOMAINS[name]
    return sorted({*path.glob("*.pddl*")} - {*path.glob("test_*")}) if path.is_dir() else [path]


def load(name, **constants):
    return prodsys.load(*files_of(name), constants=constants)


def test_every_planning_domain_has_a_known_answer():
    planned = {name for name in DOMAINS if load(name).operators and not load(name).players}
    assert planned == {*CHEAPEST, "fleet", "migration", "battery_robots", "runbook", "delivery_round"}


@pytest.mark.parametrize("name", DOMAINS)
def test_it_has_no_warnings_and_starts_with_a_sentence(name):
    assert load(name).warnings == ()
    first = files_of(name)[0].read_text("utf-8").partition("\n")[0]
    assert first[:2] in ("# ", "; ") and first[2].isupper() and first.endswith(".")


@pytest.mark.parametrize(("name", "cost"), CHEAPEST.items())
def test_a_plan_is_found_where_there_is_one(name, cost):
    # The planner's own tests prove the cheapest plans; the 8-puzzle's takes long uncompiled.
    optimal = name != "eight_puzzle"
    result = prodsys.plan(load(name), optimal=optimal)
    if cost is None:
        assert result.status == "unsolvable"
    else:
        assert prodsys.validate(load(name), result.plan).cost == result.cost
        assert result.cost == cost if optimal else result.cost >= cost


@pytest.mark.parametrize("name", ["car", "houseplant", "triage"])
def test_an_expert_system_passes_tests_that_cover_it(name):
    result = prodsys.run_tests(prodsys.load(DOMAINS[name] / f"test_{name}.pddl-lite"), coverage=True)
    assert result.status == "passed", str(result)
    assert result.coverage.unfired == ()
    assert result.coverage.underived == ()


def test_fleet():
    """Its cheapest plan is not known."""
    result = prodsys.plan(load("fleet"), goal="lies(k0, p17)", heuristic="ff")
    assert (result.status, result.stats["numbers"]) == ("solved", 3)


def test_migration():
    """The copies need 35 hours on two links, and the optimum is 37."""
    result = prodsys.plan(load("migration"))
    assert 37 <= prodsys.validate(load("migration"), result.plan).makespan == result.makespan <= 41


def test_runbook():
    """Eight services have data: two may go offline for a dump, and the others take two steps to move."""
    result = prodsys.plan(load("runbook"))
    methods = [node.method for tree in result.decomposition for node in tree.walk()]
    assert (methods.count("by_dump"), methods.count("by_replica"), result.cost) == (2, 6, 12 * 2 + 2 + 6 * 2)


def test_delivery_round():
    """The first method that works takes the long road to the school."""
    assert [prodsys.plan(load("delivery_round"), optimal=each).cost for each in (False, True)] == [25, 23]


def test_battery_robots():
    result = prodsys.plan(load("battery_robots"))
    charges = [times for step, times in zip(result.plan, result.schedule, strict=True) if step.name == "recharge"]
    assert all(start + duration <= later for (start, duration), (later, _) in pairwise(charges))
    assert 33 <= result.makespan < sum(duration for _, duration in result.schedule)


def test_triage():
    engine = prodsys.Engine(load("triage"))
    assert engine.run().output == ["urgent: Zoë", "isolate: Omar", "still waiting: 2"]
    wards = {patient.name: patient.ward for patient in engine.facts("patient")}
    assert wards == {"Zoë": "emergency", "Omar": "isolation", "Ines": "waiting", "Kai": "waiting"}


def test_closure():
    assert prodsys.Engine(load("closure", n=30)).run().output == [str(30 * 29 // 2)]


def test_counter():
    result = prodsys.Engine(load("counter")).run()
    assert (result.status, result.firings) == ("goal", 1000)


def test_seating():
    engine = prodsys.Engine(load("seating"))
    assert engine.run()[:2] == ("halted", 167)
    seats, guests = zip(*sorted(engine.facts("table")), strict=True)
    assert list(seats) == sorted(guests) == list(range(1, 17))
    for left, right in pairwise(guests):
        assert engine.query("guest(?left, ?a, ?hobby), guest(?right, ?b, ?hobby), ?a != ?b", left=left, right=right)


@pytest.fixture(scope="module")
def car():
    return load("car")


# The fault, and each question that should be asked, in order: a part of its prompt, then the answer.
CONSULTATIONS = [
    ("starter_drive", "engine do=whirs"),
    ("no_fuel", "engine do=cranks, gauge=empty"),
    ("no_fuel", "engine do=stalls, gauge=low, slope=yes"),
    ("terminals", "engine do=clicks, terminals=no"),
    ("interlock", "engine do=silent, headlights=bright, gearbox=manual, clutch=no"),
    ("immobiliser", "engine do=silent, headlights=bright, gearbox=automatic, selector=yes, padlock=yes"),
    ("starter_circuit", "engine do=silent, headlights=bright, gearbox=manual, clutch=yes, padlock=no"),
    ("drained_battery", "engine do=silent, headlights=dim, terminals=yes, volts=11.2, left on=yes"),
    ("worn_battery", "engine do=slow, terminals=yes, volts=12, left on=no, days=2, battery light=no, years=7"),
    ("current_leak", "engine do=slow, terminals=yes, volts=12, left on=no, days=2, battery light=no, years=1"),
    ("cold", "engine do=slow, terminals=yes, volts=12.5, Celsius=-22"),
    ("main_cable", "engine do=silent, headlights=off, terminals=yes, volts=12.6, years=2"),
    ("starter_motor", "engine do=clicks, terminals=yes, volts=12.6, years=2"),
    ("wrong_fuel", "engine do=stalls, gauge=plenty, padlock=no, refuelling=yes"),
    ("timing_belt", "engine do=cranks, gauge=low, slope=no, padlock=no, faster=yes"),
    ("pump_fuse", "engine do=cranks, gauge=plenty, padlock=no, refuelling=no, faster=no, hum=no, fuse=yes"),
    ("ignition", "engine do=cranks, gauge=plenty, padlock=no, refuelling=no, faster=no, hum=yes, smell=no"),
]


@pytest.mark.parametrize(("fault", "dialogue"), CONSULTATIONS, ids=[fault for fault, _ in CONSULTATIONS])
def test_a_consultation_asks_only_what_matters(car, fault, dialogue):
    script = [entry.split("=") for entry in dialogue.split(", ")]

    def answer(question):
        words, reply = script.pop(0)
        assert words in question
        return reply

    engine = prodsys.Engine(car, ask=answer)
    output = engine.run().output
    assert (engine.facts("fault"), script) == ([(fault,)], [])
    assert output[0].startswith("Most likely")
    assert output[-1].startswith("Do not try") == (fault in ("wrong_fuel", "timing_belt"))


def test_the_answers_file_has_just_the_questions_that_are_asked(car):
    answers = yaml.safe_load((DOMAINS["car"] / "answers.yaml").read_text("utf-8"))
    engine = prodsys.Engine(car, ask=answers.pop)
    engine.run()
    assert (engine.facts("fault"), answers) == ([("alternator",)], {})


def test_every_consultation_ends_at_its_one_fault_and_every_rule_has_a_use(car):
    samples = {"bool": (True, False), "float": (11.5, 12.6), "int": (-20, 1, 30)}
    pending, faults, fired = [[]], set(), set()

    def answer(question):
        assert not engine.facts("fault")
        if len(given) < len(script):
            given.append(script[len(given)])
        else:
            first, *others = question.choices or samples[question.type]
            pending.extend([*given, other] for other in others)
            given.append(first)
        return given[-1]

    engine = prodsys.Engine(car, ask=answer)
    engine.listen(lambda event: fired.add(getattr(event, "rule", None)))
    while pending:
        script, given = pending.pop(), []
        engine.reset()
        engine.run()
        (fault,) = engine.facts("fault")
        faults.add(fault.name)
        assert len(given) <= 8
    assert faults == {remedy.fault for remedy in engine.facts("remedy")}
    assert fired >= {rule.name for rule in car.rules}


def test_bill_of_materials():
    engine = prodsys.Engine(load("bill_of_materials"))
    assert engine.run().output[0] == "20 x bicycle at 525.35 = 10,507.00, in 26 days"
    # Two each for 8 headsets, 15 hubs and 20 bottom brackets, less 40 in stock.
    assert engine.query("short(bearing, ?n)") == [{"n": 46}]
    engine.modify(engine.facts("part", name="bearing")[0], price=1.25)
    assert str(engine.facts("cost", name="bicycle")[0].each) == "526.15"  # it has eight
