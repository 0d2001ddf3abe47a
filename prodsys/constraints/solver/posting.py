"""Posting: makes a solver for a model, with a propagator for each constraint."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from prodsys.constraints import model as kinds
from prodsys.constraints.model import Constraint, Model, Sum
from prodsys.constraints.solver.cliques import with_cliques
from prodsys.constraints.solver.domains import Domains
from prodsys.constraints.solver.globals import (
    AllDifferentPropagator,
    ElementPropagator,
    OffsetPropagator,
    PredicatePropagator,
    TablePropagator,
)
from prodsys.constraints.solver.knapsack import Knapsack
from prodsys.constraints.solver.linear import LinearSum, MaximumPropagator, Multiplication, Square
from prodsys.constraints.solver.matrix import MatrixPropagator
from prodsys.constraints.solver.propagator import Propagator
from prodsys.constraints.solver.search import Solver
from prodsys.containers import BatchedMeter
from prodsys.limits import Meter

_MOST_KNAPSACKS = 10
_LEAST_MATRIX, _SPARSEST_MATRIX = 100, 16
_MOST_ROWS_LISTED = 4096  # in all the uses of one table
_WITH_SEVERAL = (
    kinds.NoOverlap,
    kinds.Precedes,
    kinds.Cumulative,
    kinds.Circuit,
)  # propagators, which are loaded for them


def solver_for(model: Model, meter: Meter, on_literals: bool = True) -> Solver:
    """With `on_literals` it also branches on whether comparisons hold, as on which of two tasks comes first."""
    constraints = with_cliques(model.constraints, meter)
    ranges = list(model.domains)
    matrices = _matrices(constraints, ranges)
    tables = [_rows(c) for c in constraints if type(c.relation) is kinds.TableConstraint and c.target not in matrices]
    # A table also rules out the holes of a domain that is too wide for bits.
    wide = Domains([domain for domain in ranges if not isinstance(domain, range)])
    listed = (variable for variable, domain in enumerate(ranges) if not isinstance(domain, range))
    tables += (((v,), [(x,) for x in ranges[v]]) for place, v in enumerate(listed) if wide.size[place] > len(ranges[v]))
    domains = Domains(ranges + [range(-(1 << 20), len(rows) + 1) for _, rows in tables])
    propagators: list[Propagator] = [
        TablePropagator(domains, inputs, rows, len(ranges) + n) for n, (inputs, rows) in enumerate(tables)
    ]
    for constraint in constraints:
        meter.spend(10)
        propagators += _propagators(constraint, domains)
    batched = BatchedMeter(meter)
    propagators += (MatrixPropagator(domains, variables, entries, batched) for variables, entries in matrices.values())
    if any(type(constraint.relation) in _WITH_SEVERAL for constraint in constraints):
        from prodsys.constraints.solver.global_posting import global_propagators

        propagators += global_propagators(constraints, domains, batched)
    cost = model.objective if isinstance(model.objective, int) else -1
    knapsacks = list(_knapsacks(constraints, cost, domains))
    preferred = [*(knapsacks[0].variables[:-1] if knapsacks else ()), *(slot.variable for slot in model.slots)]
    if on_literals:
        preferred += (c.target for c in constraints if c.target is not None and _is_ordering(c, ranges))
    upward = _directions(constraints, cost, len(domains.low))
    return Solver(
        domains,
        propagators + knapsacks,
        list(dict.fromkeys(preferred)),
        range(len(ranges)),
        upward,
        cost,
        batched,
    )


def _matrices(
    constraints: Sequence[Constraint], domains: Sequence[Sequence[int]]
) -> dict[int | None, tuple[Sequence[int], array[int]]]:
    """The look-ups by two variables that would be slow as lists of rows: the variables and entries, by target."""
    uses: dict[tuple[object, ...], list[tuple[kinds.TableConstraint, int]]] = {}
    for table, target, _, _ in constraints:
        if type(table) is kinds.TableConstraint and target is not None and len(table.inputs) == 2:
            spans = [range(domains[each][0], domains[each][-1] + 1) for each in table.inputs]
            if _LEAST_MATRIX <= len(spans[0]) * len(spans[1]) <= _SPARSEST_MATRIX * len(table.rows):
                uses.setdefault((id(table.rows), *spans), []).append((table, target))
    found: dict[int | None, tuple[Sequence[int], array[int]]] = {}
    for (_, *spans), own in uses.items():  # type: ignore[assignment]
        if len(rows := own[0][0].rows) * len(own) > _MOST_ROWS_LISTED:
            entries = array("q", [rows.get(row, kinds.LIMIT) for row in product(*spans)])
            found |= {target: ((*table.inputs, target), entries) for table, target in own}
    return found


def _rows(constraint: Constraint) -> tuple[Sequence[int], Sequence[Sequence[int]]]:
    table = constraint.relation
    assert isinstance(table, kinds.TableConstraint)
    if constraint.target is None:
        return table.inputs, list(table.rows)
    return (*table.inputs, constraint.target), [(*row, value) for row, value in table.rows.items()]


def _propagators(constraint: Constraint, domains: Domains) -> Iterator[Propagator]:
    relation, target = constraint.relation, -1 if constraint.target is None else constraint.target
    match relation:
        case Sum((one,), (1 | -1 as weight,), constant, "value") if domains.has_bits[one] and domains.has_bits[target]:
            yield OffsetPropagator(domains, target, one, weight, constant)
        case Sum((one, other), (1, 1 | -1 as weight), constant, "==") if (
            target < 0 and domains.has_bits[one] and domains.has_bits[other]
        ):
            yield OffsetPropagator(domains, one, other, -weight, -constant)
        case Sum(inputs, weights, constant, "value"):
            yield LinearSum(domains, (*inputs, target), (*weights, -1), constant, "==", -1)
        case Sum(inputs, weights, constant, sign):
            yield LinearSum(domains, inputs, weights, constant, sign, target)
        case kinds.AllDifferent(inputs, offsets) if inputs:
            yield AllDifferentPropagator(domains, inputs, offsets)
        case kinds.Element(inputs):
            yield ElementPropagator(domains, (*inputs, target))
        case kinds.Maximum(inputs):
            yield MaximumPropagator(domains, (*inputs, target))
        case kinds.Product((one, other)) if one == other:
            yield Square(domains, (one, target))
        case kinds.Product(inputs):
            yield Multiplication(domains, (*inputs, target))
        case kinds.Predicate(inputs, test):
            yield PredicatePropagator(domains, inputs, test, target)


def _is_ordering(constraint: Constraint, domains: Sequence[Sequence[int]]) -> bool:
    relation = constraint.relation
    return isinstance(relation, kinds.Precedes) or (
        isinstance(relation, Sum)
        and relation.relation == "<="
        and sum(len(domains[v]) > 2 for v in relation.inputs) > 1
    )


def _directions(constraints: Sequence[Constraint], cost: int, count: int) -> list[int]:
    """For each variable, whether raising it lowers the cost, as far as sums and maxima show."""
    pull = [0] * count
    if cost >= 0:
        pull[cost] = -1
    for relation, target, _, _ in reversed(constraints):
        if target is not None and pull[target]:
            sign = 1 if pull[target] > 0 else -1
            if isinstance(relation, Sum) and relation.relation != "==":
                for variable, weight in zip(relation.inputs, relation.weights, strict=True):
                    pull[variable] += sign * weight * (1 if relation.relation == "value" else -1)
            elif isinstance(relation, kinds.Maximum | kinds.Product | kinds.Quotient):
                for variable in relation.inputs:
                    pull[variable] += sign
    return [each > 0 for each in pull]


def _knapsacks(constraints: Sequence[Constraint], cost: int, domains: Domains) -> Iterator[Knapsack]:
    """One for each of the linear requirements that most hold the objective back."""
    objective = next((c.relation for c in constraints if c.target == cost and isinstance(c.relation, Sum)), None)
    if objective is None or objective.relation != "value":
        return
    costs = dict(zip(objective.inputs, objective.weights, strict=True))
    candidates = []
    for relation, target, _, _ in constraints:
        if target is None and isinstance(relation, Sum) and relation.relation != "!=":
            for sign in (1, -1) if relation.relation == "==" else (1,):
                weights = {each: sign * weight for each, weight in zip(relation.inputs, relation.weights, strict=True)}
                trades = [each for each, weight in weights.items() if weight * costs.get(each, 0) < 0]
                if len(trades) > 1 and 2 * len(trades) >= len(costs):
                    candidates.append((trades, weights, -sign * relation.constant))
    for trades, weights, capacity in sorted(candidates, key=lambda found: -len(found[0]))[:_MOST_KNAPSACKS]:
        trades.sort(key=lambda each: Fraction(costs[each], abs(weights[each])) * (1 if costs[each] < 0 else -1))
        variables = list(dict.fromkeys((*trades, *costs, *weights)))
        columns = [[table.get(each, 0) for each in variables] for table in (costs, weights)]
        yield Knapsack(domains, variables, columns[0], columns[1], len(trades), cost, objective.constant, capacity)
