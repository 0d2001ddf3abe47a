"""Static analysis of nodes: free variables, binding (range restriction), the call graph, and read and write sets."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Set

from prodsys.language.node_base import Node
from prodsys.language.nodes import (
    Aggregate,
    Assert,
    Bind,
    Call,
    Condition,
    Conditions,
    Effect,
    Effects,
    Exists,
    Forall,
    ForEach,
    Literal,
    Member,
    Modify,
    Not,
    Or,
    Pattern,
    Retract,
    RetractFact,
    Variable,
)
from prodsys.language.program import ForEachSubtask, Function
from prodsys.language.transform import Tree, listed

_SCOPES = frozenset({Not, Exists, Forall, Or, Aggregate, ForEach, ForEachSubtask})
_NOTHING: frozenset[type[Node]] = frozenset()
# What each `or` lacks when given some variables. Without it, trying nested ones again takes exponential time.
_Needs = dict[tuple[int, frozenset[str]], list[str]]


def variables(root: Tree) -> dict[str, None]:
    """The variables that are visible from outside, as an ordered set."""
    found: dict[str, None] = {}
    _add_variables(root, found)
    return found


def _add_variables(part: object, found: dict[str, None]) -> None:
    if type(part) is Variable:
        found[part.name] = None
    elif part is None or type(part) is Literal:
        return
    elif isinstance(part, tuple):
        for item in part:
            _add_variables(item, found)
    elif type(part) in _SCOPES:
        for name in part.outer:  # type: ignore[attr-defined]
            found[name] = None
    elif isinstance(part, Node):
        for name in part.child_fields:
            _add_variables(getattr(part, name), found)


def shared(parts: Tree, scope: Container[str]) -> tuple[str, ...]:
    """The `outer` of a node that is made of `parts` and stands in `scope`."""
    return tuple([name for name in variables(parts) if name in scope])


def binds(conditions: Iterable[Condition]) -> dict[str, None]:
    """The variables that the conditions can give values to, as an ordered set."""
    found: dict[str, None] = {}
    for condition in conditions:
        targets: tuple[object, ...] = ()
        if type(condition) is Pattern:
            targets = (*condition.arguments, condition.alias)
        elif type(condition) is Bind:
            targets = (condition.variable,)
        elif type(condition) is Member and not condition.dense:
            targets = (condition.element,)
        elif type(condition) is Or and condition.branches:
            names = condition.outer
            for branch in condition.branches:
                bound = binds(branch)
                names = tuple([name for name in names if name in bound])
            found.update(dict.fromkeys(names))
        for target in targets:
            if type(target) is Variable:
                found[target.name] = None
    return found


def within_branches(conditions: Iterable[Condition]) -> list[Condition]:
    """The conditions, with each `or` replaced by those of all its branches."""
    found: list[Condition] = []
    for condition in conditions:
        if type(condition) is Or:
            for branch in condition.branches:
                found += within_branches(branch)
        else:
            found.append(condition)
    return found


def merging_disjunction(aggregate: Aggregate) -> Or | None:
    """An `or` whose facts only the aggregate's element would tell apart, or nothing at all: equal ones count once."""
    if aggregate.function not in ("count", "sum", "mean", "product"):
        return None
    for each in [condition for condition in aggregate.conditions if isinstance(condition, Or)]:
        others = [condition for condition in aggregate.conditions if condition is not each]
        own = binds([each]).keys() - binds(others).keys() - set(aggregate.outer)
        is_alone = not [other for other in others if type(other) is Pattern or binds([other]).keys() - aggregate.outer]
        if own <= variables(aggregate.element).keys() and (own or is_alone):
            for pattern in [inner for inner in within_branches([each]) if isinstance(inner, Pattern)]:
                if None in pattern.arguments or not variables(pattern.arguments).keys() <= set(each.outer):
                    return each
    return None


def counterexample(forall: Forall) -> Conditions:
    """The conditions whose matches refute a `forall`."""
    outer = shared(forall.consequences, {*forall.outer, *binds(forall.conditions)})
    return (*forall.conditions, Not(forall.consequences, outer, forall.position))


