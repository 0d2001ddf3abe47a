"""Plans as text: the competition format, and the numbered list that `prodsys plan` prints."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, composed, read_verbatim, write_atomically
from prodsys.language.printing import applied
from prodsys.language.program import Program
from prodsys.language.values import (
    Value,
    constructed_types,
    is_python_decimal,
    parse_integer,
    quoted,
    text_of,
    to_python,
    written,
)
from prodsys.steps import RespeltStep, Step, schedule_of
from prodsys.text import escaped

if TYPE_CHECKING:
    from prodsys.planning.decompositions.tree import Decomposition

VERSION = 1  # a file is of version 1 unless a comment says otherwise, so other planners' files are too
# The patterns are compiled only when a plan is read, as that takes far longer than writing one.
_VERSION_LINE = r"(?m)^;\s*prodsys plan, format (\d{1,9})"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_NAME = r'[^\s(),;#"][^\s(),;"]*+'
_ARGUMENT = rf"\w+\({_STRING}\)|{_STRING}|{_NAME}"
_ARGUMENTS = rf"(?:[\s,]*+(?>{_ARGUMENT}))*+[\s,]*"
_TIME = r"\d++(?:\.\d*+)?+(?:[eE][-+]?\d{1,3})?+"
_LABEL = rf"(?:(?P<start>[-+]?{_TIME})(?:\s*:|\s+(?P<end>[-+]?{_TIME})\s)\s*|\d+(?:\.\d*)?\s*[.)]\s*)?"
# LPG writes [D:5.00; C:1.00], and may leave a bracket after it.
_DURATION = r"(?:\[\s*(?:[dD]:\s*)?(?P<duration>[-+\d.eE]*)\s*(?:;\s*[cC]:[^\]]*)?\]\)?\s*)?"
_STEP = (
    rf"\s*{_LABEL}(?:\(\s*(?P<inside>{_NAME})(?P<spaced>{_ARGUMENTS})\)|(?P<before>{_NAME})(?:\s*\((?P<listed>{_ARGUMENTS})\))?)"
    rf"\s*{_DURATION}"
)
_REMARK = r"\s*(?:[;#].*|(?:Plan\s+of|Valid:)\s+[\d,]+\s+steps?,\s+(?:cost|makespan)\s.*|(?i:start\s+end\s+step)\s*)?"
_INTEGER = r"[-+]?[0-9]+"
_FLOAT = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
_WORDS = {"true": True, "false": False, "none": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def plan_text(
    program: Program,
    steps: Sequence[Step],
    cost: float,
    objective: float | None = None,
    schedule: Iterable[Sequence[float]] | None = None,
    decomposition: Sequence[Decomposition] | None = None,
) -> str:
    """In the timed form if there is a schedule, or if the steps have their own times.

    With a decomposition, HDDL's is in its own format, and pddl-lite's has the tree in comments.
    """
    places = None
    if decomposition is None:
        decomposition, places = getattr(steps, "decomposition", None), getattr(steps, "places", None)
    if decomposition is not None and program.from_pddl:
        from prodsys.planning.decompositions.competition import competition_text

        return competition_text(program, decomposition, steps, places)
    spelt = text_of if program.from_pddl else _written
    exact = {operator.name for operator in program.operators if operator.given}
    lines = [f"({' '.join([name, *map(_exact if name in exact else spelt, row)])})" for name, row in steps]
    is_unit = all(getattr(operator.cost, "value", None) == 1 for operator in program.operators)
    if (times := schedule_of(steps) if schedule is None else schedule) is not None:
        from prodsys.planning.plans.timed_files import timed_lines

        lines = timed_lines(program, steps, lines, times)
    if decomposition is not None:
        from prodsys.planning.decompositions.outline import outline_lines

        lines += outline_lines(decomposition, lambda task: applied(task.name, map(_written, task.arguments)), ";")
    if objective is not None:
        lines.append(f"; objective = {text_of(objective)}")
    lines.append(f"; cost = {text_of(cost)} ({'unit' if is_unit else 'general'} cost)")
    return "\n".join(lines) + "\n"


def _exact(value: Value) -> str:
    """For a parameter that keeps the form in which it is given."""
    return f'decimal("{text_of(value)}")' if is_python_decimal(to_python(value)) else _written(value)


def _written(value: Value) -> str:
    """Text that is not in NFC has escapes, which keep it as it is."""
    word = written(value)
    if composed(word) == word:
        return word
    return escaped(quoted(str(value)), "[\x80-\uffff]")


def write_plan(
    path: str | os.PathLike[str],
    program: Program,
    steps: Sequence[Step],
    cost: float,
    objective: float | None = None,
    schedule: Iterable[Sequence[float]] | None = None,
    decomposition: Sequence[Decomposition] | None = None,
) -> None:
    """Write the competition format. The file is replaced whole, or not at all."""
    write_atomically(path, plan_text(program, steps, cost, objective, schedule, decomposition))


def read_plan(path: str | os.PathLike[str], program: Program) -> list[Step]:
    """The steps of a file in either format. Whether they apply is for `validate` to say.

    If the program has durations and the file has times, each step has its `start` and its `duration`. If the
    file has a decomposition, so has the list.
    """
    source = read_verbatim(path)
    if (version := re.search(_VERSION_LINE, source.text)) and int(version[1]) > VERSION:
        message = f"this plan is in format {version[1]}, and this prodsys reads format {VERSION}"
        raise InputError(message, Position(source, version.start()), "upgrade prodsys")
    plan = None
    if "==>" in source.text and program.from_pddl:
        from prodsys.planning.decompositions.competition import read_competition

        plan = read_competition(source)
    if plan is None:
        plan = _listed_steps(source, program)
        plan = _with_decomposition(source, program, plan) if "->" in source.text else plan
    if program.is_hierarchical and not plan and not hasattr(plan, "decomposition"):  # there would be nothing to check
        raise InputError("this file has no steps and no decomposition", Position(source, 0), "is it cut short?")
    return plan


def _with_decomposition(source: Source, program: Program, steps: list[Step]) -> list[Step]:
    from prodsys.planning.decompositions.outline import read_outline
    from prodsys.planning.decompositions.tree import DecomposedPlan

    def task_at(start: int, end: int) -> tuple[Step, int]:
        match = re.compile(_STEP).match(source.text, start, end)
        if match is None:
            raise InputError("expected a task", Position(source, start), "write: task(a, b) -> method")
        return _step_of(match, source, program), match.end()

    trees = read_outline(source, task_at, str.lower if program.from_pddl else composed)
    if trees is None:
        return steps
    plan = DecomposedPlan(steps)
    plan.decomposition = trees
    return plan


def _listed_steps(source: Source, program: Program) -> list[Step]:
    found, errors = list[tuple[Step, re.Match[str]]](), list[Diagnostic]()
    for line in re.finditer(r".+", source.text):
        try:
            found += _steps(source, line.start(), line.end(), program)
        except InputError as error:
            errors += error.diagnostics
            if len(errors) == 20:
                break
    if errors:
        raise InputError.of(errors)
    steps = [step for step, _ in found]
    if not program.is_temporal:
        return steps
    from prodsys.planning.plans.timed_files import WrittenTimes, with_times

    times = [WrittenTimes(m["start"], m["end"], m["duration"] or None, Position(source, m.start())) for _, m in found]
    return with_times(program, steps, times)


def _steps(source: Source, start: int, end: int, program: Program) -> Iterator[tuple[Step, re.Match[str]]]:
    text, first = source.text, start
    while not re.compile(_REMARK).fullmatch(text, start, end):
        match = re.compile(_STEP).match(text, start, end)
        if re.search("[\x00\udc80-\udcff]", match[0] if match else text[start:end]):
            raise InputError(NOT_UTF8, Position(source, start), SAVE_AS_UTF8)
        if match is None or (match["before"] and start > first):
            form = "0.000: (name a b) [5.000]" if program.is_temporal else "(name a b) or name(a, b)"
            raise InputError("expected a step", Position(source, start), f"write {form}, one a line")
        yield _step_of(match, source, program), match
        start = match.end()


def _step_of(match: re.Match[str], source: Source, program: Program) -> Step:
    words = re.findall(_ARGUMENT, match["spaced"] or match["listed"] or "")
    try:
        return _step([match["inside"] or match["before"], *words], program)
    except ValueError as error:
        raise InputError(f"an argument is not a value: {error}", Position(source, match.start())) from None


def _step(words: list[str], program: Program) -> Step:
    def read(name: str, *arguments: str) -> Step:
        if program.from_pddl:
            return Step(name.lower(), tuple(map(str.lower, arguments)))
        return Step(name, tuple(map(_value, arguments)))

    normal = list(map(composed, words))
    if normal == words:
        return read(*words)
    step = RespeltStep(*read(*normal))
    step.spelt = read(*words)
    return step


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if escape[1][1:] else _ESCAPES.get(escape[1], escape[1])


def _value(word: str) -> Value:
    if word.startswith('"'):
        return re.sub(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)", _unescaped, word[1:-1])
    if word.endswith('")'):
        name, _, text = word[:-1].partition("(")
        if name not in constructed_types():
            raise ValueError(f"there is no type {name}")
        return to_python(constructed_types()[name].parse(_value(text)))
    if re.fullmatch(_INTEGER, word):
        return parse_integer(word)
    return float(word) if re.fullmatch(_FLOAT, word) else _WORDS.get(word.lower(), word)
