"""The translation of a model into one of CP-SAT, from the optional package `ortools`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from prodsys.constraints import model as kinds
from prodsys.constraints.model import Constraint, Model, Values
from prodsys.errors import InputError
from prodsys.limits import Meter

_WIDE = 2**31 - 1


class CpSatModel:
    """`api` is the module `cp_model`, and `native` its `CpModel`, which lacks the `close_calls`.

    A variable of ours may have none of its own there, so all that names one goes through these methods.
    """

    def __init__(self, api: Any, model: Model, meter: Meter) -> None:
        self._api, self._model = api, model
        self.native = api.CpModel()
        self.close_calls: list[Constraint] = []
        self._variables = [
            self.native.new_int_var(domain[0], domain[-1], "")
            if isinstance(domain, range)
            else self.native.new_int_var_from_domain(api.Domain.from_values(list(domain)), "")
            for domain in model.domains
        ]
        for constraint in model.constraints:
            meter.spend(100)
            self._add(constraint)
        if self.native.validate():
            hint = "use the default method, or narrow the variables"
            raise InputError("cp-sat does not handle this model: its numbers could pass 64 bits", hint=hint)

    def values(self, callback: Any) -> Values:
        """Those of all our variables, in the solution that a callback or a solver holds."""
        return [callback.value(variable) for variable in self._variables]

    def minimize(self, variable: int) -> None:
        """CP-SAT's objective and its bound are then in that variable's own terms."""
        self.native.minimize(self._variables[variable])

    def restrict(self, variable: int, low: int, high: int) -> None:
        self.native.add_linear_constraint(self._variables[variable], low, high)

    def hint(self, values: Values) -> None:
        """A solution to start from, in place of any before."""
        self.native.clear_hints()
        for variable, value in zip(self._variables, values, strict=True):
            self.native.add_hint(variable, value)

    def forbid(self, variables: Sequence[int], values: Values) -> None:
        """These variables may not all have the values that they have in a solution."""
        self.native.add_forbidden_assignments([self._variables[v] for v in variables], [[values[v] for v in variables]])

    def is_wide(self) -> bool:
        """In ortools 9.15, tables, presolve and search can each lose solutions with values or sums past 31 bits."""
        sizes = [max(-domain[0], domain[-1]) for domain in self._model.domains]
        reaches = sizes[:]
        for relation, *_ in self._model.constraints:
            if isinstance(relation, kinds.Sum):
                terms = zip(relation.inputs, relation.weights, strict=True)
                reaches.append(sum([abs(weight) * sizes[each] for each, weight in terms]))
            elif isinstance(relation, kinds.AllDifferent):
                reaches += (sizes[each] + abs(offset) for each, offset in zip(*relation, strict=True))
        return max(reaches, default=0) >= _WIDE

    def _add(self, constraint: Constraint) -> None:
        model, relation = self.native, constraint.relation
        inputs = [self._variables[each] for each in relation.inputs]
        target: Any = None if constraint.target is None else self._variables[constraint.target]
        match relation:
            case kinds.Sum(_, weights, constant, sign):
                total = self._api.LinearExpr.weighted_sum(inputs, weights) + constant
                cases = {"<=": (total <= 0, total > 0), "==": (total == 0, total != 0), "!=": (total != 0, total == 0)}
                if sign == "value":
                    model.add(total == target)
                elif target is None:
                    model.add(cases[sign][0])
                else:
                    model.add(cases[sign][0]).only_enforce_if(target)
                    model.add(cases[sign][1]).only_enforce_if(~target)
            case kinds.AllDifferent(_, offsets):
                model.add_all_different([variable + offset for variable, offset in zip(inputs, offsets, strict=True)])
            case kinds.TableConstraint(_, rows) if target is None:
                model.add_allowed_assignments(inputs, list(rows))
            case kinds.TableConstraint(_, rows):
                model.add_allowed_assignments([*inputs, target], [(*row, value) for row, value in rows.items()])
            case kinds.Element():
                model.add_element(inputs[0], inputs[1:], target)
            case kinds.Maximum():
                model.add_max_equality(target, inputs)
            case kinds.Product():
                model.add_multiplication_equality(target, inputs)
            case kinds.Predicate(is_close_call=True):
                self.close_calls.append(constraint)
            case kinds.Predicate(position=position):
                message = "cp-sat does not handle this constraint: it is Python code over too many values for a table"
                raise InputError(message, position, "use the default method, or narrow the variables")