def calls(root: Tree) -> dict[str, None]:
    """The names of the functions, not built in, that are called directly, as an ordered set."""
    return {node.function: None for node in listed(root, _NOTHING) if type(node) is Call and not node.builtin}


def called(root: Tree, functions: Mapping[str, Function]) -> list[Function]:
    """The program's functions that are called, directly or through each other."""
    found: dict[str, Function] = {}
    pending = [root]
    while pending:
        for node in listed(pending.pop(), _NOTHING):
            if type(node) is Call and not node.builtin and node.function not in found:
                if function := functions.get(node.function):
                    found[function.name] = function
                    pending.append(function.body)
    return list(found.values())


def reads(root: Tree, functions: Mapping[str, Function]) -> dict[str, None]:
    """The relations that are read, directly or through functions, as an ordered set."""
    bodies = tuple([function.body for function in called(root, functions)]) if functions else ()
    return {node.relation: None for node in listed((root, bodies), _NOTHING) if type(node) is Pattern}


def simple_effects(effects: Effects) -> Iterator[tuple[Conditions, Effect]]:
    """Each effect but `forall`, with the conditions of the `forall`s around it."""
    for effect in effects:
        if isinstance(effect, ForEach):
            for conditions, inner in simple_effects(effect.effects):
                yield effect.conditions + conditions, inner
        else:
            yield (), effect


def changed_relations(effects: Effects) -> Set[str]:
    changed = set()
    for _, effect in simple_effects(effects):
        if isinstance(effect, Retract):
            changed.add(effect.pattern.relation)
        elif isinstance(effect, (Assert, RetractFact, Modify)):
            changed.add(effect.relation)
    return changed


def needs(condition: Condition, bound: Set[str], known: _Needs | None = None) -> list[str]:
    """The variables that must still be bound before the condition can be evaluated.

    A pattern needs none: an argument that cannot be computed yet is compared later.
    """
    if type(condition) is Pattern:
        return []
    if type(condition) is Or:
        known = {} if known is None else known
        given = frozenset([name for name in condition.outer if name in bound])
        if (id(condition), given) not in known:
            missing = known[id(condition), given] = []
            for branch in condition.branches:
                reached, stuck = settle(branch, given, known)
                missing += [name for _, names in stuck for name in names]
                missing += [name for name in condition.outer if name not in reached]
            missing[:] = dict.fromkeys(missing)
        return known[id(condition), given]
    inputs: Tree = condition
    if type(condition) is Bind:
        inputs = condition.value
    elif type(condition) is Member and type(condition.element) is Variable and not condition.dense:
        inputs = condition.collection
    return [name for name in variables(inputs) if name not in bound]


def settle(
    conditions: Conditions, given: Set[str], known: _Needs | None = None
) -> tuple[set[str], list[tuple[Condition, list[str]]]]:
    """The variables that end up bound, and each condition that never can be evaluated with what it lacks."""
    known = {} if known is None else known
    bound = set(given)
    bound.update(binds([each for each in conditions if type(each) is Pattern]))
    stuck: dict[int, list[str]] = {}
    waiters: dict[str, list[int]] = {}  # a condition is tried again only when one of its variables gets a value
    due, is_queued = list(range(len(conditions))), [True] * len(conditions)
    for index in due:  # which grows
        is_queued[index] = False
        condition = conditions[index]
        if type(condition) is Pattern:
            missing = [name for name in variables(condition) if name not in bound]
        else:
            missing = needs(condition, bound, known)
        if missing:
            if index not in stuck:
                for name in variables(condition):
                    waiters.setdefault(name, []).append(index)
            stuck[index] = missing
            continue
        stuck.pop(index, None)
        for name in binds((condition,)):
            if name not in bound:
                bound.add(name)
                for waiter in waiters.get(name, ()):
                    if waiter in stuck and not is_queued[waiter]:
                        is_queued[waiter] = True
                        due.append(waiter)
    return bound, [(conditions[index], missing) for index, missing in stuck.items()]
