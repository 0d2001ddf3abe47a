"""Each search of the hierarchical planner, on generated hierarchies, against the twin."""

import pytest

import prodsys
from prodsys.planning.hierarchical.portfolio import Decomposer
from prodsys.planning.hierarchical.progression import CHEAPEST, GUIDED, NEAREST, WRITTEN
from prodsys.planning.hierarchical.trees import decomposition_of
from prodsys.planning.instance import planning_instance
from prodsys.planning.statistics import SearchStatistics
from tests.twins.hierarchies import Hierarchy
from tests.twins.progression import as_tuples, judge, least_cost, solutions
from tests.twins.seeds import seeded


def generated(rng, is_partial=False):
    is_hddl = is_partial or rng.random() < 0.5
    return Hierarchy(rng, is_hddl, is_partial, has_changing_forall=False)


@pytest.mark.parametrize("order", [WRITTEN, NEAREST, GUIDED, CHEAPEST])
@seeded(0.5)
def test_a_search_finds_a_decomposition_just_where_there_is_one(order, rng):
    model = generated(rng, rng.random() < 0.2)
    instance = planning_instance(prodsys.parse(model.text), None, prodsys.Budget())
    found = Decomposer(instance, SearchStatistics(instance.budget), order, prunes=rng.random() < 0.8).finished()
    search, least = found.search, least_cost(model)
    assert (search.solution is None) == (least is None), model.text
    if least is not None:
        cost = judge(model, as_tuples(decomposition_of(search, found.space)))
        assert cost == least if order == CHEAPEST else cost is not None, model.text


@seeded()
def test_optimal_and_unsolvable_are_proved(rng):
    model = generated(rng)
    result, least = prodsys.plan(prodsys.parse(model.text), optimal=True), least_cost(model)
    assert (result.status, result.cost, result.optimal) == (
        ("unsolvable", None, False) if least is None else ("solved", least, True)
    ), model.text
    assert least is not None or result.reason.startswith("no decomposition of the tasks exists: ")


@seeded(0.5)
def test_a_partial_order_is_never_unsolvable_where_an_order_was_chosen(rng):
    model = generated(rng, True)
    result = prodsys.plan(prodsys.parse(model.text))
    assert (result.status == "solved") == (least_cost(model) is not None), model.text
    assert result.status != "gave_up" or "not interleaved" in result.reason


@seeded()
def test_the_first_method_that_leads_to_a_plan_is_taken(rng):
    model = Hierarchy(rng, False)
    shallow, deep = (next(iter(solutions(model, depth)), None) for depth in (3, 6))
    if shallow is not None and shallow == deep:  # so no recursion has been cut short
        found = as_tuples(prodsys.plan(prodsys.parse(model.text)).decomposition)
        assert found == deep[0], model.text
