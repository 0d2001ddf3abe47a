"""Steps and tasks that a caller gives as Python values."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import isinf

from prodsys.database.types import plain_value
from prodsys.errors import InputError
from prodsys.language.program import Program
from prodsys.language.values import WrongType, is_name, quoted, text_of, value_type_of, written
from prodsys.steps import RespeltStep, Step, TimedStep

_FOR_STEPS = 'write [Step("stack", ("A", "B"))] or [("stack", "A", "B")], or read a file with prodsys.read_plan'
_FOR_TASKS = 'write tasks="deliver(p1), rest" or tasks=[("deliver", "p1"), ("rest",)]'


def steps_of(given: object, noun: str = "step", hint: str = _FOR_STEPS) -> list[Step]:
    """A step is a name with a sequence of arguments, or one flat sequence as in the JSON."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"expected a sequence of {noun}s, not {given!r}", hint=hint)
    steps: list[Step] = []
    for item in given:
        match item:
            case RespeltStep() | TimedStep():
                steps.append(item)
            case [str(name), [*arguments]] | [str(name), *arguments] if all(map(_is_value, arguments)):
                steps.append(Step(name, tuple(arguments)))
            case _:
                raise InputError(f"expected a {noun}, not {item!r}", hint=hint)
    return steps


def _is_value(argument: object) -> bool:
    try:
        plain_value(argument)
    except WrongType:
        return False
    return True


def tasks_text(program: Program, given: object) -> str:
    """The tasks, one to a line, so that they get the checks and the messages of written ones."""
    tasks = steps_of([given] if isinstance(given, Step) else given, "task", _FOR_TASKS)
    return ",\n".join(map(_in_pddl_lite, tasks)) if not program.from_pddl else "\n".join(map(_in_hddl, tasks))


def _in_pddl_lite(task: Step) -> str:
    if not is_name(task.name):
        raise InputError(f"{quoted(task.name)} is not the name of a task", hint=_FOR_TASKS)
    return f"{task.name}({', '.join(map(_literal, task.arguments))})"


def _literal(argument: object) -> str:
    """A bare name could be read as a constant, and a bare decimal as a float."""
    value = plain_value(argument)
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, float) and isinf(value):
        return f'float("{value}")'
    kind = value_type_of(value)
    return f"{kind.name}({quoted(text_of(value))})" if kind and kind.has_constructor else written(value)


def _in_hddl(task: Step) -> str:
    words = [task.name, *map(str, task.arguments)]
    for word in words:
        if not re.fullmatch(r"[^\s();]+", word):
            raise InputError(f"{quoted(word)} is not the name of a task or an object", hint=_FOR_TASKS)
    return f"({' '.join(words)})"
