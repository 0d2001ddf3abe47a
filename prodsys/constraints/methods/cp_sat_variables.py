"""A model's variables and their definitions in CP-SAT.

A variable that is mostly asked which value it has gets a literal for each, and no integer unless one is needed.
A look-up by such a variable is a sum over those literals, and logic becomes clauses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from prodsys.constraints import model as kinds
from prodsys.constraints.clauses import Clauses, Literal, variable_of
from prodsys.constraints.methods.cp_sat_proto import FALSE, TRUE, WIDE, Expression, ProtoWriter, combined, of_literal
from prodsys.constraints.model import Model, Relation, Sum, Values
from prodsys.limits import Meter

Cases: TypeAlias = list[tuple[int, int]]  # values, each with a literal; just one of those holds
OPPOSITES = {"<=": ">", "==": "!=", "!=": "=="}
_MOST_CASES = 4096
_MOST_REPEATED = 2  # variables of a sum that is written out wherever it is used


class CpSatVariables:
    """A variable must be translated before it is asked for in any form."""

    def __init__(self, model: Model, clauses: Clauses, writer: ProtoWriter, meter: Meter) -> None:
        self._model, self._clauses, self._writer, self._meter = model, clauses, writer, meter
        self._definitions = clauses.definitions
        # A variable that is translated has at least one of these. The others are made from it when they are needed.
        self.cases: dict[int, Cases] = {}
        self._literals: dict[int, int] = {}
        self._sums: dict[int, Expression] = {}
        self._integers: dict[int, Expression] = {}  # each has at most one variable
        self._equalities: dict[int, dict[int, int]] = {}  # the literal of each value
        self.is_translated = [False] * len(model.domains)
        self._encoded = self._worth_encoding()
        self._penalties = self._only_costs()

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

    def _only_costs(self) -> dict[int, bool]:
        """The variables that only the objective reads, each with whether it costs more when it is greater."""
        cost, uses = self._model.objective, self._clauses.uses
        total = self._definitions.get(cost) if isinstance(cost, int) and not uses[cost] else None
        if type(total) is not Sum or total.relation != "value":
            return {}
        return {each: weight > 0 for each, weight in zip(total.inputs, total.weights, strict=True) if uses[each] == 1}

    def translate(self, variables: Iterable[int]) -> None:
        """Those that are not yet, with all that they rest on. A definition's inputs have lower numbers."""
        needed = [each for each in dict.fromkeys(variables) if not self.is_translated[each]]
        for variable in needed:
            self.is_translated[variable] = True
        for variable in needed:
            if (relation := self._definitions.get(variable)) is not None:
                for each in relation.inputs:
                    if not self.is_translated[each]:
                        self.is_translated[each] = True
                        needed.append(each)
        for variable in sorted(needed):
            self._meter.spend(50)
            self._define(variable, self._definitions.get(variable))

    def _define(self, target: int, relation: Relation | None) -> None:
        domain, writer = self._model.domains[target], self._writer
        if len(domain) == 1:
            self._integers[target] = Expression({}, domain[0])
        elif type(relation) is Sum and relation.relation != "value":
            is_penalty = target in self._penalties and len(relation.inputs) > 1
            self._literals[target] = (
                self._penalty(relation, self._penalties[target]) if is_penalty else self._truth(relation)
            )
        elif (cases := self._derived_cases(relation)) is not None:
            self.cases[target] = [case for case in cases if domain[0] <= case[0] <= domain[-1]]
        elif type(relation) is Sum:
            self._define_sum(target, relation)
        elif relation is None and target in self._encoded and not self._clauses.is_boolean[target]:
            literals = [writer.variable(range(2), _has(target, value)) for value in domain[len(domain) == 2 :]]
            if len(domain) > 2:
                writer.exactly_one(literals)
            self.cases[target] = list(
                zip(domain, literals if len(domain) > 2 else (~literals[0], *literals), strict=True)
            )
        else:
            result = self._integers[target] = Expression({writer.variable(domain, lambda values, _: values[target]): 1})
            self._tie(result, relation, target)
            if target in self._encoded and not self._clauses.is_boolean[target]:
                self.cases[target] = [(value, self.equals(target, value)) for value in domain]
                writer.exactly_one([literal for _, literal in self.cases[target]])

    def _define_sum(self, target: int, relation: Sum) -> None:
        is_objective = target in self._model.objective_inputs
        total = self.linear(relation.inputs, relation.weights, relation.constant, is_objective)
        if len(total.weights) <= _MOST_REPEATED or self._clauses.uses[target] <= 1:
            self._sums[target] = total
        else:
            self._integers[target] = Expression({self._writer.equal_to(total, self._model.domains[target]): 1})

    def _derived_cases(self, relation: Relation | None) -> Cases | None:
        """Those of a function of one variable that has cases, or of a choice between such a variable and a constant."""
        if type(relation) is kinds.TableConstraint and len(relation.inputs) == 1:
            if (cases := self._cases_of(relation.inputs[0])) is not None:
                return [(relation.rows[value,], literal) for value, literal in cases]
        elif type(relation) is Sum and len(relation.inputs) == 1 and relation.inputs[0] in self.cases:
            weight, constant = relation.weights[0], relation.constant
            return [(weight * value + constant, literal) for value, literal in self.cases[relation.inputs[0]]]
        elif type(relation) is kinds.Element and len(relation.inputs) == 3:
            test, *options = relation.inputs
            if sorted([(len(self._model.domains[each]) == 1, each in self.cases) for each in options]) == [
                (False, True),
                (True, False),
            ]:
                return [
                    (value, self._writer.all_of([literal, self.equals(test, place)]))
                    for place, option in enumerate(options)
                    for value, literal in self._cases_of(option) or ()
                ]
        return None

    def _cases_of(self, variable: int) -> Cases | None:
        if variable in self.cases:
            return self.cases[variable]
        domain = self._model.domains[variable]
        if len(domain) == 1:
            return [(domain[0], TRUE)]
        if self._clauses.is_boolean[variable]:
            return [(0, ~self.literal(variable)), (1, self.literal(variable))]
        return None

    def _tie(self, result: Expression, relation: Relation | None, target: int) -> None:
        """Makes a new integer the function of others. A quotient follows from requirements of its own."""
        writer = self._writer
        match relation:
            case kinds.TableConstraint(inputs, rows):
                self.table((*inputs, target), [(*row, value) for row, value in rows.items()])
            case kinds.Element((index, *options)) if (cases := self._cases_of(index)) is not None:
                for place, literal in cases:
                    writer.compare(combined([(1, result), (-1, self.integer(options[place]))]), "==", [literal])
            case kinds.Element(inputs):
                index, *options, own = map(self._plain, (*inputs, target))
                element = writer.constraint().element
                element.index, element.target = index, own
                element.vars.extend(options)
            case kinds.Maximum(inputs) | kinds.Product(inputs):
                parts = list(map(self.integer, inputs))
                constraint = writer.constraint()
                arguments = constraint.lin_max if type(relation) is kinds.Maximum else constraint.int_prod
                writer.write(arguments.target, result)
                for part in parts:
                    writer.write(arguments.exprs.add(), part)
            case kinds.Precedes():
                raise AssertionError("CP-SAT orders the intervals itself")

    def _penalty(self, comparison: Sum, is_costly: bool) -> int:
        """Its literal need only be right where it claims the cheaper answer: the objective sees to the rest."""
        writer = self._writer
        result = writer.variable(range(2), lambda values, _: comparison.evaluate(values))
        is_cheap = ~result if is_costly else result
        if gate := self._clauses.gate(comparison):
            literals = [self.literal(~each if is_costly else each) for each in gate.literals]
            for clause in [literals] if gate.is_or != is_costly else [[each] for each in literals]:
                writer.clause([~is_cheap, *clause])
        elif (pairs := self._truth_table(comparison)) is not None:
            for one, other, holds in pairs:
                if holds == is_costly:
                    writer.clause([~is_cheap, ~one, ~other])
        else:
            sign = OPPOSITES[comparison.relation] if is_costly else comparison.relation
            writer.compare(self.linear(*comparison[:3]), sign, [is_cheap])
        return result

    def _truth_table(self, comparison: Sum) -> list[tuple[int, int, bool]] | None:
        """Of one between two 0/1 variables: a literal of each, and whether it then holds."""
        inputs = comparison.inputs
        if len(inputs) != 2 or not all(map(self._clauses.is_boolean.__getitem__, inputs)):
            return None
        return [
            (one, other, bool(comparison._replace(inputs=(0, 1)).evaluate((first, second))))
            for first, one in self._cases_of(inputs[0]) or ()
            for second, other in self._cases_of(inputs[1]) or ()
        ]

    def _truth(self, comparison: Sum) -> int:
        writer, (inputs, weights, constant, sign) = self._writer, comparison
        if gate := self._clauses.gate(comparison):
            literals = list(map(self.literal, gate.literals))
            return writer.any_of(literals) if gate.is_or else writer.all_of(literals)
        if sign == "!=":
            return ~self._truth(comparison._replace(relation="=="))
        if sign == "==" and weights == (1,):
            return self.equals(inputs[0], -constant)
        if len(inputs) == 1 and inputs[0] in self.cases:
            return self._one_of(inputs[0], lambda value: bool(comparison.evaluate({inputs[0]: value})))  # type: ignore[arg-type]
        if (pairs := self._truth_table(comparison)) is not None:
            result = writer.variable(range(2), lambda values, _: comparison.evaluate(values))
            for one, other, holds in pairs:
                writer.clause([~one, ~other, result if holds else ~result])
            return result
        return writer.reified(self.linear(inputs, weights, constant), sign)

    def _one_of(self, variable: int, is_wanted: Callable[[int], bool]) -> int:
        sides: tuple[list[int], list[int]] = [], []
        for value, literal in self.cases[variable]:
            sides[is_wanted(value)].append(literal)
        others, wanted = sides
        return self._writer.one_of(wanted) if len(wanted) <= len(others) else ~self._writer.one_of(others)

    def equals(self, variable: int, value: int) -> int:
        if (known := self._equalities.get(variable)) is None:
            known = self._equalities[variable] = {}
            cases = self.cases.get(variable, ())
            counts = Counter([each for each, _ in cases])
            known.update([case for case in cases if counts[case[0]] == 1])
        if value not in known:
            domain = self._model.domains[variable]
            if variable in self.cases:
                known[value] = self._one_of(variable, value.__eq__)
            elif len(domain) == 1 or value not in domain:
                known[value] = TRUE if value in domain else FALSE
            elif self._clauses.is_boolean[variable]:
                known[value] = self.literal(variable if value else ~variable)
            else:
                known[value] = self._writer.reified(combined([(1, self.integer(variable))], -value), "==")
        return known[value]

    def literal(self, literal: Literal) -> int:
        variable = variable_of(literal)
        if variable not in self._literals:
            if variable in self.cases:
                found = self.equals(variable, 1)
            elif not (integer := self.integer(variable)).weights:
                found = TRUE if integer.constant else FALSE
            else:
                ((own, weight),) = integer.weights.items()
                is_own = self._writer.is_boolean(own) and (weight, integer.constant) in ((1, 0), (-1, 1))
                found = (own if weight > 0 else ~own) if is_own else self._plain(variable)
            self._literals[variable] = found
        return self._literals[variable] if literal >= 0 else ~self._literals[variable]

    def integer(self, variable: int) -> Expression:
        """An expression in at most one variable."""
        if variable not in self._integers:
            domain, writer, relation = self._model.domains[variable], self._writer, self._definitions.get(variable)
            total = self.expression(variable)
            if len(total.weights) > 1 and variable in self.cases and type(relation) is Sum:
                total = combined([(relation.weights[0], self.integer(relation.inputs[0]))], relation.constant)
            elif len(total.weights) > 1 and variable in self.cases:
                total = Expression({writer.variable(domain, lambda values, _: values[variable]): 1})
                for value in sorted({value for value, _ in self.cases[variable]}):
                    literal, difference = self.equals(variable, value), total._replace(constant=-value)
                    writer.compare(difference, "==", [literal])
                    writer.compare(difference, "!=", [~literal])
            elif len(total.weights) > 1:
                total = Expression({writer.equal_to(total, domain): 1})
            self._integers[variable] = total
        return self._integers[variable]

    def _plain(self, variable: int) -> int:
        """A variable of CP-SAT that equals it."""
        integer = self.integer(variable)
        if list(integer.weights.values()) != [1] or integer.constant:
            integer = self._integers[variable] = Expression(
                {self._writer.equal_to(integer, self._model.domains[variable]): 1}
            )
        return next(iter(integer.weights))

    def expression(self, variable: int) -> Expression:
        """An expression that needs no new variable."""
        if variable in self._literals:
            return of_literal(self._literals[variable])
        if variable not in self._sums and variable in self.cases:
            # As one case holds, each may count only what it has over the least.
            least = min([value for value, _ in self.cases[variable]])
            parts = [(value - least, of_literal(literal)) for value, literal in self.cases[variable]]
            self._sums[variable] = combined(parts, least)
        return self._sums[variable] if variable in self._sums else self._integers[variable]

    def linear(self, inputs: Sequence[int], weights: Sequence[int], constant: int, is_cost: bool = False) -> Expression:
        """Look-ups are written out in a cost, and among 0/1 variables; beside integers, their bounds matter more."""
        is_lookup = [each in self.cases and each in self._definitions for each in inputs]
        is_flat = is_cost or all(
            looked_up or self._clauses.is_boolean[each] for each, looked_up in zip(inputs, is_lookup, strict=True)
        )
        parts = [
            self.integer(each) if each in self.cases and not (is_flat and looked_up) else self.expression(each)
            for each, looked_up in zip(inputs, is_lookup, strict=True)
        ]
        total = combined(zip(weights, parts, strict=True), constant)
        if self._writer.reach(total) < WIDE:
            return total
        return combined(zip(weights, [Expression({self._plain(each): 1}) for each in inputs], strict=True), constant)

    def table(self, inputs: Sequence[int], rows: Sequence[Sequence[int]]) -> None:
        if not rows or not inputs:
            self._writer.clause([TRUE if rows else FALSE])
            return
        variables = list(map(self._plain, inputs))
        table = self._writer.constraint().table
        table.vars.extend(variables)
        table.values.extend([value for row in rows for value in row])


def _has(variable: int, value: int) -> Callable[[Values, Sequence[int]], int]:
    return lambda values, _: values[variable] == value
