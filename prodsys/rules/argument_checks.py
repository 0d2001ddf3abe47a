"""Checks what the embedding program passes, so that a mistake is named where it is made."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from prodsys.database.types import kind_of, plain_value
from prodsys.errors import InputError
from prodsys.language.program import Program
from prodsys.language.values import Row, Value
from prodsys.limits import Budget
from prodsys.rules.asking import PAUSE
from prodsys.text import suggest


def unexpected(wanted: str, value: object, hint: str = "") -> InputError:
    return InputError(f"expected {wanted}, not {kind_of(value)}", hint=hint)


def check_engine(program: object, functions: object, ask: object, on_print: object, seed: object) -> None:
    if not isinstance(program, Program):
        raise unexpected("a Program", program, "get one from prodsys.load(path) or prodsys.parse(text)")
    if not (ask is None or ask is PAUSE or callable(ask) or isinstance(ask, Mapping)):
        raise unexpected("a function, a mapping or prodsys.PAUSE as ask", ask)
    if not (on_print is None or callable(on_print)):
        raise unexpected("a function as on_print", on_print)
    if not isinstance(seed, int):
        raise unexpected("a whole number as seed", seed)
    if not isinstance(functions, Mapping):
        raise unexpected("a mapping from names to functions", functions)
    wanted = [name for name, function in program.functions.items() if function.body is None]
    for name, function in functions.items():
        if name not in wanted:
            hint = suggest(str(name), wanted, f"declare it without a body: function {name}(...)")
            raise InputError(f"the program does not ask for a function {name}", hint=hint)
        if not callable(function):
            raise InputError(f"what is supplied as {name} cannot be called", program.functions[name].position)


def check_load(migrate: object, reference: object) -> None:
    if not (migrate is None or callable(migrate)):
        raise unexpected("a function as migrate", migrate)
    if reference not in (None, "program", "saved"):
        raise InputError(f'reference must be "program" or "saved", not {reference!r}')


def checked_budget(budget: object) -> Budget:
    if not isinstance(budget, Budget):
        raise unexpected("a Budget", budget, "write it as in prodsys.Budget(time_limit=10)")
    return budget


def checked_limit(limit: Any) -> int:
    if not hasattr(limit, "__index__"):
        raise unexpected("a whole number of firings", limit)
    if limit < 0:
        raise InputError("the limit on firings is negative", hint="give None for no limit")
    return min(int(limit), 1 << 62)


def checked_text(text: object, wanted: str) -> str:
    if not isinstance(text, str):
        raise unexpected(wanted, text)
    return text


def checked_rules(names: object, program: Program) -> frozenset[str]:
    """One name may stand for a list of it."""
    listed: list[Any] = [*names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    known = {rule.name for rule in program.rules}
    for name in listed:
        if checked_text(name, "a rule's name") not in known:
            raise InputError(f"there is no rule {name}", hint=suggest(name, sorted(known)))
    return frozenset(listed)


def checked_path(path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise unexpected("a path", path)
    name = os.fsdecode(path)
    if "\0" in name:
        raise InputError(f"{name!r} is not the name of a file")
    return name


def checked_step(step: object) -> tuple[str, Row]:
    match step:
        case (str(name), Iterable() as values) if not isinstance(values, str):
            return name, checked_values(values)
    raise unexpected("a step", step, 'take one from a plan, or write it as in ("stack", ["A", "B"])')


def checked_values(values: Iterable[object], read: Callable[[Any], Value] = plain_value) -> tuple[Value, ...]:
    try:
        return tuple(map(read, values))
    except ValueError as error:
        raise InputError(str(error), hint=getattr(error, "hint", "")) from None
