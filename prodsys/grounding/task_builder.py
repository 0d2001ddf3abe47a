"""Instantiation: writes the operators, conditional effects and axioms of a ground task."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from prodsys.containers import JaggedArray, ints
from prodsys.grounding.circuit import Axiom
from prodsys.grounding.effects import EffectGroup
from prodsys.grounding.formulas import Bindings, Column, Formulas, with_aliases
from prodsys.grounding.reachability import Schema
from prodsys.grounding.task import FALSE, Task, Ungroundable
from prodsys.language.decimals import places_of
from prodsys.language.nodes import Literal
from prodsys.language.program import Stratum
from prodsys.language.values import Row, is_amount
from prodsys.matching.context import ONCE
from prodsys.matching.datalog.delta_rules import origin_of

_NUMBER = "operator"  # a made-up variable for an operator's number


class _Rules:
    """One section of a task's table of rules."""

    def __init__(self) -> None:
        self.conditions, self.condition_counts = array("i"), array("i")
        self.results, self.result_counts = array("i"), array("i")
        self.owner = array("i")

    def add_axioms(self, axioms: Iterable[Axiom]) -> None:
        for body, head in axioms:
            self.conditions.extend(body)
            self.condition_counts.append(len(body))
            self.results.append(head)
            self.result_counts.append(1)
            self.owner.append(-1)


