"""The translation of a model into one of CP-SAT, as tight as one would write it by hand.

A variable that is mostly asked which value it has gets a literal for each, and no integer unless one is needed.
A look-up by such a variable is a sum over those literals, and logic becomes clauses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from prodsys.constraints import model as kinds
from prodsys.constraints.clauses import Clauses, Literal, variable_of
from prodsys.constraints.methods.cp_sat_proto import FALSE, TRUE, WIDE, Expression, ProtoWriter, combined, of_literal
from prodsys.constraints.model import Constraint, Model, Relation, Sum, Values
from prodsys.errors import InputError
from prodsys.limits import Meter

Cases: TypeAlias = list[tuple[int, int]]  # values, each with a literal; just one of those holds
_MOST_CASES = 4096
_MOST_REPEATED = 2  # variables of a sum that is written out wherever it is used


class CpSatModel:
    """`api` is the module `cp_model`, and `native` its `CpModel`, which lacks the `close_calls`.

    A variable of ours may have none of its own there, so all that names one goes through these methods.
    """

    def __init__(self, api: Any, model: Model, meter: Meter) -> None:
        self._model, self._meter = model, meter
        self.native = api.CpModel()
        self._writer = ProtoWriter(self.native.proto)
        self._clauses = Clauses(model)
        self._definitions = self._clauses.definitions
        self.close_calls: list[Constraint] = []
        # A variable that is translated has at least one of these. The others are made from it when they are needed.
        self._cases: dict[int, Cases] = {}
        self._literals: dict[int, int] = {}
        self._sums: dict[int, Expression] = {}
        self._integers: dict[int, Expression] = {}  # each has at most one variable
        self._equalities: dict[int, dict[int, int]] = {}  # the literal of each value
        self._is_translated = [False] * len(model.domains)
        self._encoded = self._worth_encoding()
        free = [each for each in range(len(model.domains)) if each not in self._definitions]
        for constraint in model.constraints:
            if type(relation := constraint.relation) is kinds.Predicate:
                _refuse_unless_close_call(relation)
                self.close_calls.append(constraint)
                free += [] if constraint.target is None else [constraint.target]
        self._translate(free)
        self._readers = [(each, self._sum(each)) for each in free]
        self._evaluated = [pair for pair in self._definitions.items() if type(pair[1]) is not kinds.Predicate]
        for relation, target, _, _ in model.constraints:
            if target is None:
                meter.spend(50)
                self._require(relation)
        self._translate(model.objective_inputs)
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
        self._translate([variable])
        self.native.clear_objective()
        self._writer.write(self.native.proto.objective, self._linear((variable,), (1,), 0, True))
        self.native.proto.objective.scaling_factor = 1
        self._validate()

    def restrict(self, variable: int, low: int, high: int) -> None:
        self._translate([variable])
        self._writer.compare(self._linear((variable,), (-1,), low, True), "<=")
        self._writer.compare(self._linear((variable,), (1,), -high, True), "<=")

    def hint(self, values: Values) -> None:
        """A solution to start from, in place of any before."""
        self.native.clear_hints()
        self._writer.hint(values)

    def forbid(self, variables: Sequence[int], values: Values) -> None:
        """These variables may not all have the values that they have in a solution."""
        self._translate(variables)
        self._writer.clause([~self._equals(each, values[each]) for each in variables])

    def is_wide(self) -> bool:
        """Whether it has numbers so large that CP-SAT may lose solutions."""
        return self._writer.is_wide

    def _validate(self) -> None:
        if self.native.validate():
            hint = "use the default method, or narrow the variables"
            raise InputError("cp-sat does not handle this model: its numbers could pass 64 bits", hint=hint)

    def _worth_encoding(self) -> set[int]:
        """The variables that are looked up by, are successors, or are compared with half of their values."""
        sources: dict[int, int] = {}  # for a function of one variable, that variable
        asked = Counter[int]()
        for relation, target, _, _ in self._model.constraints:
            inputs = relation.inputs
            if type(relation) is kinds.Circuit:
                asked.update({sources.get(each, each): _MOST_CASES for each in inputs})
            elif type(relation) is kinds.Element and len(inputs) == 3 and target is not None:
                options = [each for each in inputs[1:] if len(self._model.domains[each]) > 1]
                if len(options) == 1:
                    sources[target] = sources.get(options[0], options[0])
            elif len(inputs) == 1 and target is not None:
                source = sources[target] = sources.get(inputs[0], inputs[0])
                if type(relation) is kinds.TableConstraint:
                    asked[source] += _MOST_CASES
                elif type(relation) is Sum and relation.relation == "==":
                    asked[source] += 2
        return {each for each, count in asked.items() if len(self._model.domains[each]) <= min(count, _MOST_CASES)}

    def _translate(self, variables: Iterable[int]) -> None:
        """Those that are not yet, with all that they rest on. A definition's inputs have lower numbers."""
        needed = [each for each in dict.fromkeys(variables) if not self._is_translated[each]]
        for variable in needed:
            self._is_translated[variable] = True
        for variable in needed:
            if (relation := self._definitions.get(variable)) is not None:
                for each in relation.inputs:
                    if not self._is_translated[each]:
                        self._is_translated[each] = True
                        needed.append(each)
        for variable in sorted(needed):
            self._meter.spend(50)
            self._define(variable, self._definitions.get(variable))

    def _define(self, target: int, relation: Relation | None) -> None:
        domain, writer = self._model.domains[target], self._writer
        if len(domain) == 1:
            self._integers[target] = Expression({}, domain[0])
        elif type(relation) is Sum and relation.relation != "value":
            self._literals[target] = self._truth(relation)
        elif (cases := self._derived_cases(relation)) is not None:
            self._cases[target] = [case for case in cases if domain[0] <= case[0] <= domain[-1]]
        elif type(relation) is Sum:
            self._define_sum(target, relation)
        elif relation is None and target in self._encoded and not self._clauses.is_boolean[target]:
            literals = [writer.variable(range(2), _has(target, value)) for value in domain[len(domain) == 2 :]]
            if len(domain) > 2:
                writer.exactly_one(literals)
            self._cases[target] = list(
                zip(domain, literals if len(domain) > 2 else (~literals[0], *literals), strict=True)
            )
        else:
            result = self._integers[target] = Expression({writer.variable(domain, lambda values, _: values[target]): 1})
            self._tie(result, relation, target)
            if target in self._encoded and not self._clauses.is_boolean[target]:
                self._cases[target] = [(value, self._equals(target, value)) for value in domain]
                writer.exactly_one([literal for _, literal in self._cases[target]])

    def _define_sum(self, target: int, relation: Sum) -> None:
        is_objective = target in self._model.objective_inputs
        total = self._linear(relation.inputs, relation.weights, relation.constant, is_objective)
        if len(total.weights) <= _MOST_REPEATED or self._clauses.uses[target] <= 1:
            self._sums[target] = total
        else:
            self._integers[target] = Expression({self._writer.equal_to(total, self._model.domains[target]): 1})

    def _derived_cases(self, relation: Relation | None) -> Cases | None:
        """Those of a function of one variable that has cases, or of a choice between such a variable and a constant."""
        if type(relation) is kinds.TableConstraint and len(relation.inputs) == 1:
            if (cases := self._cases_of(relation.inputs[0])) is not None:
                return [(relation.rows[value,], literal) for value, literal in cases]
        elif type(relation) is Sum and len(relation.inputs) == 1 and relation.inputs[0] in self._cases:
            weight, constant = relation.weights[0], relation.constant
            return [(weight * value + constant, literal) for value, literal in self._cases[relation.inputs[0]]]
        elif type(relation) is kinds.Element and len(relation.inputs) == 3:
            test, *options = relation.inputs
            if sorted([(len(self._model.domains[each]) == 1, each in self._cases) for each in options]) == [
                (False, True),
                (True, False),
            ]:
                return [
                    (value, self._writer.all_of([literal, self._equals(test, place)]))
                    for place, option in enumerate(options)
                    for value, literal in self._cases_of(option) or ()
                ]
        return None

    def _cases_of(self, variable: int) -> Cases | None:
        if variable in self._cases:
            return self._cases[variable]
        domain = self._model.domains[variable]
        if len(domain) == 1:
            return [(domain[0], TRUE)]
        if self._clauses.is_boolean[variable]:
            return [(0, ~self._literal(variable)), (1, self._literal(variable))]
        return None

    def _tie(self, result: Expression, relation: Relation | None, target: int) -> None:
        """Makes a new integer the function of others. A quotient follows from requirements of its own."""
        writer = self._writer
        match relation:
            case kinds.TableConstraint(inputs, rows):
                self._table((*inputs, target), [(*row, value) for row, value in rows.items()])
            case kinds.Element((index, *options)) if (cases := self._cases_of(index)) is not None:
                for place, literal in cases:
                    writer.compare(combined([(1, result), (-1, self._integer(options[place]))]), "==", [literal])
            case kinds.Element(inputs):
                index, *options, own = map(self._plain, (*inputs, target))
                element = writer.constraint().element
                element.index, element.target = index, own
                element.vars.extend(options)
            case kinds.Maximum(inputs) | kinds.Product(inputs):
                parts = list(map(self._integer, inputs))
                constraint = writer.constraint()
                arguments = constraint.lin_max if type(relation) is kinds.Maximum else constraint.int_prod
                writer.write(arguments.target, result)
                for part in parts:
                    writer.write(arguments.exprs.add(), part)
            case kinds.Precedes():
                raise AssertionError("CP-SAT orders the intervals itself")

    def _truth(self, comparison: Sum) -> int:
        writer, (inputs, weights, constant, sign) = self._writer, comparison
        if gate := self._clauses.gate(comparison):
            literals = list(map(self._literal, gate.literals))
            return writer.any_of(literals) if gate.is_or else writer.all_of(literals)
        if sign == "!=":
            return ~self._truth(comparison._replace(relation="=="))
        if sign == "==" and weights == (1,):
            return self._equals(inputs[0], -constant)
        if len(inputs) == 1 and inputs[0] in self._cases:
            return self._one_of(inputs[0], lambda value: bool(comparison.evaluate({inputs[0]: value})))  # type: ignore[arg-type]
        if sign == "==" and len(inputs) == 2 and all(map(self._clauses.is_boolean.__getitem__, inputs)):
            result = writer.variable(range(2), lambda values, _: comparison.evaluate(values))
            for first, one in self._cases_of(inputs[0]) or ():
                for second, other in self._cases_of(inputs[1]) or ():
                    holds = weights[0] * first + weights[1] * second + constant == 0
                    writer.clause([~one, ~other, result if holds else ~result])
            return result
        return writer.reified(self._linear(inputs, weights, constant), sign)

    def _one_of(self, variable: int, is_wanted: Callable[[int], bool]) -> int:
        sides: tuple[list[int], list[int]] = [], []
        for value, literal in self._cases[variable]:
            sides[is_wanted(value)].append(literal)
        others, wanted = sides
        return self._writer.one_of(wanted) if len(wanted) <= len(others) else ~self._writer.one_of(others)

    def _equals(self, variable: int, value: int) -> int:
        if (known := self._equalities.get(variable)) is None:
            known = self._equalities[variable] = {}
            cases = self._cases.get(variable, ())
            counts = Counter([each for each, _ in cases])
            known.update([case for case in cases if counts[case[0]] == 1])
        if value not in known:
            domain = self._model.domains[variable]
            if variable in self._cases:
                known[value] = self._one_of(variable, value.__eq__)
            elif len(domain) == 1 or value not in domain:
                known[value] = TRUE if value in domain else FALSE
            elif self._clauses.is_boolean[variable]:
                known[value] = self._literal(variable if value else ~variable)
            else:
                known[value] = self._writer.reified(combined([(1, self._integer(variable))], -value), "==")
        return known[value]

    def _literal(self, literal: Literal) -> int:
        variable = variable_of(literal)
        if variable not in self._literals:
            if variable in self._cases:
                found = self._equals(variable, 1)
            elif not (integer := self._integer(variable)).weights:
                found = TRUE if integer.constant else FALSE
            else:
                ((own, weight),) = integer.weights.items()
                is_own = self._writer.is_boolean(own) and (weight, integer.constant) in ((1, 0), (-1, 1))
                found = (own if weight > 0 else ~own) if is_own else self._plain(variable)
            self._literals[variable] = found
        return self._literals[variable] if literal >= 0 else ~self._literals[variable]

    def _integer(self, variable: int) -> Expression:
        """An expression in at most one variable."""
        if variable not in self._integers:
            domain, writer, relation = self._model.domains[variable], self._writer, self._definitions.get(variable)
            total = self._sum(variable)
            if len(total.weights) > 1 and variable in self._cases and type(relation) is Sum:
                total = combined([(relation.weights[0], self._integer(relation.inputs[0]))], relation.constant)
            elif len(total.weights) > 1 and variable in self._cases:
                total = Expression({writer.variable(domain, lambda values, _: values[variable]): 1})
                for value in sorted({value for value, _ in self._cases[variable]}):
                    literal, difference = self._equals(variable, value), total._replace(constant=-value)
                    writer.compare(difference, "==", [literal])
                    writer.compare(difference, "!=", [~literal])
            elif len(total.weights) > 1:
                total = Expression({writer.equal_to(total, domain): 1})
            self._integers[variable] = total
        return self._integers[variable]

    def _plain(self, variable: int) -> int:
        """A variable of CP-SAT that equals it."""
        integer = self._integer(variable)
        if list(integer.weights.values()) != [1] or integer.constant:
            integer = self._integers[variable] = Expression(
                {self._writer.equal_to(integer, self._model.domains[variable]): 1}
            )
        return next(iter(integer.weights))

    def _sum(self, variable: int) -> Expression:
        """An expression that needs no new variable."""
        if variable in self._literals:
            return of_literal(self._literals[variable])
        if variable not in self._sums and variable in self._cases:
            # As one case holds, each may count only what it has over the least.
            least = min([value for value, _ in self._cases[variable]])
            parts = [(value - least, of_literal(literal)) for value, literal in self._cases[variable]]
            self._sums[variable] = combined(parts, least)
        return self._sums[variable] if variable in self._sums else self._integers[variable]

    def _linear(
        self, inputs: Sequence[int], weights: Sequence[int], constant: int, is_cost: bool = False
    ) -> Expression:
        """Look-ups are written out in a cost, and among 0/1 variables; beside integers, their bounds matter more."""
        is_lookup = [each in self._cases and each in self._definitions for each in inputs]
        is_flat = is_cost or all(
            looked_up or self._clauses.is_boolean[each] for each, looked_up in zip(inputs, is_lookup, strict=True)
        )
        parts = [
            self._integer(each) if each in self._cases and not (is_flat and looked_up) else self._sum(each)
            for each, looked_up in zip(inputs, is_lookup, strict=True)
        ]
        total = combined(zip(weights, parts, strict=True), constant)
        if self._writer.reach(total) < WIDE:
            return total
        return combined(zip(weights, [Expression({self._plain(each): 1}) for each in inputs], strict=True), constant)

    def _require(self, relation: Relation) -> None:
        writer = self._writer
        if (clauses := self._clauses.of(relation)) is not None:
            for clause in clauses:
                self._clause(clause)
            return
        self._translate(relation.inputs[: 3 * relation.count] if type(relation) is kinds.NoOverlap else relation.inputs)
        match relation:
            case Sum((only,)) | kinds.TableConstraint((only,)) if only in self._cases:
                for value, literal in self._cases[only]:
                    if not relation.evaluate({only: value}):  # type: ignore[arg-type]
                        writer.clause([~literal])
            case Sum(inputs, weights, constant, sign):
                writer.compare(self._linear(inputs, weights, constant), sign)
            case kinds.TableConstraint(inputs, rows):
                self._table(inputs, list(rows))
            case kinds.AllDifferent(inputs, offsets) if inputs:
                parts = [combined([(1, self._integer(v))], offset) for v, offset in zip(inputs, offsets, strict=True)]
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
                *demands, capacity = map(self._integer, (*relation.demands, relation.capacity))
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
            if self._is_translated[variable] or all(map(self._clauses.is_boolean.__getitem__, relation.inputs)):
                continue
            others = [each for each in clause if each != literal]
            self._translate([*relation.inputs, *map(variable_of, others)])
            if len(relation.inputs) > 1 or relation.inputs[0] not in self._cases:
                sign = relation.relation if literal >= 0 else {"<=": ">", "==": "!=", "!=": "=="}[relation.relation]
                conditions = [~self._literal(each) for each in others]
                self._writer.compare(self._linear(*relation[:3]), sign, conditions)
                return
        self._translate(map(variable_of, clause))
        self._writer.clause(list(map(self._literal, clause)))

    def _table(self, inputs: Sequence[int], rows: Sequence[Sequence[int]]) -> None:
        if not rows or not inputs:
            self._writer.clause([TRUE if rows else FALSE])
            return
        variables = list(map(self._plain, inputs))
        table = self._writer.constraint().table
        table.vars.extend(variables)
        table.values.extend([value for row in rows for value in row])

    def _circuit(self, relation: kinds.Circuit) -> None:
        writer, arcs = self._writer, []
        for tail, successor in enumerate(relation.inputs):
            self._meter.spend(10 * len(relation.nodes))
            heads = [head for head in range(len(relation.nodes)) if head != tail or relation.is_partial]
            own = [(tail, head, self._equals(successor, relation.nodes[head])) for head in heads]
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
            is_present = writer.all_of([self._literal(presence), ~self._equals(length, 0)])
            first, size = self._integer(start), self._integer(length)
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


def _has(variable: int, value: int) -> Callable[[Values, Sequence[int]], int]:
    return lambda values, _: values[variable] == value


def _refuse_unless_close_call(code: kinds.Predicate) -> None:
    if not code.is_close_call:
        message = "cp-sat does not handle this constraint: it is Python code over too many values for a table"
        raise InputError(message, code.position, "use the default method, or narrow the variables")
