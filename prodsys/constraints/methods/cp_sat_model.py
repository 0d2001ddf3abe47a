"""The translation of a model into one of CP-SAT, as tight as one would write it by hand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from prodsys.constraints import model as kinds
from prodsys.constraints.arc_conditions import ArcConditions, arc_conditions
from prodsys.constraints.clauses import Clauses, Literal, variable_of
from prodsys.constraints.methods.cp_sat_proto import FALSE, WIDE, Expression, ProtoWriter, combined
from prodsys.constraints.methods.cp_sat_variables import OPPOSITES, CpSatVariables
from prodsys.constraints.model import Constraint, Model, Relation, Sum, Values
from prodsys.errors import InputError
from prodsys.limits import Meter

_LARGE_TABLE, _MOST_ROWS = 4096, 100_000  # in one, and in all such


class CpSatModel:
    """`api` is the module `cp_model`, and `native` its `CpModel`, which lacks the `close_calls`.

    A variable of ours may have none of its own there, so all that names one goes through these methods.
    """

    def __init__(self, api: Any, model: Model, meter: Meter) -> None:
        _refuse_huge_tables(model)
        self._model, self._meter = model, meter
        self.native = api.CpModel()
        self._writer = ProtoWriter(self.native.proto)
        self._clauses = Clauses(model)
        self._definitions = self._clauses.definitions
        self.close_calls: list[Constraint] = []
        self._variables = CpSatVariables(model, self._clauses, self._writer, meter)
        free = [each for each in range(len(model.domains)) if each not in self._definitions]
        for constraint in model.constraints:
            if type(relation := constraint.relation) is kinds.Predicate:
                _refuse_unless_close_call(relation)
                self.close_calls.append(constraint)
                free += [] if constraint.target is None else [constraint.target]
        self._variables.translate(free)
        self._readers = [(each, self._variables.expression(each)) for each in free]
        self._evaluated = [pair for pair in self._definitions.items() if type(pair[1]) is not kinds.Predicate]
        by_arc = {relation: each for relation, each in arc_conditions(model, meter).items() if each.is_indexed}
        for relation, target, _, _ in model.constraints:
            if target is None:
                meter.spend(50)
                if conditions := by_arc.get(relation) if by_arc and type(relation) is Sum else None:
                    self._on_arcs(conditions)
                if not (conditions and conditions.is_exact):
                    self._require(relation)
        self._variables.translate(model.objective_inputs)
        self._validate()

    def values(self, callback: Any) -> Values:
        """Those of all our variables, in the solution that a callback or a solver holds."""
        known, values = list(callback.response_proto.solution), [0] * len(self._model.domains)
        for variable, (weights, constant) in self._readers:
            values[variable] = constant + sum([weight * known[each] for each, weight in weights.items()])
        for variable, relation in self._evaluated:
            values[variable] = int(relation.evaluate(values))
        return values

    def minimize(self, variable: int) -> None:
        """CP-SAT's objective and its bound are then in that variable's own terms."""
        self._variables.translate([variable])
        self.native.clear_objective()
        self._writer.write(self.native.proto.objective, self._variables.linear((variable,), (1,), 0, True))
        self.native.proto.objective.scaling_factor = 1
        self._validate()

    def restrict(self, variable: int, low: int, high: int) -> None:
        self._variables.translate([variable])
        self._writer.compare(self._variables.linear((variable,), (-1,), low, True), "<=")
        self._writer.compare(self._variables.linear((variable,), (1,), -high, True), "<=")

    def hint(self, values: Values | None) -> None:
        """A solution to start from, in place of any before."""
        self.native.clear_hints()
        if values:
            self._writer.hint(values)

    def forbid(self, variables: Sequence[int], values: Values) -> None:
        """These variables may not all have the values that they have in a solution."""
        self._variables.translate(variables)
        self._writer.clause([~self._variables.equals(each, values[each]) for each in variables])

    def is_wide(self) -> bool:
        """Whether it has numbers so large that CP-SAT may lose solutions."""
        return self._writer.is_wide

    def _validate(self) -> None:
        if self.native.validate():
            hint = "use the default method, or narrow the variables"
            raise InputError("cp-sat does not handle this model: its numbers could pass 64 bits", hint=hint)

    def _require(self, relation: Relation) -> None:
        writer = self._writer
        if (clauses := self._clauses.of(relation)) is not None:
            for clause in clauses:
                self._clause(clause)
            return
        self._variables.translate(
            relation.inputs[: 3 * relation.count] if type(relation) is kinds.NoOverlap else relation.inputs
        )
        match relation:
            case Sum((only,)) | kinds.TableConstraint((only,)) if only in self._variables.cases:
                for value, literal in self._variables.cases[only]:
                    if not relation.evaluate({only: value}):  # type: ignore[arg-type]
                        writer.clause([~literal])
            case Sum(inputs, weights, constant, sign):
                writer.compare(self._variables.linear(inputs, weights, constant), sign)
            case kinds.TableConstraint(inputs, rows):
                self._variables.table(inputs, list(rows))
            case kinds.AllDifferent(inputs, offsets) if inputs:
                parts = [
                    combined([(1, self._variables.integer(v))], offset)
                    for v, offset in zip(inputs, offsets, strict=True)
                ]
                different = writer.constraint().all_diff
                for part in parts:
                    writer.write(different.exprs.add(), part)
            case kinds.Circuit():
                self._circuit(relation)
            case kinds.NoOverlap():
                intervals = self._intervals(relation)
                writer.constraint().no_overlap.intervals.extend(intervals)
            case kinds.Cumulative():
                intervals = self._intervals(relation)
                *demands, capacity = map(self._variables.integer, (*relation.demands, relation.capacity))
                resource = writer.constraint().cumulative
                resource.intervals.extend(intervals)
                writer.write(resource.capacity, capacity)
                for demand in demands:
                    writer.write(resource.demands.add(), demand)

    def _clause(self, clause: list[Literal]) -> None:
        """One comparison that nothing else uses needs no literal: it must hold wherever the others fail."""
        for literal in clause:
            variable = variable_of(literal)
            relation = self._definitions.get(variable)
            if type(relation) is not Sum or relation.relation == "value" or self._clauses.uses[variable] > 1:
                continue
            if self._variables.is_translated[variable] or all(
                map(self._clauses.is_boolean.__getitem__, relation.inputs)
            ):
                continue
            others = [each for each in clause if each != literal]
            self._variables.translate([*relation.inputs, *map(variable_of, others)])
            if len(relation.inputs) > 1 or relation.inputs[0] not in self._variables.cases:
                sign = relation.relation if literal >= 0 else OPPOSITES[relation.relation]
                conditions = [~self._variables.literal(each) for each in others]
                self._writer.compare(self._variables.linear(*relation[:3]), sign, conditions)
                return
        self._variables.translate(map(variable_of, clause))
        self._writer.clause(list(map(self._variables.literal, clause)))

    def _on_arcs(self, conditions: ArcConditions) -> None:
        """Each arc's literal enforces its own inequalities, which is far stronger than a look-up by the successor."""
        for value, inequalities in conditions.inequalities.items():
            self._meter.spend(50)
            is_taken = self._variables.equals(conditions.successor, value)
            for inputs, weights, constant, sign in inequalities:
                self._writer.compare(self._variables.linear(inputs, weights, constant), sign, [is_taken])

    def _circuit(self, relation: kinds.Circuit) -> None:
        writer, arcs = self._writer, []
        for tail, successor in enumerate(relation.inputs):
            self._meter.spend(10 * len(relation.nodes))
            heads = [head for head in range(len(relation.nodes)) if head != tail or relation.is_partial]
            own = [(tail, head, self._variables.equals(successor, relation.nodes[head])) for head in heads]
            writer.exactly_one([literal for _, _, literal in own])
            arcs += [arc for arc in own if arc[2] != FALSE] or own[:1]
        tails, heads, literals = map(list, zip(*arcs, strict=True))
        circuit = writer.constraint().circuit
        circuit.tails.extend(tails)
        circuit.heads.extend(heads)
        circuit.literals.extend(literals)

    def _intervals(self, resource: kinds.NoOverlap | kinds.Cumulative) -> list[int]:
        """Their numbers among the constraints. To CP-SAT, one of no length could overlap another; so it is absent."""
        writer, domains, numbers = self._writer, self._model.domains, []
        for start, length, presence in zip(resource.starts, resource.lengths, resource.presences, strict=True):
            is_present = writer.all_of([self._variables.literal(presence), ~self._variables.equals(length, 0)])
            first, size = self._variables.integer(start), self._variables.integer(length)
            end = combined([(1, first), (1, size)])
            ends = range(domains[start][0] + domains[length][0], domains[start][-1] + domains[length][-1] + 1)
            writer.is_wide |= max(-domains[start][0], ends[-1]) >= WIDE
            if len(end.weights) > 1:
                end = Expression({writer.equal_to(end, ends): 1})
            numbers.append(len(writer.proto.constraints))
            interval = writer.constraint([is_present]).interval
            for message, part in (interval.start, first), (interval.size, size), (interval.end, end):
                writer.write(message, part)
        return numbers


def _refuse_huge_tables(model: Model) -> None:
    """It makes a variable for each row, and heeds no limit meanwhile."""
    sizes = [
        len(each.rows) for each, *_ in model.constraints if type(each) is kinds.TableConstraint and each.inputs[1:]
    ]
    if sum([size for size in sizes if size > _LARGE_TABLE]) > _MOST_ROWS:
        message = f"cp-sat does not handle this model: its look-ups by several decisions have {sum(sizes):,} rows"
        raise InputError(message, hint="use the default method; or for a tour, use circuit")


def _refuse_unless_close_call(code: kinds.Predicate) -> None:
    if not code.is_close_call:
        message = "cp-sat does not handle this constraint: it is Python code over too many values for a table"
        raise InputError(message, code.position, "use the default method, or narrow the variables")
