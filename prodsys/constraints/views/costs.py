"""What each match of a sum in the objective adds to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prodsys.constraints.model import label
from prodsys.constraints.objective_terms import as_written, terms_of
from prodsys.constraints.semantics import as_number
from prodsys.constraints.views.evaluation import Bindings, Evaluation
from prodsys.constraints.views.shapes import described, nouns
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Expression
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.values import Value


class Summand(NamedTuple):
    """`decisions` are the labels of the variables that it reads."""

    name: str
    value: Value
    bindings: Bindings
    decisions: Sequence[str]


class Breakdown(NamedTuple):
    """Of the sum or the count that a term is, or is a multiple of. `term` is its place in the objective."""

    term: int
    text: str
    aggregate: nodes.Aggregate
    summands: Sequence[Summand]


def breakdowns(evaluation: Evaluation) -> list[Breakdown]:
    program, found = evaluation.program, []
    if program.objective is None:
        return []
    for place, (_, term) in enumerate(terms_of(program.objective.value, program)):
        if not (named := _total_in(term, program)):
            continue
        shown, node = named
        own = binds(node.conditions).keys()
        read = [each for each in walk(node) if isinstance(each, nodes.Decision) and variables(each).keys() <= own]
        indexes = [index for each in read for index in each.indexes]
        # An index that cannot be worked out would lose its match, so only plain ones are taken.
        read = [
            each for each in read if all(isinstance(index, nodes.Variable | nodes.Literal) for index in each.indexes)
        ]
        names, summands = nouns(node, program), []
        naming = [name for name in own if name in variables(tuple(indexes))] or [n for n in own if n.startswith("?")]
        for case, (value,) in evaluation.matches(node.conditions, {}, (node.element,), program.objective.position):
            name = described([(names.get(each, f"{each} ="), case[each]) for each in naming])
            labels = [label(each.name, tuple(_value(index, case) for index in each.indexes)) for each in read]
            summands.append(Summand(name, 1 if node.function == "count" else as_number(value), case, labels))
        found.append(Breakdown(place, as_written(shown, program), node, summands))
    return found


def _value(index: Expression, case: Bindings) -> Value:
    return case[index.name] if isinstance(index, nodes.Variable) else getattr(index, "value", None)


def _total_in(term: Expression, program: Program) -> tuple[Expression, nodes.Aggregate] | None:
    """As it is written there, and as it is defined."""
    match term:
        case nodes.Aggregate("sum" | "count"):
            return term, term
        case nodes.Call(name, (), False) if body := program.functions[name].body:
            inner = _total_in(body, program)
            return (term, inner[1]) if inner and inner[0] is body else inner
        case nodes.OperatorChain(("*",), (nodes.Literal() | nodes.Constant(), part)):
            return _total_in(part, program)
        case nodes.OperatorChain(("*" | "/",), (part, nodes.Literal() | nodes.Constant())):
            return _total_in(part, program)
    return None
