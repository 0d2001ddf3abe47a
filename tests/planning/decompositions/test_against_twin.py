"""The replay gives the twin's verdict on generated hierarchies: on their solutions, and on mutations of those."""

from random import Random

import pytest

import prodsys
from prodsys.planning.decompositions.interleaving import replay_interleaved
from prodsys.planning.decompositions.replay import replay_decomposition
from prodsys.planning.decompositions.tree import leaves
from prodsys.planning.instance import planning_instance
from tests.twins.hierarchies import TYPES, Hierarchy
from tests.twins.progression import as_decomposition, as_tuples, judge, least_cost, solutions, solved
from tests.twins.seeds import seeded


def mutated(rng, model, trees):
    trees = list(trees)
    place = rng.randrange(len(trees)) if trees else None
    if place is None or rng.random() < 0.05:
        return (*trees, (("do0", *rng.choices("abc", k=len(model.actions["do0"].parameters))), None, ()))
    task, method, below = trees[place]
    match rng.choice(
        ["below"] * 6 * bool(below) + ["argument"] * 2 + ["method", "drop", "repeat", "shuffle", "shuffle"]
    ):
        case "below":
            trees[place] = task, method, mutated(rng, model, below)
        case "argument":
            at = rng.randint(1, max(len(task) - 1, 1))
            trees[place] = (*task[:at], rng.choice(TYPES["thing"]), *task[at + 1 :]), method, below
        case "method":
            trees[place] = task, rng.choice([None, *(each.name for each in model.methods)]), below
        case "drop":
            del trees[place]
        case "repeat":
            trees.insert(place, trees[place])
        case "shuffle":
            rng.shuffle(trees)
    return tuple(trees)


def check(rng, **kind):
    model, found = solved(rng, **kind)
    program = prodsys.parse(model.text)
    for trees, cost in found:
        assert judge(model, trees) == cost
        for changed in (trees, *(mutated(rng, model, trees) for _ in range(5))):
            decomposition, wanted = as_decomposition(changed), judge(model, changed)
            steps = leaves(decomposition)
            verdict = prodsys.validate(program, steps, decomposition=decomposition)
            assert bool(verdict.reason) == (verdict.status == "invalid")
            # Where subtasks have no order, a precondition may also have held earlier than the twin looks.
            if wanted is not None or not kind.get("is_partial"):
                assert verdict.cost == wanted, (model.text, changed, verdict)
            start = planning_instance(program, None, prodsys.Budget())
            assert replay_interleaved(start, decomposition, steps, range(len(steps))).cost == verdict.cost
            assert replay_decomposition(start, decomposition).cost == wanted, (model.text, changed)


@seeded(0.25)
def test_pddl_lite(rng):
    check(rng, is_hddl=False, has_changing_forall=True)


@seeded(0.25)
def test_hddl(rng):
    check(rng, is_hddl=True)


@seeded(0.25)
def test_partly_ordered_hddl(rng):
    check(rng, is_hddl=True, is_partial=True)


@pytest.mark.parametrize("is_hddl", [False, True])
def test_a_plan_file_keeps_the_tree(is_hddl, tmp_path):
    for seed in range(15):
        model, found = solved(Random(seed), is_hddl=is_hddl)
        program, decomposition = prodsys.parse(model.text), as_decomposition(found[0][0])
        prodsys.write_plan(tmp_path / "plan", program, leaves(decomposition), 1, decomposition=decomposition)
        steps = prodsys.read_plan(tmp_path / "plan", program)
        assert (steps, as_tuples(steps.decomposition)) == (leaves(decomposition), found[0][0])
        assert prodsys.validate(program, steps).cost == found[0][1]


def test_the_twins_agree_and_the_hierarchies_are_of_both_kinds():
    costs = []
    for seed in range(40):
        model = Hierarchy(Random(seed), is_hddl=seed % 2 == 0)
        costs.append(least := least_cost(model))
        assert all(least is not None and least <= cost for _, cost in solutions(model, 3, work=300))
    assert 8 <= costs.count(None) <= 26
