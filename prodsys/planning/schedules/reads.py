"""What a step reads, as keys. A key is a fact, or with `BLANK` in some columns, all the facts that fit it.

A PDDL function's key has a blank for its value. A derived fact, or a call of a function, stands for what it reads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from operator import itemgetter
from typing import TYPE_CHECKING, TypeAlias

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Effects, Expression, Pattern, Variable
from prodsys.language.printing import BLANK, pddl_value_read_by
from prodsys.language.program import Program
from prodsys.language.transform import Tree, rewrite
from prodsys.language.values import Fact, Row
from prodsys.matching.context import Origin, named
from prodsys.matching.failing_condition import equality
from prodsys.planning.schedules.firings import PLAIN
from prodsys.planning.schedules.occurrences import CALL, Occurrence, Occurrences
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.planning.schedules.possibilities import Possibilities

Key: TypeAlias = Fact
_Rows: TypeAlias = Callable[[Row], Iterable[Row]]  # from a match to the rows of the keys that one place reads
_MOST_GOALS = 20_000  # derived facts and calls that one is followed through; then their arguments are given up


class Read(NamedTuple):
    """`wanted` is what a plain literal needs its fact to be. It is None for any other use."""

    position: Position
    wanted: bool | None = None


def numbers_of(program: Program) -> set[str]:
    """The relations of PDDL's functions that change."""
    return {name for name, relation in program.relations.items() if relation.declared} if program.from_pddl else set()


def with_derived(program: Program, relations: Iterable[str]) -> set[str]:
    found = set(relations)
    for stratum in program.strata:
        if not stratum.reads.isdisjoint(found):
            found.update(stratum.relations)
    return found


class Reader:
    """The reads of one statement, for a match that has the values of its names."""

    def __init__(
        self, places: list[tuple[str, _Rows, Read]], followed: Callable[[Key], Iterable[Key]], inner: Set[str]
    ):
        self.places = places
        self._followed = followed
        self._inner = inner

    def __call__(self, match: Row) -> dict[Key, Read]:
        found: dict[Key, Read] = {}
        for relation, rows, read in self.places:
            if relation in self._inner:
                for row in rows(match):
                    found.update(dict.fromkeys(self._followed((relation, row)), read))
            else:
                for row in rows(match):
                    found[relation, row] = read
        return found


