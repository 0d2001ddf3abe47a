"""Books and endgame tables of version 1, which were built before equal values were one value.

Then a field without a type could hold 2.0, `true` was 1, and a range had no fractions.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, product

from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.program import Derivation, Function, Program
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Fact, Truth, Value, float_form

_MOST_SPELLINGS = 256
_TRUTH, _NUMBER, _FRACTION, _IN_RANGE = "truth", "number", "fraction", "in a dense range"
_FRACTIONAL = frozenset({"/", "**", "mean", "sqrt", "log", "float"})
_Place = object  # where values can be: a column, a variable of a statement, a function's result


def spellings(program: Program, facts: Iterable[Fact]) -> Iterator[list[Fact]]:
    """The facts as version 1 may have held them: as they are written, and then with some columns as floats."""
    facts = [(name, program.as_written.get((name, row), row)) for name, row in facts]
    columns = sorted(
        {
            (name, column)
            for name, row in facts
            for column, value in enumerate(row)
            if type(value) is int and program.relations[name].fields[column].type != "int"
        }
    )
    for flags in islice(product((False, True), repeat=len(columns)), _MOST_SPELLINGS):
        floats = {column for column, flag in zip(columns, flags, strict=True) if flag}
        yield [
            (name, tuple(float_form(v) if (name, column) in floats else v for column, v in enumerate(row)))
            for name, row in facts
        ]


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
