"""Incremental aggregates and quantifiers, over any conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from prodsys.language import nodes
from prodsys.language.analysis import binds, settle, variables
from prodsys.language.decimals import Decimal
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, NumberForm, Variable
from prodsys.language.transform import rewrite, walk
from prodsys.language.values import EXACT_IN_FLOAT, Row, Truth, Value, truth_of, untyped_form
from prodsys.matching import runtime
from prodsys.matching.context import Context, Origin, named
from prodsys.matching.joins import QueryJoin
from prodsys.matching.machine.subqueries import UNKNOWN
from prodsys.matching.summaries.bounds import LOWER, UPPER, Bound, bounds_of, computes_with
from prodsys.matching.summaries.folds import FOLDS, Unfit
from prodsys.matching.summaries.match_sets import MatchSet
from prodsys.matching.summaries.rental import FAILURES, Rental
from prodsys.matching.summaries.tree import Tree


class Summary(Rental):
    """Each group's matches are in a tree, in the order of the variable that the `bounds` are on, if there is one.

    So outer variables that only bound it, as in `count(job(_, ?e), ?e < ?d)`, make no groups of their own.
    """

    def __init__(
        self,
        context: Context,
        origin: Origin,
        subquery: nodes.Aggregate | nodes.Exists,
        ordered: str | None = None,
        bounds: Sequence[Bound] = (),
    ) -> None:
        """The subquery's conditions are those beside the bounds."""
        is_aggregate = isinstance(subquery, nodes.Aggregate)
        self._function = subquery.function if isinstance(subquery, nodes.Aggregate) else ""
        self._fold = FOLDS[self._function if is_aggregate else "count"]
        element = subquery.element if isinstance(subquery, nodes.Aggregate) else nodes.Literal(0)
        used = variables((subquery.conditions, element))
        self._grouping = [place for place, name in enumerate(subquery.outer) if name in used]
        outer = tuple(subquery.outer[place] for place in self._grouping)
        # A pattern may bind such a variable before its group does, so it is followed only in the untyped form.
        computed = {n.name for n in walk(subquery) if type(n) is Variable and n.form is NumberForm.COMPUTED}
        self._untyped = [place for place, name in enumerate(outer) if name in computed]

        def untyped(node: Node) -> Node:
            is_computed = type(node) is Variable and node.name in outer and node.name in computed
            return node.replace(form=NumberForm.UNTYPED) if is_computed else node

        position = nodes.Literal(0) if ordered is None else named([ordered])[0]
        conditions, results = rewrite((subquery.conditions, (position, element)), untyped)
        super().__init__(context, MatchSet(context, origin, outer, conditions, results))
        self._trees: dict[Row, Tree] = {}
        self._orders_strings = not any(computes_with(bound.condition, ordered or "") for bound in bounds)
        given = named((*subquery.outer, ordered or ""))
        self._sides = [
            QueryJoin(context, origin._replace(counts="time"), given, tests, ()) if tests else None
            for tests in (tuple(bound.condition for bound in bounds if bound.side == side) for side in (LOWER, UPPER))
        ]

    def charge(self, outer: Row, work: int) -> None:
        if (group := self._group(outer)) is not None:
            self.charge_for(group, work)

    def value(self, outer: Row) -> Value:
        """`UNKNOWN` if the plain evaluation must give it."""
        tree = self.tree_of(outer)
        if tree is None:
            return UNKNOWN
        try:
            lower, upper = self.bounds_for(outer)
            if not self._function:
                return truth_of(_has_any(tree, lower, upper))
            if self._function == "all_different":
                return truth_of(tree.distinct == len(tree))
            count, folded = tree.within(lower, upper)
            if count:
                return self._fold.result(folded, count)
        except FAILURES:
            return UNKNOWN
        return runtime.AGGREGATES[self._function](())

    def tree_of(self, outer: Row) -> Tree | None:
        group = self._group(outer) if self.worth else None
        return self._tree(group) if group is not None and self.is_followed(group) else None

    def bounds_for(self, outer: Row) -> list[Callable[[Value], bool] | None]:
        return [None if join is None else _Test(join, outer) for join in self._sides]

    def forget(self) -> None:
        self._trees = {}

    def take(self, matches: list[Row], sign: int) -> None:
        width = len(self._grouping)
        for match in matches:
            position = match[width]
            if not self._can_order(position):
                raise Unfit
            key, amount = self._fold.entry(match[width + 1])
            self._tree(match[:width]).change((position, key), amount, sign)

    def _can_order(self, position: Value) -> bool:
        if type(position) is str:
            return self._orders_strings
        if type(position) is int:  # a larger one rounds where it meets a float
            return abs(position) <= EXACT_IN_FLOAT or self._orders_strings
        return position is not None and type(position) not in (Truth, tuple)

    def _tree(self, group: Row) -> Tree:
        tree = self._trees.get(group)
        if tree is None:
            tree = self._trees[group] = Tree(self._fold.combine, self._fold.times)
        return tree

    def _group(self, outer: Row) -> Row | None:
        group = tuple([outer[place] for place in self._grouping]) if self._grouping else ()
        for place in self._untyped:
            if untyped_form(group[place]) is not group[place] or type(group[place]) is Decimal:
                return None
        return group


def summary_of(context: Context, origin: Origin, subquery: nodes.Aggregate | nodes.Exists) -> Summary | None:
    """None for `join`, whose value is as long as its group."""
    function = subquery.function if isinstance(subquery, nodes.Aggregate) else "count"
    if function not in FOLDS:
        return None
    local = [name for name in binds(subquery.conditions) if name not in subquery.outer]
    options = [_split(subquery, name) for name in local if function != "all_different"]
    name, bounds, rest = max(options, key=lambda option: len(option[1]), default=("", [], ()))
    if not bounds:
        return Summary(context, origin, subquery)
    return Summary(context, origin, subquery.replace(conditions=rest), name, bounds)


def _split(subquery: nodes.Aggregate | nodes.Exists, name: str) -> tuple[str, list[Bound], Conditions]:
    """The bounds that outer variables put on a local one, and the other conditions."""
    bounds: list[Bound] = []
    rest = []
    for condition in subquery.conditions:
        others = variables(condition).keys() - {name}
        is_between = name in variables(condition) and others and others <= set(subquery.outer)
        if is_between and (found := bounds_of(condition, name)):
            bounds += found
        else:
            rest.append(condition)
    bound, stuck = settle(tuple(rest), set(subquery.outer))
    return name, bounds if name in bound and not stuck else [], tuple(rest)


class _Test:
    """Whether a position passes the bounds on one side."""

    def __init__(self, join: QueryJoin, outer: Row) -> None:
        self._join, self._outer = join, outer

    def __call__(self, position: Value) -> bool:
        return self._join.has_match(self._outer + (position,))  # noqa: RUF005 (compiled, this is the quicker)


def _has_any(tree: Tree, lower: Callable[[Value], bool] | None, upper: Callable[[Value], bool] | None) -> bool:
    if len(tree) and (lower is None) != (upper is None):
        only = lower or upper
        return only is not None and only(tree.end(upper is None))
    return tree.within(lower, upper)[0] > 0
