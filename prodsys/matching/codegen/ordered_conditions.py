"""Ordered matching: matches that carry their facts and ages (time tags), and can come condition by condition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Sized
from typing import NamedTuple

from prodsys.database.tables import BATCHED_ABOVE, in_age_order
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Condition, Conditions, Pattern, Variable
from prodsys.language.program import Program
from prodsys.matching.codegen.builder import Body, tuple_of
from prodsys.matching.codegen.conditions import ConditionWriter
from prodsys.matching.codegen.expressions import Names
from prodsys.matching.codegen.join_order import is_known

NEVER = 1 << 62  # the age of a row that is not there


class Layout(NamedTuple):
    """Conditions in which pattern i binds its row to `fact<i>`, and its age to `age<i>`.

    `free` are the variables that no pattern binds. With the facts, they tell one match from another.
    """

    conditions: Conditions
    patterns: tuple[Pattern, ...]
    free: tuple[str, ...]
    named: frozenset[str]  # the facts that `as` gives a name
    shifting: bool  # the order of a list after `in` depends on the database, or on later conditions

    @property
    def ages(self) -> tuple[str, ...]:
        return tuple(f"age{number}" for number in range(len(self.patterns)))

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(f"fact{number}" for number in range(len(self.patterns)))


def layout_of(conditions: Conditions, given: Iterable[str], program: Program) -> Layout:
    rewritten: list[Condition] = []
    patterns: list[Pattern] = []
    named = set()
    for condition in conditions:
        if not isinstance(condition, Pattern):
            rewritten.append(condition)
            continue
        fact, position = Variable(f"fact{len(patterns)}"), condition.position
        arguments, checks = list(condition.arguments), []
        for column, argument in enumerate(arguments):
            # An argument that reads the database can stop matching while the fact stays.
            if type(argument) not in (Variable, nodes.Literal) and argument and reads(argument, program.functions):
                arguments[column] = stand_in = Variable(f"{fact.name}.{column}")
                checks.append(nodes.Bind(stand_in, argument, position))
        patterns.append(Pattern(condition.relation, tuple(arguments), position, fact))
        rewritten += (*checks, patterns[-1])
        if condition.alias:
            row = condition.alias.replace(form=nodes.NumberForm.COMPUTED)  # it is no number, so it needs no form
            rewritten.append(nodes.Bind(row, fact, position))
            named.add(fact.name)
    settled = {*given, *binds(c for c in conditions if isinstance(c, Pattern))}
    free = tuple(name for name in binds(conditions) if name not in settled)
    return Layout(tuple(rewritten), tuple(patterns), free, frozenset(named), _is_shifting(conditions, given, program))


def _is_shifting(conditions: Conditions, given: Iterable[str], program: Program) -> bool:
    for place, condition in enumerate(conditions):
        match condition:
            case nodes.Member(Variable(), nodes.ListOf(items)):
                earlier = {*given, *binds(c for c in conditions[:place] if isinstance(c, Pattern | nodes.Member))}
                if reads(items, program.functions) or not variables(items).keys() <= earlier:
                    return True
    return False


class OrderedWriter(ConditionWriter):
    # While a layout is being matched: the layout, a test on each fact's age, and the direction of a lazy loop.
    _layout: Layout | None = None
    _age_tests: dict[str, str]
    _looped_over: dict[str, list[tuple[str, str]]]  # for each body, the table and the fact of each lazy loop
    _lazy_newest_first: bool | None = None

    def match_layout(
        self,
        layout: Layout,
        conditions: Conditions,
        body: Body,
        names: Names,
        age_tests: dict[str, str] | None = None,
        lazy_newest_first: bool | None = None,
        in_order: bool = False,
    ) -> tuple[Body, bool]:
        """As `match`, binding ages too. Also says whether the matches come in the contract's order.

        They do if that is asked for and costs no more. `age_tests` are comparisons that rule a fact out.
        With `lazy_newest_first` either way, the loops may be suspended while the database changes.
        """
        in_order = in_order and not layout.shifting
        conditions = self.recomputing(conditions, names)
        steps = self.ordering.written_order(conditions, names) if in_order else None
        self._layout, self._age_tests, self._looped_over = layout, age_tests or {}, {}
        self._lazy_newest_first = None if steps is None else lazy_newest_first
        body = self.match(conditions, body, names, True, steps)
        self._layout = None
        return body, steps is not None

    def match_in_order(self, conditions: Conditions, body: Body, names: Names) -> Body:
        """As `match`, for every fact, oldest first."""
        layout = layout_of(conditions, names, self.program)
        body, is_ordered = self.match_layout(layout, layout.conditions, body, names, in_order=True)
        if is_ordered:
            return body
        state = list(names.values())
        body.write(f"yield {tuple_of([self.tie(layout, names, False), *state])}")
        sorting = self.module.body([body.parameters])
        sorting.open_loop(tuple_of(["_", *state]), f"sorted({body.call}, key=first)")
        return sorting

    def tie(self, layout: Layout, names: Names, newest_first: bool) -> str:
        """Code for a key that puts matches in the contract's order; then, for what `or` binds, in their values'."""
        parts = []
        for condition in layout.conditions:
            match condition:
                case Pattern(alias=Variable(fact)):
                    age = names[fact.replace("fact", "age")]
                    parts.append(f"-{age}" if newest_first else age)
                case nodes.Member(Variable(name), nodes.Range()):
                    parts.append(names[name])
                case nodes.Member(Variable(name), nodes.TypeSet(kind)):
                    places = self.module.once(("places", kind), "places_in({})", self.program.types[kind])
                    parts.append(f"{places}[{names[name]}]")
                case nodes.Member(Variable(name), nodes.ListOf(items)):
                    parts.append(f"[*distinct({self.row(items, names)})].index({names[name]})")
        chosen = [
            name for name in binds(c for c in layout.conditions if isinstance(c, nodes.Or)) if name in layout.free
        ]
        return tuple_of(parts + [f"sort_key({names[name]})" for name in dict.fromkeys((*chosen, *layout.free))])

    def _loop_over(self, pattern: Pattern, rows: str, keyed: tuple[int, ...], body: Body, names: Names) -> None:
        if not self._is_fact(pattern):
            super()._loop_over(pattern, rows, keyed, body, names)
            return
        if self._is_one_row(pattern, keyed):
            assert pattern.alias
            names[pattern.alias.name] = self.module.fresh()
            body.write(f"{names[pattern.alias.name]} = {rows}")
            return
        if self._lazy_newest_first is None:
            rows = self._metered(rows, body)
        else:
            name = self.module.fresh()
            body.write(
                f"{name} = {rows}",
                f"if len({name}) <= {BATCHED_ABOVE}: meter.left -= len({name})",  # batches pay for themselves
                "if meter.left < 0: meter.refill()",
            )
            order, table = self.module.constant(in_age_order), self.module.table(pattern.relation)
            rows = f"{order}({name}, {table}, {self._lazy_newest_first}, meter)"
        opened_at = len(body.lines)
        self.unpack(pattern, rows, body, names, keyed)
        if self._lazy_newest_first is not None:
            assert pattern.alias
            # A firing may have taken the fact of a loop around this one, which then need not run on.
            around = self._looped_over.setdefault(body.name, [])
            gone = [f"{table}.get({names[fact]}) != {names[fact.replace('fact', 'age')]}" for table, fact in around]
            if gone:
                body.lines.insert(opened_at + 1, f"{' ' * (body.loops + 2)}if {' or '.join(gone)}: break")
            around.append((self.module.rows(pattern.relation), pattern.alias.name))

    def _candidates(self, pattern: Pattern, names: Names) -> tuple[str, tuple[int, ...]]:
        if self._is_fact(pattern):
            terms = [term for term in pattern.arguments if term is not None and is_known(term, names.keys())]
            if self._is_one_row(pattern, terms):  # looking up its age shows whether it is there
                return self.stored_row(pattern.relation, terms, names), tuple(range(len(terms)))
        return super()._candidates(pattern, names)

    def _after_step(self, condition: Condition, body: Body, names: Names) -> None:
        if isinstance(condition, Pattern) and condition.alias and self._is_fact(condition):
            fact = condition.alias.name
            age = names[fact.replace("fact", "age")] = self.module.fresh()
            body.write(
                f"{age} = {self.module.rows(condition.relation)}.get({names[fact]}, {NEVER})",
                f"if {age} {self._age_tests.get(fact, f'== {NEVER}')}: {body.skip}",
            )

    def _union(self, condition: nodes.Or, fresh: Sequence[str], names: Names) -> str:
        layout, self._layout = self._layout, None  # guards that moved inside are plain patterns there
        code = super()._union(condition, fresh, names)
        self._layout = layout
        return code

    def _is_fact(self, pattern: Pattern) -> bool:
        return self._layout is not None and pattern.alias is not None and pattern.alias.name.startswith("fact")

    def _is_one_row(self, pattern: Pattern, keyed: Sized) -> bool:
        assert self._layout and pattern.alias
        return len(keyed) == len(pattern.arguments) and pattern.alias.name not in self._layout.named
