"""The searches that take turns: their verdicts, ever better plans, and several processes."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from random import Random
from unittest.mock import patch

import pytest

import prodsys
from prodsys.limits import Meter, memory_in_use
from prodsys.planning.portfolio import analyses, anytime, components, improving, optimal, parallel, satisficing
from prodsys.planning.portfolio.outcomes import SearchOutcome
from prodsys.planning.statistics import SearchStatistics
from tests.twins.ground import Ground
from tests.twins.seeds import seeded

DOMAINS = Path(__file__).parents[3] / "domains"
# Greedy search takes the costly road, as it has fewer steps; the switches make the space too large to search blindly.
DETOUR = """
const n = 24
facts at(0)
operator fly cost 100 if at(0) then at(9), not at(0)
operator walk(?to: 1..9) if at(?to - 1) then at(?to), not at(?to - 1)
operator flip(?s: 1..n) then on(?s)
goal at(9), forall (?s in 1..n: on(?s))
"""
# More pigeons than holes: no technique here sees that, so the search goes on and on.
PIGEONS = """
facts forall (?h in 1..19: free(?h))
operator house(?p: 1..20, ?h: 1..19) if free(?h), not housed(?p) then housed(?p), not free(?h)
goal forall (?p in 1..20: housed(?p))
"""


@contextmanager
def short_turns():
    """One state a turn. The kernels report their work only in large batches, so each look at it counts as some."""
    looks = count()
    spent = property(lambda statistics: Meter.spent.fget(statistics) + 10 * next(looks))
    with patch.multiple(components, TURN=15, STEPS=1), patch.object(SearchStatistics, "spent", spent):
        yield


@seeded(0.5)
def test_every_aim_is_met_when_the_turns_are_so_short_that_all_searches_get_some(rng):
    ground = Ground(rng, conditional=rng.random() < 0.3)
    with (
        short_turns(),
        patch.multiple(satisficing, _HEAD_START=0, _BEFORE_MUTEXES=0, _FIRST_RESTART=50, _FOR_LOOKAHEAD=1e-4),
        patch.object(optimal, "_HEAD_START", 1),
        patch.object(analyses.TaskAnalyses, "work_for_mutexes", lambda _: float("inf") if ground.effects else 0),
        patch.object(anytime, "_FIRST_ROUND", 500),
        patch.multiple(improving, _MOST_EFFORT=2000, _FIRST_EDGES=1, _MOST_EDGES=3),
    ):
        for aim in ("first", "optimal", "anytime"):
            worker_count = rng.choice([1, 1, 2, 4])
            found = list(
                filter(None, anytime.outcomes(ground.analyses(), aim, rng.randrange(worker_count), worker_count))
            )
            assert found[-1].is_proved or (aim == "first" and ground.optimum is not None)
            for outcome in found:
                assert (outcome.moves is None) == (ground.optimum is None)
                if outcome.moves is not None:
                    assert ground.cost_of(outcome.moves) == ground.optimum or not outcome.is_proved


@pytest.mark.parametrize("costs", [(2**50 - 1, 2**50 - 4), (0.999999999999996, 0.999999999999992)])
@pytest.mark.parametrize("heuristic", [None, "max", "lmcut"])
def test_costs_that_barely_differ_are_told_apart(costs, heuristic):
    text = f"""
