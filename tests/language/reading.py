"""What a text becomes: its facts, its values, or its errors."""

import pytest

import prodsys
from prodsys.database.rows import python_row
from prodsys.language.values import to_python


def rows(text, relation="out", **options):
    return [python_row(row) for name, row in prodsys.parse(text, **options).facts if name == relation]


def value_of(expression, context=""):
    return to_python(prodsys.parse(f"const value = {expression}\n{context}").constants["value"])


def diagnostics(text, **options):
    with pytest.raises(prodsys.InputError) as raised:
        prodsys.parse(text, **options)
    return raised.value.diagnostics


def assert_one_error(marked, message, hint=""):
    """`marked` has a § where the only error must be reported."""
    (found,) = diagnostics(marked.replace("§", ""))
    assert message in found.message
    assert hint in found.hint
    assert found.position.offset == marked.index("§")
