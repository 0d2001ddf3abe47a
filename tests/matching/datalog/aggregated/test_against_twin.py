"""After any changes, the facts are those that plain iteration settles on, and that a new engine has."""

import networkx as nx
import pytest
from hypothesis import note

import prodsys
from prodsys import Engine, RunError
from tests.matching.datalog.aggregated.spellings import DECLARED, GUARDED, PATHS, ROLL_UPS
from tests.twins.aggregated import IteratedWorld, Unsettled
from tests.twins.matcher import NoValue
from tests.twins.seeds import seeded

SPELLINGS = ROLL_UPS | GUARDED | PATHS


def random_fact(rng, name):
    """Most edges go down, so that some graphs have no cycle."""
    low, high = sorted(rng.sample(range(6), 2))
    ends = rng.choice([(high, low)] * (3 if name in PATHS else 10) + [(low, high), (low, high), (low, low)])
    edge = "e", (*ends, rng.choice((0, 0, 1, 1, 2, 3, 4, -1)))
    return rng.choice([edge] * 4 + [("n", (rng.randrange(6), rng.randint(1, 3)))] * 2 + [("off", (low,))])


def text_of(facts, sign=""):
    return [f"{sign}{relation}({', '.join(map(str, row))})" for relation, row in facts]


def contents(engine):
    return {(name, tuple(fact)) for name in engine.program.relations for fact in engine.facts(name)}


def has_cycle(facts):
    nodes = {row[0] for relation, row in facts if relation == "n"}
    graph = nx.DiGraph(row[:2] for relation, row in facts if relation == "e" and nodes.issuperset(row[:2]))
    return not nx.is_directed_acyclic_graph(graph)


def outcome(work):
    try:
        return work()
    except (RunError, Unsettled, NoValue, ZeroDivisionError, ValueError) as error:
        return error


def afresh(program, facts):
    engine = Engine(program)
    engine.change(", ".join(text_of(facts)) or "not off(9)")
    return contents(engine)


def check_reasons(engine, rng):
    """No fact stands among its own premises, and each has a reason."""
    for fact in rng.sample(engine.facts("v"), min(2, len(engine.facts("v")))):
        pending = [(engine.why(fact), ())]
        for why, above in pending:
            assert why.how in ("derived", "added") and repr(why.fact) not in above
            pending += [(premise, (*above, repr(why.fact))) for premise in why.premises]
        every = engine.why(fact, all=True)
        assert set(every.heights()) == set(every.walk())  # it ends, so the premises are well founded
        assert all(step.holds and step.how in ("derived", "added") for step in every.walk())
        assert bool(every.others) == any("more reason" in line for line in pending[0][0].omitted)


@pytest.mark.parametrize("name", SPELLINGS)
@seeded(0.02)
def test_random_changes(name, rng):
    program = prodsys.parse(DECLARED + SPELLINGS[name])
    engine, facts = Engine(program), []
    for step in range(12):
        gone = rng.sample(facts, min(len(facts), rng.choice((0, 1, 1, 2))))
        new = [random_fact(rng, name) for _ in range(rng.choice((0, 1, 2)) if step else 6)]
        new += [] if step else [("n", (each, rng.randint(1, 3))) for each in range(6) if rng.random() < 0.7]
        after = list(dict.fromkeys([*(fact for fact in facts if fact not in gone), *new]))
        effects, before = ", ".join(text_of(gone, "not ") + text_of(new)) or "not off(9)", contents(engine)
        note(effects)
        error = outcome(lambda: engine.change(effects))  # noqa: B023
        fresh = outcome(lambda: afresh(program, rng.sample(after, len(after))))  # noqa: B023
        is_cycle = error is not None and "depends on itself" in error.message
        if name in ROLL_UPS:
            assert is_cycle == has_cycle(after)
        elif is_cycle:
            assert name in GUARDED and (has_cycle(after) or name == "with a closure")
        if not is_cycle:
            expected = outcome(lambda: set(IteratedWorld(program, after).facts))  # noqa: B023
            assert isinstance(expected, Exception) if error else contents(engine) == expected
        assert isinstance(fresh, RunError) if error else contents(engine) == fresh
        if error:
            assert contents(engine) == before
        else:
            facts = after
        if rng.random() < 0.1:
            engine = engine.copy()
        if rng.random() < 0.2:
            check_reasons(engine, rng)
