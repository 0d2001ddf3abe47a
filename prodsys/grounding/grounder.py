"""The grounder: builds the ground task of a program, and keeps what each of its numbers stands for.

As in Helmert's translator (2009), only what the delete relaxation reaches is instantiated.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate, count
from typing import TYPE_CHECKING

from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.grounding.circuit import Circuit
from prodsys.grounding.formulas import Bindings, Column, Formulas, Literals
from prodsys.grounding.reachability import Schema, explore, schemas_of
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.grounding.task import TRUE, Task, Ungroundable
from prodsys.grounding.task_builder import TaskBuilder
from prodsys.language.nodes import Expression
from prodsys.language.program import Operator, Program, ValueStatement
from prodsys.language.resolve.stratification import is_aggregated
from prodsys.language.values import Row, Value
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.queries import Matcher

if TYPE_CHECKING:
    from prodsys.grounding.comparisons import Comparisons
    from prodsys.grounding.numeric.arithmetic import Arithmetic
    from prodsys.grounding.numeric.influence import Influence

_FEW_EXCLUSIONS = 8
_Values = Mapping[tuple[str, Row], Value]


class Grounding:
    """Raises `Ungroundable` if there is no task of a workable size, and `RunError` if an expression raises.

    That error may belong to a state that is never reached. `database` holds the initial facts, and
    afterwards every fact that could be reached. A `measure` is ground into `terms`. With `numbers`, the first values
    of the program's families, the task may be numeric. A draft is left for its caller to change, and have `completed`.
    """

    def __init__(
        self,
        program: Program,
        database: Database,
        measure: ValueStatement | None = None,
        numbers: _Values | None = None,
        is_draft: bool = False,
    ) -> None:
        self.program = program
        self.influence: Influence | None = None
        self.arithmetic: Arithmetic | None = None
        self.matcher = Matcher(program, database)
        self.relaxation = DeleteRelaxation(program)
        for stratum in self.relaxation.strata:
            if is_aggregated(stratum, program.functions):
                raise Ungroundable(f"{stratum.relations[0]} recurses through an aggregate over facts that change")
        self._schemas = schemas_of(program)

        initial_counts = {
            name: len(database.table(name)) for name in program.relations if name in self.relaxation.basic_fluents
        }
        explore(self.matcher, self.relaxation, self._schemas)
        self._rows = [list(database.table(schema.table)) for schema in self._schemas]
        self._first_operators = list(accumulate(map(len, self._rows), initial=0))

        basic, initial, basic_count = _number_atoms(database, initial_counts)
        places: Mapping[str, int] = {}
        while True:  # only what is assigned to a decimal shows how many places it needs
            builder, goal = self._instantiated(dict(basic), basic_count, numbers, places)
            if not (places := self.arithmetic.wider_places() if self.arithmetic else {}):
                break
        self.terms = self._terms(measure) if measure else []
        self.task = builder.finish(initial, goal)
        if not program.from_pddl and sum(literal & 1 for literal in goal) > _FEW_EXCLUSIONS:
            from prodsys.grounding.implied_goals import direct_goal

            self.task = self.task._replace(goal=direct_goal(self.task, self.literals, database.meter))
        self.cost_places = builder.cost_places
        self.has_exact_costs = builder.has_exact_costs  # or some depend on the state, and are only estimates
        if not is_draft:
            self.task = self.completed(self.task)

    def completed(self, draft: Task) -> Task:
        """With its numbers, if it has any."""
        if not self.arithmetic or not (self.arithmetic.comparisons or self.arithmetic.assignments):
            return draft
        from prodsys.grounding.numeric.influence import Influence

        draft = draft._replace(atom_count=self.circuit.atom_count)
        self.influence = Influence(self.arithmetic, draft, not self.program.from_pddl)
        return self.influence.task(self.circuit.atom_count)

    @property
    def operator_counts(self) -> list[int]:
        """Of each of the program's operators, how many the task has. They are in that order."""
        return list(map(len, self._rows))

    def exact_costs(self) -> tuple[array[float], array[int]]:
        """For each operator its cost, and -1; or if that depends on the state, an estimate and its term."""
        costs, found = self.task.costs[:], array("i")
        for schema, rows in zip(self._schemas, self._rows, strict=True):
            if self.arithmetic and rows and self.relaxation.is_fluent(schema.operator.cost):
                table = Bindings(schema.variables, rows, schema.origin)
                for term in self.arithmetic.column(table, schema.operator.cost):
                    if (value := self.arithmetic.terms.value(term)) is not None:
                        costs[len(found)] = value
                    found.append(term if value is None else -1)
            else:
                found += array("i", [-1]) * len(rows)
        return costs, found

    @property
    def has_ambiguous_operators(self) -> bool:
        """Whether some step is more than one operator, which is an error if they differ in a state."""
        hidden = any(len(schema.variables) > len(schema.operator.parameters) for schema in self._schemas)
        return hidden and len(set(self.task.steps)) < len(self.task.steps)

    def step(self, number: int) -> tuple[str, Row]:
        """The name and the arguments, in Python's types, of one of the task's `steps`."""
        schema, row = self._instance(number)
        values = dict(zip(schema.variables, row, strict=True))
        return schema.operator.name, python_row(tuple(values[name] for name in schema.operator.parameters))

    def _instantiated(
        self, literals: Literals, basic_count: int, numbers: _Values | None, places: Mapping[str, int]
    ) -> tuple[TaskBuilder, array[int]]:
        """With the goal."""
        self.literals, self.circuit = literals, Circuit(basic_count)
        self.formulas = Formulas(self.matcher, self.relaxation, self.circuit, literals)
        self.formulas.by_cases = self._by_cases
        self._comparisons: Comparisons | None = None
        arithmetic = None if numbers is None else self._arithmetic(numbers, basic_count, places)
        self.arithmetic = self.formulas.arithmetic = arithmetic

        builder = TaskBuilder(self.formulas, basic_count)
        for stratum in self.relaxation.strata:
            builder.add_stratum(stratum)
        for schema, rows in zip(self._schemas, self._rows, strict=True):
            builder.add_schema(schema, rows)
        return builder, self._goal()

    def operator_of(self, number: int) -> tuple[Operator, Bindings]:
        """The operator of one of the task's `steps`, and the values of its parameters."""
        schema, row = self._instance(number)
        width = len(set(schema.operator.parameters))
        return schema.operator, Bindings(schema.variables[:width], [row[:width]], schema.origin)

    def _instance(self, number: int) -> tuple[Schema, Row]:
        index = bisect_right(self._first_operators, number) - 1
        return self._schemas[index], self._rows[index][number - self._first_operators[index]]

    def _by_cases(self, table: Bindings, test: Expression) -> Column:
        if self._comparisons is None:
            from prodsys.grounding.comparisons import Comparisons

            self._comparisons = Comparisons(self.formulas)
        return self._comparisons.column(table, test)

    def _arithmetic(self, numbers: _Values, basic_count: int, places: Mapping[str, int]) -> Arithmetic:
        from prodsys.grounding.numeric.arithmetic import Arithmetic

        arithmetic: Arithmetic
        if self.program.has_decimals and not self.program.from_pddl:
            from prodsys.grounding.numeric.decimal_arithmetic import DecimalArithmetic

            arithmetic = DecimalArithmetic(self.formulas, numbers, basic_count, places)
        else:
            arithmetic = Arithmetic(self.formulas, numbers, basic_count)
        for schema, rows in zip(self._schemas, self._rows, strict=True):
            table = Bindings(schema.variables, rows, schema.origin)
            for group in schema.groups if rows else ():
                matches = self.formulas.extended(table, group.scope) if group.scope and group.assignments else table
                for assignment in group.assignments:
                    arithmetic.declare(matches, assignment)
        return arithmetic

    def _goal(self) -> array[int]:
        wanted = [
            self.formulas.exists(Bindings((), ONCE, Origin("the goal", goal.position)), goal.conditions, ())[0]
            for goal in self.program.goals
        ]
        return array("i", self.circuit.conjuncts(wanted))

    def _terms(self, measure: ValueStatement) -> list[tuple[float, int]]:
        from prodsys.grounding.linear import LinearExpressions

        table = Bindings((), ONCE, Origin(f"the {measure.keyword}", measure.position))
        terms = LinearExpressions(self.formulas).terms(table, measure.value)
        return [(weight, self.circuit.as_atom(literal)) for weight, literal in terms if weight]


def _number_atoms(database: Database, initial_counts: Mapping[str, int]) -> tuple[Literals, array[int], int]:
    """Each reachable fact's literal, the atoms that are true at first, and the number of atoms.

    A relation's initial facts are its first rows.
    """
    literals: Literals = {}
    initial = array("i", [TRUE])
    atom_count = 1
    for name, initial_count in initial_counts.items():
        rows = database.table(name)
        literals[name] = dict(zip(rows, count(2 * atom_count, 2)))
        initial.extend(range(atom_count, atom_count + initial_count))
        atom_count += len(rows)
    return literals, initial, atom_count
