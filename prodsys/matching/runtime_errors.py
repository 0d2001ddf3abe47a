"""Run-time errors: words an exception that a condition or an effect raised."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.database.types import plain_value
from prodsys.errors import Error, Position, RunError
from prodsys.language.times import MixedOffsets
from prodsys.language.values import Value, WrongType, to_python, written

_LONGEST_VALUE_SHOWN = 60
_TYPE_NAMES = {"str": "a string", "int": "an int", "float": "a float", "Truth": "a bool", "NoneType": "none"}
_TYPE_NAMES |= {"Date": "a date", "Decimal": "a decimal", "DateTime": "a datetime"}
_PACKAGE = re.compile(r"\bprodsys\.[\w.]*\.")  # compiled, a class has it before its name
# Python's words for an operand of the wrong class, and ours. To test each operand first would slow all arithmetic.
_MISMATCHES = {
    r"'(.+)' not supported between instances of '(\w+)' and '(\w+)'": "{} does not apply to {} and {}",
    r"unsupported operand type\(s\) for (\S+?)(?: or pow\(\))?: '(\w+)' and '(\w+)'": "{} does not apply to {} and {}",
    r'can only concatenate str \(not "(\w+)"\) to str': "+ does not apply to a string and {}",
    r"can't multiply sequence by non-int of type '\w+'": "a string cannot be multiplied",
    r"bad operand type for (?:unary )?(abs|[-+])(?:\(\))?: '(\w+)'": "{} does not apply to {}",
    r"type (\w+) doesn't define __round__ method": "round does not apply to {}",
    r"must be real number, not (\w+)": "expected a number, not {}",
}


class Raised(Exception):
    """Carries a supplied function's exception to where its rule and line are known."""

    def __init__(self, function: str, error: Exception) -> None:
        self.function = function
        self.error = error


def run_error(cause: Exception, owner: str, position: Position, bindings: Mapping[str, Value]) -> RunError:
    hint = cause.hint if isinstance(cause, WrongType) else ""
    if isinstance(cause, ZeroDivisionError):
        hint = "test the divisor in an earlier condition"
    elif isinstance(cause, MixedOffsets):
        hint = "give both an offset, such as Z for UTC, or neither"
    reason = f"{cause.function} raised {cause.error!r}" if isinstance(cause, Raised) else _reason(cause)
    if reason.startswith("+ does not apply") and "a string" in reason:
        hint = 'to put a value in a text, use str(?x) or an f-string, as in f"Total: {?x}"'
    error = RunError(f"{reason}, in {owner}{with_bindings(bindings)}", position, hint)
    error.__cause__ = cause.error if isinstance(cause, Raised) else cause
    error.statement = owner
    error.bindings = {
        name[1:]: python_row(value) if isinstance(value, tuple) else to_python(value)
        for name, value in bindings.items()
        if name.startswith("?")
    }
    return error


def with_bindings(bindings: Mapping[str, Value]) -> str:
    shown = [
        f"{name} = {_shortened(written(value))}"
        for name, value in bindings.items()
        if name.startswith("?") and not isinstance(value, tuple)
    ]
    return f" with {', '.join(shown)}" if shown else ""


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE_SHOWN else text[:_LONGEST_VALUE_SHOWN] + "..."


def _reason(error: Exception) -> str:
    if isinstance(error, ZeroDivisionError):
        return "division by zero"
    if type(error) is TypeError:
        for theirs, ours in _MISMATCHES.items():
            if match := re.fullmatch(theirs, _PACKAGE.sub("", str(error))):
                return ours.format(*(_TYPE_NAMES.get(part, part) for part in match.groups()))
    return str(error) or type(error).__name__


def supplied_function(database: Database, name: str) -> Callable[..., Any]:
    if name not in database.functions:
        raise LookupError(f"function {name} has no body, and no embedding program supplies it")
    return database.functions[name]


def passed_on(function: str, error: Exception) -> Exception:
    """What to raise for a supplied function's exception."""
    return error if isinstance(error, Error | MemoryError) else Raised(function, error)


def supplied(database: Database, name: str) -> Callable[..., Any]:
    function = supplied_function(database, name)

    def call(*arguments: Value) -> Any:
        try:
            return function(*python_row(arguments))
        except Exception as error:
            raise passed_on(name, error) from error.__cause__

    return call


def supplied_value(database: Database, name: str) -> Callable[..., Value]:
    return lambda *arguments: plain_value(supplied(database, name)(*arguments))
