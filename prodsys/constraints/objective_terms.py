"""The terms of an objective: what it adds and subtracts."""

from __future__ import annotations

from prodsys.language import nodes
from prodsys.language.nodes import Expression
from prodsys.language.program import Program

_MOST_TERMS = 100


def terms_of(objective: Expression, program: Program) -> list[tuple[str, Expression]]:
    """Each with its sign. An objective that only calls a function has the terms of its body."""
    match objective:
        case nodes.OperatorChain(signs, operands) if {*signs} <= {"+", "-"} and len(operands) <= _MOST_TERMS:
            return list(zip(("+", *signs), operands, strict=True))
        case nodes.Call(name, (), False) if body := program.functions[name].body:
            if len(terms := terms_of(body, program)) > 1:
                return terms
    return [("+", objective)]


def as_written(term: Expression, program: Program, sign: str = "+") -> str:
    """On one line."""
    if sign == "-":
        is_sum = isinstance(term, nodes.OperatorChain) and term.operators[0] in ("+", "-")
        text = as_written(term, program)
        return f"- ({text})" if is_sum or isinstance(term, nodes.Conditional) else f"- {text}"
    if term.span and "\n" not in (text := term.span.text):
        return text
    from prodsys.language.printing import Printer

    return Printer(program).expression(term)
