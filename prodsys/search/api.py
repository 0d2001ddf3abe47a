"""The searches, for any Python object with the `StateSpace` protocol and for networkx graphs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import fsum, inf
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from prodsys import display, kernels
from prodsys.containers import BatchedMeter
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.limits import Budget, Meter
from prodsys.search.algorithm import Search
from prodsys.search.exploration import Exploration
from prodsys.search.heuristic_audit import DEFAULT_LIMIT, Audit, judge
from prodsys.search.hill_climbing import HillClimbing, Terrain
from prodsys.search.methods import search_for
from prodsys.search.object_space import FunctionHeuristic, ObjectSpace
from prodsys.search.options import COUNTERS, METHODS, require_method, settings_of
from prodsys.search.space import Heuristic
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import Graph

Estimate = Callable[[Any], float]


class StateSpace(Protocol):
    """States are hashable. A space may also have `heuristic(state)`, which is infinite only at a dead end;
    and in place of `is_goal`, `value(state)` for `maximize`."""

    @property
    def start(self) -> Any: ...

    def successors(self, state: Any) -> Iterable[tuple[Any, Any, float]]:
        """Each action, with the state that it leads to and its cost."""

    def is_goal(self, state: Any) -> bool: ...


class GraphSpace:
    """A networkx graph as a space. An action is the node that it goes to. `goal` is a node, or a test of one."""

    def __init__(self, graph: Graph, start: Hashable, goal: Any, weight: str = "weight") -> None:
        is_test = callable(goal) and goal not in graph
        for node in (start,) if is_test else (start, goal):
            if node not in graph:
                raise InputError(f"the graph has no node {node!r}")
        self.start = start
        self.is_goal: Callable[[Any], bool] = goal if is_test else lambda node: bool(node == goal)
        self._graph = graph
        self._weight = weight

    def successors(self, state: Hashable) -> Iterator[tuple[Any, Any, float]]:
        return ((node, node, cost) for _, node, cost in self._graph.edges(state, data=self._weight, default=1))


class SearchResult(NamedTuple):
    """`status` is "solved", "unsolvable" (proved) or "gave_up". `states` runs from the start to the end.

    `optimal` is true only if that is proved, which it is not on the word of a heuristic.
    """

    status: Literal["solved", "unsolvable", "gave_up"]
    actions: tuple[Any, ...] | None
    states: tuple[Any, ...] | None
    cost: float | None
    optimal: bool
    reason: str
    stats: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class Summit(NamedTuple):
    """The best state of any climb. `stuck` is "local maximum", "plateau", "ridge" or "dead end".

    `reason` names the limit, if one cut the climbing short; `stuck` is empty if it was still going up.
    """

    state: Any
    value: float
    actions: tuple[Any, ...]
    stuck: Terrain | Literal[""]
    reason: str
    stats: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class _Numbered(ObjectSpace[Any]):
    def __init__(self, space: StateSpace, has_goal: bool = True) -> None:
        kernels.require_fresh()
        if isinstance(space, type) and callable(getattr(space, "successors", None)) and _needs_self(space):
            raise InputError(f"{space.__name__} is a class, not a space", hint=f"pass {space.__name__}()")
        for name in ("start", "successors", "is_goal") if has_goal else ("start", "successors"):
            if not hasattr(space, name):
                hint = "a StateSpace has start, successors(state) and is_goal(state); a graph needs start= and goal="
                raise InputError(f"this {type(space).__name__} has no {name}", hint=hint)
        if isinstance(space.start, MethodType):
            raise InputError("start is the first state, not a method", hint="make it an attribute or a property")
        super().__init__(_hashable(space.start))
        self._space = space
        self._has_goal = has_goal

    def expand(self, state: int) -> None:
        successors = self._space.successors(self.states[state])
        if not hasattr(successors, "__iter__"):
            message = f"the successors of {self.states[state]!r} are {successors!r}"
            raise RunError(message, hint="return a list of (action, state, cost), which may be empty, or yield them")
        self.offer(map(_edge, successors))

    def is_goal(self, state: int) -> bool:
        return self._has_goal and bool(self._space.is_goal(self.states[state]))


def _needs_self(kind: type) -> bool:
    from inspect import getattr_static

    return isinstance(getattr_static(kind, "successors"), FunctionType)


def _budget(given: Budget | None) -> Budget:
    if given is not None and not isinstance(given, Budget):
        raise InputError(f"expected a Budget, not {given!r}", hint="write budget=prodsys.Budget(time_limit=10)")
    return given or Budget()


def _hashable(state: object) -> object:
    try:
        hash(state)
    except TypeError:
        raise RunError(f"the state {state!r} is not hashable", hint="use tuples and frozensets") from None
    return state


def _edge(successor: object) -> tuple[object, float, object]:
    if not isinstance(successor, tuple) or len(successor) != 3:
        raise RunError(f"a successor is (action, state, cost), not {successor!r}")
    action, state, cost = successor
    if not hasattr(cost, "__float__") or not 0 <= cost < inf:
        raise RunError(f"the action {action!r} costs {cost!r}", hint="a cost is a number, 0 or more")
    return action, cost, _hashable(state)


def _space_of(space: Any, start: Hashable, goal: object) -> Any:
    if start is None and goal is None and (hasattr(space, "start") or not hasattr(space, "adj")):
        return space
    if not hasattr(space, "adj"):
        raise InputError("start= and goal= are for a networkx graph", hint="a StateSpace has its own start and is_goal")
    if start is None or goal is None:
        raise InputError("a graph needs both start= and goal=")
    return GraphSpace(space, start, goal)


def _functions(given: Estimate | Sequence[Estimate] | None, own: Estimate | None) -> list[Estimate]:
    if isinstance(given, Sequence) and not isinstance(given, str):
        return list(given)
    return [each for each in (given, own) if each is not None][:1]


def _counters(search: Search, budget: Budget) -> dict[str, float]:
    return {name: getattr(search, name) for name in COUNTERS} | {"seconds": round(budget.elapsed, 3)}


def find(
    space: StateSpace | Graph,
    method: str = "astar",
    *,
    heuristic: Estimate | Sequence[Estimate] | None = None,
    start: Hashable = None,
    goal: object = None,
    trace: Callable[[str, Any, dict[str, float]], object] | None = None,
    budget: Budget | None = None,
    **settings: float,
) -> SearchResult:
    """Search a space, or a networkx graph from `start` to `goal`.

    `heuristic` replaces the space's own; hill climbing takes several. `trace` is told what happens, to which
    state, with what figures.
    """
    kind = require_method(method, METHODS)
    space, budget = _space_of(space, start, goal), _budget(budget)
    numbered = _Numbered(space)
    own = getattr(space, "heuristic", None) if kind.guidance != "none" else None
    functions = _functions(heuristic, own)
    if len(functions) > 1 and method != "hill-climbing":
        raise InputError(f"{method} takes one heuristic", hint="only hill-climbing uses several in turn")
    # An estimate below 0 at a goal is admissible, and would still let a costlier path finish first.
    least = 0 if method in ("astar", "weighted-astar", "idastar") else -inf
    heuristics: list[Heuristic] = [FunctionHeuristic(numbered, function, least=least) for function in functions]
    chosen = settings_of(settings, [method])
    search = search_for(method, numbered, heuristics or [Heuristic()], BatchedMeter(Meter(budget)), chosen)
    if trace:
        search.trace = lambda what, state, _, figures: trace(what, numbered.states[state], figures)
    budget.activity = lambda: f"searching ({counted(search.states, 'state')})"
    try:
        search.run()
    except LimitReached as limit:
        search.give_up(limit.message)
    if search.solution is None:
        reason = search.failure or "no goal can be reached"
        return SearchResult(
            "gave_up" if search.failure else "unsolvable", None, None, None, False, reason, _counters(search, budget)
        )
    edges = [numbered.edges[move] for move in search.solution]
    costs = [cost for _, cost, _ in edges]
    cost = fsum(costs) if any(isinstance(each, float) for each in costs) else sum(costs)
    optimal = cost == 0 or (kind.cheapest == "always" and not functions and cost < 2**53)
    states = (space.start, *(state for _, _, state in edges))
    return SearchResult(
        "solved", tuple(edge[0] for edge in edges), states, cost, optimal, "", _counters(search, budget)
    )


def maximize(
    space: Any, value: Estimate | Sequence[Estimate] | None = None, *, budget: Budget | None = None, **settings: float
) -> Summit:
    """Climb a space that has no goal to a high `value`: the space's own, or several functions in turn."""
    budget, numbered = _budget(budget), _Numbered(space, has_goal=False)
    functions = _functions(value, getattr(space, "value", None))
    if not functions:
        raise InputError("there is no value to maximize", hint="give the space a value(state), or pass value=")
    heuristics = [FunctionHeuristic(numbered, function, -1) for function in functions]
    search = HillClimbing(numbered, heuristics, BatchedMeter(Meter(budget)), settings_of(settings, ["hill-climbing"]))
    budget.activity = lambda: "climbing"
    reason = ""
    try:
        search.run()
    except LimitReached as limit:
        reason = limit.message
    state = numbered.states[search.best.state]
    actions = tuple(numbered.edges[move][0] for move in search.best.moves())
    return Summit(state, functions[0](state), actions, search.stuck, reason, _counters(search, budget))


def audit(
    space: StateSpace | Graph,
    heuristic: Estimate | None = None,
    *,
    against: Estimate | None = None,
    start: Hashable = None,
    goal: object = None,
    limit: int = DEFAULT_LIMIT,
    budget: Budget | None = None,
) -> Audit:
    """Judge a heuristic, or the space's own, on up to `limit` reachable states."""
    space, budget = _space_of(space, start, goal), _budget(budget)
    numbered = _Numbered(space)
    function = heuristic or getattr(space, "heuristic", None)
    if function is None:
        raise InputError("there is no heuristic to audit", hint="give the space a heuristic(state), or pass one")
    rival = FunctionHeuristic(numbered, against) if against else None
    budget.activity = lambda: "exploring"
    exploration = Exploration(
        numbered, FunctionHeuristic(numbered, function), BatchedMeter(Meter(budget)), rival, limit
    )
    return judge(
        exploration, rival is not None, budget, numbered.states.__getitem__, lambda move: numbered.edges[move][0]
    )