class TaskBuilder:
    """The strata come first, in order, as each adds its facts' literals to those of the `formulas`."""

    def __init__(self, formulas: Formulas, basic_count: int) -> None:
        self._formulas = formulas
        self._database = formulas.matcher.database
        self._circuit = formulas.circuit
        self._literals = formulas.literals
        self._basic_count = basic_count
        self._first_gate = 2 * basic_count
        self._operators, self._effects, self._axioms = _Rules(), _Rules(), _Rules()
        self._costs, self._steps = array("d"), array("i")
        self.has_exact_costs = True
        self.cost_places = 0  # the most that a decimal cost has

    def add_stratum(self, stratum: Stratum) -> None:
        """A derived fact stands for its formula, so that its negation is as informative. Recursion needs atoms."""
        circuit, formulas = self._circuit, self._formulas
        options: dict[str, dict[Row, list[int]]] = {name: {} for name in stratum.relations}
        if stratum.recursive:
            for name in stratum.relations:
                self._literals[name] = {row: circuit.new_atom() for row in self._database.table(name)}
        for derivation in stratum.derivations:
            matches = formulas.extended(Bindings((), ONCE, origin_of(derivation)), derivation.conditions)
            heads = formulas.values(matches, derivation.arguments)
            for row, literal in zip(heads, formulas.conjunction(matches, derivation.conditions), strict=True):
                options[derivation.relation].setdefault(row, []).append(literal)
        if not stratum.recursive:
            for name, found in options.items():
                self._literals[name] = {row: circuit.any_of(literals) for row, literals in found.items()}
            return
        axioms = [
            (circuit.conjuncts((literal,)), self._literals[name][row])
            for name, found in options.items()
            for row, literals in found.items()
            for literal in literals
        ]
        self._axioms.add_axioms(chain(circuit.axioms(), axioms))

    def add_schema(self, schema: Schema, rows: Sequence[Row]) -> None:
        """An operator for each row. They are numbered in the order in which they are added."""
        operator, first = schema.operator, len(self._costs)
        table = Bindings(schema.variables, rows, schema.origin)
        if not table.rows:
            return
        numbers = range(first, first + len(table.rows))
        is_constant = isinstance(operator.cost, Literal)
        some = table._replace(rows=table.rows[:1]) if is_constant else table
        if self._formulas.arithmetic and self._formulas.relaxation.is_fluent(operator.cost):
            costs, self.has_exact_costs = self._formulas.arithmetic.estimates(table, operator.cost), False
        else:
            self._formulas.relaxation.require_static(operator.cost, operator.position)
            costs = [cost for (cost,) in self._formulas.values(some, (operator.cost,))]
        if not all(is_amount(cost) for _, cost in set(zip(map(type, costs), costs, strict=True))):
            raise Ungroundable(f"a cost of {operator.name} may be negative, or no number")
        if self._formulas.matcher.program.has_decimals:
            self.cost_places = max(self.cost_places, *map(places_of, costs))
            costs = list(map(float, costs))
        self._costs += array("d", costs) * (len(numbers) if is_constant else 1)
        width = len(dict.fromkeys(operator.parameters))
        if width == len(schema.variables):
            self._steps.fromlist(list(numbers))
        else:
            self._steps.extend(map(dict[Row, int]().setdefault, (row[:width] for row in table.rows), numbers))

        plain = [column for group in schema.groups if not group.scope for column in self._results(table, group)]
        self._add(self._operators, numbers, self._formulas.columns(table, operator.conditions), plain)
        conditional = [group for group in schema.groups if group.scope]
        modifies = any(change.modifies for group in schema.groups for change in group.changes)
        if conditional or modifies:
            numbered = Bindings(
                (_NUMBER, *table.variables),
                [(n, *row) for n, row in zip(numbers, table.rows, strict=True)],
                table.origin,
            )
            for group in conditional:
                matches = self._formulas.extended(numbered, group.scope)
                when = self._formulas.columns(matches, group.when)
                self._add(self._effects, [row[0] for row in matches.rows], when, self._results(matches, group))
            if modifies:
                self._refuse_clashes(numbered, schema.groups)

    def finish(self, initial: array[int], goal: array[int]) -> Task:
        self._axioms.add_axioms(self._circuit.axioms())
        sections = self._operators, self._effects, self._axioms
        return Task(
            atom_count=self._circuit.atom_count,
            basic_count=self._basic_count,
            initial=initial,
            goal=goal,
            conditions=_joined([(s.condition_counts, s.conditions) for s in sections]),
            results=_joined([(s.result_counts, s.results) for s in sections]),
            owner=self._operators.owner + self._effects.owner + self._axioms.owner,
            operator_count=len(self._costs),
            axiom_start=len(self._costs) + len(self._effects.owner),
            costs=self._costs,
            steps=self._steps,
        )

    def _results(self, table: Bindings, group: EffectGroup) -> list[Column]:
        arithmetic = self._formulas.arithmetic
        columns = [arithmetic.assignment(table, each) for each in group.assignments] if arithmetic else []
        for change in group.changes:
            column = self._formulas.facts(table, change.relation, change.arguments)
            columns.append(column if change.adds else [literal ^ 1 for literal in column])
        return columns

    def _refuse_clashes(self, table: Bindings, groups: Iterable[EffectGroup]) -> None:
        """Two changes to one fact merge, or are an error, where one is a `modify`. Only a state can tell."""
        removals: dict[tuple[int, int], bool] = {}
        for group in groups:
            matches = self._formulas.extended(table, with_aliases(group.scope))
            for change in (change for change in group.changes if not change.adds):
                facts = self._formulas.facts(matches, change.relation, change.arguments)
                for row, fact in zip(matches.rows, facts, strict=True):
                    if fact != FALSE and (row[0], fact) in removals and (change.modifies or removals[row[0], fact]):
                        raise Ungroundable(f"the effect at {change.position} may meet another on the same fact")
                    removals[row[0], fact] = change.modifies

    def _add(self, rules: _Rules, owners: Sequence[int], conditions: list[Column], results: list[Column]) -> None:
        rules.owner.fromlist(list(owners))
        rules.results += _interleaved(results, len(owners))
        rules.result_counts += ints(len(owners), len(results))
        has_gates = 2 * self._circuit.atom_count > self._first_gate
        if has_gates and any(max(column, default=0) >= self._first_gate for column in conditions):
            for literals in zip(*conditions, strict=True):
                conjuncts = self._circuit.conjuncts(literals)
                rules.conditions.extend(conjuncts)
                rules.condition_counts.append(len(conjuncts))
                self._database.meter.spend(len(conjuncts))
        else:
            rules.conditions += _interleaved(conditions, len(owners))
            rules.condition_counts += ints(len(owners), len(conditions))


def _interleaved(columns: list[Column], rows: int) -> array[int]:
    block = ints(rows * len(columns))
    for place, column in enumerate(columns):
        block[place :: len(columns)] = array("i", column)
    return block


def _joined(sections: Sequence[tuple[array[int], array[int]]]) -> JaggedArray:
    starts = array("i", accumulate(chain.from_iterable(counts for counts, _ in sections), initial=0))
    return JaggedArray(starts, sum((items for _, items in sections), array("i")))
