"""Run-time errors: decides whether an exception in generated code counts, and words it if it does."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.errors import Error, LimitReached, Position, RunError
from prodsys.language.values import Value, WrongType, to_python, written
from prodsys.limits import OutOfWork
from prodsys.matching.runtime import NoValue

_LONGEST_VALUE_SHOWN = 60
_TYPE_NAMES = {"'str'": "a string", "'int'": "an int", "'float'": "a float", "'Truth'": "a bool"}
_TYPE_NAMES |= {"'NoneType'": "none", "'Date'": "a date"}
_MISMATCH = re.compile(
    r"'(?P<comparison>.+)' not supported between instances of (?P<a>'\w+') and (?P<b>'\w+')"
    r"|unsupported operand type\(s\) for (?P<operator>\S+?)(?: or pow\(\))?: (?P<c>'\w+') and (?P<d>'\w+')"
)


class Raised(Exception):
    """Carries a supplied function's exception to where its rule and line are known."""

    def __init__(self, function: str, error: Exception) -> None:
        self.function = function
        self.error = error


class Site:
    """A place in generated code that may raise. The handler there calls it; if it returns, the match fails.

    An error counts only if every condition written before it holds, but conditions are evaluated in any
    order. `earlier_hold` checks those that were still to come.
    """

    def __init__(
        self,
        owner: str,
        position: Position,
        names: Mapping[str, str],
        in_condition: bool,
        earlier_hold: Callable[[Database, Mapping[str, Value]], bool] | None = None,
    ) -> None:
        self._owner = owner
        self._position = position
        self._names = dict(names)
        self._in_condition = in_condition
        self._earlier_hold = earlier_hold

    def __call__(self, error: Exception, database: Database, frame: Mapping[str, Any]) -> None:
        if isinstance(error, LimitReached | OutOfWork | MemoryError):
            raise error
        if isinstance(error, NoValue) and self._in_condition:
            return
        bindings = {variable: frame[name] for variable, name in self._names.items()}
        if self._earlier_hold and not self._earlier_hold(database, bindings):
            return
        if isinstance(error, RunError):
            raise error
        raise run_error(error, self._owner, self._position, bindings)


def run_error(cause: Exception, owner: str, position: Position, bindings: Mapping[str, Value]) -> RunError:
    hint = cause.hint if isinstance(cause, WrongType) else ""
    if isinstance(cause, ZeroDivisionError):
        hint = "test the divisor in an earlier condition"
    reason = f"{cause.function} raised {cause.error!r}" if isinstance(cause, Raised) else _reason(cause)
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
    if match := _MISMATCH.fullmatch(str(error)):
        sign, left, right = (_TYPE_NAMES.get(part, part) for part in match.groups() if part)
        return f"{sign} does not apply to {left} and {right}"
    return str(error) or type(error).__name__


def supplied(database: Database, name: str) -> Callable[..., Any]:
    if name not in database.functions:
        raise LookupError(f"function {name} has no body, and no embedding program supplies it")
    function = database.functions[name]

    def call(*arguments: Value) -> Any:
        try:
            return function(*map(to_python, arguments))
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise Raised(name, error) from None

    return call
