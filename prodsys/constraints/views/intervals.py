"""A solution's intervals by resource: those of `no_overlap` and `cumulative`, and of either-or pairs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

from prodsys.constraints.model import label
from prodsys.constraints.views.evaluation import Bindings, Evaluation
from prodsys.constraints.views.shapes import Shape, described, nouns
from prodsys.errors import Position
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import binds, settle, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Expression
from prodsys.language.transform import Tree, rewrite, walk
from prodsys.language.values import Row, Value
from prodsys.matching.runtime import sort_key

_SCOPES = (nodes.Aggregate, nodes.Exists, nodes.Conditional)


class Interval(NamedTuple):
    """`variable` is the label of its start, if that is a decision. Those of one `group` share their first index."""

    name: str
    group: str
    variable: str
    start: Value
    end: Value
    demand: Value = None


class Resource(NamedTuple):
    name: str
    intervals: Sequence[Interval]
    position: Position
    capacity: Value = None


class _Span(NamedTuple):
    """The expressions of an interval."""

    start: Expression
    end: Expression
    decision: nodes.Decision | None

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.start, self.end, *(self.decision.indexes if self.decision else ())


class _Pair(NamedTuple):
    """Two intervals, which may not overlap where the `conditions` hold. The `places` are decisions that must agree."""

    spans: tuple[_Span, _Span]
    conditions: Conditions
    places: tuple[nodes.Decision, ...]


_Candidate: TypeAlias = tuple[Interval, dict[str, Value]]  # with the values that name its resource


def _is_wanted(node: object) -> bool:
    if isinstance(node, nodes.Aggregate):
        return node.function in ("no_overlap", "cumulative")
    return isinstance(node, nodes.Or) or (isinstance(node, nodes.OperatorChain) and node.operators[0] == "or")


def _alternatives(node: object) -> Iterator[Node]:
    """Those that stand directly in a `forall`."""
    for each in node.consequences if isinstance(node, nodes.Forall) else ():
        inner = each.expression if isinstance(each, nodes.Test) else each
        if _is_wanted(inner) and not isinstance(inner, nodes.Aggregate):
            yield inner


def _has_alternatives(node: object) -> bool:
    return any(_alternatives(node))


class Schedule:
    def __init__(self, evaluation: Evaluation, shapes: Mapping[str, Shape]) -> None:
        self._evaluation, self._program, self._shapes = evaluation, evaluation.program, shapes
        self._statements = rewrite(self._program.constraints, _with_place_as_alternative)
        self._spans: dict[int, _Span] = {}
        self._pairs: dict[int, _Pair | None] = {}
        self._sides: dict[tuple[int, int], tuple[Conditions, set[str]] | None] = {}
        self._nouns: dict[Position, dict[str, str]] = {}

    def resources(self) -> list[Resource]:
        found: list[Resource] = []
        paired: dict[int, tuple[Node, Position, list[Bindings]]] = {}
        for node, bindings, at in self._evaluation.required(self._statements, _is_wanted):
            if isinstance(node, nodes.Aggregate):
                found.append(self._of_global(node, bindings, at))
            elif self._pair(node, at):
                paired.setdefault(id(node), (node, at, []))[2].append(bindings)
        candidates: dict[int, list[_Candidate]] = {}
        for forall, bindings, at in self._evaluation.required(self._statements, _has_alternatives):
            assert isinstance(forall, nodes.Forall)
            for node in _alternatives(forall):
                if pair := self._pair(node, at):
                    paired.setdefault(id(node), (node, at, []))
                    candidates.setdefault(id(node), []).extend(self._candidates(forall, pair, bindings, at))
        for node, at, cases in paired.values():
            found += self._of_pairs(node, cases, candidates.get(id(node), ()), at)
        return [each for each in found if each.intervals]

    def _name(self, values: Bindings, at: Position) -> str:
        if at not in self._nouns:
            around = (
                each
                for each in self._program.constraints
                if any(getattr(n, "position", None) == at for n in walk(each))
            )
            self._nouns[at] = nouns(next(around, None), self._program)
        pairs = ((self._nouns[at].get(name, f"{name} ="), value) for name, value in values.items())
        return described(list(dict.fromkeys(pairs)))

    def _interval(self, span: _Span, row: Row, otherwise: str, demand: Value = None) -> Interval:
        start, end, *index = row
        if span.decision is None or span.decision.name not in self._shapes:
            return Interval(otherwise, "", "", start, end, demand)
        name = span.decision.name
        named = list(zip(self._shapes[name].indexes, index, strict=True))
        group = described(named[:1]) if named[1:] else ""
        return Interval(described(named) or name, group, label(name, tuple(index)), start, end, demand)

    def _of_global(self, node: nodes.Aggregate, bindings: Bindings, at: Position) -> Resource:
        assert isinstance(node.element, nodes.Call)
        start, length, *demand = node.element.arguments
        span = self._spans.setdefault(id(node), _span(start, nodes.OperatorChain(("+",), (start, length))))
        outer, intervals = {name: bindings[name] for name in node.outer}, []
        for case, row in self._evaluation.matches(node.conditions, outer, (*demand, *span.expressions), at):
            names = [name for name in case if name not in outer and name not in variables(node.element)]
            otherwise = "" if span.decision else self._name({name: case[name] for name in names}, at) or "fixed"
            intervals.append(self._interval(span, row[len(demand) :], otherwise, *row[: len(demand)]))
        capacity = next(self._evaluation.matches((), outer, (node.separator,), at))[1][0] if node.separator else None
        naming = {name: value for name, value in bindings.items() if name in variables(node.conditions)}
        return Resource(self._name(naming, at), intervals, at, capacity)

    def _candidates(self, forall: nodes.Forall, pair: _Pair, bindings: Bindings, at: Position) -> Iterator[_Candidate]:
        """The intervals that a `forall` would pair if they had a partner: the matches of its conditions on one side."""
        for side, (span, other) in enumerate((pair.spans, pair.spans[::-1])):
            own = variables(span.expressions).keys()
            partner = variables(other.expressions).keys() - own
            given = {name: bindings[name] for name in forall.outer if name not in partner}
            if (key := (id(forall), id(span))) not in self._sides:
                self._sides[key] = self._side((*forall.conditions, *pair.conditions), own, partner, given.keys())
            if (found := self._sides[key]) is not None:
                conditions, naming = found
                place = pair.places[side : side + 1]
                for case, row in self._evaluation.matches(conditions, given, (*span.expressions, *place), at):
                    shared = {place[0].name: row[-1]} if place else {n: case[n] for n in case if n in naming}
                    yield self._interval(span, row[: len(span.expressions)], "fixed"), shared

    def _side(
        self, conditions: Conditions, own: Set[str], partner: Set[str], given: Set[str]
    ) -> tuple[Conditions, set[str]] | None:
        """The conditions that need no partner, and the variables that tie them to one. None if they do not settle an
        interval, or if a decision among the others may leave it out."""
        kept = tuple(each for each in conditions if partner.isdisjoint(variables(each)))
        stuck = [each for each, _ in settle(kept, given)[1]]
        kept = tuple(each for each in kept if each not in stuck)
        others = tuple(each for each in conditions if each not in kept)
        is_optional = any(
            own & variables(each).keys() and self._evaluation.mentions(each, _is_decision) for each in others
        )
        if is_optional or not own <= {*given, *binds(kept)}:
            return None
        return kept, {*given, *variables(others)} - own

    def _of_pairs(
        self, node: Node, cases: Sequence[Bindings], candidates: Sequence[_Candidate], at: Position
    ) -> Iterator[Resource]:
        """Intervals that pairs link have one resource, which is named by what all those pairs have in common.

        Each of the `candidates` that is in no pair goes on the resource that its own values name.
        """
        pair = self._pairs[id(node)]
        assert pair
        first, second = pair.spans
        expressions = *first.expressions, *second.expressions, *pair.places
        intervals: dict[object, Interval] = {}
        links: dict[object, list[object]] = {}
        common: dict[object, dict[str, Value]] = {}
        own = variables((first.expressions, second.expressions))
        for case in cases:
            for _, row in self._evaluation.matches(pair.conditions, case, expressions, at):
                ends = len(first.expressions), len(expressions) - len(pair.places)
                both = (
                    self._interval(first, row[: ends[0]], "fixed"),
                    self._interval(second, row[ends[0] : ends[1]], "fixed"),
                )
                keys = list(map(_key, both))
                shared = {name: value for name, value in case.items() if name not in own}
                for place, (key, interval) in enumerate(zip(keys, both, strict=True)):
                    if interval.end < interval.start:
                        return
                    if key not in intervals or interval.end < intervals[key].end:  # the rest is a gap between two
                        intervals[key] = interval
                    if pair.places:
                        shared = {pair.places[place].name: row[ends[1] + place]}
                    common[key] = {
                        name: value for name, value in common.get(key, shared).items() if shared.get(name) == value
                    }
                    links.setdefault(key, []).append(tuple(shared.values()) if pair.places else keys[1 - place])
        groups: dict[object, list[object]] = {}
        if pair.places:
            for key in links:
                groups.setdefault(links[key][0], []).append(key)
        else:
            groups = dict(enumerate(map(list, components(links))))
        resources: list[tuple[dict[str, Value], list[Interval]]] = []
        for group in groups.values():
            naming = {
                n: value for n, value in common[group[0]].items() if all(common[key].get(n) == value for key in group)
            }
            resources.append((naming, [intervals[key] for key in group]))
        named = {tuple(naming.items()): members for naming, members in resources if naming}
        for interval, naming in candidates:
            if (key := _key(interval)) not in intervals and interval.start <= interval.end:
                intervals[key] = interval
                if (name := tuple(naming.items())) not in named:
                    resources.append((naming, named.setdefault(name, [])))
                named[name].append(interval)
        for naming, members in sorted(resources, key=lambda each: tuple(map(sort_key, each[0].values()))):
            title = described(naming) if pair.places else self._name(naming, at)
            yield Resource(title or ("in no pair" if members is named.get(()) else ""), members, at)

    def _pair(self, node: Node, at: Position) -> _Pair | None:
        """`a ends <= b starts or b ends <= a starts`. Any other alternative says where that need not hold."""
        if id(node) not in self._pairs:
            self._pairs[id(node)] = None
            if isinstance(node, nodes.OperatorChain):
                branches: Sequence[Conditions] = [(nodes.Test(operand, at),) for operand in node.operands]
            else:
                assert isinstance(node, nodes.Or)
                branches = node.branches
            orders = [self._order(branch) for branch in branches]
            if len(found := list(filter(None, orders))) == 2:
                spans = _span(found[1][1], found[0][0]), _span(found[0][1], found[1][0])
                if all(map(_is_interval, spans)) and any(span.decision for span in spans):
                    others = [branch for branch, order in zip(branches, orders, strict=True) if not order]
                    places = next(filter(None, map(_places, others)), ())
                    unless = (
                        nodes.Not(each, tuple(variables(each).keys() & variables(node)), at)
                        for each in others
                        if not _places(each)
                    )
                    self._pairs[id(node)] = _Pair(spans, tuple(unless), places)
        return self._pairs[id(node)]

    def _order(self, branch: Conditions) -> tuple[Expression, Expression] | None:
        """The sides of `end <= start`."""
        test = branch[0].expression if len(branch) == 1 and isinstance(branch[0], nodes.Test) else None
        if isinstance(test, nodes.Call) and not test.builtin:
            function = self._program.functions[test.function]
            if function.body is None or any(isinstance(each, _SCOPES) for each in walk(function.body)):
                return None
            given = dict(zip(function.parameters, test.arguments, strict=True))
            test = rewrite(function.body, lambda each: given[each.name] if isinstance(each, nodes.Variable) else each)
        match test:
            case nodes.OperatorChain(("<=" | "<" | ">=" | ">" as sign,), operands):
                end, start = operands if sign[0] == "<" else operands[::-1]
                if (
                    isinstance(start, nodes.OperatorChain)
                    and start.operators == ("-",)
                    and _decision(start.operands[1])
                ):
                    end, start = nodes.OperatorChain(("+",), (start.operands[1], end)), start.operands[0]
                return end if sign[1:] else nodes.OperatorChain(("+",), (end, nodes.Literal(1))), start
        return None


def _key(interval: Interval) -> object:
    return interval.variable or (interval.start, interval.end)


def _is_decision(node: object) -> bool:
    return isinstance(node, nodes.Decision)


def _decision(node: Tree) -> nodes.Decision | None:
    parts = walk(node, frozenset(_SCOPES))
    return next((each for each in parts if isinstance(each, nodes.Decision)), None)


def _span(start: Expression, end: Expression) -> _Span:
    return _Span(start, end, _decision(start))


def _is_interval(span: _Span) -> bool:
    """Whether the start and the end are of one thing."""
    if span.decision is None:
        return _decision(span.end) is None
    if span.start is not span.decision:
        return False
    own = variables(span.start).keys()
    return span.start in walk(span.end) or (bool(own) and own <= variables(span.end).keys())


def _places(branch: Conditions, sign: str = "!=") -> tuple[nodes.Decision, ...]:
    """The two sides of `machine[?a] != machine[?b]`."""
    match branch:
        case (nodes.Test(nodes.OperatorChain(signs, (nodes.Decision() as one, nodes.Decision() as other))),):
            return (one, other) if one.name == other.name and signs == (sign,) else ()
    return ()


def _with_place_as_alternative(node: Node) -> Node:
    """`machine[?a] == machine[?b]` moves from a `forall` into its `or`. Then even a lone interval has a pair."""
    match node:
        case nodes.Forall(left, (nodes.Or(branches, outer, at),)):
            for guard in left:
                if places := _places((guard,), "=="):
                    apart = nodes.Test(nodes.OperatorChain(("!=",), places), at)
                    either = nodes.Or((*branches, (apart,)), tuple(dict.fromkeys((*outer, *variables(guard)))), at)
                    return node.replace(
                        conditions=tuple(each for each in left if each is not guard), consequences=(either,)
                    )
    return node
