"""Grounds what is computed from things that change, for a whole table of bindings at a time: a term for each row."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from math import inf, nan
from typing import TYPE_CHECKING

from prodsys.grounding.effects import GroundEffect
from prodsys.grounding.formulas import Bindings, Column, Formulas
from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.families import column_of, read_by
from prodsys.grounding.numeric.numbers import AT_LEAST, ATOM, CONSTANT, SUBTRACT, VARIABLE
from prodsys.grounding.numeric.terms import SIGNS, Terms
from prodsys.grounding.task import FALSE, TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.linear import summands
from prodsys.language.nodes import Expression
from prodsys.language.program import Field
from prodsys.language.values import Row, Value

if TYPE_CHECKING:
    from prodsys.grounding.numeric.amounts import Amounts

_SHORT_CHAIN = 8
_CALLED = frozenset("floor ceil round int float sqrt log exp sin cos tan atan atan2".split())
_FOLDS = {"sum": numbers.SUM, "count": numbers.SUM, "min": numbers.MIN, "max": numbers.MAX}


class Arithmetic:
    """Every variable must be `declared` before anything is read: any other number is a constant."""

    def __init__(self, formulas: Formulas, values: Mapping[tuple[str, Row], Value], basic_count: int) -> None:
        self.terms = Terms()
        self._operations: Terms | Amounts = self.terms
        self._called = _CALLED
        self.variables: dict[tuple[str, Row], int] = {}
        self.comparisons: dict[int, int] = {}  # the literal of each term that has an atom
        self.assignments: dict[tuple[int, int], int] = {}  # by variable and term
        self.values = values
        self._whole: set[int] = set()  # variables whose field takes only integers
        self._formulas, self._basic_count = formulas, basic_count
        self._program, self._is_fluent = formulas.matcher.program, formulas.relaxation.is_fluent
        self._tests: dict[int, int] = {}  # the term of each literal that has one

    def declare(self, table: Bindings, assignment: GroundEffect) -> None:
        relation, column = column_of(assignment.relation)
        for key in dict.fromkeys(self._formulas.values(table, assignment.arguments[:-1])):
            variable = self.variables.setdefault((assignment.relation, key), len(self.variables))
            if self._program.relations[relation].fields[column].type not in ("any", "float"):
                self._whole.add(variable)

    def assignment(self, table: Bindings, effect: GroundEffect) -> Column:
        keys = self._formulas.values(table, effect.arguments[:-1])
        values = self._assigned(table, effect.relation, effect.arguments[-1])
        found = []
        for key, value in zip(keys, values, strict=True):
            name = self.variables[effect.relation, key], value
            if name not in self.assignments:
                self.assignments[name] = self._formulas.circuit.new_atom()
            found.append(self.assignments[name])
        return found

    def comparison(self, table: Bindings, test: nodes.OperatorChain) -> Column:
        sides = [self._column(table, operand) for operand in test.operands]
        parts = list(map(self._compared, sides, test.operators, sides[1:]))
        return parts[0] if len(parts) == 1 else list(map(self._formulas.circuit.all_of, zip(*parts, strict=True)))

    def _compared(self, left: list[int], sign: str, right: list[int]) -> Column:
        pairs = list(zip(left, right, strict=True))
        literals = {}
        for one, other in dict.fromkeys(pairs):
            at_least = TRUE if sign in ("<=", ">") else self.at_least(one, other)
            at_most = TRUE if sign in (">=", "<") else self.at_least(other, one)
            literals[one, other] = self._formulas.circuit.all_of((at_least, at_most)) ^ (sign in ("<", ">", "!="))
        return [literals[pair] for pair in pairs]

    def estimates(self, table: Bindings, cost: Expression) -> list[float]:
        """Of a cost that depends on the state: what it is at first, but never nothing."""
        first = self.initial()
        terms = self.column(table, cost)
        most = {term: self.terms.interval(term, lambda variable: (first[variable],) * 2)[1] for term in set(terms)}
        return [most[term] if 0 < most[term] < inf else 1 for term in terms]

    def at_least(self, left: int, right: int) -> int:
        """A literal."""
        term = self._operations.binary(AT_LEAST, left, right)
        if self.terms.kinds[term] == CONSTANT and self.terms.constants[term] in (0, 1):
            return TRUE if self.terms.constants[term] else FALSE
        if term not in self.comparisons:
            literal = self.comparisons[term] = self._formulas.circuit.new_atom()
            self._tests[literal] = term
        return self.comparisons[term]

    def initial(self) -> list[float]:
        """What each variable holds at first."""
        return [self.values.get(name, 0) for name in self.variables]

    def wider_places(self) -> Mapping[str, int]:
        """Once all is ground: if some family of decimals had too few places, those to ground it all again with."""
        return {}

    def column(self, table: Bindings, node: Expression) -> list[int]:
        return self._column(table, node)

    def _assigned(self, table: Bindings, family: str, value: Expression) -> list[int]:
        return self._column(table, value)

    def _column(self, table: Bindings, node: Expression) -> list[int]:
        """The operands of the `_operations`, which without decimals are just terms."""
        terms = self._operations
        if isinstance(node, nodes.Literal):
            return [terms.constant(node.value)] * len(table.rows)
        if isinstance(node, nodes.Aggregate) and (read := read_by(node)):
            keys = list(self._formulas.values(table, read[1]))
            numbers_read = {key: self._number(read[0], key) for key in dict.fromkeys(keys)}
            return [numbers_read[key] for key in keys]
        if isinstance(node, nodes.Coercion):
            field = self._program.relations[node.relation].fields[node.column]
            return self._checked(table, field, self._column(table, node.value))
        if not self._is_fluent(node):
            return [terms.constant(value) for (value,) in self._formulas.values(table, (node,))]
        match node:
            case nodes.OperatorChain(signs, operands) if signs[0] in ("+", "-") and len(signs) > _SHORT_CHAIN:
                parts = [self._column(table, nodes.Unary(s, o) if s == "-" else o) for s, o in summands(node)]
                return [terms.fold(numbers.CHAIN, row) for row in zip(*parts, strict=True)]
            case nodes.OperatorChain(signs, operands) if signs[0] in (*SIGNS, "//", "%", "**"):
                found = self._column(table, operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    others = self._column(table, operand)
                    if sign in SIGNS:
                        found = list(map(partial(terms.binary, SIGNS[sign]), found, others))
                    else:
                        found = [terms.call(sign, pair) for pair in zip(found, others, strict=True)]
                return found
            case nodes.Unary("-" | "+" as sign, operand):
                return list(map(partial(terms.binary, SIGNS[sign], terms.constant(0)), self._column(table, operand)))
            case nodes.Call(name, arguments, True) if name in self._called or name in ("abs", "min", "max"):
                rows = zip(*[self._column(table, argument) for argument in arguments], strict=True)
                return [self._call(name, row) for row in rows]
            case nodes.Conditional(test, chosen, otherwise):
                tests = map(self._test, self._formulas.exists(table, test.conditions, test.outer))
                return list(map(terms.choice, tests, self._column(table, chosen), self._column(table, otherwise)))
            case nodes.Aggregate("sum" | "count" | "min" | "max" | "the"):
                return self._aggregate(table, node)
        raise _ungroundable(table)

    def _number(self, family: str, key: Row) -> int:
        variable = self.variables.get((family, key))
        if variable is None:
            return self.terms.constant(self.values.get((family, key), 0))
        return self.terms.term(VARIABLE, variable)

    def _call(self, name: str, arguments: tuple[int, ...]) -> int:
        terms = self._operations
        if name == "abs":
            return terms.extreme(numbers.MAX, (*arguments, terms.binary(SUBTRACT, terms.constant(0), *arguments)))
        return terms.extreme(_FOLDS[name], arguments) if name in _FOLDS else terms.call(name, arguments)

    def _checked(self, table: Bindings, field: Field, found: list[int]) -> list[int]:
        """A value that its field would refuse is an error."""
        terms, kind = self.terms, field.type
        if kind in ("any", "float"):
            return found
        members = self._program.types.get(kind)
        if kind != "int" and not (members and _is_range(members)):
            raise _ungroundable(table)
        checked = {}
        for term in dict.fromkeys(found):
            tests = [] if self._is_whole(term) else [terms.binary(AT_LEAST, terms.call("floor", (term,)), term)]
            if members:
                low, high = terms.constant(min(members)), terms.constant(max(members))
                tests += [terms.binary(AT_LEAST, term, low), terms.binary(AT_LEAST, high, term)]
            is_fit = terms.term(numbers.MIN, 0, tuple(tests))
            checked[term] = terms.choice(is_fit, term, terms.constant(nan)) if tests else term
        return [checked[term] for term in found]

    def _is_whole(self, term: int) -> bool:
        kind, constant = self.terms.kinds[term], self.terms.constants[term]
        if kind == VARIABLE:
            return int(constant) in self._whole
        is_closed = kind not in (numbers.DIVIDE, numbers.CALL) and constant % 1 == 0
        return is_closed and all(map(self._is_whole, self.terms.operands[term]))

    def _aggregate(self, table: Bindings, node: nodes.Aggregate) -> list[int]:
        keys, matches, literals = self._formulas.matches_of(table, node)
        elements = self._column(matches, nodes.Literal(1) if node.function == "count" else node.element)
        groups: dict[Row, list[int]] = {key: [] for key in keys}
        for row, element, literal in zip(matches.rows, elements, literals, strict=True):
            if literal not in (TRUE, FALSE):
                if node.function not in ("sum", "count"):
                    raise _ungroundable(table)
                element = self._operations.counted_if(element, self._test(literal))
            if literal != FALSE:
                groups[row[: len(node.outer)]].append(element)
        if node.function not in ("sum", "count") and not all(groups.values()):
            raise _ungroundable(table)
        if node.function == "the" and any(len(set(group)) > 1 for group in groups.values()):
            raise _ungroundable(table)
        kind = _FOLDS.get(node.function, numbers.MIN)
        folded = {key: self._folded(kind, group) for key, group in groups.items()}
        return [folded[key] for key in keys]

    def _folded(self, kind: int, operands: Sequence[int]) -> int:
        if len(operands) < 2:
            return operands[0] if operands else self.terms.constant(0)
        return self._operations.fold(kind, tuple(operands))

    def _test(self, literal: int) -> int:
        """The term that is 1 where a literal holds."""
        terms = self.terms
        if literal not in self._tests:
            if literal & 1:
                term = terms.binary(SUBTRACT, terms.constant(1), self._test(literal ^ 1))
            elif literal >> 1 < self._basic_count:
                term = terms.constant(1) if literal == TRUE else terms.term(ATOM, literal >> 1)
            elif inputs := self._formulas.circuit.inputs(literal >> 1):
                term = terms.term(numbers.MIN, 0, tuple(map(self._test, inputs)))
            else:
                raise Ungroundable("a number is computed from a relation that is derived by recursion")
            self._tests[literal] = term
        return self._tests[literal]


def _is_range(members: Iterable[Value]) -> bool:
    found = list(members)
    return all(type(member) is int for member in found) and max(found) - min(found) + 1 == len(found)


def _ungroundable(table: Bindings) -> Ungroundable:
    return Ungroundable(f"a value in the statement at {table.origin.position} is computed from facts that change")
