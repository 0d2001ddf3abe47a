"""`to_dict()` gives what `--json` prints, in the types of `json.loads`."""

import json
from datetime import date
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import pytest

import prodsys
from prodsys import games, search
from tests.rules.clinic import after_run, engine_of

DOMAINS = Path(__file__).parents[2] / "domains"
BLOCKS, ROUTE, QUEENS, NIM, LOCKED, COUNTER = (
    str(DOMAINS / f"{name}.pddl-lite") for name in ("blocks", "route", "queens", "nim", "locked_out", "counter")
)


def form(result):
    data = result.to_dict()
    assert repr(json.loads(json.dumps(data, allow_nan=False))) == repr(data)
    return data


def without(data, *keys):
    if isinstance(data, list):
        return [without(each, *keys) for each in data]
    return {key: without(each, *keys) for key, each in data.items() if key not in keys} if type(data) is dict else data


@pytest.mark.parametrize(
    ("arguments", "call", "extra"),
    [
        (["run", COUNTER, "--limit", "2"], lambda program: prodsys.Engine(program).run(2), ["facts"]),
        (["plan", ROUTE], prodsys.plan, []),
        (["plan", LOCKED], prodsys.plan, []),
        (["plan", BLOCKS, "--relax"], lambda program: prodsys.plan(program, relax=True), []),
        (["audit", ROUTE, "--against", "blind"], lambda p: prodsys.audit(p, against="blind"), ["heuristic"]),
        (["compare", ROUTE, "--method", "astar"], lambda program: prodsys.compare(program, ["astar"]), []),
        (["solve", QUEENS], prodsys.solve, []),
        (["play", NIM, "--best", "--depth", "2"], lambda program: prodsys.best_move(program, depth=2), ["turn"]),
    ],
)
def test_a_result_is_what_its_command_prints(data, arguments, call, extra):
    printed = without(data(*arguments)[1], "stats", "warnings", *extra)
    assert without(form(call(prodsys.load(arguments[1]))), "stats") == printed


@pytest.mark.parametrize("command", ["validate", "repair"])
@pytest.mark.parametrize("skipped", [0, 1])
def test_so_is_a_verdict_on_a_plan(data, tmp_path, command, skipped):
    program = prodsys.load(ROUTE)
    steps = prodsys.plan(program).plan[skipped:]
    (tmp_path / "plan").write_text("\n".join(map(str, steps)))
    printed = without(data(command, ROUTE, "--plan", str(tmp_path / "plan"))[1], "stats", "warnings")
    assert without(form(getattr(prodsys, command)(program, steps)), "stats") == printed


def test_so_are_explanations_and_firings(data):
    arguments = "--limit", "1", "--trace", "--why", "counter(1)", "--why-not", "counter(0)"
    printed, engine, firings = data("run", COUNTER, *arguments)[1], prodsys.Engine(prodsys.load(COUNTER)), []
    engine.listen(firings.append, trace=True)
    engine.run(1)
    assert [form(firing) for firing in firings] == printed["trace"] != []
    assert [form(engine.why("counter(1)"))] == printed["why"]
    assert [form(engine.why_not("counter(0)"))] == printed["why_not"]


def test_results_that_no_command_prints():
    engine, events = engine_of("relation due(on: date, paid: bool)\nrule chase if due(?d, _) then late(?d)"), []
    engine.listen(events.append)
    engine.add("due", date(2024, 3, 1), False)
    assert form(events[0]) == {"removed": [], "added": [["due", "2024-03-01", False]]}
    assert form(engine.agenda()[0])["bindings"] == {"d": "2024-03-01"}
    assert form(engine.run(stop_before=["chase"]))["pending"] == form(engine.agenda()[0])
    route = prodsys.load(ROUTE)
    assert form(prodsys.relax(route, prodsys.plan(route).plan))["stages"] == [[0], [1], [2]]
    solution = next(prodsys.solutions(prodsys.load(QUEENS)))
    assert form(solution) == solution
    match = games.Match(games.Referee(prodsys.load(NIM)), {"a": {"method": "random"}, "b": {"method": "random"}})
    assert [form(score)["games"] for score in match.run()] == [2, 2]
    assert form(match.played[0])["moves"] == [[move.name, *move.arguments] for move in match.played[0].moves]


class Space:
    def __init__(self, *states):
        self.start, self._states = states[0], states

    def successors(self, state):
        return [("on", after, 1) for before, after in pairwise(self._states) if before is state]

    def is_goal(self, state):
        return state is self._states[-1]


def test_states_of_ones_own_lose_nothing():
    third = Decimal(1) / 3
    space = Space((1, frozenset("ba")), float("inf"), Decimal("12.10"), third, range(2))
    assert form(search.find(space))["states"] == [[1, ["a", "b"]], "inf", 12.1, str(third), "range(0, 2)"]
    assert form(search.maximize(space, lambda state: state == float("inf")))["state"] == "inf"
    assert form(search.audit(space, lambda _: 9))["counter_examples"]["admissible"]["estimate"] == 9


def test_depth_is_no_limit():
    engine = after_run("facts n(0)\nrule up if n(?i) as ?n, ?i < 3000 then retract ?n, n(?i + 1)")
    steps = form(engine.why("n(3000)"))["steps"]
    assert (len(steps), steps[-1]["how"]) == (3001, "given")
    deep = ()
    for _ in range(3000):
        deep = (deep,)
    state, depth = search.find(Space(deep)).to_dict()["states"][0], 0
    while state:
        state, depth = state[0], depth + 1
    assert depth == 3000
