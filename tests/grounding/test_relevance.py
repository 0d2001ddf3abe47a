"""Pruning drops what cannot happen or cannot matter to the goal, and nothing else."""

from tests.grounding.tasks import Grounded

CHORES = """
operator fetch then key
operator unlock if key then open
operator whistle then tune
goal open
"""


def test_what_the_goal_does_not_need_is_dropped():
    task = Grounded(CHORES, prune="irrelevant")
    assert (task.names, set(task.atoms)) == (["fetch", "unlock"], {"key", "open"})
    assert task.pruner.dropped_irrelevant


def test_it_can_be_kept():
    task = Grounded(CHORES, prune="unreachable")
    assert (task.names, set(task.atoms)) == (["fetch", "unlock", "whistle"], {"key", "open", "tune"})
    assert not task.pruner.dropped_irrelevant


def test_a_step_that_only_undoes_a_goal_is_dropped():
    assert Grounded(CHORES + "operator slam then not open", prune="irrelevant").names == ["fetch", "unlock"]


def test_a_step_that_deletes_an_obstacle_is_kept():
    task = Grounded(
        "facts wall\noperator dig then not wall\noperator build then wall\noperator go if not wall then out\ngoal out",
        prune="irrelevant",
    )
    assert task.names == ["dig", "go"]


def test_a_fact_that_is_never_deleted_is_a_constant():
    text = """
facts lit(1)
operator light(?n: 1..2) then lit(?n)
operator sleep if not lit(1) then rested
operator read if lit(1), lit(2) then rested
goal rested"""
    assert Grounded(text).names == ["light(1)", "light(2)", "read", "sleep"]
    task = Grounded(text, prune="irrelevant")
    assert (task.names, set(task.atoms)) == (["light(2)", "read"], {"lit(2)", "rested"})


def test_an_unreachable_goal_is_not_dropped_as_a_constant():
    task = Grounded("facts p(1)\noperator add then p(2)\ngoal not p(1), p(2)", prune="irrelevant")
    assert not task.is_goal(task.state("p(1)", "p(2)"))
    assert not all(task.pruner.reachable[literal] for literal in task.grounding.task.goal)


def test_a_goal_that_always_holds_leaves_an_empty_task():
    task = Grounded("facts p(1)\noperator add then p(2)\ngoal p(1)", prune="irrelevant")
    assert (task.task.atom_count, task.names, list(task.task.goal)) == (0, [], [])


def test_a_step_that_avoids_a_harmful_conditional_effect_is_kept():
    task = Grounded(
        """
facts armed, quiet
operator disarm then not armed
operator enter then inside, forall (armed: not quiet)
goal inside, quiet""",
        prune="irrelevant",
    )
    assert task.names == ["disarm", "enter"]
    assert task.outcomes("armed", "quiet")["enter"] == {"armed", "inside"}


def test_an_effect_whose_condition_is_constant_is_no_longer_conditional():
    task = Grounded(
        """
facts on(1)
operator switch then on(1), forall (on(1): bright), forall (not on(1): dim)
goal bright, not dim""",
        prune="irrelevant",
    )
    assert task.task.axiom_start == task.task.operator_count == 1
    assert task.outcomes() == {"switch": {"bright"}}


def test_a_negated_derived_goal_needs_its_support_deleted():
    task = Grounded(
        """
facts leak(1), leak(2)
derive wet(?n) if leak(?n)
derive wet(2) if wet(1)
operator plug(?n: 1..3) then not leak(?n)
operator drill(?n: 3..3) then leak(?n)
goal not wet(2)""",
        prune="irrelevant",
    )
    assert task.names == ["plug(1)", "plug(2)"]
    assert [task.is_goal(task.state(*facts)) for facts in ([], ["leak(1)"], ["leak(2)"])] == [True, False, False]