facts at(s)
operator direct cost {costs[0]} if at(s) then at(g), not at(s)
operator aside cost 0 if at(s) then at(m), not at(s)
operator onward cost {costs[1]} if at(m) then at(g), not at(m)
goal at(g)
"""
    assert prodsys.plan(prodsys.parse(text), optimal=True, heuristic=heuristic).cost == costs[1]


def test_mutexes_are_not_sought_where_their_tables_would_not_fit():
    analyses = Ground(Random(0)).analyses()
    assert analyses.work_for_mutexes() < float("inf")
    analyses.statistics.budget.memory_limit = 1
    assert analyses.work_for_mutexes() == float("inf")


@pytest.mark.parametrize(("memory", "searches"), [(None, 2), (1, 1)])
def test_the_race_goes_on_with_one_search_where_memory_is_short(memory, searches):
    program = prodsys.load(DOMAINS / "maze.pddl-lite")
    with (
        short_turns(),
        patch.object(optimal, "_HEAD_START", 0),
        patch.object(analyses.TaskAnalyses, "work_for_mutexes", lambda _: float("inf")),
        patch.object(prodsys.Budget, "check"),
    ):
        result = prodsys.plan(program, optimal=True, budget=prodsys.Budget(None, memory))
    assert (result.cost, result.optimal) == (10, True)
    assert sum(name.startswith("A*") for name in result.stats["phases"]) == searches


def test_ctrl_c_ends_an_anytime_call_with_the_best_plan_so_far():
    def interrupt(*_):
        raise KeyboardInterrupt

    with patch.object(improving.Improvement, "quickly", interrupt):
        assert prodsys.plan(prodsys.parse(DETOUR), anytime=True).cost == 124


def test_a_workers_plan_counts_if_a_limit_stops_the_first_lane():
    def busy(*_):
        yield None
        queue.put(SearchOutcome([0], False, "a worker"))
        raise prodsys.LimitReached("the time is up")

    queue = SimpleQueue()
    with patch.multiple(parallel, outcomes=busy, SimpleQueue=lambda: queue):
        result = prodsys.plan(prodsys.parse("operator go then there\ngoal there"), jobs=2)
    assert (result.status, result.cost) == ("solved", 1)


def test_jobs_that_would_not_fit_in_memory_are_not_started():
    budget = prodsys.Budget(memory_limit=2 * memory_in_use())
    with patch.multiple(parallel, _ALONE_AT_FIRST=-1, _spawn=None):
        assert prodsys.plan(prodsys.parse(DETOUR), jobs=8, budget=budget).status == "solved"


def test_anytime_gives_ever_cheaper_plans_and_ends_with_a_proof():
    seen = []
    result = prodsys.plan(prodsys.parse(DETOUR), anytime=True, on_plan=seen.append)
    costs = [each.cost for each in seen]
    assert costs == sorted(set(costs), reverse=True) and costs[0] == 124
    assert (result.cost, result.optimal, costs[-1]) == (33, True, 33)


def test_a_limit_that_comes_while_a_plan_is_improved_does_not_lose_it():
    def out_of_time(*_):
        raise prodsys.LimitReached("the time is up")

    with patch.object(improving.Improvement, "quickly", out_of_time):
        result = prodsys.plan(prodsys.parse(DETOUR))
    assert (result.status, result.cost, result.optimal) == ("solved", 124, False)


def test_the_same_task_takes_the_same_course():
    program = prodsys.load(DOMAINS / "eight_puzzle.pddl-lite")
    one, other = prodsys.plan(program), prodsys.plan(program)
    assert (one.plan, one.stats["generated"]) == (other.plan, other.stats["generated"])


@pytest.mark.parametrize("options", [{}, {"optimal": True}, {"anytime": True}])
def test_a_worker_finds_the_plan_while_the_first_lane_idles(options):
    def idle(*_):
        while True:
            time.sleep(0.01)
            yield None

    with patch.multiple(parallel, outcomes=idle, _ALONE_AT_FIRST=-1):
        result = prodsys.plan(prodsys.parse(DETOUR, constants={"n": 3}), jobs=2, budget=prodsys.Budget(60), **options)
    assert (result.cost, result.optimal) == (12, True)


def children_of(process):
    return [int(word) for word in Path(f"/proc/{process}/task/{process}/children").read_text().split()]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/children"), reason="needs Linux's list of children")
@pytest.mark.parametrize(("stop", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_planner(tmp_path, stop, exit_code):
    (tmp_path / "pigeons.pddl-lite").write_text(PIGEONS)
    command = [sys.executable, "-m", "prodsys", "plan", tmp_path / "pigeons.pddl-lite", "--jobs=3", "--time-limit=100"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as planner:
        while len(workers := children_of(planner.pid)) < 2:
            assert planner.poll() is None
            time.sleep(0.02)
        time.sleep(0.3)
        planner.send_signal(stop)
        assert planner.wait() == exit_code
    for _ in range(1000):
        if any(map(is_running, workers)):
            time.sleep(0.02)
    assert not any(map(is_running, workers))


def test_the_command_saves_each_better_plan_and_shows_where_the_time_went(tmp_path):
    (tmp_path / "detour.pddl-lite").write_text(DETOUR)
    options = ["--anytime", "--stats", "--json", "--plan-file", tmp_path / "best.plan"]
    done = subprocess.run(
        [sys.executable, "-m", "prodsys", "plan", tmp_path / "detour.pddl-lite", *options],
        capture_output=True,
        text=True,
    )
    assert "a plan of cost 124\n" in done.stderr and "a plan of cost 33\n" in done.stderr
    assert (tmp_path / "best.plan").read_text().endswith("; cost = 33 (general cost)\n")
    phases = json.loads(done.stdout)["stats"]["phases"]
    assert {"reading", "grounding", "greedy search", "checking"} <= phases.keys()
    assert all(f"\n{phase} " in done.stderr for phase in phases)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "from 1 to 64"),
        ({"jobs": 2, "method": "astar"}, "jobs is for the method auto"),
        ({"anytime": True, "method": "beam"}, "anytime is for the method auto"),
        ({"jobs": 2, "heuristic": "add"}, "chooses its own search"),
    ],
)
def test_options_that_would_do_nothing_are_refused(options, message):
    with pytest.raises(prodsys.InputError, match=message):
        prodsys.plan(prodsys.parse(DETOUR), **options)
