"""What PDDL cannot compute is worked out at export, for every case that could arise, and written as facts.

The cases are the matches over all the facts that could be reached if nothing were ever retracted. A table has
only true rows, and every row that a reachable state could ask for, so no plan is gained or lost.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from prodsys.ecosystem.pddl.sexpr import Form
from prodsys.ecosystem.pddl.vocabulary import Vocabulary
from prodsys.errors import InputError, Position
from prodsys.grounding.circuit import Circuit
from prodsys.grounding.comparisons import Comparisons
from prodsys.grounding.formulas import Bindings, Formulas
from prodsys.grounding.reachability import explore, schemas_of
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.grounding.task import FALSE, TRUE
from prodsys.instance import Instance
from prodsys.language.nodes import Condition, Conditions, Expression, Literal
from prodsys.language.values import Fact, Row
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.queries import Matcher


def inexpressible(feature: str, position: Position, hint: str = "") -> InputError:
    return InputError(f"classical PDDL cannot express {feature}", position, hint)


class Reach:
    """The facts that could be reached. Raises `Ungroundable` if they have no end."""

    def __init__(self, instance: Instance, relaxation: DeleteRelaxation) -> None:
        matcher = Matcher(instance.program, instance.database())
        free = tuple(operator.replace(cost=Literal(0)) for operator in instance.program.operators)
        explore(matcher, relaxation, schemas_of(instance.program.replace(operators=free)))
        self.facts: list[Fact] = []  # those that change; the first is atom 1
        literals = {}
        for name in sorted(relaxation.fluents):
            rows = matcher.database.table(name)
            literals[name] = dict(zip(rows, count(2 * len(self.facts) + 2, 2)))
            self.facts += ((name, row) for row in rows)
        self.circuit = Circuit(len(self.facts) + 1)
        self.formulas = Formulas(matcher, relaxation, self.circuit, literals)
        self.formulas.by_cases = Comparisons(self.formulas).column


class Cases:
    """The ways in which a list of conditions could hold, given those of the list around it."""

    def __init__(self, origin: Origin, conditions: Conditions, outer: tuple[str, ...], parent: Cases | None) -> None:
        self.origin = origin
        self._conditions = conditions
        self._outer = outer
        self._parent = parent
        self._table: Bindings | None = None

    def table(self, reach: Reach) -> Bindings:
        if self._table is None:
            given = self._parent.rows(reach, named(self._outer)) if self._parent else ONCE
            self._table = reach.formulas.extended(Bindings(self._outer, given, self.origin), self._conditions)
        return self._table

    def rows(self, reach: Reach, columns: Sequence[Expression]) -> list[Row]:
        return list(dict.fromkeys(reach.formulas.values(self.table(reach), columns)))


class Gates:
    """Spells out a count or a sum over facts that change, as derived predicates without arguments."""

    def __init__(self, reach: Reach, vocabulary: Vocabulary) -> None:
        self._reach = reach
        self._vocabulary = vocabulary
        self._names: dict[int, str] = {}
        self._undefined: list[int] = []

    def derivations(self, name: str, cases: Cases, columns: Sequence[Expression], test: Condition) -> Iterator[Form]:
        """Those that make the predicate hold of the columns just where the test does."""
        formulas, table = self._reach.formulas, cases.table(self._reach)
        (literals,) = formulas.columns(table, (test,))
        head = self._vocabulary.signature(name, len(columns))
        # One that never holds needs a derivation too, or it would not count as derived.
        for row, literal in (dict(zip(formulas.values(table, columns), literals, strict=True)) or {(): FALSE}).items():
            equal = [("=", f"?x{place}", self._vocabulary.object(value)) for place, value in enumerate(row, 1)]
            yield ":derived", head, ("and", *equal, self._literal(literal))
        while self._undefined:
            gate = self._undefined.pop()
            yield ":derived", (self._names[gate],), ("and", *map(self._literal, self._reach.circuit.inputs(gate)))

    def _literal(self, literal: int) -> Form:
        if literal in (TRUE, FALSE):
            return ("and",) if literal == TRUE else ("or",)
        atom: Form
        if literal >> 1 <= len(self._reach.facts):
            relation, row = self._reach.facts[(literal >> 1) - 1]
            atom = self._vocabulary.atom(self._vocabulary.relation(relation), row)
        else:
            if literal >> 1 not in self._names:
                self._names[literal >> 1] = self._vocabulary.predicate("partial count", 0)
                self._undefined.append(literal >> 1)
            atom = (self._names[literal >> 1],)
        return ("not", atom) if literal & 1 else atom
