"""Linear decomposition takes one level of an expression apart."""

import pytest

import prodsys
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.linear import as_multiple, summands
from prodsys.language.printing import Printer

N = "count(p(_))"


def parsed(text):
    program = prodsys.parse(f"relation p(n: int)\nheuristic {text}")
    return program.heuristic.value, Printer(program).expression


def is_fluent(node):
    return bool(reads(node, {}))


@pytest.mark.parametrize(
    ("text", "signs"), [(f"{N} - 2 + {N}", "+-+"), (f"-{N}", "-"), (f"2 * {N}", ""), (f"abs({N} - 1)", "")]
)
def test_summands_have_their_signs(text, signs):
    assert "".join(sign for sign, _ in summands(parsed(text)[0])) == signs


def test_a_coefficient_keeps_the_order_of_its_factors():
    node, written = parsed(f"3 * {N} / 7")
    multiple = as_multiple(node, is_fluent)
    assert isinstance(multiple.operand, nodes.Aggregate)
    assert written(multiple.coefficient(nodes.Literal(5))) == "3 * 5 / 7"


@pytest.mark.parametrize("text", [f"{N} * {N}", f"2 / {N}", f"{N} % 2", f"{N} + 1"])
def test_what_is_not_linear_in_one_operand_is_no_multiple(text):
    assert as_multiple(parsed(text)[0], is_fluent) is None
