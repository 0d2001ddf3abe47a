"""Sub-models: a model cut down to some of its requirements, and what those rest on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from prodsys.constraints.model import Constraint, Model, Predicate, Values

_Result = TypeVar("_Result")


class SubModels:
    """Making a part takes time in proportion to the part, not the whole."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # The numbers of the constraints that each source has, and that each defined variable brings with it.
        self._of_source: list[list[int]] = [[] for _ in model.sources]
        self._of_variable: dict[int, list[int]] = {}
        for number, (_, target, source, serves) in enumerate(model.constraints):
            if source is not None:
                self._of_source[source].append(number)
            else:
                self._of_variable.setdefault(serves if target is None else target, []).append(number)

    def reach(self, sources: Iterable[int], roots: Iterable[int] = ()) -> tuple[list[int], list[int]]:
        """The constraints and the variables that the sources and the root variables rest on, each in order."""
        constraints = self._model.constraints
        numbers = {number for source in sources for number in self._of_source[source]}
        pending = [*roots, *(each for number in numbers for each in constraints[number].relation.inputs)]
        variables = set()
        while pending:
            variable = pending.pop()
            if variable not in variables:
                variables.add(variable)
                for number in self._of_variable.get(variable, ()):
                    numbers.add(number)
                    pending += constraints[number].relation.inputs
        return sorted(numbers), sorted(variables)

    def submodel(self, sources: Iterable[int], roots: Iterable[int] = ()) -> tuple[Model, dict[int, int]]:
        """A model without an objective, and each variable's number in it."""
        whole, submodel = self._model, Model()
        numbers, variables = self.reach(sources, roots)
        new = {variable: place for place, variable in enumerate(variables)}
        submodel.sources = whole.sources
        submodel.domains = [whole.domains[variable] for variable in variables]
        submodel.slots = [whole.slots[old]._replace(variable=new[old]) for old in variables if old < len(whole.slots)]
        for number in numbers:
            relation, target, source, serves = whole.constraints[number]
            if isinstance(relation, Predicate):
                relation = relation._replace(test=renumbered(relation.test, relation.inputs, new))
            relation = relation._replace(inputs=tuple([new[each] for each in relation.inputs]))
            target = None if target is None else new[target]
            submodel.constraints.append(Constraint(relation, target, source, new.get(serves, -1)))
        return submodel, new


def renumbered(
    function: Callable[[Values], _Result], inputs: Sequence[int], new: dict[int, int]
) -> Callable[[Values], _Result]:
    pairs = [(old, new[old]) for old in inputs]
    return lambda values: function({old: values[place] for old, place in pairs})  # type: ignore[arg-type]


def declarations(model: Model) -> Model:
    """Only the decision variables, and how their values compare."""
    bare = Model()
    bare.slots, bare.domains = model.slots, model.domains[: len(model.slots)]
    bare.bool_decisions, bare.truth_indexes = model.bool_decisions, model.truth_indexes
    bare.has_fractions = model.has_fractions
    return bare


def trimmed(model: Model) -> Model:
    """Without the definitions that nothing came to use."""
    submodels, sources, objective = SubModels(model), range(len(model.sources)), model.objective
    roots = [*range(len(model.slots)), *model.objective_inputs]
    if model.estimate:
        roots.append(model.estimate.variable)
    if len(submodels.reach(sources, roots)[1]) == len(model.domains):
        return model
    submodel, new = submodels.submodel(sources, roots)
    if objective is not None:
        inputs = model.objective_inputs
        submodel.objective = new[objective] if isinstance(objective, int) else renumbered(objective, inputs, new)
        submodel.objective_inputs = tuple(new[each] for each in inputs)
    if model.estimate:
        submodel.estimate = model.estimate._replace(variable=new[model.estimate.variable])
    return submodel
