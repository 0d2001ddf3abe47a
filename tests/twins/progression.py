"""The slow, obvious twin of hierarchical planning, for a `Hierarchy`. A state is a set of atoms.

A tree is `(task, method, subtrees)`, where a task is as an atom and a step's method is None. Partly ordered subtasks
are done in every order, and never interleaved.
"""

from itertools import chain, islice, permutations, product

from prodsys.planning.decompositions.tree import Decomposition, leaves
from prodsys.steps import Step
from tests.twins.hierarchies import TYPES, Forall, Hierarchy


def as_tuples(decomposition):
    return tuple(
        ((each.task.name, *each.task.arguments), each.method, as_tuples(each.subtasks)) for each in decomposition
    )


def as_decomposition(trees):
    return tuple(
        Decomposition(Step(task[0], task[1:]), method, as_decomposition(below)) for task, method, below in trees
    )


def _ground(atom, values):
    return tuple(values.get(term, term) for term in atom)


def _holds(literals, values, state):
    atoms = ((holds, _ground(atom, values)) for holds, atom in literals)
    return all(holds == (atom[1] == atom[2] if atom[0] == "=" else atom in state) for holds, atom in atoms)


def _after(model, task, state):
    """None if the step does not apply."""
    action = model.actions[task[0]]
    values = dict(zip(action.parameters, task[1:], strict=False))
    if len(task) != len(action.parameters) + 1 or any(
        values[x] not in TYPES[kind] for x, kind in action.parameters.items()
    ):
        return None
    if not _holds(action.conditions, values, state):
        return None
    gone, added = ({_ground(atom, values) for holds, atom in action.effects if holds == sign} for sign in (False, True))
    return state - gone | added


def _listings(subtasks, values, state, in_any_order):
    """Each list of tasks that the subtasks can stand for."""
    options = []
    for each in subtasks:
        if not isinstance(each, Forall):
            options.append([[_ground(each, values)]])
            continue
        matches = [values | {each.variable: thing} for thing in TYPES["thing"]]
        matches = [match for match in matches if _ground(each.atom, match) in state]
        orders = permutations(matches) if in_any_order and each.atom[0] != "link" else [matches]
        parts = ([_listings(each.subtasks, match, state, in_any_order) for match in order] for order in orders)
        options.append([[*chain(*choice)] for part in parts for choice in product(*part)])
    return [[*chain(*choice)] for choice in product(*options)]


def _ways(model, task, state, in_any_order=False):
    """Each method that applies, in written order, with a list of tasks that it gives. The top task is ()."""
    for method in (model.top, *model.methods):
        for row in product(*(TYPES[kind] for kind in method.parameters.values())):
            values = dict(zip(method.parameters, row, strict=True))
            if _ground(method.head, values) != task or not _holds(method.conditions, values, state):
                continue
            for tasks in _listings(method.subtasks, values, state, in_any_order):
                for order in [range(len(tasks))] if method.orderings is None else permutations(range(len(tasks))):
                    if all(order.index(one) < order.index(other) for one, other in method.orderings or ()):
                        yield method.name, [tasks[index] for index in order]


def solutions(model, depth, work=3000):
    """The trees and the cost of each decomposition that is at most so deep, until so many tasks have been tried."""
    left = [work]

    def done(tasks, state, depth):
        if not tasks:
            yield (), state, 0
            return
        for tree, middle, first in one(tasks[0], state, depth):
            for trees, end, rest in done(tasks[1:], middle, depth):
                yield (tree, *trees), end, first + rest

    def one(task, state, depth):
        left[0] -= 1
        if left[0] < 0:
            return
        if task and task[0] in model.actions:
            if (end := _after(model, task, state)) is not None:
                yield (task, None, ()), end, model.actions[task[0]].cost
        elif depth >= 0:
            for method, tasks in _ways(model, task, state):
                for trees, end, cost in done(tasks, state, depth - 1):
                    yield (task, method, trees), end, cost

    return ((top[2], cost) for top, end, cost in one((), frozenset(model.facts), depth) if _holds(model.goal, {}, end))


def least_cost(model):
    """Of any decomposition, however deep; None if there is none. What each task can end in grows to a fixpoint."""
    start = (), frozenset(model.facts)
    ends, ways, is_changed = {start: {}}, {}, True

    def ends_of(task, state):
        if task[0] not in model.actions:
            return ends.setdefault((task, state), {})
        end = _after(model, task, state)
        return {} if end is None else {end: model.actions[task[0]].cost}

    while is_changed:
        before = {call: dict(known) for call, known in ends.items()}
        for call in reversed(before):
            if call not in ways:
                ways[call] = {tuple(tasks) for _, tasks in _ways(model, *call)}
            for tasks in ways[call]:
                reached = {call[1]: 0}
                for task in tasks:
                    pairs = [
                        (cost + more, end)
                        for state, cost in reached.items()
                        for end, more in ends_of(task, state).items()
                    ]
                    reached = {end: cost for cost, end in sorted(pairs, key=lambda pair: -pair[0])}
                ends[call].update({end: min(cost, ends[call].get(end, cost)) for end, cost in reached.items()})
        is_changed = ends != before
    return min((cost for end, cost in ends[start].items() if _holds(model.goal, {}, end)), default=None)


def judge(model, trees):
    """The cost of a decomposition; None if it is not valid."""

    def end_of(tree, state, cost):
        task, method, below = tree
        if method is None:
            end = _after(model, task, state) if task[0] in model.actions and not below else None
            return None if end is None else (end, cost + model.actions[task[0]].cost)
        if (method, [each[0] for each in below]) not in _ways(model, task, state, in_any_order=True):
            return None
        reached = state, cost
        for each in below:
            reached = reached and end_of(each, *reached)
        return reached

    reached = end_of(((), "", trees), frozenset(model.facts), 0)
    return reached[1] if reached and _holds(model.goal, {}, reached[0]) else None


def solved(rng, **kind):
    """A hierarchy that has a plan with steps, and up to three such solutions."""
    while True:
        model = Hierarchy(rng, **kind)
        found = [each for each in islice(solutions(model, 3, work=300), 20) if leaves(as_decomposition(each[0]))]
        if found:
            return model, rng.sample(found, min(len(found), 3))
