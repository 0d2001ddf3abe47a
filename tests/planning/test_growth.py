"""A long corridor takes work in proportion to its length, however it is written."""

from random import Random

import pytest

import prodsys
from prodsys import kernels
from prodsys.limits import Budget
from prodsys.planning.analysis.true_atoms import TrueAtomBound
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.lm_cut import LandmarkCut
from prodsys.planning.instance import planning_instance
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.anytime import cost_of, outcomes
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.planning.statistics import SearchStatistics

pytestmark = pytest.mark.skipif(not kernels.compiled(), reason="these sizes take minutes uncompiled")

ONE_WAY = "facts at(1), forall (?i in 2..n: next(?i - 1, ?i))\n"
TWO_WAY = ONE_WAY + "facts forall (?i in 2..n: next(?i, ?i - 1))\n"
MOVE = "operator move(?a, ?b) if at(?a), next(?a, ?b) then at(?b), not at(?a)\n"
SWITCHES = "operator flip(?s: 1..3) if not on(?s) then on(?s)\ngoal forall (?s in 1..3: on(?s))\n"
# Each with its cheapest cost.
CORRIDORS = {
    "one way": (ONE_WAY + MOVE + "goal at(n)", lambda n: n - 1),
    "two ways": (TWO_WAY + MOVE + "goal at(n)", lambda n: n - 1),
    "arithmetic": (
        "type p = 1..n\nfacts at(1)\ngoal at(n)\n"
        "operator go(?a: p, ?b: p) if at(?a), ?b in [?a - 1, ?a + 1] then at(?b), not at(?a)",
        lambda n: n - 1,
    ),
    "costs": (TWO_WAY + MOVE.replace(" if", " cost ?a / 4 if") + "goal at(n)", lambda n: n * (n - 1) / 8),
    "there and back": (TWO_WAY + MOVE + "operator take if at(n) then key\ngoal key, at(1)", lambda n: 2 * n - 1),
    "leaving a mark": (TWO_WAY + MOVE.replace("then", "then moved,") + "goal moved, at(n)", lambda n: n - 1),
    "switches": (TWO_WAY + MOVE + SWITCHES + "goal at(n)", lambda n: n + 2),
    "both ends at once": (TWO_WAY + MOVE + "goal at(1), at(n)", lambda n: None),
}


def analyses_of(text, length):
    statistics = SearchStatistics(Budget())
    instance = planning_instance(prodsys.parse(f"const n = {length}\n{text}"), None, Budget(), None, None)
    return TaskAnalyses(GroundProblem(instance, statistics, False, False).space, statistics)


@pytest.mark.parametrize("aim", ["optimal", "first"])
@pytest.mark.parametrize("name", CORRIDORS)
def test_the_work_is_linear(name, aim):
    text, cheapest = CORRIDORS[name]
    spent = []
    for length in (3000, 12_000):
        analyses = analyses_of(text, length)
        *_, last = filter(None, outcomes(analyses, aim))
        assert (last.moves and cost_of(analyses, last.moves)) == cheapest(length)
        assert analyses.space.state_size <= 5
        spent.append(analyses.statistics.spent)
    assert spent[1] < 6 * spent[0]


def test_lm_cut_is_linear_and_still_exact():
    spent = []
    for length in (2000, 8000):
        analyses = analyses_of(CORRIDORS["switches"][0], length)
        before = analyses.statistics.spent
        assert LandmarkCut(analyses.space, analyses.relaxation, analyses.meter).estimate(0) == length + 2
        spent.append(analyses.statistics.spent - before)
    assert spent[1] < 6 * spent[0]


def test_mutexes_take_no_more_than_their_table():
    spent = []
    for length in (300, 1200):
        analyses = analyses_of(CORRIDORS["two ways"][0], length)
        analyses.without_useless_operators()
        spent.append(analyses.statistics.spent)
    assert spent[1] < 20 * spent[0]


def test_a_shuffled_corridor_in_pddl(tmp_path):
    (tmp_path / "domain.pddl").write_text("""(define (domain corridor) (:predicates (at ?p) (next ?a ?b))
      (:action move :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b))
        :effect (and (at ?b) (not (at ?a)))))""")
    links = [f"(next p{a} p{b})" for i in range(1, 3000) for a, b in ((i - 1, i), (i, i - 1))]
    Random(1).shuffle(links)
    (tmp_path / "problem.pddl").write_text(f"""(define (problem long) (:domain corridor)
      (:objects {" ".join(f"p{i}" for i in range(3000))}) (:init (at p0) {" ".join(links)}) (:goal (at p2999)))""")
    result = prodsys.plan(prodsys.load(tmp_path / "domain.pddl", tmp_path / "problem.pddl"), optimal=True)
    assert (result.cost, result.optimal, result.stats["found_by"]) == (2999, True, "blind search")


def test_marks_that_pile_up_keep_the_bit_set():
    space = analyses_of(
        ONE_WAY + MOVE.replace("then", "then seen(?b),") + "goal forall (?i in 2..n: seen(?i))", 2000
    ).space
    assert TrueAtomBound(space.task).at_most(10**6) == 1999
    assert not GroundSpace(space.task, SearchStatistics(Budget()).meter).has_lists
