"""An order of the propagators in which bounds cross a whole network of precedences in one pass.

In the order of a queue, a bound may gain only one step in each pass over all the constraints, as in Bellman and Ford's
algorithm. In topological order, lower bounds settle in one pass forwards, and upper bounds in one backwards.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.constraints.solver.propagator import Propagator


def sweep_order(propagators: Sequence[Propagator], variable_count: int) -> list[int]:
    """The numbers of the quick propagators that pass lower bounds on, each after those that feed it, cycles aside."""
    successors: list[list[int]] = [[] for _ in range(len(propagators) + variable_count)]  # then those of the variables
    for number, propagator in enumerate(propagators):
        sources, targets = ((), ()) if propagator.is_slow else propagator.flow()
        if sources and targets:
            successors[number] = [len(propagators) + variable for variable in targets]
            for variable in sources:
                successors[len(propagators) + variable].append(number)
    # The second search starts from the sources, so it enters each cycle where the bounds do.
    order = _reverse_postorder(successors, _reverse_postorder(successors, range(len(successors))))
    return [node for node in order if node < len(propagators) and successors[node]]


def _reverse_postorder(successors: Sequence[Sequence[int]], roots: Iterable[int]) -> list[int]:
    order, is_seen = [], [False] * len(successors)
    stack = [(-1, iter(roots))]
    while stack:
        for node in stack[-1][1]:
            if not is_seen[node]:
                is_seen[node] = True
                stack.append((node, iter(successors[node])))
                break
        else:
            order.append(stack.pop()[0])
    return order[-2::-1]
