"""Grounding lists just the facts and steps that the delete relaxation reaches."""

from tests.grounding.tasks import Grounded

DRIVE = "operator drive(?a, ?b) if at(?a), road(?a, ?b) then at(?b), not at(?a)\n"


def test_only_what_follows_from_the_start_is_listed():
    task = Grounded(DRIVE + "facts at(a), road(a, b), road(b, c), road(d, a), road(d, e)")
    assert task.names == ["drive(a, b)", "drive(b, c)"]
    assert set(task.atoms) == {"at(a)", "at(b)", "at(c)"}  # `road` is static, and has no atoms
    assert task.shown(task.start) == {"at(a)"}


def test_a_static_negation_rules_a_step_out_and_a_fluent_one_does_not():
    task = Grounded("""
facts banned(1), busy(2)
operator rest(?n: 2..2) then not busy(?n)
operator hire(?n: 1..3) if not banned(?n), not busy(?n) then hired(?n)""")
    assert task.names == ["hire(2)", "hire(3)", "rest(2)"]
    assert set(task.outcomes("busy(2)")) == {"hire(3)", "rest(2)"}


def test_deletes_are_ignored():
    task = Grounded("""
facts coin
operator buy(?x: [tea, bun]) if coin then has(?x), not coin
operator feast if has(tea), has(bun) then full""")
    assert "feast" in task.names


def test_either_branch_of_a_disjunction_reaches_a_step():
    task = Grounded("""
facts p(1), q(2)
operator clear then not p(_), not q(_)
operator use(?n: 1..3) if (p(?n) or q(?n)) then used(?n)""")
    assert task.names == ["clear", "use(1)", "use(2)"]


def test_steps_and_derived_facts_reach_each_other():
    task = Grounded("""
facts open(1), door(1, 2), door(2, 3), door(5, 6)
derive near(?b) if open(?a), door(?a, ?b)
operator push(?n) if near(?n) then open(?n)""")
    assert task.names == ["push(2)", "push(3)"]


def test_a_static_derived_relation_is_evaluated_with_its_negations():
    task = Grounded("""
facts link(1, 2), link(2, 3), link(4, 5), wet(2)
derive path(?b) if link(1, ?b)
derive path(?b) if path(?a), link(?a, ?b)
derive dry(?n) if path(?n), not wet(?n)
operator camp(?n) if dry(?n) then tent(?n)""")
    assert task.names == ["camp(3)"]
    assert task.axioms == []


def test_computed_values_stop_at_their_guard():
    task = Grounded("facts n(1)\noperator double(?n) if n(?n), ?n < 5 then n(2 * ?n), not n(?n)")
    assert set(task.atoms) == {"n(1)", "n(2)", "n(4)", "n(8)"}


def test_a_hidden_variable_makes_several_operators_of_one_step():
    go = "facts at(a), road(a, b), road(b, c)\noperator go(?b) if at(?a), road(?a, ?b) then at(?b), not at(?a)\n"
    assert not Grounded(go).grounding.has_ambiguous_operators
    task = Grounded(go + "facts road(a, c)")
    assert task.names == ["go(b)", "go(c)", "go(c)"]
    assert task.grounding.has_ambiguous_operators


def test_each_operator_has_its_own_cost():
    task = Grounded("operator wait then waited\noperator lift(?n: 1..3) cost ?n / 2 then lifted(?n)")
    costs = dict(zip(task.operators, task.task.costs, strict=True))
    assert costs == {("wait", ()): 1, ("lift", (1,)): 0.5, ("lift", (2,)): 1, ("lift", (3,)): 1.5}


def test_the_branches_of_an_or_that_links_variables_give_each_step_once():
    task = Grounded("""
facts at(a), road(a, b), road(b, a), road(c, b), road(d, e)
operator go(?x, ?y) if at(?x), (road(?x, ?y) or road(?y, ?x)) then at(?y), not at(?x)""")
    assert task.names == ["go(a, b)", "go(b, a)", "go(b, c)", "go(c, b)"]