class Readers:
    """Only reads of the `fluents` are found. Without `narrowing`, a variable of a nested condition is any value."""

    def __init__(
        self, program: Program, fluents: Set[str], narrowing: Callable[[], Possibilities] | None = None
    ) -> None:
        self._program = program
        self._fluents = fluents
        self._narrowing = narrowing
        self._numbers = numbers_of(program)
        self._strata = program.derived()
        self._inner = {*self._strata, *(CALL + name for name in program.functions)}
        self._bodies: dict[tuple[str, tuple[bool, ...]], list[tuple[str, _Rows, Read]]] = {}
        self._closures: dict[Key, list[Key]] = {}

    def reader(
        self, origin: Origin, names: Sequence[str], conditions: Conditions, values: Tree = (), effects: Effects = ()
    ) -> Reader:
        """The conditions hold for the match, so none of them is the context of another."""
        finder = Occurrences(self._fluents, self._numbers, self._program.functions, origin.position)
        if not self._numbers.isdisjoint(self._fluents):
            conditions, effects = _without_unused_values(conditions, values, effects)
        literals, found, facts = [], list[Occurrence](), self._fluents - self._numbers
        for condition in conditions:
            is_denial = type(condition) is nodes.Not and len(condition.conditions) == 1
            pattern = condition.conditions[0] if isinstance(condition, nodes.Not) and is_denial else condition
            if type(pattern) is not Pattern or pattern.relation not in facts:
                found += finder.in_condition(condition, ())
            elif pattern.alias and not is_denial:
                literals.append(self._literal(pattern, _picker([names.index(pattern.alias.name)], is_row=True), True))
                found += finder.in_values(pattern.arguments, ())
            elif all(type(term) in PLAIN for term in pattern.arguments) and variables(pattern).keys() <= {*names}:
                literals.append(self._literal(pattern, _projection(pattern.arguments, names), not is_denial))
            else:
                found += finder.in_condition(condition, ())
        found += (*finder.in_values(values, ()), *finder.in_effects(effects, ()))
        # The others come last, as what they read must stay as it is even if a literal names it too.
        return Reader(literals + self._places(origin, names, found), self._followed, self._inner)

    def _literal(self, pattern: Pattern, rows: _Rows, wanted: bool) -> tuple[str, _Rows, Read]:
        return pattern.relation, rows, Read(pattern.position, None if pattern.relation in self._inner else wanted)

    def _places(
        self, origin: Origin, names: Sequence[str], found: Iterable[Occurrence]
    ) -> list[tuple[str, _Rows, Read]]:
        return [(each.pattern.relation, self._rows(origin, names, each), Read(each.pattern.position)) for each in found]

    def _rows(self, origin: Origin, names: Sequence[str], occurrence: Occurrence) -> _Rows:
        pattern, context = occurrence
        if pattern.relation in self._numbers:
            pattern = pattern.replace(arguments=(*pattern.arguments[:-1], None))
        broad = _projection(pattern.arguments, names)
        if self._narrowing is None or not (context or _has_computed(pattern)):
            return broad
        from prodsys.planning.schedules.narrowing import narrowed

        return narrowed(self._narrowing(), origin, names, Occurrence(pattern, context), broad)

    def _followed(self, goal: Key) -> list[Key]:
        """The keys of base facts that a derived fact or a call reads, at any depth."""
        if goal not in self._closures:
            goals, keys = {goal: None}, dict[Key, None]()
            pending = [goal]
            while pending:
                name, row = pending.pop()
                given = tuple(value for value in row if value != BLANK)
                for relation, rows, _ in self._body(name, tuple(value != BLANK for value in row)):
                    for found in rows(given):
                        key = (relation, found if len(goals) < _MOST_GOALS else (BLANK,) * len(found))
                        if relation not in self._inner:
                            keys[relation, found] = None
                        elif key not in goals:
                            goals[key] = None
                            pending.append(key)
            self._closures[goal] = list(keys)
        return self._closures[goal]

    def _body(self, name: str, known: tuple[bool, ...]) -> list[tuple[str, _Rows, Read]]:
        """The places that it reads, from the values of the known columns."""
        if (name, known) in self._bodies:
            return self._bodies[name, known]
        program, places = self._program, []
        columns = [column for column, is_known in enumerate(known) if is_known]
        if name not in self._strata:
            function = program.functions[name.removeprefix(CALL)]
            found = Occurrences(self._fluents, self._numbers, program.functions, function.position).in_values(
                function.body, ()
            )
            names = [function.parameters[column] for column in columns]
            places += self._places(Origin(f"function {function.name}", function.position), names, found)
        for each in self._strata[name].derivations if name in self._strata else ():
            if each.relation != name:
                continue
            position, finder = (
                each.position,
                Occurrences(self._fluents, self._numbers, program.functions, each.position),
            )
            terms = [term.value if isinstance(term, nodes.Coercion) else term for term in each.arguments]
            names, context = [], list[nodes.Condition]()
            for column in columns:
                term = terms[column]
                if isinstance(term, Variable) and term.name not in names:
                    names.append(term.name)
                else:
                    names.append(f"column {column}")
                    context.append(equality(term, named(names)[-1], position))
            # A fact that is the same all along reads nothing.
            head = Pattern(name, tuple(term if type(term) in PLAIN else None for term in terms), position)
            context += [head] if None in head.arguments else [head, nodes.Not((head,), (*variables(head),), position)]
            around = tuple(context)
            found = iter(
                (
                    *finder.in_conditions(each.conditions, around),
                    *finder.in_values(each.arguments, around + each.conditions),
                )
            )
            places += self._places(Origin(f"derive {name}", position), names, found)
        self._bodies[name, known] = places
        return places


def _has_computed(pattern: Pattern) -> bool:
    return any(term is not None and type(term) not in PLAIN for term in pattern.arguments)


def _picker(columns: Sequence[int], is_row: bool = False, extra: Row = ()) -> _Rows:
    if is_row:
        return lambda match: (match[columns[0]],)
    if len(columns) < 2:
        return lambda match: (tuple([(match + extra)[column] for column in columns]),)
    pick = itemgetter(*columns)
    return lambda match: (pick(match + extra),)


def _projection(terms: Sequence[Expression | None], names: Sequence[str]) -> _Rows:
    """One row, with a blank for each term that is neither a literal nor one of the names."""
    extra = (*(term.value for term in terms if type(term) is nodes.Literal), BLANK)
    columns, literal = [], -len(extra)
    for term in terms:
        if type(term) is nodes.Literal:
            columns.append(literal)
            literal += 1
        else:
            columns.append(names.index(term.name) if type(term) is Variable and term.name in names else -1)
    return _picker(columns, extra=extra)


def _without_unused_values(conditions: Conditions, values: Tree, effects: Effects) -> tuple[Conditions, Effects]:
    """A pattern fetches a PDDL function's value also to add to it, or to see that it has one. Neither is a read."""
    from prodsys.language.pddl.updates import is_increase

    def blanked(listed: Conditions, rest: Tree) -> Conditions:
        used = variables((tuple(each for each in listed if not pddl_value_read_by(each)), rest))
        return tuple(
            each.replace(arguments=(*each.arguments[:-1], None))
            if isinstance(each, Pattern) and (name := pddl_value_read_by(each)) and name not in used
            else each
            for each in listed
        )

    def change(node: Node) -> Node:
        match node:
            case nodes.Assert(_, (*terms, nodes.Coercion(nodes.OperatorChain(_, (_, *amounts))))) if is_increase(node):
                return node.replace(arguments=(*terms, *amounts))
            case nodes.ForEach(inner, changes):
                return node.replace(conditions=blanked(inner, changes))
            case nodes.Not(inner):
                return node.replace(conditions=blanked(inner, ()))
        return node

    conditions, effects = rewrite((conditions, effects), change)
    return blanked(conditions, (values, effects)), effects
