"""Books and endgame tables of version 1, which were built before equal values were one value.

Then a field without a type could hold 2.0, -0.0 kept its sign, `true` was 1, and a range had no fractions.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Set
from itertools import combinations, islice

from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.program import Derivation, Function, Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Fact, Row, Truth, Value, float_form, untyped_form

_MOST_SPELLINGS = 512
_TRUTH, _NUMBER, _FRACTION, _IN_RANGE = "truth", "number", "fraction", "in a dense range"
_FRACTIONAL = frozenset({"/", "**", "mean", "sqrt", "log", "float"})
_Place = object  # where values can be: a column, a variable of a statement, a function's result


def spellings(program: Program, facts: Iterable[Fact]) -> Iterator[tuple[Program, list[Fact]]]:
    """The program and facts as version 1 may have held them: first as they are, then with ever more forms changed."""
    facts = [(name, _as_written(program, name, row)) for name, row in facts]
    held: list[tuple[_Place, Value]] = [
        *(
            ((name, column), value)
            for name, row in facts
            for column, value in enumerate(row)
            if program.relations[name].fields[column].type != "int"
        ),
        *((name, value) for name, value in program.constants.items() if type(value) is float),
    ]
    numbers = [(place, value) for place, value in held if type(value) in (int, float)]
    floats = dict.fromkeys((place, "float") for place, value in numbers if type(value) is int)
    zeros = dict.fromkeys((place, "-0.0") for place, value in numbers if value == 0)
    # -0.0 is much the rarer, so it must not use up the tries.
    choices = (signed | floated for signed in _subsets(zeros) for floated in _subsets(floats))
    for changes in islice(choices, _MOST_SPELLINGS):
        yield _respelt(program, facts, changes)


def _subsets(changes: Collection[tuple[_Place, str]]) -> Iterator[set[tuple[_Place, str]]]:
    """The smallest first."""
    return (set(chosen) for size in range(len(changes) + 1) for chosen in combinations(changes, size))


def _as_written(program: Program, name: str, row: Row) -> Row:
    fields = zip(program.relations[name].fields, row, strict=True)
    plain = tuple(value if field.type == "float" else untyped_form(value) for field, value in fields)
    return program.as_written.get((name, row), plain)


def _respelt(program: Program, facts: list[Fact], changes: Set[tuple[_Place, str]]) -> tuple[Program, list[Fact]]:
    def form(place: _Place, value: Value) -> Value:
        if type(value) in (int, float) and value == 0 and (place, "-0.0") in changes:
            return -0.0
        return float_form(value) if (place, "float") in changes else value

    constants = {name: form(name, value) for name, value in program.constants.items()}
    facts = [(name, tuple(form((name, column), value) for column, value in enumerate(row))) for name, row in facts]
    return program.replace(constants=constants), facts


def means_the_same(program: Program, facts: Iterable[Fact]) -> bool:
    """Whether no truth value can meet a number, and no fraction a range. Values meet wherever they can flow."""
    flow = _Flow(program)
    for name, row in facts:
        for column, value in enumerate(row):
            flow.holds((name, column), value)
    for name, members in program.types.items():
        for member in members:
            flow.holds(nodes.TypeSet(name), member)
    derivations = [each for stratum in program.strata for each in stratum.derivations]
    for statement in (*program.operators, *program.utilities, *program.functions.values(), *derivations):
        flow.statement(statement)
    groups = ({kind for place in group for kind in flow.kinds.get(place, ())} for group in components(flow.links))
    return not any(kinds >= {_TRUTH, _NUMBER} or kinds >= {_FRACTION, _IN_RANGE} for kinds in groups)


class _Flow:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.links: dict[_Place, list[_Place]] = {}
        self.kinds: dict[_Place, set[str]] = {}

    def holds(self, place: _Place, value: Value) -> None:
        if type(value) is Truth:
            self._mark(place, _TRUTH)
        elif type(value) in (int, float):
            self._mark(place, _NUMBER, *([_FRACTION] if value % 1 else []))

    def statement(self, statement: Tree) -> None:
        def meet(*terms: nodes.Expression | None, at: _Place | None = None) -> None:
            self._link(*(self._place(term, statement) for term in terms if term is not None), *filter(None, [at]))

        for node in walk(statement):
            match node:
                case nodes.Pattern() | nodes.Assert() | Derivation():
                    for column, term in enumerate(node.arguments):
                        meet(term, at=(node.relation, column))
                case nodes.Modify(_, relation, changes):
                    for column, term in changes:
                        meet(term, at=(relation, column))
                case Function(name, parameters, body):
                    meet(body, at=name)
                    for number, parameter in enumerate(parameters):
                        meet(nodes.Variable(parameter), at=(name, number))
                case nodes.Call(name, arguments, False):
                    for number, term in enumerate(arguments):
                        meet(term, at=(name, number))
                case nodes.Bind(variable, value):
                    meet(variable, value)
                case nodes.OperatorChain(signs, operands) if "==" in signs or "!=" in signs:
                    meet(*operands)
                case nodes.Member(element, nodes.Range()):
                    self._mark(self._place(element, statement), _NUMBER, *([_IN_RANGE] if node.dense else []))
                case nodes.Member(element, nodes.ListOf(items)):
                    meet(element, *items)
                case nodes.Member(element, collection):
                    meet(element, at=collection)

    def _place(self, term: nodes.Expression, statement: object) -> _Place:
        place: _Place = id(term)
        parts: Iterable[nodes.Expression] = ()
        match term:
            case nodes.Variable(name):
                return id(statement), name
            case nodes.FieldOf(_, relation, column):
                return relation, column
            case nodes.Call(name, _, False):
                return name
            case nodes.Literal(value):
                self.holds(place, value)
            case nodes.Constant(name):
                self.holds(place, self._program.constants[name])
            case nodes.Exists() | nodes.Unary("not"):
                self._mark(place, _TRUTH)
            case nodes.OperatorChain(signs) if signs[0] in nodes.COMPARISONS:
                self._mark(place, _TRUTH)
            case nodes.OperatorChain(signs, operands) if _FRACTIONAL.isdisjoint(signs):
                parts = operands
            case nodes.Call(name, arguments) if name not in _FRACTIONAL:
                parts = arguments
            case nodes.Aggregate(name, element) if name not in _FRACTIONAL:
                parts = (element,)
            case nodes.OperatorChain() | nodes.Call() | nodes.Aggregate():
                self._mark(place, _NUMBER, _FRACTION)
            case nodes.Conditional(_, chosen, otherwise):
                parts = chosen, otherwise
            case nodes.Coercion(value) | nodes.Unary(_, value):
                parts = (value,)
        self._link(place, *(self._place(part, statement) for part in parts))
        return place

    def _mark(self, place: _Place, *kinds: str) -> None:
        self.links.setdefault(place, [])
        self.kinds.setdefault(place, set()).update(kinds)

    def _link(self, first: _Place, *others: _Place) -> None:
        self.links.setdefault(first, []).extend(others)
        for other in others:
            self.links.setdefault(other, []).append(first)
