"""A damaged or edited file is refused, and changes nothing; or else it gives an engine that works."""

import copy
import json

import pytest

from prodsys import Engine, InputError, RunError, parse
from tests.twins.seeds import seeded

PROGRAM = parse("""
relation order(id: int, total: float, status: string = new, due: date = none)
facts order(1, 10.5), order(2, 900), link(a, b), link(b, c), link(c, b), stale
derive reach(?y) if link(a, ?y)
derive reach(?y) if reach(?x), link(?x, ?y)
derive large(?i) if order(id=?i, total=?t), ?t > 100
rule hold priority 2 if order(id=?i, status=new) as ?o, large(?i) then modify ?o(status=held), not stale, seen
rule visit priority 1 if reach(?x), ?k in 1..2, not link(?x, a) then visited(?x, ?k), seen
rule total if ?s = sum(?t for order(total=?t)) then print(?s)
rule cut priority -1 if link(a, ?y) as ?l, not cut(?y) then retract ?l, link(a, c), cut(?y), cut(c)
""")
ODD = [0, 1, 2, 3, 7, 12, 25, -1, 2**31, 2**63, 10**30, 1.5, True, None, "", "a", "?x", "order", "reach", [], [[]], {}]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    engine, path = Engine(PROGRAM), tmp_path_factory.mktemp("damage") / "case.json"
    engine.run(7)
    engine.save(path)
    return path, json.loads(path.read_text())


def relation(document, name):
    return next(each for each in document["facts"] if each["relation"] == name)


def rule(document, name):
    return next(each for each in document["rules"] if each["name"] == name)


def put(container, key, value):
    container[key] = value


FAULTS = {
    "`clock` of the case is missing": lambda d: d.pop("clock"),
    "`present` of relation order has a number": lambda d: put(d, "clock", 3),
    "`clock` of the case has a number": lambda d: put(d, "clock", 2**62),
    "does not start with main": lambda d: put(d, "focus", []),
    "`strategy` of the case is unknown": lambda d: put(d, "strategy", "deep"),
    "entry 1 in `present` of relation order is not a list of 6": lambda d: relation(d, "order")["present"][0].pop(),
    "not in order of age": lambda d: relation(d, "order")["present"].reverse(),
    "two facts have the age": lambda d: put(relation(d, "order")["present"][0], 0, 2),
    "NaN is not a value": lambda d: put(relation(d, "order")["present"][0], 3, float("nan")),
    "Invalid isoformat": lambda d: put(relation(d, "order")["present"][0], 5, {"date": "soon"}),
    "a list is not a value": lambda d: put(relation(d, "order")["present"][0], 2, [1]),
    "many is not of type float": lambda d: put(relation(d, "order")["present"][0], 3, "many"),
    "the relation link twice": lambda d: d["facts"].append(relation(d, "link")),
    "fired on a fact of order": lambda d: relation(d, "order")["past"].clear(),
    "given facts are not there": lambda d: relation(d, "order")["present"].pop(0),
    "no firing in cycle 1": lambda d: d["rules"].remove(rule(d, "hold")),
    "older than its facts": lambda d: put(rule(d, "hold")["firings"][0], 1, 0),
    "`departures` has the age": lambda d: d["departures"].insert(0, d["departures"][0]),
    "`history` is not as": lambda d: put(d, "history", {"horizons": 7}),
    "`statements` of relation large has a number": lambda d: put(relation(d, "large")["statements"][0], 2, 10**6),
    "is not a time and a cause": lambda d: put(relation(d, "large"), "revised", [1, []]),
    "two facts have the age 3": lambda d: relation(d, "stale")["denied"].append([3, 0]),
    "reads formats up to 2": lambda d: d.update(version=3, facts=None),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(saved, message):
    path, document = saved[0], copy.deepcopy(saved[1])
    FAULTS[message](document)
    path.write_text(json.dumps(document))
    engine = Engine(PROGRAM)
    engine.step()
    before = engine.base_facts(), engine.agenda()
    with pytest.raises(InputError, match=message) as caught:
        engine.load(path)
    assert caught.value.position.file == str(path)
    assert (engine.base_facts(), engine.agenda()) == before


def test_its_layout_and_the_order_of_its_keys_do_not_matter(saved):
    path, document = saved
    path.write_bytes(json.dumps(document, indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig"))
    engine = Engine(PROGRAM)
    engine.load(path)
    engine.save(path)
    assert json.loads(path.read_text()) == document


def test_derived_facts_are_not_taken_from_the_file(saved):
    path, document = saved[0], copy.deepcopy(saved[1])
    relation(document, "large")["present"][0][2] = 1
    path.write_text(json.dumps(document))
    engine = Engine(PROGRAM)
    engine.load(path)
    assert engine.facts("large") == [(2,)]


def test_yaml_makes_no_python_objects(tmp_path):
    (tmp_path / "f.yaml").write_text(f"format: !!python/object/apply:os.mkdir [{tmp_path / 'made'}]")
    with pytest.raises(InputError, match="this is not YAML"):
        Engine(PROGRAM).load(tmp_path / "f.yaml")
    assert not (tmp_path / "made").exists()


def places(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
        yield part, key
        yield from places(part[key])


@seeded(1.5)
def test_any_edit(saved, rng):
    path, document = saved[0], copy.deepcopy(saved[1])
    for _ in range(rng.choice((1, 1, 2))):
        (part, key), (other, its_key) = rng.sample(list(places(document)), 2)
        match rng.randrange(5):
            case 0:
                del part[key]
            case 1:
                part[key] = copy.deepcopy(other[its_key])
            case 2 | 3 if type(part[key]) is int:
                part[key] += rng.choice((-3, -2, -1, 1, 2, 3))
            case _:
                part[key] = copy.deepcopy(rng.choice(ODD))
    path.write_text(json.dumps(document))
    engine = Engine(PROGRAM)
    before = engine.base_facts()
    try:
        engine.load(path, reference="saved")
    except (InputError, RunError):
        assert engine.base_facts() == before
        return
    engine.run(20)
    for name in PROGRAM.relations:
        assert all(engine.why(fact).to_dict() for fact in engine.facts(name))
    assert engine.why_not("stale").to_dict()
    engine.change("not link(a, _)")
    assert engine.facts("reach") == []
    engine.save(path)
    Engine(PROGRAM).load(path)
